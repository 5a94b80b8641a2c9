// Walks the rendered tree. An element's `Content` is reread when changes.js, style_invalidation.js or
// property_changes.js has invalidated it. Its box and visibility are reread unless subtree_cache.js knows them.

/**
 * What depends only on an element's subtree and style.
 * @typedef {object} Content
 * @property {number} walkId The last walk in which it was valid.
 * @property {boolean} isStyleVisible
 * @property {Layout} layout
 * @property {Node[] | undefined} children `undefined` for a leaf.
 * @property {string} text The rendered text of a leaf.
 * @property {string} [textWithGeneratedWords] This and the following are read on first use.
 * @property {Facts} [facts]
 * @property {boolean} [rendersText]
 * @property {boolean} [hasIconFont]
 * @property {CachedSubtree} [subtree]
 */

/** @type {Facts} */
const TEXT_FACTS = { role: "text", state: STATE.inline };

/** Whitespace between elements has no entry, so it is prepended to the next entry's text. */
let isSpacePending = false;
let isBreakPending = false;
/** @type {Element | null} */
let focusedElement = null;
/** @type {Element | null} */
let modalDialog = null;

/** Fills `renderedEntries`. @param {boolean} isFullRead Whether to ignore all cached content. */
function walkTree(isFullRead) {
  flushMutations();
  collectLabels();
  focusedElement = getFocusedElement();
  const isRestyled = isFullRead || invalidateStyles(renderedEntries.length) || changes.isEverythingStale;
  if (!isRestyled) invalidateProperties();
  walkId++;
  isSpacePending = isBreakPending = false;
  modalDialog = queryMarkup("dialog").find(isModalInDocument) ?? null;
  resetCoverCandidates();
  resetSubtreeCache();
  const container = createEntry(document);
  container.children = [];
  container.childWalkId = walkId - 1;
  const rootElement = document.documentElement;
  const visitRoot = () =>
    visitElement(rootElement, container, getPageClips(), modalDialog ? STATE.inert : 0, isRestyled);
  if (rootElement && isRestyled && !isFullRead) withGeneratedContentOwners(visitRoot);
  else if (rootElement) visitRoot();
  resetChanges();
  const [root] = container.children;
  if (!root) {
    renderedEntries = [];
    return;
  }
  root.parent = undefined;
  setRootBounds(root);
  flattenTree(root);
  if (isRestyled) recordProperties();
  if (renderedEntries.length > MAX_NODES) return;
  addValidationMessage();
  for (const entry of listVisitedEntries()) {
    if (!entry.layout) continue;
    describeDropdown(entry);
    describeEditor(entry);
    describeSegmentedField(entry);
    sortGrid(entry);
  }
  flattenTree(root);
  markCoveredEntries();
  markFadingEntries();
}

/** @param {Element} dialog */
const isModalInDocument = (dialog) => dialog.matches(":modal") && dialog.getRootNode() === document;

/**
 * @param {Entry} parent @param {Entry} entry @param {Box} box
 * @param {Facts} baseFacts @param {number} state @param {string} text
 */
function appendEntry(parent, entry, box, baseFacts, state, text) {
  if (state & STATE.inline) {
    if (isBreakPending) state |= STATE.afterBreak;
    if (isSpacePending) text = ` ${text}`;
  }
  isSpacePending = isBreakPending = false;
  // An unchanged object is reused, so that the delta compares it by identity.
  const { walkFacts } = entry;
  if (entry.baseFacts !== baseFacts || walkFacts.state !== state || (walkFacts.text ?? "") !== text) {
    entry.baseFacts = baseFacts;
    entry.walkFacts = { ...baseFacts, state, text: text || undefined };
  }
  entry.facts = entry.walkFacts;
  entry.isReused = false;
  entry.box = box;
  entry.children = NO_CHILDREN;
  parent.children.push(entry);
}

/** @param {Element} element @returns {Content} */
function readContent(element) {
  const shadowRoot = getShadowRoot(element);
  if (shadowRoot && !roots.has(shadowRoot)) {
    observeRoot(shadowRoot);
    addLabels(shadowRoot.querySelectorAll("label"));
    shadowRoot.addEventListener("invalid", recordInvalidEvent, true);
  }
  const isLeaf = !(element.firstElementChild || shadowRoot || element instanceof HTMLSlotElement) || isAtomic(element);
  const text = isLeaf ? getLeafText(element) : "";
  return {
    walkId,
    isStyleVisible: false,
    layout: readLayout(element, getStyle(element)),
    children: isLeaf ? undefined : getFlatChildren(element),
    text: text && rendersOwnText(element) ? text : "",
    textWithGeneratedWords: undefined,
    facts: undefined,
    rendersText: undefined,
    hasIconFont: undefined,
    subtree: undefined,
  };
}

