// The picture of one request. Each row is one transaction, pass or turn, so height is cost, and
// each used cell has the number of the lane that uses it.

const WORD_BYTES = 4;
const MAX_ROWS = 64;
const MAX_COLUMNS = 64;
const ROW_HEIGHT = 16;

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

// The same for the lanes that went out of bounds.
function strayPiecesOf(request, size) {
  const offsets = [];
  for (const [lane, offset] of Object.entries(request.outside ?? {})) offsets[lane] = offset;
  return piecesOf({ ...request, offsets }, size).map((piece) => ({ ...piece, isStray: true }));
}

const remainder = (number, divisor) => number - Math.floor(number / divisor) * divisor;

// A layout has the columns' headings, and rows that each have a label and sparse cells.
function linesLayout(access, request, { line_bytes }) {
  const size = Math.min(line_bytes, Math.max(WORD_BYTES, line_bytes / MAX_COLUMNS));
  const lines = Map.groupBy(
    [...strayPiecesOf(request, size), ...piecesOf(request, size)],
    ({ offset }) => offset - remainder(offset, line_bytes),
  );
  const inOrder = [...lines].sort(([one], [other]) => one - other);
  const rows = inOrder.map(([start, pieces]) => {
    const cells = [];
    for (const piece of pieces) cells[Math.floor((piece.offset - start) / size)] = piece;
    return { label: elementName(access, start), cells };
  });
  const headings = indices(Math.ceil(line_bytes / size)).map((column) => column * size);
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
  const columns = (pieces) => {
    const byBank = Map.groupBy(pieces, ({ offset }) => remainder(offset / WORD_BYTES, banks));
    return indices(banks).map((bank) => byBank.get(bank) ?? []);
  };
  const rows = [
    ...stacked(columns(piecesOf(request, WORD_BYTES)), "pass"),
    ...stacked(columns(strayPiecesOf(request, WORD_BYTES)), "outside"),
  ];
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

// `lanes 0–15`, or how many there are if they are not all neighbours.
function lanesName(lanes) {
  const [first, last, count] = [Math.min(...lanes), Math.max(...lanes), new Set(lanes).size];
  if (count === 1) return `lane ${first}`;
  return last - first + 1 === count ? `lanes ${first}–${last}` : `${count} lanes`;
}

// Where cells are too narrow for numbers, each row names its lanes at its end.
function requestPicture(access, request, { corner, headings, rows }) {
  const shown = rows.slice(0, MAX_ROWS);
  const widthOf = (texts) => CHARACTER_WIDTH * Math.max(...texts.map((it) => `${it}`.length));
  const shorten = (text) => (text.length > 16 ? `…${text.slice(-15)}` : text);
  const margin = 8 + widthOf([corner, ...shown.map(({ label }) => shorten(label))]);
  const names = shown.map(({ cells }) => lanesName(cells.flatMap((it) => it?.lanes ?? [])));
  const room = pictureWidth() - margin - 2;
  const hasNumbers = room / headings.length >= widthOf([request.offsets.length - 1]) + 1;
  const width = Math.min(160, (room - (hasNumbers ? 0 : 8 + widthOf(names))) / headings.length);
  const height = shown.length <= 8 ? 2 * ROW_HEIGHT : ROW_HEIGHT;
  const right = margin + headings.length * width;
  const label = (text, y) => svg("text", { class: "end", x: margin - 6, y }, text);
  const paid = shown.filter(({ cells }) => cells.some((piece) => piece && !piece.isStray));
  const drawRow = (own, row) => {
    const y = ROW_HEIGHT + row * height;
    const used = paid.indexOf(own) < request.cost.ideal ? "running" : "extra";
    const drawCell = (column) => {
      const [piece, x] = [own.cells[column], margin + column * width];
      const state = !piece ? "unused" : piece.isStray ? "faulty" : used;
      const number = piece?.lanes.length > 1 ? "✱" : piece?.lanes[0];
      const text = piece?.isStray ? width >= 8 && "✕" : hasNumbers && number;
      return svg(
        "g",
        {},
        piece &&
          svg("title", {}, `${elementName(access, piece.offset)}: lane ${piece.lanes.join(", ")}`),
        svg("rect", { class: `cell ${state}`, x, y, width, height }),
        (text || text === 0) &&
          svg("text", { class: "middle strong", x: x + width / 2, y: y + height / 2 }, text),
      );
    };
    return [
      label(shorten(own.label), y + height / 2),
      indices(headings.length).map(drawCell),
      !hasNumbers && svg("text", { x: right + 6, y: y + height / 2 }, names[row]),
    ];
  };
  const every = 2 ** Math.max(0, Math.ceil(Math.log2((widthOf(headings) + 4) / width)));
  const heading = (text, column) =>
    column % every === 0 &&
    svg("text", { class: "middle", x: margin + (column + 0.5) * width, y: ROW_HEIGHT / 2 }, text);
  const size = { width: pictureWidth(), height: ROW_HEIGHT + shown.length * height };
  const description = `${counted(request.cost.actual, access.unit)}; the list below has each lane's address`;
  return svg(
    "svg",
    { id: "request", ...size, role: "img", "aria-label": description },
    label(corner, ROW_HEIGHT / 2),
    headings.map(heading),
    shown.map(drawRow),
  );
}

// With no request, it shows the costliest of the launch.
function drawMemory(launch, index, chosenRequest, choose) {
  const { counts, model } = launch;
  const access = counts.accesses[index];
  if (!access) {
    redraw(
      byId("view"),
      note("This launch made no valid access to global, constant or local memory."),
    );
    return markSource([]);
  }
  const request = chosenRequest ?? access.worst;
  const layout = LAYOUTS[access.unit](access, request, model);
  const lanes = [...request.offsets.entries()].filter(([, offset]) => offset !== null);
  const strays = Object.entries(request.outside ?? {}).map(([lane, offset]) => [+lane, offset]);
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
        `${chosenRequest ? "In" : "At its costliest, in"} ${groupNameAt(launch, request.group)}, sub-group ${request.sub_group}`,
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
    strays.length > 0 &&
      html(
        "p",
        { id: "strays", class: "bad" },
        `✕ Out of bounds: ${lanesName(strays.map(([lane]) => lane))}, the first at ${elementName(access, strays[0][1])}.`,
      ),
    requestPicture(access, request, layout),
    layout.rows.length > MAX_ROWS && note(`Only the first ${MAX_ROWS} rows are drawn.`),
    legend(
      ["running", "used by a lane (✱ several)"],
      actual > ideal && ["extra", `used, in an extra ${access.unit}`],
      strays.length > 0 && ["faulty", "✕ wanted by a lane that is out of bounds"],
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
        strays.map(([lane, at]) => `lane ${lane}: ${elementName(access, at)}, out of bounds\n`),
      ),
    ),
  );
  markSource([access], index);
}
