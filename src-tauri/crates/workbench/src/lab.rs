//! The signature lab: gathers a delivery, keys and evidence for a diagnosis, and keeps what it recovers.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
    time::{Duration, Instant},
};

use hookproof_core::{
    DeliveryId,
    capture::{BODY_LIMIT, Capture},
    card::Card,
    diagnosis::{Case, Cause, Diagnosis, KeyOrder, LabKey, diagnose},
    envelope::{Envelope, normalise_shop},
    headers::Header,
    query::{Query, Term, Test},
    signature::{KeyStatus, Keyring, Signer, Verdict},
    state::State,
};
use hookproof_formats::{Columns, LOOKED_FOR, Source};
use hookproof_store::{Order, Store};
use secrecy::SecretString;
use serde::Serialize;
use ts_rs::TS;

pub use crate::context::secret_in;
use crate::{
    Code, Error, Job, Phase, Result, Workbench,
    bench::{find_capture, find_card, log, now, parse_query},
    import::{Arrival, Importing, Survey},
};

const ONE_BY_ONE: Duration = Duration::from_millis(1500);
const IN_BULK: Duration = Duration::from_millis(60);
const LONGEST: Duration = Duration::from_secs(10);
/// How much of a file is searched for a delivery that does not verify.
const PIECES_READ: usize = 5000;
const ORDER_SAMPLES: u32 = 12;

pub enum Subject {
    Delivery(DeliveryId),
    /// A file or a paste, in any form that can be imported.
    Source(Source),
    /// A body alone, and the header that came with it.
    Bare {
        body: Vec<u8>,
        signature: String,
    },
}

pub struct Experiment {
    pub subject: Subject,
    /// Secrets given on the spot, exactly as typed, with their labels. They are not kept.
    pub keys: Vec<(String, SecretString)>,
    pub app_digest: Option<String>,
    /// Show personal values in the differences.
    pub reveal: bool,
}

#[derive(Debug, Serialize, TS)]
pub struct LabReport {
    #[serde(flatten)]
    pub diagnosis: Diagnosis,
    /// What was diagnosed, and what it was read as.
    pub subject: String,
    /// The delivery that holds the recovered bytes, if they have been kept.
    pub kept: Option<DeliveryId>,
}

#[derive(Debug, Default, Serialize, TS)]
pub struct RecoveryReport {
    /// For the query `import:N`.
    pub import: i64,
    pub examined: u64,
    pub recovered: u64,
    pub already_kept: u64,
    /// Their bytes are right, and the key is what is wrong.
    pub key_at_fault: u64,
    pub unexplained: u64,
    pub causes: BTreeMap<Cause, u64>,
    pub states: BTreeMap<State, i64>,
    pub cancelled: bool,
}

/// The keys given on the spot, and then all of the workspace's, each with what stops it from verifying `capture`.
fn keys_for(
    capture: &Capture,
    card: Option<&Card>,
    given: &[(String, SecretString)],
    keyring: &Keyring,
) -> Vec<LabKey> {
    let shop = card.map_or_else(|| Envelope::read(&capture.headers).shop.map(normalise_shop), |card| card.shop.clone());
    let given = given.iter().map(|(label, secret)| LabKey {
        label: label.clone(),
        signer: Signer::new(secret.clone()),
        objection: None,
    });
    let own = keyring.0.iter().map(|(key, signer)| {
        let objection = match (&shop, key.status) {
            _ if card.is_some_and(|card| card.signature.key_id == Some(key.id)) => None,
            (Some(shop), _) if !key.covers(shop) => Some(format!("does not cover {shop}")),
            (_, KeyStatus::Live) => None,
            (_, status) => Some(format!("is {status}")),
        };
        LabKey { label: key.label.clone(), signer: signer.clone(), objection }
    });
    given.chain(own).collect()
}

fn key_order(store: &Store, topic: Option<String>) -> Result<KeyOrder> {
    let mut order = KeyOrder::default();
    let Some(topic) = topic else { return Ok(order) };
    let verified = Query(vec![Term::of(Test::Topic(topic)), Term::of(Test::Signature(Verdict::Valid))]);
    store.each_card(&verified, Order::Arrival { after: None }, Some(ORDER_SAMPLES), |card| -> Result<()> {
        store.capture(&card)?.and_then(|capture| capture.body).inspect(|body| order.learn(body));
        Ok(())
    })?;
    Ok(order)
}

/// Diagnoses within `allowance`, and a little longer for a large body.
fn examine(
    capture: &Capture,
    keys: &[LabKey],
    app_digest: Option<&str>,
    key_order: &KeyOrder,
    (allowance, veiled): (Duration, bool),
    job: &Job,
) -> Diagnosis {
    let megabytes = capture.body.as_ref().map_or(0, Vec::len) as f32 / 1e6;
    let (start, limit) = (Instant::now(), (allowance + Duration::from_secs(2).mul_f32(megabytes)).min(LONGEST));
    let spent = || if job.is_cancelled() { 1.0 } else { start.elapsed().div_duration_f32(limit) };
    diagnose(&Case {
        capture,
        keys,
        app_digest,
        key_order,
        with_differences: allowance == ONE_BY_ONE,
        veiled,
        spent: &spent,
    })
}

