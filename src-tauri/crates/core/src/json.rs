//! JSON read as spans of its own text, so that no number passes through a float and no key moves.

use std::{borrow::Cow, fmt};

use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{MapAccess, Visitor},
};
use serde_json::value::RawValue;

/// Each level is split from its parent's text when it is needed, so walks stop here to keep their cost linear.
pub const DEPTH_LIMIT: usize = 32;

/// One well-formed value.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(transparent)]
pub struct Json<'a>(#[serde(borrow)] &'a RawValue);

/// An object's members in their written order, repeats included.
#[derive(Debug, Default)]
pub struct Fields<'a>(pub Vec<(Cow<'a, str>, Json<'a>)>);

/// A string that borrows from the input unless it has escapes.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'a> Json<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        serde_json::from_str(text).ok()
    }

    /// The value exactly as it was written.
    pub fn raw(self) -> &'a str {
        self.0.get()
    }

    pub fn is_null(self) -> bool {
        self.raw() == "null"
    }

    pub fn fields(self) -> Option<Fields<'a>> {
        self.raw().starts_with('{').then(|| Fields::parse(self.raw()).ok())?
    }

    pub fn items(self) -> Option<Vec<Json<'a>>> {
        self.raw().starts_with('[').then(|| serde_json::from_str(self.raw()).ok())?
    }

    pub fn string(self) -> Option<Cow<'a, str>> {
        self.raw().starts_with('"').then(|| serde_json::from_str(self.raw()).ok().map(|Text(text)| text))?
    }

    /// A string's text or a number's digits, so that `123` and `"123"` are one id.
    pub fn scalar(self) -> Option<Cow<'a, str>> {
        let is_number = self.raw().starts_with(|first: char| first == '-' || first.is_ascii_digit());
        if is_number { Some(self.raw().into()) } else { self.string() }
    }

    /// Indented for reading, with needless escapes undone and every digit intact.
    pub fn pretty(self) -> String {
        serde_json::to_string_pretty(&Readable(self, 0)).unwrap_or_else(|_| self.raw().to_owned())
    }

    /// As [`Self::pretty`], on one line.
    pub fn compact(self) -> String {
        serde_json::to_string(&Readable(self, 0)).unwrap_or_else(|_| self.raw().to_owned())
    }
}

impl<'a> Fields<'a> {
    pub fn parse(text: &'a str) -> serde_json::Result<Self> {
        serde_json::from_str(text)
    }

    /// The members of a body that is a JSON object.
    pub fn of_body(body: &'a [u8]) -> Option<Self> {
        Self::parse(str::from_utf8(body).ok()?).ok()
    }

    /// The last member of this name, which is the one that most parsers keep.
    pub fn get(&self, name: &str) -> Option<Json<'a>> {
        self.0.iter().rev().find(|(key, _)| key == name).map(|(_, value)| *value)
    }

    /// The value at a dotted path, in which a number picks an array's item. `a|b` tries `a`, then `b`. Null is absent.
    pub fn at(&self, paths: &str) -> Option<Json<'a>> {
        paths.split('|').find_map(|path| {
            let mut steps = path.split('.');
            let first = self.get(steps.next()?)?;
            let found = steps.try_fold(first, |value, step| match step.parse::<usize>() {
                Ok(index) => value.items()?.get(index).copied(),
                Err(_) => value.fields()?.get(step),
            });
            found.filter(|value| !value.is_null())
        })
    }

    /// The string or number at a path, unless it is empty.
    pub fn text(&self, paths: &str) -> Option<Cow<'a, str>> {
        paths.split('|').find_map(|path| self.at(path)?.scalar().filter(|text| !text.is_empty()))
    }
}

impl<'de> Deserialize<'de> for Fields<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Members;

        impl<'de> Visitor<'de> for Members {
            type Value = Fields<'de>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a JSON object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                let mut fields = Vec::with_capacity(16);
                while let Some((Text(name), value)) = map.next_entry()? {
                    fields.push((name, value));
                }
                Ok(Fields(fields))
            }
        }

        deserializer.deserialize_map(Members)
    }
}

/// A value and its depth.
struct Readable<'a>(Json<'a>, usize);

impl Serialize for Readable<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(value, depth) = *self;
        if depth < DEPTH_LIMIT {
            if let Some(Fields(fields)) = value.fields() {
                return serializer.collect_map(fields.iter().map(|(name, value)| (name, Self(*value, depth + 1))));
            } else if let Some(items) = value.items() {
                return serializer.collect_seq(items.into_iter().map(|item| Self(item, depth + 1)));
            } else if let Some(text) = value.string() {
                return serializer.serialize_str(&text);
            }
        }
        value.0.serialize(serializer)
    }
}
