//! Recovering from an outage: every event in a marked window is accounted for, or shown as unexplained.

mod report;

use hookproof_core::{explain::count, query::word, time::Timestamp, vocabulary::Word};
use hookproof_store::{Store, batches::Batch, reconciling::Reconciliation, registers::Outage, runs::Run};
use serde::Serialize;
use ts_rs::TS;

use crate::{
    Code, Error, Job, Result, Workbench,
    bench::{actor, log, now, parse_query, parse_time, required},
    keys::shop_domain,
    reconcile::{OVERLAP, TOO_FRESH, Window, find_reconciliation},
    shops::find_connection,
};

hookproof_core::words! {
    OutageStage { Archive = 1 "archive",
        Replay = 2 "replay",
        Reconcile = 3 "reconcile",
        Batch = 4 "batch",
    }
}

hookproof_core::words! {
    Account {
        Success = 1 "success",
        /// A duplicate, an older version, or one that a person resolved.
        Skip = 2 "intentional_skip",
        /// Read from Shopify, and confirmed.
        Reconciliation = 3 "reconciliation",
        /// Still open, and someone owns it.
        Review = 4 "review",
        Unexplained = 5 "unexplained",
    }
}

const OPEN: &str = "state:received,verified,queued,retrying,reconcile,isolated,dead_letter";

#[derive(Debug, Serialize, TS)]
pub struct Tallied {
    pub account: Account,
    pub deliveries: i64,
    /// Objects that differed from Shopify.
    pub findings: i64,
    /// Selects the deliveries.
    pub query: Option<String>,
}

#[derive(Debug, Serialize, TS)]
pub struct Milestone {
    pub stage: OutageStage,
    pub done: bool,
    pub text: String,
}

#[derive(Debug, Serialize, TS)]
pub struct Recovery {
    #[serde(flatten)]
    pub outage: Outage,
    /// Selects its deliveries.
    pub query: String,
    pub complete: bool,
    pub accounts: Vec<Tallied>,
    pub steps: Vec<Milestone>,
    /// The last one.
    pub reconciliation: Option<Reconciliation>,
}

fn find_outage(store: &Store, id: i64) -> Result<Outage> {
    store.outages()?.into_iter().find(|outage| outage.outage == id).ok_or_else(|| Error::not_found("outage", id))
}

fn query_of(outage: &Outage) -> String {
    let shops = (!outage.shops.is_empty()).then(|| format!(" shop:{}", outage.shops.join(",")));
    format!(
        "{} {}{}",
        word("after", &outage.from.to_string()),
        word("before", &outage.to.to_string()),
        shops.unwrap_or_default()
    )
}

/// The shops that it was marked for or, if none, those that are connected or had verified deliveries in it.
fn shops_of(store: &Store, outage: &Outage) -> Result<Vec<String>> {
    let mut shops = outage.shops.clone();
    if shops.is_empty() {
        shops = store.shops_matching(&parse_query(&format!("{} sig:valid,vouched", query_of(outage)))?)?;
        shops.extend(store.connections()?.into_iter().map(|connection| connection.shop));
    }
    shops.sort();
    shops.dedup();
    Ok(shops)
}

