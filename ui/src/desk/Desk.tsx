// Dead letters as a few groups, each of which can be requeued, owned or resolved at once.

import "./desk.css";

import { useCall } from "../bridge/queries";
import type { DeskView, Group, Grouping } from "../generated";
import { count, dotted, inFull, number, shopName, span } from "../kit/format";
import { Button, Choice, Empty, Heading, Notice, Pairs } from "../kit/parts";
import { listed, PickList, type RowText } from "../kit/Rows";
import type { Tone } from "../kit/vocabulary";
import { replay } from "../replays/Replays";
import { openPull } from "../sending/Pull";
import { openAddKey } from "../settings/Keys";
import { go, type RouteOf, route, search } from "../shell/route";
import { Decisions, openCsv, useSubject } from "./subject";

const GROUPINGS: Record<Grouping, string> = {
  cause: "Cause",
  shop: "Shop",
  topic: "Topic",
  age: "Age",
  owner: "Owner",
};

export function groupByNext() {
  const now = route.get();
  const all = Object.keys(GROUPINGS) as Grouping[];
  if (now.screen === "desk")
    route.set({ screen: "desk", query: now.query, by: all[all.indexOf(now.by) + 1] ?? "cause" });
}

const age = (time: string) => span(Date.now() - Date.parse(time));

function groupRow(group: Group): RowText {
  const attended = Math.max(group.owned, group.batched) === group.count;
  return {
    topic: shopName(group.title),
    label: null,
    look: { label: number(group.count), tone: attended ? "good" : "bad", mark: attended ? "check" : "alert" },
    detail: dotted(
      group.meaning?.title,
      count(group.shop_count, "shop"),
      group.owned > 0 && `${number(group.owned)} owned`,
      group.batched > 0 && `${number(group.batched)} in a batch`,
    ),
    aside: `oldest ${age(group.oldest)}`,
  };
}

export function Desk(now: RouteOf<"desk">) {
  const { query, by, group: chosen } = now;
  const found = useCall("desk", { query, by }, { keep: true });
  const isolated = useCall("overview", {}).data?.isolated ?? 0;
  const groups = found.error ? [] : (found.data?.groups ?? []);
  const place = groups.findIndex((group) => group.query === chosen);
  const group = groups[place];
  const subject = group && found.data ? { query: `${group.query} ${found.data.as_seen}`, count: group.count } : null;
  useSubject(subject);

  return (
    <div className="split">
      <section>
        <div className="bar">
          <Choice
            kind="segments"
            label="Group by"
            options={Object.entries(GROUPINGS) as [Grouping, string][]}
            value={by}
            onChange={(next) => route.set({ screen: "desk", query, by: next })}
          />
        </div>
        <PickList
          label="Groups"
          pages={{ ...listed(groups), loading: found.isPending, error: found.error }}
          id={(one) => groups.indexOf(one)}
          text={groupRow}
          selected={group && place}
          onSelect={(index) => route.set({ ...now, group: groups[index]?.query })}
          onOpen={() => group && search(group.query)}
          empty={
            <Empty title={query ? "No dead letter matches" : "No dead letters"}>
              {!query && isolated === 0 && "Import your app's failures, or pull them from its queue."}
            </Empty>
          }
        />
      </section>
      <article className="pane" aria-label="Desk">
        {found.data && <Progress desk={found.data} narrowed={query} />}
        {isolated > 0 && groups.length === 0 && !query && (
          <Notice tone="wary">
            {count(isolated, "delivery is", "deliveries are")} isolated. A failure shows here only once it is verified,
            so{" "}
            <Button kind="link" onClick={() => openAddKey()}>
              add a key
            </Button>
            , or{" "}
            <Button kind="link" onClick={() => search("state:isolated")}>
              open one
            </Button>{" "}
            to see why, or to vouch for its import.
          </Notice>
        )}
        {group && subject && (
          <section className="panel" aria-label="Group" style={{ gap: 12 }}>
            <div className="bar">
              <h2 className="loose">{shopName(group.title)}</h2>
              <Button aria-keyshortcuts="Enter" onClick={() => search(group.query)}>
                Open {number(group.count)}
              </Button>
            </div>
            <Pairs
              pairs={{
                [by === "cause" ? "What happened" : "Mostly"]: group.meaning && (
                  <>
                    <b>{group.meaning.title}.</b> {group.meaning.means}
                  </>
                ),
                "What to do": group.meaning?.action,
                "For example": group.example && (
                  <div className="error">
                    <code>{group.example}</code>
                  </div>
                ),
                Arrived:
                  group.oldest === group.newest
                    ? inFull(group.oldest)
                    : `${inFull(group.oldest)} to ${inFull(group.newest)}`,
              }}
            />
            <Decisions subject={subject} primary />
            <p className="quiet">
              A replay sends nothing. It sorts these into those that are safe to requeue and those to hold.
            </p>
          </section>
        )}
        {group && (
          <div className="columns">
            <Shares title="Shops" field="shop" shares={group.shops} group={group} />
            <Shares title="Topics" field="topic" shares={group.topics} group={group} />
          </div>
        )}
        {found.data && found.data.group_count > groups.length && (
          <Notice tone="plain">
            These are the largest of {count(found.data.group_count, "group")}. Search to narrow them.
          </Notice>
        )}
      </article>
    </div>
  );
}

