//! Works through a reconciliation's lookups. Each page's findings commit together with what is left to read.

use std::collections::{BTreeSet, HashMap, hash_map::Entry};

use hookproof_core::{
    payload::ObjectRef,
    reconcile::{Agreement, Evidence, Known, ORDERS_VISIBLE, Observation, Proposal, Resource, Sighting, compare},
    state::State,
    time::{SECOND, Timestamp},
};
use hookproof_store::{
    Store, Writer,
    reconciling::{Connection, Gap, Reconciliation},
};
use hookproof_wire::admin::{Admin, Failure, Page, Scopes};
use serde::{Deserialize, Serialize};

use super::{find_reconciliation, subscribed_kinds};
use crate::{
    Code, Error, Job, Phase, Result, Workbench,
    bench::now,
    held::Held,
    shops::{find_connection, why},
};

/// Shopify's paging stops at 25,000, so a search starts afresh before that.
const MOST_PAGED: usize = 24_500;
/// No search lists what has been deleted, so this many of the objects last heard of are asked for by id.
const ASKED_IF_GONE: usize = 2500;
const VERSIONS_WEIGHED: u32 = 200;

type Span = (Timestamp, Timestamp);

#[derive(Serialize, Deserialize)]
pub enum Lookup {
    /// If it `is_needed`, a missing scope is a problem to mend, and otherwise a finding.
    Begin {
        resource: Resource,
        window: Span,
        is_needed: bool,
    },
    Locations {
        window: Span,
        after: Option<String>,
    },
    Changed {
        resource: Resource,
        location: Option<String>,
        window: Span,
        after: Option<String>,
        taken: usize,
    },
    ById {
        resource: Resource,
        ids: Vec<String>,
        ask: Ask,
    },
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Ask {
    State,
    /// For those heard of in the window, which the search should have shown.
    IfGoneOrHidden,
    IfGone,
}

/// What one step of a lookup gave.
#[derive(Default)]
struct Yield {
    seen: Vec<Observation>,
    source: String,
    /// The first takes the lookup's place.
    next: Vec<Lookup>,
}

struct Reader<'a> {
    admin: Admin,
    scopes: Scopes,
    job: &'a Job,
}

fn time_of(observation: &Observation) -> Option<Timestamp> {
    if let Sighting::Found { updated_at, .. } = observation.sighting { updated_at } else { None }
}

fn hidden(resource: Resource, id: &str, why: &str) -> Observation {
    let object = ObjectRef { kind: resource.to_string(), id: id.into() };
    Observation { object, parent: None, label: None, sighting: Sighting::Hidden(why.into()) }
}

