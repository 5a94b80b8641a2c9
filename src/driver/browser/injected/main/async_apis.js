// Tracks the other asynchronous APIs: history, storage, files, cryptography, devices and view transitions.

/** A result may never arrive, as when it needs the user's permission. @param {string} name @returns {Work} */
const describeCall = (name) => ({ subject: `a call to ${name}`, level: "settled", timeout: Infinity });

/** The methods that return a promise, by interface. */
const PROMISE_METHODS = {
  Blob: ["text", "arrayBuffer", "bytes"],
  Cache: ["match", "put", "add", "addAll"],
  CacheStorage: ["open", "match"],
  Clipboard: ["read", "readText", "write", "writeText"],
  CredentialsContainer: ["create", "get"],
  HTMLImageElement: ["decode"],
  LockManager: ["request"],
  MediaDevices: ["getUserMedia", "enumerateDevices"],
  Permissions: ["query"],
  Scheduler: ["postTask", "yield"],
  SubtleCrypto: [
    "decrypt",
    "deriveBits",
    "deriveKey",
    "digest",
    "encrypt",
    "generateKey",
    "importKey",
    "sign",
    "verify",
  ],
};
/** @param {string} name */
const createPromiseTracker = (name) => (/** @type {Promise<unknown>} */ promise) => {
  const context = deriveTaskContext();
  return context && trackPromise(promise, context, describeCall(name));
};
for (const [name, methods] of Object.entries(PROMISE_METHODS)) {
  hookMethods(globals[name]?.prototype, methods, createPromiseTracker(name));
}
hookMethods(window, ["createImageBitmap"], createPromiseTracker("createImageBitmap"));
hookMethods(globals.Notification, ["requestPermission"], createPromiseTracker("Notification"));

/** Tracks a method until it calls one of its first two arguments. @param {string} name @param {string} method */
function hookCallbackMethod(name, method) {
  wrapMethod(globals[name]?.prototype, method, (native, self, args) => {
    const context = deriveTaskContext();
    if (!context || typeof args[0] !== "function") return invoke(native, self, args);
    const wrapCallback = (/** @type {Function | undefined} */ callback) => (/** @type {unknown} */ result) => {
      if (pendingWork.has(args)) enterContext(context);
      untrackWork(args);
      callback?.(result);
    };
    args[0] = wrapCallback(args[0]);
    if (name === "Geolocation") args[1] = wrapCallback(args[1]);
    const result = invoke(native, self, args);
    trackWork(args, context, describeCall(name));
    return result;
  });
}
hookCallbackMethod("Geolocation", "getCurrentPosition");
hookCallbackMethod("Geolocation", "watchPosition");
hookCallbackMethod("HTMLCanvasElement", "toBlob");

hookMethods(History.prototype, ["back", "forward", "go"], () =>
  trackUntilEvent(window, ["popstate"], deriveTaskContext(), {
    subject: "a history traversal",
    level: "ready",
    timeout: LONG_TIMER_MS,
  }),
);
hookMethods(IDBFactory.prototype, ["open"], (request) =>
  trackUntilEvent(request, ["success", "error"], deriveTaskContext(), describeCall("IndexedDB")),
);
hookMethods(IDBDatabase.prototype, ["transaction"], (transaction) =>
  trackUntilEvent(transaction, ["complete", "abort"], deriveTaskContext(), describeCall("IndexedDB")),
);
hookMethods(FileReader.prototype, ["readAsText", "readAsDataURL", "readAsArrayBuffer"], (_, reader) =>
  trackUntilEvent(reader, ["load", "error", "abort"], deriveTaskContext(), describeCall("FileReader")),
);

// Once a transition is ready, its animations are waited for like any others.
for (const owner of [Document, Element]) {
  hookMethods(owner.prototype, ["startViewTransition"], (transition) => {
    const context = deriveTaskContext();
    if (!context) return;
    const finishTracking = () => untrackWork(transition);
    trackWork(transition, context, { subject: "a view transition", level: "settled" });
    chainPromise(transition.ready, finishTracking, finishTracking);
  });
}
