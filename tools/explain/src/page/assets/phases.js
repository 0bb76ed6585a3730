// A work-group from top to bottom: a row for each access, a wall for each barrier, and a line
// between the two accesses of each race. A race is only ever drawn between the two work-items that
// its finding names.

const STRIP_HEIGHT = 22;
const STRIP_GAP = 8;
// A row that a race starts from is followed by more room, for its line.
const RACE_GAP = 46;
// In a narrower picture, each label is over its row and not beside it.
const NARROW_PICTURE = 460;
const LABEL_HEIGHT = 16;

// Why nothing orders the two sides.
function raceReason(finding, [one, other]) {
  if (finding.class === "narrow-scope") return "The scope of these atomics does not hold both.";
  if (one.group !== other.group)
    return "They are in different work-groups, which no barrier orders.";
  if (["missing-fence", "read-before-barrier"].includes(finding.class)) {
    return `The barrier between them does not fence ${one.space} memory, so it does not order them.`;
  }
  return "No barrier that both reach lies between them, so either may come first.";
}

function raceCard(launch, index, showParty) {
  const finding = launch.counts.findings[index];
  const parties = launch.trace.parties[index];
  const unbroken = (text) => text.replaceAll(", ", ",\u00a0");
  const side = (party) => {
    const position = findFault(launch, index, party);
    return html(
      position ? "button" : "div",
      {
        class: "party",
        title: position && "Show its lane",
        click: position && (() => showParty(position)),
      },
      html("b", {}, unbroken(`work-item ${party.work_item}`)),
      html("span", {}, unbroken(`in ${groupNameAt(launch, party.group)}`)),
      html("span", {}, `${party.verb} `, html("code", {}, party.element), ` on line ${party.line}`),
    );
  };
  const others = finding.count > 1 && ` This is one case of ${grouped(finding.count)}.`;
  return html(
    "div",
    { class: classes("race-card", isWarning(finding) && "harmless") },
    html(
      "div",
      { class: "parties" },
      side(parties[0]),
      html("b", {}, findingSign(finding)),
      side(parties[1]),
    ),
    html(
      "p",
      {},
      raceReason(finding, parties),
      isWarning(finding) && " It is only a warning.",
      others,
    ),
  );
}

// `ends` are the points of its two work-items, the earlier first.
function raceLine(counts, { finding, accesses, meeting }, ends, width) {
  const [upper, lower] = ends.toSorted((one, other) => one.y - other.y);
  const y = upper.y + (STRIP_HEIGHT + RACE_GAP) / 2;
  const isLevel = upper.y === lower.y;
  const x = upper.x + (lower.x - upper.x) * (isLevel ? 0.5 : (y - upper.y) / (lower.y - upper.y));
  const bend = isLevel ? `Q ${x} ${2 * y - upper.y}` : "L";
  const element = elementName(counts.accesses[accesses[0]], meeting.offset);
  const text = `${findingSign(counts.findings[finding])} race on ${element}`;
  const style = isWarning(counts.findings[finding]) ? "extra" : "faulty";
  const pill = 16 + CHARACTER_WIDTH * text.length;
  const left = Math.max(0, Math.min(x - pill / 2, width - pill));
  return {
    line: [
      svg("path", {
        class: `race ${style}`,
        d: `M ${upper.x} ${upper.y} ${bend} ${lower.x} ${lower.y}`,
      }),
      ends.map((end) => svg("circle", { class: `cell ${style}`, cx: end.x, cy: end.y, r: 7 })),
    ],
    label: [
      svg("rect", { class: style, x: left, y: y - 10, width: pill, height: 20, rx: 10 }),
      svg("text", { class: "middle strong", x: left + pill / 2, y }, text),
    ],
  };
}

function wallText({ line, arrived, fences }, size) {
  if (laneCount(arrived) < size)
    return `✕ line ${line}: ${laneCount(arrived)} of ${size} reach the barrier`;
  return `line ${line}: barrier for ${fences.join(" + ") || "no"} memory`;
}

