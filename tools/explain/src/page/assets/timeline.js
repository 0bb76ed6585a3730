// One sub-group's timeline: a row for each lane, a column for each step, then the lanes' variables.

const MOST_STEPS_IN_VIEW = 24;
const FEWEST_STEPS_IN_VIEW = 3;
const MILLISECONDS_PER_STEP = 600;

// Every timeline of a launch, with its work-group.
const timelinesOf = (launch) =>
  (launch.trace?.groups ?? []).flatMap((group) =>
    group.timelines.map((timeline) => ({ group, ...timeline })),
  );

// The first step that passes a test, as the indices of its timeline and itself.
function findStep(launch, test) {
  for (const [index, timeline] of timelinesOf(launch).entries()) {
    const passes = (step, at) =>
      test(launch.trace.lines[step.line], step, timeline.steps[at + 1], timeline);
    const step = timeline.steps.findIndex(passes);
    if (step >= 0) return { timeline: index, step };
  }
}

// The step at which a finding marks one of the work-items that it names. With no `party`, any lane.
function findFault(launch, finding, party) {
  return findStep(launch, (_place, step, _next, { group, sub_group }) => {
    const lane = party && party.local - sub_group * launch.model.sub_group_size;
    const isMarked = (runs) => !party || (group.linear_id === party.group && isIn(runs, lane));
    return step.faults?.some(([index, runs]) => index === finding && isMarked(runs));
  });
}

