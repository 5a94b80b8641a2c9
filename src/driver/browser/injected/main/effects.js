// Evidence that the page consumed an action's input: the data that it sent, and whether it read the files.

const MAX_SENT_VALUES = 200;

/** The URLs, bodies and messages that the current action has sent. @type {unknown[]} */
let sentValues = [];

for (const [owner, name] of [
  [window, "fetch"],
  [XMLHttpRequest.prototype, "open"],
  [XMLHttpRequest.prototype, "send"],
  [Navigator.prototype, "sendBeacon"],
  [WebSocket.prototype, "send"],
]) {
  wrapMethod(owner, /** @type {string} */ (name), (native, self, args) => {
    if (sentValues.length < MAX_SENT_VALUES && getCurrentContext())
      sentValues.push(args[0], name === "fetch" ? args[1]?.body : args[1]);
    return invoke(native, self, args);
  });
}

/** Returns the text of a sent value, or `null` if it cannot be read synchronously. @param {any} value */
function formatSentValue(value) {
  if (value instanceof FormData) return [...value.values()].join(" ");
  if (value instanceof Request) return /^(GET|HEAD)$/.test(value.method) ? value.url : null;
  const isText = typeof value !== "object" || value instanceof URL || value instanceof URLSearchParams;
  return isText ? String(value) : null;
}

/** @param {Event} event */
function handleSentDataRequest(event) {
  const texts = sentValues.filter((value) => value !== undefined && value !== null).map(formatSentValue);
  // Without a prototype, the array has no `toJSON` of the page.
  respond(/** @type {EventTarget} */ (event.target), "sent-data", Object.setPrototypeOf(texts, null));
}

function resetSentValues() {
  sentValues = [];
}

for (const [owner, name] of /** @type {const} */ ([
  [HTMLInputElement.prototype, "files"],
  [DataTransfer.prototype, "files"],
  [DataTransfer.prototype, "items"],
])) {
  const descriptor = /** @type {PropertyDescriptor} */ (Object.getOwnPropertyDescriptor(owner, name));
  wrapMethod(descriptor, "get", (native, self) => {
    const files = invoke(native, self, []);
    if (files?.length) emitEvent("files-read");
    return files;
  });
  Object.defineProperty(owner, name, descriptor);
}
