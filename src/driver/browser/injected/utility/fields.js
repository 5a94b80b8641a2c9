// Focuses form controls and sets their values. Each API function returns a `FieldResult`.

/**
 * "needs_input" asks the driver to send the text, and `needs_segments` to type each part into its segment.
 * @typedef {"done" | "missed" | "needs_input" | { needs_segments: string[] } | { rejected: string } | { no_effect: string }} FieldResult
 */

/** Fires `change` after the text that the driver is about to send has arrived. @type {(() => Promise<void>) | undefined} */
let finishFill;
/** Resolves when the page has processed the last new value. @type {Promise<unknown> | undefined} */
let valueUpdate;

/** Input types that accept no typed text, with an example value. @type {Record<string, string | undefined>} */
const PICKER_FORMATS = {
  color: "#3366ff",
  date: "2025-09-04",
  "datetime-local": "2025-09-04T13:30",
  month: "2025-09",
  range: "a number within its range and steps",
  time: "13:30",
  week: "2025-W36",
};

addListener(window, "beforeinput", (event) => interceptor?.isTextInput && interceptEvent(event, hasFocus), true);

/** @param {Element} element */
function hasFocus(element) {
  const focused = getFocusedElement();
  // The focus is on the editing host or control, although `element` may be a descendant of it.
  return (
    focused !== null &&
    (containsFlat(element, focused) || (focused !== document.body && containsFlat(focused, element)))
  );
}

/** @param {Element} element */
function focusElement(element) {
  sendCommand("begin");
  // The body is the active element of a frame that does not have the focus.
  if (element instanceof HTMLBodyElement && element.isContentEditable) {
    window.focus();
    element.focus({ preventScroll: true });
  }
  for (const node of iterateFlatAncestors(element)) {
    if (hasFocus(element)) break;
    if (node instanceof HTMLElement || node instanceof SVGElement) node.focus({ preventScroll: true });
  }
  return hasFocus(element);
}

/** @param {number} id @returns {Promise<FieldResult>} */
async function focusField(id) {
  const entry = findRenderedEntry(id);
  interceptor = undefined;
  if (!entry) return "missed";
  const [firstSegment] = findSegments(entry);
  if (firstSegment) return hasFocus(getElement(entry)) ? "done" : focusSegment(id, 0);
  const element = findCodeEditorInput(entry) ?? getElement(entry);
  if (hasFocus(element) && (element !== document.body || document.hasFocus())) return "done";
  const control =
    isTextControl(element) && element.selectionStart !== null && !entry.facts.editor ? element : undefined;
  // Set before focusing, because an input mask then moves the caret to its first empty position.
  control?.setSelectionRange(control.value.length, control.value.length);
  if (!focusElement(element)) return "missed";
  await waitForDeferredWork();
  const hasCaret = control !== undefined && control.selectionStart === control.selectionEnd;
  if (entry.facts.value && entry.facts.editor !== "code" && !hasCaret && hasFocus(element)) {
    selectContent(element);
    // Unlike `setSelectionRange`, this also works in email and number fields.
    getSelection()?.modify("move", "forward", "documentboundary");
  }
  return "done";
}

/** @param {Element} element */
function selectContent(element) {
  if (isTextControl(element)) element.select();
  else if (element instanceof HTMLElement && element.isContentEditable) getSelection()?.selectAllChildren(element);
}

