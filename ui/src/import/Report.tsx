import type { ImportReport } from "../generated";
import { closeDialog, Modal } from "../kit/Dialog";
import { count, deliveries, dotted, number } from "../kit/format";
import { Button, Notice, Table, Warnings } from "../kit/parts";
import { Tiles } from "../kit/Tiles";
import { STATES } from "../kit/vocabulary";
import { openRecover } from "../lab/Recover";
import { search } from "../shell/route";
import { openVouch } from "./Vouch";

export function Report({ report }: { report: ImportReport }) {
  const title = `${report.cancelled ? "Stopped after importing" : "Imported"} ${deliveries(report.imported)}`;
  const others = dotted(
    Object.keys(report.read_as).length > 0 && `Read as ${Object.keys(report.read_as).join("; ")}`,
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
          <Tiles
            counts={report.states}
            looks={STATES}
            onChoose={(state) => show(`import:${report.import} state:${state}`)}
          />
        )}
        <Warnings warnings={report.warnings} />
        {report.mismatched > 0 && (
          <Notice tone="plain">
            {count(report.mismatched, "signature does", "signatures do")} not match. If a logger changed the bodies, the
            lab can{" "}
            <Button kind="link" onClick={() => openRecover(`import:${report.import}`)}>
              recover the signed bytes
            </Button>
            .
          </Notice>
        )}
        {report.unverifiable > 0 && (
          <Notice tone="plain">
            {count(report.unverifiable, "has", "have")} no signature, or no key here. If you know where they came from,
            you can{" "}
            <Button kind="link" onClick={() => openVouch(report.import)}>
              vouch for this import
            </Button>
            .
          </Notice>
        )}
        {report.rejected > 0 && (
          <div className="bounded">
            <Table titles={["File", "Line", "Why it was rejected"]}>
              {report.rejections.map(({ file, line, reason }) => (
                <tr key={`${file}:${line}:${reason}`}>
                  <td title={file}>{file.split(/[/\\]/).at(-1)}</td>
                  <td className="tight">{line > 0 && number(line)}</td>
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
