//! Attempts to send, what targets have acknowledged, and the receipts that wait to be forwarded.

use hookproof_core::{
    DeliveryId,
    attempt::{Answer, Purpose, SendAttempt},
    card::Card,
    digest::{Digest, Token},
    time::Timestamp,
    vocabulary::Word,
};
use rusqlite::params;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{
    Result, Store, Writer,
    cards::{card_columns, read_card},
    values::{Columns, code},
};

hookproof_core::words! {
    PauseField {
        Shop = 1 "shop",
        Topic = 2 "topic",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Pause {
    pub field: PauseField,
    pub name: String,
}

/// The receipts that wait for one target.
#[derive(Clone, Debug, Serialize, TS)]
pub struct Backlog {
    pub target: String,
    pub waiting: i64,
    pub oldest: Timestamp,
}

fn acknowledgement(target: &str, card: &Card) -> Option<Token> {
    Some(Digest::of_parts([target.as_bytes(), &card.identity()?, &card.body_sha256?.0]).prefix())
}

impl Store {
    /// Oldest first.
    pub fn attempts(&self, delivery: DeliveryId) -> Result<Vec<SendAttempt>> {
        let sql = "SELECT at, purpose, batch, (SELECT text FROM name WHERE id = target), micros, class, status, reply
                   FROM attempt WHERE delivery = ? ORDER BY at";
        self.all(sql, [delivery], |row| {
            let columns = &mut Columns::of(row);
            let (at, purpose, batch, target) = (columns.time()?, columns.word()?, columns.get()?, columns.get()?);
            let (micros, class, status): (Option<i64>, _, _) = (columns.get()?, columns.some_word()?, columns.get()?);
            let reply = columns.text()?.unwrap_or_default();
            let answer = micros.map(|micros| Answer { micros, status, ..Answer::new(class, reply) });
            Ok(SendAttempt { at, purpose, batch, target, answer })
        })
    }

    /// Whether the target has acknowledged a copy with this identity and these bytes.
    pub fn is_acknowledged(&self, target: &str, card: &Card) -> Result<bool> {
        self.one("SELECT EXISTS (SELECT * FROM acknowledged WHERE token = ?)", [acknowledgement(target, card)])
    }

    /// Up to `limit` of the receipts that wait for a target, from the one after `after`.
    pub fn outbox(&self, target: &str, after: DeliveryId, limit: u32) -> Result<Vec<(Card, Purpose)>> {
        let sql = concat!(
            "SELECT ",
            card_columns!(),
            ", o.purpose FROM outbox o JOIN delivery d ON d.id = o.delivery
             WHERE o.target = ? AND o.delivery > ? ORDER BY o.delivery LIMIT ?"
        );
        self.all(sql, params![self.name_id(target)?, after, limit], |row| {
            let columns = &mut Columns::of(row);
            Ok((read_card(columns)?, columns.word()?))
        })
    }

    pub fn backlogs(&self) -> Result<Vec<Backlog>> {
        let sql =
            "SELECT (SELECT text FROM name WHERE id = target), waiting, (SELECT at FROM delivery WHERE id = first)
                   FROM (SELECT target, count(*) AS waiting, min(delivery) AS first FROM outbox GROUP BY target)";
        self.all(sql, [], |row| {
            Ok(Backlog { target: row.get(0)?, waiting: row.get(1)?, oldest: Timestamp(row.get(2)?) })
        })
    }

    pub fn pauses(&self) -> Result<Vec<Pause>> {
        self.all("SELECT field, name FROM pause", [], |row| {
            Ok(Pause { field: Columns::of(row).word()?, name: row.get(1)? })
        })
    }
}

impl Writer<'_> {
    /// Writes an attempt, or the answer to one that has none yet. Whether that was news.
    pub fn put_attempt(&self, card: &Card, attempt: &SendAttempt) -> Result<bool> {
        let answer = attempt.answer.as_ref();
        if let Some(token) = acknowledgement(&attempt.target, card)
            .filter(|_| attempt.purpose.counts() && answer.is_some_and(|one| one.class.is_none()))
        {
            self.run("INSERT OR IGNORE INTO acknowledged VALUES (?)", [token])?;
        }
        let sql = "INSERT INTO attempt VALUES (?, ?, ?, ?, ?, ?6, ?7, ?8, ?9)
                   ON CONFLICT DO UPDATE SET (micros, class, status, reply) = (?6, ?7, ?8, ?9)
                   WHERE micros IS NULL AND ?6 IS NOT NULL";
        let row = params![
            card.id,
            attempt.at.0,
            attempt.purpose.code(),
            attempt.batch,
            self.intern(&attempt.target)?,
            answer.map(|answer| answer.micros),
            code(answer.and_then(|answer| answer.class)),
            answer.and_then(|answer| answer.status),
            answer.map(|answer| &answer.reply),
        ];
        Ok(self.run(sql, row)? > 0)
    }

    pub fn add_to_outbox(&self, delivery: DeliveryId, target: &str, purpose: Purpose) -> Result<()> {
        self.run("INSERT INTO outbox VALUES (?, ?, ?)", params![delivery, self.intern(target)?, purpose.code()])
            .map(drop)
    }

    pub fn take_from_outbox(&self, delivery: DeliveryId) -> Result<()> {
        self.run("DELETE FROM outbox WHERE delivery = ?", [delivery]).map(drop)
    }

    /// Whether that changed anything.
    pub fn set_paused(&self, pause: &Pause, paused: bool) -> Result<bool> {
        let sql = if paused {
            "INSERT OR IGNORE INTO pause VALUES (?, ?)"
        } else {
            "DELETE FROM pause WHERE (field, name) = (?, ?)"
        };
        Ok(self.run(sql, params![pause.field.code(), pause.name])? > 0)
    }
}
