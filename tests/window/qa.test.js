import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { endpoint } from "../support/endpoint.js";
import { delivery, keyed, order, SECRET, until } from "../support/product.js";
import { KEY, Window } from "../support/window.js";

const FIXTURE = "section[aria-label=Fixture]";
const PERSON = ',"email":"zoe.w@post.test","note":"Ring twice","customer":{"id":7,"first_name":"Zoë"}';

test("QA saves a masked set, curates it, and runs it against their app", async (t) => {
  const [product, app] = [keyed(t), await endpoint(t)];
  const current = { headers: { "X-Shopify-API-Version": "unstable" } };
  product.tell(
    delivery("orders/create", order(1, "#1001", 0, "pending", PERSON), 0, current),
    delivery("orders/paid", order(1, "#1001", 5, "paid", PERSON), 5, current),
  );
  const folder = join(product.home, "checkout");
  const window = await Window.open(product);
  await window.click("More for this list");
  await window.click("Save all 2 as fixtures…");
  await window.fill("Folder", folder);
  await window.click("Preview…");
  await window.sees("customer.first_name Name 2", "dialog");
  await window.shot("masking");
  assert.equal(existsSync(folder), false);
  await window.click("Save");
  await window.sees("2 passed", ".split .bar");
  assert.doesNotMatch(readFileSync(join(folder, "orders-paid.body"), "utf8"), /zoe|Zoë|Ring/);

  await window.click("orders-paid");
  await window.click("Derive…");
  await window.click("Derive");
  await window.sees("orders-paid-duplicate", FIXTURE);
  await window.click("Label…");
  await window.fill("What it is an example of", "Shopify's retry");
  await window.press(KEY.enter);
  await window.sees("Shopify's retry", ".picklist");
  await window.click("orders-create");
  await window.click("Later");
  await window.sees("Version applied stale Differs", "table");
  await window.shot("fixture-set");
  await window.click("Accept all…");
  await window.click("Accept");
  await window.sees("3 passed", ".split .bar");
  await window.click("Edit…");
  await window.paste("Body", order(1, "#1001", 0, "voided"));
  await window.click("Save");
  await window.click("Body");
  await window.sees("voided", ".code");
  await window.click("Clone");
  await window.sees("4 passed", ".split .bar");
  assert.equal(product.json("fixtures", "run", folder)[0].passed, 4);

  app.bug = "no_dedup";
  await window.click("Run against your app…");
  await window.fill("Your app's address", app.url);
  await window.select("Sign with", "The key “test”");
  await window.fill("Its state", app.stateUrl);
  await window.shot("run-on-app");
  await window.click("Run");
  await window.sees("3 passed · 1 failed · against your app", ".split .bar");
  await window.click("orders-paid-duplicate");
  await window.click("Expected and actual");
  await window.sees("App state effects[1] no change", "table");

  await window.click("Send all…");
  await window.click("With new webhook ids", "label");
  await window.click("Send");
  await window.sees("This was your own code, not the sandbox.");
  await window.sees("effects[2]", ".diff");
  await window.shot("handler");

  await window.click("Fixture sets");
  await window.click("Copy the examples…");
  await window.fill("Folder", join(product.home, "examples"));
  await window.click("Copy");
  await window.sees("refund-before-payment", "table");
  await window.shot("sets");
  await window.click("Compare API versions…");
  await window.fill("Older version", "2027-01");
  await window.fill("Newer version", "2027-04");
  await window.click("Use the listed sets", "label");
  await window.click("Compare");
  await window.sees("id Type number string", "dialog");
});

test("a developer drills an endpoint, with a command for its state that the system asks about", async (t) => {
  const [product, app] = [keyed(t), await endpoint(t, { bug: "compares_text" })];
  const window = await Window.open(product);
  await window.click("Drill");
  await window.click("Set up a drill…");
  await window.fill("Your app's address", app.url);
  await window.fill("Secret", SECRET);
  await window.fill("Its state", `curl -s ${app.stateUrl}`);
  await window.click("Run the drill");
  const xdotool = (...args) => String(execFileSync("xdotool", args, { env: product.env, stdio: "pipe" })).trim();
  const dialog = await until(() => xdotool("search", "--onlyvisible", "--name", "Run a command"), "the question");
  await window.photograph("command-question");
  assert.equal(app.state.requests, 0);
  xdotool("windowfocus", "--sync", dialog, "sleep", "0.5", "key", "alt+o");
  await window.sees("The drill found 1 fault");
  await window.sees("Parse updated_at to an instant", "[aria-label=Finding]");
  await window.shot("drill");
  app.bug = undefined;
  await window.click("Run again");
  await window.sees("16 passed · 0 failed · 0 skipped");
});
