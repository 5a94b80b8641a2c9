// Inserts text in one input event, for which the protocol has no command, and places the caret for typing.

/** Replaces the selection with `text`, if `prepareFill` expects it in this document. @param {string} text */
function insertText(text) {
  if (!interceptor?.isTextInput) return;
  interceptor.hit = hasFocus(interceptor.target);
  // `execCommand` fires no `beforeinput`, with which an editor handles the text itself.
  const options = { bubbles: true, cancelable: true, composed: true, inputType: "insertText", data: text };
  if (interceptor.hit && getFocusedElement()?.dispatchEvent(new InputEvent("beforeinput", options)))
    document.execCommand("insertText", false, text);
  receivedEventCounts.set("beforeinput", 1);
  checkInputReceived();
}

/** `focusField` ends with `Selection.modify`, which does not move a text control's caret here. @param {number} id */
async function focusFieldAtEnd(id) {
  const previousField = getFocusedElement();
  const result = await focusField(id);
  const field = getFocusedElement();
  if (result !== "done" || !field || field === previousField || !isTextControl(field)) return result;
  if (findRenderedEntry(id)?.node !== field || findRenderedEntry(id)?.facts.editor) return result;
  const { value, selectionStart, selectionEnd } = field;
  if (selectionStart === null) {
    // An email or number field has no selection range, but a changed value moves its caret.
    if (value) for (const next of ["", value]) field.value = next;
  } else if (selectionStart !== selectionEnd) field.setSelectionRange(value.length, value.length);
  return result;
}

Object.assign(api, { insertText, focusField: focusFieldAtEnd });
