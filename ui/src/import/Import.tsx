// The ways in: a picker, a path, a drop and a paste. Each says what it would be read as before anything is stored.

import { getCurrentWebview } from "@tauri-apps/api/webview";
import { open } from "@tauri-apps/plugin-dialog";
import { type ReactNode, useEffect, useState } from "react";
import { useCall } from "../bridge/queries";
import type { ImportOptions, Input, Question } from "../generated";
import { closeDialog, FormDialog, openDialog } from "../kit/Dialog";
import { count } from "../kit/format";
import { Button, Field, Notice, Trouble, Warnings } from "../kit/parts";
import { useSettled } from "../kit/useSettled";
import { examine } from "../lab/Lab";
import { openPull } from "../sending/Pull";
import { route, search } from "../shell/route";
import { attempt, track } from "../shell/Tasks";
import { Report } from "./Report";

export const openImport = () => openDialog(<FromFiles dropped={[]} />);
export const openPaste = () => openDialog(<FromPaste />);

function start(input: Input, options: ImportOptions) {
  closeDialog();
  attempt(async () => {
    const report = await track("Importing", "import", { input, options });
    const isOnePaste =
      "text" in input && report.imported === 1 && report.rejected + report.warnings.length + report.unverifiable === 0;
    if (isOnePaste) search(`import:${report.import}`);
    else openDialog(<Report report={report} />);
  });
}

function ImportForm({ title, input, children }: { title: string; input: Input | null; children: ReactNode }) {
  const [asDeadLetters, setAsDeadLetters] = useState(false);
  const [answers, setAnswers] = useState<[Question, string][]>([]);
  const columns = Object.fromEntries(answers.map(([question, column]) => [question.role, column]));
  const options: ImportOptions = { as_dead_letters: asDeadLetters, vouch: null, columns };
  const settled = useSettled(input);
  const surveyed = useCall(
    "survey",
    { input: settled ?? { paths: [] }, options: { ...options, as_dead_letters: false } },
    { enabled: settled !== null, keep: true },
  );
  const survey = settled && !surveyed.error ? surveyed.data : undefined;
  const unanswered = survey?.questions.filter(({ role }) => !(role in columns)) ?? [];
  const forms = Object.keys(survey?.read_as ?? {});
  const firstRejection = survey?.questions.length === 0 ? survey.rejections[0] : undefined;
  return (
    <FormDialog
      title={title}
      action="Import"
      wide
      disabled={settled !== null && surveyed.isError}
      onSubmit={() => input && start(input, options)}
    >
      {children}
      {settled && <Trouble problem={surveyed.error} />}
      {forms.length > 0 && <Notice tone="good">Read as {forms.join("; ")}.</Notice>}
      <Warnings warnings={survey?.warnings ?? []} />
      {survey && firstRejection && (
        <Notice tone="wary">
          {count(survey.rejected, "record")} near the start cannot be read. At line {firstRejection.line},{" "}
          {firstRejection.reason}.
        </Notice>
      )}
      {[...answers.map(([question]) => question), ...unanswered].map((question) => (
        <label key={question.role} className="field">
          <span>Which column holds the {question.role.replace("_", " ")}?</span>
          <select
            required
            value={columns[question.role] ?? ""}
            onChange={({ target }) =>
              setAnswers([...answers.filter(([asked]) => asked.role !== question.role), [question, target.value]])
            }
          >
            <option value="" disabled>
              Choose a column
            </option>
            {question.columns.map((column) => (
              <option key={column}>{column}</option>
            ))}
          </select>
        </label>
      ))}
      <label className="check">
        <input type="checkbox" checked={asDeadLetters} onChange={({ target }) => setAsDeadLetters(target.checked)} />
        <span>Import as dead letters: each one failed in the app, unless it says otherwise</span>
      </label>
      {Boolean(survey?.queued_without_outcome) && !asDeadLetters && (
        <Notice tone="plain">
          These come from a queue and carry no error. If it is a dead-letter queue, tick the box above.
        </Notice>
      )}
    </FormDialog>
  );
}

function FromFiles({ dropped }: { dropped: string[] }) {
  const [paths, setPaths] = useState(dropped);
  async function pick(directory: boolean) {
    setPaths((await open({ title: "Import archives", multiple: true, directory })) ?? paths);
  }
  return (
    <ImportForm title="Import deliveries" input={paths.length > 0 ? { paths } : null}>
      <p>
        Archives, queue messages, HAR, HTTP requests, curl commands, CSV or logs, also in gzip or zip. Importing a file
        twice adds nothing.
      </p>
      <Field
        label="Path"
        required
        placeholder="A file or a folder. You can also drop them on this window."
        value={paths.join(", ")}
        readOnly={paths.length > 1}
        onChange={({ target }) => setPaths(target.value ? [target.value] : [])}
      />
      <div className="bar">
        <div className="buttons">
          <Button onClick={() => pick(false)}>Choose files…</Button>
          <Button onClick={() => pick(true)}>Choose a folder…</Button>
        </div>
        <div className="buttons">
          <Button kind="link" onClick={openPull}>
            Pull from a queue
          </Button>
          <span className="quiet">or</span>
          <Button kind="link" onClick={openPaste}>
            Paste instead
          </Button>
        </div>
      </div>
    </ImportForm>
  );
}

function FromPaste() {
  const [text, setText] = useState("");
  return (
    <ImportForm title="Paste a delivery" input={text.trim() ? { text } : null}>
      <textarea
        className="mono"
        aria-label="Deliveries"
        rows={14}
        required
        spellCheck={false}
        placeholder="Log lines with the headers and the body, a curl command, an HTTP request, or JSON from a queue"
        value={text}
        onChange={({ target }) => setText(target.value)}
      />
    </ImportForm>
  );
}

export function DropTarget() {
  const [isOver, setOver] = useState(false);
  const isInLab = route.useValue().screen === "lab";
  useEffect(() => {
    const listening = getCurrentWebview().onDragDropEvent(({ payload }) => {
      setOver(payload.type === "enter" || payload.type === "over");
      const [path] = payload.type === "drop" ? payload.paths : [];
      if (payload.type !== "drop" || path === undefined) return;
      if (isInLab) examine({ path });
      else openDialog(<FromFiles dropped={payload.paths} />);
    });
    return () => void listening.then((stop) => stop());
  }, [isInLab]);
  return isOver && <div className="drop">Drop to {isInLab ? "diagnose" : "import"}</div>;
}
