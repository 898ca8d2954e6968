// The built binaries in a scratch home, and signed deliveries to give them.

import { spawn, spawnSync } from "node:child_process";
import { createHmac, randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";

export const ROOT = resolve(import.meta.dirname, "../..");
export const BINARIES =
  process.env.HOOKPROOF_BINARIES ?? resolve(ROOT, process.env.CARGO_TARGET_DIR ?? "target", "debug");
export const PATIENCE = Number(process.env.PATIENCE ?? 60);
/** Debian's own, which has its Flask. */
export const PYTHON = existsSync("/usr/bin/python3") && process.platform === "linux" ? "/usr/bin/python3" : "python3";
export const SECRET = "a-test-secret-for-signing";
export const SHOP = "north.myshopify.com";

export const sign = (body, secret = SECRET) => createHmac("sha256", secret).update(body).digest("base64");

export const jsonLines = (text) => String(text).split("\n").filter(Boolean).map(JSON.parse);

const START = Date.parse("2026-11-30T12:00:00Z");
const at = (seconds) => new Date(START + seconds * 1000).toISOString();

/** A record triggered `second` seconds into the story. */
export function delivery(topic, body, second, { headers, ...rest } = {}) {
  return {
    received_at: at(second + 1),
    headers: {
      "Content-Type": "application/json",
      "X-Shopify-Topic": topic,
      "X-Shopify-Shop-Domain": SHOP,
      "X-Shopify-API-Version": "2026-10",
      "X-Shopify-Webhook-Id": randomUUID(),
      "X-Shopify-Triggered-At": at(second),
      "X-Shopify-Hmac-Sha256": sign(body),
      ...headers,
    },
    body,
    ...rest,
  };
}

/** An order as text, so that its id can be larger than a JavaScript number holds. */
export const order = (id, name, second, status, more = "") =>
  `{"id":${id},"name":"${name}","financial_status":"${status}","updated_at":"${at(second)}"${more}}`;

export class Product {
  children = [];
  /** The command that `run` puts before the program. */
  wrapper = [];

  constructor(test) {
    this.home = mkdtempSync(join(tmpdir(), "hookproof-"));
    this.workspace = join(this.home, "workspace");
    this.env = {
      PATH: process.env.PATH,
      HOME: this.home,
      XDG_RUNTIME_DIR: this.home,
      TZ: "UTC",
      LANG: "C.UTF-8",
      HOOKPROOF_WORKSPACE: this.workspace,
      AWS_EC2_METADATA_DISABLED: "true",
      DBUS_SESSION_BUS_ADDRESS: `unix:path=${this.home}/no-bus`,
    };
    test.after(() => this.close());
  }

  /** Starts a process that ends, with all that it started, when the test does. */
  start(program, args, stdio = ["pipe", "pipe", "ignore"]) {
    const child = spawn(program, args, { env: this.env, stdio, detached: true });
    this.children.unshift(child);
    return child;
  }

  async close() {
    for (const child of this.children.splice(0)) {
      if (child.pid === undefined || child.exitCode !== null || child.signalCode !== null) continue;
      process.kill(-child.pid, "SIGTERM");
      await once(child, "exit");
    }
    rmSync(this.home, { recursive: true, force: true, maxRetries: 5 });
  }

  /** A session bus with an unlocked GNOME keyring on it. */
  async startKeychain() {
    // The usual configuration would also start the desktop's portals and file systems.
    const policy =
      '<policy context="default"><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy>';
    const bus = this.file("bus.conf", `<busconfig><listen>unix:dir=${this.home}</listen>${policy}</busconfig>`);
    this.env.DBUS_SESSION_BUS_ADDRESS = await firstLine(
      this.start("dbus-daemon", [`--config-file=${bus}`, "--nofork", "--print-address"]),
    );
    this.start("gnome-keyring-daemon", ["--foreground", "--unlock", "--components=secrets"]).stdin.end("a password");
    const ask = ["--session", "--print-reply", "--dest=org.freedesktop.DBus", "/", "org.freedesktop.DBus.NameHasOwner"];
    const owned = () =>
      spawnSync("dbus-send", [...ask, "string:org.freedesktop.secrets"], { env: this.env }).stdout.includes("true");
    await until(owned, "the keyring to start");
  }

  run(args, input) {
    const [program, ...all] = [...this.wrapper, join(BINARIES, "hookproof"), ...args];
    return spawnSync(program, all, { env: this.env, input, maxBuffer: 1 << 30 });
  }

  /** As `run`, but this process can serve meanwhile. The promise has the `child`, to interrupt it. */
  spawn(...args) {
    const child = this.start(join(BINARIES, "hookproof"), ["--json", ...args.map(String)], ["ignore", "pipe", "pipe"]);
    const ended = Promise.all([once(child, "exit"), text(child.stdout), text(child.stderr)]);
    const result = ended.then(([[status], stdout, stderr]) => ({ status, stderr, ...jsonLines(stdout).at(-1) }));
    return Object.assign(result, { child });
  }

  /** The lines of JSON that a command prints. It throws unless the command succeeds. */
  json(...args) {
    const { status, stdout, stderr } = this.run(["--json", ...args.map(String)]);
    if (status !== 0) throw new Error(`hookproof ${args.join(" ")} exited ${status}: ${stderr}`);
    return jsonLines(stdout);
  }

  addKey(secret = SECRET) {
    this.env.TEST_SECRET = secret;
    this.json("key", "add", "test", "--env", "TEST_SECRET");
  }

  /** Imports records as a new file, and gives every card, oldest first. */
  tell(...records) {
    this.json("import", this.archive(`${randomUUID()}.jsonl`, records));
    return this.cards();
  }

  cards(...query) {
    return this.json("list", ...query).sort((a, b) => a.id - b.id);
  }

  /** Starts the listener on a free port, under `wrapper` if there is one. */
  listen(...wrapper) {
    return this.listenWith([], wrapper);
  }

  async listenWith(options, wrapper = []) {
    const [program, ...args] = [
      ...wrapper,
      join(BINARIES, "hookproof"),
      "--json",
      "listen",
      "--port",
      "0",
      ...options.map(String),
    ];
    const server = this.start(program, args, "pipe");
    let said = "";
    server.stderr.on("data", (more) => (said += more));
    const { url } = JSON.parse(await firstLine(server));
    const post = (record, path = "") =>
      fetch(url + path, { method: "POST", headers: record.headers, body: record.body });
    const stop = (signal = "SIGTERM") => server.kill(signal) && once(server, "exit");
    return { url, post, stop, warnings: () => said };
  }

  /** Runs SQL on the workspace behind the product's back. */
  sql(statements) {
    return spawnSync("sqlite3", [join(this.workspace, "hookproof.db"), statements], { encoding: "utf8" });
  }

  file(name, content) {
    writeFileSync(join(this.home, name), content);
    return join(this.home, name);
  }

  archive(name, records) {
    return this.file(
      name,
      records.map((record) => `${typeof record === "string" ? record : JSON.stringify(record)}\n`).join(""),
    );
  }

  read(...path) {
    return readFileSync(join(this.home, ...path));
  }
}

export async function firstLine(child, stream = child.stdout) {
  const failed = once(child, "exit").then(() => Promise.reject(new Error(`${child.spawnfile} ended early`)));
  const [line] = await Promise.race([once(createInterface(stream), "line"), failed]);
  return line;
}

/** Waits for `probe` to give something truthy. */
export async function until(probe, what, seconds = PATIENCE) {
  let last = "";
  for (const deadline = Date.now() + seconds * 1000; Date.now() < deadline; ) {
    try {
      const found = await probe();
      if (found) return found;
    } catch (error) {
      last = `: ${error.message}`;
    }
    await new Promise((resolve) => setTimeout(resolve, 25));
  }
  throw new Error(`Gave up waiting for ${what}${last}`);
}

/** The values at a dotted path, one for each line. */
export const column = (lines, path) =>
  lines.map((line) => path.split(".").reduce((value, name) => value?.[name], line));

/** A product with one live key. */
export function keyed(test) {
  const product = new Product(test);
  product.addKey();
  return product;
}

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}
