// Keeps a launch file in step with a kernel whose name and parameters are being edited.

import type { Parameter, Signature } from "../engine/protocol.ts";
import { asTable, changed, itemsOf, quoted, type Table, tableOf, unquoted } from "./toml.ts";
import type { Value } from "./toml.ts";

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
  const argument = (parameter: Parameter, place: number): Value => {
    const own = given.get(parameter.name);
    if (own !== undefined && !(isScalar(parameter) && sortOf(own) === "buffer")) return own;
    const orphan = orphans.findIndex((value) => sortOf(value) === parameter.kind);
    const [inherited] = orphan < 0 ? [] : orphans.splice(orphan, 1);
    return inherited ?? defaultArgument(parameter, place, launch);
  };
  const args = new Map(kernel.parameters.map((it, place) => [it.name, argument(it, place)]));
  const isNamed = (unquoted(launch.get("kernel")) ?? kernel.name) === kernel.name;
  const isSame = args.size === given.size && names.every((it) => args.get(it) === given.get(it));
  if (isNamed && isSame) return launch;
  return changed(launch, { kernel: quoted(kernel.name), arguments: args });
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

function defaultArgument(parameter: Parameter, place: number, launch: Table): Value {
  const count = String(itemCount(launch.get("global")) ?? 1);
  switch (parameter.kind) {
    case "value": {
      if (parameter.width > 1) return `[${Array<number>(parameter.width).fill(1).join(", ")}]`;
      // A whole number is most often the length of the data.
      return parameter.isFloat || parameter.typeName.endsWith("char") ? "1" : count;
    }
    case "buffer":
      return parameter.isReadOnly
        ? tableOf({ random: "[0, 100]", seed: String(place + 1), count })
        : tableOf({ count });
    case "local":
      return tableOf({ count: String(itemCount(launch.get("local")) ?? count) });
    case "image":
      return tableOf({ extent: "[8, 8]", channels: '"rgba"', channel_type: '"float"', fill: "1" });
    case "sampler":
      return tableOf({ addressing: '"clamp_to_edge"' });
  }
}
