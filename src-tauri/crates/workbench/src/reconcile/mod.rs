//! Reconciling with Shopify. A reconciliation is a list of lookups in the workspace, so it resumes where it stopped.
//! It only records findings; nothing else changes until a person confirms them.

mod confirm;
mod lookup;

use std::collections::{BTreeMap, BTreeSet};

pub use confirm::Confirmed;
use hookproof_core::{
    explain::grouped,
    reconcile::{Agreement, Resource},
    time::{DAY, MINUTE, Timestamp},
    vocabulary::Word,
};
use hookproof_store::{
    Order, Store,
    reconciling::{Gap, Reconciliation, Terms},
};
use hookproof_wire::admin;
use lookup::{Ask, Lookup};
use serde::Deserialize;
use ts_rs::TS;

use crate::{
    Code, Error, Job, Result, Workbench,
    bench::{actor, log, now, parse_time, required},
    context::rules_of,
    personal::{matching, veiled},
    shops::find_connection,
};

/// A window starts this long before the watermark, since Shopify's search lags behind its writes.
pub(crate) const OVERLAP: i64 = 10 * MINUTE;
/// A change this fresh may have a webhook on its way.
pub(crate) const TOO_FRESH: i64 = MINUTE;
const MOST_OBJECTS: usize = 50_000;
const IDS_IN_A_LOOKUP: usize = 1000;

#[derive(Default, Deserialize, TS)]
#[ts(rename = "ReconcileWindow")]
pub struct Window {
    /// Every connected shop, when empty.
    pub shops: Vec<String>,
    /// The watermark, or a day ago, when absent.
    pub from: Option<String>,
    pub to: Option<String>,
    /// Those of the register of subscriptions, or else all, when empty.
    pub resources: Vec<Resource>,
}

pub(crate) fn find_reconciliation(store: &Store, id: i64) -> Result<Reconciliation> {
    store.reconciliation(id)?.ok_or_else(|| Error::not_found("reconciliation", id))
}

/// The types of object that the app is told about, by the register and by what has lately arrived. It is empty if
/// nothing is registered, since what has arrived cannot show a topic all of whose webhooks were lost.
fn subscribed_kinds(store: &Store) -> Result<BTreeSet<String>> {
    let (rules, mut topics) =
        (rules_of(store)?, Vec::from_iter(store.subscriptions()?.into_iter().map(|one| one.topic)));
    if !topics.is_empty() {
        topics.extend(store.shops_and_topics(u32::MAX)?.1);
    }
    Ok(topics.iter().filter_map(|topic| rules.exact(topic)?.rule.object.clone()).collect())
}

/// Refunds and fulfilments are read with their order.
fn resource_of(kind: &str) -> Option<Resource> {
    if matches!(kind, "refund" | "fulfillment") { Some(Resource::Order) } else { Resource::named(kind) }
}

impl Workbench {
    /// Reads what has changed in a window of time, and whether the objects last heard of still exist.
    pub fn reconcile_window(&self, window: &Window, job: &Job) -> Result<Reconciliation> {
        self.resume_reconciliation(self.plan_window(window)?, job)
    }

    pub(crate) fn plan_window(&self, window: &Window) -> Result<i64> {
        let store = self.store()?;
        let connections = match &window.shops[..] {
            [] => store.connections()?,
            shops => shops.iter().map(|shop| find_connection(&store, shop)).collect::<Result<_>>()?,
        };
        if connections.is_empty() {
            return Err(
                Error::new(Code::Refused, "No shop is connected.").then("Connect one with an access token first.")
            );
        }
        let time =
            |text: &Option<String>| text.as_deref().filter(|text| !text.trim().is_empty()).map(parse_time).transpose();
        let (from, latest) = (time(&window.from)?, Timestamp(now().0 - TOO_FRESH));
        let to = time(&window.to)?.map_or(latest, |to| to.min(now()));
        let subscribed: BTreeSet<_> = subscribed_kinds(&store)?.iter().filter_map(|kind| resource_of(kind)).collect();
        let wanted: BTreeSet<_> = window.resources.iter().copied().collect();
        let resources = [&wanted, &subscribed]
            .into_iter()
            .find(|some| !some.is_empty())
            .map_or(Resource::ALL.to_vec(), |some| some.iter().copied().collect());
        let is_thorough = Resource::ALL
            .iter()
            .filter(|resource| subscribed.is_empty() || subscribed.contains(resource))
            .all(|resource| resources.contains(resource));
        let mut terms = Terms { resources, is_thorough, ..Terms::default() };
        for connection in connections {
            let from = from.unwrap_or(Timestamp(connection.watermark.map_or(to.0 - DAY, |mark| mark.0 - OVERLAP)));
            if from >= to {
                return Err(Error::new(
                    Code::BadInput,
                    "A window must start before it ends. Unless told otherwise, it ends a minute ago.",
                ));
            }
            terms.windows.insert(connection.shop, (from, to));
        }
        let is_needed = !(wanted.is_empty() && subscribed.is_empty());
        let each = |(shop, window): (&String, &(Timestamp, Timestamp))| {
            terms
                .resources
                .iter()
                .map(|resource| (shop.clone(), Lookup::Begin { resource: *resource, window: *window, is_needed }))
                .collect::<Vec<_>>()
        };
        let lookups = terms.windows.iter().flat_map(each).collect();
        let what = terms.windows.keys().cloned().collect::<Vec<_>>().join(", ");
        begin(&store, terms, lookups, what)
    }

