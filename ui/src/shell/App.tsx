import "./shell.css";
import { Audit } from "../audit/Audit";
import { Batches } from "../batches/Batches";
import { BatchScreen } from "../batches/BatchScreen";
import { useCall } from "../bridge/queries";
import { Deliveries } from "../deliveries/Deliveries";
import { Welcome } from "../deliveries/Welcome";
import { Desk } from "../desk/Desk";
import { Drill } from "../drill/Drill";
import { SetScreen } from "../fixtures/SetScreen";
import { Sets } from "../fixtures/Sets";
import type { Overview } from "../generated";
import { Handler } from "../handler/Handler";
import { Health } from "../health/Health";
import { DropTarget, openImport } from "../import/Import";
import { DialogHost } from "../kit/Dialog";
import { Button, Empty, Trouble } from "../kit/parts";
import { Lab } from "../lab/Lab";
import { Outages } from "../outages/Outages";
import { Recovery } from "../outages/Recovery";
import { Privacy } from "../privacy/Privacy";
import { Findings } from "../reconcile/Findings";
import { Reconciliations } from "../reconcile/Reconciliations";
import { Compare } from "../replays/Compare";
import { Replays } from "../replays/Replays";
import { RunScreen } from "../replays/RunScreen";
import { Settings } from "../settings/Settings";
import { Subscriptions } from "../subscriptions/Subscriptions";
import { useShortcuts } from "./actions";
import { ListenerButton } from "./Listener";
import { route } from "./route";
import { SearchBox } from "./SearchBox";
import { Sidebar } from "./Sidebar";
import { Tasks } from "./Tasks";
import { pickWorkspace } from "./workspace";

function Screen({ overview }: { overview: Overview }) {
  const now = route.useValue();
  switch (now.screen) {
    case "deliveries":
      return overview.deliveries === 0 ? <Welcome hasKey={overview.keys > 0} /> : <Deliveries {...now} />;
    case "desk":
      return <Desk {...now} />;
    case "health":
      return <Health {...now} />;
    case "subscriptions":
      return <Subscriptions />;
    case "reconciliations":
      return <Reconciliations />;
    case "reconciliation":
      return <Findings key={now.reconciliation} {...now} />;
    case "outages":
      return <Outages />;
    case "outage":
      return <Recovery {...now} />;
    case "privacy":
      return <Privacy />;
    case "audit":
      return <Audit />;
    case "sets":
      return <Sets />;
    case "set":
      return <SetScreen key={now.folder} {...now} />;
    case "handler":
      return <Handler />;
    case "drill":
      return <Drill />;
    case "lab":
      return <Lab />;
    case "replays":
      return <Replays />;
    case "run":
      return <RunScreen key={now.run} {...now} />;
    case "compare":
      return <Compare {...now} />;
    case "batches":
      return <Batches />;
    case "batch":
      return <BatchScreen key={now.batch} {...now} />;
    case "settings":
      return <Settings tab={now.tab} />;
  }
}

export function App() {
  const { data: overview, error } = useCall("overview", {});
  useShortcuts();
  return (
    <>
      {overview && (
        <div className="app" key={overview.workspace}>
          <Sidebar overview={overview} />
          <header className="top">
            <SearchBox />
            <ListenerButton />
            <Button onClick={openImport}>Import</Button>
          </header>
          <main>
            <Screen overview={overview} />
          </main>
          <DropTarget />
        </div>
      )}
      {error && !overview && (
        <Empty title="This workspace cannot be opened">
          <Trouble problem={error} />
          <Button onClick={pickWorkspace}>Open another workspace</Button>
        </Empty>
      )}
      <DialogHost />
      <Tasks />
    </>
  );
}
