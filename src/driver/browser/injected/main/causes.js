// Reports which action caused the code that is running. The reports reach the driver in order with the browser's
// own request and exception events, so each of those belongs to the cause that was last reported.

/** The load of the document is the first cause. The driver knows which action, if any, opened it. */
let causeCount = 1;
if (defaultContext) defaultContext.cause = causeCount;
/** Whether this frame has received input. Another site's frame is part of the app only if it has. */
let hasInput = false;
let publishedCause = causeCount;
/** Saved at startup, because the page may replace it. */
const documentOrigin = window.origin;
const createElement = unbindMethod(Document.prototype.createElementNS);

/** @param {"current" | "rejection" | "worker_start" | "worker_message"} kind @param {number} serial 0 for background work. */
const reportCause = (kind, serial) =>
  emitEvent("cause", stringify({ __proto__: null, kind, serial, origin: documentOrigin, has_input: hasInput }));

const getCause = () => getCurrentContext()?.cause ?? 0;

/**
 * Runs `callback` on the DOM manipulation task source, on which unhandled rejections are reported too.
 * @param {() => void} callback
 */
function queueDomTask(callback) {
  const details = createElement(document, "http://www.w3.org/1999/xhtml", "details");
  addNativeListener(details, "toggle", callback);
  details.setAttribute("open", "");
}

function publishCause() {
  const serial = getCause();
  if (serial === publishedCause) return;
  publishedCause = serial;
  reportCause("current", serial);
  // The current task's unhandled rejections are reported in a later task, between these two.
  queueDomTask(() => {
    reportCause("rejection", serial);
    queueDomTask(publishCause);
  });
}

function beginCause() {
  if (defaultContext) defaultContext.cause = ++causeCount;
  publishCause();
}

function recordInput() {
  if (!hasInput) publishedCause = -1;
  hasInput = true;
  publishCause();
}

function addCauseListeners() {
  for (const type of ["pointerdown", "pointerup", "keydown", "keyup", "beforeinput", "input"])
    addNativeListener(window, type, recordInput, { capture: true, passive: true });
  addNativeListener(window, "tdscript:action-started", beginCause);
  addNativeListener(window, "tdscript:resume", beginCause);
  addNativeListener(window, "tdscript:settled", publishCause);
}

addCauseListeners();
// `document.open()` removes all event listeners.
new MutationObserver(addCauseListeners).observe(document, { childList: true });

/** Publishes the cause of each event of `source` before the page's own listeners run. @param {EventTarget} source */
function publishOnEvents(source) {
  for (const type of ["message", "open", "close", "error", "load", "readystatechange"])
    addNativeListener(source, type, publishCause);
}

/** @param {unknown} owner @param {string} name @param {() => void} callback */
function callBeforeMethod(owner, name, callback) {
  wrapMethod(owner, name, (native, self, args) => {
    callback();
    return invoke(native, self, args);
  });
}

const reportWorkerMessage = () => reportCause("worker_message", getCause());

for (const name of ["EventSource", "WebSocket", "XMLHttpRequest"]) hookConstructor(name, publishOnEvents);
hookConstructor("MessageChannel", ({ port1, port2 }) => [port1, port2].forEach(publishOnEvents));
hookConstructor("Worker", () => reportCause("worker_start", getCause()));
callBeforeMethod(window, "fetch", publishCause);
callBeforeMethod(XMLHttpRequest.prototype, "send", publishCause);
callBeforeMethod(Worker.prototype, "postMessage", reportWorkerMessage);
callBeforeMethod(globals.ServiceWorker?.prototype, "postMessage", reportWorkerMessage);
