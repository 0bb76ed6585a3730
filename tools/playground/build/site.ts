// Puts the whole site into one HTML file, which therefore needs no server and loads nothing else.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";

import { buildSync } from "esbuild";

import type { Payload } from "../web/main.tsx";
import { readCatalog } from "./catalog.ts";
import { PLAYGROUND } from "./module.ts";

export function siteText(module: Buffer<ArrayBuffer>, folders: (string | null)[]): string {
  const main = bundled("main.tsx");
  const payload: Payload = {
    catalog: readCatalog(new WebAssembly.Module(module), folders),
    workerScript: bundled("engine/worker.ts").text,
    module: gzipSync(module, { level: 9 }).toString("base64"),
  };
  // With no `<` in it, no text of a teacher's can end the element. esbuild sees to that in scripts.
  const json = JSON.stringify(payload).replaceAll("<", "\\u003c");
  const scripts = [
    `<script id="payload" type="application/json">${json}</script>`,
    `<script type="module">${main.text}</script>`,
    `<script id="licences" type="text/plain">\n${licencesOf(main.inputs)}</script>`,
  ];
  return readFileSync(join(PLAYGROUND, "web/index.html"), "utf8")
    .replace("<!-- style -->", () => `<style>${bundled("style/index.css").text}</style>`)
    .replace("<!-- scripts -->", () => scripts.join("\n"));
}

function bundled(entry: string): { text: string; inputs: string[] } {
  const { outputFiles, metafile } = buildSync({
    absWorkingDir: PLAYGROUND,
    entryPoints: [`web/${entry}`],
    bundle: true,
    minify: true,
    write: false,
    metafile: true,
    target: "es2022",
  });
  return { text: outputFiles.map((it) => it.text).join(""), inputs: Object.keys(metafile.inputs) };
}

/** The packages ask that their notices go with every copy. */
function licencesOf(inputs: string[]): string {
  const packages = inputs.flatMap((it) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(it) ?? []);
  const notices = [...new Set(packages)].map((folder) => {
    const files = readdirSync(join(PLAYGROUND, folder)).filter((it) => /^licen[cs]e/i.test(it));
    const texts = files.map((it) => readFileSync(join(PLAYGROUND, folder, it), "utf8"));
    return [folder.split("node_modules/").at(-1), ...texts].join("\n\n");
  });
  return notices.join("\n");
}
