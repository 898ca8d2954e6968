//! What an exported folder says of itself.

use std::collections::BTreeMap;

use hookproof_core::{
    DeliveryId, card::Card, digest::Digest, effects::EffectStatus, review::Ground, signature::Verdict, time::Timestamp,
};
use hookproof_store::{
    batches::{Approval, BatchItem, ItemStatus},
    runs::Run,
};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub const FORMAT: u32 = 1;
pub const MANIFEST: &str = "manifest.json";
pub const DELIVERIES: &str = "deliveries.jsonl";
pub const RESULTS: &str = "results.jsonl";

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    pub format: u32,
    pub batch: i64,
    pub run: Run,
    pub approval: Approval,
    pub exported_by: String,
    pub exported_at: Timestamp,
    pub deliveries_sha256: String,
    /// The digest of each file that is meant for a queue.
    pub files: BTreeMap<String, String>,
    pub unresolved: usize,
    pub items: Vec<Listed>,
}

/// The batch's digest. It covers all that the manifest says, and not how it is spaced.
pub fn digest(manifest: &serde_json::Value) -> String {
    Digest::of(manifest.to_string().as_bytes()).to_string()
}

/// An item of the manifest or of the unresolved list.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Listed {
    pub delivery: DeliveryId,
    /// Names the item in a queue and in a result file.
    pub key: String,
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    pub shop: Option<String>,
    pub topic: Option<String>,
    /// Items of one shop that share this are sent one at a time.
    pub subject: String,
    pub webhook_id: Option<String>,
    pub body_sha256: Option<String>,
    pub body_bytes: i64,
    /// Of its line in `deliveries.jsonl`.
    pub record_sha256: Option<String>,
    pub signature: Verdict,
    pub status: ItemStatus,
    pub ground: Ground,
    pub reason: String,
    pub last_error: Option<String>,
    pub effects: Option<EffectStatus>,
    pub waiver: Option<String>,
}

/// Its last part ties it to one approval in one workspace.
pub fn key(batch: i64, approval: &Approval, card: &Card) -> String {
    let tie = Digest::of_parts([&approval.at.0.to_le_bytes()[..], &card.identity().unwrap_or_default()]);
    format!("hp{batch}-{}-{}", card.id, tie.short())
}

/// The batch and the delivery that a key names.
pub fn parse_key(key: &str) -> Option<(i64, DeliveryId)> {
    let mut parts = key.strip_prefix("hp")?.split('-');
    Some((parts.next()?.parse().ok()?, parts.next()?.parse().ok()?))
}

impl Listed {
    /// With why it is unresolved as its reason.
    pub fn explained(self) -> Self {
        let reason = match (self.status, &self.last_error) {
            (ItemStatus::Approved, _) => "not sent yet".into(),
            (ItemStatus::FailedAgain | ItemStatus::Unknown, Some(error)) => error.clone(),
            _ => self.reason,
        };
        Self { reason, ..self }
    }

    pub fn new(batch: i64, approval: &Approval, card: Card, item: BatchItem) -> Self {
        let (key, subject, last_error) =
            (key(batch, approval, &card), card.subject(), card.last_error().map(String::from));
        let Card { reference, shop, topic, webhook_id, body_sha256, body_bytes, signature, .. } = card;
        let BatchItem { delivery, status, ground, reason, effects, waiver, .. } = item;
        Self {
            delivery,
            key,
            reference,
            shop,
            topic,
            subject,
            webhook_id,
            body_sha256: body_sha256.map(|digest| digest.to_string()),
            body_bytes,
            record_sha256: None,
            signature: signature.verdict,
            status,
            ground,
            reason,
            last_error,
            effects,
            waiver,
        }
    }
}
