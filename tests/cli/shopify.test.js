// Shopify's own library as a second opinion.

import "@shopify/shopify-api/adapters/web-api";
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { LogSeverity, shopifyApi } from "@shopify/shopify-api";
import { delivery, jsonLines, keyed, order, SECRET, sign } from "../support/product.js";

const shopify = shopifyApi({
  apiKey: "key",
  apiSecretKey: SECRET,
  apiVersion: "2026-04",
  hostName: "app.example",
  isEmbeddedApp: false,
  logger: { level: LogSeverity.Error },
});

const validate = ({ headers, body }) =>
  shopify.webhooks.validate({
    rawBody: body,
    rawRequest: new Request("https://app.example/", { method: "POST", headers, body }),
  });

const BODY = order("9007199254740993", "#1", 0, "paid", String.raw`,"note":"Zoë \u003c3 \/ 🎁","weight":1.0`);

test("it accepts an exported delivery", async (t) => {
  const product = keyed(t);
  const sent = delivery("orders/paid", BODY, 0, { error: "failed", headers: { Cookie: "withheld" } });
  product.tell(sent);
  product.json("batch", "create", product.json("replay")[0].run);
  product.json("batch", "approve", 1, "--reason", "checked");
  product.json("batch", "export", 1, "--format", "jsonl", "--out", join(product.home, "out"));
  const [{ headers, body_base64 }] = jsonLines(product.read("out", "deliveries.jsonl"));
  const { valid, topic, webhookId } = await validate({ headers, body: String(Buffer.from(body_base64, "base64")) });
  assert.deepEqual([valid, topic, webhookId], [true, "ORDERS_PAID", sent.headers["X-Shopify-Webhook-Id"]]);
});

test("it agrees on which signatures are valid", async (t) => {
  const good = sign(BODY);
  const headed = (signature) => delivery("orders/paid", BODY, 0, { headers: { "X-Shopify-Hmac-Sha256": signature } });
  const records = [
    headed(good),
    headed(` ${good} `),
    delivery("orders/paid", `${BODY}\r\n`, 0),
    { ...headed(good), body: `${BODY}\n` },
    { ...headed(good), body: JSON.stringify(JSON.parse(BODY)) },
    headed(sign(BODY, "another secret")),
    headed(sign(BODY, `${SECRET}\n`)),
    headed(good.replace("=", "")),
    headed(good.toLowerCase()),
    headed(encodeURIComponent(good)),
    headed(Buffer.from(good, "base64").toString("hex")),
    headed(""),
  ];
  const theirs = await Promise.all(records.map(async (record) => (await validate(record)).valid));
  assert.deepEqual(theirs, [true, true, true, ...Array(9).fill(false)]);
  assert.deepEqual(
    keyed(t)
      .tell(...records)
      .map((card) => card.signature.verdict === "valid"),
    theirs,
  );
});
