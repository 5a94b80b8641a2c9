// Hit testing: finds a point at which the pointer reaches an element, and blocks input that lands elsewhere.

/** @typedef {{ x: number, y: number }} Point */
/** @typedef {{ point: Point } | { covered: number | null } | "detached" | "unstable" | "outside_viewport"} HitTestResult */

const CONTROL_SELECTOR =
  "a[href], button, input, select, textarea, summary, [role=button], [role=link], [role=checkbox]";
const NON_GEOMETRY_PROPERTIES = new RegExp(`${PAINT_ONLY_PROPERTIES.source}|^opacity$`, "i");
/** Fractions of the box: the center first, then alternatives for a partly covered element. */
const CANDIDATE_POINTS = [
  [0.5, 0.5],
  [0.2, 0.5],
  [0.8, 0.5],
  [0.5, 0.2],
  [0.5, 0.8],
  [0.04, 0.5],
];
const POINTER_EVENTS = [
  "pointerdown",
  "mousedown",
  "pointerup",
  "mouseup",
  "click",
  "dblclick",
  "auxclick",
  "contextmenu",
];

/** The expected target of the next input. @type {{ target: Element, isTextInput?: boolean, hit?: boolean, pressChangeCount?: number } | undefined} */
let interceptor;

/** @param {Point} point */
function getElementAt({ x, y }) {
  return findDeepestElement((root) => root.elementFromPoint(x, y));
}

/** Whether a click on `hit` activates `target`. @param {Element} target @param {Element | null} hit */
function activatesTarget(target, hit) {
  if (!hit) return false;
  if (containsFlat(target, hit) || labels.get(target)?.some((label) => containsFlat(label, hit))) return true;
  if (target instanceof HTMLLabelElement && target.control === hit) return true;
  const proxy = findVisibleProxy(target);
  if (proxy && containsFlat(proxy, hit)) return true;
  if (isLabelOfShape(target, hit) || isCoveredByOwnFileInput(target, hit)) return true;
  // Hit testing returns the shadow host for slotted text.
  if (getShadowRoot(hit) && containsFlat(hit, target) && getStyle(target).pointerEvents !== "none") return true;
  // Text and icons often have `pointer-events: none`, so the enclosing control is hit.
  if (containsFlat(hit, target)) return !target.matches(CONTROL_SELECTOR) && hit.matches(CONTROL_SELECTOR);
  const parent = getFlatParent(target);
  return isTransparentControl(target) && parent !== null && containsFlat(parent, hit) && !hit.matches(CONTROL_SELECTOR);
}

/** Whether `hit` is a transparent file input that is laid over `target` in their common wrapper. @param {Element} target @param {Element} hit */
function isCoveredByOwnFileInput(target, hit) {
  if (!hit.matches("input[type=file]") || !isTransparentControl(hit)) return false;
  const wrapper = /** @type {Element} */ (getFlatParent(hit));
  const controls = [...wrapper.querySelectorAll(CONTROL_SELECTOR)].filter((control) => control !== hit);
  return containsFlat(wrapper, target) && controls.every((control) => containsFlat(control, target));
}

/** @param {Entry} entry @returns {Box[]} */
function getTargetBoxes(entry) {
  if (!(entry.node instanceof Element)) return [...getTextRange(entry).getClientRects()];
  if (entry.node instanceof SVGGeometryElement) return [includeStroke(entry.node, entry.node.getBoundingClientRect())];
  const clientRects = [...entry.node.getClientRects()].filter((box) => box.width > 2 && box.height > 0);
  const proxy = findVisibleProxy(entry.node);
  if (proxy) return [...clientRects, ...proxy.getClientRects()];
  return clientRects.length ? clientRects : [getTextBox(entry.node), entry.node.getBoundingClientRect()];
}

/** Yields the points in the viewport at which to try `entry`, best first. @param {Entry} entry */
function* iterateCandidatePoints(entry) {
  const viewport = { left: 0, top: 0, right: innerWidth, bottom: innerHeight };
  const boxes = getTargetBoxes(entry).filter((box) => overlaps(box, viewport));
  for (const { left, top, right, bottom } of boxes.map((box) => intersectBoxes(box, viewport))) {
    for (const [xFraction, yFraction] of CANDIDATE_POINTS) {
      yield { x: left + (right - left) * xFraction, y: top + (bottom - top) * yFraction };
    }
  }
  if (boxes.length && entry.node instanceof SVGElement) yield* iterateShapePoints(entry.node);
}

