// Text of `::before` and `::after` on elements that also have content. Reading it for every element doubles the
// time of a first walk, so it is enabled only after a locator fails or when absence must be proved.

let isGeneratedContentEnabled = false;

/** Excludes symbols, such as a required field's asterisk. @param {Element} element @param {string} pseudo */
function getGeneratedWords(element, pseudo) {
  if (!mayHaveGeneratedContent(element) || !element.firstChild) return "";
  const text = getGeneratedText(element, pseudo);
  if (!/\p{L}{2}/u.test(text)) return "";
  const style = getStyle(element, pseudo);
  return style.opacity !== "0" && style.visibility === "visible" && rendersText(element, style) ? ` ${text} ` : "";
}

/** @param {Element} element @param {Content} content */
function getTextWithGeneratedWords(element, content) {
  if (!isGeneratedContentEnabled) return content.text;
  content.textWithGeneratedWords ??=
    getGeneratedWords(element, "::before") + content.text + getGeneratedWords(element, "::after");
  return content.textWithGeneratedWords;
}

/** The elements that a rule gives generated content, while many are read. @type {Set<Element> | undefined} */
let generatedContentOwners;

/** Calls `read`, in which the pseudo-elements that no rule creates cost nothing. @template T @param {() => T} read */
function withGeneratedContentOwners(read) {
  generatedContentOwners = findGeneratedContentOwners();
  try {
    return read();
  } finally {
    generatedContentOwners = undefined;
  }
}

/** The index lacks the rules of shadow trees, which also style their hosts and slotted elements. @param {Element} element */
function mayHaveGeneratedContent(element) {
  if (!generatedContentOwners || generatedContentOwners.has(element)) return true;
  const parent = guardForm(element.parentElement);
  return Boolean(getShadowRoot(element) ?? (parent && getShadowRoot(parent))) || element.getRootNode() !== document;
}

/** Returns whether the last walk omitted any generated text. */
function enableGeneratedContent() {
  isGeneratedContentEnabled = true;
  const hasGeneratedWords = (/** @type {Entry} */ { node, content }) =>
    node instanceof Element && content && getTextWithGeneratedWords(node, content) !== content.text;
  const hasOmittedText = withGeneratedContentOwners(() => renderedEntries.some(hasGeneratedWords));
  changes.isEverythingStale ||= hasOmittedText;
  return hasOmittedText;
}
