// A stand-in for Shopify's Admin API. It executes queries on the published schema, and has the traps that the real one has.

import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import { buildClientSchema, execute, GraphQLError, parse, validate } from "graphql";
import { delivery, ROOT, SHOP } from "./product.js";

export const schema = buildClientSchema(
  JSON.parse(gunzipSync(readFileSync(join(ROOT, ".tools/admin_2026-10.json.gz")))).data,
);
export const TOKEN = "a-token-for-the-stand-in";

const START = Math.floor(Date.now() / 1000) * 1000;
const DAY = 24 * 60;
const COSTS = { Orders: 5, OrdersById: 5, Levels: 4, LevelsById: 4 };
export const ago = (minutes) => new Date(START - minutes * 60_000).toISOString().replace(".000", "");
const gid = (type, id) => `gid://shopify/${type}/${id}`;
export const failure = (code, message = code) => new GraphQLError(message, { extensions: { code } });

/** A signed webhook with these fields, triggered that many minutes ago. */
export function webhook(topic, fields, minutes, { headers, ...rest } = {}) {
  const all = { "X-Shopify-Triggered-At": ago(minutes), ...headers };
  return delivery(topic, JSON.stringify(fields), 0, { received_at: ago(minutes), headers: all, ...rest });
}

export const orderAt = (id, minutes, status = "paid", more = {}) => ({
  id,
  name: `#${id}`,
  created_at: ago(DAY),
  updated_at: ago(minutes),
  financial_status: status,
  total_price: "10.00",
  tags: "a, b",
  ...more,
});

const NODES = {
  Order: (one) => ({
    name: one.name,
    createdAt: one.created_at,
    displayFinancialStatus: one.financial_status.toUpperCase(),
    displayFulfillmentStatus: "UNFULFILLED",
    tags: one.tags.split(", ").reverse(),
    totalPriceSet: { shopMoney: { amount: Number(one.total_price).toFixed(1) } },
    refunds: (one.refunds ?? []).map(({ id, created_at }) => ({ id: gid("Refund", id), createdAt: created_at })),
    fulfillments: (one.fulfillments ?? []).map(({ id, status, updated_at }) => ({
      id: gid("Fulfillment", id),
      status: status.toUpperCase(),
      updatedAt: updated_at,
    })),
  }),
  Product: ({ title }) => ({ title, handle: "mug", status: "ACTIVE", vendor: "", productType: "", tags: [] }),
  Customer: () => ({ state: "ENABLED", taxExempt: false, tags: [] }),
};

const level = (one) => ({
  updatedAt: one.updated_at,
  item: { id: gid("InventoryItem", one.inventory_item_id) },
  location: { id: gid("Location", one.location_id) },
  quantities: [{ quantity: one.available }],
});

function page(rows, { first, after }, node = (row) => row) {
  const start = Number(after ?? 0);
  if (first > 250 || start + first > 25_000) throw failure("BAD_REQUEST", "Too many results to page through");
  const pageInfo = { hasNextPage: start + first < rows.length, endCursor: String(start + first) };
  return { nodes: rows.slice(start, start + first).map(node), pageInfo };
}

