// A secret, and the choice of where it is kept.

import { useState } from "react";
import { useCall } from "../bridge/queries";
import type { KeyHome, TypedSecret } from "../generated";
import { Choice, Field, Notice } from "../kit/parts";

const HOMES: Record<KeyHome, string> = {
  keychain: "System keychain",
  environment: "Environment variable",
  memory: "Memory, until exit",
  demo: "Built in, for the demo",
};

export const Home = ({ home, place }: { home: KeyHome; place: string }) =>
  home === "environment" ? <code>${place}</code> : HOMES[home];

export function secretOf(field: (name: string) => string): TypedSecret {
  const home = field("home") as TypedSecret["home"];
  return home === "environment" ? { home, variable: field("variable") } : { home, secret: field("secret") };
}

export function SecretFields({ label, variable, hint }: { label: string; variable: string; hint?: string }) {
  const hasKeychain = useCall("has_keychain", {}).data;
  const [chosen, setHome] = useState<TypedSecret["home"]>();
  if (hasKeychain === undefined) return null;
  const homes: TypedSecret["home"][] = hasKeychain ? ["keychain", "environment", "memory"] : ["memory", "environment"];
  const home = chosen ?? homes[0] ?? "memory";
  return (
    <>
      {!hasKeychain && (
        <Notice tone="wary">
          No keychain is available on this system, and Hookproof never writes a secret to a file. Hold it in memory, or
          name a variable.
        </Notice>
      )}
      <Choice
        kind="segments"
        label="Kept in"
        options={homes.map((one) => [one, HOMES[one]])}
        value={home}
        onChange={setHome}
      />
      <input type="hidden" name="home" value={home} readOnly />
      {home === "environment" ? (
        <Field
          key="variable"
          label="Variable"
          name="variable"
          required
          placeholder={variable}
          hint="Only its name is stored. Set it before Hookproof starts."
        />
      ) : (
        <Field key="secret" label={label} name="secret" type="password" required hint={hint} />
      )}
    </>
  );
}
