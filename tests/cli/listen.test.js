import assert from "node:assert/strict";
import { once } from "node:events";
import { connect } from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import { column, delivery, firstLine, keyed, order, until } from "../support/product.js";

const updated = (id, options) => delivery("orders/updated", order(id, `#${id}`, 0, "paid"), 0, options);

test("it listens on loopback, at any path, and a reply tells only its status", async (t) => {
  const product = keyed(t);
  const { url, post, stop } = await product.listen();
  assert.match(url, /^http:\/\/127\.0\.0\.1:\d+\/$/);
  const sent = [
    updated(1),
    { ...updated(2), body: "{}" },
    updated(3, { headers: { "X-Shopify-Topic": "widgets/spin" } }),
  ];
  const replies = [];
  for (const record of sent) replies.push(await post(record, "any/path?token=hush"));
  assert.deepEqual(column(replies, "status"), [200, 401, 200]);
  assert.deepEqual(await Promise.all(replies.map((reply) => reply.text())), ["", "", ""]);
  assert.equal((await fetch(url)).status, 405);
  assert.match(String(product.run(["listen", "--port", new URL(url).port]).stderr), /is in use/);
  assert.deepEqual(await stop(), [0, null]);
  assert.deepEqual(column(product.cards(), "state"), ["processed", "isolated", "isolated"]);
  assert.equal(product.json("show", 1)[0].url, "/any/path?token=…");
});

test("simultaneous copies are handled once", async (t) => {
  const product = keyed(t);
  const { post, stop } = await product.listen();
  await Promise.all(
    Array(20)
      .fill(updated(1))
      .map((record) => post(record)),
  );
  await stop();
  assert.deepEqual(column(product.cards(), "dedup.decision").sort(), [...Array(19).fill("duplicate"), "first"]);
});

test("a body past 16 MiB gets 413 and a card without its bytes", async (t) => {
  const product = keyed(t);
  const { post, stop } = await product.listen();
  const sized = (bytes) => delivery("orders/updated", '{"id":1}'.padEnd(bytes), 0);
  assert.deepEqual([(await post(sized(16 << 20))).status, (await post(sized((16 << 20) + 1))).status], [200, 413]);
  await stop();
  const [, card] = product.cards();
  assert.deepEqual(
    [card.state, card.failure.class, card.body_sha256, card.body_bytes],
    ["isolated", "too_large", null, (16 << 20) + 1],
  );
  assert.equal(product.json("check")[0].ok, true);
});

test("what arrives of a request that is cut off is kept", async (t) => {
  const product = keyed(t);
  const { url } = await product.listen();
  const { headers, body } = updated(1);
  const head = Object.entries({ ...headers, "Content-Length": body.length }).map(
    (header) => `${header.join(": ")}\r\n`,
  );
  connect(new URL(url).port, "127.0.0.1")
    .end(`POST / HTTP/1.1\r\n${head.join("")}\r\n${body.slice(0, 20)}`)
    .resume();
  const [card] = await until(() => product.cards("state:isolated").length > 0 && product.cards(), "its card");
  assert.deepEqual([card.failure.class, card.body_bytes], ["body_mismatch", 20]);
});

test("a write that fails is answered 503, and the listener recovers by itself", async (t) => {
  const product = keyed(t);
  const { post, stop } = await product.listen();
  const other = product.start("sqlite3", [join(product.workspace, "hookproof.db")]);
  other.stdin.write("BEGIN IMMEDIATE; SELECT 'locked';\n");
  await firstLine(other);
  assert.equal((await post(updated(1))).status, 503);
  other.stdin.end();
  await once(other, "exit");
  assert.equal((await post(updated(2))).status, 200);
  await stop();
  assert.ok(column(product.cards(), "label").includes("#2"));
});

test("kill -9 loses nothing that was answered 200", async (t) => {
  const product = keyed(t);
  const answered = new Set();
  for (let round = 0, id = 0; round < 4; round++) {
    const { post, stop } = await product.listen();
    async function send() {
      for (let own = id++; (await post(updated(own))).status === 200; own = id++) answered.add(`#${own}`);
    }
    const senders = Promise.allSettled(Array.from({ length: 8 }, send));
    await until(() => answered.size > (round + 1) * 150, "receipts");
    await stop("SIGKILL");
    await senders;
  }
  await product.listen();
  const kept = new Set(column(product.cards("state:processed"), "label"));
  assert.deepEqual(
    [...answered].filter((label) => !kept.has(label)),
    [],
  );
  assert.equal(product.json("check")[0].ok, true);
});

test("each 200 follows a sync", { skip: process.platform !== "linux" }, async (t) => {
  const product = keyed(t);
  const trace = ["-D", "-f", "-e", "trace=fsync,fdatasync,write,writev,sendto", "-o", join(product.home, "trace")];
  const { post, stop } = await product.listen("strace", ...trace);
  for (let id = 0; id < 10; id++) await post(updated(id));
  await stop();
  const beforeEachReply = String(product.read("trace")).split("HTTP/1.1 200").slice(0, -1);
  assert.deepEqual(
    beforeEachReply.map((calls) => /sync.*= 0/.test(calls)),
    Array(10).fill(true),
  );
});
