import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { createHash, createHmac } from "node:crypto";
import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { column, delivery, firstLine, keyed, Product, PYTHON, ROOT, SECRET, sign } from "../support/product.js";

const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");
const python = (code) => (body) =>
  execFileSync(PYTHON, ["-c", `import json, sys; b = sys.stdin.buffer.read(); sys.stdout.buffer.write(${code})`], {
    input: body,
  });

/** A body in Shopify's byte style, different for each `n`. */
function shopifyBody(n) {
  const id = 2n ** 60n + BigInt(n * 7919 + 3);
  const notes = ["Zoë & José <3", "Crème brûlée\u2028ü", "It's ß/ø"];
  const text = JSON.stringify({
    id: "ID",
    admin_graphql_api_id: `gid://shopify/Order/${id}`,
    note: notes[n % 3],
    weight: "ONE",
    rate: n / 8 + 0.01,
    receipt: {},
    tags: [],
    gone: null,
  });
  const escaped = text
    .replaceAll("/", "\\/")
    .replace(/[<>&\u2028]/g, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);
  return Buffer.from(escaped.replace('"ID"', id).replace('"ONE"', "1.0"));
}

const split = (body) => {
  const at = body.findIndex((byte) => byte > 0x7f) + 1;
  return Buffer.from(`${body.subarray(0, at)}${body.subarray(at)}`);
};

/** What real programs do to a body, by the cause that it should be given. */
const DAMAGE = {
  reserialized: [
    (body) => JSON.stringify(JSON.parse(body)),
    (body) => JSON.stringify(JSON.parse(body), null, 2),
    python("json.dumps(json.loads(b)).encode()"),
    python("json.dumps(json.loads(b), indent=4, ensure_ascii=False).encode()"),
  ],
  charset: [
    (body) => body.toString("latin1"),
    (body) => Buffer.from(`\uFEFF${body}`, "utf16le"),
    python("b.decode('cp1252', 'replace').encode()"),
  ],
  split_character: [split],
  wrapped: [
    (body) => body.toString("base64"),
    (body) => JSON.stringify(String(body)),
    (body) => JSON.stringify(body),
    python("str(b).encode()"),
  ],
  whitespace: [(body) => `${body}\r\n`, (body) => `\uFEFF${body}`],
};

function diagnose(product, held, signed, { headers, keys = { KEY: SECRET }, app } = {}) {
  const { body: _, ...record } = delivery("orders/create", signed, 0, { headers });
  const file = product.file(
    "capture.json",
    JSON.stringify({ ...record, body_base64: Buffer.from(held).toString("base64") }),
  );
  Object.assign(product.env, keys);
  const options = [...Object.keys(keys).map((name) => `--key-env=${name}`), ...(app ? [`--app-digest=${app}`] : [])];
  const { status, stdout, stderr } = product.run(["--json", "diagnose", file, ...options]);
  assert.ok(status < 2, String(stderr));
  return { status, printed: String(stdout), ...JSON.parse(stdout) };
}

const singles = Object.entries(DAMAGE).flatMap(([cause, ways]) => ways.map((way) => ({ causes: [cause], way })));
const both = (first, second) =>
  DAMAGE[first]
    .slice(0, 1)
    .flatMap((a) => DAMAGE[second].map((b) => ({ causes: [first, second], way: (body) => b(Buffer.from(a(body))) })));
const combinations = [
  both("reserialized", "wrapped"),
  both("reserialized", "charset"),
  both("charset", "reserialized"),
  both("split_character", "wrapped"),
  both("wrapped", "whitespace"),
  both("reserialized", "split_character"),
].flat();

test("the signed bytes are rebuilt after each fault and each pair, with no workspace", (t) => {
  const product = new Product(t);
  const captureOnly = [
    { causes: ["wrapped"], way: gzipSync },
    { causes: ["reserialized"], way: python("repr(json.loads(b)).encode()") },
  ];
  for (const [n, { causes, way }] of [...singles, ...combinations, ...captureOnly].entries()) {
    const body = shopifyBody(n);
    const found = diagnose(product, way(body), body);
    assert.deepEqual(
      [found.verdict, found.original_sha256, found.causes.toSorted()],
      ["recovered", sha256(body), causes.toSorted()],
      `${n}: ${causes}`,
    );
  }
  assert.equal(existsSync(product.workspace), false);
});

