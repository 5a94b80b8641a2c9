// Lists the unfinished work of actions: what the main world tracks, busy markers, animations and images.

/**
 * @typedef {object} Work
 * @property {string} subject Describes it, before the URL if there is one.
 * @property {string} url
 * @property {string} sourceUrl Its URL, or that of the request that led to it.
 * @property {"ready" | "settled" | "idle"} level The shortest wait that covers it.
 * @property {number} age
 * @property {number} actionId
 * @property {boolean} isLoad The load of the document started it.
 * @property {boolean} isOverdue A wait for its action timed out.
 * @property {boolean} isCurrent No input has followed its action.
 * @property {boolean} [isAwaited] It has a result, on which a timer may be the timeout.
 * @property {number} [timerId] Set for a timer that may run before it is due.
 * @property {number} [dueTime]
 */
/** @typedef {{ id: number, type: string, inputCount: number, startTime: number | null, isOverdue: boolean }} Action */

const DEFAULT_BUSY_MARKER = "[aria-busy=true]";
const PROGRESS_INDICATORS = "progress:indeterminate,[role=progressbar]:not([aria-valuenow])";
const LOADING_TEXT = /^\s*(loading|please wait)\b(.{0,40}(\.\.\.|\u2026))?\s*$/im;
const PAINT_ONLY_PROPERTIES = /color|shadow|outline|^fill$|^stroke|^filter$|^background/i;
/** An animation's start time is that of its frame, which may precede the input that started it. */
const ANIMATION_START_TOLERANCE_MS = 50;
/** On a loaded machine, the next animation frame may take this long. */
const FRAME_TIMEOUT_MS = 1000;
const MAX_RECENT_ACTIONS = 100;
/** A frame's element may be in another process, so its `load` event is awaited for this time after the frame's. */
const FRAME_LOAD_EVENT_DELAY_MS = 100;

/** Oldest first. @type {Action[]} */
const recentActions = [];
/** The action after which each busy marker or loading image appeared. `null` if it is permanent. @type {Map<Element, Action | null>} */
let elementOwners = new Map();
/** The observed animations whose `finished` promise is pending. @type {Set<Animation>} */
const unfinishedAnimations = new Set();
let hasObservedLoadedPage = false;
let mainWorldReport = "";
let loadTime = -Infinity;

addListener(window, "load", () => {
  loadTime = performance.now();
});

addListener(window, "tdscript:pending-work", (event) => {
  mainWorldReport = /** @type {CustomEvent<string>} */ (event).detail;
});

/** Returns the visible elements that match `selector`, in shadow roots too. @param {string} selector */
function queryVisibleElements(selector) {
  return queryAllRoots(selector).filter((element) => element.checkVisibility(VISIBILITY_OPTIONS));
}

/** Returns the running, finite animations of a relevant property. @param {(property: string) => boolean} isRelevant */
function getFiniteAnimations(isRelevant) {
  return [...roots]
    .flatMap((root) => root.getAnimations())
    .filter((animation) => {
      const { effect, playState, timeline } = animation;
      if (playState !== "running" || timeline !== document.timeline || !(effect instanceof KeyframeEffect))
        return false;
      const properties = effect
        .getKeyframes()
        .flatMap(({ offset, computedOffset, easing, composite, ...frame }) => Object.keys(frame));
      return Number.isFinite(effect.getComputedTiming().endTime) && properties.some(isRelevant);
    });
}

/** Returns the main world's work, and updates `recentActions`. @param {number} [horizon] Defaults to the last one. */
function queryMainWorld(horizon) {
  mainWorldReport = "";
  dispatchEvent(new CustomEvent("tdscript:query", { detail: horizon }));
  const lines = mainWorldReport.split("\n").filter(Boolean);
  // A document that was open before the driver attached has no main-world script.
  const [action = { id: 0, type: "load", inputCount: 0 }, ...work] = lines.map((line) => JSON.parse(line));
  const latest = recentActions.at(-1);
  if (latest && latest.id === action.id) Object.assign(latest, action);
  else if (recentActions.push(action) > MAX_RECENT_ACTIONS) recentActions.shift();
  return { work: /** @type {Work[]} */ (work), hasBackgroundRequest: Boolean(action.hasBackgroundRequest) };
}

/** Lists the requests, scripts, short timers and animation frames that the next action would wait for. */
const listReadyWork = () =>
  queryMainWorld().work.filter((work) => work.level === "ready" && !work.isOverdue && !work.isLoad);

/** Whether a short timer or an animation frame is pending. */
const hasDeferredWork = () => listReadyWork().some((work) => !work.url);

const getLatestAction = () => /** @type {Action} */ (recentActions.at(-1));

/** @param {Action} action @param {string} subject @param {Work["level"]} level @returns {Work} */
function createWork(action, subject, level, url = "") {
  const isCurrent = action.inputCount === getLatestAction().inputCount;
  const owner = { actionId: action.id, isLoad: action.type === "load", isOverdue: action.isOverdue, isCurrent };
  return { subject, url, sourceUrl: url, level: isCurrent ? level : "idle", age: 0, ...owner };
}

