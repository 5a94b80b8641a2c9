// Built-ins that are saved at startup, because the page may replace any global or prototype method.
//
// The files of this directory share one scope in the main world and run before the page's scripts. The bundle's
// prelude (scripts.rs) shadows the global constructors with their original values.

const globals = /** @type {any} */ (window);
const natives = {
  ...{ addEventListener, removeEventListener, dispatchEvent, queueMicrotask, setTimeout },
  ...{ CustomEvent, EventSource, FocusEvent, MessagePort, Response, WebSocket },
};
const { stringify } = JSON;
const { apply: invoke, construct } = Reflect;
const startTimer = natives.setTimeout.bind(window);
const startMicrotask = natives.queueMicrotask.bind(window);
const getTime = performance.now.bind(performance);
const { timeOrigin } = performance;
/** @type {() => Event | undefined} */
const getCurrentEvent = /** @type {any} */ (Object.getOwnPropertyDescriptor(window, "event")).get.bind(window);

/** Returns a function that takes the receiver of `method` first. @param {Function} method */
const unbindMethod = (method) =>
  /** @type {(self: any, ...args: any[]) => any} */ (Function.prototype.call.bind(method));
const addNativeListener = unbindMethod(natives.addEventListener);
const removeNativeListener = unbindMethod(natives.removeEventListener);
const dispatchNativeEvent = unbindMethod(natives.dispatchEvent);
const chainPromise = unbindMethod(Promise.prototype.then);

/** Copies the methods of the prototype onto `collection`. @template {object} T @param {T} collection */
const pinMethods = (collection) =>
  Object.defineProperties(collection, Object.getOwnPropertyDescriptors(Object.getPrototypeOf(collection)));

/** @param {string} name @param {string} [detail] */
const emitEvent = (name, detail) =>
  dispatchNativeEvent(window, new natives.CustomEvent(`tdscript:${name}`, { detail }));

/** A handler has no prototype, so that a member of `Object.prototype` is not taken for a trap. @param {any} target @param {ProxyHandler<any>} traps */
const createProxy = (target, traps) => new Proxy(target, /** @type {any} */ ({ __proto__: null, ...traps }));

/** @param {any} owner @param {string} name @param {(native: Function, self: any, args: any[]) => any} apply */
function wrapMethod(owner, name, apply) {
  if (owner?.[name]) owner[name] = createProxy(owner[name], { apply });
}

/**
 * Calls `onResult` after each of the methods `names` of `owner`. Its return value, if any, replaces the result.
 * @param {unknown} owner @param {string[]} names @param {(result: any, self: any, args: any[]) => unknown} onResult
 */
function hookMethods(owner, names, onResult) {
  for (const name of names) {
    wrapMethod(owner, name, (native, self, args) => {
      const result = invoke(native, self, args);
      return onResult(result, self, args) ?? result;
    });
  }
}

/** @param {string} name @param {(instance: any) => unknown} onInstance */
function hookConstructor(name, onInstance) {
  if (!globals[name]) return;
  globals[name] = createProxy(globals[name], {
    construct(native, args, subclass) {
      const instance = construct(native, args, subclass);
      onInstance(instance);
      return instance;
    },
  });
  globals[name].prototype.constructor = globals[name];
}
