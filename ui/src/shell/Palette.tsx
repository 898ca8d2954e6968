import { Command } from "cmdk";
import { closeDialog, Modal } from "../kit/Dialog";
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
