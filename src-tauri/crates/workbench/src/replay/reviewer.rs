//! Gathers from the workspace what [`review`] decides on. A replay, a new batch, its approval and its export all ask
//! here, so each sees the evidence of its own moment.

use std::collections::HashMap;

use hookproof_core::{
    DeliveryId,
    capture::Outcome,
    card::Card,
    digest::Token,
    effects::{self, Prospect, Relative},
    judge::ReadLedger,
    review::{self, Holder, Item, Review, review},
    rules::{Kind, Rule, TopicRule},
    state::State,
    version::{ObjectState, VersionDecision},
};
use hookproof_store::{Store, ledger::ReadOnly, runs::RunItem};

use crate::{Result, bench::find_card, held::Held};

pub struct Reviewer<'a> {
    store: &'a Store,
    /// The batch under review, whose own reservations do not count against it.
    batch: Option<i64>,
    any_reserved: bool,
    /// The claims of the items admitted so far.
    admitted: HashMap<Token, DeliveryId>,
}

pub struct Assessment {
    pub review: Review,
    /// Absent when the delivery has no effects.
    pub prospect: Option<Prospect>,
    /// Absent when the ledger holds nothing for the object.
    pub stamp: Option<i64>,
}

impl<'a> Reviewer<'a> {
    pub fn new(store: &'a Store, batch: Option<i64>) -> Result<Self> {
        Ok(Self { store, batch, any_reserved: store.has_claims()?, admitted: HashMap::new() })
    }

    /// `card` is as the sandbox judged it, and `state` is the stored one. `replayed` is what the replay recorded, if that is past.
    pub fn assess(
        &self,
        ledger: &mut ReadOnly,
        card: &Card,
        rule: Option<&TopicRule>,
        (state, damaged): (State, bool),
        replayed: Option<&RunItem>,
    ) -> Result<Assessment> {
        let rule_changed = replayed.is_some_and(|then| then.rule_version != rule.map(|rule| rule.digest.short()));
        let rule = rule.map(|found| &found.rule);
        let mut item = Item {
            card,
            rule,
            damaged,
            state,
            rule_changed,
            succeeded: false,
            holder: None,
            overtaken_by: None,
            moved: false,
            prospect: None,
        };
        let (mut stamp, mut prospect, mut follows_own) = (None, None, false);
        if let (Some(identity), Some(body), false) = (card.identity(), &card.body_sha256, card.state == State::Isolated)
        {
            item.succeeded = ledger.seen(&identity, body)?.same_body.succeeded || self.twin_succeeded(card)?;
            item.holder = self.holder(card, rule)?;
            if let Some((shop, object)) = card.shop.as_ref().zip(card.object.as_ref()) {
                let entry = ledger.entry(shop, object)?;
                stamp = entry.filter(|entry| entry.state.current().is_some()).map(|entry| entry.state.stamp());
                let with_effects = rule.filter(|rule| !rule.effects.is_empty());
                let asked = entry.filter(|_| with_effects.is_some() || self.any_reserved);
                let relatives = asked.map(|entry| self.store.relatives(entry)).transpose()?.unwrap_or_default();
                prospect = with_effects
                    .map(|rule| effects::prospect(card, rule, &relatives, |id| self.body(id)))
                    .transpose()?;
                self.weigh_reserved(&mut item, &relatives)?;
                follows_own = entry.map_or(Ok(false), |entry| self.follows_own(card, &entry.state, &relatives))?;
            }
        }
        item.moved = replayed.is_some_and(|then| then.stamp != stamp) && !follows_own;
        let review = review(&Item { prospect: prospect.as_ref(), ..item });
        Ok(Assessment { review, prospect, stamp })
    }

    /// A fact is not harmless to repeat as a snapshot is, so a double subscription's other half counts for it.
    fn twin_succeeded(&self, card: &Card) -> Result<bool> {
        let twins = if card.version.kind == Some(Kind::Fact) { self.store.twins(card)? } else { Vec::new() };
        let twins = twins.into_iter().map(|id| find_card(self.store, id)).collect::<Result<Vec<_>>>()?;
        Ok(twins.iter().any(|twin| twin.outcome == Outcome::Succeeded && twin.body_sha256 == card.body_sha256))
    }