impl Reader<'_> {
    /// `recent` has the ids of the objects last heard of.
    fn read(&mut self, lookup: &Lookup, mut recent: Vec<(String, i64)>) -> Result<Yield, Failure> {
        let (job, unasked) = (self.job, || "not asked".to_owned());
        let cancel = &|| job.is_cancelled();
        let changed =
            |resource, location, window| Lookup::Changed { resource, location, window, after: None, taken: 0 };
        let lacks = |resource: Resource| format!("the token has no read_{} scope", resource.scope());
        Ok(match *lookup {
            Lookup::Begin { resource, is_needed, .. } if !self.scopes.can_read(resource.scope()) => match is_needed {
                true => return Err(Failure::Denied(lacks(resource))),
                false => {
                    Yield { seen: vec![hidden(resource, "*", &lacks(resource))], source: unasked(), next: Vec::new() }
                }
            },
            Lookup::Begin { resource: Resource::InventoryLevel, window, .. } => {
                Yield { next: vec![Lookup::Locations { window, after: None }], ..Yield::default() }
            }
            Lookup::Begin { resource, window, .. } => {
                let is_blind = resource == Resource::Order
                    && !self.scopes.can_read("all_orders")
                    && now().since(window.0) > ORDERS_VISIBLE;
                let seen = is_blind.then(|| {
                    hidden(resource, "*", "without the read_all_orders scope, orders older than 60 days are invisible")
                });
                recent.retain(|(id, _)| id.parse::<u64>().is_ok());
                let (inside, earlier) = recent.split_at(recent.partition_point(|(_, at)| *at >= window.0.0));
                let gone = |some: &[(String, i64)], ask| Lookup::ById {
                    resource,
                    ids: some.iter().map(|(id, _)| id.clone()).collect(),
                    ask,
                };
                let next = vec![
                    changed(resource, None, window),
                    gone(inside, Ask::IfGoneOrHidden),
                    gone(earlier, Ask::IfGone),
                ];
                Yield { seen: seen.into_iter().collect(), source: unasked(), next }
            }
            Lookup::Locations { window, ref after } => {
                let Page { items, cursor, .. } = self.admin.locations(after.as_deref(), cancel)?;
                let levels =
                    items.into_iter().map(|location| changed(Resource::InventoryLevel, Some(location), window));
                let more = cursor.map(|cursor| Lookup::Locations { window, after: Some(cursor) });
                Yield { next: more.into_iter().chain(levels).collect(), ..Yield::default() }
            }
            Lookup::Changed { resource, ref location, window: (from, to), ref after, taken } => {
                let Page { items, cursor, source } =
                    self.admin.changed(resource, location.as_deref(), (from, to), after.as_deref(), cancel)?;
                let (taken, is_sorted) = (taken + items.len(), location.is_none());
                let reached = items.last().and_then(|family| time_of(family.first()?)).filter(|_| is_sorted);
                let windows = |windows: &[Span]| {
                    windows.iter().map(|window| changed(resource, location.clone(), *window)).collect()
                };
                let next = match (cursor, reached, Timestamp(from.0.midpoint(to.0))) {
                    (None, ..) => Vec::new(),
                    (_, Some(reached), _) if reached > to => Vec::new(),
                    (after, ..) if taken < MOST_PAGED => {
                        vec![Lookup::Changed { resource, location: location.clone(), window: (from, to), after, taken }]
                    }
                    (_, Some(reached), _) if reached > from => windows(&[(reached, to)]),
                    (_, None, middle) if to.since(from) > 2 * SECOND => windows(&[(from, middle), (middle, to)]),
                    _ => {
                        return Err(Failure::Query(format!(
                            "more of type {resource} changed around {from} than Shopify will page through"
                        )));
                    }
                };
                let is_inside = |family: &Vec<Observation>| {
                    family.first().and_then(time_of).is_some_and(|at| (from..=to).contains(&at))
                };
                Yield { seen: items.into_iter().filter(is_inside).flatten().collect(), source, next }
            }
            Lookup::ById { ref ids, .. } if ids.is_empty() => Yield::default(),
            Lookup::ById { resource, ref ids, .. } if !self.scopes.can_read(resource.scope()) => Yield {
                seen: ids.iter().map(|id| hidden(resource, id, &lacks(resource))).collect(),
                source: unasked(),
                next: Vec::new(),
            },
            Lookup::ById { resource, ref ids, ask } => {
                let Page { items, source, .. } = self.admin.by_id(resource, ids, ask != Ask::State, cancel)?;
                let rest = Lookup::ById { resource, ids: ids[items.len()..].to_vec(), ask };
                Yield { seen: items.concat(), source, next: vec![rest] }
            }
        })
    }
}

/// Sets an observation against the ledger and the archive.
fn weigh(store: &Store, shop: &str, seen: Observation, source: &str, sees_all_orders: bool) -> Result<Gap> {
    let (entry, read_at) = (store.entry(shop, &seen.object)?, now());
    let mut cards = entry
        .as_ref()
        .map(|entry| store.cards_about(entry, store.last_delivery()?, VERSIONS_WEIGHED))
        .transpose()?
        .unwrap_or_default()
        .1;
    cards.retain(|card| card.object.as_ref() == Some(&seen.object));
    let ledger = entry.map(|entry| entry.state).unwrap_or_default();
    let has_unsettled = cards.iter().any(|card| card.state == State::Reconcile);
    let others = ledger.0.iter().filter(|held| cards.iter().all(|card| card.id != held.delivery));
    let others = others.map(|held| Held::find(store, held.delivery)).collect::<Result<Vec<_>>>()?;
    let mut known = Vec::new();
    for held in cards.into_iter().map(Held::of).chain(others) {
        let is_dead_letter = matches!(&held, Held::Delivery(card) if card.state == State::DeadLetter);
        let body = held.body(store)?;
        known.extend(held.candidate().map(|candidate| Known { candidate, body, is_dead_letter }));
    }
    let comparison =
        compare(&seen, &Evidence { ledger: &ledger, known: &known, has_unsettled, sees_all_orders, read_at });
    let updated_at = time_of(&seen);
    let Observation { object, parent, label, sighting } = seen;
    let current = if let Sighting::Found { fields, .. } = sighting { Some(fields) } else { None };
    Ok(Gap {
        number: 0,
        shop: shop.into(),
        object,
        parent,
        label,
        source: source.into(),
        read_at,
        updated_at,
        current,
        is_open: comparison.proposal != Proposal::Nothing,
        action: comparison.proposal.action(),
        comparison,
        confirmed_by: None,
    })
}

