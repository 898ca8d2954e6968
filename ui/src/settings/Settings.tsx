import { useCall } from "../bridge/queries";
import { inFull } from "../kit/format";
import { Choice, Empty, Heading, Loaded, Table } from "../kit/parts";
import { route, type SettingsTab } from "../shell/route";
import { Keys } from "./Keys";
import { Rules } from "./Rules";
import { Workspace } from "./Workspace";

const TABS: [SettingsTab, string][] = [
  ["keys", "Keys"],
  ["workspace", "Workspace"],
  ["rules", "Rules"],
  ["audit", "Audit log"],
];

export function Settings({ tab }: { tab: SettingsTab }) {
  const Tab = { keys: Keys, workspace: Workspace, rules: Rules, audit: Audit }[tab];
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

function Audit() {
  return (
    <Loaded query={useCall("audit_log", {})}>
      {(acts) =>
        acts.length === 0 ? (
          <Empty title="Nothing has been decided yet" />
        ) : (
          <Table titles={["When", "Who", "Action", "What", "Why"]}>
            {acts.map(({ at, who, action, what, why }) => (
              <tr key={at}>
                <td className="tight">{inFull(at)}</td>
                <td>{who}</td>
                <td className="mono">{action}</td>
                <td className="loose">{what}</td>
                <td className="loose">{why}</td>
              </tr>
            ))}
          </Table>
        )
      }
    </Loaded>
  );
}
