//! Anyone who can reach a listener can send it requests, so only so many that no key has signed are kept.

use std::time::{Duration, Instant};

use hookproof_core::{
    explain::{count, grouped},
    privacy::Removal,
    signature::Verdict,
};
use hookproof_store::Store;

use crate::{
    Code, Error, Result, Workbench,
    bench::{log, required},
    intake::Prepared,
};

const MOST_REQUESTS: usize = 20_000;
const MOST_BYTES: usize = 256 << 20;
const RECOUNTED_AFTER: Duration = Duration::from_secs(1);

/// The unverified receipts that a workspace holds.
#[derive(Clone, Copy)]
pub(crate) struct Unverified {
    requests: usize,
    bytes: usize,
    counted_at: Instant,
}

impl Unverified {
    pub fn of(store: &Store) -> Result<Self> {
        let held = store.unverified_receipts()?;
        Ok(Self {
            requests: held.len(),
            bytes: held.iter().map(|(_, bytes)| *bytes as usize).sum(),
            counted_at: Instant::now(),
        })
    }

    /// A new key or a person may have made room.
    pub fn refresh(&mut self, store: &Store) -> Result<()> {
        if self.is_full() && self.counted_at.elapsed() > RECOUNTED_AFTER {
            *self = Self::of(store)?;
        }
        Ok(())
    }

    pub fn is_full(&self) -> bool {
        self.requests >= MOST_REQUESTS || self.bytes >= MOST_BYTES
    }

    /// Whether a receipt is to be kept. It is counted if need be.
    pub fn admits(&mut self, prepared: &Prepared) -> bool {
        let card = &prepared.inspection.card;
        if card.signature.verdict == Verdict::Valid {
            return true;
        } else if self.is_full() {
            return false;
        }
        let claims = [&card.shop, &card.topic, &card.webhook_id, &card.event_id, &card.label].into_iter().flatten();
        let ids = [&card.object, &card.parent].into_iter().flatten().map(|object| &object.id);
        self.requests += 1;
        self.bytes += prepared.packed.frame.len()
            + prepared.packed.sieve.len()
            + claims.chain(ids).map(String::len).sum::<usize>();
        true
    }

    pub fn warning(&self) -> Option<String> {
        let quota = || format!("{} requests or {} MiB", grouped(MOST_REQUESTS as i64), MOST_BYTES >> 20);
        self.is_full().then(|| format!("Unverified requests have filled their quota of {}, so more are refused and not kept. Signed ones still are.", quota()))
    }
}

impl Workbench {
    /// Drops the bodies of the receipts that no key has verified, which makes room for more. Their cards stay.
    pub fn clear_unverified(&self, reason: &str) -> Result<usize> {
        let reason = required(reason, "The reason")?;
        self.catch_up(&crate::Job::default())?;
        self.store()?.write(|writer| {
            let ids: Vec<_> = writer.unverified_receipts()?.into_iter().map(|(id, _)| id).collect();
            if ids.is_empty() {
                return Err(Error::new(Code::Refused, "No unverified receipt is held."));
            }
            writer.remove_bodies(&ids, Removal::Pruned)?;
            log(writer, "unverified.clear", count(ids.len(), "body", "bodies"), Some(&reason)).map(|()| ids.len())
        })
    }
}
