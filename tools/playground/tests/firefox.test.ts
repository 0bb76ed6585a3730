// The playground in Firefox.

import { after, test } from "node:test";

import { JOURNEYS } from "./journey.ts";
import { asStudent, startFirefox } from "./student.ts";

const browser = await startFirefox();
after(() => browser.close());

for (const [name, journey] of JOURNEYS) {
  test(`in Firefox, ${name}`, () => asStudent(browser, journey));
}
