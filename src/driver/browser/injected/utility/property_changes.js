// Determines the elements whose facts or layout have changed with no mutation and no change of style.

/** Elements that can change in ways that a script cannot compare. `designMode` changes the body. */
const VOLATILE_SELECTOR = "body, input[list], input[role=combobox], video, object, embed, iframe, marquee";
const STATEFUL_SELECTOR = "input, select, option, textarea, img";

/** The elements with child elements that any walk has found to clip their overflow. @type {Set<Element>} */
const scrollContainers = new Set();
/** The properties of each element that were compared in the last walk. @type {Map<Element, unknown[]>} */
let lastProperties = new Map();
/** The elements that named each element in the last walk. @type {Map<Element, Element[]>} */
let lastNameSources = new Map();
/** @type {Element | null} */
let lastFocusedElement = null;

/** Adds to `changes`. Call it after `invalidateStyles`, because a name depends on the style of its sources. */
function invalidateProperties() {
  queryMarkup(VOLATILE_SELECTOR).forEach(markMutated);
  if (focusedElement !== lastFocusedElement) {
    for (const element of [focusedElement, lastFocusedElement]) if (element) markMutated(element);
  }
  lastFocusedElement = focusedElement;

  const properties = readAllProperties();
  for (const [element, values] of properties) if (!areEqual(lastProperties.get(element), values)) markMutated(element);
  lastProperties = properties;

  invalidateNames();
  // The role of a header depends on the other cells of its row.
  for (const header of queryMarkup("th")) {
    if (changes.mutatedNodes.has(/** @type {Node} */ (header.parentNode))) markMutated(header);
  }
}

/** Replaces `invalidateProperties` in a walk that has reread every element. */
function recordProperties() {
  lastProperties = readAllProperties();
  lastNameSources = collectNameSources();
  lastFocusedElement = focusedElement;
}

function readAllProperties() {
  /** @type {Map<Element, unknown[]>} */
  const properties = new Map();
  for (const element of queryMarkup(STATEFUL_SELECTOR)) properties.set(element, readProperties(element));
  for (const element of scrollContainers) {
    if (!element.isConnected) scrollContainers.delete(element);
    else properties.set(element, [...(properties.get(element) ?? []), element.scrollLeft, element.scrollTop]);
  }
  return properties;
}

/** @param {Element} element */
function readProperties(element) {
  if (element instanceof HTMLImageElement) return [element.currentSrc, element.complete, element.naturalWidth];
  if (element instanceof HTMLOptionElement) return [element.selected];
  if (element instanceof HTMLSelectElement) return [element.matches(":open"), element.matches(":user-invalid")];
  const { checked, indeterminate, validity } = /** @type {HTMLInputElement} */ (element);
  return [getFieldValue(element), checked, indeterminate, !validity?.valid && element.matches(":user-invalid")];
}

function collectNameSources() {
  /** @type {Map<Element, Element[]>} */
  const nameSources = new Map(labels);
  for (const element of queryMarkup("[aria-labelledby]")) {
    nameSources.set(element, [...(labels.get(element) ?? []), ...getLabelledByElements(element)]);
  }
  return nameSources;
}

/** Marks the elements whose labels have changed. A label may contain a control that has a label of its own. */
function invalidateNames() {
  const nameSources = collectNameSources();
  for (const element of lastNameSources.keys()) if (!nameSources.has(element)) markMutated(element);
  /** @type {Map<Node, boolean>} */
  const restyledByNode = new Map();
  /** @type {(node: Node | null) => boolean} */
  const isRestyled = (node) =>
    node !== null &&
    getOrCompute(restyledByNode, node, () => changes.restyledNodes.has(node) || isRestyled(getFlatParent(node)));
  const hasChanged = (/** @type {Element} */ source) => changes.mutatedNodes.has(source) || isRestyled(source);
  for (let hasMarked = true; hasMarked;) {
    hasMarked = false;
    for (const [element, sources] of nameSources) {
      if (changes.mutatedNodes.has(element)) continue;
      if (areEqual(lastNameSources.get(element), sources) && !sources.some(hasChanged)) continue;
      markMutated(element);
      hasMarked = true;
    }
  }
  lastNameSources = nameSources;
}
