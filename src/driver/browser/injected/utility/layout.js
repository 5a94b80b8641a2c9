// Layout and clipping: whether any part of an element can be visible.

const NON_RENDERED_TAGS = new Set(["head", "script", "style", "template", "noscript", "datalist", "tdscript-toolbar"]);

/** Elements that are leaves of the tree: their children are not reported separately. */
const ATOMIC_TAGS = new Set(["canvas", "video", "audio", "textarea", "iframe", "progress", "meter"]);

/** @typedef {{ left: number, top: number, right: number, bottom: number }} Box */
/**
 * @typedef {object} Clip
 * @property {Box} clipBox Content outside it cannot be scrolled into view.
 * @property {Box} scrollport The area that is visible at the current scroll offsets.
 */
/** @typedef {{ flow: Clip, absolute: Clip, fixed: Clip }} Clips The clip for each kind of descendant. */
/** @typedef {ReturnType<typeof readLayout>} Layout */

/** @type {Box} */
const UNBOUNDED_BOX = { left: -Infinity, top: -Infinity, right: Infinity, bottom: Infinity };
/** @type {Box} */
const EMPTY_BOX = { left: 0, top: 0, right: 0, bottom: 0 };

const NO_OVERFLOW = ["visible"];

/** @param {Element} element @param {CSSStyleDeclaration} style */
function readLayout(element, style) {
  const { display, position, cursor } = style;
  const isContainer = display !== "inline" && !display.startsWith("table-");
  let { overflow } = style;
  if (isContainer && overflow === "visible" && /paint|strict|content/.test(style.contain)) overflow = "clip";
  const hasBox = display !== "contents";
  const isInline = display === "inline" || !hasBox;
  // The overflow of the root and the body propagates to the viewport.
  const isRootOrBody = element === document.documentElement || element === document.body;
  const isOutOfFlow = position === "absolute" || position === "fixed";
  const isClipped = (isOutOfFlow && isEmptyClip(style.clip)) || (hasBox && isEmptyClipPath(style.clipPath));
  // The input in such a wrapper is clipped in its place, so that the walk reaches it and finds its proxy.
  const isInputWrapper = isClipped && wrapsStyledInput(element);
  const overflows = overflow !== "visible" && !isInline && !isRootOrBody && !isInputWrapper;
  const [overflowX, overflowY = overflowX] = overflows ? overflow.split(" ") : NO_OVERFLOW;
  return {
    display,
    position,
    cursor,
    overflowX,
    overflowY,
    overflows,
    isClippedOut: isClipped ? !isInputWrapper : element instanceof HTMLInputElement && hasClippedParent(element),
    mayBeHiddenByTransform:
      (isContainer && style.backfaceVisibility === "hidden") || (hasBox && style.filter.includes("opacity")),
    isFixedContainingBlock: !isInline && element.firstElementChild !== null && style.transform !== "none",
    inheritsDecoration: !isOutOfFlow && !display.startsWith("inline-"),
    isFloating: isContainer && !isOutOfFlow && !display.startsWith("inline-") && style.float !== "none",
    skipsOffscreenContent: isContainer && style.contentVisibility === "auto",
    isInTopLayer: isOutOfFlow && element.matches(":modal, :popover-open"),
  };
}

/**
 * Whether `element` is hidden by its back face or an opacity filter. A transition changes both without a mutation.
 * @param {Element} element
 */
function isHiddenByTransform(element) {
  const { backfaceVisibility, filter } = getStyle(element);
  if (filter.includes("opacity(0)")) return true;
  let zScale = 1;
  for (const ancestor of iterateFlatAncestors(element)) {
    const { transform, transformStyle, rotate } = getStyle(/** @type {Element} */ (ancestor));
    if (ancestor !== element && transformStyle !== "preserve-3d") break;
    zScale *= new DOMMatrix(`${formatRotation(rotate)} ${transform === "none" ? "" : transform}`).m33;
  }
  return backfaceVisibility === "hidden" && zScale < 0;
}

/** Converts a computed `rotate`, such as `y 180deg` or `1 1 0 180deg`, to a transform function. @param {string} rotate */
function formatRotation(rotate) {
  const parts = rotate.split(" ");
  if (parts.length === 4) return `rotate3d(${parts})`;
  return parts.length === 2 ? `rotate${parts[0].toUpperCase()}(${parts[1]})` : "rotate(0)";
}

