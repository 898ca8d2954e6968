//! Sending deliveries to a developer's own test instance, and showing what each did to its state. Unlike a replay in the
//! sandbox, this runs their code.

mod app;

use std::path::PathBuf;

pub use app::{AppKey, StateSource, TestApp};
pub(crate) use app::{Connected, Watch, is_under};
use hookproof_core::{
    DeliveryId,
    attempt::{Answer, Purpose, SendAttempt},
    capture::Capture,
    diff::{self, Change, Row},
    envelope::Envelope,
    explain::count,
    fixture::MOST_FIXTURES,
    headers::Header,
};
use hookproof_store::Order;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{
    Code, Error, Job, Phase, Result, Workbench,
    bench::{find_capture, find_card, log, now, required},
    fixtures,
    keys::shop_domain,
    personal::{matching, veiled_attempt},
};

const CONTEXT_LINES: usize = 3;

#[derive(Clone, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Chosen {
    /// In the order that they arrived.
    Deliveries(String),
    Fixtures {
        folder: PathBuf,
        only: Option<String>,
    },
}

/// How the copies that are sent differ from the originals.
#[derive(Clone, Default, Deserialize, TS)]
pub struct Alteration {
    pub shop: Option<String>,
    /// New webhook and event ids, so that the app does not take them for duplicates.
    pub fresh_ids: bool,
    /// In place of the body, when one delivery is sent.
    #[ts(type = "string | null")]
    #[serde(deserialize_with = "text_as_bytes")]
    pub body: Option<Vec<u8>>,
    /// Each in place of any of its name.
    pub headers: Vec<Header>,
}

fn text_as_bytes<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<Vec<u8>>, D::Error> {
    Ok(Option::<String>::deserialize(deserializer)?.map(String::into_bytes))
}

#[derive(Debug, Serialize, TS)]
pub struct Handled {
    pub delivery: Option<DeliveryId>,
    /// Of the fixture, or of what the delivery is about.
    pub name: Option<String>,
    pub topic: Option<String>,
    pub answer: Answer,
    /// Absent when the app's state is not watched.
    pub changes: Option<Vec<Change>>,
    /// The same, line by line.
    pub rows: Vec<Row>,
}

#[derive(Debug, Serialize, TS)]
pub struct HandlerReport {
    pub target: String,
    pub steps: Vec<Handled>,
    pub warnings: Vec<String>,
}

/// A capture, and whether it is correctly signed as it stands.
struct Outgoing {
    delivery: Option<DeliveryId>,
    name: Option<String>,
    capture: Capture,
    is_sound: bool,
}

fn gather(bench: Option<&Workbench>, chosen: &Chosen, job: &Job) -> Result<Vec<Outgoing>> {
    let found: Vec<_> = match (chosen, bench) {
        (Chosen::Fixtures { folder, only }, _) => {
            let set = fixtures::read_whole(folder)?;
            let wanted = set
                .fixtures
                .iter()
                .zip(fixtures::play(&set))
                .filter(|(fixture, _)| only.as_ref().is_none_or(|only| fixture.name == *only));
            let outgoing =
                |(fixture, played): (&hookproof_core::fixture::Fixture, hookproof_core::fixture::Played)| Outgoing {
                    delivery: None,
                    name: Some(fixture.name.clone()),
                    capture: fixture.capture.clone(),
                    is_sound: played.card.signature.verdict.is_trusted(),
                };
            wanted.map(outgoing).collect()
        }
        (Chosen::Deliveries(query), Some(bench)) => {
            let store = bench.store()?;
            let query = &required(query, "The query")
                .map_err(|error| error.then("Name a delivery by its number, or a set."))?;
            let ids = store.ids(&bench.search(query, job)?, Order::Arrival { after: None })?;
            if ids.len() > MOST_FIXTURES {
                return Err(Error::new(
                    Code::Refused,
                    format!(
                        "That is {}, and at most {MOST_FIXTURES} go to a test instance at once.",
                        count(ids.len(), "delivery", "deliveries")
                    ),
                ));
            }
            let outgoing = |id| {
                let card = find_card(&store, id)?;
                Ok(Outgoing {
                    delivery: Some(id),
                    capture: find_capture(&store, &card)?,
                    is_sound: card.signature.verdict.is_trusted(),
                    name: card.label,
                })
            };
            ids.into_iter().rev().map(outgoing).collect::<Result<_>>()?
        }
        (_, None) => Vec::new(),
    };
    if found.is_empty() { Err(Error::new(Code::NotFound, "Nothing matches, so nothing was sent.")) } else { Ok(found) }
}

