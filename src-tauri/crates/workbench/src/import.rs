//! Importing: everything is archived first, and then judged in the order of receipt.

use std::{
    collections::{BTreeMap, HashMap},
    fs::File,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use hookproof_core::{
    DeliveryId,
    capture::{Capture, Outcome},
    query::{Query, Term, Test},
    state::State,
};
use hookproof_formats::{Columns, Entry, LOOKED_FOR, Piece, Question, Source};
use hookproof_store::{Lane, Place, Writer};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{
    Error, Job, Phase, Result, Workbench,
    bench::{Lent, now, required},
    context::Context,
    intake::{IMPORT_LOCK, Prepared, drain},
    pipeline::{CHUNK_BYTES, CHUNK_ITEMS, overlap},
    vouch,
};

const REJECTIONS_LISTED: usize = 1000;
/// How much of a source a survey reads.
const SURVEYED_PIECES: usize = 200;

#[derive(Debug, Default, Deserialize, TS)]
pub struct ImportOptions {
    /// Each delivery that states no outcome failed in the app.
    pub as_dead_letters: bool,
    /// A person's reason to vouch for what cannot be verified.
    pub vouch: Option<String>,
    #[ts(as = "BTreeMap<hookproof_formats::Role, String>")]
    pub columns: Columns,
}

#[derive(Debug, Serialize, TS)]
pub struct Rejection {
    pub file: String,
    /// 0 for the file as a whole.
    pub line: i64,
    pub reason: String,
}

/// What was made of the sources, apart from their deliveries.
#[derive(Debug, Default, Serialize, TS)]
pub struct Survey {
    /// How many deliveries were read in each form.
    pub read_as: BTreeMap<String, u64>,
    /// Deliveries that came from a queue and state no outcome, as those of a dead-letter queue often do.
    pub queued_without_outcome: u64,
    pub rejected: u64,
    /// Entries that are not deliveries.
    pub ignored: u64,
    /// The first thousand.
    pub rejections: Vec<Rejection>,
    /// What has to be answered before a table can be read.
    pub questions: Vec<Question>,
    pub warnings: Vec<String>,
}

#[derive(Debug, Default, Serialize, TS)]
pub struct ImportReport {
    /// For the query `import:N`.
    pub import: i64,
    pub imported: u64,
    pub already_present: u64,
    #[serde(flatten)]
    pub survey: Survey,
    /// What was read before the cancel is kept and judged.
    pub cancelled: bool,
    /// Where the imported deliveries now stand.
    pub states: BTreeMap<State, i64>,
    /// Isolated for want of a signature or a key, so that a person could vouch for them.
    pub unverifiable: i64,
    /// Isolated for a mismatch, which the signature lab may explain.
    pub mismatched: i64,
}

impl ImportReport {
    /// Whether there were deliveries, and all of them are now in the workspace.
    pub fn is_complete(&self) -> bool {
        self.survey.rejected == 0 && !self.cancelled && self.imported + self.already_present > 0
    }
}

impl Survey {
    /// Takes note of an entry, and gives its delivery if it is one.
    pub(crate) fn take(&mut self, file: &str, line: i64, entry: Entry) -> Option<Capture> {
        let mut reject = |reason| {
            self.rejected += 1;
            if self.rejections.len() < REJECTIONS_LISTED {
                self.rejections.push(Rejection { file: file.to_owned(), line, reason });
            }
        };
        match entry {
            Entry::Delivery(found) => {
                *self.read_as.entry(found.forms.join(" › ")).or_default() += 1;
                let is_queued = !found.capture.envelope.is_empty();
                self.queued_without_outcome += u64::from(is_queued && found.capture.outcome() == Outcome::Unknown);
                return Some(found.capture);
            }
            Entry::Ignored => self.ignored += 1,
            Entry::Rejected(reason) => reject(reason),
            Entry::Note(note) if self.warnings.iter().any(|said| said == note) => {}
            Entry::Note(note) => self.warnings.push(note.into()),
            Entry::Question(question) => {
                reject(format!("say which column holds the {}: {}", question.role, question.columns.join(" or ")));
                if !self.questions.contains(&question) {
                    self.questions.push(question);
                }
            }
        }
        None
    }

    fn close(&mut self) {
        if self.read_as.is_empty() && self.questions.is_empty() {
            self.warnings.push(format!("No deliveries were found. {LOOKED_FOR}"));
        }
    }

    /// Reads the first `pieces` of a source, and gives their deliveries to `visit`.
    pub(crate) fn skim(
        &mut self,
        source: Source,
        columns: &Columns,
        mut pieces: usize,
        mut visit: impl FnMut(Capture),
    ) -> Result<()> {
        size_of(&source)?;
        hookproof_formats::read(source, columns, &AtomicU64::new(0), &mut |piece| {
            let (file, line) = (piece.file.clone(), piece.line);
            piece.open().into_iter().filter_map(|entry| self.take(&file, line, entry)).for_each(&mut visit);
            pieces -= 1;
            pieces > 0
        });
        Ok(())
    }
}

fn size_of(source: &Source) -> Result<Option<u64>> {
    source.size().map_err(Error::file("read", Path::new(&source.name())))
}

/// A delivery on its way into the archive.
pub(crate) struct Arrival {
    file: Arc<str>,
    line: i64,
    prepared: Prepared,
    fingerprint: i64,
}

impl Arrival {
    pub fn new(file: Arc<str>, line: i64, capture: &mut Capture, context: &Context) -> Self {
        let prepared = Prepared::new(capture, context);
        Self { file, line, fingerprint: capture.fingerprint(prepared.inspection.card.body_sha256), prepared }
    }
}

/// An entry for the survey and, if it is a delivery, what is to be archived of it.
struct Opened {
    file: Arc<str>,
    line: i64,
    entry: Entry,
    arrival: Option<Arrival>,
}

/// A body goes from its record to its frame in one go, while it is in this core's cache.
fn open(piece: Piece, options: &ImportOptions, context: &Context) -> Vec<Opened> {
    let (file, line) = (piece.file.clone(), piece.line);
    let arrive = |capture: &mut Capture| {
        if options.as_dead_letters && capture.outcome() == Outcome::Unknown {
            capture.error = Some("imported as a dead letter".into());
        }
        let arrival = Arrival::new(file.clone(), line, capture, context);
        // The survey needs neither.
        (capture.body, capture.headers) = Default::default();
        arrival
    };
    let opened = |mut entry: Entry| Opened { arrival: entry.capture().map(arrive), file: file.clone(), line, entry };
    piece.open().into_iter().map(opened).collect()
}

/// An import under way. Nothing else judges its deliveries until it is finished.
pub(crate) struct Importing<'a> {
    bench: &'a Workbench,
    store: Lent<'a>,
    _lock: File,
    pub context: Arc<Context>,
    first: DeliveryId,
    /// The file that deliveries last came from, and its row.
    source: Option<(Arc<str>, i64)>,
    /// How many of the copies that other sources brought this one has accounted for, by fingerprint.
    matched: HashMap<i64, u32>,
    report: ImportReport,
}

