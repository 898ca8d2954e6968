import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { parse, validate } from "graphql";
import { admin, ago, failure, orderAt, schema, TOKEN, webhook } from "../support/admin.js";
import { everyByte } from "../support/frames.js";
import { BINARIES, column, keyed, ROOT, SHOP, until } from "../support/product.js";
import { app, never, range } from "../support/targets.js";

const FAILED = { error: "deadlock detected" };
const DAY = 24 * 60;

async function connected(t, given) {
  const product = keyed(t);
  const shopify = await admin(t, product, given);
  assert.equal((await shopify.connect()).status, 0);
  return [product, shopify];
}

const found = (product, id = 1) =>
  Object.fromEntries(
    product
      .json("reconcile", "show", id, "--all")
      .map((one) => [`${one.object.type} ${one.object.id}`, `${one.agreement}, ${one.proposal}`]),
  );

test("every document is a query that Shopify's published schema takes, with nothing deprecated in it", async () => {
  const document = parse(readFileSync(join(ROOT, "src-tauri/crates/wire/src/admin/queries.graphql"), "utf8"));
  const { specifiedRules, NoDeprecatedCustomRule } = await import("graphql");
  assert.deepEqual(validate(schema, document, [...specifiedRules, NoDeprecatedCustomRule]).map(String), []);
  assert.deepEqual(new Set(document.definitions.map((one) => one.operation ?? "query")), new Set(["query"]));
});

