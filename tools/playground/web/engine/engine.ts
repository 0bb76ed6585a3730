// Runs requests one at a time in a worker.
//
// WebAssembly cannot be interrupted, so a request is stopped by ending its worker. The next one
// starts another from the module and the script that are kept here, with no network.

import type { Answers, Ask, Reply, Requests } from "./protocol.ts";
import type { Order } from "./worker.ts";

/** A request that is no longer wanted may run on for this long, since a new worker costs as much. */
const GRACE_MS = 50;

/** The module ended with a trap, or the browser ended the worker. */
export class Crash extends Error {}

export class Engine {
  readonly #module: Promise<WebAssembly.Module>;
  readonly #scriptUrl: string;
  #worker: Worker | undefined;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(module: Promise<WebAssembly.Module>, script: string) {
    this.#module = module;
    this.#scriptUrl = URL.createObjectURL(new Blob([script], { type: "text/javascript" }));
  }

  /** Throws a refusal, a crash, or the reason of `signal`. */
  async ask<A extends Ask>(ask: A, request: Requests[A], signal: AbortSignal): Promise<Answers[A]> {
    const turn = this.#queue.then(async () => {
      const order = { module: await this.#module, ask, request };
      signal.throwIfAborted();
      return this.#send<A>(order, signal);
    });
    this.#queue = turn.catch(() => undefined);
    const reply = await turn;
    signal.throwIfAborted();
    if ("crash" in reply) throw new Crash(reply.crash);
    if ("refusal" in reply) throw new Error(reply.refusal);
    return reply.answer;
  }

  async #send<A extends Ask>(order: Order, signal: AbortSignal): Promise<Reply<A>> {
    const worker = (this.#worker ??= new Worker(this.#scriptUrl));
    const listening = new AbortController();
    const reply = await new Promise<Reply<A>>((resolve) => {
      worker.onmessage = ({ data }: MessageEvent<Reply<A>>) => resolve(data);
      worker.onerror = ({ message }) => resolve({ crash: message || "the worker did not start" });
      worker.onmessageerror = () => resolve({ crash: "the worker's reply could not be read" });
      const giveUp = () => setTimeout(resolve, GRACE_MS, { crash: "it was stopped" });
      signal.addEventListener("abort", giveUp, { signal: listening.signal });
      worker.postMessage(order);
    });
    listening.abort();
    if ("crash" in reply) {
      worker.terminate();
      this.#worker = undefined;
    }
    return reply;
  }
}
