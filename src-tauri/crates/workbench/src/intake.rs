//! The way in that receipts and imports share: prepare on any thread, archive, then judge from the queue.

use std::sync::Arc;

use hookproof_core::{
    capture::Capture,
    card::Card,
    digest::Token,
    inspect::{Inspection, inspect},
    judge::{self, Attempt},
    payload::Payload,
    privacy::{Burial, Removal, burial},
    query::{Query, Term, Test},
    signature::Verdict,
    state::State,
    time::Timestamp,
};
use hookproof_store::{Lane, Order, Store, Writer, ledger::Posting, pack};

use crate::{Job, Phase, Result, Workbench, bench::now, context::Context, privacy::close_if_erased};

/// Held while the imported lane is being filled or judged, so that nothing judges half an import.
pub const IMPORT_LOCK: &str = "import.lock";
/// A transaction judges up to this many, and ends after any slice if another writer, such as a listener, is waiting.
const JUDGED_AT_ONCE: u32 = 16_384;
const SLICE: u32 = 1024;

pub struct Prepared {
    pub inspection: Inspection,
    pub packed: pack::Packed,
    lead: Option<(Timestamp, Token)>,
    epoch: i64,
}

impl Prepared {
    pub fn new(capture: &mut Capture, context: &Context) -> Self {
        capture.drop_credentials(&context.settings.kept_headers, &context.keyring);
        let mut inspection = inspect(capture, &context.keyring, &context.rules, now(), None);
        let card = &mut inspection.card;
        if let Some(Burial { lead }) =
            card.shop.as_ref().and_then(|shop| burial(card, capture, context.tombstones.get(shop)?))
        {
            (card.label, card.reference, card.error, card.removal) = (None, None, None, Some(Removal::Erased));
            (inspection.email, inspection.address) = (None, None);
            return Self { inspection, packed: Default::default(), lead, epoch: context.epoch };
        }
        card.error =
            card.error.as_ref().map(|error| context.veil.text(error, capture.body.as_deref().unwrap_or_default()));
        Self { inspection, packed: pack::pack(capture), lead: None, epoch: context.epoch }
    }
}

