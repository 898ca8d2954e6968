//! Replaces text word by word, and keeps how it was written: each escape, each character's width, and the punctuation.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Personal, Span, scan};
use crate::{digest::Digest, envelope::shop_handle, signature::Keyring};

/// These name goods, which an app looks up, so they stay unless they hold a word of someone's name.
const CATALOGUE: &[&str] = &["sku", "handle"];
const MARKUP: &[&str] = &["<![CDATA[", "&amp;", "&lt;", "&gt;", "&quot;", "&apos;"];
const EXAMPLE_LIMIT: usize = 60;

/// What is left as it is. Tokens and links never are.
#[derive(Clone, Debug, Default, Deserialize, TS)]
pub struct Masking {
    pub keep_personal: bool,
    pub keep_shop: bool,
    /// By name or by dotted path.
    pub keep_fields: Vec<String>,
}

/// What became of one field's text.
#[derive(Clone, Debug, Serialize, TS)]
pub struct Masked {
    pub field: String,
    /// Absent when it was kept.
    pub kind: Option<Personal>,
    pub values: u64,
    /// As it is saved.
    pub example: String,
}

pub struct Masker {
    /// Whoever has the fixtures does not have this, so no guess at a value can be checked.
    salt: Digest,
    masking: Masking,
    /// Whose secrets are masked wherever they are quoted.
    keys: Keyring,
    words: HashMap<String, Vec<char>>,
    taken: HashSet<Vec<char>>,
    names: HashSet<String>,
    fields: BTreeMap<(String, Option<Personal>), (u64, String)>,
}

/// One character as it was written. A byte that is not UTF-8 stands for a letter, since it may be one in Latin-1.
struct Unit<'a> {
    raw: &'a [u8],
    letter: char,
}

fn units(mut raw: &[u8]) -> Vec<Unit<'_>> {
    let code =
        |escape: &[u8]| u16::from_str_radix(str::from_utf8(escape.strip_prefix(b"\\u")?.get(..4)?).ok()?, 16).ok();
    let mut units = Vec::with_capacity(raw.len());
    while !raw.is_empty() {
        let first = raw[..raw.len().min(4)].utf8_chunks().next().and_then(|chunk| chunk.valid().chars().next());
        let (letter, length) = match (code(raw), first) {
            (Some(unit), _) => {
                let letter = char::decode_utf16([unit].into_iter().chain(code(&raw[6..]))).next().and_then(Result::ok);
                (letter.unwrap_or(' '), 6 * letter.map_or(1, char::len_utf16))
            }
            (_, Some('\\')) if raw.get(1).is_some_and(|next| b"\"\\/bfnrt".contains(next)) => (' ', 2),
            (_, Some('&' | '<')) => {
                (' ', MARKUP.iter().find(|markup| raw.starts_with(markup.as_bytes())).map_or(1, |markup| markup.len()))
            }
            (_, Some(letter)) => (letter, letter.len_utf8()),
            (_, None) => ('é', 1),
        };
        units.push(Unit { raw: &raw[..length], letter });
        raw = &raw[length..];
    }
    units
}

impl Unit<'_> {
    fn write(&self, new: char, out: &mut Vec<u8>) {
        let upper =
            new.to_uppercase().next().filter(|upper| self.letter.is_uppercase() && upper.len_utf8() == new.len_utf8());
        let new = upper.unwrap_or(new);
        if self.raw.starts_with(b"\\u") {
            let is_upper = self.raw.iter().any(u8::is_ascii_uppercase);
            for unit in new.encode_utf16(&mut [0; 2]) {
                out.extend(if is_upper { format!("\\u{unit:04X}") } else { format!("\\u{unit:04x}") }.bytes());
            }
        } else if self.raw.len() < self.letter.len_utf8() {
            out.push(new as u8);
        } else {
            out.extend(new.encode_utf8(&mut [0; 4]).bytes());
        }
    }
}

