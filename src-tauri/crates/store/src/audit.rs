//! The append-only log of people's decisions.

use hookproof_core::time::Timestamp;
use rusqlite::params;
use serde::Serialize;
use ts_rs::TS;

use crate::{Result, Store, Writer, values::Columns};

#[derive(Debug, Serialize, TS)]
pub struct Act {
    pub at: Timestamp,
    pub who: String,
    /// Such as `batch.approve`.
    pub action: String,
    pub what: String,
    pub why: Option<String>,
}

impl Store {
    /// Newest first.
    pub fn audit_log(&self) -> Result<Vec<Act>> {
        self.all("SELECT at, who, action, what, why FROM audit ORDER BY id DESC", [], |row| {
            let columns = &mut Columns::of(row);
            let (at, who, action) = (columns.time()?, columns.get()?, columns.get()?);
            Ok(Act { at, who, action, what: columns.get()?, why: columns.get()? })
        })
    }
}

impl Writer<'_> {
    pub fn log(&self, act: &Act) -> Result<()> {
        let sql = "INSERT INTO audit (at, who, action, what, why) VALUES (?, ?, ?, ?, ?)";
        self.run(sql, params![act.at.0, act.who, act.action, act.what, act.why]).map(drop)
    }
}
