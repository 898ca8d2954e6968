import { Choice, Heading } from "../kit/parts";
import { Shops } from "../reconcile/Shops";
import { Rules } from "../rules/Rules";
import { route, type SettingsTab } from "../shell/route";
import { Keys } from "./Keys";
import { Workspace } from "./Workspace";

const TABS: [SettingsTab, string][] = [
  ["keys", "Keys"],
  ["shops", "Shops"],
  ["workspace", "Workspace"],
  ["rules", "Rules"],
];

export function Settings({ tab }: { tab: SettingsTab }) {
  const Tab = { keys: Keys, shops: Shops, workspace: Workspace, rules: Rules }[tab];
  return (
    <section className="pane">
      <Heading title="Keys and settings" />
      <Choice
        label="Settings"
        options={TABS}
        value={tab}
        onChange={(next) => route.set({ screen: "settings", tab: next })}
      />
      <Tab />
    </section>
  );
}
