//! Connections to shops, reconciliations with what is left to look up in each, their findings, and confirmed facts.

use std::collections::BTreeMap;

use hookproof_core::{
    payload::ObjectRef,
    query::{Query, Test},
    reconcile::{Agreement, Comparison, Fact},
    signature::KeyHome,
    time::Timestamp,
    version::Candidate,
    vocabulary::Word,
};
use rusqlite::{Row, params};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{
    Result, Store, Writer,
    values::{Columns, json, mask, nanos},
};

/// How a shop's Admin API is reached. It never holds a secret.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Connection {
    pub shop: String,
    pub home: KeyHome,
    pub place: String,
    /// With this, the secret is the app's own, and is traded for a token each time.
    pub client_id: Option<String>,
    /// A stand-in for Shopify on this computer.
    pub endpoint: Option<String>,
    /// Up to when it has been reconciled without a gap.
    pub watermark: Option<Timestamp>,
}

/// What a reconciliation was asked to read.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
pub struct Terms {
    /// For chosen cards.
    pub query: Option<String>,
    /// For a window: each shop's start and end.
    pub windows: BTreeMap<String, (Timestamp, Timestamp)>,
    pub resources: Vec<hookproof_core::reconcile::Resource>,
    pub api_version: String,
    /// It reads all that the app subscribes to, so it can move the watermark.
    pub is_thorough: bool,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct Reconciliation {
    pub reconciliation: i64,
    pub at: Timestamp,
    pub by: String,
    #[serde(flatten)]
    pub terms: Terms,
    pub found: BTreeMap<Agreement, i64>,
    /// Those with something proposed, which no one has confirmed.
    pub open: i64,
    /// Lookups that have yet to succeed. It is finished when there are none.
    pub left: i64,
    pub problems: Vec<String>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct Gap {
    pub number: i64,
    pub shop: String,
    pub object: ObjectRef,
    pub parent: Option<ObjectRef>,
    pub label: Option<String>,
    /// The API version and the query that it was read by.
    pub source: String,
    pub read_at: Timestamp,
    pub updated_at: Option<Timestamp>,
    /// What Shopify showed, as JSON under the names that webhooks use.
    pub current: Option<String>,
    #[serde(flatten)]
    pub comparison: Comparison,
    pub confirmed_by: Option<String>,
    /// Something is proposed, and neither a person nor a later look has closed it.
    pub is_open: bool,
    /// The proposal in words.
    pub action: &'static str,
}

const GAP: &str = "SELECT f.fact, f.comparison, f.id, (SELECT text FROM name WHERE id = f.shop), f.type, f.key, f.parent_type, f.parent_key, f.label,
                   (SELECT text FROM name WHERE id = f.source), f.read_at, f.updated_at, f.current,
                   f.confirmed_by, f.is_open FROM finding f";

/// Whether a finding is about one of the objects in `?2`, or about a child of one.
pub(crate) const IS_AMONG: &str = "(type || '/' || key IN (SELECT value FROM json_each(?2)) OR parent_type || '/' || parent_key IN (SELECT value FROM json_each(?2)))";

fn read_gap(row: &Row) -> Result<Gap> {
    let columns = &mut Columns::of(row);
    let comparison = Comparison { fact: columns.json()?, ..columns.json()? };
    Ok(Gap {
        number: columns.get()?,
        shop: columns.get()?,
        object: ObjectRef { kind: columns.get()?, id: columns.get()? },
        parent: Option::zip(columns.get()?, columns.get()?).map(|(kind, id)| ObjectRef { kind, id }),
        label: columns.get()?,
        source: columns.get()?,
        read_at: columns.time()?,
        updated_at: columns.some_time()?,
        current: columns.get()?,
        action: comparison.proposal.action(),
        comparison,
        confirmed_by: columns.get()?,
        is_open: columns.get()?,
    })
}

impl Store {
    pub fn connections(&self) -> Result<Vec<Connection>> {
        self.all("SELECT definition FROM connection ORDER BY shop", [], |row| Columns::of(row).json())
    }

    fn read_reconciliation(&self, row: &Row) -> Result<Reconciliation> {
        let columns = &mut Columns::of(row);
        let id: i64 = columns.get()?;
        let sql = "SELECT agreement, count(*), count(*) FILTER (WHERE is_open) FROM finding WHERE reconciliation = ? GROUP BY 1";
        let counts: Vec<(Agreement, i64, i64)> =
            self.all(sql, [id], |row| Ok((Columns::of(row).word()?, row.get(1)?, row.get(2)?)))?;
        let problems =
            "SELECT DISTINCT shop || ': ' || problem FROM lookup WHERE reconciliation = ? AND problem IS NOT NULL";
        Ok(Reconciliation {
            reconciliation: id,
            at: columns.time()?,
            by: columns.get()?,
            terms: columns.json()?,
            open: counts.iter().map(|(.., open)| open).sum(),
            found: counts.into_iter().map(|(agreement, count, _)| (agreement, count)).collect(),
            left: self.one("SELECT count(*) FROM lookup WHERE reconciliation = ?", [id])?,
            problems: self.all(problems, [id], |row| Ok(row.get(0)?))?,
        })
    }

    /// Newest first.
    pub fn reconciliations(&self) -> Result<Vec<Reconciliation>> {
        self.all("SELECT id, at, who, terms FROM reconciliation ORDER BY id DESC LIMIT 200", [], |row| {
            self.read_reconciliation(row)
        })
    }

    pub fn reconciliation(&self, id: i64) -> Result<Option<Reconciliation>> {
        self.first("SELECT id, at, who, terms FROM reconciliation WHERE id = ?", [id], |row| {
            self.read_reconciliation(row)
        })
    }

    /// The first lookup that has not just failed: its number, its shop and what it is.
    pub fn next_lookup<T: serde::de::DeserializeOwned>(&self, reconciliation: i64) -> Result<Option<(i64, String, T)>> {
        let sql = "SELECT id, shop, task FROM lookup WHERE reconciliation = ? AND problem IS NULL ORDER BY id LIMIT 1";
        self.first(sql, [reconciliation], |row| {
            let columns = &mut Columns::of(row);
            Ok((columns.get()?, columns.get()?, columns.json()?))
        })
    }

    pub fn has_lookups(&self, reconciliation: i64, shop: &str) -> Result<bool> {
        self.one(
            "SELECT EXISTS (SELECT * FROM lookup WHERE reconciliation = ? AND shop = ?)",
            params![reconciliation, shop],
        )
    }

    /// Up to `limit` findings after the one numbered `after`, of one of `agreements`, or of any if that is empty.
    pub fn gaps(&self, reconciliation: i64, agreements: &[Agreement], after: i64, limit: u32) -> Result<Vec<Gap>> {
        let sql = format!("{GAP} WHERE reconciliation = ? AND f.id > ? AND 1 << agreement & ? ORDER BY f.id LIMIT ?");
        self.all(&sql, params![reconciliation, after, mask(agreements), limit], read_gap)
    }

    pub(crate) fn has_open_gaps(&self) -> Result<bool> {
        self.one("SELECT EXISTS (SELECT * FROM finding WHERE is_open)", [])
    }

    pub fn confirmed_gaps(&self) -> Result<Vec<Gap>> {
        self.all(&format!("{GAP} WHERE confirmed_by IS NOT NULL ORDER BY f.id"), [], read_gap)
    }

    pub fn gap(&self, number: i64) -> Result<Option<Gap>> {
        self.first(&format!("{GAP} WHERE f.id = ?"), [number], read_gap)
    }

    /// The findings about these objects, given as `type/id`, and about their children.
    pub fn gaps_about(&self, shop: &str, objects: &[String]) -> Result<Vec<Gap>> {
        let sql = format!("{GAP} WHERE shop = ?1 AND {IS_AMONG} ORDER BY f.id");
        self.all(&sql, params![self.name_id(shop)?, json(&objects)], read_gap)
    }

    /// Of the objects that these reconciliations found something to do about: how many have been confirmed, and how many
    /// are still open, there or in a later one. One that a dead letter carries is left to be counted as that.
    pub fn findings_accounted(&self, reconciliations: &[i64]) -> Result<(i64, i64)> {
        let sql = "SELECT count(*) FILTER (WHERE is_confirmed AND NOT is_open), count(*) FILTER (WHERE is_open) FROM (
                     SELECT count(confirmed_by) > 0 AS is_confirmed,
                       EXISTS (SELECT * FROM finding g WHERE (g.key, g.type, g.shop) = (f.key, f.type, f.shop) AND g.is_open) AS is_open
                     FROM finding f WHERE reconciliation IN (SELECT value FROM json_each(?)) AND (agreement != ? OR f.is_open)
                       AND comparison ->> 'carrier' IS NULL
                     GROUP BY key, type, shop)";
        Ok(self
            .first(sql, params![json(&reconciliations), Agreement::Agrees.code()], |row| Ok(row.try_into()?))?
            .unwrap_or_default())
    }

    /// The distinct queries that a reconciliation's findings were read by.
    pub fn sources(&self, reconciliation: i64) -> Result<Vec<String>> {
        let sql = "SELECT text FROM name WHERE id IN (SELECT source FROM finding WHERE reconciliation = ?) ORDER BY id";
        self.all(sql, [reconciliation], |row| Ok(row.get(0)?))
    }

    /// When, and in which shop, each object that still differs from Shopify last changed.
    /// Of the query, only the shops count.
    pub fn open_gaps(&self, query: &Query) -> Result<Vec<(i64, i64)>> {
        let (condition, values) = self.condition(&query.only(|test| matches!(test, Test::Shop(_))))?;
        let (agrees, hidden) = (Agreement::Agrees.code(), Agreement::NotVisible.code());
        let sql = format!(
            "SELECT coalesce(updated_at, read_at), shop FROM finding d WHERE is_open AND agreement NOT IN ({agrees}, {hidden}) AND {condition}"
        );
        self.all(&sql, rusqlite::params_from_iter(values), |row| Ok(row.try_into()?))
    }

    /// The facts that have been confirmed for an object.
    pub fn facts_about(&self, object: i64) -> Result<Vec<Candidate>> {
        let sql = "SELECT f.id, f.fact FROM about a JOIN finding f ON f.id = -a.delivery WHERE a.object = ? AND a.delivery < 0";
        self.all(sql, [object], |row| {
            let columns = &mut Columns::of(row);
            let (number, fact): (i64, Fact) = (columns.get()?, columns.json()?);
            Ok(fact.candidate(number))
        })
    }

    /// The ids of a shop's objects of one type that deliveries up to `before` have named, each with when that last
    /// was, the latest first.
    pub fn recent_objects(
        &self,
        shop: &str,
        kind: &str,
        before: Timestamp,
        limit: usize,
    ) -> Result<Vec<(String, i64)>> {
        let sql = "SELECT object_id, at FROM delivery WHERE at <= ? AND shop = ? AND object_type = ? AND key IS NOT NULL ORDER BY at DESC LIMIT ?";
        let named: Vec<(String, i64)> =
            self.all(sql, params![before.0, self.name_id(shop)?, self.name_id(kind)?, 20 * limit as i64], |row| {
                Ok(row.try_into()?)
            })?;
        let mut seen = std::collections::HashSet::new();
        Ok(named.into_iter().filter(|(id, _)| seen.insert(id.clone())).take(limit).collect())
    }
}

impl Writer<'_> {
    pub fn put_connection(&self, connection: &Connection) -> Result<()> {
        self.run("INSERT OR REPLACE INTO connection VALUES (?, ?)", [&connection.shop, &json(connection)]).map(drop)
    }

