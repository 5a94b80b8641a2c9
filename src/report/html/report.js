// The entry point of the HTML report, whose results are embedded in the page.

/** @type {Run} */
const run = JSON.parse(getElement("results").textContent ?? "");
const hookResults = new Set(run.hooks);
const reportEntries = createEntries(insertHooks(run), (result) => !hookResults.has(result));

/** Returns the tests, with each hook next to those that it ran for. @param {Run} run */
function insertHooks({ tests, hooks = [] }) {
  const results = [...tests];
  for (const hook of hooks) {
    const isEnclosed = (/** @type {TestResult} */ result) =>
      formatFileName(result) === formatFileName(hook) &&
      (hook.test.groups ?? []).every((name, depth) => result.test.groups?.[depth] === name);
    const index =
      hook.test.hook === "before_all" ? results.findIndex(isEnclosed) : results.findLastIndex(isEnclosed) + 1;
    results.splice(Math.max(index, 0), 0, hook);
  }
  return results;
}

function renderReport() {
  const key = getRouteValue("test");
  const selected =
    key === undefined
      ? (findByStatus(reportEntries, "failed") ??
        findByStatus(reportEntries, "flaky") ??
        reportEntries.find(({ isCounted }) => isCounted))
      : reportEntries.find((entry) => entry.key === key);
  renderTotals(reportEntries);
  renderList(reportEntries, selected, undefined);
  renderChildren(getElement("notices"), [findMissingTestNotice(reportEntries)]);
  renderDetail(selected, undefined);
}

function renderRunMetadata() {
  const metadata = [
    run.shard && `shard ${run.shard.number}/${run.shard.count}`,
    run.shuffle_seed !== undefined && `seed ${run.shuffle_seed}`,
    formatDuration(run.duration_ms),
    formatModelUsage(reportEntries.flatMap(({ result }) => result.attempts)),
    new Date(run.started).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" }),
  ];
  setText("metadata", metadata.filter(Boolean).join(" · "));
  if (run.interrupted) getElement("filters").after(createElement("span", "badge failed", "interrupted"));
}

addEventListener("hashchange", renderReport);
renderRunMetadata();
renderReport();
