// Building the site with a teacher's folders.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { appendFileSync, cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { PLAYGROUND } from "../build/module.ts";
import { folder } from "./command.ts";

/** As npm would run it, if it were started in `folder`. */
function build(...args: string[]) {
  const options = { cwd: PLAYGROUND, env: { ...process.env, INIT_CWD: folder } };
  const node = ["--import", "tsx", "build/main.ts", ...args];
  return spawnSync(process.execPath, node, { ...options, encoding: "utf8" });
}

/** Gives the path of a file in the copy. */
function copy(original: string, name: string): (file: string) => string {
  cpSync(join(import.meta.dirname, "course", original), join(folder, name), { recursive: true });
  return (file) => join(folder, name, file);
}

test("with --only, the site has the teacher's folder alone, and no hidden file", () => {
  writeFileSync(copy("triple", "my exercise")(".marks"), "a private note");
  assert.equal(build("--only", "my exercise", "--out", "public").status, 0);
  const site = readFileSync(join(folder, "public/index.html"), "utf8");
  const has = (text: string) => site.includes(text);
  const texts = ["Multiply each element", "a private note", "Reverse in place"];
  assert.deepEqual(texts.map(has), [true, false, false]);
});

test("a mistake stops the build, and is named", () => {
  appendFileSync(copy("triple", "broken")("four.toml"), "oops\n");
  const profiled = copy("markup", "profiled")("only.toml");
  writeFileSync(profiled, `device = "mine.toml"\n${readFileSync(profiled, "utf8")}`);
  copy("markup", "barriers");
  const causes = {
    broken: /broken: four.toml:7: error/,
    profiled: /only refcl's own device profiles/,
    barriers: /two folders are called 'barriers'/,
    missing: /there is no folder .*missing/,
  };
  for (const [name, cause] of Object.entries(causes)) {
    const { status, stderr } = build(name, "--out", "unbuilt");
    assert.match(stderr, cause);
    assert.equal(status, 1);
  }
  assert.ok(!existsSync(join(folder, "unbuilt")));
});

test("a page that is no playground is not overwritten", () => {
  writeFileSync(join(folder, "index.html"), "my home page");
  assert.match(build("--out", ".").stderr, /is not a playground/);
  assert.equal(readFileSync(join(folder, "index.html"), "utf8"), "my home page");
});
