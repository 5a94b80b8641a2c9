// Routes the user's input to the toolbar, to its active tool, or to the page while recording it.

/** The pointer must rest this long before the driver describes its element. */
const PREVIEW_DELAY_MS = 80;

/** `null` while no user controls the page. @type {ToolbarState | null} */
let toolbarState = null;
/** Whether the current press belongs to the toolbar or a tool, so that the page gets none of its events. */
let isPressConsumed = false;
let previewTimer = 0;
let isUserNavigation = false;

/** @type {Record<string, ((event: any) => void) | undefined>} */
const RECORDING_HANDLERS = {
  pointerdown: handlePointerDown,
  pointerup: handlePointerUp,
  dblclick: () => sendAction({ type: "double_click" }),
  drop: handleDrop,
  dragend: handleDragEnd,
  keydown: handleKeyDown,
  beforeinput: () => activateField(getFocusedElement())?.entry.facts.editor && scheduleEditorRead(),
  input: handleInputEvent,
};

/** @param {Event} event */
function routeEvent(event) {
  if (!event.isTrusted || !toolbarState || toolbarState.is_hidden) return;
  const { tool, is_recording } = toolbarState;
  if (event.type === "pointerover") return handlePointerOver(/** @type {PointerEvent} */ (event), tool);
  if (event.type === "pointerdown") isPressConsumed = handleToolPress(/** @type {PointerEvent} */ (event), tool);
  if (event.type === "keydown") isPressConsumed = false;
  const cancelsTool = tool && event instanceof KeyboardEvent && event.key === "Escape";
  if (cancelsTool) sendAction({ type: "command", command: tool });
  if (cancelsTool || (isPressConsumed && event instanceof MouseEvent && event.type !== "drop")) {
    event.preventDefault();
    event.stopImmediatePropagation();
    return;
  }
  if (is_recording) RECORDING_HANDLERS[event.type]?.(event);
  recordOtherCause(event);
}

/** Returns whether the press belongs to the toolbar or to `tool`. @param {PointerEvent} event @param {string | null} tool */
function handleToolPress(event, tool) {
  const command = findToolbarCommand(event);
  if (command === undefined && !tool) return false;
  flushPendingKey();
  deactivateField();
  clearTimeout(previewTimer);
  if (command === "write_assertion") setTimeout(promptForAssertion);
  else if (command) sendAction({ type: "command", command });
  else if (command === undefined) sendAction({ type: "use_tool" }, captureToolTarget(event));
  return true;
}

/** @param {PointerEvent} event */
function captureToolTarget(event) {
  const findEntry = () =>
    toolbarState?.tool === "assert_text" ? findTextEntry(event) : findClickedEntry(getEventElement(event));
  return captureTarget(findEntry, event);
}

/** Returns the entry under the pointer, looking through transparent containers. @param {PointerEvent} event */
function findTextEntry(event) {
  const stack = [getEventElement(event), ...document.elementsFromPoint(event.clientX, event.clientY)].map(
    findNearestEntry,
  );
  const isPainted = (/** @type {Entry | undefined} */ entry) =>
    entry &&
    (!entry.children.length ||
      entry.facts.state & STATE.hasBorderOrBackground ||
      entry.children.some(({ tag }) => !tag));
  const painted = stack.find(isPainted);
  return painted && !containsFlat(painted.node, stack[0]?.node ?? null) ? painted : stack[0];
}

/** @param {PointerEvent} event @param {string | null} tool */
function handlePointerOver(event, tool) {
  const element = findToolbarCommand(event) === undefined ? getEventElement(event) : null;
  clearTimeout(previewTimer);
  if (tool) highlightElement(element?.matches("iframe") ? null : element);
  if (!element) return;
  beginHover(element, event);
  if (tool)
    previewTimer = setTimeout(() => sendAction({ type: "preview_tool" }, captureToolTarget(event)), PREVIEW_DELAY_MS);
}

/** A native prompt takes neither the page's focus nor its key events, and works above a modal dialog. */
function promptForAssertion() {
  sendMessage({ signal: "toolbar_prompt" });
  const text = prompt("Assertion, such as: 'Error' is not visible")?.trim();
  if (!text) return;
  sendAction(
    { type: "assert", text },
    captureTarget(() => listRenderedEntries()[0]),
  );
}

/** @param {MutationRecord[]} mutations */
function handleMutations(mutations) {
  if (!toolbarState || toolbarState.is_hidden) return;
  mutations.forEach(recordTypeChange);
  recordHoverReaction();
  scheduleTreePublish();
  if (!toolbarHost.isConnected || mutations.some(({ attributeName }) => attributeName === "open")) raiseToolbar();
}

/** Tells the driver which navigations come from the browser's own controls. */
function observeNavigation() {
  /** @type {EventTarget | undefined} */
  const navigation = Reflect.get(window, "navigation");
  navigation?.addEventListener("navigate", (event) => {
    isUserNavigation = Reflect.get(event, "userInitiated") && !Reflect.get(event, "sourceElement");
    if (toolbarState && !isUserNavigation) sendMessage({ signal: "page_navigation" });
  });
  navigation?.addEventListener("currententrychange", () => {
    if (toolbarState) sendMessage({ signal: isUserNavigation ? "user_entry_change" : "page_entry_change" });
    isUserNavigation = false;
  });
  addEventListener("tdscript:window-close", () => toolbarState && sendMessage({ signal: "window_close" }));
}

/** @param {ToolbarState | null} state */
function setToolbarState(state) {
  const isStarting = state && !toolbarState;
  toolbarState = state;
  recorderHooks.onEvent = state ? routeEvent : undefined;
  recorderHooks.usesSystemClipboard = Boolean(state && !state.is_hidden);
  renderToolbar(state);
  scheduleTreePublish();
  if (isStarting && window === top) sendMessage({ signal: "document_ready" });
}

enableGeneratedContent();
if (window === top) observeNavigation();
const observerOptions = { subtree: true, childList: true, characterData: true, attributeOldValue: true };
new MutationObserver(handleMutations).observe(document, observerOptions);
new PerformanceObserver(recordOtherCause).observe({ type: "resource" });
addEventListener("keyup", flushPendingKey, true);
addEventListener("load", recordOtherCause);
for (const type of ["load", "transitionend", "animationend"]) addEventListener(type, scheduleTreePublish, true);
addEventListener("tdscript:detached-file-input", (event) => {
  /** @type {FocusEvent} */ (event).relatedTarget?.addEventListener("input", routeEvent, true);
});
addEventListener("pointerout", (event) => event.relatedTarget || highlightElement(null), true);

Object.assign(globalThis, {
  tdscriptRecorder: {
    /** The pages of the browser itself, such as that of a new tab, are not part of a test. @param {ToolbarState | null} state */
    setState: (state) => setToolbarState(/^(chrome|edge|devtools)/.test(location.protocol) ? null : state),
    /** @param {string} text */
    copyText: (text) => navigator.clipboard?.writeText(text).catch(() => undefined),
  },
});
