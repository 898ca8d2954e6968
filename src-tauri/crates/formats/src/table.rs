//! CSV from a database or a spreadsheet. Columns are told by their titles, or else by what they hold; where that is
//! ambiguous, a person is asked.

use std::{
    cell::Cell,
    collections::BTreeMap,
    io::{self, Read},
    sync::LazyLock,
};

use csv::{ByteRecord, ReaderBuilder};
use hookproof_core::{
    capture::Capture,
    headers::Header,
    json::{Fields, Json},
    wrapping,
};
use regex::bytes::Regex;
use serde::Serialize;
use ts_rs::TS;

use crate::{
    Content, Entry, RECORD_LIMIT,
    entry::{ASSUMED_UTC, Out, header, header_line, is_webhook, lossy, mentions_webhook, pattern, time},
    json,
    text::{log, looks_like_json},
    window::Window,
};

/// How much of a file is looked at to find its columns.
pub const SAMPLE: usize = 256 << 10;
const SAMPLE_ROWS: usize = 40;

hookproof_core::words! {
    Role {
        Body = 1 "body",
        Headers = 2 "headers",
        /// A whole record or envelope, in JSON.
        Record = 3 "record",
        Hmac = 4 "hmac",
        Topic = 5 "topic",
        Shop = 6 "shop",
        WebhookId = 7 "webhook_id",
        EventId = 8 "event_id",
        TriggeredAt = 9 "triggered_at",
        ApiVersion = 10 "api_version",
        Ref = 11 "ref",
        ReceivedAt = 12 "received_at",
        Error = 13 "error",
        Status = 14 "status",
        Attempts = 15 "attempts",
/// The lines of a log.
Log = 16 "log",
    }
}

/// A person's choice of column for some roles, by title or by number from 1.
pub type Columns = BTreeMap<Role, String>;

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct Question {
    pub role: Role,
    pub columns: Vec<String>,
}

/// Each role's header, and its titles in groups of falling preference, in lower case and without punctuation.
const ROLES: &[(Role, &str, &[&str])] = &[
    (Role::Body, "", &["rawbody bodyraw rawpayload bodybase64 bodyb64", "body payload requestbody content"]),
    (Role::Headers, "", &["headers requestheaders rawheaders headersjson"]),
    (Role::Record, "", &[]),
    (Role::Hmac, "X-Shopify-Hmac-Sha256", &["hmacsha256 hmac hmacheader signature"]),
    (Role::Topic, "X-Shopify-Topic", &["topic webhooktopic"]),
    (Role::Shop, "X-Shopify-Shop-Domain", &["shopdomain", "shop domain store"]),
    (Role::WebhookId, "X-Shopify-Webhook-Id", &["webhookid"]),
    (Role::EventId, "X-Shopify-Event-Id", &["eventid"]),
    (Role::TriggeredAt, "X-Shopify-Triggered-At", &["triggeredat"]),
    (Role::ApiVersion, "X-Shopify-API-Version", &["apiversion"]),
    (Role::Ref, "", &["ref", "id", "jobid messageid uuid"]),
    (Role::ReceivedAt, "", &["receivedat received", "createdat insertedat", "timestamp", "time", "date"]),
    (Role::Error, "", &["error", "lasterror", "errormessage failedreason failurereason", "exception"]),
    (Role::Status, "", &["outcome", "replystatus responsestatus statuscode httpstatus", "status"]),
    (Role::Attempts, "", &["attempts attemptsmade retries retrycount"]),
];

fn simplified(title: &str) -> String {
    let plain: String = title.chars().filter(char::is_ascii_alphanumeric).collect::<String>().to_ascii_lowercase();
    ["httpxshopify", "xshopify", "shopify"]
        .iter()
        .find_map(|prefix| plain.strip_prefix(prefix))
        .unwrap_or(&plain)
        .to_owned()
}

/// A cell's bytes, out of `bytea`, hex or base64 if what is inside is a body.
fn unwrapped(cell: &[u8]) -> Option<Vec<u8>> {
    let is_body = |bytes: &Vec<u8>| {
        cell.starts_with(b"\\") || bytes.trim_ascii_start().starts_with(b"{") || bytes.starts_with(b"<?xml")
    };
    // Postgres's text format doubles the backslash.
    let cell = cell.strip_prefix(b"\\").filter(|rest| rest.starts_with(b"\\x")).unwrap_or(cell);
    wrapping::from_hex(cell.trim_ascii())
        .filter(is_body)
        .or_else(|| wrapping::from_base64(cell.trim_ascii()).filter(|bytes| bytes.len() != 32 && is_body(bytes)))
}

