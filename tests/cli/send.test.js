import assert from "node:assert/strict";
import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { column, delivery, keyed, Product, until } from "../support/product.js";
import { app, approved, deadLetter, never, range } from "../support/targets.js";

const send = (product, what, target, count, ...more) =>
  product.spawn(
    "batch",
    "send",
    what,
    "--url",
    target.url,
    "--confirm",
    count,
    ...(more.includes("--rate") ? [] : ["--rate", 1000]),
    ...more,
  );
const statuses = (product, batch = 1) => column(product.json("batch", "show", batch)[0].lines, "status");

function ready(t, records) {
  const product = keyed(t);
  product.tell(...records);
  approved(product);
  return product;
}

/** A reviewer who has exported a batch, and an operator elsewhere who has only the folder. */
function handedOff(t, records) {
  const [reviewer, operator] = [ready(t, records), new Product(t)];
  const [{ digest }] = reviewer.json("batch", "export", 1, "--out", join(reviewer.home, "out"));
  const folder = join(operator.home, "batch");
  cpSync(join(reviewer.home, "out"), folder, { recursive: true });
  return { reviewer, operator, folder, digest };
}

test("a send needs the right count, delivers the original bytes once, and enters the ledger", async (t) => {
  const body = '{"id":9007199254740993,"note":"caf\\u00e9 \\/ 😀", "updated_at":"2026-11-30T12:00:00Z"}\n';
  const record = delivery("orders/paid", body, 1, {
    error: "deadlock",
    url: "https://app.test/hooks/paid?shop=north&key=k",
  });
  const [product, target] = [ready(t, [record, record]), await app(t, () => [200, {}, "thanks"])];
  const unconfirmed = await product.spawn("batch", "send", 1, "--url", target.url);
  assert.match(unconfirmed.stderr, new RegExp(`1 delivery of batch 1 to ${target.url}.*--confirm 1`));
  assert.deepEqual([unconfirmed.status, (await send(product, 1, target, 2)).status, target.requests], [1, 1, []]);

  const report = await send(product, 1, target, 1);
  assert.deepEqual([report.status, report.items, report.unresolved], [0, { acknowledged: 1 }, []]);
  const [{ headers, path, body: sent }] = target.requests;
  assert.deepEqual([String(sent), path], [body, "/hooks/paid?shop=north"]);
  for (const [name, value] of Object.entries(record.headers)) assert.equal(headers[name.toLowerCase()], value);
  assert.deepEqual(column(product.cards(), "state"), ["replayed", "replayed"]);
  assert.deepEqual(column(product.json("objects"), "id"), ["9007199254740993"]);
  assert.deepEqual(column(product.json("show", 1)[0].sends, "answer.reply"), ["thanks"]);
  assert.deepEqual([(await send(product, 1, target, 1)).status, target.requests.length], [1, 1]);
  assert.equal(product.json("replay")[0].grounds.ready, undefined);
  assert.ok(product.json("check")[0].ok);
  assert.deepEqual(column(product.json("audit", "batch.sen"), "why"), ["The ERP is back", "The ERP is back"]);
});

test("each class of failure gets its own treatment, and the rest of the batch goes on", async (t) => {
  const product = ready(t, range(7, deadLetter));
  const tries = (id) => target.requests.filter((request) => request.id === id);
  const answers = {
    w2: () => [422, {}, "no such SKU"],
    w3: () => 500,
    w4: () => (tries("w4").length === 1 ? [429, { "Retry-After": "1" }] : 200),
    w5: never,
    w6: () => [302, { Location: "/elsewhere" }],
  };
  const target = await app(t, ({ id }) => (answers[id] ?? (() => 200))());
  const report = await send(product, 1, target, 7, "--tries", 2, "--timeout", 0.5);
  assert.deepEqual(
    range(7, (id) => tries(`w${id}`).length),
    [1, 1, 2, 2, 2, 1, 1],
  );
  assert.ok(tries("w4")[1].at - tries("w4")[0].at >= 1000);
  assert.equal(report.status, 1);
  assert.deepEqual(
    report.unresolved.map(({ delivery, status, reason }) => `${delivery} ${status} ${reason}`),
    [
      "2 failed_again answered 422: no such SKU",
      "3 failed_again answered 500",
      "5 unknown no answer in 0.5 s",
      "6 failed_again answered 302",
    ],
  );
  assert.deepEqual(column(product.json("dead", "list"), "advice.safety").reverse(), [
    "safe",
    "safe",
    "needless",
    "safe",
  ]);

  target.answer = () => 200;
  assert.equal((await send(product, 1, target, 3, "--again", "failed")).acknowledged, 3);
  assert.deepEqual([tries("w5").length, column(product.cards("state:dead_letter"), "id")], [2, [5]]);
  product.json("batch", "release", 1, 5, "--reason", "The app's log has no trace of it");
  assert.equal(product.json("show", 5)[0].advice.safety, "may_repeat");
});

