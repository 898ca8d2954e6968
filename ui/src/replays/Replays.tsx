import { call } from "../bridge/call";
import { useCall } from "../bridge/queries";
import type { Run } from "../generated";
import { inFull, number } from "../kit/format";
import { Button, Empty, Heading, Loaded, Table } from "../kit/parts";
import { DEAD_LETTERS, go } from "../shell/route";
import { attempt, track } from "../shell/Tasks";

const show = (replaying: Promise<Run>) => attempt(async () => go({ screen: "run", run: (await replaying).run }));

export const replay = (query: string) => show(track("Replaying", "replay", { query }));

export const shortDigest = (digest: string) => digest.slice(0, 12);

export function Replays() {
  const deadLetters = useCall("overview", {}).data?.dead_letters;
  return (
    <section className="pane">
      <Heading title="Replays" facts="A replay runs in a sandbox. It sends nothing, and moves no card.">
        <Button kind="primary" disabled={!deadLetters} onClick={() => replay(DEAD_LETTERS)}>
          Replay all dead letters
        </Button>
      </Heading>
      <Loaded query={useCall("runs", {})}>
        {(runs) =>
          runs.length === 0 ? (
            <Empty title="No replays yet">
              Search for deliveries and replay them, to see what running them again would change.
            </Empty>
          ) : (
            <Table titles={["Run", "When", "Selection", "Deliveries", "Ready", "Output", ""]}>
              {runs.map(({ run, at, query, deliveries, grounds, output_digest }) => (
                <tr key={run}>
                  <td className="tight">
                    <Button kind="link" onClick={() => go({ screen: "run", run })}>
                      Run {run}
                    </Button>
                  </td>
                  <td className="tight">{inFull(at)}</td>
                  <td className="mono loose">{query.slice(0, 120) || "everything"}</td>
                  <td>{number(deliveries)}</td>
                  <td>{number(grounds.ready ?? 0)}</td>
                  <td className="mono quiet">{shortDigest(output_digest)}</td>
                  <td>
                    <div className="buttons">
                      <Button kind="small" onClick={() => show(track("Replaying", "replay_again", { run }))}>
                        Run again
                      </Button>
                      <Button kind="small" onClick={() => attempt(() => call("remove_run", { run }))}>
                        Remove
                      </Button>
                    </div>
                  </td>
                </tr>
              ))}
            </Table>
          )
        }
      </Loaded>
    </section>
  );
}
