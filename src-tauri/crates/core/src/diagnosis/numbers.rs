//! Puts back what a round trip through a parser takes from values: the last digits of large ids, the fraction of
//! whole decimals, and the difference between `{}` and `[]`. It edits the text in place, so all else stays as it is.

use std::{
    collections::{BTreeMap, HashMap},
    ops::Range,
};

use super::search::{Variants, patched, picks};

/// A number, a string or an empty array in a body.
struct Slot<'a> {
    range: Range<usize>,
    text: &'a str,
    /// The name that it, or the array that holds it, stands under.
    key: &'a str,
    /// Tells apart the objects that hold slots.
    object: usize,
}

fn slots(bytes: &[u8]) -> Vec<Slot<'_>> {
    let Some(body) = str::from_utf8(bytes).ok().filter(|body| body.starts_with('{') && body.ends_with('}')) else {
        return Vec::new();
    };
    let (mut slots, mut open, mut at) = (Vec::new(), vec![(0, "")], 0);
    while let Some(first) = bytes.get(at) {
        let mut end = at + 1;
        match first {
            b'{' => open.push((at, "")),
            b'}' if open.len() > 1 => _ = open.pop(),
            b'"' => {
                while bytes.get(end).is_some_and(|byte| *byte != b'"') {
                    end += if bytes[end] == b'\\' { 2 } else { 1 };
                }
                end += 1;
            }
            b'-' | b'0'..=b'9' => {
                end += bytes[end..].iter().take_while(|byte| b"0123456789.eE+-".contains(byte)).count()
            }
            b'[' if bytes.get(end) == Some(&b']') => end += 1,
            _ => {}
        }
        if let (Some(text), Some((object, key))) = (body.get(at..end), open.last_mut()) {
            if *first == b'"' && bytes[end..].trim_ascii_start().starts_with(b":") {
                *key = text.trim_matches('"');
            } else if text.len() > 1 || first.is_ascii_digit() {
                slots.push(Slot { range: at..end, text, key, object: *object });
            }
        }
        at = end;
    }
    slots
}

const EXACT_LIMIT: f64 = 9_007_199_254_740_992.0;

/// The double that a number could be the print of, if that is too large to hold every integer.
fn rounded(text: &str) -> Option<f64> {
    let double = text.parse::<f64>().ok().filter(|double| (EXACT_LIMIT..1.8e19).contains(double))?;
    let is_its_print = text.contains(['e', 'E']) || text == double.to_string() || text == (double as u64).to_string();
    is_its_print.then_some(double)
}

/// The large ids in strings, with the object that each is in, by the double that they round to.
fn ids_in_strings<'a>(slots: &[Slot<'a>]) -> HashMap<u64, Vec<(usize, &'a str)>> {
    let mut ids = HashMap::<_, Vec<_>>::new();
    for slot in slots.iter().filter(|slot| slot.text.starts_with('"')) {
        for digits in
            slot.text.split(|letter: char| !letter.is_ascii_digit()).filter(|digits| (16..=20).contains(&digits.len()))
        {
            ids.entry(digits.parse::<f64>().unwrap_or_default().to_bits()).or_default().push((slot.object, digits));
        }
    }
    ids
}

/// Each large number that may have been rounded, and the id that a string gives for it. Neighbouring ids round
/// alike, so one in the same object is preferred.
fn suspects<'a>(slots: &'a [Slot<'a>]) -> Vec<(&'a Slot<'a>, f64, Option<&'a str>)> {
    let ids = ids_in_strings(slots);
    let by_object: HashMap<_, _> =
        ids.iter().flat_map(|(bits, found)| found.iter().rev().map(|(object, id)| ((*bits, *object), *id))).collect();
    let suspect = |slot: &'a Slot<'a>| {
        let double = rounded(slot.text)?;
        let beside = by_object.get(&(double.to_bits(), slot.object)).filter(|_| slot.key == "id").copied();
        Some((slot, double, beside.or_else(|| Some(ids.get(&double.to_bits())?[0].1))))
    };
    slots.iter().filter_map(suspect).collect()
}

pub fn ids_from_gids(bytes: &[u8]) -> Option<Vec<u8>> {
    let slots = slots(bytes);
    Some(patched(bytes, suspects(&slots).into_iter().filter_map(|(slot, _, id)| Some((slot.range.clone(), id?)))))
}

