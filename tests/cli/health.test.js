import assert from "node:assert/strict";
import { test } from "node:test";
import { admin, ago, orderAt, webhook } from "../support/admin.js";
import { everyByte } from "../support/frames.js";
import { column, keyed, SHOP, until } from "../support/product.js";
import { app, range } from "../support/targets.js";

const DAY = 24 * 60;
const SOUTH = { "X-Shopify-Shop-Domain": "south.myshopify.com" };
const CURRENT = "unstable";
const toml = (topics, uri = "/hooks", version = CURRENT) =>
  `application_url = "https://app.example"\n[webhooks]\napi_version = "${version}"\n[[webhooks.subscriptions]]\ntopics = ${JSON.stringify(topics)}\nuri = "${uri}"\n`;
const arrival = (topic, id, minutes, { version = CURRENT, url = "https://app.example/hooks", ...rest } = {}) =>
  webhook(topic, orderAt(id, minutes), minutes, { url, headers: { "X-Shopify-API-Version": version }, ...rest });

async function troubles(product) {
  const { subscriptions, strays } = await product.spawn("subscription", "list");
  return [...subscriptions.flatMap((one) => one.concerns), ...strays]
    .map(({ trouble, query }) => `${trouble} ${query}`)
    .sort();
}

test("the register shows silent, removed, unregistered, misaddressed, drifting and retiring subscriptions", async (t) => {
  const product = keyed(t);
  const read = (...given) =>
    product.json("subscription", "read", product.file("shopify.app.staging.toml", toml(...given)))[0];
  product.tell(
    arrival("orders/create", 1, 20 * DAY),
    arrival("orders/create", 2, 10),
    arrival("orders/paid", 3, 10, { error: "deadlock detected" }),
  );
  assert.equal(read(["orders/create", "orders/paid"]).added, 2);
  const [{ subscriptions }] = product.json("subscription", "list");
  assert.deepEqual(
    subscriptions.map((one) => [one.environment, one.address, one.receipts, one.last_error]),
    [
      ["staging", "https://app.example/hooks", 2, null],
      ["staging", "https://app.example/hooks", 1, "deadlock detected"],
    ],
  );
  product.json("subscription", "own", 1, "Platform");

  assert.deepEqual(read(["orders/create", "orders/updated"]), { added: 1, kept: 1, removed: 1, unknown: [] });
  product.json("subscription", "add", "products/update", "/hooks", "--api-version", "2024-01");
  product.tell(
    arrival("orders/create", 4, 5, { version: "2026-07" }),
    arrival("orders/create", 5, 8, { url: "https://old.example/in" }),
    arrival("products/update", 6, 5, { version: "2024-01" }),
  );
  assert.deepEqual(await troubles(product), [
    "old_address topic:orders/create address:old.example/in",
    "removed topic:orders/paid",
    "retiring topic:products/update",
    "silent topic:orders/updated",
    "unregistered topic:orders/paid",
    "version_drift topic:orders/create",
  ]);
  assert.deepEqual(column(product.cards("address:old.example/in"), "label"), ["#5"]);
  assert.equal((await product.spawn("subscription", "list")).subscriptions[0].owner, "Platform");
  assert.match(
    String(product.run(["subscription", "read", product.file("a.toml", "[webhooks")]).stderr),
    /a\.toml cannot be read.*line 1/,
  );
});

test("subscriptions are read from the Admin API, and one that Shopify has deleted is named", async (t) => {
  const product = keyed(t);
  const made = (topic) => ({
    topic,
    uri: "https://app.example/hooks?key=a-private-value",
    apiVersion: { handle: CURRENT },
  });
  const shopify = await admin(t, product, {
    subscriptions: [
      "ORDERS_CREATE",
      "ORDERS_PAID",
      "INVENTORY_LEVELS_UPDATE",
      "APP_UNINSTALLED",
      "CARTS_UPDATE",
      "ORDERS_EDITED",
    ].map(made),
  });
  await shopify.connect();
  assert.equal((await product.spawn("subscription", "fetch", "north")).added, 6);
  shopify.subscriptions.splice(2, 1);
  assert.equal((await product.spawn("subscription", "fetch", "north")).removed, 1);
  assert.deepEqual(await troubles(product), [`removed topic:inventory_levels/update shop:${SHOP}`]);
  assert.ok(!everyByte(product).includes("a-private-value"));
});

