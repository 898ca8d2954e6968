//! The ledger's tables: which identities have been seen, what each object now is, and which deliveries are about it.

use std::collections::HashMap;

use hookproof_core::{
    DeliveryId,
    capture::Outcome,
    card::Card,
    dedup::{Progress, Seen},
    digest::{Digest, Token},
    effects::Relative,
    judge::{Ledger, ReadLedger},
    payload::ObjectRef,
    rules::Kind,
    time::Timestamp,
    version::{Candidate, ObjectState},
    vocabulary::Word,
};
use rusqlite::{Row, params};
use serde::Serialize;
use ts_rs::TS;

use crate::{
    Error, Result, Store, Writer,
    cards::{card_columns, card_of},
    values::{Columns, nanos},
};

/// A candidate in postcard's stable encoding: delivery, digest, kind, version and trigger time.
type StoredCandidate = (i64, [u8; 32], u8, Option<i64>, Option<i64>);

fn encode(state: &ObjectState) -> Option<Vec<u8>> {
    let store =
        |one: &Candidate| (one.delivery, one.digest.0, one.kind.code(), nanos(one.version), nanos(one.triggered_at));
    let stored: Vec<StoredCandidate> = state.0.iter().map(store).collect();
    (!stored.is_empty()).then(|| postcard::to_stdvec(&stored).expect("candidates are plain data"))
}

pub(crate) fn decode(bytes: Option<Vec<u8>>) -> Result<ObjectState> {
    let Some(bytes) = bytes else { return Ok(ObjectState::default()) };
    let restore = |(delivery, digest, kind, version, triggered_at): StoredCandidate| {
        let (version, triggered_at) = (version.map(Timestamp), triggered_at.map(Timestamp));
        Some(Candidate { delivery, digest: Digest(digest), kind: Kind::coded(kind)?, version, triggered_at })
    };
    let stored = postcard::from_bytes::<Vec<StoredCandidate>>(&bytes).ok();
    let candidates = stored.and_then(|stored| stored.into_iter().map(restore).collect());
    candidates.map(ObjectState).ok_or_else(|| Error::Unreadable("an object's candidates".into()))
}

fn body_token(body: &Digest) -> i64 {
    i64::from_le_bytes(body.prefix())
}

/// One line of the ledger. Nothing in it depends on the order of arrival.
#[derive(Debug, PartialEq, Serialize, TS)]
pub struct LedgerObject {
    pub shop: String,
    #[serde(flatten)]
    pub object: ObjectRef,
    pub deleted: bool,
    pub body_sha256: Digest,
    pub updated_at: Option<Timestamp>,
    /// Some of its deliveries cannot be ordered, and all of those are kept.
    pub disputed: bool,
    /// A refund was made after this version.
    pub behind: bool,
    /// A person confirmed it from Shopify's Admin API. It is no delivery, and its digest is of the fields that were read.
    pub confirmed: bool,
}

/// The latest time of a committed fact about object `o`, which only a refund has.
macro_rules! latest_fact {
    () => {
        "(SELECT max(d.updated_at) FROM about a JOIN delivery d ON d.id = a.delivery
          WHERE a.object = o.id AND NOT a.own AND d.kind = ?1 AND d.version IS NOT NULL)"
    };
}

macro_rules! object_lines {
    ($rest:literal) => {
        concat!(
            "SELECT s.text, t.text, o.key, o.candidates, ",
            latest_fact!(),
            " FROM object o JOIN name s ON s.id = o.shop JOIN name t ON t.id = o.type WHERE ",
            $rest
        )
    };
}

fn read_line(row: &Row) -> Result<Option<LedgerObject>> {
    let columns = &mut Columns::of(row);
    let (shop, object) = (columns.get()?, ObjectRef { kind: columns.get()?, id: columns.get()? });
    let (winners, latest_fact) = (decode(columns.get()?)?.winners(), columns.some_time()?);
    Ok(winners.first().map(|winner| LedgerObject {
        shop,
        object,
        deleted: winner.removes(),
        body_sha256: winner.digest,
        updated_at: winner.version,
        disputed: winners.len() > 1,
        confirmed: winner.is_fact(),
        behind: winner.version.zip(latest_fact).is_some_and(|(version, fact)| version < fact),
    }))
}

/// An object's row.
#[derive(Clone)]
pub struct Entry {
    pub id: i64,
    pub state: ObjectState,
}

impl Store {
    pub fn seen(&self, identity: &Token, body: &Digest) -> Result<Seen> {
        let mut seen = Seen::default();
        self.each("SELECT first, committed, succeeded, body FROM seen WHERE identity = ?", [identity], |row| {
            let (first, committed, succeeded, other): (_, _, _, i64) = row.try_into()?;
            seen.add(first, Progress { committed, succeeded }, other == body_token(body));
            Ok::<_, Error>(())
        })?;
        Ok(seen)
    }

