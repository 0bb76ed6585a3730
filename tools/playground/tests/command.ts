// Runs the native programs, which Cargo has built, in a folder of their own.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { after } from "node:test";

import { PLAYGROUND } from "../build/module.ts";

/** `refcl-digest` lies beside it. */
const REFCL = resolve(process.env.REFCL ?? join(PLAYGROUND, "../../target/debug/refcl"));

export const folder = mkdtempSync(join(tmpdir(), "refcl playground "));
after(() => rmSync(folder, { recursive: true }));

export function native(program: "refcl" | "refcl-digest", ...args: string[]) {
  const run = spawnSync(join(dirname(REFCL), program), args, { cwd: folder, encoding: "utf8" });
  assert.ifError(run.error);
  return run;
}
