//! Reads from a body what its rule asks for: the object, its parent, its version and its name.

use serde::Serialize;
use ts_rs::TS;

use crate::{
    envelope::Envelope,
    json::Fields,
    rules::{Kind, Rule, snake_case},
    time::Timestamp,
};

crate::words! {
    /// How far a body could be read.
    Payload {
        Read = 1 "read",
        /// Not looked into, for want of a rule or of the bytes.
        Unread = 2 "unread",
        Xml = 3 "xml",
        Empty = 4 "empty",
        NotUtf8 = 5 "not_utf8",
        Truncated = 6 "truncated",
        Unparsable = 7 "unparsable",
        NotAnObject = 8 "not_an_object",
        NoIdentity = 9 "no_identity",
    }
}

/// An object within one shop.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, TS)]
pub struct ObjectRef {
    #[serde(rename = "type")]
    pub kind: String,
    /// Opaque. The parts of a composite identity are joined by `:`.
    pub id: String,
}

impl ObjectRef {
    /// The type in words: "draft order".
    pub fn noun(&self) -> String {
        snake_case(&self.kind).replace('_', " ")
    }
}

#[derive(Debug)]
pub struct Reading {
    pub object: ObjectRef,
    pub parent: Option<ObjectRef>,
    pub kind: Kind,
    pub version: Option<Timestamp>,
    pub label: Option<String>,
}

const LABEL_LIMIT: usize = 80;

pub fn open<'a>(body: &'a [u8], envelope: &Envelope) -> Result<Fields<'a>, Payload> {
    let text = str::from_utf8(body).map_err(|_| Payload::NotUtf8)?.trim_ascii_start();
    let said_to_be_xml = envelope.content_type.is_some_and(|kind| kind.to_ascii_lowercase().contains("xml"));
    if text.is_empty() {
        Err(Payload::Empty)
    } else if text.starts_with("<?xml") || (said_to_be_xml && text.starts_with('<')) {
        Err(Payload::Xml)
    } else {
        Fields::parse(text).map_err(|error| match error.classify() {
            serde_json::error::Category::Eof => Payload::Truncated,
            serde_json::error::Category::Data => Payload::NotAnObject,
            _ => Payload::Unparsable,
        })
    }
}

/// `own` is what the delivery is recorded as when it has no usable identity: a fact of its own.
pub fn read(fields: &Fields, rule: &Rule, shop: &str, own: impl FnOnce() -> ObjectRef) -> Result<Reading, Payload> {
    let parent = rule.parent.as_ref().and_then(|parent| {
        let id = bare_id(&fields.text(&parent.id)?, |kind| snake_case(kind) == parent.object).to_owned();
        Some(ObjectRef { kind: parent.object.clone(), id })
    });
    let label = rule.label.as_ref().and_then(|path| Some(fields.text(path)?.chars().take(LABEL_LIMIT).collect()));
    match identify(fields, rule, shop) {
        Some(object) => {
            let version = rule.version.as_ref().and_then(|path| Timestamp::parse(&fields.text(path)?));
            Ok(Reading { object, parent, kind: rule.kind, version, label })
        }
        None if rule.object.is_none() || rule.optional_identity => {
            Ok(Reading { object: own(), parent, kind: Kind::Fact, version: None, label })
        }
        None => Err(Payload::NoIdentity),
    }
}

fn identify(fields: &Fields, rule: &Rule, shop: &str) -> Option<ObjectRef> {
    let kind = rule.object.clone()?;
    let part = |path: &String| {
        let text = if path == "@shop" { shop.into() } else { fields.text(path)? };
        let id = bare_id(&text, |kind| rule.gid.as_deref() == Some(kind));
        Some(if rule.identity.len() > 1 { id.replace('%', "%25").replace(':', "%3A") } else { id.to_owned() })
    };
    Some(ObjectRef { kind, id: rule.identity.iter().map(part).collect::<Option<Vec<_>>>()?.join(":") })
}

/// The type and the id of `gid://shopify/Order/123`.
pub fn split_gid(gid: &str) -> Option<(&str, &str)> {
    gid.strip_prefix("gid://shopify/")?.split_once('/')
}

fn bare_id(id: &str, is_own_type: impl Fn(&str) -> bool) -> &str {
    split_gid(id).filter(|(kind, bare)| !bare.is_empty() && is_own_type(kind)).map_or(id, |(_, bare)| bare)
}
