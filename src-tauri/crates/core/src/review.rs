//! Whether a replayed delivery may join a batch: ready, held or left out.

use crate::{
    DeliveryId,
    card::Card,
    digest::{Digest, Token},
    effects::{EffectStatus, Prospect},
    findings::Flag,
    payload::Payload,
    rules::Rule,
    signature::Verdict,
    state::State,
    version::VersionDecision,
};

crate::words! {
    Standing {
        Ready = 1 "ready",
        /// Joins only with a reason for that item.
        Held = 2 "held",
        LeftOut = 3 "left_out",
    }
}

crate::words! {
    /// Why an item stands as it does.
    Ground {
        Ready = 1 "ready",
        Stale = 2 "stale",
        Reconcile = 3 "reconcile",
        Destructive = 4 "destructive",
        Precondition = 5 "precondition",
        /// Signed with a revoked key, or its headers contradict its body.
        Doubtful = 6 "doubtful",
        Unverified = 7 "unverified",
        /// The stored bytes no longer match their digest.
        Damaged = 8 "damaged",
        Invalid = 9 "invalid",
        Succeeded = 10 "succeeded",
        /// Its identity or business key is in this batch or an approved one.
        Taken = 11 "taken",
        /// The ledger or the rule has changed since the replay that it was judged by.
        Moved = 12 "moved",
        /// A person has resolved it.
        Resolved = 13 "resolved",
    }
}