impl Alteration {
    fn apply(&self, capture: &mut Capture, shop: Option<&str>, run: &str) {
        self.body.iter().for_each(|body| capture.set_body(body.clone()));
        shop.into_iter().for_each(|shop| capture.move_to_shop(shop));
        if self.fresh_ids {
            // Copies of one delivery stay copies of each other.
            let old = Envelope::read(&capture.headers).webhook_id.unwrap_or_default();
            capture.renew_ids(&hookproof_core::fixture::edit::derived_id(&[run, old]));
        }
        capture.headers.retain(|old| self.headers.iter().all(|new| !new.name.eq_ignore_ascii_case(&old.name)));
        capture.headers.extend(self.headers.iter().cloned());
    }
}

/// Sends each in turn. With a key, those that were correctly signed are signed again, and so is a single one.
pub fn send(
    bench: Option<&Workbench>,
    chosen: &Chosen,
    alteration: &Alteration,
    app: &TestApp,
    job: &Job,
) -> Result<HandlerReport> {
    let (app, outgoing) = (app.connect(bench)?, gather(bench, chosen, job)?);
    let (total, shop) = (outgoing.len(), alteration.shop.as_deref().map(shop_domain).transpose()?);
    if alteration.body.is_some() && total > 1 {
        return Err(Error::new(Code::BadInput, "Another body can be given for only one delivery."));
    }
    let ignored =
        if let Chosen::Fixtures { folder, .. } = chosen { fixtures::read_whole(folder)?.ignore } else { Vec::new() };
    let (mut watch, run) = (app.watch(&ignored)?, uuid::Uuid::new_v4().to_string());
    let mut report = HandlerReport { target: app.name.clone(), steps: Vec::new(), warnings: Vec::new() };
    let audit = |what: String| {
        bench.map_or(Ok(()), |bench| bench.store()?.write(|writer| log(writer, "delivery.send", what, None)))
    };
    match chosen {
        Chosen::Deliveries(query) => {
            let matching = bench.map(|bench| matching(&*bench.store()?, query)).transpose()?.unwrap_or_default();
            audit(format!("{total} {matching} to {}", app.name))?
        }
        Chosen::Fixtures { folder, .. } => audit(format!("{total} of {} to {}", folder.display(), app.name))?,
    }
    for Outgoing { delivery, name, mut capture, is_sound } in outgoing.into_iter().take_while(|_| !job.is_cancelled()) {
        let (original, at) = (capture.clone(), now());
        alteration.apply(&mut capture, shop.as_deref(), &run);
        match &app.signer {
            Some(signer) if is_sound || total == 1 => capture.sign(signer),
            None if capture.body != original.body && report.warnings.is_empty() => {
                report
                    .warnings
                    .push("A body was changed and not signed again, so its signature no longer fits.".into());
            }
            _ => {}
        }
        let (topic, is_exact) = (Envelope::read(&capture.headers).full_topic(), capture == original);
        let answer = app.post(capture)?;
        if let Some((bench, id)) = bench.zip(delivery) {
            let target = if is_exact { app.name.clone() } else { format!("{}, as an altered copy", app.name) };
            let attempt =
                SendAttempt { at, purpose: Purpose::ByHand, batch: None, target, answer: Some(answer.clone()) };
            bench.store()?.write(|writer| -> Result<_> {
                let card = find_card(writer, id)?;
                Ok(writer.put_attempt(&card, &veiled_attempt(writer, &card, &attempt)?)?)
            })?;
        } else {
            audit(format!(
                "fixture {}: {}",
                name.as_deref().unwrap_or_default(),
                answer.status.map_or("no answer".into(), |status| status.to_string())
            ))?;
        }
        let step = watch.as_mut().map(Watch::step).transpose()?;
        let rows = step
            .as_ref()
            .map(|(_, before, after)| diff::side_by_side(before, after, Some(CONTEXT_LINES)))
            .unwrap_or_default();
        report.steps.push(Handled { delivery, name, topic, answer, changes: step.map(|(changes, ..)| changes), rows });
        job.report(Phase::Sending, report.steps.len() as u64, Some(total as u64));
    }
    Ok(report)
}
