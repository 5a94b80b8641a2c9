// Fires a filled field's `change` event at once. The browser fires its own when the field loses the focus or gets
// Enter, and that one is suppressed unless the field was edited again.

/** @typedef {{ value: string, isEdited: boolean }} Commit `value` is the one that the last `change` reported. */

/** The fields whose last `change` came from `commitValue`. @type {WeakMap<EventTarget, Commit>} */
const commits = new WeakMap();

/** @param {Event} event */
function handleEditEvent(event) {
  const field = /** @type {HTMLInputElement} */ (event.target);
  const commit = commits.get(field);
  if (!commit || !event.isTrusted) return;
  if (event.type === "input") {
    commit.isEdited = true;
    return;
  }
  commits.delete(field);
  const hasChanged = commit.isEdited && field.value !== commit.value;
  if (event.type === "change" && !hasChanged) event.stopImmediatePropagation();
  // The browser fires no `change` if an edit restored the value from before the fill.
  if (event.type === "blur" && hasChanged) field.dispatchEvent(new Event("change", { bubbles: true }));
}

const EDIT_EVENTS = ["input", "change", "blur"];
for (const type of EDIT_EVENTS) addListener(window, type, handleEditEvent, true);

/** Fires `change` on the focused text field `field`. @param {HTMLInputElement | HTMLTextAreaElement} field */
function commitValue(field) {
  const root = field.getRootNode();
  // `change` does not leave a shadow root.
  if (root instanceof ShadowRoot) for (const type of EDIT_EVENTS) root.addEventListener(type, handleEditEvent, true);
  const commit = { value: field.value, isEdited: false };
  commits.set(field, commit);
  field.dispatchEvent(new Event("change", { bubbles: true }));
  commit.value = field.value;
}
