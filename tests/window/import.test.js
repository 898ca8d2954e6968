import assert from "node:assert/strict";
import { test } from "node:test";
import { column, delivery, keyed, order, Product } from "../support/product.js";
import { Window } from "../support/window.js";

const paid = (id) => delivery("orders/paid", order(id, `#${id}`, 0, "paid"), 0);

test("a table's ambiguous column is asked about before anything is stored", async (t) => {
  const product = keyed(t);
  const { headers, body } = paid(1);
  const row = [JSON.stringify(headers), '{"ok":false}', body].map((cell) => `"${cell.replaceAll('"', '""')}"`);
  const window = await Window.open(product);
  await window.click("Open an archive");
  await window.fill("Path", product.file("table.txt", `meta,answer,sent\n${row}\n`));
  await window.sees("Which column holds the body?", "dialog");
  await window.click("sent", "option");
  await window.sees("Read as CSV", "dialog");
  await window.shot("columns");
  assert.deepEqual(product.cards(), []);
  await window.click("Import");
  await window.sees("Imported 1 delivery", "dialog");
  assert.deepEqual(column(product.cards(), "signature.verdict"), ["valid"]);
});

test("support staff with no key paste a queue's messages as dead letters, and vouch for them", async (t) => {
  const product = new Product(t);
  const messages = [1, 2].map((id) => ({ MessageId: `m${id}`, Body: JSON.stringify(paid(id)) }));
  const window = await Window.open(product);
  await window.click("Paste a delivery");
  await window.paste("Deliveries", JSON.stringify({ Messages: messages }));
  await window.sees("Read as SQS", "dialog");
  await window.sees("These come from a queue and carry no error", "dialog");
  await window.shot("paste");
  await window.click("Import as dead letters", "label");
  await window.click("Import");
  await window.sees("2 have no signature, or no key here", "dialog");
  await window.click("vouch for this import");
  await window.fill("Reason", "Exported from our own queue");
  await window.shot("vouch");
  await window.click("Vouch");
  await window.sees("Signature Vouched for", "[aria-label='State card']");
  await window.shot("vouched");
  await window.click("Replay all");
  await window.sees("Review batch of 2");
});
