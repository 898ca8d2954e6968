//! Which parts of a body are about a person, and two ways to hide them: a label for reading, and a [`Masker`] for
//! fixtures. Both work on the bytes as they are, so a body that is cut off or is not JSON is hidden too.

mod mask;
mod scan;
mod sought;

use std::{borrow::Cow, sync::LazyLock};

pub use mask::{Masked, Masker, Masking};
use regex::Regex;
pub use scan::{Span, scan};
pub use sought::{Sought, phone_key, traces_in, words_in};

use crate::{digest::Digest, envelope::shop_handle, payload::split_gid, rules::snake_case, time::Timestamp};

crate::words! {
    Personal {
        Name = 1 "name",
        Email = 2 "email",
        Phone = 3 "phone",
        Address = 4 "address",
        /// What a person typed, or bytes that cannot be read as fields.
        Note = 5 "note",
        Device = 6 "device",
        Token = 7 "token",
        Link = 8 "link",
        Shop = 9 "shop",
        /// Any other text that is not known to be harmless, such as a title.
        Text = 10 "text",
    }
}

const ADDRESS: &[&str] = &[
    "address",
    "address1",
    "address2",
    "city",
    "zip",
    "postal_code",
    "postcode",
    "province",
    "province_code",
    "company",
    "latitude",
    "longitude",
    "street",
    "formatted",
    "zone",
    "zone_code",
];
const NAME: &[&str] = &[
    "first_name",
    "last_name",
    "full_name",
    "middle_name",
    "display_name",
    "shop_owner",
    "recipient",
    "author",
    "customer_name",
    "credit_card_name",
    "username",
];
const PEOPLE: &[&str] =
    &["customer", "user", "staff", "staff_member", "author", "contact", "recipient", "buyer", "owner"];
const PLACES: &[&str] = &["address", "addresses", "destination", "coordinates"];
const TYPED: &[&str] = &[
    "note_attributes",
    "properties",
    "attributes",
    "custom_attributes",
    "metafields",
    "metafield",
    "receipt",
    "fields",
];
const NOTE: &[&str] = &[
    "note",
    "notes",
    "message",
    "comment",
    "birthday",
    "birth",
    "dob",
    "born_on",
    "ssn",
    "tax_id",
    "national_id",
    "passport_id",
    "credit_card_number",
    "credit_card_bin",
    "tracking_number",
    "tracking_numbers",
];
const DEVICE: &[&str] = &["ip", "ip_address", "user_agent", "session_hash"];
const TOKEN: &[&str] = &[
    "token",
    "secret",
    "password",
    "authorization",
    "signature",
    "hmac",
    "api_key",
    "idempotency_key",
    "multipass_identifier",
];
const ENUMS: &[&str] = &[
    "status",
    "state",
    "type",
    "kind",
    "reason",
    "currency",
    "currency_code",
    "currencies",
    "locale",
    "unit",
    "policy",
    "scope",
    "service",
    "action",
    "topic",
    "gateway",
    "gateway_names",
    "source_name",
    "management",
    "interval",
    "level",
    "method",
    "selection",
    "timezone",
    "version",
    "behavior",
    "scopes",
    "exemptions",
];
const AMOUNTS: &[&str] = &[
    "id",
    "ids",
    "price",
    "amount",
    "tax",
    "discount",
    "discounts",
    "outstanding",
    "spent",
    "received",
    "rate",
    "quantity",
    "weight",
    "total",
    "subtotal",
    "fee",
    "cost",
    "balance",
];

/// Whether a name is one of these, or ends in one after an underscore.
fn is_among(name: &str, names: &[&str]) -> bool {
    names.iter().any(|known| name.strip_suffix(known).is_some_and(|start| start.is_empty() || start.ends_with('_')))
}

fn plain_name(name: &str) -> Cow<'_, str> {
    let is_plain = !name.bytes().any(|byte| byte.is_ascii_uppercase() || byte == b'-');
    if is_plain { name.into() } else { snake_case(name).replace('-', "_").into() }
}

