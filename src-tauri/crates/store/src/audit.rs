//! The append-only log of people's decisions.

use hookproof_core::time::Timestamp;
use rusqlite::params;
use serde::Serialize;
use ts_rs::TS;

use crate::{Result, Store, Writer};

#[derive(Debug, Default, Serialize, TS)]
pub struct Act {
    pub id: i64,
    pub at: Timestamp,
    pub who: String,
    /// Such as `batch.approve`.
    pub action: String,
    pub what: String,
    pub why: Option<String>,
    /// For a change to a rule: the old one and the new, as rules files.
    pub before: Option<String>,
    pub after: Option<String>,
}

impl Store {
    /// Up to `limit` acts that mention `text`, newest first, from the one before `after`.
    pub fn audit_log(&self, text: &str, after: Option<i64>, limit: u32) -> Result<Vec<Act>> {
        let sql = "SELECT id, at, who, action, what, why, before, after FROM audit
                   WHERE id < ? AND instr(lower(concat_ws(' ', who, action, what, why)), lower(?)) ORDER BY id DESC LIMIT ?";
        self.all(sql, params![after.unwrap_or(i64::MAX), text, limit], |row| {
            let (id, at, who, action, what, why, before, after) = row.try_into()?;
            Ok(Act { id, at: Timestamp(at), who, action, what, why, before, after })
        })
    }

    pub fn last_act(&self) -> Result<i64> {
        self.one("SELECT coalesce(max(id), 0) FROM audit", [])
    }
}

impl Writer<'_> {
    pub fn log(&self, act: &Act) -> Result<()> {
        let sql = "INSERT INTO audit (at, who, action, what, why, before, after) VALUES (?, ?, ?,  ?, ?, ?, ?)";
        self.run(sql, params![act.at.0, act.who, act.action, act.what, act.why, act.before, act.after]).map(drop)
    }
}