impl<'a> Importing<'a> {
    pub fn begin(bench: &'a Workbench, job: &Job) -> Result<Self> {
        let (_lock, store) = (bench.lock(IMPORT_LOCK)?, bench.store()?);
        let context = bench.fresh_context(&store)?;
        bench.catch_up_holding_lock(job)?;
        let report = ImportReport { import: store.write(|writer| writer.begin_import(now()))?, ..Default::default() };
        Ok(Self {
            bench,
            first: store.last_delivery()? + 1,
            store,
            _lock,
            context,
            source: None,
            matched: HashMap::new(),
            report,
        })
    }

    /// Archives the deliveries that are not already present. In the same transaction, `stored` gets each one's place
    /// in `arrivals` and its number in the workspace, new or old.
    pub fn add(
        &mut self,
        mut arrivals: Vec<Arrival>,
        mut stored: impl FnMut(&Writer, usize, DeliveryId) -> Result<()>,
    ) -> Result<()> {
        self.store.write(|writer| {
            self.bench.bring_up_to_date(writer, arrivals.iter_mut().map(|arrival| &mut arrival.prepared))?;
            for (place, Arrival { file, line, prepared, fingerprint }) in arrivals.into_iter().enumerate() {
                let source = match &self.source {
                    Some((current, source)) if Arc::ptr_eq(current, &file) => *source,
                    _ => {
                        self.matched.clear();
                        self.source.insert((file.clone(), writer.add_source(self.report.import, &file)?)).1
                    }
                };
                let card = &prepared.inspection.card;
                let id = match writer.copies_elsewhere(card, fingerprint, source)? {
                    Some((copies, id)) if copies > self.matched.get(&fingerprint).copied().unwrap_or(0) => {
                        *self.matched.entry(fingerprint).or_default() += 1;
                        self.report.already_present += 1;
                        id
                    }
                    _ => {
                        let id =
                            writer.archive(&prepared.inspection, &prepared.packed, Some(Place { source, line }))?;
                        writer.note_record(card, fingerprint, source, id)?;
                        self.report.imported += 1;
                        id
                    }
                };
                stored(writer, place, id)?;
            }
            Ok(())
        })
    }

