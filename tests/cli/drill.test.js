import "@shopify/shopify-api/adapters/node";
import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { describe, test } from "node:test";
import { DeliveryMethod, LogSeverity, shopifyApi } from "@shopify/shopify-api";
import express from "express";
import { endpoint, layouts } from "../support/endpoint.js";
import { Product, SECRET } from "../support/product.js";

async function drill(t, { url, stateUrl }, ...more) {
  const product = new Product(t);
  product.env.APP_SECRET = SECRET;
  const report = await product.spawn(
    "drill",
    url,
    "--key-env",
    "APP_SECRET",
    ...(stateUrl ? ["--state-url", stateUrl] : []),
    ...more,
  );
  assert.equal(existsSync(product.workspace), false);
  const named = (wanted) => report.checks?.filter(({ status }) => status === wanted).map(({ check }) => check);
  return { ...report, failed: named("failed"), skipped: named("skipped") };
}

/** Each bug, and the checks that it must fail: no fewer, and no others. */
const BUGS = {
  slow: ["accepts"],
  redirects: ["accepts"],
  answers_403: ["wrong_signature", "no_signature"],
  throws_on_length: ["wrong_signature"],
  trusts_privacy: ["wrong_signature", "no_signature"],
  trusts_unsigned: ["no_signature", "forgery_changes_nothing"],
  acts_before_verifying: ["forgery_changes_nothing"],
  reserializes: ["raw_bytes"],
  decodes_chunks: ["split_character"],
  small_limit: ["large_body"],
  exact_case: ["lower_case_headers"],
  no_dedup: ["duplicate"],
  refuses_duplicates: ["duplicate"],
  checks_then_inserts: ["simultaneous_duplicates"],
  claims_before_verifying: ["forgery_keeps_id_free"],
  dedup_without_shop: ["second_shop"],
  objects_without_shop: ["second_shop"],
  last_write_wins: ["out_of_order"],
  compares_text: ["utc_offsets"],
  forgets_deletes: ["update_after_delete"],
  rounds_ids: ["large_ids"],
};

for (const layout of layouts) {
  describe(`with its state in ${layout}`, { concurrency: 4 }, () => {
    test("a correct endpoint passes every check, twice over, and gets nothing destructive", async (t) => {
      const app = await endpoint(t, { layout });
      for (const _ of ["first", "second"]) {
        const { status, failed, skipped } = await drill(t, app);
        assert.deepEqual([status, failed, skipped], [0, [], []]);
      }
      assert.deepEqual(
        app.topics.filter((topic) => /redact|uninstalled/.test(topic)),
        [],
      );
    });
    for (const [bug, checks] of Object.entries(BUGS).slice(layout === "maps" ? 0 : 11)) {
      test(`it catches an endpoint that ${bug}`, async (t) => {
        const { status, failed, checks: all } = await drill(t, await endpoint(t, { bug, layout }));
        const alsoSeen =
          bug === "claims_before_verifying" && ["rows", "sums"].includes(layout) ? ["forgery_changes_nothing"] : [];
        assert.deepEqual([status, failed], [1, [...alsoSeen, ...checks]]);
        const { exchanges, fix } = all.find(({ check }) => check === checks[0]);
        assert.ok(fix && exchanges[0].body && exchanges[0].answer);
      });
    }
  });
}

test("an app that acts after it has answered is waited for", async (t) => {
  const [correct, buggy] = await Promise.all(
    [undefined, "last_write_wins"].map(async (bug) => drill(t, await endpoint(t, { bug, lag: 80 }))),
  );
  assert.deepEqual([correct.failed, correct.skipped, buggy.failed], [[], [], ["out_of_order"]]);
});

test("a correct app whose delay varies, or whose worker polls, is not failed", async (t) => {
  const lags = [() => 10 + Math.random() * 100, () => 120 - (performance.now() % 120)];
  const reports = await Promise.all(lags.map(async (lag) => drill(t, await endpoint(t, { lag }))));
  assert.deepEqual(
    reports.map(({ failed }) => failed),
    [[], []],
  );
});

test("a state with no effects in it cannot pass the duplicate checks", async (t) => {
  const app = await endpoint(t, { bug: "no_dedup" });
  const { failed, skipped } = await drill(t, { url: app.url }, "--state-url", app.stateUrl, "--ignore", "effects");
  assert.deepEqual([failed, skipped], [[], ["duplicate", "simultaneous_duplicates"]]);
});

test("what cannot be judged is skipped, and never passed", async (t) => {
  const app = await endpoint(t, { bug: "no_dedup" });
  const blind = await drill(t, { url: app.url });
  assert.deepEqual([blind.status, blind.passed, blind.skipped.length], [0, 7, 9]);
  assert.equal((await drill(t, { url: app.url }, "--state-command", "echo {}")).skipped.length, 9);
  const otherKey = await drill(t, await endpoint(t, { secret: "another" }));
  assert.deepEqual([otherKey.failed, otherKey.passed], [["accepts"], 0]);
});

test("shops and topics can be chosen, and erasures go only on request", async (t) => {
  const app = await endpoint(t);
  assert.equal((await drill(t, app, "--topic", "shop/redact")).status, 2);
  assert.match((await drill(t, { url: "https://app.invalid/" })).stderr, /not on this computer/);
  const { failed, skipped } = await drill(
    t,
    app,
    "--topic",
    "orders/paid",
    "--shop",
    "north",
    "--shop",
    "south",
    "--destructive",
  );
  assert.deepEqual([failed, skipped], [[], ["update_after_delete"]]);
  assert.deepEqual([...new Set([...app.state.orders.keys()].map((key) => key.split(".")[0]))].sort(), [
    "north",
    "south",
  ]);
  assert.deepEqual(app.topics.slice(-3), ["customers/redact", "app/uninstalled", "shop/redact"]);
});

test("on Express with Shopify's own library, it finds what the usual set-up gets wrong", async (t) => {
  const logger = { level: LogSeverity.Error, log: () => {} };
  const shopify = shopifyApi({
    apiKey: "key",
    apiSecretKey: SECRET,
    apiVersion: "2026-04",
    hostName: "app.example",
    isEmbeddedApp: false,
    logger,
  });
  const handler = { deliveryMethod: DeliveryMethod.Http, callbackUrl: "/usual", callback: async () => {} };
  shopify.webhooks.addHandlers({ ORDERS_CREATE: handler });
  const app = express().set("env", "test");
  app.post("/usual", express.text({ type: "*/*" }), (rawRequest, rawResponse) =>
    shopify.webhooks.process({ rawBody: rawRequest.body, rawRequest, rawResponse }).catch(() => {}),
  );
  app.post("/mended", express.text({ type: "*/*", limit: "16mb" }), async (rawRequest, rawResponse) => {
    const { valid } = await shopify.webhooks.validate({ rawBody: rawRequest.body, rawRequest, rawResponse });
    rawResponse.sendStatus(valid ? 200 : 401);
  });
  const server = app.listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => server.close());
  const [usual, mended] = await Promise.all(
    ["usual", "mended"].map((path) => drill(t, { url: `http://127.0.0.1:${server.address().port}/${path}` })),
  );
  assert.deepEqual([usual.failed, mended.failed, mended.passed], [["no_signature", "large_body"], [], 7]);
  assert.match(usual.warnings.join(), /orders\/paid got 404/);
});
