// The nodes of the tree. An entry lives as long as its DOM node.

const MAX_NODES = 200000;

/**
 * An element or a text run.
 * @typedef {object} Entry
 * @property {number} id
 * @property {Node} node
 * @property {string} tag Empty for text.
 * @property {Entry | undefined} parent
 * @property {Entry[]} children
 * @property {number} index The index in `renderedEntries`.
 * @property {Text} [lastText] The last node of a text run.
 * @property {Layout} [layout] Only for an element.
 * @property {Content} [content] Only for an element.
 * @property {Facts} baseFacts The cached facts from which `walkFacts` was made.
 * @property {Facts} walkFacts With the state and the text of the last walk.
 * @property {Facts} facts `walkFacts` with any overrides. Facts are shared between walks, so they are never modified.
 * @property {Box} box
 * @property {boolean} isReused Whether its descendants are those of the previous walk, with the same facts and offsets.
 * @property {number} descendantCount
 * @property {number} childWalkId The last walk that visited its children, or -1 if a change in them may have been missed.
 * @property {{ facts: Facts, geometry: number[] } | undefined} sent What the driver last received.
 */

/** @type {WeakMap<Node, Entry>} */
const entries = new WeakMap();
let nextId = 1;
let walkId = 0;
/** The entries of the last walk, each before its descendants. @type {Entry[]} */
let renderedEntries = [];

/** @type {Facts} */
const EMPTY_FACTS = { role: "generic", state: 0 };
/** Shared by all leaves. @type {Entry[]} */
const NO_CHILDREN = [];

/** @param {Node} node @returns {Entry} */
function createEntry(node) {
  return {
    id: nextId++,
    node,
    tag: node instanceof Element ? node.localName : "",
    parent: undefined,
    children: NO_CHILDREN,
    index: -1,
    lastText: undefined,
    layout: undefined,
    content: undefined,
    baseFacts: EMPTY_FACTS,
    walkFacts: EMPTY_FACTS,
    facts: EMPTY_FACTS,
    box: EMPTY_BOX,
    isReused: false,
    descendantCount: 0,
    childWalkId: -1,
    sent: undefined,
  };
}

/** @param {Node} node */
function getOrCreateEntry(node) {
  let entry = entries.get(node);
  if (!entry) {
    entry = createEntry(node);
    entries.set(node, entry);
  }
  return entry;
}

/** Returns the entry of `node` if the current walk found it rendered. @param {Node | null | undefined} node */
function getRenderedEntry(node) {
  const entry = node ? entries.get(node) : undefined;
  return entry && renderedEntries[entry.index] === entry ? entry : undefined;
}

/** Returns the entry with `id` from the last walk, if its node is still connected. @param {number} id */
function findRenderedEntry(id) {
  const entry = renderedEntries.find((entry) => entry.id === id);
  return entry?.node.isConnected ? entry : undefined;
}

/** Returns the id of `node`, or of its nearest ancestor that is in the tree. @param {Node | null} node */
function findNearestRenderedId(node) {
  return iterateFlatAncestors(node).map(getRenderedEntry).find(Boolean)?.id;
}

/** Returns the element of `entry`, or the parent element of a text run. @param {Entry} entry */
function getElement({ node }) {
  return node instanceof Element ? node : /** @type {Element} */ (getFlatParent(node));
}

/**
 * Returns the outermost descendants of `entry` that match `predicate`.
 * @param {Entry} entry @param {(entry: Entry) => unknown} predicate @returns {Entry[]}
 */
function findDescendants(entry, predicate) {
  return entry.children.flatMap((child) => (predicate(child) ? child : findDescendants(child, predicate)));
}

/** @param {Entry} entry */
function removeEntry(entry) {
  markModified(entry);
  entry.index = -1;
  if (entry.parent) entry.parent.children = entry.parent.children.filter((child) => child !== entry);
}

/**
 * Must accompany every change to the facts, the box or the children that the walk gave `entry`. It makes the delta
 * compare the entry, and the next walk visit it again.
 * @param {Entry} entry
 */
function markModified(entry) {
  for (let ancestor = /** @type {Entry | undefined} */ (entry); ancestor; ancestor = ancestor.parent) {
    ancestor.isReused = false;
    if (ancestor.content) ancestor.content.subtree = undefined;
  }
}

/** Fills `renderedEntries` from the tree of `root`. @param {Entry} root */
function flattenTree(root) {
  const previousEntries = renderedEntries;
  renderedEntries = [];
  /** @param {Entry} entry */
  function addSubtree(entry) {
    const previousIndex = entry.index;
    entry.index = renderedEntries.push(entry) - 1;
    if (entry.isReused && previousEntries[previousIndex] === entry) {
      for (let offset = 1; offset <= entry.descendantCount; offset++) {
        const descendant = previousEntries[previousIndex + offset];
        renderedEntries.push(descendant);
        if (entry.index !== previousIndex) descendant.index = entry.index + offset;
      }
      return;
    }
    for (const child of entry.children) {
      child.parent = entry;
      addSubtree(child);
    }
    entry.descendantCount = renderedEntries.length - 1 - entry.index;
  }
  addSubtree(root);
}

/** Returns the rendered entries, apart from the descendants of those that are reused. */
function listVisitedEntries() {
  const visitedEntries = [];
  for (let index = 0; index < renderedEntries.length; index++) {
    const entry = renderedEntries[index];
    visitedEntries.push(entry);
    if (entry.isReused) index += entry.descendantCount;
  }
  return visitedEntries;
}

/**
 * Replaces facts with those that a person perceives. `markup` keeps the originals, which recordings refer to.
 * @param {Entry} entry @param {Partial<Facts>} overrides
 */
function overrideFacts(entry, overrides) {
  const { role, name, text, value, state, markup } = entry.facts;
  markModified(entry);
  entry.facts = { ...entry.facts, ...overrides, markup: markup ?? { role, name, text, value, state } };
}

/** @param {Entry} entry @param {number} state */
function addState(entry, state) {
  markModified(entry);
  entry.facts = { ...entry.facts, state: entry.facts.state | state };
}

const textRange = document.createRange();

/** @param {Entry} entry */
function getTextRange({ node, lastText }) {
  textRange.setStartBefore(node);
  textRange.setEndAfter(lastText ?? node);
  return textRange;
}

/** Returns the box of the text, which can overflow a zero-size element. @param {Element} element */
function getTextBox(element) {
  textRange.selectNodeContents(unwrapForm(element));
  return textRange.getBoundingClientRect();
}
