// The worker's script. It answers each request with the compiled module that comes with it.

import { askInstance } from "./instance.ts";
import type { Ask, Requests } from "./protocol.ts";

export interface Order {
  module: WebAssembly.Module;
  ask: Ask;
  request: Requests[Ask];
}

let instance: WebAssembly.Instance | undefined;

self.onmessage = ({ data }: MessageEvent<Order>) => {
  instance ??= new WebAssembly.Instance(data.module);
  self.postMessage(askInstance(instance, data.ask, data.request));
};