/// What the lab can prove of a stored delivery with the workspace's keys.
pub(crate) fn prove(store: &Store, keyring: &Keyring, card: &Card, capture: &Capture, job: &Job) -> Result<Diagnosis> {
    let (keys, order) = (keys_for(capture, Some(card), &[], keyring), key_order(store, card.topic.clone())?);
    Ok(examine(capture, &keys, None, &order, (ONE_BY_ONE, true), job))
}

/// The first delivery of a source that does not verify as it is, or else its first.
fn pick(source: Source, verifies: impl Fn(&Capture) -> bool) -> Result<(Capture, String)> {
    let (mut survey, name) = (Survey::default(), source.name());
    let (mut chosen, mut count) = (None::<(Capture, usize, bool)>, 0);
    survey.skim(source, &Columns::new(), PIECES_READ, |capture| {
        count += 1;
        if chosen.as_ref().is_none_or(|(.., fails)| !fails) {
            let fails = !verifies(&capture);
            chosen = chosen.take().filter(|_| !fails).or(Some((capture, count, fails)));
        }
    })?;
    let Some((capture, place, _)) = chosen else {
        let why = survey
            .rejections
            .first()
            .map_or(LOOKED_FOR.into(), |first| format!("At line {}, {}.", first.line, first.reason));
        return Err(Error::new(Code::BadInput, format!("There is no delivery in {name}. {why}")));
    };
    let forms = survey.read_as.into_keys().collect::<Vec<_>>().join(" and ");
    let which = if count > 1 { format!(", delivery {place} of {count}") } else { String::new() };
    Ok((capture, format!("Read as {forms}{which}")))
}

/// The capture with its signed bytes and its header put right.
fn restored(mut capture: Capture, diagnosis: &Diagnosis) -> Option<Capture> {
    let original = diagnosis.original.as_ref().filter(|_| diagnosis.keepable)?;
    capture.headers.retain(|header| !header.name.eq_ignore_ascii_case("content-encoding"));
    capture.set_header("Hmac-Sha256", &original.signature);
    capture.set_body(original.body.clone());
    Some(Capture { parsed: false, ..capture })
}

/// Diagnoses one delivery, with the keys and deliveries of `bench` if there is a workspace. With `keep`, recovered
/// bytes become a new delivery there, linked to the untouched capture.
pub fn run(bench: Option<&Workbench>, experiment: Experiment, keep: bool, job: &Job) -> Result<LabReport> {
    let no_workspace = || Error::new(Code::NotFound, "There is no workspace here.");
    let store = bench.map(Workbench::store).transpose()?;
    let context = bench.zip(store.as_ref()).map(|(bench, store)| bench.fresh_context(store)).transpose()?;
    let keyring = context.as_ref().map(|context| context.keyring.clone()).unwrap_or_default();
    let keys_of = |capture: &Capture, card: Option<&Card>| keys_for(capture, card, &experiment.keys, &keyring);
    let (mut capture, card, read_as) = match experiment.subject {
        Subject::Delivery(id) => {
            let store = store.as_ref().ok_or_else(no_workspace)?;
            let card = find_card(store, id)?;
            (find_capture(store, &card)?, Some(card), format!("Delivery {id}"))
        }
        Subject::Source(source) => {
            let verifies = |capture: &Capture| {
                keys_of(capture, None).iter().any(|key| key.objection.is_none() && capture.is_signed_by(&key.signer))
            };
            pick(source, verifies).map(|(capture, read_as)| (capture, None, read_as))?
        }
        Subject::Bare { body, .. } if body.len() > BODY_LIMIT => {
            return Err(Error::new(Code::BadInput, format!("The body is over {} MiB.", BODY_LIMIT >> 20)));
        }
        Subject::Bare { body, signature } => {
            let headers = vec![Header::new("X-Shopify-Hmac-Sha256", signature)];
            (Capture { headers, body: Some(body), ..Capture::default() }, None, "Taken as a body alone".into())
        }
    };
    let topic = Envelope::read(&capture.headers).full_topic();
    let order = store.as_ref().map(|store| key_order(store, topic)).transpose()?.unwrap_or_default();
    let app_digest = experiment.app_digest.as_deref().filter(|digest| !digest.trim().is_empty());
    if let Some((bench, card)) = bench.zip(card.as_ref()).filter(|_| experiment.reveal) {
        bench.reveal(&[card.id])?;
    }
    let mut diagnosis =
        examine(&capture, &keys_of(&capture, card.as_ref()), app_digest, &order, (ONE_BY_ONE, !experiment.reveal), job);
    job.go_on()?;
    if diagnosis.original.is_none() {
        let untried = context.iter().flat_map(|context| &context.unreadable);
        diagnosis.hints.splice(0..0, untried.map(|(key, why)| format!("Key “{}” was not tried: {why}.", key.label)));
    }
    let count = hookproof_core::explain::count;
    let bytes = count(capture.body.as_ref().map_or(0, Vec::len), "byte", "bytes");
    let subject = format!("{read_as}: {} and a body of {bytes}.", count(capture.headers.len(), "header", "headers"));

    let mut capture_id = card.map(|card| card.id);
    if keep {
        let nothing = || Error::new(Code::Refused, "No other bytes were recovered, so there is nothing to keep.");
        let recovered = restored(capture.clone(), &diagnosis).ok_or_else(nothing)?;
        let mut importing = Importing::begin(bench.ok_or_else(no_workspace)?, job)?;
        if capture_id.is_none() {
            let untouched = Arrival::new("the signature lab".into(), 0, &mut capture, &importing.context);
            importing.add(vec![untouched], |_, _, id| Ok(_ = capture_id.insert(id)))?;
            importing.judge(job)?;
        }
        keep_recovered(&mut importing, capture_id.map(|id| (id, recovered)).into_iter().collect())?;
        importing.judge(job)?;
    }
    let kept = store.zip(capture_id).map(|(store, id)| store.recovered_as(id)).transpose()?.flatten();
    Ok(LabReport { diagnosis, subject, kept })
}

