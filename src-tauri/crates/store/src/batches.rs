//! Batches, their items, and what approval reserves for them.

use std::collections::BTreeMap;

use hookproof_core::{
    DeliveryId,
    digest::Token,
    effects::EffectStatus,
    review::{Ground, Holder},
    time::Timestamp,
    vocabulary::Word,
};
use rusqlite::{Row, params};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{
    Result, Store, Writer,
    values::{Columns, code, json, mask},
};

hookproof_core::words! {
    ItemStatus {
        Ready = 1 "ready",
        Held = 2 "held",
        /// Held, and let in by a person with a reason.
        Included = 3 "included",
        LeftOut = 4 "left_out",
        Approved = 5 "approved",
        /// Approved, but what it was approved on has changed.
        Lapsed = 6 "lapsed",
        /// Exported; its outcome is unknown.
        HandedOff = 7 "handed_off",
        /// Given up by a person, so that another batch may take it.
        Released = 8 "released",
        /// Exported or sent, and since known to have succeeded.
        Succeeded = 9 "succeeded",
/// Exported or sent, and known to have failed once more, so that another batch may take it.
FailedAgain = 10 "failed_again",
        Sending = 11 "sending",
        Acknowledged = 12 "acknowledged",
        /// Sent, and not answered.
        Unknown = 13 "unknown",
    }
}

