// Tests the page's view of results, and what it says of wrong results and of failed builds.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { folder, refclExiting, withPage, write } from "./harness.mjs";

const MARKUP = "</script><img src=x onerror=alert(1)>";
const NEIGHBOURS = `kernel void k(global const int *in, global int *out) {
    int i = get_global_id(0);
    if (i != 70) out[i] = in[i] + in[i < 5 ? i + 1 : i]; // ${MARKUP}
}`;
const NEIGHBOURS_LAUNCH = `global = 256\nlocal = 64\n[arguments]
in = { range = [0, 256] }\nout = { expect = { range = [0, 512, 2] } }`;

/** @type {(source: string, launch: string, status: number) => void} */
function explain(source, launch, status) {
  write("k.cl", source);
  write("k.toml", `version = 2\nsource = "k.cl"\n${launch}`);
  refclExiting(status, "launch", "k.toml", "--explain", "page.html");
}

test("wrong results get no tick, and the page opens on the first", () => {
  explain(NEIGHBOURS, NEIGHBOURS_LAUNCH, 1);
  return withPage("page.html", async (page) => {
    assert.doesNotMatch(await page.innerText("body"), /✓|Nothing stands out/);
    assert.match(await page.innerText("#advice"), /Of the 256 numbers in out, 6 are wrong/);
    const story = await page.innerText("#story");
    assert.match(story, /out\[0\] is 1, but should be 0/);
    assert.match(story, /Work-item 0, local id 0 in work-group 0, wrote it/);
    assert.match(story, /in\[0\] = 0, in\[1\] = 1/);
    assert.ok(story.includes(MARKUP));
    assert.equal(await page.locator("img").count(), 0);
    assert.match(await page.innerText("#source .current"), /out\[i\] =/);
  });
});

test("a launch whose detail was left out gets no tick either", () => {
  explain(NEIGHBOURS, NEIGHBOURS_LAUNCH, 1);
  refclExiting(1, "launch", ...Array(20).fill("k.toml"), "--explain", "page.html");
  return withPage("page.html", async (page) => {
    await page.selectOption("#launch-menu", { index: 19 });
    assert.doesNotMatch(await page.innerText("body"), /✓|Nothing stands out/);
    assert.match(await page.innerText("#view"), /Only the verdict/);
  });
});

test("right results are said to be right, and unjudged ones are not", async () => {
  const source = "kernel void k(global int *out) { out[get_global_id(0)] = 7; }";
  explain(source, "global = 32\n[arguments]\nout = { count = 32, expect = { fill = 7 } }", 0);
  await withPage("page.html", async (page) => {
    assert.match(await page.innerText("#launches"), /as expected/);
    assert.match(await page.innerText("#advice"), /Nothing stands out/);
  });
  explain(source, "global = 32\n[arguments]\nout = { count = 32 }", 0);
  await withPage("page.html", async (page) => {
    await page.click("#tab-results");
    assert.doesNotMatch(await page.innerText("body"), /as expected/);
    assert.match(await page.innerText("#buffer-summary"), /not judged/);
  });
});

test("the keyboard reaches every number, in the table and in the picture", () => {
  explain(NEIGHBOURS, NEIGHBOURS_LAUNCH, 1);
  return withPage("page.html", async (page) => {
    await page.focus("#chosen-number");
    for (const key of ["End", "ArrowLeft"]) await page.keyboard.press(key);
    assert.match(await page.innerText("#story"), /out\[254\] is 508, as expected/);
    await page.focus("#next-wrong");
    for (let presses = 0; presses < 6; presses++) await page.keyboard.press("Enter");
    assert.match(await page.innerText("#story"), /out\[70\][^]*No work-item wrote it/);
    await page.press("#as-picture", "Enter");
    await page.focus("#pictures");
    for (const key of ["ArrowDown", "ArrowRight"]) await page.keyboard.press(key);
    assert.match(await page.innerText("#story"), /Work-item 87, local id 23 in work-group 1/);
  });
});

test("a click on a large matrix goes to the wrong element there", () => {
  const source = `kernel void k(global int *out) {
    int x = get_global_id(0), y = get_global_id(1);
    out[y * 256 + x] = x == 130 && y == 194;
  }`;
  explain(
    source,
    "global = [256, 256]\n[arguments]\nout = { count = 65536, expect = { fill = 0 } }",
    1,
  );
  return withPage("page.html", async (page) => {
    await page.fill("#chosen-element", "30000");
    await page.press("#chosen-element", "Enter");
    assert.match(await page.innerText("#story"), /out\[30000\].* is not on the page/);
    await page.click("#pictures .wrong");
    assert.match(await page.innerText("#story"), /row 194, column 130[^]*Work-item \(130, 194\)/);
  });
});

test("the view fits a phone, and works in a sandboxed frame", async () => {
  explain(NEIGHBOURS, NEIGHBOURS_LAUNCH, 1);
  const text = readFileSync(join(folder, "page.html"), "utf8");
  const quoted = text.replaceAll("&", "&amp;").replaceAll('"', "&quot;");
  const frame = `<iframe sandbox="allow-scripts" width="360" height="700" srcdoc="${quoted}"></iframe>`;
  write("frame.html", `<!DOCTYPE html><meta charset="utf-8">${frame}`);
  await withPage("frame.html", async (page) => {
    const inner = page.frameLocator("iframe");
    await inner.locator("#numbers td").nth(2).click();
    assert.match(await inner.locator("#story").innerText(), /out\[2\] is 5, but should be 4/);
    for (const part of ["html", ".numbers"]) {
      assert.ok(await inner.locator(part).evaluate((it) => it.scrollWidth <= it.clientWidth), part);
    }
  });
});

test("a compile error is shown, once and as text", () => {
  explain(
    `kernel void k(global int *out) { out[0] = missing; } // ${MARKUP}`,
    NEIGHBOURS_LAUNCH,
    2,
  );
  return withPage("page.html", async (page) => {
    assert.doesNotMatch(await page.innerText("body"), /No kernel has been launched|✓/);
    assert.match(await page.innerText("#refusals pre"), /k\.cl:1:43: error: .*'missing'/);
    assert.equal(await page.locator("#refusals pre").count(), 1);
    assert.equal(await page.locator("img").count(), 0);
  });
});

test("a launch that does not fit its kernel says why", () => {
  explain(NEIGHBOURS, "global = 4", 2);
  return withPage("page.html", async (page) =>
    assert.match(await page.innerText("#refusals"), /there is no argument for/),
  );
});
