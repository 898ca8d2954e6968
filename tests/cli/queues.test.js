import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { everyByte } from "../support/frames.js";
import { column, delivery, jsonLines, keyed, until } from "../support/product.js";
import { approved, bullmq, deadLetter, jobOf, range, sqs } from "../support/targets.js";

const requeue = (product, batch, count, ...target) =>
  product.spawn("batch", "send", batch, ...target, "--confirm", count, "--rate", 1000);

test("failed jobs are pulled without a write, retried in place, and reach the worker once", async (t) => {
  const product = keyed(t);
  const redis = await bullmq(product);
  product.env.REDIS_URL = redis.url;
  const records = range(12, deadLetter);
  await redis.fail([...records.map((record) => jobOf(record)), { name: "email", data: { to: "someone" } }]);
  const writes = () => redis.cli("info", "persistence").match(/changes_since_last_save:(\d+)/)[1];
  const before = writes();
  const pulls = [1, 2].map(() => product.json("pull", "bullmq", "webhooks")[0]);
  assert.deepEqual(
    pulls.map(({ imported, already_present, ignored }) => [imported, already_present, ignored]),
    [
      [12, 0, 1],
      [0, 12, 1],
    ],
  );
  assert.equal(writes(), before);
  assert.deepEqual(column(product.json("dead", "groups")[0].groups, "title"), ["Order * is locked: deadlock detected"]);
  assert.match(
    String(product.run(["pull", "bullmq", "webhook"]).stderr),
    /no queue bull:webhook\. It has bull:webhooks/,
  );

  // One job is gone, and someone has retried another.
  await (await redis.queue.getJob("3")).remove();
  await (await redis.queue.getJob("4")).retry();
  const seen = [];
  redis.work(async ({ id, name, data }) => {
    seen.push({ id, job: { name, data } });
    if (id === "5" && seen.filter((one) => one.id === id).length === 1)
      throw new Error("Order 5 is locked: deadlock detected");
  });
  assert.equal((await requeue(product, approved(product), 12, "--bullmq", "webhooks")).status, 0);
  await until(async () => (await redis.queue.getCompletedCount()) === 11, "the worker");
  const byOrder = (a, b) => JSON.parse(a.data.rawBody).id - JSON.parse(b.data.rawBody).id;
  assert.equal(
    JSON.stringify(column(seen, "job").sort(byOrder)),
    JSON.stringify(records.map((record) => jobOf(record))),
  );
  assert.equal(seen.filter(({ id }) => id.startsWith("hp1-")).length, 1);

  // The job that failed once more, with the same words, is a new dead letter that a new batch can take.
  assert.equal(product.json("pull", "bullmq", "webhooks")[0].imported, 1);
  assert.deepEqual(column(product.json("dead", "list"), "advice.safety"), ["may_repeat"]);
  assert.equal((await requeue(product, approved(product), 1, "--bullmq", "webhooks")).status, 0);
  await until(async () => (await redis.queue.getCompletedCount()) === 12, "the worker");
  assert.equal(seen.length, 13);
  assert.ok(!readdirSync(product.workspace).some((name) => product.read("workspace", name).includes(redis.password)));
});

test("a job whose data has changed since the approval is not retried", async (t) => {
  const product = keyed(t);
  const redis = await bullmq(product);
  await redis.fail([jobOf(deadLetter(1))]);
  product.json("pull", "bullmq", "webhooks", "--redis", redis.url);
  await (await redis.queue.getJob("1")).updateData(jobOf(deadLetter(99)).data);
  const { unresolved } = await requeue(product, approved(product), 1, "--bullmq", "webhooks", "--redis", redis.url);
  assert.deepEqual(
    [unresolved[0].reason, await redis.queue.getFailedCount()],
    ["the data of job 1 has changed since it was approved", 1],
  );
});

test("exported jobs are ones that BullMQ takes, once, and keep no credential", async (t) => {
  const product = keyed(t);
  const redis = await bullmq(product);
  const record = deadLetter(1);
  const secrets = { accessToken: "an-offline-access-token", session: { note: "shpat_0123456789abcdef" } };
  const job = jobOf({ ...record, headers: { ...record.headers, Authorization: "Basic dXNlcjpwYXNz" } }, secrets);
  await redis.fail([{ ...job, opts: { jobId: "w1", priority: 3 } }]);
  product.json("pull", "bullmq", "webhooks", "--redis", redis.url);
  product.tell(deadLetter(2));
  const [report] = product.json(
    "batch",
    "export",
    approved(product),
    "--format",
    "bullmq",
    "--out",
    join(product.home, "out"),
  );
  assert.match(report.warnings[0], /taken out of 1 queue message/);
  const stored = String(everyByte(product));
  assert.deepEqual([stored.includes('"tenant":7'), stored.match(/an-offline|shpat_0|dXNlcjpwYXNz/)], [true, null]);

  const jobs = jsonLines(product.read("out", "bullmq.jsonl"));
  for (const _ of ["once", "twice"]) await redis.queue.addBulk(jobs);
  const seen = [];
  redis.work(async ({ data, opts }) => seen.push([data.tenant, data.rawBody ?? data.body, opts.priority ?? 0]));
  await until(async () => (await redis.queue.getCompletedCount()) === 2, "the worker");
  assert.deepEqual(seen.sort(), [
    [undefined, deadLetter(2).body, 0],
    [7, record.body, 3],
  ]);
});

