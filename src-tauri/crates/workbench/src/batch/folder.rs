//! An exported folder in an operator's hands: checked against its manifest, and sent without any workspace.

use std::{
    collections::HashMap,
    fs::{self, File},
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
};

use hookproof_core::{
    DeliveryId,
    digest::Digest,
    explain::count,
    schedule::Sequel,
    time::{self, Timestamp},
};
use hookproof_formats::parcel::{Parcel, Record};
use hookproof_store::batches::{Approval, Batch, ItemStatus};
use serde::Serialize;
use ts_rs::TS;

use super::{
    manifest::{self, DELIVERIES, Listed, MANIFEST, Manifest, RESULTS},
    results::{self, ResultLine},
    revise,
    send::{Shipment, status_after},
};
use crate::{
    Code, Error, Result, Workbench,
    bench::{log, now, system_user},
    send::Answered,
};

const BOM: &[u8] = "\u{feff}".as_bytes();
const FAULTS_LISTED: usize = 100;

#[derive(Debug, Serialize, TS)]
pub struct Verification {
    pub ok: bool,
    pub batch: i64,
    pub digest: String,
    pub deliveries: usize,
    pub approval: Approval,
    /// How long ago it was approved: "3 h".
    pub age: String,
    pub age_seconds: i64,
    pub exported_by: String,
    pub exported_at: Timestamp,
    /// The first hundred.
    pub faults: Vec<String>,
}

pub struct Folder {
    path: PathBuf,
    manifest: Manifest,
    /// Each item's place in the manifest, and where its record starts and how long it is.
    places: HashMap<DeliveryId, (usize, u64, usize)>,
    pub verification: Verification,
}

fn damaged(path: &Path, why: impl std::fmt::Display) -> Error {
    Error::new(Code::Refused, format!("{} is not a batch's manifest: {why}.", path.display()))
}

fn record_flaw(line: &[u8], item: &Listed) -> Option<&'static str> {
    let Ok(record) = serde_json::from_slice::<Record>(line) else { return Some("its record cannot be read") };
    if record.into_capture().body.map(|body| Digest::of(&body).to_string()) != item.body_sha256 {
        return Some("its body is not the one that was approved");
    }
    (Some(Digest::of(line).to_string()) != item.record_sha256).then_some("its headers or envelope have changed")
}

impl Folder {
    /// `expected` is the digest that the reviewer gave, or its first twelve digits or more.
    pub fn open(path: &Path, expected: Option<&str>) -> Result<Self> {
        let file = path.join(MANIFEST);
        let text = hookproof_formats::read_text(&file).map_err(Error::file("read", &file))?;
        let value: serde_json::Value = serde_json::from_str(&text).map_err(|why| damaged(&file, why))?;
        if value["format"].as_u64().is_some_and(|format| format > manifest::FORMAT.into()) {
            return Err(Error::new(Code::Refused, "A newer Hookproof exported this batch.").then("Upgrade Hookproof."));
        }
        let digest = manifest::digest(&value);
        let manifest: Manifest = serde_json::from_value(value).map_err(|why| damaged(&file, why))?;
        let mut faults = Vec::new();
        match expected.map(|expected| expected.trim().to_ascii_lowercase()) {
            Some(expected) if expected.len() < 12 => {
                return Err(Error::new(Code::BadInput, "Give at least twelve digits of the digest."));
            }
            Some(expected) if !digest.starts_with(&expected) => {
                faults.push("the batch's digest is not the one that was given".into())
            }
            _ => {}
        }
        let places = Self::read_records(&path.join(DELIVERIES), &manifest.items, &mut faults)?;
        for (name, digest) in &manifest.files {
            let bytes = Path::new(name).file_name().and_then(|name| fs::read(path.join(name)).ok());
            if bytes.is_none_or(|bytes| Digest::of(&bytes).to_string() != *digest) {
                faults.push(format!("{name} is missing, or has changed"));
            }
        }
        faults.truncate(FAULTS_LISTED);
        let age = now().since(manifest.approval.at);
        let verification = Verification {
            ok: faults.is_empty(),
            batch: manifest.batch,
            digest,
            deliveries: manifest.items.len(),
            approval: manifest.approval.clone(),
            age: time::span(age),
            age_seconds: age / time::SECOND,
            exported_by: manifest.exported_by.clone(),
            exported_at: manifest.exported_at,
            faults,
        };
        Ok(Self { path: path.into(), manifest, places, verification })
    }

