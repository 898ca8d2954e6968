// Where the window is, and the way back.

import type { Grouping } from "../generated";
import { cell } from "../kit/cell";

export type SettingsTab = "keys" | "shops" | "workspace" | "rules";

export type Route =
  | { screen: "deliveries"; query: string; selected?: number }
  | { screen: "desk"; query: string; by: Grouping; group?: string }
  | { screen: "health"; span?: string; slice: string }
  | { screen: "subscriptions" }
  | { screen: "reconciliations" }
  | { screen: "reconciliation"; reconciliation: number; selected?: number }
  | { screen: "outages" }
  | { screen: "outage"; outage: number }
  | { screen: "privacy" }
  | { screen: "audit" }
  | { screen: "sets" }
  | { screen: "set"; folder: string; selected?: string }
  | { screen: "handler" }
  | { screen: "drill" }
  | { screen: "lab" }
  | { screen: "replays" }
  | { screen: "run"; run: number; selected?: number }
  | { screen: "compare"; first: number; second: number }
  | { screen: "batches" }
  | { screen: "batch"; batch: number; selected?: number }
  | { screen: "settings"; tab: SettingsTab };

export type RouteOf<Screen> = Extract<Route, { screen: Screen }>;

export const DEAD_LETTERS = "state:dead_letter";
export const DESK: Route = { screen: "desk", query: "", by: "cause" };

export const HEALTH: Route = { screen: "health", slice: "" };

export const route = cell<Route>({ screen: "deliveries", query: "" });
const trail: Route[] = [];

export function go(next: Route) {
  trail.push(route.get());
  route.set(next);
}

export function goBack() {
  const previous = trail.pop();
  if (previous) route.set(previous);
}

export function startOver() {
  trail.length = 0;
  route.set({ screen: "deliveries", query: "" });
}

export const search = (query: string) => go({ screen: "deliveries", query });

/** Opens a delivery's card, beside the list that is showing if there is one. */
export function showDelivery(id: number) {
  const now = route.get();
  go({ screen: "deliveries", query: now.screen === "deliveries" ? now.query : `delivery:${id}`, selected: id });
}
