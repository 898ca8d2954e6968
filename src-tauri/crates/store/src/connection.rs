//! Opening a workspace, and taking turns to write to it.

use std::{
    cell::{Cell, RefCell},
    collections::HashMap,
    fs::{self, File},
    ops::Deref,
    path::Path,
    time::Duration,
};

use rusqlite::{Connection, OptionalExtension, Params, Row, Transaction, TransactionBehavior};

use crate::{Error, Result, migrate, search};

pub const DATABASE: &str = "hookproof.db";
/// "HkPf", in the database's header.
const APPLICATION_ID: i32 = 0x486b_5066;
const NAMES_REMEMBERED: usize = 10_000;

/// One connection. Each thread uses its own.
pub struct Store {
    pub(crate) connection: Connection,
    /// Held while waiting for SQLite's write lock. SQLite has no queue of writers, so without this an import, which
    /// begins again as soon as it commits, would starve a listener.
    turnstile: File,
    names: RefCell<HashMap<String, i64>>,
    /// The schema's version when those were read. A restore changes it, and every name's number with it.
    named_at: Cell<i64>,
}

/// A store inside a write transaction.
pub struct Writer<'a>(&'a Store);

impl Deref for Writer<'_> {
    type Target = Store;

    fn deref(&self) -> &Store {
        self.0
    }
}

fn at(path: &Path) -> impl Fn(std::io::Error) -> Error {
    move |source| Error::File { path: path.to_owned(), source }
}

/// Waits for another writer in steps of a millisecond, for three seconds: Shopify waits five for an answer.
fn wait_for_writer(tries: i32) -> bool {
    std::thread::sleep(Duration::from_millis(1));
    tries < 3000
}

impl Store {
    /// Opens the workspace in `folder`, making or upgrading it if need be.
    pub fn open(folder: &Path) -> Result<Self> {
        let path = folder.join(DATABASE);
        if !path.exists() {
            make_private(folder, &path).map_err(at(folder))?;
        }
        let mut connection = Connection::open(&path)?;
        connection.busy_handler(Some(wait_for_writer))?;
        connection.set_prepared_statement_cache_capacity(96);
        let (application, tables): (i32, i64) = connection.query_row(
            "SELECT application_id, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id",
            [],
            |row| row.try_into(),
        )?;
        if application != APPLICATION_ID && tables > 0 {
            return Err(Error::Foreign(path));
        }
        let version = migrate::version(&connection)?;
        let store = Self {
            connection,
            turnstile: Self::lock_file(folder, "write.lock")?,
            names: RefCell::default(),
            named_at: Cell::default(),
        };
        store.connection.execute_batch(
            "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = FAST;
             PRAGMA wal_autocheckpoint = 4096; PRAGMA journal_size_limit = 67108864;",
        )?;
        search::add_functions(&store.connection)?;
        if !migrate::is_current(version) {
            store.in_turn(|| store.connection.execute_batch("PRAGMA page_size = 8192; PRAGMA journal_mode = WAL;"))?;
            store.write(|writer| {
                writer.connection.pragma_update(None, "application_id", APPLICATION_ID)?;
                migrate::upgrade(&writer.connection)
            })?;
        }
        Ok(store)
    }

    /// A file in the workspace to take locks on. The system frees them when their process dies.
    pub fn lock_file(folder: &Path, name: &str) -> Result<File> {
        let path = folder.join(name);
        File::options().create(true).truncate(false).write(true).open(&path).map_err(at(&path))
    }

    pub(crate) fn in_turn<T>(&self, begin: impl FnOnce() -> rusqlite::Result<T>) -> Result<T> {
        let turnstile = Path::new("write.lock");
        self.turnstile.lock().map_err(at(turnstile))?;
        let begun = begin();
        self.turnstile.unlock().map_err(at(turnstile))?;
        Ok(begun?)
    }

    /// Takes note of a restore, and fails if a later release has upgraded the workspace since it was opened.
    pub fn look_again(&self) -> Result<()> {
        let version = self.one("PRAGMA schema_version", [])?;
        if self.named_at.replace(version) != version {
            self.names.borrow_mut().clear();
        }
        migrate::version(&self.connection).map(drop)
    }