test("the tenant guard isolates a signed delivery at another shop's address, answers 200 and does not forward it", async (t) => {
  const [product, target] = [keyed(t), await app(t)];
  assert.equal(product.run(["guard", "on", "/hooks"]).status, 2);
  product.json("guard", "on", "/hooks/{tenant}");
  const listener = await product.listenWith(["--forward", target.url]);
  const paths = ["hooks/north", "hooks/south", "elsewhere", "hooks/t-17"];
  for (const [place, path] of paths.entries())
    assert.equal((await listener.post(webhook("orders/paid", orderAt(place + 1, 1), 1), path)).status, 200);
  await until(() => target.requests.length === 1 && product.cards("state:isolated").length === 3, "the judgements");
  await listener.stop();
  assert.deepEqual(column(product.cards(), "failure.class"), [undefined, "wrong_tenant", "no_tenant", "wrong_tenant"]);
  assert.deepEqual([column(product.json("objects"), "id"), target.requests.length], [["1"], 1]);
  assert.equal(product.json("replay", "state:isolated")[0].grounds.ready, undefined);
  product.json("guard", "tie", "t-17", "north");
  assert.deepEqual(column(product.cards(), "state"), ["processed", "isolated", "isolated", "processed"]);
  assert.equal((await product.spawn("health")).alerts[0].id, "tenants");
});

test("each chart counts what its query selects, by shop and topic too, and an alert exits 1", async (t) => {
  const product = keyed(t);
  const good = range(30, (id) =>
    webhook("orders/paid", orderAt(id, id * 10), id * 10, { received_at: ago(id * 10 - 1) }),
  );
  product.tell(...good, webhook("orders/paid", orderAt(99, 3 * DAY), 3 * DAY));
  const calm = await product.spawn("health");
  assert.deepEqual([calm.status, calm.deliveries, calm.alerts], [0, 30, []]);
  const lag = calm.charts.find(({ id }) => id === "lag").series[0].overall;
  assert.ok(Math.abs(lag - 60_000) < 60_000 / 8, `${lag}`);

  product.tell(
    { ...good[0], ref: "again" },
    ...range(3, (id) => ({ ...webhook("orders/create", orderAt(id, 5), 5, { headers: SOUTH }), body: "{}" })),
    ...range(2, (id) => webhook("products/update", { id }, 5, { error: "timed out" })),
    webhook("orders/paid", {}, 5),
  );
  const ill = await product.spawn("health");
  assert.deepEqual([ill.status, column(ill.alerts, "id")], [1, ["signatures", "dead_letters", "parse_errors"]]);
  assert.ok(ill.alerts.every(({ first }) => first.length > 10));
  for (const { series } of ill.charts.filter(({ unit }) => unit === "count"))
    for (const { query, overall, values } of series.filter((one) => one.query))
      assert.deepEqual(
        [overall, values.reduce((a, b) => a + b)],
        Array(2).fill(product.cards("after:24h", query).length),
        query,
      );
  const { shops, topics } = ill.charts.find(({ id }) => id === "signatures");
  assert.deepEqual([shops, topics], [[["south.myshopify.com", 3]], [["orders/create", 3]]]);
  assert.deepEqual(column((await product.spawn("health", "shop:south")).alerts, "id"), ["signatures"]);
  assert.equal((await product.spawn("health", "--all")).deliveries, 38);
  assert.match(String(product.run(["health"]).stdout), /alert +3 deliveries failed the signature check/);
});

test("the listener's reply time is charted", async (t) => {
  const product = keyed(t);
  const listener = await product.listen();
  await listener.post(webhook("orders/paid", orderAt(1, 1), 1));
  await listener.stop();
  const { overall } = (await product.spawn("health")).charts.find(({ id }) => id === "reply").series[0];
  assert.ok(overall > 0 && overall < 5000, `${overall}`);
});

test("a total stop is an alert, and a privacy request passes the guard", async (t) => {
  const product = keyed(t);
  product.tell(...range(60, (id) => webhook("orders/paid", orderAt(id, 2 * DAY + id), 2 * DAY + id)));
  assert.deepEqual(column((await product.spawn("health")).alerts, "id"), ["quiet"]);
  product.json("guard", "on", "/hooks/{tenant}");
  const listener = await product.listen();
  await listener.post(webhook("shop/redact", { shop_id: 1, shop_domain: SHOP }, 1), "privacy");
  await listener.stop();
  assert.deepEqual([product.json("privacy", "list")[0].is_open, (await product.spawn("health")).status], [true, 0]);
});
