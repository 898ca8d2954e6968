//! Logs: a dump of headers and a body, as Node, Python, PHP or Ruby print them, behind a platform's line prefixes.
//!
//! Lines are first joined into statements, so that a value printed over many lines is read whole. [`scrape`] finds
//! what a statement holds, and [`pairing`] decides which body goes with which headers.

mod pairing;
pub mod scrape;

use std::{io, sync::LazyLock};

use hookproof_core::{json::Fields, time::Timestamp};
use pairing::Pairing;
use regex::bytes::Regex;
use scrape::Depth;

use crate::{
    Entry, RECORD_LIMIT,
    entry::{Out, lossy, mentions_webhook, pattern, time},
};

/// A time, and whether it had to be taken for UTC.
type Stamp = Option<(Timestamp, bool)>;

const TIME: &str = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?";
/// Where structured logs keep a line's text.
const MESSAGE: &str = "message|msg|log|@message|textPayload";

static STAMP: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r#"^[^{{"']{{0,40}}?({TIME})"#)));
static COLOUR: LazyLock<Regex> = LazyLock::new(|| pattern(r"\x1b\[[0-9;]*m"));
/// What Heroku, CloudWatch, Docker, Kubernetes, pm2, syslog, Fly and Rails put before each line.
static PREFIX: LazyLock<Regex> = LazyLock::new(|| {
    let parts = [
        TIME,
        r"[A-Z][a-z]{2} [ \d]\d \d\d:\d\d:\d\d \S+",
        r"[\w.-]+\[[\w.-]+\]:?(?: [a-z]{3})?",
        r"\[[\w][^\]\n]*\]:?",
        r"[\w.|-]+ *\|",
        r"[0-9a-f]{8}-[0-9a-f-]{27}",
        r"[DIWE],|std(?:out|err) [FP]|\s?(?:DEBUG|INFO|WARN|WARNING|ERROR):?|-- :",
    ];
    pattern(&format!(r"^(?:(?:{})[ \t])+", parts.join("|")))
});
static OPENING: LazyLock<Regex> = LazyLock::new(|| pattern(r#"\{|\[\s*(?:\{|$)|\(b?['"]\{"#));

pub fn has_prefix(line: &[u8]) -> bool {
    PREFIX.is_match(line)
}

/// Whether a JSON record is a log's entry, whose headers or body may be in the entries around it.
pub fn is_entry(json: &[u8]) -> bool {
    static CONTENT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?i)"(?:\w*body\w*|payload|content|data|postData|raw)"\s*:"#));
    static HEADERS: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?i)"\w*headers"\s*:"#));
    static TEXT: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r#""(?:{MESSAGE})"\s*:\s*""#)));
    match (HEADERS.is_match(json), CONTENT.is_match(json)) {
        (true, true) => false,
        (false, true) => TEXT.is_match(json),
        (_, false) => {
            json.len() < 1 << 20
                && (TEXT.is_match(json) || mentions_webhook(json))
                && !json.windows(10).any(|key| key == b"\"Message\":")
        }
    }
}

struct Statement {
    line: i64,
    stamp: Stamp,
    text: Vec<u8>,
    depth: Depth,
}

#[derive(Default)]
pub struct Reader {
    /// A statement whose brackets are still open.
    open: Option<Statement>,
    /// A header's name, with its value still to come.
    awaited: Option<String>,
    pairing: Pairing,
}

impl Reader {
    /// Whether the next line may belong with those before it.
    pub fn is_open(&self) -> bool {
        self.is_gathering() || self.pairing.is_waiting()
    }

    pub fn is_gathering(&self) -> bool {
        self.open.is_some()
    }

    /// Takes note of JSON that went elsewhere, in case it is a body whose headers come after it.
    pub fn remember(&mut self, line: i64, json: &[u8]) {
        self.pairing.remember(line, json);
    }

    pub fn line(&mut self, line: i64, whole: &[u8], out: Out) -> io::Result<()> {
        self.stamped_line(line, whole, None, 0, out)
    }

