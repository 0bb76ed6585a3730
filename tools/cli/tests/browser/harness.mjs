// Runs the command in a folder of its own, and opens its pages in headless Chromium. REFCL is the
// command to test, and CHROMIUM the browser.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { after } from "node:test";
import { pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

export const folder = mkdtempSync(join(tmpdir(), "refcl page "));
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

/** @type {(name: string, text: string) => void} */
export const write = (name, text) => writeFileSync(join(folder, name), text);

/**
 * Gives the standard output, and fails unless the command exits with `status`.
 * @param {number} status
 * @param {string[]} args
 */
export function refclExiting(status, ...args) {
  assert.ok(process.env.REFCL, "set REFCL to the command to test");
  const run = spawnSync(resolve(process.env.REFCL), args, { cwd: folder, encoding: "utf8" });
  assert.equal(run.status, status, run.stderr);
  return run.stdout;
}

/** @type {(...args: string[]) => string} */
export const refcl = (...args) => refclExiting(0, ...args);

/**
 * Fails if the page logs an error, opens a dialog or asks for anything but itself.
 * @param {string} name
 * @param {(page: import("playwright-core").Page) => unknown} use
 * @param {import("playwright-core").BrowserContextOptions} [options] The viewport, the colours and so on.
 */
export async function withPage(name, use, options) {
  const page = await browser.newPage(options);
  const url = pathToFileURL(join(folder, name)).href;
  /** @type {unknown[]} */
  const problems = [];
  page.on("pageerror", (error) => problems.push(error.stack));
  page.on("console", (message) => problems.push(message.text()));
  page.on("dialog", (dialog) => problems.push(dialog.message()) && dialog.dismiss());
  page.on("request", (request) => request.url() !== url && problems.push(request.url()));
  await page.goto(url);
  assert.deepEqual(problems, []);
  await use(page);
  assert.deepEqual(problems, []);
  await page.close();
}
