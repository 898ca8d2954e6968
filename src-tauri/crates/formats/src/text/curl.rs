//! curl commands, as shells, browsers and Postman quote them. They are parsed, never run, and no file that they
//! name is opened.

use std::{io, sync::LazyLock};

use hookproof_core::{capture::Capture, headers::Header, wrapping};
use regex::bytes::Regex;

use crate::{
    Entry,
    entry::{Out, header_line, is_webhook, lossy, pattern},
    window::Window,
};

const COMMAND: &str = r"(?:[$%>] +)?curl(?:\.exe)?\s";

static START: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("^{COMMAND}")));
static NEXT: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r"\n[ \t]*{COMMAND}")));

pub fn starts(text: &[u8]) -> bool {
    START.is_match(text)
}

pub fn read(window: &mut Window, out: Out) -> io::Result<()> {
    let (line, extent) = (window.line, window.until(&NEXT, 1)?);
    let text = &window.view()[..extent.unwrap_or(window.view().len())];
    let command = START.find(text).map_or(text.len(), |start| start.end());
    let is_for_cmd = text[command..]
        .split(|byte| *byte == b'\n')
        .next()
        .is_some_and(|first| first.trim_ascii().starts_with(b"^\"") || first.trim_ascii().ends_with(b" ^"));
    let (entry, length) = match if is_for_cmd { cmd_words(&text[command..]) } else { shell_words(&text[command..]) } {
        Some((words, length)) => (request(words), command + length),
        None if extent.is_none() => (Entry::too_long(), text.len()),
        None => (Entry::Rejected("the curl command has a quote that is never closed".into()), text.len()),
    };
    window.advance(length);
    out(line, entry.into())
}

fn after_line_end(text: &[u8]) -> Option<&[u8]> {
    text.strip_prefix(b"\r\n").or(text.strip_prefix(b"\n"))
}

/// The words of one command of a POSIX shell, and its length. Nothing is expanded.
fn shell_words(text: &[u8]) -> Option<(Vec<Vec<u8>>, usize)> {
    let (mut words, mut word, mut rest) = (Vec::new(), None::<Vec<u8>>, text);
    loop {
        rest = match rest {
            [b'\\' | b'`', after @ ..] if after_line_end(after).is_some() => after_line_end(after)?,
            [] | [b'\n' | b';' | b'|', ..] | [b'&', b'&', ..] => {
                words.extend(word);
                return Some((words, text.len() - rest.len()));
            }
            [b' ' | b'\t' | b'\r', after @ ..] => {
                words.extend(word.take());
                after
            }
            [b'$', literal @ ..] if literal.starts_with(b"'") => {
                let (value, length) = wrapping::from_literal(literal, true)?;
                word.get_or_insert_default().extend(value);
                &literal[length..]
            }
            [b'\'', after @ ..] => {
                let length = memchr::memchr(b'\'', after)?;
                word.get_or_insert_default().extend(&after[..length]);
                &after[length + 1..]
            }
            [b'"', after @ ..] => double_quoted(after, word.get_or_insert_default())?,
            [b'\\', byte, after @ ..] | [byte, after @ ..] => {
                word.get_or_insert_default().push(*byte);
                after
            }
        };
    }
}

fn double_quoted<'a>(mut rest: &'a [u8], word: &mut Vec<u8>) -> Option<&'a [u8]> {
    loop {
        rest = match rest {
            [] => return None,
            [b'"', after @ ..] => return Some(after),
            [b'\\', b'\n', after @ ..] => after,
            [b'\\', byte @ (b'"' | b'\\' | b'$' | b'`'), after @ ..] | [byte, after @ ..] => {
                word.push(*byte);
                after
            }
        };
    }
}

/// As [`shell_words`], for Windows's cmd: a caret escapes what follows it, and inside that, browsers escape quotes
/// and backslashes as a POSIX shell would.
fn cmd_words(text: &[u8]) -> Option<(Vec<Vec<u8>>, usize)> {
    let (mut plain, mut rest) = (Vec::new(), text);
    loop {
        rest = match rest {
            [] | [b'\n', ..] => return Some((shell_words(&plain)?.0, text.len() - rest.len())),
            [b'^', after @ ..] if after_line_end(after).is_some() => {
                let continued = after_line_end(after)?;
                after_line_end(continued).inspect(|_| plain.push(b'\n')).unwrap_or(continued)
            }
            [b'^', byte, after @ ..] | [byte, after @ ..] => {
                plain.push(*byte);
                after
            }
        };
    }
}

fn request(words: Vec<Vec<u8>>) -> Entry {
    let (mut capture, mut parts, mut names_a_file) = (Capture::default(), Vec::new(), false);
    let mut words = words.into_iter();
    while let Some(word) = words.next() {
        let (option, attached) = match &word[..] {
            [b'-', b'H' | b'd' | b'A', _, ..] => (&word[..2], Some(word[2..].to_vec())),
            _ => (&word[..], None),
        };
        let value = || attached.or_else(|| words.next()).unwrap_or_default();
        match option {
            b"-H" | b"--header" => capture.headers.extend(header_line(&lossy(&value()))),
            b"-A" | b"--user-agent" => capture.headers.push(Header::new("User-Agent", lossy(&value()))),
            b"--data-raw" => parts.push(value()),
            b"-d" | b"--data" | b"--data-binary" | b"--data-ascii" | b"--json" => {
                parts.push(value());
                names_a_file |= parts.last().is_some_and(|part| part.starts_with(b"@"));
            }
            url if url.starts_with(b"http") && capture.url.is_none() => capture.url = Some(lossy(url)),
            _ => {}
        }
    }
    if !is_webhook(&capture.headers) {
        Entry::Ignored
    } else if names_a_file {
        Entry::Rejected(
            "the curl command takes its body from a file, which is not opened; put the body in the command".into(),
        )
    } else {
        Entry::of(Capture { body: Some(parts.join(&b'&')), ..capture }, vec!["a curl command"])
    }
}
