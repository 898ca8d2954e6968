// A webhook endpoint that is correct but for one planted bug, and shows its state in one of several layouts.

import { createHmac } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { setTimeout } from "node:timers/promises";
import { SECRET } from "./product.js";

const LAYOUTS = {
  maps: ({ orders, effects }) => ({ orders: Object.fromEntries(orders), effects }),
  rows: ({ orders, effects, requests, seen }) => ({
    now: new Date().toISOString(),
    requests,
    seen: [...seen],
    rows: [...orders].map(([key, order], row) => ({
      row: row + 1,
      key,
      ...order,
      updated_at: order.updated_at && Date.parse(order.updated_at),
    })),
    fulfilments: effects.length,
  }),
  sums: ({ orders, effects, seen }) => ({
    shops: Object.fromEntries(
      [...orders]
        .map(([key]) => key.split(/[. ]/)[0])
        .map((shop) => [
          shop,
          [...orders]
            .filter(([key]) => key.split(/[. ]/)[0] === shop)
            .map(([key, order]) => ({ id: key.split(" ")[1], ...order })),
        ]),
    ),
    revenue: 19.5 * effects.length,
    recent: [...seen].slice(-45),
  }),
  counts: ({ orders, effects }) => ({
    shops: Object.fromEntries(
      [...new Set([...orders.keys()].map((key) => key.split(" ")[0]))].map((shop) => [
        shop,
        Object.fromEntries(
          [...orders]
            .filter(([key, order]) => key.startsWith(`${shop} `) && !order.deleted)
            .map(([key, order]) => [key.split(" ")[1], order.status]),
        ),
      ]),
    ),
    runs: Object.fromEntries(effects.map((effect) => [effect, effects.filter((other) => other === effect).length])),
  }),
};

export const layouts = Object.keys(LAYOUTS);

export async function endpoint(test, { bug, layout = "maps", secret = SECRET, lag = 0 } = {}) {
  const fresh = () => ({ orders: new Map(), effects: [], seen: new Set(), requests: 0 });
  const own = { bug, state: fresh(), topics: [] };
  const has = (name) => own.bug === name;

  function act(shop, topic, text) {
    const { orders, effects } = own.state;
    const payload = JSON.parse(text);
    const id = has("rounds_ids") ? payload.id : text.match(/"id":\s*"?(\d+)/)?.[1];
    const key = `${has("objects_without_shop") ? "any" : shop} ${id}`;
    const held = orders.get(key);
    if (topic === "orders/delete")
      return has("forgets_deletes") ? orders.delete(key) : orders.set(key, { deleted: true });
    if (!topic.startsWith("orders/")) return;
    if (topic === "orders/paid") effects.push(key);
    const time = (order) => (has("compares_text") ? order.updated_at : Date.parse(order.updated_at));
    if (held?.deleted || (held && time(held) > time(payload) && !has("last_write_wins"))) return;
    orders.set(key, { status: payload.financial_status, updated_at: payload.updated_at });
  }

  async function handle(request) {
    const chunks = await request.toArray();
    let body = has("decodes_chunks") ? Buffer.from(chunks.join("")) : Buffer.concat(chunks);
    const header = (name) =>
      has("exact_case")
        ? request.rawHeaders[request.rawHeaders.indexOf(name) + 1]
        : request.headers[name.toLowerCase()];
    const [shop, topic, given] = ["Shop-Domain", "Topic", "Hmac-Sha256"].map((name) => header(`X-Shopify-${name}`));
    const identity = `${has("dedup_without_shop") ? "" : shop} ${header("X-Shopify-Webhook-Id")}`;
    const { seen } = own.state;
    own.state.requests += 1;
    if (has("redirects")) return 308;
    if (has("slow")) await setTimeout(6000, null, { ref: false });
    if (has("small_limit") && body.length > 102_400) return 413;
    if (has("reserializes")) body = JSON.stringify(JSON.parse(body));
    const wasSeen = seen.has(identity);
    if (has("claims_before_verifying") && topic) seen.add(identity);
    if (has("throws_on_length") && given && given.length !== 44) return 500;
    const isExcused = (has("trusts_unsigned") && !given) || (has("trusts_privacy") && topic?.endsWith("redact"));
    if (given !== createHmac("sha256", secret).update(body).digest("base64") && !isExcused) {
      if (has("acts_before_verifying") && topic) act(shop, topic, String(body));
      return has("answers_403") ? 403 : 401;
    }
    own.topics.push(topic);
    if (wasSeen && !has("no_dedup")) return has("refuses_duplicates") ? 409 : 200;
    if (has("checks_then_inserts")) await setTimeout(15);
    seen.add(identity);
    if (lag) setTimeout(typeof lag === "function" ? lag() : lag).then(() => act(shop, topic, String(body)));
    else act(shop, topic ?? "", String(body));
    return 200;
  }

  const server = createServer(async (request, response) => {
    if (request.url === "/reset") own.state = fresh();
    if (request.url === "/state" || request.url === "/reset")
      return response.end(JSON.stringify(LAYOUTS[layout](own.state)));
    response.writeHead(await handle(request).catch(() => 400), { Location: "/elsewhere" }).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  test.after(() => server.close().closeAllConnections());
  const origin = `http://127.0.0.1:${server.address().port}`;
  return Object.assign(own, { url: `${origin}/webhooks`, stateUrl: `${origin}/state`, resetUrl: `${origin}/reset` });
}
