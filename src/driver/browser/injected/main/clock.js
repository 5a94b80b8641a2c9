// The page's clock, which a test can set and advance. It keeps running at normal speed.
//
// Every timer is recorded, so that one that was set before the first command can fire early too. This layer is below
// timers.js, whose tracking therefore sees an early timer like any other. `Date` and the other sources of the time are
// replaced only on first use.

/** A chain of tasks that one timer starts, such as a render and its effects, is followed up to this length. */
const MAX_TASKS_BETWEEN_TIMERS = 20;

/**
 * @typedef {object} ScheduledTimer
 * @property {() => void} fire
 * @property {number} dueTime As `getPageTime` returns it.
 * @property {number | null} interval
 * @property {number} nativeId It differs from the page's id once the timer has been rescheduled.
 * @property {boolean} isSourceText The browser runs it without this script, which therefore cannot tell when it has.
 */

const clockNatives = {
  Date,
  MessageChannel,
  getDateNow: Date.now,
  startInterval: setInterval.bind(window),
  clearTimer: clearTimeout.bind(window),
  postToPort: unbindMethod(MessagePort.prototype.postMessage),
  sliceArray: unbindMethod(Array.prototype.slice),
};
/** By the id that the page has. @type {Map<number, ScheduledTimer>} */
const scheduledTimers = pinMethods(new Map());
const pageClock = {
  isInstalled: false,
  /** The page's date minus the browser's. */
  dateOffset: 0,
  /** The time by which this document's clock has been advanced. */
  skippedTime: 0,
  /** While the clock advances, the due time of the last timer. No native timer runs meanwhile. @type {number | null} */
  advanceTime: null,
  hasPostedMessage: false,
};

/** The page's `performance.now()`. */
const getPageTime = () => getTime() + pageClock.skippedTime;
const getPageDate = () => clockNatives.getDateNow() + pageClock.dateOffset;

/** A chain of timers without a delay must not keep the clock from advancing. @param {number} delay */
const getDueTime = (delay) =>
  pageClock.advanceTime === null ? getPageTime() + delay : pageClock.advanceTime + (delay || 1);

for (const name of ["setTimeout", "setInterval"]) {
  wrapMethod(window, name, (native, self, args) => {
    const callback = args[0];
    const isSourceText = typeof callback !== "function";
    const delay = Math.max(Number(args[1]) | 0, 0);
    const interval = name === "setInterval" ? delay : null;
    const fire = () => {
      if (interval === null) scheduledTimers.delete(id);
      else timer.dueTime = getDueTime(interval);
      if (isSourceText) intrinsics.evaluate(String(callback));
      else invoke(callback, window, clockNatives.sliceArray(args, 2));
    };
    if (!isSourceText) args[0] = fire;
    const id = invoke(native, self, args);
    const timer = { fire, dueTime: getDueTime(delay), interval, nativeId: id, isSourceText };
    scheduledTimers.set(id, timer);
    if (pageClock.advanceTime !== null) clockNatives.clearTimer(id);
    return id;
  });
}
hookMethods(window, ["clearTimeout", "clearInterval"], (_, __, args) => {
  const id = Number(args[0]);
  const timer = scheduledTimers.get(id);
  if (timer && timer.nativeId !== id) clockNatives.clearTimer(timer.nativeId);
  scheduledTimers.delete(id);
});

function suspendTimers() {
  const time = getPageTime();
  scheduledTimers.forEach((timer, id) => {
    clockNatives.clearTimer(timer.nativeId);
    if (!timer.isSourceText || timer.dueTime > time) return;
    if (timer.interval === null) scheduledTimers.delete(id);
    else timer.dueTime += Math.ceil((time - timer.dueTime) / (timer.interval || 1)) * (timer.interval || 1);
  });
  pageClock.advanceTime = time;
}

function resumeTimers() {
  pageClock.advanceTime = null;
  scheduledTimers.forEach((timer) => {
    const fireAndRepeat = () => {
      if (timer.interval !== null) timer.nativeId = clockNatives.startInterval(timer.fire, timer.interval);
      timer.fire();
    };
    timer.isSourceText = false;
    timer.nativeId = startTimer(fireAndRepeat, Math.ceil(timer.dueTime - getPageTime()));
  });
}

/** Returns the first timer that is due by `endTime`. @param {number} endTime */
function findDueTimer(endTime) {
  /** @type {ScheduledTimer | undefined} */
  let first;
  scheduledTimers.forEach((timer) => {
    if (timer.dueTime <= endTime && timer.dueTime < (first?.dueTime ?? Infinity)) first = timer;
  });
  return first;
}

