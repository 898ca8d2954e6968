import assert from "node:assert/strict";
import { test } from "node:test";
import { column, delivery, keyed, order, SHOP, sign } from "../support/product.js";

const updated = (second, options, status = "paid") =>
  delivery("orders/updated", order(1, "#1", second, status), second, options);
const withHeaders = (headers) => updated(0, { headers });
const failed = { error: "deadlock detected" };

/** A record whose body is any bytes. */
function binary(topic, bytes, headers) {
  const { body: _, ...record } = delivery(topic, bytes, 0, { headers });
  return { ...record, body_base64: bytes.toString("base64") };
}

test("the first rule that stops a delivery names its failure", (t) => {
  const twoTopics = updated(0);
  twoTopics.headers = [...Object.entries(twoTopics.headers), ["x-shopify-topic", "orders/delete"]];
  const stopped = [
    [{ ...withHeaders({ "X-Shopify-Hmac-Sha256": null }), channel: "eventbridge" }, "not_applicable", "missing_header"],
    [withHeaders({ "X-Shopify-Hmac-Sha256": null }), "missing", "missing_header"],
    [withHeaders({ "X-Shopify-Shop-Domain": "north.myshopify.com.example" }), "no_key", "unknown_shop"],
    [withHeaders({ "X-Shopify-Hmac-Sha256": sign("other") }), "mismatch", "digest_mismatch"],
    [withHeaders({ "X-Shopify-Hmac-Sha256": sign("other"), "Content-Length": "5" }), "mismatch", "body_mismatch"],
    [withHeaders({ "X-Shopify-Webhook-Id": " " }), "valid", "missing_header"],
    [withHeaders({ "X-Shopify-Topic": "widgets/spin" }), "valid", "unknown_topic"],
    [twoTopics, "valid", "conflicting_header"],
  ];
  const product = keyed(t);
  const cards = product.tell(...stopped.map(([record]) => record));
  assert.deepEqual(
    cards.map((card) => [card.state, card.signature.verdict, card.failure.class]),
    stopped.map(([, ...rest]) => ["isolated", ...rest]),
  );
  assert.equal(new Set(column(cards, "reason")).size, cards.length);
  assert.deepEqual(product.json("objects"), []);
});

test("a forgery neither claims an identity nor resolves a dead letter", (t) => {
  const real = updated(0, failed);
  const forged = { ...real, body: order(1, "#1", 99, "refunded"), error: null, outcome: "succeeded" };
  const cards = keyed(t).tell(forged, real, { ...forged, ref: "again" });
  assert.deepEqual(column(cards, "state"), ["isolated", "dead_letter", "isolated"]);
  assert.equal(cards[1].dedup.decision, "first");
});

test("only a copy that succeeded resolves a dead letter", (t) => {
  const product = keyed(t);
  const seen = updated(0);
  assert.deepEqual(column(product.tell({ ...seen, ...failed }, seen, seen), "dedup.decision"), [
    "first",
    "retry",
    "duplicate",
  ]);
  assert.equal(product.cards()[0].state, "dead_letter");
  const cards = product.tell({ ...seen, outcome: "succeeded" }, { ...seen, reply_status: 500 });
  assert.deepEqual(column(cards, "state"), ["resolved", "processed", "skipped", "skipped", "skipped"]);
  assert.deepEqual(column(cards, "dedup.original"), [null, 1, 1, 1, 1]);
  const [{ history }] = product.json("show", 1);
  assert.deepEqual(column(history, "state"), ["received", "verified", "queued", "dead_letter", "resolved"]);
  assert.match(product.sql("UPDATE history SET state = 4").stderr, /append-only/);
  assert.match(product.sql("DELETE FROM history").stderr, /append-only/);
});

