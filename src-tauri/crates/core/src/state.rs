//! The states of a card, and the one table of moves between them.

crate::words! {
    State {
        Received = 1 "received",
        Verified = 2 "verified",
        Queued = 3 "queued",
        Processed = 4 "processed",
        Replayed = 5 "replayed",
        Skipped = 6 "skipped",
        Retrying = 7 "retrying",
        Reconcile = 8 "reconcile",
        Isolated = 9 "isolated",
        DeadLetter = 10 "dead_letter",
        Resolved = 11 "resolved",
    }
}

impl State {
    /// The states that a card in this one may move to.
    pub fn next(self) -> &'static [State] {
        use State::*;
        match self {
            Received => &[Verified, Isolated],
            Verified => &[Queued, Isolated],
            Queued => &[Processed, Skipped, Reconcile, DeadLetter],
            Processed | Skipped => &[Retrying, Replayed, DeadLetter],
            Retrying => &[Processed, Skipped, Reconcile, Replayed, DeadLetter],
            Reconcile => &[Processed, Skipped, Resolved, Retrying, Replayed, DeadLetter],
            Isolated => &[Received, Verified, Queued],
            DeadLetter => &[Queued, Resolved, Replayed],
            Resolved => &[DeadLetter, Reconcile],
            Replayed => &[],
        }
    }

    pub fn may_become(self, next: State) -> bool {
        self.next().contains(&next)
    }

    /// Archived, and waiting to be judged.
    pub fn is_pending(self) -> bool {
        matches!(self, State::Received | State::Verified | State::Queued)
    }
}
