//! The index that finds deliveries by an id, a name or an address.
//!
//! An entry is one integer: the high bits of the delivery's number, a 32-bit hash of the term, and the number's low
//! bits. New entries thus fall among those of the last 16,384 deliveries, which keeps the cost of a write flat as the
//! workspace grows, and a lookup takes one probe for each 16,384. Hashes collide, so callers check what they find.

use hookproof_core::{DeliveryId, card::Card, digest::Digest};

use crate::{Result, Store, Writer};

const LOW_BITS: u32 = 14;
const LOW: i64 = (1 << LOW_BITS) - 1;

/// Blind to case and to a leading `#`. A composite id is found by its first part.
pub fn hash(term: &str) -> u32 {
    let term = term.trim_start_matches('#').split(':').next().unwrap_or_default();
    u32::from_le_bytes(Digest::of(term.to_ascii_lowercase().as_bytes()).prefix())
}

fn entry(delivery: DeliveryId, hash: u32) -> i64 {
    (delivery >> LOW_BITS) << (32 + LOW_BITS) | i64::from(hash) << LOW_BITS | delivery & LOW
}

pub fn entries(card: &Card, email: Option<u32>) -> impl Iterator<Item = i64> {
    let objects = [&card.object, &card.parent].into_iter().flatten().map(|object| &object.id);
    let texts = [&card.webhook_id, &card.event_id, &card.reference, &card.label].into_iter().flatten();
    texts.chain(objects).map(|term| hash(term)).chain(email).map(|hash| entry(card.id, hash))
}

impl Store {
    /// The judged deliveries that may have this term.
    pub(crate) fn deliveries_with(&self, term: &str) -> Result<Vec<DeliveryId>> {
        let (hash, mut found) = (hash(term), Vec::new());
        for high in (0..=self.last_delivery()?).step_by(1 << LOW_BITS) {
            let range = [entry(high, hash), entry(high | LOW, hash)];
            let delivery = |row: &rusqlite::Row| Ok(high | row.get::<_, i64>(0)? & LOW);
            found.extend(self.all("SELECT packed FROM term WHERE packed BETWEEN ? AND ?", range, delivery)?);
        }
        Ok(found)
    }
}

impl Writer<'_> {
    pub(crate) fn remove_terms(&self, ids: &[DeliveryId]) -> Result<()> {
        let sql =
            "DELETE FROM term WHERE packed BETWEEN ? AND ? AND packed & ? IN (SELECT value & ?3 FROM json_each(?))";
        for block in ids.chunk_by(|a, b| a >> LOW_BITS == b >> LOW_BITS) {
            self.run(
                sql,
                rusqlite::params![
                    entry(block[0] & !LOW, 0),
                    entry(block[0] | LOW, u32::MAX),
                    LOW,
                    crate::values::json(&block)
                ],
            )?;
        }
        Ok(())
    }

    pub(crate) fn add_terms(&self, mut entries: Vec<i64>) -> Result<()> {
        entries.sort_unstable();
        let sql = "INSERT OR IGNORE INTO term SELECT value FROM json_each(?)";
        self.run(sql, [crate::values::json(&entries)]).map(drop)
    }
}
