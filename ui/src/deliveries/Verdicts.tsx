// The three verdicts, each one sentence with its evidence beneath.

import { RefreshCw } from "lucide-react";
import type { ReactNode } from "react";
import { useCall } from "../bridge/queries";
import type { CardDetail } from "../generated";
import { openVouch } from "../import/Vouch";
import { Badge } from "../kit/Badge";
import { closeDialog, Modal, openDialog } from "../kit/Dialog";
import { moment } from "../kit/format";
import { Button, Loaded, Pairs, Table } from "../kit/parts";
import { DEDUP, KEYS, type Look, NOT_REACHED, VERDICTS, VERSIONS } from "../kit/vocabulary";
import { examine } from "../lab/Lab";
import { openAddKey } from "../settings/Keys";
import { DeliveryLink } from "./Evidence";

function Verdict({
  title,
  look,
  sentence,
  children,
}: {
  title: string;
  look: Look;
  sentence: string;
  children: ReactNode;
}) {
  return (
    <section className="panel" aria-label={title}>
      <div className="bar">
        <b>{title}</b>
        <Badge look={look} />
      </div>
      <p className="loose">{sentence}</p>
      {children}
    </section>
  );
}

const Facts = ({ facts }: { facts: Record<string, ReactNode> }) => <Pairs className="facts mono" pairs={facts} />;

function versionOf(time: string | null) {
  return time ? <time title={time}>{moment(time)}</time> : "none";
}

export function Verdicts({ card }: { card: CardDetail }) {
  const { signature, dedup, version, sentences, copies, held, origin } = card;
  const recomputed = useCall("recompute", { id: card.id }, { enabled: !card.damaged && !card.removal }).data;
  const trial = recomputed?.keys[0];
  const revoked: Look = { ...KEYS.revoked, label: "Key revoked" };
  return (
    <div className="verdicts">
      <Verdict
        title="Signature"
        look={signature.revoked ? revoked : VERDICTS[signature.verdict]}
        sentence={sentences.signature}
      >
        <Facts facts={{ header: recomputed?.header, computed: trial?.computed ?? trial?.problem }} />
        <div className="links">
          {trial && (
            <Button kind="link" onClick={() => openDialog(<Recompute id={card.id} />)}>
              Recompute
            </Button>
          )}
          {signature.verdict === "valid" && (
            <Button kind="link" onClick={() => examine({ delivery: card.id })}>
              Explain my app's digest
            </Button>
          )}
          {(signature.verdict === "no_key" || signature.verdict === "mismatch") && (
            <Button kind="link" onClick={openAddKey}>
              Add a key
            </Button>
          )}
          {origin && ["missing", "no_key", "not_applicable"].includes(signature.verdict) && (
            <Button kind="link" onClick={() => openVouch(origin.import)}>
              Vouch for its import
            </Button>
          )}
        </div>
      </Verdict>
      <Verdict
        title="Duplicate check"
        look={dedup.decision ? DEDUP[dedup.decision] : NOT_REACHED}
        sentence={sentences.dedup}
      >
        <Facts
          facts={{
            webhook: card.webhook_id,
            "first seen": copies && moment(copies.first_seen),
            "last retry": copies?.last_retry && moment(copies.last_retry),
            original: dedup.original && <DeliveryLink id={dedup.original} />,
          }}
        />
      </Verdict>
      <Verdict
        title="Version"
        look={version.decision ? VERSIONS[version.decision] : NOT_REACHED}
        sentence={sentences.version}
      >
        <Facts
          facts={{
            this: card.object && versionOf(version.updated_at ?? card.triggered_at),
            ledger: held && versionOf(held.version),
            from: held && (held.delivery === null ? held.source : <DeliveryLink id={held.delivery} />),
          }}
        />
      </Verdict>
    </div>
  );
}

function Recompute({ id }: { id: number }) {
  const recomputed = useCall("recompute", { id });
  return (
    <Modal label="Signature" className="wide">
      <form>
        <h2>The HMAC of the stored bytes</h2>
        <Loaded query={recomputed}>
          {({ header, keys }) => (
            <Table titles={["From", "HMAC-SHA256, in base64", "Result"]}>
              <tr>
                <td>The header</td>
                <td className="mono loose">{header ?? "none"}</td>
                <td />
              </tr>
              {keys.map(({ label, status, computed, matches, problem }) => (
                <tr key={label}>
                  <td>
                    Key “{label}” {status !== "live" && <Badge look={KEYS[status]} />}
                  </td>
                  <td className="mono loose">{computed ?? problem}</td>
                  <td>
                    {computed && (
                      <Badge
                        look={
                          matches ? { ...VERDICTS.valid, label: "Matches" } : { ...VERDICTS.mismatch, label: "Differs" }
                        }
                      />
                    )}
                  </td>
                </tr>
              ))}
            </Table>
          )}
        </Loaded>
        <p className="quiet">
          Computed at {moment(new Date(recomputed.dataUpdatedAt).toISOString())}. A computed digest is a valid signature
          for this body, so keep it out of tickets and logs.
        </p>
        <div className="buttons">
          <Button onClick={() => recomputed.refetch()}>
            <RefreshCw size={13} aria-hidden /> Compute again
          </Button>
          <Button kind="primary" onClick={closeDialog}>
            Close
          </Button>
        </div>
      </form>
    </Modal>
  );
}
