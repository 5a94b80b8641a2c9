// The facts that an element's attributes declare.

/** The bits of `State` in Rust. With the highest bit, a state is negative. */
const STATE = {
  disabled: 1,
  checked: 1 << 1,
  mixed: 1 << 2,
  selected: 1 << 3,
  expanded: 1 << 4,
  collapsed: 1 << 5,
  focused: 1 << 6,
  readOnly: 1 << 7,
  required: 1 << 8,
  invalid: 1 << 9,
  pressed: 1 << 10,
  current: 1 << 11,
  busy: 1 << 12,
  modal: 1 << 13,
  editable: 1 << 14,
  password: 1 << 15,
  multiple: 1 << 16,
  clickable: 1 << 17,
  inline: 1 << 18,
  scrollable: 1 << 19,
  hasBorderOrBackground: 1 << 20,
  hasIcon: 1 << 21,
  fixedOrSticky: 1 << 22,
  inert: 1 << 23,
  unreadableContent: 1 << 25,
  clippedByScroll: 1 << 26,
  afterBreak: 1 << 27,
  covered: 1 << 28,
  hasPopup: 1 << 29,
  unselected: 1 << 30,
  struck: 1 << 31,
};

/** The bits that each ARIA attribute sets, by its value. @type {Record<string, Record<string, number | undefined> | undefined>} */
const ARIA_STATES = {
  "aria-busy": { true: STATE.busy },
  "aria-checked": { true: STATE.checked, false: STATE.unselected, mixed: STATE.mixed },
  "aria-current": {
    true: STATE.current,
    page: STATE.current,
    step: STATE.current,
    location: STATE.current,
    date: STATE.current,
    false: STATE.unselected,
  },
  "aria-disabled": { true: STATE.disabled },
  "aria-expanded": { true: STATE.expanded, false: STATE.collapsed },
  "aria-haspopup": Object.fromEntries(
    ["true", "menu", "listbox", "tree", "grid", "dialog"].map((value) => [value, STATE.hasPopup]),
  ),
  "aria-invalid": { true: STATE.invalid },
  "aria-modal": { true: STATE.modal },
  "aria-multiselectable": { true: STATE.multiple },
  "aria-pressed": { true: STATE.pressed, false: STATE.unselected, mixed: STATE.mixed },
  "aria-readonly": { true: STATE.readOnly },
  "aria-required": { true: STATE.required },
  "aria-selected": { true: STATE.selected, false: STATE.unselected },
};

/** The field of `Identifiers` that each attribute fills. @type {Map<string, keyof Identifiers>} */
const IDENTIFIER_ATTRIBUTES = new Map([
  ["class", "classes"],
  ["id", "id"],
  ["name", "name"],
  ["icon", "icon"],
  ["data-icon", "icon"],
  ["data-testid", "test_id"],
  ["data-test", "test_id"],
  ["data-cy", "test_id"],
]);
const TOOLTIP_ATTRIBUTES = new Set(["title", "data-original-title", "data-bs-original-title", "data-tooltip"]);
/** Attributes from which an icon library renders an icon, such as UIkit's `uk-icon="icon: heart; ratio: 2"`. */
const ICON_ATTRIBUTE_PATTERN = /-icon$|icon-name$|^data-(lucide|feather)$/;
const MAX_URL_CHARS = 500;
const MAX_SPAN = 1000;
const MAX_COLUMN_INDEX = 65535;

/** @param {Element} element @param {Facts} facts */
function readAttributes(element, facts) {
  for (const name of element.getAttributeNames()) {
    const value = element.getAttribute(name) ?? "";
    const identifier = IDENTIFIER_ATTRIBUTES.get(name);
    if (identifier) addIdentifier(facts, identifier, value);
    else if (name.startsWith("aria-")) readAriaAttribute(name, value, facts);
    else if (TOOLTIP_ATTRIBUTES.has(name)) facts.tooltip ||= value;
    else if (name === "role" && facts.role !== "generic" && parseRole(value) === facts.role)
      facts.role_source = "explicit";
    else if (name === "href") facts.url = shortenUrl(value);
    else if (name === "onclick") facts.state |= STATE.clickable;
    else if (name === "inert") facts.state |= STATE.inert;
    else if (name === "disabled" && element.localName.includes("-")) facts.state |= STATE.disabled;
    else if (name === "colspan") facts.column_span = parseCount(value, MAX_SPAN);
    else if (name === "rowspan") facts.row_span = parseCount(value, MAX_SPAN);
    else if (name === "placeholder") facts.placeholder = value;
    else if (ICON_ATTRIBUTE_PATTERN.test(name)) readIconAttribute(value, facts);
  }
}

/** @param {string} name @param {string} value @param {Facts} facts */
function readAriaAttribute(name, value, facts) {
  facts.state |= ARIA_STATES[name]?.[value] ?? 0;
  if (name === "aria-placeholder") facts.placeholder = value;
  else if (name === "aria-label" || name === "aria-labelledby") facts.has_author_name = true;
  else if (name === "aria-level") facts.level = parseCount(value, 99);
  else if (name === "aria-valuenow") facts.value = value;
  else if (name === "aria-colindex") facts.column_index = parseCount(value, MAX_COLUMN_INDEX);
  else if (name === "aria-colspan") facts.column_span ??= parseCount(value, MAX_SPAN);
  else if (name === "aria-rowspan") facts.row_span ??= parseCount(value, MAX_SPAN);
  else if (name === "aria-sort" && (value === "ascending" || value === "descending")) facts.sort = value;
}

/** @param {string} value An icon's name, or a list of options that has it. @param {Facts} facts */
function readIconAttribute(value, facts) {
  const name = /(?:^|\bicon:)\s*([\w-]+)\s*(?:;|$)/.exec(value)?.[1];
  if (name) facts.identifiers = { icon: name, ...facts.identifiers };
}

/** @param {Facts} facts @param {keyof Identifiers} field @param {string} value */
function addIdentifier(facts, field, value) {
  facts.hints = facts.hints ? `${facts.hints} ${value}` : value;
  facts.identifiers ??= {};
  facts.identifiers[field] ||= value;
}

/** @param {string} text @param {number} max */
function parseCount(text, max) {
  return Math.min(Math.max(parseInt(text, 10) || 0, 0), max);
}

/** Truncates a URL longer than `MAX_URL_CHARS`, such as a `data:` URL, and appends its hash. @param {string} url */
function shortenUrl(url) {
  if (url.length <= MAX_URL_CHARS) return url;
  let hash = 0;
  for (let index = 0; index < url.length; index++) hash = (Math.imul(hash, 31) + url.charCodeAt(index)) | 0;
  return `${url.slice(0, 40)}#${hash}`;
}
