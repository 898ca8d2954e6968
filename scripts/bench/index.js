// Times the release build through the command line and the window:
//   node scripts/bench [DELIVERIES] [--archive FILE --key-env VAR…]

import { once } from "node:events";
import { createWriteStream, readdirSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { parseArgs } from "node:util";

process.env.HOOKPROOF_BINARIES ??= resolve(import.meta.dirname, "../../target/release");
const { firstLine, keyed, sign } = await import("../../tests/support/product.js");
const { KEY, Window } = await import("../../tests/support/window.js");
const { largeOrders, record, rewritten } = await import("./records.js");

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { archive: { type: "string" }, "key-env": { type: "string", multiple: true, default: [] } },
});
const closers = [];
const product = keyed({ after: (close) => closers.push(close) });
const say = (what, figure) => console.log(`${what.padEnd(52)}${figure}`);
const count = (...query) => product.json("list", "--count", ...query)[0].count;

async function time(what, work, each) {
  const start = performance.now();
  await work();
  const ms = performance.now() - start;
  say(what, `${ms.toFixed(0).padStart(6)} ms${each ? `  ${Math.round((each() / ms) * 1000)}/s` : ""}`);
}

/** Work that never changes, to tell a slow minute of the machine from a slow product. */
function yardstick() {
  return time("(the machine: 50,000 records made and signed)", () => {
    for (let n = 0; n < 50_000; n++) JSON.stringify(record(n));
  });
}

function command(...args) {
  const { status, stderr } = product.run(["--json", ...args.map(String)]);
  if (status > 1) throw new Error(`hookproof ${args.join(" ")}: ${stderr}`);
}

async function write(name, from, length) {
  const file = createWriteStream(join(product.home, name));
  for (let n = from; n < from + length; n++)
    if (!file.write(`${JSON.stringify(record(n))}\n`)) await once(file, "drain");
  await once(file.end(), "close");
  return file.path;
}

/** Gives the card of an order to look up. */
async function commandLine() {
  for (const name of values["key-env"]) {
    product.env[name] = process.env[name];
    command("key", "add", name, "--env", name);
  }
  const archive = values.archive ?? (await write("archive.jsonl", 0, Number(positionals[0] ?? 100_000)));
  await yardstick();
  await time("import and judge", () => command("import", archive), count);
  const [all, dead] = [count(), count("state:dead_letter")];
  const disk = readdirSync(product.workspace).reduce(
    (sum, name) => sum + statSync(join(product.workspace, name)).size,
    0,
  );
  say("disk", `${Math.round(disk / all)} bytes each, ${(disk / statSync(archive).size).toFixed(2)} of the input`);

  const [card] = product.json("list", `delivery:1..${all >> 1}`, "topic:orders/paid", "state:processed", "--limit", 1);
  const [email] = String(product.run(["body", String(card.id)]).stdout).match(/[\w.]+@[\w.]+/);
  const queries = [
    ["state:dead_letter", "topic:orders/paid", `id:${card.webhook_id}`, card.label, `email:${email}`],
    ["sig:no_key", "error:no-such-error", "flag:stub", "flag:double_subscription", "-state:processed"],
    ["topic:orders/paid -topic:orders/*", "no-such-text", "q~x", "ゑゐゑ"],
  ].flat();
  for (const query of queries)
    await time(`first page of ${query.slice(0, 34)}`, () => command("list", query, "--limit", 150));
  await time("show", () => command("show", card.id));
  await time(`group ${dead} dead letters`, () => command("dead", "groups"));
  await time("health of all time", () => command("health", "--all"));
  await yardstick();
  await time(
    "replay the dead letters",
    () => command("replay", "state:dead_letter"),
    () => dead,
  );
  await time(
    "make a batch of them",
    () => command("batch", "create", 1),
    () => dead,
  );
  await time(
    "replay everything",
    () => command("replay"),
    () => all,
  );
  await time(
    "check",
    () => command("check"),
    () => all,
  );
  const file = product.file("capture.json", JSON.stringify(rewritten()));
  await time("diagnose a rewritten body", () => command("diagnose", file));
  await time("the same, with a hopeless app digest", () => command("diagnose", file, "--app-digest", sign("other")));
  return card;
}

/** Runs in the page: types a query and presses Enter at one stroke, as the driver's own typing is slow. */
function submit(query) {
  const box = document.querySelector("#search");
  box.select();
  document.execCommand("insertText", false, query);
  globalThis.setTimeout(() => box.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true })));
}

/** Runs in the page: the milliseconds from the last key or click to the end of the first frame that has these words. */
async function drawn(selector, words, since) {
  const has = () => [...document.querySelectorAll(selector)].some((one) => one.textContent.includes(words));
  await globalThis.painted(() => globalThis.actedAt >= since && has());
  return performance.now() - globalThis.actedAt;
}