/** @param {Element} element */
function hasClippedParent({ parentElement }) {
  const style = parentElement && getStyle(parentElement);
  return style?.position === "absolute" && (isEmptyClip(style.clip) || isEmptyClipPath(style.clipPath));
}

/** @param {string} clip */
function isEmptyClip(clip) {
  const [top, right, bottom, left] = clip.match(/-?[\d.]+/g)?.map(Number) ?? [];
  return right - left <= 1 || bottom - top <= 1;
}

/** @param {string} path */
function isEmptyClipPath(path) {
  if (path === "none") return false;
  const insets = /^inset\(([^)]*?)(?: round .*)?\)/.exec(path)?.[1].split(" ");
  const corners = /^polygon\((.*)\)$/.exec(path)?.[1].split(", ");
  if (corners) return new Set(corners.map((corner) => corner.replace(/\b0(px|%)/g, "0"))).size < 3;
  if (!insets) return /^circle\(0(px|%)/.test(path);
  const [top, right = top, bottom = top, left = right] = insets.map((side) =>
    side.endsWith("%") ? parseFloat(side) : 0,
  );
  return top + bottom >= 100 || left + right >= 100;
}

/** @returns {Clips} */
function getPageClips() {
  const viewport = { left: 0, top: 0, right: innerWidth, bottom: innerHeight };
  // Content before the page's origin cannot be scrolled into view.
  const [rootStyle, bodyStyle] = [document.documentElement, document.body ?? document.documentElement].map((element) =>
    getStyle(element),
  );
  const isRightToLeft = bodyStyle.direction === "rtl";
  // Hidden overflow clips only horizontally, because a dialog often locks vertical scrolling temporarily.
  const { overflowX } = rootStyle.overflow === "visible" ? bodyStyle : rootStyle;
  const horizontalBounds = overflowX === "hidden" || overflowX === "clip" ? { left: 0, right: innerWidth } : {};
  const page = {
    ...UNBOUNDED_BOX,
    top: -scrollY,
    ...(isRightToLeft ? { right: innerWidth - scrollX } : { left: -scrollX }),
    ...horizontalBounds,
  };
  const flow = { clipBox: page, scrollport: UNBOUNDED_BOX };
  return { flow, absolute: flow, fixed: { clipBox: viewport, scrollport: UNBOUNDED_BOX } };
}

/**
 * Widens `clips` to all of the fixed `panel` while it slides across the viewport's edge. Otherwise its content would
 * enter the tree in pieces, and the identity of an element in it would change while an action waits for it to stop.
 * @param {Element} panel @param {Box} box @param {Clips} clips @returns {Clips}
 */
function includeSlidingPanel(panel, box, clips) {
  const { clipBox, scrollport } = clips.fixed;
  if (!overlaps(box, clipBox) || containsBox(clipBox, box)) return clips;
  const isSliding = getFiniteAnimations((property) => !NON_GEOMETRY_PROPERTIES.test(property)).some(
    ({ effect }) => guardForm(/** @type {KeyframeEffect} */ (effect).target) === panel,
  );
  return isSliding ? { ...clips, fixed: { clipBox: unionBoxes(clipBox, box), scrollport } } : clips;
}

/** @param {Layout} layout @param {Clips} clips */
function selectClip({ position, isInTopLayer }, clips) {
  if (isInTopLayer) return { clipBox: UNBOUNDED_BOX, scrollport: UNBOUNDED_BOX };
  if (position === "fixed") return clips.fixed;
  return position === "absolute" ? clips.absolute : clips.flow;
}

