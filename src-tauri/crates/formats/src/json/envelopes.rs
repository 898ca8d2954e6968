//! One reader for each envelope. Each gives nothing for a value that is not of its form.

use std::borrow::Cow;

use hookproof_core::{
    capture::Channel,
    envelope::Envelope,
    headers::Header,
    json::{Fields, Json},
    message::{Attribute, Message, Queue, data_digest},
    wrapping,
};
use serde::Deserialize;

use super::{Around, read_headers};
use crate::{
    Entry,
    entry::{is_webhook, time},
};

fn headers_at(fields: &Fields, paths: &str) -> Vec<Header> {
    fields.at(paths).and_then(read_headers).unwrap_or_default()
}

fn attribute(attributes: &[Header], names: &[&str]) -> Option<String> {
    names.iter().find_map(|name| hookproof_core::headers::find(attributes, name)).map(String::from)
}

/// A message is a body if its attributes are a webhook's headers, unless they only route a further envelope.
fn message(around: Around, attributes: Vec<Header>, content: Vec<u8>, out: &mut Vec<Entry>) {
    let before = out.len();
    if Envelope::read(&attributes).signatures.is_empty() {
        around.bytes(&content, out);
    }
    if is_webhook(&attributes) && out[before..].iter().all(|entry| !matches!(entry, Entry::Delivery(_))) {
        out.truncate(before);
        around.deliver(attributes, content, out);
    }
}

/// Read in one pass, since a body full of escapes is slow to step over at each level.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct HarRequest<'a> {
    #[serde(borrow)]
    headers: Option<Json<'a>>,
    url: Option<Json<'a>>,
    post_data: Option<HarBody>,
}

#[derive(Deserialize)]
struct HarBody {
    text: Option<String>,
    encoding: Option<String>,
}

impl HarBody {
    fn bytes(self) -> Option<Vec<u8>> {
        let text = self.text?.into_bytes();
        if self.encoding.is_some_and(|name| !name.is_empty()) { wrapping::from_base64(&text) } else { Some(text) }
    }
}

pub(super) fn har(fields: &Fields, around: &Around, out: &mut Vec<Entry>) -> Option<()> {
    let raw = fields.get("startedDateTime").and(fields.at("request"))?.raw();
    let request: HarRequest = match serde_json::from_str(raw.starts_with('{').then_some(raw)?) {
        Ok(request) => request,
        Err(error) => {
            let is_lost = is_webhook(&headers_at(fields, "request.headers"));
            out.push(if is_lost {
                Entry::Rejected(format!("the HAR entry's request cannot be read: {error}"))
            } else {
                Entry::Ignored
            });
            return Some(());
        }
    };
    let headers = request.headers.and_then(read_headers).unwrap_or_default();
    if !is_webhook(&headers) {
        out.push(Entry::Ignored);
        return Some(());
    }
    let mut around =
        around.inside(Some("HAR")).timed(fields, "startedDateTime", out).answered(fields, "response.status");
    around.capture.url = request.url.and_then(Json::string).filter(|url| !url.is_empty()).map(String::from);
    match request.post_data.and_then(HarBody::bytes) {
        Some(body) => around.deliver(headers, body, out),
        None => out.push(Entry::Rejected("the HAR entry was saved without its body".into())),
    }
    Some(())
}

pub(super) fn ngrok(fields: &Fields, around: &Around, out: &mut Vec<Entry>) -> Option<()> {
    let raw = wrapping::from_base64(fields.text("request.raw")?.as_bytes())?;
    around
        .inside(Some("ngrok"))
        .named(fields, "id")
        .timed(fields, "start", out)
        .answered(fields, "response.status_code")
        .bytes(&raw, out);
    Some(())
}

pub(super) fn sqs(fields: &Fields, around: &Around, out: &mut Vec<Entry>) -> Option<()> {
    let body = fields
        .at("MessageId|messageId|ReceiptHandle|receiptHandle|MD5OfBody")
        .filter(|_| fields.get("headers").is_none())
        .and(fields.at("Body|body"))?
        .string()?;
    let system = fields.at("Attributes|attributes").and_then(|system| system.fields()).unwrap_or_default();
    let attributes = headers_at(fields, "MessageAttributes|messageAttributes");
    let source = system.text("DeadLetterQueueSourceArn").map(|arn| format!("dead-lettered from {arn}"));
    let mut around =
        around.inside_queue("SQS", &system, &["DeadLetterQueueSourceArn", "MessageGroupId", "MessageDeduplicationId"]);
    around
        .capture
        .envelope
        .last_mut()?
        .fields
        .extend(fields.at("eventSourceARN").map(|arn| ("eventSourceARN".into(), arn.compact())));
    let around = (around.named(fields, "MessageId|messageId").timed(&system, "SentTimestamp", out))
        .tried(&system, "ApproximateReceiveCount")
        .failed(attribute(&attributes, &["ErrorMessage", "ERROR_MESSAGE"]).or(source));
    let (before, typed) = (out.len(), fields.at("MessageAttributes|messageAttributes").and_then(Json::fields));
    message(around, attributes, body.as_bytes().into(), out);
    let from = Queue::Sqs {
        attributes: typed.unwrap_or_default().0.into_iter().filter_map(sqs_attribute).collect(),
        group: system.text("MessageGroupId").map(String::from),
        fifo: system.get("MessageDeduplicationId").is_some(),
    };
    keep_message(from, body.into(), &mut out[before..]);
    Some(())
}

