// The playground in Chromium.

import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { dirname, join } from "node:path";
import { after, test } from "node:test";

import { unzipSync } from "fflate";

import { SCRATCHPAD } from "../web/work/items.ts";
import { writeLink } from "../web/work/link.ts";
import { folder, native } from "./command.ts";
import { COPY, ENDLESS, JOURNEYS } from "./journey.ts";
import { asStudent, SITE, startChromium, Student } from "./student.ts";

const browser = await startChromium();
after(() => browser.close());

function check(name: string, work: (student: Student) => Promise<void>): void {
  test(name, () => asStudent(browser, work));
}

for (const [name, journey] of JOURNEYS) check(name, journey);

test("once it has loaded, it needs its server no more, even for a new worker", async () => {
  const asked: (string | undefined)[] = [];
  const server = createServer((request, response) => {
    asked.push(request.url);
    response.setHeader("Content-Type", "text/html").end(readFileSync(new URL(SITE)));
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const page = await browser.newPage();
  try {
    await page.goto(`http://127.0.0.1:${(server.address() as AddressInfo).port}/#scratchpad`);
  } finally {
    server.close().closeAllConnections();
  }
  await page.setOfflineMode(true);
  const student = new Student(page);
  await student.write(ENDLESS);
  await student.press("Run");
  assert.match(await student.pressAndWait("Stop"), /Stopped/);
  assert.match(await student.write(COPY), /It ran with no faults/);
  assert.deepEqual(asked, ["/"]);
});

check("an error shows at its place as one types, and old results say so", async (student) => {
  await student.open("scratchpad");
  await student.write(`${COPY}\n/* 😀é */ int f(void) { return 1; }`);
  await student.page.keyboard.type(" oops x;");
  assert.match(await student.status(), /does not compile. Line 2:.*oops/);
  assert.deepEqual(await student.texts(".cm-lintRange-error"), ["oops"]);
  await student.page.waitForSelector(".stale-note", { visible: true });
  assert.ok(await student.page.$(".cm-focused"), "the editor lost the keyboard");
});

check("the form sets sizes and arguments, and follows the parameters", async (student) => {
  await student.open("scratchpad");
  assert.match(await student.fill("Work-items", "8 x 8"), /Cannot run.*has 2.*work-group's 1/);
  await student.fill("Work-items", "128");
  await student.fill("Starts as", "fill", "b");
  assert.match(await student.fill("Work-items", "192"), /has a fault.*Line 6/);
  await student.fill("Work-items", "128");
  await student.fill("Number", ".25f", "b");
  await student.fill("Starts as", "fill", "a");
  assert.match(
    await student.fill("Must end as", "fill", "sum"),
    /sum\[0\] is 1.25, but should be 1/,
  );
  assert.match(await student.fill("Number", "1.25", "sum"), /The results are right/);

  const source = (await student.source()).replaceAll("sum", "total");
  assert.match(await student.write(source), /The results are right/);
  await student.write(source.replace("*total", "*total, int by").replace("b[i]", "b[i] * by"));
  assert.match(await student.fill("Value", "1", "by"), /The results are right/);
  await student.reload();
  assert.match(await student.status(), /The results are right/);

  await student.fill("Value", "one", "by");
  await student.pressAndWait("Run");
  assert.deepEqual(await student.texts("small:not([hidden])"), ["Type a number."]);
  assert.match(await student.fill("Value", "1.5", "by"), /Cannot run: by:/);
  assert.match(await student.pressAndWait("Start again"), /It ran with no faults/);
});

check("arguments that nobody set follow their types and the sizes", async (student) => {
  await student.open("scratchpad");
  assert.match(await student.fill("Work-items", "1024"), /no faults/);
  const source = await student.source();
  for (const type of ["int", "float4", "uchar3"]) {
    assert.match(await student.write(source.replaceAll("float", type)), /no faults/, type);
  }
  await student.write(`kernel void k(global int *out, int width, int height) {
    out[get_global_id(1) * width + get_global_id(0)] = height;
}`);
  await student.fill("Work-items", "16 x 8");
  assert.match(await student.fill("Per work-group", "8 x 8"), /no faults/);
  await (await student.explanation()).click("#tab-results");
  assert.match(await student.explanationText(), /Every value is 8/);
});

check("a long loop that typing cut off is not called a fault", async (student) => {
  await student.open("scratchpad");
  const source = "kernel void k(global int *o) { for (int k = 0; k < 30000; k++) atomic_inc(o); }";
  assert.match(await student.write(source), /A loop has not ended/);
  assert.doesNotMatch(await student.explanationText(), /step-limit/);
  assert.match(await student.pressAndWait("Run"), /no faults/);
});

check("a lesson turns to the kernel that is edited, and follows the page", async (student) => {
  await student.open("lesson/barriers");
  assert.match(await student.status(), /^flawed.*has a fault/);
  await student.page.focus(".cm-content");
  await student.chord("Control", "End");
  await student.page.keyboard.type(" ");
  assert.match(await student.status(), /^fixed.*right/);
  const page = await student.explanation();
  assert.match(await page.$eval('.launch[aria-pressed="true"]', (it) => it.textContent), /fixed/);
  await page.click("#launch-0");
  await student.page.waitForSelector(".status::-p-text(flawed)");
});

check("the keyboard alone reaches the editor, leaves it, and checks", async (student) => {
  await student.open("exercise/triple");
  const { keyboard } = student.page;
  for (let tabs = 0; !(await student.page.$(".cm-content:focus")); tabs++) {
    assert.ok(tabs < 12, "Tab does not reach the editor");
    await keyboard.press("Tab");
  }
  await student.chord("Control", "a");
  await keyboard.type("kernel void triple(global int *d) { d[get_global_id(0)] *= 3; }");
  await keyboard.down("Shift");
  await student.chord("Control", "Enter");
  await keyboard.up("Shift");
  assert.match(await student.status(), /✓ Passed/);
  await student.chord("Control", "a");
  await keyboard.press("Escape");
  await keyboard.press("Tab");
  assert.equal(await student.page.$(".cm-content:focus"), null);
});

check("a crash of the worker loses nothing", async (student) => {
  await student.open("scratchpad");
  const deep = COPY.replace(
    "2",
    `${"-(".repeat(2000)}${"i + ".repeat(12_000)}1${")".repeat(2000)}`,
  );
  const source = `constant int i = 1; ${deep}`;
  assert.match(await student.write(source), /could not go on.*nests too deep/);
  await student.reload();
  assert.match(await student.status(), /nests too deep/);
  assert.match(await student.write(COPY), /It ran with no faults/);
});

check("a browser that refuses to save says so, and the work goes on", async (student) => {
  await student.open("scratchpad");
  await student.page.evaluate(`Storage.prototype.setItem = () => { throw new Error("full"); }`);
  assert.match(await student.fill("Work-items", "8 x 8"), /Cannot run/);
  assert.match(await student.text(".head .notice"), /refuses to save/);
});

const MARKUP = "</script></pre><img src=x onerror=alert(1)><!--";

check("markup in a source, a link and a teacher's text stays text", async (student) => {
  const source = `#warning ${MARKUP}\nkernel void k(global int *o) { printf("${MARKUP}"); o[-1] = 0; }`;
  const link = writeLink({ ...SCRATCHPAD, id: MARKUP }, { [MARKUP]: source });
  await student.open(link ?? "");
  assert.equal(await student.source(), source);
  for (const text of [".printed pre", ".problems"].map((it) => student.text(it))) {
    assert.ok((await text).includes(MARKUP));
  }
  assert.ok((await student.explanationText()).includes(MARKUP));
  assert.equal(await (await student.explanation()).$("img[src=x]"), null);
  assert.equal(await student.page.$("img[src=x]"), null);

  await student.open(MARKUP);
  assert.ok((await student.text(".notice")).includes(MARKUP));
  await student.open("lesson/markup");
  assert.match(await student.status(), /The results are right/);
  assert.match(await student.text("h1"), /<img src=x onerror=alert\(1\)> Café/);
  assert.match(await student.text(".prose p"), /^<\/script><script>.* <!-- \$& stays text/);
});

check("the page cannot reach the playground", async (student) => {
  await student.open("scratchpad");
  const page = await student.explanation();
  await assert.rejects(page.evaluate("parent.document.title"), /SecurityError|Blocked/);
});

check("a link that is cut short or too new says so", async (student) => {
  const link = writeLink(SCRATCHPAD, SCRATCHPAD.original) ?? "";
  await student.open(link.slice(0, -30));
  assert.match(await student.text(".notice"), /link is damaged/);
  await student.open(link.replace("/1/", "/2/"));
  assert.match(await student.text(".notice"), /has version 2/);
});

/** Gives the bytes that the browser was asked to save under this name. */
async function download(student: Student, name: string): Promise<Buffer> {
  const session = await browser.target().createCDPSession();
  await session.send("Browser.setDownloadBehavior", {
    behavior: "allow",
    browserContextId: student.page.browserContext().id ?? "",
    downloadPath: folder,
    eventsEnabled: true,
  });
  const saved = new Promise((resolve) => {
    session.on("Browser.downloadProgress", ({ state }) => state !== "inProgress" && resolve(state));
  });
  await student.page.locator("::-p-xpath(//header/div/button[.='Download'])").click();
  await student.press(`Download ${name}`);
  assert.equal(await saved, "completed");
  await student.page.keyboard.press("Escape");
  return readFileSync(join(folder, name));
}

function unpack(zip: Buffer): void {
  for (const [path, bytes] of Object.entries(unzipSync(zip))) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), bytes);
  }
}

check("the command runs and grades what is downloaded", async (student) => {
  await student.open("scratchpad");
  await student.write("kernel void k(global int *o, int n) { o[get_global_id(0)] = n; }");
  await student.fill("Value", "4711", "n");
  unpack(await download(student, "scratchpad.zip"));
  assert.match(native("refcl", "launch", "scratchpad", "--explain", "page.html").stdout, /4711/);

  await student.open("exercise/triple");
  await student.write("kernel void triple(global int *data) { data[get_global_id(0)] *= 3; }");
  unpack(await download(student, "triple.zip"));
  assert.equal(native("refcl", "launch", "triple").status, 0);
  await download(student, "triple.cl");
  const exercise = join(import.meta.dirname, "course/triple");
  assert.equal(native("refcl", "grade", exercise, "triple.cl").status, 0);
});

check("no screen is wider than a phone", async (student) => {
  await student.page.setViewport({ width: 390, height: 800 });
  for (const address of ["", "scratchpad", "lesson/bank-conflicts", "exercise/tiled-matmul"]) {
    await student.open(address);
    assert.equal(await student.page.$eval("html", (it) => it.scrollWidth), 390, address);
  }
});
