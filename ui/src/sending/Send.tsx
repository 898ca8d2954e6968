// Sending a batch: where and how fast, then a confirmation that names the target and the count, then the summary.

import { useState } from "react";
import { call } from "../bridge/call";
import { useCall } from "../bridge/queries";
import type { Consignment, Pace, Packing, Plan, Reception, SendOptions, SendReport } from "../generated";
import { Badge } from "../kit/Badge";
import { closeDialog, FormDialog, openDialog, Sheet } from "../kit/Dialog";
import { Check, Select } from "../kit/fields";
import { count, deliveries, dotted, number, shopName } from "../kit/format";
import { Button, Field, Notice, Pairs, Table, Warnings } from "../kit/parts";
import { Tiles } from "../kit/Tiles";
import { ITEMS } from "../kit/vocabulary";
import { attempt, track } from "../shell/Tasks";
import { PACKINGS, TargetFields, useTarget } from "./TargetFields";

const UNRESOLVED_SHOWN = 200;

export const openSend = (what: Consignment, isFirst = true) => openDialog(<Options what={what} isFirst={isFirst} />);

export function PaceFields({ pace }: { pace: Pace }) {
  const numeric = { type: "number", step: "any", min: 0 };
  return (
    <div className="fields">
      <Field label="Each second" name="rate" placeholder="no limit" defaultValue={pace.rate ?? ""} {...numeric} />
      <Field label="At once per shop" name="per_shop" required defaultValue={pace.per_shop} {...numeric} step={1} />
      <Field label="Tries" name="tries" required defaultValue={pace.tries} {...numeric} step={1} />
      <Field label="Timeout (s)" name="timeout" required defaultValue={pace.timeout} {...numeric} />
    </div>
  );
}

export const paceOf = (field: (name: string) => string): Pace => ({
  rate: field("rate") ? Number(field("rate")) : null,
  per_shop: Number(field("per_shop")),
  tries: Number(field("tries")),
  timeout: Number(field("timeout")),
});

function Options({ what, isFirst }: { what: Consignment; isFirst: boolean }) {
  const target = useTarget();
  const [packing, setPacking] = useState<Packing>("original");
  const [pace, , trial] = useCall("usual_paces", {}).data ?? [];
  if (!pace) return null;
  async function review(field: (name: string) => string) {
    const options: SendOptions = {
      target,
      packing,
      pace: paceOf(field),
      limit: field("trial") && trial ? trial : null,
      again: (["failed", "unknown"] satisfies Reception[]).filter(field),
      digest: null,
      max_age_hours: field("max_age") ? Number(field("max_age")) : null,
    };
    confirm(what, options, await call("plan_send", { what, options }));
  }
  return (
    <FormDialog title="Send this batch" action="Review…" onSubmit={review}>
      <TargetFields />
      {target.kind !== "url" && (
        <Select label="Each message holds" options={PACKINGS} value={packing} onChange={setPacking} />
      )}
      <PaceFields pace={pace} />
      <Check name="trial" defaultChecked={isFirst}>
        Send a trial of {trial} first, and wait for me
      </Check>
      <details>
        <summary>More</summary>
        <div className="stack">
          <Check name="failed">Also send those that failed</Check>
          <Check name="unknown">Also send those that were not answered, which may then run twice</Check>
          {"folder" in what && (
            <Field label="Greatest age of the export, in hours" name="max_age" type="number" min={0} placeholder="24" />
          )}
        </div>
      </details>
    </FormDialog>
  );
}

function confirm(what: Consignment, options: SendOptions, plan: Plan) {
  if (plan.deliveries === 0) {
    openDialog(
      <Sheet title={`Batch ${plan.batch} has nothing to send`}>
        <Warnings warnings={plan.warnings} />
      </Sheet>,
    );
    return;
  }
  const send = () =>
    void attempt(async () => {
      closeDialog();
      const report = await track("Sending", "send_batch", { what, options, confirmed: plan.deliveries });
      openDialog(<Summary what={what} options={options} report={report} />);
    });
  openDialog(
    <FormDialog
      title={`Send ${deliveries(plan.deliveries)} to ${plan.target}?`}
      action={`Send ${number(plan.deliveries)}`}
      danger
      onSubmit={send}
    >
      <Pairs
        pairs={{
          Batch: dotted(`Batch ${plan.batch}`, count(plan.shops, "shop")),
          Approved: `${plan.age} ago by ${plan.approval.by}: ${plan.approval.reason}`,
          Pace: options.pace.rate === null ? "As fast as it answers" : `${number(options.pace.rate)} a second`,
        }}
      />
      {plan.remote && <Notice tone="wary">This target is not on this computer.</Notice>}
      <Warnings warnings={plan.warnings} />
      <p>This is not the sandbox: your app will act on them.</p>
    </FormDialog>,
  );
}

function Summary({ what, options, report }: { what: Consignment; options: SendOptions; report: SendReport }) {
  const rest = { ...options, limit: null, again: [] };
  const goOn = () => attempt(async () => confirm(what, rest, await call("plan_send", { what, options: rest })));
  const troubled = report.unresolved.filter(({ status }) => status !== "approved");
  return (
    <Sheet
      title={`${deliveries(report.acknowledged)} acknowledged by ${report.target}`}
      actions={
        report.items.approved && (
          <Button kind="primary" onClick={goOn}>
            Send the other {number(report.items.approved)}…
          </Button>
        )
      }
    >
      {report.stopped && <Notice tone="wary">{report.stopped}</Notice>}
      <Tiles
        counts={report.items}
        looks={{ ...ITEMS, approved: { label: "Not sent yet", tone: "plain", mark: "wait" } }}
      />
      {troubled.length > 0 && (
        <div className="bounded">
          <Table titles={["Unresolved", "Shop", "Topic", "Status", "Why"]}>
            {troubled.slice(0, UNRESOLVED_SHOWN).map((item) => (
              <tr key={item.delivery}>
                <td className="tight">Delivery {item.delivery}</td>
                <td className="tight">{shopName(item.shop)}</td>
                <td>{item.topic}</td>
                <td>
                  <Badge look={ITEMS[item.status]} />
                </td>
                <td className="loose">{item.reason}</td>
              </tr>
            ))}
          </Table>
        </div>
      )}
      {troubled.length > UNRESOLVED_SHOWN && (
        <p className="quiet">And {number(troubled.length - UNRESOLVED_SHOWN)} more.</p>
      )}
      {report.results && (
        <Notice tone="plain">Give {report.results} to the reviewer, who imports it under Batches.</Notice>
      )}
    </Sheet>
  );
}