/// The role that a cell's content gives away.
fn role_of(cell: &[u8]) -> Option<Role> {
    static SHAPES: LazyLock<[(Role, Regex); 3]> = LazyLock::new(|| {
        let shapes = [
            (Role::Hmac, r"[A-Za-z0-9+/]{43}="),
            (Role::Topic, r"[a-z_]+/[a-z_]+"),
            (Role::Shop, r"(?i)[a-z0-9-]+\.myshopify\.com"),
        ];
        shapes.map(|(role, shape)| (role, pattern(&format!(r"^\s*{shape}\s*$"))))
    });
    if !mentions_webhook(cell) {
        let is_body = Fields::of_body(cell).is_some_and(|fields| !fields.0.is_empty())
            || cell.starts_with(b"<?xml")
            || unwrapped(cell).is_some_and(|body| body.len() > 6);
        is_body
            .then_some(Role::Body)
            .or_else(|| SHAPES.iter().find(|(_, shape)| shape.is_match(cell)).map(|(role, _)| *role))
    } else if looks_like_json(cell) && json::entries(cell).iter().any(|entry| matches!(entry, Entry::Delivery(_))) {
        Some(Role::Record)
    } else {
        (headers_in(cell).len() > 1).then_some(Role::Headers)
    }
}

fn headers_in(cell: &[u8]) -> Vec<Header> {
    let text = lossy(cell);
    let read = Json::parse(&text)
        .and_then(json::read_headers)
        .unwrap_or_else(|| text.lines().filter_map(header_line).collect());
    if read.len() > 1 && is_webhook(&read) { read } else { log::scrape::headers_in(cell).0 }
}

fn reader<R: Read>(source: R, separator: u8) -> csv::Reader<R> {
    ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(source)
}

pub struct Layout {
    separator: u8,
    /// The number of rows before the data.
    preamble: usize,
    titles: Vec<String>,
    /// The column of each role, or what has to be asked first.
    roles: Result<BTreeMap<Role, usize>, Question>,
}

impl Layout {
    /// Nothing unless the text is a table of deliveries.
    pub fn find(sample: &[u8], chosen: &Columns) -> Option<Self> {
        if looks_like_json(sample) || crate::text::http::starts(sample.trim_ascii_start()) {
            return None;
        }
        b",;\t|".iter().find_map(|separator| Self::with(*separator, sample, chosen))
    }

    fn with(separator: u8, sample: &[u8], chosen: &Columns) -> Option<Self> {
        let rows: Vec<_> = reader(sample, separator).into_byte_records().take(SAMPLE_ROWS).flatten().collect();
        let contents: Vec<Vec<_>> = rows.iter().map(|row| row.iter().map(role_of).collect()).collect();
        let is_known = |title: &[u8]| {
            let title = simplified(&lossy(title));
            ROLES
                .iter()
                .flat_map(|(.., groups)| groups.iter().flat_map(|group| group.split(' ')))
                .any(|known| known == title)
        };
        let is_data = |row: &Vec<Option<Role>>| {
            let has = |role| row.contains(&Some(role));
            row.len() > 1
                && (has(Role::Body) && [Role::Headers, Role::Hmac, Role::Topic].into_iter().any(has)
                    || has(Role::Record) && separator != b'\t' && separator != b'|')
        };
        let first_data = contents.iter().position(is_data);
        let log_column =
            rows.first()?.iter().position(|title| ["message", "msg", "log"].contains(&&*simplified(&lossy(title))));
        let is_log = |column: &usize| {
            first_data.is_none_or(|row| contents[row].get(*column) == Some(&Some(Role::Record)))
                && rows.iter().any(|row| row.get(*column).is_some_and(mentions_webhook))
        };
        if let Some(column) = log_column.filter(|column| rows[0].len() > 1 && is_log(column)) {
            let titles: Vec<_> = rows[0].iter().map(lossy).collect();
            let dated = titles
                .iter()
                .position(|title| simplified(title).contains("time"))
                .map(|column| (Role::ReceivedAt, column));
            return Some(Self {
                separator,
                preamble: 1,
                titles,
                roles: Ok([(Role::Log, column)].into_iter().chain(dated).collect()),
            });
        }
        let could_title = |index: &usize| contents[*index].iter().all(Option::is_none) && rows[*index].len() > 1;
        let by_names = (0..first_data.unwrap_or(rows.len()))
            .filter(could_title)
            .find(|index| rows[*index].iter().filter(|cell| is_known(cell)).count() > 1);
        let by_place = || {
            (0..first_data?).rev().filter(could_title).find(|index| rows[*index].iter().any(|cell| !cell.is_empty()))
        };
        let title_row = by_names.or_else(by_place);
        let preamble = title_row.map(|index| index + 1).or(first_data)?;
        let width = rows.iter().skip(title_row.unwrap_or(preamble)).map(ByteRecord::len).max()?;
        let title = |column: usize| {
            title_row
                .and_then(|index| rows[index].get(column))
                .map(|cell| lossy(cell).trim().to_owned())
                .filter(|title| !title.is_empty())
        };
        let titles: Vec<_> =
            (0..width).map(|column| title(column).unwrap_or_else(|| (column + 1).to_string())).collect();

        let roles = assign(&titles, &contents[preamble..], chosen);
        let is_complete = |roles: &BTreeMap<Role, usize>| {
            let has = |role| roles.contains_key(&role);
            has(Role::Record)
                || has(Role::Log)
                || has(Role::Body) && [Role::Headers, Role::Hmac, Role::Topic].into_iter().any(has)
        };
        roles.as_ref().map_or(true, is_complete).then_some(Self { separator, preamble, titles, roles })
    }

