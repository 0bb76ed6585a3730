// One sub-group's timeline: a row for each lane, a column for each step, then the lanes' variables.

const STEPS_IN_VIEW = 14;
const MILLISECONDS_PER_STEP = 600;

// Every timeline of a launch, with its work-group.
const timelinesOf = (launch) =>
  (launch.trace?.groups ?? []).flatMap((group) =>
    group.timelines.map((timeline) => ({ group, ...timeline })),
  );

// The first step that passes a test, as the indices of its timeline and itself.
function findStep(launch, test) {
  for (const [timeline, { steps, lanes }] of timelinesOf(launch).entries()) {
    const passes = (step, index) =>
      test(launch.trace.lines[step.line], step, steps[index + 1], lanes);
    const step = steps.findIndex(passes);
    if (step >= 0) return { timeline, step };
  }
}

// The variables that are in scope after a step, with each lane's value and whether it is new.
function variablesAfter(trace, { steps, lanes }, now) {
  const values = new Map();
  steps.slice(0, now + 1).forEach((step, index) => {
    for (const [id, texts] of step.assigned ?? []) {
      const column = values.get(id) ?? indices(lanes).map(() => ({ text: "" }));
      values.set(
        id,
        column.map((old, lane) => {
          const text = texts[texts.length === 1 ? 0 : lane];
          return text === null
            ? old
            : { text, isNew: index === now, isSame: index === now && text === old.text };
        }),
      );
    }
  });
  const { frame, line } = steps[now];
  const here = trace.lines[line].line;
  return [...values]
    .map(([id, column]) => ({ ...trace.variables[id], column }))
    .filter((it) => it.frame === frame && it.first_line <= here && here <= it.last_line);
}

function timelineTable(launch, timeline, variables, now, moveTo) {
  const { steps, lanes, group } = timeline;
  const first = Math.max(0, Math.min(now - STEPS_IN_VIEW / 2, steps.length - STEPS_IN_VIEW));
  const inView = indices(Math.min(STEPS_IN_VIEW, steps.length)).map((index) => first + index);
  const cell = (tag, index, state, text) => {
    const style = classes("step", state, index === now && "now", steps[index].barrier && "barrier");
    return html(tag, { class: style, click: () => moveTo(index) }, text);
  };
  const row = (lane) => {
    const exit = steps.findIndex((step) => step.exit && isIn(step.active, lane));
    const stepCell = (index) => {
      if (steps[index].faulty?.includes(lane)) return cell("td", index, "faulty", "✕");
      if (isIn(steps[index].active, lane)) return cell("td", index, "running");
      return cell("td", index, exit >= 0 && exit < index ? "finished" : "waiting");
    };
    const value = ({ column }) =>
      html(
        "td",
        { class: classes(column[lane].isNew && "assigned") },
        column[lane].text,
        column[lane].isSame && " (no change)",
      );
    const workItem = group.work_items[timeline.sub_group * launch.model.sub_group_size + lane];
    return html(
      "tr",
      {},
      html("th", { scope: "row" }, workItem),
      inView.map(stepCell),
      variables.map(value),
    );
  };
  const head = html(
    "tr",
    {},
    html("th", {}, "work-item ╲ line"),
    inView.map((index) => cell("th", index, "", launch.trace.lines[steps[index].line].line)),
    variables.map(({ name }) => html("th", {}, name)),
  );
  return html(
    "table",
    { class: "timeline" },
    html("thead", {}, head),
    html("tbody", {}, indices(lanes).map(row)),
  );
}

// Draws the view, and gives a function that stops it playing. `position` is kept up to date.
function drawTimeline(launch, position, showRequest) {
  const timelines = timelinesOf(launch);
  const timeline = timelines[position.timeline];
  if (!timeline?.steps.length) {
    redraw(byId("view"), note("Timelines are kept for the first launches of each kernel."));
    markSource([]);
    return () => {};
  }
  const body = html("div");
  const slider = html("input", {
    id: "scrub",
    type: "range",
    min: 0,
    "aria-label": "Step",
    input: () => moveTo(slider.valueAsNumber),
  });
  const play = html("button", { id: "play", click: () => (timer ? stop() : start()) }, "Play");
  let timer;

  function stop() {
    timer = clearInterval(timer);
    play.textContent = "Play";
  }

  function start() {
    if (position.step === Number(slider.max)) moveTo(0);
    const advance = () => (position.step < slider.max ? moveTo(position.step + 1) : stop());
    timer = setInterval(advance, MILLISECONDS_PER_STEP);
    play.textContent = "Pause";
  }

  function moveTo(index) {
    const timeline = timelines[position.timeline];
    slider.max = timeline.steps.length - 1;
    slider.value = position.step = Math.max(0, Math.min(index, slider.max));
    const step = timeline.steps[position.step];
    const place = launch.trace.lines[step.line];
    const variables = variablesAfter(launch.trace, timeline, position.step);
    const isShared = ({ column }) => column.every(({ text }) => text === column[0].text);
    const shared = variables.filter(
      (variable) => isShared(variable) && !variable.column[0].text.startsWith("&"),
    );
    const requestChip = ([access, request]) => {
      const described = launch.counts.accesses[access];
      const click = () =>
        showRequest(access, {
          ...request,
          group: timeline.group.linear_id,
          sub_group: timeline.sub_group,
        });
      return html(
        "button",
        { class: "chip", click },
        `${accessName(described)}: ${counted(request.cost.actual, described.unit)}`,
      );
    };
    const caption =
      `Step ${position.step + 1} of ${timeline.steps.length}${timeline.is_cut_short ? " kept" : ""}: ` +
      `${laneCount(step.active)} of ${timeline.lanes} lanes ${step.exit ? "finish at" : "run"} line ${place.line}`;
    const faults =
      step.faulty && html("span", { class: "bad" }, `, and ${step.faulty.length} go wrong`);
    redraw(
      body,
      html(
        "p",
        { id: "step-caption", class: "caption" },
        html("b", {}, caption, faults),
        " ",
        (step.requests ?? []).map(requestChip),
      ),
      html(
        "p",
        { class: "shared" },
        shared.length > 0 && "In every lane: ",
        shared.map((it) => `${it.name} = ${it.column[0].text}`).join(", "),
      ),
      html(
        "div",
        { class: "scroll" },
        timelineTable(
          launch,
          timeline,
          variables.filter((it) => !isShared(it)),
          position.step,
          moveTo,
        ),
      ),
      legend(
        ["running", "runs the line"],
        ["waiting", "waits for other lanes"],
        ["finished", "has finished"],
        ["faulty", "✕ goes wrong"],
      ),
    );
    slider.setAttribute("aria-valuetext", caption);
    markSource([place]);
  }

  const names = timelines.map((it) => `${groupName(it.group)}, sub-group ${it.sub_group}`);
  const choose = (index) => {
    position.timeline = index;
    moveTo(position.step);
  };
  const stepButton = (id, label, by) =>
    html(
      "button",
      { id, "aria-label": `${id} step`, click: () => moveTo(position.step + by) },
      label,
    );
  const chooser = menu("timeline-menu", "Sub-group", names, position.timeline, choose);
  redraw(
    byId("view"),
    html(
      "div",
      { class: "controls" },
      chooser,
      stepButton("previous", "◂", -1),
      play,
      stepButton("next", "▸", 1),
      slider,
    ),
    body,
  );
  moveTo(position.step);
  return stop;
}
