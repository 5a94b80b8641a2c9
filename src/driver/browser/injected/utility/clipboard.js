// The test's own clipboard. The browser has one for all tabs, so copy, cut and paste use this one instead. The driver
// stores each write, and sends it to the test's other documents.

/** By media type: text, or one character for each byte. @type {Record<string, string>} */
let clipboardContent = {};

addListener(window, "tdscript:clipboard-read", () => {
  dispatchEvent(new CustomEvent("tdscript:clipboard-content", { detail: JSON.stringify(clipboardContent) }));
});
addListener(window, "tdscript:clipboard-write", (event) => writeClipboard(/** @type {CustomEvent} */ (event).detail));
addListener(window, "copy", handleCopy, true);
addListener(window, "cut", handleCopy, true);
addListener(window, "paste", handlePaste, true);

/** @param {string} json */
function setClipboard(json) {
  clipboardContent = JSON.parse(json);
}

/** @param {string} json */
function writeClipboard(json) {
  setClipboard(json);
  Reflect.get(globalThis, "tdscriptReportClipboard")(json);
}

/**
 * Gives the page a copy of `event` that has `clipboardData`. Returns whether the page allows the default action.
 * @param {Event} event @param {DataTransfer} clipboardData
 */
function redispatchClipboardEvent(event, clipboardData) {
  event.stopImmediatePropagation();
  const [pathStart, focused] = [/** @type {Element} */ (event.composedPath()[0]), getFocusedElement()];
  // The path omits the nodes of a closed shadow root.
  const target = focused && closedRoots.has(pathStart) && containsFlat(pathStart, focused) ? focused : pathStart;
  const options = { bubbles: true, cancelable: true, composed: true, clipboardData };
  const copy = new ClipboardEvent(event.type, options);
  // Firefox ignores the option. There, `wrappedJSObject` is the event as the page sees it.
  const pageEvent = Reflect.get(copy, "wrappedJSObject");
  if (pageEvent) Object.defineProperty(pageEvent, "clipboardData", { value: clipboardData });
  return target.dispatchEvent(copy);
}

/** @param {Event} event */
function handleCopy(event) {
  if (!event.isTrusted || recorderHooks.usesSystemClipboard) return;
  const data = new DataTransfer();
  const isDefault = redispatchClipboardEvent(event, data);
  // The native cut deletes the selection.
  if (!isDefault || event.type === "copy") event.preventDefault();
  const content = isDefault
    ? readSelection()
    : Object.fromEntries(data.types.map((type) => [type, data.getData(type)]));
  if (Object.keys(content).length) writeClipboard(JSON.stringify(content));
}

/** @returns {Record<string, string>} */
function readSelection() {
  const [selection, focused] = [getSelection(), getFocusedElement()];
  const text = selection?.toString();
  if (!selection || !text || focused?.matches("input[type=password]")) return {};
  const container = document.createElement("div");
  if (selection.rangeCount) container.append(selection.getRangeAt(0).cloneContents());
  return { "text/plain": text, ...(container.textContent && { "text/html": container.innerHTML }) };
}

/** @param {Event} event */
function handlePaste(event) {
  if (!event.isTrusted || recorderHooks.usesSystemClipboard) return;
  event.preventDefault();
  const dataTransfer = new DataTransfer();
  for (const [type, data] of Object.entries(clipboardContent)) {
    if (!type.startsWith("image/")) dataTransfer.setData(type, data);
    else {
      const bytes = Uint8Array.from(data, (character) => character.charCodeAt(0));
      dataTransfer.items.add(new File([bytes], type.replace("/", "."), { type }));
    }
  }
  if (!redispatchClipboardEvent(event, dataTransfer)) return;
  const field = getFocusedElement();
  const { "text/plain": text = "", "text/html": html } = clipboardContent;
  if (!(field instanceof HTMLElement && field.matches(":read-write") && (text || html))) return;
  const payload = field.isContentEditable ? { dataTransfer } : { data: text };
  const options = { bubbles: true, cancelable: true, composed: true, inputType: "insertFromPaste", ...payload };
  if (!field.dispatchEvent(new InputEvent("beforeinput", options))) return;
  if (html && field.isContentEditable) document.execCommand("insertHTML", false, html);
  else document.execCommand("insertText", false, text);
}