/** @param {number} id @param {string} text @returns {FieldResult} */
function prepareFill(id, text) {
  const entry = findRenderedEntry(id);
  interceptor = undefined;
  if (!entry) return "missed";
  const editorInput = findCodeEditorInput(entry);
  const element = editorInput ?? getElement(entry);
  if (!(entry.facts.state & STATE.editable)) return { rejected: "it takes no typed text" };
  if (element instanceof HTMLInputElement && element.type === "number" && Number.isNaN(Number(text))) {
    return { rejected: "it takes only numbers" };
  }
  const segments = findSegments(entry);
  if (segments.length) {
    sendCommand("begin");
    return prepareSegments(segments, text);
  }
  if (!focusElement(element)) return "missed";
  const readValue = () => readFieldText(entry);
  const check = createFillCheck(element, text, readValue);
  effectCheck = check;
  watchField = () => watchEffect(element, createLateFillCheck(check, text, readValue));
  if (editorInput) {
    replaceEditorText(editorInput, text);
    valueUpdate = waitForInputHandlers();
    return "done";
  }
  if (element instanceof HTMLInputElement && PICKER_FORMATS[element.type]) return setPickerValue(element, text.trim());
  // Selected after focusing, because focus handlers may move the caret.
  selectContent(element);
  if (!text && !entry.facts.value) return "done";
  interceptor = { target: element, isTextInput: true };
  const previousValue = readFieldText(entry);
  const { promise, resolve } = Promise.withResolvers();
  valueUpdate = promise;
  finishFill = async () => {
    finishFill = undefined;
    // A field that lost the focus has fired its own `change`.
    if (isTextControl(element) && element.value !== previousValue && hasFocus(element)) commitValue(element);
    await waitForInputHandlers();
    resolve(undefined);
  };
  return "needs_input";
}

/** Returns the current, unmasked text of a field, if it can be read. @param {Entry} entry @returns {string | undefined} */
function readFieldText(entry) {
  const element = /** @type {HTMLElement} */ (getElement(entry));
  if (entry.facts.editor === "code") return requestData(element, "editor-text") ?? undefined;
  if (isTextControl(element)) return element.value;
  // biome-ignore lint/performance/useDomNodeTextContent: only `innerText` omits an editor's hidden helper elements
  return element.innerText;
}

/** @param {Element} element */
function isTextControl(element) {
  return element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement;
}

/** Reads back the value of `prepareFill` or `selectOptions`. @returns {Promise<FieldResult>} */
async function confirmValue() {
  await valueUpdate;
  const reason = effectCheck?.();
  if (!reason) watchField?.();
  watchField = undefined;
  return reason ? { no_effect: reason } : "done";
}

/** @param {HTMLInputElement} input @param {string} text @returns {FieldResult} */
function setPickerValue(input, text) {
  const previousValue = input.value;
  input.value = text;
  const isAccepted =
    input.type === "range"
      ? Number(input.value) === Number(text)
      : input.type === "color"
        ? input.value === text.toLowerCase()
        : input.value !== "" || !text;
  if (!isAccepted) {
    input.value = previousValue;
    return { rejected: `a ${input.type} field takes a value like ${PICKER_FORMATS[input.type]}` };
  }
  dispatchChangeEvents(input);
  valueUpdate = waitForInputHandlers();
  return "done";
}

/** @param {number} id @param {number[]} indices @returns {FieldResult} */
function selectOptions(id, indices) {
  const entry = findRenderedEntry(id);
  interceptor = undefined;
  const control = entry?.node;
  if (!entry || !(control instanceof HTMLSelectElement || control instanceof HTMLInputElement)) return "missed";
  focusElement(control);
  const options = getOptions(control) ?? [];
  const optionLabels = options.map(getOptionLabel);
  if (indices.some((index) => optionLabels[index] !== entry.facts.options?.[index])) return "missed";
  const disabledOption = indices
    .map((index) => options[index])
    .find((option) => option.matches(":disabled") || option.hidden);
  if (disabledOption) return { rejected: `its option "${disabledOption.label}" is disabled` };
  const isMenu = canBeMenu(control, entry.facts.name);
  if (control instanceof HTMLInputElement) {
    if (control.readOnly) return { rejected: "it is read-only" };
    control.value = indices.map((index) => options[index].value).join();
  } else {
    control.selectedIndex = -1;
    for (const index of indices) options[index].selected = true;
  }
  const expectedValue = getFieldValue(control);
  let hasPageReacted = false;
  valueUpdate = observeContentChange(() => dispatchChangeEvents(control)).then((hasChanged) => {
    hasPageReacted = hasChanged;
  });
  const hasRunCommand = () => isMenu && control.ariaInvalid !== "true" && (hasPageReacted || getSentData().length);
  const check = () =>
    getFieldValue(control) === expectedValue || hasRunCommand() ? undefined : "the page discarded the selection";
  effectCheck = check;
  watchField = () => watchEffect(control, check);
  return "done";
}

/** @param {Element} control */
function dispatchChangeEvents(control) {
  control.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  control.dispatchEvent(new Event("change", { bubbles: true }));
}
