// Indexes the document's style sheets as a few queries, whose results cover every rule that is not static.

/** An escape or a string, which is skipped, or else a pseudo-element with its pseudo-classes. */
const PSEUDO_ELEMENT_PATTERN = /(\\.|"(?:[^"\\]|\\.)*")|::[\w-]+(?:\([^)]*\))?(?::[\w-]+(?:\([^)]*\))?)*/g;
/** Generated content whose size depends on other elements or on a download. */
const VARIABLE_CONTENT_PATTERN = /counter|quote|url|image|var\(/;
/** Conditions of queries that are not compared between walks: elements to reread always, and with generated content. */
const [VOLATILE_QUERY, GENERATED_CONTENT_QUERY] = ["volatile", "generated content"];

/** What the browser's own style sheet and `readFacts` depend on. @type {Trigger[]} */
const BUILT_IN_TRIGGERS = [
  { condition: ":is(:popover-open, :modal, :fullscreen, :disabled)", subject: "*", classNames: [] },
  { condition: GENERATED_CONTENT_QUERY, subject: "q", classNames: [] },
];

/**
 * @typedef {object} StyleIndex
 * @property {Trigger[]} inactiveTriggers Those that need a class that the document has never had.
 * @property {Map<string, Set<string>>} subjects Those of the other triggers, by condition.
 * @property {Map<string, Element[]>} matches Each condition's matches in the last walk.
 * @property {number} markupVersion That of the last walk.
 * @property {Map<string, MediaQueryList>} mediaQueries
 * @property {string} mediaState
 * @property {boolean} isComplete Whether it covers every rule.
 */

/** Above this, scanning the document is cheaper than scanning each changed element. */
const MAX_UNSCANNED_ELEMENTS = 500;
/** In lower case, as a document in quirks mode compares them. @type {Set<string>} */
const seenClassNames = new Set();
/** `undefined` if the whole document must be scanned. @type {Element[] | undefined} */
let unscannedElements;

/** @param {Element[]} elements Their subtrees may have new classes. */
function recordClassChanges(elements) {
  if (!unscannedElements) return;
  if (unscannedElements.length + elements.length > MAX_UNSCANNED_ELEMENTS) unscannedElements = undefined;
  else unscannedElements.push(...elements);
}

/** Returns whether the document has a class that it never had. */
function scanClassNames() {
  const attributes = new Set();
  for (const root of new Set(unscannedElements ?? document.children).values().map(guardForm)) {
    attributes.add(root.getAttribute("class"));
    for (const element of root.querySelectorAll("[class]")) attributes.add(guardForm(element).getAttribute("class"));
  }
  unscannedElements = [];
  const { size } = seenClassNames;
  for (const name of [...attributes].join(" ").toLowerCase().split(/\s+/)) seenClassNames.add(name);
  return seenClassNames.size > size;
}

/** Activates the triggers whose classes have appeared. @param {StyleIndex} index */
function activateTriggers(index) {
  if (!scanClassNames() && index.subjects.size) return;
  index.inactiveTriggers = index.inactiveTriggers.filter(({ condition, subject, classNames }) => {
    if (!classNames.every((name) => seenClassNames.has(name))) return true;
    getOrCompute(index.subjects, condition, () => new Set()).add(subject);
    return false;
  });
}

/** Returns the subjects of `condition` that satisfy it. @param {StyleIndex} index @param {string} condition */
function queryTriggers(index, condition) {
  const subjects = index.subjects.get(condition);
  if (!subjects) return [];
  const subject = `:is(${[...subjects]})`;
  if (!condition.startsWith(":")) return [...document.querySelectorAll(subject)];
  // The browser tests from left to right, and a plain pseudo-class rejects most elements at once.
  return [...document.querySelectorAll(condition.includes("(") ? subject + condition : condition + subject)];
}

/**
 * Returns `undefined` if `sheets` have more than `maxRuleCount` rules.
 * @param {CSSStyleSheet[]} sheets @param {number} maxRuleCount
 */
function buildStyleIndex(sheets, maxRuleCount) {
  /** @type {StyleIndex} */
  const index = {
    inactiveTriggers: [...BUILT_IN_TRIGGERS],
    subjects: new Map(),
    matches: new Map(),
    markupVersion: -1,
    mediaQueries: new Map(),
    mediaState: "",
    isComplete: true,
  };
  try {
    if (sheets.reduce((count, sheet) => count + sheet.cssRules.length, 0) > maxRuleCount) return undefined;
    for (const sheet of sheets) indexRules(index, sheet, "", false);
  } catch {
    // Reading the rules of a cross-origin style sheet throws.
    index.isComplete = false;
  }
  return index;
}

/**
 * @param {StyleIndex} index @param {{ cssRules: CSSRuleList, media?: MediaList }} group A style sheet or a rule.
 * @param {string} parentSelector What `&` stands for. @param {boolean} isInContainerQuery
 */
function indexRules(index, group, parentSelector, isInContainerQuery) {
  const mediaText = group.media?.mediaText;
  if (mediaText && !index.mediaQueries.has(mediaText)) index.mediaQueries.set(mediaText, matchMedia(mediaText));
  const triggers = index.inactiveTriggers;
  for (const rule of group.cssRules) {
    if (rule instanceof CSSStyleRule) {
      const { selectorText } = rule;
      const selector = resolveSelector(selectorText, parentSelector);
      if (isInContainerQuery) triggers.push(...listSubjects(selector, VOLATILE_QUERY));
      else if (isDynamicSelector(selector)) triggers.push(...listTriggers(selector));
      if (selectorText.includes("::")) indexPseudoElementRule(index, rule, selector);
      if (rule.cssRules.length) indexRules(index, rule, selector, isInContainerQuery);
    } else if (rule instanceof CSSImportRule) {
      const cssRules = rule.styleSheet?.cssRules;
      if (cssRules) indexRules(index, { cssRules, media: rule.media }, "", false);
    } else if (rule instanceof CSSScopeRule || rule instanceof CSSNamespaceRule) index.isComplete = false;
    else if (rule instanceof CSSGroupingRule) {
      const isContainerQuery = rule instanceof CSSContainerRule;
      if (isContainerQuery && parentSelector) triggers.push(...listSubjects(parentSelector, VOLATILE_QUERY));
      indexRules(index, rule, parentSelector, isInContainerQuery || isContainerQuery);
    }
  }
}

/** @param {StyleIndex} index @param {CSSStyleRule} rule @param {string} selector */
function indexPseudoElementRule(index, { style, cssRules }, selector) {
  const { content, float } = style;
  hasFloats ||= float !== "" && float !== "none";
  if (!content && !cssRules.length) return;
  index.inactiveTriggers.push(...listSubjects(selector, GENERATED_CONTENT_QUERY));
  if (VARIABLE_CONTENT_PATTERN.test(content)) index.inactiveTriggers.push(...listSubjects(selector, VOLATILE_QUERY));
}

/** Returns a selector for the elements that a rule styles, or whose pseudo-elements it styles. @param {string} selectorText @param {string} parentSelector */
function resolveSelector(selectorText, parentSelector) {
  const selector = selectorText.replace(PSEUDO_ELEMENT_PATTERN, (_, literal) => literal ?? ":where(*)");
  if (!parentSelector) return selector;
  return selector.replace(/(\\.|"(?:[^"\\]|\\.)*")|&/g, (_, literal) => literal ?? `:is(${parentSelector})`);
}
