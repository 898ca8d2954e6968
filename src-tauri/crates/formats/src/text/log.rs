//! Logs: a dump of headers and a body, as Node, Python, PHP or Ruby print them, behind a platform's line prefixes.

use std::{io, sync::LazyLock};

use hookproof_core::{
    capture::{BODY_LIMIT, Capture},
    envelope::Envelope,
    headers::{self, Header},
    json::Fields,
    time::Timestamp,
    wrapping,
};
use regex::bytes::Regex;

use super::http::frame;
use crate::{
    Entry,
    entry::{ASSUMED_UTC, Out, WEBHOOK_HEADER, header, is_webhook, lossy, mentions_webhook, pattern, time},
    json,
};

/// How many lines may lie between a dump and its body.
const REACH: i64 = 100;
const MOST_HEADERS: usize = 64;

const TIME: &str = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?";
const VALUE: &str = r#"(?:\[\s*)?b?['"]?((?:\\/|[\w+/=.:%-])+)"#;

static STAMP: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r"^.{{0,40}}?({TIME})")));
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
static NAME: LazyLock<Regex> = LazyLock::new(|| {
    let name = r"(?:http_)?(?:(?:x[-_])?shopify[-_][a-z0-9_-]+|content[-_](?:type|length)|user[-_]agent)";
    pattern(&format!(r#"(?i)(?:^|[\s'"\[{{(,:])({name})(?:['"\]]*\s*(?:=>|:|=)|['"],)[ \t]*"#))
});
static VALUE_HERE: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"^\s*(?:\[?0\]?\s*=>\s*)?(?:string\(\d+\) )?{VALUE}")));
/// PHP and others open a list before a header's value.
static LIST_OPENING: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^\s*(?:array\s*(?:\(\d*\)?\s*\{?)?|[(\[]|\[0\]=>)?\s*$"));
static BODY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"string\((\d+)\) "|(b?['"`])\s*(?:\{\\?"|\{\\n|<\?xml)|\{\s*(?:["']|[\w$]+: |\r?\n?$)|<\?xml|<Buffer "#)
});

/// A printed object that holds the body as text.
static RAW_BODY: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?i)body['"]?\s*(?::|=>)\s*(b?['"`]\{\\?")"#));

/// The headers that text names, and a name whose value is still to come.
pub fn headers_in(text: &[u8]) -> (Vec<Header>, Option<String>) {
    let (mut headers, mut end, mut awaited) = (Vec::new(), 0, None);
    while let Some(found) = NAME.captures_at(text, end) {
        let name = lossy(&found[1]);
        end = found.get_match().end();
        if LIST_OPENING.is_match(&text[end..]) {
            awaited = Some(name);
        } else if let Some(value) = VALUE_HERE.captures(&text[end..]) {
            headers.push(header(&name, lossy(&value[1]).replace("\\/", "/")));
            end += value[0].len();
        }
    }
    (headers, awaited)
}

struct Body {
    line: i64,
    bytes: Vec<u8>,
    /// Printed from a parsed value, in a language's own notation.
    parsed: bool,
}

/// How deep in braces a body is, outside its strings.
#[derive(Default)]
struct Depth(usize);

impl Depth {
    /// Where the outermost brace closes, if it does on this line.
    fn close(&mut self, line: &[u8]) -> Option<usize> {
        let (mut quote, mut at) = (None, 0);
        while let Some(byte) = line.get(at) {
            at += 1;
            match (quote, byte) {
                (Some(_), b'\\') => at += 1,
                (Some(open), _) if open == byte => quote = None,
                (None, b'"' | b'\'' | b'`') => quote = Some(byte),
                (None, b'{') => self.0 += 1,
                (None, b'}') if self.0 <= 1 => return Some(at),
                (None, b'}') => self.0 -= 1,
                _ => {}
            }
        }
        None
    }
}

struct Dump {
    line: i64,
    last_line: i64,
    time: Option<(Timestamp, bool)>,
    headers: Vec<Header>,
    awaited: Option<String>,
    /// The likeliest body so far.
    body: Option<Body>,
}

impl Dump {
    fn declared(&self) -> Option<u64> {
        Envelope::read(&self.headers).content_length
    }

    fn fits(&self, body: &Body) -> bool {
        self.declared() == Some(body.bytes.len() as u64)
    }
}

