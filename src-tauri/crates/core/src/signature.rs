//! Keys, and the strict check of a body's HMAC. Nothing here forgives a damaged body or header.

use std::fmt;

use base64::prelude::{BASE64_STANDARD, Engine};
use hmac::{Hmac, KeyInit, Mac};
use secrecy::{ExposeSecret, SecretString};
use serde::Serialize;
use sha2::Sha256;
use ts_rs::TS;

use crate::{envelope::shop_handle, time::Timestamp};

/// A shorter secret is a stand-in such as "test", which ordinary text holds by chance.
const SHORTEST_SECRET: usize = 16;

crate::words! {
    Verdict {
        Valid = 1 "valid",
        Mismatch = 2 "mismatch",
        Missing = 3 "missing",
        NoKey = 4 "no_key",
        NotApplicable = 5 "not_applicable",
        /// The body was too large to keep.
        NotChecked = 6 "not_checked",
        /// It could not be checked, and a person has answered for it.
        Vouched = 7 "vouched",
    }
}

impl Verdict {
    /// Whether a delivery with this verdict goes on.
    pub fn is_trusted(self) -> bool {
        matches!(self, Self::Valid | Self::Vouched)
    }

    /// A mismatch is evidence against a delivery, which no one's word outweighs.
    pub fn can_be_vouched_for(self) -> bool {
        matches!(self, Self::Missing | Self::NoKey | Self::NotApplicable)
    }
}

crate::words! {
    KeyStatus {
        Live = 1 "live",
        /// Accepts nothing new; its past verdicts stand.
        Retired = 2 "retired",
        /// Exposed: accepts nothing new, and its past verdicts are flagged.
        Revoked = 3 "revoked",
    }
}

crate::words! {
    /// Where a key's secret is kept.
    KeyHome {
        Keychain = 1 "keychain",
        Environment = 2 "environment",
        /// In one process, until it exits.
        Memory = 3 "memory",
        /// The published secret of the demo incident.
        Demo = 4 "demo",
    }
}

/// All that a workspace knows of a key, which excludes its secret.
#[derive(Clone, Debug, Serialize, TS)]
pub struct Key {
    pub id: i64,
    pub label: String,
    pub status: KeyStatus,
    pub home: KeyHome,
    /// The name of the environment variable, or of the keychain entry.
    pub place: String,
    /// Empty for every `*.myshopify.com` shop.
    pub shops: Vec<String>,
    pub added_at: Timestamp,
}

impl Key {
    pub fn covers(&self, shop: &str) -> bool {
        if self.shops.is_empty() { shop_handle(shop).is_some() } else { self.shops.iter().any(|own| own == shop) }
    }
}

/// A secret ready to sign. It neither prints nor serialises.
#[derive(Clone)]
pub struct Signer {
    secret: SecretString,
    mac: Hmac<Sha256>,
}

impl Signer {
    pub fn new(secret: SecretString) -> Self {
        let mac = Hmac::new_from_slice(secret.expose_secret().as_bytes()).expect("HMAC takes a key of any length");
        Self { secret, mac }
    }

    pub fn secret(&self) -> &SecretString {
        &self.secret
    }

    /// The header that Shopify would send with this body. It is a valid signature, so keep it out of logs.
    pub fn sign(&self, body: &[u8]) -> String {
        BASE64_STANDARD.encode(self.tag(body))
    }

    pub(crate) fn tag(&self, body: &[u8]) -> [u8; 32] {
        self.mac.clone().chain_update(body).finalize().into_bytes().into()
    }

    /// Compares in constant time.
    pub fn signed(&self, body: &[u8], header: &str) -> bool {
        BASE64_STANDARD.decode(header).is_ok_and(|tag| self.mac.clone().chain_update(body).verify_slice(&tag).is_ok())
    }
}

impl fmt::Debug for Signer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Signer")
    }
}

/// The keys whose secrets could be read.
#[derive(Clone, Debug, Default)]
pub struct Keyring(pub Vec<(Key, Signer)>);

impl Keyring {
    /// Checks `signatures`, the values of every signature header, against the live keys that cover `shop`.
    /// `earlier` names the key that verified this delivery before, which counts even if it is no longer live.
    pub fn verify(
        &self,
        shop: Option<&str>,
        signatures: &[&str],
        body: &[u8],
        earlier: Option<i64>,
    ) -> (Verdict, Option<&Key>) {
        let Some(header) = signatures.first() else { return (Verdict::Missing, None) };
        let unambiguous = signatures.iter().all(|other| other == header);
        let verified_before = self.0.iter().filter(|(key, _)| Some(key.id) == earlier);
        let live = self.0.iter().filter(|(key, _)| key.status == KeyStatus::Live && Some(key.id) != earlier);
        let mut verdict = Verdict::NoKey;
        for (key, signer) in verified_before.chain(live).filter(|(key, _)| shop.is_some_and(|shop| key.covers(shop))) {
            if unambiguous && signer.signed(body, header) {
                return (Verdict::Valid, Some(key));
            }
            verdict = Verdict::Mismatch;
        }
        (verdict, None)
    }

    /// The secrets that are long enough to be known when they are seen.
    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        self.0
            .iter()
            .map(|(_, signer)| signer.secret().expose_secret())
            .filter(|secret| secret.len() >= SHORTEST_SECRET)
    }

    pub fn is_quoted_in(&self, text: &str) -> bool {
        self.secrets().any(|secret| text.contains(secret))
    }

    pub fn holds(&self, id: i64) -> bool {
        self.0.iter().any(|(key, _)| key.id == id)
    }
}
