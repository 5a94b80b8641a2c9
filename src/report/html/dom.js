// Creates and updates elements. A run's text enters the page only through `createElement`, as text nodes.

/** @typedef {[key: unknown, create: () => HTMLElement]} KeyedChild `key` is serialized as JSON. */

/** @type {WeakMap<Element, Map<string, HTMLElement>>} */
const childrenByParent = new WeakMap();

/** @param {string} id */
function getElement(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Creates an element. String children become text nodes, never markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {string | Partial<HTMLElementTagNameMap[Tag]>} properties A string sets `className`.
 * @param {Child[]} children
 */
function createElement(tag, properties, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, typeof properties === "string" ? { className: properties } : properties);
  for (const child of children)
    if (child) element.append(typeof child === "string" ? escapeControlCharacters(child) : child);
  return element;
}

/** Replaces each control character in `text` with its Unicode symbol, such as ␛. @param {string} text */
function escapeControlCharacters(text) {
  const toSymbol = (/** @type {string} */ control) =>
    control < " " ? String.fromCharCode(0x2400 + control.charCodeAt(0)) : "\uFFFD";
  return text.replaceAll("\r\n", "\n").replace(/[^\P{Cc}\n\t]/gu, toSymbol);
}

/** @param {Status} status */
function createStatusIcon(status, label = STATUSES[status].label) {
  return createElement("span", { className: `mark ${status}`, role: "img", ariaLabel: label }, STATUSES[status].symbol);
}

/** @param {string} title @param {Child[]} children */
function createCard(title, ...children) {
  return createElement("section", { ariaLabel: title }, createElement("h3", "", title), ...children);
}

/**
 * Replaces the children of `parent`. A child whose key is unchanged stays attached, so that an update of the live page
 * interrupts no click, and keeps the focus and the selection.
 * @param {Element} parent @param {(KeyedChild | false | "" | null | undefined)[]} children
 */
function renderChildren(parent, children) {
  const previous = childrenByParent.get(parent) ?? new Map();
  /** @type {Map<string, HTMLElement>} */
  const current = new Map();
  for (const child of children) {
    if (!child) continue;
    const key = JSON.stringify(child[0]);
    current.set(key, previous.get(key) ?? child[1]());
  }
  for (const [key, element] of previous) if (!current.has(key)) element.remove();
  let cursor = parent.firstChild;
  for (const element of current.values()) {
    if (element === cursor) cursor = element.nextSibling;
    else parent.insertBefore(element, cursor);
  }
  childrenByParent.set(parent, current);
}

/** @param {string} id @param {string} text */
function setText(id, text) {
  renderChildren(getElement(id), [[text, () => createElement("span", "", text)]]);
}
