// The playground in Firefox.

import { after, test } from "node:test";

import { followALink, solveAnExercise, stopAnEndlessLoop } from "./journey.ts";
import { asStudent, startFirefox } from "./student.ts";

const browser = await startFirefox();
after(() => browser.close());

for (const journey of [solveAnExercise, followALink, stopAnEndlessLoop]) {
  test(`in Firefox, a student can ${journey.name}`, () => asStudent(browser, journey));
}
