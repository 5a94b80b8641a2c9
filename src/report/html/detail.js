// The detail view of one test: its failures, screen, steps and logs. Rendering it again changes only what differs.

/** Number of rows that "Show more" appends to a list. */
const ROWS_PER_PAGE = 1000;

/** What the previous render showed. */
const renderedDetail = { attemptKey: "", screenKey: "" };
/** The number of rows that each list card may show, by element id. @type {Map<string, number>} */
const rowLimits = new Map();

/** @param {TestEntry | undefined} entry @param {((result: TestResult) => void) | undefined} requestRun */
function renderDetail(entry, requestRun) {
  getElement("attempt").hidden = !entry?.result.attempts.length;
  if (!entry) return renderChildren(getElement("summary"), []);
  const { key, result } = entry;
  const { test, attempts, skip_reason } = result;
  // `attempt` and `step` refer to the test of the route.
  const isRouted = getRouteValue("test") === key;
  const attemptIndex = (isRouted ? getRouteIndex("attempt", attempts.length) : undefined) ?? attempts.length - 1;
  const attempt = attempts.at(attemptIndex);
  const selectStep = (/** @type {number} */ index) => {
    renderedDetail.screenKey = "";
    updateRoute({ test: key, attempt: isRouted ? getRouteValue("attempt") : "", step: index + 1 });
  };
  const failureCards = attempt ? listFailureCards(attempt, selectStep) : [];
  const createTextCard = (/** @type {string} */ title, /** @type {string} */ text) =>
    /** @type {KeyedChild} */ ([[title, text], () => createCard(title, createElement("p", "", text))]);
  const metadata = formatMetadata(result, attempt);
  renderChildren(getElement("summary"), [
    [
      [key, result.id, result.status, result.is_requested, Boolean(requestRun)],
      () => createTestHeader(result, requestRun),
    ],
    [metadata, () => createElement("p", "dim metadata", metadata)],
    attempts.length > 1 && [[key, attempts.length, attemptIndex], () => createAttemptTabs(entry, attemptIndex)],
    skip_reason && createTextCard("Skip reason", skip_reason),
    attempt?.expected_failure && createTextCard("Expected failure", attempt.expected_failure),
    // Three images side by side need the full width.
    ...failureCards.filter(({ hasImages }) => hasImages).map(({ child }) => child),
  ]);
  if (!attempt) return;
  const attemptKey = `${key} ${attemptIndex} ${attempt.started}`;
  if (attemptKey !== renderedDetail.attemptKey) rowLimits.clear();
  renderedDetail.attemptKey = attemptKey;
  renderChildren(
    getElement("failures"),
    failureCards.filter(({ hasImages }) => !hasImages).map(({ child }) => child),
  );
  const stepIndex = isRouted ? getRouteIndex("step", attempt.steps.length) : undefined;
  renderLists(attempt, test.file, selectStep);
  renderScreen(attempt, stepIndex);
}

/** @param {TestResult} result @param {Attempt | undefined} attempt */
function formatMetadata({ test }, attempt) {
  const parts = [`${test.file}:${test.line}`];
  if (attempt?.steps.length)
    parts.push(
      formatDuration(attempt.duration_ms),
      formatCount(attempt.steps.length, "step"),
      formatModelUsage([attempt]),
    );
  return parts.join(" · ");
}

/** @param {TestResult} result @param {((result: TestResult) => void) | undefined} requestRun */
function createTestHeader(result, requestRun) {
  const { test, status, is_requested } = result;
  const runLabel = is_requested ? "Run requested" : "Run again";
  return createElement(
    "header",
    "",
    test.groups && createElement("p", "dim", formatGroupPath(result)),
    createElement(
      "div",
      "row",
      createElement("h2", "", formatTestName(result)),
      createElement("span", `badge ${status}`, STATUSES[status].label),
      test.project && createElement("span", "badge project", test.project),
      requestRun && createElement("button", { className: "trailing", onclick: () => requestRun(result) }, runLabel),
    ),
  );
}

/** @param {TestEntry} entry @param {number} selectedIndex */
function createAttemptTabs({ key, result }, selectedIndex) {
  const tabs = result.attempts.map(({ failures }, index) =>
    createElement(
      "button",
      {
        ariaPressed: String(index === selectedIndex),
        onclick: () => updateRoute({ test: key, attempt: index + 1, step: "" }),
      },
      `Attempt ${index + 1}: ${failures.length ? "failed" : "passed"}`,
    ),
  );
  return createElement("div", "row", ...tabs);
}

