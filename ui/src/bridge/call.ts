// The one way to Rust. Payloads cross it as text, and are never parsed on this side.

import { invoke } from "@tauri-apps/api/core";
import { listen } from "@tauri-apps/api/event";
import type { Commands, Problem, Progress } from "../generated";

export type Name = keyof Commands;
export type Args<N extends Name> = Commands[N]["args"];
export type Result<N extends Name> = Commands[N]["result"];

interface Options {
  signal?: AbortSignal;
  onProgress?: (progress: Progress, job: number) => void;
}

let lastJob = 0;
const watchers = new Map<number, Options["onProgress"]>();
listen<[number, Progress]>("progress", ({ payload: [job, progress] }) => watchers.get(job)?.(progress, job));

export async function call<N extends Name>(command: N, args: Args<N>, options: Options = {}): Promise<Result<N>> {
  const job = ++lastJob;
  const cancel = () => invoke("cancel", { job });
  watchers.set(job, options.onProgress);
  options.signal?.addEventListener("abort", cancel);
  try {
    return await invoke("call", { request: { command, ...args }, job });
  } catch (thrown) {
    throw asProblem(thrown);
  } finally {
    watchers.delete(job);
    options.signal?.removeEventListener("abort", cancel);
  }
}

export function asProblem(thrown: unknown): Problem {
  const isProblem = typeof thrown === "object" && thrown !== null && "code" in thrown && "next" in thrown;
  return isProblem ? (thrown as Problem) : { code: "io", message: String(thrown), next: null };
}
