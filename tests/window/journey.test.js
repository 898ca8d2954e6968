import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { delivery, jsonLines, order, Product, SECRET, sign, until } from "../support/product.js";
import { KEY, Window } from "../support/window.js";

const BIG_ID = "1152921504606846977";
const CARD = "[aria-label='State card']";
const MARKUP = "<img src=x onerror=\\\"document.title='run'\\\">";

test("from a key in the keychain to an exported batch", async (t) => {
  const product = new Product(t);
  await product.startKeychain();
  const window = await Window.open(product);

  await window.sees("No deliveries yet");
  await window.shot("welcome");
  await window.click("Add a key");
  await window.fill("Label", "production");
  await window.fill("Secret", SECRET);
  await window.shot("add-key");
  await window.click("Add key");
  await window.sees("Added key “production”");
  assert.deepEqual(
    product.json("key", "list").map((key) => [key.home, key.problem]),
    [["keychain", null]],
  );

  // A live receipt, and then its retry.
  await window.click("Start listening");
  await window.fill("Port", "0");
  await window.click("Start listening");
  const url = `${await window.listenerUrl()}webhooks`;
  const items = (quantity) =>
    `,"line_items":[{"id":7,"quantity":1},{"id":8,"quantity":${quantity}}],"note":"${MARKUP}"`;
  const created = delivery("orders/create", order(BIG_ID, "#1038", 0, "pending", items(1)), 0);
  for (const _ of ["first", "retry"]) assert.equal((await fetch(url, { method: "POST", ...created })).status, 200);
  await window.sees("duplicate of delivery 1", ".picklist");
  await window.click("duplicate of delivery 1");
  await window.sees("The same bytes were already handled", CARD);
  await window.sees("last retry", CARD);
  await window.click("delivery 1", "[aria-label='Duplicate check'] button");
  await window.sees("These exact bytes were signed with “production”", CARD);
  await window.sees(`header ${sign(created.body)} computed ${sign(created.body)}`, CARD);

  // Every digit is intact, and markup stays text.
  await window.sees(`"id": ${BIG_ID}`, ".code");
  await window.click("Reveal");
  await window.sees(MARKUP, ".code");
  assert.deepEqual(await window.evaluate(() => [document.title, document.querySelectorAll("img[src=x]").length]), [
    "Hookproof",
    0,
  ]);
  await window.click("Raw");
  await window.sees(created.body, ".code");
  await window.click("Hex");
  await window.sees("00000000 7b 22 69 64 22 3a 31 31", ".code");
  await window.shot("hex");
  await window.click("Pretty");

  // An archive through the system's picker, with one bad line in it.
  const failed = { error: "connect ETIMEDOUT erp:443", attempts: 5 };
  const paid = delivery("orders/paid", order(BIG_ID, "#1038", 10, "paid", items(2)), 10, { ref: "safe", ...failed });
  const archive = product.archive("outage.jsonl", [
    paid,
    '{"headers": {"X-Shopify',
    delivery("orders/paid", order(2, "#1040", 20, "paid"), 20, { ref: "refunded", ...failed }),
    delivery("refunds/create", '{"id":9,"order_id":2}', 30),
    delivery("app/uninstalled", '{"id":1}', 40, { ref: "uninstall", error: "deadlock detected" }),
  ]);
  await window.click("Import");
  await window.click("Choose files…");
  await window.choose("Import archives", archive);
  await window.sees("Read as JSON records", "dialog");
  await window.shot("import");
  await window.click("Import");
  await window.sees("Imported 4 deliveries", "dialog");
  await window.sees("outage.jsonl 2 the record ends in the middle of its JSON", "dialog");
  await window.shot("import-report");
  await window.click("Close");

  // What the command line writes shows up by itself; it reads the same keychain.
  product.json(
    "import",
    product.archive("late.jsonl", [delivery("orders/updated", order(3, "#2077", 50, "paid"), 50)]),
  );
  await window.sees("#2077 Processed", ".picklist");

  await window.search("state:nonsense");
  await window.sees("“state:” takes received", ".picklist");
  await window.search("state:dead_letter -shop:south");
  await window.sees("3 deliveries", ".split .bar");
  await window.click("More for this list");
  await window.click("Save this search as a view");
  await window.fill("Name", "Outage");
  await window.click("Save view");
  await window.sees("Outage 3", ".sidebar");

  await window.click("Replay all");
  await window.sees("Sandbox replay of 3 deliveries");
  await window.sees('financial_status − "pending" + "paid"', ".diff");
  await window.sees("line_items[id=8].quantity − 1 + 2", ".diff");
  await window.sees("Fulfil the order May have run an attempt timed out");
  await window.click("Side by side");
  await window.sees('+ "financial_status": "paid",', ".diff");
  await window.click("By field");
  await window.click("Compare runs");
  await window.click("Compare");
  await window.sees("The two runs decided every delivery alike");
  await window.click("Run 1");

  await window.click("Review batch of 1");
  // The run lists the same orders, until the batch takes its place.
  await window.sees("Batch 1: 1 delivery");
  await window.click("#1040");
  await window.sees("Held The order has a refund", "[aria-label=Outcome]");
  await window.click("app/uninstalled");
  await window.click("Let in…");
  await window.fill("Reason", "The merchant confirmed it");
  await window.click("Let it in");
  await window.sees("Batch 1: 2 deliveries");
  await until(() => window.evaluate(() => document.activeElement.matches(".picklist")), "the list to take the keys");
  await window.click("Approve…");
  await window.sees("1 may have run already", "dialog");
  await window.fill("Reason", "The ERP is back");
  await window.shot("approve");
  await window.press(KEY.enter);
  await window.click("Export…");
  await window.fill("Folder", "~/out");
  await window.click("Export");
  await window.sees("Exported 2 deliveries");
  await window.sees("2 Handed off", ".tiles");
  await window.shot("exported");

  const exported = jsonLines(product.read("out", "deliveries.jsonl"));
  assert.deepEqual(
    exported.map((record) => record.ref),
    ["safe", "uninstall"],
  );
  assert.equal(Buffer.from(exported[0].body_base64, "base64").toString(), paid.body);
  assert.deepEqual(
    jsonLines(product.read("out", "unresolved.jsonl")).map((item) => item.ref),
    ["refunded"],
  );
  assert.equal(JSON.parse(product.read("out", "manifest.json")).approval.reason, "The ERP is back");

  // Revoking the key flags what it verified, and the running listener stops accepting it.
  await window.click("Keys and settings");
  await window.click("Revoke");
  await window.click("Revoke key");
  await window.sees("production Revoked");
  await window.shot("keys");
  assert.equal((await fetch(url, { method: "POST", ...created })).status, 401);
  await window.click("Audit log");
  await window.sees("The merchant confirmed it");
  await window.shot("audit");
  await window.search("#2077");
  await window.sees("Key revoked", CARD);

  for (const folder of [product.workspace, join(product.home, "out")]) {
    for (const name of readdirSync(folder)) assert.ok(!readFileSync(join(folder, name)).includes(SECRET), name);
  }
});