test("a trial that fails stops the send, and a limit sends only so many", async (t) => {
  const [product, target] = [ready(t, range(30, deadLetter)), await app(t, () => 404)];
  assert.match((await send(product, 1, target, 30)).stopped, /None of the first 5/);
  assert.equal(target.requests.length, 5);
  target.answer = () => 200;
  const limited = await send(product, 1, target, 3, "--limit", 3);
  assert.deepEqual([limited.stopped, limited.items], [null, { approved: 22, failed_again: 5, acknowledged: 3 }]);
});

test("an object's events go one at a time in their order, at the pace that was asked for", async (t) => {
  const events = [5, 3, 1, 4, 2].map((second) =>
    deadLetter(1, { second, topic: "orders/updated", name: `w${second}` }),
  );
  const product = ready(t, events);
  let [open, most] = [0, 0];
  const target = await app(t, async ({ id }) => {
    most = Math.max(most, ++open);
    await new Promise((resolve) => setTimeout(resolve, 30));
    open -= 1;
    return id === "w2" && target.requests.length === 2 ? 503 : 200;
  });
  assert.equal((await send(product, 1, target, 5, "--per-shop", 8)).status, 0);
  assert.deepEqual([target.ids(), most], [["w1", "w2", "w2", "w3", "w4", "w5"], 1]);
  assert.ok(product.json("check")[0].ok);

  product.tell(...range(6, (id) => deadLetter(10 + id)));
  const started = performance.now();
  await send(product, approved(product), target, 6, "--rate", 5);
  assert.ok(target.requests.at(-1).at - started >= 950);
});

test("a shop that hangs or fails delays no other", async (t) => {
  const shops = ["hangs", "fails", "works"];
  const product = ready(
    t,
    range(90, (id) => deadLetter(id, { shop: shops[Math.floor((id - 1) / 30)] })),
  );
  const target = await app(t, ({ shop }) => ({ hangs: never, fails: () => 422, works: () => 200 })[shop]());
  const sending = send(product, 1, target, 90, "--timeout", 300);
  const from = (shop) => target.requests.filter((request) => request.shop === shop).length;
  await until(() => from("works") === 30, "the working shop to finish");
  assert.equal(from("hangs"), 2);
  assert.ok(from("fails") <= 11, `${from("fails")} were tried`);
  sending.child.kill("SIGKILL");
});

test("when the target goes down, most stay unsent, and a second send finishes without a repeat", async (t) => {
  const product = ready(t, range(40, deadLetter));
  const target = await app(t, () => {
    if (target.requests.length === 8) setImmediate(target.down);
    return [200, { Connection: "close" }];
  });
  const report = await send(product, 1, target, 40, "--tries", 2, "--per-shop", 1, "--rate", 50);
  assert.deepEqual([report.status, report.items], [1, { acknowledged: 8, failed_again: 10, approved: 22 }]);
  assert.match(report.stopped, /10 in a row failed for north/);
  await target.up();
  assert.equal((await send(product, 1, target, 32, "--again", "failed")).status, 0);
  assert.deepEqual(target.ids().sort(), range(40, (id) => `w${id}`).sort());
});

for (const place of ["workspace", "folder"]) {
  test(`after kill -9, a send from a ${place} repeats nothing, and shows what is unknown`, async (t) => {
    const records = range(20, deadLetter);
    const {
      operator,
      folder = 1,
      reviewer,
    } = place === "folder" ? handedOff(t, records) : { operator: ready(t, records) };
    const target = await app(t, ({ id }) => (id === "w9" ? never() : 200));
    const first = send(operator, folder, target, 20, "--per-shop", 1);
    await until(() => target.ids().includes("w9"), "the ninth");
    assert.match((await send(operator, folder, target, 20)).stderr, /being sent/);
    first.child.kill("SIGKILL");
    await first;
    target.answer = () => 200;
    const second = await send(operator, folder, target, 11);
    assert.deepEqual([second.status, second.items], [1, { acknowledged: 19, unknown: 1 }]);
    assert.deepEqual(target.ids().sort(), range(20, (id) => `w${id}`).sort());
    reviewer?.json("batch", "results", folder);
    assert.deepEqual(statuses(reviewer ?? operator).slice(7, 10), ["acknowledged", "unknown", "acknowledged"]);
    assert.equal((await send(operator, folder, target, 1, "--again", "unknown")).status, 0);
  });
}

test("an approval lapses for a refund that comes before the send, or in the middle of it", async (t) => {
  const product = ready(t, range(5, deadLetter));
  const refund = (id) => product.tell(delivery("refunds/create", `{"id":9${id},"order_id":${id}}`, 60));
  refund(2);
  product.json("dead", "resolve", 5, "--reason", "Shipped by hand");
  const target = await app(t, ({ id }) => {
    if (id === "w1") refund(3);
    return 200;
  });
  const report = await send(product, 1, target, 3, "--per-shop", 1);
  assert.deepEqual([target.ids(), report.items], [["w1", "w4"], { acknowledged: 2, lapsed: 3 }]);
});

