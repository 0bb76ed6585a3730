// A launch file as nested tables, for the form to change.
//
// Every other value stays the text that was written. JavaScript's numbers would lose the last digits
// of a long, and that a hexadecimal number gives a float's bits.

import { type AST, parseTOML } from "toml-eslint-parser";

/** Tables are never changed once they are read. */
export type Table = Map<string, Value>;
export type Value = string | Table | Table[];

/** Gives nothing if it is not TOML. */
export function readTable(file: string): Table | undefined {
  const text = file.replace(/^\ufeff/, "");
  let items: (AST.TOMLKeyValue | AST.TOMLTable)[];
  try {
    items = parseTOML(text).body[0].body;
  } catch {
    return undefined;
  }
  const add = (table: Table, { key, value }: AST.TOMLKeyValue) => {
    const path = key.keys.map((part) => (part.type === "TOMLBare" ? part.name : part.value));
    if (value.type === "TOMLInlineTable") {
      const inner = tableAt(table, path);
      for (const pair of value.body) add(inner, pair);
    } else {
      tableAt(table, path.slice(0, -1)).set(path.at(-1) ?? "", text.slice(...value.range));
    }
  };
  const root: Table = new Map();
  for (const item of items) {
    const table = item.type === "TOMLTable" ? tableAt(root, item.resolvedKey) : root;
    for (const pair of item.type === "TOMLTable" ? item.body : [item]) add(table, pair);
  }
  return root;
}

/** Makes what is missing on the way. A number in `path` is a place in a list of tables. */
function tableAt(table: Table, path: (string | number)[]): Table {
  const [key, index] = path;
  if (key === undefined) return table;
  const known = table.get(String(key));
  if (typeof index === "number") {
    const list = Array.isArray(known) ? known : [];
    table.set(String(key), list);
    return tableAt((list[index] ??= new Map<string, Value>()), path.slice(2));
  }
  const inner = asTable(known);
  table.set(String(key), inner);
  return tableAt(inner, path.slice(1));
}

/** Gives nothing unless the text is exactly one value. */
export function readValue(text: string): Value | undefined {
  const table = readTable(`value = ${text}`);
  return table?.size === 1 ? table.get("value") : undefined;
}

export function writeTable(table: Table): string {
  const lines = (entries: Iterable<[string, Value]>) =>
    [...entries].map((entry) => `${writePair(entry)}\n`).join("");
  const sections = [...table].map(([key, value]) =>
    value instanceof Map ? `\n[${writeKey(key)}]\n${lines(value)}` : "",
  );
  return lines([...table].filter(([, value]) => !(value instanceof Map))) + sections.join("");
}

export function writeValue(value: Value): string {
  if (typeof value === "string") return value;
  if (Array.isArray(value)) return `[${value.map(writeValue).join(", ")}]`;
  return `{ ${[...value].map(writePair).join(", ")} }`;
}

function writePair([key, value]: [string, Value]): string {
  return `${writeKey(key)} = ${writeValue(value)}`;
}

function writeKey(key: string): string {
  return /^[\w-]+$/.test(key) ? key : quoted(key);
}

export function quoted(text: string): string {
  return JSON.stringify(text);
}

function parsed(value: Value | undefined): AST.TOMLContentNode | undefined {
  const item = typeof value === "string" && parseTOML(`v = ${value}`).body[0].body[0];
  return item && item.type === "TOMLKeyValue" ? item.value : undefined;
}

/** What a quoted value says. */
export function unquoted(value: Value | undefined): string | undefined {
  const node = parsed(value);
  return node?.type === "TOMLValue" && node.kind === "string" ? node.value : undefined;
}

/** The text of each item of a list, or of the one value. */
export function itemsOf(value: Value | undefined): string[] {
  if (typeof value !== "string") return [];
  const node = parsed(value);
  if (node?.type !== "TOMLArray") return [value];
  return node.elements.map(({ range }) => `v = ${value}`.slice(...range));
}

export function asTable(value: Value | undefined): Table {
  return value instanceof Map ? value : new Map<string, Value>();
}

/** A copy, in which keys keep their places. `undefined` removes one. */
export function changed(table: Table, changes: Record<string, Value | undefined>): Table {
  const copy = new Map(table);
  for (const [key, value] of Object.entries(changes)) {
    if (value === undefined) copy.delete(key);
    else copy.set(key, value);
  }
  return copy;
}

export function tableOf(values: Record<string, Value | undefined>): Table {
  return changed(new Map(), values);
}
