// Reuses the entries of an unchanged subtree, so that a walk costs what has changed instead of what the page contains.
//
// The boxes in a subtree keep their offsets from its root if no node or style in it has changed, its root has the same
// size, and nothing outside takes part in its layout. Each way in which something can is a `Dependency`, or is
// checked in `hasSameLayout`.

/** What the layout of a subtree depends on, besides its own nodes and its root's size. */
const Dependency = { none: 0, positionedAncestor: 1, page: 2 };

/** Verifying a smaller subtree costs as much as reading it. */
const MIN_CACHED_ENTRY_COUNT = 4;
/** With these, an element's content is laid out around the floats that precede it. */
const FLOW_DISPLAYS = new Set(["block", "list-item"]);
const INDEPENDENT_DISPLAY_PATTERN = /^(flow-root|table-cell|inline-block|(inline-)?(table|flex|grid))$/;

/** @typedef {Box & { dependency: number, entryCount: number }} Extent Covers every box of a subtree, clipped or not. */
/**
 * @typedef {object} CachedSubtree
 * @property {Extent} extent Relative to the root's box.
 * @property {number[]} visibleParts The parts of `extent` in the clip box and in the scrollport.
 * @property {number} inheritedState
 * @property {{ isSpacePending: boolean, isBreakPending: boolean }} trailingWhitespace
 */

/** @returns {Extent} */
const createExtent = () => ({
  left: Infinity,
  top: Infinity,
  right: -Infinity,
  bottom: -Infinity,
  dependency: Dependency.none,
  entryCount: 0,
});

/** That of the subtree that the walk is in. */
let currentExtent = createExtent();
let hasFloats = false;
/** For each table, whether the cells with a given left edge and width still have them. @type {Map<Entry, Map<number, boolean>>} */
const verifiedColumns = new Map();

function resetSubtreeCache() {
  currentExtent = createExtent();
  verifiedColumns.clear();
}

/** Prevents the reuse of every subtree that the walk is in. */
function addPageDependency() {
  currentExtent.dependency = Dependency.page;
}

/** Adds `box`, displaced by `origin`, to the current extent. @param {Box} box @param {number} dependency @param {Box} origin */
function extendSubtree(box, dependency, origin = EMPTY_BOX, entryCount = 1) {
  const extent = currentExtent;
  extent.dependency = Math.max(extent.dependency, dependency);
  extent.entryCount += entryCount;
  if (box.right <= box.left && box.bottom <= box.top) return;
  extent.left = Math.min(extent.left, box.left + origin.left);
  extent.top = Math.min(extent.top, box.top + origin.top);
  extent.right = Math.max(extent.right, box.right + origin.left);
  extent.bottom = Math.max(extent.bottom, box.bottom + origin.top);
}

/** @param {Element} element @param {Layout} layout @param {Box} box */
function getDependency(element, { position, isInTopLayer, skipsOffscreenContent }, box) {
  const followsViewport = position === "fixed" || position === "sticky" || isInTopLayer || skipsOffscreenContent;
  if (followsViewport || mayCoverViewport(element, box)) return Dependency.page;
  return position === "absolute" ? Dependency.positionedAncestor : Dependency.none;
}

/**
 * Gives `entry` its previous children if visiting them would be equivalent. Returns whether it did.
 * @param {Entry} entry @param {Box} previousBox @param {Entry[]} previousChildren
 * @param {Clip} clip That of the children. @param {number} inheritedState
 */
function reuseChildren(entry, previousBox, previousChildren, clip, inheritedState) {
  const { box, content } = entry;
  const cached = content?.subtree;
  if (cached?.inheritedState !== inheritedState) return false;
  const [x, y] = [box.left - previousBox.left, box.top - previousBox.top];
  entry.isReused =
    isTranslation(previousBox, box, x, y) &&
    areEqual(cached.visibleParts, getVisibleParts(cached.extent, box, clip)) &&
    hasSameLayout(entry, previousChildren, x, y);
  if (!entry.isReused) return false;
  entry.children = previousChildren;
  if (x || y) translateDescendants(entry, x, y);
  ({ isSpacePending, isBreakPending } = cached.trailingWhitespace);
  extendSubtree(cached.extent, Dependency.none, box, cached.extent.entryCount);
  return true;
}

/**
 * Calls `visit`, which fills the children of `entry`, and records what `reuseChildren` needs.
 * @param {Entry} entry @param {Clip} clip That of the children. @param {number} inheritedState @param {() => void} visit
 */
