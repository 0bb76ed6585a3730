// The numbers that a buffer starts with, or must end with: the data keys of a launch file.

import { changed, itemsOf, type Table, unquoted, type Value } from "../work/toml.ts";
import { Field, LIST, Menu, NUMBER, WHOLE } from "./field.tsx";

const NAMES = {
  fill: "one number",
  range: "a range",
  random: "random",
  values: "a list",
  file: "a file",
};
type Key = keyof typeof NAMES;
const KEYS = Object.keys(NAMES) as Key[];

/** A list or a path may stand for a table with that alone. */
export function asData(value: Value | undefined): Table {
  if (value instanceof Map) return value;
  if (typeof value !== "string") return new Map();
  return new Map([[unquoted(value) === undefined ? "values" : "file", value]]);
}

/** How many numbers the data has, if it says so. */
export function lengthOf(data: Table): number | undefined {
  const [start, stop, step = 1] = itemsOf(data.get("range")).map(Number);
  if (start !== undefined && stop !== undefined)
    return Math.ceil((stop - start) / step) || undefined;
  return itemsOf(data.get("values")).flatMap(itemsOf).length || undefined;
}

interface Props {
  label: string;
  /** What it means to have no data. */
  none: string;
  data: Table;
  /** How many numbers new data should have. */
  length: number;
  /** `isNewKind` tells a choice in the menu from typing. */
  onEdit: (data: Table, isNewKind: boolean) => void;
}

export function DataFields({ label, none, data, length, onEdit }: Props) {
  const key = KEYS.find((it) => data.has(it)) ?? "none";
  const set = (name: string) => (value: Value | undefined) =>
    onEdit(changed(data, { [name]: value }), false);
  const choose = (chosen: Key | "none") => {
    const cleared = Object.fromEntries([...KEYS, "seed"].map((it) => [it, undefined]));
    onEdit(changed(data, { ...cleared, ...startingData(chosen, length) }), true);
  };
  const part = (name: string, index: number, fallback?: string) => {
    const parts = itemsOf(data.get(key));
    const edit = (value: Value | undefined) => {
      parts[index] = typeof value === "string" ? value : (fallback ?? "0");
      set(key)(`[${parts.join(", ")}]`);
    };
    return (
      <Field
        label={name}
        syntax={NUMBER}
        value={parts[index]}
        placeholder={fallback}
        onEdit={edit}
      />
    );
  };
  const offered = KEYS.filter((it) => it !== "file" || key === "file");
  const choices = offered.map((it): [Key, string] => [it, NAMES[it]]);
  return (
    <>
      <Menu label={label} choices={[["none", none], ...choices]} chosen={key} choose={choose} />
      {key === "fill" && (
        <Field label="Number" syntax={NUMBER} value={data.get(key)} onEdit={set(key)} />
      )}
      {(key === "range" || key === "random") && [part("From", 0), part("Until", 1)]}
      {key === "range" && part("Step", 2, "1")}
      {key === "random" && (
        <Field label="Seed" syntax={WHOLE} value={data.get("seed")} onEdit={set("seed")} />
      )}
      {key === "values" && (
        <Field label="Numbers" syntax={LIST} value={data.get(key)} onEdit={set(key)} isWide />
      )}
      {key === "file" && <code>{unquoted(data.get(key))}</code>}
    </>
  );
}

/** A longer list is no use in a form. */
const MAX_LISTED = 1024;

function startingData(key: Key | "none", length: number): Record<string, string> {
  switch (key) {
    case "fill":
      return { fill: "1" };
    case "range":
      return { range: `[0, ${length}]` };
    case "random":
      return { random: "[0, 100]", seed: "1" };
    case "values":
      return { values: `[${Array<number>(Math.min(length, MAX_LISTED)).fill(0).join(", ")}]` };
    default:
      return {};
  }
}
