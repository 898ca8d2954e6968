//! Double subscriptions: verified deliveries of one shop, topic and event under more than one webhook id.

use hookproof_core::{DeliveryId, card::Card, digest::Digest, findings::Flag, signature::Verdict, vocabulary::Word};
use rusqlite::params;

use crate::{
    Result, Store, Writer,
    values::{id_value, json},
};

impl Store {
    /// The deliveries of a card's event under another webhook id.
    pub fn twins(&self, card: &Card) -> Result<Vec<DeliveryId>> {
        let Some((event, (token, _))) = card.event_id.as_ref().zip(entry(card)) else { return Ok(Vec::new()) };
        if !self.one::<bool>("SELECT EXISTS (SELECT * FROM event WHERE token = ? AND webhook IS NULL)", [token])? {
            return Ok(Vec::new());
        }
        self.all(
            "SELECT d.id FROM delivery own, delivery d
             WHERE own.id = ?1 AND own.signature IN (?3, ?5)
               AND d.id IN (SELECT value FROM json_each(?2)) AND d.signature IN (?3, ?5)
               AND (d.shop, d.topic, d.event_id) = (own.shop, own.topic, ?4) AND d.webhook_id != own.webhook_id
             ORDER BY d.id",
            params![
                card.id,
                json(&self.deliveries_with(event)?),
                Verdict::Valid.code(),
                id_value(Some(event)),
                Verdict::Vouched.code()
            ],
            |row| Ok(row.get(0)?),
        )
    }
}

/// A card's row in the `event` table.
fn entry(card: &Card) -> Option<(i64, i32)> {
    let event = Digest::of_parts([card.shop.as_ref()?, card.topic.as_ref()?, card.event_id.as_ref()?]);
    Some((i64::from_le_bytes(event.prefix()), i32::from_le_bytes(card.identity()?.first_chunk().copied()?)))
}

impl Writer<'_> {
    /// Flags each of these cards that has a twin, and that twin. Their terms must be in the index.
    pub(crate) fn note_events<'a>(&self, cards: impl Iterator<Item = &'a mut Card>) -> Result<()> {
        let verified = cards.filter(|card| card.signature.verdict.is_trusted());
        let mut entries: Vec<_> = verified.filter_map(|card| Some((entry(card)?, card))).collect();
        entries.sort_unstable_by_key(|(entry, _)| *entry);
        let mut doubled = Vec::new();
        for ((token, webhook), card) in &entries {
            if self.run("INSERT OR IGNORE INTO event VALUES (?, ?, ?)", params![token, webhook, card.id])? > 0 {
                continue;
            }
            let sql = "SELECT webhook, sole FROM event WHERE token = ?";
            let (first, sole): (Option<i32>, Option<DeliveryId>) =
                self.first(sql, [token], |row| Ok(row.try_into()?))?.unwrap_or_default();
            let still = first.filter(|first| first == webhook);
            self.run("UPDATE event SET webhook = ?, sole = NULL WHERE token = ?", params![still, token])?;
            if still.is_none() {
                doubled.push(card.id);
                // The earlier ones are looked up once, so the cost stays flat however often an event id is used.
                doubled.extend(if first.is_some() && sole.is_none() {
                    self.twins(card)?
                } else {
                    Vec::from_iter(sole)
                });
            }
        }
        doubled.sort_unstable();
        for (_, card) in entries.into_iter().filter(|(_, card)| doubled.binary_search(&card.id).is_ok()) {
            card.flags.push(Flag::DoubleSubscription);
        }
        let sql = "UPDATE delivery SET flags = flags | ? WHERE id IN (SELECT value FROM json_each(?))";
        self.run(sql, params![1 << Flag::DoubleSubscription.code(), json(&doubled)]).map(drop)
    }
}
