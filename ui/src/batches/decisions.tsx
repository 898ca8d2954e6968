// The dialogs in which a person decides something about a batch. Each decision goes in the audit log.

import { useState } from "react";
import { call } from "../bridge/call";
import type { Batch, BatchLine, ExportFormat, Packing, Tally } from "../generated";
import { FormDialog, openDialog } from "../kit/Dialog";
import { PathField, Reason, Select } from "../kit/fields";
import { capital, count, deliveries, number } from "../kit/format";
import { Notice } from "../kit/parts";
import { PACKINGS } from "../sending/TargetFields";
import { tell } from "../shell/Tasks";

/** What is not known of a batch, or was overruled in it. */
export function unknowns({ may_have_run, state_unknown, overruled }: Tally) {
  return [
    may_have_run > 0 && `${number(may_have_run)} may have run already`,
    state_unknown > 0 && `${count(state_unknown, "has", "have")} no baseline, so the current state is unknown`,
    overruled > 0 && `${count(overruled, "was", "were")} held, and let in`,
  ].filter((text) => text !== false);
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
      <p>
        No other batch can take them. The approval lapses for any whose object changes before it is sent or exported.
      </p>
      {unknowns(tally).map((text) => (
        <Notice key={text} tone="wary">
          {text}.
        </Notice>
      ))}
      <Reason />
    </FormDialog>,
  );
}

export function openRelease({ batch, items, export: exported }: Batch, chosen: number[]) {
  openDialog(
    <FormDialog
      title={`Release ${deliveries(chosen.length || (items.approved ?? 0) + (items.handed_off ?? 0) + (items.unknown ?? 0))}`}
      action="Release"
      danger
      onSubmit={(field) => call("release", { batch, deliveries: chosen, reason: field("reason") })}
    >
      <p>Another batch can then take what is released.</p>
      {(exported || items.unknown) && (
        <Notice tone="wary">Some may have reached your app. Release only what you know your app has not run.</Notice>
      )}
      <Reason />
    </FormDialog>,
  );
}

export const openExport = (batch: Batch) => openDialog(<Export batch={batch} />);

const FORMATS: Record<ExportFormat, string> = {
  jsonl: "JSON Lines",
  sqs: "JSON Lines, and SQS SendMessageBatch files",
  sqs_fifo: "JSON Lines, and files for an SQS FIFO queue",
  bullmq: "JSON Lines, and BullMQ jobs",
};

function Export({ batch: { batch, items, export: earlier } }: { batch: Batch }) {
  const [format, setFormat] = useState<ExportFormat>("jsonl");
  const [packing, setPacking] = useState<Packing>("original");
  async function submit(folder: string) {
    const report = await call("export_batch", { batch, folder, options: { format, packing, again: earlier !== null } });
    const lapsed = report.lapsed > 0 ? ` ${count(report.lapsed, "approval")} had lapsed.` : "";
    tell(`Exported ${deliveries(report.exported)} to ${report.folder}.${lapsed}`);
    for (const warning of report.warnings) tell(warning, "bad");
  }
  return (
    <FormDialog
      title={`Export ${deliveries((items.approved ?? 0) + (items.handed_off ?? 0))}`}
      action="Export"
      danger={earlier !== null}
      onSubmit={(field) => submit(field("folder"))}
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
      <PathField label="Folder" name="folder" kind="newFolder" suggestion={`batch-${batch}`} />
      <Select label="Format" options={FORMATS} value={format} onChange={setFormat} />
      {format !== "jsonl" && (
        <Select label="Each message holds" options={PACKINGS} value={packing} onChange={setPacking} />
      )}
    </FormDialog>
  );
}
