//! Taking bodies and what was derived from them out of a workspace, and the record of where else they have gone.

use std::collections::HashMap;

use hookproof_core::{
    DeliveryId,
    card::Card,
    digest::Token,
    privacy::{Removal, Tombstone},
    time::Timestamp,
    vocabulary::Word,
};

use rusqlite::{functions::FunctionFlags, params};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use crate::{
    Error, Result, Store, Writer,
    reconciling::IS_AMONG,
    terms,
    values::{Columns, json},
};

/// The free text that people type, in which they may have copied a customer's details.
const TYPED: &[(&str, &[&str])] = &[
    ("audit", &["what", "why"]),
    ("history", &["note"]),
    ("delivery", &["resolution"]),
    ("run", &["query"]),
    ("view", &["name", "query"]),
    ("batch", &["approval"]),
    ("batch_item", &["reason", "waiver"]),
    ("reconciliation", &["terms"]),
    ("outage", &["definition"]),
];

fn typed_columns() -> impl Iterator<Item = (&'static str, &'static str)> {
    TYPED.iter().flat_map(|(table, columns)| columns.iter().map(move |column| (*table, *column)))
}

/// A file or folder outside the workspace that deliveries were written to.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[ts(rename = "OutsideCopy")]
pub struct Copy {
    /// Such as "batch export" or "backup".
    pub kind: String,
    pub place: String,
    pub at: Timestamp,
}

type Ranges = Vec<(DeliveryId, DeliveryId)>;

/// How a privacy request was met.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Fulfilment {
    pub at: Timestamp,
    pub by: String,
    pub deliveries: usize,
    /// Where the data went or, after an erasure, where it still is.
    pub copies: Vec<Copy>,
}

impl Store {
    pub fn tombstones(&self) -> Result<HashMap<String, Vec<Tombstone>>> {
        let mut by_shop = HashMap::<_, Vec<_>>::new();
        self.each("SELECT shop, at, salt, marks FROM tombstone", [], |row| {
            let (shop, at, salt, marks): (String, i64, String, Vec<u8>) = row.try_into()?;
            let marks = marks.as_chunks::<16>().0.iter().copied().collect();
            by_shop.entry(shop.clone()).or_default().push(Tombstone { shop, at: Timestamp(at), salt, marks });
            Ok::<_, Error>(())
        })?;
        Ok(by_shop)
    }

    pub fn fulfilment(&self, request: &Card) -> Result<Option<Fulfilment>> {
        self.first("SELECT definition FROM fulfilment WHERE request = ?", [request.identity()], |row| {
            Columns::of(row).json()
        })
    }

    /// Each copy, with the deliveries in it as ranges of numbers.
    pub fn copies_made(&self) -> Result<Vec<(Copy, Ranges)>> {
        self.all("SELECT definition, deliveries FROM copy ORDER BY id", [], |row| {
            let columns = &mut Columns::of(row);
            Ok((columns.json()?, columns.json()?))
        })
    }

    /// The files that these deliveries were imported from.
    pub fn sources_of(&self, ids: &[DeliveryId]) -> Result<Vec<Copy>> {
        let sql = "SELECT s.name, max(i.at) FROM source s JOIN import i ON i.id = s.import
                   WHERE s.id IN (SELECT source FROM delivery WHERE id IN (SELECT value FROM json_each(?))) GROUP BY 1";
        self.all(sql, [json(&ids)], |row| {
            Ok(Copy { kind: "imported from".into(), place: row.get(0)?, at: Timestamp(row.get(1)?) })
        })
    }

    /// In order: the deliveries that name this shop, or no shop, and that have not been erased.
    pub fn unerased(&self, shop: Option<&str>) -> Result<Vec<DeliveryId>> {
        let sql = "SELECT id FROM delivery WHERE shop IS ? AND removal IS NOT ? ORDER BY id";
        let shop = shop.map(|shop| self.name_id(shop).map(|id| id.unwrap_or(-1))).transpose()?;
        self.all(sql, params![shop, Removal::Erased.code()], |row| Ok(row.get(0)?))
    }

    /// Visits all the free text that people have typed.
    pub fn each_typed(&self, mut visit: impl FnMut(&str)) -> Result<()> {
        for (table, column) in typed_columns() {
            let sql = format!("SELECT DISTINCT {column} FROM {table} WHERE {column} IS NOT NULL");
            self.each(&sql, [], |row| row.get(0).map(|text: String| visit(&text)).map_err(Error::from))?;
        }
        Ok(())
    }

    /// Writes the database anew and empties its log, so that nothing deleted lingers in either. It is false if a
    /// reader kept the log from being emptied.
    pub fn shred(&self) -> Result<bool> {
        self.in_turn(|| self.connection.execute_batch("VACUUM"))?;
        let is_busy = |_| self.one::<bool>("PRAGMA wal_checkpoint(TRUNCATE)", []);
        Ok((0..10).map(is_busy).find(|busy| !matches!(busy, Ok(true))).transpose()?.is_some())
    }
}

