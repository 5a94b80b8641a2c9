// Reports the keys that do something other than edit a field, whose value field_input.js reports.

const IGNORED_KEYS = /^(Control|Shift|Alt|AltGraph|Meta|CapsLock|NumLock|ScrollLock|Dead|Process|Unidentified)$/;
const RECORDED_NAMED_KEYS = /^(Enter|Tab|Escape|Backspace|Delete|Insert|Home|End|Page(Up|Down)|Arrow\w+|F\d+)$/;
/** The browser handles these unless the page cancels the event. Their navigations and tabs are recorded instead. */
const BROWSER_SHORTCUTS =
  /^(F(5|6|11|12)|alt\+(Arrow(Left|Right)|Home|d)|cmdorctrl\+(shift\+)?([lnrtwijfd=0-9[\]-]|plus|Tab|F5|Page\w+))$/;
/** In a field, these only move the caret, or change the value and fire `input`. */
const EDITING_KEYS = /(^|\+)(Backspace|Delete|Insert|Home|End|ArrowLeft|ArrowRight)$|^cmdorctrl\+(shift\+)?[acvxyz]$/;

/** A key whose `keydown` is being dispatched. It is reported unless an `input` event follows. @type {(() => void) | undefined} */
let reportPendingKey;

function cancelPendingKey() {
  reportPendingKey = undefined;
}

function flushPendingKey() {
  const report = reportPendingKey;
  cancelPendingKey();
  report?.();
}

/** Returns the names of the modifiers that are down, as `press` and `click` take them. @param {KeyboardEvent | MouseEvent} event */
function listModifiers({ ctrlKey, metaKey, altKey, shiftKey }) {
  const isMac = navigator.platform.startsWith("Mac");
  const states = { cmdorctrl: isMac ? metaKey : ctrlKey, ctrl: isMac && ctrlKey, meta: !isMac && metaKey };
  return Object.entries({ ...states, alt: altKey, shift: shiftKey }).flatMap(([name, isDown]) => (isDown ? name : []));
}

/** @param {KeyboardEvent} event */
function handleKeyDown(event) {
  const { key } = event;
  const isCharacter = [...key].length === 1;
  if (IGNORED_KEYS.test(key) || event.isComposing || !(isCharacter || RECORDED_NAMED_KEYS.test(key))) return;
  flushPendingKey();
  const isShortcut = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  const isText = isCharacter && !isShortcut;
  const name = { " ": "Space", "+": "plus" }[key] ?? (isCharacter && isShortcut ? key.toLowerCase() : key);
  const keys = [...(isText ? [] : listModifiers(event)), name].join("+");
  const focused = getFocusedElement();
  const field = activateField(focused)?.entry;
  if (field?.facts.editor) scheduleEditorRead();
  if (field && isFieldKey(field, keys, isText)) return;
  const target = field && isText ? activeField?.target : captureTarget(() => field ?? findNearestEntry(focused));
  const report = () => {
    deactivateField();
    sendAction({ type: "press", keys, is_focus_move: key === "Tab" && !event.defaultPrevented }, target);
  };
  const isMultiline = field?.tag === "textarea" || field?.facts.editor;
  const needsCancellation = BROWSER_SHORTCUTS.test(keys) || (isMultiline && /Arrow|Page/.test(key));
  const mayEdit = field && (isText || key.startsWith("Arrow") || (isMultiline && keys.endsWith("Enter")));
  if (!needsCancellation && !mayEdit && key !== "Tab") return report();
  reportPendingKey = () => (!needsCancellation || event.defaultPrevented) && report();
  // The `input` event of a key may come in a later task, so that key stays pending until `keyup`.
  setTimeout(() => (!mayEdit || event.defaultPrevented) && flushPendingKey());
}

/** Whether the value of `field` includes the whole effect of `keys`. @param {Entry} field @param {string} keys @param {boolean} isText */
function isFieldKey({ node, facts }, keys, isText) {
  if (EDITING_KEYS.test(keys)) return true;
  if (facts.editor) return isText || /^(shift\+)?(Enter|Arrow\w+)$/.test(keys);
  if (node instanceof HTMLSelectElement) return !keys.endsWith("Tab");
  const isPicker = node instanceof HTMLInputElement && /date|time|month|week|range|color/.test(node.type);
  return isPicker ? !/Enter|Tab|Escape/.test(keys) : isText && isPasswordField(node);
}