    fn read_records(
        file: &Path,
        items: &[Listed],
        faults: &mut Vec<String>,
    ) -> Result<HashMap<DeliveryId, (usize, u64, usize)>> {
        let failed = Error::file("read", file);
        let (mut places, mut end, mut records) = (HashMap::new(), 0, 0);
        for line in BufReader::new(File::open(file).map_err(&failed)?).split(b'\n') {
            let line = line.map_err(&failed)?;
            let text = line.strip_prefix(BOM).unwrap_or(&line).trim_ascii_start();
            let (start, text) = (end + (line.len() - text.len()) as u64, text.trim_ascii_end());
            end += line.len() as u64 + 1;
            if let Some(item) = items.get(records).filter(|_| !text.is_empty()) {
                let is_repeat = places.insert(item.delivery, (records, start, text.len())).is_some();
                let flaw = record_flaw(text, item).or(is_repeat.then_some("it is listed twice"));
                faults.extend(flaw.map(|flaw| format!("record {}, delivery {}: {flaw}", records + 1, item.delivery)));
            }
            records += usize::from(!text.is_empty());
        }
        if records != items.len() {
            faults.insert(
                0,
                format!(
                    "{DELIVERIES} has {}, and the manifest lists {}",
                    count(records, "record", "records"),
                    items.len()
                ),
            );
        }
        Ok(places)
    }

    /// Read again and checked again, since the file could change during a long send.
    fn parcel(&self, id: DeliveryId) -> Result<Parcel> {
        let ((place, start, length), path) = (self.places[&id], self.path.join(DELIVERIES));
        let (item, mut line) = (&self.manifest.items[place], vec![0; length]);
        let read = |mut file: File| file.seek(SeekFrom::Start(start)).and_then(|_| file.read_exact(&mut line));
        File::open(&path).and_then(read).map_err(Error::file("read", &path))?;
        let record = serde_json::from_slice::<Record>(&line)
            .ok()
            .filter(|_| Some(Digest::of(&line).to_string()) == item.record_sha256);
        let record = record
            .ok_or_else(|| Error::new(Code::Refused, format!("{DELIVERIES} changed while it was being sent.")))?;
        Ok(Parcel { key: item.key.clone(), subject: item.subject.clone(), capture: record.into_capture() })
    }
}

/// A folder that is being sent. Its result file is both the journal to resume from, and what goes back to the reviewer.
pub(super) struct Outgoing<'a> {
    folder: Folder,
    results: File,
    /// The operator's own workspace, if there is one, for its name and its audit log.
    bench: Option<&'a Workbench>,
    /// The batch, if it is that workspace's own.
    own: Option<Batch>,
    by: String,
    target: String,
}

impl<'a> Outgoing<'a> {
    pub fn open(folder: Folder, bench: Option<&'a Workbench>, target: String) -> Result<Self> {
        if let Some(fault) = folder.verification.faults.first() {
            let message = format!("{} is not as it was exported: {fault}.", folder.path.display());
            return Err(Error::new(Code::Refused, message).then("Nothing was sent. Ask for the folder again."));
        }
        let (path, mut options) = (folder.path.join(RESULTS), File::options());
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let results = options.create(true).read(true).append(true).open(&path).map_err(Error::file("write", &path))?;
        results.try_lock().map_err(|_| Error::new(Code::Refused, "This folder is being sent already."))?;
        let by = bench.map_or_else(|| Ok(system_user()), Workbench::actor)?;
        let batch =
            bench.map(|bench| bench.begin_batching().and_then(|_| Ok(bench.store()?.batch(folder.manifest.batch)?)));
        let own = batch
            .transpose()?
            .flatten()
            .filter(|batch| batch.approval.as_ref().is_some_and(|own| own.at == folder.manifest.approval.at));
        let outgoing = Self { folder, results, bench, own, by, target };
        outgoing.report_home().map(|()| outgoing)
    }

    /// Where the reviewer's workspace is at hand, it takes the results in at once.
    fn report_home(&self) -> Result<()> {
        match self.bench.filter(|_| self.own.is_some()) {
            Some(bench) if !results::parse(&self.written()?)?.is_empty() => {
                bench.import_results(&self.folder.path).map(drop)
            }
            _ => Ok(()),
        }
    }

    fn line(&self, id: DeliveryId, at: Timestamp, answered: Option<&Answered>) -> ResultLine {
        ResultLine {
            key: self.folder.manifest.items[self.folder.places[&id].0].key.clone(),
            at,
            by: self.by.clone(),
            target: self.target.clone(),
            answer: answered.map(|one| one.answer.clone()),
            gave_up: answered.is_some_and(|one| one.sequel == Sequel::GaveUp),
        }
    }

