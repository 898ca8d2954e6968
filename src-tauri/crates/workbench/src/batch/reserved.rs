//! A batch that is sent from its own workspace, where each item is reviewed once more just before each attempt.

use std::fs::File;

use hookproof_core::{
    DeliveryId,
    attempt::{Answer, Purpose, SendAttempt},
    card::Card,
    schedule::Sequel,
    time::Timestamp,
};
use hookproof_formats::parcel::Parcel;
use hookproof_store::{
    Lane, Store, Writer,
    batches::{Approval, Batch, BatchItem, ItemStatus},
};

use super::{
    BATCH_LOCK, approval_of, find_batch, is_unresolved, items_in,
    manifest::{self, Listed},
    revise,
    send::{Shipment, status_after},
};
use crate::{
    Code, Error, Result, Workbench,
    bench::{Lent, find_capture, find_card, log},
    send::{self, Answered},
};

/// Held while a batch is being sent. It is only ever taken under [`BATCH_LOCK`].
const SEND_LOCK: &str = "send.lock";

/// Writes an attempt of a batch, and gives its item the status that all its attempts add up to. Whether it was news.
pub fn take_attempt(
    writer: &Writer,
    batch: &Batch,
    card: &mut Card,
    attempt: &SendAttempt,
    sequel: Sequel,
) -> Result<bool> {
    let Some(item) = writer.batch_item(batch.batch, card.id)? else { return Ok(false) };
    let attempt = &crate::personal::veiled_attempt(writer, card, attempt)?;
    if !send::card::take(writer, card, attempt, sequel)? {
        return Ok(false);
    }
    let attempts = writer.attempts(card.id)?;
    let answers = attempts.iter().filter(|one| one.batch == attempt.batch).map(|one| one.answer.as_ref());
    let status = match (item.status, status_after(answers, sequel == Sequel::GaveUp)) {
        (ItemStatus::Succeeded, _) => ItemStatus::Succeeded,
        (_, ItemStatus::Acknowledged) => ItemStatus::Acknowledged,
        // Its claims are gone, so it cannot come back in.
        (left, _) if !ItemStatus::MEMBERS.contains(&left) => left,
        (_, ItemStatus::Approved) if batch.export.is_some() => ItemStatus::HandedOff,
        (_, status) => status,
    };
    if status == ItemStatus::FailedAgain {
        writer.unreserve(batch.batch, card.id)?;
    }
    writer.put_batch_item(batch.batch, &BatchItem { status, ..item })?;
    Ok(true)
}

/// Unless a batch is being sent, takes the lock on sending, and marks as unknown what a dead process left under way.
pub fn lock_sending(bench: &Workbench, store: &Store, batch: &Batch) -> Result<Option<File>> {
    let lock = bench.try_lock(SEND_LOCK)?;
    for item in if lock.is_some() { items_in(store, batch.batch, &[ItemStatus::Sending])? } else { Vec::new() } {
        store.write(|writer| {
            let unanswered = writer
                .attempts(item.delivery)?
                .into_iter()
                .filter(|one| one.answer.is_none() && one.batch == Some(batch.batch));
            unanswered.into_iter().try_for_each(|attempt| {
                let attempt = SendAttempt { answer: Some(Answer::never_heard()), ..attempt };
                take_attempt(writer, batch, &mut find_card(writer, item.delivery)?, &attempt, Sequel::GaveUp).map(drop)
            })
        })?;
    }
    Ok(lock)
}

pub(super) struct Reserved<'a> {
    bench: &'a Workbench,
    store: Lent<'a>,
    batch: Batch,
    approval: Approval,
    target: String,
    _sending: File,
}

impl<'a> Reserved<'a> {
    pub fn open(bench: &'a Workbench, batch: i64, target: String) -> Result<Self> {
        let (_batching, store) = (bench.begin_batching()?, bench.store()?);
        let batch = find_batch(&store, batch)?;
        let approval = approval_of(&batch)?.clone();
        if let Some(export) = &batch.export {
            return Err(Error::new(Code::Refused, format!("Batch {} was exported to {}.", batch.batch, export.folder))
                .then("Send that folder, so that nothing goes twice."));
        }
        let busy = || Error::new(Code::Refused, "A batch is being sent from this workspace already.");
        let _sending = lock_sending(bench, &store, &batch)?.ok_or_else(busy)?;
        revise::review_again(bench, &store, &batch)?;
        Ok(Self { bench, store, batch, approval, target, _sending })
    }

    fn attempt(&self, at: Timestamp, answer: Option<&Answer>) -> SendAttempt {
        SendAttempt {
            at,
            purpose: Purpose::Batch,
            batch: Some(self.batch.batch),
            target: self.target.clone(),
            answer: answer.cloned(),
        }
    }
}

impl Shipment for Reserved<'_> {
    fn approval(&self) -> (i64, Approval) {
        (self.batch.batch, self.approval.clone())
    }

    fn items(&self) -> Result<Vec<Listed>> {
        let mut items = Vec::new();
        for item in items_in(&self.store, self.batch.batch, &[])? {
            let card = find_card(&self.store, item.delivery)?;
            if item.status == ItemStatus::Acknowledged || is_unresolved(&item, &card) {
                items.push(Listed::new(self.batch.batch, &self.approval, card, item));
            }
        }
        Ok(items)
    }

    fn is_redacted(&self, id: DeliveryId) -> Result<bool> {
        Ok(find_capture(&self.store, &find_card(&self.store, id)?)?.message.is_some_and(|message| message.redacted))
    }

    fn objection(&self, id: DeliveryId) -> Result<Option<String>> {
        revise::objection(self.bench, &self.store, &self.batch, id)
    }

    fn announce(&self, action: &str, what: String) -> Result<()> {
        self.store.write(|writer| log(writer, action, what, Some(&self.approval.reason)))
    }

    fn is_ready(&self) -> Result<bool> {
        // What is stored and not yet judged could be a refund.
        if self.store.has_queued(Lane::Live)? || self.store.has_queued(Lane::Imported)? {
            self.bench.catch_up_unless_importing()?;
        }
        Ok(!self.store.has_queued(Lane::Imported)?)
    }

    fn record(&mut self, answered: &[Answered], starting: &[DeliveryId], at: Timestamp) -> Result<Vec<Option<Parcel>>> {
        let _batching = self.bench.lock(BATCH_LOCK)?;
        self.store.write(|writer| {
            for Answered { id, at, answer, sequel } in answered {
                take_attempt(
                    writer,
                    &self.batch,
                    &mut find_card(writer, *id)?,
                    &self.attempt(*at, Some(answer)),
                    *sequel,
                )?;
            }
            let begin = |id: &DeliveryId| {
                let Some(item) = revise::clear_to_send(self.bench, writer, &self.batch, *id)? else { return Ok(None) };
                let card = find_card(writer, *id)?;
                writer.put_attempt(&card, &self.attempt(at, None))?;
                writer.put_batch_item(self.batch.batch, &BatchItem { status: ItemStatus::Sending, ..item })?;
                let key = manifest::key(self.batch.batch, &self.approval, &card);
                Ok(Some(Parcel { key, subject: card.subject(), capture: find_capture(writer, &card)? }))
            };
            starting.iter().map(begin).collect()
        })
    }
}
