//! What can happen to a body, a digest or a key. A new cause is one entry here, and a test.
//!
//! An entry can say how an app does the damage, how to repair it, or both. Where two entries give the same bytes,
//! the earlier one names the cause.

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode;

use super::{
    Cause::{self, *},
    characters, numbers,
    rewrite::{self, Layout, Numbers, Order, Style},
    search::{Subject, Variants},
};
use crate::{json::Json, wrapping};

pub enum Act {
    Nothing,
    One(fn(&[u8]) -> Option<Vec<u8>>),
    Several(for<'a> fn(&'a Subject<'a>) -> Variants<'a>),
    /// Parses the JSON, and writes it again.
    Rewrite(Style),
    /// Too many to build on, so they come last.
    Guesses(fn(&[u8]) -> Variants<'_>),
}

pub struct Step {
    pub cause: Cause,
    pub says: &'static str,
    pub damage: Act,
    pub repair: Act,
}

impl std::fmt::Debug for Step {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.says)
    }
}

impl Act {
    pub fn apply<'a>(&self, subject: &'a Subject<'a>) -> Variants<'a> {
        match self {
            Self::Nothing | Self::Guesses(_) => Box::new(std::iter::empty()),
            Self::One(act) => Box::new(act(subject.bytes).into_iter()),
            Self::Several(act) => act(subject),
            Self::Rewrite(style) => Box::new(subject.tree().map(|tree| tree.write(style, None)).into_iter()),
        }
    }
}

impl Step {
    /// An app makes each kind of mistake once, and has nothing left to spoil once it hashes a placeholder.
    pub fn can_follow(&self, recipe: &[&Step]) -> bool {
        recipe.iter().all(|earlier| earlier.cause != self.cause && self.cause != Placeholder)
    }
}

use Act::{Guesses, Nothing, One, Rewrite, Several};

const fn both(cause: Cause, says: &'static str, damage: Act, repair: Act) -> Step {
    Step { cause, says, damage, repair }
}

const fn damage(cause: Cause, says: &'static str, damage: Act) -> Step {
    both(cause, says, damage, Nothing)
}

const fn repair(cause: Cause, says: &'static str, repair: Act) -> Step {
    both(cause, says, Nothing, repair)
}

const fn runtime(says: &'static str, style: Style) -> Step {
    damage(Reserialized, says, Rewrite(style))
}

fn joined(parts: &[&[u8]]) -> Option<Vec<u8>> {
    Some(parts.concat())
}

fn replaced(bytes: &[u8], from: &str, to: &str) -> Option<Vec<u8>> {
    Some(str::from_utf8(bytes).ok()?.replace(from, to).into())
}

fn between<'a>(bytes: &'a [u8], start: &str, end: &str) -> Option<&'a [u8]> {
    bytes.strip_prefix(start.as_bytes())?.strip_suffix(end.as_bytes())
}

/// Space around a wrapping is a fault of its own, so an unwrapping that would forgive it does not.
fn bare(bytes: &[u8]) -> Option<&[u8]> {
    (bytes.trim_ascii().len() == bytes.len()).then_some(bytes)
}

fn unquoted(bytes: &[u8]) -> Option<Vec<u8>> {
    ["\"", "'", "`"].iter().find_map(|quote| between(bytes, quote, quote)).or(between(bytes, "“", "”")).map(Vec::from)
}

fn from_json_string(bytes: &[u8]) -> Option<Vec<u8>> {
    let text = str::from_utf8(bare(bytes)?).ok()?;
    let quoted = if text.starts_with("{\\") { &format!("\"{text}\"") } else { text };
    Some(Json::parse(quoted).filter(|_| quoted.starts_with('"'))?.string()?.into_owned().into())
}

fn from_python_bytes(bytes: &[u8]) -> Option<Vec<u8>> {
    let (value, length) = wrapping::from_literal(bytes.strip_prefix(b"b")?, true)?;
    (length + 1 == bytes.len()).then_some(value)
}

fn from_escaped(bytes: &[u8]) -> Option<Vec<u8>> {
    let is_escaped = bytes.starts_with(b"{\"") && bytes.windows(2).any(|pair| pair == br"\\" || pair == br"\x");
    let quoted = [b"`", &replaced(bytes, "`", r"\`").filter(|_| is_escaped)?[..], b"`"].concat();
    Some(wrapping::from_literal(&quoted, true)?.0)
}

