//! A parsed query as SQL. Users' text only ever travels as a parameter.

use std::collections::{BTreeMap, HashMap};

use hookproof_core::{
    DeliveryId,
    card::Card,
    cause::Cause,
    dedup::DedupDecision,
    failure::FailureClass,
    privacy::Removal,
    query::{Condition, Query, Term, Test},
    state::State,
    version::VersionDecision,
    vocabulary::Word,
};
use rusqlite::{Connection, ToSql, functions::FunctionFlags, params_from_iter, types::Value};

use crate::{
    Error, Result, Store,
    cards::{card_columns, card_of},
    text,
    values::{Columns, id_value, json},
};

#[derive(Clone, Copy)]
pub enum Order {
    /// Newest first, starting after the given delivery.
    Arrival { after: Option<DeliveryId> },
    /// Oldest first by `Triggered-At`, or by arrival where there is none.
    Trigger,
}

pub(crate) fn add_functions(connection: &Connection) -> Result<()> {
    let flags = FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DETERMINISTIC | FunctionFlags::SQLITE_DIRECTONLY;
    connection.create_scalar_function("cause", 3, flags, |context| {
        let (error, status) = (context.get_raw(1).as_str().ok(), context.get(2)?);
        Ok(FailureClass::coded(context.get(0)?).map(|class| Cause::of(class, error, status).key()))
    })?;
    text::add_functions(connection, flags)
}

/// Which cards can pass a test. The rarer kinds have an index of their own.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
enum Rarity {
    Any,
    /// Those whose `unusual` column is true.
    Unusual,
    /// Those of them whose state is past `processed`.
    OffMainPath,
}

fn rarity(test: &Test) -> Rarity {
    match *test {
        Test::State(state) if state > State::Processed => Rarity::OffMainPath,
        Test::Signature(verdict) if !verdict.is_trusted() => Rarity::OffMainPath,
        Test::Dedup(DedupDecision::Duplicate | DedupDecision::NoIdentity)
        | Test::Version(VersionDecision::Stale | VersionDecision::Reconcile)
        | Test::Failure(_)
        | Test::Cause(_) => Rarity::OffMainPath,
        Test::Dedup(DedupDecision::Retry | DedupDecision::ChangedBody)
        | Test::Version(VersionDecision::Unchanged)
        | Test::Is(Condition::Resent | Condition::Erased | Condition::Pruned)
        | Test::Owner(Some(_))
        | Test::Error(_) => Rarity::Unusual,
        _ => Rarity::Any,
    }
}

/// Whether every judged card that is not unusual passes a test.
fn is_usual(test: &Test) -> bool {
    matches!(
        test,
        Test::State(State::Processed)
            | Test::Dedup(DedupDecision::First)
            | Test::Version(VersionDecision::Applied)
            | Test::Owner(None)
    )
}

fn listed(numbers: impl IntoIterator<Item = impl ToString>) -> String {
    numbers.into_iter().map(|number| number.to_string()).collect::<Vec<_>>().join(",")
}

/// Joins conditions by halves, since SQLite refuses an expression that is a thousand deep.
fn any_of(conditions: &[String]) -> String {
    match conditions.split_at(conditions.len() / 2) {
        ([], only) => format!("({})", only.concat()),
        (first, second) => format!("({} OR {})", any_of(first), any_of(second)),
    }
}

struct Filter<'a> {
    store: &'a Store,
    values: Vec<Value>,
}

