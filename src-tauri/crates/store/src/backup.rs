//! Copying a whole database out, and back in.

use std::path::Path;

use rusqlite::{
    backup::{Backup, StepResult},
    params_from_iter,
    types::Value,
};

use crate::{Error, Result, Store, Writer};

impl Store {
    /// Writes the workspace as it is at one moment into an empty file, while others go on writing.
    pub fn copy_into(&self, file: &Path) -> Result<()> {
        Ok(self.connection.execute("VACUUM INTO ?", [file.to_string_lossy()]).map(drop)?)
    }

    /// Becomes a copy of `other`, in one transaction.
    pub fn replace_with(&self, other: &Self) -> Result<()> {
        let mut target = rusqlite::Connection::open(self.connection.path().unwrap_or_default())?;
        target.busy_timeout(std::time::Duration::from_secs(10))?;
        target.pragma_update(None, "synchronous", "FULL")?;
        match self.in_turn(|| Backup::new(&other.connection, &mut target)?.step(-1))? {
            StepResult::Done => self.one::<i64>("PRAGMA wal_checkpoint(TRUNCATE)", []).map(drop),
            _ => {
                Err(rusqlite::Error::SqliteFailure(rusqlite::ffi::Error::new(rusqlite::ffi::SQLITE_BUSY), None).into())
            }
        }
    }
}

impl Writer<'_> {
    /// Takes in another workspace's erasures, met requests, list of copies and keys, and moves on past its epoch.
    pub fn take_records_of(&self, other: &Store) -> Result<()> {
        for (select, insert) in [
            ("SELECT shop, at, salt, marks FROM tombstone", "INSERT OR REPLACE INTO tombstone VALUES (?, ?, ?, ?)"),
            (
                "SELECT status, removed, added_at FROM key",
                "UPDATE key SET status = max(status, ?), removed = max(removed, ?) WHERE added_at = ?",
            ),
            (
                "SELECT label, status, home, place, shops, added_at FROM key WHERE NOT removed",
                "INSERT OR IGNORE INTO key (label, status, home, place, shops, added_at) SELECT ?1, ?2, ?3, ?4, ?5, ?6 WHERE ?6 NOT IN (SELECT added_at FROM key)",
            ),
            ("SELECT request, definition FROM fulfilment", "INSERT OR IGNORE INTO fulfilment VALUES (?, ?)"),
            (
                "SELECT definition, deliveries FROM copy",
                "INSERT INTO copy (definition, deliveries) SELECT ?1, ?2 WHERE ?1 NOT IN (SELECT definition FROM copy)",
            ),
        ] {
            other.each(select, [], |row| {
                let values = (0..row.as_ref().column_count()).map(|column| row.get::<_, Value>(column));
                self.run(insert, params_from_iter(values.collect::<rusqlite::Result<Vec<_>>>()?)).map(drop)?;
                Ok::<_, Error>(())
            })?;
        }
        self.set("epoch", &(self.epoch()?.max(other.epoch()?) + 1))
    }
}
