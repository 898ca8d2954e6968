//! Finds the deliveries in a JSON value. Envelopes nest, so each reader peels one and hands on what is inside.

mod envelopes;
mod request;
pub mod split;

use hookproof_core::{
    capture::{Capture, Layer},
    json::{Fields, Json},
    wrapping,
};
pub use request::{is_native, read_headers};

use crate::{
    Entry,
    entry::{ASSUMED_UTC, mentions_webhook, time},
    text::{http, looks_like_json},
};

const CUT_OFF: &str = "the record ends in the middle of its JSON";
const NESTING_LIMIT: usize = 12;

/// What the envelopes around a value have said of the delivery in it.
#[derive(Clone, Default)]
struct Around {
    capture: Capture,
    forms: Vec<&'static str>,
    depth: usize,
}

/// Takes a value apart if it is of this reader's form.
type Reader = fn(&Fields, &Around, &mut Vec<Entry>) -> Option<()>;

const READERS: &[Reader] = &[
    envelopes::har,
    envelopes::ngrok,
    envelopes::sqs,
    envelopes::sns,
    envelopes::eventbridge,
    envelopes::pubsub,
    envelopes::bullmq,
    request::read,
];

/// The entries in one or more JSON values, which is never none.
pub fn entries(text: &[u8]) -> Vec<Entry> {
    let text = match str::from_utf8(text) {
        Ok(text) => text,
        Err(_) if !mentions_webhook(text) => return vec![Entry::Ignored],
        Err(error) => {
            let byte = error.valid_up_to() + 1;
            return vec![Entry::Rejected(format!(
                "byte {byte} is not UTF-8; a body that is not text goes in `body_base64`"
            ))];
        }
    };
    let (mut out, around) = (Vec::new(), Around::default());
    match Fields::parse(text) {
        Ok(fields) => around.object(&fields, &mut out),
        Err(_) => {
            for value in serde_json::Deserializer::from_str(text).into_iter::<Json>() {
                match value {
                    Ok(value) => around.value(value, &mut out),
                    Err(error) if error.is_eof() => out.push(Entry::Rejected(CUT_OFF.into())),
                    Err(error) => out.push(Entry::Rejected(format!(
                        "not JSON at line {} of the record, column {}",
                        error.line(),
                        error.column()
                    ))),
                }
            }
        }
    }
    if out.iter().all(|entry| matches!(entry, Entry::Note(_))) { vec![Entry::Ignored] } else { out }
}

impl Around {
    fn inside(&self, form: Option<&'static str>) -> Self {
        let mut inner = Self { depth: self.depth + 1, ..self.clone() };
        inner.forms.extend(form);
        inner
    }

    /// As [`Self::inside`], for a queue's envelope, whose `kept` fields a requeue needs. No other is stored.
    fn inside_queue(&self, form: &'static str, fields: &Fields, kept: &[&str]) -> Self {
        let mut inner = self.inside(Some(form));
        let kept = kept.iter().filter_map(|path| Some(((*path).to_owned(), fields.at(path)?.compact())));
        inner.capture.envelope.push(Layer { form: form.into(), fields: kept.collect() });
        inner
    }

    /// The outermost envelope names the record, since that is what its source knows it by.
    fn named(mut self, fields: &Fields, paths: &str) -> Self {
        self.capture.reference = self.capture.reference.or_else(|| fields.text(paths).map(String::from));
        self
    }

    /// The innermost time is the nearest to the receipt.
    fn timed(mut self, fields: &Fields, paths: &str, out: &mut Vec<Entry>) -> Self {
        if let Some((time, assumed)) = paths.split('|').find_map(|path| time(&fields.text(path)?)) {
            self.capture.received_at = Some(time);
            out.extend(assumed.then_some(Entry::Note(ASSUMED_UTC)));
        }
        self
    }

    fn failed(mut self, error: Option<String>) -> Self {
        self.capture.error = self.capture.error.or(error);
        self
    }

    fn tried(mut self, fields: &Fields, paths: &str) -> Self {
        self.capture.attempts = self.capture.attempts.or_else(|| fields.text(paths)?.parse().ok());
        self
    }

    fn answered(mut self, fields: &Fields, paths: &str) -> Self {
        let status = || fields.text(paths)?.parse().ok().filter(|status| (200..600).contains(status));
        self.capture.reply_status = self.capture.reply_status.or_else(status);
        self
    }

    fn deliver(self, headers: Vec<hookproof_core::headers::Header>, body: Vec<u8>, out: &mut Vec<Entry>) {
        let forms = if self.forms.is_empty() { vec!["JSON records"] } else { self.forms };
        out.push(Entry::of(Capture { headers, body: Some(body), ..self.capture }, forms));
    }

    fn value(&self, value: Json, out: &mut Vec<Entry>) {
        if self.depth > NESTING_LIMIT {
            let is_lost = mentions_webhook(value.raw().as_bytes());
            out.extend(is_lost.then(|| Entry::Rejected(format!("it is wrapped more than {NESTING_LIMIT} deep"))));
        } else if let Some(fields) = value.fields() {
            self.object(&fields, out);
        } else if let Some(items) = value.items() {
            let inner = self.inside(None);
            items.into_iter().for_each(|item| inner.value(item, out));
        } else if let Some(text) = value.string() {
            self.inside(None).bytes(text.as_bytes(), out);
        }
    }

    fn object(&self, fields: &Fields, out: &mut Vec<Entry>) {
        if READERS.iter().all(|reader| reader(fields, self, out).is_none()) {
            let mut inner = None;
            for (_, value) in fields.0.iter().filter(|(_, value)| value.raw().len() > 24) {
                if !value.raw().starts_with('"') || mentions_webhook(value.raw().as_bytes()) {
                    inner.get_or_insert_with(|| request::described(self.inside(None), fields, out)).value(*value, out);
                }
            }
        }
    }

    /// What an envelope carried: JSON, an HTTP request, or either in base64 or gzip.
    fn bytes(&self, bytes: &[u8], out: &mut Vec<Entry>) {
        if looks_like_json(bytes) {
            match str::from_utf8(bytes).ok().and_then(Json::parse) {
                Some(value) => self.value(value, out),
                None => out.extend(
                    mentions_webhook(bytes).then(|| Entry::Rejected("the message inside is not whole JSON".into())),
                ),
            }
        } else if let Some((request, _)) = http::parse(bytes) {
            let mut inner = self.clone();
            inner.capture.url = request.url;
            inner.deliver(request.headers, request.body.unwrap_or_default(), out);
        } else if self.depth <= NESTING_LIMIT
            && let Some(inner) = wrapping::from_base64(bytes).or_else(|| wrapping::from_gzip(bytes))
        {
            self.inside(None).bytes(&inner, out);
        }
    }
}
