import { useState } from "react";
import { call } from "../bridge/call";
import { useCall } from "../bridge/queries";
import { FormDialog, openDialog } from "../kit/Dialog";
import { count, dotted } from "../kit/format";
import { Button, Field, Loaded, Table } from "../kit/parts";
import { attempt, tell, track } from "../shell/Tasks";

const NEW_RULE = `[[rule]]
topics = ["widgets/update"]
kind = "snapshot"
object = "widget"
identity = ["id"]
version = "updated_at"
`;

const saved = (again: number) =>
  tell(`Saved. ${count(again, "isolated delivery was", "isolated deliveries were")} judged again.`);

function edit(title: string, text: string) {
  openDialog(
    <FormDialog
      title={title}
      action="Save rule"
      wide
      onSubmit={async (field) => saved(await track("Saving", "set_rules", { file: field("file") }))}
    >
      <p className="quiet">
        It applies to this workspace from now on. Cards that have reached the ledger stay as they are.
      </p>
      <textarea name="file" className="mono" aria-label="Rule" rows={18} spellCheck={false} defaultValue={text} />
    </FormDialog>,
  );
}

export function Rules() {
  const [filter, setFilter] = useState("");
  return (
    <>
      <div className="bar" style={{ alignItems: "end" }}>
        <Field label="Find a topic" value={filter} onChange={(event) => setFilter(event.target.value)} />
        <Button onClick={() => edit("Add a rule", NEW_RULE)}>Add a rule</Button>
      </div>
      <Loaded query={useCall("rules", {})}>
        {(rules) => (
          <Table titles={["Topic", "Kind", "Object", "Effects", "Version", ""]}>
            {rules
              .filter(({ topic }) => topic.toLowerCase().includes(filter.trim().toLowerCase()))
              .map(({ topic, kind, object, effects, destructive, custom, version }) => (
                <tr key={topic}>
                  <td>
                    <Button
                      kind="link"
                      onClick={() => attempt(async () => edit(topic, await call("rule_text", { topic })))}
                    >
                      {topic}
                    </Button>
                  </td>
                  <td>{dotted(kind, destructive && "destructive")}</td>
                  <td>{object ?? <span className="quiet">a fact of its own</span>}</td>
                  <td>{effects.join(", ")}</td>
                  <td className="mono quiet">{version}</td>
                  <td>
                    {custom && (
                      <Button
                        kind="small"
                        onClick={() => attempt(async () => saved(await track("Saving", "reset_rule", { topic })))}
                      >
                        Reset
                      </Button>
                    )}
                  </td>
                </tr>
              ))}
          </Table>
        )}
      </Loaded>
    </>
  );
}
