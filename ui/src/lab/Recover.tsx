// Recovering a whole archive that a logger re-encoded.

import { useCall } from "../bridge/queries";
import type { RecoveryReport } from "../generated";
import { closeDialog, FormDialog, openDialog } from "../kit/Dialog";
import { count, deliveries, dotted, entries, number } from "../kit/format";
import { Totals } from "../kit/Tiles";
import { search } from "../shell/route";
import { attempt, track } from "../shell/Tasks";

export const openRecover = (query: string) => openDialog(<Confirm query={query} />);

function Confirm({ query }: { query: string }) {
  const total = useCall("count", { query: `${query} sig:mismatch` }).data;
  function start() {
    closeDialog();
    attempt(async () => openDialog(<Outcome {...(await track("Recovering", "recover", { query }))} />));
  }
  return (
    <FormDialog
      title={`Recover ${total === undefined ? "mismatches" : count(total, "mismatch", "mismatches")}`}
      action="Recover"
      onSubmit={start}
    >
      <p>
        Wherever a matching HMAC proves the signed bytes, they are kept as a new delivery and judged like any other. The
        captures stay as they are, linked to them.
      </p>
    </FormDialog>
  );
}

function Outcome(report: RecoveryReport) {
  const totals = {
    recovered: report.recovered,
    "kept before": report.already_kept,
    "key at fault": report.key_at_fault,
    unexplained: report.unexplained,
  };
  return (
    <FormDialog
      title={`${report.cancelled ? "Stopped after recovering" : "Recovered"} ${deliveries(report.recovered)}`}
      action={report.recovered > 0 ? "Show them" : "Show the mismatches"}
      dismiss="Close"
      wide
      onSubmit={() => search(report.recovered > 0 ? `import:${report.import}` : "sig:mismatch")}
    >
      <Totals totals={totals} />
      <p className="quiet">
        {dotted(...entries(report.causes).map(([cause, total]) => `${number(total)} ${cause.replace("_", " ")}`))}
      </p>
    </FormDialog>
  );
}
