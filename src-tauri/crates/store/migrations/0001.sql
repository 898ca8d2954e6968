-- Times are nanoseconds since 1970. States, verdicts and decisions are the codes of the core crate's words.

CREATE TABLE setting (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

INSERT INTO setting VALUES ('salt', '"' || hex(randomblob(32)) || '"');

-- Text that many rows share: shops, topics, object types, reasons.
CREATE TABLE name (id INTEGER PRIMARY KEY, text TEXT NOT NULL UNIQUE);

-- Never a secret. A removed key keeps its row, for the verdicts that name it.
CREATE TABLE key (
  id INTEGER PRIMARY KEY,
  label TEXT NOT NULL,
  status INTEGER NOT NULL,
  home INTEGER NOT NULL,
  place TEXT NOT NULL,
  shops TEXT NOT NULL,
  added_at INTEGER NOT NULL,
  removed INTEGER NOT NULL DEFAULT 0,
  -- Some isolated deliveries have not been tried with this key.
  untried INTEGER NOT NULL DEFAULT 1
);
CREATE UNIQUE INDEX key_label ON key (label) WHERE NOT removed;

CREATE TABLE rule (topic TEXT PRIMARY KEY, definition TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE view (name TEXT NOT NULL UNIQUE, query TEXT NOT NULL);
INSERT INTO view VALUES ('Bad signatures', 'sig:mismatch,missing,no_key');

-- The archive.

CREATE TABLE import (id INTEGER PRIMARY KEY, at INTEGER NOT NULL);
CREATE TABLE source (id INTEGER PRIMARY KEY, import INTEGER NOT NULL, name TEXT NOT NULL);

CREATE TABLE delivery (
  id INTEGER PRIMARY KEY,
  -- When it was received or, if not dated, archived.
  at INTEGER NOT NULL,
  state INTEGER NOT NULL,
  shop INTEGER,
  topic INTEGER,
  signature INTEGER NOT NULL,
  key INTEGER,
  dedup INTEGER,
  original INTEGER,
  version INTEGER,
  against INTEGER,
  failure INTEGER,
  flags INTEGER NOT NULL,
  outcome INTEGER NOT NULL,
  dated INTEGER NOT NULL,
  archived_at INTEGER NOT NULL,
  triggered_at INTEGER,
  -- A lower-case UUID is kept as its 16 bytes, anything else as text.
  webhook_id,
  event_id,
  body_sha256 BLOB,
  body_bytes INTEGER NOT NULL,
  payload INTEGER NOT NULL,
  kind INTEGER,
  updated_at INTEGER,
  object_type INTEGER,
  object_id TEXT,
  parent_type INTEGER,
  parent_id TEXT,
  label TEXT,
  ref TEXT,
  error TEXT,
  reply_status INTEGER,
  attempts INTEGER,
  source INTEGER,
  line INTEGER,
  -- How Hookproof's own attempts stand: the last result and error, and their number.
  sent INTEGER,
  sent_error TEXT,
  sent_tries INTEGER,
  owner INTEGER,
  resolution TEXT,
  removal INTEGER,
  -- Only of a verified delivery, since anyone can make these up.
  api_version INTEGER,
  address INTEGER,
  -- Room for the decisions, given up when they are written, so that judging never splits a page.
  room BLOB,
  -- Anything but a first copy that was applied without trouble; see `rarity` in search.rs.
  unusual INTEGER AS (state > 4 OR dedup > 1 OR version > 1 OR sent_tries > 1 OR coalesce(error, sent_error, owner, removal) IS NOT NULL)
);
-- Between them these hold each column that a query tests, so that a search reads only the rows that it finds. The
-- first has those that judging leaves alone.
CREATE INDEX delivery_time ON delivery (at, id, topic, shop, signature, key, flags, outcome, source, api_version, address);
CREATE INDEX delivery_state ON delivery (
  state, at, id, topic, shop, signature, dedup, version, failure, owner, removal, sent_tries, reply_status, error, sent_error
) WHERE unusual;
CREATE INDEX delivery_flagged ON delivery (at, id, flags) WHERE flags != 0;
CREATE INDEX delivery_original ON delivery (original) WHERE original IS NOT NULL;

-- A delivery's URL, headers, error and body, as one zstd frame. The error on its card has personal values masked.
-- `sieve` rules out texts that the frame cannot hold; see sieve.rs.
CREATE TABLE content (delivery INTEGER PRIMARY KEY, sieve BLOB NOT NULL, packed BLOB NOT NULL);
CREATE TRIGGER content_is_evidence BEFORE UPDATE OF delivery, packed ON content
BEGIN SELECT RAISE(ABORT, 'a body is never rewritten'); END;

-- Which records have been imported. Time leads the key, so an archive in order only appends.
CREATE TABLE record (
  received_at INTEGER NOT NULL,
  fingerprint INTEGER NOT NULL,
  source INTEGER NOT NULL,
  copies INTEGER NOT NULL,
  -- The first of those copies.
  delivery INTEGER NOT NULL,
  PRIMARY KEY (received_at, fingerprint, source)
) WITHOUT ROWID;

-- A damaged capture, and the delivery that holds its signed bytes.
CREATE TABLE recovery (capture INTEGER PRIMARY KEY, recovered INTEGER NOT NULL);
CREATE INDEX recovery_recovered ON recovery (recovered);

CREATE TABLE queue (
  lane INTEGER NOT NULL,
  at INTEGER NOT NULL,
  delivery INTEGER NOT NULL,
  email INTEGER,
  PRIMARY KEY (lane, at, delivery)
) WITHOUT ROWID;

-- A card as each judgement or later event left it.
CREATE TABLE history (
  delivery INTEGER NOT NULL,
  step INTEGER NOT NULL,
  at INTEGER NOT NULL,
  state INTEGER NOT NULL,
  signature INTEGER NOT NULL,
  key INTEGER,
  failure INTEGER,
  note TEXT,
  -- Who wrote the note, if a person did.
  author TEXT,
  PRIMARY KEY (delivery, step)
) WITHOUT ROWID;
CREATE TRIGGER history_is_not_changed BEFORE UPDATE ON history
WHEN NOT EXISTS (SELECT * FROM setting WHERE name = 'erasing') BEGIN SELECT RAISE(ABORT, 'history is append-only'); END;
CREATE TRIGGER history_is_not_cut BEFORE DELETE ON history BEGIN SELECT RAISE(ABORT, 'history is append-only'); END;

-- Ids, names and addresses to look deliveries up by; see terms.rs.
CREATE TABLE term (packed INTEGER PRIMARY KEY);

-- A hash of each verified shop, topic and event id, and one of its webhook id, which is null once there are two.
-- `sole` is its delivery, while it has only one.
CREATE TABLE event (token INTEGER PRIMARY KEY, webhook INTEGER, sole INTEGER);

-- The ledger.

CREATE TABLE seen (
  identity BLOB NOT NULL,
  -- The first eight bytes of the body's digest.
  body INTEGER NOT NULL,
  first INTEGER NOT NULL,
  committed INTEGER NOT NULL,
  succeeded INTEGER NOT NULL,
  PRIMARY KEY (identity, body)
) WITHOUT ROWID;

-- Every object that a verified delivery names. It is in the ledger once it has candidates.
CREATE TABLE object (
  id INTEGER PRIMARY KEY,
  shop INTEGER NOT NULL,
  type INTEGER NOT NULL,
  key TEXT NOT NULL,
  candidates BLOB,
  UNIQUE (key, type, shop)
);

-- The verified deliveries about each object: its own, and its children's. A number below zero is a confirmed finding's.
CREATE TABLE about (
  object INTEGER NOT NULL,
  delivery INTEGER NOT NULL,
  own INTEGER NOT NULL,
  PRIMARY KEY (object, delivery)
) WITHOUT ROWID;

-- Replays and batches.

CREATE TABLE run (id INTEGER PRIMARY KEY AUTOINCREMENT, query TEXT NOT NULL, at INTEGER NOT NULL, report TEXT);
CREATE TABLE run_item (
  run INTEGER NOT NULL,
  position INTEGER NOT NULL,
  delivery INTEGER NOT NULL,
  dedup INTEGER,
  version INTEGER,
  against INTEGER,
  stamp INTEGER,
  ground INTEGER NOT NULL,
  reason INTEGER NOT NULL,
  effects INTEGER NOT NULL,
  rule INTEGER,
  PRIMARY KEY (run, position)
) WITHOUT ROWID;

CREATE TABLE batch (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  run INTEGER NOT NULL,
  created_at INTEGER NOT NULL,
  created_by TEXT NOT NULL,
  approval TEXT,
  export TEXT
);
CREATE TABLE batch_item (
  batch INTEGER NOT NULL,
  position INTEGER NOT NULL,
  delivery INTEGER NOT NULL,
  status INTEGER NOT NULL,
  ground INTEGER NOT NULL,
  reason TEXT NOT NULL,
  effects INTEGER,
  waiver TEXT,
  PRIMARY KEY (batch, position)
) WITHOUT ROWID;

CREATE INDEX batch_item_delivery ON batch_item (delivery, batch);

-- The identities, events and business keys that approved batches have reserved.
CREATE TABLE claim (token BLOB PRIMARY KEY, batch INTEGER NOT NULL, delivery INTEGER NOT NULL) WITHOUT ROWID;
CREATE INDEX claim_item ON claim (delivery, batch);

-- Sending.

-- An attempt is written before it is made, and has no `micros` until its answer has come.
CREATE TABLE attempt (
  delivery INTEGER NOT NULL,
  at INTEGER NOT NULL,
  purpose INTEGER NOT NULL,
  batch INTEGER,
  target INTEGER NOT NULL,
  micros INTEGER,
  class INTEGER,
  status INTEGER,
  reply TEXT,
  PRIMARY KEY (delivery, at)
) WITHOUT ROWID;

-- Each stands for a target, an identity and a body.
CREATE TABLE acknowledged (token BLOB PRIMARY KEY) WITHOUT ROWID;

-- Live receipts that wait to be forwarded.
CREATE TABLE outbox (delivery INTEGER PRIMARY KEY, target INTEGER NOT NULL, purpose INTEGER NOT NULL);

CREATE TABLE pause (field INTEGER NOT NULL, name TEXT NOT NULL, PRIMARY KEY (field, name)) WITHOUT ROWID;

-- When the listener answered each run of deliveries.
CREATE TABLE reply (last INTEGER PRIMARY KEY, first INTEGER NOT NULL, at INTEGER NOT NULL);

-- Shopify.

CREATE TABLE connection (shop TEXT PRIMARY KEY, definition TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE subscription (id INTEGER PRIMARY KEY AUTOINCREMENT, definition TEXT NOT NULL);
CREATE TABLE outage (id INTEGER PRIMARY KEY AUTOINCREMENT, definition TEXT NOT NULL);
CREATE TABLE reconciliation (id INTEGER PRIMARY KEY AUTOINCREMENT, at INTEGER NOT NULL, who TEXT NOT NULL, terms TEXT NOT NULL);

-- What a reconciliation has yet to read.
CREATE TABLE lookup (id INTEGER PRIMARY KEY, reconciliation INTEGER NOT NULL, shop TEXT NOT NULL, task TEXT NOT NULL, problem TEXT);

CREATE TABLE finding (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  reconciliation INTEGER NOT NULL,
  shop INTEGER NOT NULL,
  type TEXT NOT NULL,
  key TEXT NOT NULL,
  parent_type TEXT,
  parent_key TEXT,
  label TEXT,
  source INTEGER NOT NULL,
  read_at INTEGER NOT NULL,
  updated_at INTEGER,
  current TEXT,
  agreement INTEGER NOT NULL,
  comparison TEXT NOT NULL,
  -- What confirming it puts in the ledger.
  fact TEXT,
  is_open INTEGER NOT NULL,
  confirmed_by TEXT,
  UNIQUE (key, type, shop, reconciliation)
);
CREATE INDEX finding_agreement ON finding (reconciliation, agreement, is_open);
CREATE INDEX finding_open ON finding (id) WHERE is_open;

-- Personal data.

-- What keeps erased data from coming back. `marks` are 16-byte digests; there are none for a whole shop.
CREATE TABLE tombstone (shop TEXT NOT NULL, at INTEGER NOT NULL, salt TEXT NOT NULL, marks BLOB NOT NULL, UNIQUE (shop, at));
-- Whose a pruned delivery was, as such a digest, so that an erasure still finds the rest of that order.
CREATE TABLE pruned (delivery INTEGER NOT NULL, customer BLOB NOT NULL, PRIMARY KEY (delivery, customer)) WITHOUT ROWID;
CREATE TABLE fulfilment (request BLOB PRIMARY KEY, definition TEXT NOT NULL) WITHOUT ROWID;
-- The files that bodies were written to. `deliveries` is a list of ranges.
CREATE TABLE copy (id INTEGER PRIMARY KEY, definition TEXT NOT NULL, deliveries TEXT NOT NULL);

CREATE TABLE audit (
  id INTEGER PRIMARY KEY,
  at INTEGER NOT NULL,
  who TEXT NOT NULL,
  action TEXT NOT NULL,
  what TEXT NOT NULL,
  why TEXT,
  -- For a change to a rule: the old one and the new.
  before TEXT,
  after TEXT
);
CREATE TRIGGER audit_is_not_changed BEFORE UPDATE ON audit
WHEN NOT EXISTS (SELECT * FROM setting WHERE name = 'erasing') BEGIN SELECT RAISE(ABORT, 'the audit log is append-only'); END;
CREATE TRIGGER audit_is_not_cut BEFORE DELETE ON audit BEGIN SELECT RAISE(ABORT, 'the audit log is append-only'); END;
