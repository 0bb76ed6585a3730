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
 * Gives the launch exactly one argument for each parameter. A renamed parameter keeps its
 * argument, and a new one gets a default. A launch that fits already is returned as it is.
 */
export function fitted(launch: Table, kernel: Signature): Table {
  const given = asTable(launch.get("arguments"));
  const names = kernel.parameters.map(({ name }) => name);
  const isNamed = (unquoted(launch.get("kernel")) ?? kernel.name) === kernel.name;
  if (isNamed && given.size === names.length && names.every((it) => given.has(it))) return launch;

  const newNames = names.filter((name) => !given.has(name));
  const orphans = [...given].filter(([name]) => !names.includes(name));
  const inherited = (name: string) =>
    orphans.length === newNames.length ? orphans[newNames.indexOf(name)]?.[1] : undefined;
  const argument = (parameter: Parameter, place: number): [string, Value] => {
    const kept = given.get(parameter.name) ?? inherited(parameter.name);
    return [parameter.name, kept ?? defaultArgument(parameter, place, launch)];
  };
  const args = new Map(kernel.parameters.map(argument));
  return changed(launch, { kernel: quoted(kernel.name), arguments: args });
}

/** How many work-items a `global` or `local` size stands for. */
export function itemCount(size: Value | undefined): number | undefined {
  const count = itemsOf(size).reduce((product, it) => product * Number(it.replaceAll("_", "")), 1);
  return size !== undefined && Number.isSafeInteger(count) && count > 0 ? count : undefined;
}

export function defaultArgument(parameter: Parameter, place: number, launch: Table): Value {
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
