// The properties reported for one element. The fields match `Facts` in Rust.

const TEXTLESS_INPUTS = new Set(["button", "checkbox", "file", "image", "radio", "reset", "submit"]);
const OPAQUE_TAGS = new Set(["canvas", "video", "embed", "object"]);

/**
 * @typedef {object} Facts
 * @property {string} role
 * @property {number} state
 * @property {string} [name]
 * @property {boolean} [has_author_name]
 * @property {string} [text]
 * @property {string} [value]
 * @property {string} [placeholder]
 * @property {number} [max_length]
 * @property {string} [tooltip]
 * @property {string} [tag]
 * @property {string} [input_type]
 * @property {string} [hints]
 * @property {string} [url]
 * @property {number} [level]
 * @property {number} [column_span]
 * @property {number} [row_span]
 * @property {number} [column_index]
 * @property {string[]} [options]
 * @property {"explicit" | "inferred"} [role_source]
 * @property {"ascending" | "descending"} [sort]
 * @property {"code" | "rich_text"} [editor]
 * @property {boolean} [is_fading_out]
 * @property {Identifiers} [identifiers]
 * @property {Pick<Facts, "role" | "name" | "text" | "value" | "state">} [markup]
 */
/** @typedef {Partial<Record<"id" | "classes" | "name" | "test_id" | "icon" | "ligature", string>>} Identifiers */

/**
 * Reads the facts of `element` that do not depend on layout, except its text.
 * @param {Element} element @param {CSSStyleDeclaration} style @param {Layout} layout
 * @param {Layout | undefined} parentLayout
 */
function readFacts(element, style, layout, parentLayout) {
  const role = computeRole(element);
  const tag = element.localName;
  /** @type {Facts} */
  const facts = { role, tag, text: undefined, state: getStyleState(element, style, layout, parentLayout) };
  const name = computeName(element, role);
  if (name) facts.name = name;
  if (element.hasAttributes()) readAttributes(element, facts);
  if (role === "heading") facts.level ??= Number(tag[1]) || 2;
  if (OPAQUE_TAGS.has(tag)) facts.state |= STATE.unreadableContent;
  if (isEditingHost(element)) {
    facts.state |= STATE.editable;
    facts.editor = "rich_text";
    // biome-ignore lint/performance/useDomNodeTextContent: rich text keeps its line breaks only in `innerText`
    facts.value = /** @type {HTMLElement} */ (element).innerText.trim();
  }
  if (FORM_CONTROLS.has(tag)) readFormControl(element, facts);
  if (element instanceof HTMLOptionElement) {
    facts.state |= getOptionState(element);
    // Only the select's value represents it in the markup view.
    facts.markup = EMPTY_FACTS;
  }
  if (element instanceof HTMLImageElement) facts.url = shortenUrl(element.currentSrc || element.src);
  if (element instanceof SVGSVGElement) readSvg(element, facts);
  if (tag === "summary" || tag === "details") {
    facts.state |= element.closest("details")?.open ? STATE.expanded : STATE.collapsed;
  }
  if (tag === "dialog" && element.matches(":modal")) facts.state |= STATE.modal;
  return facts;
}

/** @param {Element} control @param {Facts} facts */
function readFormControl(control, facts) {
  facts.state |= getControlState(control);
  const value = getFieldValue(control);
  if (value !== undefined) facts.value = value;
  if (control instanceof HTMLInputElement || control instanceof HTMLButtonElement) facts.input_type = control.type;
  const { maxLength } = /** @type {HTMLInputElement} */ (control);
  if (maxLength >= 0) facts.max_length = maxLength;
  const options = getOptions(control);
  if (options) facts.options = options.map(getOptionLabel);
}

/** Returns the options of a select, or the suggestions of an input's `<datalist>`. @param {Element} control */
function getOptions(control) {
  const owner = control instanceof HTMLInputElement ? control.list : control instanceof HTMLSelectElement && control;
  return owner ? [...owner.options] : undefined;
}

/** @param {HTMLOptionElement} option */
function getOptionLabel(option) {
  return option.parentElement instanceof HTMLDataListElement ? option.value : option.label;
}

/** @param {HTMLOptionElement} option */
function getOptionState(option) {
  return (option.selected ? STATE.selected : 0) | (option.matches(":disabled") ? STATE.disabled : 0);
}

