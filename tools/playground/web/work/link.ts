// Links that carry work: `#link/VERSION/DATA`, where the data is JSON, zlib and URL-safe Base64.
//
// What follows `#` is never sent to a server. Anybody can write a link, so its size is bounded, its
// shape is checked, and no file takes its name from it.

import { strFromU8, strToU8, unzlibSync, zlibSync } from "fflate";
import * as v from "valibot";

import { fromBase64, toBase64 } from "./base64.ts";
import { type Item, overlaid, SCRATCH_LAUNCH, SCRATCH_SOURCE, SCRATCHPAD } from "./items.ts";
import type { Texts } from "./items.ts";
import { changed, quoted, readTable, writeTable } from "./toml.ts";

export const LINK_PREFIX = "link/";
const VERSION = "1";
const MAX_DATA_CHARACTERS = 100_000;
const MAX_JSON_BYTES = 1 << 20;

const Carried = v.object({ item: v.string(), files: v.record(v.string(), v.string()) });

export interface Shared {
  item: Item;
  texts: Texts;
  /** Whether it was made for a lesson or an exercise that this site lacks. */
  isStray: boolean;
}

/** What follows the `#`, unless the work is too long for a link. */
export function writeLink(item: Item, files: Texts): string | undefined {
  const json = strToU8(JSON.stringify({ item: item.id, files }));
  const base64 = toBase64(zlibSync(json, { level: 9 }));
  const data = base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  const fits = json.length <= MAX_JSON_BYTES && data.length <= MAX_DATA_CHARACTERS;
  return fits ? `${LINK_PREFIX}${VERSION}/${data}` : undefined;
}

/** Gives the reason if it cannot be read. */
export function readLink(address: string, items: Item[]): Shared | string {
  const [, version = "", data = ""] = address.split("/");
  if (/^\d+$/.test(version) && version !== VERSION) {
    return `This link has version ${version}, and this playground reads only version ${VERSION}.`;
  }
  const carried = unpacked(data);
  if (!carried) return "This link is damaged. Part of it may have been lost when it was copied.";
  const item = items.find(({ id }) => id === carried.item);
  if (item) return { item, texts: overlaid(item.original, carried.files), isStray: false };
  return { item: SCRATCHPAD, texts: forScratchpad(carried.files), isStray: true };
}

function unpacked(data: string): v.InferOutput<typeof Carried> | undefined {
  if (data.length > MAX_DATA_CHARACTERS) return undefined;
  try {
    const packed = fromBase64(data.replaceAll("-", "+").replaceAll("_", "/"));
    const json = unzlibSync(packed, { out: new Uint8Array(MAX_JSON_BYTES) });
    return v.parse(Carried, JSON.parse(strFromU8(json)));
  } catch {
    return undefined;
  }
}

/** Takes the first source, and the first launch file if there is one. */
function forScratchpad(files: Texts): Texts {
  const first = (isLaunch: boolean) =>
    Object.entries(files).find(([path]) => path.endsWith(".toml") === isLaunch)?.[1];
  const launch = readTable(first(true) ?? "");
  const texts: Texts = { [SCRATCH_SOURCE]: first(false) ?? "" };
  if (launch?.size) {
    texts[SCRATCH_LAUNCH] = writeTable(changed(launch, { source: quoted(SCRATCH_SOURCE) }));
  }
  return overlaid(SCRATCHPAD.original, texts);
}
