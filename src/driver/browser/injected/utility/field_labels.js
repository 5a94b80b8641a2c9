// The label of a widget that replaces a native field, where no markup associates the two.

const FIELD_SELECTOR = "input:not([type=hidden]), select, textarea, [role=combobox], [role=textbox], iframe";
/** The maximum number of wrappers between a widget and its label or its native field. */
const MAX_WRAPPER_DEPTH = 8;

/**
 * Returns the label of the hidden native field that `widget` replaces, or else of an unassociated `<label>` just
 * before `widget`. The search ends at the first ancestor that contains another field.
 * @param {Element} widget
 */
function findFieldLabel(widget) {
  let isFirstContent = true;
  const innerField = [...widget.querySelectorAll(":scope > select")].find(isReplacedField);
  const innerName = innerField && computeName(innerField, "textbox");
  if (innerName) return innerName;
  for (const node of iterateFlatAncestors(widget).take(MAX_WRAPPER_DEPTH)) {
    const wrapper = /** @type {Element} */ (node);
    const fields = wrapper === widget ? [] : [...wrapper.querySelectorAll(FIELD_SELECTOR)];
    if (fields.some((field) => !containsFlat(widget, field) && isExposed(field))) break;
    let sibling = guardForm(wrapper.previousElementSibling);
    const fieldName = sibling && isReplacedField(sibling) && computeName(sibling, "textbox");
    if (fieldName) return fieldName;
    while (sibling && !isExposed(sibling)) sibling = guardForm(sibling.previousElementSibling);
    if (!sibling) continue;
    const labelText = isFirstContent && getUnassociatedLabelText(sibling);
    if (labelText) return labelText;
    isFirstContent = false;
  }
  return "";
}

/** Whether `element` is painted and larger than a screen-reader-only box. @param {Element} element */
function isExposed(element) {
  const { width, height } = element.getBoundingClientRect();
  return width > 2 && height > 2 && element.checkVisibility(VISIBILITY_OPTIONS);
}

/** Whether `element` is a native field that is hidden, as one is after a widget replaces it. @param {Element} element */
function isReplacedField(element) {
  return guardForm(element).matches("select, textarea, input[type=hidden]") && !isExposed(element);
}

/** Returns the text of `element` if it is, or only wraps, a label of no visible field. @param {Element} element */
function getUnassociatedLabelText(element) {
  const label = element instanceof HTMLLabelElement ? element : element.querySelector(":scope > label:only-child");
  if (!(label instanceof HTMLLabelElement) || (label.control && !isReplacedField(label.control))) return "";
  return collapseWhitespace(getContentText(label, createNameContext(label))).trim();
}
