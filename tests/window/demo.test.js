import assert from "node:assert/strict";
import { test } from "node:test";
import { Product } from "../support/product.js";
import { KEY, Window } from "../support/window.js";

const CARD = "[aria-label='State card']";

test("the demo needs no key, shows each kind of card, and leaves the workspace alone", async (t) => {
  const product = new Product(t);
  const window = await Window.open(product);
  await window.click("Explore the demo");
  await window.sees("Demo workspace");
  await window.sees("sha256", CARD);
  await window.shot("deliveries");

  await window.search("#1042");
  await window.click("orders/paid");
  await window.click("Timeline");
  await window.sees("4th, 11 min late orders/paid pending → paid Stale", ".sheet");
  await window.sees("older than the order that the ledger held", CARD);
  await window.shot("card");
  await window.click("Changes");
  await window.sees('financial_status − "refunded" + "paid"', ".diff");

  await window.search("flag:double_subscription");
  await window.sees("this topic has a double subscription", CARD);
  await window.click("Headers");
  await window.sees("X-Shopify-Event-Id", ".sheet");
  await window.shot("dead-letter");

  await window.click("Bad signatures");
  await window.click("nor does the length");
  await window.sees("the body changed on its way here", CARD);
  await window.shot("isolated");
  await window.click("Recompute");
  await window.sees("Differs", "dialog");
  await window.shot("recompute");
  await window.press(KEY.escape);

  await window.fill("Search deliveries", "topic:orders/* state:dead");
  await window.sees("state:dead_letter", ".completions");
  await window.shot("completions");
  await window.press(KEY.tab);
  await window.press(KEY.enter);
  await window.sees("Dead letter", ".strip");
  await window.press(" ");
  await window.press(KEY.down);
  await window.press(" ");
  await window.sees("2 picked");
  await window.press(KEY.control, KEY.enter);
  await window.sees("Sandbox replay of 2 deliveries");

  await window.click("Replays");
  await window.click("Replay all dead letters");
  await window.click("pending → paid");
  await window.sees("What the app does for this topic");
  await window.sees("total_outstanding", ".diff");
  await window.shot("replay");
  await window.click("Side by side");
  await window.sees("equal lines", ".diff");
  await window.shot("side-by-side");
  await window.click("Review batch");
  await window.click("each joins only with a reason");
  await window.sees("Let in…");
  await window.shot("batch");
  await window.click("Replays");
  await window.sees("Run 2");
  await window.shot("replays");
  await window.click("Run 2");
  await window.click("Compare runs");
  await window.click("Run 1", "option");
  await window.click("Compare");
  await window.sees("only in run 2");
  await window.shot("compare");

  await window.press(KEY.control, "k");
  await window.sees("Import an archive", "dialog");
  await window.shot("palette");
  await window.click("Go to keys and settings");
  await window.click("Workspace");
  await window.click("Check every body");
  await window.sees("0 faults");
  await window.shot("workspace");
  await window.click("Rules");
  await window.click("orders/paid");
  await window.sees("Save rule", "dialog");
  await window.shot("rule");
  await window.press(KEY.escape);

  await window.click("Leave the demo");
  await window.sees("No deliveries yet");
  assert.deepEqual(product.json("list", "--count"), [{ count: 0 }]);
});
