// Custom dropdowns, reported like a native `<select>`: a combobox with its label as name and its choice as value.

const POPUP_ROLES = new Set(["listbox", "menu", "option", "menuitem", "dialog", "tooltip"]);
const PLACEHOLDER_PATTERN = /placeholder|(^| )default text( |$)/i;
/** Arrows, clear buttons, and the zero-width space that keeps an empty field's height. */
const DECORATION_PATTERN = /^[\s\u200b\u00d7\u2715\u2716\u25be\u25bf\u25bc\u25b4\u25b5\u25b2\u2304\u2303]*$/;

/** @param {Entry} entry */
function describeDropdown(entry) {
  const { facts, tag } = entry;
  if (facts.role === "combobox" ? tag === "select" : !isUnmarkedDropdown(entry)) return;
  if (facts.role !== "combobox") overrideFacts(entry, { role: "combobox", role_source: "inferred" });
  const element = getElement(entry);
  const isInput = tag === "input" || tag === "textarea";
  // An input without a frame of its own is the search box of a widget that displays the choice beside it.
  const hasOwnFrame = !isInput || (isExposed(element) && hasBorderOrBackground(getStyle(element)));
  const frame = (hasOwnFrame ? undefined : getRenderedEntry(findFieldFrame(element))) ?? entry;
  const { choice, placeholder } = readDisplayedChoice(entry, frame);
  // The input inside an ARIA 1.1 combobox reports the value itself.
  const hasInnerField = findDescendants(entry, (inner) => inner.facts.state & STATE.editable).length > 0;
  const value = facts.value || choice || (hasInnerField ? undefined : "");
  const name = getDropdownName(entry, frame, choice || placeholder);
  entry.box = frame.box;
  overrideFacts(entry, { name, value, placeholder: facts.placeholder || placeholder });
}

/**
 * Whether `entry` is focusable and either opens a list box, or has a popup and a hidden field that submits its choice.
 * @param {Entry} entry
 */
function isUnmarkedDropdown({ node, facts, tag, parent }) {
  const isSearchInput = tag === "input" && facts.role === "textbox";
  if (!isSearchInput && facts.role !== "generic" && facts.role !== "menu" && facts.role !== "listbox") return false;
  if (!(facts.state & (STATE.hasBorderOrBackground | STATE.hasPopup)) && !isSearchInput) return false;
  if (!(node instanceof HTMLElement) || node.tabIndex < 0) return false;
  if (!isSearchInput && node.ariaHasPopup === "listbox") return true;
  const frame = isSearchInput ? parent : getRenderedEntry(node);
  if (!frame || !(frame.facts.state & STATE.hasBorderOrBackground) || frame.tag === "form") return false;
  const children = [...getElement(frame).children].map(guardForm);
  const isPopup = (/** @type {Element} */ child) =>
    getStyle(child).position === "absolute" && child.childElementCount > 0 && child.textContent.trim() !== "";
  const isExpandable = frame.facts.state & (STATE.expanded | STATE.collapsed);
  return children.some(isReplacedField) && (Boolean(isExpandable) || children.some(isPopup));
}

/** Returns the text that `frame` displays, apart from its label and its popup. @param {Entry} entry @param {Entry} frame */
function readDisplayedChoice(entry, frame) {
  const isExcluded = (/** @type {Entry} */ { tag, facts, box }) =>
    tag === "label" || tag === "legend" || tag === "kbd" || POPUP_ROLES.has(facts.role) || !overlaps(box, frame.box);
  // A preselected choice may be styled like a placeholder.
  const hasSubmittedValue = getElement(frame).querySelector(':scope > input[type=hidden][value]:not([value=""])');
  const isPlaceholder = (/** @type {Entry} */ { facts, node }) =>
    !hasSubmittedValue &&
    (PLACEHOLDER_PATTERN.test(facts.hints ?? "") || (node instanceof Element && node.hasAttribute("data-placeholder")));
  // A floating label is inside the frame.
  const label = getElement(entry).ariaLabel;
  let placeholder = "";
  /** @type {string[]} */
  const chips = [];
  /** @param {Entry} part @param {boolean} isInPlaceholder @returns {string} */
  function readText(part, isInPlaceholder) {
    if (part !== frame && isExcluded(part)) return "";
    const startsPlaceholder = !isInPlaceholder && isPlaceholder(part);
    const ownText = part.facts.text ?? "";
    const isIgnored = (ownText.trim() && DECORATION_PATTERN.test(ownText)) || ownText.trim() === label;
    const childTexts = part.children.map((child) => readText(child, isInPlaceholder || startsPlaceholder));
    const text = (isIgnored ? "" : ownText) + childTexts.join("");
    if (startsPlaceholder) placeholder ||= collapseWhitespace(text).trim();
    if (startsPlaceholder) return "";
    if (part !== frame && part.facts.state & STATE.hasBorderOrBackground) chips.push(collapseWhitespace(text).trim());
    return part.facts.state & STATE.inline ? text : ` ${text} `;
  }
  const text = collapseWhitespace(readText(frame, false)).trim();
  const choices = [...new Set(chips.filter((chip) => chip && chip !== text))];
  return { choice: choices.join(" ") === text ? choices.join(", ") : text, placeholder };
}

/** @param {Entry} entry @param {Entry} frame @param {string} displayedText The choice or the placeholder. */
function getDropdownName(entry, frame, displayedText) {
  const [element, frameElement] = [getElement(entry), getElement(frame)];
  let name = entry.facts.name ?? "";
  const sources = [...getLabelledByElements(element), ...(labels.get(element) ?? [])];
  const includesChoice = sources.some((source) => containsFlat(frameElement, source) || containsFlat(source, element));
  if (includesChoice && displayedText && name.endsWith(displayedText)) name = name.slice(0, -displayedText.length);
  name = name.replaceAll("\u200b", "").trim();
  return name && name !== entry.facts.placeholder ? name : findFieldLabel(frameElement) || name;
}