test("without a keychain, a key is held in memory and judges a paste again", async (t) => {
  const product = new Product(t);
  const window = await Window.open(product);
  await window.click("Paste a delivery");
  await window.paste("Deliveries", JSON.stringify(delivery("orders/create", order(1, "#1001", 0, "pending"), 0)));
  await window.click("Import");
  await window.sees("There is no live key", "dialog");
  await window.click("Show them");
  await window.sees("No live key covers north.myshopify.com", CARD);
  await window.click("Add a key");
  await window.sees("No keychain is available", "dialog");
  await window.fill("Label", "for now");
  await window.fill("Secret", SECRET);
  await window.click("Add key");
  await window.sees("#1001 Processed", ".picklist");
  await window.click("History");
  await window.sees("Isolated no key covers this shop", ".sheet");
  await window.sees("Verified key “for now”", ".sheet");
  assert.match(product.json("key", "list")[0].problem, /another process/);
});

test("a long import shows progress, stops when cancelled, and its list stays small", async (t) => {
  const product = new Product(t);
  product.addKey();
  const records = Array.from({ length: 120_000 }, (_, n) => delivery("orders/create", order(n, `#${n}`, n, "paid"), n));
  const archive = product.archive("large.jsonl", records);
  const window = await Window.open(product);
  await window.click("Open an archive");
  await window.fill("Path", archive);
  await window.press(KEY.enter);
  await window.sees("Read ", ".task");
  await window.click("Cancel", ".task button");
  await until(async () => (await window.text("dialog")).includes("Stopped after importing"), "the report", 120);
  const [{ count }] = product.json("list", "--count");
  assert.ok(count > 0 && count < records.length, `${count} were imported`);
  assert.deepEqual(product.json("list", "state:processed", "--count"), [{ count }]);
  await window.click("Show them");
  await window.sees(`#${count - 1} Processed`, ".picklist");
  const scrolled = () =>
    window.evaluate(() => {
      const list = document.querySelector(".picklist");
      list.scrollTop = list.scrollHeight;
      return list.scrollTop > 20_000;
    });
  await until(scrolled, "further pages");
  assert.ok((await window.evaluate(() => document.querySelectorAll(".row").length)) < 60);
});
