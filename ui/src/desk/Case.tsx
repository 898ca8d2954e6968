// The part of a card that support staff work on: the advice, the owner and the notes.

import type { CardDetail } from "../generated";
import { Badge } from "../kit/Badge";
import { count, dotted, moment } from "../kit/format";
import { Button, Notice, Pairs } from "../kit/parts";
import { SAFETY } from "../kit/vocabulary";
import { go } from "../shell/route";
import { Decisions, ofDeliveries, openReopen, type Subject } from "./subject";

export function Case({ card, subject }: { card: CardDetail; subject: Subject | null }) {
  const { advice, notes, batch } = card;
  const own = subject ?? ofDeliveries([card.id]);
  const written = notes.length > 0 && (
    <div>
      {notes.map(({ at, by, text }) => (
        <p key={at}>
          {text} <span className="quiet">{dotted(by, moment(at))}</span>
        </p>
      ))}
    </div>
  );
  if (card.resolution !== null) {
    return (
      <Notice tone="good">
        Resolved: {card.resolution}{" "}
        <Button kind="link" onClick={() => openReopen(own)}>
          Reopen…
        </Button>
        {written}
      </Notice>
    );
  }
  if (!advice && card.state !== "reconcile" && !written) return null;
  const tries = card.all_attempts ? count(card.all_attempts, "attempt") : null;
  return (
    <section className="panel" aria-label="Advice" style={{ gap: 10 }}>
      <Pairs
        pairs={{
          "What happened": advice && (
            <>
              <b>{advice.title}.</b> {advice.means}
            </>
          ),
          "Last error": advice && card.failure?.class !== "invalid_payload" && (
            <div className="error">
              <code>{card.sent?.error ?? card.error ?? `status ${card.reply_status}`}</code>{" "}
              <span className="quiet">{tries && `· ${tries}`}</span>
            </div>
          ),
          "Another try": advice && (
            <>
              <Badge look={SAFETY[advice.safety]} /> {advice.why}
            </>
          ),
          "What to do": advice?.action,
          Batch: batch !== null && (
            <Button kind="link" onClick={() => go({ screen: "batch", batch })}>
              Batch {batch}
            </Button>
          ),
          Owner: card.owner ?? <span className="quiet">Nobody</span>,
          Notes: written,
        }}
      />
      {(advice || card.state === "reconcile") && own.count === 1 && <Decisions subject={own} />}
    </section>
  );
}
