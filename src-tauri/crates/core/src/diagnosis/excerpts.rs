//! Each byte that differs between two bodies, in excerpts short enough to read. Nothing is masked.

use std::{
    ops::Range,
    time::{Duration, Instant},
};

use serde::Serialize;
use similar::{Algorithm, DiffOp, DiffTag, capture_diff_slices_deadline};
use ts_rs::TS;

use crate::diff::Piece;

const CONTEXT: usize = 24;
const WIDTH: usize = 72;
const EXCERPTS_LISTED: usize = 2000;
/// Past this, the rest is compared coarsely.
const EFFORT: Duration = Duration::from_millis(100);

#[derive(Debug, Serialize, TS)]
pub struct Excerpt {
    /// Of its first difference, in the bytes held, from 0.
    pub offset: usize,
    pub held: Vec<Piece>,
    pub signed: Vec<Piece>,
}

#[derive(Debug, Serialize, TS)]
pub struct Differences {
    pub held_bytes: usize,
    pub signed_bytes: usize,
    /// How many runs of bytes differ.
    pub count: usize,
    /// The first two thousand.
    pub excerpts: Vec<Excerpt>,
}

/// A span of the held bytes and the span of the signed bytes that stands in its place.
type Hunk = (Range<usize>, Range<usize>);

/// Runs of letters and digits, and every other character alone.
fn tokens(bytes: &[u8]) -> Vec<&[u8]> {
    bytes
        .chunk_by(|a, b| {
            (a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric()) || (*a >= 0x80 && (0x80..0xc0).contains(b))
        })
        .collect()
}

fn hunks(held: &[u8], signed: &[u8]) -> Vec<Hunk> {
    let (old, new) = (tokens(held), tokens(signed));
    let ops = capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(Instant::now() + EFFORT));
    let (mut hunks, mut at) = (Vec::new(), (0, 0));
    for (tag, old_range, new_range) in ops.iter().map(DiffOp::as_tag_tuple) {
        let length = |tokens: &[&[u8]]| tokens.iter().map(|token| token.len()).sum::<usize>();
        let (from, to) = (at, (at.0 + length(&old[old_range]), at.1 + length(&new[new_range])));
        at = to;
        if tag != DiffTag::Equal {
            let same = |(a, b): &(&u8, &u8)| a == b && a.is_ascii();
            let shared = held[from.0..to.0].iter().zip(&signed[from.1..to.1]).take_while(same).count();
            hunks.push((from.0 + shared..to.0, from.1 + shared..to.1));
        }
    }
    hunks
}

/// Bytes as text in which nothing is invisible.
fn visible(bytes: &[u8], marked: bool) -> String {
    let spelled = |bytes: &[u8]| format!("‹{}›", hex::encode_upper(bytes));
    let mut text = String::new();
    for chunk in bytes[..bytes.len().min(4 * WIDTH)].utf8_chunks() {
        for letter in chunk.valid().chars() {
            match letter {
                ' ' if marked => text.push('␣'),
                '\0'..' ' => text.extend(char::from_u32(0x2400 + u32::from(letter))),
                '\u{7f}'..='\u{a0}'
                | '\u{ad}'
                | '\u{200b}'..='\u{200f}'
                | '\u{2028}'..='\u{202f}'
                | '\u{2060}'..='\u{206f}'
                | '\u{feff}' => {
                    text += &spelled(letter.encode_utf8(&mut [0; 4]).as_bytes());
                }
                _ => text.push(letter),
            }
        }
        if !chunk.invalid().is_empty() {
            text += &spelled(chunk.invalid());
        }
    }
    if bytes.len() > 4 * WIDTH {
        text += &format!("… and {} more bytes", bytes.len() - 4 * WIDTH);
    }
    text
}

/// One side of an excerpt: the `marked` ranges, what lies between them, and some context within `bounds`.
fn pieces(bytes: &[u8], marked: &[Range<usize>], bounds: Range<usize>) -> Vec<Piece> {
    let is_start = |at: &usize| bytes.get(*at).is_none_or(|byte| !(0x80..0xc0).contains(byte));
    let (first, last) = (marked[0].start, marked[marked.len() - 1].end);
    let mut from = (first.saturating_sub(CONTEXT).max(bounds.start)..first).find(is_start).unwrap_or(first);
    let end = (last..=bounds.end.min(last + CONTEXT)).rfind(is_start).unwrap_or(last);
    let mut pieces = Vec::new();
    for range in marked.iter().chain([&(end..end)]) {
        for (span, marked) in [(from..range.start, false), (range.clone(), true)] {
            pieces.extend((!span.is_empty()).then(|| Piece { text: visible(&bytes[span], marked), marked }));
        }
        from = range.end;
    }
    pieces
}

pub fn between(held: &[u8], signed: &[u8], veiled: bool) -> Differences {
    let hunks = hunks(held, signed);
    let shown = |bytes: &[u8], side: fn(&Hunk) -> &Range<usize>| {
        let differs = |at| {
            hunks.get(hunks.partition_point(|hunk| side(hunk).end <= at)).is_some_and(|hunk| side(hunk).contains(&at))
        };
        if veiled { crate::personal::blanked(bytes, differs) } else { bytes.to_vec() }
    };
    let (held, signed) = (&shown(held, |hunk| &hunk.0), &shown(signed, |hunk| &hunk.1));
    let (mut excerpts, mut start) = (Vec::new(), 0);
    while start < hunks.len() && excerpts.len() < EXCERPTS_LISTED {
        let first = &hunks[start];
        let fits = |hunk: &&Hunk| hunk.0.end - first.0.start <= WIDTH / 2 && hunk.1.end - first.1.start <= WIDTH / 2;
        let end = start + 1 + hunks[start + 1..].iter().take_while(fits).count();
        let (old, new): (Vec<_>, Vec<_>) = hunks[start..end].iter().cloned().unzip();
        // Context stops at the neighbouring differences, which have excerpts of their own.
        let (before, after) = (start.checked_sub(1).map(|index| &hunks[index]), hunks.get(end));
        excerpts.push(Excerpt {
            offset: first.0.start,
            held: pieces(
                held,
                &old,
                before.map_or(0, |hunk| hunk.0.end)..after.map_or(held.len(), |hunk| hunk.0.start),
            ),
            signed: pieces(
                signed,
                &new,
                before.map_or(0, |hunk| hunk.1.end)..after.map_or(signed.len(), |hunk| hunk.1.start),
            ),
        });
        start = end;
    }
    Differences { held_bytes: held.len(), signed_bytes: signed.len(), count: hunks.len(), excerpts }
}
