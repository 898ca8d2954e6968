// The query box. Rust splits the text into words; this only marks them and offers completions.

import { Search } from "lucide-react";
import { type KeyboardEvent, useEffect, useRef, useState } from "react";
import { useCall } from "../bridge/queries";
import type { QueryField, QueryWord } from "../generated";
import { openPalette } from "./actions";
import { keyNames } from "./Palette";
import { route, search } from "./route";

interface Completion {
  word: string;
  help?: string;
}

/** What the word being typed could become. */
function completions(typed: QueryWord | undefined, fields: QueryField[]): Completion[] {
  const text = typed?.text ?? "";
  const field = fields.find(({ name }) => name === typed?.field);
  if (!field) {
    const sign = text.startsWith("-") ? "-" : "";
    return fields
      .map(({ name, help }) => ({ word: `${sign}${name}:`, help }))
      .filter(({ word }) => word.startsWith(text));
  }
  const cut = Math.max(text.indexOf(":"), text.lastIndexOf(",")) + 1;
  const started = text.slice(cut).toLowerCase();
  if (field.values.includes(started)) return [];
  const values = field.values.filter((value) => value.toLowerCase().includes(started));
  return values
    .slice(0, 30)
    .map((value) => ({ word: `${text.slice(0, cut)}${/\s/.test(value) ? `"${value}"` : value} ` }));
}

function apply(query: string) {
  const now = route.get();
  if (now.screen === "desk") route.set({ ...now, query });
  else if (now.screen !== "deliveries") search(query);
  else if (now.query !== query) route.set({ screen: "deliveries", query });
}

export function SearchBox() {
  const now = route.useValue();
  const applied = "query" in now ? now.query : "";
  const [draft, setDraft] = useState<string | null>(null);
  const [open, setOpen] = useState(false);
  const [active, setActive] = useState(-1);
  const marks = useRef<HTMLDivElement>(null);
  const text = draft ?? applied;

  const words = useCall("query_words", { query: text }, { keep: true });
  const fields = useCall("query_fields", {}, { enabled: open }).data ?? [];
  const typed = text.endsWith(" ") ? undefined : words.data?.at(-1);
  const offers = open ? completions(typed, fields) : [];
  // Half of a field or of a value is not worth an error while its completions are showing.
  const isUnfinished =
    words.isPlaceholderData || (typed !== undefined && offers.length > 0 && typed.text.includes(":"));

  useEffect(() => {
    if (draft === null || isUnfinished) return;
    const timer = setTimeout(() => apply(draft.trim()), 180);
    return () => clearTimeout(timer);
  }, [draft, isUnfinished]);

  function edit(next: string) {
    setDraft(next);
    setActive(-1);
    setOpen(true);
  }
  const complete = ({ word }: Completion) => edit(text.slice(0, text.length - (typed?.text.length ?? 0)) + word);
  function onKeyDown(event: KeyboardEvent) {
    const offer = offers[event.key === "Tab" && typed ? Math.max(active, 0) : active];
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      setOpen(true);
      setActive(Math.max(-1, Math.min(offers.length - 1, active + (event.key === "ArrowDown" ? 1 : -1))));
    } else if (offer && (event.key === "Enter" || event.key === "Tab")) {
      complete(offer);
    } else if (event.key === "Enter" || event.key === "Escape") {
      if (draft !== null) apply(text.trim());
      setOpen(false);
      setDraft(null);
      setTimeout(() => document.querySelector<HTMLElement>(".picklist")?.focus());
      return;
    } else return;
    event.preventDefault();
  }

  return (
    <div className="search">
      <Search size={14} aria-hidden />
      <div className="typed">
        <div ref={marks} aria-hidden>
          {words.data?.map(({ gap, text, field }, index) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: a word has no identity but its place
            <span key={index}>
              {gap}
              {field ? <mark>{text}</mark> : text}
            </span>
          ))}
        </div>
        <input
          id="search"
          role="combobox"
          aria-label="Search deliveries"
          aria-expanded={offers.length > 0}
          aria-controls="completions"
          aria-activedescendant={active < 0 ? undefined : `completion-${active}`}
          placeholder={
            now.screen === "desk"
              ? "Narrow the dead letters by shop, topic, owner or any text"
              : "Order number, id, shop, error or any text"
          }
          autoComplete="off"
          spellCheck={false}
          value={text}
          onChange={(event) => edit(event.target.value)}
          onKeyDown={onKeyDown}
          onFocus={() => setOpen(true)}
          onScroll={(event) => marks.current?.scrollTo(event.currentTarget.scrollLeft, 0)}
          onBlur={() => {
            if (draft !== null) apply(draft.trim());
            setOpen(false);
            setDraft(null);
          }}
        />
      </div>
      <button type="button" title="Show all commands" onClick={openPalette}>
        <kbd>{keyNames("Mod+K")}</kbd>
      </button>
      {offers.length > 0 && (
        <div id="completions" className="completions" role="listbox" aria-label="Completions">
          {offers.map((offer, index) => (
            <div
              key={offer.word}
              id={`completion-${index}`}
              ref={index === active ? (row) => row?.scrollIntoView({ block: "nearest" }) : undefined}
              role="option"
              tabIndex={-1}
              aria-selected={index === active}
              onMouseDown={(event) => {
                event.preventDefault();
                complete(offer);
              }}
            >
              <code>{offer.word}</code> <span className="quiet">{offer.help}</span>
            </div>
          ))}
        </div>
      )}
    </div>
  );
}
