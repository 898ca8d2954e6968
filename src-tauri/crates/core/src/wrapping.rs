//! Taking bytes out of the wrappings that transports and loggers put them in. Each is exact, or gives nothing.

use std::io::Read;

use base64::{
    Engine, alphabet,
    engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig},
};

use crate::{capture::BODY_LIMIT, json::Fields};

/// Either alphabet, padded or not, on one line or several.
pub fn from_base64(text: &[u8]) -> Option<Vec<u8>> {
    const CONFIG: GeneralPurposeConfig =
        GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent);
    const ENGINES: [GeneralPurpose; 2] =
        [GeneralPurpose::new(&alphabet::STANDARD, CONFIG), GeneralPurpose::new(&alphabet::URL_SAFE, CONFIG)];
    text.first().filter(|first| first.is_ascii_alphanumeric() || b"+/-_".contains(first))?;
    ENGINES[0].decode(text).ok().or_else(|| {
        let joined: Vec<_> = text.iter().copied().filter(|byte| !b"\r\n".contains(byte)).collect();
        ENGINES.iter().find_map(|engine| engine.decode(&joined).ok())
    })
}

/// Plain hex, or Postgres's `\x…`, or `0x…`.
pub fn from_hex(text: &[u8]) -> Option<Vec<u8>> {
    hex::decode(text.strip_prefix(b"\\x").or(text.strip_prefix(b"0x")).unwrap_or(text)).ok()
}

pub fn from_gzip(bytes: &[u8]) -> Option<Vec<u8>> {
    let mut plain = Vec::new();
    flate2::read::GzDecoder::new(bytes).take(BODY_LIMIT as u64 + 1).read_to_end(&mut plain).ok()?;
    (plain.len() <= BODY_LIMIT).then_some(plain)
}

/// `{"type":"Buffer","data":[…]}`, or a whole `<Buffer 7b 22>`.
pub fn from_node_buffer(text: &[u8]) -> Option<Vec<u8>> {
    if let Some(spaced) = text.strip_prefix(b"<Buffer ").and_then(|rest| rest.strip_suffix(b">")) {
        return hex::decode(spaced.iter().copied().filter(|byte| *byte != b' ').collect::<Vec<_>>()).ok();
    }
    text.windows(8).take(24).any(|window| window == b"\"Buffer\"").then_some(())?;
    serde_json::from_str(Fields::of_body(text).filter(|fields| fields.0.len() == 2)?.get("data")?.raw()).ok()
}

/// The body in HTTP's chunked framing at the start of `framed`, and how many bytes that framing takes.
pub fn from_chunks(framed: &[u8]) -> Option<(Vec<u8>, usize)> {
    let (mut body, mut rest) = (Vec::new(), framed);
    loop {
        let line = rest.split_inclusive(|byte| *byte == b'\n').next().filter(|line| line.len() < 256)?;
        let size = usize::from_str_radix(str::from_utf8(line).ok()?.split(';').next()?.trim(), 16).ok()?;
        let (chunk, after) = rest[line.len()..].split_at_checked(size)?;
        let ended = after.strip_prefix(b"\r\n").or(after.strip_prefix(b"\n"));
        if size == 0 {
            return Some((body, framed.len() - ended.unwrap_or(after).len()));
        }
        body.extend_from_slice(chunk);
        rest = ended?;
    }
}

/// The string literal at the start of `text`, as JavaScript, Python, Ruby or a shell's `$'…'` writes one, and its
/// length. With `raw_bytes`, `\xNN` is a byte; without, it is a character.
pub fn from_literal(text: &[u8], raw_bytes: bool) -> Option<(Vec<u8>, usize)> {
    let quote = *text.first().filter(|quote| b"'\"`".contains(quote))?;
    let number = |from: usize, digits: usize, radix| {
        u32::from_str_radix(str::from_utf8(text.get(from..from + digits)?).ok()?, radix).ok()
    };
    let (mut value, mut at) = (Vec::new(), 1);
    loop {
        let byte = *text.get(at)?;
        if byte == quote {
            return Some((value, at + 1));
        } else if byte != b'\\' {
            value.push(byte);
            at += 1;
            continue;
        }
        let (code, length, is_byte) = match *text.get(at + 1)? {
            b'x' => (number(at + 2, 2, 16)?, 4, raw_bytes),
            b'0'..=b'3' if number(at + 1, 3, 8).is_some() => (number(at + 1, 3, 8)?, 4, true),
            b'U' => (number(at + 2, 8, 16)?, 10, false),
            b'u' if text.get(at + 2) == Some(&b'{') => {
                let digits = text[at + 3..].iter().take(7).position(|byte| *byte == b'}')?;
                (number(at + 3, digits, 16)?, digits + 4, false)
            }
            b'u' => match number(at + 2, 4, 16)? {
                high @ 0xd800..0xdc00 => {
                    (0x10000 + ((high - 0xd800) << 10) + number(at + 8, 4, 16)?.checked_sub(0xdc00)?, 12, false)
                }
                unit => (unit, 6, false),
            },
            other => {
                let control = b"0abtnvfre"
                    .iter()
                    .position(|name| *name == other)
                    .map(|place| b"\0\x07\x08\t\n\x0b\x0c\r\x1b"[place]);
                (control.unwrap_or(other).into(), 2, true)
            }
        };
        if is_byte {
            value.push(code as u8);
        } else {
            value.extend_from_slice(char::from_u32(code)?.encode_utf8(&mut [0; 4]).as_bytes());
        }
        at += length;
    }
}
