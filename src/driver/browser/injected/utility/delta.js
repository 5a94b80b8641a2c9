// Serializes a walk as a delta against the last walk that the driver received.

/** The browser's layout unit, in which offsets add up exactly. */
const UNITS_PER_PIXEL = 64;

/** The entries of the last delta. @type {Entry[]} */
let sentEntries = [];

/** @param {number} knownWalkId The id of the driver's last walk. @param {boolean} includeStyles */
function readTree(knownWalkId, includeStyles) {
  try {
    walkTree(false);
  } catch {
    // An error that does not come from cached state is thrown again.
    walkTree(true);
  }
  if (renderedEntries.length > MAX_NODES) return { too_large: true };
  const scroll = { x: scrollX, y: scrollY };
  const { removed, inserted, ...unchangedLengths } = findSplice(
    knownWalkId === walkId - 1 ? sentEntries : [],
    renderedEntries,
  );
  sentEntries = renderedEntries;
  const movedEntries = new Set(removed);
  const newEntries = inserted.filter((entry) => !movedEntries.has(entry));
  for (const entry of newEntries) entry.sent = undefined;
  const [facts, geometries] = /** @type {[unknown[], number[]]} */ ([[], []]);
  const pageBox = translateBox(EMPTY_BOX, -scroll.x, -scroll.y);
  /** @param {Entry} entry */
  const addChanges = (entry) => {
    const geometry = getGeometry(entry, entry.parent?.box ?? pageBox);
    if (!areEqual(entry.sent?.facts, entry.facts)) facts.push([entry.id, entry.facts]);
    if (!areEqual(entry.sent?.geometry, geometry)) geometries.push(entry.id, ...geometry);
    entry.sent = { facts: entry.facts, geometry };
  };
  listVisitedEntries().forEach(addChanges);
  for (const entry of newEntries) if (!entry.sent) addChanges(entry);
  return {
    walk_id: walkId,
    order: { ...unchangedLengths, ids: inserted.map(({ id }) => id) },
    facts,
    geometries,
    styles: includeStyles ? renderedEntries.map((entry) => readComputedStyle(getElement(entry))) : undefined,
    viewport: { scroll, size: { width: innerWidth, height: innerHeight }, url: location.href, title: document.title },
  };
}

/** The position is relative to `origin`, so that moving a subtree changes one entry. @param {Entry} entry @param {Box} origin */
function getGeometry({ box: { left, top, right, bottom }, children }, origin) {
  return [
    toUnits(left - origin.left),
    toUnits(top - origin.top),
    toUnits(right - left),
    toUnits(bottom - top),
    children.length,
  ];
}

/** Finds the range of `previous` that `current` replaces. @param {Entry[]} previous @param {Entry[]} current */
function findSplice(previous, current) {
  const maxLength = Math.min(previous.length, current.length);
  let [prefixLength, suffixLength] = [0, 0];
  while (prefixLength < maxLength && previous[prefixLength] === current[prefixLength]) prefixLength++;
  while (suffixLength < maxLength - prefixLength && previous.at(~suffixLength) === current.at(~suffixLength))
    suffixLength++;
  const [removed, inserted] = [previous, current].map((list) => list.slice(prefixLength, list.length - suffixLength));
  return { prefix_length: prefixLength, suffix_length: suffixLength, removed, inserted };
}

/** Compares two JSON values of the same type. @param {any} first @param {any} second @returns {boolean} */
function areEqual(first, second) {
  if (first === second) return true;
  if (typeof first !== "object" || typeof second !== "object") return false;
  if (Array.isArray(first)) {
    return first.length === second.length && first.every((item, index) => item === second[index]);
  }
  for (const key in first) if (!areEqual(first[key], second[key])) return false;
  for (const key in second) if (!(key in first)) return false;
  return true;
}

/** @param {number} pixels */
function toUnits(pixels) {
  return Math.round(pixels * UNITS_PER_PIXEL);
}
