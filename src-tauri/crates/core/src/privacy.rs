//! Shopify's privacy requests: whether one may be acted on, and which deliveries are about its customer.

use std::collections::HashSet;

use crate::{
    capture::Capture,
    card::Card,
    digest::{Digest, Token},
    envelope::normalise_shop,
    json::Fields,
    payload::split_gid,
    personal::{Personal, emails_in, scan},
    signature::Verdict,
    state::State,
    time::{DAY, Timestamp},
    wrapping,
};

pub const DEADLINE: i64 = 30 * DAY;
/// Everything about one of these is about its customer, even a version that does not name them.
pub const OWNED_BY_A_CUSTOMER: &[&str] = &["customer", "order", "draft_order", "checkout"];

crate::words! {
    Demand {
        Data = 1 "customers/data_request",
        RedactCustomer = 2 "customers/redact",
        RedactShop = 3 "shop/redact",
    }
}

crate::words! {
    /// Why a delivery's bytes are no longer held. Its card and its digest are.
    Removal {
        Erased = 1 "erased",
        Pruned = 2 "pruned",
    }
}

/// Something that a customer is known by.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Clue {
    Customer(String),
    Order(String),
    Email(String),
    /// Its digits.
    Phone(String),
}

impl Clue {
    fn phone(text: &str) -> Option<Self> {
        Some(text.chars().filter(char::is_ascii_digit).collect::<String>())
            .filter(|digits| digits.len() > 6)
            .map(Self::Phone)
    }

    /// What stands for it once it has been erased.
    pub fn mark(&self, salt: &str) -> Token {
        let (kind, text) = match self {
            Self::Customer(id) => ("customer", id),
            Self::Order(id) => ("order", id),
            Self::Email(address) => ("email", address),
            Self::Phone(digits) => ("phone", digits),
        };
        Digest::of_parts([salt, kind, text]).prefix()
    }
}

/// What a request asks about, or why it must not be acted on. No header is signed, so the signed body itself has to be
/// of this topic and this shop: otherwise any signed delivery could be sent again as an erasure.
pub fn subject_of(card: &Card, demand: Demand, body: &[u8]) -> Result<HashSet<Clue>, &'static str> {
    if card.signature.verdict != Verdict::Valid || card.state == State::Isolated {
        return Err("it is not verified");
    } else if card.signature.revoked {
        return Err("its key has been revoked");
    }
    let fields = Fields::of_body(body).ok_or("its body cannot be read")?;
    if fields.text("shop_domain").map(|shop| normalise_shop(&shop)) != card.shop {
        return Err("its signed body is not for this shop");
    }
    let has = |name| fields.get(name).is_some();
    let (fits, orders) = match demand {
        Demand::Data => (has("customer") && (has("data_request") || has("orders_requested")), "orders_requested"),
        Demand::RedactCustomer => (has("customer") && has("orders_to_redact"), "orders_to_redact"),
        Demand::RedactShop => (has("shop_id") && fields.0.iter().all(|(name, _)| name.starts_with("shop_")), ""),
    };
    if !fits {
        return Err("its signed body is of another topic");
    }
    let orders = fields.at(orders).and_then(|orders| orders.items()).unwrap_or_default();
    let clues = [
        fields.text("customer.id").map(|id| Clue::Customer(id.into())),
        fields.text("customer.email").map(|address| Clue::Email(address.trim().to_lowercase())),
        fields.text("customer.phone").and_then(|phone| Clue::phone(&phone)),
    ];
    Ok(clues
        .into_iter()
        .flatten()
        .chain(orders.iter().filter_map(|id| Some(Clue::Order(id.scalar()?.into()))))
        .collect())
}

/// A body, and what it is a wrapping of.
fn unwrapped(body: &[u8]) -> Vec<Vec<u8>> {
    let mut forms = vec![body.to_vec()];
    while let Some(last) = forms.last().filter(|last| forms.len() < 4 && !last.starts_with(b"{\"")) {
        let as_string = || Some(crate::json::Json::parse(str::from_utf8(last).ok()?)?.string()?.into_owned().into());
        let inner =
            wrapping::from_gzip(last).or_else(|| wrapping::from_hex(last)).or_else(|| wrapping::from_base64(last));
        let Some(inner) = inner.or_else(|| wrapping::from_node_buffer(last)).or_else(as_string) else { break };
        forms.push(inner);
    }
    forms
}

