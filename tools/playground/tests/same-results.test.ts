// The browser gives the same bits, findings and verdicts as the command.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { gunzipSync, gzipSync } from "node:zlib";

import { readFolder } from "../build/catalog.ts";
import { buildModule } from "../build/module.ts";
import type { Answers, Ask, Requests } from "../web/engine/protocol.ts";
import type { Payload } from "../web/main.tsx";
import { folder, native } from "./command.ts";
import { asStudent, SITE, startChromium } from "./student.ts";

const browser = await startChromium();
after(() => browser.close());

const site = readFileSync(new URL(SITE), "utf8");
const payload = JSON.parse(
  /<script id="payload".*?>(.*?)<\/script>/.exec(site)?.[1] ?? "",
) as Payload;
const own = readFolder(join(import.meta.dirname, "course")).files;
const isShipped = ({ name }: { name: string }) =>
  !Object.keys(own).some((it) => it.startsWith(name));

/** Runs a module in the site's own worker, with no screen in between. */
async function workerWith(module: Buffer) {
  const page = await browser.newPage();
  const handle = await page.evaluateHandle(
    async (base64, script) => ({
      module: await WebAssembly.compile(Uint8Array.from(atob(base64), (it) => it.charCodeAt(0))),
      worker: new Worker(URL.createObjectURL(new Blob([script]))),
    }),
    module.toString("base64"),
    payload.workerScript,
  );
  return async <A extends Ask>(ask: A, request: Requests[A]): Promise<Answers[A]> => {
    const reply = await handle.evaluate(
      ({ module, worker }, order) =>
        new Promise<object>((resolve) => {
          worker.addEventListener("message", ({ data }) => resolve(data as object), { once: true });
          worker.postMessage({ module, ...(JSON.parse(order) as object) });
        }),
      JSON.stringify({ ask, request }),
    );
    assert.ok("answer" in reply, JSON.stringify(reply));
    return reply.answer as Answers[A];
  };
}

const ask = await workerWith(gunzipSync(Buffer.from(payload.module, "base64")));

/** A page's counts, findings, timelines and results, without what tells one process from another. */
function launchesOn(page: string): unknown[] {
  const records = [...page.matchAll(/^<script type="application\/json">(.*)<\/script>$/gm)];
  const ofProcess = ["process", "launch", "counts_id", "at", "launch_at"];
  const read = (json = "") =>
    JSON.parse(json, (key, it: unknown) => (ofProcess.includes(key) ? undefined : it)) as {
      record: string;
    };
  return records.map(([, json]) => read(json)).filter(({ record }) => record !== "lesson");
}

for (const { name, launches } of payload.catalog.lessons.filter(isShipped)) {
  test(`the lesson ${name} has the command's page and bits`, async () => {
    native("refcl", "lesson", name, "--explain", `${name}.html`, "--capture", name);
    const expected = launchesOn(readFileSync(join(folder, `${name}.html`), "utf8"));
    assert.equal(expected.length, 2 * launches.length, "each has a record, and its results one");
    await asStudent(browser, async (student) => {
      await student.open(`lesson/${name}`);
      assert.deepEqual(launchesOn(await student.page.$eval("iframe", (it) => it.srcdoc)), expected);
    });

    // A capture expects every bit that the command gave, while a page may show only some.
    const { files } = readFolder(join(folder, name));
    const captured = Object.keys(files).filter((path) => /^\d+-.*\.toml$/.test(path));
    const run = await ask("run", { files, launches: captured, stepLimit: null });
    assert.deepEqual(
      run.launches.map(({ outcome, complaints }) => [outcome !== "notRun", complaints]),
      launches.map(() => [true, []]),
    );
  });
}

for (const { name, files, starter } of payload.catalog.exercises.filter(isShipped)) {
  test(`the exercise ${name} has the command's verdicts`, async () => {
    for (const source of [starter, files["reference.cl"]].filter((it) => typeof it === "string")) {
      writeFileSync(join(folder, "mine.cl"), source);
      const verdict = await ask("grade", { exercise: { name, files }, file: "mine.cl", source });
      assert.deepEqual(
        verdict,
        JSON.parse(native("refcl", "grade", name, "mine.cl", "--json").stdout),
      );
      assert.equal(verdict.outcome, source === starter ? "failed" : "passed");
    }
  });
}

test("the kernel files and the math functions' hard cases have the native digest", async () => {
  const digest = await workerWith(buildModule("--example", "digest"));
  const lines = (await digest("catalog", { folder: null })) as unknown as string[];
  // Each part's entries are indented, and its sum follows them.
  const parts = native("refcl-digest", "--quick", "--each").stdout.split(/(?<=^\S.*\n)/m);
  const entries = parts.filter((it) => !it.endsWith("random kernels\n")).join("");
  assert.deepEqual(lines, entries.match(/(?<=^ {2}).*/gm));
  assert.ok(lines.length > 300, `only ${lines.length} entries`);
});

test("the site is under 3 MB when compressed", () => {
  assert.ok(gzipSync(site).length < 3_000_000);
});
