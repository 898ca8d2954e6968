import { useCall } from "../bridge/queries";
import type { Reconciliation, Resource } from "../generated";
import { Badge } from "../kit/Badge";
import { FormDialog, openDialog } from "../kit/Dialog";
import { Check, Select } from "../kit/fields";
import { entries, inFull, number, shopName } from "../kit/format";
import { Button, Empty, Field, Heading, Loaded, Table } from "../kit/parts";
import type { Look } from "../kit/vocabulary";
import { go } from "../shell/route";
import { attempt, track } from "../shell/Tasks";
import { openConnect } from "./Shops";

const RESOURCES: Record<Resource, string> = {
  order: "Orders",
  product: "Products",
  customer: "Customers",
  inventory_level: "Inventory levels",
};

export const showReconciliation = ({ reconciliation }: Reconciliation) =>
  go({ screen: "reconciliation", reconciliation });

export const reconcileCards = (query: string) =>
  attempt(() => track("Reading Shopify", "reconcile_cards", { query }).then(showReconciliation));

export const openReconcile = () => openDialog(<WindowDialog />);

export const objectsIn = ({ found }: Reconciliation) => entries(found).reduce((sum, [, total]) => sum + total, 0);

export function standingOf({ left, open }: Reconciliation): Look {
  if (left > 0) return { label: "Not finished", tone: "bad", mark: "alert" };
  return open > 0
    ? { label: `${number(open)} open`, tone: "wary", mark: "question" }
    : { label: "Nothing open", tone: "good", mark: "check" };
}

function WindowDialog() {
  const shops = useCall("shops", {}).data ?? [];
  function submit(field: (name: string) => string) {
    const resources = (Object.keys(RESOURCES) as Resource[]).filter(field);
    const window = { shops: [field("shop")].filter(Boolean), from: field("from"), to: field("to"), resources };
    // The dialog closes at once, so that the progress note and its Cancel can be reached.
    attempt(() => track("Reading Shopify", "reconcile_window", { window }).then(showReconciliation));
  }
  const options = Object.fromEntries([["", "Every connected shop"], ...shops.map(({ shop }) => [shop, shop])]);
  return (
    <FormDialog title="Reconcile a window of time" action="Read Shopify" onSubmit={submit}>
      <Select label="Shop" name="shop" options={options} />
      <div className="fields">
        <Field
          label="From"
          name="from"
          placeholder="2h, or 2027-01-02 09:30"
          hint="Left empty: where the last one ended, or a day ago."
        />
        <Field label="To" name="to" placeholder="A minute ago" />
      </div>
      <div className="buttons start">
        {Object.entries(RESOURCES).map(([resource, title]) => (
          <Check key={resource} name={resource}>
            {title}
          </Check>
        ))}
      </div>
      <p className="quiet">With none ticked, it reads the types in the register of subscriptions, or else all.</p>
    </FormDialog>
  );
}

export function Reconciliations() {
  const isConnected = useCall("shops", {}).data?.length !== 0;
  return (
    <section className="pane">
      <Heading
        title="Reconciliations"
        facts="Webhooks get lost, so this asks Shopify what is true. Nothing changes until you confirm."
      >
        <Button kind={isConnected ? undefined : "primary"} onClick={openConnect}>
          Connect a shop
        </Button>
        <Button kind={isConnected ? "primary" : undefined} disabled={!isConnected} onClick={openReconcile}>
          Reconcile a window
        </Button>
      </Heading>
      <Loaded query={useCall("reconciliations", {})}>
        {(runs) =>
          runs.length === 0 ? (
            <Empty title="Nothing has been reconciled">
              {isConnected
                ? "Reconcile a window of time, or choose cards in a list and check them with Shopify."
                : "Connect a shop first."}
            </Empty>
          ) : (
            <Table titles={["", "When", "Of", "Objects", "State"]}>
              {runs.map((run) => (
                <tr key={run.reconciliation}>
                  <td className="tight">
                    <Button kind="link" onClick={() => showReconciliation(run)}>
                      Reconciliation {run.reconciliation}
                    </Button>
                  </td>
                  <td className="tight">{inFull(run.at)}</td>
                  <td className="loose">
                    {run.query?.slice(0, 120) ?? Object.keys(run.windows).map(shopName).join(", ")}
                  </td>
                  <td>{number(objectsIn(run))}</td>
                  <td>
                    <Badge look={standingOf(run)} />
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
