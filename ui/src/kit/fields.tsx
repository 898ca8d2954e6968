// Form controls beyond a line of text.

import { open, save } from "@tauri-apps/plugin-dialog";
import { type ComponentProps, type ReactNode, useState } from "react";
import { useCall } from "../bridge/queries";
import { Button, Field } from "./parts";

interface SelectProps<Value> extends Omit<ComponentProps<"select">, "value" | "onChange"> {
  label: string;
  options: Partial<Record<Value & string, string>>;
  value?: Value;
  onChange?: (value: Value) => void;
  hint?: ReactNode;
}

export function Select<Value extends string>({ label, options, onChange, hint, ...rest }: SelectProps<Value>) {
  return (
    <label className="field">
      <span>{label}</span>
      <select {...rest} onChange={({ target }) => onChange?.(target.value as Value)}>
        {Object.entries<string | undefined>(options).map(([value, text]) => (
          <option key={value} value={value}>
            {text}
          </option>
        ))}
      </select>
      {hint && <small>{hint}</small>}
    </label>
  );
}

interface CheckProps extends Omit<ComponentProps<"input">, "onChange"> {
  onChange?: (checked: boolean) => void;
}

export function Check({ children, onChange, ...rest }: CheckProps) {
  return (
    <label className="check">
      <input type="checkbox" {...rest} onChange={({ target }) => onChange?.(target.checked)} />
      <span>{children}</span>
    </label>
  );
}

export function Reason({ optional }: { optional?: boolean }) {
  const actor = useCall("actor", {}).data;
  const hint = actor && `Recorded with the time, under the name ${actor}.`;
  return <Field label="Reason" name="reason" required={!optional} hint={hint} />;
}

interface PathProps {
  label: string;
  name: string;
  /** `newFolder` and `newFile` are made under `suggestion`. */
  kind: "file" | "folder" | "newFile" | "newFolder";
  suggestion?: string;
  hint?: ReactNode;
}

/** A path that can be typed, or picked in the system's dialog. */
export function PathField({ label, name, kind, suggestion, hint }: PathProps) {
  const [path, setPath] = useState("");
  async function pick() {
    const picked =
      kind === "newFile"
        ? await save({ title: label, defaultPath: suggestion })
        : await open({ title: label, directory: kind !== "file" });
    if (picked) setPath(kind === "newFolder" ? `${picked}/${suggestion}` : picked);
  }
  return (
    <div className="fields">
      <Field
        label={label}
        name={name}
        data-path
        required
        value={path}
        hint={hint}
        onChange={({ target }) => setPath(target.value)}
      />
      <Button onClick={pick}>Choose…</Button>
    </div>
  );
}
