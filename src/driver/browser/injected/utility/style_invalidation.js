// Determines the elements whose style may have changed since the last walk.
//
// A static selector depends only on the attributes of an element and its ancestors, which mutations reveal. The
// others have triggers, whose matches are compared between walks. Whatever neither covers is always reread: shadow
// trees, animated elements, container queries, and the whole page if a style sheet is unreadable or has changed.

/** Above this, indexing the rules costs more than it saves. */
const MAX_RULES_PER_ELEMENT = 5;

/** `undefined` while the style sheets have too many rules to index. @type {StyleIndex | undefined} */
let styleIndex;
/** @type {unknown[]} */
let lastEnvironment = [];
/** @type {Element[]} */
let lastAnimatedElements = [];
let lastLoadedFontCount = 0;
let sheetEditCount = 0;
let isRuleExposed = false;

addListener(window, "tdscript:style-sheet-edited", () => sheetEditCount++);
addListener(window, "tdscript:style-rule-exposed", () => {
  isRuleExposed = true;
});
// An `@import` loads later than its style sheet.
for (const type of ["load", "error"]) {
  const isSheetOwner = (/** @type {unknown} */ node) =>
    node instanceof HTMLLinkElement || node instanceof HTMLStyleElement;
  addListener(document, type, ({ target }) => isSheetOwner(target) && sheetEditCount++, true);
}

/**
 * Adds to `changes` the elements that may have changed without a mutation. Returns whether all may have.
 * @param {number} elementCount The size of the last walk.
 */
function invalidateStyles(elementCount) {
  const animatedElements = getAnimatedElements();
  const shadowHosts = [...roots].flatMap((root) => (root instanceof ShadowRoot ? root.host : []));
  for (const element of [...animatedElements, ...lastAnimatedElements, ...shadowHosts]) markRestyled(element);
  lastAnimatedElements = animatedElements;
  const loadedFontCount = [...document.fonts].filter(({ status }) => status === "loaded").length;
  changes.isEverythingStale ||= loadedFontCount !== lastLoadedFontCount;
  lastLoadedFontCount = loadedFontCount;

  const sheets = listStyleSheets();
  const environment = readEnvironment(sheets);
  const isSameEnvironment = areEqual(lastEnvironment, environment);
  lastEnvironment = environment;
  if (!isSameEnvironment) styleIndex = undefined;
  // Indexing many rules is wasted on a small page, and on one that is read once or keeps editing its rules.
  const maxRuleCount = isSameEnvironment ? elementCount * MAX_RULES_PER_ELEMENT : document.all.length;
  styleIndex ??= buildStyleIndex(sheets, maxRuleCount);
  if (!styleIndex?.isComplete || isRuleExposed) return true;
  return updateMatches(styleIndex);
}

const listStyleSheets = () =>
  [...document.styleSheets, ...document.adoptedStyleSheets].filter((sheet) => !sheet.disabled);

/** Returns values of which a change may restyle any element. @param {CSSStyleSheet[]} sheets */
function readEnvironment(sheets) {
  return [sheetEditCount, innerWidth, innerHeight, ...sheets.flatMap((sheet) => [sheet, sheet.media.mediaText])];
}

/** Includes finished animations that still have an effect, and the targets of SMIL animations. */
function getAnimatedElements() {
  const effects = document.getAnimations().map(({ effect }) => /** @type {KeyframeEffect | null} */ (effect));
  const smilAnimations = /** @type {SVGAnimationElement[]} */ (queryMarkup("animate, set"));
  const targets = [...effects.map((effect) => effect?.target), ...smilAnimations.map((smil) => smil.targetElement)];
  return targets.filter((target) => target instanceof Element);
}

/**
 * Marks the elements whose dynamic selectors have changed. Returns whether all elements must be reread.
 * @param {StyleIndex} index
 */
function updateMatches(index) {
  const mediaState = `[${[...index.mediaQueries.values().map((query) => query.matches)]}]`;
  const isFullyInvalidated = mediaState !== index.mediaState;
  index.mediaState = mediaState;
  const isSameMarkup = index.markupVersion === changes.markupVersion;
  index.markupVersion = changes.markupVersion;
  activateTriggers(index);
  try {
    for (const condition of index.subjects.keys()) {
      if (!condition.startsWith(":") || (isSameMarkup && !dependsOnState(condition))) continue;
      const [previousMatches, matches] = [index.matches.get(condition), queryTriggers(index, condition)];
      index.matches.set(condition, matches);
      if (isFullyInvalidated || areEqual(previousMatches, matches)) continue;
      new Set(matches).symmetricDifference(new Set(previousMatches)).forEach(markRestyled);
    }
    queryTriggers(index, VOLATILE_QUERY).forEach(markRestyled);
  } catch {
    // The selector is valid only in a style sheet.
    index.isComplete = false;
  }
  return isFullyInvalidated || !index.isComplete;
}

/** Returns `undefined` unless the index covers the rules as they are now. */
function findGeneratedContentOwners() {
  if (!styleIndex?.isComplete || isRuleExposed || !areEqual(lastEnvironment, readEnvironment(listStyleSheets())))
    return undefined;
  flushMutations();
  activateTriggers(styleIndex);
  return new Set(queryTriggers(styleIndex, GENERATED_CONTENT_QUERY).map(guardForm));
}
