// Deliveries to time the product on.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { delivery, jsonLines, ROOT } from "../../tests/support/product.js";

const incident = jsonLines(readFileSync(join(ROOT, "fixtures/demo/incident.jsonl")));

/** The demo's incident over and over, each time with new ids, names, emails and times, and signed again. */
export function record(n) {
  const [round, source] = [Math.floor(n / incident.length), incident[n % incident.length]];
  const body = source.body
    .replace(/\d{13,}/g, (id) => String(BigInt(id) + BigInt(round * 1009)))
    .replace(/"#(\d+)"/, `"#${round}$1"`)
    .replace(/@(?=[\w.]+")/g, `${round}@`);
  const topic = source.headers["X-Shopify-Topic"] ?? "orders/updated";
  return delivery(topic, body, n, { error: source.error, outcome: source.outcome });
}

/** Two versions of an order of 5 MB. */
export const largeOrders = () =>
  [1, 2].map((state) => {
    const items = Array.from({ length: 60_000 }, (_, id) => ({ id, note: "x".repeat(60) }));
    return delivery("orders/updated", JSON.stringify({ id: 1, name: "large", state, items }), state);
  });

/** A 9 KB body that was parsed and written again after it was signed. */
export function rewritten() {
  const item = (_, id) => ({ id, note: "Café crème", link: `https://a.example/${id}`, weight: 1.5 });
  const body = JSON.stringify({ items: Array.from({ length: 120 }, item) });
  return { ...delivery("orders/create", body.replaceAll("/", "\\/"), 0), body };
}
