// Text that the browser displays outside the DOM: a field's validation message, and an open `<select>`'s options.

/** The approximate height of the validation message's bubble, which has no box that a script can read. */
const BUBBLE_HEIGHT = 40;

let isCheckingValidity = false;
/** The `invalid` events of the validation in progress. @type {{ event: Event, field: Element }[]} */
let invalidEvents = [];
/** The entry of the displayed validation message. Its node is the field. @type {Entry | undefined} */
let validationMessageEntry;

addListener(window, "tdscript:check-validity-start", () => {
  isCheckingValidity = true;
});
addListener(window, "tdscript:check-validity-end", () => {
  isCheckingValidity = false;
});
addListener(window, "invalid", recordInvalidEvent, true);
addListener(window, "focusout", hideValidationMessage, true);
addListener(
  window,
  "input",
  () => validationMessageEntry && !getValidationMessage(getElement(validationMessageEntry)) && hideValidationMessage(),
  true,
);

/** @param {Event} event */
function recordInvalidEvent(event) {
  if (isCheckingValidity || !event.isTrusted) return;
  invalidEvents.push({ event, field: /** @type {Element} */ (event.target) });
  setTimeout(finishValidation);
}

/** The browser focuses the first field whose `invalid` event was not canceled, and displays its message. */
function finishValidation() {
  if (!invalidEvents.length) return;
  const field = invalidEvents.find(({ event }) => !event.defaultPrevented)?.field;
  invalidEvents = [];
  validationMessageEntry = field && containsFlat(field, getFocusedElement()) ? createEntry(field) : undefined;
}

function hideValidationMessage() {
  validationMessageEntry = undefined;
}

/** @param {Element} field @returns {string} */
function getValidationMessage(field) {
  return /** @type {HTMLInputElement} */ (field).validationMessage ?? requestData(field, "validation-message") ?? "";
}

/** Inserts the displayed validation message, if any, after its field. */
function addValidationMessage() {
  finishValidation();
  const entry = validationMessageEntry;
  const text = entry && getValidationMessage(getElement(entry));
  const field = text ? iterateFlatAncestors(entry.node).map(getRenderedEntry).find(Boolean) : undefined;
  if (!entry || !field?.parent) return;
  const { left, right, bottom } = field.box;
  setPopupFacts(entry, { role: "alert", text }, { left, right, top: bottom, bottom: bottom + BUBBLE_HEIGHT });
  markModified(field.parent);
  field.parent.children = field.parent.children.toSpliced(field.parent.children.indexOf(field) + 1, 0, entry);
}

/** Adds the options of the open `select`, unless the page renders them (`appearance: base-select`). @param {Entry} select */
function addPopupOptions(select) {
  const element = /** @type {HTMLSelectElement} */ (select.node);
  if (isListBox(element) || select.children.length) return;
  for (const option of element.options) {
    if (getStyle(option).display === "none") continue;
    const entry = getOrCreateEntry(option);
    const { label } = option;
    setPopupFacts(entry, { role: "option", name: label, text: label, state: getOptionState(option) }, select.box);
    select.children.push(entry);
  }
}

/** @param {Entry} entry @param {Partial<Facts>} facts @param {Box} box */
function setPopupFacts(entry, facts, box) {
  Object.assign(entry, { facts: EMPTY_FACTS, box, layout: undefined });
  overrideFacts(entry, facts);
}
