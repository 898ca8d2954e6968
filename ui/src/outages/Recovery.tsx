// One outage: where each of its events stands, and the four steps that account for them.

import type { ReactNode } from "react";
import { call } from "../bridge/call";
import { useCall } from "../bridge/queries";
import type { Account, Recovery as Outage, OutageStage } from "../generated";
import { openImport } from "../import/Import";
import { Badge } from "../kit/Badge";
import { FormDialog, openDialog } from "../kit/Dialog";
import { PathField, Reason } from "../kit/fields";
import { capital, dotted, inFull } from "../kit/format";
import { Button, Heading, Loaded } from "../kit/parts";
import { Tiles } from "../kit/Tiles";
import { ACCOUNTS } from "../kit/vocabulary";
import { showReconciliation } from "../reconcile/Reconciliations";
import { openConnect } from "../reconcile/Shops";
import { openPull } from "../sending/Pull";
import { More } from "../shell/Palette";
import { go, search } from "../shell/route";
import { attempt, tell, track } from "../shell/Tasks";
import { completeness, shopsOf } from "./Outages";

function openWaiver(id: number) {
  openDialog(
    <FormDialog
      title="Go on without Shopify's word"
      action="Waive"
      onSubmit={(field) => call("waive_reconciliation", { id, reason: field("reason") })}
    >
      <p>Webhooks that never came will then not be known. The report says so.</p>
      <Reason />
    </FormDialog>,
  );
}

function openReport(id: number) {
  const write = (file: string) => call("export_outage", { id, file }).then(() => tell(`Wrote ${file}.`));
  openDialog(
    <FormDialog title="Export the report" action="Export" onSubmit={(field) => write(field("file"))}>
      <PathField
        label="File"
        name="file"
        kind="newFile"
        suggestion={`outage-${id}.md`}
        hint="Markdown or, with a name that ends in .json, JSON. It holds no payload."
      />
    </FormDialog>,
  );
}

export function Recovery({ outage }: { outage: number }) {
  return (
    <section className="pane">
      <Loaded query={useCall("outage", { id: outage })}>{(found) => <Steps outage={found} />}</Loaded>
    </section>
  );
}

function Steps({ outage }: { outage: Outage }) {
  const { outage: id, reconciliation, accounts, steps } = outage;
  const isConnected = useCall("shops", {}).data?.length !== 0;
  const [next, batch] = [steps.find(({ done, stage }) => !done && stage !== "archive")?.stage, outage.batches.at(-1)];
  const main = (stage: OutageStage, title: string, work: () => Promise<unknown>) => (
    <Button kind={stage === next ? "primary" : undefined} onClick={() => attempt(work)}>
      {title}
    </Button>
  );
  const hasOpen = reconciliation !== null && reconciliation.open > 0;
  const actions: Record<OutageStage, ReactNode> = {
    archive: (
      <>
        <Button onClick={openPull}>Pull from a queue</Button>
        <Button onClick={openImport}>Import logs</Button>
      </>
    ),
    replay: main("replay", "Replay its dead letters", () =>
      track("Replaying", "replay_outage", { id }).then(({ run }) => go({ screen: "run", run })),
    ),
    reconcile: (
      <>
        {!outage.waiver && !hasOpen && <Button onClick={() => openWaiver(id)}>Waive…</Button>}
        {reconciliation && (
          <Button kind={hasOpen ? "primary" : undefined} onClick={() => showReconciliation(reconciliation)}>
            See the findings
          </Button>
        )}
        {!isConnected && <Button onClick={openConnect}>Connect a shop</Button>}
        {isConnected &&
          !hasOpen &&
          main("reconcile", "Read Shopify", () => track("Reading Shopify", "reconcile_outage", { id }))}
      </>
    ),
    batch: (
      <>
        <Button onClick={() => go({ screen: "desk", query: outage.query, by: "cause" })}>Open at the desk</Button>
        {batch !== undefined && <Button onClick={() => go({ screen: "batch", batch })}>Batch {batch}</Button>}
        {main("batch", "Make a batch", () =>
          track("Reviewing", "batch_outage", { id }).then((made) => go({ screen: "batch", batch: made.batch })),
        )}
      </>
    ),
  };
  function open(account: Account | null) {
    const line = accounts.find((one) => one.account === account);
    if (line?.query && line.deliveries > 0) search(line.query);
    else if (line?.findings && reconciliation) showReconciliation(reconciliation);
  }
  const remove = () => attempt(() => call("remove_outage", { id }).then(() => go({ screen: "outages" })));
  return (
    <>
      <Heading
        title={outage.name}
        facts={dotted(`Outage ${id}`, `${inFull(outage.from)} to ${inFull(outage.to)}`, shopsOf(outage))}
      >
        <Badge look={completeness(outage)} />
        <More
          label="More for this outage"
          actions={[
            { title: "Show its deliveries", run: () => search(outage.query) },
            { title: "Remove this outage", run: remove },
          ]}
        />
        <Button kind={outage.complete ? "primary" : undefined} onClick={() => openReport(id)}>
          Export the report
        </Button>
      </Heading>
      <Tiles
        counts={Object.fromEntries(accounts.map((one) => [one.account, one.deliveries + one.findings]))}
        looks={ACCOUNTS}
        hint={(account) => ACCOUNTS[account].hint}
        onChoose={open}
      />
      {steps.map(({ stage, done, text }, place) => (
        <section key={stage} className="panel" aria-label={capital(stage)}>
          <div className="bar">
            <h2>
              {place + 1}. {capital(stage)}{" "}
              <Badge
                look={
                  done ? { label: "Done", tone: "good", mark: "check" } : { label: "To do", tone: "wary", mark: "wait" }
                }
              />
            </h2>
            <div className="buttons">{actions[stage]}</div>
          </div>
          <p className="loose">{text}</p>
        </section>
      ))}
    </>
  );
}
