// Reads the records that follow the scripts, and keeps track of what is being shown.

const TABS = { lanes: "Lanes", memory: "Memory", phases: "Barriers and races" };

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
const launches = records.filter(({ record }) => record === "launch");
const countsById = new Map(
  launches.filter((it) => it.counts).map((it) => [it.counts_id, it.counts]),
);
launches.forEach((launch, index) => {
  const counts = countsById.get(launch.counts_id);
  Object.assign(launch, { index, counts, trace: counts && launch.trace });
});

const shown = {
  launch: null,
  tab: "lanes",
  position: { timeline: 0, step: 0 },
  access: 0,
  request: null,
  group: 0,
};
let stopPlaying = () => {};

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
        click: () => show({ tab: name }),
      },
      label,
    );
  redraw(byId("tabs"), Object.entries(TABS).map(tabButton));
  if (tab === "lanes") stopPlaying = drawTimeline(launch, shown.position, showAccess);
  else if (tab === "memory") drawMemory(launch, shown.access, shown.request, showAccess);
  else drawPhases(launch, shown.group, (group) => show({ group }));
}

function showAccess(access, request = null) {
  show({ tab: "memory", access, request });
}

// Goes to the most telling step on a line: a fault, else where the lanes part, else its first.
function showLine(place) {
  const find = (test) =>
    findStep(shown.launch, (line, ...rest) => samePlace(line, place) && test(...rest));
  const parting = find((step, next) => next && laneCount(next.active) < laneCount(step.active));
  const position =
    find((step) => step.faulty) ??
    (parting && { ...parting, step: parting.step + 1 }) ??
    find(() => true);
  show({ tab: "lanes", position: position ?? shown.position });
  if (!position) markSource([place]);
}

function showFinding(index) {
  const groups = shown.launch.trace?.groups ?? [];
  const group = groups.findIndex(({ races }) => races.some((race) => race.finding === index));
  if (group >= 0) show({ tab: "phases", group });
  else showLine(shown.launch.counts.findings[index]);
}

function showAdvice(advice) {
  const { evidence } = advice;
  if (evidence.show === "access") showAccess(evidence.access);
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
    showLaunch,
  );
  drawAdvice(launch, showAdvice);
  drawFindings(counts?.findings ?? []);
  drawModel(launch.model);
  document.querySelector("main").hidden = !counts;
  if (!counts) return stopPlaying();

  drawSource(launch, { line: showLine, access: showAccess, finding: showFinding });
  const access = counts.accesses.findIndex(
    (it) => previous && accessName(it) === accessName(previous),
  );
  const timeline = timelinesOf(launch)[shown.position.timeline] ? shown.position.timeline : 0;
  Object.assign(shown, {
    launch,
    position: { ...shown.position, timeline },
    access: Math.max(access, 0),
    request: null,
    group: 0,
  });
  if (counts.advice.length > 0) showAdvice(counts.advice[0]);
  else show({});
}

const lesson = records.find(({ record }) => record === "lesson");
if (lesson) drawLesson(lesson.text);
if (launches.length === 0) redraw(byId("advice"), note("No kernel has been launched."));
else
  showLaunch(
    Math.max(
      0,
      launches.findIndex((launch) => launch.findings > 0 && launch.counts),
    ),
  );
