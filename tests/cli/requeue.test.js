import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { BINARIES, column, delivery, jsonLines, keyed, order } from "../support/product.js";

const failed = { error: "deadlock detected" };
const change = (topic, id, second, status, options, more) =>
  delivery(topic, order(id, `#${id}`, second, status, more), second, options);
const paid = (id, second, options = failed) => change("orders/paid", id, second, "paid", options);
const refund = (id, second, options) => delivery("refunds/create", `{"id":9${id},"order_id":${id}}`, second, options);

function draft(product, query = "state:dead_letter") {
  return product.json("batch", "create", product.json("replay", query)[0].run)[0].batch;
}

const standings = (product, batch) =>
  product.json("batch", "show", batch)[0].lines.map((line) => `${line.status} ${line.ground}`);
const approve = (product, batch) => product.json("batch", "approve", batch, "--reason", "The ERP is back");
const exportTo = (product, batch, name, ...more) =>
  product.run(["batch", "export", String(batch), "--out", join(product.home, name), ...more]);

test("a replay shows changes digit for digit, moves nothing, and repeats exactly", (t) => {
  const records = [
    change("orders/create", 1, 0, "pending", {}, ',"n":9007199254740992'),
    change("orders/paid", 1, 5, "paid", failed, ',"n":9007199254740993'),
  ];
  const [product, twin] = [keyed(t), keyed(t)];
  const before = [product.tell(...records), product.json("objects")];
  twin.tell(...records.toReversed());
  const [[run], [same]] = [product, twin].map((one) => one.json("replay", "state:dead_letter"));
  assert.deepEqual([product.cards(), product.json("objects")], before);
  assert.deepEqual([run.input_digest, run.output_digest], [same.input_digest, same.output_digest]);
  const printed = String(product.run(["--json", "run", "show", "1"]).stdout);
  assert.ok(
    printed.includes('{"path":"n","kind":"changed","before":9007199254740992,"after":9007199254740993}'),
    printed,
  );
  assert.deepEqual(
    JSON.parse(printed).effects.map(({ name, status }) => `${name} ${status}`),
    ["fulfil owed", "notify owed"],
  );

  product.tell(change("orders/updated", 1, 9, "paid"));
  const [later] = product.json("replay", "state:dead_letter");
  assert.deepEqual([later.input_digest === run.input_digest, later.output_digest === run.output_digest], [true, false]);
  const compared = product.run(["--json", "run", "compare", "1", "2"]);
  assert.deepEqual(
    [compared.status, JSON.parse(compared.stdout).differences[0].aspects],
    [1, ["version decision", "baseline", "standing"]],
  );
  assert.match(product.json("run", "show", 2)[0].reason, /still owed/);
});

test("from import to export, no socket is opened", { skip: process.platform !== "linux" }, (t) => {
  const product = keyed(t);
  const commands = [
    ["import", product.archive("a.jsonl", [paid(1, 0)])],
    ["replay"],
    ["batch", "create", "1"],
    ["batch", "approve", "1", "--reason", "x"],
    ["batch", "export", "1", "--out", join(product.home, "out")],
  ];
  for (const command of commands) {
    const { status, stderr } = spawnSync(
      "strace",
      ["-f", "-e", "trace=socket,connect,execve", join(BINARIES, "hookproof"), ...command],
      { env: product.env, encoding: "utf8" },
    );
    assert.deepEqual([status, stderr.includes("execve("), stderr.includes("AF_INET")], [0, true, false], command[0]);
  }
});

test("a payment is held when any verified delivery shows a refund, a cancellation or a delete", (t) => {
  const product = keyed(t);
  const forged = refund(6, 9, { headers: { "X-Shopify-Hmac-Sha256": "AAAA" } });
  product.tell(
    ...[1, 2, 3, 4, 5, 6].map((id) => paid(id, id)),
    refund(1, 9),
    refund(2, 9, failed),
    change("orders/updated", 3, 9, "refunded", failed),
    change("orders/updated", 4, 9, "paid", failed, ',"cancelled_at":"2026-11-30T12:00:09Z"'),
    delivery("orders/delete", '{"id":5}', 9, failed),
    forged,
  );
  assert.deepEqual(standings(product, draft(product, "topic:orders/paid")), [
    ...Array(5).fill("held precondition"),
    "ready ready",
  ]);
});

