// Finds the ancestors of a target that are rendered only while the pointer is over another element.

/**
 * @typedef {object} HoverDependency
 * @property {number} revealed_id
 * @property {number[]} trigger_ids Elements that reveal it when they are hovered, best first.
 */
/** @typedef {{ selector: string, style: CSSStyleDeclaration }} FlatRule */

/** The value of each property that hides an element. */
const HIDING_VALUES = { display: "none", visibility: "hidden", opacity: "0" };
/** A script's reaction to a hover starts within this time. */
const MAX_HOVER_DELAY_MS = 600;
/** A mutation this soon after a click, a key or a response is attributed to that instead. */
const OTHER_CAUSE_WINDOW_MS = 300;
const MAX_POPUP_DISTANCE = 40;
/** A taller element is a container that the pointer merely crosses. */
const MAX_TRIGGER_HEIGHT = 100;
const MAX_HOVER_HISTORY_LENGTH = 20;

/** The elements that a script revealed on hover, with the hovered element. @type {Map<Node, Element>} */
const scriptedReveals = new Map();
/** The elements that the pointer has entered, latest first. @type {Element[]} */
let hoverHistory = [];
/** @type {{ element: Element, startTime: number, entries: Set<Entry>, hasReaction: boolean } | undefined} */
let currentHover;
let lastOtherCauseTime = performance.now();
/** @type {Point | undefined} */
let lastPointerPosition;

/** Anything that appears from now on may be the result of `cause`. @param {Event | PerformanceObserverEntryList} cause */
function recordOtherCause(cause) {
  lastOtherCauseTime = performance.now();
  if (cause instanceof MouseEvent) lastPointerPosition = { x: cause.clientX, y: cause.clientY };
  if (cause instanceof Event) currentHover = undefined;
}

function recordHoverReaction() {
  const now = performance.now();
  if (!currentHover || now - currentHover.startTime > MAX_HOVER_DELAY_MS) return;
  currentHover.hasReaction ||= now - lastOtherCauseTime > OTHER_CAUSE_WINDOW_MS;
}

/** Attributes the new entries of the last walk to the hovered element. */
function finishHover() {
  for (const node of scriptedReveals.keys()) if (!getRenderedEntry(node)) scriptedReveals.delete(node);
  const hover = currentHover;
  currentHover = undefined;
  const trigger = hover?.hasReaction ? findNearestEntry(hover.element) : undefined;
  if (!hover || !trigger || trigger.box.bottom - trigger.box.top > MAX_TRIGGER_HEIGHT) return;
  for (const entry of listRenderedEntries()) {
    const isNewRoot =
      !hover.entries.has(entry) && entry.parent && hover.entries.has(entry.parent) && isPopupLike(entry);
    if (
      isNewRoot &&
      !containsFlat(entry.node, trigger.node) &&
      getDistance(entry.box, trigger.box) < MAX_POPUP_DISTANCE
    )
      scriptedReveals.set(entry.node, hover.element);
  }
}

/** @param {Element} element The element that the pointer has entered. @param {PointerEvent} event */
function beginHover(element, event) {
  walkTree(false);
  finishHover();
  hoverHistory = [element, ...hoverHistory].slice(0, MAX_HOVER_HISTORY_LENGTH);
  // The browser also reports the element that a load or a layout change puts under a resting pointer.
  const hasPointerMoved = event.clientX !== lastPointerPosition?.x || event.clientY !== lastPointerPosition.y;
  const isPageIdle =
    document.readyState === "complete" && performance.now() - lastOtherCauseTime > OTHER_CAUSE_WINDOW_MS;
  lastPointerPosition = { x: event.clientX, y: event.clientY };
  if (!hasPointerMoved || !isPageIdle) return;
  currentHover = { element, startTime: performance.now(), entries: new Set(listRenderedEntries()), hasReaction: false };
}

/** Whether `entry` is drawn over the page, or is as small as a control. @param {Entry} entry @returns {boolean} */
function isPopupLike({ layout, box, children }) {
  const isPositioned = (/** @type {Layout | undefined} */ layout) => /absolute|fixed/.test(layout?.position ?? "");
  const isOverlay = isPositioned(layout) || (children.length === 1 && isPositioned(children[0].layout));
  return isOverlay || box.bottom - box.top <= MAX_TRIGGER_HEIGHT / 2;
}

