//! HTTP requests as they were on the wire, or as an editor saved them.

use std::{io, sync::LazyLock};

use hookproof_core::{
    capture::Capture,
    envelope::Envelope,
    headers::{self, Header},
    json::Fields,
    wrapping,
};
use regex::bytes::Regex;

use crate::{
    Entry,
    entry::{Out, header_line, is_webhook, lossy, pattern},
    window::Window,
};

const REQUEST: &str = r"(?:POST|PUT|GET|HEAD|PATCH|DELETE|OPTIONS) (\S+) HTTP/\d(?:\.\d)?[ \t]*\r?\n";
const RESPONSE: &str = r#"HTTP/\d(?:\.\d)? (\d{3})[^\n"]*\n"#;

/// Editors' request files may leave out the version.
static START: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r"^(?:{REQUEST}|POST (https?://\S+)[ \t]*\r?\n)")));
/// Each ends in a line end, which a JSON string cannot hold, so none matches inside a body.
static BOUNDARY: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"{REQUEST}|{RESPONSE}|\n###|\nPOST https?://\S+[ \t]*\r?\n")));
static REPLY: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("^{RESPONSE}")));

pub fn starts(text: &[u8]) -> bool {
    START.is_match(text)
}

pub fn read(window: &mut Window, out: Out) -> io::Result<()> {
    let line = window.line;
    let Some(length) = window.until(&BOUNDARY, 1)? else {
        window.advance(window.view().len());
        return out(line, Entry::too_long().into());
    };
    let request = parse(&window.view()[..length]);
    window.advance(length);
    let reply_status = REPLY.captures(window.peek(256)?).and_then(|reply| lossy(&reply[1]).parse().ok());
    let capture =
        request.map(|request| Capture { reply_status: reply_status.filter(|status| *status >= 200), ..request });
    out(line, capture.map_or(Entry::Ignored, |capture| Entry::of(capture, vec!["an HTTP request"])).into())
}

/// One request, if it is a webhook.
pub fn parse(text: &[u8]) -> Option<Capture> {
    let start = START.captures(text)?;
    let (mut headers, mut rest) = (Vec::<Header>::new(), &text[start[0].len()..]);
    // A body that follows with no blank line ends the headers too.
    while let Some(line) = rest.split_inclusive(|byte| *byte == b'\n').next() {
        match header_line(lossy(line).trim_start()) {
            Some(header) => headers.push(header),
            None if line.trim_ascii().is_empty() => {
                rest = &rest[line.len()..];
                break;
            }
            None => break,
        }
        rest = &rest[line.len()..];
    }
    let is_chunked = headers::find(&headers, "transfer-encoding")
        .is_some_and(|coding| coding.to_ascii_lowercase().contains("chunked"));
    let body = match is_chunked.then(|| wrapping::from_chunks(rest)).flatten() {
        Some((body, _)) => body,
        None => frame(rest, Envelope::read(&headers).content_length).to_vec(),
    };
    let url = start.get(1).or(start.get(2)).map(|url| lossy(url.as_bytes()));
    is_webhook(&headers).then(|| Capture { url, headers, body: Some(body), ..Capture::default() })
}

/// The body at the start of `text`, by its declared length. Where that length would cut into it, the body has been
/// changed, and all of it is kept. The line ends that close a file or a log's line are no part of it.
pub fn frame(text: &[u8], declared: Option<u64>) -> &[u8] {
    match declared.and_then(|length| text.split_at_checked(length.try_into().ok()?)) {
        Some((body, rest)) if rest.trim_ascii().is_empty() || Fields::of_body(body).is_some() => body,
        _ => &text[..text.iter().rposition(|byte| !b"\r\n".contains(byte)).map_or(0, |last| last + 1)],
    }
}
