import assert from "node:assert/strict";
import { once } from "node:events";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { BINARIES, column, delivery, keyed, order, Product, SECRET, until } from "../support/product.js";

const updated = (id, second, options) =>
  delivery("orders/updated", order(id, `#${id}`, second, "paid"), second, options);
const counts = ({ imported, already_present, rejected }) => [imported, already_present, rejected];

test("a bad line is reported by its place while the rest imports", (t) => {
  const product = keyed(t);
  const lines = [
    updated(1, 0),
    '{"headers": {"X-Sho',
    "",
    { level: "info" },
    { ...updated(2, 0), received_at: "noon" },
    updated(3, 0),
  ];
  const file = product.archive("mixed.jsonl", lines);
  const { status, stdout, stderr } = product.run(["--json", "import", file]);
  assert.deepEqual([status, counts(JSON.parse(stdout))], [1, [2, 0, 2]]);
  assert.ok(
    String(stderr).includes(`${file}:2: `) && String(stderr).includes(`${file}:5: \`received_at\``),
    String(stderr),
  );
});

test("in an archive, any stray line is a bad record", (t) => {
  const product = keyed(t);
  const { body: _, ...bodiless } = updated(9, 0);
  const lines = [
    "not json",
    updated(1, 0),
    "{oops",
    updated(2, 0),
    bodiless,
    JSON.stringify(updated(3, 0)).slice(30),
    updated(4, 0),
  ];
  const { imported, rejections } = JSON.parse(
    product.run(["--json", "import", product.archive("a.jsonl", lines)]).stdout,
  );
  assert.deepEqual([imported, column(rejections, "line")], [3, [1, 3, 5, 6]]);
});

test("a file with no deliveries is a no, and a missing one is trouble", (t) => {
  const product = keyed(t);
  assert.equal(product.run(["import", product.file("empty.jsonl", "")]).status, 1);
  assert.equal(product.run(["import", product.archive("good.jsonl", [updated(1, 0)]), "missing.jsonl"]).status, 2);
  assert.deepEqual(product.cards(), []);
});

test("repeats within a source count apart, and importing again adds nothing", (t) => {
  const product = keyed(t);
  const record = updated(1, 0, { error: "failed", attempts: 1 });
  const imported = (...records) => counts(product.json("import", product.archive("queue.jsonl", records))[0]);
  assert.deepEqual(imported(record, record), [2, 0, 0]);
  const lookedAtAgain = { ...record, attempts: 7, headers: Object.entries(record.headers).reverse() };
  assert.deepEqual(imported(lookedAtAgain, record, record), [1, 2, 0]);
  assert.deepEqual(imported({ ...record, error: "failed otherwise" }), [1, 0, 0]);
});

test("an import is judged by time of receipt, across its files, with undated records last", (t) => {
  const product = keyed(t);
  const undated = updated(1, 1, { received_at: null });
  product.json(
    "import",
    product.archive("a.jsonl", [undated, updated(1, 9)]),
    product.archive("b.jsonl", [updated(1, 5)]),
  );
  assert.deepEqual(column(product.cards(), "version.decision"), ["stale", "applied", "applied"]);
});

test("a file as Windows saves it gives the same cards", (t) => {
  const text = `${JSON.stringify(delivery("orders/updated", order(1, "Zoë 🎁", 0, "paid"), 0))}\r\n`;
  for (const encoding of ["utf8", "utf16le"]) {
    const product = keyed(t);
    assert.equal(product.run(["import", "-"], Buffer.from(`\uFEFF${text}\r\n`, encoding)).status, 0);
    assert.deepEqual(
      product.cards().map((card) => [card.state, card.label]),
      [["processed", "Zoë 🎁"]],
    );
  }
});

test("an import that is killed, and run again, doubles nothing", async (t) => {
  const product = keyed(t);
  const file = product.archive(
    "large.jsonl",
    Array.from({ length: 30_000 }, (_, n) => updated(n % 9000, n)),
  );
  const importing = product.start(join(BINARIES, "hookproof"), ["import", file]);
  await until(() => product.json("list", "--count")[0].count > 0, "the first deliveries");
  importing.kill("SIGKILL");
  assert.deepEqual(await once(importing, "exit"), [null, "SIGKILL"]);
  product.json("import", file);
  assert.deepEqual(
    [product.json("list", "--count"), product.json("list", "state:processed", "--count")],
    Array(2).fill([{ count: 30_000 }]),
  );
  assert.equal(product.json("check")[0].objects, 9000);
});

