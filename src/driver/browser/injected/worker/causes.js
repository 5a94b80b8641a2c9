// Reports which message caused the code that is running in a worker, as main/causes.js does for a document.

const scope = /** @type {any} */ (globalThis);
const report = scope.tdscriptReportCause;
/** The worker's startup counts as its first message. */
let messageCount = 1;
let currentSerial = 0;

/** @param {number} serial */
function enterCause(serial) {
  if (serial === currentSerial) return;
  currentSerial = serial;
  for (const kind of ["current", "rejection"]) report(JSON.stringify({ kind, serial }));
}

/** @param {any} owner @param {string} name @param {(native: Function, self: any, args: any[]) => any} apply */
function wrapMethod(owner, name, apply) {
  if (owner?.[name]) owner[name] = new Proxy(owner[name], { apply });
}

// The browser adds the timer functions to the scope's prototype only after this script has run.
for (const name of ["setTimeout", "setInterval"]) {
  scope[name] = (/** @type {unknown} */ callback, /** @type {unknown[]} */ ...rest) => {
    const native = Object.getPrototypeOf(scope)[name];
    if (typeof callback !== "function") return native.call(scope, callback, ...rest);
    const serial = currentSerial;
    const runCallback = (/** @type {unknown[]} */ ...args) => {
      enterCause(serial);
      return callback.apply(scope, args);
    };
    return native.call(scope, runCallback, ...rest);
  };
}
wrapMethod(scope, "fetch", (native, self, args) => {
  const serial = currentSerial;
  return native.apply(self, args).finally(() => enterCause(serial));
});
addEventListener("message", () => enterCause(++messageCount));
enterCause(messageCount);
