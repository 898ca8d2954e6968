// Two deliveries' bodies compared, by field or side by side.

import "./diff.css";
import { useState } from "react";
import { useCall } from "../bridge/queries";
import type { Change, Line, Row } from "../generated";
import { cell } from "../kit/cell";
import { count, dotted } from "../kit/format";
import { Button, Choice, Loaded } from "../kit/parts";
import { Scroller } from "../kit/Rows";
import { Reveal } from "../privacy/Reveal";

interface Props {
  before: number | null;
  after: number;
  titles: [string, string];
}

type Form = "fields" | "lines";

const FORMS: [Form, string][] = [
  ["fields", "By field"],
  ["lines", "Side by side"],
];
const chosenForm = cell<Form>("fields");
const VALUE_SHOWN = 400;

export function DiffPane(props: Props) {
  const form = chosenForm.useValue();
  const diff = useCall("diff_by_field", { before: props.before, after: props.after }, { keep: true });
  const totals =
    diff.data &&
    dotted(
      count(diff.data.changes.length, "change"),
      diff.data.unchanged > 0 && `${count(diff.data.unchanged, "field")} unchanged`,
    );
  return (
    <>
      <div className="bar">
        <Choice kind="segments" label="Diff" options={FORMS} value={form} onChange={chosenForm.set} />
        <div className="buttons">
          <span className="quiet">{totals}</span>
          <Reveal ids={[props.before, props.after].filter((id) => id !== null)} />
        </div>
      </div>
      {form === "lines" ? (
        <SideBySide key={props.after} {...props} />
      ) : (
        <Loaded query={diff}>
          {({ changes }) => (
            <ByField
              key={diff.dataUpdatedAt}
              changes={changes}
              titles={props.titles}
              same="The two bodies are the same, byte for byte."
            />
          )}
        </Loaded>
      )}
    </>
  );
}

function Value({ text, as: Tag }: { text: string | null | undefined; as: "del" | "ins" }) {
  if (text === null || text === undefined) return <span className="quiet">absent</span>;
  const shown = text.length > VALUE_SHOWN ? `${text.slice(0, VALUE_SHOWN)}…` : text;
  return (
    <span>
      <Tag>
        {Tag === "del" ? "−" : "+"} {shown}
      </Tag>
    </span>
  );
}

export function StateDiff({ changes, rows }: { changes: Change[]; rows: Row[] }) {
  const form = chosenForm.useValue();
  const titles: Props["titles"] = ["Your app's state before", "After"];
  return (
    <>
      <div className="bar">
        <Choice kind="segments" label="Diff" options={FORMS} value={form} onChange={chosenForm.set} />
        <span className="quiet">{count(changes.length, "change")}</span>
      </div>
      {form === "lines" ? <Lines rows={rows} titles={titles} /> : <ByField changes={changes} titles={titles} />}
    </>
  );
}

export function ByField({
  changes,
  titles,
  same = "Nothing changed.",
}: {
  changes: Change[];
  titles: Props["titles"];
  same?: string;
}) {
  if (changes.length === 0) return <p className="quiet">{same}</p>;
  return (
    <div className="diff">
      <div className="change quiet">
        <span>Field</span>
        <span>{titles[0]}</span>
        <span>{titles[1]}</span>
      </div>
      <Scroller
        count={changes.length}
        height={34}
        measure
        row={(index) => (
          <div className="change mono">
            <span>{changes[index]?.path}</span>
            <Value as="del" text={changes[index]?.before} />
            <Value as="ins" text={changes[index]?.after} />
          </div>
        )}
      />
    </div>
  );
}

function Side({ line, tone }: { line: Line | null; tone?: "good" | "bad" }) {
  return (
    <div className={`side ${line && tone ? `differs ${tone}` : ""}`}>
      <span className="quiet">{line?.number}</span>
      <span>{line && tone && (tone === "bad" ? "−" : "+")}</span>
      <span>
        {line?.pieces.map(({ text, marked }, index) =>
          // biome-ignore lint/suspicious/noArrayIndexKey: a piece has no identity but its place
          marked ? <mark key={index}>{text}</mark> : text,
        )}
      </span>
    </div>
  );
}

function SideBySide({ before, after, titles }: Props) {
  const [whole, setWhole] = useState(false);
  return (
    <Loaded query={useCall("diff_by_line", { before, after, whole })}>
      {(rows) => <Lines rows={rows} titles={titles} unfold={() => setWhole(true)} />}
    </Loaded>
  );
}

function Lines({ rows, titles, unfold }: { rows: Row[]; titles: Props["titles"]; unfold?: () => void }) {
  function show(row: Row | undefined) {
    if (row?.kind !== "fold") {
      const differs = row?.kind === "differs";
      return (
        <div className="sides">
          <Side line={row?.before ?? null} tone={differs ? "bad" : undefined} />
          <Side line={row?.after ?? null} tone={differs ? "good" : undefined} />
        </div>
      );
    }
    return (
      <div className="fold">
        <Button kind="link" disabled={!unfold} onClick={unfold}>
          {count(row.lines, "equal line")}
        </Button>
      </div>
    );
  }
  return (
    <div className="diff">
      <div className="sides quiet">
        <span>{titles[0]}</span>
        <span>{titles[1]}</span>
      </div>
      <Scroller className="code mono" count={rows.length} height={20} measure row={(index) => show(rows[index])} />
    </div>
  );
}