/** @param {Layout} layout @param {Box} rect @param {Clips} outer @returns {Clips} */
function getDescendantClips(layout, rect, outer) {
  const isPositioned = layout.position !== "static" || layout.isFixedContainingBlock;
  if (!layout.overflows && !isPositioned) return outer;
  let flow = selectClip(layout, outer);
  if (layout.overflows) {
    const visibleBox = intersectBoxes(flow.clipBox, rect);
    const [x, y] = [layout.overflowX, layout.overflowY].map((overflow) => {
      if (overflow === "visible") return flow.clipBox;
      return isScrollableOverflow(overflow) ? UNBOUNDED_BOX : visibleBox;
    });
    const clipBox = { left: x.left, right: x.right, top: y.top, bottom: y.bottom };
    // A box of one pixel is the usual style for text meant only for screen readers.
    const isCollapsed =
      (x !== flow.clipBox && visibleBox.right - visibleBox.left <= 1) ||
      (y !== flow.clipBox && visibleBox.bottom - visibleBox.top <= 1);
    const scrolls = x === UNBOUNDED_BOX || y === UNBOUNDED_BOX;
    flow = {
      clipBox: isCollapsed ? EMPTY_BOX : clipBox,
      scrollport: scrolls ? intersectBoxes(flow.scrollport, rect) : flow.scrollport,
    };
  }
  return {
    flow,
    absolute: isPositioned ? flow : outer.absolute,
    fixed: layout.isFixedContainingBlock ? flow : outer.fixed,
  };
}

/** @param {Element} element @param {Layout} layout */
function isScrollable(element, { overflowX, overflowY }) {
  return (
    (isScrollableOverflow(overflowX) && element.scrollWidth > element.clientWidth) ||
    (isScrollableOverflow(overflowY) && element.scrollHeight > element.clientHeight)
  );
}

/** @param {string} overflow */
function isScrollableOverflow(overflow) {
  return overflow === "auto" || overflow === "scroll";
}

/** @param {Box} first @param {Box} second @returns {Box} */
function intersectBoxes(first, second) {
  const { max, min } = Math;
  return {
    left: max(first.left, second.left),
    top: max(first.top, second.top),
    right: min(first.right, second.right),
    bottom: min(first.bottom, second.bottom),
  };
}

/** @param {Box} first @param {Box} second */
function overlaps(first, second) {
  return (
    Math.min(first.right, second.right) > Math.max(first.left, second.left) &&
    Math.min(first.bottom, second.bottom) > Math.max(first.top, second.top)
  );
}

/** Whether `outer` contains `inner`, within a pixel. @param {Box} outer @param {Box} inner */
function containsBox(outer, inner) {
  return (
    outer.right + 1 >= inner.right &&
    outer.bottom + 1 >= inner.bottom &&
    outer.left - 1 <= inner.left &&
    outer.top - 1 <= inner.top
  );
}

/** @param {Box} first @param {Box} second @returns {Box} */
function unionBoxes(first, second) {
  const { min, max } = Math;
  return {
    left: min(first.left, second.left),
    top: min(first.top, second.top),
    right: max(first.right, second.right),
    bottom: max(first.bottom, second.bottom),
  };
}

/** Whether text with `style` paints any pixels. @param {Element} element @param {CSSStyleDeclaration} style */
function rendersText(element, style) {
  const hasTransparentFill = isTransparent(style.webkitTextFillColor) && !hasOtherTextPaint(element, style);
  const isMasked = style.getPropertyValue("-webkit-text-security").replace("none", "") !== "";
  return !hasTransparentFill && !isMasked && parseFloat(style.fontSize) >= 1 && !(parseFloat(style.textIndent) <= -999);
}

/**
 * Whether text is painted by a shadow, a stroke, or `background-clip: text` on `element` or an ancestor.
 * @param {Element} element @param {CSSStyleDeclaration} style
 */
function hasOtherTextPaint(element, { textShadow, webkitTextStrokeWidth }) {
  const paintsText = (/** @type {Node} */ ancestor) =>
    getStyle(/** @type {Element} */ (ancestor)).backgroundClip.includes("text");
  return textShadow !== "none" || webkitTextStrokeWidth !== "0px" || iterateFlatAncestors(element).some(paintsText);
}

/** @param {string} color */
function isTransparent(color) {
  return (color.startsWith("rgba") && color.endsWith(", 0)")) || color.endsWith("/ 0)");
}

/** Whether `element` is a transparent native control on top of a custom-styled one. @param {Element} element */
function isTransparentControl(element) {
  const isToggle = element instanceof HTMLInputElement && ["checkbox", "radio", "file", "range"].includes(element.type);
  return (
    (isToggle || element instanceof HTMLSelectElement) &&
    element.checkVisibility({ visibilityProperty: true }) &&
    getStyle(element).opacity === "0" &&
    isPainted(getFlatParent(element))
  );
}

