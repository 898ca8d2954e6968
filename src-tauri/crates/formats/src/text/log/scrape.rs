//! Finds the headers, bodies and whole records in one statement of a log.

use std::sync::LazyLock;

use hookproof_core::{diagnosis::from_notation, headers::Header, json::Fields, wrapping};
use regex::bytes::Regex;

use crate::{
    Entry,
    entry::{header, lossy, mentions_webhook, pattern},
    json,
    text::http::frame,
};

/// How many brackets deep a body is looked for, which keeps the cost of a statement linear.
const SEARCH_DEPTH: usize = 4;
/// PHP and others open a list, and number its items, before a header's value.
const LIST: &str = r"(?i:array)\s*(?:\(\d*\)?\s*\{?)?|[(\[]|\[?0\]?\s*=>";

static NAME: LazyLock<Regex> = LazyLock::new(|| {
    let name = r"(?:http_)?(?:(?:x[-_])?shopify[-_][a-z0-9_-]+|content[-_](?:type|length)|user[-_]agent)";
    pattern(&format!(r#"(?i)(?:^|[\s'"\[{{(,:])({name})(?:['"\]]*\s*(?:=>|:|=)|['"],)"#))
});
static VALUE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(r#"^(?:\s*(?:{LIST}))*\s*(?:string\(\d+\) )?(?:b?['"])?((?:\\/|[\w+/=.:%-])+)"#))
});
static ONLY_A_LIST: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r"^(?:\s*(?:{LIST}))*\s*$")));
static BODY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"string\((\d+)\) "[{<]|(b?['"`])\s*(?:\{\\?"|\{\\n|<\?xml)|\{\s*(?:["']|[\w$]+: )|<\?xml|<Buffer "#)
});

/// How deep in brackets a value is, outside its strings.
#[derive(Default)]
pub struct Depth(usize);

impl Depth {
    /// Where the outermost bracket closes, if it does in this text. No string goes past a line's end.
    fn close(&mut self, text: &[u8]) -> Option<usize> {
        let (mut quote, mut at) = (None, 0);
        while let Some(byte) = text.get(at) {
            at += 1;
            match (quote, byte) {
                (_, b'\n') => quote = None,
                (Some(_), b'\\') => at += 1,
                (Some(open), _) if open == byte => quote = None,
                (None, b'"' | b'\'' | b'`') => quote = Some(byte),
                (None, b'{' | b'[' | b'(') => self.0 += 1,
                (None, b'}' | b']' | b')') if self.0 <= 1 => {
                    self.0 = 0;
                    return Some(at);
                }
                (None, b'}' | b']' | b')') => self.0 -= 1,
                _ => {}
            }
        }
        None
    }

    /// Takes in a further line, and says whether a value that opened in it or before is still open.
    pub fn stays_open(&mut self, mut line: &[u8]) -> bool {
        while let Some(end) = self.close(line) {
            let Some(next) = memchr::memchr(b'{', &line[end..]) else { return false };
            line = &line[end + next..];
        }
        self.0 > 0
    }
}

pub fn opens_a_list(text: &[u8]) -> bool {
    ONLY_A_LIST.is_match(text)
}

/// The header whose value starts `text`.
pub fn value_of(name: &str, text: &[u8]) -> Option<Header> {
    let value = VALUE.captures(text).filter(|_| !opens_a_list(text))?;
    Some(header(name, lossy(&value[1]).replace("\\/", "/")))
}

/// The headers that text names, and a last name whose value is still to come.
pub fn headers_in(text: &[u8]) -> (Vec<Header>, Option<String>) {
    let (mut headers, mut awaited) = (Vec::new(), None);
    for found in NAME.captures_iter(text) {
        let (name, rest) = (lossy(&found[1]), &text[found.get_match().end()..]);
        headers.extend(value_of(&name, rest));
        awaited = opens_a_list(rest).then_some(name);
    }
    (headers, awaited)
}

/// The entries of each value in the text that is a whole record, as JSON or in a language's own notation.
pub fn records(mut text: &[u8]) -> Vec<Entry> {
    let mut all = Vec::new();
    while let Some(start) = memchr::memchr(b'{', text)
        && let Some(length) = Depth::default().close(&text[start..])
    {
        let value = &text[start..start + length];
        if mentions_webhook(value) {
            let entries = json::entries(from_notation(value).as_deref().unwrap_or(value));
            if entries.iter().any(|entry| matches!(entry, Entry::Delivery(_))) {
                all.extend(entries);
            }
        }
        text = &text[start + length..];
    }
    all
}

