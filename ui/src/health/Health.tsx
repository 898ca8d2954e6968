import "./health.css";
import { call } from "../bridge/call";
import { useCall } from "../bridge/queries";
import type { Alert, Area, Health as Report, Venue } from "../generated";
import { FormDialog, openDialog } from "../kit/Dialog";
import { Reason } from "../kit/fields";
import { capital, count, deliveries, dotted, inFull } from "../kit/format";
import { Button, Choice, Empty, Heading, Loaded, Notice } from "../kit/parts";
import { go, type Route, type RouteOf, route } from "../shell/route";
import { tell } from "../shell/Tasks";
import { ChartPanel } from "./Chart";

const SPANS: [string, string][] = [
  ["1h", "1 hour"],
  ["24h", "24 hours"],
  ["7d", "7 days"],
  ["30d", "30 days"],
  ["", "All"],
];
const AREAS: Area[] = ["receipt", "queue", "handling", "consistency"];

function openClear() {
  const clear = (reason: string) =>
    call("clear_unverified", { reason }).then((total) => tell(`Dropped ${count(total, "body", "bodies")}.`));
  openDialog(
    <FormDialog
      title="Clear unverified requests"
      action="Drop their bodies"
      danger
      onSubmit={(field) => clear(field("reason"))}
    >
      <p>
        The bodies of all receipts that no key has verified are dropped, so a key added later cannot verify them. Their
        cards stay.
      </p>
      <Reason />
    </FormDialog>,
  );
}

export function Health({ span: chosen, slice }: RouteOf<"health">) {
  const isDemo = useCall("overview", {}).data?.demo;
  const span = chosen ?? (isDemo ? "" : "24h");
  const query = [span && `after:${span}`, slice].filter(Boolean).join(" ");
  const health = useCall("health", { query }, { keep: true, refetchInterval: 5000 });
  const show = (changes: { span?: string; slice?: string }) => route.set({ screen: "health", span, slice, ...changes });
  const { deliveries: total, oldest_waiting } = health.data ?? {};
  return (
    <section className="pane">
      <Heading
        title="Health"
        facts={dotted(
          total !== undefined && deliveries(total),
          slice,
          oldest_waiting && `the oldest that waits came ${inFull(oldest_waiting)}`,
        )}
      >
        {slice && <Button onClick={() => show({ slice: "" })}>Every shop and topic</Button>}
        <Choice kind="segments" label="Time" options={SPANS} value={span} onChange={(next) => show({ span: next })} />
      </Heading>
      <Loaded query={health}>
        {(report) => (
          <>
            {report.alerts.map((alert) => (
              <AlertLine key={alert.text} alert={alert} query={query} slice={slice} />
            ))}
            {report.ok && <Notice tone="good">No alerts.</Notice>}
            {report.deliveries === 0 ? (
              <Empty title="Nothing arrived in this time">
                {report.last_arrival && (
                  <Button kind="link" onClick={() => show({ span: "", slice: "" })}>
                    The last delivery came {inFull(report.last_arrival)}. Show all of the time
                  </Button>
                )}
              </Empty>
            ) : (
              <Charts
                report={report}
                query={query}
                narrow={(word) => show({ slice: `${slice.replace(word, "")} ${word}`.trim() })}
              />
            )}
          </>
        )}
      </Loaded>
    </section>
  );
}

function AlertLine({ alert, query, slice }: { alert: Alert; query: string; slice: string }) {
  const isOfNow = alert.id === "backlog" || alert.id === "quota";
  const venues: Record<Venue, [string, Route]> = {
    cards: ["Show the cards", { screen: "deliveries", query: `${isOfNow ? "" : query} ${alert.query}`.trim() }],
    desk: ["Open the dead letters", { screen: "desk", query: slice, by: "cause" }],
    reconciliations: ["Open reconciliations", { screen: "reconciliations" }],
    subscriptions: ["Open the register", { screen: "subscriptions" }],
    privacy: ["Open the requests", { screen: "privacy" }],
  };
  const [title, to] = venues[alert.venue];
  return (
    <Notice tone="wary">
      <b>{capital(alert.text)}.</b> {alert.first}{" "}
      <Button kind="link" onClick={() => go(to)}>
        {title}
      </Button>{" "}
      {alert.id === "quota" && (
        <Button kind="link" onClick={openClear}>
          Clear them…
        </Button>
      )}
    </Notice>
  );
}

function Charts({ report, query, narrow }: { report: Report; query: string; narrow: (word: string) => void }) {
  return AREAS.map((area) => (
    <section key={area} className="stack" aria-label={capital(area)}>
      <h2>{capital(area)}</h2>
      <div className="charts">
        {report.charts
          .filter((chart) => chart.area === area)
          .map((chart) => (
            <ChartPanel key={chart.id} chart={chart} grid={report.grid} query={query} narrow={narrow} />
          ))}
      </div>
    </section>
  ));
}
