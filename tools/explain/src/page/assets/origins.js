// Tells where the chosen number came from: who wrote it, and which inputs reached it.

/** So many inputs of a buffer are listed with their values. Of more, so many runs are named. */
const MAX_LISTED_INPUTS = 6;

/** @param {string} text */
const inCode = (text) => html("code", {}, text);

/** @type {(items: Child[]) => Child[]} */
const withCommas = (items) => items.map((item, index) => [index > 0 && ", ", item]);

/** @type {(launch: LaunchWithResults, detail: ResultsDetail, globalId: number[], writes: number) => Child} */
function writerSentence({ local }, { offset }, globalId, writes) {
  const ids = globalId.map((id, axis) => id - (offset[axis] ?? 0));
  const [item, group, localId] = [
    globalId,
    ids.map((id, axis) => Math.floor(id / local[axis])),
    ids.map((id, axis) => id % local[axis]),
  ].map((point) => (point.length === 1 ? point[0] : `(${point.join(", ")})`));
  const deed = writes > 1 ? `made the last of ${counted(writes, "write")} to it` : "wrote it";
  return [
    html("b", {}, `Work-item ${item}`),
    `, local id ${localId} in work-group ${group}, ${deed}.`,
  ];
}

/** @type {(detail: ResultsDetail, index: number) => Child} */
function quotedLine({ lines }, index) {
  const line = lines[index];
  const isAmbiguous = lines.some(({ file }) => file !== line.file);
  const name = isAmbiguous ? `${line.file}:${line.line}` : `Line ${line.line}`;
  const button = html("button", { class: "chip", click: () => markSource([line]) }, name);
  return html("div", { class: "quote" }, button, inCode(line.text));
}

/** @type {(detail: ResultsDetail, inputs: ReachedInputs) => Child} */
function reachedInputs({ buffers }, [position, count, runs]) {
  const buffer = buffers[position];
  /** @param {number} index */
  function withValue(index) {
    const value = heldNumber(buffer, index)?.before;
    return inCode(numberName(buffer, index) + (value ? ` = ${value}` : ""));
  }
  /** @param {NumberRun} run */
  const span = ([start, step, length]) => [
    inCode(numberName(buffer, start)),
    length > 1 && [" to ", inCode(numberName(buffer, start + (length - 1) * step))],
    length > 1 && step > 1 && ` in steps of ${grouped(step)}`,
  ];
  /** @param {NumberRun[]} runs */
  const total = (runs) => runs.reduce((sum, [, , length]) => sum + length, 0);
  const named = runs.slice(0, MAX_LISTED_INPUTS);
  const list =
    count <= MAX_LISTED_INPUTS
      ? runs.flatMap(([start, step, length]) =>
          indices(length).map((it) => withValue(start + it * step)),
        )
      : named.map(span);
  const [unnamed, undrawn] = [count - total(named), count - total(runs)];
  const hasChanged = buffer.parts.some((part) => part.before);
  const text = html(
    "p",
    {},
    html("b", {}, `${grouped(count)} of the ${counted(buffer.numbers, "number")}`),
    [" in ", inCode(buffer.name), hasChanged && ", as it was before the launch", ": "],
    withCommas(list),
    unnamed > 0 && ` and ${grouped(unnamed)} more`,
    undrawn > 0 && `. The picture leaves out the last ${grouped(undrawn)}`,
  );
  return html("div", { class: "inputs" }, text, buffer.numbers > 1 && reachPicture(buffer, runs));
}

/**
 * What reached a number that no kernel should rely on.
 * @type {(detail: ResultsDetail, it: OriginNote) => Child}
 */
function suspectSource(detail, it) {
  /** @type {(...text: Child[]) => Child} */
  const warning = (...text) => html("p", { class: "bad" }, "✕ ", text);
  switch (it.kind) {
    case "unwritten":
      return [
        warning("It depends on ", inCode(it.name), ", which was read before anything wrote it."),
        quotedLine(detail, it.line),
      ];
    case "outside":
      return [
        warning("It depends on a read out of bounds", it.name && [", of ", inCode(it.name)], "."),
        quotedLine(detail, it.line),
      ];
    case "unset":
      return warning("It depends on ", inCode(it.name), ", which was never given a value.");
    default:
      return null;
  }
}