test("an identity is a shop, a topic and a webhook id, in any spelling of the headers", (t) => {
  const id = { "X-Shopify-Webhook-Id": "one" };
  const first = withHeaders(id);
  const shouted = Object.entries({ ...first.headers, "X-Shopify-Shop-Domain": "NORTH.myshopify.com.:443" });
  const cards = keyed(t).tell(
    first,
    { ...first, headers: shouted.map(([name, value]) => [name.replace("X-", "").toLowerCase(), value]) },
    withHeaders({ ...id, "X-Shopify-Shop-Domain": "south.myshopify.com" }),
    withHeaders({ ...id, "X-Shopify-Topic": "orders/paid" }),
    updated(1, { headers: id }),
  );
  assert.deepEqual(column(cards, "dedup.decision"), ["first", "duplicate", "first", "first", "changed_body"]);
});

test("ids are opaque: a string and a number are one, and neighbours above 2^53 are two", (t) => {
  const product = keyed(t);
  const ids = ["9007199254740993", "9007199254740992", '"9007199254740993"'];
  const cards = product.tell(...ids.map((id, n) => delivery("orders/updated", order(id, "#1", 9 - n, "paid"), n)));
  assert.deepEqual(column(cards, "version.decision"), ["applied", "applied", "stale"]);
  assert.deepEqual(column(product.json("objects"), "id"), ["9007199254740992", "9007199254740993"]);
});

test("any body is kept byte for byte, and a bad one is named", (t) => {
  const deep = `{"id":1,"a":${"[".repeat(200_000)}${"]".repeat(200_000)}}`;
  const bodies = [
    ["", "empty"],
    ['{"id":', "truncated"],
    ["\0\r\n", "unparsable"],
    ["[]", "not_an_object"],
    ['{"id":null}', "no_identity"],
    [[0x7b, 0xff, 0xfe, 0x7d], "not_utf8"],
    ["[".repeat(200_000), "not_an_object"],
    [deep, "read"],
  ].map(([body, payload]) => [Buffer.from(body), payload]);
  const product = keyed(t);
  const cards = product.tell(...bodies.map(([body]) => binary("orders/updated", body)));
  assert.deepEqual(column(cards, "payload"), column(bodies, "1"));
  assert.deepEqual(column(cards, "failure.class"), [...Array(7).fill("invalid_payload"), undefined]);
  for (const [n, [body]] of bodies.entries()) assert.ok(product.run(["body", String(n + 1)]).stdout.equals(body));
  assert.match(product.sql("UPDATE content SET packed = x''").stderr, /never rewritten/);
  assert.equal(product.json("run", "show", product.json("replay")[0].run).length, bodies.length);
});

test("an XML body is verified and deduplicated, and its card says what was not read", (t) => {
  const product = keyed(t);
  const xml = delivery("orders/paid", '<?xml version="1.0"?><order><id>1</id></order>', 0);
  assert.deepEqual(column(product.tell(xml, xml), "state"), ["reconcile", "skipped"]);
  assert.match(product.json("show", 1)[0].sentences.version, /XML.*not read/);
});

test("in the Events format the action deletes, and null data does not", (t) => {
  const event = (action, second) =>
    delivery(
      "Product",
      JSON.stringify({
        topic: "Product",
        action,
        query_variables: { productId: "gid://shopify/Product/5" },
        data: null,
      }),
      second,
      {
        headers: { "Shopify-Action": action },
      },
    );
  const product = keyed(t);
  product.tell(event("update", 0));
  assert.deepEqual(
    product.json("objects").map(({ type, id, deleted }) => [type, id, deleted]),
    [["Product", "5", false]],
  );
  assert.deepEqual(column(product.tell(event("delete", 1), event("update", 2)), "version.decision"), [
    "applied",
    "applied",
    "stale",
  ]);
  assert.deepEqual(column(product.json("objects"), "deleted"), [true]);
});

test("a topic with no identity is a fact of its own, and a privacy request needs no shop header", (t) => {
  const product = keyed(t);
  const redact = delivery("customers/redact", `{"shop_domain":"${SHOP}","customer":{"id":4}}`, 2, {
    headers: { "X-Shopify-Shop-Domain": null },
  });
  const cards = product.tell(delivery("app/scopes_update", "{}", 0), delivery("app/scopes_update", "{}", 1), redact);
  assert.deepEqual(
    cards.map((card) => [card.shop, card.version.decision]),
    Array(3).fill([SHOP, "applied"]),
  );
  assert.equal(product.json("objects").length, 3);
});

