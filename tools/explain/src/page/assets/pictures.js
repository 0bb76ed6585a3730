// Draws a buffer as a grid of cells, in rows. A cell is one element, or a block of them if the buffer is large.

const SHADES = 32;
/** In pixels. */
const LARGEST_CELL = 20;
/** A picture is stretched to stay between these ratios of its width to its height. */
const PICTURE_RATIOS = { least: 0.75, most: 16 };

/** @param {ShownBuffer} buffer */
function cellGrid({ numbers, width, columns, sample }) {
  const [stepAcross, stepDown] = sample?.step ?? [1, 1];
  const across = Math.ceil(columns / stepAcross);
  const down = Math.ceil(Math.ceil(numbers / width / columns) / stepDown);
  /** @param {number} cell */
  const firstNumber = (cell) =>
    (Math.floor(cell / across) * stepDown * columns + (cell % across) * stepAcross) * width;
  return {
    across,
    down,
    firstNumber,
    cells: indices(across * down).filter((cell) => firstNumber(cell) < numbers),
    /** @param {number} index */
    cellOf(index) {
      const element = Math.floor(index / width);
      const row = Math.floor(element / columns / stepDown);
      return row * across + Math.floor((element % columns) / stepAcross);
    },
  };
}

/** @typedef {ReturnType<typeof cellGrid>} CellGrid */

/** @type {(grid: CellGrid, cells: Iterable<number>, attributes: Attributes) => SVGElement} */
function cellLayer({ across }, cells, attributes) {
  const squares = [...cells].map(
    (cell) => `M${cell % across} ${Math.floor(cell / across)}h1v1h-1z`,
  );
  return svg("path", { d: squares.join(""), ...attributes });
}

/** @type {(grid: CellGrid, label: string, attributes: Attributes, ...layers: Child[]) => SVGElement} */
function cellPicture({ across, down }, label, attributes, ...layers) {
  const ratio = Math.min(Math.max(across / down, PICTURE_RATIOS.least), PICTURE_RATIOS.most);
  const frame = {
    class: "cells",
    role: "img",
    "aria-label": label,
    viewBox: `0 0 ${across} ${down}`,
    preserveAspectRatio: "none",
    style: `aspect-ratio: ${ratio}; max-width: ${Math.max(across, down * ratio) * LARGEST_CELL}px`,
  };
  return svg("svg", { ...frame, ...attributes }, layers);
}

/**
 * From dark to light, so that the order shows without colour too.
 * @param {number} share From 0 to 1.
 */
const shadeColour = (share) => `hsl(${255 - 200 * share} ${45 + 35 * share}% ${20 + 50 * share}%)`;

/**
 * Where some numbers lie in their buffer.
 * @param {ShownBuffer} buffer
 * @param {NumberRun[]} runs
 */
function reachPicture(buffer, runs) {
  const [grid, cells] = [cellGrid(buffer), new Set()];
  for (const [start, step, length] of runs) {
    for (let taken = 0; taken < length; taken++) cells.add(grid.cellOf(start + taken * step));
  }
  return cellPicture(
    grid,
    `Where they lie in ${buffer.name}`,
    {},
    cellLayer(grid, grid.cells, { class: "plain" }),
    cellLayer(grid, cells, { class: "reached" }),
  );
}

/**
 * A wild wrong value must not leave all the right ones one colour.
 * @type {(all: number[], expected: number[]) => [number, number]}
 */
function shadedRange(all, expected) {
  const [low, high] = [Math.min(...expected), Math.max(...expected)];
  const near = low < high ? all.filter((it) => it >= 2 * low - high && it <= 2 * high - low) : all;
  return [Math.min(...near), Math.max(...near)];
}

/**
 * The buffer's values, beside those that were expected and a map of the wrong ones.
 * @param {ShownBuffer} buffer
 * @param {number} chosen
 * @param {(index: number) => void} choose
 */
