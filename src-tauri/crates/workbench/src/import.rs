//! Importing archives: everything is archived first, and then judged in the order of receipt.

use std::{
    collections::{BTreeMap, HashMap},
    fs::File,
    io::{self, Cursor, Read},
    path::{Path, PathBuf},
    sync::atomic::{AtomicU64, Ordering},
};

use hookproof_core::{
    query::{Query, Term, Test},
    state::State,
};
use hookproof_formats::{
    lines::{Line, Lines},
    record,
};
use hookproof_store::{Lane, Place, Store};
use rayon::prelude::*;
use serde::Serialize;
use ts_rs::TS;

use crate::{
    Code, Error, Job, Phase, Result, Workbench,
    bench::now,
    intake::{IMPORT_LOCK, Prepared, drain},
    pipeline::{CHUNK_BYTES, CHUNK_ITEMS, overlap},
};

const REJECTIONS_LISTED: usize = 1000;

pub enum Source {
    /// `-` is standard input.
    Path(PathBuf),
    Bytes {
        name: String,
        bytes: Vec<u8>,
    },
}

#[derive(Debug, Serialize, TS)]
pub struct Rejection {
    pub file: String,
    pub line: i64,
    pub reason: String,
}

#[derive(Debug, Default, Serialize, TS)]
pub struct ImportReport {
    /// For the query `import:N`.
    pub import: i64,
    pub imported: u64,
    pub already_present: u64,
    pub rejected: u64,
    /// Entries that are not deliveries.
    pub ignored: u64,
    /// What was read before the cancel is kept and judged.
    pub cancelled: bool,
    /// Where the imported deliveries now stand.
    pub states: BTreeMap<State, i64>,
    /// The first thousand.
    pub rejections: Vec<Rejection>,
    pub warnings: Vec<String>,
}

impl ImportReport {
    /// Whether there were deliveries, and all of them are now in the workspace.
    pub fn is_complete(&self) -> bool {
        self.rejected == 0 && !self.cancelled && self.imported + self.already_present > 0
    }

    fn reject(&mut self, file: &str, line: i64, reason: String) {
        self.rejected += 1;
        if self.rejections.len() < REJECTIONS_LISTED {
            self.rejections.push(Rejection { file: file.to_owned(), line, reason });
        }
    }
}

impl Source {
    fn is_stdin(path: &Path) -> bool {
        path == Path::new("-")
    }

    fn name(&self) -> String {
        match self {
            Self::Path(path) if Self::is_stdin(path) => "standard input".into(),
            Self::Path(path) => path.display().to_string(),
            Self::Bytes { name, .. } => name.clone(),
        }
    }

    /// Nothing for a pipe.
    fn size(&self) -> Result<Option<u64>> {
        match self {
            Self::Path(path) if Self::is_stdin(path) => Ok(None),
            Self::Path(path) => match path.metadata().map_err(Error::file("read", path))? {
                folder if folder.is_dir() => {
                    Err(Error::new(Code::BadInput, format!("{} is a folder.", path.display())).then("Name its files."))
                }
                other => Ok(other.is_file().then_some(other.len())),
            },
            Self::Bytes { bytes, .. } => Ok(Some(bytes.len() as u64)),
        }
    }

    fn open(self) -> Result<Box<dyn Read + Send>> {
        Ok(match self {
            Self::Path(path) if Self::is_stdin(&path) => Box::new(io::stdin()),
            Self::Path(path) => Box::new(File::open(&path).map_err(Error::file("read", &path))?),
            Self::Bytes { bytes, .. } => Box::new(Cursor::new(bytes)),
        })
    }
}

/// Adds the bytes that pass through it to a total.
struct Counted<'a, R>(R, &'a AtomicU64);

impl<R: Read> Read for Counted<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|count| _ = self.1.fetch_add(*count as u64, Ordering::Relaxed))
    }
}

/// A line's number, and its delivery with that record's fingerprint.
type Entry = (i64, Result<Option<(Prepared, i64)>, String>);

struct Import<'a> {
    bench: &'a Workbench,
    store: &'a Store,
    job: &'a Job,
    read: &'a AtomicU64,
    total: Option<u64>,
    report: ImportReport,
}

