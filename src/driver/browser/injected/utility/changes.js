// Tracks DOM mutations, which invalidate cached facts and wake up waits.

const changes = {
  /** The nodes that changed since the last walk, and their ancestors. @type {WeakSet<Node>} */
  mutatedNodes: new WeakSet(),
  /** The elements whose whole subtree may have been restyled since the last walk. @type {WeakSet<Node>} */
  restyledNodes: new WeakSet(),
  /** Whether the next walk must reread every element. */
  isEverythingStale: false,
  /** Incremented for each batch of mutations. */
  count: 0,
  /** Incremented when an element or an attribute changes, as opposed to text. */
  markupVersion: 0,
  /** The times of the last two inline style changes, latest first. */
  styleChangeTimes: [-Infinity, -Infinity],
  /** @type {Set<() => void>} */
  waiters: new Set(),
};

const mutationObserver = new MutationObserver(recordMutations);

/** The document and every known shadow root. @type {Set<Document | ShadowRoot>} */
const roots = new Set();

/** @param {Document | ShadowRoot} root */
function observeRoot(root) {
  roots.add(root);
  changes.markupVersion++;
  mutationObserver.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
}

/** Returns the elements that match `selector`, in shadow roots too. @param {string} selector */
function queryAllRoots(selector) {
  return [...roots].flatMap((root) => [...root.querySelectorAll(selector)]).map(guardForm);
}

/** @type {Map<string, { markupVersion: number, elements: Element[] }>} */
const markupQueries = new Map();

/** `queryAllRoots` for a selector that depends only on elements and attributes. Do not modify the result. @param {string} selector */
function queryMarkup(selector) {
  flushMutations();
  const { markupVersion } = changes;
  let query = markupQueries.get(selector);
  if (query?.markupVersion !== markupVersion) {
    query = { markupVersion, elements: queryAllRoots(selector) };
    markupQueries.set(selector, query);
  }
  return query.elements;
}

/** @param {MutationRecord[]} mutations */
function recordMutations(mutations) {
  if (!mutations.length) return;
  changes.count++;
  if (mutations.some((mutation) => mutation.attributeName === "style")) {
    changes.styleChangeTimes = [performance.now(), changes.styleChangeTimes[0]];
  }
  for (const { type, target, addedNodes, removedNodes, attributeName } of mutations) {
    const addedElements = [...addedNodes].filter((node) => node instanceof Element);
    const hasRemovedElement = removedNodes.values().some((node) => node instanceof Element);
    if (type === "attributes" || addedElements.length || hasRemovedElement) changes.markupVersion++;
    recordClassChanges(attributeName === "class" ? [/** @type {Element} */ (target)] : addedElements);
    if (type === "attributes") markRestyled(target);
    else markMutated(target);
    // A moved element keeps its entry, but inherits different styles.
    for (const node of addedElements) changes.restyledNodes.add(guardForm(node));
  }
  notifyWaiters();
}

/** @param {Node} changedNode */
function markMutated(changedNode) {
  for (let node = /** @type {Node | null} */ (guardForm(changedNode)); node; node = getFlatParent(node)) {
    if (changes.mutatedNodes.has(node)) break;
    changes.mutatedNodes.add(node);
  }
}

/** @param {Node} element */
function markRestyled(element) {
  changes.restyledNodes.add(guardForm(element));
  markMutated(element);
}

function notifyWaiters() {
  for (const notify of changes.waiters) notify();
}

/** Records the mutations that the observer has not delivered yet, and forgets the disconnected roots. */
function flushMutations() {
  recordMutations(mutationObserver.takeRecords());
  for (const root of roots) if (!root.isConnected) roots.delete(root);
}

function resetChanges() {
  changes.mutatedNodes = new WeakSet();
  changes.restyledNodes = new WeakSet();
  changes.isEverythingStale = false;
}

observeRoot(document);

/** @type {Node | undefined} */
let markerNode;
addListener(window, "tdscript:marker-node", (event) => {
  markerNode = /** @type {Node} */ (/** @type {FocusEvent} */ (event).relatedTarget);
});
addListener(window, "tdscript:shadow-root", () => {
  if (markerNode?.parentNode instanceof ShadowRoot) registerShadowRoot(markerNode.parentNode);
});

/** @param {ShadowRoot} root */
function registerShadowRoot(root) {
  if (root.mode === "closed") closedRoots.set(root.host, root);
  markRestyled(root.host);
}
