// What a workspace holds once its compressed frames are opened, read without the product.

import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./product.js";

const MAGIC = Buffer.from([0x28, 0xb5, 0x2f, 0xfd]);
const DICTIONARY = join(ROOT, "src-tauri/crates/store/dictionary-1.zdict");

/** Every byte of the workspace's files, and all that any zstd frame in them unpacks to, in use or left behind. */
export function everyByte(product) {
  const found = [];
  for (const bytes of readdirSync(product.workspace).map((name) => product.read("workspace", name))) {
    found.push(bytes);
    for (let at = bytes.indexOf(MAGIC); at >= 0; at = bytes.indexOf(MAGIC, at + 1)) {
      found.push(spawnSync("zstd", ["-d", "-c", "-D", DICTIONARY], { input: bytes.subarray(at, at + 8192) }).stdout);
    }
  }
  return Buffer.concat(found);
}
