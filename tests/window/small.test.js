import assert from "node:assert/strict";
import { test } from "node:test";
import { Product } from "../support/product.js";
import { deadLetter } from "../support/targets.js";
import { KEY, Window } from "../support/window.js";

/** Runs in the page: the text of whatever scrolls sideways or is cut off. */
function overflowing() {
  const tooWide = [...document.querySelectorAll(".pane, .sheet, .bar > span, .tabs > button")];
  const views = document.querySelector(".views");
  return tooWide
    .filter((one) => one.scrollWidth > one.clientWidth)
    .concat(views.scrollHeight > views.clientHeight ? [views] : [])
    .map((one) => `${one.className}: ${one.innerText.slice(0, 60)}`);
}

test("the demo's screens fit the smallest window", async (t) => {
  const window = await Window.open(new Product(t));
  await window.resize(1024, 700);
  async function fits(words, name) {
    await window.sees(words, "main");
    await window.shot(`small-${name}`);
    assert.deepEqual(await window.evaluate(overflowing), [], name);
  }
  await window.click("Explore the demo");
  await fits("sha256", "card");
  await window.search("#1042");
  await window.click("orders/paid");
  await window.click("Timeline");
  await fits("pending → paid", "timeline");
  await window.click("Bad signatures");
  await window.click("nor does the length");
  await window.click("Open in the signature lab");
  await fits("Express", "lab");
  await window.click("Dead letters");
  await fits("unattended", "desk");
  await window.click("Replay all");
  await fits("Review batch", "replay");
  await window.click("Review batch");
  await fits("Approve", "batch");
  await window.click("Approve…");
  await window.fill("Reason", "The ERP is back");
  await window.press(KEY.enter);
  await window.click("Send…");
  await window.shot("small-send");
  await window.press(KEY.escape);
  for (const [screen, words] of [
    ["Batches", "Batch 1"],
    ["Replays", "Run 1"],
    ["Health", "Consistency"],
    ["Privacy requests", "north-demo"],
    ["Drill", "address"],
    ["Audit log", "The ERP is back"],
    ["Keys and settings", "demo"],
    ["Rules", "orders/paid"],
  ]) {
    await window.click(screen);
    await fits(words, screen.split(" ")[0].toLowerCase());
  }
});

test("failures that no key verifies are pointed out among the dead letters", async (t) => {
  const product = new Product(t);
  product.archive("failed.jsonl", [deadLetter(1), deadLetter(2)]);
  const window = await Window.open(product);
  await window.click("Open an archive");
  await window.fill("Path", "~/missing.jsonl");
  await window.sees(`${product.home}/missing.jsonl`, "dialog [role=alert]");
  await window.press(KEY.enter);
  await window.fill("Path", '"~/failed.jsonl"');
  await window.sees("Read as", "dialog");
  await window.click("Import");
  await window.click("Close");
  await window.click("Dead letters");
  await window.sees("2 deliveries are isolated");
  await window.click("open one");
  await window.click("Vouch for its import");
  await window.fill("Reason", "From our own queue");
  await window.click("Vouch");
  await window.sees("Dead letters 2", "nav");
});
