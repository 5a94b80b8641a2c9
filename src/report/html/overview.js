// The overview of the run: its totals and the test list.

/**
 * @typedef {{ key: string, result: TestResult, isCounted: boolean }} TestEntry
 *   `key` identifies the test in links. A `before_all` or `after_all` hook that did not fail is not counted as a test.
 */

const searchInput = /** @type {HTMLInputElement} */ (getElement("search"));
/** The link that was last scrolled into view. @type {string | null} */
let revealedHref = null;

/** @param {TestResult[]} results @param {(result: TestResult) => boolean} isCounted @returns {TestEntry[]} */
function createEntries(results, isCounted) {
  /** Redaction can make two titles equal. @type {Map<string, number>} */
  const titleCounts = new Map();
  return results.map((result) => {
    const title = formatTitle(result);
    const count = (titleCounts.get(title) ?? 0) + 1;
    titleCounts.set(title, count);
    return { key: count > 1 ? `${title} (${count})` : title, result, isCounted: isCounted(result) };
  });
}

/** @param {TestEntry[]} entries @param {Status} status */
function findByStatus(entries, status) {
  return entries.find(({ result }) => result.status === status);
}

/** @param {TestEntry[]} entries */
function renderTotals(entries) {
  const tests = entries.filter(({ isCounted }) => isCounted);
  const selectedStatus = getRouteValue("status") ?? "";
  const counts = Object.entries(STATUSES).map(([status, { label }]) => ({
    status,
    label,
    count: sumBy(tests, ({ result }) => Number(result.status === status)),
  }));
  const filters = [
    { status: "", label: "", count: tests.length },
    ...counts.filter(({ status, count }) => count || status === selectedStatus),
  ];
  const createFilter = (/** @type {typeof counts[0]} */ { status, label }) =>
    createElement(
      "button",
      { className: status || "all", onclick: () => updateRoute({ status }) },
      !status && "All ",
      createElement("b", ""),
      status && ` ${label}`,
    );
  renderChildren(
    getElement("filters"),
    filters.map((filter) => [filter.status, () => createFilter(filter)]),
  );
  for (const [index, button] of getElement("filters").querySelectorAll("button").entries()) {
    button.ariaPressed = String(filters[index].status === selectedStatus);
    button.children[0].textContent = String(filters[index].count);
  }
  const nonzeroCounts = counts.filter(({ count }) => count);
  getElement("proportions").replaceChildren();
  for (const { status, count } of nonzeroCounts)
    getElement("proportions").appendChild(createElement("div", status)).style.flex = `${count}`;
  document.title = `${nonzeroCounts.map(({ label, count }) => `${count} ${label}`).join(", ") || "No tests"} · tdscript`;
}

/** @param {TestEntry[]} entries */
function filterEntries(entries) {
  const [status, words] = [getRouteValue("status"), (getRouteValue("search") ?? "").toLowerCase().split(/\s+/)];
  return entries.filter(({ result, isCounted }) => {
    const errors = result.attempts.flatMap(({ failures, expected_failure }) => [
      expected_failure,
      ...failures.flatMap(({ name, message, frames }) => [
        name,
        message,
        ...frames.map(({ at }) => formatLocation(at)),
      ]),
    ]);
    const text = [formatTitle(result), result.skip_reason, ...errors].join(" ").toLowerCase();
    return (!status || (isCounted && result.status === status)) && words.every((word) => text.includes(word));
  });
}

/**
 * Lists the failed tests, then the other tests of each file. Files with a flaky test are first.
 * @param {TestEntry[]} entries @param {TestEntry | undefined} selected
 * @param {((result: TestResult) => void) | undefined} requestRun
 */
