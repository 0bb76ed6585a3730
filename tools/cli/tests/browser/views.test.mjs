// The views of the lanes, the memory and the races: what they say, and that they can be read and
// worked on any screen.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { folder, refcl, refclExiting, withPage, write } from "./harness.mjs";

/** @typedef {import("playwright-core").Page} Page */

const LAPTOP = { width: 1024, height: 768 };
const PHONE = { width: 390, height: 800 };

/**
 * Writes page.html for four work-groups of 64. The body starts on line 3.
 * @param {number} status
 * @param {string} body
 */
function explain(status, body) {
  const start = "int i = get_global_id(0), id = get_local_id(0); local int tile[64];";
  write("k.cl", `kernel void k(global int *data) {\n${start}\n${body}\n}`);
  const sizes = "global = 256\nlocal = 64";
  write("k.toml", `version = 2\nsource = 'k.cl'\n${sizes}\narguments.data = { range = [0, 256] }`);
  refclExiting(status, "launch", "k.toml", "--explain", "page.html");
}

/** Many variables, a barrier, a race and an access that is not coalesced. */
const BUSY = `int row = i * 1000, column = -i, depth = i * i;
float scale = i / 7.0f;
for (int k = 0; k < 9; k++) {
    tile[id] = data[id * 4] + row + column + depth + scale;
    barrier(CLK_LOCAL_MEM_FENCE);
    depth += tile[63 - id];
}`;

/** @type {(page: Page, selector: string) => Promise<{x: number, y: number, width: number, height: number}>} */
const box = async (page, selector) =>
  (await page.locator(selector).first().boundingBox()) ?? assert.fail(`${selector} is not shown`);

/** @type {(page: Page, selector: string, property: string) => Promise<string>} */
const style = (page, selector, property) =>
  page
    .locator(selector)
    .first()
    .evaluate((element, name) => getComputedStyle(element).getPropertyValue(name), property);

/** @type {(page: Page) => Promise<string[]>} */
const markedWorkItems = (page) => page.locator("tr:has(td.now.faulty) th").allInnerTexts();

test("a wrong fence is drawn between the work-items of the finding, across the barrier", () => {
  explain(1, "tile[id] = i;\nbarrier(CLK_GLOBAL_MEM_FENCE);\ndata[i] = tile[63 - id];");
  return withPage("page.html", async (page) => {
    assert.match(await page.innerText("#advice"), /item 63 .* writes tile\[63\], and work-item 0 /);
    const card = await page.innerText(".race-card");
    assert.match(card, /work-item 63\s.*\swrites tile\[63\] on line 3.*work-item 0\s.*reads/s);
    assert.match(card, /does not fence local memory/);
    const [write, read] = [await box(page, "circle >> nth=0"), await box(page, "circle >> nth=1")];
    const [wall, picture] = [await box(page, ".wall"), await box(page, "#phases")];
    assert.ok(write.y < wall.y && wall.y < read.y);
    assert.ok(write.x > picture.x + picture.width - 30 && read.x < picture.x + picture.width / 2);
    await page.click(".party >> nth=0");
    assert.deepEqual(await markedWorkItems(page), ["63"]);
  });
});

test("a barrier inside an if is not said to hold everyone", () => {
  explain(1, "tile[id] = i;\nif (id < 40) barrier(CLK_LOCAL_MEM_FENCE);\ndata[i] = tile[63 - id];");
  return withPage("page.html", async (page) => {
    assert.match(await page.innerText("#advice-0"), /barrier-divergence/);
    assert.match((await page.textContent("#phases")) ?? "", /40 of 64 reach the barrier/);
    const [wall, row] = [await box(page, ".wall"), await box(page, "#phases .running")];
    assert.equal(Math.round((64 * wall.width) / row.width), 40);
  });
});

test("a race between work-groups names both, and draws no line in one", () => {
  explain(1, "data[i] = 1;\nif (i == 70) data[i] = data[150];");
  return withPage("page.html", async (page) => {
    const card = await page.innerText(".race-card");
    assert.match(
      card,
      /item 70\s+in work-group 1.*item 150\s+in work-group 2.*different work-groups/s,
    );
    assert.equal(await page.locator("#phases .race").count(), 0);
    await page.click(".party >> nth=1");
    assert.deepEqual(await markedWorkItems(page), ["150"]);
  });
});

test("a finding in a middle work-group opens on its lanes", async () => {
  for (const body of ["data[i] = 1 / (i != 170);", "int x;\nif (i != 170) x = 1;\ndata[i] = x;"]) {
    explain(1, body);
    await withPage("page.html", async (page) => {
      assert.deepEqual(await markedWorkItems(page), ["170"]);
    });
  }
});

