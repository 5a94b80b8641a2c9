// Sends messages to the driver. The files of this directory, except main_world.js, share one scope in the
// utility world.

/**
 * An element, with the whole tree as it was before the page handled the input.
 * @typedef {object} CapturedTarget
 * @property {unknown} tree
 * @property {number} id
 * @property {Point | undefined} offset The pointer's position, relative to the element's box.
 * @property {HoverDependency[]} hovers
 */

/** A walk id that no walk has, for which `readTree` returns every node. */
const UNKNOWN_WALK_ID = -1;
const TREE_PUBLISH_INTERVAL_MS = 150;

let isTreePublishScheduled = false;

/** The binding is synchronous, so the message precedes any navigation that the input causes. @param {object} message */
function sendMessage(message) {
  const json = JSON.stringify(message, (_, value) => (typeof value === "string" ? value.toWellFormed() : value));
  Reflect.get(globalThis, "tdscriptReportRecorderMessage")(json);
}

/** @param {object} action @param {CapturedTarget} [target] */
function sendAction(action, target) {
  const { tree, ...element } = target ?? {};
  sendMessage({ action, tree, target: target && element });
}

/** Returns the entry of `node`, or of its nearest ancestor that is in the tree. @param {Node | null} node */
function findNearestEntry(node) {
  return iterateFlatAncestors(node).map(getRenderedEntry).find(Boolean);
}

/**
 * Reads the tree, and then the entry that `selectEntry` returns.
 * @param {() => Entry | undefined} selectEntry @param {MouseEvent} [event] @returns {CapturedTarget | undefined}
 */
function captureTarget(selectEntry, event) {
  const tree = readTree(UNKNOWN_WALK_ID, false);
  const entry = selectEntry();
  if (!entry) return undefined;
  const offset = event && { x: event.clientX - entry.box.left, y: event.clientY - entry.box.top };
  return { tree, id: entry.id, offset, hovers: listHoverDependencies(entry) };
}

/** A locator must be unique in all frames, so the driver needs each frame's tree before another frame gets input. */
function scheduleTreePublish() {
  if (isTreePublishScheduled) return;
  isTreePublishScheduled = true;
  setTimeout(() => {
    isTreePublishScheduled = false;
    const hasOtherFrames = window !== top || listRenderedEntries().some(({ tag }) => tag === "iframe") || frames.length;
    if (recorderHooks.onEvent && hasOtherFrames) sendMessage({ tree: readTree(UNKNOWN_WALK_ID, false) });
  }, TREE_PUBLISH_INTERVAL_MS);
}
