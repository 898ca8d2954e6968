import "./deliveries.css";
import { useEffect } from "react";
import { call } from "../bridge/call";
import { useCall, usePages } from "../bridge/queries";
import { ofDeliveries, openAssign, openNote, openResolve, useSubject } from "../desk/subject";
import { openSaveFixtures } from "../fixtures/Save";
import type { Explained } from "../generated";
import { openSendToApp } from "../handler/Handler";
import { cell } from "../kit/cell";
import { FormDialog, openDialog } from "../kit/Dialog";
import { deliveries, dotted, moment, number, shopName } from "../kit/format";
import { Button, Empty, Field } from "../kit/parts";
import { PickList, type RowText } from "../kit/Rows";
import { STATES } from "../kit/vocabulary";
import { reconcileCards } from "../reconcile/Reconciliations";
import { replay } from "../replays/Replays";
import { More } from "../shell/Palette";
import { DEAD_LETTERS, type RouteOf, route, search } from "../shell/route";
import { describe, tell } from "../shell/Tasks";
import { CardPane, useCardAhead } from "./CardPane";

const picks = cell<ReadonlySet<number>>(new Set());

/** Replays the picked deliveries or, with none picked, all that match. */
export function replaySelection() {
  const [now, picked] = [route.get(), [...picks.get()]];
  if (now.screen === "deliveries") replay(picked.length > 0 ? `delivery:${picked.join(",")}` : now.query);
}

export function saveView() {
  const now = route.get();
  if (now.screen !== "deliveries" || !now.query) return tell("Search first, and then save the search.", "plain");
  openDialog(
    <FormDialog
      title="Save this search"
      action="Save view"
      onSubmit={(field) => call("save_view", { name: field("name"), query: now.query })}
    >
      <Field label="Name" name="name" required hint={<code>{now.query}</code>} />
    </FormDialog>,
  );
}

export const cardRow = (card: Explained): RowText => ({
  topic: card.topic,
  label: card.label,
  look: STATES[card.state],
  detail: dotted(
    shopName(card.shop),
    card.owner,
    card.signature.revoked && "revoked key",
    card.signature.verdict === "vouched" && "vouched for",
    card.reason,
  ),
  aside: moment(card.received_at ?? card.archived_at),
});

export function Deliveries({ query, selected }: RouteOf<"deliveries">) {
  const pages = usePages("cards", { query }, (card) => card.id);
  const total = useCall("count", { query }, { enabled: !pages.loading }).data;
  const place = selected === undefined ? 0 : pages.items.findIndex(({ id }) => id === selected);
  useCardAhead(pages.items[place]);
  useCardAhead(pages.items[place + 1]);
  const picked = picks.useValue();
  // biome-ignore lint/correctness/useExhaustiveDependencies: picks belong to the query that they were made under
  useEffect(() => () => picks.set(new Set()), [query]);
  const toReplay = picked.size || total;
  const ids = picked.size > 0 ? [...picked] : selected === undefined ? [] : [selected];
  // Once some are resolved, the next one that is still open takes their place.
  function after(act: string) {
    picks.set(new Set());
    const next = pages.items
      .slice(pages.items.findIndex(({ id }) => id === selected))
      .find(({ id }) => !ids.includes(id));
    if (act === "resolve" && query.includes(DEAD_LETTERS))
      route.set({ screen: "deliveries", query, selected: next?.id });
  }
  const subject = ids.length > 0 ? { ...ofDeliveries(ids), after } : null;
  useSubject(subject);

  // What arrives while a dialog is open stays out of what it acts on.
  const last = useCall("overview", {}).data?.deliveries ?? 0;
  const all = picked.size > 0 && subject ? subject : { query: `${query} delivery:1..${last}`, count: total ?? 0 };
  const these = `${picked.size > 0 ? "the picked" : "all"} ${number(all.count)}`;
  return (
    <div className="split">
      <section>
        <div className="bar">
          <span>{picked.size > 0 ? `${number(picked.size)} picked` : total !== undefined && deliveries(total)}</span>
          <div className="buttons">
            {all.count > 0 && (
              <More
                small
                label="More for this list"
                actions={[
                  { title: `Save ${these} as fixtures…`, run: () => openSaveFixtures(all.query, all.count) },
                  {
                    title: `Send ${these} to your app…`,
                    run: () => openSendToApp({ deliveries: all.query }, all.count),
                  },
                  { title: `Check ${these} with Shopify`, run: () => reconcileCards(all.query) },
                  { title: `Assign ${these}…`, run: () => openAssign(all) },
                  { title: `Write a note on ${these}…`, run: () => openNote(all) },
                  { title: `Resolve ${these}…`, run: () => openResolve(all) },
                  query !== "" && { title: "Save this search as a view…", keys: "Mod+S", run: saveView },
                ]}
              />
            )}
            <Button kind="small" disabled={!toReplay} onClick={replaySelection}>
              Replay {picked.size > 0 ? "picked" : "all"}
            </Button>
          </div>
        </div>
        {pages.progress && (
          <div className="bar searching" role="status">
            <span>{describe(pages.progress)}</span>
            <progress value={pages.progress.done} max={pages.progress.total ?? 1} />
            <Button kind="small" onClick={() => search("")}>
              Cancel
            </Button>
          </div>
        )}
        <PickList
          key={query}
          label="Deliveries"
          pages={pages}
          id={(card) => card.id}
          text={cardRow}
          selected={selected}
          onSelect={(id) => route.set({ screen: "deliveries", query, selected: id })}
          picked={picked}
          onPick={picks.set}
          empty={
            <Empty title="No delivery matches">
              <Button kind="link" onClick={() => search("")}>
                Show all deliveries
              </Button>
            </Empty>
          }
        />
      </section>
      {selected !== undefined && <CardPane id={selected} subject={subject} />}
    </div>
  );
}
