//! A card: what is known and what was decided about one delivery.

use serde::Serialize;
use ts_rs::TS;

use crate::{
    DeliveryId,
    attempt::Sent,
    capture::Outcome,
    dedup::DedupDecision,
    digest::{Digest, Token},
    failure::FailureClass,
    findings::Flag,
    payload::{ObjectRef, Payload},
    rules::Kind,
    signature::Verdict,
    state::State,
    time::Timestamp,
    version::{Candidate, VersionDecision},
};

#[derive(Clone, Debug, Serialize, TS)]
pub struct Card {
    pub id: DeliveryId,
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    pub state: State,
    pub shop: Option<String>,
    pub topic: Option<String>,
    pub webhook_id: Option<String>,
    pub event_id: Option<String>,
    pub received_at: Option<Timestamp>,
    pub triggered_at: Option<Timestamp>,
    /// When this workspace stored it.
    pub archived_at: Timestamp,
    /// Absent when the body was too large to keep.
    pub body_sha256: Option<Digest>,
    pub body_bytes: i64,
    pub payload: Payload,
    pub object: Option<ObjectRef>,
    pub parent: Option<ObjectRef>,
    pub label: Option<String>,
    pub outcome: Outcome,
    pub error: Option<String>,
    pub reply_status: Option<u16>,
    pub attempts: Option<u32>,
    pub signature: Signature,
    pub dedup: Dedup,
    pub version: Version,
    pub failure: Option<Failure>,
    pub flags: Vec<Flag>,
    /// Absent unless Hookproof has tried to forward or requeue it.
    pub sent: Option<Sent>,
    pub owner: Option<String>,
    /// A person's reason for resolving it.
    pub resolution: Option<String>,
    /// Why its bytes are no longer held.
    pub removal: Option<crate::privacy::Removal>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct Signature {
    pub verdict: Verdict,
    /// The label of the key that matched.
    pub key: Option<String>,
    #[serde(skip)]
    pub key_id: Option<i64>,
    /// That key has since been revoked.
    pub revoked: bool,
}

#[derive(Clone, Copy, Debug, Default, Serialize, TS)]
pub struct Dedup {
    pub decision: Option<DedupDecision>,
    /// The first delivery with this shop, topic and webhook id, if this is not it.
    pub original: Option<DeliveryId>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, TS)]
pub struct Version {
    pub decision: Option<VersionDecision>,
    pub kind: Option<Kind>,
    /// The version in this payload.
    pub updated_at: Option<Timestamp>,
    /// The delivery that the ledger held when this one was judged. Below zero, it is a confirmed finding.
    pub against: Option<DeliveryId>,
}

#[derive(Clone, Copy, Debug, Serialize, TS)]
pub struct Failure {
    pub class: FailureClass,
}

impl Card {
    /// What deduplication goes by: the shop, the topic and the webhook id.
    pub fn identity(&self) -> Option<Token> {
        Some(Digest::of_parts([self.shop.as_ref()?, self.topic.as_ref()?, self.webhook_id.as_ref()?]).prefix())
    }

    /// This delivery's bid to be what the ledger holds for its object.
    pub fn candidate(&self) -> Option<Candidate> {
        Some(Candidate {
            delivery: self.id,
            digest: self.body_sha256?,
            kind: self.version.kind?,
            version: self.version.updated_at,
            triggered_at: self.triggered_at,
        })
    }

    /// Its candidate, if the ledger has been given that. A duplicate's counts, since copies may claim different trigger
    /// times, and the ledger must not depend on which came first.
    pub fn posted(&self) -> Option<Candidate> {
        let is_copy = self.dedup.decision == Some(DedupDecision::Duplicate) && self.outcome != Outcome::Failed;
        self.candidate().filter(|_| self.version.decision.is_some() || is_copy)
    }

    pub fn failure_class(&self) -> Option<FailureClass> {
        self.failure.map(|failure| failure.class)
    }

    /// Whether it may speak for its shop: it is verified, and did not come to another tenant's address.
    pub fn is_genuine(&self) -> bool {
        self.signature.verdict.is_trusted()
            && !matches!(self.failure_class(), Some(FailureClass::WrongTenant | FailureClass::NoTenant))
    }

    /// Hookproof's own last error in sending it, or else the app's.
    pub fn last_error(&self) -> Option<&str> {
        self.sent.as_ref().and_then(|sent| sent.error.as_deref()).or(self.error.as_deref())
    }

    /// The app's attempts and Hookproof's own, if there is word of any.
    pub fn all_attempts(&self) -> Option<u32> {
        let captured = self.attempts.or((self.outcome == Outcome::Failed).then_some(1));
        [captured, self.sent.as_ref().map(|sent| sent.tries)].into_iter().flatten().reduce(u32::saturating_add)
    }

    /// What its sending is kept in order with: its parent, its object, or else its own copies.
    pub fn subject(&self) -> String {
        match (self.parent.as_ref().or(self.object.as_ref()), &self.webhook_id) {
            (Some(object), _) => format!("{}/{}", crate::rules::snake_case(&object.kind), object.id),
            (None, Some(webhook_id)) => webhook_id.clone(),
            (None, None) => self.id.to_string(),
        }
    }

    /// Where it stands in time: when it arrived or, if its source did not say, when it was stored.
    pub fn arrived_at(&self) -> Timestamp {
        self.received_at.unwrap_or(self.archived_at)
    }

    /// The object's type in words, or "object".
    pub fn noun(&self) -> String {
        self.object.as_ref().filter(|object| !object.kind.contains(['/', '.'])).map_or("object".into(), ObjectRef::noun)
    }
}
