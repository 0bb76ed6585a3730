// Looks up and names the numbers of a buffer, and shows them as a table. A number is a scalar, or one
// component or member of an element. Of a large buffer the page holds only some parts.

const TABLE_ROWS = 8;
const TABLE_NUMBERS = 64;
const MOST_TABLE_COLUMNS = 16;
/** In pixels: one character of a number, the room around a number, and a row's heading. */
const TABLE_SIZES = { character: 8, padding: 30, heading: 64 };

/**
 * Undefined if the page does not hold it.
 * @param {ShownBuffer} buffer
 * @param {number} index
 */
function heldNumber(buffer, index) {
  const part = buffer.parts.findLast(({ start }) => start <= index);
  const place = index - (part?.start ?? 0);
  if (!part || place >= part.actual.length) return undefined;
  const actual = part.actual[place];
  return {
    actual,
    expected: part.expected?.[place],
    before: part.before?.[place] ?? actual,
    isWrong: part.wrong.includes(index),
    origin: part.origins ? part.origins[place] : { writes: 0 },
  };
}

/** @param {ShownBuffer} buffer */
const heldWrongNumbers = (buffer) => buffer.parts.flatMap((part) => part.wrong);

/** @type {(buffer: ShownBuffer, field: number) => string} */
const fieldName = (buffer, field) => buffer.fields[field] ?? ` (number ${field})`;

/** @type {(buffer: ShownBuffer, index: number) => string} */
const numberName = (buffer, index) =>
  `${buffer.name}[${Math.floor(index / buffer.width)}]${fieldName(buffer, index % buffer.width)}`;

/**
 * A matrix keeps its rows and columns. Any other buffer is cut into rows that fit.
 * @param {ShownBuffer} buffer
 * @param {number} pixels The width that the table may have.
 */
function tableLayout(buffer, pixels) {
  const texts = buffer.parts.flatMap((part) => [part.actual, part.expected ?? []].flat());
  const longest = Math.max(3, ...texts.map((text) => text?.length ?? 0));
  const { character, padding, heading } = TABLE_SIZES;
  const fitting = Math.max(2, (pixels - heading) / (longest * character + padding));
  const fits = Math.min(MOST_TABLE_COLUMNS, 2 ** Math.floor(Math.log2(fitting)));
  const isMatrix = buffer.is_matrix && !buffer.sample;
  const { width } = buffer;
  const rowLength = isMatrix ? buffer.columns * width : width > 1 ? width : fits;
  const columns = Math.min(fits, rowLength, buffer.numbers);
  return {
    rowLength,
    columns,
    rows: isMatrix ? TABLE_ROWS : Math.min(TABLE_ROWS, Math.floor(TABLE_NUMBERS / columns)),
    corner: isMatrix ? "row" : "index",
    /** @param {number} row */
    rowName: (row) => (isMatrix || width > 1 ? row : row * rowLength),
    /** @param {number} column */
    columnName(column) {
      const field = fieldName(buffer, column % width);
      if (isMatrix) return `${Math.floor(column / width)}${field}`;
      return width > 1 ? field : `+${column}`;
    },
  };
}

/**
 * Moves by the arrow keys in a grid, and by some rows at once with Page Up and Page Down.
 * @param {{ across: number, down: number, page: number, last: number }} steps
 * @param {number} chosen
 * @param {(index: number) => void} choose
 * @returns {(event: KeyboardEvent) => void}
 */
const gridKeys =
  ({ across, down, page, last }, chosen, choose) =>
  (event) => {
    /** @type {Record<string, number | undefined>} */
    const targets = {
      ArrowLeft: chosen - across,
      ArrowRight: chosen + across,
      ArrowUp: chosen - down,
      ArrowDown: chosen + down,
      PageUp: Math.max(chosen - page, 0),
      PageDown: Math.min(chosen + page, last),
      Home: 0,
      End: last,
    };
    const target = targets[event.key];
    if (target === undefined || event.altKey) return;
    event.preventDefault();
    if (target >= 0 && target <= last) choose(target);
  };

/**
 * The rows and columns around the chosen number, with buttons that lead to the others.
 * @param {ShownBuffer} buffer
 * @param {number} chosen
 * @param {number} pixels
 * @param {(index: number) => void} choose
 */
function bufferTable(buffer, chosen, pixels, choose) {
  const { rowLength, columns, rows, corner, rowName, columnName } = tableLayout(buffer, pixels);
  const [allRows, last] = [Math.ceil(buffer.numbers / rowLength), buffer.numbers - 1];
  /** @type {(place: number, size: number, end: number) => number[]} */
  const around = (place, size, end) =>
    indices(size)
      .map((step) => place - (place % size) + step)
      .filter((it) => it < end);
  const shownRows = around(Math.floor(chosen / rowLength), rows, allRows);
  const shownColumns = around(chosen % rowLength, columns, rowLength);

  /** @param {number} index */
  function cell(index) {
    if (index > last) return html("td", { class: "absent" });
    const number = heldNumber(buffer, index);
    const actual = number ? (number.actual ?? "not written") : "?";
    const expected = number?.isWrong && (number.expected ?? "none");
    const attributes = {
      id: index === chosen ? "chosen-number" : undefined,
      class: classes(expected && "wrong", !number?.actual && "blank"),
      tabindex: index === chosen ? 0 : -1,
      "aria-selected": index === chosen,
      "aria-label": `${numberName(buffer, index)}: ${actual}${expected ? `, not ${expected}` : ""}`,
      click() {
        choose(index);
        byId("chosen-number").focus({ preventScroll: true });
      },
    };
    return html(
      "td",
      attributes,
      html("span", {}, actual),
      expected && html("b", {}, `≠ ${expected}`),
    );
  }

  /** @type {(id: string, label: string, target: number, exists: boolean) => Child} */
  const pager = (id, label, target, exists) =>
    html(
      "button",
      { id, "aria-disabled": !exists, click: () => exists && choose(Math.min(target, last)) },
      label,
    );
  const [page, [top], [left]] = [rows * rowLength, shownRows, shownColumns];
  const row = chosen - (chosen % rowLength);
  const pagers = [
    allRows > rows && [
      pager("rows-above", "↑ Earlier", chosen - page, top > 0),
      pager("rows-below", "↓ Later", chosen + page, top + rows < allRows),
    ],
    rowLength > columns && [
      pager("columns-left", "← Left", row + left - columns, left > 0),
      pager("columns-right", "→ Right", row + left + columns, left + columns < rowLength),
    ],
  ];
  const table = html(
    "table",
    {
      id: "numbers",
      class: classes(!!buffer.wrong && "judged"),
      role: "grid",
      "aria-label": `The numbers of ${buffer.name}`,
      keydown: gridKeys({ across: 1, down: rowLength, page, last }, chosen, choose),
    },
    html(
      "tr",
      {},
      [corner, ...shownColumns.map(columnName)].map((name) => html("th", { scope: "col" }, name)),
    ),
    shownRows.map((row) =>
      html(
        "tr",
        {},
        html("th", { scope: "row" }, rowName(row)),
        shownColumns.map((column) => cell(row * rowLength + column)),
      ),
    ),
  );
  const key =
    !!buffer.wrong && html("span", { class: "note" }, "After ≠ is the number that was expected.");
  return [
    html("div", { class: "numbers" }, table),
    html("div", { class: "controls" }, pagers, key),
  ];
}
