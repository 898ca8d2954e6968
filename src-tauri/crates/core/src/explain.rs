//! Decisions in plain words. The window and the command line show these sentences as they are.

use serde::Serialize;
use ts_rs::TS;

use crate::{
    capture::BODY_LIMIT,
    card::Card,
    dedup::DedupDecision,
    failure::FailureClass,
    payload::Payload,
    rules::Kind,
    signature::Verdict,
    state::State,
    time::{self, Timestamp},
    version::{Candidate, VersionDecision},
};

/// A card with the reason for its state.
#[derive(Clone, Debug, Serialize, TS)]
pub struct Explained {
    #[serde(flatten)]
    pub card: Card,
    pub reason: String,
}

impl From<Card> for Explained {
    fn from(card: Card) -> Self {
        Self { reason: reason(&card), card }
    }
}

const ERROR_EXCERPT: usize = 160;

/// "1 effect", "2 effects".
pub fn count(number: impl TryInto<i64>, one: &str, many: &str) -> String {
    let number = number.try_into().unwrap_or(i64::MAX);
    format!("{} {}", grouped(number), if number == 1 { one } else { many })
}

/// "48,210".
pub fn grouped(number: i64) -> String {
    let digits = number.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// Why a card is in its state, as a short phrase.
pub fn reason(card: &Card) -> String {
    match (card.state, card.failure_class(), card.version.decision) {
        (state, ..) if state.is_pending() => "stored, and waiting to be judged".into(),
        (State::Resolved, ..) => card.resolution.clone().unwrap_or("failed, but a later copy succeeded".into()),
        (State::Replayed, ..) => "sent again, and acknowledged".into(),
        (_, Some(class), _) => failure(card, class),
        (.., None) => match card.dedup.original {
            Some(original) => format!("duplicate of delivery {original}"),
            None => "duplicate".into(),
        },
        (.., Some(VersionDecision::Applied)) => match (card.version.kind, card.version.against) {
            (Some(Kind::Delete), _) => format!("{} deleted", card.noun()),
            (Some(Kind::Disconnect), _) => format!("{} removed, for now", card.noun()),
            (Some(Kind::Fact), None) => "recorded as a fact".into(),
            (_, None) => format!("new {}", card.noun()),
            (_, Some(_)) => "newer version applied".into(),
        },
        (.., Some(VersionDecision::Unchanged)) => "same version as the ledger".into(),
        (.., Some(VersionDecision::Stale)) if card.version.against.is_some_and(i64::is_negative) => {
            "older than what Shopify showed".into()
        }
        (.., Some(VersionDecision::Stale)) => "older than what the ledger held".into(),
        (.., Some(VersionDecision::Reconcile)) if card.payload == Payload::Xml => "XML body, version not read".into(),
        (.., Some(VersionDecision::Reconcile)) => "different content, in no known order".into(),
    }
}

fn failure(card: &Card, class: FailureClass) -> String {
    match class {
        FailureClass::MissingHeader => match card.signature.verdict {
            Verdict::NotApplicable => "came through a channel that carries no signature".into(),
            Verdict::Missing => "no signature header".into(),
            _ => "no webhook id".into(),
        },
        FailureClass::ConflictingHeader => "a header came twice with different values".into(),
        FailureClass::UnknownShop if card.shop.is_none() => "no shop header, so no key applies".into(),
        FailureClass::UnknownShop => "no key covers this shop".into(),
        FailureClass::BodyMismatch => "signature does not match, nor does the length".into(),
        FailureClass::DigestMismatch => "signature does not match".into(),
        FailureClass::UnknownTopic if card.topic.is_none() => "no topic header".into(),
        FailureClass::UnknownTopic => "no rule for this topic".into(),
        FailureClass::TooLarge => format!("body over {} MiB, not kept", BODY_LIMIT >> 20),
        FailureClass::WrongTenant => "signed, but sent to another tenant's address".into(),
        FailureClass::NoTenant => "signed, but its address names no tenant".into(),
        FailureClass::InvalidPayload => payload_flaw(card.payload).into(),
        _ => {
            let what = match (crate::cause::first_line(card.last_error()), card.reply_status) {
                (Some(line), _) => line.chars().take(ERROR_EXCERPT).collect(),
                (None, Some(status)) => format!("the app answered {status}"),
                (None, None) => "the app failed on it".to_owned(),
            };
            match card.all_attempts() {
                Some(attempts @ 2..) => format!("{what}, {attempts} attempts"),
                _ => what,
            }
        }
    }
}

fn payload_flaw(payload: Payload) -> &'static str {
    match payload {
        Payload::Empty => "the body is empty",
        Payload::NotUtf8 => "the body is not UTF-8",
        Payload::Truncated => "the body ends in the middle of its JSON",
        Payload::Unparsable => "the body is not JSON",
        Payload::NotAnObject => "the body is not a JSON object",
        Payload::NoIdentity => "the body lacks the id that its topic needs",
        Payload::Read | Payload::Unread | Payload::Xml => "the body was not read",
    }
}