/** @param {SVGSVGElement} svg @param {Facts} facts */
function readSvg(svg, facts) {
  facts.state |= STATE.hasIcon;
  const symbol = svg.querySelector("use")?.href.baseVal.split("#")[1];
  if (symbol) addIdentifier(facts, "icon", symbol);
}

/** @param {Element} element @param {CSSStyleDeclaration} style @param {Layout} layout @param {Layout | undefined} parentLayout */
function getStyleState(element, style, layout, parentLayout) {
  let state = 0;
  if (layout.cursor === "pointer" && parentLayout?.cursor !== "pointer") state |= STATE.clickable;
  if (layout.position === "fixed" || layout.position === "sticky") state |= STATE.fixedOrSticky;
  if (style.textDecorationLine.includes("line-through")) state |= STATE.struck;
  if (layout.display === "contents") return state | STATE.inline;
  // Margins or padding separate an inline badge from the adjacent word, although the text has no space.
  if (layout.display === "inline" && style.marginInline === "0px" && style.paddingInline === "0px")
    state |= STATE.inline;
  if (!layout.display.startsWith("table-") && hasBorderOrBackground(style)) state |= STATE.hasBorderOrBackground;
  if (!element.firstChild && hasIcon(element, style)) state |= STATE.hasIcon;
  return state;
}

/** @param {CSSStyleDeclaration} style */
function hasBorderOrBackground(style) {
  return !isTransparent(style.backgroundColor) || style.borderWidth !== "0px" || style.boxShadow !== "none";
}

/** @param {Element} element @param {CSSStyleDeclaration} style */
function hasIcon(element, style) {
  if (element instanceof HTMLInputElement) return false;
  const hasPseudo = ["::before", "::after"].some((pseudo) => getStyle(element, pseudo).content !== "none");
  const isReplaced = style.content.startsWith("url(");
  return hasPseudo || isReplaced || style.backgroundImage !== "none" || style.maskImage !== "none";
}

/** Returns the text of an element that has no child elements. @param {Element} element */
function getLeafText(element) {
  if (element instanceof SVGSVGElement) {
    const visibleTexts = [...element.querySelectorAll("text")].filter((text) =>
      text.checkVisibility(VISIBILITY_OPTIONS),
    );
    return collapseWhitespace(visibleTexts.map((text) => text.textContent).join(" "));
  }
  if (ATOMIC_TAGS.has(element.localName) || element instanceof HTMLSelectElement) return "";
  if (element instanceof HTMLOptionElement) return element.label;
  if (element.firstChild) return collapseWhitespace(element.textContent ?? "");
  if (element instanceof HTMLInputElement) return element.type === "image" ? "" : getButtonInputText(element);
  return getGeneratedText(element, "::before") + getGeneratedText(element, "::after");
}

/** Returns the displayed value of a field, with bullets for a password. @param {Element} element */
function getFieldValue(element) {
  if (element instanceof HTMLInputElement) {
    if (element.type === "file") return [...(element.files ?? [])].map((file) => file.name).join(", ") || undefined;
    if (TEXTLESS_INPUTS.has(element.type)) return undefined;
    return element.type === "password" ? "\u2022".repeat(element.value.length) : element.value;
  }
  if (element instanceof HTMLSelectElement)
    return [...element.selectedOptions].map((option) => option.label).join(", ");
  if (element instanceof HTMLTextAreaElement) return element.value;
  if (element instanceof HTMLProgressElement || element instanceof HTMLMeterElement) return String(element.value);
  return undefined;
}

const FORM_CONTROLS = new Set(["button", "fieldset", "input", "meter", "progress", "select", "textarea"]);

/** Returns the state bits of a form control. @param {Element} element */
function getControlState(element) {
  const control = /** @type {HTMLInputElement} */ (element);
  const isTextField =
    element.localName === "textarea" || (element.localName === "input" && !TEXTLESS_INPUTS.has(control.type));
  const isToggle = control.type === "checkbox" || control.type === "radio";
  return (
    (element.matches(":disabled") ? STATE.disabled : 0) |
    (isToggle && control.checked ? STATE.checked : 0) |
    (isToggle && control.indeterminate ? STATE.mixed : 0) |
    (isTextField ? STATE.editable : 0) |
    (isTextField && control.readOnly ? STATE.readOnly : 0) |
    (control.required ? STATE.required : 0) |
    (control.multiple ? STATE.multiple : 0) |
    (control.type === "password" ? STATE.password : 0) |
    (control.validity?.valid === false && element.matches(":user-invalid") ? STATE.invalid : 0)
  );
}
