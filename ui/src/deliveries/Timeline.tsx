import { useCall } from "../bridge/queries";
import type { Timeline as TimelineData } from "../generated";
import { Badge } from "../kit/Badge";
import { capital, deliveries, dotted, moment, ordinal } from "../kit/format";
import { Button, Empty, Loaded, Notice, Table } from "../kit/parts";
import { DEDUP, STATES, VERSIONS } from "../kit/vocabulary";
import { showDelivery } from "../shell/route";

export function Timeline({ id }: { id: number }) {
  return (
    <Loaded query={useCall("timeline", { id }, { keep: true })}>
      {(timeline) => (timeline ? <Entries id={id} timeline={timeline} /> : <Empty title="Not judged yet" />)}
    </Loaded>
  );
}

function Entries({ id, timeline: { object, noun, ledger, total, entries } }: { id: number; timeline: TimelineData }) {
  const held = ledger?.deleted
    ? "deleted"
    : ledger?.updated_at && `the ledger holds its version of ${moment(ledger.updated_at)}`;
  return (
    <>
      <p className="quiet loose">
        {dotted(
          `${capital(noun)} ${object.id}`,
          ledger ? held : "not in the ledger",
          ledger?.confirmed && "confirmed from Shopify",
          total > entries.length && `the ${entries.length} nearest of ${deliveries(total)}`,
        )}
      </p>
      {ledger?.behind && <Notice tone="wary">The ledger is behind: a refund was made after this version.</Notice>}
      {ledger?.disputed && <Notice tone="wary">Disputed: some of these cannot be ordered, so each is kept.</Notice>}
      <Table titles={["Triggered", "Arrived", "Topic", "Change", "Decision"]}>
        {entries.map(({ card, arrival, overtaken, late, change }) => {
          const arrived = `${ordinal(arrival)}${late ? `, ${late} late` : ""}`;
          const undecided = card.dedup.decision === "duplicate" ? DEDUP.duplicate : STATES[card.state];
          return (
            <tr key={card.id} aria-current={card.id === id}>
              <td className="tight" title={card.triggered_at ?? undefined}>
                {card.triggered_at ? moment(card.triggered_at) : "not given"}
              </td>
              <td className="tight">{overtaken ? <b>{arrived}</b> : arrived}</td>
              <td>
                <Button kind="link" onClick={() => showDelivery(card.id)}>
                  {card.topic}
                </Button>
              </td>
              <td className="loose">{change}</td>
              <td>
                <Badge look={card.version.decision ? VERSIONS[card.version.decision] : undecided} />
              </td>
            </tr>
          );
        })}
      </Table>
    </>
  );
}
