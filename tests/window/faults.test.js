import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import { column, delivery, firstLine, keyed, order, until } from "../support/product.js";
import { deadLetter, range } from "../support/targets.js";
import { KEY, Window } from "../support/window.js";

const updated = (id) => delivery("orders/updated", order(id, `#${id}`, 0, "paid"), 0);

async function listen(window, port) {
  await window.fill("Port", String(port));
  await window.click("Start listening");
}

async function address(window) {
  const url = await window.listenerUrl();
  return async ({ headers, body }) => (await fetch(url, { method: "POST", headers, body })).status;
}

test("a port in use is named, and a locked database raises an alarm that ends by itself", async (t) => {
  const product = keyed(t);
  const taken = createServer().listen(0, "127.0.0.1");
  t.after(() => taken.close());
  await once(taken, "listening");
  const window = await Window.open(product);
  await window.click("Start listening");
  await listen(window, taken.address().port);
  await window.sees(`${taken.address().port} is in use`, "dialog");
  await listen(window, 0);
  const post = await address(window);

  const other = product.start("sqlite3", [join(product.workspace, "hookproof.db")]);
  other.stdin.write(".timeout 5000\nBEGIN IMMEDIATE; SELECT 'locked';\n");
  await firstLine(other);
  assert.equal(await post(updated(1)), 503);
  await window.sees("Cannot store deliveries", "header");
  await window.click("Cannot store deliveries");
  await window.sees("database locked", "dialog");
  await window.shot("alarm");
  await window.click("Close");
  other.stdin.end();
  await once(other, "exit");
  assert.equal(await post(updated(2)), 200);
  await window.sees("Listening on", "header");
  await window.sees("#2 Processed", ".picklist");
});

test("the window and the command line write at once, and each delivery is handled once", async (t) => {
  const product = keyed(t);
  product.tell(...range(500, (n) => deadLetter(100_000 + n)));
  const shared = range(20_000, updated);
  const window = await Window.open(product);
  await window.press(KEY.control, "l");
  await listen(window, 0);
  const post = await address(window);
  await window.search("state:dead_letter");
  await window.sees("500 deliveries");

  let isImporting = true;
  const imported = product.spawn("import", product.archive("shared.jsonl", shared));
  imported.then(() => (isImporting = false));
  const statuses = [];
  const receipts = (async () => {
    while (isImporting) statuses.push(await post(shared[statuses.length]));
  })();
  const assigned = product.spawn("dead", "assign", "state:dead_letter", "--to", "support");
  await window.click("Replay all");
  await window.sees("Review batch of 500");
  await receipts;

  assert.deepEqual([(await imported).imported, (await assigned).changed], [20_000, 500]);
  assert.deepEqual([...new Set(statuses)], [200]);
  const count = (query) => product.json("list", query, "--count")[0].count;
  await until(() => count("is:waiting") === 0, "the queue to empty");
  assert.deepEqual([count("state:processed"), count("dedup:duplicate")], [20_000, statuses.length]);
  await window.sees(`Deliveries ${(20_500 + statuses.length).toLocaleString("en")}`, "nav");
  assert.equal(product.json("check")[0].ok, true);
});

test("markup in a payload, a header or an error is shown as text on every screen", async (t) => {
  const product = keyed(t);
  const markup = (place) => `<img class=planted src=x onerror=alert(1)><b class=planted>${place}</b>`;
  const record = (second, status) =>
    delivery("orders/updated", order(1, markup("name"), second, markup(status), `,"${markup("key")}":1`), second, {
      ref: markup("ref"),
      error: second > 0 ? markup("error") : undefined,
      headers: { "X-Shopify-Note": markup("header"), "X-Shopify-API-Version": markup("version") },
    });
  const stranger = delivery(markup("topic"), "{}", 0, { headers: { "X-Shopify-Shop-Domain": markup("shop") } });
  assert.deepEqual(column(product.tell(stranger, record(0, "old"), record(9, "new")), "id"), [1, 2, 3]);
  product.json("dead", "note", 3, "--text", markup("note"));
  product.json("subscription", "add", "orders/paid", "https://app.example/hooks", "--owner", markup("owner"));
  const window = await Window.open(product);
  async function shows(...places) {
    for (const place of places) await window.sees(`<b class=planted>${place}</b>`);
    assert.equal(await window.evaluate(() => document.querySelectorAll(".planted").length), 0);
  }
  await window.sees("‹note", ".code");
  await window.click("Reveal");
  await shows("topic", "name", "error", "key");
  await window.click("Headers");
  await shows("header");
  await window.click("History");
  await shows("note");
  await window.click("Dead letters");
  await window.sees("unattended", "main");
  await shows("error");
  await window.click("Health");
  await window.click("All");
  await window.sees("Receipt", "main");
  await shows();
  await window.click("Subscriptions");
  await shows("owner");
  await window.search("state:dead_letter");
  await window.click("Replay all");
  await shows("old", "new");
  await window.shot("markup");
});
