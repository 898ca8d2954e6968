//! Shopify's privacy requests: listing them with their deadlines, and meeting them when a person confirms.

mod erase;
mod export;
mod search;

use std::collections::HashSet;

use hookproof_core::{
    DeliveryId,
    card::Card,
    privacy::{Clue, DEADLINE, Demand, subject_of},
    time::Timestamp,
    vocabulary::Word,
};
use hookproof_store::{
    Order, Store,
    erasure::{Copy, Fulfilment},
};
use rayon::prelude::*;
use serde::Serialize;
use ts_rs::TS;

pub(crate) use self::erase::{bury, close_if_erased, shred};
use self::search::Found;
use crate::{
    Code, Error, Job, Result, Workbench,
    bench::{find_card, now, parse_query},
};

#[derive(Debug, Serialize, TS)]
pub struct PrivacyRequest {
    pub delivery: DeliveryId,
    pub demand: Demand,
    pub shop: Option<String>,
    /// The customer's id.
    pub customer: Option<String>,
    pub asked_at: Timestamp,
    pub due: Timestamp,
    /// It may be acted on, and has not been.
    pub is_open: bool,
    pub is_overdue: bool,
    /// Why it must not be acted on.
    pub objection: Option<&'static str>,
    pub fulfilment: Option<Fulfilment>,
}

/// What meeting a request would take in.
#[derive(Debug, Serialize, TS)]
pub struct PrivacyPlan {
    #[serde(flatten)]
    pub request: PrivacyRequest,
    /// Those to export, or to erase.
    pub deliveries: usize,
    /// Selects the first hundred.
    pub query: String,
    /// The files outside the workspace that hold some of them.
    pub copies: Vec<Copy>,
    pub warnings: Vec<String>,
}

pub(crate) fn request_ids(store: &Store) -> Result<Vec<DeliveryId>> {
    Ok(store.ids(&parse_query(&format!("topic:{}", Demand::names().join(",")))?, Order::Arrival { after: None })?)
}

/// The request that a card is, and who it is about.
fn read(store: &Store, card: &Card) -> Result<Option<(PrivacyRequest, Vec<Clue>)>> {
    let Some(demand) = card.topic.as_deref().and_then(Demand::named) else { return Ok(None) };
    let subject = match store.capture(card)?.and_then(|capture| capture.body) {
        Some(body) => subject_of(card, demand, &body),
        None if card.removal.is_some() => Err("it has itself been erased"),
        None => Err("its body cannot be read"),
    };
    let fulfilment = store.fulfilment(card)?.filter(|_| card.is_genuine());
    let objection = subject.as_ref().err().copied().filter(|_| fulfilment.is_none());
    let (clues, asked_at) = (
        Vec::from_iter(subject.unwrap_or_default()),
        card.triggered_at.map_or(card.arrived_at(), |at| at.min(card.arrived_at())),
    );
    let (due, is_open) = (Timestamp(asked_at.0.saturating_add(DEADLINE)), objection.is_none() && fulfilment.is_none());
    let request = PrivacyRequest {
        delivery: card.id,
        demand,
        shop: card.shop.clone(),
        customer: clues.iter().find_map(|clue| if let Clue::Customer(id) = clue { Some(id.clone()) } else { None }),
        asked_at,
        due,
        is_open,
        is_overdue: is_open && now() > due,
        objection,
        fulfilment,
    };
    Ok(Some((request, clues)))
}

fn copies_of(store: &Store, ids: &[DeliveryId]) -> Result<Vec<Copy>> {
    let holds = |(first, last): &(DeliveryId, DeliveryId)| {
        ids.get(ids.partition_point(|id| id < first)).is_some_and(|id| id <= last)
    };
    let made = store.copies_made()?.into_iter().filter(|(_, ranges)| ranges.iter().any(holds)).map(|(copy, _)| copy);
    Ok(made.chain(store.sources_of(ids)?).collect())
}