/** Replaces the sources of the time. */
function installClock() {
  if (pageClock.isInstalled) return;
  pageClock.isInstalled = true;
  const NativeDate = clockNatives.Date;
  wrapMethod(NativeDate, "now", getPageDate);
  globals.Date = createProxy(globals.Date, {
    apply: () => String(new NativeDate(getPageDate())),
    construct: (native, args, subclass) => construct(native, args.length ? args : [getPageDate()], subclass),
  });
  NativeDate.prototype.constructor = globals.Date;

  /** @param {object} owner @param {string} name @param {(value: any) => unknown} convert */
  const convertGetter = (owner, name, convert) => {
    const { get } = /** @type {any} */ (Object.getOwnPropertyDescriptor(owner, name));
    const apply = (/** @type {Function} */ native, /** @type {unknown} */ self) => convert(invoke(native, self, []));
    Object.defineProperty(owner, name, { get: createProxy(get, { apply }) });
  };
  const addSkippedTime = (/** @type {number} */ time) => time + pageClock.skippedTime;
  hookMethods(Performance.prototype, ["now"], addSkippedTime);
  convertGetter(Event.prototype, "timeStamp", addSkippedTime);
  convertGetter(Performance.prototype, "timeOrigin", (time) => time + pageClock.dateOffset - pageClock.skippedTime);

  const formatPrototype = Intl.DateTimeFormat.prototype;
  convertGetter(
    formatPrototype,
    "format",
    (format) =>
      (date = getPageDate()) =>
        format(date),
  );
  wrapMethod(formatPrototype, "formatToParts", (native, self, args) =>
    invoke(native, self, [args[0] === undefined ? getPageDate() : args[0]]),
  );

  const { Temporal } = globals;
  const getInstant = () => Temporal.Instant.fromEpochMilliseconds(getPageDate());
  const getZoned = (timeZone = Temporal.Now.timeZoneId()) => getInstant().toZonedDateTimeISO(timeZone);
  wrapMethod(Temporal?.Now, "instant", getInstant);
  wrapMethod(Temporal?.Now, "zonedDateTimeISO", (_, __, args) => getZoned(args[0]));
  for (const type of ["DateTime", "Date", "Time"]) {
    wrapMethod(Temporal?.Now, `plain${type}ISO`, (_, __, args) => getZoned(args[0])[`toPlain${type}`]());
  }

  hookMethods(MessagePort.prototype, ["postMessage"], () => {
    pageClock.hasPostedMessage = true;
  });
}

/**
 * Advances the clock until its offset is `dateOffset`, as one action. Each timer fires in its own task, at its due time.
 * @param {number} dateOffset @param {boolean} firesOnce @param {number} maxTimerCount
 * @returns {Promise<string>} In JSON, whether all timers that fell due have fired.
 */
function advanceClock(dateOffset, firesOnce, maxTimerCount) {
  installClock();
  emitEvent("resume");
  // It is 0 in a document that has loaded with the new offset.
  const duration = dateOffset - pageClock.dateOffset;
  const skipTime = (/** @type {number} */ time) => {
    const skipped = Math.min(Math.max(Math.ceil(time), 0), dateOffset - pageClock.dateOffset);
    pageClock.dateOffset += skipped;
    pageClock.skippedTime += skipped;
  };
  suspendTimers();
  const endTime = Number(pageClock.advanceTime) + duration;
  if (firesOnce) {
    pageClock.advanceTime = endTime;
    skipTime(duration);
  }
  const { port1, port2 } = new clockNatives.MessageChannel();
  // The work that a timer starts belongs to this action, whichever action set the timer.
  contextsBySource.set(port1, defaultContext);
  const queueStep = () => clockNatives.postToPort(port2, 0);
  let timerCount = 0;
  let taskCount = 0;
  return new Promise((resolve) => {
    port1.onmessage = () => {
      const hasPendingTask = pageClock.hasPostedMessage && taskCount++ < MAX_TASKS_BETWEEN_TIMERS;
      pageClock.hasPostedMessage = false;
      if (hasPendingTask) return queueStep();
      taskCount = 0;
      const timer = findDueTimer(endTime);
      if (!timer || timerCount++ >= maxTimerCount) {
        skipTime(duration);
        resumeTimers();
        return resolve(stringify(!timer));
      }
      // Queued first, because the timer may throw.
      queueStep();
      pageClock.advanceTime = Math.max(Number(pageClock.advanceTime), timer.dueTime);
      skipTime(timer.dueTime - getPageTime());
      timer.fire();
    };
    queueStep();
  });
}

Object.defineProperty(window, "tdscript:clock", {
  value: {
    /** @param {number} dateOffset */
    setOffset(dateOffset) {
      installClock();
      pageClock.dateOffset = dateOffset;
    },
    advance: advanceClock,
  },
  configurable: true,
});
