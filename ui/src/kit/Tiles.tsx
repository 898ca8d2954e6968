// Totals in a row, and the bar above a list that one of them narrows.

import { Badge } from "./Badge";
import { entries, number } from "./format";
import { Button } from "./parts";
import type { Look } from "./vocabulary";

export function Totals({ totals }: { totals: Record<string, number> }) {
  return (
    <div className="tiles">
      {Object.entries(totals).map(([what, total]) => (
        <div key={what} className="panel">
          <b>{number(total)}</b>
          <small>{what}</small>
        </div>
      ))}
    </div>
  );
}

interface Props<Word extends string> {
  counts: Partial<Record<Word, number>>;
  looks: Record<Word, Look>;
  hint?: (word: Word) => string;
  chosen?: Word | null;
  /** Gets nothing when the chosen one is clicked again. */
  onChoose?: (word: Word | null) => void;
}

export function Tiles<Word extends string>({ counts, looks, hint, chosen, onChoose }: Props<Word>) {
  return (
    <div className="tiles">
      {entries(counts).map(([word, total]) => (
        <button
          key={word}
          type="button"
          className="panel"
          aria-pressed={word === chosen}
          disabled={!onChoose}
          onClick={() => onChoose?.(word === chosen ? null : word)}
        >
          <b>{number(total)}</b>
          <Badge look={looks[word]} />
          {hint && <small>{hint(word)}</small>}
        </button>
      ))}
    </div>
  );
}

export function NarrowedBar({ only, otherwise, widen }: { only: Look | null; otherwise: string; widen: () => void }) {
  return (
    <div className="bar">
      <span>{only ? `Only: ${only.label}` : otherwise}</span>
      {only && (
        <Button kind="small" onClick={widen}>
          Show all
        </Button>
      )}
    </div>
  );
}
