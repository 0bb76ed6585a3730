// Errors, warnings and findings, one to a row.

import type { LaunchResult, Place, Problem } from "../engine/protocol.ts";

export const MARKS = { error: "✕", undecided: "?", warning: "!" };

/** Those of all the launches, each once, with the errors first. */
export function problemsOf(results: Pick<LaunchResult, "diagnostics" | "findings">[]): Problem[] {
  const all = results.flatMap(({ diagnostics, findings }) => [...diagnostics, ...findings]);
  const key = (it: Problem) => JSON.stringify([it.file, it.line, it.column, it.kind ?? it.message]);
  const distinct = [...new Map(all.map((it) => [key(it), it])).values()];
  return distinct.sort((a, b) => Number(a.severity !== "error") - Number(b.severity !== "error"));
}

interface Props {
  problems: Problem[];
  isHere: (place: Place) => boolean;
  goTo: (place: Place) => void;
}

export function ProblemList({ problems, isHere, goTo }: Props) {
  const remark = (place: Place) => (
    <>
      {isHere(place) && (
        <button class="link" onClick={() => goTo(place)}>
          Line {place.line}
        </button>
      )}
      {!isHere(place) && place.line > 0 && `${place.file}:${place.line}`}
      {place.line > 0 && ": "}
      {place.message}
    </>
  );
  return (
    <ul class="problems" aria-label="Problems" hidden={problems.length === 0}>
      {problems.map((problem) => (
        <li class={problem.severity}>
          <span class="mark" role="img" aria-label={problem.severity}>
            {MARKS[problem.severity]}
          </span>
          <div>
            {remark(problem)}
            {problem.related.map((place) => (
              <div class="faint">{remark(place)}</div>
            ))}
          </div>
        </li>
      ))}
    </ul>
  );
}
