// A work-group from top to bottom: a row for each access, a wall for each barrier, and a line
// between the two accesses of each race.

const STRIP_LEFT = 215;
const STRIP_WIDTH = PICTURE_WIDTH - STRIP_LEFT - 8;
const STRIP_HEIGHT = 22;
const STRIP_GAP = 8;
// Rows are further apart in a phase that has a race, to leave room for its line.
const RACE_GAP = 46;

function raceSentence(counts, group, { finding, accesses, meeting }) {
  if (!meeting) return `${counts.findings[finding].message}.`;
  const [first, second] = accesses.map((index) => counts.accesses[index]);
  const [one, other] = meeting.local_ids.map((id) => group.work_items[id]);
  return (
    `For example, work-item ${one} ${verb(first)}s ${elementName(first, meeting.offset)} on line ${first.line}, and ` +
    `work-item ${other} ${verb(second)}s it on line ${second.line}. No barrier orders them, so either may come first.`
  );
}

// `tops` has the place of each access's row in the race's phase.
function raceLine(counts, group, { accesses, meeting }, tops) {
  const size = group.work_items.length;
  const ends = [0, 1].map((side) => {
    const share = meeting ? (meeting.local_ids[side] + 0.5) / size : 0.3 + 0.4 * side;
    return { x: STRIP_LEFT + share * STRIP_WIDTH, y: tops.get(accesses[side]) + STRIP_HEIGHT / 2 };
  });
  const middle = {
    x: (ends[0].x + ends[1].x) / 2,
    y: Math.min(ends[0].y, ends[1].y) + (STRIP_HEIGHT + RACE_GAP) / 2,
  };
  const bend = ends[0].y === ends[1].y ? `Q ${middle.x} ${2 * middle.y - ends[0].y}` : "L";
  const access = counts.accesses[accesses[0]];
  const text = `✕ race on ${meeting ? elementName(access, meeting.offset) : access.memory}`;
  const width = 16 + 7.3 * text.length;
  const left = Math.min(middle.x - width / 2, PICTURE_WIDTH - width);
  return [
    svg("path", {
      class: "race",
      d: `M ${ends[0].x} ${ends[0].y} ${bend} ${ends[1].x} ${ends[1].y}`,
    }),
    ends.map(({ x, y }) =>
      svg("circle", { class: "faulty", cx: x, cy: y, r: 7, stroke: "white", "stroke-width": 2 }),
    ),
    svg("rect", { class: "faulty", x: left, y: middle.y - 10, width, height: 20, rx: 10 }),
    svg("text", { class: "middle strong", x: left + width / 2, y: middle.y }, text),
  ];
}

function phasesPicture(counts, group) {
  const scale = STRIP_WIDTH / group.work_items.length;
  const parts = [
    svg("text", { x: STRIP_LEFT, y: 8 }, `work-item ${group.work_items[0]}`),
    svg("text", { class: "end", x: STRIP_LEFT + STRIP_WIDTH, y: 8 }, group.work_items.at(-1)),
  ];
  let y = 20;
  group.phases.forEach((phase, index) => {
    const races = group.races.filter((race) => race.phase === index);
    const tops = new Map();
    for (const [id, runs] of phase.accesses) {
      const access = counts.accesses[id];
      const strip = (state, [start, end]) =>
        svg("rect", {
          class: state,
          x: STRIP_LEFT + start * scale,
          y,
          width: (end - start) * scale,
          height: STRIP_HEIGHT,
        });
      parts.push(
        svg(
          "text",
          { x: 0, y: y + STRIP_HEIGHT / 2 },
          `line ${access.line}: ${accessName(access)}`.slice(0, 28),
        ),
        svg(
          "g",
          {},
          strip("unused", [0, group.work_items.length]),
          runs.map((run) => strip("running", run)),
        ),
      );
      tops.set(id, y);
      y += STRIP_HEIGHT + (races.some((race) => race.accesses[0] === id) ? RACE_GAP : STRIP_GAP);
    }
    parts.push(races.map((race) => raceLine(counts, group, race, tops)));
    if (phase.barrier) {
      parts.push(
        svg("rect", { class: "wall", x: 0, y, width: PICTURE_WIDTH, height: STRIP_HEIGHT }),
        svg(
          "text",
          { class: "middle strong", x: PICTURE_WIDTH / 2, y: y + STRIP_HEIGHT / 2 },
          `barrier on line ${phase.barrier.line}: every work-item waits for all the others`,
        ),
      );
      y += STRIP_HEIGHT + STRIP_GAP;
    }
  });
  const description = `${counted(group.phases.length, "phase")} with ${counted(group.races.length, "race")}`;
  return svg(
    "svg",
    { id: "phases", viewBox: `0 0 ${PICTURE_WIDTH} ${y}`, role: "img", "aria-label": description },
    parts,
  );
}

function drawPhases({ counts, trace }, index, choose) {
  const group = trace?.groups[index];
  if (!group) {
    redraw(byId("view"), note("Phases are kept for the first launches of each kernel."));
    return markSource([]);
  }
  const barriers = group.phases.map((phase) => phase.barrier).filter(Boolean);
  const summary =
    `${group.has_more_phases ? "The first " : ""}${counted(barriers.length, "barrier")}. ` +
    "Without one, work-items run in no set order.";
  redraw(
    byId("view"),
    html(
      "div",
      { class: "controls" },
      menu("group-menu", "Work-group", trace.groups.map(groupName), index, choose),
      note(summary),
    ),
    group.races.map((race) =>
      html(
        "p",
        { class: "caption" },
        html("span", { class: "bad" }, "✕ "),
        raceSentence(counts, group, race),
      ),
    ),
    phasesPicture(counts, group),
    legend(["running", "these work-items make the access"], ["unused", "these do not"]),
  );
  const racing = group.races.flatMap((race) => race.accesses.map((id) => counts.accesses[id]));
  markSource(racing.length > 0 ? racing : barriers);
}