    pub fn remove_connection(&self, shop: &str) -> Result<()> {
        self.run("DELETE FROM connection WHERE shop = ?", [shop]).map(drop)
    }

    pub fn begin_reconciliation(&self, at: Timestamp, by: &str, terms: &Terms) -> Result<i64> {
        self.insert("INSERT INTO reconciliation (at, who, terms) VALUES (?, ?, ?)", params![at.0, by, json(terms)])
    }

    /// In place of the lookup `id`, if one is given.
    pub fn put_lookup(&self, reconciliation: i64, id: Option<i64>, shop: &str, task: &impl Serialize) -> Result<()> {
        self.run(
            "INSERT OR REPLACE INTO lookup VALUES (?, ?, ?, ?, NULL)",
            params![id, reconciliation, shop, json(task)],
        )
        .map(drop)
    }

    pub fn end_lookup(&self, id: i64) -> Result<()> {
        self.run("DELETE FROM lookup WHERE id = ?", [id]).map(drop)
    }

    /// With `whole_shop`, the shop's other lookups are set aside too.
    pub fn fail_lookup(&self, id: i64, whole_shop: bool, problem: &str) -> Result<()> {
        let sql = "UPDATE lookup SET problem = ?3
                   WHERE id = ?1 OR (?2 AND (reconciliation, shop) = (SELECT reconciliation, shop FROM lookup WHERE id = ?1))";
        self.run(sql, params![id, whole_shop, problem]).map(drop)
    }