fn recovery(store: &Store, outage: Outage) -> Result<Recovery> {
    let query = query_of(&outage);
    let among = |more: &str| -> Result<i64> { Ok(store.count(&parse_query(&format!("{query} {more}"))?)?) };
    let reconciliation = outage.reconciliations.last().map(|id| find_reconciliation(store, *id)).transpose()?;
    let (explained, open) = store.findings_accounted(&outage.reconciliations)?;
    let tally = |account: &Account| -> Result<_> {
        let (more, findings) = match account {
            Account::Success => (Some("state:processed,replayed".into()), 0),
            Account::Skip => (Some("state:skipped,resolved".into()), 0),
            Account::Reconciliation => (None, explained),
            Account::Review => (Some(format!("{OPEN} -owner:nobody")), 0),
            Account::Unexplained => (Some(format!("{OPEN} owner:nobody")), open),
        };
        let deliveries = more.as_deref().map_or(Ok(0), among)?;
        Ok(Tallied { account: *account, deliveries, findings, query: more.map(|more| format!("{query} {more}")) })
    };
    let accounts = Account::ALL.iter().map(tally).collect::<Result<Vec<_>>>()?;
    let (archived, unexplained) = (accounts.iter().map(|one| one.deliveries).sum::<i64>(), accounts[4].deliveries);
    let (dead, unowned) = (among("state:dead_letter")?, among("state:dead_letter owner:nobody")?);
    let waiting = unowned - among("state:dead_letter owner:nobody -batch:any")?;
    let mut unread = shops_of(store, &outage)?;
    unread.retain(|shop| {
        reconciliation.as_ref().is_none_or(|run| run.terms.windows.get(shop).is_none_or(|(_, to)| *to < outage.to))
    });
    let dead_letters = |number: i64| count(number, "dead letter", "dead letters");

    let reconciled = match (&reconciliation, &outage.waiver) {
        (Some(_), _) if open > 0 => (
            false,
            format!(
                "{} to be confirmed.",
                count(open, "difference from Shopify waits", "differences from Shopify wait")
            ),
        ),
        (Some(run), _) if run.left == 0 && unread.is_empty() => {
            (true, "Shopify was read, and no difference is unexplained.".into())
        }
        (_, Some(reason)) => (true, format!("Waived, so webhooks that never came are not all known: {reason}")),
        (Some(run), _) if run.left > 0 => {
            (false, format!("Reconciliation {} is not finished. {}", run.reconciliation, run.problems.join(". ")))
        }
        (Some(_), _) => {
            (false, format!("Not read: {}. Connect and reconcile again, or waive this.", unread.join(", ")))
        }
        (None, _) => (false, "Only Shopify knows which webhooks never came.".into()),
    };
    let steps = [
        match archived {
            0 => (
                reconciled.0,
                "No delivery of this time is here. Import the app's logs and dead letters, if it has any.".into(),
            ),
            _ => (true, format!("{} of this time archived.", count(archived, "delivery", "deliveries"))),
        },
        match outage.runs.last() {
            Some(run) => (true, format!("Its dead letters were replayed in run {run}.")),
            None if dead == 0 => (true, "It has no dead letter to replay.".into()),
            None => (false, format!("See what {} would do if handled now.", dead_letters(dead))),
        },
        reconciled,
        match (unowned - waiting, waiting, unexplained) {
            (1.., ..) => (false, format!("{} to requeue, resolve or give an owner.", dead_letters(unowned - waiting))),
            (_, 1.., _) => (false, format!("{} in an approved batch, with no result yet.", dead_letters(waiting))),
            (.., 1..) => (
                false,
                format!("{} set aside, and without an owner.", count(unexplained, "delivery is", "deliveries are")),
            ),
            _ => (true, "No delivery is left without a result or an owner.".into()),
        },
    ];
    let steps: Vec<_> = OutageStage::ALL
        .iter()
        .zip(steps)
        .map(|(stage, (done, text))| Milestone { stage: *stage, done, text })
        .collect();
    Ok(Recovery { complete: steps[2].done && steps[3].done, outage, query, accounts, steps, reconciliation })
}

impl Workbench {
    /// Without `to` it lasts until now, and without `shops` it is of them all.
    pub fn mark_outage(&self, name: &str, from: &str, to: Option<&str>, shops: &[String]) -> Result<Recovery> {
        let (from, to) = (parse_time(from)?, to.filter(|to| !to.trim().is_empty()).map_or(Ok(now()), parse_time)?);
        if from >= to || to > now() {
            return Err(Error::new(
                Code::BadInput,
                "An outage must start before it ends, and cannot end later than now.",
            ));
        }
        let shops = shops
            .iter()
            .flat_map(|shops| shops.split([',', ' ']))
            .filter(|shop| !shop.is_empty())
            .map(shop_domain)
            .collect::<Result<_>>()?;
        let (name, (runs, reconciliations, batches, waiver)) = (required(name, "The name")?, Default::default());
        let outage = Outage {
            outage: 0,
            name,
            from,
            to,
            shops,
            marked_at: now(),
            marked_by: self.actor()?,
            runs,
            reconciliations,
            batches,
            waiver,
        };
        let id = self.store()?.write(|writer| {
            let id = writer.put_outage(&outage)?;
            log(writer, "outage.mark", format!("outage {id}, {}", query_of(&outage)), Some(&outage.name)).map(|()| id)
        })?;
        self.outage(id)
    }

