// What goes wrong on a real computer. Kills during receipt and import, and a flipped byte, are beside those features.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { Agent, request } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import { BINARIES, column, delivery, firstLine, jsonLines, keyed, order, Product, until } from "../support/product.js";
import { deadLetter, range } from "../support/targets.js";

const HOOKPROOF = join(BINARIES, "hookproof");
const LINUX = { skip: process.platform !== "linux" };
const updated = (id, more = "") => delivery("orders/updated", order(id, `#${id}`, 0, "paid", more), 0);
const count = (product, ...query) => product.json("list", "--count", "--", ...query)[0].count;

test("kill -9 during a replay leaves no run, and the next one gives the same digests", async (t) => {
  const product = keyed(t);
  product.json("import", product.archive("failed.jsonl", range(20_000, deadLetter)));
  const [whole] = product.json("replay", "state:dead_letter");
  const items = () => Number(product.sql("SELECT count(*) FROM run_item").stdout);
  const killed = product.spawn("replay", "state:dead_letter");
  await until(() => items() > 20_000, "the replay to be under way");
  killed.child.kill("SIGKILL");
  assert.equal((await killed).status, null);
  assert.deepEqual(column(product.json("run", "list"), "run"), [whole.run]);
  const [again] = product.json("replay", "state:dead_letter");
  assert.deepEqual([again.input_digest, again.output_digest], [whole.input_digest, whole.output_digest]);
  assert.equal(items(), 40_000);
  assert.equal(product.json("check")[0].ok, true);
});

test("kill -9 at any write of a migration leaves a workspace that the next command finishes", LINUX, (t) => {
  const product = new Product(t);
  const schema = () => product.sql(".schema").stdout;
  product.json("list");
  const whole = schema();
  let kills = 0;
  for (const call of ["fsync", "pwrite64"]) {
    for (let nth = 1; ; nth += call === "fsync" ? 1 : 13) {
      rmSync(product.workspace, { recursive: true });
      const inject = ["-f", "-o", "/dev/null", "-e", `inject=${call}:signal=KILL:when=${nth}`];
      if (spawnSync("strace", [...inject, HOOKPROOF, "list"], { env: product.env }).status === 0) break;
      kills++;
      assert.equal(product.json("check")[0].ok, true, `${call} ${nth}`);
      assert.equal(schema(), whole);
    }
  }
  assert.ok(kills > 10, `${kills} kills`);
});

const MOUNTS = { skip: spawnSync("unshare", ["-rm", "true"]).status !== 0 && "this user cannot mount a small disk" };

test("on a full disk the listener answers 503 and says why, and it recovers once there is room", MOUNTS, async (t) => {
  const product = new Product(t);
  mkdirSync(product.workspace);
  const mount = 'mount -t tmpfs -o size=12m none "$0" && echo mounted && exec cat';
  const disk = product.start("unshare", ["-rm", "sh", "-c", mount, product.workspace]);
  await firstLine(disk);
  const inside = ["nsenter", "-t", String(disk.pid), "-U", "-m", "--preserve-credentials"];
  product.wrapper = inside;
  product.addKey();
  const filler = join(`/proc/${disk.pid}/root`, product.workspace, "filler");
  const { post, stop, warnings } = await product.listen(...inside);
  const bulky = (id) => updated(id, `,"note":"${randomBytes(100_000).toString("hex")}"`);
  assert.equal((await post(bulky(1))).status, 200);
  await until(() => count(product, "state:processed") === 1, "the first to be judged");

  assert.throws(() => writeFileSync(filler, Buffer.alloc(16 << 20)), { code: "ENOSPC" });
  assert.deepEqual([(await post(bulky(2))).status, (await post(bulky(3))).status], [503, 503]);
  await until(() => /disk is full.*answered 503/.test(warnings()), "the alarm");
  const archive = product.archive("more.jsonl", [bulky(4)]);
  const refused = product.run(["import", archive]);
  assert.equal(refused.status, 2);
  assert.match(String(refused.stderr), /disk is full/);

  rmSync(filler);
  assert.equal((await post(bulky(2))).status, 200);
  await until(() => warnings().includes("being stored again"), "the all-clear");
  product.json("import", archive);
  assert.deepEqual(await stop(), [0, null]);
  assert.deepEqual(column(product.cards("state:processed"), "label"), ["#1", "#2", "#4"]);
  assert.equal(product.json("check")[0].ok, true);
});