/// A character of the same kind and width. Letters alternate, so that a word can be said.
fn stand_in(letter: char, place: usize, chance: u8) -> char {
    let pick = |pool: &str| pool.chars().nth(usize::from(chance) % pool.chars().count()).unwrap_or(letter);
    match (letter, letter.len_utf8()) {
        ('0'..='9', _) if place == 0 => pick("123456789"),
        ('0'..='9', _) => pick("0123456789"),
        (_, 1) if place.is_multiple_of(2) => pick("bcdfghjklmnprstvwz"),
        (_, 1) => pick("aeiouy"),
        (..='ÿ', _) => pick("âãäåçèéêëìîñòóôõöùúûü"),
        (_, 2) => pick("бвгджзиклмнпфцчшэюя"),
        (_, 3) => pick("山川田中木林森火水金土日月石花竹雨空"),
        _ => pick("𠀋𠮷𡈽𡌛𡑮𡢽𠮟𡚴"),
    }
}

impl Masker {
    pub fn new(salt: Digest, masking: Masking, keys: Keyring) -> Self {
        let (words, taken, names, fields) = Default::default();
        Self { salt, masking, keys, words, taken, names, fields }
    }

    /// Notes the names in a body. Call it for all of a set's bodies before any is masked.
    pub fn learn(&mut self, body: &[u8]) {
        scan(body, |span| {
            let (kind, text) = (span.kind(), span.text.split('@').next().unwrap_or_default());
            // A metaobject's handle is made from one of its fields.
            let is_field = kind == Some(Personal::Note) && span.path.contains(&"fields");
            if is_field || matches!(kind, Some(Personal::Name | Personal::Email | Personal::Phone)) {
                self.names
                    .extend(words_of(text).filter(|word| kind == Some(Personal::Name) || word.chars().count() > 2));
            }
        });
    }

    /// The same for the same word in any case, and where it can be, no other word's.
    fn word(&mut self, word: &[Unit]) -> &[char] {
        let lower = |unit: &Unit| {
            unit.letter
                .to_lowercase()
                .next()
                .filter(|lower| lower.len_utf8() == unit.letter.len_utf8())
                .unwrap_or(unit.letter)
        };
        let original: Vec<_> = word.iter().map(lower).collect();
        self.words.entry(original.iter().collect()).or_insert_with_key(|text| {
            let seed = Digest::of_parts([&self.salt.0[..], text.as_bytes()]);
            let draw = |round: usize| -> Vec<char> {
                let chances = (0usize..)
                    .flat_map(|block| Digest::of_parts([&seed.0[..], &round.to_le_bytes(), &block.to_le_bytes()]).0);
                original
                    .iter()
                    .enumerate()
                    .zip(chances)
                    .map(|((place, letter), chance)| stand_in(*letter, place, chance))
                    .collect()
            };
            let is_free = |round, new: &Vec<char>| {
                round > 20 || !(self.taken.contains(new) || self.names.contains(&String::from_iter(new)))
            };
            let new =
                (0..).map(|round| (round, draw(round))).find(|(round, new)| *new != original && is_free(*round, new));
            let new = new.unwrap_or_default().1;
            self.taken.insert(new.clone());
            new
        })
    }

    fn scramble(&mut self, raw: &[u8], out: &mut Vec<u8>) {
        for run in units(raw).chunk_by(|a, b| a.letter.is_alphanumeric() == b.letter.is_alphanumeric()) {
            if run[0].letter.is_alphanumeric() {
                run.iter().zip(self.word(run)).for_each(|(unit, new)| unit.write(*new, out));
            } else {
                run.iter().for_each(|unit| out.extend_from_slice(unit.raw));
            }
        }
    }

    pub fn text(&mut self, text: &str) -> String {
        let mut out = Vec::new();
        self.scramble(text.as_bytes(), &mut out);
        String::from_utf8_lossy(&out).into_owned()
    }

    pub fn shop(&mut self, shop: &str) -> String {
        match shop_handle(&crate::envelope::normalise_shop(shop)) {
            _ if self.masking.keep_shop => shop.into(),
            Some(handle) => {
                format!("test-{}.myshopify.com", &Digest::of_parts([&self.salt.0[..], handle.as_bytes()]).short()[..6])
            }
            None => self.text(shop),
        }
    }

