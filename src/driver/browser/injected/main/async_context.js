// Async context tracking: determines which action started the code that is running.

const SHORT_TIMER_MS = 100;
const LONG_TIMER_MS = 500;
/** A timer up to this delay only defers work, so it increments `taskDepth` instead of `timerDepth`. */
const MAX_DEFERRAL_MS = 20;
const MAX_TIMER_DEPTH = 3;
const MAX_TASK_DEPTH = 24;
const MAX_FRAME_DEPTH = 2;
/** The number of chained microtasks after a callback that inherit its context. */
const MAX_MICROTASK_DEPTH = 24;
/** The horizon starts at an action's first timer, if that is set this soon, so a slow handler does not shorten it. */
const MAX_HORIZON_SHIFT_MS = 500;

/**
 * @typedef {object} Action An input, a `js` call, or the load of the document.
 * @property {number} id Its time in microseconds since the epoch, which is unique across documents.
 * @property {"load" | "input" | "script"} type
 * @property {number} inputCount The number of inputs to this document, up to and including this action.
 * @property {number} startTime For a load, the time of the `load` event.
 * @property {boolean} isOverdue A wait for its work timed out.
 */
/** @typedef {{ url: string, endpoint: string, parent: RequestChain | null }} RequestChain */
/**
 * @typedef {object} AsyncContext
 * @property {Action} action
 * @property {number} timerDepth
 * @property {number} taskDepth
 * @property {number} frameDepth
 * @property {boolean} isLate It follows a long timer or a repetition, so only the wait for an idle page covers it.
 * @property {number | null} horizonStart
 * @property {number} dueOffset When its last late callback was due, in ms after `horizonStart`.
 * @property {RequestChain | null} request The requests that led to it, latest first.
 * @property {unknown} callback
 * @property {number} [cause] The serial of its action in causes.js.
 */
/** @typedef {AsyncContext | null} MaybeContext `null` marks background work. */
/**
 * @typedef {object} Continuation How a callback follows the code that scheduled it.
 * @property {number} [timerDepth]
 * @property {number} [taskDepth]
 * @property {number} [frameDepth]
 * @property {number} [delay]
 * @property {boolean} [isPoll]
 * @property {unknown} [callback]
 */

/** @type {WeakMap<object, MaybeContext>} */
const contextsBySource = pinMethods(new WeakMap());
/** `settle.horizon`, which the utility world sends with each query. */
let horizon = Infinity;
let action = createAction("load", 0);
/** The context of code that no tracked callback started. A frame's own load never delays an action. @type {MaybeContext} */
let defaultContext = { ...createContext(), isLate: window !== top };
/** @type {{ context: MaybeContext } | undefined} */
let activeScope;
/** @type {MaybeContext} */
let messagePortContext = null;

/** @param {Action["type"]} type @param {number} inputCount @returns {Action} */
function createAction(type, inputCount) {
  const id = Math.round((timeOrigin + getTime()) * 1000);
  return { id, type, inputCount, startTime: type === "load" ? Infinity : getTime(), isOverdue: false };
}

/** Returns the root context of the current action. @returns {AsyncContext} */
function createContext() {
  const depths = { timerDepth: 0, taskDepth: 0, frameDepth: 0 };
  return { action, ...depths, isLate: false, horizonStart: null, dueOffset: 0, request: null, callback: undefined };
}

/** Whether no input has followed the action of `context`. @param {AsyncContext} context */
const isCurrentAction = (context) => context.action.inputCount === action.inputCount;

/** @param {MaybeContext} context @returns {context is AsyncContext} */
const isTracked = (context) =>
  context !== null && context.dueOffset <= horizon && (context.action.type !== "load" || isCurrentAction(context));

/** @returns {MaybeContext} */
function getCurrentContext() {
  const source = getCurrentEvent()?.target;
  let context = activeScope ? activeScope.context : defaultContext;
  if (source && contextsBySource.has(source)) context = contextsBySource.get(source) ?? null;
  else if (source instanceof natives.WebSocket || source instanceof natives.EventSource) context = null;
  else if (source instanceof natives.MessagePort) context = messagePortContext;
  return isTracked(context) ? context : null;
}

/** @param {MaybeContext} context @param {Continuation} continuation @returns {MaybeContext} */
function deriveContext(context, { timerDepth = 0, taskDepth = 0, frameDepth = 0, delay = 0, isPoll, callback }) {
  if (!isTracked(context)) return null;
  const next = {
    ...context,
    timerDepth: context.timerDepth + timerDepth,
    taskDepth: context.taskDepth + taskDepth,
    frameDepth: context.frameDepth + frameDepth,
    callback,
  };
  const isRepeated =
    isPoll ||
    (timerDepth > 0 && next.timerDepth > MAX_TIMER_DEPTH) ||
    (taskDepth > 0 && next.taskDepth > MAX_TASK_DEPTH) ||
    (frameDepth > 0 && next.frameDepth > MAX_FRAME_DEPTH);
  const isLate = isRepeated || delay > LONG_TIMER_MS;
  if (!isLate && timerDepth === 0) return next;
  const time = getTime();
  next.horizonStart ??= Math.min(time, context.action.startTime + MAX_HORIZON_SHIFT_MS);
  if (!isLate) return next;
  // What a page repeats by itself is background traffic.
  if (context.action.type === "load" && (isRepeated || next.timerDepth > 1)) return null;
  next.isLate = true;
  next.dueOffset = delay + (time - next.horizonStart);
  return isTracked(next) ? next : null;
}

const deriveTaskContext = () => deriveContext(getCurrentContext(), { taskDepth: 1 });

/**
 * Derives a context for a message exchange or a stream, which may never end. That of a load is background
 * traffic, and that of an earlier action is late.
 * @param {Continuation} continuation @returns {MaybeContext}
 */
function deriveStreamContext(continuation) {
  const context = deriveContext(getCurrentContext(), continuation);
  if (!context || context.action.type === "load") return null;
  return isCurrentAction(context) ? context : { ...context, isLate: true };
}

/** Makes `context` current until the microtasks that follow have run. @param {MaybeContext} context */
function enterContext(context) {
  const scope = { context };
  activeScope = scope;
  publishCause();
  // Work that continues through an untracked callback inherits the depths, so the limits still apply.
  if (context?.action === action && (!context.isLate || !defaultContext || defaultContext.isLate)) {
    defaultContext = { ...context, request: null, callback: undefined };
  }
  let remainingDepth = MAX_MICROTASK_DEPTH;
  const exitScope = () => {
    if (activeScope !== scope) return;
    if (remainingDepth-- > 0) startMicrotask(exitScope);
    else activeScope = undefined;
  };
  startMicrotask(exitScope);
}