/// `declared` is the Content-Length header.
pub fn signature(card: &Card, declared: Option<u64>) -> String {
    let key = card.signature.key.as_deref().unwrap_or_default();
    match (card.signature.verdict, &card.shop, declared) {
        (Verdict::Valid, ..) if card.signature.revoked => {
            format!("These bytes were signed with “{key}”, which has since been revoked: whoever had it could have.")
        }
        (Verdict::Valid, ..) => format!("These exact bytes were signed with “{key}”."),
        (Verdict::Mismatch, _, Some(declared)) if card.failure_class() == Some(FailureClass::BodyMismatch) => format!(
            "No key signed these bytes. The request declared {}, and {} are held: the body changed on its way here.",
            count(declared, "byte", "bytes"),
            grouped(card.body_bytes),
        ),
        (Verdict::Mismatch, ..) => "No live key for this shop signed these bytes.".into(),
        (Verdict::Vouched, ..) => "No signature was checked: a person vouched for the import that brought it.".into(),
        (Verdict::Missing, ..) => "The request had no signature, so nothing shows that Shopify sent it.".into(),
        (Verdict::NoKey, Some(shop), _) => format!("No live key covers {shop}. Add one, and this is judged again."),
        (Verdict::NoKey, None, _) => "The request names no shop, so no key applies.".into(),
        (Verdict::NotApplicable, ..) => "Shopify does not sign what it sends through this channel.".into(),
        (Verdict::NotChecked, ..) => {
            format!("The body was over {} MiB, so it was refused and could not be checked.", BODY_LIMIT >> 20)
        }
    }
}

pub fn dedup(card: &Card) -> &'static str {
    match card.dedup.decision {
        Some(DedupDecision::First) => "No earlier delivery to this shop has this topic and webhook id.",
        Some(DedupDecision::Retry) => "This webhook id came before, but no earlier copy is known to have been handled.",
        Some(DedupDecision::ChangedBody) => "This webhook id was handled before with other bytes, so these count too.",
        Some(DedupDecision::Duplicate) => "The same bytes were already handled under this webhook id.",
        Some(DedupDecision::NoIdentity) => "Without a webhook id, a repeat cannot be told from a new event.",
        None if card.state.is_pending() => "Not checked yet.",
        None if card.signature.verdict.is_trusted() => "Not checked: the delivery was set aside before this step.",
        None => "Not checked: only a verified delivery can claim a webhook id.",
    }
}

