// Reads that stay current: they are asked again whenever anyone, in any process, writes to the workspace.

import { keepPreviousData, QueryClient, skipToken, useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { listen } from "@tauri-apps/api/event";
import { useMemo, useState } from "react";
import type { Problem, Progress } from "../generated";
import { type Args, call, type Name, type Result } from "./call";

declare module "@tanstack/react-query" {
  interface Register {
    defaultError: Problem;
  }
}

export const client = new QueryClient({
  defaultOptions: { queries: { retry: false, networkMode: "always", gcTime: 10_000, refetchOnWindowFocus: false } },
});

/** What a stored body gives changes only when it is revealed, masked or erased. */
const SETTLED = new Set<unknown>([
  "body_text",
  "body_hex",
  "diff_by_field",
  "diff_by_line",
  "query_words",
  "run_lines",
  "survey",
  "fixes",
  "usual_paces",
]);

/** These read every delivery, so they follow other processes' writes by an interval of their own. */
const COSTLY = new Set<unknown>(["health", "register", "privacy_requests"]);

// Only a write or a reveal changes these, so drawing one again does not ask again.
for (const command of ["card", "query_fields"]) client.setQueryDefaults([command], { staleTime: Infinity });

const refreshUnless = (isLeft: (command: unknown) => boolean) =>
  client.invalidateQueries({ predicate: ({ queryKey }) => !isLeft(queryKey[0]) }, { cancelRefetch: false });

export const refresh = () => refreshUnless((command) => SETTLED.has(command));

export function refreshAll() {
  client.removeQueries({ type: "inactive" });
  // A first read that is under way would otherwise be kept, with what has just been masked or erased.
  client.cancelQueries().then(() => client.invalidateQueries());
}

/** One refresh at a time, and always one after the last change, so a flood of writes cannot pile up reads. */
export function followChanges() {
  let dirty = false;
  let running = false;
  listen("changed", async () => {
    dirty = true;
    if (running) return;
    running = true;
    while (dirty) {
      const joinsEarlierReads = client.isFetching() > 0;
      dirty = joinsEarlierReads;
      await Promise.race([
        refreshUnless((command) => SETTLED.has(command) || COSTLY.has(command)),
        new Promise((resolve) => setTimeout(resolve, 1000)),
      ]);
      if (dirty) await new Promise((resolve) => setTimeout(resolve, 150));
    }
    running = false;
  });
}

interface Options {
  enabled?: boolean;
  /** Go on showing the last answer while the next one loads. */
  keep?: boolean;
  refetchInterval?: number;
}

const reading = <N extends Name>(command: N, args: Args<N>) => ({
  queryKey: [command, args],
  queryFn: ({ signal }: { signal: AbortSignal }) => call(command, args, { signal }),
});

export function useCall<N extends Name>(command: N, args: Args<N>, { keep, ...options }: Options = {}) {
  return useQuery<Result<N>>({
    ...reading(command, args),
    ...(keep && { placeholderData: keepPreviousData }),
    ...options,
  });
}

/** Asks now what a part that has yet to be drawn will ask, so that it is drawn whole at once. */
export function useAhead<N extends Name>(command: N, args: Args<N> | false) {
  useQuery({
    ...(args ? reading(command, args) : { queryKey: [command], queryFn: skipToken }),
    notifyOnChangeProps: [],
  });
}

const PAGE = 150;
type Paged = "cards" | "run_lines" | "batch_lines" | "audit_log" | "findings";

export interface Pages<Item> {
  items: Item[];
  loading: boolean;
  error: Problem | null;
  more: () => void;
  hasMore?: boolean;
  /** How far a long search has got. */
  progress?: Progress;
}

/** A listing that loads as it is scrolled. `cursor` gives the place after an item. */
export function usePages<N extends Paged>(
  command: N,
  args: Omit<Args<N>, "after" | "limit">,
  cursor: (item: Result<N>[number]) => number,
): Pages<Result<N>[number]> {
  const [progress, onProgress] = useState<Progress>();
  const query = useInfiniteQuery({
    queryKey: [command, args, "pages"],
    queryFn: ({ pageParam, signal }): Promise<Result<N>[number][]> =>
      call(command, { ...args, after: pageParam, limit: PAGE } as Args<N>, { signal, onProgress }).finally(() =>
        onProgress(undefined),
      ),
    initialPageParam: null as number | null,
    getNextPageParam: (page) => {
      const last = page[PAGE - 1];
      return last && cursor(last);
    },
    gcTime: 0,
  });
  const items = useMemo(() => query.data?.pages.flat() ?? [], [query.data]);
  const more = () => query.hasNextPage && !query.isFetchingNextPage && query.fetchNextPage();
  return { items, loading: query.isPending, error: query.error, more, hasMore: query.hasNextPage, progress };
}
