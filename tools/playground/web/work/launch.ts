// Keeps a launch file in step with a kernel whose name and parameters are being edited.

import type { Parameter, Signature } from "../engine/protocol.ts";
import { asTable, changed, itemsOf, quoted, type Table, tableOf, unquoted } from "./toml.ts";
import { type Value, writeValue } from "./toml.ts";

/** The path of the launch's source, as a key of its folder's files. */
export function sourceOf(launch: Table | undefined): string {
  return unquoted(launch?.get("source"))?.replace(/^(\.\/)+/, "") ?? "";
}

/** Builds what `launch` builds, and can be read whatever its sizes and arguments are. */
export function buildOnly(launch: Table): Table {
  const keys = ["version", "source", "options", "headers", "constants", "link", "device"];
  return new Map([...[...launch].filter(([key]) => keys.includes(key)), ["global", "1"]]);
}

/** The one that it names, or else the first that is not `taken` by another launch. */
export function kernelOf(
  launch: Table,
  kernels: Signature[],
  taken: (string | undefined)[] = [],
): Signature | undefined {
  const named = kernels.find(({ name }) => name === unquoted(launch.get("kernel")));
  return named ?? kernels.find(({ name }) => !taken.includes(name)) ?? kernels[0];
}

/**
 * Gives the launch exactly one argument for each parameter. A parameter with a new name takes the
 * first argument of its sort that has lost its own, or else gets a default. A launch that fits
 * already is returned as it is.
 */
export function fitted(launch: Table, kernel: Signature): Table {
  const given = asTable(launch.get("arguments"));
  const names = kernel.parameters.map(({ name }) => name);
  const orphans = [...given].flatMap(([name, value]) => (names.includes(name) ? [] : [value]));
  const argument = (parameter: Parameter): Value => {
    const own = given.get(parameter.name);
    if (own !== undefined && !(isScalar(parameter) && sortOf(own) === "buffer")) return own;
    const orphan = orphans.findIndex((value) => sortOf(value) === parameter.kind);
    const [inherited] = orphan < 0 ? [] : orphans.splice(orphan, 1);
    return inherited ?? defaultArgument(kernel, parameter, launch);
  };
  const args = new Map(kernel.parameters.map((it) => [it.name, argument(it)]));
  const isNamed = (unquoted(launch.get("kernel")) ?? kernel.name) === kernel.name;
  const isSame = args.size === given.size && names.every((it) => args.get(it) === given.get(it));
  if (isNamed && isSame) return launch;
  return changed(launch, { kernel: quoted(kernel.name), arguments: args });
}

/**
 * What to save of `edited`, which was made from `saved` once that was fitted. The arguments that
 * nobody has set are left out, so that they go on following the sizes and their parameters' types.
 */
export function withoutDefaults(edited: Table, saved: Table, kernel: Signature): Table {
  const given = asTable(saved.get("arguments"));
  const isSet = ([name, value]: [string, Value]) => {
    const parameter = kernel.parameters.find((it) => it.name === name);
    if (!parameter || given.has(name)) return true;
    return writeValue(value) !== writeValue(defaultArgument(kernel, parameter, saved));
  };
  const kept = [...asTable(edited.get("arguments"))].filter(isSet);
  return changed(edited, { arguments: new Map(kept) });
}

function isScalar({ kind, width }: Parameter): boolean {
  return kind === "value" && width === 1;
}

/** What an argument was most likely written for. Local memory looks like a buffer. */
function sortOf(argument: Value): Parameter["kind"] {
  if (!(argument instanceof Map) || argument.has("type")) return "value";
  return argument.has("extent") ? "image" : "buffer";
}

/** How many work-items a `global` or `local` size stands for. */
export function itemCount(size: Value | undefined): number | undefined {
  const count = itemsOf(size).reduce((product, it) => product * Number(it.replaceAll("_", "")), 1);
  return size !== undefined && Number.isSafeInteger(count) && count > 0 ? count : undefined;
}

function isLength(parameter: Parameter): boolean {
  return isScalar(parameter) && !parameter.isFloat && !parameter.typeName.endsWith("char");
}

function defaultArgument({ parameters }: Signature, parameter: Parameter, launch: Table): Value {
  const count = String(itemCount(launch.get("global")) ?? 1);
  switch (parameter.kind) {
    case "value": {
      if (parameter.width > 1) return `[${Array<number>(parameter.width).fill(1).join(", ")}]`;
      if (!isLength(parameter)) return "1";
      // Whole numbers are most often the length of the data, or its width and then its height.
      const sizes = itemsOf(launch.get("global"));
      return sizes[parameters.filter(isLength).indexOf(parameter)] ?? sizes[0] ?? count;
    }
    case "buffer":
      return parameter.isReadOnly
        ? tableOf({ random: "[0, 100]", seed: String(parameters.indexOf(parameter) + 1), count })
        : tableOf({ count });
    case "local":
      return tableOf({ count: String(itemCount(launch.get("local")) ?? count) });
    case "image":
      return tableOf({ extent: "[8, 8]", channels: '"rgba"', channel_type: '"float"', fill: "1" });
    case "sampler":
      return tableOf({ addressing: '"clamp_to_edge"' });
  }
}
