// The unfinished work of actions, and its report to the utility world (pending_work.js there).

/** Work that has not started, such as a script that was never inserted, is forgotten after this time. */
const MAX_INACTIVE_AGE_MS = 60_000;

/**
 * @typedef {object} Work
 * @property {string} subject Describes it, before the URL if there is one.
 * @property {"ready" | "settled" | "idle"} level The shortest wait that covers it.
 * @property {string} [url]
 * @property {number} [timeout] For work that may never finish. It has the level "idle" after `LONG_TIMER_MS`, and
 *   counts as paused after this time or the horizon.
 * @property {() => boolean} [isActive]
 * @property {{ dueTime: number, runEarly: () => void }} [timer] Set for a timer that may run before it is due.
 * @property {boolean} [isAwaited] Overrides whether it must finish before a timer runs early.
 */
/** @typedef {Work & { context: MaybeContext, startTime: number }} TrackedWork */

/** @type {Map<unknown, TrackedWork>} */
const pendingWork = pinMethods(new Map());

/** @param {unknown} key @param {MaybeContext} context @param {Work} work */
function trackWork(key, context, work) {
  pendingWork.set(key, /** @type {TrackedWork} */ ({ __proto__: null, ...work, context, startTime: getTime() }));
}

/** @param {unknown} key */
function untrackWork(key) {
  if (pendingWork.delete(key)) emitEvent("work-finished");
}

/** @param {TrackedWork} work */
const isPaused = ({ timeout, startTime }) =>
  timeout !== undefined && getTime() - startTime > Math.max(LONG_TIMER_MS, Math.min(timeout, horizon));

/** Tracks `promise`, and returns one whose callbacks run in `context`. @param {Promise<any>} promise @param {MaybeContext} context @param {Work} work */
function trackPromise(promise, context, work) {
  trackWork(promise, context, work);
  const finishTracking = () => {
    enterContext(context);
    untrackWork(promise);
  };
  return chainPromise(
    promise,
    (/** @type {unknown} */ value) => {
      finishTracking();
      if (value instanceof natives.Response) contextsBySource.set(value, context);
      return value;
    },
    (/** @type {unknown} */ error) => {
      finishTracking();
      throw error;
    },
  );
}

/** Runs the listeners of the current event of `source` in `context`. @param {EventTarget} source @param {AsyncContext} context */
function enterEventContext(source, context) {
  contextsBySource.set(source, context);
  publishCause();
  startTimer(() => contextsBySource.get(source) === context && contextsBySource.delete(source));
}

/**
 * Tracks `source` until it fires an event of one of `types`, whose listeners run in `context`.
 * @param {EventTarget} source @param {string[]} types @param {MaybeContext} context @param {Work} work
 */
function trackUntilEvent(source, types, context, work) {
  if (!context) return;
  const finishTracking = () => {
    for (const type of types) removeNativeListener(source, type, finishTracking, true);
    if (!pendingWork.has(finishTracking)) return;
    enterEventContext(source, context);
    // Deferred until the page's own listeners have run.
    startTimer(() => untrackWork(finishTracking));
  };
  trackWork(finishTracking, context, work);
  for (const type of types) addNativeListener(source, type, finishTracking, true);
}

/** Emits one line of JSON for the current action, and one for each piece of work. */
function reportPendingWork() {
  // Without a prototype or an array, `stringify` calls no `toJSON` of the page.
  const formatLine = (/** @type {object} */ fields) => `${stringify({ __proto__: null, ...fields })}\n`;
  let lines = "";
  let hasBackgroundRequest = false;
  pendingWork.forEach((work, key) => {
    const { context, subject, url = "", timeout } = work;
    const age = getTime() - work.startTime;
    const isActive = work.isActive?.() ?? true;
    if (isPaused(work) || (!isActive && age > MAX_INACTIVE_AGE_MS)) pendingWork.delete(key);
    else if (!context || context.dueOffset > horizon) hasBackgroundRequest ||= url !== "";
    else if (isActive) {
      const level = context.isLate || (timeout !== undefined && age > LONG_TIMER_MS) ? "idle" : work.level;
      const { id: actionId, type, isOverdue } = context.action;
      const owner = { actionId, isLoad: type === "load", isOverdue, isCurrent: isCurrentAction(context) };
      const isAwaited = work.isAwaited ?? (timeout === undefined ? url !== "" : timeout === Infinity);
      const timing = { level, age, isAwaited, timerId: work.timer && key, dueTime: work.timer?.dueTime };
      lines += formatLine({ subject, url, sourceUrl: url || (context.request?.url ?? ""), ...timing, ...owner });
    }
  });
  emitEvent("pending-work", formatLine({ ...action, hasBackgroundRequest }) + lines);
}
