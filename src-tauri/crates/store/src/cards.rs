//! Reading cards, and their append-only history.

use hookproof_core::{
    DeliveryId,
    attempt::Sent,
    card::{Card, Dedup, Failure, Signature, Version},
    findings::Flag,
    payload::ObjectRef,
    signature::KeyStatus,
    state::State,
    time::Timestamp,
    vocabulary::Word,
};
use rusqlite::{Row, params};

use crate::{
    Error, Result, Store, Writer,
    values::{Columns, code},
};

/// The columns that [`read_card`] takes, of the `delivery` table as `d`.
macro_rules! card_columns {
    () => {
        "d.id, d.at, d.dated, d.ref, d.state,
         (SELECT text FROM name WHERE id = d.shop), (SELECT text FROM name WHERE id = d.topic),
         d.webhook_id, d.event_id, d.triggered_at, d.archived_at, d.body_sha256, d.body_bytes, d.payload,
         (SELECT text FROM name WHERE id = d.object_type), d.object_id,
         (SELECT text FROM name WHERE id = d.parent_type), d.parent_id,
         d.label, d.outcome, d.error, d.reply_status, d.attempts,
         d.signature, d.key, (SELECT status || label FROM key WHERE id = d.key),
         d.dedup, d.original, d.version, d.kind, d.updated_at, d.against, d.failure, d.flags, d.sent, d.sent_error, d.sent_tries,
         (SELECT text FROM name WHERE id = d.owner), d.resolution, d.removal"
    };
}
pub(crate) use card_columns;

/// Reads a verdict, a key's id, and that key's one-digit status joined to its label.
fn read_signature(columns: &mut Columns) -> Result<Signature> {
    let (verdict, key_id, key): (_, _, Option<String>) = (columns.word()?, columns.get()?, columns.get()?);
    let (status, label) = key.as_deref().and_then(|key| key.split_at_checked(1)).unzip();
    let revoked = status.and_then(|status| status.parse().ok()) == Some(KeyStatus::Revoked.code());
    Ok(Signature { verdict, key_id, key: label.map(String::from), revoked })
}

pub(crate) fn read_card(columns: &mut Columns) -> Result<Card> {
    let object = |columns: &mut Columns| -> Result<_> {
        Ok(Option::zip(columns.get()?, columns.get()?).map(|(kind, id)| ObjectRef { kind, id }))
    };
    let (id, at, dated): (_, _, bool) = (columns.get()?, columns.time()?, columns.get()?);
    Ok(Card {
        id,
        received_at: dated.then_some(at),
        reference: columns.get()?,
        state: columns.word()?,
        shop: columns.get()?,
        topic: columns.get()?,
        webhook_id: columns.id()?,
        event_id: columns.id()?,
        triggered_at: columns.some_time()?,
        archived_at: columns.time()?,
        body_sha256: columns.some_digest()?,
        body_bytes: columns.get()?,
        payload: columns.word()?,
        object: object(columns)?,
        parent: object(columns)?,
        label: columns.get()?,
        outcome: columns.word()?,
        error: columns.get()?,
        reply_status: columns.get()?,
        attempts: columns.get()?,
        signature: read_signature(columns)?,
        dedup: Dedup { decision: columns.some_word()?, original: columns.get()? },
        version: Version {
            decision: columns.some_word()?,
            kind: columns.some_word()?,
            updated_at: columns.some_time()?,
            against: columns.get()?,
        },
        failure: columns.some_word()?.map(|class| Failure { class }),
        flags: {
            let bits: u32 = columns.get()?;
            Flag::ALL.iter().copied().filter(|flag| bits & 1 << flag.code() != 0).collect()
        },
        sent: {
            let (result, error, tries): (_, _, Option<u32>) = (columns.some_word()?, columns.get()?, columns.get()?);
            result.map(|result| Sent { result, error, tries: tries.unwrap_or(0) })
        },
        owner: columns.get()?,
        resolution: columns.get()?,
        removal: columns.some_word()?,
    })
}

pub(crate) fn card_of(row: &Row) -> Result<Card> {
    read_card(&mut Columns::of(row))
}

/// An entry of a card's history.
pub struct Event {
    pub at: Timestamp,
    /// The card as it then stood.
    pub card: Card,
    /// What happened, when it was not a judgement.
    pub note: Option<String>,
    /// Who wrote the note, if a person did.
    pub author: Option<String>,
}

impl Store {
    pub fn card(&self, id: DeliveryId) -> Result<Option<Card>> {
        self.first(concat!("SELECT ", card_columns!(), " FROM delivery d WHERE d.id = ?"), [id], card_of)
    }

