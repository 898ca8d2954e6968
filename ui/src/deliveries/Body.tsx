import { useCall } from "../bridge/queries";
import type { CardDetail } from "../generated";
import { Code } from "../kit/Code";
import { cell } from "../kit/cell";
import { count } from "../kit/format";
import { Choice, Empty, Loaded, Notice } from "../kit/parts";
import { Scroller } from "../kit/Rows";
import { Reveal } from "../privacy/Reveal";

type Form = "pretty" | "raw" | "hex";

const FORMS: [Form, string][] = [
  ["pretty", "Pretty"],
  ["raw", "Raw"],
  ["hex", "Hex"],
];
export const chosenForm = cell<Form>("pretty");
const BYTES_IN_ROW = 16;
const ROWS_IN_BLOCK = 512;

export function Body({ card }: { card: CardDetail }) {
  const form = chosenForm.useValue();
  if (card.removal)
    return (
      <Empty title={`The body has been ${card.removal}`}>
        <code className="loose">sha256 {card.body_sha256}</code>
      </Empty>
    );
  if (card.body_sha256 === null) return <Empty title="The body was too large to keep" />;
  if (card.body_bytes === 0) return <Empty title="The body is empty" />;
  return (
    <>
      <div className="bar">
        <Choice kind="segments" label="Form" options={FORMS} value={form} onChange={chosenForm.set} />
        <code className="quiet digest" title={`SHA-256 ${card.body_sha256}`}>
          {count(card.body_bytes, "byte")} · sha256 {card.body_sha256}
        </code>
        <Reveal ids={[card.id]} />
      </div>
      {form === "hex" ? (
        <Scroller
          key={card.id}
          className="code mono"
          count={Math.ceil(card.body_bytes / BYTES_IN_ROW)}
          height={20}
          row={(row) => <HexLine id={card.id} row={row} />}
        />
      ) : (
        <Text id={card.id} pretty={form === "pretty"} />
      )}
    </>
  );
}

function Text({ id, pretty }: { id: number; pretty: boolean }) {
  return (
    <Loaded query={useCall("body_text", { id, pretty }, { keep: true })}>
      {(body) => (
        <>
          {body.lossy && <Notice tone="wary">Some bytes are not UTF-8, and show as �. Hex has each one.</Notice>}
          <Code label="Body" text={body.text} json={body.pretty} />
        </>
      )}
    </Loaded>
  );
}

function HexLine({ id, row }: { id: number; row: number }) {
  const place = row % ROWS_IN_BLOCK;
  const line = useCall("body_hex", { id, first_row: row - place, rows: ROWS_IN_BLOCK }).data?.[place];
  return (
    line && (
      <div className="hex">
        <span className="quiet">{line.offset.toString(16).padStart(8, "0")}</span>
        <span>{line.hex}</span>
        <span className="quiet">{line.text}</span>
      </div>
    )
  );
}