impl ItemStatus {
    /// In the batch, as against on its unresolved list.
    pub const MEMBERS: &[Self] = &[
        Self::Ready,
        Self::Included,
        Self::Approved,
        Self::HandedOff,
        Self::Succeeded,
        Self::Sending,
        Self::Acknowledged,
        Self::Unknown,
    ];
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct Batch {
    pub batch: i64,
    pub run: i64,
    pub created_at: Timestamp,
    pub created_by: String,
    pub approval: Option<Approval>,
    pub export: Option<Export>,
    pub items: BTreeMap<ItemStatus, i64>,
    /// Of the items now in the batch.
    pub tally: Tally,
}

/// How many items there are, and how much is not known of them.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, TS)]
pub struct Tally {
    pub deliveries: i64,
    /// Their effects may have run already.
    pub may_have_run: i64,
    /// With no baseline, the current state of their objects is unknown.
    pub state_unknown: i64,
    /// Held, and let in with a reason.
    pub overruled: i64,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Approval {
    pub by: String,
    pub at: Timestamp,
    pub reason: String,
    #[serde(flatten)]
    pub tally: Tally,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Export {
    pub by: String,
    pub at: Timestamp,
    pub folder: String,
    /// Of the manifest.
    pub digest: String,
    pub deliveries: i64,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct BatchItem {
    /// Its position in the run.
    pub position: i64,
    pub delivery: DeliveryId,
    pub status: ItemStatus,
    pub ground: Ground,
    pub reason: String,
    pub effects: Option<EffectStatus>,
    /// A person's reason for letting a held item in.
    pub waiver: Option<String>,
}

fn read_item(row: &Row) -> Result<BatchItem> {
    let columns = &mut Columns::of(row);
    Ok(BatchItem {
        position: columns.get()?,
        delivery: columns.get()?,
        status: columns.word()?,
        ground: columns.word()?,
        reason: columns.get()?,
        effects: columns.some_word()?,
        waiver: columns.get()?,
    })
}

impl Store {
    fn read_batch(&self, row: &Row) -> Result<Batch> {
        let columns = &mut Columns::of(row);
        let batch = columns.get()?;
        let by_status =
            self.all("SELECT status, count(*) FROM batch_item WHERE batch = ? GROUP BY 1", [batch], |row| {
                let columns = &mut Columns::of(row);
                Ok((columns.word()?, columns.get()?))
            })?;
        Ok(Batch {
            batch,
            run: columns.get()?,
            created_at: columns.time()?,
            created_by: columns.get()?,
            approval: columns.json()?,
            export: columns.json()?,
            items: by_status.into_iter().collect(),
            tally: self.tally(batch)?,
        })
    }

    pub fn tally(&self, batch: i64) -> Result<Tally> {
        let sql = "SELECT count(*), count(*) FILTER (WHERE i.effects = ?), count(*) FILTER (WHERE r.stamp IS NULL),
                     count(i.waiver)
                   FROM batch b JOIN batch_item i ON i.batch = b.id
                   JOIN run_item r ON (r.run, r.position) = (b.run, i.position)
                   WHERE b.id = ? AND 1 << i.status & ?";
        let tally =
            self.first(sql, params![EffectStatus::MayHaveRun.code(), batch, mask(ItemStatus::MEMBERS)], |row| {
                let (deliveries, may_have_run, state_unknown, overruled) = row.try_into()?;
                Ok(Tally { deliveries, may_have_run, state_unknown, overruled })
            });
        Ok(tally?.unwrap_or_default())
    }

    /// Newest first.
    pub fn batches(&self) -> Result<Vec<Batch>> {
        let sql = "SELECT id, run, created_at, created_by, approval, export FROM batch ORDER BY id DESC";
        self.all(sql, [], |row| self.read_batch(row))
    }

    pub fn batch(&self, id: i64) -> Result<Option<Batch>> {
        let sql = "SELECT id, run, created_at, created_by, approval, export FROM batch WHERE id = ?";
        self.first(sql, [id], |row| self.read_batch(row))
    }

    pub fn export(&self, batch: i64) -> Result<Option<Export>> {
        Ok(self.first("SELECT export FROM batch WHERE id = ?", [batch], |row| Columns::of(row).json())?.flatten())
    }

    /// How many finished runs there are, and how many batches.
    pub fn runs_and_batches(&self) -> Result<(i64, i64)> {
        Ok((self.one("SELECT count(report) FROM run", [])?, self.one("SELECT count(*) FROM batch", [])?))
    }

    /// Up to `limit` items after position `after`, in one of `statuses`, or in any if that is empty.
    pub fn batch_items(&self, batch: i64, statuses: &[ItemStatus], after: i64, limit: u32) -> Result<Vec<BatchItem>> {
        let sql = "SELECT position, delivery, status, ground, reason, effects, waiver FROM batch_item
                   WHERE batch = ? AND position > ? AND 1 << status & ? ORDER BY position LIMIT ?";
        self.all(sql, params![batch, after, mask(statuses), limit], read_item)
    }

    pub fn batch_item(&self, batch: i64, delivery: DeliveryId) -> Result<Option<BatchItem>> {
        let sql = "SELECT position, delivery, status, ground, reason, effects, waiver FROM batch_item
                   INDEXED BY batch_item_delivery WHERE batch = ? AND delivery = ?";
        self.first(sql, [batch, delivery], read_item)
    }

    /// Whether a further copy of a delivery has been stored since.
    pub fn has_copy_since(&self, delivery: DeliveryId, since: Timestamp) -> Result<bool> {
        let sql =
            "SELECT EXISTS (SELECT * FROM delivery own JOIN delivery d ON d.original = coalesce(own.original, own.id)
                   WHERE own.id = ? AND d.archived_at > ?)";
        self.one(sql, [delivery, since.0])
    }

    pub fn holder(&self, claim: &Token) -> Result<Option<Holder>> {
        let sql = "SELECT delivery, batch FROM claim WHERE token = ?";
        self.first(sql, [claim], |row| Ok(Holder { delivery: row.get(0)?, batch: row.get(1)? }))
    }

    /// Where an approved batch has this delivery, if one does.
    pub fn reservation(&self, delivery: DeliveryId) -> Result<Option<Holder>> {
        let sql = "SELECT batch FROM claim WHERE delivery = ? LIMIT 1";
        self.first(sql, [delivery], |row| Ok(Holder { delivery, batch: row.get(0)? }))
    }

    pub fn has_claims(&self) -> Result<bool> {
        self.one("SELECT EXISTS (SELECT * FROM claim)", [])
    }
}

impl Writer<'_> {
    pub fn begin_batch(&self, run: i64, at: Timestamp, by: &str) -> Result<i64> {
        self.insert("INSERT INTO batch (run, created_at, created_by) VALUES (?, ?, ?)", params![run, at.0, by])
    }

    pub fn put_batch_item(&self, batch: i64, item: &BatchItem) -> Result<()> {
        let BatchItem { position, delivery, status, ground, reason, effects, waiver } = item;
        let row = params![batch, position, delivery, status.code(), ground.code(), reason, code(*effects), waiver];
        self.run("INSERT OR REPLACE INTO batch_item VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row).map(drop)
    }

    pub fn set_approval(&self, batch: i64, approval: &Approval) -> Result<()> {
        self.run("UPDATE batch SET approval = ? WHERE id = ?", params![json(approval), batch]).map(drop)
    }

    pub fn set_export(&self, batch: i64, export: &Export) -> Result<()> {
        self.run("UPDATE batch SET export = ? WHERE id = ?", params![json(export), batch]).map(drop)
    }

    pub fn remove_batch(&self, batch: i64) -> Result<()> {
        self.run("DELETE FROM batch_item WHERE batch = ?", [batch])?;
        self.run("DELETE FROM batch WHERE id = ?", [batch]).map(drop)
    }

    /// Fails if another item holds the claim, so that two approvals can never share one.
    pub fn reserve(&self, claim: &Token, batch: i64, delivery: DeliveryId) -> Result<()> {
        self.run("INSERT INTO claim VALUES (?, ?, ?)", params![claim, batch, delivery]).map(drop)
    }

    pub fn unreserve(&self, batch: i64, delivery: DeliveryId) -> Result<()> {
        self.run("DELETE FROM claim WHERE batch = ? AND delivery = ?", [batch, delivery]).map(drop)
    }
}
