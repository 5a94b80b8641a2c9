// Redirects `navigator.clipboard` to the test's own clipboard, which utility/clipboard.js holds.

/** @typedef {Record<string, string>} ClipboardContent By media type: text, or one character for each byte. */

/** @returns {ClipboardContent} */
function readClipboard() {
  let json = "{}";
  const storeResponse = (/** @type {Event} */ event) => {
    json = /** @type {CustomEvent<string>} */ (event).detail;
  };
  addNativeListener(window, "tdscript:clipboard-content", storeResponse, { once: true });
  emitEvent("clipboard-read");
  return parseJson(json);
}

const parseJson = JSON.parse;

/** @param {string} type @param {Blob} blob */
async function encodeBlob(type, blob) {
  if (type.includes("text/")) return blob.text();
  return new Uint8Array(await blob.arrayBuffer()).reduce((text, byte) => text + String.fromCharCode(byte), "");
}

const clipboardMethods = {
  async readText() {
    return readClipboard()["text/plain"] ?? "";
  },
  async read() {
    const blobs = Object.entries(readClipboard()).map(([type, data]) => {
      const part = type.includes("text/") ? data : Uint8Array.from(data, (character) => character.charCodeAt(0));
      return [type, new Blob([part], { type })];
    });
    return blobs.length ? [new ClipboardItem(Object.fromEntries(blobs))] : [];
  },
  /** @param {unknown} text */
  async writeText(text) {
    emitEvent("clipboard-write", stringify({ "text/plain": String(text) }));
  },
  /** @param {ClipboardItem[]} items */
  async write([item]) {
    /** @type {ClipboardContent} */
    const content = {};
    for (const type of item?.types ?? []) content[type] = await encodeBlob(type, await item.getType(type));
    emitEvent("clipboard-write", stringify(content));
  },
};

for (const [name, method] of Object.entries(clipboardMethods)) {
  wrapMethod(window.Clipboard?.prototype, name, (native, self, args) => {
    // The native method rejects the call in a frame that lacks the permission.
    const feature = name.startsWith("read") ? "clipboard-read" : "clipboard-write";
    const isDenied = globals.document.featurePolicy?.allowsFeature(feature) === false;
    return invoke(isDenied ? native : method, self, args);
  });
}