test("nothing is batched twice: not a copy, a double subscription, a finished event or an exported item", (t) => {
  const product = keyed(t);
  const copied = paid(1, 0);
  const event = { ...failed, headers: { "X-Shopify-Event-Id": "event" } };
  product.tell(
    copied,
    copied,
    paid(1, 1),
    change("orders/updated", 2, 2, "paid", event),
    change("orders/updated", 2, 2, "paid", event),
    paid(3, 4),
    paid(3, 4, { outcome: "succeeded" }),
  );
  const [first, second] = [draft(product), draft(product)];
  assert.deepEqual(standings(product, first), [
    "ready ready",
    "left_out taken",
    "left_out taken",
    "ready ready",
    "left_out taken",
    "left_out succeeded",
  ]);
  approve(product, first);
  assert.equal(product.run(["batch", "approve", String(second), "--reason", "too"]).status, 1);
  assert.deepEqual([exportTo(product, first, "a").status, exportTo(product, first, "b").status], [0, 1]);
  assert.equal(product.json("replay", "state:dead_letter")[0].grounds.ready, undefined);
  product.json("batch", "release", first, 1, "--reason", "The import job rejected it");
  assert.equal(product.json("replay", "state:dead_letter")[0].grounds.ready, 1);
});

test("an approval lapses for an object that moves, an order that is refunded and an event that succeeds", (t) => {
  const product = keyed(t);
  const succeeding = paid(3, 3);
  product.tell(paid(1, 1), paid(2, 2), succeeding, paid(4, 4));
  const batch = draft(product);
  approve(product, batch);
  product.tell(change("orders/updated", 1, 9, "paid"), refund(2, 9, failed), {
    ...succeeding,
    error: null,
    outcome: "succeeded",
  });
  assert.equal(exportTo(product, batch, "out").status, 0);
  assert.deepEqual(standings(product, batch), [
    "lapsed moved",
    "lapsed precondition",
    "lapsed succeeded",
    "handed_off ready",
  ]);
  assert.deepEqual(column(jsonLines(product.read("out", "unresolved.jsonl")), "delivery"), [1, 2, 3]);
});

test("a held item joins only with a reason, which covers only what the person saw", (t) => {
  const product = keyed(t);
  product.tell(paid(1, 0), change("orders/updated", 1, 5, "paid"), delivery("app/uninstalled", "{}", 6, failed));
  const batch = draft(product);
  assert.deepEqual(standings(product, batch), ["held stale", "held destructive"]);
  assert.equal(product.run(["batch", "include", String(batch), "1", "--reason", " "]).status, 2);
  for (const id of [1, 3]) product.json("batch", "include", batch, id, "--reason", "Checked in the admin");
  product.tell(refund(1, 9, failed));
  assert.equal(approve(product, batch)[0].approval.overruled, 1);
  assert.deepEqual(standings(product, batch), ["held precondition", "approved destructive"]);
});

test("an export has the original bytes and headers, in trigger order, under a manifest", (t) => {
  const product = keyed(t);
  const [late, early] = [
    paid(1, 9, { ref: "late", error: "ETIMEDOUT" }),
    paid(2, 1, { ref: "early", ...failed, received_at: "2026-12-01T00:00:00Z" }),
  ];
  product.json("config", "--name", "Support desk");
  product.tell(late, early);
  const batch = draft(product);
  assert.deepEqual([exportTo(product, batch, "out").status, existsSync(join(product.home, "out"))], [1, false]);
  approve(product, batch);
  assert.equal(exportTo(product, batch, "out").status, 0);
  const file = product.read("out", "deliveries.jsonl");
  assert.deepEqual(
    jsonLines(file).map((record) => [record.ref, record.headers, String(Buffer.from(record.body_base64, "base64"))]),
    [early, late].map((record) => [record.ref, Object.entries(record.headers), record.body]),
  );
  const { approval, deliveries_sha256 } = JSON.parse(product.read("out", "manifest.json"));
  assert.equal(deliveries_sha256, createHash("sha256").update(file).digest("hex"));
  assert.deepEqual(
    [approval.by, approval.reason, approval.may_have_run, approval.state_unknown],
    ["Support desk", "The ERP is back", 1, 2],
  );
  assert.deepEqual(
    [exportTo(product, batch, "out", "--again").status, exportTo(product, batch, "other", "--again").status],
    [2, 0],
  );
  assert.deepEqual(column(product.json("audit"), "action").slice(0, 3), [
    "batch.export",
    "batch.export",
    "batch.approve",
  ]);
});