test("a window finds each kind of difference, and changes nothing until it is confirmed", async (t) => {
  const refund = { id: 71, order_id: 7, created_at: ago(30) };
  const stock = { inventory_item_id: 5, location_id: 9, available: 3, updated_at: ago(50) };
  const [product, shopify] = await connected(t, {
    Order: [
      orderAt(1, 60),
      orderAt(2, 40, "refunded"),
      orderAt(3, 45),
      orderAt(5, 50),
      orderAt(6, 70, "paid", { created_at: ago(90 * DAY) }),
      orderAt(7, 30, "paid", {
        refunds: [refund, { id: 70, created_at: ago(9 * DAY) }],
        fulfillments: [{ id: 72, status: "success", updated_at: ago(35) }],
      }),
      orderAt(8, 3 * DAY),
    ],
    Product: [
      { id: 11, title: "Mug", updated_at: ago(20) },
      { id: 12, title: "Cup", updated_at: ago(20) },
    ],
    Customer: [
      { id: 21, updated_at: ago(100) },
      { id: 22, updated_at: ago(DAY + 30) },
    ],
    levels: [
      { ...stock, available: 1, updated_at: ago(25) },
      { ...stock, location_id: 10 },
    ],
  });
  product.tell(
    webhook("orders/paid", orderAt(1, 60), 60),
    webhook("orders/paid", orderAt(2, 80), 80),
    webhook("orders/paid", orderAt(4, 80), 80),
    webhook("orders/paid", orderAt(5, 50), 50, FAILED),
    webhook("orders/paid", shopify.Order[4], 70),
    webhook("orders/updated", shopify.Order[5], 30),
    webhook("fulfillments/create", { ...shopify.Order[5].fulfillments[0], order_id: 7 }, 35),
    webhook("products/update", { id: 11, title: "Mug", updated_at: ago(90) }, 90),
    webhook("products/update", { id: 12, title: "Beaker", updated_at: ago(90) }, 90),
    webhook("inventory_levels/update", stock, 50),
    webhook("inventory_levels/update", { ...stock, location_id: 10 }, 50),
  );
  const [before, cards] = [product.json("objects"), product.cards()];
  const run = await product.spawn("reconcile", "window");
  assert.deepEqual([run.status, run.left, run.open], [1, 0, 9]);
  assert.deepEqual(found(product), {
    "order 1": "agrees, nothing",
    "order 2": "ledger_behind, backfill",
    "order 3": "never_came, backfill",
    "order 4": "deleted, backfill",
    "order 5": "ledger_behind, requeue",
    "order 6": "not_visible, check_by_hand",
    "order 7": "agrees, nothing",
    "refund 71": "never_came, backfill",
    "fulfillment 72": "agrees, nothing",
    "product 11": "agrees, nothing",
    "product 12": "ledger_behind, backfill",
    "customer 21": "never_came, backfill",
    "inventory_level 5:9": "ledger_behind, backfill",
    "inventory_level 5:10": "agrees, nothing",
  });
  const behind = product.json("reconcile", "show", 1).find((one) => one.object.id === "2");
  assert.deepEqual(
    behind.changes.map(({ path, before, after }) => [path, before, after]),
    [["financial_status", '"paid"', '"refunded"']],
  );
  assert.match(behind.source, /^Admin API 2026-10, Orders updated_at:>='/);
  assert.deepEqual([product.json("objects"), product.cards()], [before, cards]);

  assert.equal(product.json("reconcile", "confirm", 1, "--reason", "Read from the shop")[0].confirmed, 8);
  const ledger = Object.fromEntries(product.json("objects").map((one) => [one.id, [one.confirmed, one.deleted]]));
  assert.deepEqual(
    [ledger[1], ledger[3], ledger[4]],
    [
      [false, false],
      [true, false],
      [true, true],
    ],
  );
  assert.deepEqual(product.cards(), cards);
  assert.equal(product.json("audit", "reconcile.confirm")[0].why, "Read from the shop");
  assert.equal(product.json("check")[0].ok, true);
  const again = await product.spawn("reconcile", "window", "--from", "1d");
  assert.deepEqual([again.open, Object.keys(again.found)], [1, ["agrees", "not_visible"]]);
  assert.ok(!everyByte(product).includes(TOKEN));
});

test("confirmed facts settle ties and make an overtaken dead letter stale, but not the one that carries them", async (t) => {
  const [product] = await connected(t, {
    Order: [orderAt(1, 50, "refunded"), orderAt(2, 20, "refunded"), orderAt(3, 50)],
  });
  const cards = product.tell(
    webhook("orders/updated", orderAt(1, 50, "paid"), 50),
    webhook("orders/updated", orderAt(1, 50, "refunded"), 50),
    webhook("orders/paid", orderAt(2, 50), 50, FAILED),
    webhook("orders/paid", orderAt(3, 50), 50, FAILED),
  );
  const replayed = () => product.json("run", "show", product.json("replay", "state:dead_letter")[0].run);
  assert.deepEqual([cards[1].state, column(replayed(), "ground")], ["reconcile", ["ready", "ready"]]);
  await product.spawn("reconcile", "cards", "state:reconcile,dead_letter");
  assert.equal(product.json("reconcile", "confirm", 1, "--reason", "Checked")[0].settled, 1);
  assert.deepEqual(column(replayed(), "version.decision"), ["stale", "applied"]);
  assert.deepEqual(column(replayed(), "standing"), ["held", "ready"]);
  const [settled] = product.json("show", 2);
  assert.deepEqual([settled.state, settled.held.delivery], ["processed", null]);
  assert.match(settled.held.source, /^Shopify's Admin API, confirmed by/);
  const late = product.tell(
    webhook("orders/updated", orderAt(2, 30), 30),
    webhook("orders/updated", orderAt(2, 5, "voided"), 5),
  );
  assert.deepEqual(column(late.slice(-2), "reason"), ["older than what Shopify showed", "newer version applied"]);
  assert.equal(product.json("check")[0].ok, true);
});

test("what the token cannot see is never called deleted", async (t) => {
  const old = orderAt(1, 50, "paid", { created_at: ago(90 * DAY) });
  const [product, shopify] = await connected(t, {
    Order: [old, orderAt(2, 50), orderAt(3, 50)],
    scopes: ["read_orders"],
    broken: { 2: failure("ACCESS_DENIED") },
  });
  product.tell(
    ...shopify.Order.map((one) => webhook("orders/paid", one, 50)),
    webhook("products/update", { id: 4, updated_at: ago(50) }, 50),
  );
  await product.spawn("reconcile", "cards", "sig:valid");
  const hidden = "not_visible, check_by_hand";
  assert.deepEqual(found(product), {
    "order 1": hidden,
    "order 2": hidden,
    "order 3": "agrees, nothing",
    "product 4": hidden,
  });
  assert.equal(product.run(["reconcile", "confirm", "1", "--reason", "All"]).status, 1);
  Object.assign(shopify, { Order: [], scopes: ["read_orders", "read_all_orders"] });
  await product.spawn("reconcile", "cards", "1");
  assert.deepEqual(found(product, 2), { "order 1": "deleted, backfill" });
  const needed = await product.spawn("reconcile", "window", "--type", "product");
  assert.deepEqual([needed.left, needed.problems], [1, [`${SHOP}: the token has no read_products scope`]]);
});

test("rows are checked again when the search is ignored, and the watermark moves only over time that was read", async (t) => {
  const [product, shopify] = await connected(t, {
    Order: [orderAt(1, 5 * DAY), orderAt(2, 100), orderAt(3, 10)],
    ignoresSearch: true,
  });
  const watermark = () => product.json("shop", "list")[0].watermark;
  const first = await product.spawn("reconcile", "window", "--to", ago(60));
  assert.deepEqual([Object.keys(found(product)), watermark()], [["order 2"], first.windows[SHOP][1]]);
  await product.spawn("reconcile", "window", "--from", ago(30));
  assert.equal(Date.parse(watermark()), Date.parse(ago(60)));
  shopify.faults.push(({ name }) => name === "Products" && [200, { errors: [failure("ACCESS_DENIED")] }]);
  const third = await product.spawn("reconcile", "window");
  assert.deepEqual(
    [third.left, Date.parse(third.windows[SHOP][0]), Date.parse(watermark())],
    [1, Date.parse(ago(70)), Date.parse(ago(60))],
  );
  await product.spawn("reconcile", "resume", 3);
  assert.equal(watermark(), third.windows[SHOP][1]);
});

test("it leaves most of the cost bucket, and waits when the app has emptied it", async (t) => {
  const [product, shopify] = await connected(t, {
    Order: range(300, (id) => orderAt(id, 30)),
    bucket: 1000,
    restoreRate: 2000.5,
  });
  assert.equal((await product.spawn("reconcile", "window", "--type", "order")).found.never_came, 300);
  assert.ok(shopify.lowest >= 550 && !shopify.requests.some((one) => one.refusal), `it fell to ${shopify.lowest}`);
  shopify.faults.push(({ after }) => (after && shopify.faults.shift() ? shopify.drain() : undefined));
  shopify.restoreRate = 1000;
  assert.equal((await product.spawn("reconcile", "window", "--type", "order", "--from", "1h")).found.never_came, 300);
  assert.ok(shopify.requests.some((one) => one.refusal === "THROTTLED"));
});

test("a query that costs too much is made smaller", async (t) => {
  const [product, shopify] = await connected(t, { Order: range(6, (id) => orderAt(id, 30)), costFactor: 60 });
  assert.equal((await product.spawn("reconcile", "window", "--type", "order")).found.never_came, 6);
  assert.ok(shopify.requests.some((one) => one.refusal === "MAX_COST_EXCEEDED"));
});

test("it reads on past the 25,000 at which paging stops", async (t) => {
  const products = range(25_300, (id) => ({ id, title: "Mug", updated_at: ago(600 - Math.floor(id / 100)) }));
  const [product] = await connected(t, { Product: products });
  const run = await product.spawn("reconcile", "window", "--type", "product");
  assert.deepEqual([run.left, run.found], [0, { never_came: 25_300 }]);
});

test("passing faults are tried again, and lasting ones are named and can be resumed", async (t) => {
  const [product, shopify] = await connected(t, { Order: range(12, (id) => orderAt(id, 30)), version: "2027-01" });
  const later =
    (answer) =>
    ({ after }) =>
      after && answer;
  const window = () => product.spawn("reconcile", "window", "--type", "order", "--from", "1h");
  shopify.faults.push(
    ...[
      [429, {}, { "Retry-After": "0" }],
      [502, "<html>"],
      [0],
      [200, { errors: [failure("INTERNAL_SERVER_ERROR")] }],
    ].map(later),
  );
  assert.deepEqual([(await window()).found, shopify.faults], [{ never_came: 12 }, []]);
  assert.match(product.json("reconcile", "show", 1)[0].source, /^Admin API 2027-01/);
  for (const [answer, problem] of [
    [[401, { errors: "Invalid API key or access token" }], /revoked/],
    [[402, {}], /frozen/],
    [[403, {}], /forbids/],
    [[404, {}], /no such shop/],
    [[423, {}], /locked/],
    [[302, {}, { Location: "/elsewhere" }], /answered 302/],
    [[200, { errors: [failure("SHOP_INACTIVE")] }], /inactive/],
    [
      [
        200,
        {
          data: { page: null },
          errors: [{ message: "No access", path: ["page"], extensions: { code: "ACCESS_DENIED" } }],
        },
      ],
      /No access/,
    ],
  ]) {
    shopify.faults.push(later(answer));
    const stopped = await window();
    assert.deepEqual([stopped.status, stopped.found, stopped.problems.length], [1, { never_came: 5 }, 1]);
    assert.match(stopped.problems[0], problem);
    shopify.requests.length = 0;
    const resumed = await product.spawn("reconcile", "resume", stopped.reconciliation);
    assert.deepEqual([resumed.left, resumed.found, shopify.requests[1].after], [0, { never_came: 12 }, "5"]);
  }
});

test("one that is killed resumes at its page", async (t) => {
  const [product, shopify] = await connected(t, { Order: range(12, (id) => orderAt(id, 30)) });
  shopify.faults.push(({ after }) => after && never());
  const running = product.spawn("reconcile", "window");
  await until(() => shopify.requests.some((one) => one.after), "the second page");
  running.child.kill("SIGKILL");
  await running;
  shopify.faults.length = 0;
  assert.deepEqual(product.json("reconcile", "list")[0].found, { never_came: 5 });
  assert.deepEqual((await product.spawn("reconcile", "resume", 1)).found, { never_came: 12 });
});

test("a token stays in the keychain, client credentials are traded for one, and a refresh token is refused", async (t) => {
  const product = keyed(t);
  const shopify = await admin(t, product);
  assert.deepEqual((await shopify.connect(SHOP, "--client-id", "17")).readable, [
    "order",
    "product",
    "customer",
    "inventory_level",
  ]);
  assert.deepEqual(column(shopify.requests, "name"), ["client_credentials", "Scopes"]);
  product.env.SHOP_TOKEN = `shprt_${"0".repeat(12)}`;
  assert.match((await shopify.connect("south")).stderr, /refresh token/);
  assert.match((await product.spawn("shop", "test", SHOP)).problem, /refresh token/);
  assert.match(
    String(
      product.run(["shop", "connect", "south", "--env", "SHOP_TOKEN", "--endpoint", "https://admin.example"]).stderr,
    ),
    /only to Shopify/,
  );
  assert.equal(shopify.requests.length, 2);

  await product.startKeychain();
  const connecting = product.start(join(BINARIES, "hookproof"), ["shop", "connect", SHOP, "--endpoint", shopify.url]);
  connecting.stdin.end(`${TOKEN}\n`);
  await until(() => connecting.exitCode === 0, "the connection");
  assert.deepEqual(
    [product.json("shop", "list")[0].home, (await product.spawn("shop", "test", SHOP)).status],
    ["keychain", 0],
  );
  assert.ok(!everyByte(product).includes(TOKEN));
  product.json("shop", "disconnect", SHOP);
  assert.deepEqual(product.json("shop", "list"), []);
});

test("an outage is recovered with exactly the withheld webhooks found", async (t) => {
  const orders = range(60, (id) => orderAt(id, 30 + id));
  const [product] = await connected(t, { Order: orders });
  const [withheld, failed] = [(id) => id % 7 === 0, (id) => id % 5 === 0];
  const came = orders
    .filter(({ id }) => !withheld(id))
    .map((one) => webhook("orders/paid", one, 30 + one.id, failed(one.id) ? FAILED : {}));
  product.tell(
    ...came,
    { ...came[0], ref: "again" },
    { ...came[1], body: "{}" },
    webhook("orders/paid", orderAt(999, 500), 500, {
      headers: { "X-Shopify-Shop-Domain": "south.myshopify.com" },
      ...FAILED,
    }),
  );
  const name = "The <b>database</b> | went *down*";
  product.json("outage", "mark", name, "--from", "2h", "--to", "10m");
  async function standing() {
    const { status, accounts } = await product.spawn("outage", "show", 1);
    return [status, ...accounts.map((one) => one.deliveries + one.findings)];
  }
  assert.deepEqual(await standing(), [1, 41, 1, 0, 0, 12]);
  assert.equal(product.json("outage", "replay", 1)[0].deliveries, 11);
  await product.spawn("outage", "reconcile", 1);
  const missing = product.json("reconcile", "show", 1).filter((one) => one.agreement === "never_came");
  assert.deepEqual(
    missing.map((one) => Number(one.object.id)).sort((a, b) => a - b),
    [7, 14, 21, 28, 35, 42, 49, 56],
  );
  assert.deepEqual(await standing(), [1, 41, 1, 0, 0, 20]);
  product.json("reconcile", "confirm", 1, "--reason", "Backfilled");
  product.json("batch", "approve", product.json("outage", "batch", 1)[0].batch, "--reason", "It is back");
  assert.deepEqual(await standing(), [1, 41, 1, 8, 0, 12]);
  const target = await app(t);
  assert.equal((await product.spawn("batch", "send", 1, "--url", target.url, "--confirm", 11)).status, 0);
  assert.deepEqual(await standing(), [1, 52, 1, 8, 0, 1]);
  product.json("dead", "assign", "state:isolated", "--to", "Support");
  assert.deepEqual(await standing(), [0, 52, 1, 8, 1, 0]);

  product.json("outage", "report", 1, "--out", join(product.home, "report.md"));
  const report = String(product.read("report.md"));
  for (const part of [
    "# The \\<b\\>database\\</b\\> \\| went \\*down\\*",
    "Recovery is complete",
    "batch.approve",
    "Orders updated\\_at:\\>='",
    "| order 56 | never\\_came |",
  ])
    assert.ok(report.includes(part), `${part} in ${report}`);
  product.json("outage", "report", 1, "--out", join(product.home, "report.json"));
  assert.equal(JSON.parse(product.read("report.json")).complete, true);
});

test("an outage whose shop was not read is complete only on a person's word", async (t) => {
  const product = keyed(t);
  product.tell(webhook("orders/paid", orderAt(1, 30), 30));
  assert.equal(product.json("outage", "mark", "Down", "--from", "1h")[0].complete, false);
  assert.match((await product.spawn("outage", "reconcile", 1)).stderr, /is not connected/);
  assert.equal(product.json("outage", "waive", 1, "--reason", "No token")[0].complete, true);
  assert.equal(product.run(["outage", "mark", "Soon", "--from", "1h", "--to", "2h"]).status, 2);
});

test("a webhook that comes after all closes its finding, and is not older than the fact of its own version", async (t) => {
  const [product, shopify] = await connected(t, {
    Order: [orderAt(1, 30), orderAt(2, 30), orderAt(3, 10, "refunded")],
  });
  product.tell(webhook("orders/updated", { id: 3, note: "slim" }, 300), webhook("orders/paid", orderAt(4, 50), 50));
  await product.spawn("reconcile", "window", "--type", "order");
  assert.deepEqual(
    [found(product)["order 3"], product.json("shop", "list")[0].watermark],
    ["ledger_behind, backfill", null],
  );
  product.tell(webhook("orders/paid", orderAt(1, 30), 30));
  assert.equal(product.json("reconcile", "confirm", 1, "--reason", "Checked")[0].confirmed, 3);
  const late = product.tell(webhook("orders/paid", orderAt(2, 30), 30), webhook("orders/updated", orderAt(4, -1), -1));
  assert.deepEqual(column(late.slice(-2), "state"), ["processed", "processed"]);
  assert.equal(
    shopify.requests.some(({ operation }) => operation !== "query"),
    false,
  );
});

test("an outage is read to its very end, for what arrives as well as what is registered", async (t) => {
  const old = orderAt(2, 20, "paid", { created_at: ago(90 * DAY) });
  const [product] = await connected(t, { Order: [orderAt(1, 0), old] });
  product.tell(webhook("orders/paid", old, 20));
  product.json("subscription", "add", "products/update", "/hooks");
  product.json("outage", "mark", "Down", "--from", "1h");
  await product.spawn("outage", "reconcile", 1);
  assert.deepEqual(found(product), { "order 1": "never_came, backfill", "order 2": "not_visible, check_by_hand" });
  assert.equal(product.run(["outage", "mark", "Later", "--from", "1h", "--to", ago(-60)]).status, 2);
});
