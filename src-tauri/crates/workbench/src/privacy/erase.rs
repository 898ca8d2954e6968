//! Meets the two redact topics, and keeps what they erased from coming back.

use std::collections::HashSet;

use hookproof_core::{
    DeliveryId,
    capture::Capture,
    card::Card,
    digest::Token,
    explain::count,
    personal::{Personal, Sought, phone_key, traces_in, words_in},
    privacy::{Burial, Demand, Removal, Tombstone, burial, telling_values},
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
    let (mut typed, mut sought, mut bodies) = (HashSet::new(), Sought::default(), HashSet::new());
    writer.each_typed(|text| typed.extend(traces_in(text)))?;
    for chunk in ids.chunks(CHUNK_ITEMS) {
        let cards = chunk.iter().map(|id| find_card(writer, *id)).collect::<Result<Vec<_>>>()?;
        for card in &cards {
            telling_values(
                &writer.capture(card)?.and_then(|capture| capture.body).unwrap_or_default(),
                |kind, value| {
                    let is_typed = match kind {
                        Personal::Phone => phone_key(value).is_some_and(|key| typed.contains(&key)),
                        _ => words_in(value).all(|word| typed.contains(&word)),
                    };
                    is_typed.then(|| sought.add(kind, value));
                },
            );
            bodies.extend(card.body_sha256.filter(|_| card.body_bytes > 2).map(|digest| digest.prefix()));
        }
        writer.erase(&cards)?;
        for card in cards.iter().filter(|card| card.state > State::Skipped) {
            close_if_erased(writer, &mut find_card(writer, card.id)?)?;
        }
    }
    if !sought.is_empty() {
        writer.erase_typed(move |text| sought.replace(text, false, |_, _| "(erased)".into()))?;
    }
    Ok(bodies)
}

/// Erases those of the deliveries after `after` that a tombstone covers, and then all that those lead to. Gives their
/// number.
pub fn bury(bench: &Workbench, mut after: DeliveryId) -> Result<usize> {
    let (store, mut erased) = (bench.store()?, 0);
    loop {
        let (tombstones, mut buried) = (store.tombstones()?, Vec::new());
        for (shop, earlier) in &tombstones {
            let mut ids = [store.unerased(Some(shop))?, store.unerased(None)?].concat();
            ids.retain(|id| *id > after);
            let of_customers: Vec<_> =
                earlier.iter().filter(|tombstone| !tombstone.marks.is_empty()).cloned().collect();
            let test = |card: Card, capture: Option<Capture>| {
                let Burial { lead } = burial(
                    &card,
                    &capture.unwrap_or_default(),
                    if card.shop.is_some() { earlier } else { &of_customers },
                )?;
                Some((card.id, card.object.map(|object| format!("{}/{}", object.kind, object.id)), lead))
            };
            let mut found = Vec::new();
            bench.reread(&ids, test, |chunk| {
                found.extend(chunk.into_iter().flatten());
                Ok(())
            })?;
            found.sort_unstable();
            buried.extend((!found.is_empty()).then_some((shop, found, of_customers.len() < earlier.len())));
        }
        store.write(|writer| -> Result<()> {
            writer.set_has_leads(false)?;
            for (shop, found, is_whole_shop) in &buried {
                erase(writer, &found.iter().map(|(id, ..)| *id).collect::<Vec<_>>())?;
                let objects: Vec<_> = found.iter().filter_map(|(_, object, _)| object.clone()).collect();
                writer.erase_findings(shop, (!is_whole_shop).then_some(&objects))?;
                found.iter().filter_map(|(.., lead)| *lead).try_for_each(|lead| writer.add_lead(shop, lead))?;
                erased += found.len();
            }
            Ok(())
        })?;
        if !store.has_leads()? {
            return Ok(erased);
        }
        after = 0;
    }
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