test("clients that stall, at any point and in any number, keep no delivery waiting and are dropped", async (t) => {
  const product = keyed(t);
  const { url, post } = await product.listen();
  const beginnings = ["", "POST / HT", "POST / HTTP/1.1\r\nX-A: b", "POST / HTTP/1.1\r\nContent-Length: 900\r\n\r\n{"];
  let closed = 0;
  for (let n = 0; n < 700; n++) {
    const socket = connect(new URL(url).port, "127.0.0.1").resume();
    socket.on("error", () => {}).on("close", () => closed++);
    t.after(() => socket.destroy());
    await once(socket, "connect");
    socket.write(beginnings[n % beginnings.length]);
  }
  assert.equal((await post(updated(1))).status, 200);
  await until(() => closed >= 700 - 512, "the oldest to be closed", 5);
  assert.ok(closed < 700, "the delivery did not wait for the rest to go");
  await until(() => closed === 700, "the rest to be dropped");
  assert.equal(count(product, "state:processed"), 1);
});

test("a flood of unsigned requests stops at its quota, and signed ones are kept all through it", async (t) => {
  const product = keyed(t);
  const first = await product.listen();
  const agent = new Agent({ keepAlive: true });
  t.after(() => agent.destroy());
  const unsigned = (url) =>
    new Promise((resolve, reject) => {
      const sending = request(url, { method: "POST", agent }, (reply) => resolve(reply.resume().statusCode));
      sending.on("error", reject).end("junk");
    });
  let [left, signed] = [21_000, 0];
  const flood = range(64, async () => {
    while (left-- > 0) assert.equal(await unsigned(first.url), 401);
  });
  while (left > 0) assert.equal((await first.post(updated(++signed))).status, 200);
  await Promise.all(flood);
  assert.equal((await first.post(updated(++signed))).status, 200);
  await until(() => first.warnings().includes("filled their quota of 20,000 requests"), "the warning");
  await first.stop();
  assert.deepEqual([count(product, "-sig:valid"), count(product, "state:processed")], [20_000, signed]);
  assert.ok(column(jsonLines(product.run(["--json", "health"]).stdout)[0].alerts, "id").includes("quota"));

  const second = await product.listen();
  await unsigned(second.url);
  assert.equal(count(product, "-sig:valid"), 20_000);
  assert.deepEqual(product.json("clear-unverified", "--reason", "A scanner"), [{ cleared: 20_000 }]);
  await until(async () => (await unsigned(second.url)) && count(product, "-sig:valid") > 20_000, "room again");
});

test("large unsigned bodies stop at the quota's bytes", async (t) => {
  const product = keyed(t);
  const { post, stop } = await product.listen();
  const body = randomBytes(15 << 20);
  for (let n = 0; n < 20; n++) assert.equal((await post({ body })).status, 401);
  assert.equal((await post(updated(1))).status, 200);
  await stop();
  assert.deepEqual([count(product, "-sig:valid"), count(product, "sig:valid")], [Math.ceil(256 / 15), 1]);
});

test("a rebuild gives back the ledger, the index and the queue, and keeps what people decided", async (t) => {
  const product = new Product(t);
  product.json("demo");
  const [dead] = product.cards("state:dead_letter");
  product.json("dead", "resolve", dead.id, "--reason", "Refunded by hand");
  const views = () => [
    product.cards(),
    product.json("objects").map(JSON.stringify).sort(),
    product.cards(`id:${dead.webhook_id}`),
    product.json("timeline", dead.id),
    product.json("replay")[0].output_digest,
  ];
  const before = views();
  product.sql("DELETE FROM seen; DELETE FROM object; DELETE FROM about; DELETE FROM term");
  assert.equal(product.run(["check"]).status, 1);
  assert.equal(product.json("rebuild")[0].deliveries, before[0].length);
  assert.deepEqual(views(), before);
  assert.equal(product.json("check")[0].ok, true);

  await product.listen();
  assert.match(String(product.run(["rebuild"]).stderr), /listener/);
});

test("a rebuild judges what a lost queue had left waiting", (t) => {
  const product = keyed(t);
  product.tell(updated(1));
  product.sql("UPDATE delivery SET state = 3, dedup = NULL, version = NULL; DELETE FROM seen; DELETE FROM object");
  assert.equal(product.run(["check"]).status, 1);
  assert.equal(product.json("rebuild")[0].queued, 1);
  assert.deepEqual(column(product.cards(), "version.decision"), ["applied"]);
  assert.equal(product.json("check")[0].ok, true);
});
