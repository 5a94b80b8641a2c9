// Waits until the pending work of actions has finished.

/**
 * @typedef {object} WaitOptions
 * @property {"nothing" | "change" | "load" | "ready" | "settled"} condition
 * @property {number} max_wait The time that remains of this wait.
 * @property {number} max_duration `settle.max_wait`.
 * @property {number} horizon
 * @property {boolean} redraw
 * @property {boolean} waits_for_network Whether background requests delay settling, for up to `network_idle_cap`.
 * @property {number} network_idle_cap
 * @property {string | null} beacon
 * @property {string[]} busy_markers
 * @property {string[]} background_requests Regular expressions for whole URLs.
 * @property {string[]} long_polls The URLs, without a query, that outlasted `network_idle_cap` on an earlier page.
 * @property {boolean} include_styles Whether the snapshot includes computed styles.
 */

/** A wait polls at least this often, because some changes cause no mutation. */
const POLL_INTERVAL_MS = 50;
const MAX_DISPLAYED_URL_LENGTH = 200;

const lastAction = { startTime: 0, isTimedOut: false };
let lastObservedChangeCount = -1;
let hasWorkFinished = false;

addListener(window, "tdscript:work-finished", () => {
  hasWorkFinished = true;
  notifyWaiters();
});
addListener(window, "tdscript:action-started", () => {
  Object.assign(lastAction, { startTime: performance.now(), isTimedOut: false });
});
addListener(window, "tdscript:persistent-state", () => Reflect.get(globalThis, "tdscriptReportPersistentState")(""));
addListener(window, "tdscript:cause", (event) =>
  Reflect.get(globalThis, "tdscriptReportCause")?.(/** @type {CustomEvent<string>} */ (event).detail),
);
addListener(window, "load", notifyWaiters);
const WAKING_EVENTS = ["load", "error", "transitionend", "animationend"];
for (const type of WAKING_EVENTS) addListener(document, type, notifyWaiters, true);

/** Sends `command` to the main world. @param {"begin" | "observed" | "settled" | "timeout"} command */
function sendCommand(command) {
  dispatchEvent(new Event(`tdscript:${command}`));
}

/** Omits the page's own origin. @param {string} url */
const stripOrigin = (url) => (url.startsWith(`${location.origin}/`) ? url.slice(location.origin.length) : url);

/** @param {Work} work */
const describeWork = ({ subject, url }) => `${subject} ${stripOrigin(url).slice(0, MAX_DISPLAYED_URL_LENGTH)}`.trim();

/** Describes the condition that blocks each wait, if any. @param {WaitOptions} options */
function findBlockers(options) {
  const { redraw, beacon, waits_for_network, network_idle_cap } = options;
  const { pendingWork, hasBackgroundRequest } = listPendingWork(options);
  const findWork = (/** @type {Work["level"]} */ level) => {
    const work = pendingWork.find((work) => work.level === level && !work.isOverdue);
    return work && describeWork(work);
  };
  const isWaiting = redraw && !lastAction.isTimedOut;
  const isLoading = window === top && document.readyState !== "complete" && !lastAction.isTimedOut;
  const load = isLoading ? "the page to load" : undefined;
  const lacksBeacon = isWaiting && beacon && window === top && !document.querySelector(beacon);
  const ready = load ?? findWork("ready") ?? (lacksBeacon ? `the readiness beacon ${beacon}` : undefined);
  let settled = ready ?? findWork("settled");
  if (isWaiting && document.readyState === "loading") settled ??= "a frame to load";
  const isWithinNetworkCap = performance.now() - lastAction.startTime < network_idle_cap;
  if (isWaiting && waits_for_network && hasBackgroundRequest && isWithinNetworkCap) settled ??= "other requests";
  return { pendingWork, blockers: { nothing: undefined, change: undefined, load, ready, settled } };
}

/** Returns one piece of work of each kind that the driver distinguishes. @param {Work[]} pendingWork */
function summarizeWork(pendingWork) {
  const summaries = new Map();
  for (const work of pendingWork) {
    const is_overdue = work.isOverdue && work.level !== "idle";
    const is_required = work.level !== "idle" && work.isCurrent;
    const key = `${work.actionId} ${is_overdue} ${is_required}`;
    if (summaries.has(key)) continue;
    const url_pattern = /^(http|ws)/.test(work.sourceUrl) ? stripOrigin(work.sourceUrl).replace(/[?#].*/, "") : null;
    summaries.set(key, {
      description: describeWork(work),
      url_pattern,
      action_id: work.actionId,
      is_overdue,
      is_required,
    });
  }
  return [...summaries.values()];
}

/** Returns the HTTP status of the document, or 0 if it has none. */
function getDocumentStatus() {
  const [entry] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  return entry?.responseStatus ?? 0;
}

/** @param {number} timeoutMs @returns {Promise<void>} */
function waitForChange(timeoutMs) {
  return new Promise((resolve) => {
    const notify = () => {
      clearTimeout(timer);
      changes.waiters.delete(notify);
      resolve();
    };
    const timer = setTimeout(notify, timeoutMs);
    changes.waiters.add(notify);
  });
}

/** Created lazily, because most frames are never observed. @type {MessageChannel | undefined} */
let taskChannel;

/** Uses a message, which unlike a timer is queued after the messages of framework schedulers. @returns {Promise<unknown>} */
function waitForTask() {
  taskChannel ??= new MessageChannel();
  const { port1, port2 } = taskChannel;
  return new Promise((resolve) => {
    port1.addEventListener("message", resolve, { once: true });
    port1.start();
    port2.postMessage(0);
  });
}

/** Has a timeout, because an off-screen frame receives no animation frames. @returns {Promise<unknown>} */
function waitForFrame() {
  return new Promise((resolve) => {
    requestAnimationFrame(resolve);
    setTimeout(resolve, POLL_INTERVAL_MS);
  });
}

/** Waits for the tasks that are already queued, such as a framework's render or a `hashchange`. */
async function drainTasks() {
  for (let iteration = 0; iteration < 4; iteration++) {
    const { count } = changes;
    await waitForTask();
    // The callback of finished work queues the report of its unhandled rejections behind this task.
    const mayHaveRejection = hasWorkFinished;
    hasWorkFinished = false;
    if (count === changes.count && !mayHaveRejection) return;
  }
}

/** @param {WaitOptions} options */
async function waitForCondition(options) {
  const { condition, max_wait } = options;
  const deadline = performance.now() + max_wait;
  if (condition === "change" && changes.count === lastObservedChangeCount) await waitForChange(POLL_INTERVAL_MS);
  let timedOutCondition;
  for (;;) {
    await drainTasks();
    const { pendingWork, blockers } = findBlockers(options);
    const remainingMs = deadline - performance.now();
    if (blockers[condition] && remainingMs > 0) {
      await waitForChange(Math.min(remainingMs, POLL_INTERVAL_MS));
      continue;
    }
    if (blockers[condition] && !timedOutCondition) {
      timedOutCondition = blockers[condition];
      lastAction.isTimedOut = true;
      for (const action of recentActions) action.isOverdue = true;
      sendCommand("timeout");
      continue;
    }
    if (!blockers.settled && condition === "settled") sendCommand("settled");
    sendCommand("observed");
    lastObservedChangeCount = changes.count;
    return {
      ready: !blockers.ready,
      settled: !blockers.settled,
      pending_work: summarizeWork(pendingWork),
      action_ids: [getLatestAction().id],
      http_status: getDocumentStatus(),
      timed_out_condition: timedOutCondition,
    };
  }
}
