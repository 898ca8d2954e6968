//! Batches: made from a run, approved by a person, and exported or sent.
//!
//! Each step reviews the items again on the evidence of its moment, and a later review can only take an item out.

mod export;
mod folder;
mod manifest;
mod reserved;
mod results;
mod revise;
pub mod send;

pub use export::{ExportFormat, ExportOptions, ExportReport};
pub use folder::Verification;
use hookproof_core::{DeliveryId, card::Card, explain::Explained, state::State};
use hookproof_store::{
    Store,
    batches::{Approval, Batch, BatchItem, ItemStatus, Tally},
};
pub use manifest::Listed;
pub use results::ResultsReport;
use revise::{first_review, review_again};
use serde::Serialize;
use ts_rs::TS;

use crate::{
    Code, Error, Job, Result, Workbench,
    bench::{actor, find_card, log, now, parse_query, required},
    list::present,
    replay::find_run,
};

/// Held by whatever reviews or changes a batch. Reviews can thus run outside a write transaction, where they would
/// hold up the listener, while no claim changes under them.
pub(crate) const BATCH_LOCK: &str = "batch.lock";

#[derive(Debug, Serialize, TS)]
pub struct BatchLine {
    #[serde(flatten)]
    pub item: BatchItem,
    pub card: Explained,
}

fn find_batch(store: &Store, batch: i64) -> Result<Batch> {
    store.batch(batch)?.ok_or_else(|| Error::not_found("batch", batch))
}

fn find_draft(store: &Store, batch: i64) -> Result<Batch> {
    match find_batch(store, batch)? {
        Batch { approval: Some(approval), .. } => {
            Err(Error::new(Code::Refused, format!("Batch {batch} has been approved by {}.", approval.by)))
        }
        draft => Ok(draft),
    }
}

fn approval_of(batch: &Batch) -> Result<&Approval> {
    let refusal = || Error::new(Code::Refused, format!("Batch {} is not approved.", batch.batch));
    batch.approval.as_ref().ok_or_else(|| refusal().then("Approve it first, with a reason."))
}

/// Whether someone still has to see to an item.
fn is_unresolved(item: &BatchItem, card: &Card) -> bool {
    match item.status {
        ItemStatus::Succeeded | ItemStatus::Acknowledged => false,
        _ => !matches!(card.state, State::Replayed | State::Resolved) || item.status == ItemStatus::Lapsed,
    }
}

/// Checks an exported folder against its manifest and, if it is given, against the digest that the reviewer saw.
pub fn verify(folder: &std::path::Path, digest: Option<&str>) -> Result<Verification> {
    Ok(folder::Folder::open(folder, digest)?.verification)
}

fn items_in(store: &Store, batch: i64, statuses: &[ItemStatus]) -> Result<Vec<BatchItem>> {
    Ok(store.batch_items(batch, statuses, 0, u32::MAX)?)
}

impl Workbench {
    /// Finishes owed work first, so that a review knows of every delivery that has been stored.
    fn begin_batching(&self) -> Result<std::fs::File> {
        self.catch_up(&Job::default())?;
        let store = self.store()?;
        let untried = store.untried_keys()?;
        if let Some(key) = store.keys()?.iter().find(|key| untried.contains(&key.id))
            && store.count(&parse_query("sig:mismatch,no_key")?)? > 0
        {
            let message = format!(
                "Key “{}” cannot be read, and isolated deliveries wait for it. One could be a refund.",
                key.label
            );
            return Err(
                Error::new(Code::Refused, message).then("Set its variable or unlock the keychain, or retire the key.")
            );
        }
        self.lock(BATCH_LOCK)
    }

    /// Newest first.
    pub fn batches(&self) -> Result<Vec<Batch>> {
        Ok(self.store()?.batches()?)
    }

    /// A batch as it now stands: approvals that no longer hold have lapsed.
    pub fn batch(&self, batch: i64) -> Result<Batch> {
        let (_batching, store) = (self.lock(BATCH_LOCK)?, self.store()?);
        let found = find_batch(&store, batch)?;
        let evidence = [store.last_delivery()?, store.last_act()?, store.epoch()?];
        let is_judged = store.is_all_judged()?;
        // A send reviews each item itself, and a long review here would hold it up.
        if reserved::lock_sending(self, &store, &found)?.is_some()
            && self.0.reviewed.lock().get(&batch) != Some(&evidence)
        {
            review_again(self, &store, &found)?;
            self.0.reviewed.lock().extend(is_judged.then_some((batch, evidence)));
        }
        find_batch(&store, batch)
    }

    /// Up to `limit` items after position `after`, in one of `statuses`, or in any if that is empty.
    pub fn batch_lines(&self, batch: i64, statuses: &[ItemStatus], after: i64, limit: u32) -> Result<Vec<BatchLine>> {
        let store = self.store()?;
        let line = |item: BatchItem| Ok(BatchLine { card: present(&store, find_card(&store, item.delivery)?)?, item });
        store.snapshot(|| store.batch_items(batch, statuses, after, limit)?.into_iter().map(line).collect())
    }

