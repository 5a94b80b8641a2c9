// Flags the entries that are painted under an opaque element that fills the viewport, such as a crash screen.
// It compares paint order, because hit testing skips inert, off-screen and `pointer-events: none` elements.

const MIN_OPAQUE_ALPHA = 0.95;
/** Non-positioned content is painted above a negative `z-index` and below every other positioned element. */
const IN_FLOW_Z_INDEX = -0.5;
const STACKING_PROPERTIES = /** @type {const} */ ([
  "transform",
  "translate",
  "scale",
  "rotate",
  "perspective",
  "filter",
  "backdropFilter",
  "clipPath",
  "maskImage",
]);

/**
 * A position in paint order: the `z-index` and the tree index of each enclosing layer, outermost first.
 * @typedef {number[]} PaintPath
 */

/** The entries of the current walk that fill the viewport. @type {Entry[]} */
let coverCandidates = [];
let viewportBox = EMPTY_BOX;

function resetCoverCandidates() {
  const { clientWidth = 0, clientHeight = 0 } = document.scrollingElement ?? {};
  viewportBox = { left: 0, top: 0, right: clientWidth, bottom: clientHeight };
  coverCandidates = [];
}

/** Whether `element` would be a cover at some scroll position. @param {Element} element @param {Box} box */
function mayCoverViewport(element, box) {
  const isLarge = box.right - box.left + 2 >= viewportBox.right && box.bottom - box.top + 2 >= viewportBox.bottom;
  return isLarge && getBackgroundAlpha(getStyle(element)) >= MIN_OPAQUE_ALPHA;
}

/** @param {Entry} entry @param {Clip} clip */
function addCoverCandidate(entry, { clipBox, scrollport }) {
  if (!containsBox(entry.box, viewportBox)) return;
  if (containsBox(intersectBoxes(clipBox, scrollport), viewportBox)) coverCandidates.push(entry);
}

function markCoveredEntries() {
  const getPaintPath = createPaintPathReader();
  const modal = getRenderedEntry(modalDialog);
  const covers = coverCandidates.filter((entry) => isPositioned(entry) && isOpaque(entry));
  if (modal && getBackgroundAlpha(getStyle(getElement(modal), "::backdrop")) >= MIN_OPAQUE_ALPHA) covers.push(modal);
  for (const cover of covers) {
    const coverPath = getPaintPath(cover);
    // No scrolling moves anything out from under a fixed cover.
    const isFixed = cover === modal || iterateEntryAncestors(cover).some(({ layout }) => layout?.position === "fixed");
    /** Returns whether `entry` and all its descendants are covered. @param {Entry} entry @returns {boolean} */
    const markSubtree = (entry) => {
      if (entry === cover) return false;
      const areChildrenCovered = entry.children.map(markSubtree).every(Boolean);
      const isUnder = (isFixed || containsBox(cover.box, entry.box)) && isPaintedBefore(getPaintPath(entry), coverPath);
      if (areChildrenCovered && isUnder) addState(entry, STATE.covered);
      return areChildrenCovered && isUnder;
    };
    markSubtree(renderedEntries[0]);
  }
}

/** Yields `entry` and its ancestors. @param {Entry | undefined} entry */
function* iterateEntryAncestors(entry) {
  for (; entry; entry = entry.parent) yield entry;
}

/** Whether `entry` or an ancestor is positioned, without which it is not painted over other text. @param {Entry} entry */
function isPositioned(entry) {
  return iterateEntryAncestors(entry).some(({ layout }) => layout?.position !== "static");
}

/** @param {Entry} entry */
function isOpaque(entry) {
  const styles = [...iterateEntryAncestors(entry).map((ancestor) => getStyle(getElement(ancestor)))];
  const alpha = styles.reduce((alpha, { opacity }) => alpha * Number(opacity), getBackgroundAlpha(styles[0]));
  const hasHoles = styles.some(({ clipPath, maskImage }) => clipPath !== "none" || maskImage !== "none");
  return alpha >= MIN_OPAQUE_ALPHA && !hasHoles && styles[0].mixBlendMode === "normal";
}

/** @param {CSSStyleDeclaration} style */
function getBackgroundAlpha({ backgroundColor, backgroundImage, backgroundSize }) {
  const isOpaqueGradient = backgroundImage.includes("gradient(") && !/rgba|\/|url/.test(backgroundImage);
  return isOpaqueGradient && backgroundSize === "auto" ? 1 : (parseColorChannels(backgroundColor)[3] ?? 1);
}

/** Returns a memoized function from an entry of the current walk to the position of its background in paint order. */
function createPaintPathReader() {
  /** @typedef {{ path: PaintPath, layer: PaintPath, stackingContext: PaintPath }} PaintPosition */
  /** @type {Map<Entry, PaintPosition>} */
  const positions = new Map();
  /** @param {Entry} entry @returns {PaintPosition} */
  function getPosition(entry) {
    const position = positions.get(entry) ?? computePosition(entry);
    positions.set(entry, position);
    return position;
  }
  /** @param {Entry} entry @returns {PaintPosition} */
  function computePosition(entry) {
    if (!entry.parent) return { path: [], layer: [], stackingContext: [] };
    const { layer, stackingContext } = getPosition(entry.parent);
    const zIndex = getStackingZIndex(entry);
    if (zIndex === undefined && (entry.layout?.position ?? "static") === "static") {
      return { path: [...layer, IN_FLOW_Z_INDEX, 0], layer, stackingContext };
    }
    const path = [...(zIndex === Infinity ? [] : stackingContext), zIndex ?? 0, entry.index];
    return { path, layer: path, stackingContext: zIndex === undefined ? stackingContext : path };
  }
  return (/** @type {Entry} */ entry) => getPosition(entry).path;
}

/** Returns the `z-index` of `entry` if it creates a stacking context; infinity in the top layer. @param {Entry} entry */
function getStackingZIndex(entry) {
  const { layout, parent } = entry;
  if (!layout || layout.display === "contents") return undefined;
  if (layout.isInTopLayer) return Infinity;
  const style = getStyle(getElement(entry));
  const usesZIndex = layout.position !== "static" || /flex|grid/.test(parent?.layout?.display ?? "");
  if (usesZIndex && style.zIndex !== "auto") return Number(style.zIndex);
  const createsContext =
    entry.facts.state & STATE.fixedOrSticky ||
    style.opacity !== "1" ||
    style.isolation === "isolate" ||
    /layout|paint|strict|content/.test(style.contain) ||
    /transform|opacity/.test(style.willChange) ||
    STACKING_PROPERTIES.some((property) => style[property] !== "none");
  return createsContext ? 0 : undefined;
}

/** @param {PaintPath} first @param {PaintPath} second */
function isPaintedBefore(first, second) {
  const index = second.findIndex((key, index) => key !== first[index]);
  return index >= 0 && (index >= first.length || first[index] < second[index]);
}
