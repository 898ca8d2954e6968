//! Replay reports. They hold decisions and point at deliveries; no payload is copied into them.

use std::collections::BTreeMap;

use hookproof_core::{
    DeliveryId, dedup::DedupDecision, effects::PlannedEffect, review::Ground, time::Timestamp,
    version::VersionDecision, vocabulary::Word,
};
use rusqlite::{Row, params};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{
    Result, Store, Writer,
    values::{Columns, code, json},
};

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Run {
    pub run: i64,
    pub query: String,
    pub at: Timestamp,
    #[serde(flatten)]
    pub report: Report,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
pub struct Report {
    pub deliveries: i64,
    pub handler_version: u32,
    /// A digest of the rules of the topics that were replayed.
    pub rule_version: String,
    pub input_digest: String,
    pub output_digest: String,
    /// Deliveries by what the sandbox decided.
    pub decisions: BTreeMap<VersionDecision, i64>,
    /// Deliveries by how they would stand in a batch.
    pub grounds: BTreeMap<Ground, i64>,
    /// The effects of those that are ready, by name.
    pub effects: BTreeMap<String, i64>,
    /// Ready deliveries whose effects may have run already.
    pub may_have_run: i64,
    /// Deliveries whose digest was checked, but whose key was out of reach, so that their earlier verdict stood.
    pub not_signed_again: i64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct RunItem {
    pub position: i64,
    pub delivery: DeliveryId,
    pub dedup: Option<DedupDecision>,
    pub version: Option<VersionDecision>,
    /// The delivery that the sandbox held for the object just before.
    pub against: Option<DeliveryId>,
    /// The object's stamp in the ledger at the time.
    pub stamp: Option<i64>,
    pub ground: Ground,
    pub reason: String,
    pub effects: Vec<PlannedEffect>,
    pub rule_version: Option<String>,
}

fn read_run(row: &Row) -> Result<Run> {
    let columns = &mut Columns::of(row);
    Ok(Run { run: columns.get()?, query: columns.get()?, at: columns.time()?, report: columns.json()? })
}

impl Store {
    /// The finished runs, newest first.
    pub fn runs(&self) -> Result<Vec<Run>> {
        self.all("SELECT id, query, at, report FROM run WHERE report IS NOT NULL ORDER BY id DESC", [], read_run)
    }

    pub fn replay_run(&self, id: i64) -> Result<Option<Run>> {
        self.first("SELECT id, query, at, report FROM run WHERE report IS NOT NULL AND id = ?", [id], read_run)
    }

    /// Up to `limit` items after position `after`, on one of `grounds`, or on any if that is empty.
    pub fn run_items(&self, run: i64, grounds: &[Ground], after: i64, limit: u32) -> Result<Vec<RunItem>> {
        let sql = "SELECT position, delivery, dedup, version, against, stamp, ground,
                     (SELECT text FROM name WHERE id = reason), (SELECT text FROM name WHERE id = effects),
                     (SELECT text FROM name WHERE id = rule)
                   FROM run_item WHERE run = ? AND position > ? AND 1 << ground & ? ORDER BY position LIMIT ?";
        self.all(sql, params![run, after, crate::values::mask(grounds), limit], |row| {
            let columns = &mut Columns::of(row);
            Ok(RunItem {
                position: columns.get()?,
                delivery: columns.get()?,
                dedup: columns.some_word()?,
                version: columns.some_word()?,
                against: columns.get()?,
                stamp: columns.get()?,
                ground: columns.word()?,
                reason: columns.get()?,
                effects: columns.json()?,
                rule_version: columns.get()?,
            })
        })
    }

    pub fn run_item(&self, run: i64, position: i64) -> Result<Option<RunItem>> {
        Ok(self.run_items(run, &[], position - 1, 1)?.pop().filter(|item| item.position == position))
    }

    /// Visits each delivery in either run, with its position in the first and in the second.
    pub fn pair_runs(
        &self,
        runs: [i64; 2],
        mut visit: impl FnMut(DeliveryId, Option<i64>, Option<i64>) -> Result<()>,
    ) -> Result<()> {
        let sql = "SELECT delivery, max(iif(run = ?1, position, NULL)), max(iif(run = ?2, position, NULL))
                   FROM run_item WHERE run IN (?1, ?2) GROUP BY delivery";
        self.each(sql, runs, |row| visit(row.get(0)?, row.get(1)?, row.get(2)?))
    }
}

impl Writer<'_> {
    /// A run stays out of sight until it has its report.
    pub fn begin_run(&self, query: &str, at: Timestamp) -> Result<i64> {
        self.insert("INSERT INTO run (query, at) VALUES (?, ?)", params![query, at.0])
    }

    pub fn add_run_item(&self, run: i64, item: &RunItem) -> Result<()> {
        let row = params![
            run,
            item.position,
            item.delivery,
            code(item.dedup),
            code(item.version),
            item.against,
            item.stamp,
            item.ground.code(),
            self.intern(&item.reason)?,
            self.intern(&json(&item.effects))?,
            self.intern_some(item.rule_version.as_deref())?,
        ];
        self.run("INSERT INTO run_item VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row).map(drop)
    }

    pub fn finish_run(&self, run: i64, report: &Report) -> Result<()> {
        self.run("UPDATE run SET report = ? WHERE id = ?", params![json(report), run]).map(drop)
    }

    pub fn remove_run(&self, run: i64) -> Result<()> {
        self.run("DELETE FROM run_item WHERE run = ?", [run])?;
        self.run("DELETE FROM run WHERE id = ?", [run]).map(drop)
    }

    /// For a caller that knows no replay to be under way.
    pub fn remove_unfinished_runs(&self) -> Result<()> {
        let unfinished = self.all("SELECT id FROM run WHERE report IS NULL", [], |row| Ok(row.get(0)?))?;
        unfinished.into_iter().try_for_each(|run| self.remove_run(run))
    }
}
