// The ways in: a picker, a path, a drop and a paste. Each ends in the same report.

import { getCurrentWebview } from "@tauri-apps/api/webview";
import { open } from "@tauri-apps/plugin-dialog";
import { useEffect, useState } from "react";
import type { ImportReport } from "../generated";
import { closeDialog, FormDialog, openDialog } from "../kit/Dialog";
import { Button, Field } from "../kit/parts";
import { search } from "../shell/route";
import { attempt, track } from "../shell/Tasks";
import { Report } from "./Report";

export const openImport = () => openDialog(<ImportDialog />);
export const openPaste = () => openDialog(<PasteDialog />);

function finish(report: ImportReport) {
  openDialog(<Report report={report} />);
}

function importPaths(paths: string[]) {
  closeDialog();
  attempt(async () => finish(await track("Importing", "import_paths", { paths })));
}

function ImportDialog() {
  async function pick() {
    const paths = await open({ title: "Import archives", multiple: true });
    if (paths) importPaths(paths);
  }
  return (
    <FormDialog title="Import an archive" action="Import" onSubmit={(field) => importPaths([field("path").trim()])}>
      <p>
        JSON Lines, one delivery on each line. Importing a file twice adds nothing. You can also drop files anywhere on
        this window.
      </p>
      <Field label="Path" name="path" required placeholder="deliveries.jsonl" />
      <div className="bar">
        <Button onClick={pick}>Choose files…</Button>
        <Button kind="link" onClick={openPaste}>
          Paste instead
        </Button>
      </div>
    </FormDialog>
  );
}

function PasteDialog() {
  async function submit(text: string) {
    const report = await track("Importing", "import_text", { text });
    const isOneDelivery = report.imported === 1 && report.rejected === 0 && report.warnings.length === 0;
    if (isOneDelivery) search(`import:${report.import}`);
    else finish(report);
  }
  return (
    <FormDialog title="Paste a delivery" action="Import" wide onSubmit={(field) => submit(field("text"))}>
      <textarea
        name="text"
        className="mono"
        aria-label="Deliveries"
        rows={14}
        required
        spellCheck={false}
        placeholder='{"headers": {"X-Shopify-Topic": "orders/paid", …}, "body": "the exact text"}'
      />
    </FormDialog>
  );
}

export function DropTarget() {
  const [isOver, setOver] = useState(false);
  useEffect(() => {
    const listening = getCurrentWebview().onDragDropEvent(({ payload }) => {
      setOver(payload.type === "enter" || payload.type === "over");
      if (payload.type === "drop" && payload.paths.length > 0) importPaths(payload.paths);
    });
    return () => void listening.then((stop) => stop());
  }, []);
  return isOver && <div className="drop">Drop to import</div>;
}