/// Whether a field is inside one whose names and values people choose.
pub fn is_typed(path: &[&str]) -> bool {
    path.iter().rev().skip(1).any(|name| is_among(&plain_name(name), TYPED))
}

/// Whether a field holds one of a closed set of words.
pub fn is_enum(name: &str, value: &str) -> bool {
    let is_word = value.len() <= 40 && value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-/".contains(&byte));
    is_word && is_among(&plain_name(name), ENUMS) && value.bytes().filter(u8::is_ascii_digit).count() <= 6
}

static EMAIL: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[\w.+%-]+(?:@|%40)[\w-]+(?:\.[\w-]+)*\.[A-Za-z]{2,}").expect("the pattern is valid"));

/// In lower case.
pub fn emails_in(text: &str) -> impl Iterator<Item = String> {
    EMAIL
        .find_iter(if text.contains(['@', '%']) { text } else { "" })
        .map(|found| found.as_str().to_lowercase().replace("%40", "@"))
}

/// The body at the same length, with a `*` for each letter and digit of a personal value. Escapes stay, and so does
/// each wide character at a place that `is_evidence` names.
pub fn blanked(body: &[u8], is_evidence: impl Fn(usize) -> bool) -> Vec<u8> {
    let mut blank = body.to_vec();
    scan(body, |span| {
        let (mut escape_ends, is_hidden) = (0, span.hidden_as().is_some());
        for at in span.range.clone().filter(|_| is_hidden) {
            match body[at] {
                b'\\' if at >= escape_ends => escape_ends = at + if body.get(at + 1) == Some(&b'u') { 6 } else { 2 },
                byte if byte.is_ascii() && (at < escape_ends || !byte.is_ascii_alphanumeric()) => {}
                byte if byte.is_ascii() || !is_evidence(at) => blank[at] = b'*',
                _ => {}
            }
        }
    });
    blank
}

impl Span<'_> {
    /// Its kind, if a reader is kept from seeing it.
    fn hidden_as(&self) -> Option<Personal> {
        self.kind().filter(|kind| match kind {
            Personal::Link => crate::scrub::url(&self.text) != self.text || EMAIL.is_match(&self.text),
            kind => *kind < Personal::Link,
        })
    }
}

