import { call } from "../bridge/call";
import { useCall } from "../bridge/queries";
import type { KeyLine } from "../generated";
import { Badge } from "../kit/Badge";
import { FormDialog, openDialog } from "../kit/Dialog";
import { capital, count, shopName } from "../kit/format";
import { Button, Empty, Field, Loaded, Table } from "../kit/parts";
import { KEYS } from "../kit/vocabulary";
import { tell, track } from "../shell/Tasks";
import { Home, SecretFields, secretOf } from "./secret";

export const openAddKey = () => openDialog(<AddKey />);

function AddKey() {
  async function add(field: (name: string) => string) {
    const secret = secretOf(field);
    const added = await track("Adding the key", "add_key", {
      label: field("label"),
      secret,
      shops: field("shops").trim() || null,
    });
    const again = count(added.judged_again, "isolated delivery was", "isolated deliveries were");
    if (added.problem) tell(`Key “${added.label}” cannot be used yet: ${added.problem}.`, "bad");
    else tell(`Added key “${added.label}”.${added.judged_again > 0 ? ` ${again} judged again.` : ""}`);
  }
  return (
    <FormDialog title="Add a key" action="Add key" onSubmit={add}>
      <Field label="Label" name="label" required placeholder="production" />
      <SecretFields
        label="Secret"
        variable="SHOPIFY_API_SECRET"
        hint="Your app's client secret or, for webhooks made in a store's admin, the key under Settings > Notifications."
      />
      <Field
        label="Shops"
        name="shops"
        placeholder="Every *.myshopify.com shop"
        hint="To limit it, list shops with commas between them."
      />
    </FormDialog>
  );
}

const ENDINGS = {
  Retire: "It will accept nothing new. Its past verdicts stand. This cannot be undone.",
  Revoke:
    "For a secret that was exposed. It will accept nothing new, and all that it verified is flagged and held back from batches. This cannot be undone.",
  Remove: "Its secret is deleted from the keychain. Its past verdicts stand, but can no longer be recomputed.",
};

function end(action: keyof typeof ENDINGS, label: string) {
  const submit = (reason: string) =>
    action === "Remove"
      ? call("remove_key", { label })
      : call("end_key", { label, status: action === "Retire" ? "retired" : "revoked", reason: reason || null });
  openDialog(
    <FormDialog
      title={`${action} “${label}”`}
      action={`${action} key`}
      danger
      onSubmit={(field) => submit(field("reason"))}
    >
      <p>{ENDINGS[action]}</p>
      {action !== "Remove" && <Field label="Reason (optional)" name="reason" />}
    </FormDialog>,
  );
}

function KeyRow({ label, status, home, place, shops, problem }: KeyLine) {
  const actions = [status === "live" && "Retire", status !== "revoked" && "Revoke", "Remove"] as const;
  return (
    <tr>
      <td className="loose">
        <b>{label}</b>
      </td>
      <td>
        <Badge look={KEYS[status]} />
      </td>
      <td className="loose">{shops.map(shopName).join(", ") || "Every shop"}</td>
      <td>
        <Home home={home} place={place} />{" "}
        {problem && <Badge look={{ label: capital(problem), tone: "bad", mark: "alert" }} />}
      </td>
      <td>
        <div className="buttons">
          {actions.map(
            (action) =>
              action && (
                <Button key={action} kind="small" onClick={() => end(action, label)}>
                  {action}
                </Button>
              ),
          )}
        </div>
      </td>
    </tr>
  );
}

export function Keys() {
  return (
    <>
      <div className="bar">
        <p className="quiet">Several keys can be live at once, for a rotation or for a store's Notifications key.</p>
        <Button kind="primary" onClick={openAddKey}>
          Add a key
        </Button>
      </div>
      <Loaded query={useCall("keys", {})}>
        {(keys) =>
          keys.length === 0 ? (
            <Empty title="No keys yet">Deliveries are kept, but stay isolated until a key verifies them.</Empty>
          ) : (
            <Table titles={["Label", "Status", "Shops", "Secret", ""]}>
              {keys.map((key) => (
                <KeyRow key={key.id} {...key} />
              ))}
            </Table>
          )
        }
      </Loaded>
    </>
  );
}
