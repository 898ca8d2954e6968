//! Reviews a batch's items against the workspace as it now is, and records what that changes.

use std::{collections::HashMap, sync::Arc};

use hookproof_core::{
    DeliveryId,
    capture::Outcome,
    digest::Token,
    review::{Ground, Standing},
};
use hookproof_store::{
    Store, Writer,
    batches::{Batch, BatchItem, ItemStatus},
    ledger::ReadOnly,
    runs::RunItem,
};

use super::items_in;
use crate::{
    Error, Result, Workbench,
    bench::{find_card, now},
    context::{Context, Reread},
    replay::reviewer::{Reviewer, sequel_of},
};

const PAGE: u32 = 32_768;

struct Revision<'a> {
    bench: &'a Workbench,
    store: &'a Store,
    context: Arc<Context>,
    ledger: ReadOnly<'a>,
    reviewer: Reviewer<'a>,
}

impl<'a> Revision<'a> {
    fn review_item(&mut self, batch: &Batch, old: &BatchItem) -> Result<BatchItem> {
        let stored = find_card(self.store, old.delivery)?;
        let capture = self.store.capture(&stored)?;
        self.review(self.replayed(batch, old)?, self.context.reread(stored, capture), Some(old))
    }

    fn replayed(&self, batch: &Batch, item: &BatchItem) -> Result<RunItem> {
        self.store.run_item(batch.run, item.position)?.ok_or_else(|| Error::not_found("run", batch.run))
    }

    /// Visits items in order, each with its delivery, which the other cores read ahead.
    fn each<Item>(
        &mut self,
        items: Vec<Item>,
        delivery: fn(&Item) -> DeliveryId,
        mut visit: impl FnMut(&mut Self, Item, Reread) -> Result<()>,
    ) -> Result<()> {
        let (ids, context) = (items.iter().map(delivery).collect::<Vec<_>>(), self.context.clone());
        let (mut items, reread) = (items.into_iter(), |card, capture| context.reread(card, capture));
        self.bench.reread(&ids, reread, |chunk| {
            chunk.into_iter().zip(&mut items).try_for_each(|(read, item)| visit(self, item, read))
        })
    }

    fn new(bench: &'a Workbench, store: &'a Store, batch: Option<i64>) -> Result<Self> {
        Ok(Self {
            bench,
            store,
            context: bench.context(store)?,
            ledger: ReadOnly::of(store),
            reviewer: Reviewer::new(store, batch)?,
        })
    }

    /// An item as it would stand in a new batch, or in this one if a person has let it in over `waived`. It is read by
    /// today's rule and keys, as the replay read it by those of its day.
    fn review(
        &mut self,
        replayed: RunItem,
        (stored, inspection): Reread,
        waived: Option<&BatchItem>,
    ) -> Result<BatchItem> {
        let (position, delivery, mut ground, mut reason) =
            (replayed.position, replayed.delivery, replayed.ground, replayed.reason.clone());
        let (mut effects, mut waiver) = (None, None);
        if !matches!(ground, Ground::Unverified | Ground::Damaged | Ground::Invalid) {
            let held = (stored.state, inspection.is_none());
            let (mut card, found) = inspection.map_or((stored, None), |inspection| (inspection.card, inspection.rule));
            (card.version.decision, card.version.against) = (replayed.version, replayed.against);
            let assessment = self.reviewer.assess(&mut self.ledger, &card, found.as_deref(), held, Some(&replayed))?;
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
            let page = store.run_items(run, &[], items.last().map_or(0, |item| item.position), PAGE)?;
            if page.is_empty() {
                return Ok(items);
            }
            revision.each(
                page,
                |item| item.delivery,
                |revision, replayed, read| revision.review(replayed, read, None).map(|item| items.push(item)),
            )?;
        }
    })
}