function Progress({ desk, narrowed }: { desk: DeskView; narrowed: string }) {
  const parts: [string, number, Tone, string][] = [
    ["unattended", desk.unattended, "bad", `${desk.query} owner:nobody -batch:any`],
    ["owned", desk.owned, "wary", `${desk.query} -owner:nobody -batch:any`],
    ["in a batch", desk.batched, "plain", `${desk.query} batch:any`],
    ["requeued", desk.requeued, "good", `state:replayed ${narrowed}`],
    ["resolved", desk.resolved, "good", `state:resolved ${narrowed}`],
  ];
  const isDone = desk.unattended === 0 && parts.some(([, total]) => total > 0);
  return (
    <>
      <Heading
        title={count(desk.dead_letters, "dead letter")}
        facts={
          isDone ? "Each one is requeued, resolved, owned or in a batch." : "Requeue, resolve or assign each group."
        }
      >
        <Button onClick={openPull}>Pull from a queue…</Button>
        <Button disabled={desk.dead_letters === 0} onClick={() => openCsv(desk.query)}>
          Export CSV…
        </Button>
        <Button disabled={desk.dead_letters === 0} onClick={() => replay(desk.query)}>
          Replay all
        </Button>
      </Heading>
      <div className="progress" aria-hidden>
        {parts
          .toReversed()
          .map(([name, total, tone]) => total > 0 && <span key={name} className={tone} style={{ flex: total }} />)}
      </div>
      <div className="tiles narrow">
        {parts.map(([name, total, , query]) => (
          <button key={name} type="button" className="panel" onClick={() => search(query.trim())}>
            <b>{number(total)}</b>
            <small>{name}</small>
          </button>
        ))}
      </div>
    </>
  );
}

function Shares({
  title,
  field,
  shares,
  group,
}: {
  title: string;
  field: string;
  shares: [string, number][];
  group: Group;
}) {
  const narrow = (name: string) =>
    go({ screen: "desk", query: `${group.query.replace("state:dead_letter ", "")} ${field}:${name}`, by: "cause" });
  return (
    <section className="panel" aria-label={title}>
      <b>{title}</b>
      {shares.map(([name, total]) => (
        <div key={name} className="share">
          <Button kind="link" onClick={() => narrow(name)}>
            {shopName(name)}
          </Button>
          <span className="quiet tight">{number(total)}</span>
          <i style={{ width: `${(100 * total) / group.count}%` }} />
        </div>
      ))}
    </section>
  );
}
