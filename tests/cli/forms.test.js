// Deliveries in the forms that people hold them in, made by the real programs where one is at hand.

import assert from "node:assert/strict";
import { execFile, execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import { format, promisify } from "node:util";
import { gzipSync } from "node:zlib";
import { column, delivery, jsonLines, keyed, order, Product, PYTHON } from "../support/product.js";

const NOTE = String.raw`,"note":"Zoë's \"gift\" \u0026 $HOME \/ 🎁, {x}; content-type: a","items":[{"id":1}]`;
const sent = [1, 2].map((n) => {
  const body = order(`115292150460684697${n}`, `#${n}`, n, "paid", NOTE);
  const { headers } = delivery("orders/paid", body, n, {
    headers: {
      "X-Shopify-Webhook-Id": `b0b1e5c4-7ed3-458f-84ba-a8af8150ff5${n}`,
      "Content-Length": String(Buffer.byteLength(body)),
    },
  });
  return { headers, body };
});
const WHEN = "2026-11-30T12:00:05Z";
const json = (value) => JSON.stringify(value);
const base64 = (text) => Buffer.from(text).toString("base64");
const each = (write, between = "\n") => sent.map(write).join(between);
const lines = (headers, write) => Object.entries(headers).map(([name, value]) => write(name, value));
const lower = (headers) => Object.fromEntries(lines(headers, (name, value) => [name.toLowerCase(), value]));
const cgi = (headers) =>
  Object.fromEntries(lines(headers, (name, value) => [`HTTP_${name.toUpperCase().replaceAll("-", "_")}`, value]));
const mapped = (headers, wrap) => Object.fromEntries(lines(headers, (name, value) => [name, wrap(value)]));
const http = ({ headers, body }) =>
  `POST /in HTTP/1.1\r\n${lines(headers, (name, value) => `${name}: ${value}\r\n`).join("")}\r\n${body}`;
const cell = (text) => `"${text.replaceAll('"', '""')}"`;
const python = (code) =>
  execFileSync(
    PYTHON,
    ["-c", `import json, sys\nfor r in json.load(sys.stdin): h, b = r["headers"], r["body"].encode(); ${code}`],
    { input: json(sent), env: { PYTHONUTF8: "1", PATH: process.env.PATH } },
  );
const sqlite = (options, select) => {
  const rows = sent.map(({ headers, body }) => `('${json(headers)}', x'${Buffer.from(body).toString("hex")}')`);
  return execFileSync("sqlite3", [
    ...options,
    ":memory:",
    `CREATE TABLE t (h, b); INSERT INTO t VALUES ${rows}; SELECT ${select} FROM t`,
  ]);
};
const sqs = (Body, more) => ({
  MessageId: "m",
  ReceiptHandle: "hush",
  Body,
  Attributes: { SentTimestamp: String(Date.parse(WHEN)) },
  ...more,
});
const sns = (Message) => ({
  Type: "Notification",
  MessageId: "n",
  TopicArn: "arn",
  Message,
  UnsubscribeURL: "https://sns.test/?Arn=hush",
});
const gateway = ({ headers, body }) => ({
  headers: lower(headers),
  body: base64(body),
  isBase64Encoded: true,
  requestContext: {},
});
const cmd = (text) => `^"${text.replace(/["\\]/g, "\\$&").replace(/[^\w\s:=+/',.;]/gu, "^$&")}^"`;

const FORMS = {
  "an array": JSON.stringify(sent, null, 2),
  "concatenated JSON": each(json, ""),
  "pretty JSON, one after another": each((one) => JSON.stringify(one, null, "\t")),
  "a structured log": each(
    ({ headers, body }) =>
      `starting\n{"level":30}\n${WHEN} INFO ${json({ msg: "in", req: { headers }, rawBody: body, body: JSON.parse(body) })}`,
  ),
  "HTTP requests and their replies": each((one) => `${http(one)}HTTP/1.1 200 OK\r\n\r\n`, ""),
  "HTTP requests from an editor": each((one) => `### one\n${http(one).replaceAll("\r\n", "\n")}\n`),
  "a chunked request": each(
    ({ headers: { "Content-Length": _, ...headers }, body }) =>
      http({
        headers: { ...headers, "Transfer-Encoding": "chunked" },
        body: `5\r\n${body.slice(0, 5)}\r\n${(Buffer.byteLength(body) - 5).toString(16)}\r\n${body.slice(5)}\r\n0\r\n\r\n`,
      }),
    "",
  ),
  "curl from Postman": each(
    ({ headers, body }) =>
      `curl --location 'https://a.example' \\\r\n${lines(headers, (name, value) => `--header '${name}: ${value}' \\\r\n`).join("")}--data '${body.replaceAll("'", "'\\''")}'`,
  ),
  "curl from a browser": each(
    ({ headers, body }) =>
      `curl 'https://a.example' ${lines(headers, (name, value) => `-H '${name}: ${value}'`).join(" ")} --data-raw $'${body.replace(/['\\]/g, "\\$&").replace("ë", "\\u00eb")}' ;`,
  ),
  "curl for cmd": each(
    ({ headers, body }) =>
      `curl ${cmd("https://a.example")} ^\n${lines(headers, (name, value) => `  -H ${cmd(`${name}: ${value}`)} ^\n`).join("")}  --data-raw ${cmd(body)}`,
  ),
  HAR: json({
    log: {
      pages: [{}],
      entries: sent.map(({ headers, body }) => ({
        startedDateTime: WHEN,
        request: { headers: lines(headers, (name, value) => ({ name, value })), postData: { text: body } },
      })),
    },
  }),
  "API Gateway in SNS in SQS": JSON.stringify(
    { Messages: sent.map((one) => sqs(json(sns(json(gateway(one)))))) },
    null,
    4,
  ),
  "a Lambda event": json({
    Records: sent.map(({ headers, body }) => ({
      messageId: "m",
      body,
      messageAttributes: mapped(headers, (stringValue) => ({ stringValue })),
    })),
  }),
  "a Pub/Sub pull": json({
    receivedMessages: sent.map(({ headers, body }) => ({
      ackId: "hush",
      message: { data: base64(body), attributes: headers },
    })),
  }),
  "BullMQ hashes": json(
    sent.map(({ headers, body }) => ({ name: "job", opts: "{}", data: json({ headers, rawBody: Buffer.from(body) }) })),
  ),
  ngrok: json({ requests: sent.map((one) => ({ id: "1", request: { raw: base64(http(one)) } })) }),
  "webhook.site": json({
    data: sent.map(({ headers, body }) => ({ uuid: "u", content: body, headers: mapped(headers, (value) => [value]) })),
  }),
  "CSV from sqlite3": sqlite(["-csv"], "7, h, CAST(b AS TEXT)"),
  "CSV with bytea": sqlite(["-csv", "-header", "-separator", "|"], String.raw`h AS headers, '\x' || hex(b) AS body`),
  "CSV from a spreadsheet": `sep=;\r\nFailed webhooks;;;;\r\n;;;;\r\nShop;Topic;Webhook ID;HMAC;Payload (base64)\r\n${each(({ headers: h, body }) => [h["X-Shopify-Shop-Domain"], h["X-Shopify-Topic"], h["X-Shopify-Webhook-Id"], h["X-Shopify-Hmac-Sha256"], base64(body)].join(";"), "\r\n")}\r\n;;;;\r\n`,
  "CSV of whole records": `time,message\n${each((one) => `${WHEN},${cell(json(one))}`)}`,
  "Node's console": each(({ headers, body }) =>
    format("headers", lower(headers), "\nbody", { rawBody: body }).replace(/^/gm, "web-1  | "),
  ),
  "Node's raw headers, second": each(({ headers, body }) => `${body}\n${format(Object.entries(headers).flat())}`),
  "JSON headers, and then a body": each(
    ({ headers, body }) => `${json(headers).replaceAll("/", "\\/")}\n{"level":30}\n${body}`,
  ),
  Python: python("print('INFO:app:', h); print('INFO:app:', b)"),
  "Python's pprint": python("import pprint; pprint.pprint(h); pprint.pprint(b)"),
  "a printed Lambda event": python(
    "import pprint; pprint.pprint({'body': b.decode(), 'headers': h, 'requestContext': {}})",
  ),
  "an indented record behind a prefix": each((one) =>
    JSON.stringify(one, null, 2).replace(/^/gm, "\u001b[36mapp[web.1]:\u001b[0m "),
  ),
  "records on one line of a log": `INFO POST /in ${json(sent)}`,
  "interleaved requests": `${each(({ headers }) => `POST /in HTTP/1.1\nheaders ${json(headers)}`)}\n${each(({ body }) => body)}`,
  "bodies first, with no length": each(
    ({ headers: { "Content-Length": _, ...headers }, body }) => `${body}\n${format(headers)}`,
  ),
  "a request and then a record": `${http(sent[0])}\n${json(sent[1])}`,
  CloudWatch: json({
    events: sent.flatMap(({ headers, body }) =>
      [format(headers), body].map((text) => ({ timestamp: Date.parse(WHEN), message: `${WHEN}\tINFO\t${text}\n` })),
    ),
  }),
  "a structured log, in two entries": each(
    ({ headers, body }) =>
      `${json({ level: 30, req: { headers } })}\n${json({ level: 30, msg: "got", rawBody: body })}`,
  ),
  "a log in CSV": `@timestamp,@message\n${each(({ headers, body }) => `${WHEN},${cell(format(headers))}\n${WHEN},${cell(body)}`)}`,
  "SQS with routing attributes": json(
    sent.map((one) => sqs(json(one), { MessageAttributes: { "X-Shopify-Topic": { StringValue: "orders/paid" } } })),
  ),
  "PHP's var_dump of lists": each(
    ({ headers, body }) =>
      `array(9) {\n${lines(headers, (name, value) => `  ["${name}"]=>\n  array(1) {\n    [0]=>\n    string(1) "${value}"\n  }\n`).join("")}}\nlocal.INFO: Body ${json({ body })}`,
  ),
  "Ruby's p": each(
    ({ headers, body }) => `{${lines(headers, (name, value) => `"${name}"=>"${value}"`).join(", ")}}\n${json(body)}`,
  ),
  "Python's ASGI scope": python("print([(k.lower().encode(), v.encode()) for k, v in h.items()], b)"),
  "PHP's print_r": each(
    ({ headers, body }) =>
      `Array\n(\n${lines(cgi(headers), (name, value) => `    [${name}] => ${value}\n`).join("")})\n${body}`,
  ),
  "PHP's var_dump": each(
    ({ headers, body }) =>
      `${lines(cgi(headers), (name, value) => `  ["${name}"]=>\n  string(${value.length}) "${value}"\n`).join("")}}\nstring(${Buffer.byteLength(body)}) "${body}"`,
  ),
  Ruby: each(
    ({ headers, body }) =>
      `I, [2026-11-30T12:00:05.1 #1]  INFO -- : {${lines(cgi(headers), (name, value) => `"${name}"=>"${value}"`).join(", ")}}\nI, [2026-11-30T12:00:05.2 #1]  INFO -- : ${json(body)}`,
  ),
};

function assertReads(product, path, name) {
  const { status, stderr } = product.run(["import", path]);
  const found = product.cards().map((card) => [card.webhook_id, card.signature.verdict]);
  assert.deepEqual(
    [status, found],
    [0, sent.map(({ headers }) => [headers["X-Shopify-Webhook-Id"], "valid"])],
    `${name}: ${stderr}${json(found)}`,
  );
  assert.deepEqual(product.cards("hush"), []);
}

for (const [name, content] of Object.entries(FORMS)) {
  test(`${name} gives its deliveries, also in UTF-16 inside gzip`, (t) => {
    for (const bytes of [content, gzipSync(Buffer.from(`\uFEFF${content}`, "utf16le"))]) {
      const product = keyed(t);
      assertReads(product, product.file("held", bytes), name);
      assert.equal(product.json("import", join(product.home, "held"))[0].imported, 0);
    }
  });
}

test("a curl command gives what curl itself sends", async (t) => {
  const [wire, product] = [[], keyed(t)];
  const server = createServer((socket) =>
    socket.on("data", (bytes) => wire.push(bytes) && bytes.at(-1) === 0x7d && socket.end("HTTP/1.1 500 No\r\n\r\n")),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  const command = FORMS["curl from a browser"].replaceAll(
    "https://a.example",
    `http://127.0.0.1:${server.address().port}`,
  );
  await promisify(execFile)("bash", ["-c", command], { env: { PATH: process.env.PATH, LANG: "C.UTF-8" } });
  server.close();
  assertReads(product, product.file("wire", Buffer.concat(wire)), "the wire");
});

test("a folder and a zip are read through, without their litter", (t) => {
  const [product, zipped] = [keyed(t), keyed(t)];
  mkdirSync(join(product.home, "in", "deeper"), { recursive: true });
  product.file("in/a.txt", http(sent[0]));
  product.file("in/deeper/b.gz", gzipSync(json(sent[1])));
  product.file("in/.hidden", json(sent[1]));
  product.file("in/picture.png", Buffer.from([0x89, 0, 0, 0, 0, 0, 0x7b]));
  assertReads(product, join(product.home, "in"), "a folder");
  assert.match(product.json("show", 2)[0].origin.file, /deeper.b\.gz$/);
  execFileSync(PYTHON, ["-m", "zipfile", "-c", "in.zip", "in"], { cwd: product.home });
  assert.equal(zipped.run(["import", "-"], product.read("in.zip")).status, 0);
  assert.deepEqual(column(zipped.cards(), "state"), ["processed", "processed"]);
});

test("a source's time, error, status, attempts and envelope are kept", (t) => {
  const product = keyed(t);
  const dead = sqs(json(sent[0]), {
    Attributes: {
      SentTimestamp: String(Date.parse(WHEN)),
      ApproximateReceiveCount: "6",
      DeadLetterQueueSourceArn: "arn:orders",
    },
  });
  const job = {
    id: "7",
    name: "paid",
    data: sent[1],
    failedReason: "ETIMEDOUT",
    attemptsMade: 3,
    timestamp: Date.parse(WHEN),
  };
  product.json(
    "import",
    product.file("mixed", `\n${json(dead)}\n${json(job)}\n${http(sent[1])}\nHTTP/1.1 502 Bad Gateway\n`),
  );
  assert.deepEqual(
    product
      .cards()
      .map((card) => [card.state, card.ref, card.received_at, card.error, card.attempts, card.reply_status]),
    [
      ["dead_letter", "m", WHEN, "dead-lettered from arn:orders", 6, null],
      ["dead_letter", "7", WHEN, "ETIMEDOUT", 3, null],
      ["dead_letter", null, null, null, null, 502],
    ],
  );
  const [{ envelope, origin }] = product.json("show", 2);
  assert.deepEqual([origin.line, envelope[0]], [3, { form: "BullMQ", fields: [["name", '"paid"']] }]);
});

test("a whole source can be imported as dead letters", (t) => {
  const product = keyed(t);
  product.json("import", product.file("queue", FORMS["a Lambda event"]), "--as-dead-letters");
  assert.deepEqual(column(product.cards(), "state"), ["dead_letter", "dead_letter"]);
});

test("a body that was parsed or changed is kept as it stands, and fails", (t) => {
  const product = keyed(t);
  const pretty = JSON.stringify(JSON.parse(sent[0].body), null, 2);
  const held = [
    `{"ingested_at":"${WHEN}","data":{"headers":${json(sent[0].headers)},"body":${pretty}}}`,
    http({ ...sent[0], body: pretty }),
    http({ ...sent[0], body: sent[0].body.slice(0, 30) }),
    http(sent[1]),
  ];
  product.json("import", product.file("held", held.join("\n")));
  assert.deepEqual(
    product.cards().map((card) => [card.signature.verdict, card.flags]),
    [
      ["mismatch", ["not_original"]],
      ["mismatch", []],
      ["mismatch", []],
      ["valid", []],
    ],
  );
  assert.deepEqual(
    ["1", "2"].map((id) => String(product.run(["body", id]).stdout)),
    [pretty, pretty],
  );
});

test("an ambiguous column is asked about, and can be named", (t) => {
  const product = keyed(t);
  const file = product.file(
    "table",
    `meta,sent,answer\n${each(({ headers, body }) => [json(headers), body, '{"ok":true}'].map(cell).join())}`,
  );
  const { status, stdout, stderr } = product.run(["--json", "import", file]);
  assert.deepEqual([status, JSON.parse(stdout).questions], [1, [{ role: "body", columns: ["sent", "answer"] }]]);
  assert.match(String(stderr), /--column 'body=sent'/);
  product.json("import", file, "--column", "body=sent");
  assert.deepEqual(column(product.cards(), "signature.verdict"), ["valid", "valid"]);
});

test("past a limit a record or an archive is refused, and the rest imports", (t) => {
  const product = keyed(t);
  const packed = (times, bytes) => (times === 0 ? bytes : packed(times - 1, gzipSync(bytes)));
  const wrapped = (times) => (times === 0 ? json(sent[0]) : `{"in":${wrapped(times - 1)}}`);
  const files = {
    "longer than 40 MiB": `{"headers":{},"body":"${"x".repeat(41 << 20)}"}\n${json(sent[0])}`,
    "packed more than 4 deep": packed(5, json(sent[1])),
    "wrapped more than 12 deep": wrapped(30),
    "over 500 times its size": packed(2, Buffer.alloc(200 << 20, " ")),
    "cannot be read to its end": gzipSync(json(sent[1])).subarray(0, 40),
  };
  const { status, stdout } = product.run([
    "--json",
    "import",
    ...Object.entries(files).map(([name, bytes]) => product.file(name, bytes)),
  ]);
  const { imported, rejections } = JSON.parse(stdout);
  assert.deepEqual([status, imported, rejections.length], [1, 1, 5]);
  for (const [n, said] of Object.keys(files).entries())
    assert.ok(rejections[n].reason.includes(said), rejections[n].reason);
  assert.match(
    String(product.run(["import", product.file("other", '{"name":"app"}')]).stderr),
    /looked for a body with Shopify's headers/,
  );
});

function event(record, topic = "orders/paid") {
  const { "X-Shopify-Hmac-Sha256": _, ...metadata } = { ...record.headers, "X-Shopify-Topic": topic };
  return `{"detail-type":"shopifyWebhook","detail":{"metadata":${json(metadata)},"payload":${record.body}}}`;
}

test("a vouch lets unsigned deliveries on, but no mismatch and no erasure", (t) => {
  const product = keyed(t);
  const file = product.archive("events", [
    event(sent[0]),
    { ...sent[1], body: "{}" },
    event(sent[1], "customers/redact"),
  ]);
  const [report] = product.json("import", file, "--as-dead-letters");
  assert.deepEqual([report.unverifiable, report.mismatched, report.states], [2, 1, { isolated: 3 }]);
  assert.deepEqual(product.json("vouch", report.import, "--reason", "From our own bus"), [{ vouched: 2 }]);
  assert.deepEqual(
    product.cards().map((card) => `${card.state} ${card.signature.verdict}`),
    ["dead_letter vouched", "isolated mismatch", "dead_letter vouched"],
  );
  assert.deepEqual(
    [product.json("audit")[0].why, product.run(["vouch", "1", "--reason", "again"]).status],
    ["From our own bus", 1],
  );
  assert.deepEqual(product.json("replay", "state:dead_letter")[0].grounds, { ready: 1, unverified: 1 });
  product.json("batch", "create", 1);
  product.json("batch", "approve", 1, "--reason", "checked");
  product.json("batch", "export", 1, "--out", join(product.home, "out"));
  assert.deepEqual(column(jsonLines(product.read("out", "deliveries.jsonl")), "not_original"), [true]);
  assert.deepEqual(column(JSON.parse(product.read("out", "manifest.json")).items, "signature"), ["vouched"]);
});

test("a vouch made without the key gives way once the key shows a mismatch", (t) => {
  const product = new Product(t);
  const file = product.archive("queue", [sent[0], { ...sent[1], body: '{"id":2}' }]);
  product.json("import", file, "--as-dead-letters");
  product.json("import", file, "--as-dead-letters", "--vouch", "I may not hold the secret");
  assert.deepEqual(column(product.cards(), "signature.verdict"), ["vouched", "vouched"]);
  product.json("batch", "create", product.json("replay")[0].run);
  product.addKey();
  assert.deepEqual(product.json("replay")[0].grounds, { ready: 1, unverified: 1 });
  assert.equal(product.json("batch", "approve", 1, "--reason", "checked")[0].approval.deliveries, 1);
});
