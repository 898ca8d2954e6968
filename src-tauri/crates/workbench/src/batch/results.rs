//! What became of an exported batch, as an operator's result file tells it.

use std::{collections::BTreeSet, path::Path};

use hookproof_core::{
    attempt::{Answer, Purpose, SendAttempt},
    failure::FailureClass,
    schedule::Sequel,
    time::Timestamp,
};
use hookproof_store::batches::Batch;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{
    BATCH_LOCK, find_batch,
    manifest::{self, RESULTS},
    reserved::take_attempt,
};
use crate::{
    Code, Error, Result, Workbench,
    bench::{find_card, log},
    pipeline::CHUNK_ITEMS,
};

/// One is written before each attempt, and one with the same `at` after its answer.
#[derive(Serialize, Deserialize)]
pub struct ResultLine {
    pub key: String,
    pub at: Timestamp,
    pub by: String,
    pub target: String,
    pub answer: Option<Answer>,
    pub gave_up: bool,
}

/// What `aws sqs send-message-batch` prints.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase", deny_unknown_fields)]
struct SqsOutput {
    #[serde(default)]
    successful: Vec<SqsResult>,
    #[serde(default)]
    failed: Vec<SqsResult>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct SqsResult {
    id: String,
    message_id: Option<String>,
    code: Option<String>,
}

#[derive(Debug, Serialize, TS)]
pub struct ResultsReport {
    /// Attempts and answers that the workspace did not have.
    pub new: usize,
    #[serde(flatten)]
    pub batch: Batch,
}

/// A line that a crash cut short is passed over: its attempt was never made, or stands as unknown.
pub fn parse(text: &[u8]) -> Result<Vec<ResultLine>> {
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    let read = |(index, line): (usize, &[u8])| match serde_json::from_slice(line.trim_ascii()) {
        Err(error) if error.is_eof() => None,
        read => Some(read.map_err(|error| {
            let why = error.to_string().replace(" at line 1 ", " at ");
            Error::new(Code::BadInput, format!("Line {} of the result file cannot be read: {why}.", index + 1))
        })),
    };
    text.split(|byte| *byte == b'\n').enumerate().filter_map(read).collect()
}

/// These have no time of their own, so each stands just after the export, a success after a failure.
fn parse_sqs(text: &[u8]) -> Option<Vec<ResultLine>> {
    let outputs: Vec<SqsOutput> =
        serde_json::Deserializer::from_slice(text).into_iter().collect::<Result<_, _>>().ok()?;
    let line = |SqsResult { id, message_id, code }| {
        let (at, answer) = match (message_id, code) {
            (Some(message), _) => (2, Answer::new(None, &format!("queued as message {message}"))),
            (None, code) => (1, Answer::new(Some(FailureClass::Rejected), &code.unwrap_or_default())),
        };
        ResultLine {
            key: id,
            at: Timestamp(at),
            by: "the AWS command line".into(),
            target: "SQS".into(),
            answer: Some(answer),
            gave_up: true,
        }
    };
    Some(outputs.into_iter().flat_map(|output| output.failed.into_iter().chain(output.successful)).map(line).collect())
}

impl Workbench {
    /// Takes in a result file, or the one in a folder. Taking it in again changes nothing.
    pub fn import_results(&self, path: &Path) -> Result<ResultsReport> {
        let path = if path.is_dir() { path.join(RESULTS) } else { path.into() };
        let text = hookproof_formats::read_text(&path).map_err(Error::file("read", &path))?.into_bytes();
        let (mut lines, is_undated) =
            parse_sqs(&text).map_or_else(|| parse(&text).map(|lines| (lines, false)), |lines| Ok((lines, true)))?;
        let refuse = |why: &str| Error::new(Code::Refused, format!("{} {why}.", path.display()));
        let foreign = || refuse("is not of a batch that this workspace exported");
        let (number, _) =
            manifest::parse_key(&lines.first().ok_or_else(|| refuse("holds no results"))?.key).ok_or_else(foreign)?;
        let (_batching, store) = (self.lock(BATCH_LOCK)?, self.store()?);
        let batch = store.batch(number)?.ok_or_else(foreign)?;
        let (approval, export) = batch.approval.as_ref().zip(batch.export.as_ref()).ok_or_else(foreign)?;
        let mut deliveries = Vec::new();
        for line in &mut lines {
            let card = store.card(manifest::parse_key(&line.key).ok_or_else(foreign)?.1)?.ok_or_else(foreign)?;
            if manifest::key(number, approval, &card) != line.key || store.batch_item(number, card.id)?.is_none() {
                return Err(foreign());
            }
            line.at.0 += if is_undated { export.at.0 } else { 0 };
            deliveries.push(card.id);
        }
        let (mut new, lines): (_, Vec<_>) = (0, lines.into_iter().zip(deliveries).collect());
        for chunk in lines.chunks(CHUNK_ITEMS) {
            store.write(|writer| -> Result<()> {
                let mut senders = BTreeSet::new();
                for (ResultLine { at, by, target, answer, gave_up, .. }, id) in chunk {
                    // Another machine wrote it, so only its class and text are taken as they stand.
                    let answer = answer.as_ref().map(|one| Answer {
                        status: one.status,
                        micros: one.micros,
                        ..Answer::new(one.class, &one.reply)
                    });
                    let attempt = SendAttempt {
                        at: *at,
                        purpose: Purpose::Batch,
                        batch: Some(number),
                        target: target.clone(),
                        answer,
                    };
                    let sequel = if *gave_up { Sequel::GaveUp } else { Sequel::Again };
                    if take_attempt(writer, &batch, &mut find_card(writer, *id)?, &attempt, sequel)? {
                        new += 1;
                        senders.insert(format!("{by} to {target}"));
                    }
                }
                senders.iter().try_for_each(|sender| {
                    log(writer, "batch.results", format!("batch {number}, sent by {sender}"), Some(&approval.reason))
                })
            })?;
        }
        Ok(ResultsReport { new, batch: find_batch(&store, number)? })
    }
}
