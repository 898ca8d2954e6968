//! Reads for checking a workspace against itself.

use hookproof_core::{
    DeliveryId,
    payload::ObjectRef,
    version::{Candidate, ObjectState},
};

use crate::{
    Error, Result, Store,
    cards::{card_columns, card_of},
    ledger,
};

impl Store {
    /// What SQLite finds wrong with its own file.
    pub fn file_faults(&self) -> Result<Vec<String>> {
        let lines: Vec<String> = self.all("PRAGMA integrity_check(20)", [], |row| Ok(row.get(0)?))?;
        Ok(lines.into_iter().filter(|line| line != "ok").collect())
    }

    /// The deliveries in a range whose sieves are not those of their frames.
    pub fn wrong_sieves(&self, (first, last): (DeliveryId, DeliveryId)) -> Result<Vec<DeliveryId>> {
        let sql = "SELECT delivery FROM content WHERE delivery BETWEEN ? AND ? AND sieve != sieve_of(packed)";
        self.all(sql, [first, last], |row| Ok(row.get(0)?))
    }

    /// Visits each object with what the ledger holds for it, and the candidates of its committed deliveries.
    pub fn each_object_with_deliveries<E: From<Error>>(
        &self,
        mut visit: impl FnMut(&str, ObjectRef, Option<ObjectState>, Vec<Candidate>) -> Result<(), E>,
    ) -> Result<(), E> {
        let objects = "SELECT o.id, s.text, t.text, o.key, o.candidates
                       FROM object o JOIN name s ON s.id = o.shop JOIN name t ON t.id = o.type";
        let committed = concat!(
            "SELECT ",
            card_columns!(),
            " FROM about a JOIN delivery d ON d.id = a.delivery WHERE a.object = ? AND a.own"
        );
        self.each(objects, [], |row| {
            let (id, shop, kind, key, held): (i64, String, _, _, _) = row.try_into().map_err(Error::from)?;

            let candidates = self
                .all(committed, [id], card_of)?
                .iter()
                .filter_map(|card| card.posted())
                .chain(self.facts_about(id)?)
                .collect();
            visit(&shop, ObjectRef { kind, id: key }, ledger::decode(held).ok(), candidates)
        })
    }

    /// How many deliveries wait to be judged without being in the queue.
    pub fn stranded(&self) -> Result<i64> {
        self.one("SELECT count(*) FROM delivery WHERE state < 4 AND id NOT IN (SELECT delivery FROM queue)", [])
    }
}
