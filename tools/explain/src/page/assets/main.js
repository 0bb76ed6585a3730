// Reads the records that follow the scripts, and keeps track of what is being shown.

const TABS = { lanes: "Lanes", memory: "Memory", phases: "Barriers and races" };
const tabsOf = (launch) => (launch.results ? { results: "Results", ...TABS } : TABS);

function readRecords() {
  return [...document.querySelectorAll('script[type="application/json"]')].flatMap((element) => {
    try {
      return [JSON.parse(element.textContent)];
    } catch {
      return []; // Its process was killed while it wrote.
    }
  });
}

const records = readRecords();
attachResults(records);
const launches = records.filter(({ record }) => record === "launch");
// A lesson and a page around this one also count the launches that could not be made.
const attempts = records.filter(({ record }) => record === "launch" || record === "refusal");
const countsById = new Map(
  launches.filter((it) => it.counts).map((it) => [it.counts_id, it.counts]),
);
launches.forEach((launch, index) => {
  const counts = countsById.get(launch.counts_id);
  Object.assign(launch, { index, counts, trace: counts && launch.trace });
});

const shown = {
  launch: null,
  tab: "results",
  position: { timeline: 0, step: 0 },
  access: 0,
  request: null,
  group: 0,
};
let stopPlaying = () => {};
let drawnWidth;

function show(changes) {
  stopPlaying();
  const { launch, tab } = Object.assign(shown, changes);
  const tabButton = ([name, label]) =>
    html(
      "button",
      {
        id: `tab-${name}`,
        role: "tab",
        "aria-selected": name === tab,
        "aria-controls": "view",
        tabindex: name === tab ? 0 : -1,
        click: () => chooseTab(name),
        keydown: (event) =>
          moveByArrows(event, [...byId("tabs").children], "ArrowLeft", "ArrowRight"),
      },
      label,
    );
  redraw(byId("tabs"), Object.entries(tabsOf(launch)).map(tabButton));
  byId("view").setAttribute("aria-labelledby", `tab-${tab}`);
  drawnWidth = pictureWidth();
  if (tab === "lanes") stopPlaying = drawTimeline(launch, shown.position, showAccess);
  else if (tab === "memory") drawMemory(launch, shown.access, shown.request, showAccess);
  else if (tab === "results") drawResults(launch);
  else drawPhases(launch, shown.group, (group) => show({ group }), showStep);
}

// A page around this one is told what the user picks, and gives it back in the window's name.
function tellParent(launch, choice) {
  if (parent !== window) parent.postMessage({ launch: attempts.indexOf(launch), ...choice }, "*");
}

function chooseTab(tab) {
  show({ tab, position: { ...shown.position, notice: null } });
  tellParent(shown.launch, { tab });
}

// In one column, what a click shows may be off the screen.
const revealing =
  (act) =>
  (...subject) => {
    act(...subject);
    const views = byId("views");
    if (views.getBoundingClientRect().top > 0.7 * innerHeight) {
      scrollBy(0, views.getBoundingClientRect().top - 0.45 * innerHeight);
    }
  };

function showStep(position) {
  show({ tab: "lanes", position });
}

function showAccess(access, request = null) {
  show({ tab: "memory", access, request });
}

// Goes to the most telling step on a line: a fault, else where the lanes part, else its first.
function showLine(place, notice) {
  const find = (test) =>
    findStep(shown.launch, (line, ...rest) => samePlace(line, place) && test(...rest));
  const parting = find((step, next) => next && laneCount(next.active) < laneCount(step.active));
  const position =
    find((step) => step.faulty) ??
    (parting && { ...parting, step: parting.step + 1 }) ??
    find(() => true);
  const absence = `None of the steps that were kept is on line ${place.line}.`;
  showStep({ ...(position ?? shown.position), notice: notice ?? (!position && absence) });
  if (!position) markSource([place]);
}

function showFinding(index) {
  const { launch } = shown;
  const [party, other] = launch.trace?.parties[index] ?? [];
  const groups = launch.trace?.groups ?? [];
  const group = groups.findIndex((it) => it.linear_id === party?.group);
  const finding = launch.counts.findings[index];
  const isMissed = ({ barrier }) =>
    finding.kind === "barrier-divergence" &&
    barrier &&
    samePlace(barrier, finding) &&
    laneCount(barrier.arrived) < groups[group].work_items.length;
  if (other || groups[group]?.phases.some(isMissed)) {
    show({ tab: "phases", group: Math.max(group, 0) });
    return markSource(other ? [party, other] : [finding]);
  }
  const position = findFault(launch, index, party) ?? findFault(launch, index);
  if (position) showStep(position);
  else
    showLine(
      finding,
      "No lane is marked for this finding, so the lanes below may not be those that have it.",
    );
}

function showAdvice(advice) {
  const { evidence } = advice;
  if (evidence.show === "results") show({ tab: "results" });
  else if (evidence.show === "access") showAccess(evidence.access);
  else if (evidence.show === "finding") showFinding(evidence.finding);
  else showLine(advice);
}

// A launch opens on its worst problem. With none, it keeps the view, for comparison.
function showLaunch(index) {
  const launch = launches[index];
  const { counts } = launch;
  const previous = shown.launch?.counts?.accesses[shown.access];
  drawLaunches(
    launches,
    launch,
    records.some(({ record }) => record === "full"),
    (index) => {
      showLaunch(index);
      tellParent(launches[index], {});
    },
  );
  drawAdvice(launch, revealing(showAdvice));
  drawFindings(counts?.findings ?? []);
  drawModel(launch.model);
  document.querySelector("main").hidden = !counts;
  if (!counts) return stopPlaying();

  drawSource(launch, {
    line: revealing(showLine),
    access: revealing(showAccess),
    finding: revealing(showFinding),
  });
  const access = counts.accesses.findIndex(
    (it) => previous && accessName(it) === accessName(previous),
  );
  const timeline = timelinesOf(launch)[shown.position.timeline] ? shown.position.timeline : 0;
  Object.assign(shown, {
    launch,
    position: { step: shown.position.step, timeline },
    access: Math.max(access, 0),
    request: null,
    group: 0,
  });
  if (hasWrongResults(launch)) show({ tab: "results" });
  else if (counts.advice.length > 0) showAdvice(counts.advice[0]);
  else show(shown.tab in tabsOf(launch) ? {} : { tab: "lanes" });
}

function rememberedChoice() {
  try {
    return { ...JSON.parse(window.name) };
  } catch {
    return {};
  }
}

// In a frame, the source is beside the page already, so the views come before it.
if (parent !== window) {
  document.documentElement.classList.add("framed");
  byId("source").before(byId("views"));
}

const lesson = records.find(({ record }) => record === "lesson");
if (lesson) drawLesson(lesson.text);
const hasRefusals = drawRefusals(records);
if (launches.length === 0) {
  redraw(byId("advice"), !hasRefusals && note("No kernel has been launched."));
} else {
  const { launch, tab } = rememberedChoice();
  const faulty = launches.findIndex((it) => hasWrongResults(it) || (it.findings > 0 && it.counts));
  const wishes = [launch, lesson?.opens_on].map((it) => launches.indexOf(attempts[it]));
  showLaunch([...wishes, faulty, 0].find((it) => it >= 0));
  if (shown.launch && Object.hasOwn(tabsOf(shown.launch), tab)) show({ tab });
}

// Pictures are drawn for the width that they have.
new ResizeObserver(() => {
  const redrawIfStale = () => shown.launch && pictureWidth() !== drawnWidth && show({});
  if (!document.querySelector("main").hidden) requestAnimationFrame(redrawIfStale);
}).observe(byId("tabs"));
