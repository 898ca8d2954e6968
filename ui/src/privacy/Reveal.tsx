import { Eye, EyeOff } from "lucide-react";
import { call } from "../bridge/call";
import { refreshAll, useCall } from "../bridge/queries";
import { Button } from "../kit/parts";
import { attempt } from "../shell/Tasks";

export function RevealButton({ revealed, onClick }: { revealed?: boolean; onClick: () => void }) {
  const Icon = revealed ? EyeOff : Eye;
  return (
    <Button
      kind="small"
      title={revealed ? undefined : "Show names, addresses and other personal values. This is audited."}
      onClick={onClick}
    >
      <Icon size={13} aria-hidden /> {revealed ? "Mask" : "Reveal"}
    </Button>
  );
}

/** Shows or masks the personal values of these deliveries. */
export function Reveal({ ids }: { ids: number[] }) {
  const revealed = useCall("is_revealed", { ids }, { keep: true }).data;
  const toggle = () => attempt(() => (revealed ? call("conceal", {}) : call("reveal", { ids })).then(refreshAll));
  return <RevealButton revealed={revealed} onClick={toggle} />;
}
