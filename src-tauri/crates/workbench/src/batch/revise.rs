//! Reviews a batch's items against the workspace as it now is, and records what that changes.

use std::{collections::HashMap, sync::Arc};

use hookproof_core::{
    DeliveryId,
    capture::Outcome,
    card::Card,
    digest::Token,
    review::{Ground, Standing},
};
use hookproof_store::{
    Store, Writer,
    batches::{Batch, BatchItem, ItemStatus},
    ledger::ReadOnly,
    pack,
    runs::RunItem,
};

use super::items_in;
use crate::{
    Error, Result, Workbench,
    bench::{find_card, now},
    context::Context,
    replay::reviewer::Reviewer,
};

struct Revision<'a> {
    store: &'a Store,
    context: Arc<Context>,
    ledger: ReadOnly<'a>,
    reviewer: Reviewer<'a>,
}

impl<'a> Revision<'a> {
    fn new(bench: &Workbench, store: &'a Store, batch: Option<i64>) -> Result<Self> {
        Ok(Self {
            store,
            context: bench.context(store)?,
            ledger: ReadOnly::of(store),
            reviewer: Reviewer::new(store, batch)?,
        })
    }

    /// An item as it would stand in a new batch, or in this one if a person has let it in over `waived`.
    fn review(&mut self, replayed: RunItem, waived: Option<&BatchItem>) -> Result<BatchItem> {
        let (position, delivery, mut ground, mut reason) =
            (replayed.position, replayed.delivery, replayed.ground, replayed.reason.clone());
        let (mut effects, mut waiver) = (None, None);
        if !matches!(ground, Ground::Unverified | Ground::Damaged | Ground::Invalid) {
            // Read by today's rule and keys, as the replay read it by those of its day.
            let stored = find_card(self.store, delivery)?;
            let capture = pack::restore(&stored, &self.store.packed(delivery)?);
            let inspection = capture.and_then(|capture| self.context.inspect_again(&stored, &capture));
            let damaged = inspection.is_none();
            let (mut card, found) = inspection.map_or((stored, None), |inspection| (inspection.card, inspection.rule));
            (card.version.decision, card.version.against) = (replayed.version, replayed.against);
            let assessment =
                self.reviewer.assess(&mut self.ledger, &card, found.as_deref(), damaged, Some(&replayed))?;
            (ground, reason) = (assessment.review.ground, assessment.review.reason);
            effects = assessment.prospect.map(|prospect| prospect.status);
            // A waiver covers the reasons that the person saw, and no others.
            waiver = waived.filter(|item| item.reason == reason).and_then(|item| item.waiver.clone());
            if ground == Ground::Ready || waiver.is_some() {
                self.reviewer.admit(&card, found.as_ref().map(|found| &found.rule));
            }
        }
        let status = match ground.standing() {
            Standing::Ready => ItemStatus::Ready,
            Standing::Held if waiver.is_some() => ItemStatus::Included,
            Standing::Held => ItemStatus::Held,
            Standing::LeftOut => ItemStatus::LeftOut,
        };
        Ok(BatchItem { position, delivery, status, ground, reason, effects, waiver })
    }
}

pub fn first_review(bench: &Workbench, store: &Store, run: i64) -> Result<Vec<BatchItem>> {
    store.snapshot(|| {
        let (mut revision, mut items) = (Revision::new(bench, store, None)?, Vec::<BatchItem>::new());
        loop {
            let page = store.run_items(run, &[], items.last().map_or(0, |item| item.position), 4096)?;
            if page.is_empty() {
                return Ok(items);
            }
            for replayed in page {
                items.push(revision.review(replayed, None)?);
            }
        }
    })
}

/// Takes out of a batch the items that no longer stand, and notes the results that have come back for handed-off ones.
/// Gives the claims of those that are left.
pub fn review_again(bench: &Workbench, store: &Store, batch: &Batch) -> Result<HashMap<Token, DeliveryId>> {
    use ItemStatus::*;
    let mut changed = Vec::new();
    let claims = store.snapshot(|| -> Result<_> {
        let mut revision = Revision::new(bench, store, Some(batch.batch))?;
        for old in items_in(store, batch.batch, &[Ready, Included, Approved, HandedOff])? {
            let replayed = store.run_item(batch.run, old.position)?;
            let new = revision.review(replayed.ok_or_else(|| Error::not_found("run", batch.run))?, Some(&old))?;
            let new = match (old.status, new.status) {
                (HandedOff, _) if new.ground == Ground::Succeeded => {
                    BatchItem { status: Succeeded, waiver: old.waiver.clone(), ..new }
                }
                (HandedOff, _) if has_failed_since(store, batch, old.delivery)? => {
                    BatchItem { status: FailedAgain, reason: "a copy failed after the export".into(), ..old.clone() }
                }
                (HandedOff, _) => BatchItem { status: HandedOff, waiver: old.waiver.clone(), ..new },
                (Approved, Ready | Included) => BatchItem { status: Approved, ..new },
                (Approved, _) => BatchItem { status: Lapsed, ..new },
                _ => new,
            };
            if new != old {
                changed.push(new);
            }
        }
        Ok(revision.reviewer.into_claims())
    })?;
    if !changed.is_empty() {
        store.write(|writer| {
            changed.into_iter().try_for_each(|item| match item.status {
                status @ (Lapsed | FailedAgain) => {
                    let note = format!("left batch {}: {}", batch.batch, item.reason);
                    advance(writer, batch.batch, item, status, &note)
                }
                _ => Ok(writer.put_batch_item(batch.batch, &item)?),
            })
        })?;
    }
    Ok(claims)
}

fn has_failed_since(store: &Store, batch: &Batch, delivery: DeliveryId) -> Result<bool> {
    let (card, exported_at) = (find_card(store, delivery)?, batch.export.as_ref().map(|export| export.at));
    let copies = store.copies(card.dedup.original.unwrap_or(delivery))?;
    // Its own time of receipt could lie ahead through a wrong clock, so a result must also have been stored since.
    let is_later = |copy: &Card| copy.received_at.min(Some(copy.archived_at)) > exported_at;
    Ok(copies.iter().any(|copy| copy.outcome == Outcome::Failed && is_later(copy)))
}

/// Gives an item a new status, tells its card's history, and frees its claims if it has left the batch.
pub fn advance(writer: &Writer, batch: i64, item: BatchItem, status: ItemStatus, note: &str) -> Result<()> {
    writer.add_event(&find_card(writer, item.delivery)?, now(), Some(note))?;
    if !ItemStatus::MEMBERS.contains(&status) {
        writer.unreserve(batch, item.delivery)?;
    }
    Ok(writer.put_batch_item(batch, &BatchItem { status, ..item })?)
}
