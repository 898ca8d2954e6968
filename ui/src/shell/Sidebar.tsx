import { X } from "lucide-react";
import { call } from "../bridge/call";
import type { Overview } from "../generated";
import { number } from "../kit/format";
import { Button } from "../kit/parts";
import { DEAD_LETTERS, DESK, go, HEALTH, type Route, route } from "./route";
import { attempt } from "./Tasks";
import { leaveDemo } from "./workspace";

const SECTION: Partial<Record<Route["screen"], Route["screen"]>> = {
  run: "replays",
  compare: "replays",
  batch: "batches",
  set: "sets",
  reconciliation: "reconciliations",
  outage: "outages",
};

export function Sidebar({ overview }: { overview: Overview }) {
  const now = route.useValue();
  const named = ["state:isolated", "state:reconcile", ...overview.views.map((view) => view.query)];

  function isCurrent(to: Route) {
    if (now.screen === "deliveries" && now.query.startsWith(DEAD_LETTERS) && !named.includes(now.query))
      return to.screen === "desk";
    if (to.screen !== "deliveries" || now.screen !== "deliveries")
      return to.screen === (SECTION[now.screen] ?? now.screen);
    return to.query === (named.includes(now.query) ? now.query : "");
  }
  const item = (title: string, to: Route, count?: number | null) => (
    <button type="button" className="place" aria-current={isCurrent(to) ? "page" : undefined} onClick={() => go(to)}>
      <span>{title}</span>
      {count ? <span className="count">{number(count)}</span> : null}
    </button>
  );
  const list = (query: string): Route => ({ screen: "deliveries", query });

  return (
    <nav className="sidebar" aria-label="Screens">
      <strong className="brand">Hookproof</strong>
      {item("Deliveries", list(""), overview.deliveries)}

      {item("Dead letters", DESK, overview.dead_letters)}
      {item("Isolated", list("state:isolated"), overview.isolated)}
      {item("To reconcile", list("state:reconcile"), overview.to_reconcile)}
      {item("Replays", { screen: "replays" }, overview.runs)}
      {item("Batches", { screen: "batches" }, overview.batches)}
      <div className="views">
        <small>Keep in order</small>
        {item("Health", HEALTH)}
        {item("Subscriptions", { screen: "subscriptions" })}
        {item("Reconciliations", { screen: "reconciliations" })}
        {item("Outages", { screen: "outages" })}
        {item("Privacy requests", { screen: "privacy" })}
        <small>Develop and test</small>
        {item("Signature lab", { screen: "lab" })}
        {item("Fixture sets", { screen: "sets" })}
        {item("Drill", { screen: "drill" })}
        {overview.views.length > 0 && <small>Saved views</small>}
        {overview.views.map(({ name, query, count }) => (
          <div key={name} className="view" title={query}>
            {item(name, list(query), count)}
            <button
              type="button"
              className="remove"
              aria-label={`Remove ${name}`}
              onClick={() => attempt(() => call("remove_view", { name }))}
            >
              <X size={13} aria-hidden />
            </button>
          </div>
        ))}
      </div>
      {overview.demo && (
        <div className="demo">
          <b>Demo workspace</b>
          <span className="quiet">An invented outage. Your own data is untouched.</span>
          <Button kind="small" onClick={leaveDemo}>
            Leave the demo
          </Button>
        </div>
      )}
      {item("Audit log", { screen: "audit" })}
      {item("Keys and settings", { screen: "settings", tab: "keys" })}
    </nav>
  );
}