/// Archives each recovered delivery, linked to the capture that it came from.
fn keep_recovered(importing: &mut Importing, recovered: Vec<(DeliveryId, Capture)>) -> Result<()> {
    let file: Arc<str> = "recovered by the signature lab".into();
    let arrive = |(id, mut capture)| (id, Arrival::new(file.clone(), 0, &mut capture, &importing.context));
    let (captures, arrivals): (Vec<DeliveryId>, Vec<_>) = recovered.into_iter().map(arrive).unzip();
    importing.add(arrivals, |writer, place, id| {
        if place == 0 {
            log(
                writer,
                "lab.keep",
                format!("the recovered bytes of {}, from delivery {}", captures.len(), captures[0]),
                None,
            )?;
        }
        if writer.link_recovery(captures[place], id)? {
            writer.add_event(
                &find_card(writer, captures[place])?,
                now(),
                Some(&format!("its signed bytes were recovered as delivery {id}")),
            )?;
        }
        Ok(())
    })
}

impl Workbench {
    /// Diagnoses each matching delivery whose signature is a mismatch, and keeps all that can be recovered.
    pub fn recover(&self, query: &str, job: &Job) -> Result<RecoveryReport> {
        parse_query(query)?;
        let (mut importing, store) = (Importing::begin(self, job)?, self.store()?);
        // Beginning tries new keys, which can make more mismatches, so the search comes after it.
        let query = self.search(&format!("sig:mismatch {query}"), job)?;
        let (context, mut report) = (importing.context.clone(), RecoveryReport::default());
        let (mut ids, mut orders) = (Vec::new(), HashMap::new());
        store.each_card(&query, Order::Trigger, None, |card| -> Result<()> {
            if store.recovered_as(card.id)?.is_some() {
                report.already_kept += 1;
            } else {
                ids.push(card.id);
                if !orders.contains_key(&card.topic) {
                    orders.insert(card.topic.clone(), key_order(&store, card.topic)?);
                }
            }
            Ok(())
        })?;
        let done = std::sync::atomic::AtomicU64::new(0);
        let examine = |card: Card, capture: Option<Capture>| {
            let capture = capture.filter(|_| !job.is_cancelled())?;
            let keys = keys_for(&capture, Some(&card), &[], &context.keyring);
            let diagnosis = examine(&capture, &keys, None, &orders[&card.topic], (IN_BULK, true), job);
            let done = done.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
            if done.is_multiple_of(32) {
                job.report(Phase::Verifying, done, Some(ids.len() as u64));
            }
            Some((card.id, restored(capture, &diagnosis), diagnosis.key.is_some(), diagnosis.causes))
        };
        let kept = self.reread(&ids, examine, |chunk| {
            let mut recovered = Vec::new();
            for (id, capture, is_proved, causes) in chunk.into_iter().flatten() {
                report.examined += 1;
                causes.into_iter().for_each(|cause| *report.causes.entry(cause).or_default() += 1);
                match capture {
                    Some(capture) => recovered.push((id, capture)),
                    None if is_proved => report.key_at_fault += 1,
                    None => report.unexplained += 1,
                }
            }
            report.recovered += recovered.len() as u64;
            keep_recovered(&mut importing, recovered)
        });
        importing.judge(job).and(kept)?;
        let imported = importing.finish(Survey::default(), job)?;
        Ok(RecoveryReport { import: imported.import, states: imported.states, cancelled: imported.cancelled, ..report })
    }
}
