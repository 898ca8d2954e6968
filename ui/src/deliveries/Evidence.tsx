// The card's plain tables: headers, copies and history.

import type { CardDetail } from "../generated";
import { Badge } from "../kit/Badge";
import { dotted, inFull } from "../kit/format";
import { Button, Table } from "../kit/parts";
import { DEDUP, STATES } from "../kit/vocabulary";
import { showDelivery } from "../shell/route";

export function DeliveryLink({ id }: { id: number }) {
  return (
    <Button kind="link" onClick={() => showDelivery(id)}>
      delivery {id}
    </Button>
  );
}

export function Headers({ card }: { card: CardDetail }) {
  return (
    <>
      {card.url && <code className="quiet loose">POST {card.url}</code>}
      {card.envelope.map(({ form, fields }) => (
        <code key={form + fields} className="quiet loose">
          {dotted(`In ${form}`, ...fields.map((field) => field.join(" ")))}
        </code>
      ))}
      <Table titles={["Header", "Value"]}>
        {card.headers.map(({ name, value }, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: headers can repeat
          <tr key={index}>
            <td className="mono tight">{name}</td>
            <td className={value === null ? "quiet" : "mono loose"}>{value ?? "Its value is not kept."}</td>
          </tr>
        ))}
      </Table>
    </>
  );
}

export function Copies({ card }: { card: CardDetail }) {
  return (
    <Table titles={["Arrived", "Copy", "Check", "In your app", "State"]}>
      {card.copies?.cards.map((copy) => (
        <tr key={copy.id} aria-current={copy.id === card.id}>
          <td className="tight">{inFull(copy.received_at ?? copy.archived_at)}</td>
          <td className="tight">
            <DeliveryLink id={copy.id} />
          </td>
          <td>{copy.dedup.decision && <Badge look={DEDUP[copy.dedup.decision]} />}</td>
          <td className="loose">{copy.error?.slice(0, 120) ?? copy.outcome}</td>
          <td>
            <Badge look={STATES[copy.state]} />
          </td>
        </tr>
      ))}
    </Table>
  );
}

export function History({ card }: { card: CardDetail }) {
  return (
    <Table titles={["When", "State", "Why"]}>
      {card.history.map(({ at, state, reason }) => (
        <tr key={`${at} ${state} ${reason}`}>
          <td className="tight" title={at}>
            {inFull(at)}
          </td>
          <td>
            <Badge look={STATES[state]} />
          </td>
          <td className="loose">{reason}</td>
        </tr>
      ))}
    </Table>
  );
}
