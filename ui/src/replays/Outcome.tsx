// What the sandbox made of one delivery: its standing, its planned effects and its diff.

import type { ReactNode } from "react";
import { DeliveryLink } from "../deliveries/Evidence";
import { DiffPane } from "../diff/DiffPane";
import type { RunLine } from "../generated";
import { Badge } from "../kit/Badge";
import { capital } from "../kit/format";
import { DEDUP, EFFECTS, type Look, VERSIONS } from "../kit/vocabulary";

interface Props {
  line: RunLine;
  look: Look;
  reason: string;
  children?: ReactNode;
}

export function Outcome({ line, look, reason, children }: Props) {
  const { dedup, version, effects } = line;
  const applies = version.decision === "applied";
  return (
    <>
      <section className="panel" aria-label="Outcome">
        <div className="bar">
          <h2 className="loose">
            {line.topic} <span className="quiet">{line.label ?? line.object?.id}</span>
          </h2>
          <div className="buttons">
            {dedup.decision && <Badge look={DEDUP[dedup.decision]} />}
            {version.decision && (
              <Badge look={applies ? { ...VERSIONS.applied, label: "Applies" } : VERSIONS[version.decision]} />
            )}
            <DeliveryLink id={line.id} />
          </div>
        </div>
        <div className="bar">
          <p className="loose">
            <Badge look={look} /> {capital(reason)}.
          </p>
          {children}
        </div>
        {effects.length > 0 && <b>What the app does for this topic, by your rules</b>}
        {effects.map(({ name, does, status, why }) => (
          <p key={name}>
            {does} <Badge look={EFFECTS[status]} /> <span className="quiet">{why}</span>
          </p>
        ))}
      </section>
      {version.decision && line.object && (
        <div className="sheet">
          <DiffPane
            before={version.against}
            after={line.id}
            titles={[
              version.against === null ? "Before (unknown)" : "Before",
              applies ? "After replay" : "This delivery (not applied)",
            ]}
          />
        </div>
      )}
    </>
  );
}
