//! Sending an approved batch, from its workspace or from an exported folder. A plan comes first, for a person to confirm.

use std::{
    collections::{BTreeMap, HashSet},
    path::PathBuf,
};

use hookproof_core::{
    DeliveryId,
    attempt::{Answer, Reception},
    explain::count,
    schedule::{FAILURES_IN_A_ROW, Pace, Schedule, Sequel, TRIAL, Ticket},
    time::{self, Timestamp},
};
use hookproof_formats::parcel::{Packing, Parcel};
use hookproof_store::batches::{Approval, ItemStatus};
use hookproof_wire::Target;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{
    export::redaction_warning,
    folder::{Folder, Outgoing},
    manifest::Listed,
    reserved::Reserved,
};
use crate::{
    Code, Error, Job, Phase, Result, Workbench,
    bench::now,
    send::{self, Answered, Flow, Journal},
};

/// An export has no ledger to be checked against, so it may be sent only this long after it last was.
pub const MAX_AGE_HOURS: f64 = 24.0;

#[derive(Clone, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Consignment {
    Batch(i64),
    Folder(PathBuf),
}

#[derive(Clone, Deserialize, TS)]
pub struct SendOptions {
    pub target: Target,
    pub pace: Pace,
    pub packing: Packing,
    /// Send no more than this many deliveries now.
    pub limit: Option<u32>,
    /// Also send those whose last result was one of these.
    pub again: Vec<Reception>,
    /// For a folder: the digest that it must have, and how old the export may be.
    pub digest: Option<String>,
    pub max_age_hours: Option<f64>,
}

#[derive(Debug, Serialize, TS)]
pub struct Plan {
    pub batch: i64,
    pub target: String,
    /// The target is not on this computer.
    pub remote: bool,
    /// What a person confirms.
    pub deliveries: usize,
    pub shops: usize,
    pub approval: Approval,
    pub age: String,
    pub warnings: Vec<String>,
}

#[derive(Debug, Serialize, TS)]
pub struct SendReport {
    pub batch: i64,
    pub target: String,
    /// By this send, and not by earlier ones.
    pub acknowledged: usize,
    /// Where all of the batch now stands. `approved` ones are not sent yet.
    pub items: BTreeMap<ItemStatus, i64>,
    /// Why it ended with some not tried.
    pub stopped: Option<String>,
    /// The file to give back to the reviewer.
    pub results: Option<String>,
    /// Those that failed or were not answered come first.
    pub unresolved: Vec<Listed>,
}

impl SendReport {
    /// Whether all that this send was to deliver, and all before it, was acknowledged.
    pub fn is_complete(&self) -> bool {
        self.stopped.is_none()
            && [ItemStatus::FailedAgain, ItemStatus::Unknown].iter().all(|status| !self.items.contains_key(status))
    }
}

pub(super) trait Shipment {
    fn approval(&self) -> (i64, Approval);
    /// In the order of sending. Those that are not sent yet are `approved`.
    fn items(&self) -> Result<Vec<Listed>>;
    fn is_redacted(&self, id: DeliveryId) -> Result<bool>;
    /// Why the workspace, if one knows the batch, is against sending an item now.
    fn objection(&self, id: DeliveryId) -> Result<Option<String>>;
    /// Writes in the audit log.
    fn announce(&self, action: &str, what: String) -> Result<()>;
    /// As [`Journal::record`].
    fn record(&mut self, answered: &[Answered], starting: &[DeliveryId], at: Timestamp) -> Result<Vec<Option<Parcel>>>;

    fn is_ready(&self) -> Result<bool> {
        Ok(true)
    }

    fn results(&self) -> Option<String> {
        None
    }
}

/// What an item's attempts add up to. One that was never answered leaves it unknown until one is acknowledged.
pub(super) fn status_after<'a>(answers: impl Iterator<Item = Option<&'a Answer>>, gave_up: bool) -> ItemStatus {
    let results: HashSet<_> = answers.map(|answer| answer.map_or(Reception::Unknown, |answer| answer.result)).collect();
    match (results.contains(&Reception::Acknowledged), results.contains(&Reception::Unknown), gave_up) {
        (true, ..) => ItemStatus::Acknowledged,
        (_, true, _) => ItemStatus::Unknown,
        (.., true) => ItemStatus::FailedAgain,
        _ => ItemStatus::Approved,
    }
}

