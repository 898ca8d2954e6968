//! The one decision function: it takes an inspected card through dedup, outcome, payload and version.

use crate::{
    DeliveryId,
    capture::Outcome,
    card::{Card, Failure},
    dedup::{self, DedupDecision, Progress, Seen},
    digest::{Digest, Token},
    failure::{self, FailureClass},
    payload::{ObjectRef, Payload},
    state::State,
    version::{ObjectState, VersionDecision},
};

/// Raised whenever the same deliveries, rules and ledger could be judged differently.
pub const HANDLER_VERSION: u32 = 1;

pub trait ReadLedger {
    type Error;

    fn seen(&mut self, identity: &Token, body: &Digest) -> Result<Seen, Self::Error>;
    fn object(&mut self, shop: &str, object: &ObjectRef) -> Result<ObjectState, Self::Error>;
}

pub trait Ledger: ReadLedger {
    /// Records that copies of `identity` with this body have come as far as `progress`.
    fn put_seen(
        &mut self,
        identity: &Token,
        body: &Digest,
        first: DeliveryId,
        progress: Progress,
    ) -> Result<(), Self::Error>;
    fn put_object(&mut self, shop: &str, object: &ObjectRef, state: ObjectState) -> Result<(), Self::Error>;
}

#[derive(Clone, Copy, PartialEq)]
pub enum Attempt {
    /// With the outcome that its record states.
    AsCaptured,
    /// As a retry of a copy that failed, which this time succeeds.
    Retry,
}

/// Gives a pending card its state and decisions, and writes what follows from them to `ledger`.
pub fn judge<L: Ledger>(card: &mut Card, attempt: Attempt, ledger: &mut L) -> Result<(), L::Error> {
    let (State::Queued, Some(identity), Some(body)) = (card.state, card.identity(), card.body_sha256) else {
        card.state = State::Isolated;
        return Ok(());
    };
    let outcome = if attempt == Attempt::Retry { Outcome::Succeeded } else { card.outcome };
    let seen = ledger.seen(&identity, &body)?;
    let decision = dedup::decide(&seen, attempt == Attempt::Retry || outcome == Outcome::Failed);
    card.dedup.decision = Some(decision);
    card.dedup.original = seen.first.filter(|first| *first != card.id);

    if decision == DedupDecision::Duplicate {
        card.state = State::Skipped;
        if attempt == Attempt::AsCaptured {
            offer(card, ledger)?;
        }
    } else if outcome == Outcome::Failed {
        dead_letter(card, failure::classify(card.error.as_deref(), card.reply_status));
    } else if let Some(decision) = admit(card, ledger)? {
        settle(card, decision);
    } else if card.payload == Payload::Xml {
        settle(card, VersionDecision::Reconcile);
    } else {
        dead_letter(card, FailureClass::InvalidPayload);
    }

    let progress = Progress { committed: card.version.decision.is_some(), succeeded: outcome == Outcome::Succeeded };
    ledger.put_seen(&identity, &body, seen.first.unwrap_or(card.id), seen.same_body.merge(progress))
}

/// Writes to `ledger` what follows from a card as it was judged, and as it has been acknowledged since.
pub fn post_again<L: Ledger>(card: &Card, ledger: &mut L) -> Result<(), L::Error> {
    let (false, Some(identity), Some(body)) = (card.state == State::Isolated, card.identity(), card.body_sha256) else {
        return Ok(());
    };
    offer(card, ledger)?;
    let progress =
        Progress { committed: card.version.decision.is_some(), succeeded: card.outcome == Outcome::Succeeded };
    let seen = ledger.seen(&identity, &body)?;
    ledger.put_seen(&identity, &body, card.dedup.original.unwrap_or(card.id), seen.same_body.merge(progress))
}

/// Has the ledger keep a judged card's candidate, if it is one that counts.
fn offer<L: Ledger>(card: &Card, ledger: &mut L) -> Result<(), L::Error> {
    let (Some(shop), Some(object), Some(candidate)) = (&card.shop, &card.object, card.posted()) else { return Ok(()) };
    let mut state = ledger.object(shop, object)?;
    state.keep(candidate);
    ledger.put_object(shop, object, state)
}

/// Commits a delivery that failed at first, and that its target has now acknowledged.
pub fn commit_late<L: Ledger>(card: &mut Card, ledger: &mut L) -> Result<(), L::Error> {
    let (None, Some(identity), Some(body)) = (card.version.decision, card.identity(), card.body_sha256) else {
        return Ok(());
    };
    let Some(decision) = admit(card, ledger)? else { return Ok(()) };
    card.version.decision = Some(decision);
    let seen = ledger.seen(&identity, &body)?;
    ledger.put_seen(&identity, &body, seen.first.unwrap_or(card.id), Progress { committed: true, ..seen.same_body })
}

/// Offers a card's object to the ledger, if it has one.
fn admit<L: Ledger>(card: &mut Card, ledger: &mut L) -> Result<Option<VersionDecision>, L::Error> {
    let (Some(shop), Some(object), Some(candidate)) = (&card.shop, &card.object, card.candidate()) else {
        return Ok(None);
    };
    let mut state = ledger.object(shop, object)?;
    card.version.against = state.current().map(|current| current.delivery);
    let decision = state.admit(candidate);
    ledger.put_object(shop, object, state).map(|()| Some(decision))
}

/// The state that a version decision gives. A duplicate has none.
pub fn resting_state(decision: Option<VersionDecision>) -> State {
    match decision {
        Some(VersionDecision::Applied | VersionDecision::Unchanged) => State::Processed,
        Some(VersionDecision::Stale) | None => State::Skipped,
        Some(VersionDecision::Reconcile) => State::Reconcile,
    }
}

/// Whether this judged card resolves the dead letters among its earlier copies with the same bytes.
pub fn resolves_copies(card: &Card) -> bool {
    card.outcome == Outcome::Succeeded && card.dedup.original.is_some()
}

fn dead_letter(card: &mut Card, class: FailureClass) {
    (card.state, card.failure) = (State::DeadLetter, Some(Failure { class }));
}

fn settle(card: &mut Card, decision: VersionDecision) {
    card.version.decision = Some(decision);
    card.state = resting_state(Some(decision));
}
