import { open } from "@tauri-apps/plugin-dialog";
import { call } from "../bridge/call";
import { client } from "../bridge/queries";
import { clearLab } from "../lab/Lab";
import { startOver } from "./route";
import { attempt, dismissTold, track } from "./Tasks";

/** Nothing that was read from one workspace may show in the next. */
function switchBy(opening: () => Promise<unknown>) {
  return attempt(async () => {
    await opening();
    clearLab();
    dismissTold();
    startOver();
    await client.resetQueries();
  });
}

export const openDemo = () => switchBy(() => track("Loading the demo", "open_demo", {}));

export const leaveDemo = () => switchBy(() => call("open_workspace", { folder: null }));

export async function pickWorkspace() {
  const folder = await open({ title: "Open a workspace", directory: true });
  if (folder) await switchBy(() => call("open_workspace", { folder }));
}
