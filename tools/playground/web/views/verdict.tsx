// What the grader said of an answer.

import type { ComponentChildren } from "preact";

import type { Verdict } from "../engine/protocol.ts";
import { brief, located, type Status, TONE_MARKS } from "./status.ts";

export const TONES = { passed: "right", failed: "wrong", undecided: "undecided" } as const;
const TITLES = { passed: "Passed", failed: "Not passed yet", undecided: "Not decided" };

export function statusOfVerdict({ outcome, summary, problems: [first] }: Verdict): Status {
  const detail = first && outcome !== "passed" ? brief(first) : `It is ${summary}.`;
  return { tone: TONES[outcome], title: `${TITLES[outcome]}.`, detail };
}

interface Props {
  verdict: Verdict;
  /** Whether the source has changed since. */
  isStale: boolean;
  next: ComponentChildren;
}

export function VerdictCard({ verdict, isStale, next }: Props) {
  const tone = isStale ? "plain" : TONES[verdict.outcome];
  const title = TITLES[verdict.outcome];
  const hasPassed = verdict.outcome === "passed";
  return (
    <section class={`verdict ${tone}`} aria-label="Verdict" tabIndex={0}>
      <h2>{isStale ? `Before your last change: ${title}` : `${TONE_MARKS[tone]} ${title}`}</h2>
      {hasPassed && (
        <p>
          Your kernel {isStale ? "was" : "is"} {verdict.summary}.
        </p>
      )}
      {verdict.problems.map((problem) => (
        <div class="reason">
          <p>
            {problem.severity === "warning" && <b>Warning: </b>}
            {located(problem)} <span class="faint">{occasion(problem)}</span>
          </p>
          {problem.help && (
            <p>
              <b>Hint:</b> {problem.help}
            </p>
          )}
        </div>
      ))}
      {verdict.budgets.map(
        ({ input, count, limit, actual }) =>
          actual !== null && (
            <p class="faint">
              {actual <= limit ? "✓" : "✕"} {count.replace("_", " ")} on input {input}:{" "}
              <b>{actual.toLocaleString("en")}</b>, of at most {limit.toLocaleString("en")}
            </p>
          ),
      )}
      {hasPassed && !isStale && next}
    </section>
  );
}

function occasion({ input, seed }: Verdict["problems"][number]): string {
  if (input === null) return "";
  return seed === null ? `(input ${input})` : `(input ${input}, in a shuffled order)`;
}
