// What the desk's keys act on, and the dialogs that they open.

import { useEffect } from "react";
import { call } from "../bridge/call";
import { useCall } from "../bridge/queries";
import type { Decision } from "../generated";
import { cell } from "../kit/cell";
import { FormDialog, openDialog } from "../kit/Dialog";
import { PathField, Reason } from "../kit/fields";
import { count, deliveries } from "../kit/format";
import { Button, Field } from "../kit/parts";
import { replay } from "../replays/Replays";
import { tell, track } from "../shell/Tasks";

export interface Subject {
  query: string;
  count: number;
  /** Told when a decision has been made. */
  after?: (act: Decision["act"]) => void;
}

export const ofDeliveries = (ids: number[]): Subject => ({ query: `delivery:${ids.join(",")}`, count: ids.length });

const current = cell<Subject | null>(null);

/** Makes this what the keys act on, while the caller is showing. */
export function useSubject(subject: Subject | null) {
  useEffect(() => {
    current.set(subject);
    return () => current.set(null);
  });
}

export function onSubject(act: (subject: Subject) => void) {
  const subject = current.get();
  if (subject) act(subject);
  else tell("Select a delivery or a group first.", "plain");
}

const DONE = { assign: "Assigned", note: "Wrote on", resolve: "Resolved", reopen: "Reopened" };

async function decide({ query, after }: Subject, act: Decision["act"], text: string) {
  tell(`${DONE[act]} ${deliveries(await track("Saving", "decide", { query, decision: { act, text } }))}.`);
  after?.(act);
}

function Assign({ subject }: { subject: Subject }) {
  const actor = useCall("actor", {}).data;
  if (actor === undefined) return null;
  return (
    <FormDialog
      title={`Assign ${deliveries(subject.count)}`}
      action="Assign"
      onSubmit={(field) => decide(subject, "assign", field("owner").trim() || "nobody")}
    >
      <Field
        label="Owner"
        name="owner"
        defaultValue={actor}
        hint="Left empty, it goes back to nobody."
        onFocus={({ target }) => target.select()}
      />
    </FormDialog>
  );
}

export const openAssign = (subject: Subject) => openDialog(<Assign subject={subject} />);

export function openNote(subject: Subject) {
  openDialog(
    <FormDialog
      title={`Write a note on ${deliveries(subject.count)}`}
      action="Add note"
      onSubmit={(field) => decide(subject, "note", field("note"))}
    >
      <Field label="Note" name="note" required />
    </FormDialog>,
  );
}

export function openResolve(subject: Subject) {
  openDialog(
    <FormDialog
      title={`Resolve ${deliveries(subject.count)}`}
      action="Resolve"
      onSubmit={(field) => decide(subject, "resolve", field("reason"))}
    >
      <p>What is resolved is not requeued, and leaves any batch that has yet to send it. It can be reopened.</p>
      <Reason />
    </FormDialog>,
  );
}

export function openReopen(subject: Subject) {
  openDialog(
    <FormDialog
      title={`Reopen ${deliveries(subject.count)}`}
      action="Reopen"
      onSubmit={(field) => decide(subject, "reopen", field("reason"))}
    >
      <Reason />
    </FormDialog>,
  );
}

export function openCsv(query: string) {
  async function submit(file: string) {
    tell(`Wrote ${count(await call("export_dead_letters", { query, file }), "dead letter")} to ${file}.`);
  }
  openDialog(
    <FormDialog title="Export the open dead letters" action="Export" onSubmit={(field) => submit(field("file"))}>
      <p>A spreadsheet with each one's error, owner and advice. It holds no bodies.</p>
      <PathField label="File" name="file" kind="newFile" suggestion="dead-letters.csv" />
    </FormDialog>,
  );
}

export const requeue = (subject: Subject) => replay(subject.query);

export function Decisions({ subject, primary }: { subject: Subject; primary?: boolean }) {
  return (
    <div className="buttons start">
      <Button kind={primary ? "primary" : undefined} aria-keyshortcuts="R" onClick={() => requeue(subject)}>
        Replay to requeue
      </Button>
      <Button aria-keyshortcuts="A" onClick={() => openAssign(subject)}>
        Assign…
      </Button>
      <Button aria-keyshortcuts="N" onClick={() => openNote(subject)}>
        Note…
      </Button>
      <Button aria-keyshortcuts="E" onClick={() => openResolve(subject)}>
        Resolve…
      </Button>
    </div>
  );
}
