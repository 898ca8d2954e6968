//! The listener's writer: commits receipts in groups, releases their replies, and judges them in the gaps.

use std::{
    fs::File,
    sync::{
        Arc,
        atomic::Ordering,
        mpsc::{Receiver, RecvTimeoutError, SyncSender},
    },
    time::{Duration, Instant},
};

use hookproof_core::{DeliveryId, attempt::Purpose, signature::Verdict, time::Timestamp};
use hookproof_store::{Lane, Store};
use tokio::sync::oneshot;

use super::{LISTEN_LOCK, Live, News, Outbox, quota::Unverified};
use crate::{
    Result, Workbench,
    bench::now,
    context::Context,
    intake::{Prepared, judge_next},
};

/// Judging dirties pages all over the ledger, so it is cheaper by the batch; replies wait while a batch is judged.
const JUDGED_AT_ONCE: u32 = 1024;
const LONGEST_UNJUDGED: Duration = Duration::from_millis(200);
/// With nothing arriving for this long, there is time to judge.
const LULL: Duration = Duration::from_millis(5);
const IDLE: Duration = Duration::from_millis(250);

const UPKEEP: Duration = Duration::from_secs(3600);

pub struct Receipt {
    pub prepared: Prepared,
    /// Gets the verdict once the delivery is synced to disk, and is dropped if it is not.
    pub reply: oneshot::Sender<Verdict>,
}

pub struct Scribe {
    bench: Workbench,
    live: Arc<Live>,
    feed: Option<SyncSender<News>>,
    outbox: Option<Outbox>,
    /// The last group of deliveries and when it was answered, which the next commit notes.
    answered: Option<(DeliveryId, DeliveryId, Timestamp)>,
    unverified: Unverified,
    upkept_at: Instant,
    _listening: File,
}

impl Scribe {
    pub fn new(
        bench: &Workbench,
        live: Arc<Live>,
        feed: Option<SyncSender<News>>,
        outbox: Option<Outbox>,
    ) -> Result<Self> {
        let (_listening, unverified) =
            (Store::lock_file(bench.folder(), LISTEN_LOCK)?, Unverified::of(&*bench.store()?)?);
        _listening.lock_shared()?;
        let scribe = Self {
            bench: bench.clone(),
            live,
            feed,
            outbox,
            answered: None,
            unverified,
            upkept_at: Instant::now(),
            _listening,
        };
        let context = scribe.live.context.lock().clone();
        scribe.publish(context);
        Ok(scribe)
    }

    pub fn run(mut self, inbox: Receiver<Receipt>) -> Result<()> {
        let store = Store::open(self.bench.folder())?;
        let (mut unjudged, mut judged_at) = (0, Instant::now());
        loop {
            let is_lull = match inbox.recv_timeout(if unjudged > 0 { LULL } else { IDLE }) {
                Ok(first) => {
                    let group = [first].into_iter().chain(inbox.try_iter()).collect();
                    let committed = self.commit(&store, group);
                    unjudged += self.attend(committed).unwrap_or(0);
                    false
                }
                Err(RecvTimeoutError::Timeout) => {
                    // Whatever stops this will also stop the next commit, which raises the alarm.
                    _ = self.idle(&store);
                    true
                }
                Err(RecvTimeoutError::Disconnected) => break,
            };
            if unjudged >= JUDGED_AT_ONCE as usize
                || (unjudged > 0 && (is_lull || judged_at.elapsed() > LONGEST_UNJUDGED))
            {
                match self.judge(&store) {
                    Ok(()) => unjudged = 0,
                    failed => _ = self.attend(failed),
                }
                judged_at = Instant::now();
            }
        }
        self.idle(&store).and(self.judge(&store))
    }

    /// Takes up what other processes have changed, and sees to what is due.
    fn idle(&mut self, store: &Store) -> Result<()> {
        if let Some((first, last, at)) = self.answered {
            store.write(|writer| writer.note_replies(first, last, at))?;
            self.answered = None;
        }
        if self.upkept_at.elapsed() > if store.has_leads()? { UPKEEP / 60 } else { UPKEEP } {
            self.upkept_at = Instant::now();
            let bench = self.bench.clone();
            std::thread::spawn(move || bench.catch_up_unless_importing());
        }
        self.unverified.refresh(store)?;
        self.bench.context(store).map(|context| self.publish(context))
    }

    fn publish(&self, context: Arc<Context>) {
        self.live.is_over_quota.store(self.unverified.is_full(), Ordering::Relaxed);
        self.live.status.lock().warnings = context.warnings().into_iter().chain(self.unverified.warning()).collect();
        *self.live.context.lock() = context;
    }

    /// Raises the alarm for a failed write, and ends it with the next one that succeeds.
    fn attend<T>(&self, outcome: Result<T>) -> Option<T> {
        self.live.status.lock().alarm = outcome.as_ref().err().map(|error| error.message.clone());
        outcome.ok()
    }

    fn commit(&mut self, store: &Store, mut group: Vec<Receipt>) -> Result<usize> {
        self.unverified.refresh(store)?;
        let (mut unverified, mut ids) = (self.unverified, Vec::new());
        let context = store.write(|writer| -> Result<_> {
            let context = self.bench.bring_up_to_date(writer, group.iter_mut().map(|receipt| &mut receipt.prepared))?;
            self.answered.map(|(first, last, at)| writer.note_replies(first, last, at)).transpose()?;
            for Receipt { prepared, .. } in group.iter().filter(|receipt| unverified.admits(&receipt.prepared)) {
                let (id, card) =
                    (writer.archive(&prepared.inspection, &prepared.packed, None)?, &prepared.inspection.card);
                ids.push(id);
                match &self.outbox {
                    Some((_, Purpose::Forward)) if !card.is_genuine() => {}
                    Some((target, purpose)) if card.body_sha256.is_some() && card.removal.is_none() => {
                        writer.add_to_outbox(id, target, *purpose)?
                    }
                    _ => {}
                }
            }
            Ok(context)
        })?;
        let mut status = self.live.status.lock();
        status.received += ids.len() as u64;
        status.last_at = group.last().and_then(|receipt| receipt.prepared.inspection.card.received_at);
        drop(status);
        self.unverified = unverified;
        self.publish(context);
        for Receipt { prepared, reply } in group {
            _ = reply.send(prepared.inspection.card.signature.verdict);
        }
        self.answered = ids.first().zip(ids.last()).map(|(first, last)| (*first, *last, now()));
        Ok(ids.len())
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
