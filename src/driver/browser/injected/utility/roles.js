// An element's ARIA role, as Chromium computes it.

/** @type {Record<string, string | undefined>} */
const TAG_ROLES = Object.setPrototypeOf(
  {
    article: "article",
    aside: "complementary",
    button: "button",
    canvas: "canvas",
    caption: "caption",
    dd: "definition",
    details: "group",
    dialog: "dialog",
    dt: "term",
    fieldset: "group",
    figcaption: "caption",
    figure: "figure",
    form: "form",
    frame: "frame",
    h1: "heading",
    h2: "heading",
    h3: "heading",
    h4: "heading",
    h5: "heading",
    h6: "heading",
    hr: "separator",
    html: "document",
    iframe: "frame",
    img: "image",
    label: "label",
    legend: "caption",
    li: "listitem",
    main: "main",
    menu: "list",
    meter: "meter",
    nav: "navigation",
    ol: "list",
    optgroup: "group",
    option: "option",
    output: "status",
    p: "paragraph",
    progress: "progressbar",
    search: "search",
    summary: "button",
    svg: "image",
    table: "table",
    tbody: "rowgroup",
    td: "cell",
    textarea: "textbox",
    tfoot: "rowgroup",
    thead: "rowgroup",
    tr: "row",
    ul: "list",
  },
  null,
);

/** @type {Record<string, string | undefined>} */
const INPUT_ROLES = {
  button: "button",
  checkbox: "checkbox",
  file: "button",
  image: "button",
  number: "spinbutton",
  radio: "radio",
  range: "slider",
  reset: "button",
  search: "searchbox",
  submit: "button",
};

const SECTIONING_SELECTOR = "article, aside, main, nav, section";

/** Returns the role that the attribute value `text` declares, if any. @param {string | null | undefined} text */
function parseRole(text) {
  const role = text?.trim().toLowerCase().split(/\s+/)[0];
  if (role === "presentation" || role === "none") return "generic";
  return role === "img" ? "image" : role;
}

/** @param {Element} element */
function computeRole(element) {
  const explicitRole = parseRole(element.getAttribute("role"));
  // A focusable element cannot be presentational.
  const isIgnored = explicitRole === "generic" && element instanceof HTMLElement && element.tabIndex >= 0;
  return explicitRole && !isIgnored ? explicitRole : getImplicitRole(element);
}

/** Whether `select` displays its options in rows instead of in a popup. @param {HTMLSelectElement} select */
function isListBox({ multiple, size }) {
  return multiple || size > 1;
}

/** @param {Element} element @returns {string} */
function getImplicitRole(element) {
  const tag = element.localName;
  switch (tag) {
    case "a":
    case "area":
      return element.hasAttribute("href") || isScriptedLink(element) ? "link" : "generic";
    case "input": {
      const { type, list } = /** @type {HTMLInputElement} */ (element);
      return list && type !== "range" ? "combobox" : (INPUT_ROLES[type] ?? "textbox");
    }
    case "select":
      return isListBox(/** @type {HTMLSelectElement} */ (element)) ? "listbox" : "combobox";
    case "th":
      return isRowHeader(element) ? "rowheader" : "columnheader";
    case "header":
      return guardForm(element.parentElement)?.closest(SECTIONING_SELECTOR) ? "generic" : "banner";
    case "footer":
      return guardForm(element.parentElement)?.closest(SECTIONING_SELECTOR) ? "generic" : "contentinfo";
    case "section":
      return element.hasAttribute("aria-label") || element.hasAttribute("aria-labelledby") ? "region" : "generic";
    default:
      return isEditingHost(element) ? "textbox" : (TAG_ROLES[tag] ?? "generic");
  }
}

/** Chromium checks for click listeners, which a script cannot list; the cursor approximates that. @param {Element} anchor */
function isScriptedLink(anchor) {
  return anchor.hasAttribute("onclick") || getStyle(anchor).cursor === "pointer";
}

/** @param {Element} header */
function isRowHeader(header) {
  const scope = header.getAttribute("scope");
  if (scope) return scope.startsWith("row");
  return !header.closest("thead") && Boolean(guardForm(header.parentElement)?.querySelector(":scope > td:not(:empty)"));
}

/** @param {Element} element */
function isEditingHost(element) {
  const isBody = element.localName === "body";
  if (!isBody && !element.hasAttribute("contenteditable")) return false;
  // With `designMode`, the root is editable too.
  const isOutermost = isBody || !guardForm(element.parentElement)?.isContentEditable;
  return element instanceof HTMLElement && element.isContentEditable && isOutermost;
}
