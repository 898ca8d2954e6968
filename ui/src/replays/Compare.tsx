import { useCall } from "../bridge/queries";
import { DeliveryLink } from "../deliveries/Evidence";
import type { Comparison, Run, RunLine } from "../generated";
import { Badge } from "../kit/Badge";
import { FormDialog, openDialog } from "../kit/Dialog";
import { deliveries, dotted, moment } from "../kit/format";
import { Button, Heading, Loaded, Notice, Table } from "../kit/parts";
import { Totals } from "../kit/Tiles";
import { GROUNDS } from "../kit/vocabulary";
import { go, type RouteOf } from "../shell/route";
import { track } from "../shell/Tasks";
import { shortDigest } from "./Replays";

export const openCompare = (run: number) => openDialog(<ChooseRun run={run} />);

function ChooseRun({ run }: { run: number }) {
  const runs = useCall("runs", {}).data;
  if (!runs) return null;
  async function compare(chosen: string) {
    const query = runs?.find((one) => one.run === run)?.query ?? "";
    const other = chosen === "again" ? (await track("Replaying", "replay", { query })).run : Number(chosen);
    go({ screen: "compare", first: Math.min(run, other), second: Math.max(run, other) });
  }
  return (
    <FormDialog title={`Compare run ${run}`} action="Compare" onSubmit={(field) => compare(field("other"))}>
      <label className="field">
        <span>With</span>
        <select name="other">
          <option value="again">A new replay of the same selection</option>
          {runs
            .filter((other) => other.run !== run)
            .map((other) => (
              <option key={other.run} value={other.run}>
                {dotted(`Run ${other.run}`, moment(other.at), deliveries(other.deliveries), other.query.slice(0, 40))}
              </option>
            ))}
        </select>
      </label>
    </FormDialog>
  );
}

export function Compare({ first, second }: RouteOf<"compare">) {
  return (
    <section className="pane">
      <Heading title={`Run ${first} against run ${second}`} />
      <Loaded query={useCall("compare_runs", { first, second })}>
        {(comparison) => <Differences {...comparison} />}
      </Loaded>
    </section>
  );
}

export function Side({ line }: { line: RunLine | null }) {
  return (
    <td className="loose">
      {line && <Badge look={GROUNDS[line.ground]} />} <span className="quiet">{line?.reason ?? "not in this run"}</span>
      {line?.effects.map(({ name, does }) => (
        <div key={name}>{does}</div>
      ))}
    </td>
  );
}

function Differences({ first, second, same, different, only_in_first, only_in_second, differences }: Comparison) {
  const totals = {
    "the same": same,
    different,
    [`only in run ${first.run}`]: only_in_first,
    [`only in run ${second.run}`]: only_in_second,
  };
  const about = (run: Run) => (
    <tr>
      <td className="tight">
        <Button kind="link" onClick={() => go({ screen: "run", run: run.run })}>
          Run {run.run}
        </Button>
      </td>
      <td className="tight">{moment(run.at)}</td>
      <td className="mono loose">{run.query.slice(0, 80) || "everything"}</td>
      <td className="mono">{run.handler_version}</td>
      <td className="mono">{run.rule_version}</td>
      <td className="mono">{shortDigest(run.input_digest)}</td>
      <td className="mono">{shortDigest(run.output_digest)}</td>
    </tr>
  );
  return (
    <>
      <Totals totals={totals} />
      <Table titles={["Run", "When", "Selection", "Handler", "Rules", "Input", "Output"]}>
        {about(first)}
        {about(second)}
      </Table>
      {differences.length === 0 ? (
        <Notice tone="good">The two runs decided every delivery alike.</Notice>
      ) : (
        <Table titles={["Delivery", "Topic", `In run ${first.run}`, `In run ${second.run}`, "Differs in"]}>
          {differences.map((one) => (
            <tr key={one.delivery}>
              <td className="tight">
                <DeliveryLink id={one.delivery} />
              </td>
              <td>{dotted((one.first ?? one.second)?.topic, (one.first ?? one.second)?.label)}</td>
              <Side line={one.first} />
              <Side line={one.second} />
              <td>{one.aspects.join(", ")}</td>
            </tr>
          ))}
        </Table>
      )}
      {differences.length < different + only_in_first + only_in_second && (
        <p className="quiet">The first thousand of each kind are listed.</p>
      )}
    </>
  );
}
