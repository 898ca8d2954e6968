//! `health`.

use clap::Args;
use hookproof_core::{
    explain::{count, grouped},
    health::{Chart, Series, Unit},
    query,
};
use hookproof_workbench::{Result, Workbench, health::Health};

use crate::{
    Answer,
    args::Selection,
    output::{BAD, GOOD, Output, clock, or_dash, plain, quiet, styled},
    progress::watched,
};

const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const WIDEST: usize = 32;

#[derive(Args)]
pub struct HealthArgs {
    #[command(flatten)]
    selection: Selection,
    /// Over all of the workspace's time [default: the last 24 hours, or the query's after: and before:]
    #[arg(long)]
    all: bool,
}

fn amount(value: f64, unit: Unit) -> String {
    if unit == Unit::Milliseconds && value >= 10_000.0 {
        return hookproof_core::time::span((value * 1e6) as i64);
    }
    format!("{}{}", grouped(value.round() as i64), if unit == Unit::Count { String::new() } else { format!(" {unit}") })
}

fn sparkline(series: &Series) -> String {
    let highest = |values: &[Option<f64>]| values.iter().flatten().copied().fold(0.0, f64::max);
    let (top, each) = (highest(&series.values), series.values.len().div_ceil(WIDEST).max(1));
    let bar = |value: f64| if value > 0.0 { BARS[(value / top * 7.0) as usize] } else { '·' };
    series.values.chunks(each).map(highest).map(bar).collect()
}

fn describe(out: &mut Output, health: &Health) -> Result<()> {
    let last = health.last_arrival.map_or(String::new(), |last| format!(" The last one came at {}.", clock(last)));
    out.say(format!(
        "{} since {}.{last}",
        count(health.deliveries, "delivery", "deliveries"),
        clock(health.grid.from)
    ))?;
    health
        .oldest_waiting
        .iter()
        .try_for_each(|oldest| out.say(format!("The oldest that waits came at {}.", clock(*oldest))))?;
    for charts in health.charts.chunk_by(|a, b| a.area == b.area) {
        let rows = |chart: &'_ Chart| {
            let most = [&chart.shops, &chart.topics]
                .into_iter()
                .filter_map(|slices| Some(slices.first()?.0.as_str()))
                .collect::<Vec<_>>()
                .join(", ");
            let row = |(place, series): (usize, &Series)| {
                let [title, most] = [chart.title, &most].map(|text| quiet(if place == 0 { text } else { "" }));
                [
                    title,
                    plain(&series.name),
                    or_dash(series.overall.map(|value| amount(value, chart.unit))),
                    plain(sparkline(series)),
                    most,
                ]
            };
            chart.series.iter().enumerate().map(row).collect::<Vec<_>>()
        };
        out.heading(charts[0].area)?;
        out.table(charts.iter().flat_map(rows))?;
    }
    out.line([])?;
    for alert in &health.alerts {
        out.line([styled("alert", BAD), plain(&alert.text)])?;
        out.line([plain("     "), plain(alert.first), quiet(&alert.query)])?;
    }
    if health.ok { out.line([styled("No alerts.", GOOD)]) } else { Ok(()) }
}

pub fn run(HealthArgs { selection, all }: HealthArgs, bench: &Workbench, out: &mut Output) -> Answer {
    let mut query = selection.text(bench)?;
    if !all && !query::spans(&query).iter().any(|word| matches!(word.field, Some("after" | "before"))) {
        query += " after:24h";
    }
    let health = watched(|job| bench.health(&query, job))?;
    out.put(&health, describe).map(|()| health.ok)
}
