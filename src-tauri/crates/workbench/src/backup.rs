//! A workspace as one file, made while it is in use, and put back without what has been erased since.

use std::path::Path;

use hookproof_core::{DeliveryId, explain::count};
use hookproof_formats::export::Draft;
use hookproof_store::{DATABASE, Store};
use serde::Serialize;
use ts_rs::TS;

use crate::{
    Code, Error, Job, Result, Workbench,
    batch::BATCH_LOCK,
    bench::{log, now},
    intake::IMPORT_LOCK,
    personal::note_copy,
    privacy::{bury, shred},
};

#[derive(Debug, Serialize, TS)]
pub struct Backup {
    pub file: String,
    pub deliveries: DeliveryId,
    pub bytes: u64,
}

#[derive(Debug, Serialize, TS)]
pub struct Restored {
    pub deliveries: DeliveryId,
    /// In the backup, and erased again.
    pub erased: usize,
    /// The workspace as it was just before, unless it was empty.
    pub earlier: Option<Backup>,
}

impl Restored {
    pub fn sentence(&self) -> String {
        let erased = (self.erased > 0).then(|| format!(" {} erased again.", count(self.erased, "was", "were")));
        let earlier = self.earlier.as_ref().map(|earlier| format!(" What was here is in {}.", earlier.file));
        format!(
            "Restored {}.{}{}",
            count(self.deliveries, "delivery", "deliveries"),
            erased.unwrap_or_default(),
            earlier.unwrap_or_default()
        )
    }
}

/// Tells a backup of all that must outlive a restore.
fn carry_over(live: &Store, backup: &Store) -> Result<()> {
    let is_its_own = live.salt()? == backup.salt()?;
    let last_shared = backup.audit_log("", None, 1)?.pop().filter(|_| is_its_own);
    let mut acts = live.audit_log("", None, u32::MAX)?;
    acts.retain(|act| last_shared.as_ref().is_none_or(|last| act.at > last.at));
    backup.write(|writer| {
        is_its_own.then(|| writer.save_settings(&live.settings()?)).transpose()?;
        writer.take_records_of(live)?;
        Ok(acts.iter().rev().try_for_each(|act| writer.log(act))?)
    })
}

impl Workbench {
    /// The file holds every body unmasked, and no secret.
    pub fn back_up(&self, file: &Path, job: &Job) -> Result<Backup> {
        let (store, failed) = (self.store()?, Error::file("write", file));
        let draft = Draft::at(file).map_err(&failed)?;
        self.store_for(job)?.copy_into(draft.path())?;
        let (sealed, deliveries, file) =
            (draft.seal().map_err(&failed)?, store.last_delivery()?, std::path::absolute(file)?);
        store.write(|writer| {
            note_copy(writer, "backup", &file, 1..=deliveries)?;
            log(writer, "workspace.backup", file.display().to_string(), None)
        })?;
        sealed.publish().map_err(&failed)?;
        Ok(Backup { bytes: file.metadata()?.len(), file: file.display().to_string(), deliveries })
    }

    /// Takes a backup in place of all that the workspace holds, which is first backed up into its own folder.
    pub fn restore(&self, file: &Path, job: &Job) -> Result<Restored> {
        let _held = (self.exclude_listeners()?, self.lock(BATCH_LOCK)?, self.lock(IMPORT_LOCK)?);
        // A restore that was killed leaves this folder behind, with data that may have been erased.
        let scratch = self.folder().join("restoring");
        _ = std::fs::remove_dir_all(&scratch);
        let restored = self.restore_through(&scratch, file, job);
        std::fs::remove_dir_all(&scratch).map_err(Error::file("remove", &scratch)).and(restored)
    }

    fn restore_through(&self, scratch: &Path, file: &Path, job: &Job) -> Result<Restored> {
        std::fs::create_dir(scratch)?;
        std::fs::copy(file, scratch.join(DATABASE)).map_err(Error::file("read", file))?;
        let refuse = |why: &str| {
            Error::new(Code::BadInput, format!("{} cannot be restored, and nothing was changed: {why}", file.display()))
        };
        if file.metadata()?.len() == 0
            || file.with_file_name(format!("{}-wal", file.file_name().unwrap_or_default().display())).exists()
        {
            return Err(refuse("it is empty, or is a workspace that is in use. Take a file that a backup made."));
        }
        let copy = Self::open(scratch).map_err(|error| refuse(&error.message))?;
        let check = copy.check(job).map_err(|error| refuse(&error.message))?;
        check.faults.first().map_or(Ok(()), |fault| Err(refuse(&format!("{}.", fault.text))))?;
        let (live, backup) = (self.store()?, copy.store()?);
        let name = format!("before-restore-{}.db", now().utc().format("%Y%m%dT%H%M%S%.3fZ"));
        let earlier = (live.last_delivery()? > 0).then(|| self.back_up(&self.folder().join(name), job)).transpose()?;
        carry_over(&live, &backup)?;
        let erased = bury(&copy, 0)?;
        shred(&backup)?;
        backup.write(|writer| log(writer, "workspace.restore", file.display().to_string(), None))?;
        live.replace_with(&backup)?;
        self.conceal();
        self.0.reviewed.lock().clear();
        Ok(Restored { deliveries: live.last_delivery()?, erased, earlier })
    }
}
