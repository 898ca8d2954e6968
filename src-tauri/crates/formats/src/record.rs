//! The native format: one JSON object for each delivery.

use base64::prelude::{BASE64_STANDARD, Engine};
use hookproof_core::{
    capture::{BODY_LIMIT, Capture, Channel},
    headers::Header,
    json::{Fields, Json},
    time::Timestamp,
    vocabulary::Word,
};
use serde::Serialize;

use crate::lines::{LINE_LIMIT, Line};

/// A delivery; nothing, for an entry that is not one; or why the line cannot be read.
pub fn read_line(line: &Line) -> Result<Option<Capture>, String> {
    let text = line.text.as_deref().ok_or_else(|| format!("the line is longer than {} MiB", LINE_LIMIT >> 20))?;
    let text = str::from_utf8(text.trim_ascii_end()).map_err(|error| {
        format!("byte {} is not UTF-8; a body that is not text goes in `body_base64`", error.valid_up_to() + 1)
    })?;
    match Fields::parse(text) {
        Ok(fields) => read(&fields),
        Err(_) if Json::parse(text).is_some() => Ok(None),
        Err(error) if error.is_eof() => Err("the line ends in the middle of its JSON".into()),
        Err(error) => Err(format!("not JSON at column {}", error.column())),
    }
}

fn read(fields: &Fields) -> Result<Option<Capture>, String> {
    let has_body = fields.at("body|body_base64").is_some();
    let headers = match fields.at("headers") {
        Some(headers) => read_headers(headers).ok_or("`headers` is neither an object nor a list of pairs")?,
        None if has_body => return Err("it has a body, but no `headers`".into()),
        None => return Ok(None),
    };
    if !has_body && headers.iter().all(|header| header.shopify_name().is_none()) {
        return Ok(None);
    }
    let outcome = fields.text("outcome").map(|outcome| outcome.to_ascii_lowercase());
    let failed = match outcome.as_deref() {
        None | Some("succeeded" | "unknown") => None,
        Some("failed") => Some("failed".to_owned()),
        Some(other) => return Err(format!("`outcome` is “{other}”, not succeeded, failed or unknown")),
    };
    let error = fields.at("error").filter(|error| !matches!(error.raw(), "false" | "\"\""));
    Ok(Some(Capture {
        reference: fields.text("ref").map(String::from),
        received_at: optional(
            fields,
            "received_at",
            "a time with its offset, as 2026-11-30T01:00:05Z",
            Timestamp::parse,
        )?,
        url: fields.text("url").map(String::from),
        headers,
        body: Some(read_body(fields)?),
        succeeded: outcome.as_deref() == Some("succeeded"),
        error: error.map(|error| error.string().map_or_else(|| error.compact(), String::from)).or(failed),
        reply_status: optional(fields, "reply_status", "an HTTP status", |text| text.parse().ok())?,
        attempts: optional(fields, "attempts", "a count", |text| text.parse().ok())?,
        channel: optional(fields, "channel", "eventbridge or pubsub", Channel::named)?,
    }))
}

fn optional<T>(fields: &Fields, name: &str, wanted: &str, read: fn(&str) -> Option<T>) -> Result<Option<T>, String> {
    let Some(value) = fields.at(name).filter(|value| value.raw() != "\"\"") else { return Ok(None) };
    let shown = || value.raw().chars().take(60).collect::<String>();
    let found = value.scalar().and_then(|text| read(text.trim()));
    found.map(Some).ok_or_else(|| format!("`{name}` is {}, not {wanted}", shown()))
}

fn read_body(fields: &Fields) -> Result<Vec<u8>, String> {
    let text = fields.at("body").map(|body| {
        body.string().map(|text| text.into_owned().into_bytes()).ok_or(if body.raw().starts_with('"') {
            "`body` holds half of a character; put the exact bytes in `body_base64`"
        } else {
            "`body` is parsed JSON, so the signed bytes are gone; give the exact text as a string"
        })
    });
    let decoded = fields.at("body_base64").map(|encoded| {
        let unwrapped = encoded.string().map(|text| text.replace(['\r', '\n'], ""));
        unwrapped.and_then(|text| BASE64_STANDARD.decode(text).ok()).ok_or("`body_base64` is not base64")
    });
    let body = match (text.transpose()?, decoded.transpose()?) {
        (Some(text), Some(decoded)) if text.is_empty() || text == decoded => decoded,
        (Some(text), Some(decoded)) if decoded.is_empty() => text,
        (Some(_), Some(_)) => return Err("`body` and `body_base64` hold different bytes".into()),
        (text, decoded) => text.or(decoded).ok_or("it has headers, but no `body` or `body_base64`")?,
    };
    if body.len() > BODY_LIMIT { Err(format!("the body is over {} MiB", BODY_LIMIT >> 20)) } else { Ok(body) }
}

/// An object, whose values may be lists of repeats, or a list of pairs.
fn read_headers(headers: Json) -> Option<Vec<Header>> {
    let pair = |pair: Json<'_>| match pair.items()?[..] {
        [name, value] => Some((name.string()?.into_owned(), value_texts(value)?)),
        _ => None,
    };
    let named: Vec<_> = match headers.fields() {
        Some(Fields(members)) => members
            .into_iter()
            .map(|(name, value)| Some((name.into_owned(), value_texts(value)?)))
            .collect::<Option<_>>()?,
        None => headers.items()?.into_iter().map(pair).collect::<Option<_>>()?,
    };
    Some(
        named
            .into_iter()
            .flat_map(|(name, values)| values.into_iter().map(move |value| Header::new(&name, value)))
            .collect(),
    )
}

fn value_texts(value: Json) -> Option<Vec<String>> {
    let text = |value: Json| {
        value.scalar().map(String::from).or_else(|| value.raw().parse::<bool>().ok().map(|flag| flag.to_string()))
    };
    value.items().unwrap_or_else(|| vec![value]).into_iter().filter(|value| !value.is_null()).map(text).collect()
}

/// A capture as an export writes it: the original bytes, and each header whose value was kept.
#[derive(Serialize)]
pub struct Exported<'a> {
    #[serde(rename = "ref")]
    reference: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    received_at: Option<Timestamp>,
    headers: Vec<(&'a str, &'a str)>,
    body_base64: String,
}

impl<'a> From<&'a Capture> for Exported<'a> {
    fn from(capture: &'a Capture) -> Self {
        let kept = |header: &'a Header| Some((header.name.as_str(), header.value.as_deref()?));
        Self {
            reference: capture.reference.as_deref(),
            received_at: capture.received_at,
            headers: capture.headers.iter().filter_map(kept).collect(),
            body_base64: BASE64_STANDARD.encode(capture.body.as_deref().unwrap_or_default()),
        }
    }
}
