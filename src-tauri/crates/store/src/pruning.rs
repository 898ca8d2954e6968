//! Dropping bodies to save room: which ones nothing needs, and how much they take. Their cards stay whole.

use std::collections::HashSet;

use hookproof_core::{DeliveryId, digest::Token, privacy::Removal, state::State, time::Timestamp, vocabulary::Word};
use rusqlite::params;

use crate::{Error, Result, Store, Writer, ledger, values::json};

impl Store {
    /// The deliveries from before `before` that ended well, and whose bodies nothing needs any more.
    pub fn prunable(&self, before: Timestamp) -> Result<Vec<DeliveryId>> {
        let mut held = HashSet::new();
        self.each("SELECT candidates FROM object WHERE candidates IS NOT NULL", [], |row| {
            held.extend(ledger::decode(row.get(0)?)?.0.iter().map(|candidate| candidate.delivery));
            Ok::<_, Error>(())
        })?;
        // What a failure is weighed against stays for as long as the failure is open.
        let sql = "SELECT d.id FROM delivery d WHERE d.at < ?1 AND d.state IN (?2, ?3) AND d.failure IS NULL AND d.outcome != 2
                   AND d.removal IS NULL AND d.id NOT IN (SELECT delivery FROM outbox UNION SELECT delivery FROM claim)
                   AND d.id NOT IN (SELECT delivery FROM about WHERE object IN (SELECT o.id FROM delivery f
                     JOIN object o ON (o.key, o.type, o.shop) = (f.object_id, f.object_type, f.shop)
                     WHERE f.unusual AND f.state IN (?4, ?5, ?6)))";
        let states =
            [State::Processed, State::Skipped, State::DeadLetter, State::Reconcile, State::Retrying].map(Word::code);
        let mut ids =
            self.all(sql, params![before.0, states[0], states[1], states[2], states[3], states[4]], |row| {
                Ok(row.get(0)?)
            })?;
        ids.retain(|id| !held.contains(id));
        ids.sort_unstable();
        Ok(ids)
    }

    /// The pruned deliveries whose customer has one of these marks.
    pub fn pruned_of(&self, marks: &HashSet<Token>) -> Result<HashSet<DeliveryId>> {
        let mut found = HashSet::new();
        self.each("SELECT delivery, customer FROM pruned", [], |row| {
            let (id, mark): (DeliveryId, Token) = row.try_into()?;
            found.extend(marks.contains(&mark).then_some(id));
            Ok::<_, Error>(())
        })?;
        Ok(found)
    }

    /// Each receipt that no key has verified and whose body is held, with the bytes that it takes.
    pub fn unverified_receipts(&self) -> Result<Vec<(DeliveryId, i64)>> {
        let sql = "SELECT d.id, length(c.sieve) + length(c.packed) + length(concat(d.webhook_id, d.event_id, d.label, d.object_id, d.parent_id))
                     + (SELECT coalesce(sum(length(text)), 0) FROM name WHERE id IN (d.shop, d.topic))
                   FROM delivery d JOIN content c ON c.delivery = d.id WHERE d.source IS NULL AND d.key IS NULL
                     AND d.id IN (SELECT id FROM delivery WHERE unusual AND state = ? UNION SELECT delivery FROM queue WHERE lane = 0)";
        self.all(sql, [State::Isolated.code()], |row| Ok(row.try_into()?))
    }

    /// The bytes that these deliveries' frames take.
    pub fn stored_bytes(&self, ids: &[DeliveryId]) -> Result<i64> {
        self.one(
            "SELECT coalesce(sum(length(sieve) + length(packed)), 0) FROM content WHERE delivery IN (SELECT value FROM json_each(?))",
            [json(&ids)],
        )
    }
}

impl Writer<'_> {
    /// Notes whose a delivery was, before its body is pruned.
    pub fn note_customer(&self, id: DeliveryId, mark: &Token) -> Result<()> {
        self.run("INSERT OR IGNORE INTO pruned VALUES (?, ?)", params![id, mark]).map(drop)
    }

    /// Drops the frames of deliveries. Their cards stay.
    pub fn remove_bodies(&self, ids: &[DeliveryId], why: Removal) -> Result<()> {
        self.set("removals", &(self.removals()? + 1))?;
        self.run("DELETE FROM content WHERE delivery IN (SELECT value FROM json_each(?))", [json(&ids)])?;
        self.run(
            "UPDATE delivery SET removal = ? WHERE id IN (SELECT value FROM json_each(?))",
            params![why.code(), json(&ids)],
        )
        .map(drop)
    }
}
