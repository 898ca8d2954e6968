import assert from "node:assert/strict";
import { test } from "node:test";
import { column, delivery, keyed, order, Product } from "../support/product.js";
import { range } from "../support/targets.js";

function stocked(t) {
  const product = keyed(t);
  const south = {
    "X-Shopify-Shop-Domain": "south.myshopify.com",
    "X-Shopify-Webhook-Id": "0b6c1f0e-51d3-4c1b-9a57-3c1d2e4f5a6b",
  };
  product.tell(
    delivery(
      "orders/paid",
      order(11, "#1042", 0, "paid", String.raw`,"email":"Ana@example.com","note":"Salt \u0026 S\/M, crème"`),
      0,
    ),
    delivery("refunds/create", '{"id":5,"order_id":11}', 60, { ref: "job-7", error: "connect ETIMEDOUT 100%_erp" }),
    delivery("orders/create", order(12, "#10420", 0, "pending"), 120, { headers: south }),
    delivery("inventory_levels/update", '{"inventory_item_id":77,"location_id":3}', 180, {
      headers: { "X-Shopify-Hmac-Sha256": "AAAA" },
    }),
  );
  return product;
}

test("each field of the query language finds its deliveries", (t) => {
  const product = stocked(t);
  const found = {
    "": [1, 2, 3, 4],
    "shop:south": [3],
    "-shop:n*": [3],
    "topic:orders/*": [1, 3],
    "topic:orders/p_id": [],
    "state:dead_letter,isolated": [2, 4],
    "-sig:valid": [4],
    "-version:applied dedup:first": [2],
    "failure:timeout outcome:failed": [2],
    "-failure:timeout": [1, 3, 4],
    "error:etimedout": [2],
    "error:etimedout connect": [],
    "-error:connect etimedout": [1, 3, 4],
    "-error:100%_": [1, 3, 4],
    "after:2026-11-30T12:01:01Z before:2026-11-30T12:03": [2, 3],
    "after:1h": [],
    "id:gid://shopify/Order/11": [1, 2],
    "id:0B6C1F0E-51D3-4C1B-9A57-3C1D2E4F5A6B": [3],
    "id:77": [4],
    "ref:job-7": [2],
    "#1042": [1, 2],
    "order:10420": [3],
    '"#1042"': [1, 3],
    "email:ana@example.com": [1],
    '"salt & s/m, CRÈME"': [1],
    "-pending key:test": [1, 2],
    "delivery:1,3..9 import:1": [1, 3, 4],
    [`delivery:${Array.from({ length: 3000 }, (_, n) => n * 2).join(",")}`]: [2, 4],
    '"\'; DROP TABLE delivery; --"': [],
  };
  for (const [query, ids] of Object.entries(found)) assert.deepEqual(column(product.cards(query), "id"), ids, query);
});

test("a rare kind of card is found through its index as a plain reading of every card finds it", (t) => {
  const product = new Product(t);
  product.json("demo");
  product.json("dead", "assign", "state:dead_letter", "shop:north-demo", "--to", "support");
  const cards = product.cards();
  const fields = {
    state: "state",
    sig: "signature.verdict",
    dedup: "dedup.decision",
    version: "version.decision",
    failure: "failure.class",
    outcome: "outcome",
    owner: "owner",
    topic: "topic",
  };
  for (const [field, path] of Object.entries(fields)) {
    const values = column(cards, path);
    assert.ok(values.some(Boolean), field);
    for (const value of new Set(values.filter(Boolean))) {
      const expected = cards.filter((_, index) => values[index] === value);
      assert.deepEqual(column(product.cards(`${field}:${value}`), "id"), column(expected, "id"), `${field}:${value}`);
      const others = cards.filter((_, index) => values[index] !== value);
      assert.deepEqual(column(product.cards(`-${field}:${value}`), "id"), column(others, "id"), `-${field}:${value}`);
    }
  }
});

