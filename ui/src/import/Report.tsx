import type { ImportReport } from "../generated";
import { Badge } from "../kit/Badge";
import { closeDialog, Modal } from "../kit/Dialog";
import { count, deliveries, dotted, entries, number } from "../kit/format";
import { Button, Notice, Table } from "../kit/parts";
import { STATES } from "../kit/vocabulary";
import { search } from "../shell/route";

export function Report({ report }: { report: ImportReport }) {
  const title = `${report.cancelled ? "Stopped after importing" : "Imported"} ${deliveries(report.imported)}`;
  const others = dotted(
    report.already_present > 0 && `${number(report.already_present)} already present`,
    report.rejected > 0 && `${number(report.rejected)} rejected`,
    report.ignored > 0 && count(report.ignored, "entry was not a delivery", "entries were not deliveries"),
    report.cancelled && "Import the same files again to go on from here",
  );
  function show(query: string) {
    search(query);
    closeDialog();
  }
  return (
    <Modal label={title} className="wide">
      <form>
        <h2>{title}</h2>
        {others && <p className="quiet">{others}</p>}
        {report.imported > 0 && (
          <div className="tiles">
            {entries(report.states).map(([state, total]) => (
              <button
                key={state}
                type="button"
                className="panel"
                onClick={() => show(`import:${report.import} state:${state}`)}
              >
                <b>{number(total)}</b>
                <Badge look={STATES[state]} />
              </button>
            ))}
          </div>
        )}
        {report.warnings.map((warning) => (
          <Notice key={warning} tone="wary">
            {warning}
          </Notice>
        ))}
        {report.rejected > 0 && (
          <div style={{ maxHeight: 240, overflow: "auto" }}>
            <Table titles={["File", "Line", "Why it was rejected"]}>
              {report.rejections.map(({ file, line, reason }) => (
                <tr key={`${file}:${line}:${reason}`}>
                  <td title={file}>{file.split(/[/\\]/).at(-1)}</td>
                  <td className="tight">{number(line)}</td>
                  <td className="loose">{reason}</td>
                </tr>
              ))}
            </Table>
          </div>
        )}
        <div className="buttons">
          <Button onClick={closeDialog}>Close</Button>
          {report.imported > 0 && (
            <Button kind="primary" onClick={() => show(`import:${report.import}`)}>
              Show them
            </Button>
          )}
        </div>
      </form>
    </Modal>
  );
}
