//! A delivery on its way out, in each form that a consumer takes: a record, a request, an SQS message or a BullMQ job.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use hookproof_core::{
    capture::{Capture, Channel},
    digest::Digest,
    headers::{self, Header},
    json::Fields,
    message::{Attribute, Message, Queue},
    scrub::DROPPED,
    time::Timestamp,
};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

/// The most that one SQS message, and one `SendMessageBatch`, may hold.
pub const SQS_BYTES: usize = 1 << 20;
pub const SQS_ENTRIES: usize = 10;
const SQS_ATTRIBUTES: usize = 10;
/// These describe the way that a request once took, and not the request.
const OF_THE_HOP: &[&str] = &[
    "host",
    "content-length",
    "transfer-encoding",
    "connection",
    "keep-alive",
    "upgrade",
    "te",
    "expect",
    "accept-encoding",
    "via",
    "forwarded",
    "x-real-ip",
    "cf-connecting-ip",
    "cf-ray",
];
/// The options of a job that still hold for a new one. A delay, a parent or a deduplication id would keep it back.
const JOB_OPTIONS: &[&str] = &["attempts", "backoff", "priority", "removeOnComplete", "removeOnFail"];

hookproof_core::words! {
    /// What goes in a queue's message.
    #[derive(Default)]
    Packing {
        /// The message that it came in or, if it came from no such queue, a record.
        #[default]
        Original = 1 "original",
        /// `{"headers": {…}, "body": "…"}`.
        Record = 2 "record",
        /// For SQS: the body alone, with Shopify's headers as attributes.
        Attributes = 3 "attributes",
    }
}

#[derive(Clone)]
pub struct Parcel {
    /// Names this one requeue of it, so that a queue can tell a repeat.
    pub key: String,
    /// Messages that share this are kept in order by a FIFO queue.
    pub subject: String,
    pub capture: Capture,
}

/// A capture as a native record: the original bytes, and each header whose value was kept.
#[derive(Serialize, Deserialize)]
pub struct Record {
    #[serde(rename = "ref")]
    reference: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    received_at: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    url: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    channel: Option<Channel>,
    /// The bytes are a source's print of the parsed body.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    not_original: bool,
    headers: Vec<(String, String)>,
    body_base64: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    queue_message: Option<Box<Message>>,
}

impl From<Capture> for Record {
    fn from(capture: Capture) -> Self {
        Self {
            reference: capture.reference,
            received_at: capture.received_at,
            url: capture.url,
            channel: capture.channel,
            not_original: capture.parsed,
            headers: capture.headers.into_iter().filter_map(|header| Some((header.name, header.value?))).collect(),
            body_base64: BASE64_STANDARD.encode(capture.body.unwrap_or_default()),
            queue_message: capture.message,
        }
    }
}

impl Record {
    /// It has no body if the base64 is broken.
    pub fn into_capture(self) -> Capture {
        Capture {
            reference: self.reference,
            received_at: self.received_at,
            url: self.url,
            channel: self.channel,
            parsed: self.not_original,
            headers: self.headers.into_iter().map(|(name, value)| Header::new(name, value)).collect(),
            body: BASE64_STANDARD.decode(self.body_base64).ok(),
            message: self.queue_message,
            ..Capture::default()
        }
    }
}

fn body_of(capture: &Capture) -> &[u8] {
    capture.body.as_deref().unwrap_or_default()
}

/// The headers to send a capture with: those that were kept, can stand in a request, and are about the request itself.
pub fn request_headers(capture: &Capture) -> Vec<(&str, &str)> {
    let is_decoded = str::from_utf8(body_of(capture)).is_ok();
    let goes = |(name, value): &(&str, &str)| {
        let lower = name.to_ascii_lowercase();
        let is_of_the_hop = OF_THE_HOP.contains(&lower.as_str())
            || lower.starts_with("x-forwarded-")
            || (is_decoded && lower == "content-encoding");
        let is_name = name.starts_with(|first: char| first.is_ascii_alphanumeric())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
        is_name && !is_of_the_hop && !value.contains(|letter: char| letter.is_control() && letter != '\t')
    };
    let kept = capture.headers.iter().filter_map(|header| Some((header.name.as_str(), header.value.as_deref()?)));
    let default_type =
        headers::find(&capture.headers, "content-type").is_none().then_some(("Content-Type", "application/json"));
    kept.filter(goes).chain(default_type).collect()
}

/// The path and query that a capture came to, unless the path held a token, which was not kept.
pub fn request_path(capture: &Capture) -> Option<(&str, String)> {
    let url = capture.url.as_deref()?;
    let url = url.split_once("://").map_or(Some(url), |(_, rest)| rest.get(rest.find('/')?..))?;
    let (path, query) = url.split_once('?').unwrap_or((url, ""));
    let query: Vec<_> = query.split('&').filter(|pair| !pair.is_empty() && !pair.contains(DROPPED)).collect();
    (path.starts_with('/') && !path.contains(DROPPED)).then(|| (path, query.join("&")))
}

/// A command for a POSIX shell that posts the exact bytes. They travel in base64, so none of them means anything to it.
pub fn curl(capture: &Capture, url: &str) -> String {
    let quote = |text: &str| shlex::try_quote(text).unwrap_or_default().into_owned();
    let mut command =
        format!("base64 -d <<'END_OF_BODY' | curl --globoff --include --data-binary @- --url {}", quote(url));
    for (name, value) in request_headers(capture) {
        // curl takes a colon and nothing after it to mean that the header is to be left out.
        let header =
            if value.trim().is_empty() { format!("{name};") } else { format!("{name}: {}", value.replace('\t', " ")) };
        command += &format!(" \\\n  -H {}", quote(&header));
    }
    for line in body_of(capture).chunks(57) {
        command += &format!("\n{}", BASE64_STANDARD.encode(line));
    }
    command + "\nEND_OF_BODY\n"
}

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
pub struct SqsEntry {
    pub id: String,
    pub message_body: String,
    #[serde(skip_serializing_if = "Vec::is_empty", serialize_with = "by_name")]
    pub message_attributes: Vec<Attribute>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message_group_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message_deduplication_id: Option<String>,
}

