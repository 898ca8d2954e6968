// What waits to be forwarded, and the shops and topics that are held back.

import { useState } from "react";
import { call } from "../bridge/call";
import { useCall } from "../bridge/queries";
import type { Pause } from "../generated";
import { FormDialog, openDialog } from "../kit/Dialog";
import { Reason, Select } from "../kit/fields";
import { count, deliveries, moment } from "../kit/format";
import { Button, Field, Notice } from "../kit/parts";
import { attempt, tell } from "../shell/Tasks";

const setPaused = (pause: Pause, paused: boolean) => attempt(() => call("pause_forwarding", { pause, paused }));

function openAbandon() {
  const abandon = async (reason: string) =>
    tell(`Gave up forwarding ${deliveries(await call("abandon_forwarding", { reason }))}.`);
  openDialog(
    <FormDialog title="Give up forwarding" action="Give up" danger onSubmit={(field) => abandon(field("reason"))}>
      <p>All that still waits becomes a dead letter, which a batch can requeue.</p>
      <Reason />
    </FormDialog>,
  );
}

export function Forwarding({ running }: { running: boolean }) {
  const { backlogs = [], pauses = [] } = useCall("forwarding", {}).data ?? {};
  const [pause, setPause] = useState<Pause>({ field: "topic", name: "" });
  const add = () => setPaused(pause, true).then(() => setPause({ ...pause, name: "" }));
  return (
    <>
      {backlogs.map(({ target, waiting, oldest }) => (
        <Notice key={target} tone={running ? "plain" : "wary"}>
          {count(waiting, "delivery waits", "deliveries wait")} for {target}, since {moment(oldest)}.{" "}
          {!running && (
            <Button kind="link" onClick={openAbandon}>
              Give up…
            </Button>
          )}
        </Notice>
      ))}
      {pauses.map((paused) => (
        <div key={paused.field + paused.name} className="bar">
          <span className="loose">
            Paused: {paused.field} <b>{paused.name}</b>
          </span>
          <Button kind="small" onClick={() => setPaused(paused, false)}>
            Resume
          </Button>
        </div>
      ))}
      {running && (
        <div className="fields">
          <Select
            label="Hold back a"
            options={{ topic: "Topic", shop: "Shop" }}
            value={pause.field}
            onChange={(field) => setPause({ ...pause, field })}
          />
          <Field
            label="Named"
            placeholder={pause.field === "topic" ? "orders/*" : "north"}
            value={pause.name}
            onChange={({ target }) => setPause({ ...pause, name: target.value })}
            onKeyDown={(event) => {
              if (event.key !== "Enter") return;
              event.preventDefault();
              add();
            }}
          />
          <Button disabled={!pause.name} onClick={add}>
            Pause
          </Button>
        </div>
      )}
    </>
  );
}
