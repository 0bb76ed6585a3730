// Calls the WebAssembly module, in the way that src/mailbox.rs describes.

import type { Ask, Reply, Requests } from "./protocol.ts";

interface Mailbox {
  memory: WebAssembly.Memory;
  mailbox_reserve(length: number): void;
  mailbox_address(): number;
  mailbox_length(): number;
  mailbox_answer(): void;
}

export function askInstance<A extends Ask>(
  instance: WebAssembly.Instance,
  ask: A,
  request: Requests[A],
): Reply<A> {
  const mailbox = instance.exports as unknown as Mailbox;
  // Addresses past 2 GiB arrive as negative numbers.
  const buffer = () =>
    new Uint8Array(
      mailbox.memory.buffer,
      mailbox.mailbox_address() >>> 0,
      mailbox.mailbox_length() >>> 0,
    );
  const bytes = new TextEncoder().encode(JSON.stringify({ ask, ...request }, withWholeCharacters));
  mailbox.mailbox_reserve(bytes.length);
  buffer().set(bytes);
  try {
    mailbox.mailbox_answer();
  } catch (trap) {
    return { crash: new TextDecoder().decode(buffer()) || causeOf(trap) };
  }
  return JSON.parse(new TextDecoder().decode(buffer())) as Reply<A>;
}

/** Rust's strings cannot hold half of a surrogate pair. */
function withWholeCharacters(_key: string, value: unknown): unknown {
  return typeof value === "string" ? value.replace(/\p{Surrogate}/gu, "\ufffd") : value;
}

/** Of a trap with no panic. Rust traps like that only when it is refused memory. */
function causeOf(trap: unknown): string {
  const text = String(trap);
  if (/call stack|recursion/.test(text)) return "the source nests too deep for a browser's stack";
  return text.includes("unreachable") ? "the browser has no more memory to give" : text;
}