    /// Newest first.
    pub fn outages(&self) -> Result<Vec<Recovery>> {
        let store = self.store()?;
        store.outages()?.into_iter().rev().map(|outage| recovery(&store, outage)).collect()
    }

    pub fn outage(&self, id: i64) -> Result<Recovery> {
        let store = self.store()?;
        store.snapshot(|| recovery(&store, find_outage(&store, id)?))
    }

    fn amend_outage(&self, id: i64, amend: impl FnOnce(&mut Outage)) -> Result<()> {
        self.store()?.write(|writer| {
            let mut outage = find_outage(writer, id)?;
            amend(&mut outage);
            Ok(writer.put_outage(&outage).map(drop)?)
        })
    }

    pub fn replay_outage(&self, id: i64, job: &Job) -> Result<Run> {
        let run = self.replay(&format!("{} state:dead_letter", query_of(&find_outage(&*self.store()?, id)?)), job)?;
        self.amend_outage(id, |outage| outage.runs.push(run.run)).map(|()| run)
    }

    /// It reads up to now, since an object that has changed again since no longer shows in the outage's own time. An
    /// unfinished reconciliation is resumed.
    pub fn reconcile_outage(&self, id: i64, job: &Job) -> Result<Reconciliation> {
        let (store, Recovery { outage, reconciliation, .. }) = (self.store()?, self.outage(id)?);
        if let Some(unfinished) = reconciliation.filter(|run| run.left > 0) {
            return self.resume_reconciliation(unfinished.reconciliation, job);
        }
        let mut shops = shops_of(&store, &outage)?;
        if shops.iter().any(|shop| find_connection(&store, shop).is_ok()) {
            shops.retain(|shop| find_connection(&store, shop).is_ok());
        }
        let planned = self.plan_window(&Window {
            shops,
            from: Some(Timestamp(outage.from.0 - OVERLAP).to_string()),
            to: Some(outage.to.max(Timestamp(now().0 - TOO_FRESH)).to_string()),
            ..Window::default()
        })?;
        self.amend_outage(id, |outage| outage.reconciliations.push(planned))?;
        self.resume_reconciliation(planned, job)
    }

    /// Goes on without Shopify's word for the shops that could not be read.
    pub fn waive_reconciliation(&self, id: i64, reason: &str) -> Result<Recovery> {
        let reason = required(reason, "The reason")?;
        self.store()?.write(|writer| {
            let waiver = Some(format!("{reason} ({})", actor(writer)?));
            writer.put_outage(&Outage { waiver, ..find_outage(writer, id)? })?;
            log(writer, "outage.waive", format!("outage {id}"), Some(&reason))
        })?;
        self.outage(id)
    }

    /// From a new replay, so that what has been confirmed since is the baseline.
    pub fn batch_outage(&self, id: i64, job: &Job) -> Result<Batch> {
        let batch = self.create_batch(self.replay_outage(id, job)?.run)?;
        self.amend_outage(id, |outage| outage.batches.push(batch.batch)).map(|()| batch)
    }

    pub fn remove_outage(&self, id: i64) -> Result<Outage> {
        self.store()?.write(|writer| {
            let outage = find_outage(writer, id)?;
            writer.remove_outage(id)?;
            log(writer, "outage.remove", format!("outage {id}"), Some(&outage.name)).map(|()| outage)
        })
    }
}
