import { useCall } from "../bridge/queries";
import type { Batch } from "../generated";
import { Badge } from "../kit/Badge";
import { inFull, number } from "../kit/format";
import { Button, Empty, Heading, Loaded, Table } from "../kit/parts";
import { ITEMS, type Look } from "../kit/vocabulary";
import { openFolder, openResults } from "../sending/Folder";
import { go } from "../shell/route";

function stage(batch: Batch): Look {
  const { approved, handed_off, sending, unknown, acknowledged } = batch.items;
  if (sending) return ITEMS.sending;
  if (acknowledged || unknown)
    return approved || handed_off || unknown
      ? { ...ITEMS.unknown, label: "Partly sent" }
      : { ...ITEMS.acknowledged, label: "Sent" };
  if (batch.export) return { ...ITEMS.handed_off, label: "Exported" };
  return batch.approval ? ITEMS.approved : { label: "To approve", tone: "wary", mark: "wait" };
}

export function Batches() {
  return (
    <section className="pane">
      <Heading
        title="Batches"
        facts="A batch holds what is safe to requeue from one replay. It leaves only once a person approves it."
      >
        <Button onClick={openFolder}>Verify an export…</Button>
        <Button onClick={openResults}>Import results…</Button>
      </Heading>
      <Loaded query={useCall("batches", {})}>
        {(batches) =>
          batches.length === 0 ? (
            <Empty title="No batches yet">
              Replay some dead letters, and then choose Review batch.
              <Button kind="link" onClick={() => go({ screen: "replays" })}>
                Go to replays
              </Button>
            </Empty>
          ) : (
            <Table titles={["Batch", "Made", "Stage", "Deliveries", "Approved by", "Why"]}>
              {batches.map((batch) => (
                <tr key={batch.batch}>
                  <td className="tight">
                    <Button kind="link" onClick={() => go({ screen: "batch", batch: batch.batch })}>
                      Batch {batch.batch}
                    </Button>
                  </td>
                  <td className="tight">{inFull(batch.created_at)}</td>
                  <td>
                    <Badge look={stage(batch)} />
                  </td>
                  <td>{number(batch.tally.deliveries)}</td>
                  <td>{batch.approval?.by}</td>
                  <td className="loose">{batch.approval?.reason}</td>
                </tr>
              ))}
            </Table>
          )
        }
      </Loaded>
    </section>
  );
}
