// What a lesson and an exercise share: the bar with Run and the status, the code, and the results.

import type { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";

import type { Engine } from "../engine/engine.ts";
import type { Run } from "../engine/protocol.ts";
import { type Task, useLatest } from "../engine/use-task.ts";
import type { Work } from "../work/use-work.ts";
import { PageFrame } from "./page-frame.tsx";
import { type Status, TONE_MARKS } from "./status.ts";

/** Long enough to pass over the keystrokes of one word, if they come fast. */
export const TYPING_DELAY_MS = 60;

export interface ScreenProps<I> {
  engine: Engine;
  item: I;
  work: Work;
  /** Says that the work came from a link. */
  notice: ComponentChildren;
  /** Leads to the next lesson or exercise. */
  next: ComponentChildren;
}

interface Props {
  tasks: Task<unknown>[];
  status: Status;
  onRun: () => void;
  onCheck?: () => void;
  /** None if the latest source gave no results. */
  run: Run | undefined;
  launch: number;
  onLaunch: (index: number) => void;
  /** The text, the editor and the form. */
  children: ComponentChildren;
  aboveResults?: ComponentChildren;
}

export function Bench(props: Props) {
  const { tasks, status, run, launch, onCheck } = props;
  const results = useRef<HTMLElement>(null);
  const page = useLatest(run?.page ?? undefined);
  const printed = run?.launches[launch]?.printed;
  const isRunning = tasks.some((task) => task.isRunning);
  const isSlow = tasks.some((task) => task.isSlow);

  useEffect(() => {
    const listen = (event: KeyboardEvent) => {
      if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      (event.shiftKey && onCheck ? onCheck : props.onRun)();
    };
    addEventListener("keydown", listen);
    return () => removeEventListener("keydown", listen);
  });

  // On a phone, the results are under the code.
  const showing = (action: () => void) => () => {
    action();
    results.current?.scrollIntoView();
  };
  return (
    <main class="bench" aria-busy={isRunning}>
      <div class="bar">
        <div class="buttons">
          <button
            class={onCheck ? "" : "primary"}
            title="Ctrl+Enter"
            onClick={showing(props.onRun)}
          >
            Run
          </button>
          <button aria-disabled={!isSlow} onClick={() => tasks.forEach((task) => task.stop())}>
            Stop
          </button>
          {onCheck && (
            <button class="primary" title="Ctrl+Shift+Enter" onClick={showing(onCheck)}>
              Check my answer
            </button>
          )}
        </div>
        <p class={`status ${status.tone}`} role="status">
          {status.subject && <code>{status.subject}</code>}
          <span>
            <b>
              {TONE_MARKS[status.tone]} {status.title}
            </b>{" "}
            {status.detail}
          </span>
        </p>
      </div>
      <div class="code">{props.children}</div>
      <section class="results" aria-label="Results" ref={results}>
        {props.aboveResults}
        {printed && (
          <details class="printed" open>
            <summary>Printed by the kernel</summary>
            <pre tabIndex={0}>{printed}</pre>
          </details>
        )}
        <div class={`explanation ${!run || isSlow ? "stale" : ""}`}>
          {page && <p class="stale-note">These results are from an earlier run.</p>}
          {page && <PageFrame html={page} launch={launch} onLaunch={props.onLaunch} />}
          {!page && <p class="empty">When the kernel has run, its results appear here.</p>}
        </div>
      </section>
    </main>
  );
}

/** Whether the page has anything to show. */
export function hasResults(run: Run | undefined): boolean {
  return run?.launches.some(({ outcome }) => outcome !== "notRun") ?? false;
}
