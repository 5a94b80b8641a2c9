// Reports typed values, selected options and uploaded files.

const MAX_UPLOAD_BYTES = 16 << 20;
/** An editor updates its content after the key's event, and fires no `input` event if it handles the key itself. */
const EDITOR_READ_DELAY_MS = 30;
/** The input types whose clicks are recorded instead. */
const CLICKED_INPUT_TYPES = ["checkbox", "radio"];

/**
 * The field that has the user's input. `target` precedes the first edit. Its tree is sent only once.
 * @type {{ entry: Entry, target: CapturedTarget | undefined, value: string | undefined } | undefined}
 */
let activeField;
/** A field stays a password field when the page reveals its text. @type {WeakSet<Node>} */
const passwordFields = new WeakSet();

/** Returns the editor, text field or select that contains `element`. @param {Node | null} element */
function findFieldEntry(element) {
  const ancestors = [...iterateFlatAncestors(element)].flatMap((node) => getRenderedEntry(node) ?? []);
  const isField = (/** @type {Entry} */ { facts, tag }) => facts.state & STATE.editable || tag === "select";
  return ancestors.find(({ facts }) => facts.editor) ?? ancestors.find(isField);
}

/** Captures the field that contains `element` before it changes, unless it is already active. @param {Node | null} element */
function activateField(element) {
  if (activeField && containsFlat(activeField.entry.node, element)) return activeField;
  deactivateField();
  const target = captureTarget(() => findFieldEntry(element));
  const entry = findFieldEntry(element);
  activeField = entry && { entry, target, value: readFieldText(entry) };
  return activeField;
}

function deactivateField() {
  reportEditorValue();
  activeField = undefined;
}

function reportEditorValue() {
  if (activeField?.entry.facts.editor && activeField.entry.node.isConnected) reportFieldValue();
}

function scheduleEditorRead() {
  setTimeout(reportEditorValue, EDITOR_READ_DELAY_MS);
}

function reportFieldValue() {
  if (!activeField) return;
  const { entry } = activeField;
  const value = readFieldText(entry);
  if (value === undefined || (entry.facts.editor && value === activeField.value)) return;
  activeField.value = value;
  // An empty editor keeps one line break.
  const text = entry.facts.editor === "rich_text" ? value.replace(/\n$/, "") : value;
  sendFieldAction({ type: "fill", value: text, is_password: isPasswordField(entry.node) });
}

/** @param {object} action */
function sendFieldAction(action) {
  const target = activeField?.target;
  sendAction(action, target);
  if (target) target.tree = undefined;
}

/** @param {Node} node */
function isPasswordField(node) {
  if (!(node instanceof HTMLInputElement)) return false;
  const isNamedPassword = /passw(or)?d/i.test(`${node.autocomplete} ${node.name} ${node.id}`) && node.type === "text";
  return node.type === "password" || isNamedPassword || passwordFields.has(node);
}

/** @param {MutationRecord} mutation */
function recordTypeChange({ target, attributeName, oldValue }) {
  if (attributeName === "type" && oldValue === "password") passwordFields.add(target);
}

/** @param {Event} event */
function handleInputEvent(event) {
  const [element] = event.composedPath();
  cancelPendingKey();
  if (element instanceof HTMLInputElement && element.type === "file") return reportUpload(element.files, element);
  if (element instanceof HTMLInputElement && CLICKED_INPUT_TYPES.includes(element.type)) return;
  // The event's path omits the nodes of a closed shadow root.
  const focused = getFocusedElement();
  const field = activateField(
    containsFlat(/** @type {Node} */ (element), focused) ? focused : /** @type {Node} */ (element),
  );
  if (field?.entry.node instanceof HTMLSelectElement) {
    sendFieldAction({ type: "select", labels: [...field.entry.node.selectedOptions].map(({ label }) => label) });
  } else if (field?.entry.facts.editor) scheduleEditorRead();
  else reportFieldValue();
}

/** A page cannot read a file's path, so this sends its content. @param {FileList | null} fileList @param {Element | null} element @param {boolean} isDrop */
function reportUpload(fileList, element, isDrop = false) {
  const files = [...(fileList ?? [])];
  if (!files.length) return;
  deactivateField();
  const action = { type: "upload", files: files.map(({ name, size }) => ({ name, size })), is_drop: isDrop };
  sendAction(
    action,
    captureTarget(() => findNearestEntry(element)),
  );
  for (const file of files.filter(({ size }) => size <= MAX_UPLOAD_BYTES)) {
    const reader = new FileReader();
    reader.onload = () =>
      sendAction({ type: "file_content", name: file.name, base64: String(reader.result).split(",").at(-1) });
    reader.readAsDataURL(file);
  }
}