function renderList(entries, selected, requestRun) {
  const search = getRouteValue("search") ?? "";
  if (searchInput.value !== search) searchInput.value = search;
  const { failed = [], other = [] } = Object.groupBy(filterEntries(entries), ({ result }) =>
    result.status === "failed" ? "failed" : "other",
  );
  const hasFlakyTest = (/** @type {TestEntry[]} */ tests) => Number(Boolean(findByStatus(tests, "flaky")));
  const files = [...Map.groupBy(other, ({ result }) => formatFileName(result))];
  files.sort(([, left], [, right]) => hasFlakyTest(right) - hasFlakyTest(left));
  /** @returns {KeyedChild} */
  const toRow = (/** @type {TestEntry} */ entry) => {
    const { id, status, is_requested, attempts } = entry.result;
    const key = [entry.key, id, status, is_requested, attempts[0]?.started, Boolean(requestRun)];
    return [key, () => createTestRow(entry, requestRun)];
  };
  /** @type {KeyedChild[]} */
  const children = failed.length ? [[0, () => createElement("h2", "failures", "Failures")], ...failed.map(toRow)] : [];
  for (const [file, tests] of files) {
    children.push([file, () => createElement("h2", "", file)]);
    for (const [index, entry] of tests.entries()) {
      const groupPath = formatGroupPath(entry.result);
      if (groupPath && (index === 0 || groupPath !== formatGroupPath(tests[index - 1].result)))
        children.push([[entry.key], () => createElement("h3", "", groupPath)]);
      children.push(toRow(entry));
    }
  }
  const emptyText = entries.length ? "No test matches." : "No tests.";
  renderChildren(
    getElement("tests"),
    children.length ? children : [[emptyText, () => createElement("p", "", emptyText)]],
  );
  const selectedHref = selected && formatLink(selected);
  for (const link of getElement("tests").querySelectorAll("a")) {
    link.ariaCurrent = link.getAttribute("href") === selectedHref ? "page" : null;
    if (link.ariaCurrent && selectedHref !== revealedHref) revealLink(link);
  }
}

/** Scrolls only the list: `scrollIntoView` would also scroll a narrow page. @param {HTMLAnchorElement} link */
function revealLink(link) {
  const list = /** @type {HTMLElement} */ (link.closest("nav"));
  const [inner, outer] = [link.getBoundingClientRect(), list.getBoundingClientRect()];
  list.scrollTop += Math.min(inner.top - outer.top, Math.max(inner.bottom - outer.bottom, 0));
  revealedHref = link.getAttribute("href");
}

/** @param {TestEntry} entry */
function formatLink({ key }) {
  return `#${new URLSearchParams({ test: key })}`;
}

/** @param {TestEntry} entry @param {((result: TestResult) => void) | undefined} requestRun */
function createTestRow(entry, requestRun) {
  const { result } = entry;
  const failure = result.status === "failed" ? result.attempts.at(-1)?.failures[0] : undefined;
  const groupPath = formatGroupPath(result);
  const prefix =
    failure && `${result.test.project ? `[${result.test.project}] ` : ""}${groupPath && `${groupPath} › `}`;
  const location = failure && formatLocation(failure.frames[0]?.at ?? result.test);
  const durationMs = sumBy(result.attempts, (attempt) => attempt.duration_ms);
  const link = createElement(
    "a",
    {
      href: formatLink(entry),
      className: [!failure && groupPath && "grouped", result.test.hook && "hook"].filter(Boolean).join(" "),
    },
    createStatusIcon(result.status),
    createElement("span", "name", prefix, formatTestName(result)),
    createElement("span", "dim", result.is_requested ? "requested" : durationMs > 0 && formatDuration(durationMs)),
    failure && createElement("span", "message", failure.message.split("\n")[0]),
    failure && createElement("span", "location", location),
  );
  link.onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    // Following the link would drop the filters.
    event.preventDefault();
    updateRoute({ test: entry.key, attempt: "", step: "" });
    getElement("notices").parentElement?.scrollTo(0, 0);
  };
  const label = `Run ${formatTestName(result)}`;
  const button =
    requestRun && createElement("button", { ariaLabel: label, title: label, onclick: () => requestRun(result) }, "▶");
  return createElement("div", "test", link, button);
}

/** @param {string} text @returns {KeyedChild} */
function createNotice(text) {
  return [text, () => createElement("p", "notice", text)];
}

/** Returns a notice if the URL names a test that `entries` lacks. @param {TestEntry[]} entries */
function findMissingTestNotice(entries) {
  const key = getRouteValue("test");
  const isMissing = key !== undefined && !entries.some((entry) => entry.key === key);
  return isMissing && createNotice(`The linked test is not in this run: ${key}`);
}

searchInput.oninput = () => updateRoute({ search: searchInput.value });