    pub fn read(self, window: &mut Window, out: Out) -> io::Result<()> {
        let roles = match &self.roles {
            Ok(roles) => roles,
            Err(question) => return out(self.preamble.max(1) as i64, Entry::Question(question.clone()).into()),
        };
        let taken = Cell::new(0);
        let (mut table, mut row) = (reader(Bounded(window, &taken), self.separator), ByteRecord::new());
        let (mut number, mut log) = (0, log::Reader::default());
        while table.read_byte_record(&mut row)? {
            taken.set(0);
            number += 1;
            // A position lies before the blank lines that precede its row, so the row's own start is counted back.
            let breaks = memchr::memchr_iter(b'\n', row.as_slice()).count() as u64;
            let line =
                row.position().map_or(0, |start| start.line().max(table.position().line().saturating_sub(breaks + 1)))
                    as i64;
            let cell = |role| roles.get(&role).and_then(|column| row.get(*column));
            if number <= self.preamble || row.as_slice().iter().all(|byte| b" \t-".contains(byte)) {
                continue;
            } else if let Some(message) = cell(Role::Log) {
                log.message(line, message, cell(Role::ReceivedAt).and_then(|text| time(&lossy(text))), 1, out)?;
            } else {
                self.row(roles, &row, &mut |content| out(line, content))?;
            }
        }
        log.finish(out)
    }

    fn row(
        &self,
        roles: &BTreeMap<Role, usize>,
        row: &ByteRecord,
        out: &mut dyn FnMut(Content) -> io::Result<()>,
    ) -> io::Result<()> {
        let cell = |role| roles.get(&role).and_then(|column| row.get(*column));
        let filled = |cell: &[u8]| {
            Some(lossy(cell).trim().to_owned()).filter(|text| !matches!(&**text, "" | "NULL" | "null" | "\\N"))
        };
        let text = |role| cell(role).and_then(filled);

        let mut headers = cell(Role::Headers).map(headers_in).unwrap_or_default();
        let by_role = ROLES
            .iter()
            .filter(|(_, name, _)| !name.is_empty())
            .filter_map(|(role, name, _)| Some(Header::new(*name, text(*role)?)));
        let by_title = self
            .titles
            .iter()
            .zip(row)
            .filter_map(|(title, cell)| Some(header(title, filled(cell)?)))
            .filter(Header::is_always_kept);
        for extra in by_role.chain(by_title) {
            if headers.iter().all(|header| simplified(&header.name) != simplified(&extra.name)) {
                headers.push(extra);
            }
        }
        let mut found = match (cell(Role::Record), cell(Role::Body)) {
            (Some(record), _) => json::entries(record),
            _ if row.iter().map(lossy).eq(self.titles.iter().cloned()) => vec![Entry::Ignored],
            (_, Some(body)) if headers.is_empty() && role_of(body) == Some(Role::Body) => {
                vec![Entry::Rejected("the row has a body, but no headers".into())]
            }
            _ if !is_webhook(&headers) => vec![Entry::Ignored],
            (_, Some(body)) if filled(body).is_none() && row.iter().any(|cell| role_of(cell) == Some(Role::Body)) => {
                vec![Entry::Rejected(format!(
                    "its `{}` is empty; name the column that holds this body",
                    self.titles[roles[&Role::Body]]
                ))]
            }
            (_, Some(body)) => {
                // Tables drawn with bars pad their cells.
                let body = if self.separator == b'|' { body.trim_ascii() } else { body };
                let body = Some(unwrapped(body).unwrap_or_else(|| body.to_vec()));
                vec![Entry::of(Capture { headers, body, ..Capture::default() }, vec!["CSV"])]
            }
            (_, None) => vec![Entry::Rejected("the row ends before its body".into())],
        };
        let (received, status) = (
            text(Role::ReceivedAt).map(|text| time(&text)),
            text(Role::Status).unwrap_or_default().to_ascii_lowercase(),
        );
        match received.filter(|_| matches!(found[..], [Entry::Delivery(_)])) {
            Some(None) => out(Entry::Note(
                "Some times are not of a form such as 2026-11-30 01:00:05+00, so those deliveries are undated.",
            )
            .into())?,
            Some(Some((_, true))) => out(Entry::Note(ASSUMED_UTC).into())?,
            _ => {}
        }
        for entry in &mut found {
            let Entry::Delivery(found) = entry else { continue };
            let (capture, failed) =
                (&mut found.capture, ["failed", "error", "dead", "dead_letter"].contains(&&*status));
            capture.reference = text(Role::Ref).or(capture.reference.take());
            capture.received_at = capture.received_at.or(received.flatten().map(|(time, _)| time));
            capture.error = text(Role::Error).or(capture.error.take()).or(failed.then(|| status.clone()));
            capture.succeeded |= ["succeeded", "success", "completed", "processed"].contains(&&*status);
            capture.reply_status =
                capture.reply_status.or(status.parse().ok().filter(|status| (200..600).contains(status)));
            capture.attempts = text(Role::Attempts).and_then(|count| count.parse().ok()).or(capture.attempts);
        }
        found.into_iter().try_for_each(|entry| out(entry.into()))
    }
}