test("an operator with only the folder verifies and sends it, and the results import back once", async (t) => {
  const { reviewer, operator, folder, digest } = handedOff(t, range(3, deadLetter));
  const [verified] = operator.json("batch", "verify", folder, "--digest", digest.slice(0, 12));
  assert.deepEqual(
    [verified.digest, verified.approval.reason, verified.age_seconds < 600],
    [digest, "The ERP is back", true],
  );
  const target = await app(t, ({ id }) => (id === "w2" ? 422 : 200));
  assert.match((await send(reviewer, 1, target, 3)).stderr, /Send that folder/);
  assert.match((await send(operator, folder, target, 3, "--max-age", 0)).stderr, /approval has lapsed/);
  const { results } = await send(operator, folder, target, 3);
  assert.equal(existsSync(operator.workspace), false);

  assert.deepEqual(
    [6, 0].map(() => reviewer.json("batch", "results", results)[0].new),
    [6, 0],
  );
  assert.deepEqual(statuses(reviewer), ["acknowledged", "failed_again", "acknowledged"]);
  assert.deepEqual(column(reviewer.cards(), "state"), ["replayed", "dead_letter", "replayed"]);
  assert.equal(reviewer.json("replay", "state:dead_letter")[0].grounds.ready, 1);
  const mangled = reviewer.file("mangled.jsonl", String(readFileSync(results)).replace('"key"', '"name"'));
  assert.match(String(reviewer.run(["batch", "results", mangled]).stderr), /Line 1 .* missing field `key`/);
  const other = handedOff(t, range(3, deadLetter)).reviewer;
  assert.match(String(other.run(["batch", "results", results]).stderr), /not of a batch that this workspace exported/);
});

test("a tampered export is named and not sent, but one that Windows has saved is the same", async (t) => {
  const { operator, folder, digest } = handedOff(t, range(3, deadLetter));
  const target = await app(t);
  const [records, manifest] = ["deliveries.jsonl", "manifest.json"].map((name) => join(folder, name));
  const originals = [records, manifest].map((file) => [file, readFileSync(file, "utf8")]);
  const body = JSON.parse(originals[0][1].split("\n")[1]).body_base64;
  const cases = [
    [records, (text) => text.replace(body, btoa(atob(body).replace("paid", "paiD"))), /record 2, delivery 2: its body/],
    [records, (text) => text.replace("north.my", "south.my"), /record 1, delivery 1: its headers/],
    [records, (text) => text + text.split("\n")[0], /has 4 records/],
    [records, (text) => text.split("\n").slice(0, 2).join("\n"), /has 2 records/],
    [manifest, (text) => text.replace("The ERP is back", "Anything"), /digest is not the one/],
  ];
  for (const [file, change, fault] of cases) {
    writeFileSync(file, change(readFileSync(file, "utf8")));
    const { status, faults } = await operator.spawn("batch", "verify", folder, "--digest", digest);
    assert.match(faults.join(), fault);
    assert.deepEqual(
      [status, (await send(operator, folder, target, 3, "--digest", digest)).status, target.requests],
      [1, 1, []],
    );
    for (const [original, text] of originals) writeFileSync(original, text);
  }
  for (const [file, text] of originals) writeFileSync(file, `\ufeff${text.replaceAll("\n", "\r\n")}\r\n`);
  assert.equal((await send(operator, folder, target, 3, "--digest", digest)).status, 0);
});

test("a folder that is sent beside its own workspace heeds what the workspace knows", async (t) => {
  const [product, target] = [ready(t, range(5, deadLetter)), await app(t)];
  const [first, second] = ["first", "second"].map((name) => join(product.home, name));
  product.json("batch", "export", 1, "--out", first);
  product.tell(delivery("refunds/create", '{"id":9,"order_id":1}', 60));
  product.json("batch", "release", 1, 2, "--reason", "For another batch");
  assert.deepEqual((await send(product, first, target, 1, "--limit", 1)).items, {
    lapsed: 2,
    acknowledged: 1,
    approved: 2,
  });
  assert.equal(product.json("batch", "export", 1, "--out", second, "--again")[0].exported, 2);
  await send(product, second, target, 2);
  assert.equal((await send(product, first, target, 2)).deliveries, 0);
  assert.deepEqual(target.ids().sort(), ["w3", "w4", "w5"]);
});

test("a long Retry-After stops its shop, and a reply's echo of credentials is not kept", async (t) => {
  const product = ready(t, range(9, deadLetter));
  const echo = ({ path, headers }) =>
    JSON.stringify({ path, authorization: headers.authorization, password: "hunter2" });
  const target = await app(t, (request) =>
    request.id === "w1" ? 200 : [429, { "Retry-After": "7200" }, echo(request)],
  );
  const report = await send(
    product,
    1,
    { url: `${target.url.replace("//", "//op:a-password@")}/h?k=a-url-key` },
    9,
    "--per-shop",
    1,
  );
  assert.deepEqual(report.items, { acknowledged: 1, failed_again: 1, approved: 7 });
  assert.equal(report.unresolved[0].reason, 'answered 429: {"path":"/h?k=…","authorization":"…","password":"…"}');
});
