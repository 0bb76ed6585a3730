// Does in a browser what a student would. CHROMIUM and FIREFOX name the browsers, if they are not
// on the PATH under their usual names.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";

import { type Browser, type Frame, launch, type Page } from "puppeteer-core";

import { PLAYGROUND } from "../build/module.ts";

/** `npm test` builds it first, with the course in this folder beside ours. */
export const SITE = pathToFileURL(join(PLAYGROUND, "../../target/site-for-tests/index.html")).href;
const TIMEOUT_MS = 120_000;

function program(variable: string, names: string[]): string {
  const folders = process.env.PATH?.split(delimiter) ?? [];
  const paths = names.flatMap((name) => folders.map((folder) => join(folder, name)));
  const path = process.env[variable] ?? paths.find((it) => existsSync(it));
  assert.ok(path, `install ${names.join(" or ")}, or set ${variable}`);
  return path;
}

export function startChromium(): Promise<Browser> {
  // Chromium's sandbox refuses to start as root.
  const args = process.getuid?.() === 0 ? ["--no-sandbox"] : [];
  const executablePath = program("CHROMIUM", ["chromium", "google-chrome"]);
  return launch({ executablePath, args, timeout: TIMEOUT_MS, protocolTimeout: 5 * TIMEOUT_MS });
}

export function startFirefox(): Promise<Browser> {
  const executablePath = program("FIREFOX", ["firefox-esr", "firefox"]);
  return launch({ browser: "firefox", executablePath, timeout: TIMEOUT_MS });
}

/** Starts with no saved work. Fails if a script throws, raises an alert or uses the network. */
export async function asStudent(browser: Browser, work: (student: Student) => Promise<void>) {
  const context = await browser.createBrowserContext();
  const page = await context.newPage();
  const mishaps: string[] = [];
  page.setDefaultTimeout(TIMEOUT_MS);
  page.on("pageerror", (error) => mishaps.push(String(error)));
  page.on("request", (it) => /^(file|blob|data|about):/.test(it.url()) || mishaps.push(it.url()));
  page.on("dialog", (dialog) => {
    if (dialog.type() !== "confirm") mishaps.push(`an alert: ${dialog.message()}`);
    void dialog.accept();
  });
  try {
    await page.setViewport({ width: 1440, height: 900 });
    await work(new Student(page));
    assert.deepEqual(mishaps, []);
  } finally {
    await context.close();
  }
}

export class Student {
  constructor(readonly page: Page) {}

  /** Loads the site anew. */
  async visit(url: string): Promise<void> {
    await this.page.goto("about:blank");
    await this.page.goto(url);
    await this.settle();
  }

  open(address: string): Promise<void> {
    return this.visit(`${SITE}#${address}`);
  }

  async reload(): Promise<void> {
    await this.page.reload();
    await this.settle();
  }

  /** Waits until nothing runs or loads. */
  async settle(): Promise<void> {
    const isSettled = () =>
      document.querySelector("main") && !document.querySelector('[aria-busy="true"]');
    await this.page.waitForFunction(isSettled, { polling: 20 });
  }

  /** A button or a link, by the start of its text. */
  async press(label: string): Promise<void> {
    const control = `*[self::button or self::a][starts-with(normalize-space(), "${label}")]`;
    await this.page.locator(`::-p-xpath(//${control})`).click();
  }

  async pressAndWait(label: string): Promise<string> {
    await this.press(label);
    return this.status();
  }

  /** Pastes it over the whole source, and does not wait. */
  async paste(source: string): Promise<void> {
    await this.page.focus(".cm-content");
    await this.chord("Control", "a");
    await this.page.$eval(
      ".cm-content",
      (_, text) => void (document as unknown as Typist).execCommand("insertText", false, text),
      source,
    );
    const hasArrived = (start: string) =>
      Object.values(localStorage).some((it) => String(it).includes(start));
    await this.page.waitForFunction(hasArrived, {}, JSON.stringify(source).slice(1, -1));
  }

  /** Gives the status that the source leads to. */
  async write(source: string): Promise<string> {
    await this.paste(source);
    return this.status();
  }

  async chord(modifier: "Control" | "Shift", key: "a" | "Enter" | "End" | "Tab"): Promise<void> {
    await this.page.keyboard.down(modifier);
    await this.page.keyboard.press(key);
    await this.page.keyboard.up(modifier);
  }

  /** The form's control with this label, within the argument of that name if one is given. */
  control(label: string, argument?: string) {
    const within = argument === undefined ? "" : `//fieldset[@name="${argument}"]`;
    return this.page.locator(`::-p-xpath(${within}//label[span="${label}"]/*[2])`);
  }

  async fill(label: string, value: string, argument?: string): Promise<string> {
    await this.control(label, argument).fill(value);
    return this.status();
  }

  async status(): Promise<string> {
    await this.settle();
    return this.text(".status");
  }

  text(selector: string): Promise<string> {
    return this.page.$eval(selector, (element) => element.textContent.trim());
  }

  texts(selector: string): Promise<string[]> {
    return this.page.$$eval(selector, (all) => all.map((it) => it.textContent));
  }

  async source(): Promise<string> {
    return (await this.texts(".cm-line")).join("\n");
  }

  /** The lines that have an error underlined, from 1. */
  linesWithErrors(): Promise<number[]> {
    return this.page.$$eval(".cm-line", (lines) =>
      lines.flatMap((it, index) => (it.querySelector(".cm-lintRange-error") ? [index + 1] : [])),
    );
  }

  async explanation(): Promise<Frame> {
    await this.settle();
    const frame = await (await this.page.$("iframe"))?.contentFrame();
    assert.ok(frame, "no page is shown");
    return frame;
  }

  async explanationText(): Promise<string> {
    return (await this.explanation()).$eval("body", (body) => body.innerText);
  }

  async link(): Promise<string> {
    await this.press("Share");
    const link = await this.page
      .locator("dialog input")
      .map((field) => field.value)
      .wait();
    await this.page.keyboard.press("Escape");
    return link;
  }
}

/** Only this old call inserts text in both browsers as typing would, with no brackets added. */
interface Typist {
  execCommand(command: string, showsUi: boolean, text: string): boolean;
}
