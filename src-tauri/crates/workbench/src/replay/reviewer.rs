//! Gathers from the workspace what [`review`] decides on. A replay, a new batch, its approval and its export all ask
//! here, so each sees the evidence of its own moment.

use std::collections::HashMap;

use hookproof_core::{
    DeliveryId,
    card::Card,
    digest::Token,
    effects::{self, Prospect},
    judge::ReadLedger,
    review::{self, Holder, Item, Review, review},
    rules::Rule,
    state::State,
};
use hookproof_store::{Store, ledger::ReadOnly};

use crate::{Result, bench::find_card};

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

    /// `card` is as the sandbox judged it. `replayed_at` is the object's stamp at the replay, if that is past.
    pub fn assess(
        &self,
        ledger: &mut ReadOnly,
        card: &Card,
        rule: Option<&Rule>,
        damaged: bool,
        replayed_at: Option<Option<i64>>,
    ) -> Result<Assessment> {
        let (mut succeeded, mut stamp, mut prospect, mut holder) = (false, None, None, None);
        if let (Some(identity), Some(body), false) = (card.identity(), &card.body_sha256, card.state == State::Isolated)
        {
            succeeded = ledger.seen(&identity, body)?.same_body.succeeded;
            holder = self.holder(card, rule)?;
            if let Some((shop, object)) = card.shop.as_ref().zip(card.object.as_ref()) {
                let entry = ledger.entry(shop, object)?;
                stamp = entry.filter(|entry| entry.state.current().is_some()).map(|entry| entry.state.stamp());
                if let Some(rule) = rule.filter(|rule| !rule.effects.is_empty()) {
                    let relatives = entry.map(|entry| self.store.relatives(entry)).transpose()?.unwrap_or_default();
                    prospect = Some(effects::prospect(card, rule, &relatives, |id| self.body(id))?);
                }
            }
        }
        let moved = replayed_at.is_some_and(|then| then != stamp);
        let review = review(&Item { card, rule, damaged, succeeded, holder, moved, prospect: prospect.as_ref() });
        Ok(Assessment { review, prospect, stamp })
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
            let holder = if self.any_reserved { self.store.holder(&claim)? } else { None };
            if holder.is_some_and(|holder| (holder.batch, holder.delivery) != (self.batch, card.id)) {
                return Ok(holder);
            }
        }
        Ok(None)
    }

    fn body(&self, id: DeliveryId) -> Result<Option<Vec<u8>>> {
        Ok(self.store.capture(&find_card(self.store, id)?)?.and_then(|capture| capture.body))
    }
}
