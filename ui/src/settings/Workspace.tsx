import { useState } from "react";
import { call } from "../bridge/call";
import { useCall } from "../bridge/queries";
import type { CheckReport, Settings } from "../generated";
import { count, deliveries } from "../kit/format";
import { Button, Choice, Field, Loaded, Notice } from "../kit/parts";
import { attempt, tell, track } from "../shell/Tasks";
import { setTheme, type Theme, theme } from "../shell/theme";
import { pickWorkspace } from "../shell/workspace";
import { Guard } from "./Guard";
import { Keeping } from "./Keeping";

const THEMES: [Theme, string][] = [
  ["system", "As the system"],
  ["light", "Light"],
  ["dark", "Dark"],
];

export function Workspace() {
  const folder = useCall("overview", {}).data?.workspace;
  const [report, setReport] = useState<CheckReport>();
  const check = () => attempt(async () => setReport(await track("Checking", "check", {})));
  return (
    <div style={{ display: "grid", gap: 14, maxWidth: 640 }}>
      <section className="panel">
        <h2>Folder</h2>
        <code className="loose">{folder}</code>
        <div className="bar">
          <Button onClick={pickWorkspace}>Open another workspace…</Button>
          <Button onClick={check}>Check every body and the ledger</Button>
        </div>
        {report && <Checked {...report} />}
        {report?.ok === false && (
          <div className="bar">
            A damaged body needs a backup. The rest can be mended.
            <Button onClick={() => attempt(() => track("Rebuilding", "rebuild", {}).then(check))}>
              Rebuild the ledger and the queue
            </Button>
          </div>
        )}
      </section>
      <Loaded query={useCall("settings", {})}>
        {(settings) => <Form key={JSON.stringify(settings)} {...settings} />}
      </Loaded>
      <Keeping />
      <Guard />
      <section className="panel">
        <h2>Appearance</h2>
        <Choice kind="segments" label="Theme" options={THEMES} value={theme.useValue()} onChange={setTheme} />
      </section>
    </div>
  );
}

function Checked({ ok, faults, fault_count, ...checked }: CheckReport) {
  const lines = faults.slice(0, 20).map(({ delivery, text }) => `\n${delivery ? `Delivery ${delivery}: ` : ""}${text}`);
  return (
    <Notice tone={ok ? "good" : "bad"}>
      Checked {deliveries(checked.deliveries)} and {count(checked.objects, "object")}: {count(fault_count, "fault")}.
      {lines}
    </Notice>
  );
}

function Form({ name, port, kept_headers, ...others }: Settings) {
  async function save(data: FormData) {
    const field = (key: string) => String(data.get(key));
    await call("save_settings", {
      settings: { ...others, name: field("name"), port: Number(field("port")), kept_headers: [field("headers")] },
    });
    tell("Saved.");
  }
  return (
    <form
      className="panel"
      style={{ gap: 12 }}
      onSubmit={(event) => {
        event.preventDefault();
        const data = new FormData(event.currentTarget);
        attempt(() => save(data));
      }}
    >
      <Field
        label="Your name"
        name="name"
        defaultValue={name ?? ""}
        hint="Recorded with approvals. Left empty, it is your user name on this computer."
      />
      <Field label="Listener's port" name="port" type="number" min={0} max={65535} required defaultValue={port} />
      <Field
        label="More headers to keep"
        name="headers"
        defaultValue={kept_headers.join(", ")}
        hint="Shopify's, content, user agent, forwarding and tracing headers are kept. Of others, only the name is."
      />
      <div>
        <Button type="submit">Save</Button>
      </div>
    </form>
  );
}
