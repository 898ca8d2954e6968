//! An object that holds a request's headers and its body: the native record, API Gateway's events, webhook.site's
//! and Hookdeck's requests, and what apps put in their logs and queues.

use hookproof_core::{
    capture::{Channel, Layer},
    headers::Header,
    json::{Fields, Json},
    vocabulary::Word,
    wrapping,
};

use super::Around;
use crate::{
    Entry,
    entry::{header, header_line, is_webhook, time},
};

const HEADERS: &[&str] =
    &["multiValueHeaders", "headers", "request_headers", "requestHeaders", "Headers", "req.headers", "request.headers"];
/// The raw bytes come first, since a record may hold the parsed body beside them.
const BODIES: &[&str] = &[
    "rawBody",
    "raw_body",
    "body_raw",
    "req.rawBody",
    "body_base64",
    "bodyBase64",
    "body",
    "Body",
    "content",
    "request_body",
    "requestBody",
    "req.body",
    "request.body",
    "payload",
];
const NATIVE: &[&str] = &[
    "ref",
    "received_at",
    "url",
    "headers",
    "body",
    "body_base64",
    "error",
    "attempts",
    "outcome",
    "reply_status",
    "channel",
    "not_original",
    "queue_message",
];

pub fn is_native(fields: &Fields) -> bool {
    fields.0.iter().all(|(name, _)| NATIVE.contains(&name.as_ref()))
}

/// An object, whose values may be lists; a list of pairs or of `{name, value}`; Node's flat list; or text.
pub fn read_headers(headers: Json) -> Option<Vec<Header>> {
    if let Some(text) = headers.string() {
        return Json::parse(&text).map_or_else(
            || Some(text.lines().filter_map(header_line).collect()),
            |inner| read_headers(inner).filter(|_| inner.string().is_none()),
        );
    }
    let named: Vec<_> = match (headers.fields(), headers.items()) {
        (Some(Fields(members)), _) => members,
        (_, Some(flat)) if flat.iter().all(|item| item.raw().starts_with('"')) => {
            flat.chunks(2).map(|pair| Some((pair[0].string()?, *pair.get(1)?))).collect::<Option<_>>()?
        }
        (_, pairs) => pairs?.into_iter().map(read_pair).collect::<Option<_>>()?,
    };
    let mut read = Vec::with_capacity(named.len());
    for (name, value) in named {
        for value in value.items().unwrap_or_else(|| vec![value]).into_iter().filter(|value| !value.is_null()) {
            // A queue's attribute is an object around its text.
            let text = value.scalar().or_else(|| value.fields()?.text("StringValue|stringValue|Value|value"));
            read.push(header(&name, text.unwrap_or(value.raw().into())));
        }
    }
    Some(read)
}

fn read_pair(pair: Json<'_>) -> Option<(std::borrow::Cow<'_, str>, Json<'_>)> {
    match (pair.fields(), pair.items().as_deref()) {
        (Some(fields), _) => Some((fields.text("name|key")?, fields.get("value")?)),
        (_, Some([name, value])) => Some((name.string()?, *value)),
        _ => None,
    }
}

/// Takes in what a record or a log entry says about the delivery in it, under the names that are usual.
pub(super) fn described(around: Around, fields: &Fields, out: &mut Vec<Entry>) -> Around {
    let error = fields
        .at("error|last_error|lastError|error_message|errorMessage|err")
        .filter(|error| !matches!(error.raw(), "false" | "\"\"" | "{}"));
    let text = |error: Json| {
        error.string().or_else(|| error.fields()?.text("message")).map_or_else(|| error.compact(), String::from)
    };
    let times = "received_at|receivedAt|requestContext.timeEpoch|requestContext.requestTimeEpoch|ingested_at|created_at|createdAt|timestamp|@timestamp|time|ts";
    let form = [("requestContext", "API Gateway"), ("ingested_at", "Hookdeck"), ("uuid", "webhook.site")];
    let mut around = around
        .named(fields, "ref|uuid|requestContext.requestId|id")
        .timed(fields, times, out)
        .failed(error.map(text))
        .tried(fields, "attempts")
        .answered(fields, "reply_status|response_status|status_code|statusCode|res.statusCode|response.status");
    let is_site = |name: &str| name != "uuid" || fields.get("content").is_some();
    around
        .forms
        .extend(form.iter().find(|(name, _)| fields.get(name).is_some() && is_site(name)).map(|(_, form)| form));
    around
}