function cacheChildren(entry, clip, inheritedState, visit) {
  const { box } = entry;
  const content = /** @type {Content} */ (entry.content);
  const outerExtent = currentExtent;
  currentExtent = createExtent();
  visit();
  const extent = currentExtent;
  currentExtent = outerExtent;
  const containsPositioned = content.layout.position !== "static" || content.layout.isFixedContainingBlock;
  if (containsPositioned && extent.dependency === Dependency.positionedAncestor) extent.dependency = Dependency.none;
  extendSubtree(extent, extent.dependency, EMPTY_BOX, extent.entryCount);
  content.subtree = undefined;
  if (extent.dependency !== Dependency.none || extent.entryCount < MIN_CACHED_ENTRY_COUNT) return;
  Object.assign(extent, translateBox(extent, -box.left, -box.top));
  const visibleParts = getVisibleParts(extent, box, clip);
  content.subtree = { extent, visibleParts, inheritedState, trailingWhitespace: { isSpacePending, isBreakPending } };
}

/** @param {Box} extent Relative to `origin`, as is the result. @param {Box} origin @param {Clip} clip */
function getVisibleParts(extent, origin, { clipBox, scrollport }) {
  const parts = [];
  for (const bounds of [clipBox, scrollport]) {
    const { left, top, right, bottom } = intersectBoxes(extent, translateBox(bounds, -origin.left, -origin.top));
    if (left < right && top < bottom) parts.push(left, top, right, bottom);
    else parts.push(0, 0, 0, 0);
  }
  return parts;
}

/**
 * Whether the unchanged `children` of `entry` have moved with it, by `x` and `y`.
 * @param {Entry} entry @param {Entry[]} children @param {number} x @param {number} y
 */
function hasSameLayout(entry, children, x, y) {
  const { display, overflows } = /** @type {Layout} */ (entry.layout);
  if (!children.length) return false;
  if (display === "table-row") return hasSameColumns(entry, children, x);
  const isRowGroup = display === "table-row-group";
  const isIndependent = FLOW_DISPLAYS.has(display)
    ? !hasFloats || (overflows && getStyle(getElement(entry)).overflow !== "clip")
    : isRowGroup || INDEPENDENT_DISPLAY_PATTERN.test(display);
  if (!isIndependent || (display.endsWith("grid") && isSubgrid(getElement(entry)))) return false;
  // Baseline alignment, padding in percent and column breaks move all the content together.
  const [firstChild] = children;
  if (!isTranslation(firstChild.box, readEntryBox(firstChild), x, y)) return false;
  return (
    !isRowGroup || children.every((row) => row.layout?.display === "table-row" && hasSameColumns(row, row.children, x))
  );
}

/** @param {Element} grid */
function isSubgrid(grid) {
  const { gridTemplateColumns, gridTemplateRows } = getStyle(grid);
  return gridTemplateColumns.startsWith("subgrid") || gridTemplateRows.startsWith("subgrid");
}

/**
 * Whether other rows have left the `cells` of `row` their widths. One cell is measured for all that had the same edges.
 * @param {Entry} row @param {Entry[]} cells @param {number} x How far the row has moved.
 */
function hasSameColumns(row, cells, x) {
  const columns = getOrCompute(verifiedColumns, /** @type {Entry} */ (row.parent), () => new Map());
  return cells.every((cell) => {
    if (cell.layout?.display !== "table-cell" || (cell.facts.row_span ?? 1) !== 1) return false;
    const { left, right } = cell.box;
    return getOrCompute(columns, (left + x) * 2 ** 24 + (right - left), () => {
      const box = readEntryBox(cell);
      return box.left === left + x && box.right === right + x;
    });
  });
}

/** @param {Entry} entry @param {number} x @param {number} y */
function translateDescendants(entry, x, y) {
  for (const child of entry.children) {
    child.box = translateBox(child.box, x, y);
    translateDescendants(child, x, y);
  }
}

/** @param {Entry} entry */
function readEntryBox(entry) {
  return (entry.node instanceof Element ? entry.node : getTextRange(entry)).getBoundingClientRect();
}

/** @param {Box} box @param {number} x @param {number} y @returns {Box} */
function translateBox({ left, top, right, bottom }, x, y) {
  return { left: left + x, top: top + y, right: right + x, bottom: bottom + y };
}

/** @param {Box} from @param {Box} to @param {number} x @param {number} y */
function isTranslation(from, to, x, y) {
  return (
    from.left + x === to.left && from.top + y === to.top && from.right + x === to.right && from.bottom + y === to.bottom
  );
}
