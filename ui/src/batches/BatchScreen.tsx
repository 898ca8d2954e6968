import { useState } from "react";
import { call } from "../bridge/call";
import { useCall, usePages } from "../bridge/queries";
import { cardRow } from "../deliveries/Deliveries";
import type { Batch, BatchLine, ItemStatus } from "../generated";
import { deliveries, dotted, moment, number, shopName } from "../kit/format";
import { Button, Empty, Heading, Loaded } from "../kit/parts";
import { PickList } from "../kit/Rows";
import { Strip } from "../kit/Strip";
import { NarrowedBar, Tiles } from "../kit/Tiles";
import { ITEMS } from "../kit/vocabulary";
import { Outcome } from "../replays/Outcome";
import { openResults } from "../sending/Folder";
import { openSend } from "../sending/Send";
import { go, type RouteOf, route } from "../shell/route";
import { attempt } from "../shell/Tasks";
import { openApprove, openExport, openInclude, openRelease, unknowns } from "./decisions";

const HINTS: Record<ItemStatus, string> = {
  ready: "in the batch",
  held: "each joins only with a reason",
  included: "held, and let in by a person",
  left_out: "on the unresolved list",
  approved: "reserved for this batch",
  lapsed: "changed since the approval",
  handed_off: "outcome unknown",
  released: "free for another batch",
  succeeded: "the app has finished these",
  failed_again: "free for another batch",
  sending: "under way",
  acknowledged: "the target took these",
  unknown: "sent, and not answered",
};

function why({ status, reason, card }: BatchLine) {
  if (status === "acknowledged") return card.reason;
  return ((status === "failed_again" || status === "unknown") && card.sent?.error) || reason;
}

export function BatchScreen({ batch, selected }: RouteOf<"batch">) {
  const [only, setOnly] = useState<ItemStatus | null>(null);
  const found = useCall("batch", { batch });
  const pages = usePages("batch_lines", { batch, statuses: only ? [only] : [] }, (line) => line.position);
  const line = pages.items.find(({ position }) => position === selected);
  function narrow(status: ItemStatus | null) {
    setOnly(status);
    route.set({ screen: "batch", batch });
  }
  return (
    <div className="split">
      <section>
        <NarrowedBar
          only={only && ITEMS[only]}
          otherwise="In the order that they will be requeued"
          widen={() => narrow(null)}
        />
        <PickList
          key={only}
          label="Items"
          pages={pages}
          id={(item) => item.position}
          text={(item) => ({
            ...cardRow(item.card),
            look: ITEMS[item.status],
            detail: dotted(shopName(item.card.shop), why(item)),
          })}
          selected={line?.position}
          onSelect={(position) => route.set({ screen: "batch", batch, selected: position })}
          empty={<Empty title="None left" />}
        />
      </section>
      <article className="pane" aria-label="Batch">
        <Loaded query={found}>
          {(data) => (
            <>
              <Summary batch={data} />
              <Tiles
                counts={data.items}
                looks={ITEMS}
                hint={(status) => HINTS[status]}
                chosen={only}
                onChoose={narrow}
              />
              {line && <Item batch={data} line={line} />}
            </>
          )}
        </Loaded>
      </article>
    </div>
  );
}

function Summary({ batch }: { batch: Batch }) {
  const { approval, export: exported, tally, items } = batch;
  const isOpen = items.approved || items.handed_off || items.unknown;
  const step = (label: string, lines: string[] | null, look = ITEMS.ready) => ({
    look: { ...look, label },
    reached: lines !== null,
    lines: lines ?? ["not yet"],
  });
  const discard = () =>
    attempt(async () => {
      await call("discard_batch", { batch: batch.batch });
      go({ screen: "batches" });
    });
  return (
    <>
      <Heading title={`Batch ${batch.batch}: ${deliveries(tally.deliveries)}`} facts={dotted(...unknowns(tally))}>
        {!approval && <Button onClick={discard}>Discard</Button>}
        {!approval && (
          <Button kind="primary" disabled={tally.deliveries === 0} onClick={() => openApprove(batch)}>
            Approve…
          </Button>
        )}
        {isOpen && (
          <Button
            title="Take them out of this batch, so that another can have them. It sends nothing."
            onClick={() => openRelease(batch, [])}
          >
            Release all…
          </Button>
        )}
        {(items.approved || items.handed_off) && (
          <Button onClick={() => openExport(batch)}>{exported ? "Export again…" : "Export…"}</Button>
        )}
        {exported && (
          <Button kind="primary" onClick={openResults}>
            Import results…
          </Button>
        )}
        {!exported && (items.approved || items.unknown || items.failed_again) && (
          <Button
            kind="primary"
            onClick={() => openSend({ batch: batch.batch }, !items.acknowledged && (items.approved ?? 0) > 1)}
          >
            Send…
          </Button>
        )}
      </Heading>
      <Strip
        label="Stages"
        stages={[
          step("Made", [dotted(batch.created_by, moment(batch.created_at)), `from run ${batch.run}`]),
          step("Approved", approval && [dotted(approval.by, moment(approval.at)), approval.reason]),
          ...(exported ? [step("Exported", [dotted(exported.by, moment(exported.at)), exported.folder])] : []),
          items.acknowledged
            ? step(
                isOpen ? "Partly sent" : "Sent",
                [`${number(items.acknowledged)} acknowledged`],
                isOpen ? ITEMS.unknown : ITEMS.ready,
              )
            : step("Sent", null),
        ]}
      />
      {exported && (
        <p className="quiet loose">
          Give the operator this digest apart from the folder: <code>{exported.digest}</code>
        </p>
      )}
    </>
  );
}

function Item({ batch, line }: { batch: Batch; line: BatchLine }) {
  const { status, delivery, position, waiver } = line;
  const reason = why(line);
  const replayed = useCall("run_lines", { run: batch.run, grounds: [], after: position - 1, limit: 1 }, { keep: true })
    .data?.[0];
  const hold = () => attempt(() => call("include", { batch: batch.batch, delivery, reason: null }));
  return (
    replayed && (
      <Outcome line={replayed} look={ITEMS[status]} reason={waiver ? `${reason}. Let in because: ${waiver}` : reason}>
        {status === "held" && !batch.approval && <Button onClick={() => openInclude(batch, line)}>Let in…</Button>}
        {(status === "included" || status === "ready") && <Button onClick={hold}>Hold out</Button>}
        {(status === "approved" || status === "handed_off" || status === "unknown") && (
          <Button onClick={() => openRelease(batch, [delivery])}>Release…</Button>
        )}
      </Outcome>
    )
  );
}
