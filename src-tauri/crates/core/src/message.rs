//! The queue message that a delivery came in, kept so that a requeue gives the consumer what it expects.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::{
    json::{DEPTH_LIMIT, Fields, Json},
    scrub::{self, DROPPED},
    time::Timestamp,
    wrapping,
};

const CREDENTIAL_ENDINGS: &[&str] = &["token", "secret", "password", "apikey", "authorization", "cookie"];
/// A shorter value would be found in other text by chance.
const SHORTEST_SOUGHT: usize = 8;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Message {
    pub from: Queue,
    /// An SQS message's body, or a job's data.
    pub text: String,
    /// Credentials in it were replaced.
    pub redacted: bool,
}

/// It is stored by the place of each variant, so a new one goes last.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Queue {
    Sqs {
        attributes: Vec<Attribute>,
        group: Option<String>,
        fifo: bool,
    },
    /// `created_at` tells the job from one with the same id in another queue, and `data_digest` from what it has
    /// since been changed to.
    Bullmq {
        id: String,
        name: String,
        options: String,
        created_at: Option<String>,
        failed_at: Option<Timestamp>,
        data_digest: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attribute {
    pub name: String,
    pub data_type: String,
    /// In base64, if the type is binary.
    pub value: String,
}

/// What must not be stored with a message, and the body, which is never touched.
pub struct Credentials<'a> {
    pub body: &'a [u8],
    /// The names of the headers whose values are withheld.
    pub names: Vec<&'a str>,
    pub values: Vec<&'a str>,
}

/// A credential lies in a wrapping that cannot be written again as it was.
struct Wrapped;

impl Message {
    pub fn failed_at(&self) -> Option<Timestamp> {
        if let Queue::Bullmq { failed_at, .. } = self.from { failed_at } else { None }
    }

    /// Nothing if the credentials cannot be taken out of it.
    pub fn without(mut self, credentials: &Credentials) -> Option<Self> {
        if let Some(text) = credentials.text(&self.text, 0).ok()? {
            (self.text, self.redacted) = (text, true);
        }
        if let Queue::Sqs { attributes, .. } = &mut self.from {
            let count = attributes.len();
            attributes
                .retain(|one| !is_credential(&one.name) && matches!(credentials.tokens(&one.value), Cow::Borrowed(_)));
            self.redacted |= attributes.len() < count;
        }
        Some(self)
    }
}

/// The same for a job's data however it is spaced.
pub fn data_digest(data: &str) -> String {
    crate::digest::Digest::of(Json::parse(data).map_or(data.into(), Json::compact).as_bytes()).to_string()
}

fn is_credential(name: &str) -> bool {
    let name = name.to_ascii_lowercase().replace(['-', '_'], "");
    CREDENTIAL_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// Each of these gives the text without credentials, or nothing if it had none.
impl Credentials<'_> {
    fn is_in_body(&self, text: &str) -> bool {
        str::from_utf8(self.body).is_ok_and(|body| body.contains(text))
    }

    fn tokens<'t>(&self, text: &'t str) -> Cow<'t, str> {
        match scrub::text(text) {
            Cow::Owned(scrubbed) if scrubbed != text && !self.is_in_body(text) => Cow::Owned(scrubbed),
            _ => Cow::Borrowed(text),
        }
    }

    fn text(&self, text: &str, depth: usize) -> Result<Option<String>, Wrapped> {
        if text.as_bytes() == self.body {
            return Ok(None);
        }
        if let Some(value) = Json::parse(text).filter(|value| value.scalar().is_none()) {
            return self.value(value, depth + 1);
        }
        if let Some(inner) = wrapping::from_base64(text.as_bytes()).filter(|_| depth < DEPTH_LIMIT) {
            let inner = wrapping::from_gzip(&inner).unwrap_or(inner);
            if inner != self.body && self.text(&String::from_utf8_lossy(&inner), depth + 1)?.is_some() {
                return Err(Wrapped);
            }
        }
        let body = str::from_utf8(self.body).ok().filter(|body| !body.is_empty());
        let (head, tail) = text.split_at(body.and_then(|body| text.find(body)).unwrap_or(text.len()));
        let mut kept = self.tokens(head).into_owned();
        for value in self.values.iter().filter(|value| value.len() >= SHORTEST_SOUGHT) {
            kept = kept.replace(value, DROPPED);
        }
        Ok((kept != head).then(|| kept + tail))
    }

    fn value(&self, value: Json, depth: usize) -> Result<Option<String>, Wrapped> {
        if depth > DEPTH_LIMIT {
            return Err(Wrapped);
        }
        let (mut parts, mut changed) = (Vec::new(), false);
        let mut take = |lead: String, old: Json, new: Option<String>| {
            changed |= new.is_some();
            parts.push(lead + new.as_deref().unwrap_or(old.raw()));
        };
        if let Some(fields) = value.fields().filter(|fields| !self.is_parsed_body(fields)) {
            for (name, member) in fields.0 {
                let is_withheld = self.names.iter().any(|header| header.eq_ignore_ascii_case(&name));
                let is_secret = |text: Cow<str>| is_credential(&name) && text != DROPPED && !self.is_in_body(&text);
                let new = match member.string() {
                    Some(text) if (is_withheld && text != DROPPED) || is_secret(text.clone()) => Some(quoted(DROPPED)),
                    _ => self.value(member, depth + 1)?,
                };
                take(quoted(&name) + ":", member, new);
            }
            Ok(changed.then(|| format!("{{{}}}", parts.join(","))))
        } else if let Some(items) = value.items() {
            for item in items {
                take(String::new(), item, self.value(item, depth + 1)?);
            }
            Ok(changed.then(|| format!("[{}]", parts.join(","))))
        } else {
            let new = value.string().map(|text| self.text(&text, depth)).transpose()?;
            Ok(new.flatten().map(|text| quoted(&text)))
        }
    }

    fn is_parsed_body(&self, fields: &Fields) -> bool {
        let has = |name: &str| fields.get(name).is_some();
        Fields::of_body(self.body)
            .is_some_and(|body| body.0.len() == fields.0.len() && body.0.iter().all(|(name, _)| has(name)))
    }
}