/** @param {Attempt} attempt @param {(index: number) => void} selectStep */
function listFailureCards(attempt, selectStep) {
  return attempt.failures.slice(0, ROWS_PER_PAGE).map((failure, index) => {
    const stepIndex = findFailedStep(attempt, index);
    const images = listComparisonImages(attempt, stepIndex);
    const createButton = () =>
      createElement("button", { className: "trailing", onclick: () => selectStep(stepIndex) }, `Step ${stepIndex + 1}`);
    /** @type {KeyedChild} */
    const child = [
      [attempt.started, index, stepIndex, failure.message],
      () => createFailureCard(failure, images, stepIndex >= 0 && createButton()),
    ];
    return { child, hasImages: images.length > 0 };
  });
}

/** @param {Attempt} attempt @param {string} testFile @param {(index: number) => void} selectStep */
function renderLists(attempt, testFile, selectStep) {
  const isPageEvent = (/** @type {LogEntry} */ { note }) => note.kind === "console" || note.kind === "request_failed";
  const entriesByStep = Map.groupBy(attempt.log, (entry) => (isPageEvent(entry) ? "page" : entry.step));
  const { attemptKey } = renderedDetail;
  renderListCard("steps", attempt.steps, (step, index) => {
    const properties = {
      index,
      testFile,
      source: attempt.source[step.at.file]?.[step.at.line],
      notes: (entriesByStep.get(index) ?? []).map(({ note }) => note),
      isRunning: attempt.open_steps?.includes(index) ?? false,
    };
    const createRow = () => Object.assign(createStepRow(step, properties), { onclick: () => selectStep(index) });
    return [[attemptKey, { ...step, screenshot: undefined }, properties], createRow];
  });
  renderListCard("console", entriesByStep.get("page") ?? [], ({ note, at_ms }, index) => [
    [attemptKey, index, note],
    () => createElement("li", "", createLogRow(note, at_ms)),
  ]);
  renderListCard("files", entriesByStep.get(null) ?? [], ({ note }, index) => [
    [attemptKey, index, note],
    () => createElement("li", "", createLogRow(note)),
  ]);
}

/** @template T @param {string} id @param {T[]} items @param {(item: T, index: number) => KeyedChild} toChild */
function renderListCard(id, items, toChild) {
  const [, list, footer] = /** @type {HTMLElement[]} */ ([...getElement(id).children]);
  const limit = rowLimits.get(id) ?? ROWS_PER_PAGE;
  getElement(id).hidden = items.length === 0;
  renderChildren(list, items.slice(0, limit).map(toChild));
  footer.hidden = items.length <= limit;
  footer.onclick = () => {
    rowLimits.set(id, limit + ROWS_PER_PAGE);
    renderListCard(id, items, toChild);
  };
}

/** With no `selectedIndex`, shows the first failure or the end. @param {Attempt} attempt @param {number} [selectedIndex] */
function renderScreen(attempt, selectedIndex) {
  const stepIndex = selectedIndex ?? (attempt.failures.length ? findFailedStep(attempt, 0) : -1);
  const screen = stepIndex >= 0 ? findStepScreen(attempt, stepIndex) : findDefaultScreen(attempt);
  // An unrelated update must not interrupt the video.
  const screenKey = JSON.stringify([renderedDetail.attemptKey, selectedIndex, screen, attempt.film.length]);
  getElement("follow").hidden = !attempt.open_steps || selectedIndex === undefined;
  if (screenKey === renderedDetail.screenKey && !attempt.open_steps) return;
  renderedDetail.screenKey = screenKey;
  const hasImage = (/** @type {Step} */ step) => step.screenshot?.path;
  const hasAnyImage = screen?.path || attempt.steps.some(hasImage) || selectedIndex !== undefined;
  showScreen(hasAnyImage ? screen : undefined);
  const timeMs =
    attempt.steps[stepIndex]?.screenshot?.at_ms ?? (stepIndex < 0 ? Infinity : getStepEnd(attempt, stepIndex));
  resetPlayer(attempt, timeMs, highlightStep);
  highlightStep(stepIndex);
}

/** @param {number} index */
function highlightStep(index) {
  for (const [rowIndex, row] of getElement("steps").querySelectorAll("li").entries())
    row.classList.toggle("current", rowIndex === index);
}

getElement("follow").onclick = () => updateRoute({ step: "" });