/** Lists the busy markers, and the loading images that markup created. @param {WaitOptions} options */
function listElementWork({ busy_markers }) {
  const markers = queryVisibleElements([DEFAULT_BUSY_MARKER, ...busy_markers].join(","));
  const images = /** @type {HTMLImageElement[]} */ (queryMarkup("img:not([loading=lazy i])")).filter(
    (image) => !image.complete,
  );
  const action = getLatestAction();
  const isFirstObservation = !hasObservedLoadedPage && document.readyState === "complete";
  hasObservedLoadedPage ||= isFirstObservation;
  const previousOwners = elementOwners;
  elementOwners = new Map();
  /** @param {Element} element @param {boolean} isPermanent */
  const assignOwner = (element, isPermanent) => {
    const previousOwner = previousOwners.get(element);
    const owner = isPermanent || previousOwner === null ? null : (previousOwner ?? action);
    elementOwners.set(element, owner);
    return owner ? [owner] : [];
  };
  // A busy marker that is present at load may be permanent, so it is ignored unless it is in `busy_markers`.
  const isPermanentMarker = (/** @type {Element} */ marker) =>
    isFirstObservation && !busy_markers.some((selector) => marker.matches(selector));
  return [
    ...markers.flatMap((marker) =>
      assignOwner(marker, isPermanentMarker(marker)).map((owner) => createWork(owner, "a busy marker", "settled")),
    ),
    ...images.flatMap((image) =>
      assignOwner(image, action.type === "load").map((owner) =>
        createWork(owner, "the image", "idle", image.currentSrc || image.src),
      ),
    ),
  ];
}

/**
 * Returns `running` and the animations that have ended since an earlier call. Their handlers run in the next frame.
 * @param {Animation[]} running
 */
function includeEndedAnimations(running) {
  for (const animation of running) {
    if (unfinishedAnimations.has(animation)) continue;
    unfinishedAnimations.add(animation);
    const finishTracking = () => {
      unfinishedAnimations.delete(animation);
      notifyWaiters();
    };
    animation.finished.then(finishTracking, finishTracking);
  }
  // An off-screen frame receives no animation frames.
  const isAwaitingFrame = (/** @type {Animation} */ { playState, startTime, effect }) =>
    playState === "finished" &&
    performance.now() < Number(startTime) + Number(effect?.getComputedTiming().endTime) + FRAME_TIMEOUT_MS;
  return [...running, ...[...unfinishedAnimations].filter(isAwaitingFrame)];
}

/** An animation that outlasts `max_wait`, such as a toast's countdown, is ignored. @param {WaitOptions} options */
function listAnimationWork({ include_styles, max_duration, horizon }) {
  const animations = getFiniteAnimations((property) => include_styles || !PAINT_ONLY_PROPERTIES.test(property));
  return includeEndedAnimations(animations).flatMap(({ startTime, effect }) => {
    const time = Number(startTime ?? performance.now());
    const getDelay = (/** @type {Action} */ action) => time - (action.type === "load" ? 0 : (action.startTime ?? 0));
    const action = recentActions.findLast((action) => getDelay(action) >= -ANIMATION_START_TOLERANCE_MS);
    if (!action || Number(effect?.getComputedTiming().endTime) >= max_duration) return [];
    const work = createWork(action, "an animation", "settled");
    // A page that always animates something, such as a carousel, would never be idle.
    return getDelay(action) > horizon && (work.isOverdue || !work.isCurrent) ? [] : [work];
  });
}

/** Whether the top document is blank or displays a loading indicator. @param {WaitOptions} options */
function isAwaitingFirstRender({ busy_markers }) {
  if (window !== top) return false;
  if (queryVisibleElements([DEFAULT_BUSY_MARKER, PROGRESS_INDICATORS, ...busy_markers].join(",")).length) return true;
  // biome-ignore lint/performance/useDomNodeTextContent: only rendered text counts
  const text = document.body?.innerText.trim() ?? "";
  if (text || roots.size > 1) return LOADING_TEXT.test(text);
  return queryVisibleElements("input,button,select,textarea,img,canvas,video,iframe").length === 0;
}

/**
 * A request of a load may be a long poll. Unless it gates the first render, it stops delaying actions after
 * `network_idle_cap`, or at once if it is a known long poll, and is background traffic after a timeout or an input.
 * @param {Work} work @param {WaitOptions} options @returns {Work[]}
 */
function classifyLoadWork(work, options) {
  const isActive = work.isCurrent && !work.isOverdue;
  if (!work.url) return isActive || (work.isCurrent && isAwaitingFirstRender(options)) ? [work] : [];
  const isLongPoll = options.long_polls.includes(work.url.replace(/[?#].*/, ""));
  if (isActive && !isLongPoll && work.age < options.network_idle_cap) return [work];
  if (isAwaitingFirstRender(options)) return [work.isCurrent ? work : { ...work, level: "idle" }];
  return isActive && work.level !== "idle" ? [{ ...work, level: "settled" }] : [];
}

/** Whether this is a frame whose element has yet to run its `load` handlers. @param {WaitOptions} options */
function isFrameLoading({ max_duration }) {
  if (window === top) return false;
  const time = performance.now();
  return document.readyState === "complete" ? time - loadTime < FRAME_LOAD_EVENT_DELAY_MS : time < max_duration;
}

/** @param {WaitOptions} options */
function listPendingWork(options) {
  const { work, hasBackgroundRequest } = queryMainWorld(options.horizon);
  const pendingWork = [...work, ...listElementWork(options), ...listAnimationWork(options)]
    .filter(({ sourceUrl }) => !options.background_requests.some((source) => new RegExp(source).test(sourceUrl)))
    .flatMap((item) => (item.isLoad ? classifyLoadWork(item, options) : [item]));
  if (document.readyState === "loading" && window === top) {
    pendingWork.push(createWork(getLatestAction(), "the load of the document", "settled"));
  }
  if (isFrameLoading(options)) pendingWork.push(createWork(getLatestAction(), "the load of a frame", "idle"));
  // Work with a URL comes first, because an error can show how to declare it background traffic.
  pendingWork.sort((left, right) => Number(!left.url) - Number(!right.url));
  return { pendingWork: options.redraw ? pendingWork : [], hasBackgroundRequest };
}