impl Workbench {
    /// Makes deliveries fit to archive in this transaction. Any that were prepared before a key or rule changed are
    /// inspected again, so a revoked key accepts nothing from the moment that it is revoked.
    pub(crate) fn bring_up_to_date<'a>(
        &self,
        writer: &Writer,
        deliveries: impl Iterator<Item = &'a mut Prepared>,
    ) -> Result<Arc<Context>> {
        let context = self.context(writer)?;
        let mut any_unverified = false;
        for prepared in deliveries {
            if prepared.epoch != context.epoch
                && let Some(mut capture) = pack::restore(&prepared.inspection.card, &prepared.packed.frame)
            {
                *prepared = Prepared::new(&mut capture, &context);
            }
            prepared
                .inspection
                .card
                .shop
                .as_ref()
                .zip(prepared.lead)
                .map(|(shop, lead)| writer.add_lead(shop, lead))
                .transpose()?;
            any_unverified |= prepared.inspection.card.signature.verdict != Verdict::Valid;
        }
        for (key, _) in context.unreadable_live_keys().filter(|_| any_unverified) {
            writer.set_key_untried(key.id, true)?;
        }
        Ok(context)
    }

    /// Finishes the work that is owed: judges what a killed process left in the queue, and tries isolated deliveries
    /// with the keys and rules that they have not met. Gives the number of those whose verdict changed.
    pub fn catch_up(&self, job: &Job) -> Result<u64> {
        let _importing = self.lock(IMPORT_LOCK)?;
        self.catch_up_holding_lock(job)
    }

    /// As [`Self::catch_up`], but leaves the work to an import that is under way.
    pub fn catch_up_unless_importing(&self) -> Result<()> {
        match self.try_lock(IMPORT_LOCK)? {
            Some(_importing) => self.catch_up_holding_lock(&Job::default()).map(drop),
            None => drain(&*self.store()?, Lane::Live, &Job::default()),
        }
    }

    pub(crate) fn catch_up_holding_lock(&self, job: &Job) -> Result<u64> {
        let store = self.store()?;
        drain(&store, Lane::Imported, job)?;
        drain(&store, Lane::Live, job)?;
        self.upkeep(&store);
        let (mut untried, untried_rules) = (store.untried_keys()?, store.has_untried_rules()?);
        if untried.is_empty() && !untried_rules {
            return Ok(0);
        }
        let context = self.context(&store)?;
        untried.retain(|id| context.keyring.holds(*id));
        if untried.is_empty() && !untried_rules {
            return Ok(0);
        }
        let changed = self.requeue_mendable(&store, &context, job)?;
        store.write(|writer| {
            untried.iter().try_for_each(|id| writer.set_key_untried(*id, false))?;
            writer.set_untried_rules(writer.epoch()? != context.epoch)
        })?;
        drain(&store, Lane::Imported, job)?;
        Ok(changed)
    }

    fn requeue_mendable(&self, store: &Store, context: &Context, job: &Job) -> Result<u64> {
        let in_state = |state| Query(vec![Term::of(Test::State(state))]);
        let mut ids = store.ids(&in_state(State::Isolated), Order::Arrival { after: None })?;
        // Of the dead letters, a rule can only mend those whose identity was not found.
        store.each_card(&in_state(State::DeadLetter), Order::Arrival { after: None }, None, |card| -> Result<()> {
            ids.extend((card.payload == Payload::NoIdentity).then_some(card.id));
            Ok(())
        })?;
        ids.sort_unstable();
        let reinspect = |old: Card, capture: Option<Capture>| {
            // A dead letter can have been resolved since it was listed.
            let capture = capture.filter(|_| old.state != State::Resolved)?;
            let inspection = context.inspect_again(&old, &capture)?;
            let (new, was_valid) = (&inspection.card, old.signature.verdict == Verdict::Valid);
            // A verdict is only ever sharpened: a key that has gone since does not undo what it showed.
            let is_news = match new.signature.verdict {
                _ if old.state == State::DeadLetter => new.state == State::Queued && new.payload == Payload::Read,
                Verdict::Valid => !was_valid || new.failure_class() != old.failure_class(),
                Verdict::Vouched => new.failure_class() != old.failure_class(),
                Verdict::Mismatch => old.signature.verdict == Verdict::NoKey,
                _ => false,
            };
            is_news.then_some((old.state, inspection))
        };
        let (mut tried, mut changed) = (0, 0);
        self.reread(&ids, reinspect, |chunk| {
            tried += chunk.len() as u64;
            changed += chunk.iter().flatten().count() as u64;
            job.report(Phase::Verifying, tried, Some(ids.len() as u64));
            let requeue =
                |writer: &Writer| chunk.iter().flatten().try_for_each(|(from, one)| writer.enqueue_again(*from, one));
            Ok(store.write(requeue)?)
        })?;
        Ok(changed)
    }
}

/// Judges everything in a lane. This is not cancelled, so that no card is left without a state to rest in.
pub fn drain(store: &Store, lane: Lane, job: &Job) -> Result<()> {
    let (total, mut done) = (store.queue_length(lane)? as u64, 0);
    while done < total {
        let cards = judge_next(store, lane, JUDGED_AT_ONCE)?;
        if cards.is_empty() {
            break;
        }
        done += cards.len() as u64;
        job.report(Phase::Judging, done.min(total), Some(total));
    }
    Ok(())
}

/// Judges the next deliveries in a lane. Their cards, dedup rows and objects are committed together.
pub fn judge_next(store: &Store, lane: Lane, limit: u32) -> Result<Vec<Card>> {
    store.write(|writer| {
        let (at, mut ledger) = (now(), Posting::begin(writer));
        let mut judged = Vec::new();
        for _ in 0..limit.div_ceil(SLICE) {
            let mut slice = writer.dequeue(lane, SLICE)?;
            slice.iter_mut().try_for_each(|one| judge_one(writer, &mut ledger, &mut one.card, at))?;
            let is_last = slice.len() < SLICE as usize;
            judged.append(&mut slice);
            if is_last || writer.is_awaited() {
                break;
            }
        }
        ledger.finish()?;
        writer.index(&mut judged)?;
        Ok(judged.into_iter().map(|one| one.card).collect())
    })
}

fn judge_one(writer: &Writer, ledger: &mut Posting, card: &mut Card, at: Timestamp) -> Result<()> {
    let pending = card.state;
    judge::judge(card, Attempt::AsCaptured, ledger)?;
    writer.record_judgement(card, pending, at)?;
    if card.is_genuine() {
        ledger.file(card)?;
    }
    close_if_erased(writer, card)?;
    if judge::resolves_copies(card) {
        for mut copy in writer.failed_copies(card)? {
            writer.move_card(&mut copy, State::Resolved, at, &format!("delivery {} succeeded", card.id))?;
        }
    }
    Ok(())
}
