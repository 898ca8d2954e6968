//! Oddities worth pointing out on a card. None of them changes its state.

use serde::Serialize;
use ts_rs::TS;

use crate::{
    card::Card,
    envelope::{Envelope, normalise_shop},
    json::Fields,
    payload::split_gid,
    rules::Rule,
    signature::Verdict,
    time::{self, DAY, MINUTE},
};

crate::words! {
    Flag {
        /// A header says one thing and the signed body another.
        Contradiction = 0 "contradiction",
        ImplausibleTime = 1 "implausible_time",
        Test = 2 "test",
        /// The body only points to a payload that was too large to send.
        Stub = 3 "stub",
        ConflictingHeader = 4 "conflicting_header",
        DoubleSubscription = 5 "double_subscription",
NotOriginal = 6 "not_original",
    }
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct Finding {
    pub flag: Flag,
    pub text: String,
}

/// Clocks drift, so smaller disagreements pass.
const CLOCK_SLACK: i64 = 5 * MINUTE;
/// Shopify retries for four hours, and can be a day late.
const LATEST_ARRIVAL: i64 = 2 * DAY;

pub fn find(
    card: &Card,
    envelope: &Envelope,
    rule: Option<&Rule>,
    fields: Option<&Fields>,
    parsed: bool,
) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut note = |flag, text| findings.push(Finding { flag, text });
    if parsed && card.signature.verdict != Verdict::Valid {
        note(Flag::NotOriginal, "Its source had parsed the body, so these are not the bytes that Shopify sent.".into());
    }
    if let Some(fields) = fields.filter(|_| card.signature.verdict.is_trusted()) {
        contradictions(card, envelope, rule, fields).into_iter().for_each(|text| note(Flag::Contradiction, text));
        if envelope.action.is_some() && fields.at("payload_url").is_some() {
            note(Flag::Stub, "The payload was too large for Shopify to send: this body only links to it.".into());
        }
    }
    if let Some(text) = implausible_time(card, envelope) {
        note(Flag::ImplausibleTime, text);
    }
    if let Some(name) = envelope.conflict {
        note(Flag::ConflictingHeader, format!("{name} came more than once, with different values."));
    }
    if envelope.test.is_some_and(|test| test.eq_ignore_ascii_case("true")) {
        note(Flag::Test, "Its headers mark it as a test delivery.".into());
    }
    findings
}

fn contradictions(card: &Card, envelope: &Envelope, rule: Option<&Rule>, fields: &Fields) -> Vec<String> {
    let gid = fields.text("admin_graphql_api_id");
    let in_events = |name| envelope.action.and_then(|_| fields.text(name)).map(String::from);
    let claims = [
        ("shop", card.shop.as_deref(), fields.text("shop_domain|myshopify_domain").map(|shop| normalise_shop(&shop))),
        (
            "type of object",
            rule.and_then(|rule| rule.gid.as_deref()),
            gid.as_deref().and_then(split_gid).map(|(kind, _)| kind.to_owned()),
        ),
        ("topic", envelope.topic, in_events("topic")),
        ("action", envelope.action, in_events("action")),
    ];
    let contradicted = claims.into_iter().filter_map(|(what, claimed, signed)| {
        let (claimed, signed) =
            claimed.zip(signed).filter(|(claimed, signed)| !claimed.eq_ignore_ascii_case(signed))?;
        Some(format!(
            "The headers give the {what} as {claimed}, but the signed body says {signed}. No header is signed."
        ))
    });
    contradicted.collect()
}

fn implausible_time(card: &Card, envelope: &Envelope) -> Option<String> {
    let claimed = envelope.triggered_at?;
    let Some(triggered) = card.triggered_at else {
        return Some(format!("Triggered-At is “{claimed}”, which is not a time, so it was not used for ordering."));
    };
    let lag = card.arrived_at().since(triggered);
    let lead = card.version.updated_at.map_or(0, |updated| updated.since(triggered));
    if lag < -CLOCK_SLACK {
        Some(format!("It claims to have been triggered {} after it arrived.", time::span(lag)))
    } else if card.received_at.is_some() && lag > LATEST_ARRIVAL {
        Some(format!("It arrived {} after its trigger, long after Shopify stops trying.", time::span(lag)))
    } else if lead > DAY {
        Some(format!("It claims to have been triggered {} before the change in its body.", time::span(lead)))
    } else {
        None
    }
}
