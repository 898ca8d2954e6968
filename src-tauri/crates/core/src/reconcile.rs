//! Sets what Shopify says an object is against what the ledger and the archive say, and proposes what to do.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{
    DeliveryId,
    diff::Change,
    digest::Digest,
    json::{Fields, Json},
    payload::ObjectRef,
    rules::Kind,
    time::{self, DAY, MINUTE, Timestamp},
    version::{Candidate, ObjectState},
};

/// Without `read_all_orders`, Shopify hides an order after 60 days. A day is taken off for its clock.
pub const ORDERS_VISIBLE: i64 = 59 * DAY;
const STILL_ON_ITS_WAY: i64 = 5 * MINUTE;

crate::words! {
    /// What can be read from Shopify. Refunds and fulfilments come with their order.
    Resource {
        Order = 1 "order",
        Product = 2 "product",
        Customer = 3 "customer",
        InventoryLevel = 4 "inventory_level",
    }
}

crate::words! {
    Agreement {
        Agrees = 1 "agrees",
        /// The ledger has an older or another version.
        LedgerBehind = 2 "ledger_behind",
        /// No verified delivery is about it at all.
        NeverCame = 3 "never_came",
        Deleted = 4 "deleted",
        NotVisible = 5 "not_visible",
    }
}

crate::words! {
    Proposal {
        Nothing = 1 "nothing",
        Requeue = 2 "requeue",
        Backfill = 3 "backfill",
        Settle = 4 "settle",
        CheckByHand = 5 "check_by_hand",
    }
}

impl Proposal {
    pub fn action(self) -> &'static str {
        match self {
            Self::Nothing => "Nothing is to be done.",
            Self::Requeue => "Confirm it, and requeue the dead letter that carries it.",
            Self::Backfill => {
                "Confirm it, and have your app read the object itself, since there is no delivery to send."
            }
            Self::Settle => "Confirm it, to settle the cards that could not be ordered.",
            Self::CheckByHand => "Look at it in Shopify's admin, and then mark it as checked.",
        }
    }
}

impl Resource {
    /// The scope that reads it. The one that writes it does too.
    pub fn scope(self) -> &'static str {
        match self {
            Self::Order => "orders",
            Self::Product => "products",
            Self::Customer => "customers",
            Self::InventoryLevel => "inventory",
        }
    }
}

/// What Shopify said of one object.
#[derive(Clone, Debug, PartialEq)]
pub enum Sighting {
    /// `fields` is a JSON object, under the names that webhooks use.
    Found {
        fields: String,
        updated_at: Option<Timestamp>,
    },
    Null,
    /// With why.
    Hidden(String),
}

#[derive(Clone, Debug)]
pub struct Observation {
    pub object: ObjectRef,
    pub parent: Option<ObjectRef>,
    pub label: Option<String>,
    pub sighting: Sighting,
}

/// A verified delivery about the object itself, or a fact that was confirmed earlier.
pub struct Known {
    pub candidate: Candidate,
    pub body: Option<Vec<u8>>,
    pub is_dead_letter: bool,
}

pub struct Evidence<'a> {
    pub ledger: &'a ObjectState,
    pub known: &'a [Known],
    /// Some card about it is in `reconcile`.
    pub has_unsettled: bool,
    pub sees_all_orders: bool,
    pub read_at: Timestamp,
}

/// What confirming a difference puts in the ledger.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fact {
    pub kind: Kind,
    pub version: Option<Timestamp>,
    /// A delivery of the same version is news only if it was triggered after this.
    pub as_of: Timestamp,
    pub fields: String,
    /// Of the fields, which an erasure can empty.
    pub digest: [u8; 32],
}

impl Fact {
    fn new(kind: Kind, version: Option<Timestamp>, as_of: Timestamp, fields: &str) -> Self {
        Self { kind, version, as_of, fields: fields.into(), digest: Digest::of(fields.as_bytes()).0 }
    }