test("an app's digest is explained after each fault, each pair and three together", (t) => {
  const product = new Product(t);
  const explained = (body, app) =>
    diagnose(product, body, body, { app, keys: { KEY: SECRET, OTHER: "another-secret" } });
  for (const [n, { causes, way }] of [...singles, ...combinations].entries()) {
    const body = shopifyBody(n);
    assert.deepEqual(
      explained(body, sign(way(body))).app_digest_causes.toSorted(),
      causes.toSorted(),
      `${n}: ${causes}`,
    );
  }
  const body = shopifyBody(1);
  const hex = (text, key) => createHmac("sha256", key).update(text).digest("hex");
  const digests = [
    [sign(""), ["placeholder"]],
    [sign(String(JSON.parse(body))), ["placeholder"]],
    [sign(body, "another-secret"), ["other_key"]],
    [sign(SECRET, body), ["algorithm"]],
    [btoa(sha256(body)), ["digest_encoding", "algorithm"]],
    [hex(JSON.stringify(JSON.parse(body)), `"${SECRET}"`), ["reserialized", "dirty_key", "digest_encoding"]],
    [
      sign(`${split(Buffer.from(JSON.stringify(JSON.parse(body))))}`, `${SECRET}\n`),
      ["reserialized", "split_character", "dirty_key"],
    ],
    [sign(body), []],
    [sign(body, "a key that is not here"), []],
  ];
  for (const [digest, causes] of digests) assert.deepEqual(explained(body, digest).app_digest_causes, causes, digest);
  const runtimes = explained(Buffer.from('{"a":"\\/"}'), sign('{"a":"/"}')).app.recipes.map(
    ([fault]) => fault.text.split("'")[0],
  );
  assert.deepEqual([...new Set(runtimes)], ["JavaScript", "Python", "PHP", "Ruby", "Rails", "Go", "Java"]);
});

test("lost digits, fractions and empty objects are searched for", (t) => {
  const product = new Product(t);
  const rounded = (body) => JSON.stringify(JSON.parse(body));
  const bodies = [
    ['{"id":820982911946154508}', rounded],
    ['{"id":820982911946154508,"order_id":271878346596884015}', rounded],
    [
      '{"id":1152921504606846977,"admin_graphql_api_id":"gid:\\/\\/a\\/1152921504606846977","b":{"id":1152921504606846978,"admin_graphql_api_id":"gid:\\/\\/a\\/1152921504606846978"}}',
      rounded,
    ],
    ['{"id":1,"score":2.0,"grams":5,"size":{"score":3.0}}', rounded],
    ['{"id":1,"properties":{},"tags":[]}', (body) => body.replace("{}", "[]")],
    ['{"id":1,"note":"家族 🎁"}', (body) => split(Buffer.from(body))],
  ];
  for (const [body, way] of bodies)
    assert.equal(diagnose(product, way(body), body).original_sha256, sha256(body), body);
});