fn assign(
    titles: &[String],
    contents: &[Vec<Option<Role>>],
    chosen: &Columns,
) -> Result<BTreeMap<Role, usize>, Question> {
    let (mut roles, columns) = (BTreeMap::new(), 0..titles.len());
    let ask = |role, among: &[usize]| Question {
        role,
        columns: among.iter().map(|column| titles[*column].clone()).collect(),
    };
    for (role, choice) in chosen {
        let by_number = || choice.parse::<usize>().ok()?.checked_sub(1).filter(|column| columns.contains(column));
        let column = titles.iter().position(|title| title.eq_ignore_ascii_case(choice.trim())).or_else(by_number);
        roles.insert(*role, column.ok_or_else(|| ask(*role, &columns.clone().collect::<Vec<_>>()))?);
    }
    let holds = |column: usize, role| contents.iter().any(|row| row.get(column) == Some(&Some(role)));
    for (role, _, groups) in ROLES.iter().filter(|(role, ..)| !chosen.contains_key(role)) {
        let is_free = |column: &usize| {
            !roles.values().any(|taken| taken == column) && (*role == Role::Record || !holds(*column, Role::Record))
        };
        let free: Vec<_> = columns.clone().filter(is_free).collect();
        let titled = |group: &&str| {
            free.iter()
                .copied()
                .filter(|column| group.split(' ').any(|known| known == simplified(&titles[*column])))
                .collect()
        };
        let mut candidates: Vec<usize> =
            groups.iter().map(titled).find(|found: &Vec<_>| !found.is_empty()).unwrap_or_default();
        let holding: Vec<_> = free.iter().copied().filter(|column| holds(*column, *role)).collect();
        if candidates.iter().any(|column| holding.contains(column)) {
            candidates.retain(|column| holding.contains(column));
        } else if candidates.is_empty() && (*role <= Role::Record || !roles.contains_key(&Role::Headers)) {
            candidates = holding;
        }
        match candidates[..] {
            [] => {}
            [only] => _ = roles.insert(*role, only),
            _ => return Err(ask(*role, &candidates)),
        }
    }
    Ok(roles)
}

/// Fails once a row has taken more than a record may, as one does after a quote that is never closed.
struct Bounded<'a, R>(R, &'a Cell<usize>);

impl<R: Read> Read for Bounded<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.1.get() > RECORD_LIMIT {
            return Err(io::Error::other(format!(
                "a row is longer than {} MiB, or has a quote that is never closed",
                RECORD_LIMIT >> 20
            )));
        }
        self.0.read(buffer).inspect(|length| self.1.set(self.1.get() + length))
    }
}
