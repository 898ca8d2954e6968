import { useState } from "react";
import { call } from "../bridge/call";
import { useCall } from "../bridge/queries";
import type { Rule } from "../generated";
import { openDialog } from "../kit/Dialog";
import { dotted } from "../kit/format";
import { Button, Field, Loaded, Table } from "../kit/parts";
import { attempt, track } from "../shell/Tasks";
import { RuleEditor, saved } from "./RuleEditor";

const NEW_RULE: Rule = { topics: [], kind: "snapshot", object: "widget", identity: ["id"], version: "updated_at" };

const edit = (title: string, rule: Rule) => openDialog(<RuleEditor title={title} initial={rule} />);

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
                  <td className="loose">
                    <Button kind="link" onClick={() => attempt(async () => edit(topic, await call("rule", { topic })))}>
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