/// `path` has the names of the fields that lead to a value, which is a number's digits or a string's text.
pub fn classify(path: &[&str], value: &str, is_number: bool) -> Option<Personal> {
    let name_at = |back: usize| path.len().checked_sub(back).map_or(Cow::from(""), |place| plain_name(path[place]));
    let (name, parent) = (name_at(1), name_at(2));
    let is_decimal = || value.trim_start_matches('-').bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    let is_typed = || is_typed(path);
    let is_id = is_among(&name, &["id", "ids"]) && is_decimal();
    let is_gid = split_gid(value).is_some_and(|(_, id)| {
        let mut parts = id.split(['?', '&']);
        parts.next().is_some_and(|id| id.parse::<u128>().is_ok())
            && parts.all(|pair| pair.starts_with("model_name=") || pair.starts_with("inventory_item_id="))
    });
    let is_time = is_among(&name, &["at", "on", "date", "since", "by", "timestamp"])
        && !name.contains("birth")
        && Timestamp::parse(value).is_some();
    let is_country = ["country", "country_name"].contains(&&*name) || name.starts_with("country_code");
    // Whoever names a typed field can call it anything.
    let is_own =
        || !is_among(&name, NOTE) && (["id", "owner_id", "created_at", "updated_at"].contains(&&*name) || !is_typed());
    if value.trim().is_empty() || is_gid || ((is_id || is_time || is_country) && is_own()) {
        return None;
    }
    let has_email = !is_number && (value.contains('@') || value.contains("%40")) && EMAIL.is_match(value);
    let kind = match &*name {
        _ if is_among(&name, TOKEN)
            || (value.starts_with("gid:") && value.contains('?'))
            || (value.contains("shp") && crate::scrub::has_token(value)) =>
        {
            Personal::Token
        }
        _ if value.starts_with("http://")
            || value.starts_with("https://")
            || is_among(&name, &["site", "url", "urls"]) =>
        {
            Personal::Link
        }
        _ if has_email && !value.contains(' ') => Personal::Email,
        _ if name.contains("phone") && value.contains(|letter: char| letter.is_ascii_digit()) => Personal::Phone,
        _ if is_among(&name, &["email", "email_address"]) => Personal::Email,
        _ if is_among(&name, DEVICE) => Personal::Device,
        _ if is_among(&name, NAME) && name != "plan_display_name" => Personal::Name,
        "name" if is_among(&parent, PEOPLE) || is_among(&parent, PLACES) || parent == "nodes" => Personal::Name,
        _ if (is_among(&name, ADDRESS) && !name.ends_with("_company")) || is_among(&parent, PLACES) => {
            Personal::Address
        }
        "name" | "key" | "namespace" | "type" if is_typed() && !has_email => Personal::Text,
        _ if is_among(&name, NOTE) || has_email || is_typed() || value.contains("{\"") => Personal::Note,
        _ if is_number
            || is_enum(&name, value)
            || (is_among(&name, AMOUNTS) && is_decimal())
            || path.contains(&"fields_changed")
            || (["current", "previous"].contains(&&*name) && is_enum("scope", value)) =>
        {
            return None;
        }
        _ if shop_handle(value).is_some() => Personal::Shop,
        // An order's number.
        "name"
            if path.len() == 1
                && value.len() <= 16
                && !value.contains(' ')
                && value.contains(|letter: char| letter.is_ascii_digit()) =>
        {
            return None;
        }
        _ => Personal::Text,
    };
    Some(kind)
}

/// Hides personal values from a reader. Each becomes a label, the same for the same value, so diffs still tell.
#[derive(Clone)]
pub struct Veil {
    /// Keeps a label from being looked up in a table of likely values.
    pub salt: Digest,
}

impl Veil {
    fn label(&self, kind: Personal, value: &[u8]) -> String {
        format!("‹{kind} {}›", &Digest::of_parts([&self.salt.0[..], value]).short()[..4])
    }

    /// The body with its labels, and how many there are.
    pub fn body<'a>(&self, body: &'a [u8]) -> (Cow<'a, [u8]>, usize) {
        let (mut veiled, mut done, mut count) = (Vec::new(), 0, 0);
        scan(body, |span| {
            let Some(kind) = span.hidden_as() else { return };
            let quote = if span.is_number { "\"" } else { "" };
            veiled.extend_from_slice(&body[done..span.range.start]);
            veiled.extend(format!("{quote}{}{quote}", self.label(kind, span.text.as_bytes())).bytes());
            (done, count) = (span.range.end, count + 1);
        });
        (if count == 0 { body.into() } else { [&veiled, &body[done..]].concat().into() }, count)
    }

    /// A line such as an error, without any address or international phone number, or any personal value of `body`.
    pub fn text(&self, text: &str, body: &[u8]) -> String {
        let (mut sought, lower) = (Sought::default(), text.to_lowercase());
        let has_digits = text.bytes().filter(u8::is_ascii_digit).count() > 6;
        scan(body, |span| {
            let may_be_phone = has_digits && span.path.last().is_some_and(|name| name.contains("hone"));
            if may_be_phone
                || (span.text.len() > 2 && span.text.len() <= lower.len() && lower.contains(&span.text.to_lowercase()))
            {
                span.kind()
                    .filter(|kind| *kind <= Personal::Device)
                    .into_iter()
                    .for_each(|kind| sought.add(kind, &span.text));
            }
        });
        let text = EMAIL.replace_all(text, |found: &regex::Captures| self.label(Personal::Email, found[0].as_bytes()));
        sought.replace(&text, true, |kind, value| self.label(kind, value.as_bytes()))
    }
}
