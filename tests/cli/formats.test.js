// A workspace of each stored format, kept with what its own release said of it. scripts/keep-workspace.js makes one.

import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gunzipSync } from "node:zlib";
import { column, delivery, jsonLines, order, Product, ROOT, SECRET } from "../support/product.js";

const KEPT = join(ROOT, "tests/samples/workspaces");

/** `now` without the fields that were added after `then`. */
function asOf(now, then) {
  if (Array.isArray(now)) return now.map((item, index) => asOf(item, then?.[index]));
  if (!now || !then || typeof now !== "object") return now;
  return Object.fromEntries(Object.keys(then).map((name) => [name, asOf(now[name], then[name])]));
}

for (const format of readdirSync(KEPT)) {
  test(`a workspace of ${format} opens whole, and goes on from where it was`, (t) => {
    const kept = (name) => gunzipSync(readFileSync(join(KEPT, format, `${name}.gz`)));
    const product = new Product(t);
    product.env.TEST_SECRET = SECRET;
    mkdirSync(product.workspace);
    writeFileSync(join(product.workspace, "hookproof.db"), kept("hookproof.db"));
    const answers = jsonLines(kept("answers.jsonl"));
    assert.ok(answers.length > 20);
    for (const { command, lines } of answers) {
      assert.deepEqual(asOf(jsonLines(product.run(["--json", ...command]).stdout), lines), lines, command.join(" "));
    }
    assert.equal(product.json("check")[0].ok, true);

    const [held] = product.cards("state:processed", "key:test", "#1");
    const copy = delivery(held.topic, String(product.run(["body", String(held.id)]).stdout), 0, {
      headers: { "X-Shopify-Webhook-Id": held.webhook_id },
    });
    const older = delivery("orders/updated", order(1, "#1", -1e8, "pending"), 0);
    assert.deepEqual(column(product.tell(copy, older).slice(-2), "state"), ["skipped", "skipped"]);
  });
}
