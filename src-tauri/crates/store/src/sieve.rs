//! A Bloom filter of each frame's text, with which a search passes over most frames without unpacking them.
//!
//! Every four bytes in a row, blind to case, set one bit. Those that the dictionary has are in nearly every frame, so
//! they are left out. Sieves are stored, so the hash is part of the workspace's format.

use std::sync::LazyLock;

use memchr::memmem;

use crate::pack::DICTIONARY;

const HASHES: usize = 1 << 16;
const FEWEST_BITS: usize = 256;

static COMMON: LazyLock<Vec<bool>> = LazyLock::new(|| {
    let mut common = vec![false; HASHES];
    hashes(DICTIONARY).for_each(|hash| common[hash] = true);
    common
});

/// Sets the bits of UTF-8 in which the cases of nearly all Latin, Greek and Cyrillic letters differ.
fn fold(four: [u8; 4]) -> u32 {
    let four = u32::from_le_bytes(four);
    four | 0x2020_2020 | (four >> 7) & 0x0101_0101
}

/// Whether a sieve cannot tell two letters apart.
pub fn are_alike(one: char, other: char) -> bool {
    let folded = |letter: char| {
        let mut bytes = [0; 4];
        (letter.encode_utf8(&mut bytes).len(), fold(bytes))
    };
    folded(one) == folded(other)
}

fn hashes(text: &[u8]) -> impl Iterator<Item = usize> {
    let hash = |four: &[u8; 4]| fold(*four).wrapping_mul(0x9e37_79b1) >> 16;
    text.array_windows().map(move |four| hash(four) as usize)
}

fn telling(text: &[u8]) -> impl Iterator<Item = usize> {
    let common = &COMMON[..HASHES];
    hashes(text).filter(|hash| !common[*hash])
}

/// The byte and the bit of a hash, in a sieve whose length is a power of two.
fn place(hash: usize, sieve: &[u8]) -> (usize, u8) {
    ((hash / 8) & sieve.len().wrapping_sub(1), 1 << (hash % 8))
}

/// It has about a bit for each byte that the text packs to, which leaves about half of them set. It is empty, and so
/// rules nothing out, if the text escapes a letter beyond ASCII, which Shopify does not.
pub fn of(text: &[u8], packed_bytes: usize) -> Vec<u8> {
    let is_ascii = |at: usize| matches!(text[at + 2..], [b'0', b'0', b'0'..=b'7', ..]);
    if !memmem::find_iter(text, br"\u").all(is_ascii) {
        return Vec::new();
    }
    let mut sieve = vec![0; (packed_bytes * 3 / 4).next_power_of_two().clamp(FEWEST_BITS, HASHES) / 8];
    for hash in telling(text) {
        let (byte, bit) = place(hash, &sieve);
        sieve[byte] |= bit;
    }
    sieve
}

/// What a sieve has if its text holds all of some runs of bytes.
pub struct Probe(Vec<usize>);

impl Probe {
    pub fn of<'a>(runs: impl Iterator<Item = &'a [u8]>) -> Self {
        Self(runs.flat_map(telling).collect())
    }

    pub fn passes(&self, sieve: &[u8]) -> bool {
        let is_set = |(byte, bit): (usize, u8)| sieve.get(byte).is_none_or(|bits| bits & bit != 0);
        self.0.iter().all(|hash| is_set(place(*hash, sieve)))
    }
}