test("an order older than its refund is behind until it catches up", (t) => {
  const product = keyed(t);
  const behind = () => product.json("objects").find(({ type }) => type === "order").behind;
  product.tell(
    updated(0),
    delivery("refunds/create", '{"id":7,"order_id":1,"created_at":"2026-11-30T07:00:05-05:00"}', 5),
  );
  assert.equal(behind(), true);
  product.tell(updated(5, {}, "refunded"));
  assert.equal(behind(), false);
  assert.deepEqual(column(product.json("timeline", 2), "change"), ["new order", "new refund", "paid → refunded"]);
});

test("a card points out double subscriptions, contradictions and implausible times", (t) => {
  const product = keyed(t);
  const event = { "X-Shopify-Event-Id": "event" };
  product.tell(
    withHeaders(event),
    withHeaders(event),
    delivery("products/delete", '{"id":1,"admin_graphql_api_id":"gid://shopify/Order/1"}', 0),
    delivery("shop/redact", '{"shop_id":1,"shop_domain":"south.myshopify.com"}', 0),
    withHeaders({ "X-Shopify-Triggered-At": "2031-01-01T00:00:00Z" }),
    withHeaders({ "X-Shopify-Triggered-At": "yesterday" }),
    updated(0),
  );
  const flags = ["double_subscription", "contradiction", "implausible_time"];
  const found = [1, 2, 3, 4, 5, 6, 7].map((id) => column(product.json("show", id)[0].findings, "flag"));
  assert.deepEqual(found, [...flags.flatMap((flag) => [[flag], [flag]]), []]);
  assert.deepEqual(
    flags.map((flag) => column(product.cards(`flag:${flag}`), "id")),
    [
      [1, 2],
      [3, 4],
      [5, 6],
    ],
  );
});

test("a double subscription is flagged on both halves, however far apart and whenever they are verified", (t) => {
  const product = keyed(t);
  const of = (event, id, more) => withHeaders({ "X-Shopify-Event-Id": event, "X-Shopify-Webhook-Id": id, ...more });
  const flagged = () => column(product.cards("flag:double_subscription"), "id");
  product.tell(
    of("a", "1"),
    of("a", "1"),
    of("a", "2", { "X-Shopify-Hmac-Sha256": "AAAA" }),
    of("a", "3", { "X-Shopify-Topic": "orders/paid" }),
    of("a", "4", { "X-Shopify-Shop-Domain": "south.myshopify.com" }),
    of("b", "5"),
    of("b", "6", { "X-Shopify-Hmac-Sha256": null }),
  );
  assert.deepEqual(flagged(), []);
  product.tell(of("a", "7"));
  assert.deepEqual(flagged(), [1, 2, 8]);
  product.tell({ ...of("a", "1"), ref: "a late copy" });
  product.json("vouch", 1, "--reason", "from our own queue");
  assert.deepEqual(flagged(), [1, 2, 6, 7, 8, 9]);
  product.json("rebuild");
  product.tell(of("b", "8"));
  assert.deepEqual(flagged(), [1, 2, 6, 7, 8, 9, 10]);
  assert.deepEqual([product.json("show", 8)[0].twins, product.cards()[0].flags], [[1, 2, 9], ["double_subscription"]]);
});

test("a new rule judges isolated deliveries again", (t) => {
  const product = keyed(t);
  product.tell(delivery("widgets/spin", '{"serial":"w1"}', 0));
  const rule = '[[rule]]\ntopics = ["widgets/spin"]\nkind = "snapshot"\nobject = "widget"\n';
  assert.match(
    String(product.run(["rule", "set", product.file("bad.toml", rule)]).stderr),
    /`object` and `identity` go together/,
  );
  product.json(
    "rule",
    "set",
    product.file("rules.toml", `\uFEFF${rule}identity = ["serial"]\n`.replaceAll("\n", "\r\n")),
  );
  assert.deepEqual(
    product.cards().map((card) => [card.state, card.object.id]),
    [["processed", "w1"]],
  );
});
