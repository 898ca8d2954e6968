import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { test } from "node:test";
import { column, delivery, keyed, order, Product, SECRET, sign } from "../support/product.js";

function signedWith(secret, id, options) {
  const body = order(id, `#${id}`, 0, "paid");
  return delivery("orders/updated", body, id, {
    ...options,
    headers: { "X-Shopify-Hmac-Sha256": sign(body, secret), ...options?.headers },
  });
}

const filesHolding = (product, text) =>
  readdirSync(product.home, { recursive: true, withFileTypes: true })
    .filter(
      (file) => file.isFile() && product.read(file.parentPath.slice(product.home.length), file.name).includes(text),
    )
    .map((file) => file.name);

test("a secret goes into the keychain and into no file", { skip: process.platform !== "linux" }, async (t) => {
  const product = new Product(t);
  await product.startKeychain();
  assert.equal(product.run(["key", "add", "production"], `${SECRET}\r\n`).status, 0);
  assert.equal(product.tell(signedWith(SECRET, 1))[0].signature.key, "production");
  assert.deepEqual(filesHolding(product, SECRET), []);
  product.json("key", "remove", "production");
  assert.deepEqual(column(product.tell(signedWith(SECRET, 2)), "signature.verdict"), ["valid", "no_key"]);
});

test("without a keychain it says so, and can hold a key until exit", { skip: process.platform !== "linux" }, (t) => {
  const product = new Product(t);
  const { status, stderr } = product.run(["key", "add", "production"], SECRET);
  assert.equal(status, 2);
  assert.match(String(stderr), /No keychain.*--env.*--ask-key/s);
  assert.equal(
    product.run(["--ask-key", "for now", "import", product.archive("a.jsonl", [signedWith(SECRET, 1)])], SECRET).status,
    0,
  );
  assert.equal(product.cards()[0].signature.key, "for now");
  assert.deepEqual([product.json("key", "list"), filesHolding(product, SECRET)], [[], []]);
  assert.equal(product.json("replay")[0].not_signed_again, 1);
});

test("a secret given in place of a variable's name is refused, and neither stored nor repeated", (t) => {
  const product = new Product(t);
  const secret = `shpss_${"0f".repeat(16)}`;
  const { status, stderr } = product.run(["key", "add", "production", "--env", secret]);
  assert.deepEqual([status, stderr.includes(secret), filesHolding(product, secret)], [2, false, []]);
});

test("a key for some shops verifies only theirs, and adding it judges isolated deliveries again", (t) => {
  const product = keyed(t);
  product.tell(
    signedWith("store", 1),
    signedWith("store", 2, { headers: { "X-Shopify-Shop-Domain": "south.myshopify.com" } }),
  );
  product.env.STORE = "store";
  assert.equal(
    product.json("key", "add", "notifications", "--env", "STORE", "--shop", "https://North.myshopify.com/")[0]
      .judged_again,
    1,
  );
  assert.deepEqual(
    product.cards().map((card) => [card.state, card.signature.key]),
    [
      ["processed", "notifications"],
      ["isolated", null],
    ],
  );
  assert.deepEqual(
    product.json("verify", 1)[0].keys.map((key) => [key.label, key.matches]),
    [
      ["notifications", true],
      ["test", false],
    ],
  );
  assert.equal(product.run(["verify", "2"]).status, 1);
});

test("what came while a key's variable was unset is judged once it is set", (t) => {
  const product = keyed(t);
  product.env.TEST_SECRET = "";
  assert.match(
    String(product.run(["import", product.archive("a.jsonl", [signedWith(SECRET, 1)])]).stderr),
    /TEST_SECRET is not set/,
  );
  product.env.TEST_SECRET = SECRET;
  assert.deepEqual(column(product.tell(signedWith(SECRET, 2)), "state"), ["processed", "processed"]);
});

test("a retired key accepts nothing new, and a revoked one's verdicts are flagged and held", (t) => {
  const product = keyed(t);
  product.tell(signedWith(SECRET, 1, { error: "failed" }));
  product.json("key", "retire", "test");
  assert.deepEqual(column(product.tell(signedWith(SECRET, 2)), "signature.verdict"), ["valid", "no_key"]);
  assert.deepEqual(product.json("replay")[0].grounds, { ready: 1, unverified: 1 });
  product.json("key", "revoke", "test", "--reason", "It was in a screenshot");
  assert.deepEqual(column(product.cards(), "signature.revoked"), [true, false]);
  assert.deepEqual(product.json("replay")[0].grounds, { doubtful: 1, unverified: 1 });
  assert.equal(product.json("audit")[0].why, "It was in a screenshot");
});
