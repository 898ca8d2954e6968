import { Radio, TriangleAlert } from "lucide-react";
import { call } from "../bridge/call";
import { useCall } from "../bridge/queries";
import type { ListenerStatus } from "../generated";
import { FormDialog, openDialog } from "../kit/Dialog";
import { deliveries, dotted, span } from "../kit/format";
import { Button, Field, Notice } from "../kit/parts";
import { openAddKey } from "../settings/Keys";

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
      {status.alarm ? "Cannot store deliveries" : dotted(`Listening on ${new URL(status.url).host}`, last)}
    </button>
  );
}

function ListenerDialog() {
  const status = useCall("listener", {}).data;
  const port = useCall("settings", {}).data?.port;
  const keys = useCall("overview", {}).data?.keys;
  if (status) return <Running status={status} />;
  if (port === undefined) return null;
  return (
    <FormDialog
      title="Start listening"
      action="Start listening"
      onSubmit={(field) => call("start_listening", { port: Number(field("port")) })}
    >
      <p>
        Hookproof takes deliveries on this computer only, at any path, and answers once each is safely on disk. Point a
        tunnel or the Shopify CLI at it.
      </p>
      <Field label="Port" name="port" type="number" min={0} max={65535} required defaultValue={port} />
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
      {status.alarm && (
        <Notice tone="bad">{status.alarm} Deliveries are answered 503, so Shopify will retry them.</Notice>
      )}
      {status.warnings.map((warning) => (
        <Notice key={warning} tone="wary">
          {warning}
        </Notice>
      ))}
    </FormDialog>
  );
}
