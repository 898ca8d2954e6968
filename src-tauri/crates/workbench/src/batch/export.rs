//! Writes an approved batch to a folder: the deliveries as they came, a manifest, and the unresolved list.

use std::{collections::HashSet, io, path::Path};

use hookproof_core::explain::count;
use hookproof_formats::{
    export::{Draft, Sealed},
    parcel::{Packing, Parcel, Record, SQS_BYTES, SQS_ENTRIES, SqsEntry},
};
use hookproof_store::batches::{BatchItem, Export, ItemStatus};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{
    approval_of, find_batch, is_unresolved, items_in,
    manifest::{self, DELIVERIES, Listed, MANIFEST, Manifest, RESULTS},
    revise,
};
use crate::{
    Code, Error, Result, Workbench,
    bench::{actor, find_capture, find_card, log, now},
    desk::Unresolved,
    personal::note_copy,
    replay::find_run,
};

hookproof_core::words! {
    #[derive(Default)]
    ExportFormat {
        #[default]
        Jsonl = 1 "jsonl",
        Sqs = 2 "sqs",
        SqsFifo = 3 "sqs_fifo",
        Bullmq = 4 "bullmq",
    }
}

#[derive(Default, Deserialize, TS)]
pub struct ExportOptions {
    pub format: ExportFormat,
    pub packing: Packing,
    /// Export once more, because the first files were lost.
    pub again: bool,
}

#[derive(Debug, Serialize, TS)]
pub struct ExportReport {
    pub batch: i64,
    pub folder: String,
    /// For the operator to compare with what `batch verify` prints.
    pub digest: String,
    pub exported: usize,
    /// Approved, but no longer safe. These are among the unresolved.
    pub lapsed: usize,
    pub unresolved: usize,
    pub warnings: Vec<String>,
}

/// The files that a queue takes.
struct ForQueue<'a> {
    folder: &'a Path,
    options: &'a ExportOptions,
    jobs: Option<Draft>,
    entries: Vec<SqsEntry>,
    sealed: Vec<(String, Sealed)>,
}

const JOBS: &str = "bullmq.jsonl";

impl ForQueue<'_> {
    fn add(&mut self, parcel: &Parcel) -> io::Result<()> {
        let ExportOptions { format, packing, .. } = *self.options;
        if let Some(jobs) = &mut self.jobs {
            jobs.line(&parcel.as_job(packing).map_err(io::Error::other)?)?;
        } else if format != ExportFormat::Jsonl {
            let entry =
                parcel.as_sqs(packing, (format == ExportFormat::SqsFifo).then_some(true)).map_err(io::Error::other)?;
            if self.entries.len() == SQS_ENTRIES
                || self.entries.iter().chain([&entry]).map(SqsEntry::weight).sum::<usize>() > SQS_BYTES
            {
                self.seal_entries()?;
            }
            self.entries.push(entry);
        }
        Ok(())
    }

    fn seal_entries(&mut self) -> io::Result<()> {
        let name = format!("sqs-{:05}.json", self.sealed.len() + 1);
        let mut file = Draft::new(self.folder, &name)?;
        file.document(&std::mem::take(&mut self.entries))?;
        self.sealed.push((name, file.seal()?));
        Ok(())
    }

    fn finish(mut self) -> io::Result<Vec<(String, Sealed)>> {
        if let Some(jobs) = self.jobs.take() {
            self.sealed.push((JOBS.into(), jobs.seal()?));
        } else if !self.entries.is_empty() {
            self.seal_entries()?;
        }
        Ok(self.sealed)
    }
}

pub(super) fn redaction_warning(redacted: usize) -> Option<String> {
    let messages = count(redacted, "queue message", "queue messages");
    (redacted > 0).then(|| {
        format!("Credentials, or headers that are not kept, were taken out of {messages}, and read “…” there.")
    })
}