/**
 * @param {Element} element @param {Entry} parent @param {Clips} clips @param {number} inheritedState
 * @param {boolean} isRestyled Whether an ancestor was restyled.
 */
function visitElement(element, parent, clips, inheritedState, isRestyled) {
  const cachedEntry = entries.get(element);
  const tag = cachedEntry?.tag ?? element.localName;
  if (tag === "br") isSpacePending = isBreakPending = true;
  if (tag === "br" || NON_RENDERED_TAGS.has(tag)) return;
  const cachedContent = cachedEntry?.content;
  isRestyled ||= changes.restyledNodes.has(element) || cachedContent?.walkId !== parent.childWalkId;
  const isStyleVisible = (!isRestyled && cachedContent?.isStyleVisible) || element.checkVisibility(VISIBILITY_OPTIONS);
  let isRendered = isStyleVisible;
  if (!isRendered) {
    const style = getStyle(element);
    const hasBox = style.display !== "contents";
    isRendered = hasBox
      ? isTransparentControl(element) || isRestingField(element)
      : style.visibility === "visible" && !isInCollapsedContent(element);
    // A child of a `visibility: hidden` element can override it.
    const mayShowChildren = hasBox && element.checkVisibility() && (style.opacity !== "0" || wrapsUsableField(element));
    if (!isRendered && !mayShowChildren && !findVisibleProxy(element)) return;
  }
  const entry = cachedEntry ?? getOrCreateEntry(element);
  const { childWalkId, box: previousBox, children: previousChildren } = entry;
  entry.childWalkId = -1;
  if (!entry.content || isRestyled || changes.mutatedNodes.has(element)) entry.content = readContent(element);
  const { content } = entry;
  const { layout } = content;
  content.walkId = walkId;
  content.isStyleVisible = isStyleVisible;
  entry.layout = layout;
  if (layout.mayBeHiddenByTransform && isHiddenByTransform(element)) return;

  let box = readBox(element, entry.box);
  if (element instanceof SVGGeometryElement) box = includeStroke(element, box);
  extendSubtree(box, getDependency(element, layout, box));
  hasFloats ||= layout.isFloating;
  if (layout.position === "fixed") clips = includeSlidingPanel(element, box, clips);
  const clip = selectClip(layout, clips);
  const descendantClips = getDescendantClips(layout, box, clips);
  let isVisible =
    isRendered && !layout.isClippedOut && overlaps(box, clip.clipBox) && descendantClips.flow.clipBox !== EMPTY_BOX;
  if (tag === "input" && (!isVisible || box.right - box.left <= 2)) {
    const proxy = findVisibleProxy(element);
    const proxyBox = proxy?.getBoundingClientRect();
    if (proxy && proxyBox) {
      const isAdjacent = containsFlat(/** @type {Element} */ (getFlatParent(element)), proxy);
      extendSubtree(proxyBox, isAdjacent ? Dependency.none : Dependency.page);
    }
    isVisible &&= computeRole(element) === "combobox" || element === focusedElement;
    isVisible ||= overlaps(proxyBox ?? EMPTY_BOX, clips.flow.clipBox);
    box = proxyBox ?? box;
  } else if (layout.isClippedOut) return;

  const isLeaf = !content.children;
  const text = getTextWithGeneratedWords(element, content);
  if (!isVisible && isLeaf) {
    const textBox = isRendered && text.trim() && !layout.overflows ? getTextBox(element) : EMPTY_BOX;
    extendSubtree(textBox, Dependency.none);
    if (!overlaps(textBox, clip.clipBox)) {
      isSpacePending ||= isRendered && text === " ";
      return;
    }
    box = textBox;
  }

  content.facts ??= readFacts(element, getStyle(element), layout, parent.layout);
  if (element === modalDialog) inheritedState &= ~STATE.inert;
  if (!layout.inheritsDecoration) inheritedState &= ~STATE.struck;
  let state = content.facts.state | inheritedState;
  if (layout.overflows && isScrollable(element, layout)) state |= STATE.scrollable;
  if (element === focusedElement && tag !== "body") state |= STATE.focused;
  if (isVisible && !overlaps(box, clip.scrollport)) state |= STATE.clippedByScroll;
  appendEntry(parent, entry, box, content.facts, state, text);
  if (isVisible) addCoverCandidate(entry, clip);
  if (tag.includes("-")) applyInternals(entry);
  if (isLeaf) return detectLigature(entry, content);

  // The legend of a disabled fieldset is enabled, and its controls match `:disabled` themselves.
  const ownState = tag === "fieldset" ? state & ~STATE.disabled : entry.facts.state;
  const childState = (ownState | inheritedState) & (STATE.disabled | STATE.inert | STATE.struck);
  if (layout.overflows) scrollContainers.add(element);
  entry.childWalkId = childWalkId;
  if (!reuseChildren(entry, previousBox, previousChildren, descendantClips.flow, childState)) {
    cacheChildren(entry, descendantClips.flow, childState, () =>
      visitChildren(entry, descendantClips, childState, isRendered, isRestyled),
    );
    entry.childWalkId = walkId;
  }
  if (tag === "select") addPopupOptions(entry);
  const firstChildLayout = entry.children[0]?.layout;
  // An inline element's box excludes the floats and blocks inside it.
  const wrapsBlocks =
    layout.display === "inline" && firstChildLayout?.display === "block" && firstChildLayout.position === "static";
  if (!isVisible || wrapsBlocks) content.subtree = undefined;
  if (!isVisible && !entry.children.length) {
    parent.children.pop();
  } else if (!isVisible || wrapsBlocks) entry.box = getDescendantsBox(entry);
}