/// Whether a finding is about what was asked. An order comes with all its refunds and fulfilments, however old.
fn is_asked(gap: &Gap, lookup: &Lookup, subscribed: &BTreeSet<String>) -> bool {
    match (lookup, gap.comparison.agreement) {
        (Lookup::ById { ask: Ask::IfGone, .. }, agreement) => agreement == Agreement::Deleted,
        (Lookup::ById { ask: Ask::IfGoneOrHidden, .. }, agreement) => agreement != Agreement::Agrees,
        (_, Agreement::NeverCame) if gap.parent.is_some() => {
            let is_earlier = matches!(lookup, Lookup::Changed { window, .. } if gap.updated_at < Some(window.0));
            !is_earlier && (subscribed.is_empty() || subscribed.contains(&gap.object.kind))
        }
        _ => true,
    }
}

/// Moves a shop's watermark once its window has been read in full, unless that would leave a time unread.
fn move_watermark(writer: &Writer, run: &Reconciliation, shop: &str) -> Result<()> {
    let window = run.terms.windows.get(shop).filter(|_| run.terms.is_thorough);
    if let Some(((from, to), connection)) = window.zip(find_connection(writer, shop).ok())
        && !writer.has_lookups(run.reconciliation, shop)?
        && connection.watermark.is_none_or(|mark| (*from..*to).contains(&mark))
    {
        writer.put_connection(&Connection { watermark: Some(*to), ..connection })?;
    }
    Ok(())
}

impl Workbench {
    /// Makes the lookups that are left, those that failed too. A cancel leaves the rest for later.
    pub fn resume_reconciliation(&self, id: i64, job: &Job) -> Result<Reconciliation> {
        let busy = || {
            Error::new(
                Code::Refused,
                format!("Another reconciliation is under way. Resume reconciliation {id} after it."),
            )
        };
        let (_alone, store) = (self.try_lock("reconcile.lock")?.ok_or_else(busy)?, self.store()?);
        self.catch_up(job)?;
        let (run, subscribed) = (find_reconciliation(&store, id)?, subscribed_kinds(&store)?);
        store.write(|writer| writer.retry_lookups(id))?;
        let (mut readers, mut read) = (HashMap::<String, Reader>::new(), 0);
        while let Some((number, shop, lookup)) = store.next_lookup::<Lookup>(id)?.filter(|_| !job.is_cancelled()) {
            job.report(Phase::Reconciling, read, None);
            let recent = match lookup {
                Lookup::Begin { resource, window, .. } => {
                    store.recent_objects(&shop, &resource.to_string(), window.1, ASKED_IF_GONE)?
                }
                _ => Vec::new(),
            };
            let reader = match readers.entry(shop.clone()) {
                Entry::Occupied(reader) => Ok(reader.into_mut()),
                Entry::Vacant(place) => self.reader(&store, &shop, job).map(|reader| place.insert(reader)),
            };
            match reader.and_then(|reader| Ok((reader.read(&lookup, recent)?, reader.scopes.can_read("all_orders")))) {
                Ok((Yield { seen, source, next }, sees_all_orders)) => store.write(|writer| -> Result<()> {
                    read += seen.len() as u64;
                    for observation in seen {
                        let gap = weigh(writer, &shop, observation, &source, sees_all_orders)?;
                        is_asked(&gap, &lookup, &subscribed).then(|| writer.put_gap(id, &gap)).transpose()?;
                    }
                    writer.end_lookup(number)?;
                    let places = [Some(number)].into_iter().chain(std::iter::repeat(None));
                    places.zip(&next).try_for_each(|(place, lookup)| writer.put_lookup(id, place, &shop, lookup))?;
                    move_watermark(writer, &run, &shop)
                })?,
                Err(Failure::Cancelled) => break,
                Err(failure) => {
                    let (whole_shop, problem) = (matches!(failure, Failure::Shop(_)), why(failure)?);
                    store.write(|writer| writer.fail_lookup(number, whole_shop, &problem))?;
                }
            }
        }
        find_reconciliation(&store, id)
    }

    fn reader<'a>(&self, store: &Store, shop: &str, job: &'a Job) -> Result<Reader<'a>, Failure> {
        let mut admin =
            self.admin(&find_connection(store, shop).map_err(|_| Failure::Shop("it is not connected".into()))?)?;
        Ok(Reader { scopes: admin.scopes(&|| job.is_cancelled())?, admin, job })
    }
}
