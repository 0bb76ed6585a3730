// Compiles Rust to WebAssembly.

import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

export const PLAYGROUND = fileURLToPath(new URL("..", import.meta.url));
const TARGET = "wasm32-unknown-unknown";

/** `selection` tells Cargo which library or example to build. */
export function buildModule(...selection: string[]): Buffer<ArrayBuffer> {
  const how = ["--locked", "--target", TARGET, "--profile", "playground"];
  const cargo = spawnSync(
    "cargo",
    ["build", ...how, ...selection, "--message-format=json-render-diagnostics"],
    { cwd: PLAYGROUND, stdio: ["ignore", "pipe", "inherit"], encoding: "utf8", maxBuffer: 1 << 28 },
  );
  if (cargo.error) throw new Error(`cannot run cargo: ${cargo.error.message}`);
  const path = cargo.stdout
    .split("\n")
    .flatMap((line) => (JSON.parse(line || "{}") as { filenames?: string[] }).filenames ?? [])
    .findLast((name) => name.endsWith(".wasm"));
  if (cargo.status !== 0 || path === undefined) {
    throw new Error(`cargo failed; if it lacks the target, run: rustup target add ${TARGET}`);
  }
  return readFileSync(path);
}
