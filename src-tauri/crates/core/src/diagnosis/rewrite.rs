//! Writes JSON byte for byte as other programs do. This imitates their floats; it is never how a payload is read.

use std::{borrow::Cow, collections::HashMap, io::Write};

use super::search::{Subject, Variants};
use crate::json::{DEPTH_LIMIT, Json};

/// What Rails, Go and Shopify escape so that JSON is safe inside HTML.
pub const HTML: &str = "<>&\u{2028}\u{2029}";

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    Compact,
    /// A space after each comma and colon.
    Spaced,
    Indented(usize),
}

#[derive(Clone, Copy)]
pub enum Numbers {
    Kept,
    /// Every number through a double, as JavaScript prints one.
    Doubles,
    /// Integers kept, and decimals through a double that keeps its `.0`.
    Floats,
    /// Integers kept, and decimals through a double that loses its `.0`.
    Php,
    /// Integers kept, and decimals as Java prints a double.
    Java,
    JavaDoubles,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    Kept,
    /// JavaScript moves keys that are array indexes to the front.
    IndexesFirst,
    Sorted,
    /// As Postgres's jsonb.
    ByLength,
}

#[derive(Clone, Copy)]
pub struct Style {
    pub layout: Layout,
    pub numbers: Numbers,
    pub order: Order,
    pub slashes: bool,
    /// Everything beyond ASCII is escaped.
    pub ascii: bool,
    /// Further characters that are written as `\uXXXX`.
    pub escaped: &'static str,
    pub upper_hex: bool,
    pub no_empty_objects: bool,
    /// An empty array or object still takes lines.
    pub open_empties: bool,
    pub no_nulls: bool,
    pub final_newline: bool,
}

impl Style {
    pub const PLAIN: Self = Self {
        layout: Layout::Compact,
        numbers: Numbers::Kept,
        order: Order::Kept,
        slashes: false,
        ascii: false,
        escaped: "",
        upper_hex: false,
        no_empty_objects: false,
        open_empties: false,
        no_nulls: false,
        final_newline: false,
    };
    const LIVE: Self = Self { slashes: true, escaped: HTML, ..Self::PLAIN };
}

/// How Shopify writes live deliveries, how its command line writes samples, and then what test senders might.
const SENDERS: &[Style] = &[
    Style::LIVE,
    Style { layout: Layout::Indented(2), ..Style::PLAIN },
    Style::PLAIN,
    Style { slashes: false, ..Style::LIVE },
    Style { escaped: "", ..Style::LIVE },
    Style { ascii: true, ..Style::LIVE },
    Style { layout: Layout::Spaced, ascii: true, ..Style::PLAIN },
];

pub enum Tree<'a> {
    /// A number, `true`, `false`, `null`, or anything nested too deeply to split.
    Literal(&'a str),
    Text(Cow<'a, str>),
    Array(Vec<Tree<'a>>),
    Object(Vec<(Cow<'a, str>, Tree<'a>)>),
}

impl<'a> Tree<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        Json::parse(text).filter(|json| json.raw().starts_with(['{', '['])).map(|json| Self::of(json, 0))
    }

    fn of(json: Json<'a>, depth: usize) -> Self {
        let inner = |json| Self::of(json, depth + 1);
        if depth >= DEPTH_LIMIT {
            Self::Literal(json.raw())
        } else if let Some(fields) = json.fields() {
            Self::Object(fields.0.into_iter().map(|(name, value)| (name, inner(value))).collect())
        } else if let Some(items) = json.items() {
            Self::Array(items.into_iter().map(inner).collect())
        } else {
            json.string().map_or(Self::Literal(json.raw()), Self::Text)
        }
    }

    pub fn write(&self, style: &Style, known: Option<&KeyOrder>) -> Vec<u8> {
        let mut writer = Writer { style, out: Vec::with_capacity(16 << 10) };
        writer.value(self, known, 0);
        writer.out.extend(style.final_newline.then_some(b'\n'));
        writer.out
    }
}

/// The order of the keys at each place in a topic's payloads.
#[derive(Debug, Default)]
pub struct KeyOrder {
    keys: Vec<String>,
    within: HashMap<String, KeyOrder>,
}

impl KeyOrder {
    const MOST_KEYS: usize = 512;

    pub fn learn(&mut self, body: &[u8]) {
        str::from_utf8(body).ok().and_then(Tree::parse).inspect(|tree| self.learn_from(tree));
    }

    pub fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }

    fn learn_from(&mut self, tree: &Tree) {
        match tree {
            Tree::Array(items) => items.iter().for_each(|item| self.learn_from(item)),
            Tree::Object(members) => {
                let mut next = 0;
                for (name, value) in members.iter().take(Self::MOST_KEYS) {
                    // A key that is new goes after the one that it followed.
                    next = 1 + self.place(name).unwrap_or_else(|| {
                        self.keys.insert(next, name.to_string());
                        next
                    });
                    self.within.entry(name.to_string()).or_default().learn_from(value);
                }
            }
            Tree::Literal(_) | Tree::Text(_) => {}
        }
    }

    fn place(&self, name: &str) -> Option<usize> {
        self.keys.iter().position(|key| key == name)
    }
}

struct Writer<'a> {
    style: &'a Style,
    out: Vec<u8>,
}

