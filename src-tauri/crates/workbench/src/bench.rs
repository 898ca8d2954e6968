//! An open workspace: its connections, its locks and its clock.

use std::{
    collections::HashMap,
    fs::File,
    ops::Deref,
    path::{Path, PathBuf},
    sync::Arc,
};

use hookproof_core::{
    DeliveryId,
    capture::Capture,
    card::Card,
    query::{self, Query},
    time::Timestamp,
};
use hookproof_store::{Store, Writer, audit::Act};
use parking_lot::Mutex;
use secrecy::SecretString;

use crate::{Code, Error, Job, Result, context::Context};

/// Cheap to clone, and safe to use from any thread.
#[derive(Clone)]
pub struct Workbench(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    folder: PathBuf,
    idle: Mutex<Vec<Store>>,
    pub context: Mutex<Option<Arc<Context>>>,
    /// The secrets that are held until exit, by their places.
    pub memory: Mutex<HashMap<String, SecretString>>,
    pub revealed: Mutex<crate::personal::Revealed>,
    pub searched: Mutex<Option<crate::search::Searched>>,
    /// The last delivery, act and epoch that each batch was reviewed against here.
    pub reviewed: Mutex<HashMap<i64, [i64; 3]>>,
}

/// A connection on loan.
pub(crate) struct Lent<'a> {
    store: Option<Store>,
    home: &'a Shared,
}

impl Deref for Lent<'_> {
    type Target = Store;

    fn deref(&self) -> &Store {
        self.store.as_ref().expect("held until dropped")
    }
}

impl Drop for Lent<'_> {
    fn drop(&mut self) {
        if let Some(mut store) = self.store.take()
            && store.interrupt_when(None::<fn() -> bool>).is_ok()
        {
            self.home.idle.lock().push(store);
        }
    }
}

pub(crate) fn now() -> Timestamp {
    Timestamp::of(&chrono::Utc::now()).unwrap_or_default()
}

pub(crate) fn parse_query(text: &str) -> Result<Query> {
    Ok(Query::parse(text, &chrono::Local::now())?)
}

pub(crate) fn parse_time(text: &str) -> Result<Timestamp> {
    let unread = || {
        Error::new(Code::BadInput, format!("“{text}” is not a time."))
            .then("Write 2h for two hours ago, or 2027-01-02 09:30.")
    };
    query::instant(text.trim(), &chrono::Local::now()).ok_or_else(unread)
}

pub(crate) fn find_card(store: &Store, id: DeliveryId) -> Result<Card> {
    store.card(id)?.ok_or_else(|| Error::not_found("delivery", id))
}

pub(crate) fn find_capture(store: &Store, card: &Card) -> Result<Capture> {
    if let Some(removal) = card.removal {
        return Err(Error::new(Code::Refused, format!("The body of delivery {} has been {removal}.", card.id)));
    }
    store.capture(card)?.ok_or_else(|| {
        Error::new(Code::Damaged, format!("The stored bytes of delivery {} no longer match their digest.", card.id))
            .then("Run `hookproof check`, and restore the workspace from a backup.")
    })
}

/// Text that a person must give, trimmed.
pub(crate) fn required(text: &str, what: &str) -> Result<String> {
    match text.trim() {
        "" => Err(Error::new(Code::BadInput, format!("{what} cannot be empty."))),
        text => Ok(text.to_owned()),
    }
}

/// Records in the audit log that the workspace's user did this now.
pub(crate) fn log(writer: &Writer, action: &str, what: String, why: Option<&str>) -> Result<()> {
    Ok(writer.log(&act(writer, action, what, why)?)?)
}

pub(crate) fn act(store: &Store, action: &str, what: String, why: Option<&str>) -> Result<Act> {
    let why = why.map(|why| crate::personal::veiled(store, why)).transpose()?;
    Ok(Act { at: now(), who: actor(store)?, action: action.into(), what, why, ..Act::default() })
}

pub(crate) fn system_user() -> String {
    whoami::username().unwrap_or_else(|_| "unknown".into())
}

pub(crate) fn actor(store: &Store) -> Result<String> {
    Ok(store.settings()?.name.unwrap_or_else(system_user))
}

impl Workbench {
    /// The workspace that is used when none is named.
    pub fn default_folder() -> Result<PathBuf> {
        Self::data_folder().map(|data| data.join("workspace"))
    }

    pub(crate) fn data_folder() -> Result<PathBuf> {
        let missing =
            || Error::new(Code::Io, "This user has no home folder.").then("Name a workspace with --workspace.");
        Ok(dirs::data_local_dir().ok_or_else(missing)?.join("hookproof"))
    }

    /// Opens the workspace in `folder` only if there is one.
    pub fn open_existing(folder: &Path) -> Result<Option<Self>> {
        folder.join(hookproof_store::DATABASE).exists().then(|| Self::open(folder)).transpose()
    }

    /// Opens the workspace in `folder`, making it if need be.
    pub fn open(folder: &Path) -> Result<Self> {
        let idle = Mutex::new(vec![Store::open(folder)?]);
        let folder = std::path::absolute(folder)?;
        Ok(Self(Arc::new(Shared {
            folder,
            idle,
            context: Mutex::default(),
            memory: Mutex::default(),
            revealed: Mutex::default(),
            searched: Mutex::default(),
            reviewed: Mutex::default(),
        })))
    }

    pub fn folder(&self) -> &Path {
        &self.0.folder
    }

    pub(crate) fn store(&self) -> Result<Lent<'_>> {
        let idle = self.0.idle.lock().pop();
        idle.as_ref().map(Store::look_again).transpose()?;
        Ok(Lent { store: Some(idle.map_or_else(|| Store::open(self.folder()), Ok)?), home: &self.0 })
    }

    /// A connection whose queries end when the job is cancelled.
    pub(crate) fn store_for(&self, job: &Job) -> Result<Lent<'_>> {
        let (mut lent, job) = (self.store()?, job.clone());
        lent.store.as_mut().map(|store| store.interrupt_when(Some(move || job.is_cancelled()))).transpose()?;
        Ok(lent)
    }

    /// Waits until no other thread or process holds the named lock, and holds it until the file is dropped.
    pub(crate) fn lock(&self, name: &str) -> Result<File> {
        let file = Store::lock_file(self.folder(), name)?;
        file.lock()?;
        Ok(file)
    }

    pub(crate) fn try_lock(&self, name: &str) -> Result<Option<File>> {
        let file = Store::lock_file(self.folder(), name)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(std::fs::TryLockError::WouldBlock) => Ok(None),
            Err(std::fs::TryLockError::Error(error)) => Err(error.into()),
        }
    }

    /// A function that says whether anyone, in any process, has written since it was last called.
    pub fn watch(&self) -> Result<impl FnMut() -> Result<bool> + Send + use<>> {
        let store = Store::open(self.folder())?;
        let mut cursor = store.change_cursor()?;
        Ok(move || Ok(std::mem::replace(&mut cursor, store.change_cursor()?) != cursor))
    }
}
