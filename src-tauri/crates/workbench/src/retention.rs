//! Pruning the bodies of old deliveries that ended well. Their cards, digests and dedup identities stay.

use hookproof_core::{
    DeliveryId,
    capture::Capture,
    card::Card,
    explain::count,
    privacy::{Names, Removal},
    time::{DAY, Timestamp},
};
use hookproof_store::{Store, settings::Settings};
use serde::Serialize;
use ts_rs::TS;

use crate::{
    Code, Error, Result, Workbench,
    bench::{log, now, parse_query},
    privacy::{bury, request_ids, shred},
};

const MOST_DAYS: u32 = 36_500;

#[derive(Debug, Serialize, TS)]
pub struct Pruning {
    pub days: u32,
    pub before: Timestamp,
    pub bodies: usize,
    /// What they take in the database, which is used again for later ones.
    pub bytes: i64,
    /// As old, and kept: failures, privacy requests, each object's current version, and what those are weighed against.
    pub kept: i64,
}

fn plan(store: &Store, days: u32) -> Result<(Pruning, Vec<DeliveryId>)> {
    if !(1..=MOST_DAYS).contains(&days) {
        return Err(Error::new(Code::BadInput, format!("Bodies are kept for 1 to {MOST_DAYS} days.")));
    }
    let (before, mut requests) = (Timestamp(now().0 - i64::from(days) * DAY), request_ids(store)?);
    requests.sort_unstable();
    let mut ids = store.prunable(before)?;
    ids.retain(|id| requests.binary_search(id).is_err());
    let old = store.count(&parse_query(&format!("before:{before} -is:erased,pruned"))?)?;
    Ok((
        Pruning { days, before, bodies: ids.len(), bytes: store.stored_bytes(&ids)?, kept: old - ids.len() as i64 },
        ids,
    ))
}

impl Workbench {
    fn prune(&self, store: &Store, days: u32) -> Result<Pruning> {
        let ((pruning, ids), salt) = (plan(store, days)?, store.salt()?);
        store.write(|writer| {
            writer.set_last_pruned(now())?;
            let what = format!("{} from before {}", count(ids.len(), "body", "bodies"), pruning.before);
            if ids.is_empty() { Ok(()) } else { log(writer, "retention.prune", what, None) }
        })?;
        let whose = |card: Card, capture: Option<Capture>| {
            let Names { customer, contact, object, .. } = Names::of(&card, &capture.unwrap_or_default());
            (card.id, object.and(customer.or(contact)).map(|clue| clue.mark(&salt)))
        };
        self.reread(&ids, whose, |chunk| {
            store.write(|writer| {
                chunk
                    .iter()
                    .try_for_each(|(id, mark)| mark.iter().try_for_each(|mark| writer.note_customer(*id, mark)))?;
                Ok(writer.remove_bodies(&chunk.iter().map(|(id, _)| *id).collect::<Vec<_>>(), Removal::Pruned)?)
            })
        })?;
        Ok(pruning)
    }

    /// Finishes an erasure, and prunes once a day. What fails here is tried again, and stops nothing.
    pub(crate) fn upkeep(&self, store: &Store) {
        let work = || -> Result<()> {
            store.has_leads()?.then(|| bury(self, 0)).transpose()?;
            shred(store)?;
            let is_due = now().since(store.last_pruned()?) > DAY;
            store
                .settings()?
                .retention_days
                .filter(|_| is_due)
                .map(|days| self.prune(store, days))
                .transpose()
                .map(drop)
        };
        _ = work();
    }

    pub fn preview_retention(&self, days: u32) -> Result<Pruning> {
        Ok(plan(&*self.store()?, days)?.0)
    }

    /// Prunes now, and from then on once a day. Without `days`, nothing more is pruned.
    pub fn set_retention(&self, days: Option<u32>) -> Result<Option<Pruning>> {
        let (_importing, store) = (self.lock(crate::intake::IMPORT_LOCK)?, self.store()?);
        let pruned = days.map(|days| self.prune(&store, days)).transpose()?;
        store.write(|writer| {
            writer.save_settings(&Settings { retention_days: days, ..writer.settings()? })?;
            log(writer, "retention.set", days.map_or("off".into(), |days| count(days, "day", "days")), None)
                .map(|()| pruned)
        })
    }
}
