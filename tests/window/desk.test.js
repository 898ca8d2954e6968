import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { column, delivery, keyed, until } from "../support/product.js";
import { app, approved, bullmq, deadLetter, jobOf, range } from "../support/targets.js";
import { KEY, Window } from "../support/window.js";

const [DESK, GROUP, ADVICE] = ["Desk", "Group", "Advice"].map((name) => `[aria-label=${name}]`);
const focused = (window) =>
  until(() => window.evaluate(() => document.activeElement.matches(".picklist")), "the list to have the keys");

async function type(window, key, text) {
  await focused(window);
  await window.press(key);
  await window.paste(null, text);
  await window.press(KEY.enter);
}

test("support staff take a failed queue to where each one is requeued, resolved or owned", async (t) => {
  const product = keyed(t);
  product.json("config", "--name", "Support desk");
  const redis = await bullmq(product);
  const errors = (job) =>
    job.id <= 30
      ? `connect ECONNREFUSED 10.0.0.${job.id}:5432`
      : job.id <= 38
        ? `SKU ${job.id}01 is not in the catalogue`
        : `Request failed with status code 401`;
  await redis.fail(
    range(41, (id) => jobOf(deadLetter(id, { shop: id % 3 ? "north" : "south" }))),
    errors,
  );
  product.tell(delivery("refunds/create", '{"id":9,"order_id":1}', 60));
  const window = await Window.open(product);

  await window.click("Dead letters");
  await window.click("Pull from a queue…");
  await window.fill("Redis", redis.url);
  await window.fill("Queue", "webhooks");
  await window.shot("pull");
  await window.click("Pull");
  await window.sees("Imported 41 deliveries", "dialog");
  await window.click("Close");
  await window.sees("connect ECONNREFUSED * Open 30", GROUP);
  await window.sees("Service down. The app, or a service it needs, could not be reached.", GROUP);
  await window.shot("desk");

  // From here to the replay, only keys.
  await window.press("j");
  await focused(window);
  await window.press(KEY.down);
  await window.sees("SKU * is not in the catalogue", GROUP);
  await type(window, "a", "Catalogue team");
  await window.sees("8 owned", DESK);
  await window.press(KEY.down);
  await window.press(KEY.enter);
  await window.sees("Refused. The request was turned down", ADVICE);
  await type(window, "n", "The merchant uninstalled");
  await window.sees("The merchant uninstalled Support desk", ADVICE);
  await window.shot("dead-letter");
  await type(window, "e", "Uninstalled");
  await window.sees("2 deliveries", ".split .bar");
  await window.press(KEY.control, "2");
  await window.sees("Open 30", GROUP);
  await focused(window);
  await window.press(KEY.down);
  await window.press(KEY.down);
  await window.sees("Open 2", GROUP);
  await type(window, "e", "Uninstalled");
  await window.sees("3 resolved", DESK);
  await window.press("g");
  await window.sees("north", GROUP);
  await window.click("Cause");
  await window.sees("Open 30", GROUP);
  await window.press("r");

  await window.click("Review batch of 29");
  await window.click("Approve…");
  await window.fill("Reason", "The database is back");
  await window.press(KEY.enter);
  const seen = [];
  redis.work(async (job) => seen.push(job.id));
  await window.click("Send…");
  await window.shot("send");
  await window.click("Review…");
  await window.sees(
    `Send 5 deliveries to BullMQ queue bull:webhooks on ${redis.url.replace(/\/\/.*@/, "//")}?`,
    "dialog",
  );
  await window.shot("send-confirm");
  assert.equal(seen.length, 0);
  await window.click("Send 5");
  await window.sees("5 deliveries acknowledged", "dialog");
  await window.sees("the order has a refund", "dialog");
  await window.shot("send-summary");
  await window.click("Send the other 24…");
  await window.click("Send 24");
  await window.click("Pause");
  await window.sees("Paused", ".task");
  await window.shot("send-paused");
  await window.click("Resume");
  await window.sees("24 deliveries acknowledged", "dialog");
  await window.click("Close");
  await until(() => seen.length === 29, "the worker");
  assert.equal(new Set(seen).size, 29);

  await window.click("Dead letters");
  await window.click("1 unattended");
  await window.sees("Not safe A batch would hold it: the order has a refund", ADVICE);
  await type(window, "e", "Refunded");
  await window.click("Dead letters");
  await window.sees("0 unattended 8 owned 0 in a batch 29 requeued 4 resolved", DESK);
  await window.click("Export CSV…");
  await window.fill("File", join(product.home, "open.csv"));
  await window.click("Export");
  await window.sees("Wrote 8 dead letters");
  await window.click("Audit log");
  await window.fill("Find", "batch.send");
  await window.sees("Support desk batch.send 24 of batch 1 to BullMQ", "table");
});