#[derive(Default)]
pub struct Reader {
    dump: Option<Dump>,
    /// A body that spans lines, as far as it has come.
    gathering: Option<(Body, Depth)>,
    /// A body with no dump before it. Some apps log the headers second.
    unclaimed: Option<Body>,
}

impl Reader {
    pub fn is_open(&self) -> bool {
        self.dump.is_some() || self.is_gathering()
    }

    pub fn is_gathering(&self) -> bool {
        self.gathering.is_some()
    }

    pub fn remember(&mut self, line: i64, json: &[u8]) {
        self.unclaimed = Some(Body { line, bytes: json.to_vec(), parsed: false });
    }

    pub fn line(&mut self, line: i64, whole: &[u8], out: Out) -> io::Result<()> {
        let text = &whole[PREFIX.find(whole).map_or(0, |prefix| prefix.end())..];
        let stamp = || time(&lossy(&STAMP.captures(whole)?[1]));
        if let Some(entries) = records_in(whole, stamp) {
            self.finish(out)?;
            return entries.into_iter().try_for_each(|entry| out(line, entry.into()));
        }
        if self.dump.as_ref().is_some_and(|dump| line - dump.last_line > REACH && !self.is_gathering()) {
            self.finish(out)?;
        }
        // A body may mention a content type, but not a webhook's own headers, so it starts after the last of those.
        let last_named = WEBHOOK_HEADER.find_iter(whole).last().map(|name| name.end());
        let body_start = BODY.find_at(whole, last_named.unwrap_or(0)).map_or(whole.len(), |body| body.start());
        let (mut headers, awaited) = headers_in(&whole[..body_start]);
        let in_a_body = last_named.is_none()
            && self.is_gathering()
            && self.dump.as_ref().is_some_and(|dump| is_webhook(&dump.headers));
        if !in_a_body && (!headers.is_empty() || awaited.is_some()) {
            self.gathering = None;
            let dump = self.dump_for(line, &headers, awaited.as_deref(), stamp(), out)?;
            dump.headers.extend(headers.drain(..).take(MOST_HEADERS.saturating_sub(dump.headers.len())));
            (dump.awaited, dump.last_line) = (awaited, line);
            return self.seek_body(line, &whole[body_start..], out);
        }
        if let Some(dump) = &mut self.dump
            && let Some(name) = dump.awaited.take_if(|_| !LIST_OPENING.is_match(text))
        {
            dump.headers.extend(VALUE_HERE.captures(text).map(|value| header(&name, lossy(&value[1]))));
            return Ok(());
        }
        match self.gathering.take() {
            Some((body, depth)) => self.gather(body, depth, text, out),
            None => self.seek_body(line, text, out),
        }
    }

    /// The dump that these headers belong to. One that has any of them already is over.
    fn dump_for(
        &mut self,
        line: i64,
        new: &[Header],
        awaited: Option<&str>,
        time: Option<(Timestamp, bool)>,
        out: Out,
    ) -> io::Result<&mut Dump> {
        let mut names = new.iter().map(|header| header.name.clone()).chain(awaited.map(|name| header(name, "").name));
        let is_over = |dump: &Dump| {
            let repeats =
                names.any(|name| headers::find(&dump.headers, &name).is_some() && !name.starts_with("CONTENT-"));
            repeats || (dump.body.is_some() && is_webhook(&dump.headers))
        };
        if self.dump.as_ref().is_some_and(is_over) {
            self.finish(out)?;
        }
        Ok(self.dump.get_or_insert(Dump {
            line,
            last_line: line,
            time,
            headers: Vec::new(),
            awaited: None,
            body: None,
        }))
    }

    fn seek_body(&mut self, line: i64, text: &[u8], out: Out) -> io::Result<()> {
        let Some(found) = BODY.captures(text) else { return Ok(()) };
        let (rest, exact) = (&text[found.get_match().start()..], |bytes| Body { line, bytes, parsed: false });
        if let Some(length) = found.get(1) {
            let value = &rest[found[0].len()..];
            let value =
                lossy(length.as_bytes()).parse().ok().and_then(|length: usize| value.get(..length)).unwrap_or(value);
            if value.starts_with(b"{") { self.offer(exact(value.to_vec()), out) } else { Ok(()) }
        } else if let Some(opening) = found.get(2) {
            let literal = &rest[opening.len() - 1..];
            match wrapping::from_literal(literal, opening.len() == 2 || literal.starts_with(b"\"")) {
                Some((bytes, _)) => self.offer(exact(bytes), out),
                None => self.offer(exact(frame(rest, None).to_vec()), out),
            }
        } else if rest.starts_with(b"<") {
            let text = frame(rest, self.dump.as_ref().and_then(Dump::declared));
            self.offer(exact(wrapping::from_node_buffer(text).unwrap_or_else(|| text.to_vec())), out)
        } else {
            self.gather(exact(Vec::new()), Depth::default(), rest, out)
        }
    }

