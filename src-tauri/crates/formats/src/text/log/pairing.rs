//! Which body goes with which dump of headers. The declared length decides where there is one; a wrong pairing
//! can only fail its signature.

use std::{collections::VecDeque, io};

use hookproof_core::{
    capture::Capture,
    envelope::Envelope,
    headers::{self, Header},
    json::Fields,
};

use super::{Stamp, scrape::Body};
use crate::{
    Entry,
    entry::{ASSUMED_UTC, Out, is_webhook},
};

/// How many lines may lie between a dump and its body.
const REACH: i64 = 200;
/// How many requests may be interleaved.
const MOST_DUMPS: usize = 16;
const MOST_HEADERS: usize = 64;

struct Dump {
    line: i64,
    stamp: Stamp,
    headers: Vec<Header>,
    /// A body that came just before it with no dump of its own. Some apps log the headers second.
    before: Option<Body>,
    /// The likeliest body after it so far.
    after: Option<Body>,
    settled: bool,
}

/// Whether a body could be a payload, and is not an entry of a structured log.
fn is_payload(body: &Body) -> bool {
    !body.parsed && Fields::of_body(&body.bytes).is_none_or(|fields| fields.at("level|msg|severity").is_none())
}

impl Dump {
    fn declared(&self) -> Option<usize> {
        Envelope::read(&self.headers).content_length.and_then(|length| length.try_into().ok())
    }

    fn fits(&self, body: &Body) -> bool {
        self.declared()
            .map_or_else(|| is_payload(body), |declared| (body.length..=body.bytes.len()).contains(&declared))
    }

    fn wants_a_body(&self) -> bool {
        is_webhook(&self.headers) && !self.settled && !self.before.as_ref().is_some_and(|body| self.fits(body))
    }

    fn emit(mut self, out: Out) -> io::Result<()> {
        let (before, after) = (self.before.take(), self.after.take());
        let body = if before.as_ref().is_some_and(|body| self.fits(body)) {
            before
        } else {
            after.or(before.filter(is_payload))
        };
        let Some(mut body) = body else {
            return out(self.line, Entry::Rejected("these headers have no body near them".into()).into());
        };
        if self.declared().is_none() {
            out(
                self.line,
                Entry::Note(
                    "Some logged headers have no Content-Length, so each was paired with the body nearest to it.",
                )
                .into(),
            )?;
        }
        if let Some((_, true)) = self.stamp {
            out(self.line, Entry::Note(ASSUMED_UTC).into())?;
        }
        body.bytes.truncate(self.declared().filter(|_| self.fits(&body)).unwrap_or(body.length));
        let received_at = self.stamp.map(|(time, _)| time);
        let capture = Capture {
            received_at,
            headers: self.headers,
            body: Some(body.bytes),
            parsed: body.parsed,
            ..Capture::default()
        };
        out(self.line, Entry::of(capture, vec!["a log"]).into())
    }
}

#[derive(Default)]
pub struct Pairing {
    /// In the order of the log, which is the order that they leave in.
    dumps: VecDeque<Dump>,
    unclaimed: Option<Body>,
}

impl Pairing {
    pub fn is_waiting(&self) -> bool {
        !self.dumps.is_empty()
    }

    pub fn remember(&mut self, line: i64, json: &[u8]) {
        self.unclaimed = Some(Body { line, bytes: json.to_vec(), length: json.len(), parsed: false });
    }

    pub fn headers(&mut self, line: i64, stamp: Stamp, new: Vec<Header>, out: Out) -> io::Result<()> {
        if new.is_empty() {
            return Ok(());
        }
        // CGI gives the content headers twice; any other name that comes again starts the next request's.
        let goes_on = |dump: &Dump| {
            let repeats = |header: &Header| {
                headers::find(&dump.headers, &header.name).is_some() && !header.name.starts_with("CONTENT-")
            };
            !dump.settled
                && dump.after.is_none()
                && !new.iter().any(repeats)
                && (self.unclaimed.is_none() || dump.wants_a_body() || !is_webhook(&dump.headers))
        };
        if !self.dumps.back().is_some_and(goes_on) {
            let before = self.unclaimed.take().filter(|body| {
                line - body.line <= REACH + body.bytes.iter().filter(|byte| **byte == b'\n').count() as i64
            });
            self.dumps.push_back(Dump { line, stamp, headers: Vec::new(), before, after: None, settled: false });
        }
        if let Some(dump) = self.dumps.back_mut() {
            dump.headers.extend(new.into_iter().take(MOST_HEADERS.saturating_sub(dump.headers.len())));
        }
        self.pass(line, out)
    }

    pub fn body(&mut self, body: Body, out: Out) -> io::Result<()> {
        let (line, fitting) = (body.line, |dump: &Dump| dump.wants_a_body() && dump.fits(&body));
        let place =
            (self.dumps.iter().position(|dump| fitting(dump) && dump.after.is_none() && dump.declared().is_some()))
                .or_else(|| self.dumps.iter().rposition(fitting));
        match (place, self.dumps.back_mut().filter(|dump| dump.wants_a_body())) {
            (Some(place), _) => (self.dumps[place].after, self.dumps[place].settled) = (Some(body), true),
            (None, Some(dump)) => {
                let rank = |body: &Body| (is_payload(body) || body.parsed, body.length);
                if dump.after.as_ref().is_none_or(|other| rank(other) < rank(&body)) {
                    dump.after = Some(body);
                }
            }
            (None, None) => {
                self.unclaimed = Some(body).filter(|body| is_payload(body) || body.parsed).or(self.unclaimed.take())
            }
        }
        self.pass(line, out)
    }

    /// Lets go of the dumps that nothing from `line` on can change.
    pub fn pass(&mut self, line: i64, out: Out) -> io::Result<()> {
        while let Some(first) = self.dumps.front()
            && (first.settled
                || line - first.line > REACH
                || self.dumps.len() > MOST_DUMPS
                || (self.dumps.len() > 1 && !first.wants_a_body()))
        {
            self.release(out)?;
        }
        Ok(())
    }

    fn release(&mut self, out: Out) -> io::Result<()> {
        self.dumps.pop_front().filter(|dump| is_webhook(&dump.headers)).map_or(Ok(()), |dump| dump.emit(out))
    }

    pub fn finish(&mut self, out: Out) -> io::Result<()> {
        (0..self.dumps.len()).try_for_each(|_| self.release(out))
    }
}
