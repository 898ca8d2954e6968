// What deliveries are sent to: an app, a real Redis with BullMQ, and moto's SQS, all on loopback.

import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { Queue, Worker } from "bullmq";
import { delivery, freePort, order, ROOT, until } from "./product.js";

const TOOLS = join(ROOT, ".tools/python/bin");

/** `answer` gives a status, or [status, headers, text], or a promise of either. */
export async function app(test, answer = () => 200) {
  const own = { requests: [], answer };
  const server = createServer(async (request, response) => {
    const { headers, url: path, method } = request;
    const body = await buffer(request).catch(() => Buffer.alloc(0));
    const seen = { method, headers, path, body, at: performance.now(), id: headers["x-shopify-webhook-id"] };
    seen.shop = headers["x-shopify-shop-domain"]?.split(".")[0];
    own.requests.push(seen);
    const [status, replyHeaders, text] = [await own.answer(seen)].flat();
    response.writeHead(status, replyHeaders).end(text);
  });
  const port = await freePort();
  own.url = `http://127.0.0.1:${port}`;
  own.up = () => once(server.listen(port, "127.0.0.1"), "listening");
  own.down = () => server.close().closeAllConnections();
  own.ids = () => own.requests.map(({ id }) => id);
  test.after(own.down);
  await own.up();
  return own;
}

export const never = () => new Promise(() => {});

/** A dead letter for order `id`, whose webhook id is `w` and that number. */
export function deadLetter(id, { shop = "north", second = id, topic = "orders/paid", name = `w${id}`, ...rest } = {}) {
  const headers = { "X-Shopify-Webhook-Id": name, "X-Shopify-Shop-Domain": `${shop}.myshopify.com` };
  return delivery(topic, order(id, `#${id}`, second, "paid"), second, { error: "deadlock detected", headers, ...rest });
}

export const range = (count, make) => Array.from({ length: count }, (_, index) => make(index + 1));

/** Replays the dead letters, and approves what is ready. */
export function approved(product, query = "state:dead_letter") {
  const [{ batch }] = product.json("batch", "create", product.json("replay", query)[0].run);
  product.json("batch", "approve", batch, "--reason", "The ERP is back");
  return batch;
}

export async function bullmq(product, password = "a-redis-password") {
  const port = await freePort();
  const open = [];
  // Before the product's own clean-up ends Redis.
  const close = product.close.bind(product);
  product.close = () => Promise.all(open.map((one) => one.close())).then(close);

  product.start(
    "redis-server",
    ["--port", port, "--bind", "127.0.0.1", "--save", "", "--dir", product.home, "--requirepass", password],
    "ignore",
  );
  const cli = (...args) =>
    spawnSync("redis-cli", ["-p", port, "--no-auth-warning", "-a", password, ...args], { encoding: "utf8" }).stdout;
  await until(() => cli("ping").includes("PONG"), "Redis");
  const connection = { host: "127.0.0.1", port, password };
  const queue = new Queue("webhooks", { connection });
  open.push(queue);
  const work = (handle) => {
    open.unshift(new Worker("webhooks", handle, { connection }));
    return open[0];
  };
  /** Adds jobs, and has a worker fail each with `error`. */
  async function fail(jobs, error = (job) => `Order ${job.id} is locked: deadlock detected`) {
    const expected = (await queue.getFailedCount()) + jobs.length;
    await queue.addBulk(jobs);
    const worker = work((job) => Promise.reject(new Error(error(job))));
    await until(async () => (await queue.getFailedCount()) === expected, "the jobs to fail");
    await worker.close();
  }
  return { url: `redis://:${password}@127.0.0.1:${port}`, password, queue, work, fail, cli };
}

/** The job that an app makes of a delivery. */
export const jobOf = ({ headers, body }, more) => ({
  name: "shopify",
  data: { tenant: 7, headers, rawBody: body, ...more },
});

export async function sqs(product) {
  const endpoint = `http://127.0.0.1:${await freePort()}`;
  Object.assign(product.env, { AWS_ACCESS_KEY_ID: "testing", AWS_SECRET_ACCESS_KEY: "testing" });
  product.start(join(TOOLS, "moto_server"), ["-H", "127.0.0.1", "-p", new URL(endpoint).port], "ignore");
  async function call(action, input) {
    const headers = {
      "X-Amz-Target": `AmazonSQS.${action}`,
      "Content-Type": "application/x-amz-json-1.0",
      Authorization: "AWS4-HMAC-SHA256 Credential=testing/20270101/us-east-1/sqs/aws4_request",
    };
    const reply = await fetch(endpoint, { method: "POST", headers, body: JSON.stringify(input) });
    if (!reply.ok) throw new Error(await reply.text());
    return reply.json();
  }
  await until(() => call("ListQueues", {}), "moto");
  const create = async (QueueName, Attributes) => (await call("CreateQueue", { QueueName, Attributes })).QueueUrl;
  async function drain(QueueUrl) {
    const all = [];
    for (;;) {
      const asked = { QueueUrl, MaxNumberOfMessages: 10, MessageAttributeNames: ["All"], AttributeNames: ["All"] };
      const { Messages = [] } = await call("ReceiveMessage", asked);
      if (Messages.length === 0) return all;
      for (const { ReceiptHandle } of Messages) await call("DeleteMessage", { QueueUrl, ReceiptHandle });
      all.push(...Messages);
    }
  }
  /** Sends an exported file with AWS's own library, and gives what its command line would print. */
  function sendFile(queue, file) {
    const script = `import boto3, json, sys
sqs = boto3.client("sqs", endpoint_url=sys.argv[1], region_name="us-east-1")
reply = sqs.send_message_batch(QueueUrl=sys.argv[2], Entries=json.load(open(sys.argv[3])))
del reply["ResponseMetadata"]
print(json.dumps(reply, indent=4))`;
    const { stdout, stderr } = spawnSync(join(TOOLS, "python"), ["-c", script, endpoint, queue, file], {
      env: product.env,
      encoding: "utf8",
    });
    if (!stdout) throw new Error(stderr);
    return stdout;
  }
  return { call, create, drain, sendFile };
}