test("only allowed header values are stored, and URLs lose their tokens", (t) => {
  const product = keyed(t);
  product.json("config", "--keep-header", "X-Tenant");
  const headers = {
    Authorization: "Bearer hush",
    "X-Shopify-Access-Token": "hush",
    "X-Other": "hush",
    "x-tenant": "blue",
  };
  product.tell(
    updated(1, 0, {
      headers,
      url: "https://a:hush@app.example/in?token=hush",
      error: `GET https://erp.example/?key=hush failed with ${SECRET}`,
    }),
  );
  const [card] = product.json("show", 1);
  assert.deepEqual(
    card.headers.slice(-4).map(Object.values),
    Object.keys(headers).map((name) => [name, name === "x-tenant" ? "blue" : null]),
  );
  assert.ok(!JSON.stringify(card).includes("hush"));
  assert.equal(card.error, "GET https://erp.example/?key=… failed with …");
  assert.deepEqual(product.cards("hush"), []);
  assert.equal(product.run(["config", "--keep-header", "Authorization"]).status, 1);
});

test("a workspace is private, and one from a later release is refused untouched", (t) => {
  const product = keyed(t);
  const database = join(product.workspace, "hookproof.db");
  assert.deepEqual(
    [product.workspace, database].map((path) => statSync(path).mode & 0o777),
    [0o700, 0o600],
  );
  product.sql("PRAGMA user_version = 999");
  const before = readFileSync(database);
  const { status, stderr } = product.run(["--json", "list"]);
  assert.deepEqual([status, JSON.parse(stderr).error.code], [2, "newer_workspace"]);
  assert.ok(readFileSync(database).equals(before));
});

test("a HAR entry that cannot be read is rejected if it is a webhook, and passed over if not", (t) => {
  const product = keyed(t);
  const { headers, body } = updated(1, 0);
  const entry = (headers, postData) => ({ startedDateTime: "2026-11-30T12:00:00Z", request: { headers, postData } });
  const entries = [{ text: body }, { text: "\ud83d" }, { text: 5 }, null].map((data) => entry(headers, data));
  const file = product.file("a.har", JSON.stringify({ log: { entries: [...entries, entry([], { text: 5 })] } }));
  const { imported, rejected, ignored } = JSON.parse(product.run(["--json", "import", file]).stdout);
  assert.deepEqual([imported, rejected, ignored], [1, 3, 1]);
});

test("check names a flipped byte and a ledger that was tampered with, and replay leaves that delivery out", (t) => {
  const product = keyed(t);
  product.tell(updated(1, 0, { error: "failed" }), updated(2, 0));
  assert.equal(product.json("check")[0].ok, true);
  const packed = Buffer.from(product.sql("SELECT hex(packed) FROM content WHERE delivery = 1").stdout.trim(), "hex");
  packed[packed.length - 20] ^= 1;
  product.sql(
    `REPLACE INTO content VALUES (1, x'', x'${packed.toString("hex")}'); UPDATE object SET candidates = NULL`,
  );
  const { status, stdout } = product.run(["--json", "check"]);
  assert.deepEqual([status, column(JSON.parse(stdout).faults, "delivery")], [1, [1, 2, null]]);
  assert.equal(product.run(["body", "1"]).status, 2);
  assert.deepEqual(product.json("replay", "state:dead_letter")[0].grounds, { damaged: 1 });
});

test("the demo needs no key, and stays out of a workspace that is in use", (t) => {
  const product = new Product(t);
  product.addKey();
  const before = readdirSync(product.workspace);
  const [demo] = product.json("demo");
  assert.notEqual(demo.workspace, product.workspace);
  assert.deepEqual(Object.keys(demo.states).sort(), [
    "dead_letter",
    "isolated",
    "processed",
    "reconcile",
    "resolved",
    "skipped",
  ]);
  assert.deepEqual([product.cards(), readdirSync(product.workspace)], [[], before]);
  assert.equal(product.json("demo")[0].imported, 0);
});
