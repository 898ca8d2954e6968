// The real window on a virtual display, driven through WebKitWebDriver as a person would: by what it says.

import { execFileSync } from "node:child_process";

import { mkdirSync } from "node:fs";

import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { BINARIES, firstLine, freePort, PATIENCE, until } from "./product.js";

export const KEY = { enter: "\uE007", escape: "\uE00C", control: "\uE009", down: "\uE015", tab: "\uE004" };
const ELEMENT = "element-6066-11e4-a52e-4f735466cecf";
const SHOTS = process.env.SCREENSHOTS;

/** Runs in the page. While a dialog is open, only what is in it can be reached. */
function locate(selector, text) {
  const words = (element) => (element.getAttribute("aria-label") ?? element.innerText).replace(/\s+/g, " ").trim();
  const all = [...(document.querySelector("dialog[open]") ?? document).querySelectorAll(selector)].filter(
    (one) => !one.disabled,
  );
  return all.find((one) => words(one) === text) ?? all.find((one) => words(one).includes(text)) ?? null;
}

export class Window {
  static async open(product) {
    const display = product.start("Xvfb", ["-displayfd", "1", "-screen", "0", "1440x900x24", "-nolisten", "tcp"]);
    Object.assign(product.env, {
      DISPLAY: `:${await firstLine(display)}`,
      TAURI_WEBVIEW_AUTOMATION: "true",
      NO_AT_BRIDGE: "1",
    });
    const window = new Window();
    window.product = product;
    window.url = `http://127.0.0.1:${await freePort()}`;
    product.start("WebKitWebDriver", [`--port=${new URL(window.url).port}`], "ignore");
    await until(() => window.send("GET", "/status"), "the driver");
    const options = { "webkitgtk:browserOptions": { binary: join(BINARIES, "hookproof-desktop"), args: [] } };
    window.launchedAt = performance.now();
    const { sessionId } = await window.send("POST", "/session", { capabilities: { alwaysMatch: options } });
    window.url += `/session/${sessionId}`;
    await window.sees("Hookproof");
    return window;
  }

  async send(method, path, body) {
    const reply = await fetch(this.url + path, {
      method,
      body: body && JSON.stringify(body),
      signal: AbortSignal.timeout(PATIENCE * 1000),
    });
    const { value } = await reply.json();
    if (!reply.ok) throw new Error(`${value.error}: ${value.message}`);
    return value;
  }

  evaluate(script, ...args) {
    return this.send("POST", "/execute/sync", { script: `return (${script})(...arguments)`, args });
  }

  async explain(waiting) {
    try {
      return await waiting;
    } catch (error) {
      await this.photograph("failure");
      throw new Error(`${error.message}\nThe window says:\n${await this.text("body")}`);
    }
  }

  act(selector, text, action) {
    const attempt = async () => {
      const element = await this.evaluate(locate, selector, text);
      if (element) await action(`/element/${element[ELEMENT]}`);
      return element;
    };
    return this.explain(until(attempt, `“${text}”`));
  }

  click(text, selector = "button, [role=option]") {
    return this.act(selector, text, (element) => this.send("POST", `${element}/click`, {}));
  }

  /** Replaces what the field with this label holds. */
  async fill(label, text) {
    await this.click(label, "label > span, input[aria-label], textarea");
    await this.press(KEY.control, "a");
    const focused = await this.send("GET", "/element/active");
    await this.send("POST", `/element/${focused[ELEMENT]}/value`, { text });
  }

  /** Picks an option of the list with this label. */
  select(label, option) {
    const pick = (element, text) => {
      const select = element.parentElement.querySelector("select");
      select.value = [...select.options].find((one) => one.text.includes(text)).value;
      select.dispatchEvent(new Event("change", { bubbles: true }));
    };
    return this.act("label > span", label, (element) =>
      this.evaluate(pick, { [ELEMENT]: element.split("/").at(-1) }, option),
    );
  }

  /** Puts text in a field at once, as pasting does. Without a label, it is the field of a dialog that has the keys. */
  async paste(label, text) {
    if (label) await this.click(label, "textarea");
    else await until(() => this.evaluate(() => document.activeElement.matches("dialog input")), "a dialog");
    await this.press(KEY.control, "a");
    await this.evaluate((pasted) => document.execCommand("insertText", false, pasted), text);
  }

  /** Holds the keys down in order, and lets them go. */
  press(...keys) {
    const actions = [
      ...keys.map((value) => ({ type: "keyDown", value })),
      ...keys.toReversed().map((value) => ({ type: "keyUp", value })),
    ];
    return this.send("POST", "/actions", { actions: [{ type: "key", id: "keyboard", actions }] });
  }

  async search(query) {
    await this.fill("Search deliveries", query);
    await this.press(KEY.enter);
  }

  text(selector) {
    return this.evaluate(
      (all) =>
        [...document.querySelectorAll(all)]
          .map((one) => one.innerText)
          .join(" ")
          .replace(/\s+/g, " "),
      selector,
    );
  }

  sees(text, selector = "body") {
    return this.explain(until(async () => (await this.text(selector)).includes(text), `“${text}” in ${selector}`));
  }

  /** The address that the window listens on, once it does. */
  async listenerUrl() {
    await this.sees("Listening on 127.0.0.1", "header");
    return `http://${(await this.text(".listening")).match(/127\.0\.0\.1:\d+/)}/`;
  }

  async resize(width, height) {
    await this.send("POST", "/window/rect", { width, height });
    await until(async () => (await this.evaluate(() => innerWidth)) === width, "the window's new size");
  }

  /** Types a path into the system's own file dialog. */
  async choose(title, path) {
    const xdotool = (...args) => String(execFileSync("xdotool", args, { env: this.product.env, stdio: "pipe" })).trim();
    const find = () => xdotool("search", "--onlyvisible", "--name", title);
    xdotool("windowfocus", "--sync", await until(find, "the file dialog"));
    xdotool("sleep", "0.5", "key", "ctrl+l", "sleep", "0.3", "type", path);
    const confirmed = () => {
      try {
        xdotool("windowfocus", find(), "sleep", "0.4", "key", "Return", "sleep", "0.6");
        return false;
      } catch {
        return true;
      }
    };
    await until(confirmed, "the file dialog to close");
  }

  /** With ImageMagick, and only when SCREENSHOTS names a folder. The driver's own screenshots can hang. */
  async photograph(name) {
    if (!SHOTS) return;
    await setTimeout(350);
    mkdirSync(SHOTS, { recursive: true });
    execFileSync("import", ["-window", "root", join(SHOTS, `${name}.png`)], { env: this.product.env });
  }

  /** Saves the screen in both themes, for a person to look over. */
  async shot(name) {
    for (const theme of ["dark", "light"]) {
      await this.evaluate((chosen) => document.documentElement.setAttribute("data-theme", chosen), theme);
      await this.photograph(`${name}-${theme}`);
    }
  }
}
