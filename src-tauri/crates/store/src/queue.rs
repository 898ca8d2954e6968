//! The durable queue of archived deliveries that wait to be judged.

use hookproof_core::{DeliveryId, card::Card, inspect::Inspection, state::State, time::Timestamp, vocabulary::Word};
use rusqlite::params;

use crate::{
    Result, Store, Writer,
    archive::finding_columns,
    cards::{card_columns, check_move, read_card},
    terms,
    values::{Columns, code, json, nanos},
};

/// Live receipts are judged as they come. Imported ones wait until their whole import is archived.
#[derive(Clone, Copy, PartialEq)]
pub enum Lane {
    Live = 0,
    Imported = 1,
}

/// A card, and the address that it is about.
pub struct Indexed {
    pub card: Card,
    email: Option<u32>,
}

impl Store {
    pub fn queue_length(&self, lane: Lane) -> Result<i64> {
        self.one("SELECT count(*) FROM queue WHERE lane = ?", [lane as u8])
    }

    pub fn is_all_judged(&self) -> Result<bool> {
        self.one("SELECT NOT EXISTS (SELECT * FROM queue)", [])
    }

    pub fn has_queued(&self, lane: Lane) -> Result<bool> {
        self.one("SELECT EXISTS (SELECT * FROM queue WHERE lane = ?)", [lane as u8])
    }
}

impl Writer<'_> {
    pub(crate) fn enqueue(&self, lane: Lane, id: DeliveryId, card: &Card, email: Option<&str>) -> Result<()> {
        let undated_last = nanos(card.received_at).unwrap_or(i64::MAX);
        self.run("INSERT INTO queue VALUES (?, ?, ?, ?)", params![lane as u8, undated_last, id, email.map(terms::hash)])
            .map(drop)
    }

    /// Empties all that can be worked out again from the archive.
    pub fn clear_derived(&self) -> Result<()> {
        Ok(self.connection.execute_batch(
            "DELETE FROM seen; DELETE FROM object; DELETE FROM about; DELETE FROM term; DELETE FROM event; DELETE FROM queue",
        )?)
    }

    pub fn mend_sieves(&self, ids: &[DeliveryId]) -> Result<()> {
        let sql = "UPDATE content SET sieve = sieve_of(packed) WHERE delivery IN (SELECT value FROM json_each(?))";
        self.run(sql, [json(&ids)]).map(drop)
    }

    /// Makes judged cards findable, and flags the double subscriptions among them.
    pub fn index(&self, cards: &mut [Indexed]) -> Result<()> {
        self.add_terms(cards.iter().flat_map(|one| terms::entries(&one.card, one.email)).collect())?;
        self.note_events(cards.iter_mut().map(|one| &mut one.card))
    }

    /// Indexes cards, each with the address that it is about, and queues those that have not been judged.
    pub fn index_again(&self, cards: Vec<(Option<String>, Card)>) -> Result<()> {
        let mut pending = cards.iter().filter(|(_, card)| card.state.is_pending());
        pending.try_for_each(|(email, card)| self.enqueue(Lane::Imported, card.id, card, email.as_deref()))?;
        let indexed = |(email, card): (Option<String>, _)| Indexed { card, email: email.as_deref().map(terms::hash) };
        self.index(&mut cards.into_iter().map(indexed).collect::<Vec<_>>())
    }

    /// Puts a judged delivery back in the queue, with what a new inspection found.
    pub fn enqueue_again(&self, from: State, inspection: &Inspection) -> Result<()> {
        let (card, id) = (&inspection.card, inspection.card.id);
        check_move(card, from)?;
        let sql = concat!(
            "UPDATE delivery SET (",
            finding_columns!(),
            ") = (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) WHERE id = ?"
        );
        self.with_findings(sql, inspection, &[&id])?;
        self.enqueue(Lane::Imported, id, card, inspection.email.as_deref())
    }

    /// Takes the next deliveries off the queue, by time of receipt and then position. The caller judges and
    /// indexes them in this same transaction.
    pub fn dequeue(&self, lane: Lane, limit: u32) -> Result<Vec<Indexed>> {
        let sql = concat!(
            "SELECT ",
            card_columns!(),
            ", q.email, q.at FROM queue q JOIN delivery d ON d.id = q.delivery
             WHERE q.lane = ? ORDER BY q.at, q.delivery LIMIT ?"
        );
        let (mut taken, mut last_at) = (Vec::new(), 0);
        self.each(sql, params![lane as u8, limit], |row| -> Result<()> {
            let columns = &mut Columns::of(row);
            taken.push(Indexed { card: read_card(columns)?, email: columns.get()? });
            columns.get().map(|at: i64| last_at = at)
        })?;
        if let Some(last) = taken.last() {
            let sql = "DELETE FROM queue WHERE lane = ? AND (at, delivery) <= (?, ?)";
            self.run(sql, params![lane as u8, last_at, last.card.id])?;
        }
        Ok(taken)
    }

    /// Writes the decisions on a card that was in the state `from`.
    pub fn record_judgement(&self, card: &Card, from: State, at: Timestamp) -> Result<()> {
        check_move(card, from)?;
        self.run(
            "UPDATE delivery SET state = ?, dedup = ?, original = ?, version = ?, against = ?, failure = ?, room = NULL
             WHERE id = ?",
            params![
                card.state.code(),
                code(card.dedup.decision),
                card.dedup.original,
                code(card.version.decision),
                card.version.against,
                code(card.failure_class()),
                card.id,
            ],
        )?;
        self.add_event(card, at, None)
    }
}
