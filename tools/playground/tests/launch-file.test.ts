// The form's reading and writing of launch files.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { getStaticTOMLValue, parseTOML } from "toml-eslint-parser";

import type { Parameter } from "../web/engine/protocol.ts";
import { LIST, NUMBER, SIZES } from "../web/form/field.tsx";
import { fitted } from "../web/work/launch.ts";
import { readTable, writeTable, writeValue } from "../web/work/toml.ts";

function read(text: string) {
  const table = readTable(text);
  assert.ok(table);
  return table;
}

const EVERY_FORM = `version = 2
headers."a b.h" = 'x.h'
[arguments]
long = 18446744073709551615 # a comment
bits = 0x7fc00001
in.values = [[1, 2],
  [3, 4]]
[arguments.out]
expect = { fill = -0.0 }
[[link]]
source = "one.cl"
[[link]]
source = "two.cl"
headers.h = "h"
`;

test("a file means the same once it is rewritten, however it was saved", () => {
  const example = readFileSync(
    join(import.meta.dirname, "../../../examples/resample.toml"),
    "utf8",
  );
  for (const text of [EVERY_FORM, example]) {
    const rewritten = writeTable(read(`\ufeff${text.replaceAll("\n", "\r\n")}`));
    assert.deepEqual(getStaticTOMLValue(parseTOML(rewritten)), getStaticTOMLValue(parseTOML(text)));
  }
  assert.match(writeTable(read(EVERY_FORM)), /long = 18446744073709551615\nbits = 0x7fc00001\n/);
});

test("arguments follow parameters that are moved, renamed, added and removed", () => {
  const launch = read("global = [4, 2]\narguments = { a = 1, b = 2, data = { count = 3 } }");
  const traits = { typeName: "int", width: 1, isFloat: false, isReadOnly: false };
  const argumentsFor = (...names: string[]) => {
    const parameters = names.map((name): Parameter => ({ name, kind: "value", ...traits }));
    return writeValue(fitted(launch, { name: "k", parameters }).get("arguments") ?? "");
  };
  assert.equal(argumentsFor("b", "a"), "{ b = 2, a = 1 }");
  assert.equal(argumentsFor("b", "c"), "{ b = 2, c = 1 }");
  assert.equal(argumentsFor("n", "a", "b"), "{ n = 4, a = 1, b = 2 }");
  assert.equal(argumentsFor("x", "y", "n"), "{ x = 1, y = 2, n = 4 }");
  assert.equal(argumentsFor("b"), "{ b = 2 }");
  assert.equal(argumentsFor("data", "a", "b"), "{ data = 4, a = 1, b = 2 }");
});

test("fields take numbers as people type them, and nothing else", () => {
  const typed = [
    "-.5",
    "2.f",
    "007",
    "1e-3f",
    "0xff",
    "inf",
    "1,5",
    "1 2",
    "1\nx = 2",
    "2001-01-01",
    "",
  ];
  const numbers = ["-0.5", "2.0", "7", "1e-3", "0xff", "inf"];
  assert.deepEqual(typed.map(NUMBER.read), [...numbers, ...Array<undefined>(5).fill(undefined)]);
  assert.equal(LIST.read("[1, 2 .5,]"), "[1, 2, 0.5]");
  assert.deepEqual(["16x8", "64", "1 2 3 4", "-1"].map(SIZES.read), [
    "[16, 8]",
    "64",
    undefined,
    undefined,
  ]);
});
