//! What the ledger held when a delivery was judged: another delivery, or a fact that a person confirmed from Shopify.

use hookproof_core::{DeliveryId, card::Card, time::Timestamp, version::Candidate};
use hookproof_store::{Store, reconciling::Gap};
use serde::Serialize;
use ts_rs::TS;

use crate::{Error, Result, bench::find_card};

pub(crate) enum Held {
    Delivery(Box<Card>),
    Fact(Box<Gap>),
}

#[derive(Debug, Serialize, TS)]
pub struct Baseline {
    /// Absent for a fact, which is no delivery.
    pub delivery: Option<DeliveryId>,
    pub version: Option<Timestamp>,
    /// For a fact: what it was read by, and who confirmed it.
    pub source: Option<String>,
}

impl Held {
    pub fn of(card: Card) -> Self {
        Self::Delivery(card.into())
    }

    pub fn find(store: &Store, id: DeliveryId) -> Result<Self> {
        if id >= 0 {
            return find_card(store, id).map(Self::of);
        }
        store.gap(-id)?.map(|gap| Self::Fact(gap.into())).ok_or_else(|| Error::not_found("finding", -id))
    }

    pub fn candidate(&self) -> Option<Candidate> {
        match self {
            Self::Delivery(card) => card.candidate(),
            Self::Fact(gap) => gap.comparison.fact.as_ref().map(|fact| fact.candidate(gap.number)),
        }
    }

    pub fn is_removed(&self) -> bool {
        matches!(self, Self::Delivery(card) if card.removal.is_some())
    }

    pub fn body(&self, store: &Store) -> Result<Option<Vec<u8>>> {
        Ok(match self {
            Self::Delivery(card) => store.capture(card)?.and_then(|capture| capture.body),
            Self::Fact(gap) => gap.current.clone().map(String::into_bytes),
        })
    }

    pub fn baseline(&self) -> Baseline {
        let version = self.candidate().and_then(|held| held.version.or(held.triggered_at));
        match self {
            Self::Delivery(card) => Baseline { delivery: Some(card.id), version, source: None },
            Self::Fact(gap) => {
                let by = gap.confirmed_by.as_deref().unwrap_or_default();
                Baseline { delivery: None, version, source: Some(format!("Shopify's Admin API, confirmed by {by}")) }
            }
        }
    }
}
