// Runs the remaining timers of a test's actions at its end, so that their errors count without a wait.

/**
 * Runs the timers in the order in which they are due. None runs while a result is awaited, because it may be the
 * timeout of that result. Returns whether any ran.
 * @param {WaitOptions} options
 */
async function advanceTimers(options) {
  const deadline = performance.now() + options.max_wait;
  let hasRun = false;
  while (performance.now() < deadline) {
    await drainTasks();
    const { pendingWork, blockers } = findBlockers(options);
    const actionWork = pendingWork.filter((work) => !work.isLoad);
    const timers = actionWork.filter((work) => work.timerId);
    const [next] = timers.sort((left, right) => Number(left.dueTime) - Number(right.dueTime));
    const isBlocked = blockers.ready || actionWork.some((work) => work.isAwaited && !work.isOverdue);
    if (isBlocked && (next || hasRun)) await waitForChange(POLL_INTERVAL_MS);
    else if (!next) break;
    else {
      dispatchEvent(new CustomEvent("tdscript:advance", { detail: next.timerId }));
      hasRun = true;
    }
  }
  return hasRun;
}