test("a rule is edited in a form, tried, saved and shown in the audit log", async (t) => {
  const product = keyed(t);
  product.tell(deadLetter(1, { topic: "orders/updated" }));
  const window = await Window.open(product);
  await window.click("Keys and settings");
  await window.click("Rules");
  await window.fill("Find a topic", "orders/updated");
  await window.click("orders/updated");
  await window.click("Add to: What your app does");
  await window.fill("Short name 1", "sync");
  await window.fill("What it does 1", "Send it to the ERP");
  await window.click("Try in the sandbox");
  await window.sees("1 would be decided differently", "dialog");
  await window.shot("rule-editor");
  assert.doesNotMatch(product.json("rule", "show", "orders/updated")[0].rules_file, /ERP/);
  await window.click("Save rule");
  await window.sees("sync", "table");
  await window.click("Audit log");
  await window.click("Show the change");
  await window.sees('does = "Send it to the ERP"', "ins");
  await window.shot("rule-change");
});

test("an operator verifies and sends a folder, and a developer forwards and copies a delivery", async (t) => {
  const [product, target] = [keyed(t), await app(t)];
  product.tell(...range(2, deadLetter));
  const folder = join(product.home, "out");
  const [{ digest }] = product.json("batch", "export", approved(product), "--out", folder);
  const window = await Window.open(product);
  await window.click("Batches");
  await window.click("Verify an export…");
  await window.fill("Folder", folder);
  await window.click("Verify");
  await window.sees(digest, "dialog");
  await window.shot("verify");
  await window.click("Send…");
  await window.fill("Your app's address", target.url);
  await window.click("Review…");
  await window.click("Send 2");
  await window.sees("2 deliveries acknowledged", "dialog");
  await window.click("Close");
  await window.click("Import results…");
  await window.fill("Result file", join(folder, "results.jsonl"));
  await window.click("Import");
  await window.sees("2 Acknowledged", ".tiles");
  assert.deepEqual(column(product.cards(), "state"), ["replayed", "replayed"]);

  await window.click("Listen");
  await window.fill("Port", "0");
  await window.click("Pass through");
  await window.shot("forward");
  await window.click("Start listening");
  await window.sees("forwarding", ".listening");
  const url = await window.listenerUrl();
  const forged = { ...deadLetter(3), body: '{"id":3}' };
  assert.equal((await fetch(url, { method: "POST", ...forged })).status, 401);
  await window.search("delivery:3");
  await window.sees("Your app accepted a delivery that no key signed.");
  await window.click("Sent (1)");
  await window.shot("passed-through");
  await window.click("More for this delivery");
  await window.click("Copy as curl…");
  await window.click("Copy");
  await window.sees("Copied.");
  await window.click("Import");
  await window.click("Paste instead");
  await window.click("Deliveries", "textarea");
  await window.press(KEY.control, "v");
  await until(
    async () => (await window.evaluate(() => document.querySelector("textarea").value)).includes(btoa(forged.body)),
    "the paste",
  );
});
