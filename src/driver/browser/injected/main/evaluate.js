// Evaluates the source of a `js(...)` call. The source may be an expression, a function, statements (the completion
// value is returned), or a function body with `return` or `await`.

/** Saved at startup, because the page may replace any of these. */
const intrinsics = {
  // biome-ignore lint/security/noGlobalEval: running the tester's own source is the purpose
  evaluate: window.eval,
  apply: Reflect.apply,
  Function,
  AsyncFunction: (async () => {}).constructor,
  isArray: Array.isArray,
  toArray: Array.from.bind(Array),
  objectPrototype: /** @type {any} */ (Object.prototype),
  getTypeTag: Object.prototype.toString,
  toWellFormed: String.prototype.toWellFormed,
  dateToJson: Date.prototype.toJSON,
};

/**
 * A `JSON.stringify` replacer that lists a Map or a Set, and ignores a `toJSON` that the page put on a built-in
 * prototype.
 * @this {any} @param {string} key @param {unknown} converted The result of the member's `toJSON`, if it has one.
 */
function convertMember(key, converted) {
  const { apply, isArray, toArray, objectPrototype } = intrinsics;
  const member = this[key];
  const typeTag = apply(intrinsics.getTypeTag, member, []);
  if (typeTag === "[object Map]" || typeTag === "[object Set]") return toArray(member);
  if (typeTag === "[object Date]") return apply(intrinsics.dateToJson, member, []);
  const value = isArray(member) || member?.toJSON === objectPrototype.toJSON ? member : converted;
  return typeof value === "string" ? apply(intrinsics.toWellFormed, value, []) : value;
}

/** @param {Function} FunctionConstructor @param {string} body @returns {Function | undefined} */
function tryCompile(FunctionConstructor, body) {
  try {
    return FunctionConstructor(body);
  } catch {
    return undefined;
  }
}

/** @param {string} source @param {unknown} argument @param {boolean} hasElement */
async function evaluateForScript(source, argument, hasElement) {
  const { AsyncFunction } = intrinsics;
  // The asynchronous work that follows counts as an action's, so that it is waited for.
  emitEvent("resume");
  const args = hasElement ? [globals["tdscript:element"], argument] : [argument];
  delete globals["tdscript:element"];
  const expression = tryCompile(AsyncFunction, `return (${source.replace(/;\s*$/, "")}\n)`);
  // `return` and `await` are errors in a class's static block, as they are in a script.
  const isScript = !expression && tryCompile(intrinsics.Function, `class _ { static { ${source}\n} }`);
  let value = await (isScript ? intrinsics.evaluate(source) : (expression ?? AsyncFunction(source))());
  // A function that is the value of an assignment, such as an event handler, must not be called.
  const isAssignment =
    /^[\w$.[\]'"()#\s-]+[^=!<>]=(?![=>])/.test(source.trim()) && !/^\s*(async\b|function\b|\()/.test(source);
  if (typeof value === "function" && expression && !isAssignment)
    value = await intrinsics.apply(value, undefined, args);
  return stringify(value, convertMember) ?? "null";
}

Object.defineProperty(window, "tdscript:evaluate", { value: evaluateForScript, configurable: true });
