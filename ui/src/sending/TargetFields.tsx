// Where to send to or pull from. What was typed is remembered until the window closes, and never stored.

import type { Packing, Target } from "../generated";
import { cell } from "../kit/cell";
import { Check } from "../kit/fields";
import { Choice, Field } from "../kit/parts";

const typed = cell({
  kind: "url" as Target["kind"],
  url: "http://127.0.0.1:3000",
  redis: "redis://127.0.0.1:6379",
  queue: "",
  prefix: "bull",
  queue_url: "",
  dead_letter_url: "",
  profile: "",
});

const KINDS: [Target["kind"], string][] = [
  ["url", "Your app"],
  ["bullmq", "BullMQ"],
  ["sqs", "SQS"],
];

export const PACKINGS: Record<Packing, string> = {
  original: "The message that it came in, or else a record",
  record: "A record with headers and body",
  attributes: "The body, with the headers as attributes (SQS)",
};

export function useTarget(onlyQueues = false): Target {
  const now = typed.useValue();
  if (!onlyQueues) return now;
  return { ...now, kind: now.kind === "url" ? "bullmq" : now.kind, queue_url: now.dead_letter_url };
}

/** What was pulled from a kind of queue most likely goes back to it. */
export const prefer = (kind: Target["kind"]) => typed.set({ ...typed.get(), kind });

const bind = (name: keyof ReturnType<typeof typed.get>) => ({
  name,
  value: typed.get()[name],
  onChange: ({ target }: { target: HTMLInputElement }) => typed.set({ ...typed.get(), [name]: target.value }),
});

export const PATH_HINT = "Without a path, each delivery goes to the path that it first came to.";

/** The address of the user's app, as the form field `url`. */
export function AppField({ label = "Your app's address", hint = PATH_HINT }: { label?: string; hint?: string }) {
  typed.useValue();
  return <Field label={label} required hint={hint} {...bind("url")} />;
}

/** As the form field `remote`. */
export function RemoteConsent() {
  return <Check name="remote">Allow an address that is not on this computer</Check>;
}

export function TargetFields({ onlyQueues }: { onlyQueues?: boolean }) {
  const { kind } = useTarget(onlyQueues);
  return (
    <>
      <Choice
        kind="segments"
        label="Kind of target"
        options={KINDS.slice(onlyQueues ? 1 : 0)}
        value={kind}
        onChange={(next) => typed.set({ ...typed.get(), kind: next })}
      />
      {kind === "url" && <AppField />}
      {kind === "bullmq" && (
        <>
          <Field
            label="Redis"
            className={typed.get().redis.includes("@") ? "private" : undefined}
            required
            hint="A password in it is not stored."
            {...bind("redis")}
          />
          <div className="fields">
            <Field label="Queue" required {...bind("queue")} />
            <Field label="Prefix" required {...bind("prefix")} />
          </div>
        </>
      )}
      {kind === "sqs" && (
        <>
          <Field
            label="Queue URL"
            required
            placeholder="https://sqs.us-east-1.amazonaws.com/…"
            {...bind(onlyQueues ? "dead_letter_url" : "queue_url")}
          />
          <Field label="AWS profile" hint="Left empty, the usual AWS credentials are used." {...bind("profile")} />
        </>
      )}
    </>
  );
}