pub(super) fn read(fields: &Fields, around: &Around, out: &mut Vec<Entry>) -> Option<()> {
    let is_native = around.depth == 0 && is_native(fields);
    let body_with =
        |is_wanted: fn(Json) -> bool| BODIES.iter().copied().find(|path| fields.at(path).is_some_and(is_wanted));
    let body_at = body_with(|body| body.raw() != "\"\"").or_else(|| body_with(|_| true));
    let found = HEADERS
        .iter()
        .find_map(|path| Some((*path, read_headers(fields.at(path)?).filter(|read| is_native || is_webhook(read))?)));
    // Some apps put the headers beside the body.
    let beside = || {
        let headers: Vec<_> = fields
            .0
            .iter()
            .filter_map(|(name, value)| Some(header(name, value.scalar()?)))
            .filter(Header::is_always_kept)
            .collect();
        is_webhook(&headers).then_some(("", headers))
    };
    let Some((headers_at, headers)) = found.or_else(|| body_at.and_then(|_| beside())) else {
        let flaw = if fields.at("headers").is_some() {
            "`headers` is neither an object nor a list of pairs"
        } else {
            "it has a body, but no `headers`"
        };
        return (is_native && body_at.is_some()).then(|| out.push(Entry::Rejected(flaw.into())));
    };
    let mut around = described(around.inside(None), fields, out);
    match body_at
        .ok_or_else(|| "it has headers, but no body".into())
        .and_then(|path| complete(&mut around, fields, path))
    {
        Ok(body) => {
            if !around.capture.envelope.is_empty() {
                let places = [("headers", headers_at), ("body", body_at.unwrap_or_default())]
                    .map(|(part, path)| (part.into(), format!("{path:?}")));
                around.capture.envelope.push(Layer { form: "a record".into(), fields: places.into() });
            }
            around.deliver(headers, body, out);
        }
        Err(reason) => out.push(Entry::Rejected(reason)),
    }
    Some(())
}

/// Reads the fields that only a record has, and gives its body.
fn complete(around: &mut Around, fields: &Fields, body_at: &str) -> Result<Vec<u8>, String> {
    let check = |name: &str, wanted: &str, is_right: fn(&str) -> bool| match fields.at(name) {
        Some(value) if !value.scalar().is_some_and(|text| text.is_empty() || is_right(&text)) => {
            Err(format!("`{name}` is {}, not {wanted}", value.raw().chars().take(60).collect::<String>()))
        }
        _ => Ok(()),
    };
    check("received_at", "a time such as 2026-11-30T01:00:05Z", |text| time(text).is_some())?;
    check("reply_status", "an HTTP status", |text| text.parse::<u16>().is_ok())?;
    let capture = &mut around.capture;
    match fields.text("outcome").map(|outcome| outcome.to_ascii_lowercase()).as_deref() {
        Some("succeeded") => capture.succeeded = true,
        Some("failed") => _ = capture.error.get_or_insert("failed".into()),
        _ => {}
    }
    capture.url = fields.text("url|rawPath|path|req.url").map(String::from);
    capture.channel = fields.text("channel").and_then(|name| Channel::named(&name));

    capture.parsed = fields.at("not_original").is_some_and(|flag| flag.raw() == "true");

    let value = fields.at(body_at).ok_or("it has no body")?;
    let is_base64 = body_at.ends_with("64") || fields.at("isBase64Encoded").is_some_and(|flag| flag.raw() == "true");
    match value.string() {
        Some(text) if is_base64 => {
            let decoded = if text.is_empty() {
                Vec::new()
            } else {
                wrapping::from_base64(text.as_bytes()).ok_or_else(|| format!("`{body_at}` is not base64"))?
            };
            match fields.text("body").filter(|_| body_at.ends_with("64")) {
                Some(plain) if plain.as_bytes() != decoded => {
                    Err(format!("`body` and `{body_at}` hold different bytes"))
                }
                _ => Ok(decoded),
            }
        }
        Some(text) => Ok(text.into_owned().into()),
        None if value.raw().starts_with('"') => {
            Err(format!("`{body_at}` holds half of a character; put the exact bytes in `body_base64`"))
        }
        None => Ok(wrapping::from_node_buffer(value.raw().as_bytes()).unwrap_or_else(|| {
            capture.parsed = true;
            value.raw().into()
        })),
    }
}