fn to_python_bytes(bytes: &[u8]) -> Option<Vec<u8>> {
    let quote = if bytes.contains(&b'\'') && !bytes.contains(&b'"') { b'"' } else { b'\'' };
    let mut text = vec![b'b', quote];
    for byte in bytes {
        if b"'\"".contains(byte) && *byte != quote { text.push(*byte) } else { text.extend(byte.escape_ascii()) }
    }
    joined(&[&text, &[quote]])
}

fn to_node_buffer(bytes: &[u8]) -> Option<Vec<u8>> {
    joined(&[br#"{"type":"Buffer","data":"#, &serde_json::to_vec(bytes).ok()?, b"}"])
}

const BOM: &[u8] = "\u{feff}".as_bytes();
const PLAIN: Style = Style::PLAIN;
const JAVASCRIPT: Style = Style { numbers: Numbers::Doubles, order: Order::IndexesFirst, ..PLAIN };
const PYTHON: Style = Style { layout: Layout::Spaced, ascii: true, numbers: Numbers::Floats, ..PLAIN };
const PHP: Style = Style {
    slashes: true,
    ascii: true,
    escaped: "\u{2028}\u{2029}",
    numbers: Numbers::Php,
    no_empty_objects: true,
    ..PLAIN
};
const GO: Style = Style { escaped: rewrite::HTML, numbers: Numbers::Doubles, order: Order::Sorted, ..PLAIN };
const GSON: Style = Style { escaped: "<>&='\u{2028}\u{2029}", no_nulls: true, ..PLAIN };
const JQ: Style =
    Style { layout: Layout::Indented(2), escaped: "\u{7f}", numbers: Numbers::Doubles, final_newline: true, ..PLAIN };

#[rustfmt::skip]
pub const BODY: &[Step] = &[
    both(Whitespace, "A byte order mark was put before the body.", One(|body| joined(&[BOM, body])), One(|body| body.strip_prefix(BOM).map(Vec::from))),
    damage(Whitespace, "A line feed was added at the end.", One(|body| joined(&[body, b"\n"]))),
    damage(Whitespace, "A carriage return and a line feed were added at the end.", One(|body| joined(&[body, b"\r\n"]))),
    damage(Whitespace, "A space was added at the end.", One(|body| joined(&[body, b" "]))),
    repair(Whitespace, "Space or a line end was added around the body.", One(|body| Some(body.trim_ascii().into()))),
    both(Whitespace, "Line feeds became CRLF.", One(|body| replaced(body, "\n", "\r\n")), One(|body| replaced(body, "\r\n", "\n"))),
    both(Whitespace, "CRLF became line feeds.", One(|body| replaced(body, "\r\n", "\n")), Guesses(|body| Box::new(replaced(body, "\n", "\r\n").into_iter()))),
    both(Whitespace, "The line end after the body was trimmed.", One(|body| Some(body.trim_ascii().into())), Guesses(|body| Box::new([&b"\n"[..], b"\r\n"].into_iter().map(move |end| [body, end].concat())))),

    both(Wrapped, "The body was left in base64.", One(|body| Some(BASE64_STANDARD.encode(body).into())), One(|body| wrapping::from_base64(bare(body)?))),
    both(Wrapped, "The body was left in hex.", One(|body| Some(hex::encode(body).into())), One(wrapping::from_hex)),
    repair(Wrapped, "The body was left compressed with gzip.", One(wrapping::from_gzip)),
    both(Wrapped, "The body was left as a JSON string.", One(|body| serde_json::to_vec(str::from_utf8(body).ok()?).ok()), One(from_json_string)),
    both(Wrapped, "The body was left as a Node Buffer in print.", One(to_node_buffer), One(|body| wrapping::from_node_buffer(bare(body)?))),
    both(Wrapped, "The body was left as Python's b'…' text.", One(to_python_bytes), One(from_python_bytes)),
    both(Wrapped, "The body was left in HTTP's chunk framing.", One(|body| joined(&[format!("{:x}\r\n", body.len()).as_bytes(), body, b"\r\n0\r\n\r\n"])), One(|body| Some(wrapping::from_chunks(body)?.0))),
    repair(Wrapped, "Its backslashes were escaped once more, as by Apache's log or Postgres's COPY.", One(from_escaped)),
    repair(Wrapped, "The body was left percent-encoded.", One(|body| body.starts_with(b"%").then(|| percent_decode(body).collect()))),

    both(Charset, "Its UTF-8 was read as Latin-1.", One(characters::misread_as_latin1), One(characters::to_latin1_exactly)),
    both(Charset, "Its UTF-8 was read as Windows-1252.", Several(characters::misread_as_1252), Several(characters::undo_1252)),
    both(Charset, "It was encoded as Latin-1 or Windows-1252.", Several(characters::to_single_bytes), One(characters::from_single_bytes)),
    both(Charset, "It was encoded as UTF-16.", Several(characters::to_utf16), One(characters::from_utf16)),
    damage(Charset, "It was forced into ASCII, which lost its other characters.", Several(characters::to_ascii)),

    runtime("JavaScript's JSON.stringify wrote it again.", JAVASCRIPT),
    runtime("JavaScript's JSON.stringify wrote it again, indented by 2.", Style { layout: Layout::Indented(2), ..JAVASCRIPT }),
    runtime("JavaScript's JSON.stringify wrote it again, indented by 4.", Style { layout: Layout::Indented(4), ..JAVASCRIPT }),
    runtime("Python's json.dumps wrote it again.", PYTHON),
    runtime("Python's json.dumps wrote it again, with compact separators.", Style { layout: Layout::Compact, ..PYTHON }),
    runtime("Python's json.dumps wrote it again, with ensure_ascii=False.", Style { ascii: false, ..PYTHON }),
    runtime("Python's json.dumps wrote it again, compact and with ensure_ascii=False.", Style { layout: Layout::Compact, ascii: false, ..PYTHON }),
    runtime("Python's json.dumps wrote it again, indented by 2.", Style { layout: Layout::Indented(2), ..PYTHON }),
    runtime("Python's json.dumps wrote it again, indented by 4.", Style { layout: Layout::Indented(4), ..PYTHON }),
    runtime("Python's json.dumps wrote it again, indented by 2 and with ensure_ascii=False.", Style { layout: Layout::Indented(2), ascii: false, ..PYTHON }),
    runtime("Python's json.dumps wrote it again, indented by 4 and with ensure_ascii=False.", Style { layout: Layout::Indented(4), ascii: false, ..PYTHON }),
    runtime("Python's json.dumps wrote it again, indented by 2 and with sorted keys.", Style { layout: Layout::Indented(2), order: Order::Sorted, ..PYTHON }),
    runtime("Python's json.dumps wrote it again, indented by 4 and with sorted keys.", Style { layout: Layout::Indented(4), order: Order::Sorted, ..PYTHON }),
    runtime("Python's json.dumps wrote it again, with sorted keys and ensure_ascii=False.", Style { ascii: false, order: Order::Sorted, ..PYTHON }),
    runtime("Python's json.dumps wrote it again, compact, with sorted keys and ensure_ascii=False.", Style { layout: Layout::Compact, ascii: false, order: Order::Sorted, ..PYTHON }),
    runtime("Python's json.dumps wrote it again, with sorted keys.", Style { order: Order::Sorted, ..PYTHON }),
    runtime("Python's json.dumps wrote it again, compact and with sorted keys.", Style { layout: Layout::Compact, order: Order::Sorted, ..PYTHON }),
    runtime("PHP's json_encode wrote it again.", PHP),
    runtime("PHP's json_encode wrote it again, from objects.", Style { no_empty_objects: false, ..PHP }),
    runtime("PHP's json_encode wrote it again, pretty-printed.", Style { layout: Layout::Indented(4), ..PHP }),
    runtime("PHP's json_encode wrote it again, pretty-printed from objects.", Style { layout: Layout::Indented(4), no_empty_objects: false, ..PHP }),
    runtime("PHP's json_encode wrote it again, with unescaped slashes.", Style { slashes: false, ..PHP }),
    runtime("PHP's json_encode wrote it again, with unescaped Unicode.", Style { ascii: false, ..PHP }),
    runtime("PHP's json_encode wrote it again, with unescaped slashes and Unicode.", Style { slashes: false, ascii: false, ..PHP }),
    runtime("PHP's json_encode wrote it again, pretty-printed with unescaped slashes.", Style { layout: Layout::Indented(4), slashes: false, ..PHP }),
    runtime("PHP's json_encode wrote it again, pretty-printed with unescaped slashes and Unicode.", Style { layout: Layout::Indented(4), slashes: false, ascii: false, ..PHP }),
    runtime("PHP's json_encode wrote it again, from objects, with unescaped slashes and Unicode.", Style { no_empty_objects: false, slashes: false, ascii: false, ..PHP }),
    runtime("Ruby's JSON.generate wrote it again.", Style { numbers: Numbers::Floats, ..PLAIN }),
    runtime("Ruby's JSON.pretty_generate wrote it again.", Style { layout: Layout::Indented(2), numbers: Numbers::Floats, ..PLAIN }),
    runtime("Ruby's JSON.pretty_generate wrote it again, before json 2.8.", Style { layout: Layout::Indented(2), numbers: Numbers::Floats, open_empties: true, ..PLAIN }),
    runtime("Rails's to_json wrote it again.", Style { escaped: rewrite::HTML, numbers: Numbers::Floats, ..PLAIN }),
    runtime("Go's json.Marshal wrote it again, from a map.", GO),
    runtime("Go's json.MarshalIndent wrote it again, from a map.", Style { layout: Layout::Indented(2), ..GO }),
    runtime("Go's json.Encoder wrote it again, from a map.", Style { final_newline: true, ..GO }),
    runtime("Go's json.Marshal wrote it again, from a map with UseNumber.", Style { numbers: Numbers::Kept, ..GO }),
    runtime("Java's Jackson wrote it again.", Style { numbers: Numbers::Java, upper_hex: true, ..PLAIN }),
    runtime("Java's Gson wrote it again, from a tree.", GSON),
    runtime("Java's Gson wrote it again, from a map.", Style { numbers: Numbers::JavaDoubles, ..GSON }),
    runtime("Java's Gson wrote it again, with its nulls.", Style { no_nulls: false, ..GSON }),
    runtime("Java's Gson wrote it again, by toString.", Style { escaped: "\u{2028}\u{2029}", ..PLAIN }),
    runtime("jq wrote it again.", JQ),
    runtime("jq 1.7 or later wrote it again.", Style { numbers: Numbers::Kept, ..JQ }),
    runtime("jq -S wrote it again.", Style { order: Order::Sorted, ..JQ }),
    runtime("jq -c wrote it again.", Style { layout: Layout::Compact, ..JQ }),
    runtime("Postgres wrote it again, from jsonb.", Style { layout: Layout::Spaced, order: Order::ByLength, ..PLAIN }),
    repair(Reserialized, "The JSON was parsed and written again, with other escapes or spacing.", Several(rewrite::as_senders_write)),
    repair(Reserialized, "The parsed body was printed by Python, Ruby or Node, in that language's notation.", One(rewrite::from_notation)),
    repair(Reserialized, "Its keys were put in another order. A verified delivery of this topic gave the right one.", Several(rewrite::in_known_order)),
    repair(Reserialized, "Ids above 2^53 were rounded. The GIDs beside them gave the lost digits.", One(numbers::ids_from_gids)),
    repair(Reserialized, "Whole decimals, such as 1.0, lost their fraction.", One(numbers::usual_decimals)),
    repair(Reserialized, "Empty objects became [], as in PHP.", One(numbers::usual_objects)),
    repair(Reserialized, "Ids above 2^53 were rounded. A search found the lost digits.", Guesses(numbers::guess_ids)),
    repair(Reserialized, "Whole decimals lost their fraction, or empty objects became []. A search found which.", Guesses(numbers::guess_shapes)),

    damage(Placeholder, "It hashed an empty body: something had read the request already.", One(|_| joined(&[]))),
    damage(Placeholder, "It hashed the text [object Object]: the parsed body, made a string.", One(|_| joined(&[b"[object Object]"]))),
    damage(Placeholder, "It hashed {}: what a body parser leaves when it has not run.", One(|_| joined(&[b"{}"]))),
    damage(Placeholder, "It hashed a word that stands for a body, such as undefined.", Several(|_| {
        Box::new(["undefined", "null", "None", "Array", "[]", "\"\"", "[object ReadableStream]", "[object Promise]"].into_iter().map(Vec::from))
    })),

    both(SplitCharacter, "A character was split between two chunks, and each was decoded on its own.", Several(characters::split), Guesses(characters::guess_split)),
];

#[rustfmt::skip]
pub const DIGEST: &[Step] = &[
    repair(DigestEncoding, "The digest was written in hex.", One(|text| Some(BASE64_STANDARD.encode(hex::decode(text).ok().filter(|tag| tag.len() == 32)?).into()))),
    repair(DigestEncoding, "The digest was percent-encoded.", One(|text| Some(percent_decode(text).collect()))),
    repair(DigestEncoding, "Each + in the digest became a space.", One(|text| {
        let plussed = replaced(text, " ", "+")?;
        // One at the very start has since been trimmed.
        joined(&[&b"++"[..if text.ends_with(b"=") { 44_usize.saturating_sub(text.len()).min(2) } else { 0 }], &plussed])
    })),
    repair(DigestEncoding, "The digest was written in URL-safe base64.", One(|text| replaced(&replaced(text, "-", "+")?, "_", "/"))),
    repair(DigestEncoding, "The digest lost its = padding.", One(|text| (text.len() == 43).then(|| [text, b"="].concat()))),
    repair(DigestEncoding, "The digest's text was put in base64 once more.", One(|text| wrapping::from_base64(text).filter(|inner| inner.len() >= 43 && inner.is_ascii()))),
    repair(DigestEncoding, "The digest has quotes around it.", One(|text| unquoted(text).or_else(|| from_python_bytes(text)))),
    repair(DigestEncoding, "The digest's slashes were escaped.", One(|text| replaced(text, "\\/", "/"))),
    repair(DigestEncoding, "The digest has a line end after it.", One(|text| Some(text.strip_suffix(b"\\n").unwrap_or(text).trim_ascii().into()))),
    repair(DigestEncoding, "The digest has sha256= before it.", One(|text| text.strip_prefix(b"sha256=").map(Vec::from))),
    repair(DigestEncoding, "The header came twice, and its values were joined.", One(|text| Some(str::from_utf8(text).ok()?.split_once(',')?.0.into()))),
];

#[rustfmt::skip]
pub const KEY: &[Step] = &[
    repair(DirtyKey, "The key has space, a line end or a byte order mark around it.", One(|key| {
        let text = str::from_utf8(key).ok()?;
        Some(text.trim_matches(|letter: char| letter.is_whitespace() || "\u{feff}\u{200b}".contains(letter)).trim_end_matches("\\n").into())
    })),
    repair(DirtyKey, "The key has quotes around it.", One(unquoted)),
    repair(DirtyKey, "The key has its variable's name before it.", One(|key| Some(str::from_utf8(key).ok()?.split_once('=').filter(|(_, rest)| rest.len() > 8)?.1.into()))),
    damage(DirtyKey, "The app's key has a line feed after it.", One(|key| joined(&[key, b"\n"]))),
    damage(DirtyKey, "The app's key has a carriage return after it, as from a .env file saved on Windows.", Several(|key| Box::new([&b"\r"[..], b"\r\n"].into_iter().map(|end| [key.bytes, end].concat())))),
    damage(DirtyKey, "The app's key has a space before or after it.", Several(|key| Box::new([[key.bytes, b" "].concat(), [b" ", key.bytes].concat()].into_iter()))),
    damage(DirtyKey, "The app's key has quotes around it.", Several(|key| Box::new([b"\"", b"'"].into_iter().map(|quote| [quote, key.bytes, quote].concat())))),
    damage(DirtyKey, "The app decodes its key as hex or base64. Shopify uses the text as it is.", Several(|key| Box::new([hex::decode(key.bytes).ok(), wrapping::from_base64(key.bytes)].into_iter().flatten()))),
    damage(DirtyKey, "The app's key lacks its shpss_ prefix, which is part of it.", One(|key| key.strip_prefix(b"shpss_").map(Vec::from))),
];