test("free text is found in order of arrival across many rounds, whatever the order of import", (t) => {
  const product = keyed(t);
  const note = (n) => (n % 7 === 0 ? ',"note":"Gift wrap"' : "");
  const records = range(9000, (n) => delivery("orders/create", order(n, `#${n}`, n, "paid", note(n)), n >> 1));
  for (const part of [records.slice(4500), records.slice(0, 4500)]) product.json("import", product.archive("a", part));
  const wrapped = column(product.json("list"), "label").filter((label) => label.slice(1) % 7 === 0);
  assert.deepEqual(column(product.json("list", '"gift wrap"'), "label"), wrapped);
  assert.deepEqual(column(product.json("list", '"gift wrap"', "--limit", 500), "label"), wrapped.slice(0, 500));
  assert.deepEqual(product.json("list", '-"gift wrap"', "--count"), [{ count: 9000 - wrapped.length }]);
  assert.equal(product.json("replay", '"gift wrap"')[0].deliveries, wrapped.length);
});

test("any stretch of a body is found in any case, however large the body and however JSON spells it", (t) => {
  const product = keyed(t);
  const texts = [
    "Quokka-Route 7/B",
    "Zoë's K9 [wrap] ~x",
    "置き配でお願いします",
    "Ярослав Щукин",
    "Οδυσσεύς Łukasz Ünal",
    "ŸĿľŽ 🎁🎁 wrap",
    "myshopify",
    "a\\b_9Qz{}",
  ];
  const escaped = (text) =>
    JSON.stringify(text).replace(/[^ -~]|[/'[]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  const filler = (length) => range(length, (n) => (n * 2654435761) % 1e9).join(" ");
  const notes = texts.flatMap((text) => [0, 300, 40_000].map((length) => [text, length]));
  product.tell(
    ...notes.map(([text, length], n) => {
      const note = (n % 2 ? escaped : JSON.stringify)(text);
      return delivery("orders/create", `{"id":${n},"tags":"${filler(length)}","note":${note}}`, n);
    }),
  );
  for (const [place, text] of texts.entries()) {
    const cut = (from, to) => [...text].slice(from, to).join("");
    for (const part of [text, cut(1).toUpperCase(), cut(0, 6).toLowerCase(), cut(2, 7)]) {
      const found = column(product.cards(`"${part}"`), "id");
      const expected = text === "myshopify" ? range(notes.length, (n) => n) : range(3, (n) => place * 3 + n);
      assert.deepEqual(found, expected, part);
    }
  }
});

test("check names a damaged sieve, and rebuild mends it", (t) => {
  const product = stocked(t);
  product.sql("UPDATE content SET sieve = zeroblob(length(sieve)) WHERE delivery = 1");
  assert.deepEqual(product.cards("salt"), []);
  assert.deepEqual(column(JSON.parse(product.run(["--json", "check"]).stdout).faults, "delivery"), [1]);
  product.json("rebuild");
  assert.deepEqual([column(product.cards("salt"), "id"), product.json("check")[0].ok], [[1], true]);
});

test("a listing is newest first, and takes its query as separate words or from a view", (t) => {
  const product = stocked(t);
  assert.deepEqual(column(product.json("list", "-state:isolated", "--limit", 2, "-shop:nowhere"), "id"), [3, 2]);
  product.json("view", "save", "Orders", "topic:orders/*");
  assert.deepEqual(product.json("list", "--view", "Orders", "shop:north", "--count"), [{ count: 1 }]);
  assert.deepEqual(
    [
      ["list", "stat:x"],
      ["view", "save", "Bad", "state:x"],
      ["show", "99"],
    ].map((args) => product.run(args).status),
    [2, 2, 1],
  );
});

test("a payload cannot steer the terminal", (t) => {
  const product = keyed(t);
  const steer = "\u001b]0;owned\u0007\u009b2J\u202e";
  const body = JSON.stringify({ id: 1, name: steer, [steer]: steer });
  product.tell(
    delivery("orders/create", '{"id":1}', 0),
    delivery("orders/updated", body, 1, { error: steer, ref: steer, headers: { "User-Agent": steer } }),
  );
  product.json("batch", "create", product.json("replay", "state:dead_letter")[0].run);
  for (const command of [
    "list",
    "show 2",
    "timeline 2",
    "run show 1",
    "batch show 1",
    "diff 1 2",
    "diff 1 2 --side-by-side",
  ]) {
    const printed = String(product.run(command.split(" ")).stdout);
    assert.ok(printed.includes("orders") || printed.includes("owned"), command);
    assert.doesNotMatch(printed.replaceAll("\n", ""), /[\p{Cc}\u202e]/u, command);
  }
});
