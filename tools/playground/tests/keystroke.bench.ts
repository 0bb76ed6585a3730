// Times each lesson from a keystroke until its new page has loaded and a frame has been drawn.
// That includes the pause for more typing. It uses the site that `npm run site` last wrote.

import { loadavg } from "node:os";

import { asStudent, SITE, startChromium } from "./student.ts";

const KEYSTROKES = 11;
const site = SITE.replace("site-for-tests", "site");

/** Runs in the page. `milliseconds` resolves after the next keystroke. */
function startStopwatch() {
  const old = document.querySelector("iframe");
  const milliseconds = new Promise<number>((resolve) => {
    addEventListener(
      "keydown",
      ({ timeStamp }) => {
        const observer = new MutationObserver(() => {
          if (old?.isConnected || document.querySelector('[aria-busy="true"]')) return;
          observer.disconnect();
          requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - timeStamp)));
        });
        observer.observe(document.body, { subtree: true, childList: true, attributes: true });
      },
      { once: true, capture: true },
    );
  });
  return { milliseconds };
}

const browser = await startChromium();
await asStudent(browser, async (student) => {
  const { page } = student;
  await student.visit(site);
  const lessons = await page.$$eval('.cards a[href^="#lesson/"]', (all) =>
    all.map((it) => it.hash),
  );
  const row = (name: string, cells: (string | number)[]) =>
    console.log(name.padEnd(24) + cells.map((it) => String(it).padStart(8)).join(""));
  row("milliseconds", ["first", "median", "worst"]);
  for (const lesson of lessons) {
    await student.visit(site + lesson);
    // At the end of a line of code, so that every keystroke changes the page's listing.
    await page.locator(".cm-line::-p-text(kernel void)").click();
    await page.keyboard.press("End");
    await page.keyboard.type(" // ");
    await student.settle();
    const times: number[] = [];
    while (times.length < KEYSTROKES) {
      const stopwatch = await page.evaluateHandle(startStopwatch);
      await page.keyboard.type("x");
      times.push(Math.round(await stopwatch.evaluate((it) => it.milliseconds)));
    }
    const sorted = times.toSorted((a, b) => a - b);
    row(lesson.slice(1), [times[0], sorted[KEYSTROKES >> 1], sorted.at(-1)].map(String));
  }
});
console.log(`${await browser.version()}, load average ${loadavg()[0]?.toFixed(1) ?? ""}`);
await browser.close();