impl Writer<'_> {
    fn value(&mut self, tree: &Tree, known: Option<&KeyOrder>, depth: usize) {
        match tree {
            Tree::Literal(text) => self.out.extend_from_slice(number(text, self.style.numbers).as_bytes()),
            Tree::Text(text) => self.text(text),
            Tree::Array(items) => self.list(*b"[]", items, depth, |writer, item| writer.value(item, known, depth + 1)),
            Tree::Object(members) if members.is_empty() && self.style.no_empty_objects => self.out.extend(b"[]"),
            Tree::Object(members) => {
                let is_dropped = |value: &Tree| self.style.no_nulls && matches!(value, Tree::Literal("null"));
                let mut members: Vec<_> = members.iter().filter(|(_, value)| !is_dropped(value)).collect();
                match (known, self.style.order) {
                    (Some(known), _) => members.sort_by_cached_key(|(name, _)| known.place(name).unwrap_or(usize::MAX)),
                    (None, Order::Kept) => {}
                    (None, Order::Sorted) => members.sort_by_key(|(name, _)| name),
                    (None, Order::ByLength) => members.sort_by_key(|(name, _)| (name.len(), name)),
                    (None, Order::IndexesFirst) => {
                        let index = |name: &str| name.parse::<u32>().ok().filter(|index| index.to_string() == name);
                        members.sort_by_cached_key(|(name, _)| index(name).unwrap_or(u32::MAX));
                    }
                }
                self.list(*b"{}", &members, depth, |writer, (name, value)| {
                    writer.text(name);
                    writer.out.extend_from_slice(if writer.style.layout == Layout::Compact { b":" } else { b": " });
                    writer.value(value, known.and_then(|known| known.within.get(name.as_ref())), depth + 1);
                });
            }
        }
    }

    fn list<T>(&mut self, [open, close]: [u8; 2], items: &[T], depth: usize, mut write: impl FnMut(&mut Self, &T)) {
        self.out.push(open);
        for (index, item) in items.iter().enumerate() {
            if index > 0 {
                self.out.extend_from_slice(if self.style.layout == Layout::Spaced { b", " } else { b"," });
            }
            self.new_line(depth + 1);
            write(self, item);
        }
        if items.is_empty() && self.style.open_empties && open == b'[' {
            self.out.push(b'\n');
        }
        if !items.is_empty() || self.style.open_empties {
            self.new_line(depth);
        }
        self.out.push(close);
    }

    fn new_line(&mut self, depth: usize) {
        if let Layout::Indented(width) = self.style.layout {
            self.out.push(b'\n');
            self.out.resize(self.out.len() + width * depth, b' ');
        }
    }

    fn text(&mut self, text: &str) {
        let Style { slashes, ascii, escaped, upper_hex, .. } = *self.style;
        self.out.push(b'"');
        for letter in text.chars() {
            match letter {
                'a'..='z' | 'A'..='Z' | '0'..='9' | '_' | ' ' | '.' | '-' => self.out.push(letter as u8),
                '"' | '\\' => self.out.extend([b'\\', letter as u8]),
                '/' if slashes => self.out.extend(b"\\/"),
                '\u{8}' | '\t' | '\n' | '\u{c}' | '\r' => self.out.extend([b'\\', b"btn fr"[letter as usize - 8]]),
                _ if letter < ' ' || (ascii && !letter.is_ascii()) || escaped.contains(letter) => {
                    for unit in letter.encode_utf16(&mut [0; 2]) {
                        _ = if upper_hex {
                            write!(self.out, "\\u{unit:04X}")
                        } else {
                            write!(self.out, "\\u{unit:04x}")
                        };
                    }
                }
                _ => self.out.extend_from_slice(letter.encode_utf8(&mut [0; 4]).as_bytes()),
            }
        }
        self.out.push(b'"');
    }
}