    /// Every delivery that shares the identity of `first`, itself included, in the order of arrival.
    pub fn copies(&self, first: DeliveryId) -> Result<Vec<Card>> {
        let sql = concat!(
            "SELECT ",
            card_columns!(),
            " FROM delivery d WHERE d.id = ?1 OR d.original = ?1 ORDER BY d.at, d.id"
        );
        self.all(sql, [first], card_of)
    }

    /// The dead letters among the copies of `card` that have its very bytes.
    pub fn failed_copies(&self, card: &Card) -> Result<Vec<Card>> {
        let sql = concat!(
            "SELECT ",
            card_columns!(),
            " FROM delivery d WHERE (d.id = ?1 OR d.original = ?1) AND d.id != ?2 AND +d.state = ?3
              AND d.body_sha256 = ?4"
        );
        let digest = card.body_sha256.map(|digest| digest.0);
        self.all(
            sql,
            params![card.dedup.original.unwrap_or(card.id), card.id, State::DeadLetter.code(), digest],
            card_of,
        )
    }

    pub fn history(&self, card: &Card) -> Result<Vec<Event>> {
        let sql = "SELECT at, note, state, signature, key, (SELECT status || label FROM key WHERE id = history.key),
                     failure, author FROM history WHERE delivery = ? ORDER BY step";
        self.all(sql, [card.id], |row| {
            let columns = &mut Columns::of(row);
            let (at, note, state) = (columns.time()?, columns.get()?, columns.word()?);
            let (signature, failure) = (read_signature(columns)?, columns.some_word()?.map(|class| Failure { class }));
            Ok(Event {
                at,
                note,
                author: columns.get()?,
                card: Card { state, signature, failure, sent: None, ..card.clone() },
            })
        })
    }

    /// The shops and the topics that deliveries have named, at most `limit` of each.
    pub fn shops_and_topics(&self, limit: u32) -> Result<(Vec<String>, Vec<String>)> {
        let named = |column: &str| {
            let recent = format!("SELECT {column} FROM delivery ORDER BY at DESC, id DESC LIMIT 100000");
            let sql = format!("SELECT text FROM name WHERE id IN ({recent}) ORDER BY text LIMIT ?");
            self.all(&sql, [limit], |row| Ok(row.get(0)?))
        };
        Ok((named("shop")?, named("topic")?))
    }
}

pub(crate) fn check_move(card: &Card, from: State) -> Result<()> {
    if from.may_become(card.state) { Ok(()) } else { Err(Error::IllegalMove { id: card.id, from, to: card.state }) }
}

impl Writer<'_> {
    /// Appends the card as it now stands to its history.
    pub fn add_event(&self, card: &Card, at: Timestamp, note: Option<&str>) -> Result<()> {
        self.add_event_by(card, at, note, None)
    }

    pub fn add_event_by(&self, card: &Card, at: Timestamp, note: Option<&str>, author: Option<&str>) -> Result<()> {
        let Signature { verdict, key_id, .. } = card.signature;
        let event =
            params![card.id, at.0, card.state.code(), verdict.code(), key_id, code(card.failure_class()), note, author];
        let sql =
            "INSERT INTO history VALUES (?1, (SELECT count(*) FROM history WHERE delivery = ?1), ?, ?, ?, ?, ?, ?, ?)";
        self.run(sql, event).map(drop)
    }

    /// Moves a judged card on, if the table of transitions allows it.
    pub fn move_card(&self, card: &mut Card, to: State, at: Timestamp, note: &str) -> Result<()> {
        let from = std::mem::replace(&mut card.state, to);
        check_move(card, from)?;
        self.save_card(card)?;
        self.add_event(card, at, Some(note))
    }

    /// Writes what can change on a card after its judgement.
    pub fn save_card(&self, card: &Card) -> Result<()> {
        let sql =
            "UPDATE delivery SET (state, failure, version, against, sent, sent_error, sent_tries, owner, resolution)
                   = (?, ?, ?, ?, ?, ?, ?, ?, ?) WHERE id = ?";
        let sent = card.sent.as_ref();
        let row = params![
            card.state.code(),
            code(card.failure_class()),
            code(card.version.decision),
            card.version.against,
            code(sent.map(|sent| sent.result)),
            sent.and_then(|sent| sent.error.as_ref()),
            sent.map(|sent| sent.tries),
            self.intern_some(card.owner.as_deref())?,
            card.resolution,
            card.id,
        ];
        self.run(sql, row).map(drop)
    }
}
