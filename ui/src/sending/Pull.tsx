import { Report } from "../import/Report";
import { FormDialog, openDialog } from "../kit/Dialog";
import { DESK, go } from "../shell/route";
import { track } from "../shell/Tasks";
import { prefer, TargetFields, useTarget } from "./TargetFields";

export const openPull = () => openDialog(<Pull />);

function Pull() {
  const queue = useTarget(true);
  async function pull() {
    const report = await track("Pulling", "pull", { queue });
    prefer(queue.kind);
    if (report.states.dead_letter) go(DESK);
    openDialog(<Report report={report} />);
  }
  return (
    <FormDialog title="Pull dead letters from a queue" action="Pull" onSubmit={pull}>
      <p>They stay in the queue, and pulling again adds only what is new.</p>
      <TargetFields onlyQueues />
    </FormDialog>
  );
}
