// Times the release build through the command line and the window: node scripts/bench.js [DELIVERIES]

import { once } from "node:events";
import { createWriteStream, readdirSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";

process.env.HOOKPROOF_BINARIES ??= resolve(import.meta.dirname, "../target/release");
const { delivery, jsonLines, keyed, ROOT, sign } = await import("../tests/support/product.js");
const { KEY, Window } = await import("../tests/support/window.js");

const COUNT = Number(process.argv[2] ?? 100_000);
const closers = [];
const product = keyed({ after: (close) => closers.push(close) });
const incident = jsonLines(readFileSync(join(ROOT, "fixtures/demo/incident.jsonl")));

/** The demo's incident over and over, each time with new ids, names and times, and signed again. */
function record(n) {
  const [round, source] = [Math.floor(n / incident.length), incident[n % incident.length]];
  const body = source.body
    .replace(/\d{13,}/g, (id) => String(BigInt(id) + BigInt(round * 1009)))
    .replace(/"#(\d+)"/, `"#${round}$1"`);
  const topic = source.headers["X-Shopify-Topic"] ?? "orders/updated";
  return delivery(topic, body, n, { error: source.error, outcome: source.outcome });
}

async function time(what, work, each) {
  const start = performance.now();
  await work();
  const ms = performance.now() - start;
  console.log(
    `${what.padEnd(44)}${ms.toFixed(0).padStart(7)} ms${each ? `  ${Math.round((each / ms) * 1000)}/s` : ""}`,
  );
}

const command = (...args) => product.run(["--json", ...args.map(String)]);

async function commandLine() {
  const archive = createWriteStream(join(product.home, "archive.jsonl"));
  for (let n = 0; n < COUNT; n++) if (!archive.write(`${JSON.stringify(record(n))}\n`)) await once(archive, "drain");
  await once(archive.end(), "close");
  await time(`import ${COUNT}`, () => command("import", archive.path), COUNT);
  const disk = readdirSync(product.workspace).reduce(
    (sum, name) => sum + statSync(join(product.workspace, name)).size,
    0,
  );
  console.log(
    `disk: ${Math.round(disk / COUNT)} bytes a delivery, ${(disk / statSync(archive.path).size).toFixed(2)} of the input`,
  );
  for (const query of ["state:dead_letter", "topic:orders/paid", "#11042", "topic:never/seen", "no-such-text"]) {
    await time(`first page of ${query}`, () => command("list", query, "--limit", 150));
  }
  await time("show", () => command("show", COUNT >> 1));
  const [{ count }] = product.json("list", "state:dead_letter", "--count");
  await time(`replay ${count} dead letters`, () => command("replay", "state:dead_letter"), count);
  await time("batch create", () => command("batch", "create", 1), count);

  const body = JSON.stringify({
    items: Array.from({ length: 120 }, (_, id) => ({
      id,
      note: "Café crème",
      link: `https://a.example/${id}`,
      weight: 1.5,
    })),
  });
  const signed = { ...delivery("orders/create", body.replaceAll("/", "\\/"), 0), body };
  const file = product.file("capture.json", JSON.stringify(signed));
  await time(`diagnose ${body.length} rewritten bytes`, () => command("diagnose", file));
  await time("diagnose them with a hopeless app digest", () =>
    command("diagnose", file, "--app-digest", sign("other")),
  );
}

async function inTheWindow() {
  const large = (state) =>
    JSON.stringify({
      id: 1,
      name: "large",
      state,
      items: Array.from({ length: 60_000 }, (_, id) => ({ id, note: "x".repeat(60) })),
    });
  product.json(
    "import",
    product.archive(
      "large.jsonl",
      [1, 2].map((n) => delivery("orders/updated", large(n), n)),
    ),
  );
  let window;
  await time("window: launch to a card, with its driver", async () => {
    window = await Window.open(product);
    await window.sees("sha256", ".sheet");
  });
  await time("window: dead letters", () =>
    window.press(KEY.control, "2").then(() => window.sees("Dead letter", ".strip")),
  );
  await window.click("Dead letter", ".row");
  const before = await window.text(".heading p");
  await time("window: next card", async () => {
    await window.press(KEY.down);
    while ((await window.text(".heading p")) === before);
  });
  await time("window: replay all dead letters", () =>
    window.click("Replay all").then(() => window.sees("delivery", "[aria-label=Outcome]")),
  );
  await window.fill("Search deliveries", "order:large");
  await time("window: open a 5 MB body", () =>
    window.press(KEY.enter).then(() => window.sees('"name": "large"', ".code")),
  );
  await time("window: its diff by field", () => window.click("Changes").then(() => window.sees("state", ".diff")));
  await time("window: its diff side by side", () =>
    window.click("Side by side").then(() => window.sees("equal lines", ".diff")),
  );
}

try {
  await commandLine();
  if (process.platform === "linux") await inTheWindow();
} finally {
  for (const close of closers) await close();
}