    /// Runs `work` in a transaction. When this returns `Ok`, its writes are synced to disk.
    pub fn write<T, E: From<Error>>(&self, work: impl FnOnce(&Writer) -> Result<T, E>) -> Result<T, E> {
        let begin = || Transaction::new_unchecked(&self.connection, TransactionBehavior::Immediate);
        let transaction = self.in_turn(begin)?;
        // A reader keeps SQLite's small cache: a scan reads no page twice, and fresh memory costs more than a read.
        self.connection.execute_batch("PRAGMA cache_size = -32768").map_err(Error::from)?;
        self.look_again()?;
        let done =
            work(&Writer(self)).and_then(|value| Ok(transaction.commit().map(|()| value).map_err(Error::from)?));
        if done.is_err() {
            self.names.borrow_mut().clear();
        }
        done
    }

    /// Runs `work` against the workspace as it is at its first read, whatever is written meanwhile.
    pub fn snapshot<T, E: From<Error>>(&self, work: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        let _transaction = self.connection.unchecked_transaction().map_err(Error::from)?;
        work()
    }

    /// Differs from its last value whenever another connection has committed.
    pub fn change_cursor(&self) -> Result<i64> {
        self.one("PRAGMA data_version", [])
    }

    /// Makes queries fail as interrupted once `stop` says so; `None` ends that.
    pub fn interrupt_when(&mut self, stop: Option<impl FnMut() -> bool + Send + 'static>) -> Result<()> {
        Ok(self.connection.progress_handler(2000, stop)?)
    }

    pub(crate) fn one<T: rusqlite::types::FromSql>(&self, sql: &str, params: impl Params) -> Result<T> {
        Ok(self.connection.prepare_cached(sql)?.query_row(params, |row| row.get(0))?)
    }

    pub(crate) fn first<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row) -> Result<T>,
    ) -> Result<Option<T>> {
        self.connection.prepare_cached(sql)?.query_row(params, |row| Ok(read(row))).optional()?.transpose()
    }

    pub(crate) fn each<E: From<Error>>(
        &self,
        sql: &str,
        params: impl Params,
        mut visit: impl FnMut(&Row) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut statement = self.connection.prepare_cached(sql).map_err(Error::from)?;
        let mut rows = statement.query(params).map_err(Error::from)?;
        while let Some(row) = rows.next().map_err(Error::from)? {
            visit(row)?;
        }
        Ok(())
    }

    pub(crate) fn all<T>(&self, sql: &str, params: impl Params, read: impl Fn(&Row) -> Result<T>) -> Result<Vec<T>> {
        let mut found = Vec::new();
        self.each(sql, params, |row| read(row).map(|value| found.push(value)))?;
        Ok(found)
    }

    /// The number of a shared text, if the workspace has it.
    pub(crate) fn name_id(&self, text: &str) -> Result<Option<i64>> {
        if let Some(id) = self.names.borrow().get(text) {
            return Ok(Some(*id));
        }
        let id = self.first("SELECT id FROM name WHERE text = ?", [text], |row| Ok(row.get(0)?))?;
        let mut names = self.names.borrow_mut();
        if names.len() >= NAMES_REMEMBERED {
            names.clear();
        }
        names.extend(id.map(|id| (text.to_owned(), id)));
        Ok(id)
    }
}

impl Writer<'_> {
    /// Whether another writer is waiting for this transaction to end.
    pub fn is_awaited(&self) -> bool {
        self.turnstile.try_lock().is_err() || self.turnstile.unlock().is_err()
    }

    pub(crate) fn run(&self, sql: &str, params: impl Params) -> Result<usize> {
        Ok(self.connection.prepare_cached(sql)?.execute(params)?)
    }

    /// Gives the new row's id.
    pub(crate) fn insert(&self, sql: &str, params: impl Params) -> Result<i64> {
        Ok(self.connection.prepare_cached(sql)?.insert(params)?)
    }

    pub(crate) fn intern(&self, text: &str) -> Result<i64> {
        self.name_id(text)?.map_or_else(|| self.insert("INSERT INTO name (text) VALUES (?)", [text]), Ok)
    }

    pub(crate) fn intern_some(&self, text: Option<&str>) -> Result<Option<i64>> {
        text.map(|text| self.intern(text)).transpose()
    }
}

/// Makes the folder and an empty database that only their owner can read. A folder with other files keeps its mode.
fn make_private(folder: &Path, database: &Path) -> std::io::Result<()> {
    fs::create_dir_all(folder)?;
    let mut options = File::options();
    #[cfg(unix)]
    {
        use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
        if fs::read_dir(folder)?.next().is_none() {
            fs::set_permissions(folder, fs::Permissions::from_mode(0o700))?;
        }
        options.mode(0o600);
    }
    // Closing any handle on a file drops this process's SQLite locks on it, so never open one that exists.
    match options.write(true).create_new(true).open(database) {
        Err(error) if error.kind() != std::io::ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}
