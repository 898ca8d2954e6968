import assert from "node:assert/strict";
import { readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { admin, ago, orderAt, webhook } from "../support/admin.js";
import { everyByte } from "../support/frames.js";
import { column, keyed, Product, SHOP, until } from "../support/product.js";
import { app, approved } from "../support/targets.js";

const DAY = 24 * 60;
const SOUTH = { headers: { "X-Shopify-Shop-Domain": "south.myshopify.com" } };
const VALUES = ["quillfeather@post.test", "Quillfeather", "5550109876", "12 Larkspur Row"];
const PERSON = { id: 7, email: VALUES[0], first_name: "Oona", last_name: VALUES[1], phone: `+1${VALUES[2]}` };
const HERS = { email: PERSON.email, customer: PERSON, shipping_address: { address1: VALUES[3] } };
const OTHERS = { email: "other@post.test", customer: { id: 8, last_name: "Brightwater" } };

const request = (topic, more, minutes = 5, rest = {}) =>
  webhook(topic, { shop_id: 1, shop_domain: SHOP, ...more }, minutes, rest);
const asking = { customer: { id: 7, email: PERSON.email, phone: PERSON.phone } };
const redaction = () => request("customers/redact", { ...asking, orders_to_redact: [1] });
const said = (product, ...args) => String(product.run(args.map(String)).stdout);
const lingering = (bytes, values = VALUES) => values.filter((value) => bytes.includes(value));

/** Her deliveries are numbered 1 to 7, and the one that only mentions her is 8. */
function story() {
  const failed = webhook("orders/paid", orderAt(2, 50, "paid", HERS), 50, {
    error: `No account for Oona Quillfeather <${PERSON.email}>`,
  });
  return [
    webhook("orders/create", orderAt(1, 90, "pending", HERS), 90),
    webhook("orders/updated", orderAt(1, 80, "paid", { ...HERS, shipping_address: { address1: "3 Elm Way" } }), 80),
    webhook("refunds/create", { id: 31, order_id: 1, note: "Sent to 12 Larkspur Row" }, 70),
    failed,
    webhook(
      "fulfillments/create",
      { id: 41, order_id: 2, updated_at: ago(45), destination: HERS.shipping_address },
      45,
    ),
    { ...failed, error: undefined, body: btoa(failed.body) },
    webhook("customers/update", { ...PERSON, updated_at: ago(40) }, 40),
    webhook("orders/create", orderAt(3, 35, "paid", { ...OTHERS, note: `A gift for ${PERSON.email}` }), 35),
    webhook("orders/updated", orderAt(3, 30, "paid", OTHERS), 30),
    webhook("orders/create", orderAt(1, 30, "paid", { customer: { id: 7, last_name: "Southerly" } }), 30, SOUTH),
  ];
}

test("personal values are masked in lists, cards, diffs, reports and logs, and showing them is audited", async (t) => {
  const [product, target] = [keyed(t), await app(t, () => [422, `Unknown customer Quillfeather, ${PERSON.phone}`])];
  product.tell(...story());
  const [{ run }] = product.json("replay", "shop:north");
  await product.spawn("send", 1, "--url", target.url);
  product.json("dead", "note", `email:${PERSON.email}`, "--text", "Looked at");
  product.json("dead", "export", "--out", join(product.home, "open.csv"));
  const commands = [
    ["list"],
    ["show", 4],
    ["show", 1],
    ["diff", 1, 2],
    ["diff", 1, 9, "--side-by-side"],
    ["run", "show", run],
    ["timeline", 1],
    ["dead", "groups"],
    ["diagnose", 6, "--all"],
    ["audit"],
  ];
  for (const command of commands) {
    const shown = said(product, ...command) + said(product, "--json", ...command);
    assert.deepEqual([command, shown.length > 100, lingering(shown)], [command, true, []]);
  }
  assert.deepEqual(lingering(product.read("open.csv")), []);
  assert.match(said(product, "diff", 1, 2), /address1 +- "‹address \w{4}›" +\+ "‹address \w{4}›"/);
  assert.deepEqual(product.json("audit", "reveal"), []);

  assert.match(said(product, "show", 4, "--reveal"), /No account for Oona Quillfeather/);
  assert.match(said(product, "diff", 1, 2, "--reveal"), /12 Larkspur Row/);
  assert.match(said(product, "--json", "run", "show", run, "--reveal"), /12 Larkspur Row/);
  assert.match(said(product, "body", 7), /Quillfeather/);
  assert.deepEqual(column(product.json("audit", "reveal"), "what"), [
    "delivery 7",
    `run ${run}`,
    "delivery 2",
    "delivery 1",
    "delivery 4",
  ]);
});

test("only a verified request whose signed body asks for it can erase", async (t) => {
  const product = keyed(t);
  const real = redaction();
  const relabelled = (record, headers) => ({
    ...record,
    headers: { ...record.headers, "X-Shopify-Webhook-Id": crypto.randomUUID(), ...headers },
  });
  product.tell(
    ...story(),
    relabelled(real, { "X-Shopify-Hmac-Sha256": "A".repeat(43).concat("=") }),
    relabelled(real, { "X-Shopify-Topic": "shop/redact" }),
    relabelled(real, SOUTH.headers),
    request("customers/data_request", { ...asking, orders_requested: [], data_request: { id: 1 } }, 40 * DAY),
  );
  const requests = product.json("privacy", "list");
  assert.deepEqual(requests.map((one) => [one.delivery, one.is_open, one.is_overdue]).sort(), [
    [11, false, false],
    [12, false, false],
    [13, false, false],
    [14, true, true],
  ]);
  assert.equal(Date.parse(requests[0].due), Date.parse(ago(10 * DAY)));
  assert.ok((await product.spawn("health")).alerts.some(({ id }) => id === "privacy"));
  for (const id of [1, 11, 12, 13, 14])
    for (const count of [1, 8, 12, 13])
      assert.equal((await product.spawn("privacy", "erase", id, "--confirm", count)).status, 1);
  assert.deepEqual(product.cards("is:erased"), []);
});

test("a request for data exports that customer's deliveries, and no one else's", (t) => {
  const product = keyed(t);
  product.tell(
    ...story(),
    request("customers/data_request", { ...asking, orders_requested: [1], data_request: { id: 1 } }),
  );
  const file = join(product.home, "hers.json");
  product.json("privacy", "export", 11, "--out", file);
  const { deliveries } = JSON.parse(product.read("hers.json"));
  assert.deepEqual([column(deliveries, "delivery"), deliveries[0].body.customer], [[1, 2, 3, 4, 5, 6, 7, 11], PERSON]);
  assert.deepEqual(
    [lingering(product.read("hers.json"), ["Brightwater", "Southerly"]), statSync(file).mode & 0o777],
    [[], 0o600],
  );
  assert.deepEqual(
    [product.json("privacy", "list")[0].is_open, product.json("audit", "privacy.export").length],
    [false, 1],
  );
});

test("an erasure leaves no byte of the customer, and neither an import nor a restore brings any back", async (t) => {
  const [product, records] = [keyed(t), story()];
  const archive = product.archive("old.jsonl", [...records, redaction()]);
  product.json("import", archive);
  const shopify = await admin(t, product, { Order: [orderAt(1, 20, "paid", { tags: "Quillfeather" })] });
  await shopify.connect();
  await product.spawn("reconcile", "cards", "1");
  product.json("reconcile", "confirm", 1, "--reason", "Checked");
  product.json("dead", "note", 4, "--text", `Rang ${PERSON.phone}`);
  product.json("dead", "note", 9, "--text", "Not the same as Oona Quillfeather");
  product.json("view", "save", "Hers", `email:${PERSON.email}`);
  product.json("replay", `email:${PERSON.email}`);
  product.json("batch", "export", approved(product), "--out", join(product.home, "batch"));
  const backup = join(product.home, "backup.db");
  product.json("backup", backup);
  const listener = await product.listen();
  const before = product.cards();
  assert.deepEqual(lingering(everyByte(product)), VALUES);

  assert.match((await product.spawn("privacy", "erase", 11)).stderr, /would erase 9 deliveries of customer 7/);
  assert.equal((await product.spawn("privacy", "erase", 11, "--confirm", 8)).status, 1);
  const [done] = product.json("privacy", "erase", 11, "--confirm", 9);
  assert.deepEqual(
    done.copies.map(({ kind, place }) => [kind, place]),
    [
      ["batch export", join(product.home, "batch")],
      ["backup", backup],
      ["imported from", archive],
    ],
  );
  function assertErased(ids) {
    assert.deepEqual(lingering(everyByte(product)), []);
    assert.deepEqual(column(product.cards("is:erased"), "id"), ids);
    assert.equal(product.json("check")[0].ok, true);
  }
  assertErased([1, 2, 3, 4, 5, 6, 7, 8, 11]);
  assert.deepEqual(column(product.cards(), "body_sha256"), column(before, "body_sha256"));
  assert.deepEqual(lingering(everyByte(product), ["Brightwater", "Southerly"]), ["Brightwater", "Southerly"]);
  assert.deepEqual(
    [product.cards(`email:${PERSON.email}`), product.cards("state:dead_letter"), product.run(["body", "1"]).status],
    [[], [], 1],
  );
  for (const command of [
    ["show", 2],
    ["timeline", 2],
    ["run", "show", 1],
    ["diff", 1, 2],
    ["batch", "show", 1],
    ["replay", "shop:north"],
  ])
    product.json(...command);

  assert.equal((await listener.post(records[0])).status, 200);
  await listener.stop();
  assert.equal(product.json("import", archive)[0].imported, 0);
  product.tell({ ...records[3], ref: "from another source" });
  assertErased([1, 2, 3, 4, 5, 6, 7, 8, 11, 12, 13]);
  assert.deepEqual(product.cards("state:dead_letter"), []);

  assert.equal(product.run(["restore", backup]).status, 1);
  assert.equal(product.json("restore", backup, "--replace")[0].erased, 9);
  assertErased([1, 2, 3, 4, 5, 6, 7, 8, 11]);
  assert.deepEqual(
    [product.json("privacy", "list")[0].fulfilment.deliveries, product.json("audit", "privacy.erase").length],
    [9, 1],
  );
  const returning = product.tell(webhook("orders/create", orderAt(50, -10, "paid", HERS), -10)).at(-1);
  assert.deepEqual([returning.state, returning.removal], ["processed", null]);
});

test("shop/redact erases all of that shop, and nothing of another", (t) => {
  const product = keyed(t);
  product.tell(...story(), request("shop/redact"));
  product.json("privacy", "erase", 11, "--confirm", 10);
  assert.deepEqual(lingering(everyByte(product), [...VALUES, "Brightwater", "Southerly"]), ["Southerly"]);
  assert.deepEqual(column(product.cards("-is:erased"), "id"), [10]);
});

test("retention previews, and then prunes only old bodies that nothing needs", (t) => {
  const product = keyed(t);
  const old = (topic, id, days, rest) => webhook(topic, orderAt(id, days * DAY), days * DAY, rest);
  const records = [
    old("orders/create", 1, 50),
    old("orders/updated", 1, 49),
    old("orders/create", 2, 50),
    old("orders/updated", 2, 49),
    old("orders/paid", 2, 48, { error: "timed out" }),
    { ...old("orders/paid", 3, 50), body: "{}" },
    old("orders/create", 4, 2),
    old("orders/updated", 4, 1),
  ];
  product.tell(...records);
  const ledger = product.json("objects");
  assert.deepEqual([product.json("retention", "--days", 30)[0].pruning.bodies, product.cards("is:pruned")], [1, []]);
  product.json("retention", "--days", 30, "--apply");
  assert.deepEqual(
    [column(product.cards("is:pruned"), "id"), product.json("objects"), product.json("check")[0].ok],
    [[1], ledger, true],
  );
  assert.equal(product.tell({ ...records[0], ref: "again" }).at(-1).dedup.decision, "duplicate");
  product.sql("UPDATE setting SET value = '\"2020-01-01T00:00:00Z\"' WHERE name = 'pruned_at'");
  product.tell(old("orders/create", 5, 1));
  assert.deepEqual(column(product.cards("is:pruned"), "id"), [1, 9]);
  assert.equal(product.json("retention", "--off")[0].retention_days, null);
});

test("a workspace is backed up while it receives, and restored whole elsewhere", async (t) => {
  const product = keyed(t);
  product.tell(...story());
  const listener = await product.listen();
  await listener.post(webhook("orders/paid", orderAt(9, 1), 1));
  await until(() => product.cards("#9")[0]?.state === "processed", "the receipt");
  const backup = join(product.home, "backup.db");
  product.json("backup", backup);
  assert.deepEqual([product.run(["backup", backup]).status, statSync(backup).mode & 0o777], [2, 0o600]);
  assert.match(String(product.run(["restore", backup, "--replace"]).stderr), /listener is running/);
  await listener.stop();

  const other = new Product(t);
  for (const bad of [
    other.file("text.db", "not a database"),
    other.file("cut.db", product.read("backup.db").subarray(0, 20_000)),
    other.file("empty.db", ""),
  ])
    assert.match(String(other.run(["restore", bad]).stderr), /cannot be restored, and nothing was changed/);
  other.json("restore", backup);
  assert.deepEqual(
    [other.cards(), other.json("objects"), other.json("check")[0].ok],
    [product.cards(), product.json("objects"), true],
  );

  product.tell(webhook("orders/paid", orderAt(10, 1), 1));
  const [{ earlier }] = product.json("restore", backup, "--replace");
  assert.deepEqual([product.cards().length, earlier.deliveries], [11, 12]);
  rmSync(earlier.file);
  assert.deepEqual(
    readdirSync(product.workspace).filter((name) => !name.endsWith(".lock")),
    ["hookproof.db"],
  );
});

test("what is another customer's stays out of an export, and is erased only if it has this one's details", (t) => {
  const product = keyed(t);
  const gift = { shipping_address: { phone: "(555) 010-9876" } };
  product.tell(
    webhook("orders/create", orderAt(1, 90, "paid", HERS), 90),
    webhook("orders/updated", orderAt(1, 80, "paid", OTHERS), 80),
    webhook("orders/create", orderAt(2, 70, "paid", { ...OTHERS, ...gift }), 70),
    webhook("fulfillments/create", { id: 9, order_id: 2, email: OTHERS.email, destination: gift.shipping_address }, 65),
    webhook("checkouts/create", { token: "abc", email: "guest@post.test", ...gift }, 60),
    webhook(
      "orders/create",
      orderAt(3, 50, "paid", { ...OTHERS, note_attributes: [{ customer_id: 7, value: "gid://shopify/Order/1" }] }),
      50,
    ),
    request("customers/data_request", { ...asking, orders_requested: [], data_request: { id: 1 } }),
    request("customers/redact", { ...asking, orders_to_redact: [] }),
  );
  product.json("privacy", "export", 7, "--out", join(product.home, "hers.json"));
  assert.deepEqual(column(JSON.parse(product.read("hers.json")).deliveries, "delivery"), [1, 7, 8]);
  product.json("privacy", "erase", 8, "--confirm", 6);
  assert.deepEqual(column(product.cards("-is:erased"), "id"), [2, 6]);
});

test("an erasure follows an order whose body was pruned, and orders that come only afterwards", async (t) => {
  const product = keyed(t);
  const sent = (order_id, days) =>
    webhook("fulfillments/create", { id: order_id, order_id, destination: HERS.shipping_address }, days * DAY);
  const first = webhook("orders/create", orderAt(1, 50 * DAY, "paid", HERS), 50 * DAY);
  product.tell(
    first,
    webhook("orders/delete", { id: 1 }, 49 * DAY),
    sent(1, 49),
    request("customers/redact", { ...asking, orders_to_redact: [] }),
  );
  assert.equal(product.json("retention", "--days", 30, "--apply")[0].pruning.bodies, 1);
  product.json("privacy", "erase", 4, "--confirm", 4);
  const cut = { ...first, body: `{"shipping_address":{"address1":"${VALUES[3]}` };
  const relabelled = { ...sent(1, 49), headers: sent(1, -1).headers };
  product.tell(sent(2, 8), webhook("orders/create", orderAt(2, 9 * DAY, "paid", HERS), 9 * DAY), cut, relabelled);
  assert.deepEqual([lingering(everyByte(product)), product.cards("-is:erased")], [[], []]);
  product.tell(request("customers/data_request", { ...asking, orders_requested: [], data_request: { id: 2 } }));
  assert.equal(product.json("privacy", "list")[0].is_open, true);
});

test("an error's values are masked in any case and a phone in any form, and so are those in a note", (t) => {
  const product = keyed(t);
  product.tell(
    webhook("orders/paid", orderAt(1, 5, "paid", HERS), 5, {
      error: "No OONA QUILLFEATHER at 12 LARKSPUR ROW, 555-010-9876",
    }),
  );
  product.json("dead", "note", 1, "--text", "Rang Quillfeather");
  product.json("dead", "resolve", 1, "--reason", `Mailed ${PERSON.email}`);
  product.json("replay", PERSON.email);
  for (const command of [["show", 1], ["list"], ["audit"], ["run", "list"]])
    assert.doesNotMatch(said(product, "--json", ...command), /quillfeather|larkspur|010-9876/i);
});

test("a restore revives no revoked key, and keeps the guard on", (t) => {
  const product = keyed(t);
  product.json("backup", join(product.home, "backup.db"));
  product.json("key", "revoke", "test");
  product.json("key", "add", "next", "--env", "TEST_SECRET");
  product.json("guard", "on", "?shop={tenant}");
  product.json("restore", join(product.home, "backup.db"));
  assert.deepEqual(
    [column(product.json("key", "list"), "status"), product.json("guard", "show")[0].pattern],
    [["revoked", "live"], "?shop={tenant}"],
  );
});