    pub fn entry(&self, shop: &str, object: &ObjectRef) -> Result<Option<Entry>> {
        self.first(
            "SELECT id, candidates FROM object WHERE key = ? AND type = ? AND shop = ?",
            params![object.id, self.name_id(&object.kind)?, self.name_id(shop)?],
            |row| Ok(Entry { id: row.get(0)?, state: decode(row.get(1)?)? }),
        )
    }

    /// Visits the ledger by shop, type and id.
    pub fn each_object<E: From<Error>>(&self, mut visit: impl FnMut(LedgerObject) -> Result<(), E>) -> Result<(), E> {
        let sql = object_lines!("o.candidates IS NOT NULL ORDER BY 1, 2, 3");
        self.each(sql, [Kind::Fact.code()], |row| read_line(row)?.map_or(Ok(()), &mut visit))
    }

    pub fn ledger_line(&self, entry: &Entry) -> Result<Option<LedgerObject>> {
        Ok(self.first(object_lines!("o.id = ?2"), params![Kind::Fact.code(), entry.id], read_line)?.flatten())
    }

    /// Every verified delivery about an object or its children, in brief, and the fact last confirmed for it.
    pub fn relatives(&self, entry: &Entry) -> Result<Vec<Relative>> {
        let sql = "SELECT (SELECT text FROM name WHERE id = d.topic), a.own, d.outcome, d.sent, d.failure,
                     d.id, d.body_sha256, d.kind, d.updated_at, d.triggered_at
                   FROM about a JOIN delivery d ON d.id = a.delivery WHERE a.object = ?";
        let mut relatives = self.all(sql, [entry.id], |row| {
            let columns = &mut Columns::of(row);
            Ok(Relative {
                topic: columns.get()?,
                own: columns.get()?,
                outcome: columns.word::<Outcome>()?.after(columns.some_word()?),
                failure: columns.some_word()?,
                candidate: Candidate {
                    delivery: columns.get()?,
                    digest: Digest(columns.get()?),
                    kind: columns.word()?,
                    version: columns.some_time()?,
                    triggered_at: columns.some_time()?,
                },
            })
        })?;
        let fact = entry.state.0.iter().filter(|candidate| candidate.is_fact());
        relatives.extend(fact.map(|fact| Relative {
            topic: String::new(),
            own: true,
            outcome: Outcome::Unknown,
            failure: None,
            candidate: *fact,
        }));
        Ok(relatives)
    }

    /// How many verified deliveries are about an object or its children, and the `limit` nearest to `around`.
    pub fn cards_about(&self, entry: &Entry, around: DeliveryId, limit: u32) -> Result<(i64, Vec<Card>)> {
        let sql = concat!(
            "SELECT ",
            card_columns!(),
            " FROM delivery d WHERE d.id IN
               (SELECT delivery FROM about WHERE object = ? ORDER BY abs(delivery - ?) LIMIT ?)"
        );
        let total = self.one("SELECT count(*) FROM about WHERE object = ? AND delivery > 0", [entry.id])?;
        Ok((total, self.all(sql, params![entry.id, around, limit], card_of)?))
    }

    /// What people call the parent of a card that has no name of its own.
    pub fn parent_label(&self, card: &Card) -> Result<Option<String>> {
        let (Some(shop), Some(parent)) = (&card.shop, &card.parent) else { return Ok(None) };
        let Some(entry) = self.entry(shop, parent)? else { return Ok(None) };
        let sql = "SELECT d.label FROM about a JOIN delivery d ON d.id = a.delivery
                   WHERE a.object = ? AND a.own AND d.label IS NOT NULL LIMIT 1";
        self.first(sql, [entry.id], |row| Ok(row.get(0)?))
    }
}

/// The ledger as a sandbox sees it. It remembers its last answers, which a replay asks for more than once.
pub struct ReadOnly<'a> {
    store: &'a Store,
    last_seen: Option<(Token, Digest, Seen)>,
    last_entry: Option<(String, ObjectRef, Option<Entry>)>,
}

impl<'a> ReadOnly<'a> {
    pub fn of(store: &'a Store) -> Self {
        Self { store, last_seen: None, last_entry: None }
    }

    pub fn entry(&mut self, shop: &str, object: &ObjectRef) -> Result<Option<&Entry>> {
        if !self.last_entry.as_ref().is_some_and(|last| last.1 == *object && last.0 == shop) {
            self.last_entry = Some((shop.to_owned(), object.clone(), self.store.entry(shop, object)?));
        }
        Ok(self.last_entry.as_ref().and_then(|last| last.2.as_ref()))
    }
}

