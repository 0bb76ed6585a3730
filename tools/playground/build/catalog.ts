// Gathers the lessons and the exercises. The module reads them, with the code that the command uses.

import { isUtf8 } from "node:buffer";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { basename, join } from "node:path";

import { askInstance } from "../web/engine/instance.ts";
import type { Catalog, Content, Folder } from "../web/engine/protocol.ts";

/** A folder of `null` stands for the course that refcl ships. */
export function readCatalog(module: WebAssembly.Module, folders: (string | null)[]): Catalog {
  const instance = new WebAssembly.Instance(module);
  const courses = folders.map((path) => {
    const reply = askInstance(instance, "catalog", {
      folder: path === null ? null : readFolder(path),
    });
    if ("answer" in reply) return reply.answer;
    throw new Error(
      `in ${path ?? "the course"}: ${"crash" in reply ? reply.crash : reply.refusal}`,
    );
  });
  return {
    lessons: withOwnNames(courses.flatMap(({ lessons }) => lessons)),
    exercises: withOwnNames(courses.flatMap(({ exercises }) => exercises)),
  };
}

/** Addresses and saved work go by name. */
function withOwnNames<T extends Folder>(all: T[]): T[] {
  const twin = all.find((it) => all.find(({ name }) => name === it.name) !== it);
  if (!twin) return all;
  throw new Error(
    `two folders are called '${twin.name}'; rename one, or leave ours out with --only`,
  );
}

export function readFolder(folder: string): Folder {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
    throw new Error(`there is no folder ${folder}`);
  }
  return { name: basename(folder), files: Object.fromEntries(filesIn(folder, "")) };
}

/** Leaves out hidden files, and pages, which runs leave behind. */
function filesIn(folder: string, prefix: string): [string, Content][] {
  const names = readdirSync(folder).filter((it) => !it.startsWith(".") && !it.endsWith(".html"));
  return names.flatMap((name): [string, Content][] => {
    const path = join(folder, name);
    if (statSync(path).isDirectory()) return filesIn(path, `${prefix}${name}/`);
    const bytes = readFileSync(path);
    return [
      [prefix + name, isUtf8(bytes) ? bytes.toString() : { base64: bytes.toString("base64") }],
    ];
  });
}