test("a mangled header and a dirty key are named", (t) => {
  const product = new Product(t);
  const body = Array.from({ length: 99 }, (_, n) => shopifyBody(n)).find((one) => /\+.*\//.test(sign(one)));
  const good = Buffer.from(sign(body), "base64");
  for (const mangled of [
    good.toString("hex"),
    good.toString("base64url"),
    encodeURIComponent(sign(body)),
    sign(body).replaceAll("+", " "),
  ]) {
    assert.deepEqual(
      diagnose(product, body, body, { headers: { "X-Shopify-Hmac-Sha256": mangled } }).causes,
      ["digest_encoding"],
      mangled,
    );
  }
  assert.deepEqual(diagnose(product, `${body}\n`, body, { keys: { KEY: ` '${SECRET}'\r` } }).causes, [
    "whitespace",
    "dirty_key",
  ]);
});

test("what cannot be proved is unexplained, with hints and without a computed digest", (t) => {
  const product = new Product(t);
  const body = shopifyBody(1);
  const cut = diagnose(product, body.subarray(0, 50), body, { headers: { "Content-Length": body.length } });
  assert.deepEqual([cut.status, cut.verdict, cut.causes, cut.key], [1, "unexplained", [], null]);
  assert.ok(cut.hints[0].includes(`cut off: 50 bytes are held, against ${body.length} declared`), cut.hints[0]);
  const edited = String(body).replace("null", "true");
  const forged = diagnose(product, edited, body);
  assert.deepEqual(
    [forged.verdict, forged.printed.includes(sign(edited)), forged.printed.includes(SECRET)],
    ["unexplained", false, false],
  );
  assert.match(diagnose(product, body, body, { keys: { KEY: "shpat_0123456789" } }).hints[0], /access token/);
});

test("each byte that differs is shown", (t) => {
  const { differences } = diagnose(new Product(t), '\uFEFF{"a": "x/y"}', '{"a":"x\\/y"}');
  const marked = (side) =>
    differences.excerpts
      .flatMap((excerpt) => excerpt[side])
      .filter((piece) => piece.marked)
      .map((piece) => piece.text);
  assert.deepEqual([differences.count, marked("held"), marked("signed")], [3, ["‹EFBBBF›", "␣"], ["\\"]]);
});

test("a retired key is a finding, and never an acceptance", (t) => {
  const product = keyed(t);
  product.json("key", "retire", "test");
  product.tell(delivery("orders/create", '{"id":1}', 0));
  const [found] = product.json("diagnose", 1);
  assert.deepEqual(
    [found.verdict, found.key, found.causes, found.keepable],
    ["recovered", "test", ["other_key"], false],
  );
  assert.deepEqual(
    [product.run(["diagnose", "1", "--keep"]).status, column(product.cards(), "state")],
    [1, ["isolated"]],
  );
});

test("recovered bytes are kept beside the capture, one by one or in bulk, with sorted keys put back", (t) => {
  const product = keyed(t);
  const sorted = python("json.dumps(json.loads(b), sort_keys=True).encode()");
  const record = (n, way) => ({ ...delivery("orders/create", shopifyBody(n), n), body: String(way(shopifyBody(n))) });
  const captures = product.tell(
    record(1, sorted),
    record(2, DAMAGE.reserialized[0]),
    record(3, () => "{}"),
  );
  assert.match(String(product.run(["diagnose", "1"]).stdout), /keys are sorted/);
  assert.deepEqual(
    [product.json("diagnose", 2, "--keep")[0].kept, product.json("diagnose", 2, "--keep")[0].kept],
    [4, 4],
  );
  const { recovered, already_kept, unexplained } = JSON.parse(product.run(["--json", "recover"]).stdout);
  assert.deepEqual([recovered, already_kept, unexplained], [1, 1, 1]);
  assert.deepEqual(product.cards().slice(0, 3), captures);
  const [kept] = product.json("show", 5);
  assert.deepEqual(
    [kept.state, kept.recovered_from, kept.body_sha256, product.json("show", 1)[0].recovered_as],
    ["processed", 1, sha256(shopifyBody(1)), 5],
  );
});

async function answersRightly(product, program, file) {
  product.env.SHOPIFY_API_SECRET = SECRET;
  const url = `http://127.0.0.1:${await firstLine(product.start(program, [file]))}/webhooks`;
  const good = delivery("orders/create", shopifyBody(1), 0);
  const large = delivery("orders/create", JSON.stringify({ note: "é".repeat(200_000) }), 0);
  const unsigned = { body: good.body, headers: { "Content-Type": "application/json" } };
  const statuses = [];
  for (const request of [
    good,
    large,
    { ...good, body: JSON.stringify(JSON.parse(good.body)) },
    unsigned,
    { ...good, body: "" },
  ]) {
    statuses.push((await fetch(url, { method: "POST", ...request })).status);
  }
  assert.deepEqual(statuses, [200, 200, 401, 401, 401]);
}

test("the fix for Express works", async (t) => {
  const product = new Product(t);
  symlinkSync(join(ROOT, "node_modules"), join(product.home, "node_modules"));
  const app = `import express from "express"; const app = express();\n${product.run(["fix", "express"]).stdout}
    app.use(express.json()); const server = app.listen(0, "127.0.0.1", () => console.log(String(server.address().port)));`;
  await answersRightly(product, process.execPath, product.file("app.mjs", app));
});

const lacksFlask = process.platform !== "linux" && spawnSync(PYTHON, ["-c", "import flask"]).status !== 0;

test("the fix for Flask works", { skip: lacksFlask && "it needs: pip install flask" }, async (t) => {
  const product = new Product(t);
  const app = [
    "import flask, werkzeug.serving",
    "app = flask.Flask(__name__)",
    product.run(["fix", "flask"]).stdout,
    "server = werkzeug.serving.make_server('127.0.0.1', 0, app)",
    "print(server.server_port, flush=True)",
    "server.serve_forever()",
  ];
  await answersRightly(product, PYTHON, product.file("app.py", app.join("\n")));
});