    /// An address or a link ends up under `.example`, so that no app under test can reach anyone through it.
    fn write(&mut self, kind: Personal, span: &Span, raw: &[u8], out: &mut Vec<u8>) {
        let host = match kind {
            Personal::Email => raw.iter().rposition(|byte| *byte == b'@').map(|at| (0, at + 1)),
            Personal::Link if raw.starts_with(b"http") => {
                let start = raw.iter().position(|byte| *byte == b':').map_or(0, |colon| colon + 1);
                raw[start..].iter().position(|byte| !b"\\/".contains(byte)).map(|slashes| (start, start + slashes))
            }
            _ => None,
        };
        if kind == Personal::Shop {
            out.extend(self.shop(&span.text).bytes());
        } else if kind == Personal::Device && span.text.parse::<std::net::IpAddr>().is_ok() {
            out.extend(format!("203.0.113.{}", Digest::of_parts([&self.salt.0[..], raw]).0[0] / 2 + 1).bytes());
        } else if let Some((scheme, start)) = host {
            let ends_host = |at: &usize| b"/?#:".contains(&raw[*at]) || raw[*at..].starts_with(b"\\/");
            let end = (start..raw.len()).find(ends_host).unwrap_or(raw.len());
            let last_dot = raw[start..end].iter().rposition(|byte| *byte == b'.').map_or(end, |dot| start + dot);
            out.extend_from_slice(&raw[..scheme]);
            self.scramble(&raw[scheme..last_dot], out);
            out.extend_from_slice(b".example");
            self.scramble(&raw[end..], out);
        } else if span.is_number {
            let (digits, exponent) =
                raw.split_at(raw.iter().position(|byte| b"eE".contains(byte)).unwrap_or(raw.len()));
            self.scramble(digits, out);
            out.extend_from_slice(exponent);
        } else {
            self.scramble(raw, out);
        }
    }

    fn kind_to_mask(&self, span: &Span, field: &str) -> Option<Personal> {
        let name = span.path.last().copied().unwrap_or_default();
        let is_named = !span.is_number && words_of(&span.text).any(|word| self.names.contains(&word));
        match span.kind() {
            Some(Personal::Token | Personal::Link) => span.kind(),
            Some(Personal::Shop) => span.kind().filter(|_| !self.masking.keep_shop),
            _ if crate::scrub::text(&span.text) != span.text || self.keys.is_quoted_in(&span.text) => {
                Some(Personal::Token)
            }
            _ if self.masking.keep_personal
                || self.masking.keep_fields.iter().any(|kept| kept == name || kept == field) =>
            {
                None
            }
            Some(Personal::Text) if CATALOGUE.contains(&name) && !is_named => None,
            None if is_named && (field == "name" || name.ends_with("reason")) => Some(Personal::Name),
            kind => kind,
        }
    }

    /// With `counted`, what it does goes in [`Self::report`].
    pub fn body(&mut self, body: &[u8], counted: bool) -> Vec<u8> {
        let (mut out, mut done) = (Vec::with_capacity(body.len()), 0);
        scan(body, |span| {
            let (field, raw) = (span.path.join("."), &body[span.range.clone()]);
            let kind = self.kind_to_mask(&span, &field);
            out.extend_from_slice(&body[std::mem::replace(&mut done, span.range.end)..span.range.start]);
            let start = out.len();
            match kind {
                Some(kind) => self.write(kind, &span, raw, &mut out),
                None => out.extend_from_slice(raw),
            }
            if counted && (kind.is_some() || span.kind().is_some()) {
                let example = || (0, String::from_utf8_lossy(&out[start..]).chars().take(EXAMPLE_LIMIT).collect());
                self.fields.entry((field, kind)).or_insert_with(example).0 += 1;
            }
        });
        [&out, &body[done..]].concat()
    }

    /// Each field that was masked, and each whose text was kept though it could be anything.
    pub fn report(self) -> Vec<Masked> {
        let line = |((field, kind), (values, example)): ((String, _), _)| Masked {
            field: if field.is_empty() { "(outside any field)".into() } else { field },
            kind,
            values,
            example,
        };
        let mut lines: Vec<_> = self.fields.into_iter().map(line).collect();
        lines.sort_by_key(|line| line.kind);
        lines
    }
}

fn words_of(text: &str) -> impl Iterator<Item = String> {
    super::words_in(text).filter(|word| word.chars().count() > 1)
}
