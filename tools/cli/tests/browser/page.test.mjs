// Tests the page in headless Chromium. REFCL is the command to test, and CHROMIUM the browser.

import assert from "node:assert/strict";
import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { folder, refcl, withPage } from "./harness.mjs";

const MARKUP = "</script><img src=x onerror=alert(1)><!--";
const FILE = "<b>k.cl";
const SOURCE = `kernel void k(global int *out) {
    int i = get_global_id(0); // ${MARKUP}
    int x = 1;
    if (i % 2)
        x = 100 + i;
    out[i * 32] = x;
}`;

writeFileSync(join(folder, FILE), SOURCE);
writeFileSync(
  join(folder, "k.toml"),
  `version = 1\nsource = '${FILE}'\nglobal = 32\n[arguments]\nout = { count = 1024 }`,
);

function withKernel(use) {
  refcl("launch", "k.toml", "--explain", "page.html");
  return withPage("page.html", use);
}

test("source and file names stay text", () =>
  withKernel(async (page) => {
    const source = await page.innerText("#source");
    assert.ok(source.includes(MARKUP) && source.includes(FILE));
    assert.equal(await page.locator("img, #source b").count(), 0);
  }));

test("scrubbing moves the lanes, the line and the variables", () =>
  withKernel(async (page) => {
    await page.click("#tab-lanes");
    await page.fill("#scrub", "3");
    assert.match(await page.innerText("#step-caption"), /16 of 32 lanes run line 5/);
    assert.equal(await page.locator("td.now.waiting").count(), 16);
    assert.match(await page.innerText("#source .current"), /x = 100 \+ i/);
    assert.deepEqual((await page.locator(".assigned").allInnerTexts()).slice(0, 2), ["101", "103"]);

    await page.press("#scrub", "ArrowRight");
    assert.match(await page.innerText("#step-caption"), /32 of 32 lanes run line 6/);
    await page.press("#play", "Enter");
    await page.waitForSelector("#step-caption:has-text('finish at line 7')");
  }));

test("clicking an access draws its transactions", () =>
  withKernel(async (page) => {
    await page.click("#tab-phases");
    await page.click("[data-access]");
    assert.match(
      await page.innerText("#request-caption"),
      /32 lanes write out\[\] in 32 transactions/,
    );
    assert.equal(await page.locator("#request .extra").count(), 31);
  }));

test("a page of many launches survives a torn record", async () => {
  refcl("launch", ...Array(40).fill("k.toml"), "--explain", "page.html");
  appendFileSync(join(folder, "page.html"), '<script type="application/json">{"record":"lau');
  await withPage("page.html", async (page) => {
    await page.selectOption("#launch-menu", { index: 39 });
    assert.match(await page.innerText("#advice"), /not coalesced/);
    await page.click("#tab-lanes");
    assert.match(await page.innerText("#view"), /first launches/);
  });
});

test("a page of no launches says so", () => {
  refcl("run", "--explain", "page.html", "--", "true");
  return withPage("page.html", async (page) =>
    assert.match(await page.innerText("body"), /No kernel/),
  );
});

for (const [name] of refcl("lesson").split("\n\n")[0].matchAll(/^\S+/gm)) {
  test(`every control of the lesson ${name} works`, () => {
    refcl("lesson", name);
    return withPage(`${name}.html`, async (page) => {
      await page.click("#tab-phases");
      assert.equal(
        (await page.locator("#phases .race").count()) > 0,
        ["barriers", "atomics"].includes(name),
      );
      for (const launch of ["#launch-0", "#launch-1"]) {
        await page.click(launch);
        for (const control of await page
          .locator("#source button, #tabs button, button.advice")
          .all()) {
          await control.dispatchEvent("click");
        }
      }
      assert.match(await page.innerText("#advice"), /Nothing stands out/);
    });
  });
}
