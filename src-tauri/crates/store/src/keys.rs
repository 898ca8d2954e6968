//! The register of keys. Secrets never reach this crate.

use hookproof_core::{
    signature::{Key, KeyStatus},
    vocabulary::Word,
};
use rusqlite::params;

use crate::{
    Result, Store, Writer,
    values::{Columns, json},
};

impl Store {
    pub fn keys(&self) -> Result<Vec<Key>> {
        self.all("SELECT id, label, status, home, place, shops, added_at FROM key WHERE NOT removed", [], |row| {
            let columns = &mut Columns::of(row);
            Ok(Key {
                id: columns.get()?,
                label: columns.get()?,
                status: columns.word()?,
                home: columns.word()?,
                place: columns.get()?,
                shops: columns.json()?,
                added_at: columns.time()?,
            })
        })
    }

    /// The live keys that some isolated deliveries have not been tried with.
    pub fn untried_keys(&self) -> Result<Vec<i64>> {
        let sql = "SELECT id FROM key WHERE untried AND NOT removed AND status = ?";
        self.all(sql, [KeyStatus::Live.code()], |row| Ok(row.get(0)?))
    }
}

impl Writer<'_> {
    /// Registers a key, and gives its id.
    pub fn add_key(&self, key: &Key) -> Result<i64> {
        self.advance_epoch()?;
        self.insert(
            "INSERT INTO key (label, status, home, place, shops, added_at) VALUES (?, ?, ?, ?, ?, ?)",
            params![key.label, key.status.code(), key.home.code(), key.place, json(&key.shops), key.added_at.0],
        )
    }

    pub fn set_key_status(&self, id: i64, status: KeyStatus) -> Result<()> {
        self.run("UPDATE key SET status = ? WHERE id = ?", params![status.code(), id])?;
        self.advance_epoch()
    }

    pub fn remove_key(&self, id: i64) -> Result<()> {
        self.run("UPDATE key SET removed = 1 WHERE id = ?", [id])?;
        self.advance_epoch()
    }

    pub fn set_key_untried(&self, id: i64, untried: bool) -> Result<()> {
        self.run("UPDATE key SET untried = ?1 WHERE id = ?2 AND untried != ?1", params![untried, id]).map(drop)
    }
}
