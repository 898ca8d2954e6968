// The state card.

import { useRef } from "react";
import { useAhead, useCall } from "../bridge/queries";
import { Case } from "../desk/Case";
import { ofDeliveries, openNote, type Subject } from "../desk/subject";
import { DiffPane } from "../diff/DiffPane";
import { openSaveFixtures } from "../fixtures/Save";
import type { CardDetail, Explained, Stage } from "../generated";
import { openSendToApp } from "../handler/Handler";
import { cell } from "../kit/cell";
import { bytes, capital, count, dotted, moment, span } from "../kit/format";
import { Button, Choice, Heading, Loaded, Notice } from "../kit/parts";
import { Strip, type StripStage } from "../kit/Strip";
import { STATES } from "../kit/vocabulary";
import { examine } from "../lab/Lab";
import { reconcileCards } from "../reconcile/Reconciliations";
import { replay } from "../replays/Replays";
import { LastSend, openCurl, Sends } from "../sending/Sends";
import { More } from "../shell/Palette";
import { Body, chosenForm } from "./Body";
import { Copies, DeliveryLink, Headers, History } from "./Evidence";
import { Timeline } from "./Timeline";
import { Verdicts } from "./Verdicts";

type Tab = "body" | "headers" | "timeline" | "changes" | "copies" | "sends" | "history";

/** Kept from card to card, so that one can go down a list looking at the same thing. */
const chosenTab = cell<Tab>("body");

const LARGEST_READ_AHEAD = 256_000;

/** Reads all that the pane first shows of a listed card. */
export function useCardAhead(listed: Explained | undefined) {
  const [tab, form] = [chosenTab.useValue(), chosenForm.useValue()];
  const id = listed?.id ?? 0;
  const isSmall = listed !== undefined && listed.body_bytes <= LARGEST_READ_AHEAD;
  const hasBody = isSmall && listed.body_sha256 !== null && !listed.removal;
  useAhead("card", isSmall && { id });
  useAhead("recompute", hasBody && { id });
  useAhead("body_text", hasBody && tab === "body" && form !== "hex" && { id, pretty: form === "pretty" });
}

export function CardPane({ id, subject }: { id: number; subject: Subject | null }) {
  const detail = useCall("card", { id }, { keep: true });
  return (
    <article className="pane" aria-label="State card">
      <Loaded query={detail}>{(card) => <Card card={card} subject={subject} />}</Loaded>
    </article>
  );
}

function lag({ received_at, triggered_at }: CardDetail) {
  const gap = received_at && triggered_at && Date.parse(received_at) - Date.parse(triggered_at);
  return typeof gap === "number" && gap >= 0 && `arrived ${span(gap)} after it was triggered`;
}

function stage({ state, at, reason }: Stage): StripStage {
  const look = STATES[state];
  return {
    look: look.mark === "wait" && state !== "retrying" ? { ...look, tone: "good", mark: "check" } : look,
    reached: at !== null,
    lines: at ? [moment(at), reason] : [reason],
  };
}

function Card({ card, subject }: { card: CardDetail; subject: Subject | null }) {
  const hasTimeline = (card.parent ?? card.object) !== null && card.state !== "isolated";
  const tabs: ([Tab, string] | false)[] = [
    ["body", "Body"],
    ["headers", "Headers"],
    hasTimeline && ["timeline", "Timeline"],
    card.held !== null && ["changes", "Changes"],
    card.copies !== null && card.copies.count > 1 && ["copies", `Copies (${card.copies.count})`],
    card.sends.length > 0 && ["sends", `Sent (${card.sends.length})`],
    ["history", "History"],
  ];
  const options = tabs.filter((tab) => tab !== false);
  const chosen = chosenTab.useValue();
  const tab = options.some(([name]) => name === chosen) ? chosen : "body";
  const sheet = useRef<HTMLDivElement>(null);
  function choose(next: Tab) {
    chosenTab.set(next);
    sheet.current?.scrollIntoView({ block: "nearest" });
  }
  const facts = [
    `Delivery ${card.id}`,
    card.shop,
    card.api_version && `API ${card.api_version}`,
    bytes(card.body_bytes),
  ];
  return (
    <>
      <Heading
        title={
          <>
            {card.topic ?? "No topic"} <span>{card.label ?? card.object?.id}</span>
          </>
        }
        facts={dotted(...facts, lag(card))}
      >
        <More
          label="More for this delivery"
          actions={[
            {
              title: "Send to your app…",
              keys: "S",
              run: () => openSendToApp({ deliveries: `delivery:${card.id}` }, 1),
            },
            { title: "Check with Shopify", keys: "C", run: () => reconcileCards(`delivery:${card.id}`) },
            { title: "Copy as curl…", run: () => openCurl(card.id) },
            { title: "Save as a fixture…", keys: "F", run: () => openSaveFixtures(`delivery:${card.id}`, 1) },
            { title: "Write a note…", keys: "N", run: () => openNote(ofDeliveries([card.id])) },
          ]}
        />
        {card.state !== "dead_letter" && (
          <Button
            kind={card.state === "isolated" ? undefined : "primary"}
            onClick={() => replay(`delivery:${card.id}`)}
          >
            Replay in sandbox
          </Button>
        )}
        {card.state === "isolated" && (
          <Button kind="primary" onClick={() => examine({ delivery: card.id })}>
            Open in the signature lab
          </Button>
        )}
      </Heading>
      <Strip label="States" stages={card.strip.map(stage)} />
      <Case card={card} subject={subject} />
      <Notices card={card} />
      <LastSend card={card} />
      <Verdicts card={card} />
      <Choice label="Evidence" options={options} value={tab} onChange={choose} />
      <div ref={sheet} className="sheet" role="tabpanel">
        {tab === "body" && <Body card={card} />}
        {tab === "headers" && <Headers card={card} />}
        {tab === "timeline" && <Timeline id={card.id} />}
        {tab === "changes" && (
          <DiffPane before={card.version.against} after={card.id} titles={["Ledger then", "This delivery"]} />
        )}
        {tab === "copies" && <Copies card={card} />}
        {tab === "sends" && <Sends card={card} />}
        {tab === "history" && <History card={card} />}
      </div>
    </>
  );
}

function Notices({ card }: { card: CardDetail }) {
  const tries = card.attempts ? ` after ${count(card.attempts, "attempt")}` : "";
  return (
    <>
      {card.damaged && <Notice tone="bad">The stored bytes no longer match their digest.</Notice>}
      {card.recovered_from !== null && (
        <Notice tone="plain">
          The signature lab recovered these bytes from <DeliveryLink id={card.recovered_from} />.
        </Notice>
      )}
      {card.recovered_as !== null && (
        <Notice tone="good">
          Its signed bytes were recovered, and are kept as <DeliveryLink id={card.recovered_as} />.
        </Notice>
      )}
      {card.state === "isolated" && ["valid", "vouched"].includes(card.signature.verdict) && (
        <Notice tone="bad">{capital(card.reason)}.</Notice>
      )}
      {card.outcome === "failed" && (!card.advice || card.sent) && (
        <Notice tone="plain">
          <div className="error">
            Your app failed on it{tries}: <code>{card.error ?? `status ${card.reply_status}`}</code>
          </div>
        </Notice>
      )}
      {card.findings.map(({ flag, text }) => (
        <Notice key={text} tone={flag === "test" ? "plain" : "wary"}>
          {text}{" "}
          {flag === "double_subscription" && card.twins.slice(0, 3).map((id) => <DeliveryLink key={id} id={id} />)}
        </Notice>
      ))}
    </>
  );
}
