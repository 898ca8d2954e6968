//! Gathers the health charts and what the alerts need.

use hookproof_core::{
    health::{Alert, Chart, Circumstances, Grid, Tally, alerts},
    time::{DAY, Timestamp},
};
use serde::Serialize;
use ts_rs::TS;

use crate::{
    Job, Result, Workbench,
    bench::{now, parse_query},
    listen::quota::Unverified,
};

#[derive(Debug, Serialize, TS)]
pub struct Health {
    pub ok: bool,
    pub deliveries: i64,
    /// The last of the whole workspace.
    pub last_arrival: Option<Timestamp>,
    pub oldest_waiting: Option<Timestamp>,
    pub grid: Grid,
    pub alerts: Vec<Alert>,
    pub charts: Vec<Chart>,
}

impl Workbench {
    /// Over the time that the query's `after:` and `before:` give, or else over all of it.
    pub fn health(&self, query: &str, job: &Job) -> Result<Health> {
        let (query, store, now) = (self.search(query, job)?, self.store_for(job)?, now());
        let (span, (from, to)) = (store.time_span()?, query.window());
        let (first, last) = span.unwrap_or((now, now));
        let end = to.unwrap_or(if from.is_some() { now.max(last) } else { last });
        let (grid, waiting) = (Grid::over(from.unwrap_or(first).min(end), end), store.waiting()?);
        let range = store.numbers_between(grid.from, Timestamp(end.0 + 1))?.unwrap_or((1, 0));
        let parts = self.in_parts(range, job, |store, range| {
            let mut tally = Tally::new(grid);
            store.each_brief(&query, range, &waiting, |brief| tally.add(&brief.sample))?;
            Ok(tally)
        })?;
        let mut tally = parts.into_iter().fold(Tally::new(grid), Tally::merge);
        let differences = store.open_gaps(&query)?;
        let is_shown = |(at, _): &&(i64, i64)| from.is_none_or(|from| *at >= from.0) && to.is_none_or(|to| *at < to.0);
        differences.iter().filter(is_shown).for_each(|(at, shop)| tally.add_difference(*at, *shop));
        let charts = tally.charts(|id| store.name_of(id).ok().flatten(), |id| store.key_label(id).unwrap_or_default());

        let register = self.register(job)?;
        let concerns: Vec<_> =
            register.subscriptions.into_iter().flat_map(|one| one.concerns).chain(register.strays).collect();
        let deadlines: Vec<_> =
            self.privacy_requests()?.iter().filter(|request| request.is_open).map(|request| request.due).collect();
        let mut unattended = parse_query("state:dead_letter owner:nobody -batch:any")?;
        unattended.0.extend(query.without_window().0);
        let oldest_waiting = store.oldest_waiting()?;
        let last_day =
            || -> Result<_> { Ok((last, store.count(&parse_query(&format!("after:{}", Timestamp(last.0 - DAY)))?)?)) };
        let circumstances = Circumstances {
            last_day: (from.is_some() && to.is_none()).then(last_day).transpose()?,
            now,
            oldest_waiting,
            unattended: store.count(&unattended)?,
            differences: differences.len() as i64,
            deadlines: &deadlines,
            concerns: &concerns,
            is_over_quota: Unverified::of(&store)?.is_full(),
        };
        let alerts = alerts(&tally, &charts, &circumstances);
        Ok(Health {
            ok: alerts.is_empty(),
            deliveries: tally.deliveries,
            last_arrival: span.map(|_| last),
            oldest_waiting,
            grid,
            alerts,
            charts,
        })
    }
}
