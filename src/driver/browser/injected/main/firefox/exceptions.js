// Reports uncaught exceptions and unhandled rejections. Firefox's log does not tell them apart, arrives out of order
// with the causes, and never revokes a rejection.

/** @type {WeakMap<Promise<unknown>, string>} */
const rejectionIds = pinMethods(new WeakMap());
let exceptionCount = 0;

/** Returns the message and the stack of a thrown value. @param {any} value */
function describeException(value) {
  try {
    const isError = typeof value?.name === "string" && typeof value.message === "string";
    if (isError) return { message: `${value.name}: ${value.message}`, stack: String(value.stack ?? "") };
    return { message: typeof value === "object" ? (value?.constructor?.name ?? "null") : String(value), stack: "" };
  } catch {
    return { message: "Object", stack: "" };
  }
}

/** Returns the exception's id. @param {Event} event @param {{ message: string, stack: string }} exception @param {string} [url] */
function reportException(event, exception, url) {
  const id = `${timeOrigin} ${++exceptionCount}`;
  reportToDriver("exception", { id, ...exception, url, is_rejection: event.type === "unhandledrejection" });
  runAfterListeners(event, () => event.defaultPrevented && reportToDriver("revocation", { id }));
  return id;
}

addWindowListener("error", (/** @type {ErrorEvent} */ event) => {
  // Only the log has the details of an exception in a cross-origin script.
  if (!event.isTrusted || event.target !== window || event.message === "Script error.") return;
  const { error, message, filename } = event;
  reportException(event, error ? describeException(error) : { message, stack: "" }, filename);
});
addWindowListener("unhandledrejection", (/** @type {PromiseRejectionEvent} */ event) => {
  if (event.isTrusted) rejectionIds.set(event.promise, reportException(event, describeException(event.reason)));
});
addWindowListener("rejectionhandled", (/** @type {PromiseRejectionEvent} */ { promise }) => {
  if (rejectionIds.has(promise)) reportToDriver("revocation", { id: rejectionIds.get(promise) });
});
