// What the page says of results outside their view, and of what could not be run at all.

const MAX_SHOWN_REFUSALS = 3;

/**
 * Gives each launch the record of its results, if it has one.
 * @param {PageRecord[]} records
 */
function attachResults(records) {
  /** @type {Map<number | undefined, LaunchWithResults>} */
  const latest = new Map();
  for (const it of records) {
    if (it.record === "launch") latest.set(it.at, it);
    else if (it.record === "results")
      Object.assign(latest.get(it.launch_at) ?? {}, { results: it });
  }
}

/**
 * A launch that ended early is better explained by the finding that ended it.
 * @param {LaunchWithResults} launch
 */
const hasWrongResults = ({ results }) =>
  results !== undefined && results.complaints.length > 0 && !results.ended_early;

/**
 * The line for a launch's card.
 * @param {LaunchWithResults} launch
 */
function resultsLine(launch) {
  if (launch.results?.ended_early) return html("span", { class: "bad" }, "✕ Ended early");
  if (hasWrongResults(launch)) return html("span", { class: "bad" }, "✕ Wrong results");
  const luck = launch.findings > 0 && ", this time";
  return (
    !!launch.results?.judged && html("span", {}, "Results: ", html("b", {}, "as expected"), luck)
  );
}

/**
 * The card that goes among the advice, unless nothing is known to be wrong with the results.
 * @param {LaunchWithResults} launch
 * @param {() => void} open
 */
function resultsAdvice({ results, findings }, open) {
  if (!results || (results.ended_early ? findings > 0 : results.complaints.length === 0))
    return null;
  return html(
    "button",
    { id: "advice-results", class: "advice fault", click: open },
    html("strong", {}, results.ended_early ? "The launch ended early" : "The results are wrong"),
    results.complaints.map((complaint) => html("span", {}, complaint)),
  );
}

/**
 * Shows why programs could not be built or launched, and says whether there were any such.
 * @param {PageRecord[]} records
 */
function drawRefusals(records) {
  /** @type {string[]} */
  const texts = [];
  for (const it of records) {
    // A failed build is told by the device, and again by the command that it stops.
    const text = it.record === "refusal" && it.text.trim();
    if (text && !texts.some((known) => known.includes(text) || text.includes(known)))
      texts.push(text);
  }
  if (texts.length === 0) return false;
  const more = texts.length - MAX_SHOWN_REFUSALS;
  byId("advice").before(
    html(
      "section",
      { id: "refusals", "aria-label": "Errors" },
      html("h2", {}, "✕ A kernel could not be built or launched"),
      texts.slice(0, MAX_SHOWN_REFUSALS).map((text) => html("pre", { tabindex: 0 }, text)),
      more > 0 && note(`And ${counted(more, "other error")}.`),
    ),
  );
  return true;
}
