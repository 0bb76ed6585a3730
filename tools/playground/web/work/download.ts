// Saves work on the student's disk.

import { strToU8, zipSync } from "fflate";

import type { Content, Contents } from "../engine/protocol.ts";
import { fromBase64 } from "./base64.ts";

function bytesOf(content: Content): Uint8Array<ArrayBuffer> {
  return typeof content === "string" ? strToU8(content) : fromBase64(content.base64);
}

export function downloadFile(name: string, bytes: BlobPart): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  link.download = name;
  link.click();
  // The browser may ask where to save it first.
  setTimeout(() => URL.revokeObjectURL(link.href), 600_000);
}

/** As `NAME.zip`, which unpacks to the folder `NAME`. */
export function downloadFolder(name: string, files: Contents): void {
  const entries = Object.entries(files).map(
    ([path, it]) => [`${name}/${path}`, bytesOf(it)] as const,
  );
  downloadFile(`${name}.zip`, zipSync(Object.fromEntries(entries)));
}