/** @param {Entry} parent @param {Clips} clips @param {number} inheritedState @param {boolean} isRendered @param {boolean} isRestyled */
function visitChildren(parent, clips, inheritedState, isRendered, isRestyled) {
  parent.children = [];
  /** Adjacent text nodes, which frameworks create for one run of text. @type {Text[]} */
  let textRun = [];
  for (const child of parent.content?.children ?? []) {
    if (child instanceof Element) {
      if (textRun.length) {
        visitTextRun(textRun, parent, clips.flow, inheritedState);
        textRun = [];
      }
      visitElement(child, parent, clips, inheritedState, isRestyled);
    } else if (isRendered && child instanceof Text) textRun.push(child);
  }
  if (textRun.length) visitTextRun(textRun, parent, clips.flow, inheritedState);
}

/** @param {Text[]} textRun @param {Entry} parent @param {Clip} clip @param {number} inheritedState */
function visitTextRun(textRun, parent, clip, inheritedState) {
  const text = collapseWhitespace(textRun.length === 1 ? textRun[0].data : textRun.map((part) => part.data).join(""));
  if (text === " ") isSpacePending = true;
  if (text === " " || !text) return;
  const content = /** @type {Content} */ (parent.content);
  content.rendersText ??= rendersOwnText(getElement(parent));
  if (!content.rendersText) return;
  const entry = getOrCreateEntry(textRun[0]);
  entry.lastText = textRun.at(-1);
  const box = readBox(getTextRange(entry), entry.box);
  extendSubtree(box, Dependency.none);
  if (!overlaps(box, clip.clipBox)) return;
  const state = STATE.inline | inheritedState | (overlaps(box, clip.scrollport) ? 0 : STATE.clippedByScroll);
  appendEntry(parent, entry, box, TEXT_FACTS, state, text);
  detectLigature(entry, content);
}

/**
 * Copies the bounding box to plain numbers, because each `DOMRect` property is a native getter.
 * @param {Element | Range} source @param {Box} previous Returned if the box is unchanged.
 */
function readBox(source, previous) {
  const { left, top, right, bottom } = source.getBoundingClientRect();
  const isSame =
    left === previous.left && top === previous.top && right === previous.right && bottom === previous.bottom;
  return isSame ? previous : { left, top, right, bottom };
}

/** Sets the box of `root` to the whole scrollable area. @param {Entry} root */
function setRootBounds(root) {
  const { scrollWidth, scrollHeight } = document.scrollingElement ?? document.documentElement;
  root.box = new DOMRect(-scrollX, -scrollY, scrollWidth, scrollHeight);
  if (scrollWidth > innerWidth || scrollHeight > innerHeight) addState(root, STATE.scrollable);
}

/** Returns the union of the boxes of all descendants of `entry`. @param {Entry} entry @returns {Box} */
function getDescendantsBox({ children }) {
  return children
    .map((child) => (child.children.length ? unionBoxes(child.box, getDescendantsBox(child)) : child.box))
    .reduce(unionBoxes);
}

/** Whether the children of `element` are not reported separately. @param {Element} element */
function isAtomic(element) {
  if (element instanceof SVGSVGElement) return !hasSeparateParts(element);
  if (element instanceof HTMLSelectElement) return !isListBox(element) && !element.matches(":open");
  return ATOMIC_TAGS.has(element.localName);
}

/** Whether `element` paints the text nodes that are its children. @param {Element} element */
function rendersOwnText(element) {
  return rendersText(element, getStyle(element)) && !hidesContent(element);
}

/** Whether `element` hides its own text, as a closed `<details>` does. @param {Element} element */
function hidesContent(element) {
  return element instanceof HTMLDetailsElement ? !element.open : getStyle(element).contentVisibility === "hidden";
}

/** @param {Element} element */
function isInCollapsedContent(element) {
  const parent = getFlatParent(element);
  return parent !== null && hidesContent(parent);
}
