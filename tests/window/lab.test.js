import assert from "node:assert/strict";
import { test } from "node:test";
import { column, delivery, keyed, order, Product, SECRET, sign } from "../support/product.js";
import { Window } from "../support/window.js";

const LAB = "[aria-label=Diagnosis]";
const CARD = "[aria-label='State card']";
const signed = (id) =>
  order(
    id,
    `#${id}`,
    0,
    "paid",
    String.raw`,"admin_graphql_api_id":"gid:\/\/shopify\/Order\/${id}","note":"Salt \u0026 pepper"`,
  );
const rewritten = (id) => ({
  ...delivery("orders/create", signed(id), 0),
  body: JSON.stringify(JSON.parse(signed(id))),
});

test("a pasted log and a typed key give the cause, the bytes and the fix", async (t) => {
  const product = new Product(t);
  const window = await Window.open(product);
  await window.click("Signature lab");
  await window.sees("Why did the signature fail?", LAB);
  const { headers, body } = rewritten("1152921504606846977");
  const log = [
    ...Object.entries(headers).map((header) => header.join(": ").replace(/^[^:]+/, (name) => name.toLowerCase())),
    body,
  ];
  await window.paste("Capture", log.map((line) => `app[web.1]: ${line}`).join("\n"));
  await window.sees("There is no key to try", LAB);
  await window.fill("A secret to try", "the-wrong-secret");
  await window.sees("Settings > Notifications", LAB);
  await window.sees("What was tried", LAB);
  await window.shot("lab-unexplained");
  await window.fill("A secret to try", SECRET);
  await window.sees("Proved by a matching HMAC The body was parsed and written again Read as a log", LAB);
  await window.sees(String.raw`gid:\/\/shopify`, "[aria-label=Differences]");
  await window.fill("The digest that your app computed", sign(body));
  await window.sees("JavaScript's JSON.stringify wrote it again", "[aria-label='Your app']");
  await window.sees("express.raw", "[aria-label='The fix']");
  await window.shot("lab");
  await window.click("Flask");
  await window.sees("request.get_data()", "[aria-label='The fix']");
  assert.deepEqual([product.cards(), product.json("key", "list")], [[], []]);
});

test("an isolated card leads to the lab, which keeps one recovery and then the rest", async (t) => {
  const product = keyed(t);
  product.tell(rewritten(1), rewritten(2), rewritten(3));
  const window = await Window.open(product);
  await window.click("Open in the signature lab");
  await window.click("Keep the recovered delivery");
  await window.sees("The signature lab recovered these bytes from delivery 3", CARD);
  await window.sees("These exact bytes were signed", CARD);
  await window.click("Signature lab");
  await window.click("Recover every mismatch");
  await window.click("Recover");
  await window.sees("Recovered 2 deliveries", "dialog");
  await window.shot("recovered");
  await window.click("Show them");
  await window.sees("#1 Processed", ".picklist");
  assert.deepEqual(column(product.cards(), "state"), [...Array(3).fill("isolated"), ...Array(3).fill("processed")]);
});

test("a long search can be cancelled", async (t) => {
  const product = keyed(t);
  const lost = `{"id":1,"note":"\uFFFD\uFFFD and \uFFFD\uFFFD","filler":"${"x".repeat(5_000_000)}"}`;
  product.tell({ ...delivery("orders/create", "{}", 0), body: lost });
  const window = await Window.open(product);
  await window.click("Open in the signature lab");
  await window.click("Cancel");
  await window.sees("Stopped", LAB);
});
