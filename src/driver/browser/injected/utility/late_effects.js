// Reports input that its action's own timers or requests revert after the action has ended.

/**
 * @typedef {object} EffectWatch
 * @property {() => string | undefined} check Returns why the field does not have the input, if so.
 * @property {number} actionId
 * @property {number} serial The action's serial in main/causes.js.
 * @property {string} [reason] The result of `check`, if the action's own work made it fail.
 */

/** @type {Set<EffectWatch>} */
const effectWatches = new Set();
/** The serials of the cause of the code that is running, and of the last action. */
const causeSerials = { current: 0, latest: 0 };

addListener(window, "tdscript:cause", (event) => {
  const { kind, serial } = JSON.parse(/** @type {CustomEvent<string>} */ (event).detail);
  if (kind !== "current") return;
  updateEffectWatches();
  Object.assign(causeSerials, { current: serial, latest: Math.max(causeSerials.latest, serial) });
});
addListener(window, "tdscript:observed", reportRevertedEffects);

/** Watches `field` while the last action has pending work. @param {Element} field @param {EffectWatch["check"]} check */
function watchEffect(field, check) {
  const { work } = queryMainWorld();
  const actionId = getLatestAction().id;
  if (!work.some((item) => item.actionId === actionId)) return;
  const checkIfVisible = () => {
    const reason = field.isConnected ? check() : undefined;
    return reason && field.checkVisibility() ? reason : undefined;
  };
  effectWatches.add({ check: checkIfVisible, actionId, serial: causeSerials.latest });
}

/** Attributes the changes since the last call to the current cause. A change by any other cause ends a watch. */
function updateEffectWatches() {
  for (const watch of effectWatches) {
    const reason = watch.check();
    if (!reason || watch.serial === causeSerials.current) watch.reason = reason;
    else if (!watch.reason) effectWatches.delete(watch);
  }
}

/** Ends the watches whose action has no pending work, which could still restore the input. */
function reportRevertedEffects() {
  if (!effectWatches.size) return;
  updateEffectWatches();
  const { work } = queryMainWorld();
  for (const watch of effectWatches) {
    if (work.some((item) => item.actionId === watch.actionId)) continue;
    effectWatches.delete(watch);
    const report = { serial: watch.serial, revert_reason: watch.reason };
    if (watch.reason) Reflect.get(globalThis, "tdscriptReportCause")?.(JSON.stringify(report));
  }
}

/** @param {number} id */
function watchCheckedState(id) {
  const entry = findRenderedEntry(id);
  if (!entry) return;
  const element = getElement(entry);
  const control = /** @type {HTMLInputElement} */ ((element instanceof HTMLLabelElement && element.control) || element);
  const readState = () => `${control.checked} ${control.ariaChecked} ${control.ariaPressed}`;
  const readLabel = () => iterateFlatAncestors(element).find((node) => node.textContent?.trim())?.textContent;
  const [state, label] = [readState(), readLabel()];
  // A list may reuse the element for another row.
  watchEffect(element, () =>
    readState() !== state && readLabel() === label ? "the page restored the checked state" : undefined,
  );
}
