// Small pieces that every screen uses.

import type { UseQueryResult } from "@tanstack/react-query";
import { Info, TriangleAlert } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";
import type { Problem } from "../generated";
import type { Tone } from "./vocabulary";

type Kind = "primary" | "danger" | "link" | "small";

export function Button({ kind, ...rest }: ComponentProps<"button"> & { kind?: Kind }) {
  return <button type="button" className={kind === "link" ? "link" : `button ${kind ?? ""}`} {...rest} />;
}

export function Notice({ tone, children }: { tone: Tone; children: ReactNode }) {
  const Icon = tone === "wary" || tone === "bad" ? TriangleAlert : Info;
  return (
    <div className={`notice ${tone}`} role={tone === "bad" ? "alert" : "note"}>
      <Icon size={14} aria-hidden />
      <div>{children}</div>
    </div>
  );
}

export function Trouble({ problem }: { problem: Problem | null }) {
  if (!problem) return null;
  return (
    <Notice tone="bad">
      {problem.message} {problem.next}
    </Notice>
  );
}

export function Empty({ title, children }: { title: string; children?: ReactNode }) {
  return (
    <div className="empty">
      <strong>{title}</strong>
      {children}
    </div>
  );
}

/** Shows an answer once it is there, and its error if there is one. */
export function Loaded<T>({ query, children }: { query: UseQueryResult<T>; children: (data: T) => ReactNode }) {
  if (query.error) return <Trouble problem={query.error} />;
  return query.data === undefined ? <p className="loading">Loading…</p> : children(query.data);
}

export function Heading({ title, facts, children }: { title: ReactNode; facts?: ReactNode; children?: ReactNode }) {
  return (
    <header className="heading">
      <div>
        <h1>{title}</h1>
        <p>{facts}</p>
      </div>
      <div className="buttons">{children}</div>
    </header>
  );
}

export function Table({ titles, children }: { titles: string[]; children: ReactNode }) {
  return (
    <table>
      <thead>
        <tr>
          {titles.map((title) => (
            <th key={title}>{title}</th>
          ))}
        </tr>
      </thead>
      <tbody>{children}</tbody>
    </table>
  );
}

interface ChoiceProps<Value> {
  label: string;
  options: [Value, string][];
  value: Value;
  onChange: (value: Value) => void;
  kind?: "tabs" | "segments";
}

/** One of a few, by click or by the arrow keys. */
export function Choice<Value extends string>({ label, options, value, onChange, kind = "tabs" }: ChoiceProps<Value>) {
  return (
    <div className={kind} role="tablist" aria-label={label}>
      {options.map(([option, text], index) => (
        <button
          key={option}
          type="button"
          role="tab"
          aria-selected={option === value}
          tabIndex={option === value ? 0 : -1}
          onClick={() => onChange(option)}
          onKeyDown={(event) => {
            const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
            const next = step && event.currentTarget.parentElement?.children[index + step];
            if (next instanceof HTMLElement) {
              next.focus();
              next.click();
            }
          }}
        >
          {text}
        </button>
      ))}
    </div>
  );
}

export function Field({ label, hint, ...rest }: ComponentProps<"input"> & { label: string; hint?: ReactNode }) {
  return (
    <label className="field">
      <span>{label}</span>
      <input autoComplete="off" spellCheck={false} {...rest} />
      {hint && <small>{hint}</small>}
    </label>
  );
}

/** Names and their values. One with no value is left out. */
export function Pairs({ pairs, className = "pairs" }: { pairs: Record<string, ReactNode>; className?: string }) {
  return (
    <dl className={className}>
      {Object.entries(pairs).map(
        ([name, value]) =>
          value && (
            <div key={name}>
              <dt>{name}</dt>
              <dd title={typeof value === "string" ? value : undefined}>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

export function Warnings({ warnings }: { warnings: string[] }) {
  return warnings.map((warning) => (
    <Notice key={warning} tone="wary">
      {warning}
    </Notice>
  ));
}