// The variables that are in scope after a step, with each lane's value and whether it is new.
function variablesAfter(trace, { steps, lanes }, now) {
  const values = new Map();
  steps.slice(0, now + 1).forEach((step, index) => {
    if (step.gap) values.clear();
    for (const [id, texts] of step.gap?.variables ?? []) {
      const cell = (lane) => ({ text: texts[texts.length === 1 ? 0 : lane] ?? "" });
      values.set(id, indices(lanes).map(cell));
    }
    for (const [id, texts] of step.assigned ?? []) {
      const column = values.get(id) ?? indices(lanes).map(() => ({ text: "" }));
      values.set(
        id,
        column.map((old, lane) => {
          const text = texts[texts.length === 1 ? 0 : lane];
          return text === null
            ? old
            : {
                text,
                isNew: index === now,
                isSame: index === now && !step.gap && text === old.text,
              };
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

const valueText = ({ text, isSame }) => (isSame ? `${text} (no change)` : text);

const workItemsOf = (launch, { group, sub_group, lanes }) =>
  indices(lanes).map((lane) => group.work_items[sub_group * launch.model.sub_group_size + lane]);

// The variables come first, and the steps get the room that they leave.
function stepsThatFit(launch, timeline, variables) {
  const widthOf = (texts) => 12 + CHARACTER_WIDTH * Math.max(...texts.map((it) => it.length));
  const columns = [
    ["work-item", ...workItemsOf(launch, timeline)],
    ...variables.map(({ name, column }) => [name, ...column.map(valueText)]),
  ];
  const room = columns.reduce((room, texts) => room - widthOf(texts), pictureWidth() - 16);
  const stepWidth = Math.max(24, widthOf(launch.trace.lines.map((it) => `${it.line}`)) - 6);
  return Math.max(FEWEST_STEPS_IN_VIEW, Math.floor(room / stepWidth));
}

function timelineTable(launch, timeline, variables, now, count, moveTo) {
  const { steps } = timeline;
  const first = Math.max(0, Math.min(now - Math.floor(count / 2), steps.length - count));
  const inView = indices(Math.min(count, steps.length)).map((index) => first + index);
  const cell = (tag, index, state, text) => {
    const { barrier, gap } = steps[index];
    const style = classes(
      "step",
      state,
      index === now && "now",
      barrier && "barrier",
      gap && "gap",
    );
    return html(tag, { class: style, click: () => moveTo(index) }, text);
  };
  const row = (workItem, lane) => {
    const exit = steps.findIndex(
      (step) => (step.exit && isIn(step.active, lane)) || isIn(step.gap?.finished ?? [], lane),
    );
    const stepCell = (index) => {
      const { faults, active } = steps[index];
      const own = (faults ?? []).filter(([, runs]) => isIn(runs, lane));
      const findings = own.map(([finding]) => launch.counts.findings[finding]);
      if (!findings.every(isWarning)) return cell("td", index, "faulty", "✕");
      if (findings.length > 0) return cell("td", index, "extra", "▲");
      if (isIn(active, lane)) return cell("td", index, "running");
      return cell("td", index, exit >= 0 && exit <= index ? "finished" : "waiting");
    };
    const value = ({ column }) =>
      html("td", { class: classes(column[lane].isNew && "assigned") }, valueText(column[lane]));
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
    html("th", { class: "corner" }, "line →", html("br"), "work-item"),
    inView.map((index) => cell("th", index, "", launch.trace.lines[steps[index].line].line)),
    variables.map(({ name }) => html("th", {}, name)),
  );
  return html(
    "table",
    { class: "timeline" },
    html("thead", {}, head),
    html("tbody", {}, workItemsOf(launch, timeline).map(row)),
  );
}

function stepCaption({ steps, lanes, is_cut_short }, now, place) {
  const number = (index) =>
    grouped(steps.slice(0, index + 1).reduce((sum, step) => sum + 1 + (step.gap?.steps ?? 0), 0));
  const total = `${is_cut_short ? "more than " : ""}${number(steps.length - 1)}`;
  const { active, exit } = steps[now];
  return `Step ${number(now)} of ${total}: ${laneCount(active)} of ${lanes} lanes ${exit ? "finish at" : "run"} line ${place.line}`;
}

// A read and a write that go wrong in the same way are told once.
function faultCaptions(launch, faults) {
  const captions = faults.map(([index, runs]) => {
    const finding = launch.counts.findings[index];
    const [one, other] = launch.trace.parties[index];
    const text = other
      ? `Work-items ${one.work_item} and ${other.work_item} race on ${one.element}. Only this pair is marked.`
      : `${finding.kind} in ${counted(laneCount(runs), "lane")}`;
    return [`${findingSign(finding)} ${text}`, isWarning(finding) ? "warning" : "bad"];
  });
  return [...new Map(captions)].map(([text, style]) => html("p", { class: style }, text));
}

// Draws the view, and gives a function that stops it playing. `position` is kept up to date.
function drawTimeline(launch, position, showRequest) {
  const timelines = timelinesOf(launch);
  if (!timelines[position.timeline]?.steps.length) {
    redraw(byId("view"), note("Timelines are kept for the first launches of each kernel."));
    markSource([]);
    return () => {};
  }
  const [story, scroller, key] = [html("div"), html("div", { class: "scroll" }), html("div")];
  const slider = html("input", {
    id: "scrub",
    type: "range",
    min: 0,
    "aria-label": "Step",
    input: () => moveTo(slider.valueAsNumber),
  });
  const play = html("button", { id: "play", click: () => (timer ? stop() : start()) }, "Play");
  let timer;
  let stepsInView = MOST_STEPS_IN_VIEW;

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
    const own = variables.filter((it) => !isShared(it));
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
    const caption = stepCaption(timeline, position.step, place);
    const code = launch.counts.listing.find((row) => samePlace(row, place))?.text.trim();
    const isLastKept = timeline.is_cut_short && position.step === timeline.steps.length - 1;
    stepsInView = Math.min(stepsInView, stepsThatFit(launch, timeline, own));
    redraw(
      story,
      html(
        "p",
        { id: "step-caption", class: "caption" },
        html("b", {}, caption),
        " ",
        (step.requests ?? []).map(requestChip),
      ),
      html("pre", { class: "step-code" }, code),
      faultCaptions(launch, step.faults ?? []),
      step.gap?.steps > 0 && note(`The ${counted(step.gap.steps, "step")} before it are left out.`),
      isLastKept && note("The sub-group goes on, but no more steps were kept."),
      html(
        "p",
        { class: "shared" },
        shared.length > 0 && "In every lane: ",
        shared.map((it) => `${it.name} = ${it.column[0].text}`).join(", "),
      ),
    );
    redraw(scroller, timelineTable(launch, timeline, own, position.step, stepsInView, moveTo));
    // It only grows, so that the table does not jump up and down from step to step.
    story.style.minHeight = `${story.offsetHeight}px`;
    const marked = timeline.steps.flatMap((it) => it.faults ?? []);
    const findings = marked.map(([finding]) => launch.counts.findings[finding]);
    redraw(
      key,
      legend(
        ["running", "runs the line"],
        ["waiting", "waits for other lanes"],
        ["finished", "has finished"],
        !findings.every(isWarning) && ["faulty", "✕ goes wrong"],
        findings.some(isWarning) && ["extra", "▲ has a warning"],
        timeline.steps.some((it) => it.barrier) && ["barrier", "a barrier"],
      ),
    );
    slider.setAttribute("aria-valuetext", caption);
    markSource([place]);
  }

  const names = timelines.map(({ group, sub_group, steps }) => {
    const findings = steps
      .flatMap((it) => it.faults ?? [])
      .map(([it]) => launch.counts.findings[it]);
    const sign = findings.length === 0 ? "" : findings.every(isWarning) ? " ▲" : " ✕";
    return `${groupName(group)}, sub-group ${sub_group}${sign}`;
  });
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
    position.notice && html("p", { id: "notice" }, position.notice),
    html(
      "div",
      { class: "controls" },
      chooser,
      html(
        "div",
        { class: "player" },
        stepButton("previous", "◂", -1),
        play,
        stepButton("next", "▸", 1),
        slider,
      ),
    ),
    story,
    scroller,
    key,
  );
  moveTo(position.step);
  return stop;
}