/** @type {(detail: ResultsDetail, origin: NumberOrigin, isSuspect: boolean) => Child} */
function numberSources(detail, origin, isSuspect) {
  const { inputs = [], steering = [], notes = [], is_cut_short } = origin;
  const own = notes.map((index) => detail.notes[index]);
  const others = own.flatMap((it) => (it.kind === "other" ? inCode(it.name) : []));
  const stores = own.flatMap((it) => (it.kind === "store" ? it.line : []));
  stores.sort((one, other) => detail.lines[one].line - detail.lines[other].line);
  const hasInputs = inputs.length + others.length > 0;
  return [
    isSuspect && own.map((it) => suspectSource(detail, it)),
    html("h4", {}, "Computed from"),
    inputs.map((it) => reachedInputs(detail, it)),
    others.length > 0 && html("p", {}, withCommas(others)),
    !hasInputs && !is_cut_short && html("p", {}, "No input. No argument's value flowed into it."),
    own.some((it) => it.kind === "blended") &&
      note("A sampler also blended in the pixels around these."),
    is_cut_short &&
      html(
        "p",
        { class: "cut-short" },
        hasInputs ? "There may be more: " : "Not known: ",
        "the page's limit on following data cut this short. A smaller launch shows it all.",
      ),
    steering.length > 0 && [
      html("h4", {}, "Inputs that chose an index or a branch on the way"),
      steering.map((it) => reachedInputs(detail, it)),
    ],
    stores.length > 0 && [
      html("h4", {}, "Stored on the way at"),
      stores.map((line) => quotedLine(detail, line)),
    ],
  ];
}

/**
 * Also marks the line that wrote it.
 * @param {LaunchWithResults} launch
 * @param {ResultsDetail} detail
 * @param {ShownBuffer} buffer
 * @param {number} index
 * @returns {Child}
 */
function numberStory(launch, detail, buffer, index) {
  const number = heldNumber(buffer, index);
  const element = Math.floor(index / buffer.width);
  const cell = `row ${Math.floor(element / buffer.columns)}, column ${element % buffer.columns}`;
  const name = [inCode(numberName(buffer, index)), buffer.is_matrix && ` (${cell})`];
  const writer = detail.unfollowed ? undefined : number?.origin?.by;
  markSource(writer ? [detail.lines[writer[1]]] : []);
  if (!number) {
    const why = "Of a large buffer it holds the first wrong numbers, the start and the end.";
    return [html("h3", {}, name, " is not on the page"), note(why)];
  }

  const { actual, expected, before, isWrong, origin } = number;
  const heading = html(
    "h3",
    { class: classes(isWrong && "bad") },
    isWrong && "✕ ",
    name,
    actual === null ? " was not written" : ` is ${actual}`,
    isWrong && `, but should be ${expected ?? "left alone"}`,
    !isWrong &&
      expected !== undefined &&
      ([actual, null].includes(expected) ? ", as expected" : `, near enough to ${expected}`),
  );
  if (detail.unfollowed) {
    return [heading, note(`Where it came from is not known, because ${detail.unfollowed}.`)];
  }
  if (!origin) {
    const why = "a second run gave it another value. That is a sign of a race.";
    return [heading, note(`Where it came from is not known, because ${why}`)];
  }
  if (!origin.by) {
    const kept = actual !== null && " It still holds what it held before the launch.";
    const hint =
      isWrong &&
      note("Check the index of the store, the conditions around it, and the launch's size.");
    return [heading, html("p", {}, html("b", {}, "No work-item wrote it."), kept), hint];
  }
  const [globalId, line] = origin.by;
  return [
    heading,
    html(
      "p",
      {},
      writerSentence(launch, detail, globalId, origin.writes),
      before !== actual && ` Before the launch it held ${before}.`,
    ),
    quotedLine(detail, line),
    // The checks follow single bits, so they know better whether an undefined value did harm.
    numberSources(detail, origin, isWrong || launch.findings > 0),
  ];
}
