import { useState } from "react";
import { ByField } from "../diff/DiffPane";
import type { CheckResult, DrillReport, Exchange } from "../generated";
import { commaList, TestAppFields, testApp } from "../handler/TestAppFields";
import { Badge } from "../kit/Badge";
import { cell } from "../kit/cell";
import { FormDialog, openDialog } from "../kit/Dialog";
import { Check } from "../kit/fields";
import { capital, dotted } from "../kit/format";
import { Button, Empty, Field, Heading, Notice, Warnings } from "../kit/parts";
import { listed, PickList } from "../kit/Rows";
import { RESULTS } from "../kit/vocabulary";
import { AnswerBadge } from "../sending/Sends";
import { attempt, track } from "../shell/Tasks";

const last = cell<DrillReport | null>(null);
const choices = cell({ shops: "", topics: "", privacy: "", destructive: false });

async function run() {
  const { shops, topics, privacy, destructive } = choices.get();
  const options = {
    app: testApp(true),
    shops: commaList(shops),
    topics: commaList(topics),
    privacy_url: privacy.trim() || null,
    destructive,
  };
  last.set(await track("Drilling", "drill", { options }));
}

function Setup() {
  const now = choices.useValue();
  const bind = (name: "shops" | "topics" | "privacy") => ({
    value: now[name],
    onChange: ({ target }: { target: HTMLInputElement }) => choices.set({ ...now, [name]: target.value }),
  });
  return (
    <FormDialog title="Drill your endpoint" action="Run the drill" onSubmit={run}>
      <TestAppFields
        needsKey
        hint="A test instance: it will get about sixty invented deliveries."
        more={
          <>
            <div className="fields">
              <Field label="Shops that it knows" placeholder="Two invented ones" {...bind("shops")} />
              <Field label="Topics" placeholder="Those of orders" {...bind("topics")} />
            </div>
            <Field label="Address of the privacy topics" placeholder="The same" {...bind("privacy")} />
            <Check checked={now.destructive} onChange={(destructive) => choices.set({ ...now, destructive })}>
              Also send valid redact and uninstall deliveries, which erase data
            </Check>
          </>
        }
      />
    </FormDialog>
  );
}

const openSetup = () => openDialog(<Setup />);

export function Drill() {
  const report = last.useValue();
  if (report) return <Findings key={report.checks.map(({ status }) => status).join()} report={report} />;
  return (
    <section className="pane">
      <Heading title="Drill" />
      <Empty title="Find the bugs in your own endpoint">
        The drill sends it forgeries, duplicates, late events and awkward bodies, and shows each fault with its request,
        reply and fix. It takes a few seconds, and needs only the address and the key.
        <Button kind="primary" onClick={openSetup}>
          Set up a drill…
        </Button>
      </Empty>
    </section>
  );
}

function Findings({ report }: { report: DrillReport }) {
  const { checks, passed, failed, skipped } = report;
  const [place, setPlace] = useState(
    Math.max(
      0,
      checks.findIndex(({ status }) => status === "failed"),
    ),
  );
  const check = checks[place];
  return (
    <div className="split">
      <section>
        <div className="bar">{dotted(`${passed} passed`, `${failed} failed`, `${skipped} skipped`)}</div>
        <PickList
          label="Checks"
          pages={listed(checks)}
          id={(one) => checks.indexOf(one)}
          text={(one) => ({ topic: one.title, label: null, look: RESULTS[one.status], detail: one.finding, aside: "" })}
          selected={place}
          onSelect={setPlace}
          empty={null}
        />
      </section>
      <article className="pane" aria-label="Drill">
        <Heading
          title={
            failed === 0 ? "The drill found no fault" : `The drill found ${failed} ${failed === 1 ? "fault" : "faults"}`
          }
          facts={report.target}
        >
          <Button onClick={openSetup}>Set up…</Button>
          <Button kind="primary" onClick={() => attempt(run)}>
            Run again
          </Button>
        </Heading>
        <Warnings warnings={report.warnings} />
        {check && <Finding key={check.check} {...check} />}
      </article>
    </div>
  );
}

function Finding({ title, status, finding, fix, exchanges, changes }: CheckResult) {
  return (
    <>
      <section className="panel" aria-label="Finding">
        <div className="bar">
          <h2>{title}</h2>
          <Badge look={RESULTS[status]} />
        </div>
        <p className="loose">{capital(finding)}</p>
        {fix && (
          <Notice tone="plain">
            <b>The fix.</b> {fix}
          </Notice>
        )}
      </section>
      {exchanges.map((exchange, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: requests can be alike
        <Request key={index} {...exchange} />
      ))}
      {changes.length > 0 && (
        <div className="sheet">
          <ByField changes={changes} titles={["Your app's state before", "After"]} />
        </div>
      )}
    </>
  );
}

function Request({ role, headers, body, answer }: Exchange) {
  return (
    <section className="panel" aria-label="Request">
      <div className="bar">
        <b className="loose">{role}</b>
        <AnswerBadge answer={answer} />
      </div>
      {answer.reply && <pre className="mono error">{answer.reply}</pre>}
      <details>
        <summary>The request</summary>
        <pre className="mono bounded">{`${headers.map(({ name, value }) => `${name}: ${value}`).join("\n")}\n\n${body}`}</pre>
      </details>
    </section>
  );
}