    fn written(&self) -> io::Result<Vec<u8>> {
        let mut text = Vec::new();
        (&self.results).rewind().and_then(|()| (&self.results).read_to_end(&mut text)).map(|_| text)
    }

    fn append(&self, text: &[u8]) -> Result<()> {
        let written = (&self.results).write_all(text).and_then(|()| self.results.sync_data());
        written.map_err(Error::file("write", &self.folder.path.join(RESULTS)))
    }
}

impl Shipment for Outgoing<'_> {
    fn approval(&self) -> (i64, Approval) {
        (self.folder.manifest.batch, self.folder.manifest.approval.clone())
    }

    fn items(&self) -> Result<Vec<Listed>> {
        let mut attempts = HashMap::<String, Vec<ResultLine>>::new();
        for line in results::parse(&self.written()?)? {
            let own = attempts.entry(line.key.clone()).or_default();
            own.retain(|earlier| earlier.at != line.at);
            own.push(line);
        }
        let with_results = |item: &Listed| {
            let own = attempts.remove(&item.key).unwrap_or_default();
            let status =
                status_after(own.iter().map(|line| line.answer.as_ref()), own.last().is_some_and(|line| line.gave_up));
            let last =
                own.last().map(|line| line.answer.clone().unwrap_or_else(hookproof_core::attempt::Answer::never_heard));
            let last_error = last.filter(|_| status != ItemStatus::Acknowledged).map(|answer| answer.summary());
            Listed { status, last_error, ..item.clone() }
        };
        let mut items: Vec<_> = self.folder.manifest.items.iter().map(with_results).collect();
        if let Some((bench, batch)) = self.bench.zip(self.own.as_ref()) {
            for item in items.iter_mut().filter(|item| item.status == ItemStatus::Approved) {
                match (
                    bench.store()?.batch_item(batch.batch, item.delivery)?.map(|own| own.status),
                    self.objection(item.delivery)?,
                ) {
                    (Some(status @ (ItemStatus::Acknowledged | ItemStatus::Unknown | ItemStatus::FailedAgain)), _) => {
                        item.status = status
                    }
                    (_, Some(reason)) => (item.status, item.reason) = (ItemStatus::Lapsed, reason),
                    _ => {}
                }
            }
        }
        match attempts.keys().next() {
            Some(key) => {
                Err(Error::new(Code::Refused, format!("{RESULTS} has results of another batch, such as {key}.")))
            }
            None => Ok(items),
        }
    }

    fn is_redacted(&self, id: DeliveryId) -> Result<bool> {
        Ok(self.folder.parcel(id)?.capture.message.is_some_and(|message| message.redacted))
    }

    fn objection(&self, id: DeliveryId) -> Result<Option<String>> {
        self.bench
            .zip(self.own.as_ref())
            .map_or(Ok(None), |(bench, batch)| revise::objection(bench, &*bench.store()?, batch, id))
    }

    fn results(&self) -> Option<String> {
        self.own.is_none().then(|| self.folder.path.join(RESULTS).display().to_string())
    }

    fn announce(&self, action: &str, what: String) -> Result<()> {
        // A line that a crash cut short must not run into the next.
        if self.written()?.last().is_some_and(|last| *last != b'\n') {
            self.append(b"\n")?;
        }
        self.report_home()?;
        let why = Some(self.folder.manifest.approval.reason.as_str());
        self.bench.map_or(Ok(()), |bench| bench.store()?.write(|writer| log(writer, action, what, why)))
    }

    fn record(&mut self, answered: &[Answered], starting: &[DeliveryId], at: Timestamp) -> Result<Vec<Option<Parcel>>> {
        let text = |lines: &mut dyn Iterator<Item = ResultLine>| {
            lines.map(|line| format!("{}\n", serde_json::json!(line))).collect::<String>()
        };
        let mut lines = text(&mut answered.iter().map(|one| self.line(one.id, one.at, Some(one))));
        let parcel = |id: &DeliveryId| self.objection(*id)?.is_none().then(|| self.folder.parcel(*id)).transpose();
        let parcels = starting.iter().map(parcel).collect::<Result<Vec<_>>>();
        let going = starting.iter().zip(parcels.iter().flatten()).filter(|(_, parcel)| parcel.is_some());
        lines += &text(&mut going.map(|(id, _)| self.line(*id, at, None)));
        self.append(lines.as_bytes()).and(parcels)
    }
}
