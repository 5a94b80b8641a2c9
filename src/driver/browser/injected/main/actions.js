// Action boundaries: where one action ends and the next begins.

const loadAction = action;
let isAwaitingInput = true;

// An earlier action's work stays tracked: a debounced error still counts after a key press.
function beginAction() {
  action = createAction("input", action.inputCount + 1);
  defaultContext = createContext();
  activeScope = undefined;
  isAwaitingInput = false;
  emitEvent("action-started");
  resetSentValues();
}

/** Commands that the utility world sends as `tdscript:<name>` events. @type {Record<string, (event: any) => void>} */
const commands = {
  begin: beginAction,
  resume() {
    action = createAction("script", action.inputCount);
    defaultContext = createContext();
  },
  query({ detail }) {
    horizon = detail ?? horizon;
    reportPendingWork();
  },
  advance({ detail }) {
    pendingWork.get(detail)?.timer?.runEarly();
  },
  observed() {
    isAwaitingInput = true;
  },
  settled() {
    defaultContext = null;
  },
  timeout() {
    action.isOverdue = true;
    pendingWork.forEach(({ context }) => {
      if (context) context.action.isOverdue = true;
    });
  },
};
const commandEntries = Object.entries(commands);

/** @param {Event} event */
const handleInput = (event) => event.isTrusted && isAwaitingInput && beginAction();

function handleLoad() {
  loadAction.startTime = getTime();
}

function addListeners() {
  for (const type of ["pointermove", "pointerdown", "pointerup", "keydown", "beforeinput", "wheel", "drop"]) {
    addNativeListener(window, type, handleInput, { capture: true, passive: true });
  }
  addNativeListener(window, "tdscript:sent-data", handleSentDataRequest, true);
  addNativeListener(window, "tdscript:editor-text", handleEditorTextRequest, true);
  addNativeListener(window, "load", handleLoad);
  addNativeListener(document, "load", handleFrameLoad, true);
  for (const [name, handler] of commandEntries) addNativeListener(window, `tdscript:${name}`, handler);
}

addListeners();
// `document.open()` removes all event listeners.
new MutationObserver(addListeners).observe(document, { childList: true });
