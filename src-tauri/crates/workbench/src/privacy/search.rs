//! Finds the deliveries that are about a customer, by reading each of their shop's.

use std::collections::{HashMap, HashSet};

use hookproof_core::{
    DeliveryId,
    capture::Capture,
    card::Card,
    privacy::{Clue, Names, Whose},
};

use crate::{Job, Phase, Result, Workbench};

#[derive(Default)]
pub struct Found {
    /// In order, as is the next.
    pub own: Vec<DeliveryId>,
    /// Those that have something of this customer's in them, and may be another's.
    pub mentions: Vec<DeliveryId>,
    /// All that the customer's data is known by. Absent for a whole shop.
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
            Clue::Object(kind, id) => Some(format!("{kind}/{id}")),
            _ => None,
        };
        Some(self.clues.as_ref()?.iter().filter_map(named).collect())
    }
}

/// What is kept of each delivery, to follow links from those that name the customer.
struct Trace {
    id: DeliveryId,
    whose: Whose,
    /// That is by a customer's id, which no link overrules.
    is_certain: bool,
    is_mentioned: bool,
    /// Only a verified delivery can say whose an object or a webhook id is.
    is_genuine: bool,
    object: Option<Clue>,
    links: Vec<Clue>,
    webhook_id: Option<String>,
}

impl Workbench {
    /// Without a `subject`, all of the shop's.
    pub(super) fn deliveries_of(&self, shop: &str, subject: Option<Vec<Clue>>, job: &Job) -> Result<Found> {
        let store = self.store_for(job)?;
        let up_to = store.last_delivery()?;
        let Some(mut clues) = subject.map(HashSet::from_iter) else {
            return Ok(Found { own: store.unerased(Some(shop))?, up_to, ..Found::default() });
        };
        let (salt, has_id) = (store.salt()?, clues.iter().any(|clue| matches!(clue, Clue::Customer(_))));
        let pruned = store.pruned_of(&clues.iter().map(|clue| clue.mark(&salt)).collect())?;
        let trace = |card: Card, capture: Option<Capture>| {
            let mut names = Names::of(&card, &capture.unwrap_or_default());
            names.customer.take_if(|_| !has_id);
            Trace {
                id: card.id,
                whose: if pruned.contains(&card.id) { Whose::Theirs } else { names.whose(|clue| clues.contains(clue)) },
                is_certain: names.customer.is_some(),
                is_mentioned: names.mentions.iter().chain(&names.links).any(|clue| clues.contains(clue)),
                is_genuine: card.is_genuine(),
                object: names.object,
                links: names.links,
                webhook_id: card.webhook_id,
            }
        };
        // A capture that has lost its headers may be of any shop.
        let (mut ids, mut traces) = ([store.unerased(Some(shop))?, store.unerased(None)?].concat(), Vec::new());
        ids.sort_unstable();
        self.reread(&ids, trace, |chunk| {
            traces.extend(chunk);
            job.report(Phase::Searching, traces.len() as u64, Some(ids.len() as u64));
            job.go_on()
        })?;
        let objects_of = |whose| {
            traces.iter().filter(move |one| one.whose == whose && one.is_genuine).filter_map(|one| one.object.clone())
        };
        let anothers: HashSet<_> = objects_of(Whose::Anothers).collect();
        clues.extend(objects_of(Whose::Theirs));
        // Whether it is their own or only mentions them; nothing if it has none of their data.
        let is_own = |one: &Trace| {
            let [is_linked, is_shared] =
                [&clues, &anothers].map(|objects| one.links.iter().any(|link| objects.contains(link)));
            match one.whose {
                Whose::Theirs if one.is_certain || is_linked || !is_shared => Some(true),
                _ if !one.is_certain && is_linked && !is_shared => Some(true),
                Whose::Unsaid if is_linked => Some(false),
                _ => one.is_mentioned.then_some(false),
            }
        };
        // A damaged copy may name no one, and still hold a part of the same body.
        let events: HashMap<_, _> = traces
            .iter()
            .filter(|one| one.is_genuine)
            .filter_map(|one| Some((one.webhook_id.clone()?, is_own(one)?)))
            .collect();
        let mut found = Found { up_to, ..Found::default() };
        for one in &traces {
            let as_a_copy = || events.get(one.webhook_id.as_ref()?).copied().filter(|_| one.whose != Whose::Anothers);
            match is_own(one).max(as_a_copy()) {
                Some(true) => found.own.push(one.id),
                Some(false) => found.mentions.push(one.id),
                None => {}
            }
        }
        clues.extend(events.into_keys().map(Clue::Event));
        Ok(Found { clues: Some(clues), ..found })
    }
}