/// Tries each integer that rounds to what is left, once the GIDs have given what they can.
pub fn guess_ids(bytes: &[u8]) -> Variants<'_> {
    let slots = slots(bytes);
    let suspects = suspects(&slots);
    if suspects.iter().any(|(slot, _, id)| id.is_some_and(|id| id != slot.text)) {
        return Box::new(std::iter::empty());
    }
    let unknown = || suspects.iter().filter(|(.., id)| id.is_none());
    let mut doubles: Vec<_> = unknown().map(|(_, double, _)| *double as u64).collect();
    doubles.sort_unstable();
    doubles.dedup();
    if doubles.len() > 4 {
        return Box::new(std::iter::empty());
    }
    let places: Vec<_> = unknown()
        .map(|(slot, double, _)| (slot.range.clone(), doubles.partition_point(|other| *other < *double as u64)))
        .collect();
    let around = |centre: &u64| -> Vec<u64> {
        let half_gap = 1 << (centre.ilog2() - 53);
        (centre - half_gap..=centre + half_gap).filter(|id| *id as f64 == *centre as f64).collect()
    };
    let options: Vec<_> = doubles.iter().map(around).collect();
    Box::new(picks(options.iter().map(Vec::len).collect()).map(move |pick| {
        patched(bytes, places.iter().map(|(range, which)| (range.clone(), options[*which][pick[*which]].to_string())))
    }))
}

/// What a slot would be in its other shape: `1` and `1.0`, `[]` and `{}`.
fn reshaped(slot: &Slot) -> Option<String> {
    let is_count =
        ["id", "ids", "quantity", "count", "number", "position"].iter().any(|ending| slot.key.ends_with(ending));
    match slot.text {
        "[]" => Some("{}".into()),
        whole if whole.len() < 12 && whole.parse::<i64>().is_ok() && !is_count => Some(format!("{whole}.0")),
        _ => None,
    }
}

fn reshape_where(bytes: &[u8], is_usual: fn(&Slot) -> bool) -> Option<Vec<u8>> {
    let slots = slots(bytes);
    Some(patched(
        bytes,
        slots.iter().filter(|slot| is_usual(slot)).filter_map(|slot| Some((slot.range.clone(), reshaped(slot)?))),
    ))
}

/// The fields that Shopify sends as decimals.
pub fn usual_decimals(bytes: &[u8]) -> Option<Vec<u8>> {
    reshape_where(bytes, |slot| {
        ["weight", "rate", "rate_percentage", "latitude", "longitude"].contains(&slot.key) && slot.text != "[]"
    })
}

/// Shopify names its lists in the plural.
pub fn usual_objects(bytes: &[u8]) -> Option<Vec<u8>> {
    reshape_where(bytes, |slot| {
        slot.text == "[]"
            && (!slot.key.ends_with('s') || slot.key.ends_with("address") || slot.key.ends_with("details"))
    })
}

/// Reshapes every slot under one name, then under two, then each slot alone.
pub fn guess_shapes(bytes: &[u8]) -> Variants<'_> {
    const MOST: usize = 48;
    let mut by_key = BTreeMap::<_, Vec<_>>::new();
    for slot in slots(bytes) {
        reshaped(&slot)
            .into_iter()
            .for_each(|text| by_key.entry(slot.key).or_default().push((slot.range.clone(), text)));
    }
    let groups: Vec<_> = by_key.into_values().take(MOST).collect();
    let alone: Vec<_> =
        groups.iter().filter(|group| group.len() > 1).flatten().take(MOST).map(|one| vec![one.clone()]).collect();
    let count = groups.len();
    let pairs = (0..count)
        .map(|only| (only, only))
        .chain((0..count).flat_map(|second| (0..second).map(move |first| (first, second))));
    let by_name =
        pairs.map(
            move |(first, second)| {
                if first == second { groups[first].clone() } else { [&groups[first][..], &groups[second]].concat() }
            },
        );
    Box::new(by_name.chain(alone).map(move |mut patches| {
        patches.sort_by_key(|(range, _)| range.start);
        patched(bytes, patches)
    }))
}

/// How many large numbers look rounded, with no string to give their digits.
pub fn count_rounded(bytes: &[u8]) -> usize {
    suspects(&slots(bytes)).iter().filter(|(.., id)| id.is_none()).count()
}