    /// Text that a structured log or a table held as one entry.
    pub fn message(&mut self, line: i64, text: &[u8], stamp: Stamp, nesting: usize, out: Out) -> io::Result<()> {
        text.split_inclusive(|byte| *byte == b'\n')
            .try_for_each(|part| self.stamped_line(line, part, stamp, nesting, out))
    }

    /// A whole entry of a structured log.
    pub fn entry(&mut self, line: i64, json: &[u8], out: Out) -> io::Result<()> {
        self.statement(line, json, None, 0, out)
    }

    fn stamped_line(&mut self, line: i64, whole: &[u8], stamp: Stamp, nesting: usize, out: Out) -> io::Result<()> {
        // Docker wraps each line of a value that is being printed in an entry of its own.
        if nesting == 0 && whole.starts_with(b"{\"") && is_entry(whole) && Fields::of_body(whole).is_some() {
            return self.entry(line, whole.trim_ascii(), out);
        }
        let whole = COLOUR.replace_all(whole, b"");
        let text = &whole[PREFIX.find(&whole).map_or(0, |prefix| prefix.end())..];
        // A value goes on in lines that are indented, or that close it.
        let goes_on = |open: &mut Statement| {
            open.text.len() < RECORD_LIMIT && text.first().is_none_or(|first| b" \t\r\n}])\"".contains(first))
        };
        let (mut statement, from) = match self.open.take_if(goes_on) {
            Some(open) => (open, Some(0)),
            None => {
                self.close(nesting, out)?;
                let stamp = stamp.or_else(|| time(&lossy(&STAMP.captures(&whole)?[1])));
                (
                    Statement { line, stamp, text: Vec::new(), depth: Depth::default() },
                    OPENING.find(text).map(|opening| opening.start()),
                )
            }
        };
        // A prefix can look like a header that PHP prints, so a statement's first line keeps it.
        statement.text.extend(if statement.text.is_empty() { &whole } else { text });
        let is_open = from.is_some_and(|from| statement.depth.stays_open(&text[from..]));
        self.open = Some(statement);
        if is_open { Ok(()) } else { self.close(nesting, out) }
    }

    /// Ends the statement that is being gathered, whether or not its brackets have closed.
    pub fn close(&mut self, nesting: usize, out: Out) -> io::Result<()> {
        self.open.take().map_or(Ok(()), |open| self.statement(open.line, &open.text, open.stamp, nesting, out))
    }

    fn statement(&mut self, line: i64, text: &[u8], stamp: Stamp, nesting: usize, out: Out) -> io::Result<()> {
        self.pairing.pass(line, out)?;
        let mut records = scrape::records(text);
        if !records.is_empty() {
            self.pairing.finish(out)?;
            for entry in &mut records {
                if let Entry::Delivery(found) = entry {
                    found.capture.received_at = found.capture.received_at.or(stamp.map(|(time, _)| time));
                }
            }
            return records.into_iter().try_for_each(|entry| out(line, entry.into()));
        }
        let entry =
            Fields::of_body(text).filter(|fields| nesting < 2 && fields.get("id").is_none()).unwrap_or_default();
        let stamp = stamp.or_else(|| time(&entry.text("timestamp|time|@timestamp|ts")?));
        if let Some(message) = entry.text(MESSAGE).filter(|message| message.contains(['{', '}', ':', '>', ']'])) {
            self.message(line, message.as_bytes(), stamp, nesting + 1, out)?;
            if entry.at("headers|req|body|rawBody|payload").is_none() {
                return Ok(());
            }
        }
        let bare = &text[PREFIX.find(text).map_or(0, |prefix| prefix.end())..];
        if let Some(name) = self.awaited.take() {
            match scrape::value_of(&name, bare) {
                Some(header) => self.pairing.headers(line, stamp, vec![header], out)?,
                None => self.awaited = Some(name).filter(|_| scrape::opens_a_list(bare)),
            }
            return Ok(());
        }
        let found = scrape::statement(text, line);
        self.awaited = found.awaited;
        self.pairing.headers(line, stamp, found.headers, out)?;
        found.bodies.into_iter().try_for_each(|body| self.pairing.body(body, out))
    }

    pub fn finish(&mut self, out: Out) -> io::Result<()> {
        self.close(0, out)?;
        self.awaited = None;
        self.pairing.finish(out)
    }
}
