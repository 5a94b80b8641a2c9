// Follows a touch gesture until the page has processed it, and blocks one that lands on another element.

/** Another frame may receive the touch, and a page may prevent the click after a tap. */
const TOUCH_EVENT_TIMEOUT_MS = 1000;
const MAX_FLING_DURATION_MS = 5000;
/** Scrolling has stopped after this many animation frames without a `scroll` event. */
const STILL_FRAME_COUNT = 4;

/** The gesture that is in progress. @type {{ events: Map<string, Event>, changeCount: number } | undefined} */
let touchGesture;

// Registered before the interceptor's listeners, which then block the event.
for (const type of ["pointerdown", "mousedown", "click", "touchstart", "touchmove", "touchend", "touchcancel"]) {
  addListener(window, type, handleTouchEvent, { capture: true, passive: true });
}

/** @param {Event} event */
function handleTouchEvent(event) {
  if (!touchGesture || !event.isTrusted) return;
  const isRepeated = touchGesture.events.has(event.type);
  touchGesture.events.set(event.type, event);
  notifyWaiters();
  if (!interceptor) return;
  // The browser moves a touch to a control near the finger, so the point alone does not prove the target.
  const isUnchanged = changes.count === touchGesture.changeCount;
  if (/down$/.test(event.type) && isUnchanged && !isRepeated) {
    const hit = guardForm(/** @type {Element} */ (event.composedPath()[0]));
    if (!activatesTarget(interceptor.target, hit)) interceptor.hit = false;
  }
  if (interceptor.hit === false && event.type.startsWith("touch")) event.stopImmediatePropagation();
}

function beginTouch() {
  touchGesture = { events: new Map(), changeCount: changes.count };
}

/** Waits until the gesture has caused an event of one of `types`. @param {string[]} types */
async function waitForTouchEvent(types) {
  const deadline = performance.now() + TOUCH_EVENT_TIMEOUT_MS;
  const hasOccurred = () => types.some((type) => touchGesture?.events.has(type));
  while (!hasOccurred() && performance.now() < deadline) await waitForChange(POLL_INTERVAL_MS);
}

function waitForTouchStart() {
  return waitForTouchEvent(["touchstart"]);
}

/** @param {boolean} isTap */
async function waitForTouchEnd(isTap) {
  // A touch event goes to the element on which the touch began. If that was removed, it never reaches the window.
  const isTouchedConnected = () => {
    const touched = /** @type {Node | undefined} */ (touchGesture?.events.get("touchstart")?.target);
    return touched?.isConnected ?? true;
  };
  if (isTouchedConnected()) await waitForTouchEvent(["touchend", "touchcancel"]);
  await waitForTask();
  const isPrevented = ["touchstart", "touchend"].some((type) => touchGesture?.events.get(type)?.defaultPrevented);
  if (!isTap) await waitForScrollEnd();
  else if (!isPrevented && isTouchedConnected()) await waitForTouchEvent(["click"]);
  touchGesture = undefined;
}

/** A swipe ends in a fling, and a scroll container may then snap. */
async function waitForScrollEnd() {
  let stillFrameCount = 0;
  const controller = new AbortController();
  const resetCount = () => {
    stillFrameCount = 0;
  };
  for (const root of roots) root.addEventListener("scroll", resetCount, { capture: true, signal: controller.signal });
  const deadline = performance.now() + MAX_FLING_DURATION_MS;
  while (stillFrameCount++ < STILL_FRAME_COUNT && performance.now() < deadline) await waitForFrame();
  controller.abort();
}
