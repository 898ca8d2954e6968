import { ClipboardPaste, FolderOpen, Radio, Sparkles } from "lucide-react";
import { useCall } from "../bridge/queries";
import { openImport, openPaste } from "../import/Import";
import { Button, Notice } from "../kit/parts";
import { openPull } from "../sending/Pull";
import { openAddKey } from "../settings/Keys";
import { openListener } from "../shell/Listener";
import { openDemo } from "../shell/workspace";

export function Welcome({ hasKey }: { hasKey: boolean }) {
  const listener = useCall("listener", {}).data;
  const ways = [
    { Icon: ClipboardPaste, title: "Paste a delivery", text: "From a log or a ticket.", run: openPaste },
    { Icon: FolderOpen, title: "Open an archive", text: "Or drop its files on this window.", run: openImport },
    { Icon: Radio, title: "Start listening", text: "For a tunnel or the Shopify CLI.", run: openListener },
    { Icon: Sparkles, title: "Explore the demo", text: "An outage to sort out, with no key to enter.", run: openDemo },
  ];
  return (
    <section className="welcome">
      <h1>No deliveries yet</h1>
      <p className="quiet">
        For each webhook, Hookproof shows whether Shopify signed it, whether it was handled before, whether it is still
        current, and what running it again would do.
      </p>
      <div className="ways">
        {ways.map(({ Icon, title, text, run }) => (
          <button key={title} type="button" className="panel" onClick={run}>
            <Icon size={18} aria-hidden />
            <b>{title}</b>
            <span className="quiet">{text}</span>
          </button>
        ))}
      </div>
      <p className="quiet">
        Are the failures in BullMQ or SQS?{" "}
        <Button kind="link" onClick={openPull}>
          Pull them from the queue
        </Button>
        .
      </p>
      {listener && <Notice tone="good">Waiting for the first delivery at {listener.url}</Notice>}
      {!hasKey && (
        <Notice tone="plain">
          Signatures are checked with your app's client secret.{" "}
          <Button kind="link" onClick={openAddKey}>
            Add a key
          </Button>{" "}
          now or later: what is already here is judged again.
        </Notice>
      )}
    </section>
  );
}