    /// Facts are numbered below zero, apart from all deliveries.
    pub fn candidate(&self, number: i64) -> Candidate {
        let digest = Digest(self.digest);
        Candidate { delivery: -number, digest, kind: self.kind, version: self.version, triggered_at: Some(self.as_of) }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[ts(rename = "Disagreement")]
pub struct Comparison {
    pub agreement: Agreement,
    pub proposal: Proposal,
    pub reason: String,
    /// From the ledger's values to Shopify's.
    pub changes: Vec<Change>,
    /// The dead letter that has Shopify's version.
    pub carrier: Option<DeliveryId>,
    #[ts(skip)]
    #[serde(skip)]
    pub fact: Option<Fact>,
}

fn is_same(name: &str, webhook: Json, shopify: Json) -> bool {
    let (Some(ours), Some(theirs)) = (webhook.scalar(), shopify.scalar()) else {
        return webhook.compact() == shopify.compact()
            || [webhook, shopify].iter().all(|side| matches!(side.raw(), "null" | "\"\""));
    };
    let decimal = |text: &str| {
        if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.').to_owned() } else { text.to_owned() }
    };
    let tags = |text: &str| {
        text.split(',').map(|tag| tag.trim().to_lowercase()).filter(|tag| !tag.is_empty()).collect::<BTreeSet<_>>()
    };
    match name {
        "tags" => tags(&ours) == tags(&theirs),
        "total_price" => decimal(&ours) == decimal(&theirs),
        _ if name.ends_with("_at") => Timestamp::parse(&ours) == Timestamp::parse(&theirs),
        _ => ours == theirs || (name.contains("stat") && ours.eq_ignore_ascii_case(&theirs)),
    }
}

/// A field that the webhook leaves out, as `include_fields` can, is not compared. Nor is the version.
fn differences(body: &[u8], fields: &str) -> Vec<Change> {
    let (Some(ours), Ok(theirs)) = (Fields::of_body(body), Fields::parse(fields)) else { return Vec::new() };
    let differs = |(name, value): &(std::borrow::Cow<str>, Json)| {
        let own = ours
            .get(name)
            .filter(|own| !matches!(&**name, "updated_at" | "refunds") && !is_same(name, *own, *value))?;
        Some(Change::new(&**name, Some(own.compact()), Some(value.compact())))
    };
    theirs.0.iter().filter_map(differs).collect()
}

/// A body cut down to a fact's fields, and spelt as the fact is wherever the two agree.
pub fn in_terms_of(fields: &str, body: &[u8]) -> Vec<u8> {
    let (ours, theirs) = (Fields::of_body(body).unwrap_or_default(), Fields::parse(fields).unwrap_or_default());
    let member = |(name, value): &(std::borrow::Cow<str>, Json)| {
        let own = ours.get(name).filter(|own| name != "refunds" && !is_same(name, *own, *value));
        format!("\"{name}\":{}", own.unwrap_or(*value).raw())
    };
    format!("{{{}}}", theirs.0.iter().map(member).collect::<Vec<_>>().join(",")).into()
}

pub fn compare(observation: &Observation, evidence: &Evidence) -> Comparison {
    let (noun, held) = (observation.object.noun(), evidence.ledger.winners());
    let plain = |agreement, proposal, reason: String| Comparison {
        agreement,
        proposal,
        reason,
        changes: Vec::new(),
        carrier: None,
        fact: None,
    };
    let settle_or_rest = if evidence.has_unsettled { Proposal::Settle } else { Proposal::Nothing };
    let (fields, updated_at) = match &observation.sighting {
        Sighting::Hidden(why) => return plain(Agreement::NotVisible, Proposal::CheckByHand, why.clone()),
        Sighting::Found { fields, updated_at } => (fields, *updated_at),
        Sighting::Null if held.len() == 1 && held[0].removes() => {
            return plain(Agreement::Agrees, Proposal::Nothing, "gone in both".into());
        }
        Sighting::Null => {
            let bodies = evidence.known.iter().filter_map(|known| Fields::of_body(known.body.as_deref()?));
            let created_at = bodies.filter_map(|body| Timestamp::parse(&body.text("created_at")?)).min();
            let is_recent = created_at.is_some_and(|created| evidence.read_at.since(created) < ORDERS_VISIBLE);
            if observation.object.kind == "order" && !evidence.sees_all_orders && !is_recent {
                let why =
                    "without the read_all_orders scope, an order older than 60 days is invisible, so it may well exist";
                return plain(Agreement::NotVisible, Proposal::CheckByHand, why.into());
            }
            let kind = if observation.object.kind == "inventory_level" { Kind::Disconnect } else { Kind::Delete };
            let carrier = evidence
                .known
                .iter()
                .find(|known| known.is_dead_letter && known.candidate.kind == kind)
                .map(|known| known.candidate);
            let as_of = carrier
                .filter(|_| kind != Kind::Delete)
                .and_then(|carrier| carrier.triggered_at)
                .map_or(evidence.read_at, |at| Timestamp(at.0 - 1));
            let fact = Some(Fact::new(kind, None, as_of, "{}"));
            let found = plain(
                Agreement::Deleted,
                if carrier.is_some() { Proposal::Requeue } else { Proposal::Backfill },
                format!("Shopify no longer has this {noun}"),
            );
            return Comparison { fact, carrier: carrier.map(|carrier| carrier.delivery), ..found };
        }
    };

    // A product's time also moves with its stock, so there only the fields tell.
    let is_loosely_timed = observation.object.kind == "product";
    let shows_it = |known: &&Known| {
        let version = known.candidate.version;
        // A payload with no version cannot show a change that was made after it was triggered.
        let is_unversioned = version.is_none()
            && known
                .candidate
                .triggered_at
                .zip(updated_at)
                .is_none_or(|(triggered, changed)| changed.since(triggered) < MINUTE);
        let has_fields =
            || known.body.as_deref().and_then(Fields::of_body).is_some_and(|fields| fields.get("title").is_some());
        let is_in_time = version == updated_at
            || is_unversioned
            || (is_loosely_timed && version < updated_at && has_fields())
            || known.candidate.kind == Kind::Fact;
        is_in_time
            && !known.candidate.removes()
            && known.body.as_deref().is_some_and(|body| differences(body, fields).is_empty())
    };
    let newest = evidence.known.iter().filter_map(|known| known.candidate.version).max();
    let current: Vec<_> = evidence
        .known
        .iter()
        .filter(shows_it)
        .filter(|known| known.candidate.version == newest || known.candidate.version == updated_at)
        .collect();
    let is_held = |known: &&&Known| held.iter().any(|winner| winner.digest == known.candidate.digest);
    let anchor = current
        .iter()
        .filter(|known| known.candidate.version.is_some())
        .min_by_key(|known| known.candidate.triggered_at)
        .map(|known| known.candidate);
    // The fact gives way to a delivery of its version, unless that would let in one that is known not to show it.
    let version = anchor.map_or(updated_at, |anchor| anchor.version);
    let from = anchor.map_or(updated_at.map(|at| Timestamp(at.0 - MINUTE)), |anchor| anchor.triggered_at);
    let is_rival = |known: &Known| {
        known.candidate.version == version
            && known.candidate.triggered_at >= from
            && !known.candidate.is_fact()
            && !shows_it(&known)
    };
    let as_of =
        from.filter(|_| !evidence.known.iter().any(is_rival)).map_or(evidence.read_at, |at| Timestamp(at.0 - 1));
    let fact = Some(Fact::new(
        if observation.object.kind == "refund" { Kind::Fact } else { Kind::Snapshot },
        version,
        as_of,
        fields,
    ));
    let carrier = current.iter().find(|known| known.is_dead_letter).map(|known| known.candidate.delivery);
    let winner =
        held.first().and_then(|winner| evidence.known.iter().find(|known| known.candidate.digest == winner.digest));
    let changes =
        winner.and_then(|winner| winner.body.as_deref()).map(|body| differences(body, fields)).unwrap_or_default();
    let (version, is_erased) =
        (held.first().and_then(|winner| winner.version), winner.is_some_and(|winner| winner.body.is_none()));
    let mut found = match &held[..] {
        [only] if only.kind == Kind::Delete && !only.is_fact() => {
            let why = format!(
                "a delivery deleted this {noun}, and Shopify has it; no header is signed, so check that delivery"
            );
            return plain(Agreement::LedgerBehind, Proposal::CheckByHand, why);
        }
        [_] if current.iter().any(|known| is_held(&known)) || (is_erased && version == updated_at) => plain(
            Agreement::Agrees,
            settle_or_rest,
            if is_loosely_timed && version < updated_at {
                "only its time has moved, which stock also does"
            } else {
                "the same in both"
            }
            .into(),
        ),
        [_] if version > updated_at => {
            plain(Agreement::Agrees, settle_or_rest, "the ledger has a still newer version".into())
        }
        [_, _, ..] => plain(
            Agreement::LedgerBehind,
            Proposal::Settle,
            "the ledger cannot order its versions, and this is the current one".into(),
        ),
        _ if carrier.is_some() => {
            plain(Agreement::LedgerBehind, Proposal::Requeue, "its current version came, and is a dead letter".into())
        }
        [] if evidence.known.is_empty() => {
            plain(Agreement::NeverCame, Proposal::Backfill, format!("no webhook came for this {noun}"))
        }
        _ => {
            let gap = updated_at.zip(version).map(|(theirs, ours)| theirs.since(ours)).filter(|gap| *gap > 0);
            let newer = gap.map_or(String::new(), |gap| format!(", which is {} newer", time::span(gap)));
            plain(
                Agreement::LedgerBehind,
                Proposal::Backfill,
                format!("no webhook came for its current version{newer}"),
            )
        }
    };
    if found.proposal == Proposal::Backfill
        && updated_at.is_some_and(|at| evidence.read_at.since(at) < STILL_ON_ITS_WAY)
    {
        found.reason += "; it changed just now, so one may be on its way";
    }
    let is_open = found.proposal != Proposal::Nothing;
    Comparison { changes, carrier: carrier.filter(|_| is_open), fact: fact.filter(|_| is_open), ..found }
}
