// A card's attempts at reaching an app, and the card as a curl command.

import { call } from "../bridge/call";
import type { Answer, CardDetail, Purpose } from "../generated";
import { Badge } from "../kit/Badge";
import { FormDialog, openDialog } from "../kit/Dialog";
import { inFull, number } from "../kit/format";
import { Notice, Table } from "../kit/parts";
import { RECEPTIONS, VERDICTS } from "../kit/vocabulary";
import { tell } from "../shell/Tasks";
import { AppField } from "./TargetFields";

const PURPOSES: Record<Purpose, string> = {
  forward: "Forwarded",
  pass_through: "Passed through",
  batch: "Batch",
  by_hand: "By hand",
};

export function answerLook(answer: Answer | null) {
  const look = RECEPTIONS[answer?.result ?? "unknown"];
  return answer?.status ? { ...look, label: String(answer.status) } : look;
}

export const AnswerBadge = ({ answer }: { answer: Answer | null }) => <Badge look={answerLook(answer)} />;

export function LastSend({ card }: { card: CardDetail }) {
  const last = card.sends.at(-1);
  if (!last?.answer || !(last.disagreement || last.purpose === "pass_through")) return null;
  return (
    <Notice tone={last.disagreement ? "bad" : "plain"}>
      Hookproof's verdict <Badge look={VERDICTS[card.signature.verdict]} /> Your app's reply{" "}
      <AnswerBadge answer={last.answer} /> {last.disagreement}
    </Notice>
  );
}

export function Sends({ card }: { card: CardDetail }) {
  return (
    <Table titles={["When", "To", "Answer", "Took", "Reply"]}>
      {card.sends.map(({ at, purpose, batch, target, answer }) => (
        <tr key={at}>
          <td className="tight">{inFull(at)}</td>
          <td className="loose">
            {PURPOSES[purpose]} {batch} <span className="quiet">{target}</span>
          </td>
          <td>
            <AnswerBadge answer={answer} />
          </td>
          <td className="tight">{answer && `${number(Math.round(answer.micros / 1000))} ms`}</td>
          <td>
            <pre className="mono error">{answer?.reply ?? "No answer is recorded."}</pre>
          </td>
        </tr>
      ))}
    </Table>
  );
}

export function openCurl(id: number) {
  async function copy(url: string) {
    await call("copy_as_curl", { id, url });
    tell("Copied. Paste it in a shell to post the exact bytes.");
  }
  openDialog(
    <FormDialog title={`Copy delivery ${id} as curl`} action="Copy" onSubmit={(field) => copy(field("url"))}>
      <p>The command holds the body and its signature, so copying it is recorded in the audit log.</p>
      <AppField />
    </FormDialog>,
  );
}
