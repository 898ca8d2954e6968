//! What an erasure leaves, so that the same data is not taken in again. It holds only digests.

use std::collections::HashSet;

use super::{Clue, Demand, Names, Whose};
use crate::{capture::Capture, card::Card, digest::Token, signature::Verdict, time::Timestamp, vocabulary::Word};

#[derive(Clone, Debug)]
pub struct Tombstone {
    pub shop: String,
    /// What happened later is new data, such as a returning customer's.
    pub at: Timestamp,
    pub salt: String,
    /// Of the clues, and of each erased body. There are none for a whole shop.
    pub marks: HashSet<Token>,
}

/// A delivery is among what an erasure has removed.
#[derive(Debug)]
pub struct Burial {
    /// It shows one more object to be that customer's, whose other deliveries are to go too: the tombstone's time, and
    /// the object's mark.
    pub lead: Option<(Timestamp, Token)>,
}

/// `tombstones` are those of the delivery's shop.
pub fn burial(card: &Card, capture: &Capture, tombstones: &[Tombstone]) -> Option<Burial> {
    let happened = card.triggered_at.or(card.version.updated_at).or(card.received_at);
    // A new request has to be seen, even for someone who has been erased.
    let is_request =
        card.signature.verdict == Verdict::Valid && card.topic.as_deref().and_then(Demand::named).is_some();
    let names = std::cell::LazyCell::new(|| Names::of(card, capture));
    tombstones.iter().find_map(|Tombstone { at, salt, marks, .. }| {
        let (has, is_earlier) =
            (|clue: &Clue| marks.contains(&clue.mark(salt)), happened.is_none_or(|happened| happened <= *at));
        let is_copy = card.webhook_id.clone().is_some_and(|id| has(&Clue::Event(id)))
            || (!is_request && card.body_sha256.is_some_and(|body| marks.contains(&body.prefix::<16>())));
        if is_copy || marks.is_empty() || is_request || !is_earlier {
            return (is_copy || (marks.is_empty() && is_earlier)).then_some(Burial { lead: None });
        }
        let is_theirs = names.whose(has) == Whose::Theirs;
        let is_linked = names.customer.is_none() && names.links.iter().any(has);
        let object = names.object.as_ref().filter(|object| is_theirs && card.is_genuine() && !has(object));
        (is_theirs || is_linked || names.mentions.iter().any(has))
            .then(|| Burial { lead: object.map(|object| (*at, object.mark(salt))) })
    })
}
