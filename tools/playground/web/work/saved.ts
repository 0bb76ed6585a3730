// Keeps work in the browser's local storage, under the address at which it was done.
//
// A link is an address of its own, so neither opening nor editing one touches any other work. The
// format's version is part of each key, so no version can overwrite what another has saved.

import * as v from "valibot";

const KEY_PREFIX = "refcl-playground/1/";

const Saved = v.object({
  /** Only those that were changed, so that a teacher's corrections to the others show. */
  files: v.record(v.string(), v.string()),
  /** Whether any answer has passed. */
  hasPassed: v.boolean(),
});
export type Saved = v.InferOutput<typeof Saved>;

/** What the browser refused to store, which then lasts as long as the tab. */
const unstored = new Map<string, Saved>();

export function load(address: string): Saved {
  try {
    const stored = () => localStorage.getItem(KEY_PREFIX + address) ?? "";
    return unstored.get(address) ?? v.parse(Saved, JSON.parse(stored()));
  } catch {
    return { files: {}, hasPassed: false };
  }
}

export function save(address: string, saved: Saved): void {
  try {
    if (isBlank(saved)) localStorage.removeItem(KEY_PREFIX + address);
    else localStorage.setItem(KEY_PREFIX + address, JSON.stringify(saved));
    unstored.delete(address);
  } catch {
    unstored.set(address, saved);
  }
}

export function isStored(address: string): boolean {
  return !unstored.has(address);
}

export function isBlank({ files, hasPassed }: Saved): boolean {
  return !hasPassed && Object.keys(files).length === 0;
}

export function savedAddresses(): string[] {
  try {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(KEY_PREFIX));
    return keys.map((key) => key.slice(KEY_PREFIX.length)).sort();
  } catch {
    return [];
  }
}