impl Writer<'_> {
    pub fn add_tombstone(&self, tombstone: &Tombstone) -> Result<()> {
        let mut marks: Vec<Token> = tombstone.marks.iter().copied().collect();
        marks.sort_unstable();
        self.run(
            "INSERT OR IGNORE INTO tombstone VALUES (?, ?, ?, ?)",
            params![tombstone.shop, tombstone.at.0, tombstone.salt, marks.concat()],
        )?;
        self.advance_epoch()
    }

    /// Adds a mark to a tombstone. What is already stored has yet to be tried against it.
    pub fn add_lead(&self, shop: &str, (at, mark): (Timestamp, Token)) -> Result<()> {
        self.run(
            "UPDATE tombstone SET marks = unhex(hex(marks) || hex(?)) WHERE shop = ? AND at = ?",
            params![mark, shop, at.0],
        )?;
        self.set_has_leads(true)
    }

    pub fn put_fulfilment(&self, request: &Card, fulfilment: &Fulfilment) -> Result<()> {
        self.run("INSERT OR REPLACE INTO fulfilment VALUES (?, ?)", params![request.identity(), json(fulfilment)])
            .map(drop)
    }

    pub fn note_copy(&self, copy: &Copy, deliveries: &[(DeliveryId, DeliveryId)]) -> Result<()> {
        self.run("INSERT INTO copy (definition, deliveries) VALUES (?, ?)", [json(copy), json(&deliveries)]).map(drop)
    }

    /// History and the audit log refuse every other change.
    fn as_erasure(&self, work: impl FnOnce() -> Result<()>) -> Result<()> {
        self.run("INSERT INTO setting VALUES ('erasing', 'true')", [])?;
        work()?;
        self.set_unshredded(true)?;
        self.run("DELETE FROM setting WHERE name = 'erasing'", []).map(drop)
    }

    /// Drops the frames of these cards, and each text that was taken from them or written about them.
    pub fn erase(&self, cards: &[Card]) -> Result<()> {
        let ids: Vec<_> = cards.iter().map(|card| card.id).collect();
        self.remove_bodies(&ids, Removal::Erased)?;
        self.as_erasure(|| {
            for sql in [
                "UPDATE delivery SET (label, ref, error, sent_error, address) = (NULL, NULL, NULL, NULL, NULL),
                 resolution = iif(resolution IS NULL, NULL, 'erased') WHERE id",
                "UPDATE history SET note = 'erased' WHERE note IS NOT NULL AND delivery",
                "UPDATE attempt SET reply = NULL WHERE delivery",
                "UPDATE queue SET email = NULL WHERE delivery",
                "DELETE FROM outbox WHERE delivery",
                "DELETE FROM pruned WHERE delivery",
            ] {
                self.run(&format!("{sql} IN (SELECT value FROM json_each(?))"), [json(&ids)])?;
            }
            self.remove_terms(&ids)?;
            self.add_terms(
                cards
                    .iter()
                    .flat_map(|card| {
                        terms::entries(&Card { label: None, reference: None, ..card.clone() }, None).collect::<Vec<_>>()
                    })
                    .collect(),
            )
        })
    }

    /// Drops what Shopify showed of a shop's objects: of those given, or of all. A confirmed fact keeps its times.
    pub fn erase_findings(&self, shop: &str, objects: Option<&[String]>) -> Result<()> {
        let sql = format!(
            "UPDATE finding SET label = NULL, current = NULL, comparison = json_set(comparison, '$.changes', json('[]')),
             fact = json_set(fact, '$.fields', '{{}}') WHERE shop = ?1 AND (?2 IS NULL OR {IS_AMONG})"
        );
        self.run(&sql, params![self.name_id(shop)?, objects.map(|objects| json(&objects))]).map(drop)
    }

    /// Puts all that people have typed through `clean`.
    pub fn erase_typed(&self, clean: impl Fn(&str) -> String + Send + 'static) -> Result<()> {
        fn clean_all(value: &mut Value, clean: &dyn Fn(&str) -> String) {
            match value {
                Value::String(text) => *text = clean(text),
                Value::Array(items) => items.iter_mut().for_each(|item| clean_all(item, clean)),
                Value::Object(fields) => fields.values_mut().for_each(|field| clean_all(field, clean)),
                _ => {}
            }
        }
        self.connection.create_scalar_function("cleaned", 1, FunctionFlags::SQLITE_UTF8, move |context| {
            Ok(context.get_raw(0).as_str().ok().map(|text| match serde_json::from_str(text) {
                Ok(mut value @ Value::Object(_)) => {
                    clean_all(&mut value, &clean);
                    value.to_string()
                }
                _ => clean(text),
            }))
        })?;
        self.as_erasure(|| {
            typed_columns().try_for_each(|(table, column)| {
                let sql = format!(
                    "UPDATE OR REPLACE {table} SET {column} = cleaned({column}) WHERE {column} != cleaned({column})"
                );
                Ok(self.connection.execute(&sql, []).map(drop)?)
            })
        })
    }
}