function bufferPictures(buffer, chosen, choose) {
  const { sample, width, parts } = buffer;
  const [grid, wrong] = [cellGrid(buffer), heldWrongNumbers(buffer)];
  const field = sample ? 0 : chosen % width;
  /** @param {(string | null)[] | null} texts */
  const values = (texts) =>
    texts && grid.cells.map((cell) => Number(texts[cell * width + field] ?? NaN));
  const actual = sample?.actual ?? values(parts[0].actual) ?? [];
  const expected = sample ? sample.expected : values(parts[0].expected);
  const finite = [...actual, ...(expected ?? [])].filter(Number.isFinite).map(Number);
  const [least, most] = shadedRange(finite, (expected ?? []).filter(Number.isFinite).map(Number));

  /** @param {number} cell */
  function chooseCell(cell) {
    const inside = sample && wrong.find((index) => grid.cellOf(index) === cell);
    choose(Math.min(inside ?? grid.firstNumber(cell) + field, buffer.numbers - 1));
  }
  /** @param {MouseEvent & { currentTarget: SVGElement }} event */
  function click({ clientX, clientY, currentTarget }) {
    const box = currentTarget.getBoundingClientRect();
    /** @type {(share: number, cells: number) => number} */
    const place = (share, cells) => Math.min(Math.max(Math.floor(share * cells), 0), cells - 1);
    const row = place((clientY - box.top) / box.height, grid.down);
    chooseCell(row * grid.across + place((clientX - box.left) / box.width, grid.across));
  }
  /** @type {(title: string, layers: Child) => Child} */
  const figure = (title, layers) =>
    html(
      "figure",
      {},
      html("figcaption", {}, title),
      cellPicture(
        grid,
        title,
        { click },
        layers,
        ["halo", "marker"].map((it) => cellLayer(grid, [grid.cellOf(chosen)], { class: it })),
      ),
    );
  /** @param {(number | null)[]} values */
  function shaded(values) {
    const shades = Map.groupBy(grid.cells, (cell) => {
      const share = ((values[cell] ?? NaN) / 2 - least / 2) / (most / 2 - least / 2 || 1);
      return Number.isFinite(share)
        ? Math.round(Math.min(Math.max(share, 0), 1) * SHADES) / SHADES
        : null;
    });
    return [...shades].map(([share, cells]) =>
      cellLayer(grid, cells, share === null ? { class: "plain" } : { fill: shadeColour(share) }),
    );
  }

  const { across, cells } = grid;
  const steps = { across: 1, down: across, page: TABLE_ROWS * across, last: cells.length - 1 };
  const pictures = html(
    "div",
    {
      id: "pictures",
      role: "group",
      tabindex: 0,
      "aria-label": `Pictures of ${buffer.name}. The arrow keys choose an element.`,
      keydown: gridKeys(steps, grid.cellOf(chosen), chooseCell),
    },
    figure("Actual", shaded(actual)),
    !!buffer.wrong && [
      expected && figure("Expected", shaded(expected)),
      figure("Where they differ", [
        cellLayer(grid, cells, { class: "plain" }),
        cellLayer(grid, sample?.wrong ?? new Set(wrong.map(grid.cellOf)), { class: "wrong" }),
      ]),
    ],
  );
  const ramp = `linear-gradient(to right, ${indices(5).map((step) => shadeColour(step / 4))})`;
  const [low, high] = [least, most].map((value) => String(Number(value.toPrecision(7))));
  const scale = html("i", { class: "ramp", style: `background: ${ramp}` });
  const hasGaps = cells.some((cell) => !Number.isFinite(actual[cell]));
  const caption = html(
    "p",
    { class: "note" },
    finite.length > 0 && (least < most ? [low, scale, high, ". "] : `Every value is ${low}. `),
    finite.some((it) => it < least || it > most) && "Values beyond have the colour of an end. ",
    `Rows of ${counted(buffer.columns, "element")}. `,
    sample && `Each cell is ${sample.step.join(" × ")} elements, and has the colour of its first. `,
    width > 1 && `The colours are those of ${fieldName(buffer, field)}. `,
    hasGaps && "Grey is not written, or not a finite number.",
  );
  return [pictures, caption];
}
