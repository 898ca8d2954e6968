import assert from "node:assert/strict";
import { test } from "node:test";
import { column, keyed, until } from "../support/product.js";
import { app, approved, deadLetter, never, range } from "../support/targets.js";

const forged = (record) => ({ ...record, headers: { ...record.headers, "X-Shopify-Hmac-Sha256": "AAAA" } });
const idle = (product) =>
  until(() => product.json("forward", "status")[0].backlogs.length === 0, "the outbox to empty");

test("verified deliveries are forwarded, stale ones too, and a copy only until it is acknowledged", async (t) => {
  const product = keyed(t);
  const target = await app(t, ({ id }) => (id === "w2" && target.requests.length === 3 ? [400, {}, "bad"] : 200));
  // The ledger has seen w1, which the target has not.
  product.tell(deadLetter(1, { error: null }), deadLetter(9, { error: null }));
  const { post } = await product.listenWith(["--forward", target.url]);
  const stale = deadLetter(1, { second: 0, name: "older" });
  const unknown = deadLetter(3, { topic: "widgets/made" });
  for (const record of [deadLetter(1), deadLetter(1), stale, deadLetter(2), forged(deadLetter(4)), unknown]) {
    await post(record, "hooks/orders");
    await idle(product);
  }
  assert.deepEqual(target.ids(), ["w1", "older", "w2", "w3"]);
  assert.deepEqual([target.requests[0].path, String(target.requests[0].body)], ["/hooks/orders", deadLetter(1).body]);
  const [failed] = product.cards("state:dead_letter");
  assert.deepEqual([failed.reason, failed.failure.class], ["answered 400: bad", "rejected"]);
  await post(deadLetter(2));
  await idle(product);
  assert.deepEqual([target.ids().at(-1), product.json("show", failed.id)[0].state], ["w2", "replayed"]);

  product.json("rule", "set", product.file("rule.toml", '[[rule]]\ntopics = ["widgets/made"]\nkind = "fact"'));
  await idle(product);
  assert.equal(target.requests.length, 5);
  assert.ok(product.json("check")[0].ok);
});

test("a failing app is retried after Shopify has its answer, and what never gets through can be batched", async (t) => {
  const product = keyed(t);
  const target = await app(t, ({ id }) =>
    id === "w2" || target.ids().filter((one) => one === id).length < 3 ? 503 : 200,
  );
  const { post } = await product.listenWith(["--forward", target.url, "--tries", 3]);
  for (const id of [1, 2]) assert.equal((await post(deadLetter(id))).status, 200);
  await idle(product);
  const [first, second] = [1, 2].map((id) => product.json("show", id)[0]);
  assert.deepEqual(column(first.sends, "answer.status"), [503, 503, 200]);
  assert.deepEqual(column(first.history, "state").slice(-3), ["processed", "retrying", "processed"]);
  assert.deepEqual(
    [first.failure, second.state, second.reason, second.advice.safety],
    [null, "dead_letter", "answered 503, 3 attempts", "safe"],
  );
  target.answer = () => 200;
  assert.equal(
    (await product.spawn("batch", "send", approved(product), "--url", target.url, "--confirm", 1)).status,
    0,
  );
  assert.deepEqual(column(product.cards(), "state"), ["processed", "replayed"]);
});

test("the outbox outlives kill -9, and a hanging shop holds up only itself", async (t) => {
  const product = keyed(t);
  const target = await app(t, ({ shop }) => (shop === "slow" ? never() : 200));
  const first = await product.listenWith(["--forward", target.url, "--per-shop", 2, "--timeout", 300]);
  for (const record of range(10, (id) => deadLetter(id, { shop: id <= 5 ? "slow" : "quick" })))
    await first.post(record);
  await until(() => product.json("forward", "status")[0].backlogs[0].waiting === 5, "the quick shop");
  assert.equal(target.requests.length, 7);
  await first.stop("SIGKILL");
  target.answer = () => 200;
  await product.listenWith(["--forward", target.url]);
  await idle(product);
  assert.deepEqual(
    target.ids().slice(7).sort(),
    range(5, (id) => `w${id}`),
  );
});

test("a paused topic or shop waits while receipt goes on", async (t) => {
  const [product, target] = [keyed(t), await app(t)];
  product.json("forward", "pause", "--topic", "orders/u*", "--shop", "south");
  const { post, stop } = await product.listenWith(["--forward", target.url]);
  for (const record of [deadLetter(1, { topic: "orders/updated" }), deadLetter(2, { shop: "south" }), deadLetter(3)]) {
    assert.equal((await post(record)).status, 200);
  }
  await until(() => target.requests.length === 1, "the one that is not paused");
  product.json("forward", "resume", "--topic", "orders/u*");
  await until(() => target.requests.length === 2, "the topic");
  assert.equal(product.run(["forward", "abandon", "--reason", "x"]).status, 1);
  await stop();
  assert.deepEqual(product.json("forward", "abandon", "--reason", "The app is retired"), [{ abandoned: 1 }]);
  assert.deepEqual([target.ids(), column(product.cards("state:dead_letter"), "webhook_id")], [["w3", "w1"], ["w2"]]);
});

test("pass-through sends everything once, and sets the app's reply beside the verdict", async (t) => {
  const [product, target] = [keyed(t), await app(t, ({ id }) => ({ w1: 401, w2: 200 })[id] ?? 500)];
  const { post } = await product.listenWith(["--forward", target.url, "--pass-through"]);
  for (const record of [deadLetter(1), deadLetter(1), forged(deadLetter(2)), deadLetter(3)]) await post(record);
  await idle(product);
  assert.deepEqual(target.ids().sort(), ["w1", "w1", "w2", "w3"]);
  assert.deepEqual(column(product.cards(), "state"), ["processed", "skipped", "isolated", "processed"]);
  assert.deepEqual(
    [1, 3, 4].map((id) => product.json("show", id)[0].sends[0].disagreement),
    ["Your app refused a correctly signed delivery.", "Your app accepted a delivery that no key signed.", null],
  );
});

test("a target that is not loopback needs consent", (t) => {
  const product = keyed(t);
  for (const url of ["https://app.invalid/hooks", "http://127.0.0.1.invalid/", "http://localhost@app.invalid/"]) {
    const { status, stderr } = product.run(["listen", "--port", "0", "--forward", url]);
    assert.deepEqual([status, /not on this computer/.test(stderr)], [1, true], url);
  }
});

test("what waits for one target is left alone by pass-through, and by another target", async (t) => {
  const [product, target] = [keyed(t), await app(t)];
  const url = `${target.url}/h?app=one`;
  product.json("forward", "pause", "--topic", "*/Paid");
  const paused = await product.listenWith(["--forward", url]);
  await paused.post(deadLetter(1));
  await paused.stop();
  product.json("forward", "resume", "--topic", "*/paid");
  for (const options of [[url, "--pass-through"], [url.replace("one", "two")]]) {
    await (await product.listenWith(["--forward", ...options])).stop();
  }
  assert.deepEqual([target.requests, product.json("forward", "status")[0].backlogs[0].waiting], [[], 1]);
});
