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
use hookproof_store::{
    Store,
    ledger::{Entry, ReadOnly},
    runs::RunItem,
};

use crate::{Result, bench::find_card, held::Held};

/// An object with more deliveries than this is read once, or the cost of its items would grow with their square.
const BUSY: usize = 32;

/// What the workspace holds on one object.
#[derive(Default)]
struct Kin {
    relatives: Vec<Relative>,
    /// Its own deliveries that other batches have, and that the ledger has not heard of yet.
    reserved: Vec<(Relative, Holder)>,
    /// Whether the ledger holds an item of the batch under review, which it took in when that was acknowledged.
    holds_own: bool,
    /// By topic.
    prospects: HashMap<Option<String>, Prospect>,
}

/// It is good for one snapshot of the workspace.
pub struct Reviewer<'a> {
    store: &'a Store,
    /// The batch under review, whose own reservations do not count against it.
    batch: Option<i64>,
    any_reserved: bool,
    /// The claims of the items admitted so far.
    admitted: HashMap<Token, DeliveryId>,
    busy: HashMap<i64, Kin>,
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
        Ok(Self { store, batch, any_reserved: store.has_claims()?, admitted: HashMap::new(), busy: HashMap::new() })
    }

    /// `card` is as the sandbox judged it, and `state` is the stored one. `replayed` is what the replay recorded, if that is past.
    pub fn assess(
        &mut self,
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
                let mut kin = asked.map(|entry| self.kin(entry)).transpose()?.unwrap_or_default();
                prospect = with_effects.map(|rule| self.prospect(card, rule, &mut kin)).transpose()?;
                weigh_reserved(&mut item, &kin);
                follows_own = kin.holds_own && entry.is_some_and(|entry| follows(card, &entry.state));
                self.busy.extend(asked.filter(|_| kin.relatives.len() > BUSY).map(|entry| (entry.id, kin)));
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

    fn kin(&mut self, entry: &Entry) -> Result<Kin> {
        if let Some(known) = self.busy.remove(&entry.id) {
            return Ok(known);
        }
        let (mut kin, winners) =
            (Kin { relatives: self.store.relatives(entry)?, ..Kin::default() }, entry.state.winners());
        for other in kin.relatives.iter().filter(|other| other.own && self.any_reserved) {
            let holder = self.store.reservation(other.candidate.delivery)?;
            if holder.is_some_and(|holder| holder.batch == self.batch) {
                kin.holds_own |= winners.iter().any(|winner| winner.digest == other.candidate.digest);
            } else if let Some(holder) = self.unless_failed(holder)? {
                kin.reserved.push((other.clone(), holder));
            }
        }
        Ok(kin)
    }

    fn prospect(&self, card: &Card, rule: &Rule, kin: &mut Kin) -> Result<Prospect> {
        if !kin.prospects.contains_key(&card.topic) {
            kin.prospects
                .insert(card.topic.clone(), effects::prospect(card, rule, &kin.relatives, |id| self.body(id))?);
        }
        Ok(kin.prospects[&card.topic].clone())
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

/// Tells the item of what other batches have of its object.
fn weigh_reserved(item: &mut Item, kin: &Kin) {
    for (other, holder) in &kin.reserved {
        if item.rule.is_some_and(|rule| !rule.effects.is_empty()) && Some(&other.topic) == item.card.topic.as_ref() {
            item.holder.get_or_insert(*holder);
        }
        let decision = item.card.candidate().map(|own| ObjectState::of([other.candidate]).admit(own));
        if decision == Some(VersionDecision::Stale) {
            item.overtaken_by.get_or_insert(*holder);
        }
    }
}

fn follows(card: &Card, held: &ObjectState) -> bool {
    let decision = card.candidate().map(|own| held.clone().admit(own));
    matches!(decision, Some(VersionDecision::Applied | VersionDecision::Unchanged))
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
