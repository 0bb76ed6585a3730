// The one line that says how things stand: right, wrong, or not decided.

import type { LaunchResult, Problem } from "../engine/protocol.ts";
import type { Ending } from "../engine/use-task.ts";

export interface Status {
  tone: "right" | "wrong" | "undecided" | "plain";
  /** The launch or the input that it is about, where there are several. */
  subject?: string;
  title: string;
  detail?: string;
}

export const TONE_MARKS = { right: "✓", wrong: "✕", undecided: "?", plain: "" };

export const RUNNING: Status = { tone: "plain", title: "Running…" };

export function statusOfEnding(ending: Exclude<Ending<never>, { state: "done" }>): Status {
  switch (ending.state) {
    case "stopped":
      return { tone: "undecided", title: "Stopped.", detail: "The kernel had not finished." };
    case "refused":
      return { tone: "wrong", title: "Cannot run:", detail: withoutPlace(ending.cause) };
    case "crashed": {
      const detail = `${ending.cause}. Your work is safe; change it or press Run to try again.`;
      return { tone: "undecided", title: "refcl could not go on:", detail };
    }
  }
}

/** The form stands for the launch file, so its lines mean nothing to the student. */
function withoutPlace(mistake: string): string {
  return mistake.replace(/^[^:]*\.toml(:\d+)?: error: /, "");
}

export function statusOfBuild(diagnostics: Problem[]): Status {
  const error = diagnostics.find(({ severity }) => severity === "error");
  return { tone: "wrong", title: "It does not compile.", detail: error && located(error) };
}

export function located({ line, message }: Problem): string {
  return line > 0 ? `Line ${line}: ${message}` : message;
}

/** Its kind and its line. The whole of it is under the editor and on the page. */
export function brief(problem: Problem): string {
  const { kind, line } = problem;
  if (!kind || kind === "build" || line === 0) return located(problem);
  return kind === "budget" ? "It is over budget." : `Line ${line}: ${kind.replaceAll("-", " ")}.`;
}

/** `atLimit` is the advice for a launch that the step limit ended. */
export function statusOfLaunch(result: LaunchResult, atLimit: string): Status {
  const first = (severity: Problem["severity"]) => {
    const finding = result.findings.find((it) => it.severity === severity);
    return finding && brief(finding);
  };
  switch (result.outcome) {
    case "notRun":
      if (result.refusal === null) return statusOfBuild(result.diagnostics);
      return statusOfEnding({ state: "refused", cause: result.refusal });
    case "unfinished":
      return { tone: "undecided", title: "A loop has not ended.", detail: atLimit };
    case "wrong": {
      const fault = first("error");
      if (fault) return { tone: "wrong", title: "The kernel has a fault.", detail: fault };
      return { tone: "wrong", title: "Wrong results:", detail: result.complaints[0] };
    }
    case "undecided":
      return { tone: "undecided", title: "Not decided.", detail: first("undecided") };
    case "faultless": {
      const detail = "No results are expected, so none were checked.";
      return { tone: "plain", title: "It ran with no faults.", detail };
    }
    case "right":
      return { tone: "right", title: "The results are right,", detail: "with no faults." };
  }
}
