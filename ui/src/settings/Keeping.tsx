// How long bodies are kept, and backups.

import { useState } from "react";
import { call } from "../bridge/call";
import { refreshAll, useCall } from "../bridge/queries";
import { FormDialog, openDialog } from "../kit/Dialog";
import { PathField } from "../kit/fields";
import { bytes, count, deliveries, inFull, number } from "../kit/format";
import { Button, Field, Loaded, Notice } from "../kit/parts";
import { useSettled } from "../kit/useSettled";
import { attempt, tell, track } from "../shell/Tasks";

function RetentionDialog({ current }: { current: number | null }) {
  const [typed, setTyped] = useState(String(current ?? 90));
  const days = useSettled(Math.max(0, Math.min(1e6, Math.floor(Number(typed)))));
  const preview = useCall("preview_retention", { days });
  async function apply() {
    if (preview.data?.days !== Number(typed)) throw "Wait for the preview.";
    tell(`Pruned ${count((await track("Pruning", "set_retention", { days }))?.bodies ?? 0, "body", "bodies")}.`);
  }
  return (
    <FormDialog title="Prune old bodies" action="Prune, now and daily" danger onSubmit={apply}>
      <Field
        label="Days to keep"
        type="number"
        min={1}
        required
        value={typed}
        onChange={({ target }) => setTyped(target.value)}
      />
      <Loaded query={preview}>
        {({ bodies, bytes: size, before, kept }) => (
          <Notice tone="plain">
            This would prune {count(bodies, "body", "bodies")} ({bytes(size)}) from before {inFull(before)}.{" "}
            {number(kept)} as old stay: failures, privacy requests and each object's current version. Every card and
            dedup identity stays.
          </Notice>
        )}
      </Loaded>
    </FormDialog>
  );
}

export function openBackup() {
  const write = (file: string) =>
    track("Backing up", "back_up", { file }).then((made) =>
      tell(`Wrote ${deliveries(made.deliveries)} to ${made.file}.`),
    );
  openDialog(
    <FormDialog title="Back up this workspace" action="Back up" onSubmit={(field) => write(field("file"))}>
      <PathField
        label="File"
        name="file"
        kind="newFile"
        suggestion="hookproof-backup.db"
        hint="It holds every body unmasked, and is not encrypted. It holds no secret."
      />
    </FormDialog>,
  );
}

function openRestore() {
  const restore = (file: string) => track("Restoring", "restore", { file }).then(tell).then(refreshAll);
  openDialog(
    <FormDialog
      title="Restore a backup"
      action="Replace this workspace"
      danger
      onSubmit={(field) => restore(field("file"))}
    >
      <p>What is here now is first backed up into the workspace's folder. What has been erased stays erased.</p>
      <PathField label="Backup" name="file" kind="file" />
    </FormDialog>,
  );
}

export function Keeping() {
  const days = useCall("settings", {}).data?.retention_days ?? null;
  return (
    <section className="panel" aria-label="Retention and backups">
      <h2>Retention and backups</h2>
      <p className="quiet">
        {days
          ? `The bodies of deliveries that ended well are pruned after ${count(days, "day")}.`
          : "Bodies are kept for ever."}
      </p>
      <div className="buttons start">
        <Button onClick={() => openDialog(<RetentionDialog current={days} />)}>Set retention…</Button>
        {days !== null && (
          <Button onClick={() => attempt(() => call("set_retention", { days: null }))}>Stop pruning</Button>
        )}
        <Button onClick={openBackup}>Back up…</Button>
        <Button onClick={openRestore}>Restore…</Button>
      </div>
    </section>
  );
}