/** @param {Element | null} element @returns {boolean} */
function isPainted(element) {
  if (!element) return false;
  if (element.checkVisibility(VISIBILITY_OPTIONS)) return true;
  return getStyle(element).display === "contents" && isPainted(getFlatParent(element));
}

const VISIBILITY_OPTIONS = { opacityProperty: true, visibilityProperty: true };

/**
 * Returns the visible element that represents a hidden input: the label of a checkbox, radio button or file
 * field, the thumb of a slider, or the frame of a combobox.
 * @param {Element} element @returns {HTMLElement | undefined}
 */
function findVisibleProxy(element) {
  if (!(element instanceof HTMLInputElement)) return undefined;
  if (element.role === "combobox") {
    if (!element.checkVisibility()) return undefined;
    // A frame may be painted by a sibling, so that no ancestor has a border or a background.
    const parent = guardForm(element.parentElement);
    const isFrame = parent && getStyle(element).opacity === "0" && isPainted(parent) && parent.offsetHeight < 100;
    return findFieldFrame(element) ?? (isFrame ? parent : undefined);
  }
  if (element.type === "range") return findSliderThumb(element);
  if (!["checkbox", "radio", "file"].includes(element.type)) return undefined;
  return labels.get(element)?.find((label) => label.checkVisibility(VISIBILITY_OPTIONS));
}

/** Returns the parent or grandparent of `input` that is drawn as a slider's thumb. @param {HTMLInputElement} input */
function findSliderThumb({ parentElement }) {
  const isThumb = (/** @type {HTMLElement} */ { offsetWidth, offsetHeight }) =>
    Math.min(offsetWidth, offsetHeight) > 4 && Math.max(offsetWidth, offsetHeight) <= 48;
  const ancestors = [parentElement, parentElement?.parentElement].map(guardForm);
  return ancestors.find((ancestor) => ancestor && isThumb(ancestor) && isPainted(ancestor)) ?? undefined;
}

/** Whether the hidden `element` contains only an input that a visible element represents. @param {Element} element */
function wrapsStyledInput(element) {
  const input = element.childElementCount === 1 && element.firstElementChild;
  return input instanceof HTMLInputElement && !element.textContent.trim() && findVisibleProxy(input) !== undefined;
}

/** Whether the transparent `element` wraps a field that is nevertheless in the tree. @param {Element} element */
function wrapsUsableField(element) {
  /** @type {(node: Node) => boolean} */
  const containsRestingField = (node) =>
    node instanceof Element && (isRestingField(node) || getFlatChildren(node).some(containsRestingField));
  const isInShadowTree = element.getRootNode() instanceof ShadowRoot;
  const wrapsInput = element.firstElementChild?.role === "combobox" || wrapsStyledInput(element);
  return wrapsInput || (isInShadowTree && containsRestingField(element));
}

/**
 * Whether `element` is the empty input of a text field component, which is transparent while the component's label
 * rests in its place.
 * @param {Element} element
 */
function isRestingField(element) {
  if (!(element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) || getFieldValue(element) !== "")
    return false;
  const root = element.getRootNode();
  const host = root instanceof ShadowRoot ? root.host : element.closest("label");
  if (!host || !isPainted(host) || !element.checkVisibility({ visibilityProperty: true })) return false;
  const [box, hostBox] = [element.getBoundingClientRect(), host.getBoundingClientRect()];
  const fillsHost = containsBox(hostBox, box) && box.width > hostBox.width / 3 && box.height > hostBox.height / 4;
  return fillsHost && getStyle(element).pointerEvents !== "none";
}

/** Returns the ancestor, at most four levels up, that paints the frame of `input`. @param {Element} input */
function findFieldFrame(input) {
  let ancestor = guardForm(input.parentElement);
  for (let depth = 0; ancestor && depth < 4; depth++, ancestor = guardForm(ancestor.parentElement)) {
    const isFrame = hasBorderOrBackground(getStyle(ancestor)) && ancestor.offsetHeight < 100;
    if (isFrame) return ancestor.checkVisibility(VISIBILITY_OPTIONS) ? ancestor : undefined;
  }
  return undefined;
}
