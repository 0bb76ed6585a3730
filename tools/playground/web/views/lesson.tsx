// A lesson or the scratchpad: a source, and launches of it whose sizes and arguments can be changed.

import { useMemo, useState } from "preact/hooks";

import { Editor } from "../editor/editor.tsx";
import type { Run } from "../engine/protocol.ts";
import { type Job, type Task, useLatest, useTask, valueOf } from "../engine/use-task.ts";
import { LaunchForm } from "../form/launch-form.tsx";
import { downloadFolder } from "../work/download.ts";
import type { LessonItem, Texts } from "../work/items.ts";
import { kernelOf, sourceOf, withoutDefaults } from "../work/launch.ts";
import { type Inspections, inspectLaunches } from "../work/lesson-run.ts";
import { runLaunches, withFittedLaunches } from "../work/lesson-run.ts";
import { readTable, type Table, unquoted, writeTable } from "../work/toml.ts";
import { Bench, hasResults, type ScreenProps, TYPING_DELAY_MS } from "./bench.tsx";
import { Header } from "./header.tsx";
import { problemsOf } from "./problems.tsx";
import { Prose } from "./prose.tsx";
import { RUNNING, type Status, statusOfEnding, statusOfLaunch } from "./status.ts";
import { Tabs } from "./tabs.tsx";

/** A half-typed loop is often endless, so only Run has no limit. */
const TYPING_STEP_LIMIT = 20_000;
const AT_LIMIT = `It was cut off after ${TYPING_STEP_LIMIT.toLocaleString("en")} iterations. Press Run to let it go on.`;

export function LessonScreen({ engine, item, work, notice, next }: ScreenProps<LessonItem>) {
  const [chosen, choose] = useState(0);
  // In one column, an open form would stand between the code and its results.
  const [isWide] = useState(() => matchMedia("(width >= 900px)").matches);
  const [runRequest, requestRun] = useState<{ texts: Texts }>();
  const [inspections, setInspections] = useState<Inspections>([]);

  const job = useMemo((): Job<Run> => {
    const isAsked = runRequest?.texts === work.texts;
    return {
      delayMs: isAsked ? 0 : TYPING_DELAY_MS,
      work: async (signal) => {
        const found = await inspectLaunches(engine, item, work.texts, signal);
        // While the source does not build, the form keeps the parameters that it had.
        setInspections((old) => found.map((it, index) => (it?.kernels ? it : old[index])));
        const texts = withFittedLaunches(item, work.texts, found);
        return runLaunches(engine, item, texts, isAsked ? null : TYPING_STEP_LIMIT, signal);
      },
    };
  }, [work.texts, runRequest]);
  const task = useTask(job);
  const run = valueOf(task);
  // After Stop, what typing found of the same work still holds.
  const marked = useLatest(task.isRunning ? undefined : run && { run, texts: work.texts });
  const shown = task.isRunning || marked?.texts === work.texts ? marked?.run : undefined;
  const problems = useMemo(() => problemsOf(shown?.launches ?? []), [shown]);

  const texts = useMemo(
    () => withFittedLaunches(item, work.texts, inspections),
    [work.texts, inspections],
  );
  const launches = useMemo(
    () => item.launches.map(({ file }) => readTable(texts[file] ?? "")),
    [texts],
  );
  const launch = launches[chosen];
  const launchFile = item.launches[chosen]?.file ?? "";
  const source = sourceOf(launch) in texts ? sourceOf(launch) : firstSource(item);

  // The page would call that a fault, though the loop may only be long.
  const isCutOff = shown?.launches[chosen]?.outcome === "unfinished";

  const editSource = (text: string, at: number) => {
    work.edit({ [source]: text });
    const isEdited = launches.map((it) => unquoted(it?.get("kernel")) === kernelAround(text, at));
    if (!isEdited[chosen] && isEdited.includes(true)) choose(isEdited.indexOf(true));
  };
  const editLaunch = (edited: Table) => {
    const kernel = kernelOf(edited, inspections[chosen]?.kernels ?? []);
    const saved = readTable(work.texts[launchFile] ?? "");
    const kept = kernel && saved ? withoutDefaults(edited, saved, kernel) : edited;
    work.edit({ [launchFile]: writeTable(kept) });
  };
  const tabs = item.launches.map(({ name }, index) => {
    const result = run?.launches[index];
    return { name, tone: result && statusOfLaunch(result, "").tone };
  });
  return (
    <>
      <Header item={item} work={work} texts={texts}>
        <p>A folder with the source and its launch files. Unpack it, then run:</p>
        <pre>refcl launch {item.name} --explain page.html</pre>
        <button
          class="primary"
          onClick={() => downloadFolder(item.name, { ...item.files, ...texts })}
        >
          Download {item.name}.zip
        </button>
      </Header>
      {notice}
      <Bench
        tasks={[task]}
        status={statusOf(task, item, chosen)}
        onRun={() => requestRun({ texts: work.texts })}
        run={hasResults(shown) && !isCutOff ? shown : undefined}
        launch={chosen}
        onLaunch={(index) => index < launches.length && choose(index)}
      >
        <Prose text={item.text} heading={item.kind === "lesson" ? "The lesson" : "How it works"} />
        {source in texts && (
          <Editor
            key={source}
            file={source}
            text={texts[source] ?? ""}
            problems={problems}
            onEdit={editSource}
          />
        )}
        <details class="launch" open={isWide}>
          <summary>
            <b>Sizes and arguments</b>
          </summary>
          {tabs.length > 1 && <Tabs label="Launch" tabs={tabs} chosen={chosen} choose={choose} />}
          {launch && (
            <LaunchForm
              key={launchFile}
              launch={launch}
              kernels={inspections[chosen]?.kernels ?? []}
              onEdit={editLaunch}
            />
          )}
        </details>
        {next}
      </Bench>
    </>
  );
}

function statusOf({ ending, isSlow }: Task<Run>, lesson: LessonItem, chosen: number): Status {
  if (isSlow || !ending) return RUNNING;
  if (ending.state !== "done") return statusOfEnding(ending);
  const result = ending.value.launches[chosen];
  const status = result ? statusOfLaunch(result, AT_LIMIT) : RUNNING;
  const isOneOfMany = lesson.launches.length > 1 && result?.outcome !== "notRun";
  return isOneOfMany ? { ...status, subject: lesson.launches[chosen]?.name } : status;
}

function firstSource({ original, launches }: LessonItem): string {
  return sourceOf(readTable(original[launches[0]?.file ?? ""] ?? ""));
}

/** The name of the last kernel that starts before this place in the text. */
function kernelAround(text: string, at: number): string {
  const heads = [...text.matchAll(/kernel\s+void\s+(\w+)/g)];
  return heads.findLast(({ index }) => index <= at)?.[1] ?? "";
}