impl ReadLedger for ReadOnly<'_> {
    type Error = Error;

    fn seen(&mut self, identity: &Token, body: &Digest) -> Result<Seen> {
        match self.last_seen {
            Some(last) if (&last.0, &last.1) == (identity, body) => Ok(last.2),
            _ => Ok(self.last_seen.insert((*identity, *body, self.store.seen(identity, body)?)).2),
        }
    }

    fn object(&mut self, shop: &str, object: &ObjectRef) -> Result<ObjectState> {
        Ok(self.entry(shop, object)?.map(|entry| entry.state.clone()).unwrap_or_default())
    }
}

/// The ledger inside one transaction. Each object is read once, and written once by [`Self::finish`].
pub struct Posting<'a> {
    writer: &'a Writer<'a>,
    open: HashMap<(i64, i64, String), OpenObject>,
}

#[derive(Default)]
struct OpenObject {
    id: Option<i64>,
    state: ObjectState,
    changed: bool,
    /// New deliveries about it, and whether each is its own.
    deliveries: Vec<(DeliveryId, bool)>,
}

impl<'a> Posting<'a> {
    pub fn begin(writer: &'a Writer<'a>) -> Self {
        Self { writer, open: HashMap::new() }
    }

    fn open(&mut self, shop: &str, object: &ObjectRef) -> Result<&mut OpenObject> {
        use std::collections::hash_map::Entry::{Occupied, Vacant};
        Ok(match self.open.entry((self.writer.intern(shop)?, self.writer.intern(&object.kind)?, object.id.clone())) {
            Occupied(known) => known.into_mut(),
            Vacant(unknown) => {
                let (id, state) = self.writer.entry(shop, object)?.map(|entry| (entry.id, entry.state)).unzip();
                unknown.insert(OpenObject { id, state: state.unwrap_or_default(), ..OpenObject::default() })
            }
        })
    }

    /// Files a verified delivery under its object and that object's parent.
    pub fn file(&mut self, card: &Card) -> Result<()> {
        let Some(shop) = &card.shop else { return Ok(()) };
        for (object, own) in [(&card.object, true), (&card.parent, false)] {
            if let Some(object) = object {
                self.open(shop, object)?.deliveries.push((card.id, own));
            }
        }
        Ok(())
    }

    /// Takes in a confirmed fact, and gives what the ledger then holds.
    pub fn confirm(&mut self, shop: &str, object: &ObjectRef, fact: Candidate) -> Result<ObjectState> {
        let open = self.open(shop, object)?;
        open.deliveries.push((fact.delivery, true));
        open.state.keep(fact);
        open.changed = true;
        Ok(open.state.clone())
    }

    pub fn finish(self) -> Result<()> {
        let mut open: Vec<_> = self.open.into_iter().collect();
        open.sort_unstable_by_key(|(_, object)| (object.id.is_none(), object.id, object.deliveries.first().copied()));
        let any_differs = self.writer.has_open_gaps()?;
        for ((shop, kind, key), object) in open {
            if any_differs
                && object.changed
                && let [current] = &object.state.winners()[..]
                && !current.is_fact()
            {
                self.writer.close_overtaken((shop, kind, &key), current)?;
            }
            let id = match object.id {
                Some(id) if !object.changed => id,
                Some(id) => {
                    self.writer
                        .run("UPDATE object SET candidates = ? WHERE id = ?", params![encode(&object.state), id])?;
                    id
                }
                None => {
                    let sql = "INSERT INTO object (shop, type, key, candidates) VALUES (?, ?, ?, ?)";
                    self.writer.insert(sql, params![shop, kind, key, encode(&object.state)])?
                }
            };
            for (delivery, own) in object.deliveries {
                self.writer.run("INSERT OR IGNORE INTO about VALUES (?, ?, ?)", params![id, delivery, own])?;
            }
        }
        Ok(())
    }
}

impl ReadLedger for Posting<'_> {
    type Error = Error;

    fn seen(&mut self, identity: &Token, body: &Digest) -> Result<Seen> {
        self.writer.seen(identity, body)
    }

    fn object(&mut self, shop: &str, object: &ObjectRef) -> Result<ObjectState> {
        Ok(self.open(shop, object)?.state.clone())
    }
}

impl Ledger for Posting<'_> {
    fn put_seen(&mut self, identity: &Token, body: &Digest, first: DeliveryId, progress: Progress) -> Result<()> {
        let row = params![identity, body_token(body), first, progress.committed, progress.succeeded];
        self.writer.run("INSERT OR REPLACE INTO seen VALUES (?, ?, ?, ?, ?)", row).map(drop)
    }

    fn put_object(&mut self, shop: &str, object: &ObjectRef, state: ObjectState) -> Result<()> {
        let open = self.open(shop, object)?;
        open.changed |= open.state != state;
        open.state = state;
        Ok(())
    }
}
