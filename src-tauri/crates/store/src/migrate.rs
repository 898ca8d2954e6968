//! Brings a database to the current format. A released migration is never edited.

use rusqlite::Connection;

use crate::{Error, Result};

const MIGRATIONS: &[&str] = &[include_str!("../migrations/0001.sql")];

/// The format's version, unless it is one from a later release.
pub fn version(connection: &Connection) -> Result<usize> {
    let found: u32 = connection.prepare_cached("PRAGMA user_version")?.query_row([], |row| row.get(0))?;
    match (found as usize, MIGRATIONS.len()) {
        (found, known) if found > known => Err(Error::Newer { found, known }),
        (found, _) => Ok(found),
    }
}

pub fn is_current(version: usize) -> bool {
    version == MIGRATIONS.len()
}

/// Runs inside the caller's transaction, so a crash leaves the old format whole.
pub fn upgrade(connection: &Connection) -> Result<()> {
    for migration in &MIGRATIONS[version(connection)?..] {
        connection.execute_batch(migration)?;
    }
    Ok(connection.pragma_update(None, "user_version", MIGRATIONS.len() as u32)?)
}