fn by_name<S: serde::Serializer>(attributes: &[Attribute], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(attributes.iter().map(|Attribute { name, data_type, value }| {
        let field = if data_type.starts_with("Binary") { "BinaryValue" } else { "StringValue" };
        (name, BTreeMap::from([("DataType", data_type), (field, value)]))
    }))
}

impl SqsEntry {
    /// What counts towards SQS's limit.
    pub fn weight(&self) -> usize {
        let attributes =
            self.message_attributes.iter().map(|one| one.name.len() + one.data_type.len() + one.value.len());
        self.message_body.len() + attributes.sum::<usize>()
    }
}

fn is_refused_by_sqs(letter: char) -> bool {
    matches!(letter, '\0'..='\u{8}' | '\u{b}' | '\u{c}' | '\u{e}'..='\u{1f}' | '\u{fffe}' | '\u{ffff}')
}

/// What BullMQ's `addBulk` takes.
#[derive(Serialize)]
pub struct BullJob {
    pub name: String,
    pub data: Box<RawValue>,
    pub opts: BTreeMap<String, serde_json::Value>,
}

impl From<Capture> for Parcel {
    /// For a request, which needs no key.
    fn from(capture: Capture) -> Self {
        Self { key: String::new(), subject: String::new(), capture }
    }
}

impl Parcel {
    /// The message that it came in, if it is to go back in that.
    fn original(&self, packing: Packing) -> Option<&Message> {
        self.capture.message.as_deref().filter(|_| packing == Packing::Original)
    }

    fn as_record(&self) -> String {
        let headers: BTreeMap<_, _> = request_headers(&self.capture)
            .into_iter()
            .map(|(name, value)| (name.to_ascii_lowercase(), value))
            .collect();
        let body = body_of(&self.capture);
        let record = match str::from_utf8(body).ok().filter(|text| !text.contains(['\u{fffe}', '\u{ffff}'])) {
            Some(text) => serde_json::json!({ "headers": headers, "body": text }),
            None => serde_json::json!({ "headers": headers, "body_base64": BASE64_STANDARD.encode(body) }),
        };
        record.to_string()
    }

    /// Without `fifo`, it is for the kind of queue that it came from. It fails with why SQS would refuse it.
    pub fn as_sqs(&self, packing: Packing, fifo: Option<bool>) -> Result<SqsEntry, String> {
        let (group, was_fifo) = match self.capture.message.as_deref() {
            Some(Message { from: Queue::Sqs { group, fifo, .. }, .. }) => (group.clone(), *fifo),
            _ => (None, false),
        };
        let (message_body, message_attributes) = match self.original(packing) {
            Some(Message { from: Queue::Sqs { attributes, .. }, text, .. }) => (text.clone(), attributes.clone()),
            _ if packing == Packing::Attributes => {
                let shopify = self.capture.headers.iter().filter(|header| header.shopify_name().is_some());
                let attribute = |header: &Header| {
                    let value = header.value.clone().filter(|value| !value.is_empty())?;
                    Some(Attribute { name: header.name.clone(), data_type: "String".into(), value })
                };
                let body = str::from_utf8(body_of(&self.capture)).map_err(|_| "its body is not UTF-8")?;
                (body.to_owned(), shopify.filter_map(attribute).collect())
            }
            _ => (self.as_record(), Vec::new()),
        };
        let fifo = fifo.unwrap_or(was_fifo);
        let entry = SqsEntry {
            id: self.key.clone(),
            message_body,
            message_attributes,
            message_group_id: fifo.then(|| group.unwrap_or_else(|| Digest::of(self.subject.as_bytes()).short())),
            message_deduplication_id: fifo.then(|| self.key.clone()),
        };
        if entry.weight() > SQS_BYTES {
            Err("it is over the 1 MiB that an SQS message holds".into())
        } else if entry.message_attributes.len() > SQS_ATTRIBUTES {
            Err(format!("it needs more than the {SQS_ATTRIBUTES} attributes that an SQS message has"))
        } else if entry.message_body.is_empty() || entry.message_body.contains(is_refused_by_sqs) {
            Err("its body is empty or has a control character, which SQS refuses".into())
        } else {
            Ok(entry)
        }
    }

    /// A new job. It has an id of its own, since BullMQ silently ignores one that it already has.
    pub fn as_job(&self, packing: Packing) -> Result<BullJob, String> {
        let (name, data, options) = match self.original(packing) {
            Some(Message { from: Queue::Bullmq { name, options, .. }, text, .. }) => {
                (name.clone(), text.clone(), options.as_str())
            }
            _ if packing == Packing::Attributes => return Err("a BullMQ job has no attributes".into()),
            _ => ("webhook".into(), self.as_record(), "{}"),
        };
        let options = Fields::parse(options).unwrap_or_default();
        let kept = |name: &&str| Some(((*name).to_owned(), serde_json::from_str(options.get(name)?.raw()).ok()?));
        let opts = JOB_OPTIONS.iter().filter_map(kept).chain([("jobId".into(), self.key.clone().into())]).collect();
        Ok(BullJob { name, data: RawValue::from_string(data).map_err(|_| "its job's data is not JSON")?, opts })
    }
}
