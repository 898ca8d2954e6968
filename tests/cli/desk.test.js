import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { column, delivery, keyed, PYTHON, sign } from "../support/product.js";
import { app, deadLetter, range } from "../support/targets.js";

test("each group's query selects exactly its dead letters", (t) => {
  const product = keyed(t);
  const errors = [
    (id) => `Order ${id}00${id} not found`,
    (id) => `timeout of ${id}000ms exceeded\n  at job.js:${id}`,
    () => "HTTP 502",
    () => "HTTP 401",
  ];
  const hoursAgo = (hours) => new Date(Date.now() - hours * 3_600_000).toISOString();
  product.tell(
    ...range(20, (id) =>
      deadLetter(id, {
        error: errors[id % 4](id),
        shop: id % 3 ? "north" : "south",
        received_at: hoursAgo(id ** 2 - 0.5),
        topic: id % 5 ? "orders/paid" : "orders/create",
      }),
    ),
    deadLetter(30, { error: null }),
  );
  product.json("dead", "assign", "shop:south", "--to", 'Late "B" shift, east');
  const sizes = {};
  for (const by of ["cause", "shop", "topic", "age", "owner"]) {
    const [{ groups, dead_letters, owned }] = product.json("dead", "groups", "--by", by);
    assert.deepEqual([dead_letters, owned], [20, 6]);
    for (const { query, count } of groups) assert.deepEqual(product.json("list", query, "--count"), [{ count }], query);
    sizes[by] = column(groups, "count");
  }
  assert.deepEqual(sizes, { cause: [5, 5, 5, 5], shop: [14, 6], topic: [16, 4], age: [1, 1, 2, 8, 8], owner: [14, 6] });
});

test("each dead letter says whether another try is safe", (t) => {
  const product = keyed(t);
  product.tell(
    deadLetter(1),
    deadLetter(2, { error: "ETIMEDOUT" }),
    deadLetter(3),
    delivery("refunds/create", '{"id":9,"order_id":3}', 9),
    delivery("orders/paid", "{", 10),
  );
  const letters = product.json("dead", "list").reverse();
  assert.deepEqual(column(letters, "advice.safety"), ["safe", "may_repeat", "unsafe", "needless"]);
  assert.match(letters[1].advice.why, /timed out, this could happen twice: fulfil the order, notify the customer/);
  assert.match(letters[2].advice.why, /the order has a refund/);
});

test("owners, notes and resolutions are kept with who made them, and a resolution can be undone", (t) => {
  const product = keyed(t);
  product.json("config", "--name", "Support desk");
  product.tell(...range(3, deadLetter), deadLetter(4, { error: null }));
  product.json("dead", "assign", 1, 2);
  product.json("dead", "note", 1, "--text", "Asked the merchant");
  assert.equal(product.run(["dead", "resolve", "--reason", "all"]).status, 2);
  assert.equal(product.run(["dead", "resolve", "4", "--reason", "not open"]).status, 1);
  assert.deepEqual(product.json("dead", "resolve", "owner:Support desk", "--reason", "Shipped by hand"), [
    { changed: 2 },
  ]);
  assert.deepEqual(product.json("replay", "delivery:1..3")[0].grounds, { ready: 1, resolved: 2 });
  const [card] = product.json("show", 1);
  assert.deepEqual(
    [card.state, card.reason, card.notes[0].by, card.notes[0].text],
    ["resolved", "Shipped by hand", "Support desk", "Asked the merchant"],
  );
  product.json("dead", "reopen", 2, "--reason", "It was another order");
  assert.deepEqual(column(product.cards("state:dead_letter"), "id"), [2, 3]);
  assert.deepEqual(
    product.json("audit", "dead.").map(({ who, action, why }) => [who, action, why].join()),
    ["dead.reopen,It was another order", "dead.resolve,Shipped by hand", "dead.note,", "dead.assign,"].map(
      (line) => `Support desk,${line}`,
    ),
  );
});

test("a rule is tried without being saved, and its change is audited with the old and the new", (t) => {
  const product = keyed(t);
  product.tell(deadLetter(1), deadLetter(2), delivery("refunds/create", '{"id":9,"order_id":2}', 9));
  const [{ rules_file: before }] = product.json("rule", "show", "orders/paid");
  const file = product.file("rule.toml", before.split("[[rule.unless]]")[0]);
  const [tried] = product.json("rule", "try", file);
  assert.deepEqual(
    [tried.same, tried.differences.map((one) => [one.delivery, one.first.ground, one.second.ground])],
    [1, [[2, "precondition", "ready"]]],
  );
  assert.deepEqual(
    [product.json("rule", "show", "orders/paid")[0].rules_file, product.json("run", "list")],
    [before, []],
  );
  product.json("rule", "set", file, "--reason", "Our app checks refunds itself");
  const [act] = product.json("audit", "--limit", 1);
  assert.deepEqual(
    [act.what, act.why, act.before, act.after.includes("unless")],
    ["orders/paid", "Our app checks refunds itself", before, false],
  );
});

test("payload text stays text in a spreadsheet", (t) => {
  const product = keyed(t);
  const body = '{"id":9007199254740993,"name":"=HYPERLINK(\\"x\\")"}';
  product.tell(delivery("orders/paid", body, 1, { ref: "+1;=2", error: '@SUM(A1)\n"é", b' }));
  const file = join(product.home, "open.csv");
  product.json("dead", "export", "--out", file);
  const read =
    "import csv, json, sys; print(json.dumps(list(csv.DictReader(open(sys.argv[1], encoding='utf-8-sig')))))";
  const [row] = JSON.parse(spawnSync(PYTHON, ["-c", read, file]).stdout);
  assert.deepEqual(
    [row.name, row.ref, row["last error"], row["object id"]],
    ['\'=HYPERLINK("x")', "'+1;=2", '\'@SUM(A1)\n"é", b', "'9007199254740993"],
  );
  assert.equal(product.run(["dead", "export", "--out", file]).status, 2);
});

test("a curl command posts every byte, and runs none of them", async (t) => {
  const [product, target] = [keyed(t), await app(t)];
  const marker = join(product.home, "ran");
  const body = Buffer.concat([
    Buffer.from(range(256, (byte) => byte - 1)),
    Buffer.from(`'$(touch ${marker})\nEND_OF_BODY\n`),
    Buffer.alloc(300_000, 7),
  ]);
  const name = `it's "$(touch ${marker})" \`touch ${marker}\` !! \\`;
  const { headers } = delivery("orders/paid", "", 1, {
    headers: { "X-Shopify-Hmac-Sha256": sign(body), "X-Shopify-Name": name },
  });
  product.tell({ headers, body_base64: body.toString("base64") });
  const script = product.file("post.sh", product.run(["curl", "1", "--url", `${target.url}/a?b=[1]&c`]).stdout);
  for (const shell of ["sh", "bash"]) await once(spawn(shell, [script], { env: product.env, stdio: "ignore" }), "exit");
  assert.deepEqual(
    target.requests.map((one) => [one.body.equals(body), one.headers["x-shopify-name"], one.path]),
    Array(2).fill([true, name, "/a?b=[1]&c"]),
  );
  assert.deepEqual([existsSync(marker), product.json("audit")[0].action], [false, "delivery.reveal"]);
});
