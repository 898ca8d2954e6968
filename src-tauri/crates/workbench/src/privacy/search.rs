//! Finds the deliveries that are about a customer, by reading each of their shop's.

use std::collections::HashSet;

use hookproof_core::{
    DeliveryId,
    capture::Capture,
    card::Card,
    payload::ObjectRef,
    privacy::{Clue, OWNED_BY_A_CUSTOMER, clues_in},
};

use crate::{Job, Phase, Result, Workbench};

#[derive(Default)]
pub struct Found {
    /// In order, as is the next.
    pub own: Vec<DeliveryId>,
    /// Another customer's, with this one's address or number in them.
    pub mentions: Vec<DeliveryId>,
    /// All that the customer is known by, their orders too. Absent for a whole shop.
    pub clues: Option<HashSet<Clue>>,
    /// The workspace's last delivery when the search began.
    pub up_to: DeliveryId,
}

impl Found {
    pub fn all(&self) -> Vec<DeliveryId> {
        let mut all = [&self.own[..], &self.mentions].concat();
        all.sort_unstable();
        all
    }

    /// The objects that Shopify may have been asked about, as `type/id`.
    pub fn objects(&self) -> Option<Vec<String>> {
        let named = |clue: &Clue| match clue {
            Clue::Customer(id) => Some(format!("customer/{id}")),
            Clue::Order(id) => Some(format!("order/{id}")),
            _ => None,
        };
        Some(self.clues.as_ref()?.iter().filter_map(named).collect())
    }
}

/// What is kept of each delivery, to follow links from those that name the customer.
struct Trace {
    id: DeliveryId,
    is_own: bool,
    is_mention: bool,
    /// Only a verified delivery can say whose an order is.
    is_genuine: bool,
    orders: Vec<Clue>,
    object: Option<ObjectRef>,
    webhook_id: Option<String>,
}

fn trace(card: Card, capture: Option<Capture>, subject: &HashSet<Clue>) -> Trace {
    let clues = clues_in(&card, &capture.unwrap_or_default());
    let is_id = |clue: &Clue| matches!(clue, Clue::Customer(_) | Clue::Order(_));
    let is_named = !clues.is_disjoint(subject);
    let is_anothers = clues.iter().any(|clue| matches!(clue, Clue::Customer(_)) && !subject.contains(clue));
    let is_own = clues.intersection(subject).any(is_id) || (is_named && !is_anothers);
    Trace {
        id: card.id,
        is_own,
        is_mention: is_named && !is_own,
        is_genuine: card.is_genuine(),
        orders: clues.into_iter().filter(|clue| matches!(clue, Clue::Order(_))).collect(),
        object: card.object.filter(|object| OWNED_BY_A_CUSTOMER.contains(&object.kind.as_str())),
        webhook_id: card.webhook_id,
    }
}

impl Workbench {
    /// Without a `subject`, all of the shop's.
    pub(super) fn search(&self, shop: &str, subject: Option<Vec<Clue>>, job: &Job) -> Result<Found> {
        let store = self.store_for(job)?;
        let up_to = store.last_delivery()?;
        let Some(mut clues) = subject.map(HashSet::from_iter) else {
            return Ok(Found { own: store.unerased(Some(shop))?, up_to, ..Found::default() });
        };
        // A capture that has lost its headers may be of any shop.
        let (mut ids, mut traces) = ([store.unerased(Some(shop))?, store.unerased(None)?].concat(), Vec::new());
        ids.sort_unstable();
        self.reread(
            &ids,
            |card, capture| trace(card, capture, &clues),
            |chunk| {
                traces.extend(chunk);
                job.report(Phase::Searching, traces.len() as u64, Some(ids.len() as u64));
                job.go_on()
            },
        )?;
        let objects: HashSet<_> =
            traces.iter().filter(|one| one.is_own && one.is_genuine).filter_map(|one| one.object.clone()).collect();
        clues.extend(objects.iter().filter(|object| object.kind == "order").map(|order| Clue::Order(order.id.clone())));
        for one in &mut traces {
            one.is_own |= one.orders.iter().any(|order| clues.contains(order))
                || one.object.as_ref().is_some_and(|object| objects.contains(object));
        }
        // A damaged copy may name no one, and still hold a part of the same body.
        let events: HashSet<_> = traces
            .iter()
            .filter(|one| one.is_own && one.is_genuine)
            .filter_map(|one| one.webhook_id.as_ref())
            .collect();
        let is_own = |one: &&Trace| one.is_own || one.webhook_id.as_ref().is_some_and(|id| events.contains(id));
        Ok(Found {
            own: traces.iter().filter(is_own).map(|one| one.id).collect(),
            mentions: traces.iter().filter(|one| one.is_mention && !is_own(one)).map(|one| one.id).collect(),
            clues: Some(clues),
            up_to,
        })
    }
}
