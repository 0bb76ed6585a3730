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
      html("th", {}, "Lanes active"),
      html("th", { class: "file", colspan: 2 }, file),
    );

  const rows = counts.listing.map((row, index) => {
    const key = placeKey(row);
    const line = lines.get(key);
    const lineChip = (text) =>
      html("button", { class: "chip costly", click: () => show.line(row) }, text);
    const chips = [
      (findings.get(key) ?? []).map(([index, { kind }]) =>
        html("button", { class: "chip fault", click: () => show.finding(index) }, `✕ ${kind}`),
      ),
      line?.splits > 0 ? lineChip(`lanes part ${counted(line.splits, "time")}`) : [],
      line?.lost_additions > 0
        ? lineChip(`${counted(line.lost_additions, "term")} rounded away`)
        : [],
      (accesses.get(key) ?? []).map(([index, access]) => accessChip(access, index, show.access)),
    ].flat();
    const indent = `margin-left: ${Math.min(row.text.search(/\S|$/), 16)}ch`;
    const code = html(
      "td",
      { class: classes("code", /^\s*\/\//.test(row.text) && "comment") },
      row.text,
      chips.length > 0 && html("div", { class: "chips", style: indent }, chips),
    );
    const number = html("td", { class: "number", click: () => show.line(row) }, row.line);
    return [
      row.file !== counts.listing[index - 1]?.file && heading(row.file),
      html("tr", { "data-place": key }, countCells(line, model), number, code),
    ];
  });
  redraw(byId("source"), html("table", {}, rows));
}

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
  const first = source.querySelector(".current");
  const top = first ? first.offsetTop - source.scrollTop : 0;
  if (top < 0 || top + (first?.offsetHeight ?? 0) > source.clientHeight) {
    source.scrollTop += top - source.clientHeight / 3;
  }
}
