// Tracks timers, animation frames and the message ports that frameworks schedule work with.

/** @param {MaybeContext} context @param {unknown} callback @param {number} delay @param {boolean} isRepeating */
function deriveTimerContext(context, callback, delay, isRepeating) {
  const isPolling = delay > MAX_DEFERRAL_MS && context?.callback === callback;
  if ((isRepeating || isPolling) && context?.action.type === "load") {
    // The first tick of a load's interval may render its data. Its errors are those of a poll.
    const isFirstTick = isRepeating && !context.isLate;
    return isFirstTick ? { ...context, isLate: true, timerDepth: 1, dueOffset: delay, callback, cause: 0 } : null;
  }
  const depth = delay > MAX_DEFERRAL_MS || isRepeating ? { timerDepth: 1 } : { taskDepth: 1 };
  return deriveContext(context, { ...depth, delay, callback });
}

const cancelTimer = clearTimeout.bind(window);
/** The time by which the latest timer ran before it was due. Later timers are ordered as if it had passed. */
let skippedTime = 0;
/** The timer that is running before it is due. @type {{ callback: unknown, delay: number, context: AsyncContext } | undefined} */
let earlyTimer;

/** Whether a timer is no step of a loop or a poll. @param {AsyncContext} context @param {number} delay @param {boolean} isRepeating */
const isFiniteTimer = ({ timerDepth, taskDepth, request }, delay, isRepeating) =>
  (timerDepth <= MAX_TIMER_DEPTH && taskDepth <= MAX_TASK_DEPTH) ||
  (delay > SHORT_TIMER_MS && !isRepeating && !request);

for (const name of ["setTimeout", "setInterval"]) {
  wrapMethod(window, name, (native, self, args) => {
    const callback = args[0];
    const delay = Number(args[1]) || 0;
    const isRepeating = name === "setInterval";
    const isFunction = typeof callback === "function";
    // A debounce that reads the clock sets its timer again for the rest of the delay, which must then pass.
    const restarted = earlyTimer && earlyTimer.callback === callback && delay < earlyTimer.delay ? earlyTimer : null;
    let context = restarted?.context ?? deriveTimerContext(getCurrentContext(), callback, delay, isRepeating);
    let startTime = 0;
    let dueTime = 0;
    function trackTimer() {
      if (!context) return;
      startTime = getTime();
      dueTime = startTime + skippedTime + delay;
      const canRunEarly = isFunction && !restarted && isFiniteTimer(context, delay, isRepeating);
      const level = delay <= SHORT_TIMER_MS ? "ready" : "settled";
      const timer = canRunEarly ? { dueTime, runEarly } : undefined;
      trackWork(id, context, { subject: "a timer", level, timer, isAwaited: restarted !== null });
    }
    function runEarly() {
      if (!context) return;
      if (!isRepeating) cancelTimer(id);
      const time = getTime();
      skippedTime = Math.max(skippedTime, dueTime - time);
      earlyTimer = { callback, delay, context };
      // The horizon applies to the timers that follow as if the delay had passed.
      context = { ...context, horizonStart: (context.horizonStart ?? time) - (startTime + delay - time) };
      try {
        invoke(runCallback, window, args.slice(2));
      } finally {
        earlyTimer = undefined;
      }
    }
    /** @this {unknown} @param {unknown[]} callbackArgs */
    function runCallback(...callbackArgs) {
      enterContext(context);
      if (context) untrackWork(id);
      context = isRepeating ? deriveTimerContext(context, callback, delay, isRepeating) : null;
      trackTimer();
      return invoke(callback, this, callbackArgs);
    }
    if (isFunction) args[0] = runCallback;
    const id = invoke(native, self, args);
    trackTimer();
    // Source text cannot be wrapped. A timer with the same delay runs right after it.
    if (context && !isFunction) startTimer(() => untrackWork(id), delay);
    return id;
  });
}
hookMethods(window, ["clearTimeout", "clearInterval"], (_, __, args) => untrackWork(Number(args[0])));

// Most signals outlive their request with no effect, so only the wait for an idle page covers them.
hookMethods(AbortSignal, ["timeout"], (signal, _, args) => {
  const context = deriveTimerContext(getCurrentContext(), signal, Number(args[0]), false);
  trackUntilEvent(signal, ["abort"], context, { subject: "a timer", level: "idle" });
});

// Frame ids are negated so that they do not collide with timer ids.
wrapMethod(window, "requestAnimationFrame", (native, self, args) => {
  const callback = args[0];
  if (typeof callback !== "function") return invoke(native, self, args);
  const context = deriveContext(getCurrentContext(), { frameDepth: 1 });
  const runCallback = (/** @type {number} */ time) => {
    enterContext(context);
    if (context) untrackWork(-id);
    callback(time + pageClock.skippedTime);
  };
  const id = invoke(native, self, [runCallback]);
  // An off-screen frame receives no animation frames.
  const timeout = window === top ? undefined : LONG_TIMER_MS;
  if (context) trackWork(-id, context, { subject: "an animation frame", level: "ready", timeout });
  return id;
});
hookMethods(window, ["cancelAnimationFrame"], (_, __, args) => untrackWork(-args[0]));

wrapMethod(window, "requestIdleCallback", (native, self, args) => {
  const callback = args[0];
  const context = deriveStreamContext({ timerDepth: 1 });
  if (!context || typeof callback !== "function") return invoke(native, self, args);
  const runCallback = (/** @type {IdleDeadline} */ deadline) => {
    enterContext(context);
    untrackWork(runCallback);
    callback(deadline);
  };
  trackWork(runCallback, context, { subject: "an idle callback", level: "settled", timeout: LONG_TIMER_MS });
  return invoke(native, self, [runCallback, args[1]]);
});

// React schedules its rendering and its effects through a message port.
hookMethods(MessagePort.prototype, ["postMessage"], () => {
  messagePortContext = deriveTaskContext();
});
