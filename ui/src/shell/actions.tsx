// The one list of actions. It drives the shortcuts and the palette, which is also their help.

import { useEffect } from "react";
import { replaySelection, saveView } from "../deliveries/Deliveries";
import { groupByNext } from "../desk/Desk";
import { onSubject, openAssign, openNote, openReopen, openResolve, requeue } from "../desk/subject";
import { openSaveFixtures } from "../fixtures/Save";
import { openSendToApp } from "../handler/Handler";
import { openImport, openPaste } from "../import/Import";
import { isDialogOpen, openDialog } from "../kit/Dialog";
import { openRecover } from "../lab/Recover";
import { openMarkOutage } from "../outages/Outages";
import { openReconcile, reconcileCards } from "../reconcile/Reconciliations";
import { openConnect } from "../reconcile/Shops";
import { openFolder, openResults } from "../sending/Folder";
import { openPull } from "../sending/Pull";
import { openBackup } from "../settings/Keeping";
import { openAddKey } from "../settings/Keys";
import { openListener } from "./Listener";
import { Palette } from "./Palette";
import { DESK, go, goBack, HEALTH, search } from "./route";
import { isDark, setTheme } from "./theme";
import { openDemo, pickWorkspace } from "./workspace";

export interface Action {
  title: string;
  /** `Mod` is Command on macOS and Ctrl elsewhere. A key without a modifier works outside text fields. */
  keys?: string;
  run: () => unknown;
}

const focus = (selector: string) => document.querySelector<HTMLElement>(selector)?.focus();

export const openPalette = () => openDialog(<Palette actions={ACTIONS} />);

const ACTIONS: Action[] = [
  { title: "Search deliveries", keys: "/", run: () => focus("#search") },
  { title: "Replay these deliveries in the sandbox", keys: "Mod+Enter", run: () => replaySelection() },
  { title: "Import an archive", keys: "Mod+O", run: () => openImport() },
  { title: "Paste a delivery", keys: "Mod+Shift+V", run: () => openPaste() },
  { title: "Start or stop listening", keys: "Mod+L", run: () => openListener() },
  { title: "Save this search as a view", keys: "Mod+S", run: () => saveView() },
  { title: "Add a key", run: () => openAddKey() },
  { title: "Go to deliveries", keys: "Mod+1", run: () => search("") },
  { title: "Go to dead letters", keys: "Mod+2", run: () => go(DESK) },
  { title: "Pull dead letters from a queue", run: () => openPull() },
  { title: "Group the dead letters another way", keys: "G", run: () => groupByNext() },
  { title: "Replay the selection, to requeue it", keys: "R", run: () => onSubject(requeue) },
  { title: "Assign the selection", keys: "A", run: () => onSubject(openAssign) },
  { title: "Write a note on the selection", keys: "N", run: () => onSubject(openNote) },
  { title: "Resolve the selection", keys: "E", run: () => onSubject(openResolve) },
  { title: "Reopen the selection", run: () => onSubject(openReopen) },
  { title: "Verify and send an exported batch", run: () => openFolder() },
  { title: "Import a batch's results", run: () => openResults() },
  { title: "Edit the rules", run: () => go({ screen: "settings", tab: "rules" }) },
  { title: "Go to the audit log", run: () => go({ screen: "audit" }) },
  { title: "Go to replays", keys: "Mod+3", run: () => go({ screen: "replays" }) },
  { title: "Go to batches", keys: "Mod+4", run: () => go({ screen: "batches" }) },
  { title: "Go to the signature lab", keys: "Mod+5", run: () => go({ screen: "lab" }) },
  { title: "Go to fixture sets", keys: "Mod+6", run: () => go({ screen: "sets" }) },
  { title: "Go to the drill", keys: "Mod+7", run: () => go({ screen: "drill" }) },
  {
    title: "Send the selection to your app",
    keys: "S",
    run: () => onSubject(({ query, count }) => openSendToApp({ deliveries: query }, count)),
  },
  {
    title: "Save the selection as fixtures",
    keys: "F",
    run: () => onSubject(({ query, count }) => openSaveFixtures(query, count)),
  },
  { title: "Go to health", keys: "Mod+8", run: () => go(HEALTH) },
  { title: "Go to subscriptions", run: () => go({ screen: "subscriptions" }) },
  { title: "Go to reconciliations", run: () => go({ screen: "reconciliations" }) },
  { title: "Go to outages", run: () => go({ screen: "outages" }) },
  { title: "Go to privacy requests", run: () => go({ screen: "privacy" }) },
  { title: "Connect a shop", run: () => openConnect() },
  { title: "Check the selection with Shopify", keys: "C", run: () => onSubject(({ query }) => reconcileCards(query)) },
  { title: "Reconcile a window of time", run: () => openReconcile() },
  { title: "Mark an outage", run: () => openMarkOutage() },
  { title: "Back up this workspace", run: () => openBackup() },
  { title: "Go to isolated deliveries, to verify or vouch for them", run: () => search("state:isolated") },
  { title: "Recover every mismatch", run: () => openRecover("") },
  { title: "Go to keys and settings", keys: "Mod+,", run: () => go({ screen: "settings", tab: "keys" }) },
  { title: "Go back", keys: "Alt+ArrowLeft", run: goBack },
  { title: "Move through the list (then ↑ ↓, and Space to pick)", keys: "J", run: () => focus(".picklist") },
  { title: "Switch between light and dark", run: () => setTheme(isDark() ? "light" : "dark") },
  { title: "Open another workspace", run: () => pickWorkspace() },
  { title: "Explore the demo", run: () => openDemo() },
  { title: "Show all commands", keys: "Mod+K", run: () => openPalette() },
];

function keysOf(event: KeyboardEvent) {
  const modified = event.ctrlKey || event.metaKey;
  const key = event.key.length === 1 ? event.key.toUpperCase() : event.key;
  return [modified && "Mod", event.altKey && "Alt", modified && event.shiftKey && "Shift", key]
    .filter(Boolean)
    .join("+");
}

export function useShortcuts() {
  useEffect(() => {
    function onKeyDown(event: KeyboardEvent) {
      const isTyping = event.target instanceof HTMLElement && event.target.matches("input, textarea, select");
      const action = ACTIONS.find(({ keys }) => keys === keysOf(event) && (!isTyping || keys.startsWith("Mod+")));
      if (action && !event.defaultPrevented && !isDialogOpen()) {
        event.preventDefault();
        action.run();
      }
    }
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, []);
}
