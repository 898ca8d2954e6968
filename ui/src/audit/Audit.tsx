import { useState } from "react";
import { usePages } from "../bridge/queries";
import type { Act } from "../generated";
import { openDialog, Sheet } from "../kit/Dialog";
import { inFull } from "../kit/format";
import { Button, Empty, Field, Heading, Table, Trouble } from "../kit/parts";
import { useSettled } from "../kit/useSettled";

function showChange({ what, before, after }: Act) {
  const side = (title: string, own: string | null, other: string | null, Mark: "del" | "ins") => (
    <section className="panel">
      <b>{title}</b>
      <pre className="mono">
        {own?.split("\n").map((line, index) =>
          // biome-ignore lint/suspicious/noArrayIndexKey: lines can repeat
          other?.split("\n").includes(line) ? `${line}\n` : <Mark key={index}>{`${line}\n`}</Mark>,
        ) ?? "No rule"}
      </pre>
    </section>
  );
  openDialog(
    <Sheet title={`The rule of ${what}`}>
      <div className="columns">
        {side("Before", before, after, "del")}
        {side("After", after, before, "ins")}
      </div>
    </Sheet>,
  );
}

export function Audit() {
  const [text, setText] = useState("");
  const { items, loading, error, more, hasMore } = usePages("audit_log", { text: useSettled(text) }, (act) => act.id);
  return (
    <section className="pane">
      <Heading title="Audit log" facts="Who decided what, when and why. It can be added to, and never changed." />
      <div className="fields">
        <Field
          label="Find"
          placeholder="A name, an action or a reason"
          value={text}
          onChange={({ target }) => setText(target.value)}
        />
      </div>
      <Trouble problem={error} />
      {!loading && items.length === 0 && <Empty title={text ? "Nothing matches" : "Nothing has been decided yet"} />}
      {items.length > 0 && (
        <Table titles={["When", "Who", "Action", "What", "Why"]}>
          {items.map((act) => (
            <tr key={act.id}>
              <td className="tight">{inFull(act.at)}</td>
              <td>{act.who}</td>
              <td className="mono">{act.action}</td>
              <td className="loose">
                {act.what}{" "}
                {(act.before ?? act.after) && (
                  <Button kind="link" onClick={() => showChange(act)}>
                    Show the change
                  </Button>
                )}
              </td>
              <td className="loose">{act.why}</td>
            </tr>
          ))}
        </Table>
      )}
      {hasMore && (
        <div>
          <Button onClick={more}>Show older</Button>
        </div>
      )}
    </section>
  );
}
