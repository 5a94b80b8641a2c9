// The files of this directory follow the main world's other scripts in Firefox. They report what its protocol omits,
// or reports out of order with the causes.

/** @param {string} type @param {object} fields */
const reportToDriver = (type, fields) => sendPageReport(stringify({ __proto__: null, type, ...fields }));

/** Adds a capturing listener to the window. @param {string} type @param {(event: any) => void} listener */
function addWindowListener(type, listener) {
  const register = () => addNativeListener(window, type, listener, true);
  register();
  // `document.open()` removes all event listeners.
  new MutationObserver(register).observe(document, { childList: true });
}

/** Calls `callback` after the page's listeners, if `event` bubbles to the window. @param {Event} event @param {() => void} callback */
function runAfterListeners(event, callback) {
  const listener = (/** @type {Event} */ other) => other === event && callback();
  addNativeListener(window, event.type, listener, { once: true });
}

/** The Fetch standard's bad ports. The browser reports no request to one. */
const BLOCKED_PORTS = pinMethods(
  new Set(
    `0 1 7 9 11 13 15 17 19 20 21 22 23 25 37 42 43 53 69 77 79 87 95 101 102 103 104 109 110 111 113 115 117 119 123 135
    137 139 143 161 179 389 427 465 512 513 514 515 526 530 531 532 540 548 554 556 563 587 601 636 989 990 993 995 1719
    1720 1723 2049 3659 4045 4190 5060 5061 6000 6566 6665 6666 6667 6668 6669 6679 6697 10080`.split(/\s+/),
  ),
);

/**
 * The parent process reports a request, by which time the page may have reported a later cause.
 * @param {unknown} method @param {URL | undefined} url
 */
function announceRequest(method, url) {
  publishCause();
  const type = url && BLOCKED_PORTS.has(url.port) ? "blocked_request" : "request";
  if (url) reportToDriver(type, { method: String(method).toUpperCase(), url: url.href });
}

wrapMethod(window, "fetch", (native, self, args) => {
  announceRequest(args[1]?.method ?? args[0]?.method ?? "GET", parseUrl(args[0]?.url ?? args[0]));
  return invoke(native, self, args);
});
wrapMethod(XMLHttpRequest.prototype, "send", (native, self, args) => {
  const { method, url } = openedRequests.get(self) ?? {};
  announceRequest(method, url);
  return invoke(native, self, args);
});

// The protocol reports no event for a traversal that removes the URL's fragment.
addWindowListener("popstate", (event) => event.isTrusted && reportToDriver("traversal", {}));

const announceRealm = () => announceMainWorld(["", intrinsics.evaluate]);

addWindowListener("tdscript:adopt-document", () => {
  addListeners();
  announceRealm();
});
announceRealm();
