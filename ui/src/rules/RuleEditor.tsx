// One rule, as a form or as its file, with a trial in the sandbox before it is saved.

import { useState } from "react";
import { asProblem, call } from "../bridge/call";
import type { Comparison, Kind, Problem, Rule } from "../generated";
import { FormDialog } from "../kit/Dialog";
import { Check, Reason, Select } from "../kit/fields";
import { count, deliveries, dotted } from "../kit/format";
import { Button, Choice, Field, Notice, Table, Trouble } from "../kit/parts";
import { Side } from "../replays/Compare";
import { tell, track } from "../shell/Tasks";

const KINDS: Record<Kind, string> = {
  snapshot: "The object as it now is",
  delete: "The object is gone for good",
  disconnect: "The object is gone, and can come back",
  fact: "Something that happened",
};
const DIFFERENCES_SHOWN = 50;

export const saved = (again: number) =>
  tell(
    again > 0 ? `Saved. ${count(again, "isolated delivery was", "isolated deliveries were")} judged again.` : "Saved.",
  );

/** Typed with commas between. The spaces and empty places that typing leaves are dropped by `tidy`. */
const list = (text: string) => text.split(",");
const trimmed = (all: string[] = []) => all.map((one) => one.trim()).filter(Boolean);
const tidy = (rule: Rule): Rule => ({
  ...rule,
  topics: trimmed(rule.topics),
  identity: trimmed(rule.identity),
  unless: rule.unless?.map((obstacle) => ({ ...obstacle, is: trimmed(obstacle.is) })),
});

export function RuleEditor({ title, initial }: { title: string; initial: Rule }) {
  const [draft, setDraft] = useState<Rule | string>(initial);
  const [tried, setTried] = useState<Comparison | null>(null);
  const [problem, setProblem] = useState<Problem | null>(null);
  const file = async () => (typeof draft === "string" ? draft : call("rule_as_text", { rule: tidy(draft) }));
  const inPlace = (work: () => Promise<void>) =>
    work().then(
      () => setProblem(null),
      (thrown) => setProblem(asProblem(thrown)),
    );
  function edit(next: Rule | string) {
    setDraft(next);
    setTried(null);
  }
  const switchTo = (form: string) =>
    inPlace(async () =>
      setDraft(form === "text" ? await file() : await call("rule_from_text", { file: await file() })),
    );
  const tryOut = () =>
    inPlace(async () => setTried(await track("Trying", "try_rules", { file: await file(), query: "" })));
  return (
    <FormDialog
      title={title}
      action="Save rule"
      wide
      onSubmit={async (field) =>
        saved(await track("Saving", "set_rules", { file: await file(), reason: field("reason") }))
      }
    >
      <div className="bar">
        <Choice
          kind="segments"
          label="Form"
          options={[
            ["form", "Form"],
            ["text", "As a file"],
          ]}
          value={typeof draft === "string" ? "text" : "form"}
          onChange={switchTo}
        />
        <span className="quiet">Cards that have reached the ledger stay as they are.</span>
      </div>
      {typeof draft === "string" ? (
        <textarea
          className="mono"
          aria-label="Rule"
          rows={16}
          spellCheck={false}
          value={draft}
          onChange={({ target }) => edit(target.value)}
        />
      ) : (
        <Form rule={draft} change={(changes) => edit({ ...draft, ...changes })} />
      )}
      <div className="fields">
        <Reason optional />
        <Button onClick={tryOut}>Try in the sandbox</Button>
      </div>
      <Trouble problem={problem} />
      {tried && <Tried {...tried} />}
    </FormDialog>
  );
}

interface RowsProps<Row> {
  title: string;
  rows: Row[];
  blank: Row;
  /** A label, how a row shows in it, and what typing there changes. */
  cells: [string, (row: Row) => string, (text: string) => Partial<Row>][];
  onChange: (rows: Row[]) => void;
}

