// Turns problems into the editor's underlines.

import type { Diagnostic } from "@codemirror/lint";
import type { Text } from "@codemirror/state";

import type { Place, Problem } from "../engine/protocol.ts";

export function isIn(file: string, place: Place): boolean {
  return place.line > 0 && place.file.replace(/^(\.\/)+/, "") === file;
}

/** What the place's marker covers. refcl counts characters, and the editor halves of some. */
export function rangeOf(text: Text, place: Place): { from: number; to: number } {
  const line = text.line(Math.min(Math.max(place.line, 1), text.lines));
  const offset = (column: number) =>
    line.from + Array.from(line.text).slice(0, column).join("").length;
  const start = Math.max(place.column - 1, 0);
  const length = /\^~*\s*$/.exec(place.excerpt)?.[0].trim().length;
  return { from: offset(start), to: length ? offset(start + length) : line.to };
}

export function marksOf(text: Text, file: string, problems: Problem[]): Diagnostic[] {
  return problems.flatMap((problem) => {
    const own: Diagnostic = {
      ...rangeOf(text, problem),
      severity: problem.severity === "error" ? "error" : "warning",
      message: problem.help ? `${problem.message}\nFix: ${problem.help}` : problem.message,
    };
    const notes = problem.related
      .filter((place) => isIn(file, place))
      .map((it): Diagnostic => ({ ...rangeOf(text, it), severity: "info", message: it.message }));
    return isIn(file, problem) ? [own, ...notes] : notes;
  });
}