fn number(text: &str, style: Numbers) -> Cow<'_, str> {
    let is_integer = !text.contains(['.', 'e', 'E']);
    let is_kept = match style {
        Numbers::Kept => true,
        Numbers::Doubles => is_integer && text.len() < 16,
        Numbers::Floats | Numbers::Php | Numbers::Java => is_integer,
        Numbers::JavaDoubles => false,
    };
    let Some(double) = text.parse::<f64>().ok().filter(|double| !is_kept && double.is_finite()) else {
        return text.into();
    };
    let scientific = format!("{double:e}");
    let (digits, exponent) =
        scientific.split_once('e').map_or(("", 0), |(digits, power)| (digits, power.parse().unwrap_or(0)));
    let pointed = |text: &str| if text.contains('.') { text.to_owned() } else { format!("{text}.0") };
    let is_plain = |powers: std::ops::Range<i32>| double == 0.0 || powers.contains(&exponent);
    Cow::Owned(match style {
        Numbers::Doubles if is_plain(-6..21) => double.to_string(),
        Numbers::Php if is_plain(-4..15) => double.to_string(),
        Numbers::Floats if is_plain(-4..16) => pointed(&double.to_string()),
        Numbers::Java | Numbers::JavaDoubles if is_plain(-3..7) => pointed(&double.to_string()),
        Numbers::Java | Numbers::JavaDoubles => format!("{}E{exponent}", pointed(digits)),
        Numbers::Php => format!("{}e{exponent:+}", pointed(digits)),
        Numbers::Floats => format!("{digits}e{exponent:+03}"),
        Numbers::Doubles | Numbers::Kept => format!("{digits}e{exponent:+}"),
    })
}

/// Space around the JSON is a fault of its own, so it must have been repaired first.
fn bare_tree<'a>(subject: &'a Subject<'a>) -> Option<&'a Tree<'a>> {
    (subject.bytes.trim_ascii().len() == subject.bytes.len()).then(|| subject.tree())?
}

pub fn as_senders_write<'a>(subject: &'a Subject<'a>) -> Variants<'a> {
    Box::new(bare_tree(subject).into_iter().flat_map(|tree| SENDERS.iter().map(|style| tree.write(style, None))))
}

pub fn in_known_order<'a>(subject: &'a Subject<'a>) -> Variants<'a> {
    let known = subject.key_order.filter(|known| !known.is_empty());
    Box::new(known.and_then(|known| Some(bare_tree(subject)?.write(&Style::LIVE, Some(known)))).into_iter())
}

/// Whether bytes could be those of a live delivery, by a glance at their spacing and escapes.
pub fn looks_live(bytes: &[u8]) -> bool {
    let strays = |pair: &[u8]| matches!(pair, [b'\n' | b'<' | b'>' | b'&', _]) || (pair[1] == b'/' && pair[0] != b'\\');
    bytes.starts_with(b"{\"")
        && !bytes.windows(2).any(strays)
        && !bytes.windows(3).take(64).any(|three| three == b"\": ")
}

/// Whether an object of some size has its keys in an order that a program gave them.
pub fn has_sorted_keys(bytes: &[u8]) -> bool {
    let fields = crate::json::Fields::of_body(bytes).unwrap_or_default().0;
    fields.len() > 3
        && (fields.is_sorted_by_key(|(name, _)| name) || fields.is_sorted_by_key(|(name, _)| (name.len(), name)))
}

/// JSON for what Python's `repr`, Ruby's `inspect` or Node's `console.log` prints of a parsed body.
pub fn from_notation(text: &[u8]) -> Option<Vec<u8>> {
    if !text.starts_with(b"{") || crate::json::Fields::of_body(text).is_some() {
        return None;
    }
    let (mut json, mut rest, mut is_bytes) = (Vec::new(), text, false);
    while let Some(first) = rest.first() {
        let word = rest.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"_$.+-".contains(byte)).count();
        let (token, after) = rest.split_at(if rest.starts_with(b"=>") { 2 } else { word.max(1) });
        rest = match token {
            b"b" if after.starts_with(b"'") || after.starts_with(b"\"") => {
                is_bytes = true;
                after
            }
            b"'" | b"\"" | b"`" => {
                let (value, length) = crate::wrapping::from_literal(rest, std::mem::take(&mut is_bytes))?;
                let quoted = serde_json::to_vec(str::from_utf8(&value).ok()?).ok()?;
                // A long string is printed in parts, one after another.
                let continues = json.pop_if(|last| *last == b'"').is_some();
                json.extend(&quoted[usize::from(continues)..]);
                &rest[length..]
            }
            b"+" | b"(" | b")" => after,
            _ if word > 0 && after.starts_with(b":") => {
                json.extend([b"\"", token, b"\""].concat());
                after
            }
            _ if first.is_ascii_whitespace() => after,
            _ => {
                let spellings: [(&[u8], &[u8]); 6] = [
                    (b"undefined", b"null"),
                    (b"=>", b":"),
                    (b"None", b"null"),
                    (b"nil", b"null"),
                    (b"True", b"true"),
                    (b"False", b"false"),
                ];
                json.extend(spellings.iter().find(|(theirs, _)| *theirs == token).map_or(token, |(_, ours)| ours));
                after
            }
        };
    }
    Some(Tree::parse(str::from_utf8(&json).ok()?)?.write(&Style::LIVE, None))
}
