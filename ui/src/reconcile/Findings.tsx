// One reconciliation: each object as Shopify has it against the ledger, and what to do about it.

import { useState } from "react";
import { call } from "../bridge/call";
import { useCall, usePages } from "../bridge/queries";
import { DeliveryLink } from "../deliveries/Evidence";
import { ByField } from "../diff/DiffPane";
import type { Agreement, Gap, Reconciliation } from "../generated";
import { Badge } from "../kit/Badge";
import { FormDialog, openDialog } from "../kit/Dialog";
import { Reason } from "../kit/fields";
import { capital, count, dotted, inFull, moment, shopName } from "../kit/format";
import { Button, Empty, Heading, Loaded, Notice, Pairs } from "../kit/parts";
import { PickList, type RowText } from "../kit/Rows";
import { NarrowedBar, Tiles } from "../kit/Tiles";
import { AGREEMENTS } from "../kit/vocabulary";
import { type RouteOf, route, search } from "../shell/route";
import { attempt, tell, track } from "../shell/Tasks";
import { objectsIn } from "./Reconciliations";

const noun = ({ object }: Gap) => capital(object.type.replace("_", " "));

const gapRow = (gap: Gap): RowText => ({
  topic: noun(gap),
  label: gap.label ?? gap.object.id,
  look: AGREEMENTS[gap.agreement],
  detail: dotted(shopName(gap.shop), gap.reason),
  aside: gap.confirmed_by ? "confirmed" : gap.updated_at ? moment(gap.updated_at) : "",
});

function openConfirm(id: number, gap?: Gap) {
  const isCheck = gap?.proposal === "check_by_hand";
  const submit = (reason: string) =>
    call("confirm_findings", { id, numbers: gap ? [gap.number] : [], reason }).then(tell);
  openDialog(
    <FormDialog
      title={isCheck ? "Mark it as checked" : `Confirm ${gap ? "this finding" : "all that Shopify showed"}`}
      action={isCheck ? "Mark as checked" : "Confirm"}
      onSubmit={(field) => submit(field("reason"))}
    >
      {!isCheck && (
        <p>
          What Shopify showed goes into the ledger as a fact under your name, never as a delivery. Replays start from
          it. Nothing is sent to your app.
        </p>
      )}
      <Reason />
    </FormDialog>,
  );
}

export function Findings({ reconciliation: id, selected }: RouteOf<"reconciliation">) {
  const [only, setOnly] = useState<Agreement | null>(null);
  const agreements: Agreement[] = only ? [only] : ["ledger_behind", "never_came", "deleted", "not_visible"];
  const pages = usePages("findings", { id, agreements }, (gap) => gap.number);
  const gap = pages.items.find(({ number }) => number === selected);
  const select = (number?: number) => route.set({ screen: "reconciliation", reconciliation: id, selected: number });
  function narrow(agreement: Agreement | null) {
    setOnly(agreement);
    select();
  }
  return (
    <div className="split">
      <section>
        <NarrowedBar only={only && AGREEMENTS[only]} otherwise="What differs from Shopify" widen={() => narrow(null)} />
        <PickList
          key={only}
          label="Findings"
          pages={pages}
          id={(item) => item.number}
          text={gapRow}
          selected={selected}
          onSelect={select}
          empty={<Empty title="Nothing differs" />}
        />
      </section>
      <article className="pane" aria-label="Reconciliation">
        <Loaded query={useCall("reconciliation", { id })}>
          {(run) => <Summary run={run} only={only} narrow={narrow} />}
        </Loaded>
        {gap && <Finding id={id} gap={gap} />}
      </article>
    </div>
  );
}

function Summary({
  run,
  only,
  narrow,
}: {
  run: Reconciliation;
  only: Agreement | null;
  narrow: (to: Agreement | null) => void;
}) {
  const id = run.reconciliation;
  const windows = Object.entries(run.windows).map(
    ([shop, span]) => `${shopName(shop)} ${span?.map(moment).join(" to ")}`,
  );
  return (
    <>
      <Heading
        title={`${count(objectsIn(run), "object")} compared with Shopify`}
        facts={dotted(
          `Reconciliation ${id}`,
          `API ${run.api_version}`,
          run.query,
          ...windows.slice(0, 3),
          windows.length > 3 && "…",
        )}
      >
        {run.left > 0 && (
          <Button onClick={() => attempt(() => track("Reading Shopify", "resume_reconciliation", { id }))}>
            Resume
          </Button>
        )}
        <Button kind="primary" disabled={run.open === 0} onClick={() => openConfirm(id)}>
          Confirm all
        </Button>
      </Heading>
      {run.left > 0 && (
        <Notice tone="bad">{["It is not finished, so more may differ.", ...run.problems].join("\n")}</Notice>
      )}
      <Tiles counts={run.found} looks={AGREEMENTS} chosen={only} onChoose={narrow} />
    </>
  );
}

function Finding({ id, gap }: { id: number; gap: Gap }) {
  const cards = `shop:${gap.shop} id:"${(gap.parent ?? gap.object).id}"`;
  return (
    <>
      <section className="panel" aria-label="Finding">
        <div className="bar">
          <h2 className="loose">
            {noun(gap)} {gap.label ?? gap.object.id}
          </h2>
          <Badge look={AGREEMENTS[gap.agreement]} />
        </div>
        <p className="loose">{capital(gap.reason)}.</p>
        <Pairs
          pairs={{
            Object: (
              <Button kind="link" onClick={() => search(cards)}>
                {gap.object.id} in {gap.shop}
              </Button>
            ),
            Source: gap.source,
            Read: inFull(gap.read_at),
            "In Shopify": gap.current && <code>{gap.current}</code>,
            "Dead letter": gap.carrier !== null && <DeliveryLink id={gap.carrier} />,
            "Confirmed by": gap.confirmed_by,
          }}
        />
        {gap.is_open && (
          <div className="bar">
            <b>{gap.action}</b>
            <Button onClick={() => openConfirm(id, gap)}>
              {gap.proposal === "check_by_hand" ? "Mark as checked" : "Confirm this"}
            </Button>
          </div>
        )}
      </section>
      {gap.changes.length > 0 && (
        <div className="sheet">
          <ByField key={gap.number} changes={gap.changes} titles={["The ledger", "Shopify"]} />
        </div>
      )}
    </>
  );
}
