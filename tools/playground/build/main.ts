// The command that builds the site.

import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { gzipSync } from "node:zlib";

import { buildModule, PLAYGROUND } from "./module.ts";
import { siteText } from "./site.ts";

const USAGE = `Usage: npm --prefix tools/playground run site -- [--out FOLDER] [--only] [FOLDER...]

Builds the playground as one file, index.html.

  FOLDER...     lessons, exercises or whole courses of your own, which come before ours
  --only        leave out the course that comes with refcl
  --out FOLDER  where to write it [default: target/site]`;

function main(): void {
  const { values, positionals } = parseArgs({
    options: { out: { type: "string" }, only: { type: "boolean" }, help: { type: "boolean" } },
    allowPositionals: true,
  });
  if (values.help) {
    console.log(USAGE);
    return;
  }
  // npm runs this in its own folder, and tells where it was started.
  const asGiven = (path: string) => resolve(process.env.INIT_CWD ?? "", path);
  const out =
    values.out === undefined ? join(PLAYGROUND, "../../target/site") : asGiven(values.out);
  const path = join(out, "index.html");
  if (existsSync(path) && !readFileSync(path, "utf8").includes("<title>refcl playground</title>")) {
    throw new Error(
      `${path} is not a playground, so it is left alone; name another folder after --out`,
    );
  }
  const folders = [...positionals.map(asGiven), ...(values.only ? [] : [null])];
  const site = siteText(buildModule("--lib"), folders);
  mkdirSync(out, { recursive: true });
  writeFileSync(path, site);
  const megabytes = (bytes: number) => `${(bytes / 1e6).toFixed(2)} MB`;
  const [size, compressed] = [Buffer.byteLength(site), gzipSync(site).length];
  console.log(`Wrote ${path}: ${megabytes(size)}, or ${megabytes(compressed)} compressed.`);
}

try {
  main();
} catch (error) {
  console.error(`error: ${error instanceof Error ? error.message : String(error)}`);
  process.exitCode = 1;
}
