// One chart: stacked bars for counts, and a median under its 99th percentile for a measure.

import type { Chart, Grid, Series, Unit } from "../generated";
import { bytes, moment, number, shopName, span } from "../kit/format";
import { Button } from "../kit/parts";
import { go, search } from "../shell/route";

/** The colours of each chart's series. Those not named here take theirs in turn. */
const HUES: Record<string, string[]> = {
  signatures: ["bad", "wary", "other"],
  backlog: ["wary"],
  dead_letters: ["bad", "good", "quiet"],
  results: ["good", "quiet", "bad", "wary"],
  parse_errors: ["bad"],
  gaps: ["wary", "other"],
};
const IN_TURN = ["accent", "other", "good", "wary", "quiet"];

function amount(value: number, unit: Unit) {
  if (unit === "count") return number(value);
  if (unit === "bytes") return bytes(Math.round(value));
  return value < 1000 ? `${value.toFixed(value < 10 ? 1 : 0)} ms` : span(value);
}

interface Props {
  chart: Chart;
  grid: Grid;
  query: string;
  narrow: (word: string) => void;
}

export function ChartPanel({ chart: { id, title, unit, series, shops, topics }, grid, query, narrow }: Props) {
  const isStacked = unit === "count";
  const colour = (place: number) =>
    `var(--${HUES[id]?.[place] ?? (isStacked ? IN_TURN[place % IN_TURN.length] : ["accent", "faint"][place])})`;
  const start = (bucket: number) => new Date(Date.parse(grid.from) + bucket * grid.step_seconds * 1000).toISOString();
  const buckets = Array.from({ length: grid.buckets }, (_, bucket) => series.map(({ values }) => values[bucket] ?? 0));
  const top = Math.max(
    ...buckets.map((values) => (isStacked ? values.reduce((a, b) => a + b, 0) : Math.max(...values))),
    0,
  );
  function open(one: Series, bucket?: number) {
    if (one.query === null) return go({ screen: "reconciliations" });
    const time = bucket === undefined ? "" : `after:${start(bucket)} before:${start(bucket + 1)}`;
    search([query, one.query, time].filter(Boolean).join(" "));
  }
  const slices = (field: string, some: [string, number][]) =>
    some.slice(0, 3).map(([name, value]) => (
      <Button key={name} kind="link" title={`Only ${name}`} onClick={() => narrow(`${field}:${JSON.stringify(name)}`)}>
        {field === "shop" ? shopName(name) : name}{" "}
        <span className="quiet">
          {isStacked || "up to "}
          {amount(value, unit)}
        </span>
      </Button>
    ));
  return (
    <figure className="panel chart" aria-label={title}>
      <figcaption className="bar">
        <b>{title}</b>
        {top > 0 && <small className="quiet">peak {amount(top, unit)}</small>}
      </figcaption>
      <div className="plot" aria-hidden>
        {top === 0 && <small className="quiet">None in this time</small>}
        {top > 0 &&
          buckets.map((values, bucket) => (
            <div key={start(bucket)}>
              {series.map((one, place) => {
                const value = values[place] ?? 0;
                const own = value - (isStacked ? 0 : (values[place - 1] ?? 0));
                return (
                  own > 0 && (
                    <button
                      key={one.name}
                      type="button"
                      tabIndex={-1}
                      title={`${moment(start(bucket))} · ${one.name}: ${amount(value, unit)}`}
                      style={{ height: `${(100 * own) / top}%`, background: colour(place) }}
                      onClick={() => open(one, bucket)}
                    />
                  )
                );
              })}
            </div>
          ))}
      </div>
      <small className="bar quiet">
        <span>{moment(start(0))}</span>
        <span>{moment(start(grid.buckets))}</span>
      </small>
      <div className="legend">
        {series.map((one, place) => (
          <button key={one.name} type="button" disabled={!one.overall} onClick={() => open(one)}>
            <i style={{ background: colour(place) }} />
            {one.name} <b>{one.overall === null ? "none" : `${isStacked ? "" : "≈ "}${amount(one.overall, unit)}`}</b>
          </button>
        ))}
      </div>
      {shops.length > 0 && <div className="legend slices">{slices("shop", shops)}</div>}
      {topics.length > 0 && <div className="legend">{slices("topic", topics)}</div>}
    </figure>
  );
}