test("a refund is seen behind a slimmer update, without a webhook id, in a transaction and in an event", (t) => {
  const product = keyed(t);
  const event = JSON.stringify({
    query_variables: { orderId: "gid://shopify/Order/4" },
    data: { order: { displayFinancialStatus: "REFUNDED" } },
  });
  product.tell(
    ...[1, 2, 3, 4, 5].map((id) => paid(id, id)),
    change("orders/updated", 1, 8, "refunded", failed),
    delivery("orders/updated", '{"id":1,"updated_at":"2026-11-30T12:00:09Z"}', 9, failed),
    refund(2, 9, { headers: { "X-Shopify-Webhook-Id": null } }),
    delivery("order_transactions/create", '{"id":1,"order_id":3,"kind":"refund","status":"success"}', 9),
    delivery("Order", event, 9, { headers: { "Shopify-Action": "update" } }),
    delivery("order_transactions/create", '{"id":2,"order_id":5,"kind":"sale","status":"success"}', 9),
  );
  assert.deepEqual(standings(product, draft(product, "topic:orders/paid")), [
    ...Array(4).fill("held precondition"),
    "ready ready",
  ]);
});

test("nothing is exported while a refund could be waiting for its key", (t) => {
  const product = keyed(t);
  product.tell(paid(1, 0));
  approve(product, draft(product));
  product.env.TEST_SECRET = "";
  product.tell(refund(1, 9));
  assert.match(String(exportTo(product, 1, "out").stderr), /Key “test” cannot be read/);
});

test("a batch goes by the rule that its replay used", (t) => {
  const product = keyed(t);
  const wrong = '[[rule]]\ntopics = ["orders/paid"]\nkind = "snapshot"\nobject = "order"\nidentity = ["uuid"]';
  product.json("rule", "set", product.file("wrong.toml", wrong));
  product.tell(paid(1, 0), refund(1, 9), paid(2, 1), paid(3, 2, {}));
  product.json("rule", "reset", "orders/paid");
  assert.deepEqual(column(product.cards("topic:orders/paid"), "state"), ["dead_letter", "dead_letter", "processed"]);
  const batch = draft(product);
  assert.deepEqual(standings(product, batch), ["held precondition", "ready ready"]);
  product.json("rule", "set", product.file("other.toml", wrong.replace("uuid", "id")));
  assert.equal(standings(product, batch)[1], "left_out moved");
});

test("an older version is held behind a newer one that was exported, until that fails again", (t) => {
  const product = keyed(t);
  const newer = change("orders/updated", 1, 5, "paid", failed);
  product.tell(change("orders/updated", 1, 0, "pending", failed), newer);
  approve(product, draft(product, "delivery:2"));
  exportTo(product, 1, "out");
  assert.deepEqual(standings(product, draft(product)), ["held stale", "left_out taken"]);
  product.tell({ ...newer, received_at: new Date().toISOString() });
  assert.deepEqual(standings(product, draft(product, "delivery:1,2")), ["ready ready", "ready ready"]);
  assert.deepEqual(standings(product, 1), ["failed_again ready"]);
});

test("an order with a long history is judged as one with a short one, for each topic and against other batches", (t) => {
  const grounds = (history) => {
    const product = keyed(t);
    const told = (topic, second, status, more) => delivery(topic, order(1, "#1", second, status), second, more);
    const failed = (ref, ...rest) => told(...rest, { ref, error: "deadlock detected" });
    product.tell(
      ...Array.from({ length: history }, (_, second) => told("orders/updated", second, "pending")),
      told("orders/create", 100, "pending", { outcome: "succeeded" }),
      failed("created", "orders/create", 101, "pending"),
      failed("older", "orders/updated", 102, "pending"),
      failed("paid", "orders/paid", 103, "paid"),
      failed("paid-again", "orders/paid", 104, "paid"),
    );
    const [{ batch }] = product.json("batch", "create", product.json("replay", "ref:paid")[0].run);
    product.json("batch", "approve", batch, "--reason", "The ERP is back");
    const lines = product.json("run", "show", product.json("replay", "state:dead_letter")[0].run);
    return lines.map(({ ref, standing, effects }) => [ref, standing, effects[0]?.status].join(" ").trim());
  };
  const expected = ["created left_out done", "older held", "paid left_out owed", "paid-again left_out owed"];
  assert.deepEqual([grounds(2), grounds(80)], [expected, expected]);
});
