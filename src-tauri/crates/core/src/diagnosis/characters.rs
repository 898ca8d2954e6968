//! Damage to characters, and its repair.

use encoding_rs::{UTF_16BE, UTF_16LE, WINDOWS_1252};

use super::search::{Subject, Variants, patched, picks};

const LOST: &str = "\u{fffd}";
/// The bytes that Windows-1252 leaves undefined, which some decoders replace.
const UNDEFINED: [char; 5] = ['\u{81}', '\u{8d}', '\u{8f}', '\u{90}', '\u{9d}'];

fn beyond_ascii(bytes: &[u8]) -> Option<&str> {
    str::from_utf8(bytes).ok().filter(|text| !text.is_ascii())
}

pub fn misread_as_latin1(bytes: &[u8]) -> Option<Vec<u8>> {
    Some(encoding_rs::mem::decode_latin1(bytes).into_owned().into())
}

pub fn to_latin1_exactly(bytes: &[u8]) -> Option<Vec<u8>> {
    let latin1: Vec<_> = beyond_ascii(bytes)?.chars().map(|letter| u8::try_from(letter).ok()).collect::<Option<_>>()?;
    str::from_utf8(&latin1).is_ok().then_some(latin1)
}

pub fn misread_as_1252<'a>(subject: &'a Subject) -> Variants<'a> {
    let text = WINDOWS_1252.decode_without_bom_handling(subject.bytes).0;
    Box::new([text.as_bytes().to_vec(), text.replace(UNDEFINED, LOST).into()].into_iter())
}

pub fn undo_1252<'a>(subject: &'a Subject) -> Variants<'a> {
    let Some(text) = beyond_ascii(subject.bytes) else { return Box::new(std::iter::empty()) };
    let lost: Vec<_> = text.match_indices(LOST).map(|(at, _)| at..at + LOST.len()).take(4).collect();
    let undo = move |pick: Vec<usize>| {
        let whole =
            patched(subject.bytes, lost.iter().cloned().zip(pick.iter().map(|one| UNDEFINED[*one].to_string())));
        let (bytes, _, unmappable) = WINDOWS_1252.encode(str::from_utf8(&whole).ok()?);
        (!unmappable && str::from_utf8(&bytes).is_ok()).then(|| bytes.into_owned())
    };
    let places = text.matches(LOST).take(4).count();
    Box::new(picks(if places == 0 { vec![1] } else { vec![UNDEFINED.len(); places] }).filter_map(undo))
}

/// As Python and Java replace what does not fit, as Node cuts it, and in Windows-1252.
pub fn to_single_bytes<'a>(subject: &'a Subject) -> Variants<'a> {
    Box::new(beyond_ascii(subject.bytes).into_iter().flat_map(|text| {
        let in_1252 = |letter: char| match WINDOWS_1252.encode(letter.encode_utf8(&mut [0; 4])) {
            (bytes, _, false) => bytes[0],
            _ => b'?',
        };
        [
            text.chars().map(|letter| u8::try_from(letter).unwrap_or(b'?')).collect(),
            text.encode_utf16().map(|unit| unit as u8).collect(),
            text.chars().map(|letter| if letter.is_ascii() { letter as u8 } else { in_1252(letter) }).collect(),
        ]
    }))
}

pub fn from_single_bytes(bytes: &[u8]) -> Option<Vec<u8>> {
    let is_text = bytes.trim_ascii_start().starts_with(b"{") && !bytes.contains(&0) && str::from_utf8(bytes).is_err();
    is_text.then(|| WINDOWS_1252.decode_without_bom_handling(bytes).0.into_owned().into())
}

/// Little-endian with a byte order mark and without, and big-endian with one, as Java writes it.
pub fn to_utf16<'a>(subject: &'a Subject) -> Variants<'a> {
    Box::new(subject.text().into_iter().flat_map(|text| {
        let marked = || [0xfeff].into_iter().chain(text.encode_utf16());
        let little: Vec<_> = marked().flat_map(u16::to_le_bytes).collect();
        [little[2..].to_vec(), little, marked().flat_map(u16::to_be_bytes).collect()]
    }))
}