test("lanes that go out of bounds are not drawn as unused", async () => {
  /** @type {[string, number, RegExp][]} */
  const cases = [
    ["data[i + 5] = 1;", 5, /lanes 27–31, the first at data\[256\]/],
    ["data[i - 2] = 1;", 2, /lanes 0–1, the first at data\[-2\]/],
    ["tile[id + 3] = 1;", 3, /lanes 29–31, the first at tile\[64\]/],
  ];
  for (const [body, count, words] of cases) {
    explain(1, body);
    await withPage("page.html", async (page) => {
      await page.click("#step-caption .chip");
      assert.match(await page.innerText("#strays"), words);
      assert.equal(await page.locator("#request .faulty").count(), count);
    });
  }
});

test("a line that no kept step is on says so", () => {
  explain(0, "if (i > 999)\ndata[i] = 1;");
  return withPage("page.html", async (page) => {
    await page.click("[aria-label='Show the lanes at line 4']");
    assert.match(await page.innerText("#notice"), /None of the steps .* line 4/);
  });
});

test("the variables fit on a small laptop", () => {
  explain(1, BUSY);
  const check = async (/** @type {Page} */ page) => {
    await page.click("#tab-lanes");
    await page.fill("#scrub", "12");
    const [last, view] = [await box(page, "thead th:last-child"), await box(page, "#view")];
    assert.equal(await page.innerText("thead th:last-child"), "scale");
    assert.ok(last.x + last.width <= view.x + view.width);
  };
  return withPage("page.html", check, { viewport: LAPTOP });
});

test("a step keeps the scroll, and Play stays where it is", () => {
  explain(1, BUSY);
  const check = async (/** @type {Page} */ page) => {
    await page.click("#tab-lanes");
    await page.fill("#scrub", "12");
    await page.locator("#next").scrollIntoViewIfNeeded();
    const scroller = page.locator(".scroll");
    await scroller.evaluate((element) => (element.scrollLeft = 30));
    const controls = () => Promise.all(["#play", "#next", "#scrub"].map((it) => box(page, it)));
    const before = await controls();
    await page.click("#next");
    assert.equal(await scroller.evaluate((element) => element.scrollLeft), 30);
    await page.click("#play");
    assert.equal(await page.innerText("#play"), "Pause");
    assert.deepEqual(await controls(), before);
  };
  return withPage("page.html", check, { viewport: PHONE });
});

test("pictures fit, and their labels are 12 pixels or more, as the window shrinks", () => {
  explain(1, BUSY);
  return withPage("page.html", async (page) => {
    for (const tab of ["#tab-memory", "#tab-phases"]) {
      await page.click(tab);
      for (const viewport of [{ width: 1440, height: 900 }, LAPTOP, PHONE]) {
        await page.setViewportSize(viewport);
        await page.waitForFunction(() => {
          const [picture, view] = ["#view svg", "#view"].map((it) => document.querySelector(it));
          return picture?.clientWidth === view?.clientWidth;
        });
        const sizes = await page.locator("#view svg text").evaluateAll((labels) =>
          labels.map((label) => {
            const scale = /** @type {SVGTextElement} */ (label).getScreenCTM()?.a ?? 0;
            return scale * parseFloat(getComputedStyle(label).fontSize);
          }),
        );
        assert.equal(Math.min(...sizes), 12);
        assert.ok(
          (await page.evaluate(() => document.documentElement.scrollWidth)) <= viewport.width,
        );
      }
    }
  });
});

/** The contrast of two colours, as WCAG defines it. @param {string[]} colours */
function contrast(...colours) {
  const light = colours.map((colour) => {
    const channels = (colour.match(/[\d.]+/g) ?? []).map((it) => Number(it) / 255);
    const [r, g, b] = channels.map((it) =>
      it <= 0.04045 ? it / 12.92 : ((it + 0.055) / 1.055) ** 2.4,
    );
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  });
  return Math.max(...light) / Math.min(...light);
}

for (const colorScheme of /** @type {const} */ (["light", "dark"])) {
  test(`the ${colorScheme} theme is ${colorScheme}, and its text can be read`, () => {
    explain(1, "data[i + 5] = 1;");
    const check = async (/** @type {Page} */ page) => {
      const paper = await style(page, "body", "background-color");
      assert.equal(contrast(paper, "rgb(0, 0, 0)") < 2, colorScheme === "dark");
      const parts = [
        "body",
        ".advice",
        ".chip.fault",
        "td.faulty",
        "th.now",
        ".assigned, .finding",
      ];
      for (const part of [...parts, "[aria-selected=true]", ".current .number", "select"]) {
        const colours = ["color", "background-color"].map((it) => style(page, part, it));
        assert.ok(contrast(...(await Promise.all(colours))) >= 4.5, part);
      }
    };
    return withPage("page.html", check, { colorScheme });
  });

  test(`forced ${colorScheme} colours leave the timeline its meaning`, () => {
    explain(1, "if (i % 2) data[i + 5] = 1;");
    const check = async (/** @type {Page} */ page) => {
      const paper = await style(page, "html", "--paper");
      assert.equal(paper, "Canvas");
      const canvas = colorScheme === "dark" ? "rgb(0, 0, 0)" : "rgb(255, 255, 255)";
      for (const part of ["td.running", "td.faulty", ".legend .running"]) {
        assert.ok(contrast(await style(page, part, "background-color"), canvas) >= 3, part);
      }
      assert.match(await style(page, "td.waiting", "background-image"), /gradient/);
    };
    return withPage("page.html", check, { colorScheme, forcedColors: "active" });
  });
}

