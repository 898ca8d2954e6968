import { useState } from "react";
import { useCall, usePages } from "../bridge/queries";
import type { Ground, Run, RunLine } from "../generated";
import { count, deliveries, dotted, entries, moment, number, shopName } from "../kit/format";
import { Button, Empty, Heading, Loaded, Notice } from "../kit/parts";
import { PickList, type RowText } from "../kit/Rows";
import { NarrowedBar, Tiles } from "../kit/Tiles";
import { GROUNDS } from "../kit/vocabulary";
import { go, type RouteOf, route } from "../shell/route";
import { attempt, track } from "../shell/Tasks";
import { openCompare } from "./Compare";
import { Outcome } from "./Outcome";
import { shortDigest } from "./Replays";

function lineRow(line: RunLine): RowText {
  const effects = line.effects.length > 0 && count(line.effects.length, "effect");
  return {
    topic: line.topic,
    label: line.label,
    look: GROUNDS[line.ground],
    detail: dotted(
      shopName(line.shop),
      ...(line.ground === "ready" ? [line.gist ?? "no change", effects] : [line.reason]),
    ),
    aside: line.triggered_at ? moment(line.triggered_at) : "",
  };
}

export function RunScreen({ run, selected }: RouteOf<"run">) {
  const [only, setOnly] = useState<Ground | null>(null);
  const pages = usePages("run_lines", { run, grounds: only ? [only] : [] }, (line) => line.position);
  const line = pages.items.find(({ position }) => position === selected);
  function narrow(ground: Ground | null) {
    setOnly(ground);
    route.set({ screen: "run", run });
  }
  return (
    <div className="split">
      <section>
        <NarrowedBar
          only={only && GROUNDS[only]}
          otherwise="In the order that they were triggered"
          widen={() => narrow(null)}
        />
        <PickList
          key={only}
          label="Replayed deliveries"
          pages={pages}
          id={(item) => item.position}
          text={lineRow}
          selected={selected}
          onSelect={(position) => route.set({ screen: "run", run, selected: position })}
          empty={<Empty title="Nothing matched" />}
        />
      </section>
      <article className="pane" aria-label="Replay">
        <Loaded query={useCall("run", { run })}>
          {(report) => <Summary report={report} only={only} narrow={narrow} />}
        </Loaded>
        {line && <Outcome line={line} look={GROUNDS[line.ground]} reason={line.reason} />}
      </article>
    </div>
  );
}

function Summary({
  report,
  only,
  narrow,
}: {
  report: Run;
  only: Ground | null;
  narrow: (ground: Ground | null) => void;
}) {
  const { run, grounds, effects, may_have_run, not_signed_again } = report;
  const review = () =>
    attempt(async () => go({ screen: "batch", batch: (await track("Reviewing", "create_batch", { run })).batch }));
  const planned = entries(effects).reduce((sum, [, total]) => sum + total, 0);
  const readyHint =
    planned > 0 &&
    dotted(count(planned, "effect"), may_have_run > 0 && `for ${deliveries(may_have_run)} they may have run`);
  const digest = (name: string, value: string) => <span title={value}>{`${name} ${shortDigest(value)}`}</span>;
  return (
    <>
      <Heading
        title={`Sandbox replay of ${deliveries(report.deliveries)}`}
        facts={
          <>
            Nothing was sent, and the ledger is unchanged.
            <br />
            Run {run} · handler {report.handler_version} · {digest("rules", report.rule_version)} ·{" "}
            {digest("input", report.input_digest)} · {digest("output", report.output_digest)}
          </>
        }
      >
        <Button onClick={() => openCompare(run)}>Compare runs</Button>
        <Button kind="primary" disabled={report.deliveries === 0} onClick={review}>
          Review batch of {number(grounds.ready ?? 0)}
        </Button>
      </Heading>
      <Tiles
        counts={grounds}
        looks={GROUNDS}
        hint={(ground) => (ground === "ready" && readyHint) || GROUNDS[ground].hint}
        chosen={only}
        onChoose={narrow}
      />
      {not_signed_again > 0 && (
        <Notice tone="plain">
          For {deliveries(not_signed_again)} the key is out of reach. Their bytes match their digests, so the earlier
          verdict stands.
        </Notice>
      )}
    </>
  );
}