impl Filter<'_> {
    /// The placeholder of a new parameter.
    fn bind(&mut self, value: impl Into<Value>) -> String {
        self.values.push(value.into());
        format!("?{}", self.values.len())
    }

    /// The numbers are looked up first, so that SQLite compares with constants, and reads nothing if there are none.
    fn one_of(&self, column: &str, select: &str, value: impl ToSql) -> Result<String> {
        let numbers: Vec<i64> = self.store.all(select, [value], |row| Ok(row.get(0)?))?;
        Ok(format!("d.{column} IN ({})", listed(numbers)))
    }

    fn named_like(&self, column: &str, glob: &str) -> Result<String> {
        let like = glob.replace('\\', r"\\").replace('%', r"\%").replace('_', r"\_").replace('*', "%");
        self.one_of(column, r"SELECT id FROM name WHERE text LIKE ? ESCAPE '\'", like)
    }

    fn among(&mut self, ids: &[DeliveryId]) -> String {
        format!("d.id IN (SELECT value FROM json_each({}))", self.bind(json(&ids)))
    }

    fn indexed_under(&mut self, term: &str) -> Result<String> {
        Ok(self.among(&self.store.deliveries_with(term)?))
    }

    fn in_content(text: &str) -> String {
        format!(
            "EXISTS (SELECT * FROM content WHERE delivery = d.id AND may_hold({text}, sieve) AND found_packed({text}, packed))"
        )
    }

    fn test(&mut self, test: &Test) -> Result<String> {
        Ok(match test {
            Test::Shop(glob) => self.named_like("shop", glob)?,
            Test::Topic(glob) => self.named_like("topic", glob)?,
            Test::State(word) if word.is_pending() && self.store.is_all_judged()? => "0".into(),
            Test::State(word) => format!("d.state = {}", word.code()),
            Test::Signature(word) => format!("d.signature = {}", word.code()),
            Test::Dedup(word) => format!("d.dedup = {}", word.code()),
            Test::Version(word) => format!("d.version = {}", word.code()),
            Test::Failure(word) => format!("d.failure = {}", word.code()),
            Test::Outcome(word) => format!("d.outcome = {}", word.code()),
            Test::Flag(flag) => format!("d.flags != 0 AND d.flags & {}", 1 << flag.code()),
            Test::Key(label) => self.one_of("key", "SELECT id FROM key WHERE label = ?", label)?,
            Test::Error(text) => {
                let text = self.bind(text.clone());
                format!(
                    "(d.error IS NOT NULL AND found_in({text}, d.error)) OR (d.sent_error IS NOT NULL AND found_in({text}, d.sent_error))"
                )
            }
            Test::After(time) => format!("d.at >= {}", self.bind(time.0)),
            Test::Before(time) => format!("d.at < {}", self.bind(time.0)),
            Test::Delivery(first, last) => format!("d.id BETWEEN {first} AND {last}"),
            Test::Import(import) => self.one_of("source", "SELECT id FROM source WHERE import = ?", import)?,
            Test::Among(ids) => self.among(ids),
            Test::Cause(key) => format!(
                "d.failure IS NOT NULL AND cause(d.failure, coalesce(d.sent_error, d.error), d.reply_status) = {}",
                self.bind(key.to_ascii_lowercase())
            ),
            Test::ApiVersion(version) => self.named_like("api_version", version)?,
            Test::Address(address) => self.named_like("address", address)?,
            Test::Is(Condition::Waiting) => {
                "d.id IN (SELECT delivery FROM queue UNION SELECT delivery FROM outbox)".into()
            }
            Test::Is(Condition::Resent) => "d.sent_tries > 1".into(),
            Test::Is(Condition::Erased) => format!("d.removal = {}", Removal::Erased.code()),
            Test::Is(Condition::Pruned) => format!("d.removal = {}", Removal::Pruned.code()),
            Test::Owner(None) => "d.owner IS NULL".into(),
            Test::Owner(Some(name)) => self.named_like("owner", name)?,
            Test::Batch(batch) => {
                let which = batch.map_or(String::new(), |batch| format!("WHERE batch = {batch}"));
                format!("d.id IN (SELECT delivery FROM claim {which})")
            }
            Test::Id(id) => {
                let (indexed, text) = (self.indexed_under(id)?, self.bind(id.clone()));
                let packed = self.bind(id_value(Some(&id.to_ascii_lowercase())));
                format!(
                    "{indexed} AND ({packed} IN (d.webhook_id, d.event_id)
                       OR {text} IN (d.webhook_id, d.event_id, d.ref, d.object_id, d.parent_id)
                       OR instr(d.object_id, {text} || ':') = 1)"
                )
            }
            Test::Order(name) => {
                let (indexed, name) = (self.indexed_under(name)?, self.bind(name.trim_start_matches('#').to_owned()));
                let named = format!("{indexed} AND ltrim(d.label, '#') = {name} COLLATE NOCASE");
                format!(
                    "d.id IN (SELECT d.id FROM delivery d WHERE {named}
                       UNION SELECT a.delivery FROM delivery d
                       CROSS JOIN object o ON (o.key, o.type, o.shop) = (d.object_id, d.object_type, d.shop)
                       CROSS JOIN about a ON a.object = o.id WHERE {named})"
                )
            }
            Test::Email(email) => {
                format!("{} AND {}", self.indexed_under(email)?, Self::in_content(&self.bind(email.clone())))
            }
            Test::Text(text) => {
                let text = self.bind(text.clone());
                format!(
                    "found_in({text}, d.ref) OR (d.error IS NOT NULL AND found_in({text}, d.error)) OR {}",
                    Self::in_content(&text)
                )
            }
        })
    }

    fn term(&mut self, term: &Term) -> Result<String> {
        let tests: Vec<_> = term.any_of.iter().map(|test| self.test(test)).collect::<Result<_>>()?;
        let (any, rarity) = if term.negated {
            let is_rare = term.any_of.iter().any(is_usual) && self.store.is_all_judged()?;
            (format!("NOT coalesce({}, 0)", any_of(&tests)), if is_rare { Rarity::Unusual } else { Rarity::Any })
        } else {
            (any_of(&tests), term.any_of.iter().map(rarity).min().unwrap_or(Rarity::Any))
        };
        Ok(if rarity == Rarity::Any {
            any
        } else {
            // With the states spelt out, SQLite reads each one's cards in order of time, and stops at a full page.
            let states = State::ALL.iter().filter(|state| rarity == Rarity::Unusual || **state > State::Processed);
            format!("{any} AND d.unusual AND d.state IN ({})", listed(states.map(|state| state.code())))
        })
    }

    fn query(&mut self, query: &Query) -> Result<String> {
        let mut terms: Vec<_> = query.0.iter().collect();
        terms.sort_by_key(|term| matches!(term.any_of[..], [Test::Text(_)]));
        let conditions: Vec<_> = terms.into_iter().map(|term| self.term(term)).collect::<Result<_>>()?;
        Ok(if conditions.is_empty() { "1".into() } else { conditions.join(" AND ") })
    }
}

