// Shopify's privacy requests, each with its deadline.

import { refreshAll, useCall } from "../bridge/queries";
import { DeliveryLink } from "../deliveries/Evidence";
import type { Demand, Fulfilment, OutsideCopy, PrivacyPlan, PrivacyRequest } from "../generated";
import { Badge } from "../kit/Badge";
import { FormDialog, openDialog, Sheet } from "../kit/Dialog";
import { PathField } from "../kit/fields";
import { capital, deliveries, dotted, inFull, shopName, span } from "../kit/format";
import { Button, Empty, Field, Heading, Loaded, Notice, Table, Warnings } from "../kit/parts";
import type { Look } from "../kit/vocabulary";
import { attempt, tell, track } from "../shell/Tasks";

const DEMANDS: Record<Demand, string> = {
  "customers/data_request": "A customer's data",
  "customers/redact": "Erase a customer",
  "shop/redact": "Erase the shop",
};

function standing({ fulfilment, objection, is_overdue, due }: PrivacyRequest): Look {
  if (fulfilment) return { label: "Met", tone: "good", mark: "check" };
  if (objection) return { label: "Not to be acted on", tone: "plain", mark: "cross" };
  const left = span(Date.parse(due) - Date.now());
  return is_overdue
    ? { label: `${left} overdue`, tone: "bad", mark: "alert" }
    : { label: `${left} left`, tone: "wary", mark: "wait" };
}

function Copies({ copies, title }: { copies: OutsideCopy[]; title: string }) {
  if (copies.length === 0) return null;
  return (
    <div className="bounded">
      <Table titles={[title, "", ""]}>
        {copies.map(({ kind, place, at }) => (
          <tr key={place + at}>
            <td className="loose mono">{place}</td>
            <td className="tight">{kind}</td>
            <td className="tight">{inFull(at)}</td>
          </tr>
        ))}
      </Table>
    </div>
  );
}

function showFulfilment(demand: Demand, done: Fulfilment) {
  const isExport = demand === "customers/data_request";
  openDialog(
    <Sheet title={`${isExport ? "Exported" : "Erased"} ${deliveries(done.deliveries)}`}>
      <p>
        By {done.by}, {inFull(done.at)}. {!isExport && "Their cards and digests stay as evidence."}
      </p>
      <Copies
        copies={done.copies}
        title={isExport ? "Written to" : "Still in these files, which are yours to deal with"}
      />
    </Sheet>,
  );
}

function Meet({ plan }: { plan: PrivacyPlan }) {
  const id = plan.delivery;
  const whose = `${deliveries(plan.deliveries)} of ${plan.customer ? `customer ${plan.customer} in ` : ""}${plan.shop}`;
  if (plan.demand === "customers/data_request") {
    const write = (file: string) =>
      track("Exporting", "export_customer", { id, file }).then(() => tell(`Wrote ${file}.`));
    return (
      <FormDialog title={`Export ${whose}`} action="Export" onSubmit={(field) => write(field("file"))}>
        <Warnings warnings={plan.warnings} />
        <PathField
          label="File"
          name="file"
          kind="newFile"
          suggestion={`request-${id}.json`}
          hint="It is unmasked. Give it to the shop's owner."
        />
      </FormDialog>
    );
  }
  async function erase(typed: string) {
    showFulfilment(plan.demand, await track("Erasing", "erase", { id, confirmed: Number(typed) }));
    refreshAll();
  }
  return (
    <FormDialog
      title={`Erase ${whose}`}
      action="Erase for good"
      danger
      wide
      onSubmit={(field) => erase(field("count"))}
    >
      <p>
        Their bodies and all that was derived from them go, and no import or restore brings them back. Their cards and
        digests stay. A listener answers 503 while the database is written anew.
      </p>
      <Warnings warnings={plan.warnings} />
      <Copies copies={plan.copies} title="They will still be in these files" />
      <Field label={`Type ${plan.deliveries} to confirm`} name="count" type="number" min={0} required />
    </FormDialog>
  );
}

function Line({ request }: { request: PrivacyRequest }) {
  const { delivery: id, demand, fulfilment } = request;
  const meet = () => attempt(async () => openDialog(<Meet plan={await track("Searching", "plan_privacy", { id })} />));
  return (
    <tr>
      <td>
        <b>{DEMANDS[demand]}</b>
        <br />
        <small>
          <DeliveryLink id={id} />
        </small>
      </td>
      <td className="loose">{dotted(shopName(request.shop), request.customer && `customer ${request.customer}`)}</td>
      <td className="tight">{inFull(request.due)}</td>
      <td>
        <Badge look={standing(request)} />{" "}
        {request.objection && <small className="quiet">{capital(request.objection)}.</small>}
      </td>
      <td>
        <div className="buttons">
          {fulfilment && <Button onClick={() => showFulfilment(demand, fulfilment)}>Details</Button>}
          {request.is_open && (
            <Button onClick={meet}>{demand === "customers/data_request" ? "Export…" : "Erase…"}</Button>
          )}
        </div>
      </td>
    </tr>
  );
}

const SHOWN = 300;

export function Privacy() {
  return (
    <section className="pane">
      <Heading
        title="Privacy requests"
        facts="Each is due in 30 days. This meets them for this workspace; your app has to meet them too."
      />
      {useCall("is_unshredded", {}).data && (
        <Notice tone="wary">
          Erased bytes may linger in the workspace's files until a long read ends. Hookproof then clears them.
        </Notice>
      )}
      <Loaded query={useCall("privacy_requests", {}, { refetchInterval: 5000 })}>
        {(requests) =>
          requests.length === 0 ? (
            <Empty title="No privacy request has come">
              Those of customers/data_request, customers/redact and shop/redact show here.
            </Empty>
          ) : (
            <>
              <Table titles={["Request", "About", "Due", "State", ""]}>
                {requests.slice(0, SHOWN).map((request) => (
                  <Line key={request.delivery} request={request} />
                ))}
              </Table>
              {requests.length > SHOWN && <p className="quiet">These are the first {SHOWN}, the open ones first.</p>}
            </>
          )
        }
      </Loaded>
    </section>
  );
}
