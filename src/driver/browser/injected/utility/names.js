// Computes an element's accessible name, following the W3C accname algorithm.

const NAMED_BY_CONTENT = new Set([
  "button",
  "cell",
  "checkbox",
  "columnheader",
  "gridcell",
  "heading",
  "link",
  "menuitem",
  "menuitemcheckbox",
  "menuitemradio",
  "option",
  "radio",
  "rowheader",
  "switch",
  "tab",
  "tooltip",
  "treeitem",
]);

/** @type {Record<string, string | undefined>} */
const CAPTION_TAGS = { fieldset: "legend", figure: "figcaption", svg: "title", table: "caption" };

/**
 * @typedef {object} NameContext
 * @property {Set<Element>} visited
 * @property {boolean} includesHidden
 * @property {boolean} followsReferences
 * @property {boolean} skipsGeneratedContent
 */

/** Every control's labels. Reading `labels` on each control would take quadratic time. @type {Map<Element, HTMLLabelElement[]>} */
const labels = new Map();

function collectLabels() {
  labels.clear();
  addLabels(queryMarkup("label"));
}

/** @param {Iterable<Element>} elements */
function addLabels(elements) {
  for (const label of /** @type {Iterable<HTMLLabelElement>} */ (elements)) {
    const { control } = label;
    if (control) labels.set(control, [...(labels.get(control) ?? []), label]);
  }
}

/** @param {Element} element @returns {NameContext} */
function createNameContext(element, skipsGeneratedContent = false) {
  return { visited: new Set().add(element), includesHidden: false, followsReferences: true, skipsGeneratedContent };
}

/** @param {Element} element @param {string} role */
function computeName(element, role) {
  if (role === "generic" && !element.hasAttribute("aria-label") && !element.hasAttribute("aria-labelledby")) return "";
  // A large page is mostly cells, and reading their generated content would take a fifth of the walk.
  const context = createNameContext(element, role === "cell");
  const name =
    getAuthorName(element, context).trim() ||
    (NAMED_BY_CONTENT.has(role) ? getContentText(element, context).trim() : "") ||
    element.getAttribute("title") ||
    element.getAttribute("placeholder") ||
    element.getAttribute("aria-placeholder") ||
    "";
  return collapseWhitespace(name).trim();
}

/** @param {Element} element */
function getLabelledByElements(element) {
  return element.hasAttribute("aria-labelledby") ? (element.ariaLabelledByElements ?? []).map(guardForm) : [];
}

/**
 * Returns the name from attributes, labels and captions, as opposed to content.
 * @param {Element} element @param {NameContext} context @returns {string}
 */
function getAuthorName(element, context) {
  if (context.followsReferences && element.hasAttribute("aria-labelledby")) {
    const referencedTexts = getLabelledByElements(element).map((source) =>
      getEmbeddedText(source, {
        ...context,
        visited: new Set(),
        includesHidden: !source.checkVisibility(),
        followsReferences: false,
      }),
    );
    if (referencedTexts.join("").trim()) return referencedTexts.join(" ");
  }
  const label = element.getAttribute("aria-label");
  if (label?.trim()) return label;
  const labelText = labels
    .get(element)
    ?.map((label) => getEmbeddedText(label, context))
    .join(" ");
  if (labelText?.trim()) return labelText;
  if (element instanceof HTMLInputElement) return getButtonInputText(element);
  if (element instanceof HTMLImageElement || element instanceof HTMLAreaElement) return element.alt;
  if (element instanceof HTMLOptionElement || element instanceof HTMLOptGroupElement) return element.label;
  const captionTag = CAPTION_TAGS[element.localName];
  const caption = captionTag && [...element.children].find((child) => child.localName === captionTag);
  return caption ? getContentText(caption, context) : "";
}

/** @param {HTMLInputElement} input */
function getButtonInputText({ type, value, alt, title }) {
  if (type === "image") return alt || value || title || "Submit";
  if (type === "submit") return value || "Submit";
  if (type === "reset") return value || "Reset";
  return type === "button" ? value : "";
}

/**
 * Returns the text that `element` contributes to another element's name.
 * @param {Element} element @param {NameContext} context @returns {string}
 */
function getEmbeddedText(element, context) {
  if (context.visited.has(element) || NON_RENDERED_TAGS.has(element.localName)) return "";
  context.visited.add(element);
  const { display, visibility } = getStyle(element);
  const isHidden = display === "none" || visibility !== "visible" || element.getAttribute("aria-hidden") === "true";
  if (isHidden && !context.includesHidden) return "";
  const authorName = getAuthorName(element, context);
  const text =
    getFieldValue(element) ?? (authorName || getContentText(element, context) || element.getAttribute("title") || "");
  const isInline = (display === "inline" || display === "contents") && !authorName && element.localName !== "br";
  return isInline ? text : ` ${text} `;
}

/** @param {Element} element @param {NameContext} context */
function getContentText(element, context) {
  let text = "";
  for (const child of getFlatChildren(element)) {
    if (child instanceof Text) text += child.data;
    else if (child instanceof Element) text += getEmbeddedText(child, context);
  }
  return context.skipsGeneratedContent
    ? text
    : getGeneratedText(element, "::before") + text + getGeneratedText(element, "::after");
}

/** Returns the text of a pseudo-element, without icon font glyphs. @param {Element} element @param {string} pseudo */
function getGeneratedText(element, pseudo) {
  return getGeneratedContent(element, pseudo).replace(/\p{Private_Use}/gu, "");
}

/** @param {Element} element @param {string} pseudo */
function getGeneratedContent(element, pseudo) {
  if (!mayHaveGeneratedContent(element)) return "";
  const style = getStyle(element, pseudo);
  const { content } = style;
  if (!content.startsWith('"') || style.display === "none" || style.visibility !== "visible") return "";
  const text = (/^"((?:[^"\\]|\\.)*)"/.exec(content)?.[1] ?? "").replace(/\\[0-9a-f]+ ?/g, " ").replace(/\\(.)/g, "$1");
  return style.display === "inline" || !text ? text : ` ${text} `;
}