    pub fn retry_lookups(&self, reconciliation: i64) -> Result<()> {
        self.run("UPDATE lookup SET problem = NULL WHERE reconciliation = ?", [reconciliation]).map(drop)
    }

    /// A later look at an object closes what an earlier one left open. A confirmed finding is never replaced.
    pub fn put_gap(&self, reconciliation: i64, gap: &Gap) -> Result<()> {
        let (shop, object, comparison) = (self.intern(&gap.shop)?, &gap.object, &gap.comparison);
        let earlier = params![object.id, object.kind, shop, reconciliation];
        self.run(
            "DELETE FROM finding WHERE (key, type, shop, reconciliation) = (?, ?, ?, ?) AND confirmed_by IS NULL",
            earlier,
        )?;
        if comparison.agreement != Agreement::NotVisible {
            self.run(
                "UPDATE finding SET is_open = 0 WHERE (key, type, shop) = (?, ?, ?) AND reconciliation < ? AND is_open",
                earlier,
            )?;
        }
        let row = params![
            reconciliation,
            shop,
            object.kind,
            object.id,
            gap.parent.as_ref().map(|parent| &parent.kind),
            gap.parent.as_ref().map(|parent| &parent.id),
            gap.label,
            self.intern(&gap.source)?,
            gap.read_at.0,
            nanos(gap.updated_at),
            gap.current,
            comparison.agreement.code(),
            json(comparison),
            comparison.fact.as_ref().map(json),
            gap.is_open,
        ];
        self.run("INSERT OR IGNORE INTO finding VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL)", row)
            .map(drop)
    }

    /// Closes the findings about an object whose webhook has now come.
    pub(crate) fn close_overtaken(&self, (shop, kind, key): (i64, i64, &str), current: &Candidate) -> Result<()> {
        let sql = "UPDATE finding SET is_open = 0 WHERE (key, type, shop) = (?, (SELECT text FROM name WHERE id = ?), ?) AND is_open
                   AND comparison ->> 'proposal' IN ('backfill', 'requeue') AND (? OR updated_at <= ?)";
        self.run(sql, params![key, kind, shop, current.removes(), nanos(current.version)]).map(drop)
    }

    /// Whether it was open.
    pub fn confirm_gap(&self, number: i64, by: &str) -> Result<bool> {
        Ok(self
            .run("UPDATE finding SET is_open = 0, confirmed_by = ? WHERE id = ? AND is_open", params![by, number])?
            > 0)
    }
}