    pub fn create_batch(&self, run: i64) -> Result<Batch> {
        let (_batching, store) = (self.begin_batching()?, self.store()?);
        if find_run(&store, run)?.report.deliveries == 0 {
            return Err(Error::new(Code::Refused, format!("Run {run} replayed no deliveries.")));
        }
        // Approvals that have lapsed, and requeues that have failed, give up their claims.
        for approved in store.batches()?.iter().filter(|batch| {
            batch.items.keys().any(|status| {
                matches!(
                    status,
                    ItemStatus::Approved | ItemStatus::HandedOff | ItemStatus::Acknowledged | ItemStatus::Unknown
                )
            })
        }) {
            review_again(self, &store, approved)?;
        }
        let items = first_review(self, &store, run)?;
        let batch = store.write(|writer| -> Result<i64> {
            let batch = writer.begin_batch(run, now(), &actor(writer)?)?;
            items.iter().try_for_each(|item| writer.put_batch_item(batch, item))?;
            Ok(batch)
        })?;
        find_batch(&store, batch)
    }

    /// Lets a held item into a batch that is not yet approved or, without a reason, holds an item out of it.
    pub fn include(&self, batch: i64, delivery: DeliveryId, reason: Option<&str>) -> Result<Batch> {
        let waiver = reason.map(|reason| required(reason, "The reason")).transpose()?;
        let (_batching, store) = (self.lock(BATCH_LOCK)?, self.store()?);
        find_draft(&store, batch)?;
        let item = store.batch_item(batch, delivery)?;
        let item = item.ok_or_else(|| Error::not_found("delivery", format!("{delivery} in batch {batch}")))?;
        if item.status == ItemStatus::LeftOut {
            return Err(Error::new(Code::Refused, format!("Delivery {delivery} is left out: {}.", item.reason)));
        }
        let (status, action) = match waiver {
            Some(_) => (ItemStatus::Included, "batch.include"),
            None => (ItemStatus::Held, "batch.hold"),
        };
        store.write(|writer| {
            log(writer, action, format!("delivery {delivery} in batch {batch}: {}", item.reason), waiver.as_deref())?;
            Ok::<_, Error>(writer.put_batch_item(batch, &BatchItem { status, waiver, ..item })?)
        })?;
        review_again(self, &store, &find_batch(&store, batch)?)?;
        find_batch(&store, batch)
    }

    /// Approves the items that still stand, and reserves them.
    pub fn approve_batch(&self, batch: i64, reason: &str) -> Result<Batch> {
        let reason = required(reason, "The reason")?;
        let (_batching, store) = (self.begin_batching()?, self.store()?);
        let claims = review_again(self, &store, &find_draft(&store, batch)?)?;
        let members = items_in(&store, batch, ItemStatus::MEMBERS)?;
        if members.is_empty() {
            return Err(Error::new(Code::Refused, format!("Nothing in batch {batch} can be approved."))
                .then("Each item's reason says why. A held item can be included with a reason of its own."));
        }
        store.write(|writer| {
            let approval = Approval { by: actor(writer)?, at: now(), reason, tally: writer.tally(batch)? };
            claims.iter().try_for_each(|(claim, delivery)| writer.reserve(claim, batch, *delivery))?;
            for item in members {
                revise::advance(
                    writer,
                    batch,
                    item,
                    ItemStatus::Approved,
                    &format!("approved in batch {batch} by {}", approval.by),
                )?;
            }
            writer.set_approval(batch, &approval)?;
            let Tally { deliveries, may_have_run, state_unknown, overruled } = approval.tally;
            let what = format!("{deliveries} of batch {batch}: {may_have_run} may have run, {state_unknown} with no baseline, {overruled} let in");
            log(writer, "batch.approve", what, Some(&approval.reason))
        })?;
        find_batch(&store, batch)
    }

    /// Gives up approved, handed-off or unknown items, all of them if none are named, so that another batch may take them.
    pub fn release(&self, batch: i64, deliveries: &[DeliveryId], reason: &str) -> Result<Batch> {
        let reason = required(reason, "The reason")?;
        let (_batching, store) = (self.lock(BATCH_LOCK)?, self.store()?);
        reserved::lock_sending(self, &store, &find_batch(&store, batch)?)?;
        let mut items = items_in(&store, batch, &[ItemStatus::Approved, ItemStatus::HandedOff, ItemStatus::Unknown])?;
        if let Some(other) = deliveries.iter().find(|id| items.iter().all(|item| item.delivery != **id)) {
            return Err(Error::new(Code::Refused, format!("Batch {batch} does not hold delivery {other}.")));
        }
        items.retain(|item| deliveries.is_empty() || deliveries.contains(&item.delivery));
        if items.is_empty() {
            return Err(Error::new(Code::Refused, format!("Batch {batch} holds nothing to release.")));
        }
        store.write(|writer| {
            log(writer, "batch.release", format!("{} of batch {batch}", items.len()), Some(&reason))?;
            let why = format!("released by {}: {reason}", actor(writer)?);
            items.into_iter().try_for_each(|item| {
                let item = BatchItem { reason: why.clone(), ..item };
                revise::advance(writer, batch, item, ItemStatus::Released, &format!("batch {batch}: {why}"))
            })
        })?;
        find_batch(&store, batch)
    }

    /// Deletes a batch that was never approved.
    pub fn discard_batch(&self, batch: i64) -> Result<Batch> {
        let (_batching, store) = (self.lock(BATCH_LOCK)?, self.store()?);
        let draft = find_draft(&store, batch)?;
        store.write(|writer| {
            writer.remove_batch(batch)?;
            log(writer, "batch.discard", format!("batch {batch}"), None)
        })?;
        Ok(draft)
    }
}
