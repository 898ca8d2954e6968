//! The query language: `state:dead_letter topic:orders/* shop:north after:2h -sig:valid "#1042"`.
//!
//! Words are joined by *and*, a field's comma-separated values by *or*, and a leading `-` negates a word.

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, TimeZone};
use serde::Serialize;
use ts_rs::TS;

use crate::{
    capture::Outcome,
    dedup::DedupDecision,
    envelope::normalise_shop,
    failure::FailureClass,
    findings::Flag,
    payload::split_gid,
    signature::Verdict,
    state::State,
    time::{self, Timestamp},
    version::VersionDecision,
    vocabulary::Word,
};

crate::words! {
    Condition {
        /// To be judged, or to be forwarded.
        Waiting = 1 "waiting",
        Resent = 2 "resent",
        Erased = 3 "erased",
        Pruned = 4 "pruned",
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Test {
    /// A pattern in which `*` stands for anything.
    Shop(String),
    Topic(String),
    State(State),
    Signature(Verdict),
    Dedup(DedupDecision),
    Version(VersionDecision),
    Failure(FailureClass),
    Outcome(Outcome),
    Flag(Flag),
    Key(String),
    Error(String),
    After(Timestamp),
    Before(Timestamp),
    Id(String),
    Order(String),
    Email(String),
    /// A range of delivery numbers, both ends included.
    Delivery(i64, i64),
    Import(i64),
    /// The key of a [`crate::cause::Cause`].
    Cause(String),
    /// Nobody, when absent.
    Owner(Option<String>),
    /// Reserved by this approved batch, or by any.
    Batch(Option<i64>),
    ApiVersion(String),
    Address(String),
    Is(Condition),
    Text(String),
    /// What a search for text has found. No word of a query gives this.
    Among(Vec<i64>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    pub negated: bool,
    pub any_of: Vec<Test>,
}

impl Term {
    pub fn of(test: Test) -> Self {
        Self { negated: false, any_of: vec![test] }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Query(pub Vec<Term>);

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct QueryError(String);

/// How a field reads a value.
enum Reader {
    Text(fn(&str) -> Test),
    Word(fn() -> Vec<&'static str>, fn(&str) -> Option<Test>),
    Time(fn(Timestamp) -> Test),
    Number(fn(&str) -> Option<Test>),
}

macro_rules! word {
    ($test:ident, $word:ty) => {
        Reader::Word(<$word>::names, |name| <$word>::named(name).map(Test::$test))
    };
}

/// A field's names, its help and its reader.
type Field = (&'static [&'static str], &'static str, Reader);

const FIELDS: &[Field] = &[
    (&["state"], "where the card stands", word!(State, State)),
    (&["topic"], "a topic, with * for anything", Reader::Text(|topic| Test::Topic(topic.into()))),
    (&["shop"], "a shop's name or domain, with * for anything", Reader::Text(shop)),
    (&["order", "name"], "an order's name, or another object's title", Reader::Text(|name| Test::Order(name.into()))),
    (&["id", "ref"], "a webhook, event or object id, or a source's ref", Reader::Text(id)),
    (&["email"], "the address that the payload is about", Reader::Text(|email| Test::Email(email.into()))),
    (&["error"], "text in the app's error", Reader::Text(|text| Test::Error(text.into()))),
    (&["after"], "arrived since: 2h, 2026-11-30 or 2026-11-30T14:00", Reader::Time(Test::After)),
    (&["before"], "arrived before: 2h, 2026-11-30 or 2026-11-30T14:00", Reader::Time(Test::Before)),
    (&["sig", "signature"], "the signature's verdict", word!(Signature, Verdict)),
    (&["dedup"], "the duplicate check's decision", word!(Dedup, DedupDecision)),
    (&["version"], "the version decision", word!(Version, VersionDecision)),
    (&["failure", "class"], "the failure class", word!(Failure, FailureClass)),
    (&["outcome"], "what the app made of it", word!(Outcome, Outcome)),
    (&["flag"], "an oddity pointed out on the card", word!(Flag, Flag)),
    (&["key"], "the label of the key that signed it", Reader::Text(|label| Test::Key(label.into()))),
    (&["delivery"], "a delivery's number, or a range such as 10..20", Reader::Number(deliveries)),
    (&["import"], "the number of the import that brought it", Reader::Number(|n| n.parse().ok().map(Test::Import))),
    (
        &["cause"],
        "a group of like errors, by the key that the desk gives it",
        Reader::Text(|key| Test::Cause(key.into())),
    ),
    (&["owner"], "who has taken it on, or nobody", Reader::Text(owner)),
    (&["batch"], "the approved batch that holds it, or any", Reader::Number(batch)),
    (&["api"], "the API version of a verified delivery", Reader::Text(|version| Test::ApiVersion(version.into()))),
    (
        &["address"],
        "the host and path that it came to, with * for anything",
        Reader::Text(|address| Test::Address(address.into())),
    ),
    (&["is"], "what has become of it", word!(Is, Condition)),
];

fn shop(shop: &str) -> Test {
    let shop = normalise_shop(shop);
    Test::Shop(if shop.contains('.') || shop.ends_with('*') { shop } else { shop + ".myshopify.com" })
}

pub const NOBODY: &str = "nobody";

fn owner(name: &str) -> Test {
    Test::Owner((!name.eq_ignore_ascii_case(NOBODY)).then(|| name.into()))
}

fn batch(number: &str) -> Option<Test> {
    if number == "any" { Some(Test::Batch(None)) } else { number.parse().ok().map(Some).map(Test::Batch) }
}

/// The word of a query that asks for this value of a field.
pub fn word(field: &str, value: &str) -> String {
    let is_plain = value.chars().all(|letter| letter.is_alphanumeric() || "-_./@:".contains(letter));
    if is_plain { format!("{field}:{value}") } else { format!("{field}:\"{}\"", value.replace('"', "\\\"")) }
}

fn id(id: &str) -> Test {
    Test::Id(split_gid(id).map_or(id, |(_, bare)| bare).into())
}

fn deliveries(range: &str) -> Option<Test> {
    let (first, last) = range.split_once("..").unwrap_or((range, range));
    Some(Test::Delivery(first.parse().ok()?, last.parse().ok()?))
}

/// A field, for help and completion.
#[derive(Debug, Serialize, TS)]
pub struct QueryField {
    pub name: &'static str,
    pub help: &'static str,
    pub values: Vec<String>,
}

pub fn fields() -> Vec<QueryField> {
    let describe = |(names, help, reader): &Field| {
        let values = match reader {
            Reader::Word(names, _) => names(),
            Reader::Time(_) => vec!["15m", "2h", "1d", "7d"],
            Reader::Text(_) | Reader::Number(_) => Vec::new(),
        };
        QueryField { name: names[0], help, values: values.into_iter().map(String::from).collect() }
    };
    FIELDS.iter().map(describe).collect()
}

const QUOTES: [char; 3] = ['"', '“', '”'];
const TERM_LIMIT: usize = 64;

/// Splits at each character that `is_gap` accepts outside quotes.
fn split_outside_quotes(text: &str, is_gap: fn(char) -> bool) -> impl Iterator<Item = &str> {
    let (mut quoted, mut escaped) = (false, false);
    let splits = move |letter: char| {
        quoted ^= !escaped && QUOTES.contains(&letter);
        escaped = !escaped && letter == '\\';
        !quoted && is_gap(letter)
    };
    text.split(splits).filter(|part| !part.is_empty())
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    split_outside_quotes(text, char::is_whitespace)
}

/// A word of a query as it was typed, for an editor to mark and complete.
#[derive(Debug, Serialize, TS)]
pub struct QueryWord {
    /// The space before it.
    pub gap: String,
    pub text: String,
    /// The field that it names, if that is a known one.
    pub field: Option<&'static str>,
}

pub fn spans(text: &str) -> Vec<QueryWord> {
    let mut rest = text;
    let describe = |word: &str| {
        let (gap, after) = rest.split_at(rest.len() - rest.trim_start().len());
        rest = &after[word.len()..];
        let field = split_field(word.trim_start_matches('-')).and_then(|(name, _)| field_named(name));
        QueryWord { gap: gap.into(), text: word.into(), field: field.map(|(names, ..)| names[0]) }
    };
    words(text).map(describe).collect()
}

fn field_named(name: &str) -> Option<&'static Field> {
    FIELDS.iter().find(|(names, ..)| names.iter().any(|known| known.eq_ignore_ascii_case(name)))
}

/// Drops quotes, but for those written as `\"`.
fn unquote(text: &str) -> String {
    text.split("\\\"").map(|part| part.replace(QUOTES, "")).collect::<Vec<_>>().join("\"")
}

/// The field and the values of `field:values`. A URL or a time of day is text.
fn split_field(word: &str) -> Option<(&str, &str)> {
    word.split_once(':').filter(|(name, rest)| {
        !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphabetic()) && !rest.starts_with("//")
    })
}

impl Query {
    /// `now` anchors ages such as `2h`, and its zone is that of a time written without an offset.
    pub fn parse<Zone: TimeZone>(text: &str, now: &DateTime<Zone>) -> Result<Self, QueryError> {
        if words(text).count() > TERM_LIMIT {
            return Err(QueryError(format!("A query has at most {TERM_LIMIT} words. Put a long text in quotes.")));
        }
        words(text).map(|word| term(word, now)).collect::<Result<_, _>>().map(Self)
    }

    /// The time that it is limited to. Either end may be open.
    pub fn window(&self) -> (Option<Timestamp>, Option<Timestamp>) {
        let sole = || self.0.iter().filter(|term| !term.negated && term.any_of.len() == 1).map(|term| &term.any_of[0]);
        let from = sole().filter_map(|test| if let Test::After(at) = test { Some(*at) } else { None }).max();
        (from, sole().filter_map(|test| if let Test::Before(at) = test { Some(*at) } else { None }).min())
    }

    pub fn without_window(&self) -> Self {
        self.only(|test| !matches!(test, Test::After(_) | Test::Before(_)))
    }

    /// The words all of whose tests are of a kind.
    pub fn only(&self, is_wanted: impl Fn(&Test) -> bool) -> Self {
        Self(self.0.iter().filter(|term| term.any_of.iter().all(&is_wanted)).cloned().collect())
    }

    /// The words that cards alone answer, and the words that mean reading bodies.
    pub fn cards_and_texts(&self) -> (Self, Self) {
        let is_text = |test: &Test| matches!(test, Test::Text(_));
        (self.only(|test| !is_text(test)), self.only(is_text))
    }

    /// Whether answering it means reading bodies.
    pub fn is_slow(&self) -> bool {
        !self.cards_and_texts().1.0.is_empty()
    }
}

fn term<Zone: TimeZone>(word: &str, now: &DateTime<Zone>) -> Result<Term, QueryError> {
    let (negated, word) = word.strip_prefix('-').filter(|rest| !rest.is_empty()).map_or((false, word), |w| (true, w));
    let Some((name, values)) = split_field(word) else {
        let is_order = word.strip_prefix('#').is_some_and(|number| number.parse::<u64>().is_ok());
        let test = if is_order { Test::Order(word.into()) } else { Test::Text(unquote(word)) };
        return Ok(Term { negated, any_of: vec![test] });
    };
    let Some((_, help, reader)) = field_named(name) else {
        let known: Vec<_> = FIELDS.iter().map(|(names, ..)| names[0]).collect();
        let known = known.join(", ");
        return Err(QueryError(format!("“{name}:” is not a field. Use one of {known}, or quote it to search for it.")));
    };
    let read = |value: &str| {
        let value = unquote(value);
        let test = match reader {
            Reader::Text(read) => Some(read(&value)),
            Reader::Word(_, read) => read(&value.to_ascii_lowercase().replace(['-', ' '], "_")),
            Reader::Time(read) => instant(&value, now).map(read),
            Reader::Number(read) => read(&value),
        };
        test.ok_or_else(|| match reader {
            Reader::Word(names, _) => QueryError(format!("“{name}:” takes {}, not “{value}”.", names().join(", "))),
            _ => QueryError(format!("“{value}” does not fit “{name}:” ({help}).")),
        })
    };
    let any_of: Vec<_> = split_outside_quotes(values, |letter| letter == ',').map(read).collect::<Result<_, _>>()?;
    if any_of.is_empty() {
        return Err(QueryError(format!("“{name}:” needs a value: {help}.")));
    }
    Ok(Term { negated, any_of })
}

/// A time as a query has it: an age such as `2h`, a date, or a date and a time.
pub fn instant<Zone: TimeZone>(text: &str, now: &DateTime<Zone>) -> Option<Timestamp> {
    let units = [("s", time::SECOND), ("m", time::MINUTE), ("h", time::HOUR), ("d", time::DAY), ("w", 7 * time::DAY)];
    let age = |(unit, nanos): (&str, i64)| i64::from(text.strip_suffix(unit)?.parse::<u32>().ok()?).checked_mul(nanos);
    if let Some(age) = units.into_iter().find_map(age) {
        return Timestamp::of(now)?.0.checked_sub(age).map(Timestamp);
    }
    Timestamp::parse(text).or_else(|| {
        let text = text.replace(' ', "T");
        let local = (text.parse().or_else(|_| NaiveDateTime::parse_from_str(&text, "%FT%R")))
            .or_else(|_| text.parse().map(|date: NaiveDate| date.and_time(NaiveTime::MIN)))
            .or_else(|_| text.parse().map(|time: NaiveTime| now.date_naive().and_time(time)));
        Timestamp::of(&now.timezone().from_local_datetime(&local.ok()?).earliest()?)
    })
}