pub fn from_utf16(bytes: &[u8]) -> Option<Vec<u8>> {
    let encoding = match bytes {
        [0xff, 0xfe, ..] | [1..=255, 0, ..] => UTF_16LE,
        [0xfe, 0xff, ..] | [0, 1..=255, ..] => UTF_16BE,
        _ => return None,
    };
    let (text, malformed) = encoding.decode_with_bom_removal(bytes);
    (!malformed).then(|| text.into_owned().into())
}

/// A ? for each character, UTF-16 unit or byte; or the characters dropped; or, as in Node, each high bit.
pub fn to_ascii<'a>(subject: &'a Subject) -> Variants<'a> {
    Box::new(beyond_ascii(subject.bytes).into_iter().flat_map(|text| {
        let or_mark = |code: u32| if code < 128 { code as u8 } else { b'?' };
        [
            text.chars().map(|letter| or_mark(letter.into())).collect(),
            text.encode_utf16().map(|unit| or_mark(unit.into())).collect(),
            text.bytes().map(|byte| or_mark(byte.into())).collect(),
            text.bytes().filter(u8::is_ascii).collect(),
            text.bytes().map(|byte| byte & 0x7f).collect(),
        ]
    }))
}

/// Decoded in chunks of each usual size, and then in two parts at each place inside a character.
pub fn split<'a>(subject: &'a Subject) -> Variants<'a> {
    fn decoded<'a>(chunks: impl IntoIterator<Item = &'a [u8]>) -> Vec<u8> {
        chunks.into_iter().map(String::from_utf8_lossy).collect::<String>().into()
    }
    Box::new(beyond_ascii(subject.bytes).into_iter().flat_map(|text| {
        let bytes = text.as_bytes();
        let by_size = (10..=16)
            .map(|power| 1 << power)
            .filter(|size| *size < bytes.len())
            .map(|size| decoded(bytes.chunks(size)));
        by_size.chain(
            (1..bytes.len()).filter(|at| !text.is_char_boundary(*at)).map(|at| decoded([&bytes[..at], &bytes[at..]])),
        )
    }))
}

/// The likeliest first: Western letters, punctuation, emoji, the other two-byte scripts, kana, and then the rest.
const LIKELY: &[std::ops::RangeInclusive<char>] = &[
    '\u{e0}'..='\u{ff}',
    '\u{a0}'..='\u{df}',
    '\u{2010}'..='\u{2027}',
    '\u{100}'..='\u{17f}',
    '\u{2028}'..='\u{27bf}',
    '\u{fe0f}'..='\u{fe0f}',
    '\u{1f1e6}'..='\u{1faff}',
    '\u{180}'..='\u{7ff}',
    '\u{3000}'..='\u{30ff}',
    '\u{4e00}'..='\u{9fff}',
    '\u{ff00}'..='\u{ffef}',
    '\u{800}'..='\u{1fff}',
    '\u{ac00}'..='\u{d7a3}',
];

/// A split character leaves two to four U+FFFD, and never more than it had bytes.
pub fn guess_split(bytes: &[u8]) -> Variants<'_> {
    let is_unwrapped = |text: &&str| text.starts_with(['{', '<']) && !text.starts_with("{\\");
    let Some(text) = beyond_ascii(bytes).filter(is_unwrapped) else { return Box::new(std::iter::empty()) };
    let mut runs: Vec<std::ops::Range<usize>> = Vec::new();
    for (at, _) in text.match_indices(LOST) {
        match runs.last_mut() {
            Some(run) if run.end == at => run.end += LOST.len(),
            _ => runs.push(at..at + LOST.len()),
        }
    }
    runs.retain(|run| (2..=4).contains(&(run.len() / LOST.len())));
    if runs.is_empty() || runs.len() > 8 {
        return Box::new(std::iter::empty());
    }
    let own: std::collections::BTreeSet<_> =
        text.chars().filter(|letter| !letter.is_ascii() && *letter != '\u{fffd}').collect();
    let options_for = |run: &std::ops::Range<usize>| -> Vec<char> {
        let others = LIKELY.iter().cloned().flatten().filter(|letter| !own.contains(letter));
        own.iter().copied().chain(others).filter(|letter| letter.len_utf8() >= run.len() / LOST.len()).collect()
    };
    let options: Vec<_> = runs.iter().map(options_for).collect();
    Box::new(picks(options.iter().map(Vec::len).collect()).map(move |pick| {
        let letters = pick.iter().zip(&options).map(|(one, options)| options[*one].to_string());
        patched(bytes, runs.iter().cloned().zip(letters))
    }))
}
