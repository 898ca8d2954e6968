import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { admin, ago, orderAt, TOKEN, webhook } from "../support/admin.js";
import { everyByte } from "../support/frames.js";
import { keyed, SHOP } from "../support/product.js";
import { range } from "../support/targets.js";
import { Window } from "../support/window.js";

const HERS = { email: "quillfeather@post.test", customer: { id: 7, last_name: "Quillfeather" } };

test("an outage is marked, reconciled, reviewed and reported", async (t) => {
  const product = keyed(t);
  const shopify = await admin(t, product, {
    Order: [...range(5, (id) => orderAt(id, 30 + id)), orderAt(6, 20, "refunded")],
  });
  product.tell(
    ...[1, 2, 3].map((id) => webhook("orders/paid", orderAt(id, 30 + id), 30 + id)),
    webhook("orders/paid", orderAt(6, 50), 50),
    webhook("orders/updated", orderAt(6, 45), 45, { error: "timed out" }),
  );
  const window = await Window.open(product);
  await window.click("Outages");
  await window.click("Mark an outage");
  await window.fill("Name", "The ERP was down");
  await window.fill("From", "2h");
  await window.click("Mark outage");
  await window.click("Connect a shop");
  await window.fill("Shop", "north");
  await window.fill("Access token", TOKEN);
  await window.click("More", "summary");
  await window.fill("A stand-in for Shopify on this computer", shopify.url);
  await window.shot("connect");
  await window.click("Connect");
  await window.click("Read Shopify");
  await window.sees("3 differences from Shopify wait to be confirmed");
  await window.shot("outage");
  await window.click("See the findings");
  await window.click("#6");
  await window.sees('financial_status − "paid" + "refunded"');
  await window.shot("findings");
  await window.click("Confirm all");
  await window.fill("Reason", "The app has read them");
  await window.click("Confirm");
  await window.sees("Confirmed 3 findings");

  await window.click("Outages");
  await window.click("The ERP was down");
  await window.click("Replay its dead letters");
  await window.sees("older than what Shopify showed");
  product.json("dead", "resolve", "state:dead_letter", "--reason", "Overtaken");
  await window.click("Outages");
  await window.click("The ERP was down");
  await window.sees("Complete", ".heading");
  await window.sees("4 Success handled, or requeued 1 Skipped a duplicate, stale or resolved 3 Reconciled");
  await window.click("Export the report");
  await window.fill("File", join(product.home, "report.md"));
  await window.click("Export");
  await window.sees("Wrote");
  assert.match(String(product.read("report.md")), /Recovery is complete/);
});

test("health leads from a chart to its cards, and the register shows what is amiss", async (t) => {
  const product = keyed(t);
  const shop = (id) => ({ "X-Shopify-Shop-Domain": `${["north", "south", "harbour"][id % 3]}.myshopify.com` });
  const one = (id) =>
    webhook(id % 4 ? "orders/paid" : "orders/create", orderAt(id, id * 3), id * 3, {
      headers: shop(id),
      received_at: ago(id * 3 - (id % 7) / 60),
      ...(id > 95 && id <= 120 && { error: "deadlock detected" }),
    });
  product.tell(...range(400, one), ...range(9, (id) => ({ ...one(id * 3), body: "{}" })));
  const window = await Window.open(product);
  await window.click("Health");
  await window.sees("9 deliveries failed the signature check. Open one in the signature lab.");
  await window.shot("health");
  await window.click("Signature failures 9");
  await window.sees("9 deliveries", ".split .bar");
  await window.click("Health");
  await window.click("south", "figure[aria-label='Dead letters'] button");
  await window.sees('shop:"south.myshopify.com"', ".heading");
  await window.sees("8 dead letters have no owner");
  await window.click("", "figure[aria-label='Dead letters'] .plot button");
  await window.sees("deadlock detected", "[role=listbox]");

  const toml =
    '[webhooks]\napi_version = "2025-01"\n[[webhooks.subscriptions]]\ntopics = ["orders/paid"]\nuri = "https://app.example/hooks"';
  await window.click("Subscriptions");
  await window.click("Read shopify.app.toml");
  await window.fill("File", product.file("shopify.app.toml", toml));
  await window.click("Read");
  await window.sees("100 deliveries of orders/create came under no subscription");
  await window.sees("Version drift");
  await window.shot("subscriptions");

  await window.click("Keys and settings");
  await window.click("Workspace");
  await window.click("Turn on…");
  await window.click("Turn on");
  await window.sees("/webhooks/{tenant}");
  await window.shot("workspace");
  await window.click("Set retention…");
  await window.sees("This would prune 0 bodies");
  await window.click("Prune, now and daily");
  await window.sees("pruned after 90 days");
  await window.click("Back up…");
  await window.fill("File", join(product.home, "backup.db"));
  await window.click("Back up");
  await window.sees("Wrote 409 deliveries");
  product.tell(one(401));
  await window.click("Restore…");
  await window.fill("Backup", join(product.home, "backup.db"));
  await window.click("Replace this workspace");
  await window.sees("Deliveries 409", "nav");
});

test("a customer is masked until revealed, and then erased on a verified request", async (t) => {
  const product = keyed(t);
  const about = { shop_id: 1, shop_domain: SHOP, customer: { id: 7, email: HERS.email } };
  product.tell(
    webhook("customers/data_request", { ...about, orders_requested: [1], data_request: { id: 3 } }, 31 * 24 * 60),
    webhook("customers/redact", { ...about, orders_to_redact: [1] }, 60),
    webhook("orders/paid", orderAt(1, 30, "paid", HERS), 30),
  );
  const window = await Window.open(product);
  await window.sees("‹email", ".cm-content");
  assert.ok(!(await window.text("body")).toLowerCase().includes("quillfeather"));
  await window.shot("masked");
  await window.click("Reveal");
  await window.sees(HERS.email, ".cm-content");
  assert.deepEqual(
    product.json("audit", "reveal").map(({ what }) => what),
    ["delivery 3"],
  );

  await window.search("uillfeather");
  await window.sees("3 deliveries", "main");
  await window.click("Privacy requests");
  await window.sees("24 h overdue");
  await window.shot("privacy");
  await window.click("Export…");
  await window.fill("File", join(product.home, "hers.json"));
  await window.click("Export");
  await window.sees("Met");
  await window.click("Erase…");
  await window.sees("hers.json", "dialog");
  await window.fill("Type 3 to confirm", "3");
  await window.shot("erase");
  await window.click("Erase for good");
  await window.sees("Erased 3 deliveries", "dialog");
  await window.click("Close");
  await window.click("Deliveries");
  await window.search("uillfeather");
  await window.sees("No delivery matches");
  await window.search("is:erased");
  await window.sees("The body has been erased");
  assert.ok(!everyByte(product).includes("uillfeather"));
});
