//! Bodies for reading and comparing. Payloads leave here as text, never as parsed values.

use hookproof_core::{
    DeliveryId,
    card::Card,
    diff::{self, Change, FieldDiff, Row},
    json::{Fields, Json},
    personal::{Veil, blanked},
    reconcile::in_terms_of,
};
use hookproof_store::Store;
use serde::Serialize;
use ts_rs::TS;

use crate::{
    Code, Error, Result, Workbench,
    bench::{find_capture, find_card, log},
    held::Held,
    personal::veil_of,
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
    /// How many personal values stand as labels.
    pub masked: usize,
}

#[derive(Debug, Serialize, TS)]
pub struct HexRow {
    pub offset: usize,
    pub hex: String,
    pub text: String,
}

fn text_of(body: &[u8], pretty: bool, veil: Option<&Veil>) -> BodyText {
    let (body, masked) = veil.map_or((body.into(), 0), |veil| veil.body(body));
    let body = &*body;
    let text = String::from_utf8_lossy(body);
    let lossy = text.as_bytes() != body;
    match Json::parse(&text).filter(|_| pretty && !lossy) {
        Some(json) => BodyText { text: json.pretty(), pretty: true, lossy, masked },
        None => BodyText { text: text.into_owned(), pretty: false, lossy, masked },
    }
}

fn body_of(store: &Store, card: &Card) -> Result<Vec<u8>> {
    let too_large = || Error::new(Code::Refused, format!("The body of delivery {} was too large to keep.", card.id));
    find_capture(store, card)?.body.ok_or_else(too_large)
}

/// The two sides of a comparison. One that says its object is gone has no bytes.
fn sides(store: &Store, before: Option<&Held>, after: &Card) -> Result<[Vec<u8>; 2]> {
    let state_in = |card: &Card| if removes(card) { Ok(Vec::new()) } else { body_of(store, card) };
    let new = state_in(after)?;
    Ok(match before {
        None => [Vec::new(), new],
        Some(Held::Delivery(card)) => [state_in(card)?, new],
        Some(Held::Fact(gap)) => match &gap.current {
            Some(fields) if !new.is_empty() => [fields.clone().into(), in_terms_of(fields, &new)],
            fields => [fields.clone().unwrap_or_default().into(), new],
        },
    })
}

fn removes(card: &Card) -> bool {
    card.candidate().is_some_and(|candidate| candidate.removes())
}

/// What taking `after` in place of `before` changes. Unless their bytes are equal, there is always a change.
fn changes(store: &Store, before: Option<&Held>, after: &Card, veil: Option<&Veil>) -> Result<FieldDiff> {
    let only = |path, before: Option<String>, after| FieldDiff {
        changes: vec![Change::new(path, before, Some(after))],
        unchanged: 0,
    };
    let held = before.and_then(Held::candidate);
    let by_digest = || {
        only(
            "(body_sha256)",
            held.map(|held| format!("\"{}\"", held.digest)),
            format!("\"{}\"", after.body_sha256.unwrap_or_default()),
        )
    };
    if removes(after) {
        return Ok(only(
            "(deleted)",
            before.map(|_| held.is_some_and(|held| held.removes()).to_string()),
            "true".into(),
        ));
    } else if after.removal.is_some() || before.is_some_and(Held::is_removed) {
        return Ok(by_digest());
    }
    let sides = sides(store, before, after)?;
    let [old, new] = sides.each_ref().map(|side| veil.map_or(side.into(), |veil| veil.body(side).0));
    let diff = diff::by_field(Fields::of_body(&old).unwrap_or_default(), Fields::of_body(&new).unwrap_or_default());
    Ok(if diff.changes.is_empty() && sides[0] != sides[1] { by_digest() } else { diff })
}

/// [`changes`] in a few words.
pub(crate) fn gist(store: &Store, before: Option<&Held>, after: &Card) -> String {
    let held = before.and_then(Held::candidate);
    match before.filter(|_| !held.is_some_and(|held| held.removes())) {
        _ if removes(after) => format!("{} removed", after.noun()),
        None => format!("new {}", after.noun()),
        Some(_) if held.map(|held| held.digest) == after.body_sha256 => "same bytes".into(),
        Some(before) if after.removal.is_some() || before.is_removed() => "a body is no longer held".into(),
        before => veil_of(store)
            .and_then(|veil| changes(store, before, after, Some(&veil)))
            .map_or_else(|error| error.message, |diff| diff.summary()),
    }
}

impl Workbench {
    /// The exact bytes, which is audited.
    pub fn body(&self, id: DeliveryId) -> Result<Vec<u8>> {
        let store = self.store()?;
        let body = body_of(&store, &find_card(&store, id)?)?;
        self.reveal(&[id]).map(|()| body)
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
        let store = self.store()?;
        Ok(text_of(&body_of(&store, &find_card(&store, id)?)?, pretty, self.veil_over(&store, [id])?.as_ref()))
    }

    pub fn body_hex(&self, id: DeliveryId, first_row: usize, rows: usize) -> Result<Vec<HexRow>> {
        let row = |(index, bytes): (usize, &[u8])| HexRow {
            offset: index * HEX_ROW,
            hex: bytes.iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().join(" "),
            text: bytes.iter().map(|byte| if (32..127).contains(byte) { char::from(*byte) } else { '·' }).collect(),
        };
        let store = self.store()?;
        let body = body_of(&store, &find_card(&store, id)?)?;
        let body = if self.is_revealed(id) { body } else { blanked(&body, |_| false) };
        Ok(body.chunks(HEX_ROW).enumerate().skip(first_row).take(rows).map(row).collect())
    }

    /// Without `before`, the comparison is with nothing.
    pub fn diff_by_field(&self, before: Option<DeliveryId>, after: DeliveryId) -> Result<FieldDiff> {
        let store = self.store()?;
        let veil = self.veil_over(&store, before.into_iter().chain([after]))?;
        let before = before.map(|id| Held::find(&store, id)).transpose()?;
        changes(&store, before.as_ref(), &find_card(&store, after)?, veil.as_ref())
    }

    /// Unless `whole`, long runs of equal lines are folded.
    pub fn diff_by_line(&self, before: Option<DeliveryId>, after: DeliveryId, whole: bool) -> Result<Vec<Row>> {
        let store = self.store()?;
        let veil = self.veil_over(&store, before.into_iter().chain([after]))?;
        let before = before.map(|id| Held::find(&store, id)).transpose()?;
        let sides = sides(&store, before.as_ref(), &find_card(&store, after)?)?;
        let [old, new] = sides.map(|side| text_of(&side, true, veil.as_ref()).text);
        Ok(diff::side_by_side(&old, &new, (!whole).then_some(CONTEXT_LINES)))
    }
}
