//! Whose a delivery is, and who else it mentions.

use crate::{
    capture::Capture,
    card::Card,
    digest::{Digest, Token},
    payload::split_gid,
    personal::{Personal, emails_in, is_typed, phone_key, scan},
    wrapping,
};

const OWNED_BY_A_CUSTOMER: &[&str] = &["customer", "order", "draft_order", "checkout"];

/// Something that a customer's data is known by.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Clue {
    Customer(String),
    Email(String),
    /// Its [`phone_key`].
    Phone(String),
    /// A type and an id.
    Object(String, String),
    /// A webhook id.
    Event(String),
}

impl Clue {
    pub fn order(id: &str) -> Self {
        Self::Object("order".into(), id.into())
    }

    /// What stands for it once it has been erased or pruned.
    pub fn mark(&self, salt: &str) -> Token {
        let (kind, text) = match self {
            Self::Customer(id) => ("customer id", id),
            Self::Email(address) => ("email", address),
            Self::Phone(digits) => ("phone", digits),
            Self::Object(kind, id) => (kind.as_str(), id),
            Self::Event(id) => ("webhook id", id),
        };
        Digest::of_parts([salt, kind, text]).prefix()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Whose {
    Theirs,
    Anothers,
    Unsaid,
}

#[derive(Debug, Default)]
pub struct Names {
    /// Who it says that it is about.
    pub customer: Option<Clue>,
    /// The email of whoever that is or, failing that, their phone.
    pub contact: Option<Clue>,
    /// Its own object, if that is of a type that belongs to a customer.
    pub object: Option<Clue>,
    /// That, and the orders that it is a part of.
    pub links: Vec<Clue>,
    /// Each email and phone in it, whoever's.
    pub mentions: Vec<Clue>,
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

impl Names {
    pub fn of(card: &Card, capture: &Capture) -> Self {
        let owned = |object: &Option<crate::payload::ObjectRef>| {
            let (kind, id) =
                object.as_ref().map(|object| (crate::rules::snake_case(&object.kind), object.id.clone()))?;
            OWNED_BY_A_CUSTOMER.contains(&kind.as_str()).then_some(Clue::Object(kind, id))
        };
        let mut names = Self { object: owned(&card.object), ..Self::default() };
        names.links.extend(names.object.clone().into_iter().chain(owned(&card.parent)));
        if let Some(Clue::Object(_, id)) =
            names.links.iter().find(|link| matches!(link, Clue::Object(kind, _) if kind == "customer"))
        {
            names.customer = Some(Clue::Customer(id.clone()));
        }
        for body in unwrapped(capture.body.as_deref().unwrap_or_default()) {
            scan(&body, |span| {
                let id =
                    || Some(split_gid(&span.text).map_or(&*span.text, |(_, id)| id)).filter(|_| !is_typed(span.path));
                let mut found: Vec<_> = emails_in(&span.text).map(Clue::Email).collect();
                match span.path {
                    [.., "customer", "id"] | [.., "customer_id" | "customerId" | "customer-id"] => {
                        names.customer = names.customer.take().or(id().map(|id| Clue::Customer(id.into())));
                    }
                    [.., "order", "id"] | [.., "order_id" | "orderId" | "order-id"] => {
                        names.links.extend(id().map(Clue::order))
                    }
                    [.., name] if name.contains("hone") && span.kind() == Some(Personal::Phone) => {
                        found.extend(phone_key(&span.text).map(Clue::Phone))
                    }
                    _ => {}
                }
                let is_contact = matches!(
                    span.path,
                    ["email" | "contact_email" | "email_address" | "phone"] | [.., "customer", "email" | "phone"]
                );
                if is_contact && !matches!(names.contact, Some(Clue::Email(_))) {
                    names.contact = found.first().cloned().or(names.contact.take());
                }
                names.mentions.extend(found);
            });
        }
        names.mentions.extend(capture.error.iter().flat_map(|error| emails_in(error)).map(Clue::Email));
        names
    }

    /// An id outweighs an email or a phone, which people share and change.
    pub fn whose(&self, is_theirs: impl Fn(&Clue) -> bool) -> Whose {
        match self.customer.as_ref().or(self.contact.as_ref()) {
            Some(clue) if is_theirs(clue) => Whose::Theirs,
            Some(_) => Whose::Anothers,
            None => Whose::Unsaid,
        }
    }
}
