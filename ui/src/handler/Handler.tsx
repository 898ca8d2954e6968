// Sending to the developer's own app, and what each delivery did to its state.

import { useState } from "react";
import { call } from "../bridge/call";
import { DeliveryLink } from "../deliveries/Evidence";
import { StateDiff } from "../diff/DiffPane";
import type { Chosen, Handled, HandlerReport } from "../generated";
import { cell } from "../kit/cell";
import { FormDialog, openDialog } from "../kit/Dialog";
import { Check } from "../kit/fields";
import { count, deliveries, dotted, number } from "../kit/format";
import { Button, Empty, Field, Heading, Notice, Warnings } from "../kit/parts";
import { listed, PickList } from "../kit/Rows";
import { AnswerBadge, answerLook } from "../sending/Sends";
import { go, goBack } from "../shell/route";
import { attempt, track } from "../shell/Tasks";
import { TestAppFields, testApp } from "./TestAppFields";

const last = cell<HandlerReport | null>(null);

export const openSendToApp = (chosen: Chosen, total: number) => openDialog(<SendToApp chosen={chosen} total={total} />);

async function bodyOf(chosen: Chosen) {
  if ("fixtures" in chosen)
    return (await call("fixture_text", { folder: chosen.fixtures.folder, name: chosen.fixtures.only ?? "" })).body;
  const [card] = await call("cards", { query: chosen.deliveries, after: null, limit: 1 });
  return (await call("body_text", { id: card?.id ?? 0, pretty: false })).text;
}

function SendToApp({ chosen, total }: { chosen: Chosen; total: number }) {
  const [body, setBody] = useState<string | null>(null);
  async function send(field: (name: string) => string) {
    const alteration = { shop: field("shop").trim() || null, fresh_ids: Boolean(field("fresh")), body, headers: [] };
    last.set(await track("Sending", "send_to_app", { chosen, alteration, app: testApp() }));
    go({ screen: "handler" });
  }
  return (
    <FormDialog title={`Send ${deliveries(total)} to your app`} action="Send" wide={body !== null} onSubmit={send}>
      <Notice tone="wary">This is not the sandbox: your app will run its handler. Use a test instance.</Notice>
      <TestAppFields />
      <Field label="As from this shop" name="shop" placeholder="Its own" />
      <Check name="fresh">With new webhook ids, so that nothing is taken for a duplicate</Check>
      {body !== null && (
        <textarea
          className="mono"
          aria-label="Body"
          rows={8}
          spellCheck={false}
          value={body}
          onChange={({ target }) => setBody(target.value)}
        />
      )}
      {total === 1 && body === null && (
        <div>
          <Button kind="link" onClick={() => attempt(async () => setBody(await bodyOf(chosen)))}>
            Edit a copy of the body
          </Button>
        </div>
      )}
    </FormDialog>
  );
}

const changed = ({ changes }: Handled) =>
  changes && (changes.length === 0 ? "no change" : count(changes.length, "change"));

export function Handler() {
  const report = last.useValue();
  const [place, setPlace] = useState(0);
  const step = report?.steps[place];
  if (!report) return <Empty title="Nothing has been sent" />;
  return (
    <div className="split">
      <section>
        <div className="bar">In the order that they were sent</div>
        <PickList
          label="Sent"
          pages={listed(report.steps)}
          id={(one) => report.steps.indexOf(one)}
          text={(one) => ({
            topic: one.topic,
            label: one.name,
            look: answerLook(one.answer),
            detail: dotted(changed(one), one.answer.reply),
            aside: `${number(Math.round(one.answer.micros / 1000))} ms`,
          })}
          selected={place}
          onSelect={setPlace}
          empty={<Empty title="It was stopped before the first" />}
        />
      </section>
      <article className="pane" aria-label="Your app">
        <Heading
          title={`Your app handled ${deliveries(report.steps.length)}`}
          facts={`At ${report.target}. This was your own code, not the sandbox.`}
        >
          <Button onClick={goBack}>Back</Button>
        </Heading>
        <Warnings warnings={report.warnings} />
        {step && (
          <section className="panel" aria-label="Reply">
            <div className="bar">
              <h2 className="loose">
                {step.topic} <span className="quiet">{step.name}</span>
              </h2>
              <div className="buttons">
                <AnswerBadge answer={step.answer} />
                {step.delivery !== null && <DeliveryLink id={step.delivery} />}
              </div>
            </div>
            <pre className="mono error quiet">{step.answer.reply || "The reply had no body."}</pre>
          </section>
        )}
        {step?.changes ? (
          <div className="sheet">
            <StateDiff key={place} changes={step.changes} rows={step.rows} />
          </div>
        ) : (
          <Notice tone="plain">
            To see what each delivery changes in your app, give an address or a command for its state.
          </Notice>
        )}
      </article>
    </div>
  );
}