    pub fn judge(&self, job: &Job) -> Result<()> {
        drain(&self.store, Lane::Imported, job).map(|()| self.bench.upkeep(&self.store))
    }

    /// The report, once all is judged.
    pub fn finish(self, survey: Survey, job: &Job) -> Result<ImportReport> {
        let mut report = ImportReport { survey, cancelled: job.is_cancelled(), ..self.report };
        let own = [Test::Delivery(self.first, i64::MAX), Test::Import(report.import)].map(Term::of);
        let count = |any_of| self.store.count(&Query([&own[..], &[Term { negated: false, any_of }]].concat()));
        report.states = self.store.count_by_state(&Query(own.to_vec()))?;
        if report.states.contains_key(&State::Isolated) {
            report.unverifiable = count(vouch::unverifiable())?;
            report.mismatched = count(vec![Test::Signature(hookproof_core::signature::Verdict::Mismatch)])?;
            report.survey.warnings.extend(self.context.warnings());
        }
        Ok(report)
    }
}

impl Workbench {
    /// Says what the start of each source would be read as, and stores nothing.
    pub fn survey(sources: Vec<Source>, columns: &Columns) -> Result<Survey> {
        let mut survey = Survey::default();
        sources.into_iter().try_for_each(|source| survey.skim(source, columns, SURVEYED_PIECES, drop))?;
        survey.close();
        Ok(survey)
    }

    pub fn import(&self, sources: Vec<Source>, options: &ImportOptions, job: &Job) -> Result<ImportReport> {
        let reason = options.vouch.as_deref().map(|reason| required(reason, "The reason")).transpose()?;
        let total: Option<u64> = sources.iter().map(size_of).collect::<Result<Vec<_>>>()?.into_iter().sum();
        let (mut importing, read) = (Importing::begin(self, job)?, AtomicU64::new(0));
        let (mut survey, mut brought, context) = (Survey::default(), Vec::new(), importing.context.clone());

        let mut prepare = |pieces: Vec<Piece>| -> Vec<Arrival> {
            let opened: Vec<_> = pieces.into_par_iter().map(|piece| open(piece, options, &context)).collect();
            let noted = |Opened { file, line, entry, arrival }| survey.take(&file, line, entry).and(arrival);
            opened.into_iter().flatten().filter_map(noted).collect()
        };
        let produce = |send: &dyn Fn(Vec<Arrival>) -> bool| {
            let (mut pieces, mut bytes, mut wanted) = (Vec::new(), 0, true);
            for source in sources {
                hookproof_formats::read(source, &options.columns, &read, &mut |piece| {
                    bytes += piece.weight();
                    pieces.push(piece);
                    if pieces.len() >= CHUNK_ITEMS || bytes >= CHUNK_BYTES {
                        (bytes, wanted) = (0, wanted && send(prepare(std::mem::take(&mut pieces))));
                    }
                    wanted && !job.is_cancelled()
                });
            }
            send(prepare(pieces));
            Ok(())
        };
        let archived = overlap(produce, |arrivals| {
            importing.add(arrivals, |_, _, id| {
                brought.extend(reason.as_ref().map(|_| id));
                Ok(())
            })?;
            job.report(Phase::Reading, read.load(Ordering::Relaxed).min(total.unwrap_or(u64::MAX)), total);
            Ok(())
        });
        importing.judge(job).and(archived)?;
        if let Some(reason) = reason {
            self.vouch_holding_lock(importing.report.import, brought, &reason, job)?;
        }
        if !job.is_cancelled() {
            survey.close();
        }
        if options.as_dead_letters {
            survey.queued_without_outcome = 0;
        }
        importing.finish(survey, job)
    }
}
