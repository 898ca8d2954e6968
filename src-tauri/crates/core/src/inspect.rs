//! All that can be decided about a delivery without the ledger: its signature, envelope and payload.

use std::sync::Arc;

use crate::{
    capture::Capture,
    card::{Card, Dedup, Failure, Signature, Version},
    dedup::DedupDecision,
    digest::Digest,
    envelope::{Envelope, normalise_shop},
    failure::FailureClass,
    findings::{self, Finding},
    payload::{self, ObjectRef, Payload},
    privacy::Demand,
    rules::{Rules, TopicRule},
    signature::{KeyStatus, Keyring, Verdict},
    state::State,
    time::Timestamp,
    vocabulary::Word,
};

#[derive(Debug)]
pub struct Inspection {
    /// A pending card, with no id yet. Its failure, if it has one, will isolate it.
    pub card: Card,
    pub rule: Option<Arc<TopicRule>>,
    pub findings: Vec<Finding>,
    /// The address that the payload is about, for looking it up.
    pub email: Option<String>,
    pub api_version: Option<String>,
    /// Where it was sent.
    pub address: Option<String>,
}

/// `earlier` is the verdict on a stored delivery. If it was valid, its key counts even when no longer live, and the
/// verdict stands as it is when that key's secret is out of reach. A vouch stands until a key shows a mismatch.
pub fn inspect(
    capture: &Capture,
    keys: &Keyring,
    rules: &Rules,
    archived_at: Timestamp,
    earlier: Option<&Signature>,
) -> Inspection {
    let envelope = Envelope::read(&capture.headers);
    let body = capture.body.as_deref();
    let topic = envelope.full_topic();
    let topic_rule = topic
        .as_deref()
        .and_then(|topic| if envelope.action.is_some() { rules.get(topic) } else { rules.exact(topic) });
    let rule = topic_rule.as_ref().map(|found| &found.rule);
    let fields = body.ok_or(Payload::Unread).and_then(|body| payload::open(body, &envelope));
    let shop_in_body = || fields.as_ref().ok()?.text(rule?.shop.as_ref()?);
    let shop = envelope.shop.map(normalise_shop).or_else(|| shop_in_body().map(|shop| normalise_shop(&shop)));

    let own = || ObjectRef { kind: topic.clone().unwrap_or_default(), id: envelope.webhook_id.unwrap_or("").into() };
    let reading = fields.as_ref().map_err(|flaw| *flaw).and_then(|fields| {
        payload::read(fields, rule.ok_or(Payload::Unread)?, shop.as_deref().unwrap_or_default(), own)
    });
    let signature = check_signature(capture, &envelope, shop.as_deref(), keys, earlier);
    // Privacy requests have one address for all shops, and their signed bodies name the shop.
    let is_vouched_by_body = || {
        topic.as_deref().and_then(Demand::named).is_some() && shop_in_body().map(|shop| normalise_shop(&shop)) == shop
    };
    let claim = capture
        .tenant
        .as_deref()
        .zip(shop.as_deref())
        .filter(|_| signature.verdict.is_trusted() && !is_vouched_by_body());
    let stop = claim
        .and_then(|(claim, shop)| rules.guard.objection(claim, shop))
        .or_else(|| first_stop(capture, &envelope, signature.verdict, rule.is_some()));
    let verified = signature.verdict.is_trusted();

    let mut card = Card {
        id: 0,
        reference: capture.reference.clone(),
        state: match (verified, stop) {
            (false, _) => State::Received,
            (true, Some(_)) => State::Verified,
            (true, None) => State::Queued,
        },
        shop,
        topic,
        webhook_id: envelope.webhook_id.map(String::from),
        event_id: envelope.event_id.map(String::from),
        received_at: capture.received_at,
        triggered_at: envelope.triggered_at.and_then(Timestamp::parse),
        archived_at,
        body_sha256: body.map(Digest::of),
        body_bytes: body.map_or(envelope.content_length.unwrap_or(0).min(i64::MAX as u64) as _, |body| body.len() as _),
        payload: reading.as_ref().map_or_else(|flaw| *flaw, |_| Payload::Read),
        object: None,
        parent: None,
        label: None,
        outcome: capture.outcome(),
        error: capture.error.clone(),
        reply_status: capture.reply_status,
        attempts: capture.attempts,
        signature,
        dedup: Dedup {
            decision: (verified && envelope.webhook_id.is_none()).then_some(DedupDecision::NoIdentity),
            original: None,
        },
        version: Version::default(),
        failure: stop.map(|class| Failure { class }),
        flags: Vec::new(),
        sent: None,
        owner: None,
        resolution: None,
        removal: None,
    };
    if let Ok(reading) = reading {
        (card.object, card.parent, card.label) = (Some(reading.object), reading.parent, reading.label);
        (card.version.kind, card.version.updated_at) = (Some(reading.kind), reading.version);
    }
    let fields = fields.ok();
    let findings = findings::find(&card, &envelope, rule, fields.as_ref(), capture.parsed);
    card.flags = findings.iter().map(|finding| finding.flag).collect();
    card.flags.dedup();
    let email = fields.and_then(|fields| fields.text("email|email_address|customer.email")).map(String::from);
    let api_version = envelope.api_version.map(|version| version.chars().take(20).collect());
    Inspection {
        card,
        rule: topic_rule,
        findings,
        email,
        api_version,
        address: crate::subscription::address_of(capture),
    }
}

fn check_signature(
    capture: &Capture,
    envelope: &Envelope,
    shop: Option<&str>,
    keys: &Keyring,
    earlier: Option<&Signature>,
) -> Signature {
    let earlier_key = earlier.and_then(|earlier| earlier.key_id);
    let (verdict, key) = match (&capture.body, earlier) {
        (None, _) => (Verdict::NotChecked, None),
        (_, Some(earlier)) if earlier_key.is_some_and(|id| !keys.holds(id)) => return earlier.clone(),
        _ if envelope.signatures.is_empty() && capture.channel.is_some() => (Verdict::NotApplicable, None),
        (Some(body), _) => keys.verify(shop, &envelope.signatures, body, earlier_key),
    };
    let is_vouched = verdict.can_be_vouched_for() && earlier.is_some_and(|earlier| earlier.verdict == Verdict::Vouched);
    Signature {
        verdict: if is_vouched { Verdict::Vouched } else { verdict },
        key: key.map(|key| key.label.clone()),
        key_id: key.map(|key| key.id),
        revoked: key.is_some_and(|key| key.status == KeyStatus::Revoked),
    }
}

/// The first finding of the signature and envelope steps that stops a delivery.
fn first_stop(capture: &Capture, envelope: &Envelope, verdict: Verdict, has_rule: bool) -> Option<FailureClass> {
    let held = capture.body.as_ref().map(|body| body.len() as u64);
    Some(match verdict {
        Verdict::NotChecked => FailureClass::TooLarge,
        Verdict::Missing | Verdict::NotApplicable => FailureClass::MissingHeader,
        Verdict::NoKey => FailureClass::UnknownShop,
        Verdict::Vouched if envelope.shop.is_none() => FailureClass::UnknownShop,
        Verdict::Mismatch if envelope.content_length.is_some_and(|said| Some(said) != held) => {
            FailureClass::BodyMismatch
        }
        Verdict::Mismatch => FailureClass::DigestMismatch,
        _ if envelope.webhook_id.is_none() => FailureClass::MissingHeader,
        _ if envelope.conflict.is_some() => FailureClass::ConflictingHeader,
        _ if !has_rule => FailureClass::UnknownTopic,
        Verdict::Valid | Verdict::Vouched => return None,
    })
}
