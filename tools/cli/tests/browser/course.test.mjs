// The pages of a copied lesson and of a graded exercise.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { folder, refcl, refclExiting, withPage, write } from "./harness.mjs";

/** @type {(name: string) => string} */
const read = (name) => readFileSync(join(folder, name), "utf8");

test("a copied lesson keeps its text, and opens on the kernel that was edited", async () => {
  refcl("lesson", "barriers", "--copy", "mine");
  const barrier = "barrier(CLK_LOCAL_MEM_FENCE);";
  write("mine/kernels.cl", read("mine/kernels.cl").replace(barrier, barrier.repeat(2)));
  refcl("lesson", "./mine");
  await withPage("mine.html", async (page) => {
    assert.match(await page.innerText("#lesson"), /Barriers and races/);
    assert.match(await page.innerText('.launch[aria-pressed="true"]'), /fixed/);
  });
});

test("a graded file's page has the task, the verdict and the wrong answer", async () => {
  refcl("grade", "blur", "--starter");
  refclExiting(1, "grade", "blur", "blur.cl", "--explain", "blur.html");
  await withPage("blur.html", async (page) => {
    assert.match(await page.innerText("#lesson"), /Blur a signal.*blur\.cl: failed/s);
    assert.match(await page.innerText("#advice-results"), /out\[0\]/);
  });
});
