//! What every reader yields, and the few things that they all need.

use std::{
    io,
    sync::{Arc, LazyLock},
};

use hookproof_core::{
    capture::{BODY_LIMIT, Capture},
    headers::Header,
    time::Timestamp,
};
use regex::bytes::Regex;

use crate::{Question, RECORD_LIMIT, json};

pub struct Found {
    pub capture: Capture,
    /// What it was read as, the outermost form first.
    pub forms: Vec<&'static str>,
}

pub enum Entry {
    Delivery(Box<Found>),
    /// Something else, such as another request or a log line.
    Ignored,
    Rejected(String),
    /// Something that was assumed, or left unread.
    Note(&'static str),
    Question(Question),
}

pub enum Content {
    /// One or more JSON values, not yet looked into.
    Json(Vec<u8>),
    Read(Entry),
}

pub struct Piece {
    pub file: Arc<str>,
    pub line: i64,
    pub content: Content,
}

impl Piece {
    /// About how much memory it holds.
    pub fn weight(&self) -> usize {
        match &self.content {
            Content::Json(text) => text.len(),
            Content::Read(Entry::Delivery(found)) => found.capture.body.as_ref().map_or(0, Vec::len),
            Content::Read(_) => 0,
        }
    }

    pub fn open(self) -> Vec<Entry> {
        match self.content {
            Content::Json(text) => json::entries(&text),
            Content::Read(entry) => vec![entry],
        }
    }
}

/// Where a reader puts what it finds, by line. It fails when the reading should stop.
pub type Out<'a> = &'a mut dyn FnMut(i64, Content) -> io::Result<()>;

impl From<Entry> for Content {
    fn from(entry: Entry) -> Self {
        Self::Read(entry)
    }
}

impl Entry {
    /// A delivery, unless its body is past the limit.
    pub(crate) fn of(capture: Capture, forms: Vec<&'static str>) -> Self {
        if capture.body.as_ref().is_some_and(|body| body.len() > BODY_LIMIT) {
            return Self::Rejected(format!("the body is over {} MiB", BODY_LIMIT >> 20));
        }
        Self::Delivery(Box::new(Found { capture, forms }))
    }

    pub fn capture(&mut self) -> Option<&mut Capture> {
        if let Self::Delivery(found) = self { Some(&mut found.capture) } else { None }
    }

    pub(crate) fn too_long() -> Self {
        Self::Rejected(format!("the record is longer than {} MiB", RECORD_LIMIT >> 20))
    }
}

/// Other requests carry Shopify headers too, such as a call to the Admin API.
pub fn is_webhook(headers: &[Header]) -> bool {
    let tells =
        |name: &str| ["topic", "hmac-sha256", "webhook-id"].iter().any(|known| name.eq_ignore_ascii_case(known));
    headers.iter().filter_map(Header::shopify_name).any(tells)
}

/// A header under its name on the wire: `HTTP_X_SHOPIFY_TOPIC` is how CGI spells `X-SHOPIFY-TOPIC`.
pub fn header(name: &str, value: impl Into<String>) -> Header {
    if !name.contains('_') {
        return Header::new(name, value);
    }
    let bare = name.get(..5).filter(|start| start.eq_ignore_ascii_case("http_")).map_or(name, |_| &name[5..]);
    let respelled = Header::new(bare.replace('_', "-"), value);
    if bare != name || respelled.is_always_kept() { respelled } else { Header { name: name.into(), ..respelled } }
}

/// A line of the form `Name: value`.
pub fn header_line(line: &str) -> Option<Header> {
    let (name, value) = line.split_once(':')?;
    let is_name = !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    is_name.then(|| header(name, value.trim()))
}

pub const ASSUMED_UTC: &str = "Some times state no offset, and were read as UTC.";

/// A time as programs write it, and whether it had to be taken for UTC. A number counts from 1970, in whichever unit
/// puts it after 2001.
pub fn time(text: &str) -> Option<(Timestamp, bool)> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    if let Ok(number) = whole.parse::<i64>() {
        let places = [10, 13, 16, 19].iter().position(|digits| *digits == whole.len()).map(|unit| 9 - 3 * unit)?;
        let nanos = format!("{number}{fraction:0<places$.places$}").parse().ok().filter(|nanos| *nanos > 0)?;
        return Some((Timestamp(nanos), false));
    }
    let stated = Timestamp::parse(text).or_else(|| Timestamp::of(&chrono::DateTime::parse_from_rfc2822(text).ok()?));
    stated.map(|time| (time, false)).or_else(|| {
        let assumed = |seconds| Timestamp::parse(&format!("{}{seconds}Z", text.replace('/', "-").replace(',', ".")));
        let starts_with_year = text.get(..4)?.bytes().all(|byte| byte.is_ascii_digit());
        Some((assumed("").or_else(|| assumed(":00")).filter(|_| starts_with_year)?, true))
    })
}

pub fn pattern(pattern: &str) -> Regex {
    Regex::new(&format!("(?-u){pattern}")).expect("the pattern is valid")
}

/// Whether text has the name of a webhook's header in it, in any spelling.
pub fn mentions_webhook(text: &[u8]) -> bool {
    static NAME: LazyLock<Regex> = LazyLock::new(|| pattern("(?i)shopify[-_](topic|hmac|webhook)"));
    NAME.is_match(text)
}

pub fn lossy(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
