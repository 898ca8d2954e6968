//! Whether a delivery has been handled before.

use crate::DeliveryId;

crate::words! {
    DedupDecision {
        First = 1 "first",
        Retry = 2 "retry",
        ChangedBody = 3 "changed_body",
        Duplicate = 4 "duplicate",
        NoIdentity = 5 "no_identity",
    }
}

/// What is known of the earlier copies of one (shop, topic, webhook id), as they bear on one body.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Seen {
    pub first: Option<DeliveryId>,
    /// Of the copies with these very bytes.
    pub same_body: Progress,
    /// Of the copies with any bytes.
    pub any_body: Progress,
}

impl Seen {
    /// Takes in the record of one body.
    pub fn add(&mut self, first: DeliveryId, progress: Progress, is_same_body: bool) {
        self.first.get_or_insert(first);
        self.any_body = self.any_body.merge(progress);
        if is_same_body {
            self.same_body = self.same_body.merge(progress);
        }
    }
}

/// The furthest that some copies have come.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Progress {
    /// One reached the ledger.
    pub committed: bool,
    /// The user's app is known to have finished one.
    pub succeeded: bool,
}

impl Progress {
    pub fn merge(self, other: Self) -> Self {
        Self { committed: self.committed || other.committed, succeeded: self.succeeded || other.succeeded }
    }
}

/// `failed` is whether this copy failed in the user's app. Only a known success makes such a copy a duplicate, so
/// that importing an access log never hides a dead letter.
pub fn decide(seen: &Seen, failed: bool) -> DedupDecision {
    if seen.first.is_none() {
        DedupDecision::First
    } else if (failed && !seen.any_body.succeeded) || !seen.any_body.committed {
        DedupDecision::Retry
    } else if !seen.same_body.committed {
        DedupDecision::ChangedBody
    } else if failed && !seen.same_body.succeeded {
        DedupDecision::Retry
    } else {
        DedupDecision::Duplicate
    }
}