fn open<'a>(bench: Option<&'a Workbench>, what: &Consignment, options: &SendOptions) -> Result<Box<dyn Shipment + 'a>> {
    send::check_pace(&options.pace)?;
    let target = options.target.name()?;
    let folder = match (what, bench) {
        (Consignment::Batch(batch), Some(bench)) => return Ok(Box::new(Reserved::open(bench, *batch, target)?)),
        (Consignment::Batch(batch), None) => return Err(Error::not_found("batch", batch)),
        (Consignment::Folder(path), _) => Folder::open(path, options.digest.as_deref())?,
    };
    let hours = options.max_age_hours.unwrap_or(MAX_AGE_HOURS);
    let age = now().since(folder.verification.exported_at);
    if folder.verification.ok && !(..=hours).contains(&(age as f64 / time::HOUR as f64)) {
        let message = format!(
            "The approval has lapsed: it was last checked against the ledger {} ago, and holds for {hours} h.",
            time::span(age)
        );
        return Err(Error::new(Code::Refused, message).then(
            "Give the reviewer this folder's results.jsonl, if it has one, to import before exporting the batch again.",
        ));
    }
    Ok(Box::new(Outgoing::open(folder, bench, target)?))
}

/// The plan, and the items that it counts.
fn prepare(shipment: &dyn Shipment, options: &SendOptions) -> Result<(Plan, Vec<Listed>)> {
    let (mut due, mut passed, mut overtaken) = (Vec::new(), BTreeMap::<ItemStatus, usize>::new(), 0);
    let mut delivered = HashSet::new();
    for item in shipment.items()?.into_iter().rev() {
        let subject = (item.shop.clone(), item.subject.clone());
        let is_wanted = match item.status {
            ItemStatus::FailedAgain => options.again.contains(&Reception::Failed),
            ItemStatus::Unknown => options.again.contains(&Reception::Unknown),
            status => status == ItemStatus::Approved,
        };
        if !is_wanted {
            *passed.entry(item.status).or_default() += 1;
            delivered.extend((item.status == ItemStatus::Acknowledged).then_some(subject));
        } else if delivered.contains(&subject) {
            overtaken += 1;
        } else if shipment.objection(item.delivery)?.is_some() {
            *passed.entry(ItemStatus::Lapsed).or_default() += 1;
        } else {
            due.push(item);
        }
    }
    due.reverse();
    let is_queue = matches!(options.target, Target::Sqs { .. }) && options.packing == Packing::Original;
    let mut redacted = 0;
    for item in due.iter().filter(|_| is_queue) {
        redacted += usize::from(shipment.is_redacted(item.delivery)?);
    }
    let number = |status| passed.get(&status).copied().unwrap_or(0);
    let notes = [
        (number(ItemStatus::Acknowledged), "acknowledged already, and will not be sent again"),
        (number(ItemStatus::Lapsed), "changed since the approval, and will not be sent"),
        (number(ItemStatus::FailedAgain), "failed before, and will be sent only if you ask"),
        (number(ItemStatus::Unknown), "sent with no answer, and will be sent again only if you ask"),
        (overtaken, "overtaken by a later event that was acknowledged, and will not be sent"),
    ];
    let say = |(number, what): &(usize, &str)| {
        (*number > 0).then(|| format!("{}: {what}.", count(*number, "delivery", "deliveries")))
    };
    let (batch, approval) = shipment.approval();
    let plan = Plan {
        batch,
        target: options.target.name()?,
        remote: !options.target.is_loopback(),
        deliveries: due.len().min(options.limit.map_or(usize::MAX, |limit| limit as usize)),
        shops: due.iter().map(|item| &item.shop).collect::<HashSet<_>>().len(),
        age: time::span(now().since(approval.at)),
        approval,
        warnings: notes.iter().filter_map(say).chain(redaction_warning(redacted)).collect(),
    };
    Ok((plan, due))
}

