import { useCall } from "../bridge/queries";
import type { GuardChange } from "../generated";
import { FormDialog, openDialog } from "../kit/Dialog";
import { count } from "../kit/format";
import { Button, Field } from "../kit/parts";
import { attempt, tell, track } from "../shell/Tasks";

async function change(change: GuardChange) {
  const again = await track("Saving", "change_guard", { change });
  if (again > 0) tell(`${count(again, "isolated delivery was", "isolated deliveries were")} judged again.`);
}

function openPattern() {
  openDialog(
    <FormDialog
      title="Turn the tenant guard on"
      action="Turn on"
      onSubmit={(field) => change({ change: "on", pattern: field("pattern") })}
    >
      <Field
        label="Where the address names the tenant"
        name="pattern"
        required
        defaultValue="/webhooks/{tenant}"
        hint="A path, or a query such as ?shop={tenant}. A tenant is its shop's name, unless you tie another to it."
      />
    </FormDialog>,
  );
}

function openTie() {
  openDialog(
    <FormDialog
      title="Tie a tenant to a shop"
      action="Tie"
      onSubmit={(field) => change({ change: "tie", tenant: field("tenant"), shop: field("shop") })}
    >
      <Field label="Tenant" name="tenant" required hint="As it stands in the address. Only its digest is stored." />
      <Field label="Shop" name="shop" required placeholder="north.myshopify.com" />
    </FormDialog>,
  );
}

export function Guard() {
  const guard = useCall("settings", {}).data?.guard;
  if (!guard) return null;
  return (
    <section className="panel" aria-label="Tenant guard">
      <div className="bar">
        <h2>Tenant guard</h2>
        <div className="buttons">
          {guard.pattern && <Button onClick={openTie}>Tie a tenant…</Button>}
          <Button onClick={guard.pattern ? () => attempt(() => change({ change: "off" })) : openPattern}>
            {guard.pattern ? "Turn off" : "Turn on…"}
          </Button>
        </div>
      </div>
      <p className="quiet">
        {guard.pattern ? (
          <>
            On, at <code>{guard.pattern}</code>.
          </>
        ) : (
          "Off."
        )}{" "}
        While it is on, a signed delivery that comes to another shop's address, or to none, is answered 200 and
        isolated.
      </p>
      {[...new Set(Object.values(guard.shops))].map((shop = "") => (
        <div key={shop} className="bar">
          {shop} has a tenant of its own.
          <Button kind="small" onClick={() => attempt(() => change({ change: "untie", shop }))}>
            Untie
          </Button>
        </div>
      ))}
    </section>
  );
}
