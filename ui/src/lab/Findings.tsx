// What the lab proved, the bytes that differ, and the fix.

import { useState } from "react";
import { useCall } from "../bridge/queries";
import type { Differences, Fault, LabReport, Piece, Trial } from "../generated";
import { Badge } from "../kit/Badge";
import { cell } from "../kit/cell";
import { count, number } from "../kit/format";
import { Button, Choice } from "../kit/parts";
import type { Look } from "../kit/vocabulary";
import { openAddKey } from "../settings/Keys";
import { showDelivery } from "../shell/route";
import { attempt, tell, track } from "../shell/Tasks";

const PROVED: Look = { label: "Proved by a matching HMAC", tone: "good", mark: "check" };
const UNEXPLAINED: Look = { label: "Unexplained", tone: "wary", mark: "question" };
const FIRST_SHOWN = 3;
const framework = cell("express");

const sentence = (faults: Fault[]) => faults.map(({ text }) => text).join(" ");

function List({ items }: { items: string[] }) {
  return (
    <ul>
      {items.map((item) => (
        <li key={item}>{item}</li>
      ))}
    </ul>
  );
}

export function Findings({ report, trial }: { report: LabReport; trial: Trial }) {
  const { verdict, headline, key, faults, differences, app, advice, hints, tried, kept, keepable } = report;
  const recipes = app?.recipes.filter((recipe) => recipe.length > 0) ?? [];
  const keep = () =>
    attempt(async () => {
      const id = (await track("Keeping it", "diagnose", { trial, keep: true })).kept;
      if (id !== null) showDelivery(id);
    });
  return (
    <>
      <header className="verdict">
        <Badge look={verdict === "unexplained" ? UNEXPLAINED : PROVED} />
        <h1>{headline}</h1>
        <p className="quiet">
          {report.subject} {key && `The key “${key}” signed it.`}
        </p>
        {faults.length > 0 && <List items={faults.map(({ text }) => text)} />}
      </header>
      {differences && <Bytes name="held" differences={differences} />}
      {recipes.length > 0 && (
        <section className="panel" aria-label="Your app">
          <b>
            Your app's digest is exactly that of{" "}
            {recipes.length > 1 ? "any of these, which hash the same bytes" : "this"}
          </b>
          <List items={recipes.map(sentence)} />
        </section>
      )}
      {app?.differences && <Bytes name="hashed" differences={app.differences} />}
      {hints.length > 0 && (
        <section className="panel" aria-label="Hints">
          <b>Hints, which are guesses</b>
          <List items={hints} />
        </section>
      )}

      <div className="bar">
        <div className="buttons">
          {kept !== null && <Button onClick={() => showDelivery(kept)}>Open the recovered delivery</Button>}
          {kept === null && keepable && (
            <Button kind="primary" onClick={keep}>
              Keep the recovered delivery
            </Button>
          )}
          {(verdict === "unexplained" || key === "typed here") && <Button onClick={openAddKey}>Add a key</Button>}
        </div>
      </div>
      {advice.length > 0 && <Fix advice={advice} />}
      {tried.bodies > 0 && (
        <details className="quiet" open={verdict === "unexplained"}>
          <summary>
            What was tried: {count(tried.bodies, "body", "bodies")}, with{" "}
            {tried.keys.map((label) => `“${label}”`).join(", ")}
          </summary>
          <p>The bytes as they are held, and repairs that suppose each of these:</p>
          <List items={tried.repairs} />
        </details>
      )}
    </>
  );
}

function Side({ name, tone, pieces }: { name: string; tone: "bad" | "good"; pieces: Piece[] }) {
  return (
    <>
      <span className="quiet">{name}</span>
      <span className={tone}>
        {/* biome-ignore lint/suspicious/noArrayIndexKey: a piece has no identity but its place */}
        {pieces.map(({ text, marked }, index) => (marked ? <mark key={index}>{text}</mark> : text))}
      </span>
    </>
  );
}

function Bytes({ name, differences }: { name: string; differences: Differences }) {
  const [all, setAll] = useState(false);
  const { held_bytes, signed_bytes, excerpts } = differences;
  return (
    <section className="panel" aria-label="Differences">
      <div className="bar">
        <b>
          {count(differences.count, "difference")}, the first at byte {number(excerpts[0]?.offset ?? 0)}
        </b>
        <span className="quiet">
          {number(held_bytes)} bytes {name} · {number(signed_bytes)} signed
        </span>
      </div>
      <div className="excerpts mono">
        {excerpts.slice(0, all ? undefined : FIRST_SHOWN).map(({ offset, held, signed }) => (
          <div key={offset}>
            <span className="quiet">{offset}</span>
            <Side name={name} tone="bad" pieces={held} />
            <span />
            <Side name="signed" tone="good" pieces={signed} />
          </div>
        ))}
      </div>
      {!all && excerpts.length > FIRST_SHOWN && (
        <div>
          <Button kind="link" onClick={() => setAll(true)}>
            Show the rest
          </Button>
        </div>
      )}
    </section>
  );
}

function Fix({ advice }: { advice: string[] }) {
  const fixes = useCall("fixes", {}).data ?? [];
  const chosen = framework.useValue();
  const code = fixes.find(({ id }) => id === chosen)?.code ?? "";
  return (
    <section className="panel" aria-label="The fix">
      <div className="bar">
        <b>The fix: {advice.join(" ")}</b>
        <Button
          kind="small"
          onClick={() => attempt(() => navigator.clipboard.writeText(code).then(() => tell("Copied.")))}
        >
          Copy
        </Button>
      </div>
      <Choice
        label="Framework"
        options={fixes.map((fix) => [fix.id, fix.framework])}
        value={chosen}
        onChange={framework.set}
      />
      <pre className="mono">{code}</pre>
    </section>
  );
}
