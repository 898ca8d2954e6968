//! Gives other bytes the damage that was proved for a delivery, so that a masked fixture fails for the same cause.

use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};

use super::{
    Cause, KeyOrder, Original, causes_of, faults_of, read_digest,
    search::{Direction, Subject, search},
    steps::{self, Act, Step},
};

/// For each step, how many ways to do its damage are followed.
const WAYS: usize = 3;
const VARIANTS_TRIED: usize = 2000;
const MEMORY: usize = 128 << 20;

fn results(act: &Act, bytes: &[u8], order: &KeyOrder) -> std::vec::IntoIter<Vec<u8>> {
    let most = VARIANTS_TRIED.min(MEMORY / bytes.len().max(1));
    act.apply(&Subject::of(bytes, Some(order))).take(most).collect::<Vec<_>>().into_iter()
}

/// The wrappings that the table can only undo.
fn wrappings(bytes: &[u8]) -> [Vec<u8>; 3] {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    let escaped = bytes.iter().flat_map(|byte| if *byte == b'"' { vec![b'"'] } else { byte.escape_ascii().collect() });
    [
        gzip.write_all(bytes).and_then(|()| gzip.finish()).unwrap_or_default(),
        percent_encode(bytes, NON_ALPHANUMERIC).to_string().into(),
        String::from_utf8_lossy(&escaped.collect::<Vec<_>>()).replace("\\'", "'").into(),
    ]
}

pub struct Transplant<'a> {
    pub original: &'a Original,
    /// The original's body, masked.
    pub masked: &'a [u8],
    /// Masks any other form of the body the same way.
    pub mask: &'a mut dyn FnMut(&[u8]) -> Vec<u8>,
    pub key_order: &'a KeyOrder,
    pub stop: &'a dyn Fn() -> bool,
}

impl Transplant<'_> {
    /// Masked bodies that `repairs` may lead from, as they lead from `held` to the original.
    fn candidates(&mut self, held: &[u8], repairs: &[&'static Step]) -> Vec<Vec<u8>> {
        let Some((step, later)) = repairs.split_first() else {
            return if held == self.original.body { vec![self.masked.to_vec()] } else { Vec::new() };
        };
        let is_guess = matches!(step.repair, Act::Guesses(_));
        let inner = if is_guess {
            vec![self.masked.to_vec()]
        } else {
            results(&step.repair, held, self.key_order)
                .map(|next| self.candidates(&next, later))
                .find(|found| !found.is_empty())
                .unwrap_or_default()
        };
        let (directly, mut found) = ((!inner.is_empty()).then(|| (self.mask)(held)), Vec::new());
        for inner in &inner {
            let akin = steps::BODY.iter().filter(|other| other.cause == step.cause);
            let damaged = [*step].into_iter().chain(akin).flat_map(|step| results(&step.damage, inner, self.key_order));
            let wrapped = (step.cause == Cause::Wrapped).then(|| wrappings(inner)).into_iter().flatten();
            let is_undone = |outer: &Vec<u8>| {
                outer != inner && (is_guess || results(&step.repair, outer, self.key_order).any(|back| back == *inner))
            };
            // A guess at a split character needs the split to be done afresh.
            let directly = directly.clone().filter(|_| step.cause != Cause::SplitCharacter);
            found.extend(directly.into_iter().chain(damaged).chain(wrapped).filter(is_undone).take(WAYS));
        }
        found.truncate(WAYS);
        found
    }

    /// A masked body from which the lab finds the same causes as from `held`.
    pub fn body(mut self, held: &[u8]) -> Option<Vec<u8>> {
        let repairs = &self.original.repairs;
        let wanted = causes_of(&faults_of(repairs).collect::<Vec<_>>());
        self.candidates(held, repairs).into_iter().find(|candidate| {
            let is_masked = |bytes: &[u8], _| (bytes == self.masked).then_some(());
            let found = search(candidate, steps::BODY, Direction::Repair(self.key_order), self.stop, is_masked).found;
            found.is_some_and(|found| causes_of(&faults_of(&found.recipes[0]).collect::<Vec<_>>()) == wanted)
        })
    }
}

/// A signature, written as wrongly as `held` was, or else in hex if `held` was wrong at all.
pub fn miswritten(signature: &str, held: &str) -> String {
    let faults = |text: &str| read_digest(text).map(|(_, faults)| faults);
    let Some(wanted) = faults(held).filter(|faults| !faults.is_empty()) else { return signature.into() };
    let in_hex = hex::encode(BASE64_STANDARD.decode(signature).unwrap_or_default());
    let ways = [
        signature.replace('+', "%2B").replace('/', "%2F").replace('=', "%3D"),
        signature.replace('+', " "),
        signature.replace('+', "-").replace('/', "_"),
        signature.replace('/', "\\/"),
        signature.trim_end_matches('=').into(),
        BASE64_STANDARD.encode(signature),
        format!("\"{signature}\""),
        format!("{signature}\\n"),
        format!("sha256={signature}"),
        format!("{signature}, {signature}"),
    ];
    ways.into_iter().find(|way| faults(way).as_ref() == Some(&wanted)).unwrap_or(in_hex)
}
