// Keeps a workspace of today's format for tests/cli/formats.test.js: node scripts/keep-workspace.js
// Run it once for each format, before its release. It puts something in every table.

import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { admin, orderAt, webhook } from "../tests/support/admin.js";
import { jsonLines, Product, ROOT, SHOP } from "../tests/support/product.js";
import { app, approved, deadLetter } from "../tests/support/targets.js";

const closers = [];
const scope = { after: (close) => closers.push(close) };
const product = new Product(scope);
const inHome = (name) => join(product.home, name);

async function fill() {
  product.json("demo");
  product.json("config", "--name", "support");
  product.addKey();
  const customer = { id: 7, email: "customer@example.com" };
  const old = (minutes) => webhook("orders/updated", orderAt(5, minutes, "paid", { customer: { id: 8 } }), minutes);
  const [pruned, winner] = [old(9e5), old(8e5)];
  const damaged = webhook("orders/create", orderAt(6, 20), 20);
  const request = product
    .tell(
      webhook("orders/create", orderAt(1, 90), 90),
      webhook("orders/create", orderAt(2, 80, "paid", { customer }), 80),
      deadLetter(3),
      deadLetter(4),
      pruned,
      winner,
      { ...damaged, body: `${damaged.body}\n` },
      webhook("customers/redact", { shop_id: 1, shop_domain: SHOP, customer, orders_to_redact: [2] }, 5),
    )
    .at(-1);
  product.run(["recover", "import:2"]);
  product.json("privacy", "erase", request.id, "--confirm", 2);
  product.json("dead", "assign", "#3");
  product.json("dead", "note", "#3", "--text", "Asked the warehouse");
  product.json("dead", "resolve", "#4", "--reason", "Shipped by hand");
  product.json("view", "save", "Payments", "topic:orders/paid");
  const rule = String(product.run(["rule", "show", "orders/paid"]).stdout).replace("Fulfil the order", "Ship it");
  product.json("rule", "set", product.file("rule.toml", rule), "--reason", "Our own words");

  const target = await app(scope);
  const batch = approved(product, "#3");
  product.json("batch", "export", batch, "--out", inHome("batch"));
  await product.spawn("batch", "send", inHome("batch"), "--url", target.url, "--confirm", 1);
  product.json("forward", "pause", "--topic", "orders/cancelled");
  const { post, stop } = await product.listenWith(["--forward", target.url]);
  await post(webhook("orders/updated", orderAt(8, 4), 4));
  await post(webhook("orders/cancelled", orderAt(8, 3), 3));
  await new Promise((resolve) => setTimeout(resolve, 1000));
  await stop();

  const shopify = await admin(scope, product, { Order: [orderAt(1, 10, "refunded")] });
  await shopify.connect();
  await product.spawn("reconcile", "cards", "#1");
  product.json("reconcile", "confirm", 1, "--reason", "Checked in the admin");
  product.json("outage", "mark", "The ERP", "--from", "2026-11-30", "--to", "2026-12-01");
  product.json("subscription", "add", "orders/paid", "https://app.example/hooks");
  product.json("guard", "tie", "north", SHOP);
  product.json("retention", "--days", 365, "--apply");
  product.json("retention", "--off");
  product.json("backup", inHome("backup.db"));
  return product.cards("#3")[0].id;
}

try {
  const sent = await fill();
  const commands = [
    ["audit"],
    ["list"],
    ["objects"],
    ["config"],
    ...["key", "view", "run", "batch", "shop", "reconcile", "privacy"].map((noun) => [noun, "list"]),
    ...["run", "batch", "reconcile"].map((noun) => [noun, "show", "1"]),
    ["rule", "show", "orders/paid"],
    ["guard", "show"],
    ["list", "email:customer@example.com"],
    ["list", "ETIMEDOUT"],
    ["list", "flag:double_subscription"],
    ...[1, 50, sent].flatMap((id) => [
      ["show", String(id)],
      ["timeline", String(id)],
    ]),
  ];
  const answers = commands.map((command) => ({
    command,
    lines: jsonLines(product.run(["--json", ...command]).stdout),
  }));
  const folder = join(ROOT, "tests/samples/workspaces", `format-${product.sql("PRAGMA user_version").stdout.trim()}`);
  if (existsSync(folder)) throw new Error(`${folder} is kept already.`);
  product.sql("VACUUM");
  mkdirSync(folder, { recursive: true });
  // A name of the same length stands in for this computer's folder, so that no row changes its size.
  const keep = (name, bytes) => {
    const portable = bytes.toString("latin1").replaceAll(product.home, "files".padEnd(product.home.length, "_"));
    writeFileSync(join(folder, `${name}.gz`), gzipSync(Buffer.from(portable, "latin1"), { level: 9 }));
  };
  keep("hookproof.db", readFileSync(join(product.workspace, "hookproof.db")));
  keep("answers.jsonl", Buffer.from(answers.map((answer) => `${JSON.stringify(answer)}\n`).join("")));
} finally {
  for (const close of closers) await close();
}
