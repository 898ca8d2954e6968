import { Radio, TriangleAlert } from "lucide-react";
import { useState } from "react";
import { call } from "../bridge/call";
import { useCall } from "../bridge/queries";
import type { ListenerStatus } from "../generated";
import { FormDialog, openDialog } from "../kit/Dialog";
import { deliveries, dotted, number, span } from "../kit/format";
import { Button, Choice, Field, Notice, Warnings } from "../kit/parts";
import { Forwarding } from "../sending/Forwarding";
import { PaceFields, paceOf } from "../sending/Send";
import { AppField, RemoteConsent } from "../sending/TargetFields";
import { openAddKey } from "../settings/Keys";

const MODES = { keep: "Only keep them", forward: "Forward", pass: "Pass through" };

export const openListener = () => openDialog(<ListenerDialog />);

export function ListenerButton() {
  const { data: status, dataUpdatedAt: now } = useCall("listener", {}, { refetchInterval: 1000 });
  if (!status) {
    return (
      <Button onClick={openListener}>
        <Radio size={14} aria-hidden /> Listen
      </Button>
    );
  }
  const last = status.last_at && `last ${span(now - Date.parse(status.last_at))} ago`;
  return (
    <button type="button" className={`listening ${status.alarm ? "bad" : "good"}`} onClick={openListener}>
      {status.alarm ? <TriangleAlert size={14} aria-hidden /> : <Radio size={14} aria-hidden />}
      {status.alarm
        ? "Cannot store deliveries"
        : dotted(`Listening on ${new URL(status.url).host}`, status.forward_to && "forwarding", last)}
    </button>
  );
}

function ListenerDialog() {
  const status = useCall("listener", {}).data;
  const port = useCall("settings", {}).data?.port;
  const keys = useCall("overview", {}).data?.keys;
  const pace = useCall("usual_paces", {}).data?.[1];
  const [mode, setMode] = useState<keyof typeof MODES>("keep");
  if (status) return <Running status={status} />;
  if (port === undefined || !pace) return null;
  const forward = (field: (name: string) => string) =>
    mode === "keep"
      ? null
      : {
          url: field("url"),
          pass_through: mode === "pass",
          allow_remote: Boolean(field("remote")),
          pace: paceOf(field),
        };
  return (
    <FormDialog
      title="Start listening"
      action="Start listening"
      onSubmit={(field) => call("start_listening", { port: Number(field("port")), forward: forward(field) })}
    >
      <p>
        Hookproof takes deliveries on this computer only, at any path, and answers once each is safely on disk. Point a
        tunnel or the Shopify CLI at it.
      </p>
      <Field label="Port" name="port" type="number" min={0} max={65535} required defaultValue={port} />
      <Choice
        kind="segments"
        label="Then"
        options={Object.entries(MODES) as [typeof mode, string][]}
        value={mode}
        onChange={setMode}
      />
      {mode !== "keep" && (
        <>
          <p className="quiet">
            {mode === "pass"
              ? "Everything goes to your app once, bad signatures and duplicates too, and its reply shows beside Hookproof's verdict."
              : "Each verified delivery goes to your app, and is tried again if that fails."}
          </p>
          <AppField />
          <details>
            <summary>More</summary>
            <div className="stack">
              <PaceFields pace={pace} />
              <RemoteConsent />
            </div>
          </details>
        </>
      )}
      <Forwarding running={false} />
      {keys === 0 && (
        <Notice tone="wary">
          Without a key, each delivery is kept but answered 401.{" "}
          <Button kind="link" onClick={openAddKey}>
            Add a key
          </Button>
        </Notice>
      )}
    </FormDialog>
  );
}

function Running({ status }: { status: ListenerStatus }) {
  return (
    <FormDialog title="Listening" action="Stop listening" dismiss="Close" onSubmit={() => call("stop_listening", {})}>
      <Field label="Address" readOnly value={status.url} hint={`${deliveries(status.received)} received so far.`} />
      {status.forward_to && (
        <>
          <p className="loose">
            {status.pass_through ? "Passing everything through" : "Forwarding"} to <b>{status.forward_to}</b>, which has
            acknowledged {number(status.forwarded)}.
          </p>
          <Forwarding running />
        </>
      )}
      {status.forward_alarm && <Notice tone="bad">{status.forward_alarm} Forwarding waits until it can go on.</Notice>}
      {status.alarm && (
        <Notice tone="bad">{status.alarm} Deliveries are answered 503, so Shopify will retry them.</Notice>
      )}
      <Warnings warnings={status.warnings} />
    </FormDialog>
  );
}
