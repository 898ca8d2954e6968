import { MarkIcon } from "./Badge";
import type { Look } from "./vocabulary";

export interface StripStage {
  look: Look;
  reached: boolean;
  lines: string[];
}

export function Strip({ label, stages }: { label: string; stages: StripStage[] }) {
  return (
    <ol className="strip" aria-label={label}>
      {stages.map(({ look, reached, lines }) => (
        <li key={look.label} className={reached ? `reached ${look.tone}` : undefined}>
          <span>
            {reached && <MarkIcon mark={look.mark} />}
            {look.label}
          </span>
          {lines.map((line) => (
            <small key={line} title={line}>
              {line}
            </small>
          ))}
        </li>
      ))}
    </ol>
  );
}
