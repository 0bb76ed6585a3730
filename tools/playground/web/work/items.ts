// What can be opened: the lessons, the exercises and the scratchpad.

import type { Catalog, Exercise, Lesson } from "../engine/protocol.ts";
import { sourceOf } from "./launch.ts";
import { readTable } from "./toml.ts";

/** The files that a student can change, by their paths. */
export type Texts = Record<string, string>;

/** `id` is its address after the `#`, and `original` is where work on it starts. */
export type Item = { id: string; original: Texts } & (
  ({ kind: "lesson" | "scratchpad" } & Lesson) | ({ kind: "exercise" } & Exercise)
);
export type LessonItem = Extract<Item, Lesson>;
export type ExerciseItem = Extract<Item, Exercise>;

export const SCRATCH_SOURCE = "kernel.cl";
export const SCRATCH_LAUNCH = "launch.toml";

const SCRATCH_FILES = {
  [SCRATCH_SOURCE]: `// Each work-item adds one pair of numbers.
kernel void add(global const float *a,
                global const float *b,
                global float *sum) {
    int i = get_global_id(0);
    sum[i] = a[i] + b[i];
}
`,
  [SCRATCH_LAUNCH]: `version = 2
source = "${SCRATCH_SOURCE}"
kernel = "add"
global = 128
local = 64
`,
};

export const SCRATCHPAD: LessonItem = {
  kind: "scratchpad",
  id: "scratchpad",
  name: "scratchpad",
  title: "Scratchpad",
  text: `Scratchpad

Write any OpenCL C kernel. It runs as you type, and the form under it follows its parameters. An argument that you have not set follows the sizes too.`,
  files: SCRATCH_FILES,
  original: SCRATCH_FILES,
  launches: [{ name: "launch", file: SCRATCH_LAUNCH }],
};

/** What an answer is called, in messages and as a download. */
export function answerFile({ name }: Exercise): string {
  return `${name}.cl`;
}

/** As the editor would have it. */
function plain(text: string): string {
  return text.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n");
}

function lessonItem(lesson: Lesson): Item {
  const original: Texts = {};
  const take = (path: string) => {
    const content = lesson.files[path];
    if (typeof content === "string") original[path] = plain(content);
    return original[path] ?? "";
  };
  for (const { file } of lesson.launches) take(sourceOf(readTable(take(file))));
  return { ...lesson, kind: "lesson", id: `lesson/${lesson.name}`, original };
}

function exerciseItem(exercise: Exercise): Item {
  const original = { [answerFile(exercise)]: plain(exercise.starter) };
  return { ...exercise, kind: "exercise", id: `exercise/${exercise.name}`, original };
}

export function itemsIn({ lessons, exercises }: Catalog): Item[] {
  return [...lessons.map(lessonItem), ...exercises.map(exerciseItem), SCRATCHPAD];
}

/** `original`, with what `changes` has for the same paths. */
export function overlaid(original: Texts, changes: Texts): Texts {
  const entries = Object.entries(original);
  return Object.fromEntries(entries.map(([path, text]) => [path, plain(changes[path] ?? text)]));
}