/** @param {Entry} entry @param {Point | null} offset @returns {HitTestResult} */
function hitTest(entry, offset) {
  const target = getElement(entry);
  /** @type {HitTestResult} */
  let bestResult = "outside_viewport";
  for (const point of offset ? listOffsetPoints(entry, offset) : iterateCandidatePoints(entry)) {
    const hit = getElementAt(point);
    if (!activatesTarget(target, hit)) {
      if (bestResult === "outside_viewport") bestResult = { covered: findNearestRenderedId(hit) ?? null };
    } else if (!isOtherControl(target, /** @type {Element} */ (hit))) return { point };
    else if (typeof bestResult === "string" || !("point" in bestResult)) bestResult = { point };
  }
  return bestResult;
}

/**
 * Whether `hit` is in a separate control inside `target`, such as a row's Delete button or a label's link.
 * @param {Element} target @param {Element} hit
 */
function isOtherControl(target, hit) {
  const control = guardForm(hit.closest(CONTROL_SELECTOR));
  return (
    control !== null && !containsFlat(control, target) && control.textContent?.trim() !== target.textContent?.trim()
  );
}

/** @param {Entry} entry */
function getCenter(entry) {
  const [box = EMPTY_BOX] = getTargetBoxes(entry);
  return { x: (box.left + box.right) / 2, y: (box.top + box.bottom) / 2 };
}

/** @param {Point} first @param {Point} second */
function arePointsDistinct(first, second) {
  return Math.abs(first.x - second.x) >= 0.5 || Math.abs(first.y - second.y) >= 0.5;
}

/** Samples two animation frames, but only if an animation or a script may be moving elements. @param {Entry} entry */
async function isMoving(entry) {
  const animations = getFiniteAnimations((property) => !NON_GEOMETRY_PROPERTIES.test(property));
  const isScripted = performance.now() - changes.styleChangeTimes[1] < 2 * POLL_INTERVAL_MS;
  if (!animations.length && !isScripted) return false;
  await waitForFrame();
  const [previousCenter, previousOpacity] = [getCenter(entry), getEffectiveOpacity(entry)];
  await waitForFrame();
  // An eased animation starts too slowly for the two samples to differ.
  const movesTarget = (/** @type {Animation} */ { effect, playState }) => {
    const { target, pseudoElement } = /** @type {KeyframeEffect} */ (effect);
    const isShort = Number(effect?.getComputedTiming().activeDuration) <= 1000;
    return playState === "running" && isShort && !pseudoElement && target !== null && containsFlat(target, entry.node);
  };
  // Only a script's fade is sampled, because an infinite animation of the opacity never ends.
  const isAnimated = (/** @type {Node} */ node) => /** @type {Element} */ (node).getAnimations().length > 0;
  const isFading =
    previousOpacity !== getEffectiveOpacity(entry) && !iterateFlatAncestors(getElement(entry)).some(isAnimated);
  return isFading || arePointsDistinct(previousCenter, getCenter(entry)) || animations.some(movesTarget);
}

/** @param {number} id @param {Point | null} offset The only point to test. @returns {Promise<HitTestResult>} */
async function findHitPoint(id, offset) {
  const entry = findRenderedEntry(id);
  if (!entry) return "detached";
  effectCheck = finishFill = valueUpdate = undefined;
  const changeCount = changes.count;
  if ((await waitForFade(entry)) || (await isMoving(entry))) return "unstable";
  if (!entry.node.isConnected || (changes.count !== changeCount && changes.mutatedNodes.has(entry.node)))
    return "detached";
  const target = getElement(entry);
  const initialCenter = getCenter(entry);
  let result = hitTest(entry, offset);
  // Another scroll alignment may avoid a sticky header or footer.
  for (const block of /** @type {const} */ (["center", "end", "start", "center"])) {
    if (typeof result !== "string" && "point" in result) break;
    const scrolled = target.checkVisibility() ? target : (findVisibleProxy(target) ?? getFlatParent(target));
    scrolled?.scrollIntoView({ block, inline: "center", behavior: "instant" });
    if (offset && block === "center") scrollOffsetToCenter(entry, offset);
    result = hitTest(entry, offset);
  }
  if (arePointsDistinct(initialCenter, getCenter(entry))) {
    const scrolledCenter = getCenter(entry);
    // Scroll handlers run in the next frame, and may move or replace the target.
    await waitForFrame();
    await drainTasks();
    // Out-of-process frames receive the scroll position later.
    const hasFrames = window !== top || renderedEntries.some(({ tag }) => tag === "iframe");
    const isUnstable =
      hasFrames || changes.count !== changeCount || arePointsDistinct(scrolledCenter, getCenter(entry));
    result = hitTest(entry, offset);
    if (isUnstable && typeof result !== "string" && "point" in result) return "unstable";
  }
  receivedEventCounts.clear();
  interceptor = typeof result !== "string" && "point" in result ? { target } : undefined;
  return result;
}

