//! Reads an app's state without knowing its layout.
//!
//! A state is a bag of leaves, each a path and a value. A leaf's **slot** is its path with ids and positions left out,
//! so that `orders.17.status` and `orders.18.status` are in one slot. What ordinary deliveries do to each slot is
//! learnt first, and each check then asks whether its own deliveries did the same.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    json::{DEPTH_LIMIT, Json},
    personal::scan,
    time::{SECOND, Timestamp},
};

/// A number below this may be a count or a sum of money. Above it are ids and times.
const LARGEST_AMOUNT: f64 = 1e9;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Leaf {
    slot: String,
    path: String,
    value: String,
    is_number: bool,
}

impl Leaf {
    /// In hundredths.
    fn amount(&self) -> Option<i64> {
        let amount = self.value.parse::<f64>().ok().filter(|_| self.is_number || self.value.contains('.'))?;
        (0.0..LARGEST_AMOUNT).contains(&amount).then(|| (amount * 100.0).round() as i64)
    }

    fn instant(&self) -> Option<Timestamp> {
        let epoch = |unit| self.value.parse::<f64>().ok().map(|number| Timestamp(number as i64).0.saturating_mul(unit));
        let is_recent = |nanos: &i64| (1_000_000_000 * SECOND..4_000_000_000 * SECOND).contains(nanos);
        Timestamp::parse(&self.value)
            .or_else(|| [SECOND, SECOND / 1000].into_iter().filter_map(epoch).find(is_recent).map(Timestamp))
    }
}

/// Each leaf with how often it is there or, in a difference, by how much that has changed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Leaves(BTreeMap<Leaf, i64>);

impl Leaves {
    /// A field that is named after one of `shops` is data, as one named after an id is.
    pub fn of(state: Json, shops: &[&str]) -> Self {
        let mut leaves = Self::default();
        leaves.add(Default::default(), state, shops, 0);
        leaves
    }

    fn add(&mut self, (slot, path): (String, String), value: Json, shops: &[&str], depth: usize) {
        if let Some(fields) = value.fields().filter(|_| depth < DEPTH_LIMIT) {
            for (name, value) in fields.0 {
                let is_data = name.contains('.')
                    || name.bytes().filter(u8::is_ascii_digit).count() > 3
                    || shops.iter().any(|shop| name == *shop);
                let place = (format!("{slot}.{}", if is_data { "*" } else { &name }), format!("{path}.{name}"));
                self.add(place, value, shops, depth + 1);
            }
        } else if let Some(items) = value.items().filter(|_| depth < DEPTH_LIMIT) {
            items
                .into_iter()
                .for_each(|item| self.add((format!("{slot}[]"), format!("{path}[]")), item, shops, depth + 1));
        } else {
            let (is_number, value) = (
                value.string().is_none() && value.scalar().is_some(),
                value.scalar().unwrap_or(value.raw().into()).into(),
            );
            *self.0.entry(Leaf { slot, path, value, is_number }).or_default() += 1;
        }
    }

