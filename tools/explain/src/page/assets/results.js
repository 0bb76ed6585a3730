// The view of results: one buffer as a table or as pictures, and the story of one of its numbers.

/** @typedef {{ buffer: number, index: number, form: "table" | "picture" }} ResultsChoice */

/** @type {WeakMap<LaunchWithResults, ResultsChoice>} */
const resultsChoices = new WeakMap();

/** @type {(detail: ResultsDetail, buffer: number) => ResultsChoice} */
function firstChoiceIn({ buffers }, buffer) {
  const index = heldWrongNumbers(buffers[buffer])[0] ?? 0;
  return { buffer, index, form: buffers[buffer].is_matrix ? "picture" : "table" };
}

/**
 * The first buffer that is wrong, else that the launch wrote, and a judged one before others.
 * @param {ResultsDetail} detail
 */
function firstChoice(detail) {
  /** @param {ShownBuffer} buffer */
  const isWritten = (buffer) => buffer.parts.some((part) => part.origins ?? part.before);
  /** @type {((buffer: ShownBuffer) => unknown)[]} */
  const tests = [(it) => it.wrong, (it) => it.wrong !== null && isWritten(it), isWritten];
  const found = tests.map((test) => detail.buffers.findIndex(test)).find((it) => it >= 0);
  return firstChoiceIn(detail, found ?? 0);
}

/** @type {(launch: LaunchWithResults, buffer: ShownBuffer) => Child} */
function bufferSummary(launch, { name, numbers, wrong, tolerance }) {
  const all = counted(numbers, "number");
  const share = wrong === 1 ? "1 is" : wrong === numbers ? "All are" : `${grouped(wrong ?? 0)} are`;
  const within = tolerance && ` A number may be off by ${tolerance}.`;
  return html(
    "p",
    { id: "buffer-summary" },
    wrong === null
      ? [inCode(name), ` has ${all}. Nothing says what to expect, so they are not judged.`]
      : wrong === 0
        ? [inCode(name), ` has ${all}, all as expected.`, within]
        : [inCode(name), ` has ${all}. `, html("b", {}, `${share} wrong.`), within],
    launch.results?.ended_early && " The launch ended early, so they may be unfinished.",
    hasWrongResults(launch) && !!wrong && launch.findings > 0 && " A finding may be the cause.",
  );
}

/** @param {LaunchWithResults} launch */
function drawResults(launch) {
  const [view, detail] = [byId("view"), launch.results?.detail];
  if (!detail?.buffers.length) {
    markSource([]);
    const left =
      "Only the verdict on this launch's results was kept, so that the page stays small.";
    return redraw(view, note(detail ? "The kernel has no buffers." : left));
  }
  const choice = resultsChoices.get(launch) ?? firstChoice(detail);
  const { index, form } = choice;
  const buffer = detail.buffers[choice.buffer];
  /** @param {Partial<ResultsChoice>} changes */
  function change(changes) {
    resultsChoices.set(launch, { ...choice, ...changes });
    drawResults(launch);
  }
  /** @param {number} index */
  const choose = (index) => change({ index });
  /** @type {(id: string, isPressed: boolean, changes: () => Partial<ResultsChoice>, ...label: Child[]) => Child} */
  const toggle = (id, isPressed, changes, ...label) =>
    html("button", { id, "aria-pressed": isPressed, click: () => change(changes()) }, label);

  const buffers = detail.buffers.map(({ name, wrong }, position) =>
    toggle(
      `buffer-${position}`,
      position === choice.buffer,
      () => firstChoiceIn(detail, position),
      inCode(name),
      !!wrong && " ✕",
    ),
  );
  const forms = [
    toggle("as-table", form === "table", () => ({ form: "table" }), "Table"),
    toggle("as-picture", form === "picture", () => ({ form: "picture" }), "Picture"),
  ];
  const elementInput = html("input", {
    id: "chosen-element",
    type: "number",
    min: 0,
    max: Math.ceil(buffer.numbers / buffer.width) - 1,
    value: Math.floor(index / buffer.width),
    change() {
      const wanted = Math.floor(elementInput.valueAsNumber || 0) * buffer.width;
      choose(Math.min(Math.max(wanted, 0), buffer.numbers - 1));
    },
  });
  const wrong = heldWrongNumbers(buffer);
  const nextWrong = () => choose(wrong.find((it) => it > index) ?? wrong[0]);
  const controls = html(
    "div",
    { class: "controls" },
    html("span", { class: "choices", role: "group", "aria-label": "Buffer" }, buffers),
    html("span", { class: "choices", role: "group", "aria-label": "Form" }, forms),
    html("label", {}, "Element ", elementInput),
    wrong.length > 0 && html("button", { id: "next-wrong", click: nextWrong }, "Next wrong"),
  );

  const numbers = () => [
    form === "table"
      ? bufferTable(buffer, index, view.clientWidth, choose)
      : bufferPictures(buffer, index, choose),
    html("section", { id: "story" }, numberStory(launch, detail, buffer, index)),
  ];
  redraw(
    view,
    html(
      "div",
      { id: "results" },
      controls,
      bufferSummary(launch, buffer),
      buffer.numbers > 0 && numbers(),
      detail.more_buffers > 0 && note(`${counted(detail.more_buffers, "more buffer")} left out.`),
    ),
  );
}