impl Workbench {
    /// The open ones first, by their deadlines. A repeat of a request is left out.
    pub fn privacy_requests(&self) -> Result<Vec<PrivacyRequest>> {
        let read_all = |ids: &[DeliveryId]| {
            let store = self.store()?;
            let read_one = |id: &DeliveryId| {
                let card = find_card(&store, *id)?;
                let same = card.is_genuine().then(|| (card.identity(), card.body_sha256));
                Ok(read(&store, &card)?.map(|(request, _)| (same, request)))
            };
            store.snapshot(|| ids.iter().map(read_one).collect::<Result<Vec<_>>>())
        };
        let ids = request_ids(&*self.store()?)?;
        let (parts, mut seen) = (ids.par_chunks(512).map(read_all).collect::<Result<Vec<_>>>()?, HashSet::new());
        let oldest_first = parts.into_iter().flatten().flatten().rev();
        let mut requests: Vec<_> = oldest_first
            .filter(|(same, _)| same.is_none_or(|same| seen.insert(same)))
            .map(|(_, request)| request)
            .collect();
        requests
            .sort_by_key(|request| (!request.is_open, if request.is_open { request.due.0 } else { -request.due.0 }));
        Ok(requests)
    }

    /// Whether erased bytes may still be in the workspace's files, as when a reader was in the way.
    pub fn is_unshredded(&self) -> Result<bool> {
        Ok(self.store()?.is_unshredded()?)
    }

    pub fn plan_privacy(&self, id: DeliveryId, job: &Job) -> Result<PrivacyPlan> {
        Ok(self.prepare_privacy(id, job)?.0)
    }

    fn prepare_privacy(&self, id: DeliveryId, job: &Job) -> Result<(PrivacyPlan, Card, Found)> {
        let store = self.store()?;
        let card = find_card(&store, id)?;
        let refuse = |why: &str| Error::new(Code::Refused, format!("Delivery {id} cannot be acted on: {why}."));
        let (request, clues) = read(&store, &card)?.ok_or_else(|| refuse("it is not a privacy request"))?;
        request.objection.or(card.removal.map(|_| "it has been carried out")).map_or(Ok(()), |why| Err(refuse(why)))?;
        let found = self.deliveries_of(
            card.shop.as_deref().unwrap_or_default(),
            (request.demand != Demand::RedactShop).then_some(clues),
            job,
        )?;
        let ids = if request.demand == Demand::Data { found.own.clone() } else { found.all() };
        let (mut later, mut failed, mut asking) = (0, 0, 0);
        for other in ids.iter().filter(|other| **other != id && request.demand != Demand::Data) {
            let other = find_card(&store, *other)?;
            later += usize::from(other.triggered_at.unwrap_or(other.arrived_at()) > request.asked_at);
            failed += usize::from(other.state == hookproof_core::state::State::DeadLetter);
            asking += usize::from(
                read(&store, &other)?.is_some_and(|(other, _)| other.is_open && other.demand == Demand::Data),
            );
        }
        let (count, others) = (hookproof_core::explain::count, found.mentions.len());
        let about_others = if request.demand == Demand::Data { "left out of the export" } else { "erased too" };
        let warnings = [
            (
                asking,
                format!(
                    "{} among them, and cannot be met afterwards. Export first.",
                    count(asking, "open request for data is", "open requests for data are")
                ),
            ),
            (
                failed,
                format!(
                    "{} among them, and can never be requeued.",
                    count(failed, "dead letter is", "dead letters are")
                ),
            ),
            (later, format!("{} after this request.", count(later, "of them was triggered", "of them were triggered"))),
            (
                others,
                format!(
                    "{} that may be another customer's, with this one's details: {about_others}.",
                    count(others, "delivery", "deliveries")
                ),
            ),
        ];
        let plan = PrivacyPlan {
            request,
            deliveries: ids.len(),
            query: format!("delivery:{}", ids.iter().take(100).map(i64::to_string).collect::<Vec<_>>().join(",")),
            copies: copies_of(&store, &ids)?,
            warnings: warnings.into_iter().filter(|(number, _)| *number > 0).map(|(_, text)| text).collect(),
        };
        Ok((plan, card, found))
    }
}
