//! Shopify's privacy requests: whether one may be acted on, and which deliveries are about its customer.

mod names;
mod tombstone;

use std::collections::HashSet;

pub use names::{Clue, Names, Whose};
pub use tombstone::{Burial, Tombstone, burial};

use crate::{
    card::Card,
    envelope::normalise_shop,
    json::Fields,
    personal::{Personal, phone_key, scan},
    signature::Verdict,
    state::State,
    time::DAY,
};

pub const DEADLINE: i64 = 30 * DAY;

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

/// What a request asks about, or why it must not be acted on. No header is signed, so the signed body itself has to be
/// of this topic and this shop: otherwise any signed delivery could be sent again as an erasure.
pub fn subject_of(card: &Card, demand: Demand, body: &[u8]) -> Result<HashSet<Clue>, &'static str> {
    if card.signature.verdict != Verdict::Valid {
        return Err("it is not verified");
    } else if card.state == State::Isolated {
        return Err("it is isolated");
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
        fields.text("customer.phone").and_then(|phone| phone_key(&phone).map(Clue::Phone)),
    ];
    Ok(clues.into_iter().flatten().chain(orders.iter().filter_map(|id| Some(Clue::order(&id.scalar()?)))).collect())
}

/// The values in a body that would tell of a person if someone had copied them into a note.
pub fn telling_values(body: &[u8], mut visit: impl FnMut(Personal, &str)) {
    let mut first_name = String::new();
    scan(body, |span| match (span.kind(), span.path.last().copied().unwrap_or_default()) {
        (Some(Personal::Name), "first_name") => first_name = span.text.into(),
        (Some(Personal::Name), "last_name") => {
            let names = [format!("{first_name} {}", span.text), span.text.into()];
            names
                .iter()
                .map(|name| name.trim())
                .filter(|name| name.len() > 4)
                .for_each(|name| visit(Personal::Name, name));
        }
        (Some(kind @ (Personal::Email | Personal::Phone | Personal::Name)), _)
        | (Some(kind @ Personal::Address), "address1")
            if span.text.len() > 5 =>
        {
            visit(kind, span.text.trim())
        }
        _ => {}
    });
}