pub struct Body {
    pub line: i64,
    /// With the line end that followed it, which a declared length may take in.
    pub bytes: Vec<u8>,
    /// Its length without that.
    pub length: usize,
    /// Printed from a parsed value, in a language's own notation.
    pub parsed: bool,
}

#[derive(Default)]
pub struct Found {
    pub headers: Vec<Header>,
    pub awaited: Option<String>,
    pub bodies: Vec<Body>,
}

pub fn statement(text: &[u8], line: i64) -> Found {
    let (mut found, mut outside) = (Found::default(), Vec::new());
    search(text, line, 0, &mut found.bodies, &mut outside);
    (found.headers, found.awaited) = headers_in(&outside);
    found
}

/// Sorts text into its bodies and the rest, where the headers are.
fn search(mut text: &[u8], line: i64, depth: usize, bodies: &mut Vec<Body>, outside: &mut Vec<u8>) {
    while let Some(opening) = BODY.captures(text).filter(|_| depth < SEARCH_DEPTH) {
        let (before, rest) = text.split_at(opening.get_match().start());
        outside.extend(before);
        let exact = |bytes: Vec<u8>| Body { line, length: bytes.len(), bytes, parsed: false };
        let to_line_end = || frame(rest, None);
        let taken = if let Some(declared) = opening.get(1) {
            let value = &rest[opening[0].len() - 1..];
            let value =
                lossy(declared.as_bytes()).parse().ok().and_then(|length: usize| value.get(..length)).unwrap_or(value);
            bodies.push(exact(value.to_vec()));
            opening[0].len() - 1 + value.len()
        } else if opening.get(2).is_some() {
            let (bytes, length) = literals(rest).unwrap_or_else(|| (to_line_end().to_vec(), rest.len()));
            if mentions_webhook(&bytes) {
                outside.extend(bytes)
            } else {
                bodies.push(exact(bytes))
            }
            length
        } else if rest.starts_with(b"<") {
            bodies.push(exact(wrapping::from_node_buffer(to_line_end()).unwrap_or_else(|| to_line_end().to_vec())));
            rest.len()
        } else {
            let value = Depth::default().close(rest).map_or_else(to_line_end, |end| &rest[..end]);
            let parsed = Fields::of_body(value).is_none() && !value.starts_with(b"{\"")
                || value.windows(3).take(64).any(|arrow| arrow == b"\"=>");
            if mentions_webhook(value) || holds_a_body(value) {
                outside.push(b'{');
                search(&value[1..], line, depth + 1, bodies, outside);
            } else if !(depth > 0 && parsed) {
                let space = rest[value.len()..].iter().take(2).take_while(|byte| b"\r\n".contains(byte)).count();
                bodies.push(Body {
                    line,
                    bytes: rest[..value.len() + space].to_vec(),
                    length: value.len(),
                    parsed: parsed && Fields::of_body(value).is_none(),
                });
            }
            value.len()
        };
        text = &rest[taken.max(1)..];
    }
    outside.extend(text);
}

/// Whether a value is a logger's context around a body, such as `{"rawBody": "…"}`, and no payload itself.
fn holds_a_body(value: &[u8]) -> bool {
    static CONTEXT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?i)(?:body|payload)['"]?\s*(?::|=>)\s*(?:b?['"`]\s*)?\{"#));
    static PAYLOAD: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^\{\s*['"]?(?:id|admin_graphql_api_id|topic)\b"#));
    !PAYLOAD.is_match(value) && CONTEXT.is_match(&value[..value.len().min(512)])
}

/// A string literal, and any that Python's pprint or Node's inspect go on with; and their length.
fn literals(text: &[u8]) -> Option<(Vec<u8>, usize)> {
    static NEXT: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^(?: \+)?\r?\n\s+(b?['"`])"#));
    let (mut value, mut at) = (Vec::new(), 0);
    loop {
        let is_bytes = text[at] == b'b';
        let literal = &text[at + usize::from(is_bytes)..];
        let (part, length) = wrapping::from_literal(literal, is_bytes || literal.starts_with(b"\""))?;
        value.extend(part);
        at += usize::from(is_bytes) + length;
        match NEXT.captures(&text[at..]).and_then(|next| next.get(1)) {
            Some(next) => at += next.start(),
            None => return Some((value, at)),
        }
    }
}
