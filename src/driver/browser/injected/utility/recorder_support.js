// What `injected/recorder` needs from this scope. That script is injected only while a user controls the page.

const recorderHooks = {
  /** Receives each input event before the page's listeners. @type {((event: Event) => void) | undefined} */
  onEvent: undefined,
  /** Whether copy and paste use the system's clipboard instead of the test's. */
  usesSystemClipboard: false,
};

const RECORDED_EVENTS = [...POINTER_EVENTS, "pointerover", "drop", "dragend", "keydown", "beforeinput", "input"];
for (const type of RECORDED_EVENTS) addListener(window, type, (event) => recorderHooks.onEvent?.(event), true);

function listRenderedEntries() {
  return renderedEntries;
}

/** The prelude of the recorder's script destructures this object. */
function getRecorderSupport() {
  return {
    STATE,
    containsFlat,
    enableGeneratedContent,
    getElementAt,
    getFocusedElement,
    getRenderedEntry,
    iterateFlatAncestors,
    listRenderedEntries,
    readFieldText,
    readTree,
    recorderHooks,
    walkTree,
  };
}
