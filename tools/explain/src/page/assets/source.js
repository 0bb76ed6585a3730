// The source, with each line's counts, accesses and findings.

function accessChip(access, index, show) {
  const average = Math.round((10 * access.cost.actual) / access.requests) / 10;
  const isCostly = access.cost.actual >= 2 * access.cost.ideal;
  const attributes = {
    class: classes("chip", isCostly && "costly"),
    "data-access": index,
    title: `${counted(access.requests, "request")} for ${counted(access.bytes, "byte")}`,
    click: () => show(index),
  };
  const text = `${accessName(access)}: ${counted(average, access.unit)} per sub-group`;
  return html("button", attributes, isCostly && "▲ ", text);
}

function countCells(line, model) {
  if (!line) return [html("td"), html("td")];
  const percent = activePercent(line, model);
  const bar = html("span", { class: "bar" }, html("span", { style: `width: ${percent}%` }));
  return [
    html("td", {}, grouped(line.runs)),
    html("td", {}, line.steps > 0 && [`${percent}%`, bar]),
  ];
}

// `show` has a function each for a line, an access and a finding.
function drawSource({ counts, model }, show) {
  const lines = new Map(counts.lines.map((line) => [placeKey(line), line]));
  const accesses = Map.groupBy(counts.accesses.entries(), ([, access]) => placeKey(access));
  const findings = Map.groupBy(counts.findings.entries(), ([, finding]) => placeKey(finding));
  const heading = (file) =>
    html(
      "tr",
      {},
      html("th", {}, "Runs"),
      html("th", { class: "active" }, "Lanes active"),
      html("th", { class: "file", colspan: 2 }, file),
    );

  const rows = counts.listing.map((row, index) => {
    const key = placeKey(row);
    const line = lines.get(key);
    const lineChip = (text) =>
      html("button", { class: "chip costly", click: () => show.line(row) }, text);
    const chips = [
      (findings.get(key) ?? []).map(([index, finding]) =>
        html(
          "button",
          {
            class: classes("chip", isWarning(finding) ? "costly" : "fault"),
            click: () => show.finding(index),
          },
          `${findingSign(finding)} ${finding.kind}`,
        ),
      ),
      line?.splits > 0 ? lineChip(`lanes part ${counted(line.splits, "time")}`) : [],
      line?.lost_additions > 0
        ? lineChip(`${counted(line.lost_additions, "term")} rounded away`)
        : [],
      (accesses.get(key) ?? []).map(([index, access]) => accessChip(access, index, show.access)),
    ].flat();
    const indent = `margin-left: min(${row.text.search(/\S|$/)}ch, 20%)`;
    const code = html(
      "td",
      { class: classes("code", /^\s*\/\//.test(row.text) && "comment") },
      row.text,
      chips.length > 0 && html("div", { class: "chips", style: indent }, chips),
    );
    const button = () =>
      html(
        "button",
        {
          tabindex: -1,
          "aria-label": `Show the lanes at line ${row.line}`,
          click: () => show.line(row),
        },
        row.line,
      );
    const number = html("td", { class: "number" }, line ? button() : row.line);
    return [
      row.file !== counts.listing[index - 1]?.file && heading(row.file),
      html("tr", { "data-place": key }, countCells(line, model), number, code),
    ];
  });
  const keydown = (event) => moveByArrows(event, lineButtons(), "ArrowUp", "ArrowDown");
  redraw(byId("source"), html("table", { keydown }, rows));
}

const lineButtons = () => [...byId("source").querySelectorAll(".number button")];

// Marks some lines and an access, and scrolls the source, but not the page, to the first line.
function markSource(places, access) {
  const source = byId("source");
  const keys = places.map(placeKey);
  for (const row of source.querySelectorAll("[data-place]")) {
    row.classList.toggle("current", keys.includes(row.dataset.place));
  }
  for (const chip of source.querySelectorAll("[data-access]")) {
    chip.setAttribute("aria-pressed", Number(chip.dataset.access) === access);
  }
  const stop = source.querySelector(".current .number button") ?? lineButtons()[0];
  for (const button of lineButtons()) button.tabIndex = button === stop ? 0 : -1;
  const first = source.querySelector(".current");
  const top = first ? first.offsetTop - source.scrollTop : 0;
  if (top < 0 || top + (first?.offsetHeight ?? 0) > source.clientHeight) {
    source.scrollTop += top - source.clientHeight / 3;
  }
}