fn sqs_attribute((name, value): (Cow<str>, Json)) -> Option<Attribute> {
    let fields = value.fields()?;
    let value = fields.text("StringValue|stringValue|BinaryValue|binaryValue")?.into();
    Some(Attribute { name: name.into(), data_type: fields.text("DataType|dataType")?.into(), value })
}

/// A message that holds several deliveries is not kept, since requeuing it for one would requeue them all.
fn keep_message(from: Queue, text: String, found: &mut [Entry]) {
    let is_alone = found.iter().filter(|entry| matches!(entry, Entry::Delivery(_) | Entry::Rejected(_))).count() == 1;
    let mut message = is_alone.then(|| Box::new(Message { from, text, redacted: false }));
    for entry in found {
        if let Entry::Delivery(found) = entry {
            found.capture.message = message.take();
        }
    }
}

pub(super) fn sns(fields: &Fields, around: &Around, out: &mut Vec<Entry>) -> Option<()> {
    let body = fields.at("TopicArn|MessageId").and(fields.at("Message"))?.string()?;
    let around = around.inside_queue("SNS", fields, &["TopicArn", "Subject"]).named(fields, "MessageId").timed(
        fields,
        "Timestamp",
        out,
    );
    message(around, headers_at(fields, "MessageAttributes"), body.into_owned().into(), out);
    Some(())
}

pub(super) fn eventbridge(fields: &Fields, around: &Around, out: &mut Vec<Entry>) -> Option<()> {
    let detail = fields.get("detail-type").and(fields.at("detail"))?;
    let kept = ["version", "id", "detail-type", "source", "account", "time", "region", "resources"];
    let mut around = around.inside_queue("EventBridge", fields, &kept).named(fields, "id").timed(fields, "time", out);
    match (headers_at(fields, "detail.metadata"), fields.at("detail.payload")) {
        (headers, Some(payload)) if is_webhook(&headers) => {
            (around.capture.channel, around.capture.parsed) = (Some(Channel::EventBridge), true);
            around.deliver(headers, payload.raw().into(), out);
        }
        _ => around.value(detail, out),
    }
    Some(())
}

/// A push, a pulled message with its `ackId`, or a message alone.
pub(super) fn pubsub(outer: &Fields, around: &Around, out: &mut Vec<Entry>) -> Option<()> {
    let inner = outer.get("message").and_then(|message| message.fields());
    let fields = inner.as_ref().unwrap_or(outer);
    let data = fields.at("attributes|publishTime|publish_time").and(fields.at("data"))?.string()?;
    let attributes = headers_at(fields, "attributes");
    let source = attribute(&attributes, &["CloudPubSubDeadLetterSourceSubscription"])
        .map(|name| format!("dead-lettered from {name}"));
    let mut around = (around.inside_queue("Pub/Sub", outer, &["subscription", "message.orderingKey"]))
        .named(fields, "messageId|message_id")
        .timed(fields, "publishTime|publish_time", out)
        .tried(outer, "deliveryAttempt")
        .failed(source);
    around.capture.channel = Some(Channel::PubSub);
    message(around, attributes, wrapping::from_base64(data.as_bytes()).unwrap_or_else(|| data.as_bytes().into()), out);
    Some(())
}

/// A job as its API gives it, or as its hash in Redis does, where every value is text.
pub(super) fn bullmq(fields: &Fields, around: &Around, out: &mut Vec<Entry>) -> Option<()> {
    let data = fields.at("attemptsMade|atm|failedReason|opts").and(fields.at("data"))?;
    // A job that fails and then succeeds keeps its old reason, so only a return value tells.
    let returned = fields.at("returnvalue").is_some_and(|value| value.raw() != "\"null\"");
    let error = fields.text("failedReason").filter(|_| !returned).map(String::from);
    let mut around = around.inside_queue("BullMQ", fields, &["name", "opts", "queueQualifiedName"]);
    around.capture.succeeded = error.is_none() && fields.at("finishedOn").is_some();
    let as_text = |value: Json| value.string().map_or_else(|| value.raw().to_owned(), String::from);
    let from = Queue::Bullmq {
        id: fields.text("id").unwrap_or_default().into(),
        name: fields.text("name").unwrap_or_default().into(),
        options: fields.at("opts").map_or("{}".into(), as_text),
        created_at: fields.text("timestamp").map(String::from),
        failed_at: fields.text("finishedOn").and_then(|at| time(&at)).map(|(at, _)| at),
        data_digest: data_digest(&as_text(data)),
    };
    let before = out.len();
    around
        .named(fields, "id")
        .timed(fields, "timestamp", out)
        .tried(fields, "attemptsMade|atm")
        .failed(error)
        .value(data, out);
    keep_message(from, as_text(data), &mut out[before..]);
    Some(())
}