impl Workbench {
    pub fn import(&self, sources: Vec<Source>, job: &Job) -> Result<ImportReport> {
        let sizes = sources.iter().map(Source::size).collect::<Result<Vec<_>>>()?;
        let _importing = self.lock(IMPORT_LOCK)?;
        let store = self.store()?;
        let context = self.fresh_context(&store)?;
        self.catch_up_holding_lock(job)?;
        let report = ImportReport { import: store.write(|writer| writer.begin_import(now()))?, ..Default::default() };
        let (first, read) = (store.last_delivery()? + 1, &AtomicU64::new(0));
        let mut import = Import { bench: self, store: &store, job, read, total: sizes.into_iter().sum(), report };
        let archived = sources.into_iter().try_for_each(|source| import.archive(source));
        drain(&store, Lane::Imported, job)?;
        archived?;

        let mut report = ImportReport { cancelled: job.is_cancelled(), ..import.report };
        let own = [Test::Delivery(first, i64::MAX), Test::Import(report.import)];
        report.states = store.count_by_state(&Query(own.map(Term::of).into()))?;
        if report.states.contains_key(&State::Isolated) {
            report.warnings = context.warnings();
        } else if report.imported + report.already_present == 0 && !report.cancelled {
            report
                .warnings
                .push("No deliveries were found. Each line should be a JSON object with `headers` and `body`.".into());
        }
        Ok(report)
    }
}

impl Import<'_> {
    fn archive(&mut self, source: Source) -> Result<()> {
        let (name, bench, job) = (source.name(), self.bench, self.job);
        let mut lines = Lines::new(Counted(source.open()?, self.read));
        let source = self.store.write(|writer| writer.add_source(self.report.import, &name))?;
        let produce = || {
            let (mut chunk, mut bytes) = (Vec::new(), 0);
            while chunk.len() < CHUNK_ITEMS
                && bytes < CHUNK_BYTES
                && !job.is_cancelled()
                && let Some(line) = lines.next().transpose().map_err(Error::file("read", Path::new(&name)))?
            {
                bytes += line.text.as_ref().map_or(0, Vec::len);
                chunk.push(line);
            }
            let context = bench.context(&*bench.store()?)?;
            let prepare = |line: Line| -> Entry {
                let prepare = |mut capture| {
                    let prepared = Prepared::new(&mut capture, &context);
                    let fingerprint = capture.fingerprint(prepared.inspection.card.body_sha256);
                    (prepared, fingerprint)
                };
                (line.number, record::read_line(&line).map(|capture| capture.map(prepare)))
            };
            Ok((!chunk.is_empty()).then(|| chunk.into_par_iter().map(prepare).collect::<Vec<_>>()))
        };
        // How many of the copies that other sources brought this one has accounted for, by fingerprint.
        let mut matched = HashMap::<i64, u32>::new();
        overlap(produce, |mut chunk| {
            self.store.write(|writer| -> Result<()> {
                let deliveries = chunk.iter_mut().filter_map(|(_, entry)| Some(&mut entry.as_mut().ok()?.as_mut()?.0));
                bench.bring_up_to_date(writer, deliveries)?;
                for (line, entry) in chunk {
                    match entry {
                        Err(reason) => self.report.reject(&name, line, reason),
                        Ok(None) => self.report.ignored += 1,
                        Ok(Some((Prepared { inspection, packed, .. }, fingerprint))) => {
                            let elsewhere = writer.copies_elsewhere(&inspection.card, fingerprint, source)?;
                            if elsewhere > matched.get(&fingerprint).map_or(0, |count| i64::from(*count)) {
                                *matched.entry(fingerprint).or_default() += 1;
                                self.report.already_present += 1;
                            } else {
                                writer.archive(&inspection, &packed, Some(Place { source, line }))?;
                                writer.note_record(&inspection.card, fingerprint, source)?;
                                self.report.imported += 1;
                            }
                        }
                    }
                }
                Ok(())
            })?;
            job.report(Phase::Reading, self.read.load(Ordering::Relaxed), self.total);
            Ok(())
        })
    }
}
