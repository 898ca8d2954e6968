import { call } from "../bridge/call";
import { useCall } from "../bridge/queries";
import type { Recovery } from "../generated";
import { Badge } from "../kit/Badge";
import { FormDialog, openDialog } from "../kit/Dialog";
import { inFull, shopName } from "../kit/format";
import { Button, Empty, Field, Heading, Loaded, Table } from "../kit/parts";
import type { Look } from "../kit/vocabulary";
import { go } from "../shell/route";

export const completeness = ({ complete }: Recovery): Look =>
  complete ? { label: "Complete", tone: "good", mark: "check" } : { label: "Not complete", tone: "wary", mark: "wait" };

export const shopsOf = ({ shops }: Recovery) => shops.map(shopName).join(", ") || "every shop";

export function openMarkOutage() {
  async function mark(field: (name: string) => string) {
    const typed = { name: field("name"), from: field("from"), to: field("to"), shops: field("shops") };
    go({ screen: "outage", outage: (await call("mark_outage", typed)).outage });
  }
  openDialog(
    <FormDialog title="Mark an outage" action="Mark outage" onSubmit={mark}>
      <Field label="Name" name="name" required placeholder="The database was down" />
      <div className="fields">
        <Field label="From" name="from" required placeholder="6h, or 2027-01-02 09:30" />
        <Field label="To" name="to" placeholder="Now" />
      </div>
      <Field
        label="Shops"
        name="shops"
        placeholder="Every shop"
        hint="To limit it, list shops with commas between them."
      />
    </FormDialog>,
  );
}

export function Outages() {
  return (
    <section className="pane">
      <Heading title="Outages" facts="Recovery is complete only when every event of the time is explained.">
        <Button kind="primary" onClick={openMarkOutage}>
          Mark an outage
        </Button>
      </Heading>
      <Loaded query={useCall("outages", {})}>
        {(outages) =>
          outages.length === 0 ? (
            <Empty title="No outage is marked">
              Mark a window of time, and go through archive, replay, reconcile and batch.
            </Empty>
          ) : (
            <Table titles={["Outage", "From", "To", "Shops", "Recovery"]}>
              {outages.map((one) => (
                <tr key={one.outage}>
                  <td className="loose">
                    <Button kind="link" onClick={() => go({ screen: "outage", outage: one.outage })}>
                      {one.name}
                    </Button>
                  </td>
                  <td className="tight">{inFull(one.from)}</td>
                  <td className="tight">{inFull(one.to)}</td>
                  <td className="loose">{shopsOf(one)}</td>
                  <td>
                    <Badge look={completeness(one)} />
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
