import { ArrowUpRight, Check, CircleHelp, Clock, Minus, Redo, TriangleAlert, X } from "lucide-react";
import type { Look, Mark } from "./vocabulary";

const ICONS = {
  check: Check,
  cross: X,
  skip: Redo,
  alert: TriangleAlert,
  question: CircleHelp,
  wait: Clock,
  pause: Minus,
  out: ArrowUpRight,
};

export function MarkIcon({ mark }: { mark: Mark }) {
  const Icon = ICONS[mark];
  return <Icon size={12} strokeWidth={2.75} aria-hidden />;
}

export function Badge({ look }: { look: Look }) {
  return (
    <span className={`badge ${look.tone}`}>
      <MarkIcon mark={look.mark} />
      {look.label}
    </span>
  );
}
