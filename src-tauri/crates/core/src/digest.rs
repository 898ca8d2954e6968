//! SHA-256 digests of bodies and of structured values.

use std::fmt;

use serde::{Serialize, Serializer};
use sha2::{Digest as _, Sha256};
use ts_rs::TS;

/// A SHA-256 digest, written as hex.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord, TS)]
#[ts(type = "string")]
pub struct Digest(pub [u8; 32]);

/// Half a digest: what stands for a composite key in an index.
pub type Token = [u8; 16];

impl Digest {
    pub fn of(bytes: &[u8]) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    pub fn of_parts<Part: AsRef<[u8]>>(parts: impl IntoIterator<Item = Part>) -> Self {
        let mut digester = Digester::default();
        parts.into_iter().for_each(|part| digester.part(part));
        digester.finish()
    }

    pub fn prefix<const N: usize>(&self) -> [u8; N] {
        std::array::from_fn(|index| self.0[index])
    }

    /// The first twelve hex digits.
    pub fn short(&self) -> String {
        hex::encode(self.prefix::<6>())
    }
}

#[derive(Default)]
pub struct Digester(Sha256);

impl Digester {
    /// Adds one value of a sequence. Each is framed by its length, so no two sequences share a digest.
    pub fn part(&mut self, part: impl AsRef<[u8]>) {
        self.0.update((part.as_ref().len() as u32).to_le_bytes());
        self.0.update(part);
    }

    /// Adds the next bytes of one value.
    pub fn stream(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    pub fn finish(self) -> Digest {
        Digest(self.0.finalize().into())
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&hex::encode(self.0))
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.short())
    }
}

impl Serialize for Digest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