/// `held` is what the ledger held when this one was judged.
pub fn version(card: &Card, held: Option<Candidate>) -> String {
    let noun = card.noun();
    let (decision, held) = match (card.version.decision, held) {
        (None, _) => return version_not_reached(card),
        _ if card.payload == Payload::Xml => {
            return "The body is XML. It is kept and verified, but its object and version were not read.".into();
        }
        (Some(VersionDecision::Applied), _) if card.version.kind == Some(Kind::Delete) => {
            return format!("The {noun} is deleted, and nothing later can bring it back.");
        }
        (Some(_), None) if card.object.as_ref().map(|object| &object.kind) == card.topic.as_ref() => {
            return "It names no object that can be followed, so it is recorded as a fact of its own.".into();
        }
        (Some(_), None) => return format!("The ledger had not seen this {noun} before."),
        (Some(decision), Some(held)) => (decision, held),
    };
    let (mine, theirs) = (card.version.updated_at, held.version);
    let gap = |mine: Option<Timestamp>, theirs: Option<Timestamp>, earlier, later| {
        let gap = mine.zip(theirs).map(|(mine, theirs)| mine.since(theirs)).filter(|gap| *gap != 0)?;
        Some(format!("{} {}", time::span(gap), if gap < 0 { earlier } else { later }))
    };
    match decision {
        VersionDecision::Unchanged => "The ledger already held these very bytes.".into(),
        VersionDecision::Stale if held.is_fact() => {
            format!(
                "Shopify showed that the {noun} has {} since, and a person confirmed that.",
                if held.removes() { "gone" } else { "changed" }
            )
        }
        VersionDecision::Applied if held.is_fact() => format!("It is the {noun} that Shopify showed, or a newer one."),
        VersionDecision::Stale if held.kind == Kind::Delete => {
            format!("The {noun} had been deleted, and a delete is final.")
        }
        VersionDecision::Reconcile if mine.is_some() != theirs.is_some() => {
            "Only one of the two states its version, so neither is provably newer. Both are kept.".into()
        }
        VersionDecision::Reconcile => {
            "It differs from what the ledger held, and no time orders them. Both are kept.".into()
        }
        VersionDecision::Applied | VersionDecision::Stale => {
            let end = if decision == VersionDecision::Stale { "so it changed nothing" } else { "so it took its place" };
            let by_trigger = gap(card.triggered_at, held.triggered_at, "before", "after");
            match (gap(mine, theirs, "older", "newer"), by_trigger) {
                (Some(gap), _) => format!("It is {gap} than the {noun} that the ledger held, {end}."),
                (None, Some(gap)) if mine.is_some() && mine == theirs => {
                    format!("The versions tie, and it was triggered {gap} the one that the ledger held, {end}.")
                }
                (None, Some(gap)) => format!("It was triggered {gap} the one that the ledger held, {end}."),
                (None, None) => format!("It was weighed against each {noun} that the ledger held, {end}."),
            }
        }
    }
}

fn version_not_reached(card: &Card) -> String {
    match (card.state, card.failure_class()) {
        (state, _) if state.is_pending() => "Not checked yet.".into(),
        (State::Isolated, _) => "Not checked: an isolated delivery never touches the ledger.".into(),
        (_, Some(FailureClass::InvalidPayload)) => format!("Not checked: {}.", payload_flaw(card.payload)),
        (State::Resolved, _) if card.resolution.is_some() => "Not applied: it failed, and a person resolved it.".into(),
        (State::Resolved, _) => "Not applied: this copy failed, and a later one succeeded.".into(),
        (_, Some(_)) => "Not applied, because the app failed on it. A replay shows what it would change.".into(),
        (_, None) => "Not checked: a duplicate changes nothing.".into(),
    }
}

/// One step of a card's history.
#[derive(Clone, Debug, Serialize, TS)]
pub struct Step {
    pub at: Timestamp,
    pub state: State,
    pub reason: String,
}

/// The steps that led to `card`, as it stood at `at`, from the state that it had before.
pub fn steps(before: State, card: &Card, at: Timestamp) -> Vec<Step> {
    let mut steps = Vec::new();
    let mut step = |state, reason| steps.push(Step { at, state, reason });
    if matches!(before, State::Received | State::Isolated) {
        if let Some(key) = &card.signature.key {
            step(State::Verified, format!("key “{key}”"));
        } else if card.signature.verdict == Verdict::Vouched {
            step(State::Verified, "vouched for, not checked".into());
        }
        if card.state != State::Isolated {
            let again = card.dedup.decision != Some(DedupDecision::First);
            step(State::Queued, if again { "a further copy" } else { "first copy" }.into());
        }
    }
    step(card.state, reason(card));
    steps
}