test("the keyboard works the line numbers and the tabs", () => {
  explain(0, "int x = i;\n// No code.\ndata[i] = x;");
  return withPage("page.html", async (page) => {
    const focused = () => page.evaluate(() => document.activeElement?.textContent);
    await page.click("#tab-lanes");
    await page.focus("#launch-0");
    await page.keyboard.press("Tab");
    assert.equal(await focused(), "2");
    await page.keyboard.press("ArrowDown");
    await page.keyboard.press("ArrowDown");
    assert.match(await page.innerText("#step-caption"), /run line 5/);

    await page.focus("#tab-lanes");
    await page.keyboard.press("ArrowRight");
    assert.equal(await focused(), "Memory");
    assert.match(await page.innerText("#request-caption"), /write data/);
    await page.keyboard.press("Tab");
    assert.equal(await page.evaluate(() => document.activeElement?.id), "access-menu");
  });
});

test("it says warp and block once", () => {
  explain(0, "data[i] = 1;");
  return withPage("page.html", async (page) => {
    assert.deepEqual((await page.innerText("body")).match(/warp|block/g), ["block", "warp"]);
  });
});

test("in a sandboxed frame it opens where its name says, and tells of the user's choice", () => {
  explain(1, BUSY);
  const source = readFileSync(join(folder, "page.html"), "utf8");
  const srcdoc = source.replaceAll("&", "&amp;").replaceAll('"', "&quot;");
  write(
    "outer.html",
    `<link rel="icon" href="data:,"><input autofocus>
     <script>onmessage = (event) => (document.title = JSON.stringify(event.data))</script>
     <iframe sandbox="allow-scripts" name='{"launch":0,"tab":"memory"}' width="500" height="700" srcdoc="${srcdoc}"></iframe>`,
  );
  return withPage("outer.html", async (page) => {
    const frame = page.frameLocator("iframe");
    await frame.locator("#request").waitFor();
    assert.equal(await page.evaluate(() => document.activeElement?.tagName), "INPUT");
    await frame.locator("#tab-phases").click();
    await frame.locator("#phases .race").waitFor({ state: "attached" });
    await page.waitForFunction(() => document.title === '{"launch":0,"tab":"phases"}');
  });
});

test("the lesson on barriers shows a sub-group that reads before the other has written", () => {
  assert.match(
    refcl("lesson", "barriers"),
    /flawed ==\ndata = \[0, 0, .*fixed ==\ndata = \[63, 62, /s,
  );
  return withPage("barriers.html", async (page) => {
    await page.click("#tab-phases");
    const rows = await page.locator("#phases .haloed").allTextContents();
    const onTile = rows.flatMap((row) => row.match(/\w+(?= tile)/) ?? []);
    assert.deepEqual(onTile, ["write", "read", "write", "read"]);
  });
});

test("the lesson on atomics opens on its bins", () => {
  refcl("lesson", "atomics");
  return withPage("atomics.html", async (page) => {
    assert.equal(await page.innerText("[aria-selected=true]"), "Results");
    assert.match(await page.innerText("#view"), /bins\[0\].*\b1\b.*\b16\b/s);
  });
});

test("a copied lesson opens on the kernel that was edited", () => {
  refcl("lesson", "barriers", "--copy", "mine");
  const source = readFileSync(join(folder, "mine", "kernels.cl"), "utf8");
  write(
    "mine/kernels.cl",
    source.replace("barrier(CLK_LOCAL", "barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL"),
  );
  refcl("lesson", "./mine");
  return withPage("mine.html", async (page) => {
    assert.equal(await page.innerText(".launch[aria-pressed=true] .name"), "fixed");
  });
});

test("an endless loop opens on its lanes, with the counter that never moves", () => {
  explain(1, "int sum = 0;\nif (i == 70) for (int k = 0; k < 4; ) sum += data[k];\ndata[i] = sum;");
  return withPage("page.html", async (page) => {
    assert.deepEqual(await markedWorkItems(page), ["70"]);
    assert.match(await page.innerText("#advice"), /a step such as i\+\+ may be missing/);
    assert.match(await page.innerText("#view"), /steps before it are left out/);
    assert.equal(await page.innerText("tr:has(td.now.faulty) td:last-child"), "0");
  });
});
