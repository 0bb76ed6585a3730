// Keeps a result up to date with what it is computed from.

import { useLayoutEffect, useRef, useState } from "preact/hooks";

import { Crash } from "./engine.ts";

/** A result that comes sooner replaces the old one with no "Running" between them. */
const PATIENCE_MS = 400;

export interface Job<T> {
  /** How long to wait for more typing. */
  delayMs: number;
  work: (signal: AbortSignal) => Promise<T>;
}

export type Ending<T> =
  | { state: "done"; value: T }
  | { state: "stopped" }
  | { state: "refused" | "crashed"; cause: string };

export interface Task<T> {
  isRunning: boolean;
  /** Whether the user should be told that it is running. */
  isSlow: boolean;
  /** While a job runs, this is still how the one before ended. */
  ending: Ending<T> | undefined;
  stop: () => void;
}

/** Runs `job` whenever it is another object, and gives up the one before. */
export function useTask<T>(job: Job<T> | undefined): Task<T> {
  const [last, setLast] = useState<{ job: Job<T>; ending: Ending<T> }>();
  const [slowJob, setSlowJob] = useState<Job<T>>();
  const controller = useRef<AbortController | undefined>(undefined);

  useLayoutEffect(() => {
    if (!job) return;
    const own = (controller.current = new AbortController());
    const end = (ending: Ending<T>) => {
      if (!own.signal.aborted) setLast({ job, ending });
    };
    const start = () => {
      job.work(own.signal).then(
        (value) => end({ state: "done", value }),
        (error: unknown) => end(failure(error)),
      );
    };
    const timers = [setTimeout(start, job.delayMs), setTimeout(setSlowJob, PATIENCE_MS, job)];
    return () => {
      timers.forEach(clearTimeout);
      own.abort();
    };
  }, [job]);

  const isRunning = job !== undefined && last?.job !== job;
  return {
    isRunning,
    isSlow: isRunning && (slowJob === job || job.delayMs === 0 || !last),
    ending: last?.ending,
    stop: () => {
      controller.current?.abort();
      if (isRunning) setLast({ job, ending: { state: "stopped" } });
    },
  };
}

function failure(error: unknown): Ending<never> {
  const cause = error instanceof Error ? error.message : String(error);
  return { state: error instanceof Crash ? "crashed" : "refused", cause };
}

export function valueOf<T>({ ending }: Task<T>): T | undefined {
  return ending?.state === "done" ? ending.value : undefined;
}

/** The latest of the values that was not `undefined`. */
export function useLatest<T>(value: T | undefined): T | undefined {
  const latest = useRef(value);
  return (latest.current = value ?? latest.current);
}