/// What becomes of an item of a batch, given how it would stand if it were new.
fn carried_on(store: &Store, batch: i64, old: &BatchItem, new: BatchItem) -> Result<BatchItem> {
    use ItemStatus::*;
    Ok(match (old.status, new.status) {
        (HandedOff | Acknowledged | Unknown, _) => match sequel_of(store, batch, old.delivery)? {
            Outcome::Failed => {
                BatchItem { status: FailedAgain, reason: "a copy failed after it was requeued".into(), ..old.clone() }
            }
            Outcome::Succeeded => BatchItem { status: Succeeded, waiver: old.waiver.clone(), ..new },
            _ if old.status != HandedOff => old.clone(),
            _ if new.ground == Ground::Succeeded => BatchItem { status: Succeeded, waiver: old.waiver.clone(), ..new },
            _ => BatchItem { status: HandedOff, waiver: old.waiver.clone(), ..new },
        },
        (Approved, Ready | Included) => BatchItem { status: Approved, ..new },
        (Approved, _) => BatchItem { status: Lapsed, ..new },
        _ => new,
    })
}

/// Takes out of a batch the items that no longer stand, and notes the results that have come back for requeued ones.
/// Gives the claims of those that are left.
pub fn review_again(bench: &Workbench, store: &Store, batch: &Batch) -> Result<HashMap<Token, DeliveryId>> {
    use ItemStatus::*;
    let mut changed = Vec::new();
    let claims = store.snapshot(|| -> Result<_> {
        let mut revision = Revision::new(bench, store, Some(batch.batch))?;
        let approved_at = batch.approval.as_ref().map(|approval| approval.at).unwrap_or_default();
        let mut due = Vec::new();
        for old in items_in(store, batch.batch, &[Ready, Included, Approved, HandedOff, Acknowledged, Unknown])? {
            // Only a further copy can tell more of what has been sent.
            if !matches!(old.status, Acknowledged | Unknown) || store.has_copy_since(old.delivery, approved_at)? {
                due.push(old);
            }
        }
        revision.each(
            due,
            |item| item.delivery,
            |revision, old, read| {
                let new = revision.review(revision.replayed(batch, &old)?, read, Some(&old))?;
                let new = carried_on(store, batch.batch, &old, new)?;
                changed.extend(Some(new).filter(|new| *new != old));
                Ok(())
            },
        )?;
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

/// Why an item that is or was in a batch must not go now, if it must not.
pub fn objection(bench: &Workbench, store: &Store, batch: &Batch, delivery: DeliveryId) -> Result<Option<String>> {
    use ItemStatus::*;
    let old = store.batch_item(batch.batch, delivery)?.ok_or_else(|| Error::not_found("delivery", delivery))?;
    if !matches!(old.status, Approved | HandedOff | Unknown | FailedAgain) {
        return Ok(Some(format!("this workspace has it as {}", old.status)));
    }
    let new = Revision::new(bench, store, Some(batch.batch))?.review_item(batch, &old)?;
    Ok((!matches!(new.status, Ready | Included)).then_some(new.reason))
}

/// Reviews one item just before an attempt, and gives it if it may go. One that failed before takes its claims again.
pub fn clear_to_send(
    bench: &Workbench,
    writer: &Writer,
    batch: &Batch,
    delivery: DeliveryId,
) -> Result<Option<BatchItem>> {
    use ItemStatus::*;
    let Some(old) = writer
        .batch_item(batch.batch, delivery)?
        .filter(|item| matches!(item.status, Approved | Unknown | FailedAgain))
    else {
        return Ok(None);
    };
    let mut revision = Revision::new(bench, writer, Some(batch.batch))?;
    let new = revision.review_item(batch, &old)?;
    match (old.status, new.status) {
        (FailedAgain, Ready | Included) => {
            revision
                .reviewer
                .into_claims()
                .keys()
                .try_for_each(|claim| writer.reserve(claim, batch.batch, delivery))?;
        }
        (_, Ready | Included) => {}
        (Approved, _) => {
            let note = format!("left batch {}: {}", batch.batch, new.reason);
            return advance(writer, batch.batch, new, Lapsed, &note).map(|()| None);
        }
        (status, _) => return Ok(writer.put_batch_item(batch.batch, &BatchItem { status, ..new }).map(|()| None)?),
    }
    Ok(Some(new))
}

/// Gives an item a new status, tells its card's history, and frees its claims if it has left the batch.
pub fn advance(writer: &Writer, batch: i64, item: BatchItem, status: ItemStatus, note: &str) -> Result<()> {
    writer.add_event(&find_card(writer, item.delivery)?, now(), Some(note))?;
    if !ItemStatus::MEMBERS.contains(&status) {
        writer.unreserve(batch, item.delivery)?;
    }
    Ok(writer.put_batch_item(batch, &BatchItem { status, ..item })?)
}
