// The dialogs in which a person decides something about a batch. Each decision goes in the audit log.

import { open } from "@tauri-apps/plugin-dialog";
import { useState } from "react";
import { call } from "../bridge/call";
import { useCall } from "../bridge/queries";
import type { Batch, BatchLine, Tally } from "../generated";
import { FormDialog, openDialog } from "../kit/Dialog";
import { capital, count, deliveries, number } from "../kit/format";
import { Button, Field, Notice } from "../kit/parts";
import { tell } from "../shell/Tasks";

/** What is not known of a batch, or was overruled in it. */
export function unknowns({ may_have_run, state_unknown, overruled }: Tally) {
  return [
    may_have_run > 0 && `${number(may_have_run)} may have run already`,
    state_unknown > 0 && `${count(state_unknown, "has", "have")} no baseline, so the current state is unknown`,
    overruled > 0 && `${count(overruled, "was", "were")} held, and let in`,
  ].filter((text) => text !== false);
}

function Reason() {
  const actor = useCall("actor", {}).data;
  return (
    <Field label="Reason" name="reason" required hint={actor && `Recorded with the time, under the name ${actor}.`} />
  );
}

export function openInclude({ batch }: Batch, { delivery, reason }: BatchLine) {
  openDialog(
    <FormDialog
      title={`Let delivery ${delivery} in`}
      action="Let it in"
      danger
      onSubmit={(field) => call("include", { batch, delivery, reason: field("reason") })}
    >
      <Notice tone="wary">{capital(reason)}.</Notice>
      <Reason />
    </FormDialog>,
  );
}

export function openApprove({ batch, tally }: Batch) {
  async function approve(reason: string) {
    const dropped = tally.deliveries - (await call("approve_batch", { batch, reason })).tally.deliveries;
    if (dropped > 0) tell(`${deliveries(dropped)} changed meanwhile, and stayed out of the approval.`, "bad");
  }
  openDialog(
    <FormDialog
      title={`Approve ${deliveries(tally.deliveries)}`}
      action="Approve"
      onSubmit={(field) => approve(field("reason"))}
    >
      <p>No other batch can take them. The approval lapses for any whose object changes before the export.</p>
      {unknowns(tally).map((text) => (
        <Notice key={text} tone="wary">
          {text}.
        </Notice>
      ))}
      <Reason />
    </FormDialog>,
  );
}

export function openRelease({ batch, tally, export: exported }: Batch, chosen: number[]) {
  openDialog(
    <FormDialog
      title={`Release ${deliveries(chosen.length || tally.deliveries)}`}
      action="Release"
      danger
      onSubmit={(field) => call("release", { batch, deliveries: chosen, reason: field("reason") })}
    >
      <p>Another batch can then take what is released.</p>
      {exported && (
        <Notice tone="wary">This batch was exported. Release only what you know your app has not run.</Notice>
      )}
      <Reason />
    </FormDialog>,
  );
}

export const openExport = (batch: Batch) => openDialog(<Export batch={batch} />);

function Export({ batch: { batch, tally, export: earlier } }: { batch: Batch }) {
  const [folder, setFolder] = useState("");
  async function pick() {
    const parent = await open({ title: "Export into", directory: true });
    if (parent) setFolder(`${parent}/batch-${batch}`);
  }
  async function submit() {
    const report = await call("export_batch", { batch, folder, again: earlier !== null });
    const lapsed = report.lapsed > 0 ? ` ${count(report.lapsed, "approval")} had lapsed.` : "";
    tell(`Exported ${deliveries(report.exported)} to ${report.folder}.${lapsed}`);
  }
  return (
    <FormDialog
      title={`Export ${deliveries(tally.deliveries)}`}
      action="Export"
      danger={earlier !== null}
      onSubmit={submit}
    >
      <p>
        The folder gets the original bytes and headers, a manifest, and the unresolved list. The bodies hold customers'
        data.
      </p>
      {earlier && (
        <Notice tone="wary">
          This batch was exported to {earlier.folder}. Go on only if those files were lost before they were requeued.
        </Notice>
      )}
      <Field label="Folder" name="folder" required value={folder} onChange={(event) => setFolder(event.target.value)} />
      <div>
        <Button onClick={pick}>Choose a folder…</Button>
      </div>
    </FormDialog>
  );
}
