// The developer's test instance, as the drill, a set and a single send all name it. It is remembered until the window closes.

import type { ReactNode } from "react";
import { useCall } from "../bridge/queries";
import type { AppKey, StateSource, TestApp } from "../generated";
import { cell } from "../kit/cell";
import { Check, Select } from "../kit/fields";
import { Field } from "../kit/parts";

const typed = cell({
  url: "http://127.0.0.1:3000/webhooks",
  key: "",
  secret: "",
  state: "",
  reset: "",
  settle: "",
  ignore: "",
  remote: false,
});
const change = (changes: Partial<ReturnType<typeof typed.get>>) => typed.set({ ...typed.get(), ...changes });

function sourceOf(text: string): StateSource | null {
  const source = text.trim();
  if (!source) return null;
  return /^https?:\/\//.test(source) ? { url: source } : { command: source };
}

export const commaList = (text: string) => text.split(/[,\s]+/).filter(Boolean);

export function testApp(needsKey = false): TestApp {
  const { url, key, secret, state, reset, settle, ignore, remote } = typed.get();
  const keys: Record<string, AppKey | null> = {
    "": needsKey ? { secret } : null,
    secret: { secret },
    variable: { variable: secret },
  };
  return {
    url,
    allow_remote: remote,
    key: key in keys ? (keys[key] ?? null) : { label: key.slice("key:".length) },
    state: sourceOf(state),
    reset: sourceOf(reset),
    settle_ms: settle ? Number(settle) : null,
    ignore: commaList(ignore),
  };
}

export function TestAppFields({ needsKey, hint, more }: { needsKey?: boolean; hint?: string; more?: ReactNode }) {
  const now = typed.useValue();
  const labels = useCall("keys", {}).data?.filter(({ problem }) => !problem) ?? [];
  const bind = (name: "url" | "secret" | "state" | "reset" | "settle" | "ignore") => ({
    value: now[name],
    onChange: ({ target }: { target: HTMLInputElement }) => change({ [name]: target.value }),
  });
  const key = now.key || (needsKey ? "secret" : "");
  const options = {
    ...(needsKey ? {} : { "": "Nothing: send the exact bytes" }),
    secret: "A secret that I type",
    variable: "An environment variable",
    ...Object.fromEntries(labels.map(({ label }) => [`key:${label}`, `The key “${label}”`])),
  };
  return (
    <>
      <Field label="Your app's address" required hint={hint} {...bind("url")} />
      <div className="fields">
        <Select
          label="Sign with"
          options={options}
          value={key}
          onChange={(next) => change({ key: next, secret: "" })}
        />
        {key === "secret" && <Field label="Secret" type="password" required {...bind("secret")} />}
        {key === "variable" && <Field label="Variable" required placeholder="SHOPIFY_API_SECRET" {...bind("secret")} />}
      </div>
      <Field
        label="Its state"
        placeholder="http://127.0.0.1:3000/test/state"
        hint="An address or a command that gives the app's state as JSON. Optional."
        {...bind("state")}
      />
      <details>
        <summary>More</summary>
        <div className="stack">
          {more}
          <Field label="Reset it first" hint="An address to POST to, or a command." {...bind("reset")} />
          <div className="fields">
            <Field label="Parts not to compare" placeholder="orders.*.seen_at" {...bind("ignore")} />
            <Field label="It acts within (ms)" type="number" min={0} {...bind("settle")} />
          </div>
          <Check checked={now.remote} onChange={(remote) => change({ remote })}>
            Allow an address that is not on this computer
          </Check>
        </div>
      </details>
    </>
  );
}