    /// Tells the item of what other batches have of its object, which the ledger has not heard of yet.
    fn weigh_reserved(&self, item: &mut Item, relatives: &[Relative]) -> Result<()> {
        for other in relatives.iter().filter(|other| other.own && self.any_reserved) {
            let holder = self.unless_failed(
                self.store.reservation(other.candidate.delivery)?.filter(|holder| holder.batch != self.batch),
            )?;
            if item.rule.is_some_and(|rule| !rule.effects.is_empty()) && Some(&other.topic) == item.card.topic.as_ref()
            {
                item.holder = item.holder.or(holder);
            }
            let decision = item.card.candidate().map(|own| ObjectState::of([other.candidate]).admit(own));
            if decision == Some(VersionDecision::Stale) {
                item.overtaken_by = item.overtaken_by.or(holder);
            }
        }
        Ok(())
    }

    /// Whether the ledger holds an earlier item of this very batch, which it took in when that was acknowledged.
    fn follows_own(&self, card: &Card, held: &ObjectState, relatives: &[Relative]) -> Result<bool> {
        let decision = card.candidate().map(|own| held.clone().admit(own));
        if self.batch.is_none() || !matches!(decision, Some(VersionDecision::Applied | VersionDecision::Unchanged)) {
            return Ok(false);
        }
        let winners = held.winners();
        for other in
            relatives.iter().filter(|other| winners.iter().any(|winner| winner.digest == other.candidate.digest))
        {
            if other.own
                && self.store.reservation(other.candidate.delivery)?.is_some_and(|holder| holder.batch == self.batch)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Counts a delivery as in the batch, so that no later item can share a claim with it.
    pub fn admit(&mut self, card: &Card, rule: Option<&Rule>) {
        self.admitted.extend(review::claims(card, rule).into_iter().map(|claim| (claim, card.id)));
    }

    /// The claims of all that were admitted, and whose each is.
    pub fn into_claims(self) -> HashMap<Token, DeliveryId> {
        self.admitted
    }

    fn holder(&self, card: &Card, rule: Option<&Rule>) -> Result<Option<Holder>> {
        for claim in review::claims(card, rule) {
            if let Some(delivery) = self.admitted.get(&claim) {
                return Ok(Some(Holder { delivery: *delivery, batch: None }));
            }
            let holder = if self.any_reserved { self.unless_failed(self.store.holder(&claim)?)? } else { None };
            if holder.is_some_and(|holder| (holder.batch, holder.delivery) != (self.batch, card.id)) {
                return Ok(holder);
            }
        }
        Ok(None)
    }

    /// A requeue that has failed once more holds nothing, though its batch may not have been reviewed since.
    fn unless_failed(&self, holder: Option<Holder>) -> Result<Option<Holder>> {
        let Some(Holder { delivery, batch: Some(batch) }) = holder else { return Ok(holder) };
        let has_failed = self.store.has_copy_since(delivery, Default::default())?
            && sequel_of(self.store, batch, delivery)? == Outcome::Failed;
        Ok(holder.filter(|_| !has_failed))
    }

    fn body(&self, id: DeliveryId) -> Result<Option<Vec<u8>>> {
        Held::find(self.store, id)?.body(self.store)
    }
}

/// What the copies of a requeued delivery say that the app made of it.
pub fn sequel_of(store: &Store, batch: i64, delivery: DeliveryId) -> Result<Outcome> {
    let card = find_card(store, delivery)?;
    let copies = store.copies(card.dedup.original.unwrap_or(delivery))?;
    if copies.iter().any(|copy| copy.outcome == Outcome::Succeeded && copy.body_sha256 == card.body_sha256) {
        return Ok(Outcome::Succeeded);
    }
    let sent_at =
        store.attempts(delivery)?.into_iter().find(|attempt| attempt.batch == Some(batch)).map(|attempt| attempt.at);
    let Some(left_at) = store.export(batch)?.map(|export| export.at).or(sent_at) else { return Ok(Outcome::Unknown) };
    // Its own time could lie ahead through a wrong clock, so a result must also have been stored since.
    for copy in copies.iter().filter(|copy| copy.outcome == Outcome::Failed && copy.archived_at > left_at) {
        // A job that is retried in place keeps the time at which it was made.
        let failed_at = store.capture(copy)?.and_then(|capture| capture.message?.failed_at());
        // Queues count in milliseconds.
        if failed_at.or(copy.received_at).is_some_and(|failed| failed.since(left_at) > -1_000_000) {
            return Ok(Outcome::Failed);
        }
    }
    Ok(Outcome::Unknown)
}
