import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { test } from "node:test";
import { Product } from "../support/product.js";

test("bash completes commands and options, and printing that makes no workspace", (t) => {
  const product = new Product(t);
  const script = product.file("completions", product.run(["completions", "bash"]).stdout);
  const complete = `source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
    _hookproof "$1" "\${COMP_WORDS[COMP_CWORD]}" "\${COMP_WORDS[COMP_CWORD - 1]}"; echo "\${COMPREPLY[@]}"`;
  const offers = (...words) => String(execFileSync("bash", ["-c", complete, script, "hookproof", ...words])).trim();
  assert.deepEqual(
    [offers("diag"), offers("batch", "appr"), offers("listen", "--forw")],
    ["diagnose", "approve", "--forward"],
  );
  assert.equal(existsSync(product.workspace), false);
});