impl Store {
    /// The query as a condition on a table `d`, and its parameters.
    pub(crate) fn condition(&self, query: &Query) -> Result<(String, Vec<Value>)> {
        let mut filter = Filter { store: self, values: Vec::new() };
        Ok((filter.query(query)?, filter.values))
    }

    pub fn count(&self, query: &Query) -> Result<i64> {
        if query.0.is_empty() {
            // No card is ever deleted.
            return self.last_delivery();
        }
        let (condition, values) = self.condition(query)?;
        self.one(&format!("SELECT count(*) FROM delivery d WHERE {condition}"), params_from_iter(values))
    }

    pub fn count_by_state(&self, query: &Query) -> Result<BTreeMap<State, i64>> {
        let (condition, values) = self.condition(query)?;
        let sql = format!("SELECT state, count(*) FROM delivery d WHERE {condition} GROUP BY 1");
        let counts = self.all(&sql, params_from_iter(values), |row| Ok((Columns::of(row).word()?, row.get(1)?)));
        Ok(counts?.into_iter().collect())
    }

    pub fn shops_matching(&self, query: &Query) -> Result<Vec<String>> {
        let (condition, values) = self.condition(query)?;
        let sql = format!("SELECT text FROM name WHERE id IN (SELECT shop FROM delivery d WHERE {condition})");
        self.all(&sql, params_from_iter(values), |row| Ok(row.get(0)?))
    }

    /// Visits the given columns of each match, in no order.
    pub(crate) fn scan(
        &self,
        columns: &str,
        query: &Query,
        visit: impl FnMut(&rusqlite::Row) -> Result<()>,
    ) -> Result<()> {
        let (condition, values) = self.condition(query)?;
        self.each(&format!("SELECT {columns} FROM delivery d WHERE {condition}"), params_from_iter(values), visit)
    }

