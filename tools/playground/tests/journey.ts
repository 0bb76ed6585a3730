// A student's work, which both browsers must get through.

import assert from "node:assert/strict";

import type { Student } from "./student.ts";

const reverse = (between: string, index: string) => `kernel void reverse(global int *data) {
    local int tile[64];
    int i = get_global_id(0), id = get_local_id(0);
    tile[id] = data[i];
    ${between}
    data[i] = tile[${index}];
}`;
const BARRIER = "barrier(CLK_LOCAL_MEM_FENCE);";
const RIGHT = reverse(BARRIER, "63 - id");

export const ENDLESS = `kernel void add(global float *sum) {
    for (ulong k = 1; k != 10; k += 2) sum[get_global_id(0)] += 1;
}`;
export const COPY = "kernel void add(global float *sum) { sum[get_global_id(0)] = 2; }";

async function solveAnExercise(student: Student): Promise<void> {
  await student.open("");
  await student.page.click('a[href="#exercise/reverse"]');
  await student.page.waitForSelector(".cm-content");

  assert.match(
    await student.write(reverse(BARRIER, "id")),
    /Wrong results.*data\[0\] is 0, but should be 63/,
  );
  assert.match(await student.pressAndWait("Check my answer"), /Not passed yet/);

  assert.match(await student.write(reverse("", "63 - id")), /has a fault.*race/);
  assert.deepEqual(await student.linesWithErrors(), [4]);
  assert.match(await student.text(".verdict h2"), /^Before your last change/);
  assert.match(await student.pressAndWait("Check my answer"), /Not passed yet.*race/);

  assert.match(await student.write(RIGHT), /The results match/);
  assert.deepEqual(await student.linesWithErrors(), []);
  assert.match(await student.pressAndWait("Check my answer"), /✓ Passed/);

  await student.reload();
  assert.equal(await student.source(), RIGHT);
  await student.open("");
  assert.match(await student.text('a[href="#exercise/reverse"]'), /✓ Passed/);
}

async function followALink(student: Student): Promise<void> {
  await student.open("exercise/reverse");
  await student.write(RIGHT);
  const link = await student.link();
  const own = reverse("// mine", "id");
  await student.write(own);

  await student.visit(link);
  assert.equal(await student.source(), RIGHT);
  assert.match(await student.pressAndWait("Check my answer"), /✓ Passed/);
  await student.write(`${RIGHT} // changed`);
  await student.reload();
  assert.equal(await student.source(), `${RIGHT} // changed`);

  await student.open("exercise/reverse");
  assert.equal(await student.source(), own);
  await student.open("");
  assert.match(await student.text('a[href="#exercise/reverse"]'), /Started/);
  assert.equal((await student.texts('a[href^="#link/"]')).length, 1);
}

async function stopAnEndlessLoop(student: Student): Promise<void> {
  await student.open("scratchpad");
  assert.match(await student.write(ENDLESS), /A loop has not ended/);
  await student.press("Run");
  await student.page.waitForSelector(".status::-p-text(Running)");
  assert.match(await student.pressAndWait("Stop"), /Stopped/);
  assert.equal(await student.source(), ENDLESS);

  // Typing stops it too.
  await student.press("Run");
  assert.match(await student.write(COPY), /It ran with no faults/);
}

export const JOURNEYS = Object.entries({
  "a student fails an exercise twice, mends it, passes and reloads": solveAnExercise,
  "a link carries work, and leaves the student's own alone": followALink,
  "an endless loop can be stopped": stopAnEndlessLoop,
});