/** Objects are given as webhooks spell them. `faults` are answers to give first, each a function of the request. */
export async function admin(test, product, given = {}) {
  const own = {
    ...{ Order: [], Product: [], Customer: [], levels: [], subscriptions: [], faults: [], requests: [], broken: {} },
    ...{ scopes: ["read_orders", "write_products", "read_customers", "read_inventory"], tokens: [TOKEN] },
    ...{ bucket: 1e7, restoreRate: 1e8, lowest: Infinity, costFactor: 1, ...given },
  };
  const isVisible = (type, one) =>
    type !== "Order" || own.scopes.includes("read_all_orders") || one.created_at > ago(60 * DAY);
  const node = (type) => (one) =>
    own.broken[one.id] ?? { __typename: type, id: gid(type, one.id), updatedAt: one.updated_at, ...NODES[type](one) };
  function search(rows, query, digits = 20) {
    const [from, to] = own.ignoresSearch
      ? []
      : (query.match(/^updated_at:>='(\S+)' updated_at:<='(\S+)'$/)?.slice(1) ?? []);
    const isIn = (time) => !from || (time >= from.slice(0, digits) && time <= to.slice(0, digits));
    return rows.filter(({ updated_at }) => isIn(updated_at.slice(0, digits)));
  }
  const list = (type, digits) => (args) => {
    const rows = search(own[type], args.query, digits).filter((one) => isVisible(type, one));
    if (args.sortKey === "UPDATED_AT")
      rows.sort((a, b) => (a.updated_at < b.updated_at ? -1 : +(a.updated_at > b.updated_at)));
    return page(rows, args, node(type));
  };
  const levelsAt = (location) => own.levels.filter((one) => gid("Location", one.location_id) === location);
  function find(wanted) {
    const [type, id] = wanted.split("/").slice(-2);
    const inventoryLevel = ({ locationId }) =>
      levelsAt(locationId)
        .filter((one) => String(one.inventory_item_id) === id)
        .map(level)[0];
    if (type === "InventoryItem") return { __typename: type, inventoryLevel };
    return own[type].filter((one) => String(one.id) === id && isVisible(type, one)).map(node(type))[0];
  }
  const rootValue = {
    currentAppInstallation: () => ({ accessScopes: own.scopes.map((handle) => ({ handle })) }),
    orders: list("Order"),
    products: list("Product"),
    customers: list("Customer", 10),
    locations: (args) =>
      page([...new Set(own.levels.map((one) => one.location_id))], args, (id) => ({ id: gid("Location", id) })),
    location: ({ id }) => ({ inventoryLevels: (args) => page(search(levelsAt(id), args.query), args, level) }),
    nodes: ({ ids }) => (ids.length > 250 ? failure("BAD_REQUEST") : ids.map(find)),
    webhookSubscriptions: (args) => page(own.subscriptions, args),
  };

  let [available, at] = [own.bucket, performance.now()];
  own.drain = () => {
    [available, at] = [0, performance.now()];
  };
  const documents = new Map();
  async function answer({ url, headers }, body) {
    if (url === "/admin/oauth/access_token") {
      own.requests.push({ name: body.grant_type });
      const isKnown = body.grant_type === "client_credentials" && body.client_secret === TOKEN;
      return isKnown ? [200, { access_token: own.tokens.at(-1) }] : [400, {}];
    }
    if (!documents.has(body.query)) documents.set(body.query, [parse(body.query), validate(schema, parse(body.query))]);
    const [document, invalid] = documents.get(body.query);
    const request = {
      name: document.definitions[0].name.value,
      operation: document.definitions[0].operation,
      ...body.variables,
    };
    own.requests.push(request);
    if (!own.tokens.includes(headers["x-shopify-access-token"]))
      return [401, { errors: "Invalid API key or access token" }];
    const fault = await own.faults[0]?.(request);
    if (fault) return own.faults.shift() && fault;
    if (invalid.length > 0) return [200, { errors: invalid }];
    const cost = 2 + own.costFactor * (COSTS[request.name] ?? 1) * (request.first ?? request.ids?.length ?? 0);
    [available, at] = [
      Math.min(own.bucket, available + ((performance.now() - at) * own.restoreRate) / 1000),
      performance.now(),
    ];
    const refusal = (cost > 1000 && "MAX_COST_EXCEEDED") || (cost > available && "THROTTLED");
    request.refusal = refusal;
    available -= refusal ? 0 : cost;
    own.lowest = Math.min(own.lowest, available);
    const result = refusal
      ? { errors: [failure(refusal)] }
      : await execute({ schema, document, rootValue, variableValues: body.variables });
    const throttleStatus = {
      maximumAvailable: own.bucket,
      currentlyAvailable: available,
      restoreRate: own.restoreRate,
    };
    return [200, { ...result, extensions: { cost: { requestedQueryCost: cost, throttleStatus } } }];
  }
  const server = createServer(async (request, response) => {
    const [status, body, headers] = await answer(request, await json(request));
    if (status === 0) return response.destroy();
    response
      .writeHead(status, { "X-Shopify-API-Version": own.version ?? "2026-10", ...headers })
      .end(JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  test.after(() => server.close().closeAllConnections());
  own.url = `http://127.0.0.1:${server.address().port}`;
  product.env.SHOP_TOKEN = TOKEN;
  own.connect = (shop = SHOP, ...more) =>
    product.spawn("shop", "connect", shop, "--env", "SHOP_TOKEN", "--endpoint", own.url, ...more);
  return own;
}