/// Every customer, order, address and number that a delivery names.
pub fn clues_in(card: &Card, capture: &Capture) -> HashSet<Clue> {
    let mut clues = HashSet::new();
    let of_kind = |kind: &str, id: &str| match kind {
        "customer" | "Customer" => Some(Clue::Customer(id.into())),
        "order" | "Order" => Some(Clue::Order(id.into())),
        _ => None,
    };
    clues.extend(
        [&card.object, &card.parent].into_iter().flatten().filter_map(|object| of_kind(&object.kind, &object.id)),
    );
    for body in unwrapped(capture.body.as_deref().unwrap_or_default()) {
        scan(&body, |span| {
            clues.extend(match span.path {
                [.., "customer", "id"] | [.., "customer_id" | "customerId" | "customer-id"] => {
                    of_kind("customer", &span.text)
                }
                [.., "order_id" | "orderId" | "order-id" | "orders_requested" | "orders_to_redact"] => {
                    of_kind("order", &span.text)
                }
                [.., name] if name.contains("hone") && span.kind() == Some(Personal::Phone) => Clue::phone(&span.text),
                _ => split_gid(&span.text).and_then(|(kind, id)| of_kind(kind, id)),
            });
            clues.extend(emails_in(&span.text).map(Clue::Email));
        });
    }
    clues.extend(capture.error.iter().flat_map(|error| emails_in(error)).map(Clue::Email));
    clues
}

/// The values in a body that would tell of a person if someone had copied them into a note.
pub fn telling_values(body: &[u8], values: &mut HashSet<String>) {
    let mut first_name = String::new();
    scan(body, |span| match (span.kind(), span.path.last().copied().unwrap_or_default()) {
        (Some(Personal::Name), "first_name") => first_name = span.text.into(),
        (Some(Personal::Name), "last_name") => values.extend(
            [format!("{first_name} {}", span.text), span.text.into()].into_iter().filter(|name| name.trim().len() > 4),
        ),
        (Some(Personal::Email | Personal::Phone | Personal::Name), _) | (Some(Personal::Address), "address1")
            if span.text.len() > 5 =>
        {
            _ = values.insert(span.text.into())
        }
        _ => {}
    });
}

/// In lower case.
pub fn words_in(text: &str) -> impl Iterator<Item = String> {
    text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase)
}

/// What an erasure leaves, so that the same data is not taken in again. It holds only digests.
#[derive(Clone, Debug)]
pub struct Tombstone {
    pub shop: String,
    /// What happened later is new data, such as a returning customer's.
    pub at: Timestamp,
    pub salt: String,
    /// Of the clues, and of each erased body. There are none for a whole shop.
    pub marks: HashSet<Token>,
}

/// Whether a delivery is among what these erasures, all of its shop, have removed.
pub fn is_buried(card: &Card, capture: &Capture, tombstones: &[Tombstone]) -> bool {
    let happened = card.triggered_at.or(card.version.updated_at).or(card.received_at);
    let earlier: Vec<_> = tombstones.iter().filter(|tombstone| happened.is_none_or(|at| at <= tombstone.at)).collect();
    let body: Option<Token> = card.body_sha256.map(|digest| digest.prefix());
    // A new request has to be seen, even for someone who has been erased.
    let is_request =
        card.topic.as_deref().is_some_and(|topic| <Demand as crate::vocabulary::Word>::named(topic).is_some());
    if earlier
        .iter()
        .any(|tombstone| tombstone.marks.is_empty() || body.is_some_and(|body| tombstone.marks.contains(&body)))
    {
        return true;
    } else if earlier.is_empty()
        || (is_request && card.signature.verdict == Verdict::Valid && card.triggered_at.is_none())
    {
        return false;
    }
    let salts: HashSet<_> = earlier.iter().map(|tombstone| tombstone.salt.as_str()).collect();
    let marks: Vec<_> =
        clues_in(card, capture).iter().flat_map(|clue| salts.iter().map(|salt| clue.mark(salt))).collect();
    earlier.iter().any(|tombstone| marks.iter().any(|mark| tombstone.marks.contains(mark)))
}
