//! Bodies for reading and comparing. Payloads leave here as text, never as parsed values.

use hookproof_core::{
    DeliveryId,
    card::Card,
    diff::{self, Change, FieldDiff, Row},
    json::{Fields, Json},
};
use hookproof_store::Store;
use serde::Serialize;
use ts_rs::TS;

use crate::{
    Code, Error, Result, Workbench,
    bench::{find_capture, find_card, log},
};

const HEX_ROW: usize = 16;
const CONTEXT_LINES: usize = 3;

#[derive(Debug, Serialize, TS)]
pub struct BodyText {
    pub text: String,
    /// The text is indented JSON, and not the bytes as they came.
    pub pretty: bool,
    /// Some bytes are not UTF-8, and show as U+FFFD.
    pub lossy: bool,
}

#[derive(Debug, Serialize, TS)]
pub struct HexRow {
    pub offset: usize,
    pub hex: String,
    pub text: String,
}

fn text_of(body: &[u8], pretty: bool) -> BodyText {
    let text = String::from_utf8_lossy(body);
    let lossy = text.as_bytes() != body;
    match Json::parse(&text).filter(|_| pretty && !lossy) {
        Some(json) => BodyText { text: json.pretty(), pretty: true, lossy },
        None => BodyText { text: text.into_owned(), pretty: false, lossy },
    }
}

fn body_of(store: &Store, card: &Card) -> Result<Vec<u8>> {
    let too_large = || Error::new(Code::Refused, format!("The body of delivery {} was too large to keep.", card.id));
    find_capture(store, card)?.body.ok_or_else(too_large)
}

fn removes(card: &Card) -> bool {
    card.candidate().is_some_and(|candidate| candidate.removes())
}

/// What a delivery says its object is: no bytes, if it says that the object is gone.
fn state_in(store: &Store, card: Option<&Card>) -> Result<Vec<u8>> {
    card.filter(|card| !removes(card)).map_or(Ok(Vec::new()), |card| body_of(store, card))
}

/// What taking `after` in place of `before` changes. Unless their bytes are equal, there is always a change.
pub(crate) fn changes(store: &Store, before: Option<&Card>, after: &Card) -> Result<FieldDiff> {
    let only = |path, before: Option<String>, after| FieldDiff {
        changes: vec![Change::new(path, before, Some(after))],
        unchanged: 0,
    };
    if removes(after) {
        return Ok(only("(deleted)", before.map(|before| removes(before).to_string()), "true".into()));
    }
    let (old, new) = (state_in(store, before)?, body_of(store, after)?);
    let diff = diff::by_field(Fields::of_body(&old).unwrap_or_default(), Fields::of_body(&new).unwrap_or_default());
    let digest = |card: &Card| format!("\"{}\"", card.body_sha256.unwrap_or_default());
    let differs_unseen = diff.changes.is_empty() && old != new;
    Ok(if differs_unseen { only("(body_sha256)", before.map(digest), digest(after)) } else { diff })
}

/// [`changes`] in a few words.
pub(crate) fn gist(store: &Store, before: Option<&Card>, after: &Card) -> String {
    match before.filter(|before| !removes(before)) {
        _ if removes(after) => format!("{} removed", after.noun()),
        None => format!("new {}", after.noun()),
        Some(before) if before.body_sha256 == after.body_sha256 => "same bytes".into(),
        before => changes(store, before, after).map_or_else(|error| error.message, |diff| diff.summary()),
    }
}

impl Workbench {
    /// The exact bytes.
    pub fn body(&self, id: DeliveryId) -> Result<Vec<u8>> {
        let store = self.store()?;
        body_of(&store, &find_card(&store, id)?)
    }

    /// A shell command that posts the delivery to `url`. It holds the body and a valid signature, so it is audited.
    pub fn curl(&self, id: DeliveryId, url: &str) -> Result<String> {
        let store = self.store()?;
        let card = find_card(&store, id)?;
        let capture =
            hookproof_core::capture::Capture { body: Some(body_of(&store, &card)?), ..find_capture(&store, &card)? };
        let command = hookproof_formats::parcel::curl(&capture, &hookproof_wire::http::destination(url, &capture)?);
        store.write(|writer| log(writer, "delivery.reveal", format!("delivery {id}, as a curl command"), None))?;
        Ok(command)
    }

    /// With `pretty`, a body that is JSON is indented.
    pub fn body_text(&self, id: DeliveryId, pretty: bool) -> Result<BodyText> {
        Ok(text_of(&self.body(id)?, pretty))
    }

    pub fn body_hex(&self, id: DeliveryId, first_row: usize, rows: usize) -> Result<Vec<HexRow>> {
        let row = |(index, bytes): (usize, &[u8])| HexRow {
            offset: index * HEX_ROW,
            hex: bytes.iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().join(" "),
            text: bytes.iter().map(|byte| if (32..127).contains(byte) { char::from(*byte) } else { '·' }).collect(),
        };
        Ok(self.body(id)?.chunks(HEX_ROW).enumerate().skip(first_row).take(rows).map(row).collect())
    }

    /// Without `before`, the comparison is with nothing.
    pub fn diff_by_field(&self, before: Option<DeliveryId>, after: DeliveryId) -> Result<FieldDiff> {
        let store = self.store()?;
        let before = before.map(|id| find_card(&store, id)).transpose()?;
        changes(&store, before.as_ref(), &find_card(&store, after)?)
    }

    /// Unless `whole`, long runs of equal lines are folded.
    pub fn diff_by_line(&self, before: Option<DeliveryId>, after: DeliveryId, whole: bool) -> Result<Vec<Row>> {
        let store = self.store()?;
        let text = |id: Option<DeliveryId>| -> Result<String> {
            let card = id.map(|id| find_card(&store, id)).transpose()?;
            Ok(text_of(&state_in(&store, card.as_ref())?, true).text)
        };
        Ok(diff::side_by_side(&text(before)?, &text(Some(after))?, (!whole).then_some(CONTEXT_LINES)))
    }
}
