//! Dead letters in brief, for grouping them.

use std::collections::HashMap;

use hookproof_core::{failure::FailureClass, query::Query, time::Timestamp};

use crate::{Result, Store, values::Columns};

pub struct Letter<'a> {
    pub at: Timestamp,
    pub shop: Option<&'a str>,
    pub topic: Option<&'a str>,
    pub owner: Option<&'a str>,
    pub class: Option<FailureClass>,
    pub last_error: Option<&'a str>,
    pub reply_status: Option<u16>,
    /// An approved batch holds it.
    pub batched: bool,
}

impl Store {
    pub fn each_letter(&self, query: &Query, mut visit: impl FnMut(Letter)) -> Result<()> {
        let columns = "d.shop, d.topic, d.owner, d.at, d.failure, d.reply_status,
                       EXISTS (SELECT * FROM claim WHERE delivery = d.id), coalesce(d.sent_error, d.error)";
        let mut names = HashMap::<i64, String>::new();
        self.scan(columns, query, |row| {
            let columns = &mut Columns::of(row);
            let named: [Option<i64>; 3] = [columns.get()?, columns.get()?, columns.get()?];
            for id in named.into_iter().flatten() {
                if let std::collections::hash_map::Entry::Vacant(unknown) = names.entry(id) {
                    unknown.insert(self.one("SELECT text FROM name WHERE id = ?", [id])?);
                }
            }
            let [shop, topic, owner] = named.map(|id| id.map(|id| names[&id].as_str()));
            visit(Letter {
                shop,
                topic,
                owner,

                at: columns.time()?,
                class: columns.some_word()?,
                reply_status: columns.get()?,
                batched: columns.get()?,
                last_error: columns.text()?,
            });
            Ok(())
        })
    }
}