function phasesPicture(counts, group) {
  const [width, size] = [pictureWidth(), group.work_items.length];
  const label = (id) => `line ${counts.accesses[id].line}: ${accessName(counts.accesses[id])}`;
  const labels = group.phases.flatMap((phase) => phase.accesses.map(([id]) => label(id).length));
  const beside = 12 + CHARACTER_WIDTH * Math.max(0, ...labels);
  const isNarrow = width < NARROW_PICTURE || beside > width / 2;
  const left = isNarrow ? 8 : beside;
  const scale = (width - left - 8) / size;
  const strip = (state, y, [start, end]) =>
    svg("rect", {
      class: state,
      x: left + start * scale,
      y,
      width: (end - start) * scale,
      height: STRIP_HEIGHT,
    });
  const strips = (state, y, runs) =>
    svg(
      "g",
      {},
      strip("unused", y, [0, size]),
      runs.map((run) => strip(state, y, run)),
    );
  const parts = [
    svg("text", { x: left, y: 8 }, `work-item ${group.work_items[0]}`),
    svg("text", { class: "end", x: width - 8, y: 8 }, group.work_items.at(-1)),
  ];
  const texts = [];
  const rowsOf = (race) => [
    [race.phase, race.rows[0]],
    [race.last_phase, race.rows[1]],
  ];
  const upperRows = group.races.map(
    (race) =>
      `${race.phase === race.last_phase ? [race.phase, Math.min(...race.rows)] : rowsOf(race)[0]}`,
  );
  const middles = new Map();
  let y = 22;
  group.phases.forEach(({ accesses, has_more_accesses, barrier }, phase) => {
    accesses.forEach(([id, runs], row) => {
      texts.push(
        svg(
          "text",
          {
            class: "haloed",
            x: isNarrow ? left : 0,
            y: y + (isNarrow ? LABEL_HEIGHT : STRIP_HEIGHT) / 2,
          },
          label(id),
        ),
      );
      if (isNarrow) y += LABEL_HEIGHT;
      parts.push(strips("running", y, runs));
      middles.set(`${[phase, row]}`, y + STRIP_HEIGHT / 2);
      y += STRIP_HEIGHT + (upperRows.includes(`${[phase, row]}`) ? RACE_GAP : STRIP_GAP);
    });
    if (has_more_accesses) {
      parts.push(svg("text", { x: left, y: y + LABEL_HEIGHT / 2 }, "… and more accesses"));
      y += LABEL_HEIGHT + STRIP_GAP;
    }
    if (!barrier) return;
    const text = wallText(barrier, size);
    if (laneCount(barrier.arrived) < size) {
      texts.push(
        svg("text", { class: "haloed strong broken", x: left, y: y + LABEL_HEIGHT / 2 }, text),
      );
      parts.push(strips("wall", (y += LABEL_HEIGHT), barrier.arrived));
    } else {
      parts.push(svg("rect", { class: "wall", x: 0, y, width, height: STRIP_HEIGHT }));
      texts.push(
        svg(
          "text",
          { class: "middle strong on-wall", x: width / 2, y: y + STRIP_HEIGHT / 2 },
          text,
        ),
      );
    }
    y += STRIP_HEIGHT + STRIP_GAP;
  });
  const races = group.races.map((race) => {
    const end = (row, side) => ({
      x: left + (race.meeting.local_ids[side] + 0.5) * scale,
      y: middles.get(`${row}`),
    });
    return raceLine(counts, race, rowsOf(race).map(end), width);
  });
  const description = `${counted(group.phases.length, "phase")} with ${counted(races.length, "race")}`;
  return svg(
    "svg",
    { id: "phases", width, height: y, role: "img", "aria-label": description },
    parts,
    svg(
      "g",
      {},
      races.map((it) => it.line),
    ),
    texts,
    races.map((it) => it.label),
  );
}

function drawPhases(launch, index, choose, showParty) {
  const { counts, trace } = launch;
  const group = trace?.groups[index];
  if (!group) {
    redraw(byId("view"), note("Phases are kept for the first launches of each kernel."));
    return markSource([]);
  }
  const barriers = group.phases.map((phase) => phase.barrier).filter(Boolean);
  const races = indices(trace.parties.length).filter((it) => trace.parties[it].length === 2);
  const passed = counted(barriers.length, "barrier");
  const summary =
    `${group.has_more_phases ? `The first ${passed} are shown` : `This work-group meets ${passed}`}. ` +
    "Rows are in the order of their first access. Between barriers, the order may differ next time.";
  redraw(
    byId("view"),
    races.map((finding) => raceCard(launch, finding, showParty)),
    html(
      "div",
      { class: "controls" },
      menu("group-menu", "Work-group", trace.groups.map(groupName), index, choose),
      note(summary),
    ),
    phasesPicture(counts, group),
    legend(["running", "these work-items make the access"], ["unused", "these do not"]),
  );
  markSource(races.length > 0 ? races.flatMap((it) => trace.parties[it]) : barriers);
}
