//! How two runs differ.

use hookproof_core::DeliveryId;
use hookproof_store::runs::{Run, RunItem};
use serde::Serialize;
use ts_rs::TS;

use super::report::{RunLine, find_run, line};
use crate::{Result, Workbench};

const DIFFERENCES_LISTED: usize = 1000;

#[derive(Debug, Serialize, TS)]
pub struct Difference {
    pub delivery: DeliveryId,
    /// What differs, in words; empty when only one run has the delivery.
    pub aspects: Vec<&'static str>,
    pub first: Option<RunLine>,
    pub second: Option<RunLine>,
}

#[derive(Debug, Serialize, TS)]
pub struct Comparison {
    pub first: Run,
    pub second: Run,
    pub same: u64,
    pub different: u64,
    pub only_in_first: u64,
    pub only_in_second: u64,
    /// Those in both runs come first, and there are at most a thousand of each kind.
    pub differences: Vec<Difference>,
}

fn aspects(a: &RunItem, b: &RunItem) -> Vec<&'static str> {
    let differs = [
        ("duplicate check", a.dedup != b.dedup),
        ("version decision", a.version != b.version),
        ("baseline", (a.against, a.stamp) != (b.against, b.stamp)),
        ("effects", a.effects != b.effects),
        ("standing", a.ground != b.ground),
        ("rule", a.rule_version != b.rule_version),
    ];
    differs.into_iter().filter_map(|(aspect, differs)| differs.then_some(aspect)).collect()
}

impl Workbench {
    pub fn compare_runs(&self, first: i64, second: i64) -> Result<Comparison> {
        self.compare(first, second, |_| true)
    }

    pub(crate) fn compare(&self, first: i64, second: i64, counts_as: fn(&str) -> bool) -> Result<Comparison> {
        let store = self.store()?;
        let (runs, mut counts) = ((find_run(&store, first)?, find_run(&store, second)?), [0; 4]);
        let mut found = Vec::new();
        store.pair_runs([first, second], |delivery, in_first, in_second| {
            let item = |run, position: Option<i64>| position.map_or(Ok(None), |position| store.run_item(run, position));
            let (a, b) = (item(first, in_first)?, item(second, in_second)?);
            let mut aspects = a.as_ref().zip(b.as_ref()).map(|(a, b)| aspects(a, b)).unwrap_or_default();
            aspects.retain(|aspect| counts_as(aspect));
            let kind = match (&a, &b) {
                (_, None) => 2,
                (None, _) => 3,
                _ => usize::from(!aspects.is_empty()),
            };
            counts[kind] += 1;
            if kind > 0 && counts[kind] <= DIFFERENCES_LISTED as u64 {
                found.push((kind, delivery, aspects, a, b));
            }
            Ok(())
        })?;
        found.sort_by_key(|(kind, ..)| *kind);
        let line = |item: Option<RunItem>| item.map(|item| line(&store, item)).transpose();
        let describe =
            |(_, delivery, aspects, a, b)| Ok(Difference { delivery, aspects, first: line(a)?, second: line(b)? });
        let [same, different, only_in_first, only_in_second] = counts;
        let differences = found.into_iter().map(describe).collect::<Result<_>>()?;
        Ok(Comparison { first: runs.0, second: runs.1, same, different, only_in_first, only_in_second, differences })
    }
}
