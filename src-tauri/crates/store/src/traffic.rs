//! Deliveries in brief, for the health charts and for the register of subscriptions.

use std::collections::HashSet;

use hookproof_core::{DeliveryId, health::Sample, query::Query, time::Timestamp};

use crate::{Result, Store, Writer, values::Columns};

/// A [`Sample`], and what tells the streams of verified deliveries apart.
pub struct Brief {
    pub id: DeliveryId,
    pub sample: Sample,
    pub api_version: Option<i64>,
    pub address: Option<i64>,
}

impl Store {
    pub fn name_of(&self, id: i64) -> Result<Option<String>> {
        self.first("SELECT text FROM name WHERE id = ?", [id], |row| Ok(row.get(0)?))
    }

    pub fn key_label(&self, id: i64) -> Result<String> {
        self.one("SELECT label FROM key WHERE id = ?", [id])
    }

    /// When the first and the last delivery arrived.
    pub fn time_span(&self) -> Result<Option<(Timestamp, Timestamp)>> {
        let ends = self.first("SELECT (SELECT min(at) FROM delivery), (SELECT max(at) FROM delivery)", [], |row| {
            Ok(Option::zip(row.get(0)?, row.get(1)?))
        })?;
        Ok(ends.flatten().map(|(first, last)| (Timestamp(first), Timestamp(last))))
    }

    /// The deliveries that wait to be judged or forwarded.
    pub fn waiting(&self) -> Result<HashSet<DeliveryId>> {
        Ok(self
            .all("SELECT delivery FROM queue UNION SELECT delivery FROM outbox", [], |row| Ok(row.get(0)?))?
            .into_iter()
            .collect())
    }

    pub fn oldest_waiting(&self) -> Result<Option<Timestamp>> {
        let sql = "SELECT min(archived_at) FROM delivery WHERE id IN ((SELECT min(delivery) FROM queue), (SELECT min(delivery) FROM outbox))";
        Ok(self.one::<Option<i64>>(sql, [])?.map(Timestamp))
    }

    /// Visits the matches among a range of numbers, in their order.
    pub fn each_brief(
        &self,
        query: &Query,
        (first, last): (DeliveryId, DeliveryId),
        waiting: &HashSet<DeliveryId>,
        mut visit: impl FnMut(&Brief),
    ) -> Result<()> {
        let replies: Vec<(i64, i64, i64)> = self.all(
            "SELECT last, first, at FROM reply WHERE last >= ? AND first <= ? ORDER BY last",
            [first, last],
            |row| Ok(row.try_into()?),
        )?;
        let mut replies = replies.into_iter().peekable();
        // Reading a column costs more than SQLite's arithmetic does, so the small ones come as one.
        let columns = "d.id, d.at, d.state + (d.signature << 8) + (coalesce(d.dedup, 0) << 16) + (coalesce(d.failure, 0) << 24)
                         + (min(coalesce(d.sent_tries, 0), 127) << 32) + (coalesce(d.key, 0) << 40),
                       coalesce(d.shop, 0) + (coalesce(d.topic, 0) << 32),
                       coalesce(d.api_version, 0) + (coalesce(d.address, 0) << 32), d.body_bytes, iif(d.dated, d.at - d.triggered_at, NULL)";
        self.scan_range(columns, query, (first, last), |row| {
            let columns = &mut Columns::of(row);
            let (id, at, small, names, route): (i64, i64, i64, i64, i64) =
                (columns.get()?, columns.get()?, columns.get()?, columns.get()?, columns.get()?);
            while replies.next_if(|(last, ..)| *last < id).is_some() {}
            fn word<W: hookproof_core::vocabulary::Word>(small: i64, place: u8) -> Option<W> {
                W::coded((small >> (8 * place)) as u8)
            }
            let some = |number: i64| (number != 0).then_some(number);
            let sample = Sample {
                at,
                shop: names & 0xffff_ffff,
                topic: names >> 32,
                key: some(small >> 40),
                state: word(small, 0),
                verdict: word(small, 1),
                dedup: word(small, 2),
                failure: word(small, 3),
                bytes: columns.get()?,
                lag: columns.get().ok().flatten(),
                reply: replies.peek().filter(|(_, first, _)| *first <= id).map(|(.., replied)| replied - at),
                tries: small >> 32 & 0xff,
                is_waiting: !waiting.is_empty() && waiting.contains(&id),
            };
            visit(&Brief { id, sample, api_version: some(route & 0xffff_ffff), address: some(route >> 32) });
            Ok(())
        })
    }

    /// The lowest and the highest number of the deliveries that arrived in this time.
    pub fn numbers_between(&self, from: Timestamp, to: Timestamp) -> Result<Option<(DeliveryId, DeliveryId)>> {
        if self.time_span()?.is_some_and(|(first, last)| from <= first && to > last) {
            return Ok(Some((1, self.last_delivery()?)));
        }
        let sql = "SELECT min(id), max(id) FROM delivery INDEXED BY delivery_time WHERE at >= ? AND at < ?";
        Ok(self.first(sql, [from.0, to.0], |row| Ok(Option::zip(row.get(0)?, row.get(1)?)))?.flatten())
    }
}

impl Writer<'_> {
    /// Notes when the listener answered a run of deliveries.
    pub fn note_replies(&self, first: DeliveryId, last: DeliveryId, at: Timestamp) -> Result<()> {
        self.run("INSERT OR REPLACE INTO reply VALUES (?, ?, ?)", [last, first, at.0]).map(drop)
    }
}