impl Ground {
    pub fn standing(self) -> Standing {
        use Ground::*;
        match self {
            Ready => Standing::Ready,
            Stale | Reconcile | Destructive | Precondition | Doubtful => Standing::Held,
            Unverified | Damaged | Invalid | Succeeded | Taken | Moved | Resolved => Standing::LeftOut,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Review {
    pub ground: Ground,
    pub reason: String,
}

/// Who already has one of an item's claims.
#[derive(Clone, Copy, Debug)]
pub struct Holder {
    pub delivery: DeliveryId,
    /// Absent for the batch under review.
    pub batch: Option<i64>,
}

pub struct Item<'a> {
    /// The card as the sandbox judged it.
    pub card: &'a Card,
    pub rule: Option<&'a Rule>,
    pub damaged: bool,
    /// The state of its card in the workspace.
    pub state: State,
    /// The app is known to have finished a copy.
    pub succeeded: bool,
    pub holder: Option<Holder>,
    /// An approved batch has a newer version of its object.
    pub overtaken_by: Option<Holder>,
    pub moved: bool,
    /// Its topic's rule has changed since the replay.
    pub rule_changed: bool,
    pub prospect: Option<&'a Prospect>,
}

/// What a batch reserves for an item, so that nothing is requeued twice: its identity; its event, which a double
/// subscription delivers under two identities; and, where there are effects, its business key.
pub fn claims(card: &Card, rule: Option<&Rule>) -> Vec<Token> {
    let (Some(shop), Some(topic)) = (&card.shop, &card.topic) else { return Vec::new() };
    let token = |parts: [&str; 3]| Digest::of_parts([shop.as_str(), topic].into_iter().chain(parts)).prefix();
    let subject = card.object.as_ref().filter(|object| object.kind != *topic);
    let body = card.body_sha256.unwrap_or_default().to_string();
    let event = card.event_id.as_ref().map(|event| token(["event", event, &body]));
    let business_key = subject.filter(|_| rule.is_some_and(|rule| !rule.effects.is_empty()));
    [card.identity(), event, business_key.map(|object| token(["effects", &object.kind, &object.id]))]
        .into_iter()
        .flatten()
        .collect()
}

pub fn review(item: &Item) -> Review {
    if let Some((ground, reason)) = exclusion(item) {
        return Review { ground, reason };
    }
    let (grounds, reasons): (Vec<_>, Vec<_>) = holds(item).into_iter().unzip();
    match grounds.first() {
        Some(&ground) => Review { ground, reason: reasons.join("; ") },
        None if item.card.version.decision == Some(VersionDecision::Unchanged) => {
            Review { ground: Ground::Ready, reason: "the same as the version before it".into() }
        }
        None if item.card.version.against.is_none() => {
            Review { ground: Ground::Ready, reason: "no baseline, so the current state is unknown".into() }
        }
        None => Review { ground: Ground::Ready, reason: "newer than the version before it".into() },
    }
}

fn exclusion(item: &Item) -> Option<(Ground, String)> {
    let card = item.card;
    Some(if let Some(removal) = card.removal {
        (Ground::Invalid, format!("its body has been {removal}"))
    } else if item.damaged {
        (Ground::Damaged, "the stored body no longer matches its digest".into())
    } else if card.signature.verdict == Verdict::Vouched && item.rule.is_some_and(|rule| rule.destructive) {
        (Ground::Unverified, "destructive and only vouched for, and a vouch never authorises an erasure".into())
    } else if !card.signature.verdict.is_trusted() {
        (Ground::Unverified, format!("not verified: {}", crate::explain::reason(card)))
    } else if item.succeeded {
        (Ground::Succeeded, "the app is known to have finished it".into())
    } else if let Some(done) = item.prospect.filter(|prospect| prospect.status == EffectStatus::Done) {
        (Ground::Succeeded, done.why.clone())
    } else if item.state == State::Resolved {
        (Ground::Resolved, "a person has resolved it".into())
    } else if item.state == State::Replayed {
        (Ground::Succeeded, "it was sent again, and acknowledged".into())
    } else if item.state == State::Retrying {
        (Ground::Taken, "it is still being forwarded".into())
    } else if let Some(Holder { delivery, batch }) = item.holder {
        let place = batch.map_or("this batch".into(), |batch| format!("batch {batch}"));
        let what = if delivery == card.id { "it".into() } else { format!("the same event, as delivery {delivery},") };
        (Ground::Taken, format!("{what} is already in {place}"))
    } else if item.rule_changed {
        (Ground::Moved, "its topic's rule has changed since the replay".into())
    } else if card.version.decision.is_none() && card.failure.is_none() {
        (Ground::Taken, "a copy of it comes earlier in this replay".into())
    } else if card.version.decision.is_none() {
        (Ground::Invalid, crate::explain::reason(card))
    } else if item.moved {
        (Ground::Moved, format!("the {} has changed in the ledger since the replay", card.noun()))
    } else {
        return None;
    })
}

/// Every reason to hold an item, the weightiest first, so that a person who overrules one has seen them all.
fn holds(item: &Item) -> Vec<(Ground, String)> {
    let card = item.card;
    let mut holds = Vec::new();
    if item.rule.is_some_and(|rule| rule.destructive) {
        holds.push((Ground::Destructive, "destructive, so it needs its own approval".into()));
    }
    let owed = match item.prospect {
        Some(Prospect { status: EffectStatus::Blocked, why }) => {
            holds.push((Ground::Precondition, why.clone()));
            ""
        }
        Some(Prospect { status: EffectStatus::Owed, .. }) => ", but its effects are still owed",
        Some(Prospect { status: EffectStatus::MayHaveRun, .. }) => ", and its effects may still be owed",
        _ => "",
    };
    match card.version.decision {
        Some(VersionDecision::Stale) if card.version.against.is_some_and(i64::is_negative) => {
            holds.push((Ground::Stale, format!("older than what Shopify showed{owed}")))
        }
        Some(VersionDecision::Stale) => holds.push((Ground::Stale, format!("older than what the ledger holds{owed}"))),
        Some(VersionDecision::Reconcile) if card.payload == Payload::Xml => {
            holds.push((Ground::Reconcile, "an XML body, so its version and preconditions are unchecked".into()));
        }
        Some(VersionDecision::Reconcile) => {
            holds.push((Ground::Reconcile, format!("cannot be ordered against what the ledger holds{owed}")));
        }
        _ => {}
    }
    if let Some(Holder { delivery, batch: Some(batch) }) = item.overtaken_by {
        holds.push((Ground::Stale, format!("a newer version, delivery {delivery}, is in batch {batch}")));
    }
    if card.signature.revoked {
        holds.push((Ground::Doubtful, "signed with a key that has been revoked".into()));
    }
    if card.flags.contains(&Flag::Contradiction) {
        holds.push((Ground::Doubtful, "its headers contradict its signed body".into()));
    }
    holds
}
