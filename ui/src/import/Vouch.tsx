import { FormDialog, openDialog } from "../kit/Dialog";
import { deliveries } from "../kit/format";
import { Field, Notice } from "../kit/parts";
import { tell, track } from "../shell/Tasks";

export function openVouch(id: number) {
  const vouch = async (reason: string) =>
    tell(`Vouched for ${deliveries(await track("Vouching", "vouch", { import: id, reason }))}.`);
  openDialog(
    <FormDialog title={`Vouch for import ${id}`} action="Vouch" danger onSubmit={(field) => vouch(field("reason"))}>
      <p>
        Its deliveries that have no signature, or no key here, go on as if verified: they reach the ledger, and can be
        replayed and batched. Their cards say “vouched for”, never “valid”.
      </p>
      <Notice tone="wary">
        Do this only if you know where they came from. It cannot be undone. It covers no mismatch, and never an erasure.
      </Notice>
      <Field label="Reason" name="reason" required hint="Recorded in the audit log, with your name and the time." />
    </FormDialog>,
  );
}