    /// What has come and gone since `before`, but for the slots in `noise`.
    pub fn since(&self, before: &Self, noise: &BTreeSet<String>) -> Self {
        let mut change = self.0.clone();
        before.0.iter().for_each(|(leaf, times)| *change.entry(leaf.clone()).or_default() -= times);
        change.retain(|leaf, times| *times != 0 && !noise.contains(&leaf.slot));
        Self(change)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether something new has this id in its name or its value.
    pub fn names(&self, id: u64) -> bool {
        let id = id.to_string();
        self.come().any(|leaf| leaf.path.contains(&id) || leaf.value.contains(&id))
    }

    /// Keeps the leaves whose paths `is_wanted` takes.
    pub fn retain(&mut self, is_wanted: impl Fn(&str) -> bool) {
        self.0.retain(|leaf, _| is_wanted(&leaf.slot.replace("[]", ".*")));
    }

    /// For a difference that no delivery made: the slots to pay no heed to. One that holds a drill's own data is not
    /// among them, since that is work that came late.
    pub fn restless_slots(&self) -> BTreeSet<String> {
        if self.0.keys().any(|leaf| leaf.value.contains("drill") || leaf.path.contains("drill")) {
            BTreeSet::new()
        } else {
            self.slots()
        }
    }

    pub fn slots(&self) -> BTreeSet<String> {
        self.0.keys().map(|leaf| leaf.slot.clone()).collect()
    }

    fn come(&self) -> impl Iterator<Item = &Leaf> {
        self.0.iter().filter(|(_, times)| **times > 0).map(|(leaf, _)| leaf)
    }

    fn gone(&self) -> impl Iterator<Item = &Leaf> {
        self.0.iter().filter(|(_, times)| **times < 0).map(|(leaf, _)| leaf)
    }

    /// By how many leaves each slot has grown, and by how much the amounts in it have.
    fn growth(&self) -> BTreeMap<&str, [i64; 2]> {
        let mut growth = BTreeMap::<&str, [i64; 2]>::new();
        for (leaf, times) in &self.0 {
            let [leaves, sum] = growth.entry(&leaf.slot).or_default();
            (*leaves, *sum) = (*leaves + times, *sum + times * leaf.amount().unwrap_or(0));
        }
        growth
    }

    /// The slots that have lost a value which came from the body `old`, and is not in the body `new`.
    pub fn overwritten(&self, old: &str, new: &str) -> BTreeSet<String> {
        let values = |body: &str| {
            let mut values = BTreeSet::from([crate::digest::Digest::of(body.as_bytes()).to_string(), body.to_owned()]);
            scan(body.as_bytes(), |span| _ = values.insert(span.text.into_owned()));
            values
        };
        let (old, new) = (values(old), values(new));
        let is_in = |values: &BTreeSet<String>, leaf: &Leaf| {
            values.iter().any(|value| {
                let is_same_price = value.contains('.')
                    && value
                        .parse::<f64>()
                        .is_ok_and(|price| [price, price * 100.0].map(Ok).contains(&leaf.value.parse()));
                let is_same_time = Timestamp::parse(value).is_some_and(|time| Some(time) == leaf.instant());
                leaf.value.eq_ignore_ascii_case(value)
                    || is_same_price
                    || is_same_time
                    || (value.starts_with("drill-") && leaf.value.contains(value))
            })
        };
        let was_replaced = |leaf: &&Leaf| is_in(&old, leaf) && (!is_in(&new, leaf) || leaf.value.contains("drill-"));
        self.gone().filter(was_replaced).map(|leaf| leaf.slot.clone()).collect()
    }
}

/// What handling one new object does to the state.
#[derive(Clone, Debug)]
pub struct Footprint {
    /// Each slot that grows alike every time: in leaves (0) or in the sum of its amounts (1), and by how much.
    grows: Vec<(String, usize, i64)>,
    /// The slots that every delivery writes over, such as `last_order`.
    shared: BTreeSet<String>,
}

/// A slot that did not grow as it should have.
#[derive(Debug, PartialEq)]
pub struct Oddity {
    pub slot: String,
    pub by: f64,
    pub usually: f64,
}

impl Footprint {
    /// Nothing if the two deliveries left no like trace.
    pub fn of(first: &Leaves, second: &Leaves) -> Option<Self> {
        let (one, other) = (first.growth(), second.growth());
        let alike = |(slot, growth): (&&str, &[i64; 2]), way: usize| {
            (growth[way] > 0 && other.get(slot)?[way] == growth[way]).then(|| ((*slot).to_owned(), way, growth[way]))
        };
        let grows: Vec<_> = one.iter().flat_map(|slot| [alike(slot, 0), alike(slot, 1)]).flatten().collect();
        let shared = first.gone().chain(second.gone()).map(|leaf| leaf.slot.clone()).collect();
        (!grows.is_empty()).then_some(Self { grows, shared })
    }

    fn find(&self, change: &Leaves, times: i64, is_odd: fn(&i64, &i64) -> bool) -> Option<Oddity> {
        let growth = change.growth();
        self.grows.iter().find_map(|(slot, way, each)| {
            let (by, usually) = (growth.get(slot.as_str()).map_or(0, |growth| growth[*way]), each * times);
            let [shown, due] = [by, usually].map(|number| number as f64 / [1.0, 100.0][*way]);
            is_odd(&by, &usually).then(|| Oddity { slot: slot.trim_start_matches('.').into(), by: shown, usually: due })
        })
    }

    /// Where more happened than one object accounts for.
    pub fn excess(&self, change: &Leaves) -> Option<Oddity> {
        self.find(change, 1, i64::gt)
    }

    /// Where less happened than `objects` new ones account for.
    pub fn shortfall(&self, change: &Leaves, objects: i64) -> Option<Oddity> {
        self.find(change, objects, i64::lt)
    }

    /// Forgets the slots that an ordinary delivery no longer grows, such as a list of the last twenty.
    pub fn narrow(&mut self, ordinary: &Leaves) {
        let growth = ordinary.growth();
        self.grows.retain(|(slot, way, each)| growth.get(slot.as_str()).is_some_and(|growth| growth[*way] >= *each));
    }

    pub fn is_like(&self, other: &Self) -> bool {
        self.grows == other.grows
    }

    /// Of these slots, those that each object has its own of.
    pub fn own(&self, slots: BTreeSet<String>) -> BTreeSet<String> {
        &slots - &self.shared
    }

    /// Whether `update` undid `deletion`; nothing if the deletion left no trace.
    pub fn revived(&self, deletion: &Leaves, update: &Leaves) -> Option<bool> {
        let (after_delete, after_update) = (deletion.growth(), update.growth());
        let emptied: Vec<_> = after_delete
            .iter()
            .filter(|(_, growth)| growth[0] < 0 || (growth[0] == 0 && growth[1] < 0))
            .map(|(slot, _)| *slot)
            .collect();
        let is_mark = |leaf: &&Leaf| {
            let is_bookkeeping = self.shared.contains(&leaf.slot)
                || (self.grows.iter().any(|(slot, ..)| *slot == leaf.slot) && after_delete[&*leaf.slot][0] > 0);
            let says_so = leaf.slot.to_ascii_lowercase().contains("delet");
            !is_bookkeeping
                && (says_so || (leaf.amount().is_none() && leaf.instant().is_none() && leaf.value.len() < 12))
        };
        let marks: Vec<_> = deletion.come().filter(is_mark).collect();
        let refilled =
            emptied.iter().any(|slot| after_update.get(slot).is_some_and(|growth| growth[0] > 0 || growth[1] > 0));
        (!emptied.is_empty() || !marks.is_empty()).then(|| refilled || update.gone().any(|leaf| marks.contains(&leaf)))
    }
}
