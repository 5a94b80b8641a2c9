// The entry point of the live page. It receives a summary of every test, and fetches the detail of the selected one.

/**
 * @typedef {TestResult & { id: number, revision: [number, number], open_steps?: number[], latest_frame?: Frame }} LiveTest
 * @typedef {{ started: string, is_running: boolean, is_watching: boolean, notices: Failure[], ids: number[],
 *   changed: LiveTest[] }} Update
 */

/** @type {Update | undefined} */
let lastUpdate;
/** @type {Map<number, LiveTest>} */
let summaries = new Map();
/** @type {LiveTest | undefined} */
let fetchedDetail;
/** The id and revision of the test whose detail was last requested. */
let requestedRevision = "";
let isFetching = false;
let isConnected = true;
let shownKey = "";
let requestError = "";

/** @param {string} path */
async function postRunRequest(path) {
  const options = { method: "POST", headers: { "X-Requested-With": "tdscript" } };
  const response = await fetch(path, options).catch(() => undefined);
  requestError = response?.ok
    ? ""
    : `The run was not started: ${response ? `HTTP ${response.status}` : "no response"}.`;
  renderLivePage();
}

/** @param {TestResult} result */
function requestTestRun(result) {
  const entry = listLiveEntries().find((entry) => entry.result.id === result.id);
  if (!entry) return;
  updateRoute({ test: entry.key, attempt: "", step: "" });
  postRunRequest(`tests/${result.id}/run`);
}

/** At most one request is in flight, so a slow server only lowers the update rate. @param {LiveTest} summary */
async function fetchDetail({ id, revision, status }) {
  const currentRevision = `${id} ${revision}`;
  if (isFetching || !isConnected || currentRevision === requestedRevision || ["queued", "idle"].includes(status))
    return;
  [isFetching, requestedRevision] = [true, currentRevision];
  /** It is missing between the end of an attempt and its result. @type {LiveTest | undefined} */
  const detail = await fetch(`tests/${id}`)
    .then((response) => response.json())
    .catch(() => undefined);
  if (detail?.open_steps) {
    const { open_steps, latest_frame } = detail;
    Object.assign(detail.attempts[0], { open_steps, latest_frame });
  }
  [isFetching, fetchedDetail] = [false, detail ?? fetchedDetail];
  renderLivePage();
}

function listLiveEntries() {
  const isPending = (/** @type {LiveTest} */ { status }) => status === "running" || status === "queued";
  const results = [...summaries.values()].map((summary) =>
    isConnected || !isPending(summary) ? summary : { ...summary, status: /** @type {Status} */ ("unknown") },
  );
  return createEntries(results, ({ test, status }) => !test.hook || status === "failed" || status === "flaky");
}

/** Returns the linked test, or else the one that most needs attention. @param {TestEntry[]} entries @param {Update} update */
function selectLiveEntry(entries, { started, is_running }) {
  const findByKey = (/** @type {string | undefined} */ key) => entries.find((entry) => entry.key === key);
  const isNewFailure = (/** @type {TestEntry} */ { result: { status, attempts } }) =>
    status === "failed" && Date.parse(attempts[0].started) >= Date.parse(started);
  const shown = findByKey(shownKey);
  return (
    findByKey(getRouteValue("test")) ??
    (shown && isNewFailure(shown) ? shown : entries.find(isNewFailure)) ??
    (shown?.result.status === "running" ? shown : findByStatus(entries, "running")) ??
    (is_running ? undefined : findByStatus(entries, "failed")) ??
    shown ??
    entries.find(({ isCounted }) => isCounted)
  );
}

/** Adds the fetched steps and images to `entry`, unless they are of another attempt. @param {TestEntry} entry */
function addFetchedDetail(entry) {
  const summary = /** @type {LiveTest} */ (entry.result);
  fetchDetail(summary);
  const isCurrent =
    fetchedDetail?.id === summary.id &&
    fetchedDetail.status === summary.status &&
    (summary.status === "running"
      ? fetchedDetail.revision[0] >= summary.revision[0]
      : fetchedDetail.attempts[0]?.started === summary.attempts[0]?.started);
  return isCurrent && fetchedDetail ? { ...entry, result: { ...summary, attempts: fetchedDetail.attempts } } : entry;
}

/** @param {TestEntry[]} entries @param {Update} update */
function formatRunState(entries, { is_running, is_watching, started }) {
  if (!isConnected) return "Disconnected";
  const pendingCount = sumBy(entries, ({ result, isCounted }) =>
    Number(isCounted && /running|queued/.test(result.status)),
  );
  if (is_running) return `Running: ${formatCount(pendingCount, "test")} left`;
  return `${is_watching ? "Watching for changes" : "Finished"} · last run ${new Date(started).toLocaleTimeString()}`;
}

function renderLivePage() {
  if (!lastUpdate) return;
  const entries = listLiveEntries();
  const selected = selectLiveEntry(entries, lastUpdate);
  const requestRun = lastUpdate.is_watching && isConnected ? requestTestRun : undefined;
  shownKey = selected?.key ?? "";
  renderTotals(entries);
  renderList(entries, selected, requestRun);
  setText("metadata", formatRunState(entries, lastUpdate));
  getElement("actions").hidden = !requestRun;
  getElement("run-failed").toggleAttribute("disabled", !findByStatus(entries, "failed"));
  renderChildren(getElement("notices"), [
    !isConnected && createNotice("tdscript is no longer running. This is the last state that it sent."),
    requestError && createNotice(requestError),
    ...lastUpdate.notices.map(createRunNotice),
    findMissingTestNotice(entries),
  ]);
  renderDetail(selected && addFetchedDetail(selected), requestRun);
}

/** @param {Failure} notice @returns {KeyedChild | false} */
function createRunNotice(notice) {
  if (notice.level === "error") return [notice, () => createFailureCard(notice, [])];
  const location = notice.frames[0] ? `${formatLocation(notice.frames[0].at)}: ` : "";
  return notice.level === "warning" && createNotice(location + notice.message);
}

const updates = new EventSource("updates");
updates.onmessage = ({ data }) => {
  const update = /** @type {Update} */ (JSON.parse(data));
  for (const summary of update.changed) summaries.set(summary.id, summary);
  summaries = new Map(update.ids.map((id) => [id, /** @type {LiveTest} */ (summaries.get(id))]));
  [lastUpdate, isConnected] = [update, true];
  renderLivePage();
};
updates.onerror = () => {
  isConnected = false;
  renderLivePage();
};
getElement("page-name").textContent = "live";
getElement("run-all").onclick = () => postRunRequest("run/all");
getElement("run-failed").onclick = () => postRunRequest("run/failed");
addEventListener("hashchange", renderLivePage);
