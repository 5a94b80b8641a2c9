// Puts the rows and cells of an ARIA grid in screen order. A virtualized grid positions them with transforms, keeps
// them in any DOM order, and may split a row into a pinned and a scrolling part.

const TABLE_ROLES = new Set(["table", "grid", "treegrid"]);
const CELL_ROLES = new Set(["cell", "gridcell", "columnheader", "rowheader"]);

/** @param {Entry} grid */
function sortGrid(grid) {
  if (grid.tag === "table" || !TABLE_ROLES.has(grid.facts.role)) return;
  const rows = mergeSplitRows(findGridParts(grid, (role) => role === "row"));
  sortGridParts(rows, getRowIndex, (row) => row.box.top);
  const direction = getStyle(getElement(grid)).direction === "rtl" ? -1 : 1;
  for (const row of rows) {
    const cells = findGridParts(row, (role) => CELL_ROLES.has(role));
    const isOneLine = cells.every(({ box }) => box.top < cells[0].box.bottom && box.bottom > cells[0].box.top);
    const getOffset = (/** @type {Entry} */ cell) => (isOneLine ? direction * cell.box.left : 0);
    sortGridParts(cells, (cell) => cell.facts.column_index ?? 0, getOffset);
  }
}

/** Returns the outermost matching descendants outside nested tables. @param {Entry} entry @param {(role: string) => boolean} isPartRole */
function findGridParts(entry, isPartRole) {
  const parts = findDescendants(entry, ({ facts }) => isPartRole(facts.role) || TABLE_ROLES.has(facts.role));
  return parts.filter(({ facts }) => isPartRole(facts.role));
}

/** Returns `aria-rowindex`, or 0 if there is none. @param {Entry} row */
function getRowIndex(row) {
  return Number(getElement(row).ariaRowIndex) || 0;
}

/** Merges the rows that have the same index and position. Returns the remaining rows. @param {Entry[]} rows */
function mergeSplitRows(rows) {
  const getKey = (/** @type {Entry} */ row) =>
    getRowIndex(row) ? `${getRowIndex(row)} ${Math.round(row.box.top)}` : row;
  return [...Map.groupBy(rows, getKey).values()].map(([row, ...otherParts]) => {
    for (const part of otherParts) {
      markModified(row);
      for (const child of part.children) child.parent = row;
      row.children = [...row.children, ...part.children];
      row.box = unionBoxes(row.box, part.box);
      removeEntry(part);
    }
    return row;
  });
}

/**
 * Sorts `parts` by their ARIA indices, which are already final while a sort is being animated. Without distinct
 * indices, sorts siblings by their offsets; a sticky part keeps its position, since scrolling changes its offset.
 * @param {Entry[]} parts @param {(part: Entry) => number} getIndex @param {(part: Entry) => number} getOffset
 */
function sortGridParts(parts, getIndex, getOffset) {
  const indices = new Set(parts.map(getIndex));
  if (indices.size === parts.length && !indices.has(0)) return permuteEntries(parts, getIndex);
  const movableParts = parts.filter(({ facts }) => !(facts.state & STATE.fixedOrSticky));
  for (const siblings of Map.groupBy(movableParts, (part) => part.parent).values()) permuteEntries(siblings, getOffset);
}

/** Sorts `parts` by key among the positions in the tree that they occupy. @param {Entry[]} parts @param {(part: Entry) => number} getKey */
function permuteEntries(parts, getKey) {
  const sortedParts = parts.toSorted((first, second) => getKey(first) - getKey(second));
  if (areEqual(parts, sortedParts)) return;
  const replacements = new Map(parts.map((part, index) => [part, sortedParts[index]]));
  for (const parent of new Set(parts.map((part) => /** @type {Entry} */ (part.parent)))) {
    markModified(parent);
    parent.children = parent.children.map((child) => replacements.get(child) ?? child);
    for (const child of parent.children) child.parent = parent;
  }
}