impl Workbench {
    /// Exports the items whose approval still holds, and marks them as handed off.
    pub fn export_batch(&self, batch: i64, folder: &Path, options: &ExportOptions) -> Result<ExportReport> {
        let earlier = self
            .store()?
            .export(batch)?
            .filter(|_| options.again)
            .map(|export| Path::new(&export.folder).join(RESULTS));
        if let Some(results) = earlier.filter(|file| file.metadata().is_ok_and(|file| file.len() > 0)) {
            self.import_results(&results)?;
        }
        let (_batching, store) = (self.begin_batching()?, self.store()?);
        let found = find_batch(&store, batch)?;
        let approval = approval_of(&found)?;
        let refuse = |message: String, next: &str| Err(Error::new(Code::Refused, message).then(next));
        if let Some(earlier) = found.export.as_ref().filter(|_| !options.again) {
            let next = "Requeuing two exports would run everything twice. If those files are lost, export it again.";
            return refuse(format!("Batch {batch} was already exported to {}.", earlier.folder), next);
        }
        let standing: HashSet<_> = revise::review_again(self, &store, &found)?.into_values().collect();
        let (members, others): (Vec<_>, Vec<_>) = items_in(&store, batch, &[])?.into_iter().partition(|item| {
            matches!(item.status, ItemStatus::Approved | ItemStatus::HandedOff) && standing.contains(&item.delivery)
        });
        if members.is_empty() {
            return refuse(
                format!("No approval in batch {batch} still holds and is unsent."),
                "Replay again, and make a new batch.",
            );
        }

        let failed = Error::file("export to", folder);
        std::fs::create_dir_all(folder).map_err(&failed)?;
        let draft = |name| Draft::new(folder, name).map_err(&failed);
        let (mut deliveries, mut left, mut manifest) =
            (draft(DELIVERIES)?, draft("unresolved.jsonl")?, draft(MANIFEST)?);
        let mut sheet = Unresolved::new(folder, "unresolved.csv").map_err(&failed)?;
        let jobs = (options.format == ExportFormat::Bullmq).then(|| draft(JOBS)).transpose()?;
        let mut for_queue = ForQueue { folder, options, jobs, entries: Vec::new(), sealed: Vec::new() };
        let (mut items, mut redacted, mut unresolved, mut lapsed) = (Vec::new(), 0, 0, 0);
        for item in &members {
            let card = find_card(&store, item.delivery)?;
            let capture = find_capture(&store, &card)?;
            redacted += usize::from(capture.message.as_ref().is_some_and(|message| message.redacted));
            let listed =
                Listed::new(batch, approval, card, BatchItem { status: ItemStatus::HandedOff, ..item.clone() });
            let parcel = Parcel { key: listed.key.clone(), subject: listed.subject.clone(), capture };
            for_queue.add(&parcel).map_err(|why| {
                Error::new(Code::Refused, format!("Delivery {} cannot be exported: {why}.", item.delivery))
            })?;
            let line = deliveries.line(&Record::from(parcel.capture)).map_err(&failed)?;
            items.push(Listed { record_sha256: Some(line.to_string()), ..listed });
        }
        for item in others {
            let card = find_card(&store, item.delivery)?;
            if is_unresolved(&item, &card) {
                (unresolved, lapsed) = (unresolved + 1, lapsed + usize::from(item.status == ItemStatus::Lapsed));
                sheet.add(&card, &item.status.to_string(), &item.reason).map_err(&failed)?;
                left.line(&Listed::new(batch, approval, card, item)).map_err(&failed)?;
            }
        }
        let (deliveries, for_queue) = (deliveries.seal().map_err(&failed)?, for_queue.finish().map_err(&failed)?);
        let contents = Manifest {
            format: manifest::FORMAT,
            batch,
            run: find_run(&store, found.run)?,
            approval: approval.clone(),
            exported_by: actor(&store)?,
            exported_at: now(),
            deliveries_sha256: deliveries.digest.to_string(),
            files: for_queue.iter().map(|(name, file)| (name.clone(), file.digest.to_string())).collect(),
            unresolved,
            items,
        };
        manifest.document(&contents).map_err(&failed)?;
        let mut files: Vec<_> = for_queue.into_iter().map(|(_, file)| file).chain([deliveries]).collect();
        for file in [left.seal(), sheet.seal(), manifest.seal()] {
            files.push(file.map_err(&failed)?);
        }
        let export = Export {
            digest: manifest::digest(&serde_json::json!(contents)),
            by: contents.exported_by,
            at: contents.exported_at,
            folder: std::path::absolute(folder)?.display().to_string(),
            deliveries: members.len() as i64,
        };

        // The hand-off is recorded before the files get their names, so no export ever exists unrecorded.
        store.write(|writer| {
            note_copy(writer, "batch export", folder, members.iter().map(|item| item.delivery))?;
            let note = format!("handed off in batch {batch}; its outcome is unknown");
            members
                .into_iter()
                .try_for_each(|item| revise::advance(writer, batch, item, ItemStatus::HandedOff, &note))?;
            writer.set_export(batch, &export)?;
            let what = format!("{} of batch {batch} to {}, digest {}", export.deliveries, export.folder, export.digest);
            log(writer, "batch.export", what, Some(&approval.reason))
        })?;
        files.into_iter().try_for_each(Sealed::publish).map_err(&failed)?;
        let Export { folder, digest, deliveries, .. } = export;
        let twice =
            "Whatever was sent from the first export, and whose result has not been imported, is in this one too.";
        let warnings = redaction_warning(redacted).into_iter().chain(found.export.map(|_| twice.into())).collect();
        Ok(ExportReport { batch, folder, digest, exported: deliveries as usize, lapsed, unresolved, warnings })
    }
}
