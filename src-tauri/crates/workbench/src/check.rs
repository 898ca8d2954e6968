//! Checks a workspace against itself: every body against its digest, and the ledger against its deliveries.

use hookproof_core::{DeliveryId, capture::Capture, card::Card, digest::Digest, query::Query, version::ObjectState};
use hookproof_store::{Order, Store};
use serde::Serialize;
use ts_rs::TS;

use crate::{Job, Phase, Result, Workbench};

const FAULTS_LISTED: usize = 1000;

#[derive(Debug, Serialize, TS)]
pub struct Flaw {
    pub delivery: Option<DeliveryId>,
    pub text: String,
}

#[derive(Debug, Default, Serialize, TS)]
pub struct CheckReport {
    pub ok: bool,
    pub deliveries: u64,
    pub objects: u64,
    pub fault_count: u64,
    /// The first thousand.
    pub faults: Vec<Flaw>,
}

impl CheckReport {
    fn fault(&mut self, delivery: Option<DeliveryId>, text: impl Into<String>) {
        self.fault_count += 1;
        if self.faults.len() < FAULTS_LISTED {
            self.faults.push(Flaw { delivery, text: text.into() });
        }
    }
}

/// What is wrong with the ledger's record of a delivery that reached it.
fn ledger_fault(store: &Store, card: &Card) -> Result<Option<&'static str>> {
    let (Some(identity), Some(body), Some(shop)) = (card.identity(), &card.body_sha256, &card.shop) else {
        return Ok(Some("it reached the ledger without an identity"));
    };
    if !store.seen(&identity, body)?.same_body.committed {
        return Ok(Some("its dedup row is missing"));
    }
    let Some(object) = &card.object else { return Ok(None) };
    let is_held = store.entry(shop, object)?.is_some_and(|entry| entry.state.current().is_some());
    Ok((!is_held).then_some("its object is missing from the ledger"))
}

impl Workbench {
    pub(crate) fn wrong_sieves(&self, job: &Job) -> Result<Vec<DeliveryId>> {
        let all = (1, self.store()?.last_delivery()?);
        Ok(self.in_parts(all, job, |store, range| Ok(store.wrong_sieves(range)?))?.concat())
    }

    pub fn check(&self, job: &Job) -> Result<CheckReport> {
        let (store, mut report) = (self.store_for(job)?, CheckReport::default());
        store.file_faults()?.into_iter().for_each(|line| report.fault(None, format!("the database file: {line}")));
        let mut ids = store.ids(&Query::default(), Order::Arrival { after: None })?;
        ids.sort_unstable();
        let reread = |card: Card, capture: Option<Capture>| {
            (
                card.removal.is_some()
                    || capture.is_some_and(|capture| capture.body.as_deref().map(Digest::of) == card.body_sha256),
                card,
            )
        };
        self.reread(&ids, reread, |chunk| {
            report.deliveries += chunk.len() as u64;
            store.snapshot(|| -> Result<()> {
                for (is_whole, card) in chunk {
                    if !is_whole {
                        report.fault(Some(card.id), "its stored bytes do not match their digest");
                    }
                    if card.version.decision.is_some()
                        && let Some(fault) = ledger_fault(&store, &card)?
                    {
                        report.fault(Some(card.id), fault);
                    }
                }
                Ok(())
            })?;
            job.report(Phase::Checking, report.deliveries, Some(ids.len() as u64));
            job.go_on()
        })?;
        for id in self.wrong_sieves(job)? {
            report.fault(Some(id), "its entry in the search index is damaged");
        }
        store.each_object_with_deliveries(|shop, object, held, candidates| -> Result<()> {
            report.objects += u64::from(!candidates.is_empty());
            if !held.is_some_and(|held| held.agrees_with(&ObjectState::of(candidates))) {
                report.fault(None, format!("{} {} of {shop} is not what its deliveries say", object.noun(), object.id));
            }
            Ok(())
        })?;
        if let stranded @ 1.. = store.stranded()? {
            report.fault(None, format!("{stranded} deliveries wait to be judged, but are not in the queue"));
        }
        Ok(CheckReport { ok: report.fault_count == 0, ..report })
    }
}
