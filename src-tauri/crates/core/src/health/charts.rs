//! Counts deliveries into the charts' buckets. Tallies of separate parts of a workspace can be merged.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;
use ts_rs::TS;

use crate::{
    dedup::DedupDecision,
    failure::FailureClass,
    signature::Verdict,
    state::State,
    time::{DAY, HOUR, MINUTE, SECOND, Timestamp},
};

const MOST_BUCKETS: i64 = 96;
const STEPS: [i64; 10] = [MINUTE, 5 * MINUTE, 15 * MINUTE, HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR, DAY, 7 * DAY, 30 * DAY];
const SLICES_LISTED: usize = 5;
/// A spread has eight bins for each doubling, so a percentile is right to within an eighth.
const BINS: usize = 64 * 8;

crate::words! {
    Area {
        Receipt = 1 "receipt",
        Queue = 2 "queue",
        Handling = 3 "handling",
        Consistency = 4 "consistency",
    }
}

crate::words! {
    Unit {
        Count = 1 "count",
        Bytes = 2 "bytes",
        Milliseconds = 3 "ms",
    }
}

/// What a chart needs of a delivery. Shops, topics and keys are numbers, which are named at the end.
#[derive(Default)]
pub struct Sample {
    pub at: i64,
    pub shop: i64,
    pub topic: i64,
    pub key: Option<i64>,
    pub state: Option<State>,
    pub verdict: Option<Verdict>,
    pub dedup: Option<DedupDecision>,
    pub failure: Option<FailureClass>,
    pub bytes: i64,
    /// From its trigger to its arrival, and from that to the listener's reply, in nanoseconds.
    pub lag: Option<i64>,
    pub reply: Option<i64>,
    pub tries: i64,
    pub is_waiting: bool,
}

