//! Which of an object's deliveries is current.
//!
//! An object keeps every candidate that no other supersedes. Superseding is a strict partial order, so that set is
//! the same whatever the order of arrival. Candidates with a version and those without are ordered apart, because
//! ordering the first by `updated_at` and across the two by `Triggered-At` can run in a circle. The two groups meet
//! only when the winners are read off, which changes nothing that is kept. So does a fact that was confirmed from
//! Shopify meet the deliveries: it wins unless one of theirs is news to it.

use crate::{DeliveryId, digest::Digest, rules::Kind, time::Timestamp};

crate::words! {
    VersionDecision {
        Applied = 1 "applied",
        Unchanged = 2 "unchanged",
        Stale = 3 "stale",
        Reconcile = 4 "reconcile",
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Candidate {
    pub delivery: DeliveryId,
    pub digest: Digest,
    pub kind: Kind,
    pub version: Option<Timestamp>,
    pub triggered_at: Option<Timestamp>,
}

fn later(a: Option<Timestamp>, b: Option<Timestamp>) -> bool {
    a.zip(b).is_some_and(|(a, b)| a > b)
}

impl Candidate {
    pub fn removes(&self) -> bool {
        matches!(self.kind, Kind::Delete | Kind::Disconnect)
    }

    /// Read from Shopify and confirmed by a person, and not a delivery.
    pub fn is_fact(&self) -> bool {
        self.delivery < 0
    }

    /// Whether a delivery tells of something that a fact does not.
    fn is_news_to(&self, fact: &Self) -> bool {
        match self.version.zip(fact.version) {
            _ if self.kind == Kind::Delete => true,
            Some((mine, theirs)) if mine != theirs => mine > theirs,
            _ => later(self.triggered_at, fact.triggered_at),
        }
    }

    /// What it says the object is.
    fn content(&self) -> (bool, Digest) {
        (self.removes(), self.digest)
    }

    /// Everything but the delivery's number, which depends on arrival.
    fn rank(&self) -> impl Ord + use<> {
        (self.triggered_at, self.version, self.digest, self.kind, self.delivery.min(0))
    }

    fn supersedes(&self, other: &Self) -> bool {
        if self.is_fact() || other.is_fact() {
            return other.is_fact() && self.delivery < other.delivery;
        }
        match (self.kind == Kind::Delete, other.kind == Kind::Delete, self.version, other.version) {
            (true, true, ..) => self.rank() < other.rank(),
            (true, false, ..) => true,
            (false, true, ..) => false,
            (.., mine, theirs) if mine == theirs => later(self.triggered_at, other.triggered_at),
            (.., mine, theirs) => later(mine, theirs),
        }
    }

    /// Orders a candidate that has a version against one that has none, either way round.
    fn outdates(&self, other: &Self) -> bool {
        match (self.version, other.version) {
            _ if self.is_fact() || other.is_fact() => false,
            (Some(version), None) if other.kind == Kind::Disconnect => {
                later(self.triggered_at.or(Some(version)), other.triggered_at)
            }
            (None, Some(_)) if self.kind == Kind::Disconnect => later(self.triggered_at, other.triggered_at),
            // A payload cannot show a change that was made after it was triggered. The converse proves nothing.
            (Some(version), None) => later(Some(version), other.triggered_at),
            _ => false,
        }
    }
}

/// What the ledger holds for one object. Empty when no delivery of it has been committed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ObjectState(pub Vec<Candidate>);

impl ObjectState {
    pub fn of(candidates: impl IntoIterator<Item = Candidate>) -> Self {
        let mut state = Self::default();
        candidates.into_iter().for_each(|candidate| state.keep(candidate));
        state
    }

    /// The candidates that may be current, one for each distinct content, the likeliest first.
    pub fn winners(&self) -> Vec<Candidate> {
        let mut winners: Vec<Candidate> = Vec::with_capacity(1);
        for candidate in self.standing() {
            if !winners.iter().any(|winner| winner.content() == candidate.content()) {
                winners.push(candidate);
            }
        }
        winners
    }

    fn standing(&self) -> impl Iterator<Item = Candidate> {
        let fact = self.0.iter().find(|candidate| candidate.is_fact());
        let stands = move |one: &&Candidate| {
            !one.is_fact()
                && !self.0.iter().any(|other| other.outdates(one))
                && fact.is_none_or(|fact| one.is_news_to(fact))
        };
        let mut deliveries = self.0.iter().rev().filter(stands).peekable();
        fact.filter(|_| deliveries.peek().is_none()).into_iter().chain(deliveries).copied()
    }

    pub fn current(&self) -> Option<Candidate> {
        self.standing().next()
    }

    /// Changes exactly when what the ledger says of the object changes.
    pub fn stamp(&self) -> i64 {
        let winners = self.winners();
        let parts = winners.iter().map(|winner| [&winner.digest.0[..], &[winner.removes().into()]].concat());
        i64::from_le_bytes(Digest::of_parts(parts).prefix())
    }

    /// Whether two states hold the same candidates, whichever copies brought them.
    pub fn agrees_with(&self, other: &Self) -> bool {
        self.0.iter().map(Candidate::rank).eq(other.0.iter().map(Candidate::rank))
    }

    /// Takes a candidate in.
    pub fn keep(&mut self, new: Candidate) {
        if !self.0.iter().any(|kept| kept.supersedes(&new) || kept.rank() == new.rank()) {
            self.0.retain(|kept| !new.supersedes(kept));
            self.0.insert(self.0.partition_point(|kept| kept.rank() < new.rank()), new);
        }
    }

    /// As [`Self::keep`], and says what that did.
    pub fn admit(&mut self, new: Candidate) -> VersionDecision {
        let before = self.winners();
        self.keep(new);
        let after = self.winners();
        let is_among = |winners: &[Candidate]| winners.iter().any(|winner| winner.content() == new.content());
        if before.iter().any(|winner| winner.kind == Kind::Delete && !winner.is_fact()) || !is_among(&after) {
            VersionDecision::Stale
        } else if after.len() > 1 {
            VersionDecision::Reconcile
        } else if before.len() == 1 && is_among(&before) && new.kind != Kind::Delete {
            VersionDecision::Unchanged
        } else {
            VersionDecision::Applied
        }
    }
}