/**
 * Maps `innerPoint`, in a child frame's viewport, to this document's viewport, and hit tests it.
 * @param {number} id The id of the frame element. @param {Point} innerPoint @returns {Promise<HitTestResult>}
 */
async function mapPointThroughFrame(id, innerPoint) {
  const entry = findRenderedEntry(id);
  if (!entry) return "detached";
  if (await isMoving(entry)) return "unstable";
  const frame = /** @type {HTMLElement} */ (entry.node);
  const inset = getFrameInset(frame);
  const getOuterPoint = () => mapToViewport(frame, { x: inset.x + innerPoint.x, y: inset.y + innerPoint.y });
  const point = getOuterPoint();
  if (getElementAt(point) === frame) return { point };
  frame.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
  const centeredPoint = getOuterPoint();
  if (getElementAt(centeredPoint) !== frame)
    scrollBy({ left: centeredPoint.x - innerWidth / 2, top: centeredPoint.y - innerHeight / 2, behavior: "instant" });
  const hit = getElementAt(getOuterPoint());
  if (hit !== frame) return hit ? { covered: findNearestRenderedId(hit) ?? null } : "outside_viewport";
  // The browser routes input between processes according to the last frame that it rendered.
  await waitForFrame();
  await waitForFrame();
  return "unstable";
}

/** Returns the offset from the border box of `frame` to its content box. @param {Element} frame */
function getFrameInset(frame) {
  const { paddingLeft, paddingTop } = getStyle(frame);
  return { x: frame.clientLeft + parseFloat(paddingLeft), y: frame.clientTop + parseFloat(paddingTop) };
}

/** @param {Event} event @param {(target: Element) => boolean} isOnTarget */
function interceptEvent(event, isOnTarget) {
  if (!interceptor || !event.isTrusted) return;
  interceptor.hit ??= isOnTarget(interceptor.target);
  if (interceptor.hit) return;
  event.preventDefault();
  event.stopImmediatePropagation();
}

/**
 * Counts a click as missed if its target shrank away between the press and the release, as an icon does while its
 * hover image loads. If the press changed the document, it had an effect and must not be repeated.
 * @param {string} type @param {Point} point
 */
function detectLostClick(type, point) {
  if (!interceptor || interceptor.isTextInput) return;
  if (type === "pointerdown" && interceptor.hit === undefined) interceptor.pressChangeCount = changes.count;
  if (type !== "pointerup") return;
  const { target, pressChangeCount } = interceptor;
  interceptor.pressChangeCount = undefined;
  const hit = pressChangeCount === changes.count ? getElementAt(point) : null;
  if (hit && containsFlat(hit, target) && !activatesTarget(target, hit)) interceptor.hit = false;
}

for (const type of POINTER_EVENTS) {
  addListener(
    window,
    type,
    (event) => {
      const { clientX: x, clientY: y } = /** @type {MouseEvent} */ (event);
      if (event.isTrusted) detectLostClick(type, { x, y });
      interceptEvent(event, (target) => activatesTarget(target, getElementAt({ x, y })));
    },
    true,
  );
}

/** Removes the interceptor. Returns whether the expected input missed its target. */
function releaseInterceptor() {
  // Input on a frame is dispatched to that frame's window, and a disabled control receives no events.
  const receivesNoEvents = interceptor?.target.matches("iframe, frame, embed, object, :has(iframe), :disabled");
  const missed = interceptor !== undefined && !(interceptor.hit ?? receivesNoEvents);
  interceptor = undefined;
  return missed;
}
