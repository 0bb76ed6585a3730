// An exercise. Typing runs the answer on one input, and checking gives it to the grader.

import { useLayoutEffect, useMemo, useState } from "preact/hooks";

import { Editor } from "../editor/editor.tsx";
import type { Contents, Run, Submission, Verdict } from "../engine/protocol.ts";
import { type Job, type Task, useTask, valueOf } from "../engine/use-task.ts";
import { downloadFile, downloadFolder } from "../work/download.ts";
import { answerFile, type ExerciseItem } from "../work/items.ts";
import { asTable, changed, itemsOf, quoted, readTable, writeTable } from "../work/toml.ts";
import { writeValue } from "../work/toml.ts";
import { Bench, hasResults, type ScreenProps, TYPING_DELAY_MS } from "./bench.tsx";
import { Header } from "./header.tsx";
import { problemsOf } from "./problems.tsx";
import { Prose } from "./prose.tsx";
import { RUNNING, type Status, statusOfEnding, statusOfLaunch } from "./status.ts";
import { Tabs } from "./tabs.tsx";
import { statusOfVerdict, TONES, VerdictCard } from "./verdict.tsx";

const AT_LIMIT = "It ran past the exercise's limit on iterations.";

interface Graded {
  source: string;
  verdict: Verdict;
}

export function ExerciseScreen({ engine, item, work, notice, next }: ScreenProps<ExerciseItem>) {
  const file = answerFile(item);
  const source = work.texts[file] ?? "";
  const submission: Submission = { exercise: { name: item.name, files: item.files }, file, source };
  const [shown, show] = useState({ input: 0, seed: null as number | null, source: "" });
  const [checkRequest, requestCheck] = useState<{ texts: unknown }>();

  const tryJob = useMemo((): Job<Run> => {
    const request = { submission, input: shown.input, seed: shown.seed };
    const delayMs = shown.source === source ? 0 : TYPING_DELAY_MS;
    return { delayMs, work: (signal) => engine.ask("tryInput", request, signal) };
  }, [source, shown]);
  const gradeJob = useMemo((): Job<Graded> | undefined => {
    if (checkRequest?.texts !== work.texts) return undefined;
    const grade = (signal: AbortSignal) => engine.ask("grade", submission, signal);
    return { delayMs: 0, work: async (signal) => ({ source, verdict: await grade(signal) }) };
  }, [work.texts, checkRequest]);
  const [trying, grading] = [useTask(tryJob), useTask(gradeJob)];
  const [run, graded] = [valueOf(trying), valueOf(grading)];
  const verdict = graded?.source === source ? graded.verdict : undefined;

  // The page turns to the input and the order under which the first problem showed.
  useLayoutEffect(() => {
    if (verdict?.outcome === "passed") work.markPassed();
    const problem = verdict?.problems.find(({ input }) => input !== null);
    const input = item.inputs.findIndex(({ name }) => name === problem?.input);
    if (problem && input >= 0) show({ input, seed: problem.seed, source });
  }, [graded]);

  const problems = useMemo(() => {
    const located = verdict?.problems.filter(({ line }) => line > 0) ?? [];
    return problemsOf([...(run?.launches ?? []), { diagnostics: [], findings: located }]);
  }, [run, verdict]);
  const tabs = item.inputs.map(({ name }, index) => {
    const outcome = verdict?.inputs[index]?.outcome;
    return { name, tone: outcome ? TONES[outcome] : undefined };
  });
  const input = item.inputs[shown.input];
  return (
    <>
      <Header item={item} work={work} texts={work.texts}>
        <p>Your kernel alone, to hand in, or to grade with the command:</p>
        <pre>
          refcl grade {item.name} {file}
        </pre>
        <button class="primary" onClick={() => downloadFile(file, source)}>
          Download {file}
        </button>
        <p>Or a folder with a launch file for each input. It shows results, and grades nothing:</p>
        <pre>refcl launch {item.name} --explain page.html</pre>
        <button onClick={() => downloadFolder(item.name, asLaunches(item, source))}>
          Download {item.name}.zip
        </button>
      </Header>
      {notice}
      <Bench
        tasks={[trying, grading]}
        status={(gradeJob && statusOfCheck(grading)) ?? statusOfTry(trying, input?.name)}
        onRun={() => {
          requestCheck(undefined);
          show({ ...shown, source });
        }}
        onCheck={() => requestCheck({ texts: work.texts })}
        run={hasResults(run) ? run : undefined}
        launch={0}
        onLaunch={() => undefined}
        aboveResults={
          <>
            {graded && <VerdictCard verdict={graded.verdict} isStale={!verdict} next={next} />}
            <div class="inputs">
              <span>Results for input</span>
              <Tabs
                label="Input"
                tabs={tabs}
                chosen={shown.input}
                choose={(index) => show({ input: index, seed: null, source })}
              />
              {shown.seed !== null && <span>in shuffled order {shown.seed}</span>}
            </div>
          </>
        }
      >
        <Prose text={item.text} heading="Your task">
          <h2>To pass</h2>
          <ul>
            {item.rules.map((rule) => (
              <li>{rule}</li>
            ))}
          </ul>
        </Prose>
        <Editor
          file={file}
          text={source}
          problems={problems}
          onEdit={(text) => work.edit({ [file]: text })}
        />
        {input && <InputSummary name={input.name} file={item.files[input.file]} />}
        {next}
      </Bench>
    </>
  );
}

function statusOfCheck({ ending, isRunning }: Task<Graded>): Status {
  if (isRunning || !ending) return { tone: "plain", title: "Checking every input…" };
  return ending.state === "done" ? statusOfVerdict(ending.value.verdict) : statusOfEnding(ending);
}

/** Only the grader can say that an answer is right. */
function statusOfTry({ ending, isSlow }: Task<Run>, input = ""): Status {
  if (isSlow || !ending) return RUNNING;
  if (ending.state !== "done") return statusOfEnding(ending);
  const result = ending.value.launches[0];
  if (result?.outcome !== "right") return result ? statusOfLaunch(result, AT_LIMIT) : RUNNING;
  const detail = "Check your answer to try it against all the rules.";
  return { tone: "plain", title: `The results match on input ${input}.`, detail };
}

/** An exercise fixes its sizes and arguments, so they are only shown. */
function InputSummary({ name, file }: { name: string; file: Contents[string] | undefined }) {
  const launch = readTable(typeof file === "string" ? file : "");
  const size = (key: string) => itemsOf(launch?.get(key)).join(" × ");
  const args = [...asTable(launch?.get("arguments"))];
  return (
    <details class="launch" open>
      <summary>
        Input <b>{name}</b>: {size("global")} work-items
        {size("local") && `, in groups of ${size("local")}`}
      </summary>
      <pre>{args.map(([key, value]) => `${key} = ${writeValue(value)}`).join("\n")}</pre>
    </details>
  );
}

/** The inputs with the answer as their source, and the data that they may name. */
function asLaunches(exercise: ExerciseItem, source: string): Contents {
  const data = Object.entries(exercise.files).filter(([path]) => !/\.(cl|toml)$/.test(path));
  const files: Contents = { ...Object.fromEntries(data), [answerFile(exercise)]: source };
  for (const { file } of exercise.inputs) {
    const text = exercise.files[file];
    const launch = readTable(typeof text === "string" ? text : "");
    const path = "../".repeat(file.split("/").length - 1) + answerFile(exercise);
    if (launch) files[file] = writeTable(changed(launch, { source: quoted(path) }));
  }
  return files;
}
