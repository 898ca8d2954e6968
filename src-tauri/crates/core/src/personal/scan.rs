//! Finds each value in a body and the field that it is in. It never fails: what it cannot place is a note.

use std::{borrow::Cow, ops::Range};

use super::{Personal, classify};

pub struct Span<'a> {
    /// Inside its quotes.
    pub range: Range<usize>,
    pub path: &'a [&'a str],
    /// With JSON's escapes undone.
    pub text: Cow<'a, str>,
    pub is_number: bool,
    /// Set for what is not a field's value.
    given: Option<Personal>,
}

impl Span<'_> {
    /// Absent when it is harmless.
    pub fn kind(&self) -> Option<Personal> {
        self.given.or_else(|| classify(self.path, &self.text, self.is_number))
    }
}

fn unescaped(raw: &[u8]) -> Cow<'_, str> {
    let text = String::from_utf8_lossy(raw);
    if !raw.contains(&b'\\') {
        return text;
    }
    serde_json::from_str::<String>(&format!("\"{text}\"")).map_or(text, Cow::from)
}

fn is_field_name(raw: &[u8]) -> bool {
    raw.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_-$".contains(byte))
        && raw.iter().filter(|byte| byte.is_ascii_digit()).count() < 7
}

pub fn scan(body: &[u8], mut visit: impl FnMut(Span)) {
    let start = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body).trim_ascii_start();
    let at = body.len() - start.len();
    match start.first() {
        Some(b'{' | b'[') => json(body, at, &mut visit),
        Some(b'<') => xml(body, at, &mut visit),
        Some(_) => stray(body, at..body.len(), &[], &mut visit),
        None => {}
    }
}

fn other(body: &[u8], range: Range<usize>, path: &[&str], kind: Personal, visit: &mut dyn FnMut(Span)) {
    visit(Span {
        text: String::from_utf8_lossy(&body[range.clone()]),
        range,
        path,
        is_number: false,
        given: Some(kind),
    });
}

fn stray(body: &[u8], range: Range<usize>, path: &[&str], visit: &mut dyn FnMut(Span)) {
    other(body, range, path, Personal::Note, visit);
}

fn value(body: &[u8], range: Range<usize>, path: &[&str], is_number: bool, visit: &mut dyn FnMut(Span)) {
    let text = unescaped(&body[range.clone()]);
    visit(Span { range, path, text, is_number, given: path.is_empty().then_some(Personal::Note) });
}

fn json(body: &[u8], mut at: usize, visit: &mut dyn FnMut(Span)) {
    // For each open bracket: how long the path was, and whether it opened an object.
    let (mut path, mut open, mut awaits_value) = (Vec::new(), Vec::<(usize, bool)>::new(), true);
    while let Some(&byte) = body.get(at) {
        let (start, (depth, in_object)) = (at, open.last().copied().unwrap_or_default());
        at += 1;
        match byte {
            b'{' | b'[' => {
                open.push((path.len(), byte == b'{'));
                awaits_value = byte == b'[';
            }
            b'}' | b']' => _ = open.pop(),
            b',' => {
                path.truncate(depth);
                awaits_value = !in_object;
            }
            b':' => awaits_value = true,
            b'"' => {
                while let Some(&inner) = body.get(at).filter(|inner| **inner != b'"') {
                    at += if inner == b'\\' { 2 } else { 1 };
                }
                let range = start + 1..at.min(body.len());
                at += 1;
                let is_named = body.get(at..).is_some_and(|rest| rest.trim_ascii_start().starts_with(b":"));
                if !in_object || awaits_value {
                    value(body, range, &path, false, visit);
                    awaits_value = !in_object;
                } else if is_named && is_field_name(&body[range.clone()]) {
                    path.truncate(depth);
                    let name = str::from_utf8(&body[range.clone()]).unwrap_or_default();
                    // A buyer can choose these names.
                    if matches!(path.last(), Some(&("properties" | "attributes")))
                        && !["name", "key", "value"].contains(&name)
                    {
                        other(body, range, &path, Personal::Text, visit);
                    }
                    path.push(name);
                } else {
                    path.truncate(depth);
                    stray(body, range, &path, visit);
                    path.push("note");
                }
            }
            _ if byte.is_ascii_whitespace() => {}
            _ => {
                at += body[at..].iter().position(|next| b"{}[],:\"".contains(next)).unwrap_or(body.len() - at);
                let word = body[start..at].trim_ascii_end();
                let is_number = word.iter().all(|byte| byte.is_ascii_digit() || b"+-.eE".contains(byte));
                match word {
                    b"true" | b"false" | b"null" => {}
                    _ if is_number && awaits_value => value(body, start..start + word.len(), &path, true, visit),
                    _ => stray(body, start..start + word.len(), &path, visit),
                }
            }
        }
    }
}

fn xml(body: &[u8], mut at: usize, visit: &mut dyn FnMut(Span)) {
    let mut path = Vec::new();
    while at < body.len() {
        let rest = &body[at..];
        let until = |end: u8| rest.iter().skip(1).position(|byte| *byte == end).map_or(rest.len(), |found| found + 1);
        let is_tag =
            rest[0] == b'<' && rest.get(1).is_some_and(|next| next.is_ascii_alphabetic() || b"/?".contains(next));
        let length = if is_tag { (until(b'>') + 1).min(rest.len()) } else { until(b'<') };
        if !is_tag {
            let text = rest[..length].trim_ascii();
            let start = at + length - rest[..length].trim_ascii_start().len();
            if !matches!(text, b"" | b"true" | b"false") {
                value(body, start..start + text.len(), path.get(1..).unwrap_or_default(), false, visit);
            }
        } else if rest[1] == b'/' {
            path.pop();
        } else {
            let tag = &rest[1..length];
            let name = tag.split(|byte| b" \t\r\n/>".contains(byte)).next().unwrap_or_default();
            let attributes = tag[name.len()..].trim_ascii_start();
            let is_known = |one: &[u8]| one.len() < 3 || one.starts_with(b"type=") || one.starts_with(b"nil=");
            if rest[1] != b'?' && !attributes.split(u8::is_ascii_whitespace).all(is_known) {
                stray(body, at + length - attributes.len()..at + length - 1, &path, visit);
            }
            path.extend((rest[1] != b'?' && !tag.ends_with(b"/>")).then(|| str::from_utf8(name).unwrap_or_default()));
        }
        at += length;
    }
}
