//! An object's deliveries in the order that they were triggered, set against the order in which they arrived.

use std::collections::HashMap;

use hookproof_core::{
    DeliveryId,
    card::Card,
    dedup::DedupDecision,
    explain::Explained,
    payload::ObjectRef,
    state::State,
    time::{self, MINUTE},
};
use hookproof_store::ledger::LedgerObject;
use serde::Serialize;
use ts_rs::TS;

use crate::{Result, Workbench, bench::find_card, bodies::gist, held::Held};

const ENTRIES: u32 = 200;

#[derive(Debug, Serialize, TS)]
pub struct TimelineEntry {
    pub card: Explained,
    /// Its place in the order of arrival, from 1.
    pub arrival: usize,
    /// Something triggered after it arrived before it.
    pub overtaken: bool,
    /// How long after its trigger it arrived, when that is a minute or more.
    pub late: Option<String>,
    /// What it changes from the one triggered before it.
    pub change: String,
}

#[derive(Debug, Serialize, TS)]
pub struct Timeline {
    /// The delivery's object or, if that has one, its parent.
    pub object: ObjectRef,
    pub noun: String,
    /// What the ledger now holds for it.
    pub ledger: Option<LedgerObject>,
    /// Of which `entries` has the two hundred nearest.
    pub total: i64,
    pub entries: Vec<TimelineEntry>,
}

impl Workbench {
    /// Nothing for a delivery that has no place in the ledger.
    pub fn timeline(&self, id: DeliveryId) -> Result<Option<Timeline>> {
        let store = self.store()?;
        let card = find_card(&store, id)?;
        let Some((shop, object)) = card.shop.as_ref().zip(card.parent.as_ref().or(card.object.as_ref())) else {
            return Ok(None);
        };
        let Some(entry) = store.entry(shop, object)?.filter(|_| card.state != State::Isolated) else { return Ok(None) };
        let (total, mut cards) = store.cards_about(&entry, id, ENTRIES)?;
        cards.sort_by_key(|card| (card.arrived_at(), card.id));
        let mut cards: Vec<_> = cards.into_iter().zip(1..).collect();
        cards.sort_by_key(|(card, arrival)| (card.triggered_at.unwrap_or(card.arrived_at()), *arrival));

        let mut previous = HashMap::<Option<&ObjectRef>, &Card>::new();
        let mut entries = Vec::new();
        for (index, (card, arrival)) in cards.iter().enumerate() {
            let lag = card.received_at.zip(card.triggered_at).map(|(received, triggered)| received.since(triggered));
            let before = previous.insert(card.object.as_ref(), card);
            let is_repeat = card.dedup.decision == Some(DedupDecision::Duplicate);
            entries.push(TimelineEntry {
                card: card.clone().into(),
                arrival: *arrival,
                overtaken: !is_repeat && cards[index..].iter().any(|(_, other)| other < arrival),
                late: lag.filter(|lag| *lag >= MINUTE).map(time::span),
                change: gist(&store, before.map(|before| Held::of(before.clone())).as_ref(), card),
            });
        }
        Ok(Some(Timeline {
            object: object.clone(),
            noun: object.noun(),
            ledger: store.ledger_line(&entry)?,
            total,
            entries,
        }))
    }
}
