//! Small registers whose entries are kept whole: subscriptions and outages.

use hookproof_core::{subscription::Subscription, time::Timestamp};
use rusqlite::params;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use ts_rs::TS;

use crate::{
    Result, Store, Writer,
    values::{Columns, json},
};

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Outage {
    pub outage: i64,
    pub name: String,
    pub from: Timestamp,
    pub to: Timestamp,
    /// Empty for every shop.
    pub shops: Vec<String>,
    pub marked_at: Timestamp,
    pub marked_by: String,
    pub runs: Vec<i64>,
    pub reconciliations: Vec<i64>,
    pub batches: Vec<i64>,
    /// A person's reason for going without a reconciliation.
    pub waiver: Option<String>,
}

impl Store {
    fn entries<T: DeserializeOwned>(&self, table: &str) -> Result<Vec<T>> {
        self.all(&format!("SELECT definition FROM {table} ORDER BY id"), [], |row| Columns::of(row).json())
    }

    pub fn subscriptions(&self) -> Result<Vec<Subscription>> {
        self.entries("subscription")
    }

    pub fn outages(&self) -> Result<Vec<Outage>> {
        self.entries("outage")
    }
}

impl Writer<'_> {
    /// An entry whose number is 0 is new. Gives its number.
    fn put_entry(&self, table: &str, id: i64, entry: impl FnOnce(i64) -> String) -> Result<i64> {
        let id = if id == 0 { self.insert(&format!("INSERT INTO {table} (definition) VALUES ('')"), [])? } else { id };
        self.run(&format!("UPDATE {table} SET definition = ? WHERE id = ?"), params![entry(id), id]).map(|_| id)
    }

    pub fn put_subscription(&self, subscription: &Subscription) -> Result<i64> {
        self.put_entry("subscription", subscription.id, |id| json(&Subscription { id, ..subscription.clone() }))
    }

    pub fn remove_subscription(&self, id: i64) -> Result<()> {
        self.run("DELETE FROM subscription WHERE id = ?", [id]).map(drop)
    }

    pub fn put_outage(&self, outage: &Outage) -> Result<i64> {
        self.put_entry("outage", outage.outage, |id| json(&Outage { outage: id, ..outage.clone() }))
    }

    pub fn remove_outage(&self, id: i64) -> Result<()> {
        self.run("DELETE FROM outage WHERE id = ?", [id]).map(drop)
    }
}
