//! Deliveries going in, and their bytes coming out.

use hookproof_core::{
    DeliveryId, capture::Capture, card::Card, digest::Digest, inspect::Inspection, time::Timestamp, vocabulary::Word,
};
use rusqlite::{ToSql, params, params_from_iter};
use serde::Serialize;
use ts_rs::TS;

use crate::{
    Lane, Result, Store, Writer, pack,
    values::{code, id_value, nanos},
};

/// Where in an import a record stood.
#[derive(Clone, Copy)]
pub struct Place {
    pub source: i64,
    pub line: i64,
}

#[derive(Debug, Serialize, TS)]
pub struct Origin {
    pub import: i64,
    pub file: String,
    pub line: i64,
}

/// The columns that an inspection fills, in the order of [`Writer::with_findings`].
macro_rules! finding_columns {
    () => {
        "state, shop, signature, key, dedup, failure, flags, payload, kind, updated_at,
         object_type, object_id, parent_type, parent_id, label, api_version, address"
    };
}
pub(crate) use finding_columns;

impl Writer<'_> {
    pub fn begin_import(&self, at: Timestamp) -> Result<i64> {
        self.insert("INSERT INTO import (at) VALUES (?)", [at.0])
    }

    pub fn add_source(&self, import: i64, name: &str) -> Result<i64> {
        self.insert("INSERT INTO source (import, name) VALUES (?, ?)", params![import, name])
    }

    /// How many copies of this record have come from sources other than `source`, and the first of them.
    pub fn copies_elsewhere(&self, card: &Card, fingerprint: i64, source: i64) -> Result<Option<(u32, DeliveryId)>> {
        let sql =
            "SELECT sum(copies), min(delivery) FROM record WHERE received_at = ? AND fingerprint = ? AND source != ?";
        let record = [card.received_at.unwrap_or_default().0, fingerprint, source];
        Ok(self.first(sql, record, |row| Ok(Option::zip(row.get(0)?, row.get(1)?)))?.flatten())
    }

    pub fn note_record(&self, card: &Card, fingerprint: i64, source: i64, id: DeliveryId) -> Result<()> {
        let sql = "INSERT INTO record VALUES (?, ?, ?, 1, ?) ON CONFLICT DO UPDATE SET copies = copies + 1";
        self.run(sql, [card.received_at.unwrap_or_default().0, fingerprint, source, id]).map(drop)
    }

    /// Whether the link is new.
    pub fn link_recovery(&self, capture: DeliveryId, recovered: DeliveryId) -> Result<bool> {
        Ok(self.run("INSERT OR IGNORE INTO recovery VALUES (?, ?)", [capture, recovered])? > 0)
    }

    /// Runs a statement whose parameters are what an inspection found, and then `more`.
    pub(crate) fn with_findings(&self, sql: &str, inspection: &Inspection, more: &[&dyn ToSql]) -> Result<usize> {
        let card = &inspection.card;
        let if_verified =
            |text: &Option<String>| self.intern_some(text.as_deref().filter(|_| card.signature.verdict.is_trusted()));
        let findings = params![
            card.state.code(),
            self.intern_some(card.shop.as_deref())?,
            card.signature.verdict.code(),
            card.signature.key_id,
            code(card.dedup.decision),
            code(card.failure_class()),
            card.flags.iter().fold(0, |bits, flag| bits | 1 << flag.code()),
            card.payload.code(),
            code(card.version.kind),
            nanos(card.version.updated_at),
            self.intern_some(card.object.as_ref().map(|object| &*object.kind))?,
            card.object.as_ref().map(|object| &object.id),
            self.intern_some(card.parent.as_ref().map(|parent| &*parent.kind))?,
            card.parent.as_ref().map(|parent| &parent.id),
            card.label,
            if_verified(&inspection.api_version)?,
            if_verified(&inspection.address)?,
        ];
        self.run(sql, params_from_iter(findings.iter().chain(more)))
    }

    /// Stores a delivery and queues it to be judged. Without a `place` it is a live receipt.
    pub fn archive(&self, inspection: &Inspection, packed: &pack::Packed, place: Option<Place>) -> Result<DeliveryId> {
        let card = &inspection.card;
        let sql = concat!(
            "INSERT INTO delivery (",
            finding_columns!(),
            ", at, topic, outcome, dated, archived_at, triggered_at, webhook_id, event_id, body_sha256, body_bytes,
               ref, error, reply_status, attempts, source, line, removal, room)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?,
               x'000000000000')"
        );
        let captured = params![
            card.arrived_at().0,
            self.intern_some(card.topic.as_deref())?,
            card.outcome.code(),
            card.received_at.is_some(),
            card.archived_at.0,
            nanos(card.triggered_at),
            id_value(card.webhook_id.as_deref()),
            id_value(card.event_id.as_deref()),
            card.body_sha256.map(|digest| digest.0),
            card.body_bytes,
            card.reference,
            card.error,
            card.reply_status,
            card.attempts,
            place.map(|place| place.source),
            place.map(|place| place.line),
            code(card.removal),
        ];
        self.with_findings(sql, inspection, captured)?;
        let id = self.connection.last_insert_rowid();
        if card.removal.is_none() {
            self.run("INSERT INTO content VALUES (?, ?, ?)", params![id, packed.sieve, packed.frame])?;
        }
        self.enqueue(if place.is_some() { Lane::Imported } else { Lane::Live }, id, card, inspection.email.as_deref())?;
        Ok(id)
    }
}

impl Store {
    pub fn last_delivery(&self) -> Result<DeliveryId> {
        self.one("SELECT coalesce(max(id), 0) FROM delivery", [])
    }

    /// A delivery's frame, for [`pack::restore`]. Empty if it is missing.
    pub fn packed(&self, id: DeliveryId) -> Result<Vec<u8>> {
        let sql = "SELECT CAST(packed AS BLOB) FROM content WHERE delivery = ?";
        Ok(self.first(sql, [id], |row| Ok(row.get(0)?))?.unwrap_or_default())
    }

    /// A delivery as it was captured; nothing if the stored bytes do not match their digest.
    pub fn capture(&self, card: &Card) -> Result<Option<Capture>> {
        let is_whole = |capture: &Capture| capture.body.as_deref().map(Digest::of) == card.body_sha256;
        Ok(pack::restore(card, &self.packed(card.id)?).filter(is_whole))
    }

    /// The delivery that holds the signed bytes of this damaged capture.
    pub fn recovered_as(&self, id: DeliveryId) -> Result<Option<DeliveryId>> {
        self.one("SELECT min(recovered) FROM recovery WHERE capture = ?", [id])
    }

    /// The damaged capture that this delivery was recovered from.
    pub fn recovered_from(&self, id: DeliveryId) -> Result<Option<DeliveryId>> {
        self.one("SELECT min(capture) FROM recovery WHERE recovered = ?", [id])
    }

    /// Nothing for a live receipt.
    pub fn origin(&self, id: DeliveryId) -> Result<Option<Origin>> {
        self.first(
            "SELECT s.import, s.name, d.line FROM delivery d JOIN source s ON s.id = d.source WHERE d.id = ?",
            [id],
            |row| Ok(Origin { import: row.get(0)?, file: row.get(1)?, line: row.get(2)? }),
        )
    }
}
