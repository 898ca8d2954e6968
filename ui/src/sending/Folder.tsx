// The two ends of a hand-off: the operator opens an exported folder, and the reviewer takes its results back.

import { unknowns } from "../batches/decisions";
import { call } from "../bridge/call";
import type { Verification } from "../generated";
import { FormDialog, openDialog, Sheet } from "../kit/Dialog";
import { PathField } from "../kit/fields";
import { deliveries, inFull } from "../kit/format";
import { Button, Field, Notice, Pairs, Warnings } from "../kit/parts";
import { go } from "../shell/route";
import { tell } from "../shell/Tasks";
import { openSend } from "./Send";

export function openFolder() {
  async function verify(folder: string, digest: string) {
    const found = await call("verify_folder", { folder, digest: digest.trim() || null });
    openDialog(<Verified folder={folder} found={found} />);
  }
  openDialog(
    <FormDialog
      title="Verify an exported batch"
      action="Verify"
      onSubmit={(field) => verify(field("folder"), field("digest"))}
    >
      <PathField label="Folder" name="folder" kind="folder" />
      <Field
        label="Digest"
        name="digest"
        hint="The one that the reviewer saw. Without it, a forged manifest would pass."
      />
    </FormDialog>,
  );
}

function Verified({ folder, found }: { folder: string; found: Verification }) {
  const { approval } = found;
  return (
    <Sheet
      title={`Batch ${found.batch}: ${deliveries(found.deliveries)}`}
      actions={
        <Button kind="primary" disabled={!found.ok} onClick={() => openSend({ folder })}>
          Send…
        </Button>
      }
    >
      <Notice tone={found.ok ? "good" : "bad"}>
        {found.ok
          ? "Every body matches the manifest."
          : `This folder is not as it was exported:\n${found.faults.slice(0, 8).join("\n")}`}
      </Notice>
      <Pairs
        pairs={{
          Approved: `${found.age} ago by ${approval.by}`,
          Reason: approval.reason,
          Exported: `${inFull(found.exported_at)} by ${found.exported_by}`,
          Digest: <code>{found.digest}</code>,
        }}
      />
      <Warnings warnings={unknowns(approval)} />
    </Sheet>
  );
}

export function openResults() {
  async function submit(path: string) {
    const report = await call("import_results", { path });
    tell(report.new > 0 ? `Took in the results of batch ${report.batch}.` : "The workspace had all of these results.");
    go({ screen: "batch", batch: report.batch });
  }
  openDialog(
    <FormDialog title="Import results" action="Import" onSubmit={(field) => submit(field("path"))}>
      <PathField
        label="Result file"
        name="path"
        kind="file"
        hint="The operator's results.jsonl, or what aws sqs send-message-batch printed."
      />
    </FormDialog>,
  );
}
