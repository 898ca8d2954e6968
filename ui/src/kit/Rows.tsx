// Long lists. Only the rows in view are in the page.

import "./rows.css";
import { useVirtualizer } from "@tanstack/react-virtual";
import { type KeyboardEvent, type MouseEvent, type ReactNode, useEffect, useRef } from "react";
import type { Pages } from "../bridge/queries";
import { Badge } from "./Badge";
import { Trouble } from "./parts";
import type { Look } from "./vocabulary";

interface ScrollerProps {
  count: number;
  /** A row's height; with `measure`, only a first guess at it. */
  height: number;
  measure?: boolean;
  className?: string;
  row: (index: number) => ReactNode;
}

export function Scroller({ count, height, measure, className, row }: ScrollerProps) {
  const scroller = useRef<HTMLDivElement>(null);
  const rows = useVirtualizer({
    count,
    getScrollElement: () => scroller.current,
    estimateSize: () => height,
    overscan: 12,
  });
  return (
    <div ref={scroller} className={`scroller ${className ?? ""}`}>
      <div style={{ height: rows.getTotalSize() }}>
        {rows.getVirtualItems().map(({ index, start }) => (
          <div key={index} data-index={index} ref={measure ? rows.measureElement : undefined} style={{ top: start }}>
            {row(index)}
          </div>
        ))}
      </div>
    </div>
  );
}

export interface RowText {
  topic: string | null;
  label: string | null;
  look: Look;
  detail: string;
  aside: string;
}

interface ListProps<Item> {
  label: string;
  pages: Pages<Item>;
  id: (item: Item) => number;
  text: (item: Item) => RowText;
  selected: number | undefined;
  onSelect: (id: number) => void;
  /** By Enter or a double click. */
  onOpen?: () => void;
  /** Rows picked for a bulk action, by Ctrl-click, Shift-click or the space bar. */
  picked?: ReadonlySet<number>;
  onPick?: (picked: Set<number>) => void;
  empty: ReactNode;
}

/** A list that is all there. */
export const listed = <Item,>(items: Item[]): Pages<Item> => ({ items, loading: false, error: null, more: () => {} });

const ROW = 54;
const STEPS: Record<string, number> = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1, PageDown: 12, PageUp: -12, Home: -1e9 };

export function PickList<Item>(props: ListProps<Item>) {
  const { label, pages, id, text, selected, onSelect, onOpen, picked, onPick, empty } = props;
  const { items, more } = pages;
  const scroller = useRef<HTMLDivElement>(null);
  const rows = useVirtualizer({
    count: items.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW,
    overscan: 8,
  });
  const visible = rows.getVirtualItems();
  const nearEnd = (visible.at(-1)?.index ?? 0) > items.length - 60;
  useEffect(() => {
    if (nearEnd) more();
  });
  const first = items[0] && id(items[0]);
  useEffect(() => {
    if (selected === undefined && first !== undefined) onSelect(first);
  });
  // A list that has just come into view takes the keys, unless someone is typing.
  useEffect(() => {
    if (!document.activeElement?.matches("input, textarea, dialog *, [role=tab]")) scroller.current?.focus();
  }, []);

  const place = items.findIndex((item) => id(item) === selected);

  function toggle(item: number) {
    const next = new Set(picked);
    if (!next.delete(item)) next.add(item);
    onPick?.(next);
  }
  function choose(index: number, { shiftKey }: { shiftKey: boolean }) {
    const item = items[index];
    if (!item) return;
    const from = place < 0 ? index : place;
    const range = items.slice(Math.min(from, index), Math.max(from, index) + 1);
    if (shiftKey) onPick?.(new Set([...(picked ?? []), ...range.map(id)]));
    onSelect(id(item));
    rows.scrollToIndex(index);
  }
  function onKeyDown(event: KeyboardEvent) {
    const step = STEPS[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (step) choose(Math.max(0, Math.min(items.length - 1, place + step)), event);
    else if (event.key === " " && selected !== undefined) toggle(selected);
    else if (event.key === "Enter" && onOpen) onOpen();
    else if (event.key === "Escape") onPick?.(new Set());
    else return;
    event.preventDefault();
  }
  function onMouseDown(event: MouseEvent, index: number, item: number) {
    if (event.ctrlKey || event.metaKey) toggle(item);
    choose(index, event);
  }

  return (
    <div
      ref={scroller}
      className="scroller picklist"
      role="listbox"
      aria-label={label}
      aria-activedescendant={place < 0 ? undefined : `row-${selected}`}
      tabIndex={0}
      onKeyDown={onKeyDown}
      onDoubleClick={onOpen}
    >
      <div style={{ height: rows.getTotalSize() }}>
        {visible.map(({ index, start }) => {
          const item = items[index];
          if (!item) return null;
          const [key, row] = [id(item), text(item)];
          return (
            <div
              key={key}
              id={`row-${key}`}
              role="option"
              tabIndex={-1}
              aria-selected={key === selected}
              className={picked?.has(key) ? "row picked" : "row"}
              style={{ top: start, height: ROW }}
              onMouseDown={(event) => {
                event.preventDefault();
                scroller.current?.focus();
                onMouseDown(event, index, key);
              }}
            >
              <span className="title">
                <b>{row.topic ?? "no topic"}</b> {row.label}
              </span>
              <Badge look={row.look} />
              <span title={row.detail}>{row.detail}</span>
              <span className="aside">{row.aside}</span>
            </div>
          );
        })}
      </div>
      <Trouble problem={pages.error} />
      {pages.loading && <p className="loading">Searching…</p>}
      {!pages.loading && !pages.error && items.length === 0 && empty}
    </div>
  );
}