/// Checks the batch, and says what a send would do. It connects to nothing.
pub fn plan(bench: Option<&Workbench>, what: &Consignment, options: &SendOptions) -> Result<Plan> {
    Ok(prepare(&*open(bench, what, options)?, options)?.0)
}

struct Sending<'a> {
    shipment: &'a mut dyn Shipment,
    job: &'a Job,
    total: u64,
    ended: u64,
    acknowledged: usize,
}

impl Journal for Sending<'_> {
    fn poll(&mut self, _: &mut Schedule) -> Result<Flow> {
        Ok(match self.job {
            job if job.is_cancelled() => Flow::Stop,
            job if job.is_paused() || !self.shipment.is_ready()? => Flow::Hold,
            _ => Flow::UntilDone,
        })
    }

    fn record(&mut self, answered: &[Answered], starting: &[DeliveryId], at: Timestamp) -> Result<Vec<Option<Parcel>>> {
        let parcels = self.shipment.record(answered, starting, at)?;
        self.acknowledged += answered.iter().filter(|one| one.sequel == Sequel::Done).count();
        self.ended += answered.iter().filter(|one| one.sequel != Sequel::Again).count() as u64;
        self.job.report(Phase::Sending, self.ended, Some(self.total));
        Ok(parcels)
    }
}

/// `confirmed` is the number of deliveries that a person agreed to. If that is not the number to send, nothing is.
pub fn send(
    bench: Option<&Workbench>,
    what: &Consignment,
    options: &SendOptions,
    confirmed: usize,
    job: &Job,
) -> Result<SendReport> {
    let mut shipment = open(bench, what, options)?;
    let (Plan { batch, target, deliveries, warnings, .. }, due) = prepare(&*shipment, options)?;
    if deliveries == 0 {
        return Err(Error::new(Code::Refused, format!("Batch {batch} has nothing to send.")).then(warnings.join(" ")));
    }
    if deliveries != confirmed {
        let message = format!(
            "{} would go to {target}, and {confirmed} were confirmed.",
            count(deliveries, "delivery", "deliveries")
        );
        return Err(Error::new(Code::Refused, message).then("Nothing was sent."));
    }
    let courier = send::courier(&options.target, options.packing, &options.pace)?;
    let mut schedule = Schedule::cautious(options.pace, deliveries as u32);
    for Listed { delivery, shop, subject, .. } in due {
        schedule.add(Ticket { id: delivery, shop: shop.unwrap_or_default(), subject, tries: 0 });
    }
    shipment.announce("batch.send", format!("{deliveries} of batch {batch} to {target}"))?;
    let mut sending = Sending { shipment: &mut *shipment, job, total: deliveries as u64, ended: 0, acknowledged: 0 };
    send::run(&courier, &mut schedule, &mut sending)?;
    let (acknowledged, is_short) = (sending.acknowledged, sending.ended < sending.total);
    shipment.announce("batch.sent", format!("{acknowledged} of batch {batch} acknowledged by {target}"))?;

    let stopped = match schedule.stopped_shops().into_iter().collect::<Vec<_>>().join(", ") {
        _ if !is_short => None,
        _ if job.is_cancelled() => Some("It was stopped.".into()),
        _ if schedule.has_failed_its_trial() => {
            Some(format!("None of the first {TRIAL} was acknowledged, so no more were tried."))
        }
        shops if !shops.is_empty() => Some(format!(
            "{FAILURES_IN_A_ROW} in a row failed for {shops}, or the target asked for a long wait, so no more were tried there."
        )),
        _ => None,
    };
    let (mut unresolved, mut items) = (shipment.items()?, BTreeMap::new());
    unresolved.iter().for_each(|item| *items.entry(item.status).or_default() += 1);
    unresolved.retain(|item| item.status != ItemStatus::Acknowledged);
    unresolved.sort_by_key(|item| !matches!(item.status, ItemStatus::FailedAgain | ItemStatus::Unknown));
    let unresolved = unresolved.into_iter().map(Listed::explained).collect();
    Ok(SendReport { batch, target, acknowledged, items, stopped, results: shipment.results(), unresolved })
}
