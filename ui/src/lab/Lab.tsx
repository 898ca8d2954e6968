import "./lab.css";
import { open } from "@tauri-apps/plugin-dialog";
import { useState } from "react";
import { useCall } from "../bridge/queries";
import { DeliveryLink } from "../deliveries/Evidence";
import type { Specimen, Trial } from "../generated";
import { Badge } from "../kit/Badge";
import { cell } from "../kit/cell";
import { closeDialog } from "../kit/Dialog";
import { Button, Empty, Field, Trouble } from "../kit/parts";
import { useSettled } from "../kit/useSettled";
import { KEYS } from "../kit/vocabulary";
import { RevealButton } from "../privacy/Reveal";
import { go, route, search } from "../shell/route";
import { Findings } from "./Findings";
import { openRecover } from "./Recover";

const NOTHING = { text: "" };
/** Kept while a person looks at other screens. A typed secret is not. */
const chosen = cell<Specimen>(NOTHING);
const appDigest = cell("");

export const clearLab = () => chosen.set(NOTHING);

export function examine(specimen: Specimen) {
  chosen.set(specimen);
  appDigest.set("");
  closeDialog();
  if (route.get().screen !== "lab") go({ screen: "lab" });
}

export function Lab() {
  const [specimen, digest] = [chosen.useValue(), appDigest.useValue()];
  const [secret, setSecret] = useState("");
  const [signature, setSignature] = useState("");
  const [revealed, setRevealed] = useState<Specimen>();
  const [stopped, setStopped] = useState<Trial>();
  const keys = useCall("keys", {}).data ?? [];
  const isolated = useCall("overview", {}).data?.isolated ?? 0;
  const text = "text" in specimen ? specimen.text : null;
  const trial = useSettled<Trial>({
    specimen: text !== null && signature.trim() ? { bare: { body: text, signature } } : specimen,
    secret: secret || null,
    app_digest: digest || null,
    reveal: revealed === specimen,
  });
  const isEmpty = "text" in trial.specimen && !trial.specimen.text.trim();
  const isWanted = !isEmpty && trial !== stopped;
  async function pick() {
    const path = await open({ title: "Diagnose a file" });
    if (path) examine({ path });
  }
  return (
    <div className="split">
      <section className="pane bench">
        <div className="bar">
          <h2>{text === null ? "On the bench" : "Paste whatever you have"}</h2>
          <Button kind="small" onClick={text === null ? clearLab : pick}>
            {text === null ? "Paste instead" : "Open a file…"}
          </Button>
        </div>
        {text === null ? (
          <div className="panel loose">
            {"delivery" in specimen && <DeliveryLink id={specimen.delivery} />}
            {"path" in specimen && <code>{specimen.path}</code>}
          </div>
        ) : (
          <textarea
            className="mono"
            aria-label="Capture"
            spellCheck={false}
            placeholder="Log lines with the headers and the body, a curl command, an HTTP request, or JSON from a queue"
            value={text}
            onChange={({ target }) => chosen.set({ text: target.value })}
          />
        )}
        {text !== null && (
          <Field
            label="Its signature header, if you pasted the body alone"
            value={signature}
            onChange={({ target }) => setSignature(target.value)}
          />
        )}
        <Field
          label="A secret to try"
          type="password"
          value={secret}
          onChange={({ target }) => setSecret(target.value)}
          hint="Exactly as your app has it. It is not kept."
        />
        {keys.length > 0 && (
          <p className="keys">
            <span className="quiet">Also tried:</span>
            {keys.map(({ id, label, status, problem }) => (
              <Badge
                key={id}
                look={
                  problem ? { label: `${label}: unreadable`, tone: "bad", mark: "alert" } : { ...KEYS[status], label }
                }
              />
            ))}
          </p>
        )}
        <Field
          label="The digest that your app computed (optional)"
          value={digest}
          onChange={({ target }) => appDigest.set(target.value)}
        />
        <div className="bar">
          <Button kind="link" onClick={() => openRecover("")}>
            Recover every mismatch in the workspace…
          </Button>
          {!isEmpty && (
            <RevealButton revealed={trial.reveal} onClick={() => setRevealed(trial.reveal ? undefined : specimen)} />
          )}
        </div>
      </section>
      <article className="pane" aria-label="Diagnosis">
        {isEmpty && (
          <Empty title="Why did the signature fail?">
            The lab tries each key, undoes what loggers and parsers do to a body, and names a cause only when a matching
            HMAC proves it.
            {isolated > 0 && (
              <Button kind="link" onClick={() => search("state:isolated")}>
                Or start from an isolated delivery
              </Button>
            )}
          </Empty>
        )}
        {trial === stopped && (
          <Empty title="Stopped">
            <Button onClick={() => setStopped(undefined)}>Search again</Button>
          </Empty>
        )}
        {isWanted && <Running trial={trial} stop={() => setStopped(trial)} />}
      </article>
    </div>
  );
}

/** Leaving the page cancels the search. */
function Running({ trial, stop }: { trial: Trial; stop: () => void }) {
  const { data, error } = useCall("diagnose", { trial, keep: false });
  if (error) return <Trouble problem={error} />;
  if (data) return <Findings report={data} trial={trial} />;
  return (
    <p className="loading">
      Searching…{" "}
      <Button kind="small" onClick={stop}>
        Cancel
      </Button>
    </p>
  );
}