/// A counted series: its chart, its name, the query for its cards, and which deliveries it counts.
type Counted = (&'static str, &'static str, &'static str, fn(&Sample) -> bool);

fn is_in(sample: &Sample, states: &[State]) -> bool {
    sample.state.is_some_and(|state| states.contains(&state))
}

#[rustfmt::skip]
const COUNTED: [Counted; 16] = [
    ("signatures", "Signature failures", "sig:mismatch,missing", |one| matches!(one.verdict, Some(Verdict::Mismatch | Verdict::Missing))),
    ("signatures", "Unknown shops", "sig:no_key", |one| one.verdict == Some(Verdict::NoKey)),
    ("signatures", "Wrong tenant", "failure:wrong_tenant,no_tenant", |one| matches!(one.failure, Some(FailureClass::WrongTenant | FailureClass::NoTenant))),
    ("backlog", "Waiting", "is:waiting", |one| one.is_waiting),
    ("dead_letters", "Open", "state:dead_letter", |one| is_in(one, &[State::DeadLetter])),
    ("dead_letters", "Requeued", "state:replayed", |one| is_in(one, &[State::Replayed])),
    ("dead_letters", "Resolved", "state:resolved", |one| is_in(one, &[State::Resolved])),
    ("results", "Processed", "state:processed,replayed", |one| is_in(one, &[State::Processed, State::Replayed])),
    ("results", "Skipped", "state:skipped,resolved", |one| is_in(one, &[State::Skipped, State::Resolved])),
    ("results", "Failed", "state:dead_letter,retrying", |one| is_in(one, &[State::DeadLetter, State::Retrying])),
    ("results", "Set aside", "state:isolated,reconcile", |one| is_in(one, &[State::Isolated, State::Reconcile])),
    ("retries", "Retries", "dedup:retry,changed_body", |one| matches!(one.dedup, Some(DedupDecision::Retry | DedupDecision::ChangedBody))),
    ("retries", "Duplicates", "dedup:duplicate", |one| one.dedup == Some(DedupDecision::Duplicate)),
    ("retries", "Sent more than once", "is:resent", |one| one.tries > 1),
    ("parse_errors", "Unreadable bodies", "failure:invalid_payload", |one| one.failure == Some(FailureClass::InvalidPayload)),
    ("gaps", "Cannot be ordered", "state:reconcile", |one| is_in(one, &[State::Reconcile])),
];

/// A chart of a measure: its name, and the measure in its unit.
type Measured = (&'static str, fn(&Sample) -> Option<f64>);

const MEASURED: [Measured; 3] = [
    ("size", |one| Some(one.bytes as f64)),
    ("reply", |one| Some(one.reply? as f64 / 1e6)),
    ("lag", |one| Some(one.lag?.max(0) as f64 / 1e6)),
];

const CHARTS: [(Area, &str, &str, Unit); 11] = [
    (Area::Receipt, "signatures", "Not verified", Unit::Count),
    (Area::Receipt, "keys", "Which key signs", Unit::Count),
    (Area::Receipt, "size", "Body size", Unit::Bytes),
    (Area::Receipt, "reply", "The listener's reply time", Unit::Milliseconds),
    (Area::Receipt, "lag", "From trigger to arrival", Unit::Milliseconds),
    (Area::Queue, "backlog", "Backlog, by when it came", Unit::Count),
    (Area::Queue, "dead_letters", "Dead letters", Unit::Count),
    (Area::Handling, "results", "Results", Unit::Count),
    (Area::Handling, "retries", "Retries", Unit::Count),
    (Area::Handling, "parse_errors", "Parse errors", Unit::Count),
    (Area::Consistency, "gaps", "Reconciliation gaps", Unit::Count),
];
const GAPS: usize = CHARTS.len() - 1;

#[derive(Clone, Copy, Debug, Serialize, TS)]
pub struct Grid {
    pub from: Timestamp,
    pub step_seconds: i64,
    pub buckets: usize,
}

impl Grid {
    pub fn over(from: Timestamp, to: Timestamp) -> Self {
        let span = to.since(from).max(1);
        let step =
            STEPS.into_iter().find(|step| span / step < MOST_BUCKETS).unwrap_or(span / MOST_BUCKETS / DAY * DAY + DAY);
        let from = Timestamp(from.0.div_euclid(step).saturating_mul(step));
        Self { from, step_seconds: step / SECOND, buckets: (to.since(from).max(0) / step) as usize + 1 }
    }

    fn bucket(&self, at: i64) -> usize {
        ((at.saturating_sub(self.from.0).max(0) / (self.step_seconds * SECOND)) as usize).min(self.buckets - 1)
    }
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct Series {
    pub name: String,
    /// Selects its cards. Absent for differences from Shopify, which are not cards.
    pub query: Option<String>,
    /// For each bucket. A measure has none where nothing came.
    pub values: Vec<Option<f64>>,
    /// Over the whole time.
    pub overall: Option<f64>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct Chart {
    pub area: Area,
    pub id: &'static str,
    pub title: &'static str,
    pub unit: Unit,
    pub series: Vec<Series>,
    /// The five with the most or, for a measure, with the highest.
    pub shops: Vec<(String, f64)>,
    pub topics: Vec<(String, f64)>,
}

#[derive(Clone)]
struct Spread(Vec<u32>);

impl Spread {
    fn bin(value: f64) -> usize {
        // A float's exponent and the first three bits of its fraction are a logarithm.
        ((value.max(1.0 / 64.0).to_bits() >> 49) as usize - (1017 << 3)).min(BINS - 1)
    }

    fn percentile(&self, share: f64) -> Option<f64> {
        let mut left = (self.0.iter().sum::<u32>() as f64 * share).ceil() as i64;
        let bin = self.0.iter().position(|count| {
            left -= i64::from(*count);
            *count > 0 && left <= 0
        })?;
        Some(f64::from_bits((((bin + (1017 << 3)) as u64) << 49) | 1 << 48))
    }
}

pub struct Tally {
    pub grid: Grid,
    pub deliveries: i64,
    pub oldest_waiting: Option<i64>,
    counts: Vec<[i64; COUNTED.len()]>,
    differences: Vec<i64>,
    keys: BTreeMap<i64, Vec<i64>>,
    spreads: Vec<[Spread; MEASURED.len()]>,
    /// For each shop and for each topic: its count or its highest measure in each chart.
    slices: [HashMap<i64, [f64; CHARTS.len()]>; 2],
    /// The place in [`CHARTS`] of each counted series, and of each measure.
    places: ([usize; COUNTED.len()], [usize; MEASURED.len()]),
}

impl Tally {
    pub fn new(grid: Grid) -> Self {
        let place = |id: &str| CHARTS.iter().position(|chart| chart.1 == id).expect("each series has a chart");
        Self {
            grid,
            deliveries: 0,
            oldest_waiting: None,
            counts: vec![[0; COUNTED.len()]; grid.buckets],
            differences: vec![0; grid.buckets],
            keys: BTreeMap::new(),
            spreads: vec![std::array::from_fn(|_| Spread(vec![0; BINS])); grid.buckets],
            slices: Default::default(),
            places: (COUNTED.map(|counted| place(counted.0)), MEASURED.map(|measured| place(measured.0))),
        }
    }

    fn slice(&mut self, way: usize, id: i64, own: &[f64; CHARTS.len()]) {
        let totals = self.slices[way].entry(id).or_default();
        for ((total, own), chart) in totals.iter_mut().zip(own).zip(&CHARTS) {
            *total = if chart.3 == Unit::Count { *total + own } else { total.max(*own) };
        }
    }

    pub fn add(&mut self, sample: &Sample) {
        let (bucket, mut own) = (self.grid.bucket(sample.at), [0.0; CHARTS.len()]);
        self.deliveries += 1;
        for (place, (.., counts)) in COUNTED.iter().enumerate() {
            if counts(sample) {
                self.counts[bucket][place] += 1;
                own[self.places.0[place]] += 1.0;
            }
        }
        for (place, value) in
            MEASURED.iter().enumerate().filter_map(|(place, (_, measure))| Some((place, measure(sample)?)))
        {
            self.spreads[bucket][place].0[Spread::bin(value)] += 1;
            own[self.places.1[place]] = value;
        }
        if let Some(key) = sample.key {
            self.keys.entry(key).or_insert_with(|| vec![0; self.grid.buckets])[bucket] += 1;
            own[1] = 1.0;
        }
        self.oldest_waiting = self.oldest_waiting.into_iter().chain(sample.is_waiting.then_some(sample.at)).min();
        self.slice(0, sample.shop, &own);
        self.slice(1, sample.topic, &own);
    }

    /// A difference from Shopify that no one has confirmed.
    pub fn add_difference(&mut self, at: i64, shop: i64) {
        self.differences[self.grid.bucket(at)] += 1;
        self.slices[0].entry(shop).or_default()[GAPS] += 1.0;
    }

    pub fn merge(mut self, other: Self) -> Self {
        fn add<'a, T: std::ops::AddAssign + Copy + 'a>(
            sums: impl Iterator<Item = &'a mut T>,
            more: impl Iterator<Item = &'a T>,
        ) {
            sums.zip(more).for_each(|(sum, more)| *sum += *more);
        }
        self.deliveries += other.deliveries;
        self.oldest_waiting = self.oldest_waiting.into_iter().chain(other.oldest_waiting).min();
        add(self.counts.iter_mut().flatten(), other.counts.iter().flatten());
        add(self.differences.iter_mut(), other.differences.iter());
        add(
            self.spreads.iter_mut().flatten().flat_map(|spread| &mut spread.0),
            other.spreads.iter().flatten().flat_map(|spread| &spread.0),
        );
        for (key, counts) in &other.keys {
            add(self.keys.entry(*key).or_insert_with(|| vec![0; counts.len()]).iter_mut(), counts.iter());
        }
        for (way, slices) in other.slices.iter().enumerate() {
            slices.iter().for_each(|(id, own)| self.slice(way, *id, own));
        }
        self
    }

    /// `name` gives a shop's or a topic's text, and `key` a key's label.
    pub fn charts(&self, name: impl Fn(i64) -> Option<String>, key: impl Fn(i64) -> String) -> Vec<Chart> {
        let counted = |name: &str, query: Option<String>, counts: Vec<i64>| Series {
            name: name.into(),
            query,
            overall: Some(counts.iter().sum::<i64>() as f64),
            values: counts.into_iter().map(|count| Some(count as f64)).collect(),
        };
        let chart = |(place, (area, id, title, unit)): (usize, (Area, &'static str, &'static str, Unit))| {
            let own = COUNTED.iter().enumerate().filter(|(_, series)| series.0 == id);
            let mut series: Vec<_> = own
                .map(|(place, (_, name, query, _))| {
                    counted(name, Some((*query).into()), self.counts.iter().map(|counts| counts[place]).collect())
                })
                .collect();
            if let Some(measure) = MEASURED.iter().position(|measured| measured.0 == id) {
                let all = Spread(
                    (0..BINS).map(|bin| self.spreads.iter().map(|spreads| spreads[measure].0[bin]).sum()).collect(),
                );
                series.extend([("Median", 0.5), ("99th percentile", 0.99)].map(|(name, share)| {
                    let values = self.spreads.iter().map(|spreads| spreads[measure].percentile(share)).collect();
                    Series { name: name.into(), query: Some(String::new()), values, overall: all.percentile(share) }
                }));
            } else if id == "keys" {
                series.extend(self.keys.iter().map(|(id, counts)| {
                    counted(&key(*id), Some(crate::query::word("key", &key(*id))), counts.clone())
                }));
            } else if place == GAPS {
                series.insert(0, counted("Differs from Shopify", None, self.differences.clone()));
            }
            let [shops, topics] = self.slices.each_ref().map(|slices| {
                let mut all: Vec<_> = slices
                    .iter()
                    .map(|(id, totals)| (*id, totals[place]))
                    .filter(|(id, total)| *total > 0.0 && *id != 0)
                    .collect();
                all.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
                all.into_iter().filter_map(|(id, total)| Some((name(id)?, total))).take(SLICES_LISTED).collect()
            });
            Chart { area, id, title, unit, series, shops, topics }
        };
        CHARTS.into_iter().enumerate().map(chart).collect()
    }
}