    fn gather(&mut self, mut body: Body, mut depth: Depth, text: &[u8], out: Out) -> io::Result<()> {
        let goes_on = !body.bytes.is_empty() || matches!(text.trim_ascii_end(), [.., b'{' | b'[' | b',']);
        match depth.close(text) {
            Some(end) => {
                // The declared length may take in a line end that was part of the body.
                let declared = self
                    .dump
                    .as_ref()
                    .and_then(Dump::declared)
                    .and_then(|all| (all as usize).checked_sub(body.bytes.len()));
                let with_space =
                    declared.filter(|all| text.get(end..*all).is_some_and(|space| space.trim_ascii().is_empty()));
                body.bytes.extend(&text[..with_space.unwrap_or(end)]);
                body.parsed = Fields::of_body(&body.bytes).is_none();
                if let Some(inner) =
                    RAW_BODY.captures(&body.bytes).filter(|_| body.parsed).and_then(|found| found.get(1))
                {
                    return self.seek_body(body.line, &body.bytes[inner.start()..], out);
                }
            }
            None if goes_on && body.bytes.len() <= BODY_LIMIT => {
                body.bytes.extend(text);
                self.gathering = Some((body, depth));
                return Ok(());
            }
            None => body.bytes.extend(frame(text, None)),
        }
        self.offer(body, out)
    }

    /// Takes a body that has the declared length, or the first if none is declared. Otherwise the longest stands in
    /// until the dump is over.
    fn offer(&mut self, body: Body, out: Out) -> io::Result<()> {
        let Some(dump) = self.dump.as_mut().filter(|dump| is_webhook(&dump.headers)) else {
            self.unclaimed = Some(body);
            return Ok(());
        };
        if self.unclaimed.as_ref().is_some_and(|earlier| dump.fits(earlier)) {
            self.finish(out)?;
            self.unclaimed = Some(body);
        } else if dump.fits(&body) || dump.declared().is_none() {
            dump.body = Some(body);
            self.finish(out)?;
        } else if dump.body.as_ref().is_none_or(|other| other.bytes.len() < body.bytes.len()) {
            dump.body = Some(body);
        }
        Ok(())
    }

    pub fn finish(&mut self, out: Out) -> io::Result<()> {
        let cut_off = self.gathering.take().map(|(body, _)| body);
        let Some(mut dump) = self.dump.take().filter(|dump| is_webhook(&dump.headers)) else { return Ok(()) };
        let before = self.unclaimed.take().filter(|body| dump.line - body.line <= REACH);
        let after = dump.body.take().or(cut_off);
        let body = if before.as_ref().is_some_and(|body| dump.fits(body)) { before } else { after.or(before) };
        let Some(Body { bytes, parsed, .. }) = body else {
            return out(dump.line, Entry::Rejected("these headers have no body near them".into()).into());
        };
        if let Some((_, true)) = dump.time {
            out(dump.line, Entry::Note(ASSUMED_UTC).into())?;
        }
        let received_at = dump.time.map(|(time, _)| time);
        let capture = Capture { received_at, headers: dump.headers, body: Some(bytes), parsed, ..Capture::default() };
        out(dump.line, Entry::of(capture, vec!["a log"]).into())
    }
}

/// The deliveries in a line that holds a whole JSON record after its prefix.
fn records_in(line: &[u8], stamp: impl Fn() -> Option<(Timestamp, bool)>) -> Option<Vec<Entry>> {
    let record = &line[memchr::memmem::find(line, b"{\"").filter(|_| mentions_webhook(line))?..];
    let mut entries = json::entries(&record[..Depth::default().close(record)?]);
    let mut any = false;
    for entry in &mut entries {
        if let Entry::Delivery(found) = entry {
            found.capture.received_at = found.capture.received_at.or(stamp().map(|(time, _)| time));
            any = true;
        }
    }
    any.then_some(entries)
}
