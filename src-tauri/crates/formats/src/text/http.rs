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
    // What follows a request, or the first line of one that is no webhook, is read for what it is.
    let first_line = window.view().split_inclusive(|byte| *byte == b'\n').next().map_or(length, <[u8]>::len);
    let (request, taken) = parse(&window.view()[..length]).unzip();
    window.advance(taken.unwrap_or(first_line));
    window.skip_while(|byte| byte.is_ascii_whitespace())?;
    let reply_status = REPLY.captures(window.peek(256)?).and_then(|reply| lossy(&reply[1]).parse().ok());
    let capture =
        request.map(|request| Capture { reply_status: reply_status.filter(|status| *status >= 200), ..request });
    out(line, capture.map_or(Entry::Ignored, |capture| Entry::of(capture, vec!["an HTTP request"])).into())
}

/// The request that `text` starts with, if it is a webhook, and its length.
pub fn parse(text: &[u8]) -> Option<(Capture, usize)> {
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
    let (body, taken) = is_chunked.then(|| wrapping::from_chunks(rest)).flatten().unwrap_or_else(|| {
        let body = frame(rest, Envelope::read(&headers).content_length);
        (body.to_vec(), body.len())
    });
    let url = start.get(1).or(start.get(2)).map(|url| lossy(url.as_bytes()));
    is_webhook(&headers)
        .then(|| (Capture { url, headers, body: Some(body), ..Capture::default() }, text.len() - rest.len() + taken))
}

/// The body at the start of `text`, by its declared length. Where that length would cut into it, the body has been
/// changed, and all of it is kept. The line ends that close a file or a log's line are no part of it.
pub fn frame(text: &[u8], declared: Option<u64>) -> &[u8] {
    match declared.and_then(|length| text.split_at_checked(length.try_into().ok()?)) {
        Some((body, rest)) if rest.trim_ascii().is_empty() || Fields::of_body(body).is_some() => body,
        _ => {
            let mut values = serde_json::Deserializer::from_slice(text).into_iter::<serde::de::IgnoredAny>();
            let json_end = values.next().and_then(Result::ok).map(|_| values.byte_offset());
            let ends_its_line = |end: &usize| text[*end..].starts_with(b"\n") || text[*end..].starts_with(b"\r\n");
            let last_line_end = || text.iter().rposition(|byte| !b"\r\n".contains(byte)).map_or(0, |last| last + 1);
            &text[..json_end.filter(ends_its_line).unwrap_or_else(last_line_end)]
        }
    }
}
