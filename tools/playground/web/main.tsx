// Starts the playground from what the build has put into the page.

import { render } from "preact";

import { Engine } from "./engine/engine.ts";
import type { Catalog } from "./engine/protocol.ts";
import { App } from "./views/app.tsx";
import { fromBase64 } from "./work/base64.ts";
import { itemsIn } from "./work/items.ts";

export interface Payload {
  catalog: Catalog;
  workerScript: string;
  /** Compressed by gzip, in Base64. */
  module: string;
}

async function compile(packed: string): Promise<WebAssembly.Module> {
  const stream = new Blob([fromBase64(packed)]).stream();
  const unpacked = new Response(stream.pipeThrough(new DecompressionStream("gzip")));
  return WebAssembly.compile(await unpacked.arrayBuffer());
}

const payload = JSON.parse(document.getElementById("payload")?.textContent ?? "") as Payload;
const engine = new Engine(compile(payload.module), payload.workerScript);
document.body.replaceChildren();
render(<App engine={engine} items={itemsIn(payload.catalog)} />, document.body);
