// Puts the whole site into one HTML file, which therefore needs no server and loads nothing else.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";

import { buildSync } from "esbuild";

import type { Payload } from "../web/main.tsx";
import { readCatalog } from "./catalog.ts";
import { PLAYGROUND } from "./module.ts";

export function siteText(module: Buffer<ArrayBuffer>, folders: (string | null)[]): string {
  const payload: Payload = {
    catalog: readCatalog(new WebAssembly.Module(module), folders),
    workerScript: bundled("engine/worker.ts"),
    module: gzipSync(module, { level: 9 }).toString("base64"),
  };
  // With no `<` in it, no text of a teacher's can end the element. esbuild sees to that in scripts.
  const json = JSON.stringify(payload).replaceAll("<", "\\u003c");
  const scripts = [
    `<script id="payload" type="application/json">${json}</script>`,
    `<script type="module">${bundled("main.tsx")}</script>`,
  ];
  return readFileSync(join(PLAYGROUND, "web/index.html"), "utf8")
    .replace("<!-- style -->", () => `<style>${bundled("style/index.css")}</style>`)
    .replace("<!-- scripts -->", () => scripts.join("\n"));
}

function bundled(entry: string): string {
  const { outputFiles } = buildSync({
    entryPoints: [join(PLAYGROUND, "web", entry)],
    bundle: true,
    minify: true,
    write: false,
    target: "es2022",
  });
  return outputFiles.map(({ text }) => text).join("");
}
