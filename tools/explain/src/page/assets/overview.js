// The parts around the source: the lesson, the launches, the advice, the findings and the model.

const MAX_LAUNCH_CARDS = 4;

function drawLesson(text) {
  const [title, ...paragraphs] = text.trim().split(/\n\s*\n/);
  document.title = `refcl: ${title}`;
  byId("lesson").hidden = false;
  redraw(
    byId("lesson"),
    html("h1", {}, title),
    paragraphs.map((text) => html("p", {}, text)),
  );
}

function launchCard(launch, isChosen, choose) {
  const { totals, model } = launch;
  const cost = (cost, noun, subject) => {
    const text = counted(cost.actual, noun);
    const best = cost.actual > cost.ideal && ` (${grouped(cost.ideal)} at best)`;
    return cost.actual > 0 && html("span", {}, `${subject}: `, html("b", {}, text), best);
  };
  return html(
    "button",
    { id: `launch-${launch.index}`, class: "launch", "aria-pressed": isChosen, click: choose },
    html("span", { class: "name" }, launch.kernel),
    html(
      "span",
      {},
      `${launch.global.map(grouped).join(" × ")} work-items, groups of ${launch.local.join(" × ")}`,
    ),
    html("span", {}, "Lanes active: ", html("b", {}, `${activePercent(totals, model)}%`)),
    cost(totals.transactions, "transaction", "Global"),
    cost(totals.passes, "pass", "Local"),
    cost(totals.turns, "turn", "Atomics"),
    totals.lost_additions > 0 &&
      html("span", {}, "Terms rounded away: ", html("b", {}, grouped(totals.lost_additions))),
    resultsLine(launch),
    launch.findings > 0 &&
      (launch.counts?.findings.every((it) => it.severity === "warning")
        ? html("span", { class: "warning" }, `▲ ${counted(launch.findings, "warning")}`)
        : html("span", { class: "bad" }, `✕ ${counted(launch.findings, "finding")}`)),
  );
}

function drawLaunches(launches, chosen, isFull, choose) {
  const card = (launch) => launchCard(launch, launch === chosen, () => choose(launch.index));
  const title = (launch) => {
    const detail = launch.trace ? ", with timelines" : launch.counts ? "" : ", totals only";
    const findings = launch.findings > 0 ? `, ${counted(launch.findings, "finding")}` : "";
    const wrong = hasWrongResults(launch) ? ", wrong results" : "";
    return `${launch.index + 1}. ${launch.kernel}${wrong}${findings}${detail}`;
  };
  const list = () => menu("launch-menu", "Launch", launches.map(title), chosen.index, choose);
  redraw(
    byId("launches"),
    launches.length <= MAX_LAUNCH_CARDS
      ? launches.map(card)
      : [
          card(chosen),
          html("label", {}, `${launches.length.toLocaleString("en")} launches: `, list()),
        ],
    isFull && note("The page is full, so later launches are left out."),
  );
}

function drawAdvice(launch, show) {
  const isError = ({ show, finding }) =>
    show === "finding" && !isWarning(launch.counts.findings[finding]);
  const card = (advice, index) =>
    html(
      "button",
      {
        id: `advice-${index}`,
        class: classes("advice", isError(advice.evidence) && "fault"),
        click: (event) => {
          event.currentTarget.classList.add("chosen");
          show(advice);
        },
      },
      html("strong", {}, advice.line > 0 ? `Line ${advice.line}: ${advice.title}` : advice.title),
      html("span", {}, advice.problem),
      advice.remedy && html("span", {}, html("b", {}, "Fix: "), advice.remedy),
    );
  const allIsWell = html(
    "div",
    { class: "advice good" },
    html("strong", {}, "✓ Nothing stands out"),
    html(
      "span",
      {},
      "There are no findings, and refcl has no advice on speed.",
      launch.results?.judged === 0 && " Nothing says what the results should be.",
    ),
  );
  const advice = launch.counts?.advice;
  const noCounts = note("Only the totals of this launch were kept, so that the page stays small.");
  const wrong = resultsAdvice(launch, () => advice && show({ evidence: { show: "results" } }));
  redraw(
    byId("advice"),
    wrong,
    !advice ? noCounts : advice.length > 0 ? advice.map(card) : !wrong && allIsWell,
  );
}

function drawFindings(findings) {
  const place = ({ file, line, column, message, excerpt }) => [
    html("p", {}, file ? `${file}:${line}:${column}: ${message}` : message),
    file !== "" && html("pre", {}, excerpt),
  ];
  const entry = (finding) =>
    html(
      "div",
      { class: classes("finding", isWarning(finding) && "harmless") },
      html(
        "p",
        { class: isWarning(finding) ? "warning" : "bad" },
        `${findingSign(finding)} ${finding.severity}: ${finding.kind}, ${counted(finding.count, "time")}`,
      ),
      [finding, ...finding.related].map(place),
      finding.help && html("p", {}, html("b", {}, "Fix: "), finding.help),
    );
  redraw(byId("findings"), findings.length > 0 && html("h2", {}, "Findings"), findings.map(entry));
}

function drawModel({ sub_group_size, line_bytes, banks }) {
  redraw(
    byId("model"),
    html("b", {}, "These are counts under a model, not timings. "),
    `A sub-group of ${sub_group_size} work-items, its lanes, runs in lock-step. An access to global ` +
      `memory costs a transaction for each ${line_bytes}-byte cache line that the lanes touch. ` +
      `Local memory has ${banks} banks, each of which serves one 4-byte word in a pass. Atomics on ` +
      `one address take turns. There is no cache, and no compiler removes an access. Counts cover ` +
      `all of the launch that ran. Timelines and phases cover a few work-groups, with those that ` +
      `findings name where the launch could be run again.`,
  );
}