const attributesOf = (headers) =>
  Object.fromEntries(Object.entries(headers).map(([name, StringValue]) => [name, { DataType: "String", StringValue }]));

test("an SQS dead-letter queue is read and left visible, and its messages go back as they came", async (t) => {
  const product = keyed(t);
  const aws = await sqs(product);
  const dead = await aws.create("dead");
  const { Attributes } = await aws.call("GetQueueAttributes", { QueueUrl: dead, AttributeNames: ["QueueArn"] });
  const source = await aws.create("source", {
    RedrivePolicy: JSON.stringify({ deadLetterTargetArn: Attributes.QueueArn, maxReceiveCount: 3 }),
  });
  const messages = range(25, deadLetter).map(({ headers, body }, index) =>
    index % 2
      ? { MessageBody: body, MessageAttributes: attributesOf(headers) }
      : { MessageBody: JSON.stringify({ tenant: 7, webhook: { headers, body } }, null, 1) },
  );
  for (const message of messages) await aws.call("SendMessage", { QueueUrl: dead, ...message });
  assert.deepEqual(
    [1, 2].map(() => product.json("pull", "sqs", dead)[0].imported),
    [25, 0],
  );
  assert.equal(product.cards("state:dead_letter").length, 25);
  assert.equal((await aws.drain(dead)).length, 25);
  assert.match(String(product.run(["pull", "sqs", source]).stderr), /dead-letter queue of its own/);

  const batch = approved(product);
  assert.match((await requeue(product, batch, 25, "--sqs", `${source}-typo`)).stderr, /SQS cannot be used/);
  assert.match((await requeue(product, batch, 25, "--sqs", dead)).stderr, /dead-letter queue of .*source/);
  assert.equal((await requeue(product, batch, 25, "--sqs", source)).status, 0);
  const plain = (body, attributes = {}) =>
    JSON.stringify([
      body,
      Object.entries(attributes)
        .map(([name, one]) => [name, one.StringValue])
        .sort(),
    ]);
  assert.deepEqual(
    (await aws.drain(source)).map((one) => plain(one.Body, one.MessageAttributes)).sort(),
    messages.map((one) => plain(one.MessageBody, one.MessageAttributes)).sort(),
  );
});

test("SendMessageBatch files fit SQS's limits, and an entry that failed under a 200 stays a dead letter", async (t) => {
  const product = keyed(t);
  const aws = await sqs(product);
  const large = (id) =>
    delivery("orders/updated", `{"id":${id},"note":"${"x".repeat(400_000)}"}`, id, { error: "deadlock" });
  product.tell(...range(11, deadLetter), ...range(3, (id) => large(20 + id)));
  const out = join(product.home, "out");
  product.json("batch", "export", approved(product), "--format", "sqs_fifo", "--out", out);
  const files = readdirSync(out).filter((name) => name.startsWith("sqs-"));
  assert.deepEqual(
    files.map((name) => JSON.parse(readFileSync(join(out, name))).length),
    [10, 3, 1],
  );

  const queue = await aws.create("orders.fifo", { FifoQueue: "true" });
  const replies = files.map((name) => JSON.parse(aws.sendFile(queue, join(out, name))));
  assert.equal((await aws.drain(queue)).length, 14);
  replies[0].Failed = [{ Id: replies[0].Successful.shift().Id, SenderFault: false, Code: "InternalError" }];
  const printed = product.file(
    "printed.json",
    Buffer.from(`\ufeff${replies.map((reply) => JSON.stringify(reply, null, 4)).join("\r\n")}`, "utf16le"),
  );
  assert.deepEqual(product.json("batch", "results", printed)[0].items, { failed_again: 1, acknowledged: 13 });
  assert.deepEqual(column(product.cards("state:dead_letter"), "reason"), ["InternalError, 2 attempts"]);
});
