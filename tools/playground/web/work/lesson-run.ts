// Runs a lesson or the scratchpad: builds each source, fits the launches to it, and runs them.

import type { Engine } from "../engine/engine.ts";
import type { Answers, Run } from "../engine/protocol.ts";
import type { LessonItem, Texts } from "./items.ts";
import { buildOnly, fitted, kernelOf } from "./launch.ts";
import { readTable, unquoted, writeTable } from "./toml.ts";

/** What building told of each launch, in their order. */
export type Inspections = (Answers["inspect"] | undefined)[];

export async function inspectLaunches(
  engine: Engine,
  lesson: LessonItem,
  texts: Texts,
  signal: AbortSignal,
): Promise<Inspections> {
  const inspections: Inspections = [];
  const byBuild = new Map<string, Answers["inspect"]>();
  for (const { file } of lesson.launches) {
    const launch = readTable(texts[file] ?? "");
    const build = launch && writeTable(buildOnly(launch));
    if (build !== undefined && !byBuild.has(build)) {
      const files = { ...lesson.files, ...texts, [file]: build };
      byBuild.set(build, await engine.ask("inspect", { files, launch: file }, signal));
    }
    inspections.push(build === undefined ? undefined : byBuild.get(build));
  }
  return inspections;
}

/**
 * Fitting is never saved by itself, so a parameter that is deleted and typed again gets its
 * argument back.
 */
export function withFittedLaunches(lesson: LessonItem, texts: Texts, found: Inspections): Texts {
  const launches = lesson.launches.map(({ file }) => readTable(texts[file] ?? ""));
  const taken = launches.map((launch) => unquoted(launch?.get("kernel")));
  const result = { ...texts };
  lesson.launches.forEach(({ file }, index) => {
    const launch = launches[index];
    const kernel = launch && kernelOf(launch, found[index]?.kernels ?? [], taken);
    const fit = kernel && fitted(launch, kernel);
    if (fit && fit !== launch) result[file] = writeTable(fit);
  });
  return result;
}

export function runLaunches(
  engine: Engine,
  lesson: LessonItem,
  texts: Texts,
  stepLimit: number | null,
  signal: AbortSignal,
): Promise<Run> {
  const launches = lesson.launches.map(({ file }) => file);
  return engine.ask("run", { files: { ...lesson.files, ...texts }, launches, stepLimit }, signal);
}
