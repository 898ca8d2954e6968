//! What calls for action. Each alert names the first thing to do.

use serde::Serialize;
use ts_rs::TS;

use super::{Chart, Tally};
use crate::{
    explain::count,
    subscription::Concern,
    time::{self, DAY, HOUR, MINUTE, Timestamp},
};

/// Below this share, failed signatures are the noise of any public address.
const NOISE: f64 = 0.01;
const SLOW_REPLY: f64 = 1000.0;
const LONG_LAG: f64 = 5.0 * 60_000.0;
const LONG_WAIT: i64 = 5 * MINUTE;
const DEADLINE_NOTICE: i64 = 7 * DAY;

crate::words! {
    /// Where to see to an alert.
    Venue {
        Cards = 1 "cards",
        Desk = 2 "desk",
        Reconciliations = 3 "reconciliations",
        Subscriptions = 4 "subscriptions",
        Privacy = 5 "privacy",
    }
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct Alert {
    pub id: String,
    pub text: String,
    pub first: &'static str,
    pub venue: Venue,
    pub query: String,
}

/// What holds now, whatever time the charts show.
pub struct Circumstances<'a> {
    pub now: Timestamp,
    pub oldest_waiting: Option<Timestamp>,
    /// Dead letters with neither an owner nor a batch.
    pub unattended: i64,
    pub differences: i64,
    /// When each open privacy request is due.
    pub deadlines: &'a [Timestamp],
    pub concerns: &'a [Concern],
    /// Unverified requests are no longer being stored.
    pub is_over_quota: bool,
    /// If the charts run up to now: when the last delivery came, and how many came in the day before it.
    pub last_day: Option<(Timestamp, i64)>,
}

pub fn alerts(tally: &Tally, charts: &[Chart], now: &Circumstances) -> Vec<Alert> {
    let series =
        |chart: &str, place: usize| charts.iter().find(|own| own.id == chart).and_then(|chart| chart.series.get(place));
    let overall = |chart, place| series(chart, place).and_then(|series| series.overall).unwrap_or(0.0);
    let query = |chart, place| series(chart, place).and_then(|series| series.query.clone()).unwrap_or_default();
    let many = |chart, place| count(overall(chart, place) as i64, "delivery", "deliveries");
    let is_common = |place| overall("signatures", place) > (tally.deliveries as f64 * NOISE).min(100.0);
    let in_words = |milliseconds: f64| time::span((milliseconds * 1e6) as i64);
    let waited = now.oldest_waiting.map_or(0, |oldest| now.now.since(oldest));
    let due = now.deadlines.iter().filter(|due| due.since(now.now) < DEADLINE_NOTICE).count();
    let quiet = now
        .last_day
        .filter(|(_, deliveries)| *deliveries >= 50)
        .map(|(last, deliveries)| (now.now.since(last), DAY / deliveries));
    let quiet = quiet.filter(|(quiet, usual)| *quiet > (20 * usual).max(HOUR)).map(|(quiet, _)| time::span(quiet));
    #[rustfmt::skip]
    let table = [
        (quiet.is_some(), "quiet", format!("nothing has arrived for {}, after a busy day", quiet.unwrap_or_default()), "Check that the listener and its tunnel are up, or import the newer logs. Then reconcile.", Venue::Reconciliations, String::new()),
        (due > 0, "privacy", format!("{} due within a week, or overdue", count(due, "privacy request is", "privacy requests are")), "Carry out the oldest request.", Venue::Privacy, String::new()),
        (is_common(0), "signatures", format!("{} failed the signature check", many("signatures", 0)), "Open one in the signature lab. If the secret was rotated, add the new key.", Venue::Cards, query("signatures", 0)),
        (is_common(1), "unknown_shops", format!("{} came for a shop that no key covers", many("signatures", 1)), "Add a key for that shop.", Venue::Cards, query("signatures", 1)),
        (overall("signatures", 2) > 0.0, "tenants", format!("{} came to another tenant's address, or to none", many("signatures", 2)), "Check that shop's subscription address.", Venue::Cards, query("signatures", 2)),
        (now.is_over_quota, "quota", "unverified requests have filled their quota, and are no longer kept".into(), "Look at them, and then clear them.", Venue::Cards, "sig:mismatch,missing,no_key".into()),
        (overall("reply", 1) > SLOW_REPLY, "reply", format!("the slowest replies took {}", in_words(overall("reply", 1))), "Check the disk, and what else is writing to the workspace. Shopify gives up at 5 s.", Venue::Cards, String::new()),
        (overall("lag", 0) > LONG_LAG, "lag", format!("half of the deliveries came more than {} after their trigger", in_words(overall("lag", 0))), "See whether they are retries. If so, your endpoint was down: mark an outage.", Venue::Cards, String::new()),
        (waited > LONG_WAIT, "backlog", format!("the oldest waiting delivery came {} ago", time::span(waited)), "Start your app and the listener that forwards to it, and resume what is paused.", Venue::Cards, "is:waiting".into()),
        (now.unattended > 0, "dead_letters", format!("{} no owner and no batch", count(now.unattended, "dead letter has", "dead letters have")), "Take the largest group first.", Venue::Desk, "state:dead_letter owner:nobody -batch:any".into()),
        (overall("parse_errors", 0) > (tally.deliveries as f64 * NOISE).min(100.0), "parse_errors", format!("{} had a body that cannot be read", many("parse_errors", 0)), "Check the subscription's format and include_fields against the topic's rule.", Venue::Cards, query("parse_errors", 0)),
        (now.differences > 0, "gaps", format!("{} from Shopify", count(now.differences, "object differs", "objects differ")), "Confirm the differences, and have your app read those objects.", Venue::Reconciliations, String::new()),
    ];
    let raised = table.into_iter().filter(|row| row.0).map(|(_, id, text, first, venue, query)| Alert {
        id: id.into(),
        text,
        first,
        venue,
        query,
    });
    let mut alerts: Vec<_> = raised.collect();
    for Concern { trouble, text, first, query } in now.concerns.iter().cloned() {
        if alerts.iter().all(|alert| alert.text != text) {
            alerts.push(Alert { id: trouble.to_string(), text, first, venue: Venue::Subscriptions, query });
        }
    }
    alerts
}
