// The `position` option: one point at an offset from the top left corner of an element's bounding box.

/** @param {Entry} entry @param {Point} offset @returns {Point} */
function getOffsetPoint(entry, offset) {
  const { left, top } = (entry.node instanceof Element ? entry.node : getTextRange(entry)).getBoundingClientRect();
  return { x: left + offset.x, y: top + offset.y };
}

/** Returns the point at `offset`, if it is in the viewport. @param {Entry} entry @param {Point} offset */
function listOffsetPoints(entry, offset) {
  return [getOffsetPoint(entry, offset)].filter(({ x, y }) => x >= 0 && y >= 0 && x < innerWidth && y < innerHeight);
}

/** An element may be larger than its scroll container, so centering the element is not enough. @param {Entry} entry @param {Point} offset */
function scrollOffsetToCenter(entry, offset) {
  /** @param {Element | Window} container @param {Box} box */
  const scrollContainer = (container, { left, top, right, bottom }) => {
    const { x, y } = getOffsetPoint(entry, offset);
    container.scrollBy({ left: x - (left + right) / 2, top: y - (top + bottom) / 2, behavior: "instant" });
  };
  for (const ancestor of /** @type {Iterable<Element>} */ (iterateFlatAncestors(getFlatParent(getElement(entry))))) {
    if (ancestor !== document.scrollingElement) scrollContainer(ancestor, ancestor.getBoundingClientRect());
  }
  scrollContainer(window, { left: 0, top: 0, right: innerWidth, bottom: innerHeight });
}
