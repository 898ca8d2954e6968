// Work that a person started, with its progress and a way to cancel it, and word of how it ended.

import { type Args, asProblem, call, type Name, type Result } from "../bridge/call";
import { refresh } from "../bridge/queries";
import type { Phase, Progress } from "../generated";
import { cell } from "../kit/cell";
import { bytes, number } from "../kit/format";
import { Button } from "../kit/parts";
import type { Tone } from "../kit/vocabulary";

interface Task {
  id: number;
  text: string;
  tone?: Tone;
  progress?: Progress;
  cancel?: () => void;
  job?: number;
  paused?: boolean;
}

const tasks = cell<Task[]>([]);
let lastId = 0;

const dismiss = (id: number) => tasks.set(tasks.get().filter((task) => task.id !== id));
const change = (id: number, changes: Partial<Task>) =>
  tasks.set(tasks.get().map((task) => (task.id === id ? { ...task, ...changes } : task)));

export const dismissTold = () => tasks.set(tasks.get().filter((task) => !task.tone));

/** Good news leaves by itself; trouble stays until it is dismissed. */
export function tell(text: string, tone: Tone = "good") {
  const id = ++lastId;
  tasks.set([...tasks.get().filter((task) => task.text !== text && task.tone !== "good"), { id, text, tone }]);
  if (tone !== "bad") setTimeout(() => dismiss(id), 5000);
}

/** Runs a command under a progress note. It throws what the command throws. */
export async function track<N extends Name>(text: string, command: N, args: Args<N>): Promise<Result<N>> {
  const [id, stop] = [++lastId, new AbortController()];
  const cancel = () => {
    stop.abort();
    change(id, { cancel: undefined, text: "Stopping" });
  };
  tasks.set([...tasks.get(), { id, text, cancel }]);
  try {
    return await call(command, args, {
      signal: stop.signal,
      onProgress: (progress, job) => change(id, { progress, job }),
    });
  } finally {
    dismiss(id);
    refresh();
  }
}

/** For work started outside a dialog, whose error has nowhere else to show. */
export async function attempt(work: () => Promise<unknown>) {
  try {
    await work();
  } catch (thrown) {
    const { code, message, next } = asProblem(thrown);
    tell(`${message} ${next ?? ""}`, code === "cancelled" ? "plain" : "bad");
  }
  refresh();
}

const PHASES: Record<Phase, string> = {
  reading: "Read",
  verifying: "Verified",
  judging: "Judged",
  replaying: "Replayed",
  checking: "Checked",
  sending: "Sent",
  reconciling: "Compared",
  searching: "Searched",
};

export function describe({ phase, done, total }: Progress) {
  const amount = phase === "reading" ? bytes : number;
  return `${PHASES[phase]} ${amount(done)}${total === null ? "" : ` of ${amount(total)}`}`;
}

export function Tasks() {
  return (
    <div className="tasks" aria-live="polite">
      {tasks.useValue().map(({ id, text, tone, progress, cancel, job, paused }) => (
        <div key={id} className={tone ? `task told ${tone}` : "task working"}>
          <div className="bar">
            <span className="loose" style={{ flex: 1 }}>
              {tone ? text : paused && cancel ? "Paused" : `${text}…`}
            </span>
            {cancel && job !== undefined && progress?.phase === "sending" && (
              <Button
                kind="small"
                onClick={() =>
                  call("pause_job", { id: job, paused: !paused }).then(() => change(id, { paused: !paused }))
                }
              >
                {paused ? "Resume" : "Pause"}
              </Button>
            )}
            {cancel && (
              <Button kind="small" onClick={cancel}>
                Cancel
              </Button>
            )}
            {tone === "bad" && (
              <Button kind="small" onClick={() => dismiss(id)}>
                Dismiss
              </Button>
            )}
          </div>
          {!tone && <progress value={progress?.total ? progress.done : undefined} max={progress?.total ?? 1} />}
          {progress && <small className="quiet">{describe(progress)}</small>}
        </div>
      ))}
    </div>
  );
}