/** @param {Box} first @param {Box} second */
function getDistance(first, second) {
  const gaps = [first.left - second.right, second.left - first.right, first.top - second.bottom];
  return Math.max(...gaps, second.top - first.bottom);
}

/** Returns the dependencies of `target`, outermost first. @param {Entry} target @returns {HoverDependency[]} */
function listHoverDependencies(target) {
  finishHover();
  /** @type {Map<Node, FlatRule[]>} */
  const rulesByRoot = new Map();
  const dependencies = [];
  for (const node of iterateFlatAncestors(target.node)) {
    const entry = getRenderedEntry(node);
    if (!entry || !(node instanceof Element)) continue;
    const root = /** @type {Document | ShadowRoot} */ (node.getRootNode());
    const rules = rulesByRoot.get(root) ?? listVisibilityRules(root);
    rulesByRoot.set(root, rules);
    const triggers = isRevealedByStyle(node, rules) ? listStyleTriggers(entry) : [scriptedReveals.get(node)];
    const trigger_ids = triggers.flatMap((trigger) => (trigger && findNearestEntry(trigger)?.id) ?? []);
    if (trigger_ids.length) dependencies.unshift({ revealed_id: entry.id, trigger_ids });
  }
  return dependencies;
}

/** @param {Entry} revealed @returns {(Node | undefined)[]} */
function listStyleTriggers({ node, parent }) {
  const previous = hoverHistory.find((element) => !containsFlat(node, element));
  const isRow = (/** @type {Node} */ ancestor) =>
    ancestor !== node && ["row", "listitem"].includes(getRenderedEntry(ancestor)?.facts.role ?? "");
  const sibling = previous && parent && containsFlat(parent.node, previous) ? previous : undefined;
  return [sibling, parent?.node, iterateFlatAncestors(node).find(isRow)];
}

/** Whether a rule hides `element` unless a `:hover` selector matches. @param {Element} element @param {FlatRule[]} rules */
function isRevealedByStyle(element, rules) {
  const matchesSelector = (/** @type {string} */ selector) => {
    try {
      return element.matches(selector);
    } catch {
      return false;
    }
  };
  const matchesUnhovered = (/** @type {FlatRule} */ { selector }) =>
    matchesSelector(selector.replace(/(?<!\\):hover/g, ":not(*)"));
  return Object.entries(HIDING_VALUES).some(([property, hidingValue]) => {
    const declaring = rules.filter(({ style }) => style.getPropertyValue(property));
    const dependsOnHover = (/** @type {FlatRule} */ rule) =>
      rule.selector.includes(":hover") && matchesSelector(rule.selector) !== matchesUnhovered(rule);
    const isHiding = (/** @type {FlatRule} */ rule) =>
      rule.style.getPropertyValue(property).replace("%", "") === hidingValue && matchesUnhovered(rule);
    return declaring.some(dependsOnHover) && declaring.some(isHiding);
  });
}

/** Returns the active rules of `root` that set a property of `HIDING_VALUES`. @param {Document | ShadowRoot} root */
function listVisibilityRules(root) {
  /** @type {FlatRule[]} */
  const flatRules = [];
  /** @param {CSSStyleSheet | null} sheet */
  function visitSheet(sheet) {
    try {
      for (const rule of sheet?.cssRules ?? []) visitRule(rule, "");
    } catch {
      // A cross-origin style sheet is unreadable.
    }
  }
  /** @param {CSSRule} rule @param {string} parentSelector */
  function visitRule(rule, parentSelector) {
    if (rule instanceof CSSImportRule) return visitSheet(rule.styleSheet);
    if (rule instanceof CSSMediaRule && !matchMedia(rule.conditionText).matches) return;
    if (rule instanceof CSSKeyframesRule) return;
    const { selectorText, style, cssRules } = /** @type {Partial<CSSStyleRule>} */ (rule);
    const selector = selectorText?.replace(/(?<!\\)&/g, () => `:is(${parentSelector})`) ?? parentSelector;
    if (selector && style && Object.keys(HIDING_VALUES).some((property) => style.getPropertyValue(property)))
      flatRules.push({ selector, style });
    for (const child of cssRules ?? []) visitRule(child, selector);
  }
  for (const sheet of [...root.styleSheets, ...root.adoptedStyleSheets]) visitSheet(sheet);
  return flatRules;
}