    /// Reads the objects that the matching cards are about.
    pub fn reconcile_cards(&self, query: &str, job: &Job) -> Result<Reconciliation> {
        let (store, query) = (self.store_for(job)?, required(query, "The query")?);
        // Inventory levels are looked up by location.
        let (mut objects, mut total) = (BTreeMap::<(String, Resource, String), BTreeSet<String>>::new(), 0);
        store.each_card(&self.search(&query, job)?, Order::Arrival { after: None }, None, |card| {
            let readable = [&card.object, &card.parent]
                .into_iter()
                .flatten()
                .find_map(|object| Some((Resource::named(&object.kind)?, &object.id)));
            let Some(((resource, id), shop)) = readable.zip(card.shop.clone()).filter(|_| card.is_genuine()) else {
                return Ok(());
            };
            let location = id.split_once(':').map_or("", |(_, location)| location);
            if id.split(':').all(|part| part.parse::<u64>().is_ok()) {
                total += usize::from(objects.entry((shop, resource, location.into())).or_default().insert(id.clone()));
            }
            let too_many = || {
                Error::new(
                    Code::Refused,
                    format!("Those cards are about more than {} objects.", grouped(MOST_OBJECTS as i64)),
                )
            };
            if total > MOST_OBJECTS {
                Err(too_many().then("Choose fewer, or reconcile a window of time."))
            } else {
                Ok(())
            }
        })?;
        let Some(((first, ..), _)) = objects.first_key_value() else {
            return Err(Error::new(
                Code::Refused,
                "No verified delivery that matches is about an order, a product, a customer or an inventory level.",
            ));
        };
        // A shop without a connection becomes a problem of the reconciliation, unless none of them has one.
        if objects.keys().all(|(shop, ..)| find_connection(&store, shop).is_err()) {
            find_connection(&store, first)?;
        }
        let resources: BTreeSet<_> = objects.keys().map(|(_, resource, _)| *resource).collect();
        let mut lookups = Vec::new();
        for ((shop, resource, _), ids) in objects {
            let lookup = |ids: &[String]| (shop.clone(), Lookup::ById { resource, ids: ids.to_vec(), ask: Ask::State });
            lookups.extend(Vec::from_iter(ids).chunks(IDS_IN_A_LOOKUP).map(lookup));
        }
        let what = format!("the cards {}", matching(&store, &query)?);
        let terms = Terms {
            query: Some(veiled(&store, &query)?),
            resources: resources.into_iter().collect(),
            ..Terms::default()
        };
        self.resume_reconciliation(begin(&*self.store()?, terms, lookups, what)?, job)
    }

    /// Newest first.
    pub fn reconciliations(&self) -> Result<Vec<Reconciliation>> {
        Ok(self.store()?.reconciliations()?)
    }

    pub fn reconciliation(&self, id: i64) -> Result<Reconciliation> {
        find_reconciliation(&*self.store()?, id)
    }

    /// Up to `limit` findings after the one numbered `after`, of one of `agreements`, or of any if that is empty.
    pub fn findings(&self, id: i64, agreements: &[Agreement], after: i64, limit: u32) -> Result<Vec<Gap>> {
        Ok(self.store()?.gaps(id, agreements, after, limit)?)
    }
}

fn begin(store: &Store, terms: Terms, lookups: Vec<(String, Lookup)>, what: String) -> Result<i64> {
    store.write(|writer| {
        let id = writer.begin_reconciliation(
            now(),
            &actor(writer)?,
            &Terms { api_version: admin::VERSION.into(), ..terms },
        )?;
        lookups.iter().try_for_each(|(shop, lookup)| writer.put_lookup(id, None, shop, lookup))?;
        log(writer, "reconcile.begin", format!("reconciliation {id}, of {what}"), None).map(|()| id)
    })
}