    /// As [`Self::scan`], straight through a range of numbers in their order.
    pub(crate) fn scan_range(
        &self,
        columns: &str,
        query: &Query,
        (first, last): (DeliveryId, DeliveryId),
        visit: impl FnMut(&rusqlite::Row) -> Result<()>,
    ) -> Result<()> {
        let mut filter = Filter { store: self, values: Vec::new() };
        let (first, last, condition) = (filter.bind(first), filter.bind(last), filter.query(query)?);
        let sql = format!(
            "SELECT {columns} FROM delivery d NOT INDEXED WHERE d.id BETWEEN {first} AND {last} AND {condition} ORDER BY d.id"
        );
        self.each(&sql, params_from_iter(filter.values), visit)
    }

    fn select<E: From<Error>>(
        &self,
        columns: &str,
        (query, order, limit): (&Query, Order, Option<u32>),
        visit: impl FnMut(&rusqlite::Row) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut filter = Filter { store: self, values: Vec::new() };
        let mut condition = filter.query(query)?;
        if let Order::Arrival { after: Some(id) } = order {
            let at: i64 = self.one("SELECT coalesce((SELECT at FROM delivery WHERE id = ?), 0)", [id])?;
            let (at, id) = (filter.bind(at), filter.bind(id));
            condition += &format!(" AND d.at <= {at} AND (d.at < {at} OR d.id < {id})");
        }
        let order = match order {
            Order::Arrival { .. } => "d.at DESC, d.id DESC",
            Order::Trigger => "coalesce(d.triggered_at, d.at), d.updated_at, d.at, d.id",
        };
        let limit = limit.map_or(-1, i64::from);
        let sql = format!("SELECT {columns} FROM delivery d WHERE {condition} ORDER BY {order} LIMIT {limit}");
        self.each(&sql, params_from_iter(filter.values), visit)
    }

    pub fn each_card<E: From<Error>>(
        &self,
        query: &Query,
        order: Order,
        limit: Option<u32>,
        mut visit: impl FnMut(Card) -> Result<(), E>,
    ) -> Result<(), E> {
        self.select(card_columns!(), (query, order, limit), |row| visit(card_of(row)?))
    }

    pub fn ids(&self, query: &Query, order: Order) -> Result<Vec<DeliveryId>> {
        self.first_ids(query, order, None)
    }

    pub fn first_ids(&self, query: &Query, order: Order, limit: Option<u32>) -> Result<Vec<DeliveryId>> {
        let mut ids = Vec::new();
        self.select("d.id", (query, order, limit), |row| row.get(0).map(|id| ids.push(id)).map_err(Error::from))?;
        Ok(ids)
    }

    /// The newest matches of each topic and API version, `most` of each.
    pub fn samples(&self, query: &Query, most: u64) -> Result<Vec<DeliveryId>> {
        let (mut ids, mut taken) = (Vec::new(), HashMap::<(Option<i64>, Option<i64>), u64>::new());
        self.select(
            "d.id, d.topic, d.api_version",
            (query, Order::Arrival { after: None }, None),
            |row| -> Result<()> {
                let taken = taken.entry((row.get(1)?, row.get(2)?)).or_default();
                *taken += 1;
                if *taken <= most {
                    ids.push(row.get(0)?);
                }
                Ok(())
            },
        )?;
        Ok(ids)
    }

    /// Those of `ids` that match. It is fastest when they ascend.
    pub fn matches_among(&self, query: &Query, ids: &[DeliveryId]) -> Result<Vec<DeliveryId>> {
        let mut filter = Filter { store: self, values: Vec::new() };
        let (ids, condition) = (filter.bind(json(&ids)), filter.query(query)?);
        let sql =
            format!("SELECT d.id FROM json_each({ids}) j CROSS JOIN delivery d ON d.id = j.value WHERE {condition}");
        self.all(&sql, params_from_iter(filter.values), |row| Ok(row.get(0)?))
    }
}
