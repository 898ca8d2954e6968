import { type ReactNode, useEffect, useRef, useState } from "react";
import { asProblem, call } from "../bridge/call";
import { refresh } from "../bridge/queries";
import type { Problem } from "../generated";
import { cell } from "./cell";
import { Button, Trouble } from "./parts";

const shown = cell<{ dialog: ReactNode; key: number } | null>(null);
let lastKey = 0;

export const openDialog = (dialog: ReactNode) => shown.set({ dialog, key: ++lastKey });
export const closeDialog = () => shown.set(null);
export const isDialogOpen = () => shown.get() !== null;

export function DialogHost() {
  const current = shown.useValue();
  return current && <div key={current.key}>{current.dialog}</div>;
}

export function Modal({ label, className, children }: { label: string; className?: string; children: ReactNode }) {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => {
    const before = document.activeElement;
    dialog.current?.showModal();
    dialog.current?.querySelector<HTMLElement>("input:not([readonly], [type=checkbox]), textarea")?.focus();
    return () => {
      if (before instanceof HTMLElement) before.focus();
    };
  }, []);
  return (
    <dialog ref={dialog} aria-label={label} className={className} onCancel={closeDialog}>
      {children}
    </dialog>
  );
}

/** The button that opened a form often goes with what the form did, and the keys would then reach nothing. */
function returnToList() {
  if (!isDialogOpen() && !document.activeElement?.matches("input, textarea"))
    document.querySelector<HTMLElement>(".picklist")?.focus();
}

interface FormProps {
  title: string;
  action: string;
  dismiss?: string;
  danger?: boolean;
  wide?: boolean;
  disabled?: boolean;
  /** The dialog closes when this succeeds, and shows the error when it does not. */
  onSubmit: (field: (name: string) => string) => unknown;
  children: ReactNode;
}

export function FormDialog({
  title,
  action,
  dismiss = "Cancel",
  danger,
  wide,
  disabled,
  onSubmit,
  children,
}: FormProps) {
  const [busy, setBusy] = useState(false);
  const [problem, setProblem] = useState<Problem | null>(null);
  async function submit(form: HTMLFormElement) {
    const [data, self] = [new FormData(form), shown.get()];
    setBusy(true);
    try {
      for (const { name, value } of form.querySelectorAll<HTMLInputElement>("[data-path]"))
        data.set(name, await call("full_path", { typed: value }));
      await onSubmit((name) => String(data.get(name) ?? ""));
      refresh();
      if (shown.get() === self) closeDialog();
      setTimeout(returnToList);
    } catch (thrown) {
      setProblem(asProblem(thrown));
    }
    setBusy(false);
  }
  return (
    <Modal label={title} className={wide ? "wide" : undefined}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          submit(event.currentTarget);
        }}
      >
        <h2>{title}</h2>
        {children}
        <Trouble problem={problem} />
        <div className="buttons">
          <Button onClick={closeDialog}>{dismiss}</Button>
          <Button type="submit" kind={danger ? "danger" : "primary"} disabled={busy || disabled}>
            {busy ? "Working…" : action}
          </Button>
        </div>
      </form>
    </Modal>
  );
}

/** A dialog that only tells. `actions` stand beside Close. */
export function Sheet({ title, actions, children }: { title: string; actions?: ReactNode; children: ReactNode }) {
  return (
    <Modal label={title} className="wide">
      <form>
        <h2 className="loose">{title}</h2>
        {children}
        <div className="buttons">
          <Button onClick={closeDialog}>Close</Button>
          {actions}
        </div>
      </form>
    </Modal>
  );
}
