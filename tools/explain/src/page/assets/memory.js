// The picture of one request. Each row is one transaction, pass or turn, so height is cost, and
// each used cell has the number of the lane that uses it.

const WORD_BYTES = 4;
const MAX_ROWS = 64;
const MAX_COLUMNS = 64;
const PICTURE_WIDTH = 740;
const ROW_HEIGHT = 15;

// The pieces of `size` bytes that a request touches, in order, each with its lanes.
function piecesOf(request, size) {
  const pieces = new Map();
  request.offsets.forEach((offset, lane) => {
    if (offset === null) return;
    const first = Math.floor(offset / size);
    const count = Math.min(
      Math.ceil((offset + request.bytes) / size) - first,
      MAX_ROWS * MAX_COLUMNS,
    );
    for (const index of indices(count)) {
      pieces.set(first + index, [...(pieces.get(first + index) ?? []), lane]);
    }
  });
  return [...pieces]
    .sort(([one], [other]) => one - other)
    .map(([index, lanes]) => ({ offset: index * size, lanes }));
}

// A layout has the columns' headings, and rows that each have a label and sparse cells.
function linesLayout(access, request, { line_bytes }) {
  const size = Math.min(line_bytes, Math.max(WORD_BYTES, line_bytes / MAX_COLUMNS));
  const lines = Map.groupBy(
    piecesOf(request, size),
    ({ offset }) => offset - (offset % line_bytes),
  );
  const rows = [...lines].map(([start, pieces]) => {
    const cells = [];
    for (const piece of pieces) cells[Math.floor((piece.offset - start) / size)] = piece;
    return { label: elementName(access, start), cells };
  });
  const headings = indices(Math.ceil(line_bytes / size)).map((column) =>
    column % 4 ? "" : column * size,
  );
  return {
    corner: "byte",
    headings,
    rows,
    meaning: `Each row is one ${line_bytes}-byte cache line, which moves whole.`,
  };
}

// Stacks the pieces of each column from the top.
function stacked(columns, noun) {
  const depth = Math.max(...columns.map((column) => column.length));
  return indices(depth).map((row) => ({
    label: `${noun} ${row + 1}`,
    cells: columns.map((column) => column[row]),
  }));
}

function banksLayout(access, request, { banks }) {
  const byBank = Map.groupBy(
    piecesOf(request, WORD_BYTES),
    ({ offset }) => (offset / WORD_BYTES) % banks,
  );
  const rows = stacked(
    indices(banks).map((bank) => byBank.get(bank) ?? []),
    "pass",
  );
  return {
    corner: "bank",
    headings: indices(banks),
    rows,
    meaning: "Each column is a bank, which serves one word in a pass.",
  };
}

function queuesLayout(access, request) {
  const queues = piecesOf(request, request.bytes);
  const rows = stacked(
    queues.map(({ offset, lanes }) => lanes.map((lane) => ({ offset, lanes: [lane] }))),
    "turn",
  );
  const headings = queues.map(({ offset }) => offset / request.bytes);
  return {
    corner: "element",
    headings,
    rows,
    meaning: "Each column is one address, where the lanes take turns.",
  };
}

const LAYOUTS = { transaction: linesLayout, pass: banksLayout, turn: queuesLayout };

function requestPicture(access, request, { corner, headings, rows }) {
  const shown = rows.slice(0, MAX_ROWS);
  const margin =
    8 + 7.3 * Math.min(24, Math.max(corner.length, ...shown.map(({ label }) => label.length)));
  const width = Math.min(160, (PICTURE_WIDTH - margin) / headings.length);
  const height = shown.length <= 8 ? 2 * ROW_HEIGHT : ROW_HEIGHT;
  const label = (text, y) => svg("text", { class: "end", x: margin - 6, y }, text);
  const drawRow = ({ label: text, cells }, row) => {
    const y = ROW_HEIGHT + row * height;
    const drawCell = (column) => {
      const [piece, x] = [cells[column], margin + column * width];
      const state = !piece ? "unused" : row < request.cost.ideal ? "running" : "extra";
      return svg(
        "g",
        {},
        piece &&
          svg("title", {}, `${elementName(access, piece.offset)}: lane ${piece.lanes.join(", ")}`),
        svg("rect", { class: `cell ${state}`, x, y, width, height }),
        piece &&
          svg(
            "text",
            { class: "middle strong", x: x + width / 2, y: y + height / 2 },
            piece.lanes.length > 1 ? "✱" : piece.lanes[0],
          ),
      );
    };
    return [label(text, y + height / 2), indices(headings.length).map(drawCell)];
  };
  const heading = (text, column) =>
    svg("text", { class: "middle", x: margin + (column + 0.5) * width, y: ROW_HEIGHT / 2 }, text);
  const viewBox = `0 0 ${PICTURE_WIDTH} ${ROW_HEIGHT + shown.length * height}`;
  const description = `${counted(request.cost.actual, access.unit)}; the list below has each lane's address`;
  return svg(
    "svg",
    { id: "request", viewBox, role: "img", "aria-label": description },
    label(corner, ROW_HEIGHT / 2),
    headings.map(heading),
    shown.map(drawRow),
  );
}

// With no request, it shows the costliest of the launch.
function drawMemory({ counts, model }, index, chosenRequest, choose) {
  const access = counts.accesses[index];
  if (!access) {
    redraw(byId("view"), note("This launch made no access to global, constant or local memory."));
    return markSource([]);
  }
  const request = chosenRequest ?? access.worst;
  const layout = LAYOUTS[access.unit](access, request, model);
  const lanes = [...request.offsets.entries()].filter(([, offset]) => offset !== null);
  const { actual, ideal } = request.cost;
  const names = counts.accesses.map(
    (access) => `line ${access.line}: ${accessName(access)} (${access.space})`,
  );
  redraw(
    byId("view"),
    html(
      "div",
      { class: "controls" },
      menu("access-menu", "Access", names, index, choose),
      note(
        `${chosenRequest ? "In" : "At its costliest, in"} work-group ${request.group}, sub-group ${request.sub_group}`,
      ),
    ),
    html(
      "p",
      { id: "request-caption", class: "caption" },
      html(
        "b",
        {},
        `${counted(lanes.length, "lane")} ${verb(access)}${lanes.length === 1 ? "s" : ""} ${memoryName(access)} in ${counted(actual, access.unit)}`,
      ),
      actual > ideal ? `, where ${ideal} would do. ` : ", the least possible. ",
      layout.meaning,
    ),
    requestPicture(access, request, layout),
    actual > MAX_ROWS && note(`Only the first ${MAX_ROWS} rows are drawn.`),
    legend(
      ["running", "used by the lane of that number (✱ several)"],
      actual > ideal && ["extra", `used, in an extra ${access.unit}`],
      ["unused", "not used"],
    ),
    note(
      `In the whole launch: ${counted(access.requests, "request")} for ${counted(access.bytes, "byte")}, in ${counted(access.cost.actual, access.unit)}.`,
    ),
    html(
      "details",
      {},
      html("summary", {}, "Each lane's address"),
      html(
        "pre",
        {},
        lanes.map(([lane, offset]) => `lane ${lane}: ${elementName(access, offset)}\n`),
      ),
    ),
  );
  markSource([access], index);
}
