import { Command } from "cmdk";
import { closeDialog, Modal, openDialog } from "../kit/Dialog";
import { Button } from "../kit/parts";
import type { Action } from "./actions";

const IS_MAC = navigator.userAgent.includes("Mac");

export const keyNames = (keys: string) =>
  keys
    .replace("Mod", IS_MAC ? "⌘" : "Ctrl")
    .replace("ArrowLeft", "←")
    .replaceAll("+", " ");

export function Palette({ actions }: { actions: Action[] }) {
  return (
    <Modal label="Commands" className="palette">
      <Command label="Commands">
        <Command.Input placeholder="Type a command" />
        <Command.List>
          <Command.Empty>No command matches.</Command.Empty>
          {actions.map(({ title, keys, run }) => (
            <Command.Item
              key={title}
              onSelect={() => {
                closeDialog();
                // After the dialog has given the focus back.
                setTimeout(run);
              }}
            >
              {title}
              {keys && <kbd>{keyNames(keys)}</kbd>}
            </Command.Item>
          ))}
        </Command.List>
      </Command>
    </Modal>
  );
}

/** The further actions on what is showing, as a palette of their own. */
export function More({ label, small, actions }: { label: string; small?: boolean; actions: (Action | false)[] }) {
  const offered = actions.filter((action) => action !== false);
  return (
    <Button
      kind={small ? "small" : undefined}
      aria-label={label}
      aria-haspopup="dialog"
      onClick={() => openDialog(<Palette actions={offered} />)}
    >
      More…
    </Button>
  );
}
