//! Meets the two redact topics, and keeps what they erased from coming back.

use std::collections::{HashMap, HashSet};

use hookproof_core::{
    DeliveryId,
    capture::Capture,
    card::Card,
    digest::Token,
    explain::count,
    privacy::{Demand, Removal, Tombstone, is_buried, telling_values, words_in},
    state::State,
};
use hookproof_store::{Store, Writer, erasure::Fulfilment};

use super::read;
use crate::{
    Code, Error, Job, Result, Workbench,
    batch::BATCH_LOCK,
    bench::{actor, find_card, log, now},
    intake::IMPORT_LOCK,
    pipeline::CHUNK_ITEMS,
};

/// What an erased delivery was waiting for can no longer happen.
pub fn close_if_erased(writer: &Writer, card: &mut Card) -> Result<()> {
    if card.removal == Some(Removal::Erased) && card.state == State::Retrying {
        writer.move_card(card, State::DeadLetter, now(), "erased")?;
    }
    if card.removal == Some(Removal::Erased) && matches!(card.state, State::DeadLetter | State::Reconcile) {
        card.resolution = Some("erased".into());
        writer.move_card(card, State::Resolved, now(), "erased")?;
    }
    Ok(())
}

/// Erases deliveries, and their personal values wherever someone has typed them. Gives marks of their bodies.
fn erase(writer: &Writer, ids: &[DeliveryId]) -> Result<HashSet<Token>> {
    let (mut typed, mut values, mut bodies) = (HashSet::new(), HashSet::new(), HashSet::new());
    writer.each_typed(|text| typed.extend(words_in(text)))?;
    for chunk in ids.chunks(CHUNK_ITEMS) {
        let cards = chunk.iter().map(|id| find_card(writer, *id)).collect::<Result<Vec<_>>>()?;
        for card in &cards {
            let mut own = HashSet::new();
            telling_values(&writer.capture(card)?.and_then(|capture| capture.body).unwrap_or_default(), &mut own);
            values.extend(own.into_iter().filter(|value| words_in(value).all(|word| typed.contains(&word))));
            bodies.extend(card.body_sha256.filter(|_| card.body_bytes > 2).map(|digest| digest.prefix()));
        }
        writer.erase(&cards)?;
        for card in cards.iter().filter(|card| card.state > State::Skipped) {
            close_if_erased(writer, &mut find_card(writer, card.id)?)?;
        }
    }
    writer.erase_typed(&values)?;
    Ok(bodies)
}

/// Erases those of the deliveries after `after` that a tombstone covers. Gives their number.
pub fn bury(bench: &Workbench, after: DeliveryId) -> Result<usize> {
    let (store, mut buried) = (bench.store()?, HashMap::<String, (Vec<DeliveryId>, Vec<String>)>::new());
    let tombstones = store.tombstones()?;
    for (shop, earlier) in &tombstones {
        let mut ids = [store.unerased(Some(shop))?, store.unerased(None)?].concat();
        ids.retain(|id| *id > after);
        let of_customers: Vec<_> = earlier.iter().filter(|tombstone| !tombstone.marks.is_empty()).cloned().collect();
        let test = |card: Card, capture: Option<Capture>| {
            is_buried(&card, &capture.unwrap_or_default(), if card.shop.is_some() { earlier } else { &of_customers })
                .then_some(card)
        };
        bench.reread(&ids, test, |chunk| {
            for card in chunk.into_iter().flatten() {
                let (ids, objects) = buried.entry(shop.clone()).or_default();
                ids.push(card.id);
                objects.extend(card.object.map(|object| format!("{}/{}", object.kind, object.id)));
            }
            Ok(())
        })?;
    }
    store.write(|writer| {
        for (shop, (ids, objects)) in &mut buried {
            ids.sort_unstable();
            erase(writer, ids)?;
            let is_whole_shop = tombstones[shop].iter().any(|tombstone| tombstone.marks.is_empty());
            writer.erase_findings(shop, (!is_whole_shop).then_some(objects))?;
        }
        Ok(buried.values().map(|(ids, _)| ids.len()).sum())
    })
}

/// Clears erased bytes out of the files, if that is owed.
pub fn shred(store: &Store) -> Result<()> {
    if store.is_unshredded()? && store.shred()? {
        store.write(|writer| writer.set_unshredded(false))?;
    }
    Ok(())
}

impl Workbench {
    /// Erases what a verified request asks for, if that is still `confirmed` deliveries.
    pub fn erase(&self, id: DeliveryId, confirmed: usize, job: &Job) -> Result<Fulfilment> {
        let _held = (self.lock(BATCH_LOCK)?, self.lock(IMPORT_LOCK)?);
        self.catch_up_holding_lock(job)?;
        let (store, (plan, card, found)) = (self.store()?, self.prepare_privacy(id, job)?);
        let deliveries = count(plan.deliveries, "delivery", "deliveries");
        if plan.request.demand == Demand::Data {
            return Err(Error::new(Code::Refused, format!("Delivery {id} asks for data, and not for an erasure.")));
        } else if plan.deliveries != confirmed {
            return Err(Error::new(
                Code::Refused,
                format!("It would erase {deliveries}, and {confirmed} were confirmed. Nothing was erased."),
            ));
        }
        let (shop, salt, ids) = (card.shop.clone().unwrap_or_default(), store.salt()?, found.all());
        let done = Fulfilment { at: now(), by: actor(&store)?, deliveries: plan.deliveries, copies: plan.copies };
        store.write(|writer| -> Result<()> {
            // Another request for the same erasure is met by this one.
            for other in super::request_ids(writer)?.into_iter().filter(|other| ids.binary_search(other).is_ok()) {
                let other = find_card(writer, other)?;
                let is_met =
                    read(writer, &other)?.is_some_and(|(request, _)| request.is_open && request.demand != Demand::Data);
                is_met.then(|| writer.put_fulfilment(&other, &done)).transpose()?;
            }
            let bodies = erase(writer, &ids)?;
            writer.erase_findings(&shop, found.objects().as_deref())?;
            let marks =
                found.clues.as_ref().map(|clues| clues.iter().map(|clue| clue.mark(&salt)).chain(bodies).collect());
            writer.add_tombstone(&Tombstone {
                shop: shop.clone(),
                at: done.at,
                salt,
                marks: marks.unwrap_or_default(),
            })?;
            log(writer, "privacy.erase", format!("{deliveries} of {shop}, for request {id}"), None)
        })?;
        bury(self, found.up_to)?;
        let unfinished = |error: Error| {
            Error::new(error.code, format!("They are erased, but may linger in the workspace's files. {error}"))
        };
        shred(&store)
            .map_err(|error| unfinished(error).then("Hookproof tries again each time that it writes here."))?;
        Ok(done)
    }
}