function Rows<Row>({ title, rows, blank, cells, onChange }: RowsProps<Row>) {
  return (
    <section className="panel" aria-label={title}>
      <div className="bar">
        <b>{title}</b>
        <Button kind="small" aria-label={`Add to: ${title}`} onClick={() => onChange([...rows, blank])}>
          Add
        </Button>
      </div>
      {rows.length === 0 && <span className="quiet">Nothing.</span>}
      {rows.map((row, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a row has no identity but its place
        <div key={index} className="bar" style={{ gap: 6 }}>
          {cells.map(([label, show, read]) => (
            <div key={label} className="field">
              <input
                aria-label={`${label} ${index + 1}`}
                placeholder={label}
                title={show(row)}
                spellCheck={false}
                value={show(row)}
                onChange={({ target }) => onChange(rows.with(index, { ...row, ...read(target.value) }))}
              />
            </div>
          ))}
          <Button kind="small" onClick={() => onChange(rows.toSpliced(index, 1))}>
            Remove
          </Button>
        </div>
      ))}
    </section>
  );
}

function Form({ rule, change }: { rule: Rule; change: (changes: Partial<Rule>) => void }) {
  return (
    <>
      <Field
        label="Topics"
        required
        value={rule.topics?.join(",")}
        onChange={({ target }) => change({ topics: list(target.value) })}
      />
      <Rows
        title="What your app does, once for each object"
        rows={rule.effects ?? []}
        blank={{ name: "", does: "" }}
        cells={[
          ["Short name", (row) => row.name, (name) => ({ name })],
          ["What it does", (row) => row.does, (does) => ({ does })],
        ]}
        onChange={(effects) => change({ effects })}
      />
      <details open={(rule.unless?.length ?? 0) < 4}>
        <summary>When it must not ({rule.unless?.length ?? 0})</summary>
        <Rows
          title="Hold it when this topic has come, or this field is set"
          rows={rule.unless ?? []}
          blank={{ because: "" }}
          cells={[
            ["Topic", (row) => row.topic ?? "", (topic) => ({ topic: topic || undefined })],
            ["Field", (row) => row.field ?? "", (field) => ({ field: field || undefined })],
            ["Is one of", (row) => row.is?.join(",") ?? "", (is) => ({ is: list(is) })],
            ["Because", (row) => row.because, (because) => ({ because })],
          ]}
          onChange={(unless) => change({ unless })}
        />
      </details>
      <Check checked={rule.destructive ?? false} onChange={(destructive) => change({ destructive })}>
        Destructive: each one needs an approval of its own
      </Check>
      <details open={!rule.gid}>
        <summary>How its payload is read</summary>
        <div className="stack">
          <div className="fields">
            <Select label="A delivery says" options={KINDS} value={rule.kind} onChange={(kind) => change({ kind })} />
            <Field
              label="Type of object"
              value={rule.object ?? ""}
              onChange={({ target }) => change({ object: target.value || undefined })}
            />
          </div>
          <div className="fields">
            <Field
              label="Fields that identify it"
              value={rule.identity?.join(",") ?? ""}
              onChange={({ target }) => change({ identity: list(target.value) })}
            />
            <Field
              label="Field with its version"
              value={rule.version ?? ""}
              onChange={({ target }) => change({ version: target.value || undefined })}
            />
          </div>
        </div>
      </details>
    </>
  );
}

function Tried({ same, different, differences, first }: Comparison) {
  return (
    <div className="stack" ref={(box) => box?.scrollIntoView({ block: "nearest" })}>
      <Notice tone={different > 0 ? "wary" : "good"}>
        Of {deliveries(same + different)} in <code>{first.query}</code>, {different || "none"} would be decided
        differently. Nothing is saved yet.
      </Notice>
      {different > 0 && (
        <div className="bounded">
          <Table titles={["Delivery", "Today", "With this rule", "Differs in"]}>
            {differences.slice(0, DIFFERENCES_SHOWN).map((one) => (
              <tr key={one.delivery}>
                <td>{dotted(one.first?.topic, one.first?.label)}</td>
                <Side line={one.first} />
                <Side line={one.second} />
                <td>{one.aspects.join(", ")}</td>
              </tr>
            ))}
          </Table>
        </div>
      )}
    </div>
  );
}
