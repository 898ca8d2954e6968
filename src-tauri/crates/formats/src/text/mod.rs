//! Text of any mixture: JSON, HTTP requests, curl commands and log lines. Each line's start says which comes next.

mod curl;
pub mod http;
pub mod log;

use std::{io, sync::LazyLock};

use hookproof_core::json::Fields;
use regex::bytes::Regex;

use crate::{
    Content, Entry, RECORD_LIMIT,
    entry::{Out, mentions_webhook, pattern},
    json::{self, split},
    window::Window,
};

const GLANCE: usize = 4096;
/// A longer line of JSON is streamed, in case it is a whole archive.
const SHORT_LINE: usize = 1 << 20;

/// Ruby's `{"a"=>1}` and Python's `{'a': 1}` are not.
static JSON: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"^(\[\s*)*\{\s*(\}|$|"(?:[^"\\\n]|\\.)*(?:\\?\r?(\n|$)|"\s*(?:[^=\s]|$)))|^\[\s*\]"#));

pub fn looks_like_json(text: &[u8]) -> bool {
    JSON.is_match(text.trim_ascii_start())
}

pub fn read(window: &mut Window, out: Out) -> io::Result<()> {
    if window.peek(GLANCE)?.iter().take(16).filter(|byte| **byte == 0).count() > 3 {
        return out(
            0,
            Entry::Note("Some files are not text, or are UTF-16 without a byte order mark, and were passed over.")
                .into(),
        );
    }
    let (is_archive, mut log) = (is_archive(window.view()), log::Reader::default());
    // A value that is being gathered keeps its indentation.
    while window
        .skip_while(|byte| !log.is_gathering() && (byte.is_ascii_whitespace() || [0xef, 0xbb, 0xbf].contains(&byte)))?
        .is_some()
    {
        let (line, start) = (window.line, window.peek(GLANCE)?);
        if http::starts(start) {
            log.close(0, out)?;
            http::read(window, out)?;
        } else if curl::starts(start) {
            log.close(0, out)?;
            curl::read(window, out)?;
        } else if !log.is_open() && JSON.is_match(start) {
            read_json(window, (!is_archive).then_some(&mut log), out)?;
        } else if is_archive {
            out(line, Entry::Rejected("the line is not a JSON record".into()).into())?;
            window.skip_while(|byte| byte != b'\n')?;
        } else if let Some(length) = window.line_within(RECORD_LIMIT)? {
            log.line(line, &window.view()[..length], out)?;
            window.advance(length);
        } else {
            out(line, Entry::too_long().into())?;
            window.skip_while(|byte| byte != b'\n')?;
        }
    }
    log.finish(out)
}

/// Whether text starts as lines that are mostly native records. There a stray line is a bad record, and not a log's.
fn is_archive(start: &[u8]) -> bool {
    let lines = start.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty()).take(32);
    let vote = |line: &[u8]| match Fields::of_body(line) {
        Some(fields)
            if json::is_native(&fields) && fields.get("headers").and(fields.at("body|body_base64")).is_some() =>
        {
            Some(1)
        }
        Some(_) => Some(0),
        None if log::has_prefix(line) => None,
        None => Some(if line.starts_with(b"{\"") { 0 } else { -1 }),
    };
    let votes: Option<Vec<i32>> = lines.map(vote).collect();
    votes.is_some_and(|votes| votes.contains(&1) && votes.iter().sum::<i32>() >= 0)
}

fn read_json(window: &mut Window, mut log: Option<&mut log::Reader>, out: Out) -> io::Result<()> {
    let in_a_log = log.is_some();
    let mut route = |line, content| match (content, &mut log) {
        (Content::Json(text), Some(log)) if log.is_open() || log::is_entry(&text) => log.entry(line, &text, out),
        (Content::Json(text), Some(log)) if !mentions_webhook(&text[..text.len().min(GLANCE)]) => {
            log.remember(line, &text);
            out(line, Content::Json(text))
        }
        (other, _) => out(line, other),
    };
    let whole_line = window.line_within(SHORT_LINE)?.map(|length| window.view()[..length].trim_ascii_end());
    match whole_line
        .filter(|line| line.starts_with(b"{") && line.ends_with(b"}") && !(in_a_log && log::is_entry(line)))
        .map(Vec::from)
    {
        Some(text) => {
            let line = window.line;
            window.advance(text.len());
            route(line, Content::Json(text))
        }
        None => split::value(window, &mut route),
    }
}
