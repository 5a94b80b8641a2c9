// Reads an element's attributes and computed styles, for assertions. Each result is `{ Ok }`, `{ Err }`, or `null` if
// the element is detached.

/** A value with one of these has another form once it is computed. */
const UNCOMPUTED_SYNTAX =
  /\d(?!px\b|s\b)[a-z%]|\b(calc|min|max|clamp|var|env|url|translate\w*|scale\w*|rotate\w*|skew\w*|repeat|color-mix|light-dark)\(|\b(inherit|initial|unset|revert|currentcolor|bolder|lighter|larger|smaller|small|medium|large|thin|thick)\b/i;
/** @type {Record<string, string>} */
const FONT_WEIGHTS = { normal: "400", bold: "700" };

/** @param {number} id @param {string} name */
function readAttribute(id, name) {
  const entry = findRenderedEntry(id);
  return entry && { Ok: getElement(entry).getAttribute(name) };
}

/** @param {number} id @param {[name: string, expected: string | null]} request */
function readStyleValue(id, [name, expected]) {
  const entry = findRenderedEntry(id);
  if (!entry) return null;
  if (!CSS.supports(name, "initial")) return { Err: `There is no CSS property "${name}".` };
  if (expected !== null && !name.startsWith("--") && !CSS.supports(name, expected)) {
    return { Err: `"${expected}" is not a valid value of the CSS property "${name}".` };
  }
  const element = getElement(entry);
  const value = getStyle(element).getPropertyValue(name).trim();
  const is_expected = expected === null ? null : compareStyleValues(name, value, expected);
  return { Ok: { value, is_expected, is_changing: isInTransition(element, name) } };
}

/** Returns `null` if the values differ and may still be equivalent. @param {string} name @param {string} value @param {string} expected */
function compareStyleValues(name, value, expected) {
  const context = /** @type {OffscreenCanvasRenderingContext2D} */ (new OffscreenCanvas(1, 1).getContext("2d"));
  const normalizeColor = (/** @type {string} */ token) => {
    if (!CSS.supports("color", token) || UNCOMPUTED_SYNTAX.test(token.replace(/^#.*|\d+(%|deg)/g, ""))) return token;
    // Painting converts every color space to sRGB.
    context.clearRect(0, 0, 1, 1);
    context.fillStyle = token;
    context.fillRect(0, 0, 1, 1);
    return `rgba(${context.getImageData(0, 0, 1, 1).data})`;
  };
  const { style } = document.createElement("div");
  const normalize = (/** @type {string} */ text) => {
    style.cssText = "";
    style.setProperty(name, text);
    const serialized = style.getPropertyValue(name) || text;
    const weight = name === "font-weight" ? FONT_WEIGHTS[serialized] : undefined;
    return weight ?? serialized.replace(/#\w+|[\w-]+(\([^()]*\))?/g, normalizeColor);
  };
  const [actualForm, expectedForm] = [value, expected].map(normalize);
  if (actualForm === expectedForm) return true;
  const isShorthand = style.length > 1;
  // The computed value of a length is in pixels, even if it was declared as `auto` or as a factor.
  const isLength = value.endsWith("px") && !expectedForm.endsWith("px");
  return isShorthand || isLength || UNCOMPUTED_SYNTAX.test(expectedForm) ? null : false;
}

/** An inherited property follows the transition of an ancestor. @param {Element} element @param {string} name */
function isInTransition(element, name) {
  const isRelevant = (/** @type {Animation} */ animation) =>
    animation instanceof CSSTransition &&
    animation.playState === "running" &&
    animation.transitionProperty.split("-")[0] === name.split("-")[0];
  return iterateFlatAncestors(element).some((node) => /** @type {Element} */ (node).getAnimations().some(isRelevant));
}
