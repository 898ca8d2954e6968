import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { appendFileSync, cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { endpoint } from "../support/endpoint.js";
import { column, delivery, keyed, Product, PYTHON, ROOT, SECRET, sign } from "../support/product.js";
import { app, deadLetter } from "../support/targets.js";

const SETS = join(ROOT, "fixtures/sets");
const TEST_SECRET = "hookproof-fixture-test-secret";
const THEN = ["--as-of", "2027-01-02"];
const run = (product, folder, ...more) => product.spawn("fixtures", "run", folder, ...THEN, ...more);
const all = (report) => report.sets.flatMap((set) => set.fixtures);
const file = (folder, name) => readFileSync(join(folder, name), "utf8");

function copyOf(product, name) {
  cpSync(join(SETS, name), join(product.home, name), { recursive: true });
  return join(product.home, name);
}

const PERSONAL = [
  "Zoë",
  "Zo\\u00eb",
  "Wrzesniak",
  "zoe.w@post.test",
  "+48601234567",
  "Rue des Tanneurs",
  "Kraków",
  "31-147",
  "50.06465",
  "山本",
  "leave it with my neighbour",
  "198.51.100.77",
  "4c1f9a7be02d",
  "north",
  "Engrave",
  "shpat_0123456789abcdef",
];
const ADDRESS = `{"name":"Zoë Wrzesniak","address1":"14 Rue des Tanneurs","city":"Kraków","zip":"31-147","latitude":50.06465,"country_code":"PL","phone":"+48601234567"}`;
const BODY = String.raw`{"id":9007199254740993,"admin_graphql_api_id":"gid:\/\/shopify\/Order\/9007199254740993","name":"#1042","updated_at":"2026-11-30T07:00:00-05:00","financial_status":"paid","total_price":"18.00","weight":1.0,"email":"zoe.w@post.test","browser_ip":"198.51.100.77","note":"\u003cb\u003e leave it with my neighbour 🎁 山本","order_status_url":"https:\/\/north.myshopify.com\/orders\/1?key=4c1f9a7be02d","customer":{"id":7,"first_name":"Zo\u00eb","last_name":"WRZESNIAK"},"shipping_address":${ADDRESS},"line_items":[{"sku":"MUG-1","title":"Mug for Zoë","properties":{"Engrave for Zoë":"shpat_0123456789abcdef"}},{"sku":"CUSTOM-WRZESNIAK"}]}`;

function saved(product, ...more) {
  const folder = join(product.home, "set");
  const [report] = product.json("fixtures", "save", "--out", folder, ...more);
  const everything = readdirSync(folder)
    .map((name) => file(folder, name))
    .join("\n")
    .toLowerCase();
  return { folder, report, leaks: (values) => values.filter((value) => everything.includes(value.toLowerCase())) };
}

test("the shipped sets pass with no workspace, and say what they are meant to", async (t) => {
  const product = new Product(t);
  const report = await run(product, join(ROOT, "fixtures"), "--junit", join(product.home, "out/junit.xml"));
  assert.deepEqual([report.status, report.sets.length, existsSync(product.workspace)], [0, 16, false]);
  const got = (set) =>
    report.sets
      .find(({ name }) => name === set)
      .fixtures.map(({ actual }) => actual.version ?? actual.failure ?? actual.dedup);
  assert.deepEqual(got("refund-before-payment"), ["applied", "applied", "stale"]);
  assert.deepEqual(got("same-second-tie"), ["applied", "stale", "reconcile"]);
  assert.deepEqual(got("key-rotation"), ["applied", "applied", "digest_mismatch"]);
  const count =
    "import sys, xml.etree.ElementTree as E; print(len(E.parse(sys.argv[1]).findall('testsuite/testcase')))";
  assert.equal(Number(execFileSync(PYTHON, ["-c", count, join(product.home, "out/junit.xml")])), report.passed);
  assert.equal(product.json("fixtures", "examples", join(product.home, "copy")).length, 16);
  assert.deepEqual(readdirSync(join(product.home, "copy/duplicate")), readdirSync(join(SETS, "duplicate")));
});

test("a saved set holds none of its source's personal values, and keeps its byte style", async (t) => {
  const product = keyed(t);
  const xml =
    '<?xml version="1.0"?><order><email>zoe.w@post.test</email><note><![CDATA[Rue des Tanneurs]]></note></order>';
  const cut = BODY.slice(0, BODY.indexOf("Tanneurs") + 8);
  const records = [
    delivery("orders/paid", BODY, 0, {
      ref: "zoe.w@post.test",
      error: "timeout mailing Zoë Wrzesniak",
      url: "https://app.test/north/hooks",
      headers: { "X-Forwarded-For": "198.51.100.77" },
    }),
    delivery(
      "customers/redact",
      '{"shop_domain":"north.myshopify.com","customer":{"id":7,"email":"ZOE.W@post.test"}}',
      1,
    ),
    delivery("orders/create", xml, 2),
    { ...delivery("orders/updated", BODY, 3), body: cut },
  ];
  product.tell(...records);
  assert.equal(
    product.json("fixtures", "save", "--out", join(product.home, "set"), "--preview")[0].saved,
    existsSync(join(product.home, "set")),
  );
  const { folder, report, leaks } = saved(product);
  assert.deepEqual(leaks([...PERSONAL, SECRET, ...records.map(({ headers }) => headers["X-Shopify-Hmac-Sha256"])]), []);
  assert.deepEqual(column(report.fixtures, "1"), ["downstream timeout", "first handling", "tie", "bad signature"]);
  assert.deepEqual(
    report.fields.filter(({ kind }) => !kind).map(({ field, example }) => `${field} ${example}`),
    ["line_items.sku MUG-1"],
  );

  const text = file(folder, "orders-paid.body");
  const [order, redact] = [text, file(folder, "customers-redact.body")].map(JSON.parse);
  assert.ok(text.startsWith(BODY.slice(0, BODY.indexOf('"email"'))));
  assert.match(
    text,
    /"note":"\\u003c\w\\u003e \w{5} \w\w \w{4} \w\w \w{9} 🎁 \p{Script=Han}{2}".*"first_name":"[A-Z][a-z]\\u00[ef]\w"/u,
  );
  assert.match(order.email, /^[a-z]{3}\.[a-z]@[a-z]{4}\.example$/);
  assert.equal(
    order.shipping_address.name.toUpperCase(),
    `${order.customer.first_name.toUpperCase()} ${order.customer.last_name}`,
  );
  assert.deepEqual(
    [redact.customer.email.toLowerCase(), redact.shop_domain],
    [order.email, JSON.parse(file(folder, "orders-paid.json")).shop],
  );
  assert.ok(file(folder, "orders-paid.json").includes(sign(text, TEST_SECRET)));
  assert.equal((await run(product, folder)).status, 0);
});

const plain = (signature) => ({ headers: { "X-Shopify-Hmac-Sha256": signature } });
const split = Buffer.from(BODY).indexOf("🎁") + 2;
const DAMAGES = {
  reserialized: { body: JSON.stringify(JSON.parse(BODY), null, 2), ...plain(sign(BODY.replace("\\u00eb", "ë"))) },
  whitespace: { body: `${BODY}\r\n` },
  charset: { body: Buffer.from(BODY).toString("latin1") },
  split_character: { body: String(Buffer.from(BODY).subarray(0, split)) + Buffer.from(BODY).subarray(split) },
  wrapped: { body: Buffer.from(BODY).toString("base64") },
  "wrapped in gzip": { body: undefined, body_base64: gzipSync(BODY).toString("base64") },
  "wrapped as a string": { body: JSON.stringify(BODY) },
  digest_encoding: plain(Buffer.from(sign(BODY), "base64").toString("hex")),
  other_key: plain(sign(BODY, "the-retired-secret")),
};

for (const [cause, { headers, ...damage }] of Object.entries(DAMAGES)) {
  test(`a signature that failed for being ${cause} still does when masked`, async (t) => {
    const product = keyed(t);
    product.env.OLD = "the-retired-secret";
    product.json("key", "add", "old", "--env", "OLD");
    product.json("key", "retire", "old");
    product.tell({ ...delivery("orders/paid", BODY, 0, { headers }), ...damage });
    const { folder, report, leaks } = saved(product);
    const { status, sets } = await run(product, folder);
    assert.deepEqual([report.warnings, status, sets[0].fixtures[0].actual.causes], [[], 0, [cause.split(" ")[0]]]);
    assert.deepEqual(leaks([...PERSONAL, Buffer.from(BODY).toString("base64").slice(280, 330)]), []);
  });
}

test("a body that git or an editor has touched is named, and git leaves the bodies alone", async (t) => {
  const product = keyed(t);
  product.tell(delivery("orders/paid", '{\n  "id": 1\n}', 0));
  const { folder } = saved(product);
  const git = (...args) =>
    execFileSync(
      "git",
      ["-c", "core.autocrlf=true", "-c", "user.name=test", "-c", "user.email=test@example.com", ...args],
      { cwd: folder, stdio: "ignore" },
    );
  for (const args of [["init"], ["add", "."], ["commit", "-m", "Add"], ["clone", ".", "../clone"]]) git(...args);
  assert.match(file(join(product.home, "clone"), "set.json"), /\r\n/);
  assert.equal((await run(product, join(product.home, "clone"))).status, 0);

  const body = join(folder, "orders-paid.body");
  for (const [text, flaw] of [
    ['{\n  "id": 1\n}\n', /a newline was added/],
    ['{\r\n  "id": 1\r\n}', /became CRLF/],
    ['{"id":2}', /8 bytes, and had 13/],
  ]) {
    writeFileSync(body, text);
    const report = await run(product, folder);
    assert.deepEqual([report.status, all(report)[0].status], [1, "damaged"]);
    assert.match(all(report)[0].flaw, flaw);
  }
  assert.equal(product.run(["fixtures", "accept", folder]).status, 1);
  product.json("fixtures", "sign", folder, "orders-paid");
  assert.deepEqual(column(all(await run(product, folder))[0].mismatches, "what"), ["business key"]);
  product.json("fixtures", "accept", folder, ...THEN);
  assert.equal((await run(product, folder)).status, 0);
});

test("a retired API version or a changed rule makes a fixture stale", async (t) => {
  const product = new Product(t);
  const folder = copyOf(product, "first-handling");
  const late = await product.spawn("fixtures", "run", folder, "--as-of", "2028-01-01");
  assert.deepEqual([late.status, late.stale, late.passed], [1, 2, 0]);
  assert.equal((await product.spawn("fixtures", "run", folder, "--as-of", "2028-01-01", "--allow-stale")).status, 0);
  const rules = product.file(
    "rules.toml",
    product.json("rule", "show", "orders/paid")[0].rules_file.replace("Fulfil the order", "Ship it"),
  );
  assert.deepEqual(column(all(await run(product, folder, "--rules", rules)), "stale"), [
    [],
    ["its topic's rule has changed"],
  ]);
});

test("variants are derived with what is expected of them, and a move has to be accepted", async (t) => {
  const product = new Product(t);
  const folder = copyOf(product, "first-handling");
  for (const variant of ["duplicate", "field_missing", "truncated", "second_shop"])
    product.json("fixtures", "derive", folder, "paid", variant);
  product.json("fixtures", "derive", folder, "paid", "field_missing", "--field", "customer.id");
  product.json("fixtures", "clone", folder, "created");
  const outcomes = async (set) =>
    all(await run(product, set))
      .map(({ status, actual }) => `${status} ${actual.version ?? actual.failure ?? actual.dedup}`)
      .join();
  assert.equal(
    await outcomes(folder),
    ["applied", "applied", "duplicate", "applied", "body_mismatch", "applied", "reconcile", "stale"]
      .map((one) => `passed ${one}`)
      .join(),
  );
  assert.equal(file(folder, "paid-field-missing.body"), file(folder, "paid.body").replace(/,"customer":\{.*?\}/, ""));
  assert.equal(
    file(folder, "paid-field-missing-2.body"),
    file(folder, "paid.body").replace(/(?<="customer":\{)"id":\d+,/, ""),
  );

  const other = copyOf(product, "create-after-update");
  assert.equal(
    await outcomes(product.json("fixtures", "derive", other, "updated", "reversed")[0].folder),
    "passed applied,passed applied",
  );
  assert.equal(
    await outcomes(product.json("fixtures", "derive", other, "updated", "delayed")[0].folder),
    "passed applied,passed applied",
  );
  product.json("fixtures", "move", other, "updated", 2);
  assert.equal(await outcomes(other), "failed applied,passed applied");
  product.json("fixtures", "remove", other, "created-late");
  assert.deepEqual(
    readdirSync(other).filter((name) => name.startsWith("created")),
    [],
  );
});

test("against a team's app, a set fails when the app breaks", async (t) => {
  const product = new Product(t);
  const [folder, own] = [copyOf(product, "out-of-order"), await endpoint(t, { secret: TEST_SECRET, layout: "rows" })];
  const onApp = [
    "--url",
    own.url,
    "--state-url",
    own.stateUrl,
    "--reset-url",
    own.resetUrl,
    "--ignore",
    "requests",
    "--settle",
    10,
  ];
  assert.equal((await product.spawn("fixtures", "accept", folder, ...THEN, ...onApp)).status, 0);
  assert.equal((await run(product, folder, ...onApp)).status, 0);
  own.bug = "last_write_wins";
  assert.deepEqual(column(all(await run(product, folder, ...onApp))[1].mismatches, "what"), [
    "app state rows[0].updated_at",
  ]);

  own.bug = undefined;
  const failures = async () =>
    all(await run(product, SETS, ...onApp))
      .filter(({ status }) => status !== "passed")
      .map(({ name }) => name);
  // This app has one key, and reads only the classic headers.
  const usual = ["product-created", "null-data", "product-deleted", "new-key"];
  assert.deepEqual(await failures(), usual);
  own.bug = "no_dedup";
  assert.deepEqual(
    (await failures()).filter((name) => !usual.includes(name)),
    ["paid-again"],
  );
});

test("two API versions are compared by fields, types, enum values and nullability", (t) => {
  const product = keyed(t);
  const of = (version, body) => delivery("orders/paid", body, 0, { headers: { "X-Shopify-API-Version": version } });
  product.tell(
    of("2027-01", '{"id":1,"token":"a","financial_status":"paid","phone":"1","lines":[{"id":1}],"customer":null}'),
    of(
      "2027-04",
      '{"id":"1","financial_status":"settled","phone":null,"lines":[{"id":1,"gift":true}],"customer":{"id":1}}',
    ),
  );
  const { status, stdout } = product.run(["--json", "fixtures", "shapes", "2027-01", "2027-04"]);
  assert.deepEqual(
    [
      status,
      ...JSON.parse(stdout).topics[0].changes.map(
        ({ path, drift, before, after }) => `${path} ${drift} ${before}>${after}`,
      ),
    ],
    [
      1,
      "customer nullability null>object",
      "financial_status values paid>settled",
      "id type number>string",
      "lines[].gift added >boolean",
      "phone nullability string>null",
      "token removed string>",
    ],
  );
});

test("one delivery goes exact, or edited and signed with a development key, and the reply is kept", async (t) => {
  const [product, target] = [keyed(t), await app(t, () => [422, {}, "no such SKU"])];
  const [record] = [deadLetter(1)];
  product.tell(record);
  product.env.DEV = "a-development-secret";
  const edited = product.file("edited.json", '{"id":1,"shop_domain":"north.myshopify.com"}');
  await product.spawn("send", 1, "--url", target.url);
  await product.spawn(
    "send",
    1,
    "--url",
    `${target.url}/hooks/{topic}`,
    "--key-env",
    "DEV",
    "--shop",
    "mine",
    "--body",
    edited,
    "--fresh-ids",
  );
  const [exact, altered] = target.requests;
  assert.deepEqual([String(exact.body), exact.headers["x-shopify-hmac-sha256"]], [record.body, sign(record.body)]);
  assert.deepEqual(
    [altered.path, altered.shop, String(altered.body)],
    ["/hooks/orders/paid", "mine", '{"id":1,"shop_domain":"mine.myshopify.com"}'],
  );
  assert.deepEqual(
    [altered.headers["x-shopify-hmac-sha256"], altered.id === exact.id],
    [sign(altered.body, product.env.DEV), false],
  );
  const [card] = product.json("show", 1);
  assert.deepEqual(
    [card.state, card.reason, column(card.sends, "answer.reply")],
    ["dead_letter", "deadlock detected", ["no such SKU", "no such SKU"]],
  );
  assert.match((await product.spawn("send", 1, "--url", "https://app.invalid/")).stderr, /not on this computer/);
});

test("a selection through the user's handler shows the change in their state after each", async (t) => {
  const [product, own] = [keyed(t), await endpoint(t)];
  product.tell(deadLetter(1), deadLetter(1), deadLetter(1, { second: 9, topic: "orders/updated", name: "later" }));
  const { steps } = await product.spawn(
    "send",
    "topic:orders/*",
    "--url",
    own.url,
    "--state-command",
    `curl -s ${own.stateUrl}`,
    "--settle",
    10,
  );
  const order = 'orders["north.myshopify.com 1"]';
  assert.deepEqual(
    steps.map(({ changes }) => column(changes, "path")),
    [[`${order}.status`, `${order}.updated_at`, "effects[0]"], [], [`${order}.updated_at`]],
  );
});

test("a set that cannot be read fails with the file and the place", async (t) => {
  const product = new Product(t);
  const folder = copyOf(product, "duplicate");
  appendFileSync(join(folder, "paid.json"), "<<<<<<< HEAD");
  const report = await run(product, folder);
  assert.deepEqual([report.status, /paid\.json: .*line \d+/.test(report.sets[0].problem)], [1, true]);
  writeFileSync(join(folder, "set.json"), file(folder, "set.json").replace('"paid"', '"../paid"'));
  assert.match((await run(product, folder)).sets[0].problem, /cannot be the name/);
  assert.equal((await run(product, join(ROOT, "fixtures/demo"))).status, 2);
});

test("typed fields, tokens in ids, keys in paths and quoted secrets do not get into a set", (t) => {
  const product = keyed(t);
  const body = JSON.stringify({
    id: 1,
    note: `the secret is ${SECRET}`,
    customer: { first_name: "Li", last_name: "Okonkwo" },
    address_gid: "gid://shopify/MailingAddress/7?model_name=CustomerAddress&customer_access_token=abcdefabcdef",
    line_items: [
      { sku: "LI-01", properties: { national_id: "198504121234", country_contact: "Margit", Ingeborg: "1" } },
    ],
    adjustment: { reason: "Okonkwo" },
    fields: { mobile: 4791234567, born_on: "1985-04-12T00:00:00Z", state: "Tennessee" },
  });
  const xml = '<order><x type="string" who="Halvorsen">a &amp; <![CDATA[b]]></x></order>';
  product.tell(delivery("orders/paid", body, 0, { url: "/hooks/supersecretpathkey" }), delivery("orders/paid", xml, 1));
  const { folder, leaks } = saved(product, "--keep-field", "note");
  const values = [
    "abcdefabcdef",
    "LI-01",
    "198504121234",
    "Margit",
    "Ingeborg",
    "Okonkwo",
    "4791234567",
    "1985-04",
    "Tennessee",
  ];
  assert.deepEqual(leaks([...values, SECRET, "supersecretpathkey", "Halvorsen"]), []);
  assert.match(file(folder, "orders-paid-2.body"), /&amp; <!\[CDATA\[\w\]\]>/);
});

test("an edit keeps files that the set does not list, and signs with the fixture's own key", async (t) => {
  const product = new Product(t);
  const folder = copyOf(product, "key-rotation");
  writeFileSync(join(folder, "new-key-copy.body"), "mine");
  product.json("fixtures", "clone", folder, "new-key");
  product.json("fixtures", "sign", folder, "new-key");
  assert.deepEqual([file(folder, "new-key-copy.body"), (await run(product, folder)).failed], ["mine", 0]);
});

test("an app that takes a forgery is never accepted, and a mistyped name accepts nothing", async (t) => {
  const [product, trusting] = [new Product(t), await app(t)];
  const folder = copyOf(product, "key-rotation");
  const files = () => readdirSync(folder).map((name) => file(folder, name));
  const before = files();
  assert.equal((await product.spawn("fixtures", "accept", folder, "--url", trusting.url)).failed, 1);
  assert.deepEqual(files(), before);
  writeFileSync(join(folder, "new-key.json"), file(folder, "new-key.json").replace('"processed"', '"skipped"'));
  const changed = files();
  assert.equal((await product.spawn("fixtures", "accept", folder, "new-key", "typo")).status, 1);
  assert.deepEqual(files(), changed);
});