function watchFor(selector, words) {
  globalThis.watch = globalThis.drawn(selector, words, performance.now());
}

/** Runs in the page. A task that is queued during a frame runs once that frame is painted. */
function prepare() {
  globalThis.actedAt = 0;
  globalThis.painted = async (isThere) => {
    do await new Promise(requestAnimationFrame);
    while (!isThere());
    await new Promise((resolve) => globalThis.setTimeout(resolve));
  };
  for (const act of ["keydown", "click"]) addEventListener(act, () => (globalThis.actedAt = performance.now()), true);
}

/** Runs in the page: the milliseconds from the down arrow to the end of the first frame with the next card. */
async function nextCard() {
  const [list, start] = [document.querySelector(".picklist"), performance.now()];
  list.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowDown", bubbles: true }));
  const chosen = () => `Delivery ${list.getAttribute("aria-activedescendant")?.slice("row-".length)} `;
  const isOpen = () => document.querySelector(".heading p")?.textContent.startsWith(chosen());
  await globalThis.painted(() => !list.hasAttribute("aria-activedescendant") || isOpen());
  return Math.round(performance.now() - start);
}

async function inTheWindow(card) {
  command("import", product.archive("large.jsonl", largeOrders()));
  await yardstick();
  const window = await Window.open(product);
  const shows = (words, selector) => window.explain(window.evaluate(drawn, selector, words, 0));
  async function step(what, act, words, selector) {
    await setTimeout(500);
    // The page is watching before the act, so the driver's own round trips are not counted.
    await window.evaluate(watchFor, selector, words);
    await act();
    const ms = await window.explain(window.evaluate(() => globalThis.watch));
    say(`window: ${what}`, `${ms.toFixed(0).padStart(6)} ms`);
  }
  const search = (query) => async () => {
    await window.evaluate(() => document.querySelector("#search").focus());
    await setTimeout(300);
    await window.evaluate(submit, query);
  };
  async function browse(what, work) {
    let isBusy = true;
    work.then(() => (isBusy = false));
    const waits = [];
    while (isBusy) waits.push(await setTimeout(250).then(() => window.evaluate(nextCard)));
    waits.sort((a, b) => a - b);
    say(what, `median ${waits[waits.length >> 1]} ms, slowest ${waits.at(-1)} ms`);
  }

  await window.evaluate(prepare);
  await window.evaluate(`() => { globalThis.drawn = ${drawn}; }`);
  await shows("sha256", ".sheet");
  say("window: launch to a card", `${(performance.now() - window.launchedAt).toFixed(0).padStart(6)} ms`);

  await browse("window: next card", setTimeout(5000));
  await step("the first page of a topic", search("topic:products/update"), "products/update", ".row:first-child");
  await step("an order by name, listed", search(card.label), card.label, ".row");
  await search("")();
  await step("the same, with its card open", search(card.label), card.label, ".heading");
  await step("a filter that matches nothing", search("flag:stub"), "No delivery matches", "main");
  await step("dead letters", search("state:dead_letter"), "Dead letter", ".row");
  await step("replay them", () => window.click("Replay all"), "Review batch", "main");
  await step("group them", () => window.press(KEY.control, "2"), "unattended", "main");
  await step("health", () => window.press(KEY.control, "8"), "deliver", ".heading");
  await step("health of all time", () => window.click("All"), "Consistency", "main");
  await step("free text", search("no-such-text"), "No delivery matches", "main");
  await search("")();
  await step("free text that no sieve helps with", search("q~x"), "No delivery matches", "main");
  await step("open a 5 MB body", search("order:large"), '"name"', ".code");
  await step("its diff by field", () => window.click("Changes"), "state", ".diff");
  await step("its diff side by side", () => window.click("Side by side"), "equal lines", ".diff");

  await window.click("Body");
  await window.press(KEY.control, "l");
  await window.fill("Port", "0");
  await window.click("Start listening");
  const url = await window.listenerUrl();
  const more = await write("more.jsonl", 1_500_000, 200_000);
  for (const [what, rate, work] of [
    ["5,000 receipts a second", 5000, () => setTimeout(10_000)],
    ["an import", 100, () => product.spawn("import", more)],
    ["a replay", 100, () => product.spawn("replay")],
  ]) {
    await search("")();
    await shows("sha256", ".sheet");
    const sender = product.start(process.execPath, [join(import.meta.dirname, "sender.js"), url, rate]);
    await firstLine(sender);
    await browse(`during ${what}: next card`, work());
    sender.stdin.end();
    say(`during ${what}: replies`, (await text(sender.stdout.resume())).trim());
  }
}

try {
  const card = await commandLine();
  if (process.platform === "linux") await inTheWindow(card);
} finally {
  for (const close of closers) await close();
}
