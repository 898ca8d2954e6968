//! The listener's writer: commits receipts in groups, releases their replies, and judges them in the gaps.

use std::{
    sync::{
        Arc,
        mpsc::{Receiver, RecvTimeoutError, SyncSender},
    },
    time::{Duration, Instant},
};

use hookproof_core::{attempt::Purpose, signature::Verdict};
use hookproof_store::{Lane, Store};
use tokio::sync::oneshot;

use super::{Live, News, Outbox};
use crate::{
    Result, Workbench,
    intake::{Prepared, judge_next},
};

/// Judging dirties pages all over the ledger, so it is cheaper by the batch; replies wait while a batch is judged.
const JUDGED_AT_ONCE: u32 = 1024;
const LONGEST_UNJUDGED: Duration = Duration::from_millis(200);
/// With nothing arriving for this long, there is time to judge.
const LULL: Duration = Duration::from_millis(5);
const IDLE: Duration = Duration::from_millis(250);

pub struct Receipt {
    pub prepared: Prepared,
    /// Gets the verdict once the delivery is synced to disk, and is dropped if it is not.
    pub reply: oneshot::Sender<Verdict>,
}

pub struct Scribe {
    pub bench: Workbench,
    pub live: Arc<Live>,
    pub feed: Option<SyncSender<News>>,
    pub outbox: Option<Outbox>,
}

impl Scribe {
    pub fn run(self, inbox: Receiver<Receipt>) -> Result<()> {
        let store = self.bench.store()?;
        let (mut unjudged, mut judged_at) = (0, Instant::now());
        loop {
            let is_lull = match inbox.recv_timeout(if unjudged > 0 { LULL } else { IDLE }) {
                Ok(first) => {
                    let group = [first].into_iter().chain(inbox.try_iter()).collect();
                    unjudged += self.attend(self.commit(&store, group)).unwrap_or(0);
                    false
                }
                Err(RecvTimeoutError::Timeout) => true,
                Err(RecvTimeoutError::Disconnected) => break,
            };
            if unjudged >= JUDGED_AT_ONCE as usize
                || (unjudged > 0 && (is_lull || judged_at.elapsed() > LONGEST_UNJUDGED))
            {
                if self.attend(self.judge(&store)).is_some() {
                    unjudged = 0;
                }
                judged_at = Instant::now();
            }
        }
        self.judge(&store)
    }

    /// Raises the alarm for a failed write, and ends it with the next one that succeeds.
    fn attend<T>(&self, outcome: Result<T>) -> Option<T> {
        self.live.status.lock().alarm = outcome.as_ref().err().map(|error| error.message.clone());
        outcome.ok()
    }

    fn commit(&self, store: &Store, mut group: Vec<Receipt>) -> Result<usize> {
        let context = store.write(|writer| -> Result<_> {
            let context = self.bench.bring_up_to_date(writer, group.iter_mut().map(|receipt| &mut receipt.prepared))?;
            for Receipt { prepared, .. } in &group {
                let (id, card) =
                    (writer.archive(&prepared.inspection, &prepared.packed, None)?, &prepared.inspection.card);
                match &self.outbox {
                    Some((_, Purpose::Forward)) if card.signature.verdict != Verdict::Valid => {}
                    Some((target, purpose)) if card.body_sha256.is_some() => {
                        writer.add_to_outbox(id, target, *purpose)?
                    }
                    _ => {}
                }
            }
            Ok(context)
        })?;
        let (count, mut status) = (group.len(), self.live.status.lock());
        status.received += count as u64;
        status.last_at = group.last().and_then(|receipt| receipt.prepared.inspection.card.received_at);
        status.warnings = context.warnings();
        *self.live.context.lock() = context;
        for Receipt { prepared, reply } in group {
            _ = reply.send(prepared.inspection.card.signature.verdict);
        }
        Ok(count)
    }

    fn judge(&self, store: &Store) -> Result<()> {
        while store.has_queued(Lane::Live)? {
            let cards = judge_next(store, Lane::Live, 2 * JUDGED_AT_ONCE)?;
            if let Some(feed) = &self.feed {
                cards.into_iter().for_each(|card| _ = feed.try_send(News::Judged(card.into())));
            }
        }
        Ok(())
    }
}
