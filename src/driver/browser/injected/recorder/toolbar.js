// The toolbar, and the highlight of the element under the pointer. The tree omits their host element.

/**
 * The driver owns this state, so that it outlives a document.
 * @typedef {object} ToolbarState
 * @property {boolean} is_recording False in a paused test.
 * @property {boolean} is_hidden
 * @property {boolean} is_at_top
 * @property {string | null} tool The tool that the next click uses instead of the page.
 * @property {number} step_count
 * @property {string} status
 * @property {boolean} is_warning
 */

/** The command, the label and the tooltip of each button. */
const RECORDING_BUTTONS = [
  ["assert_text", "Assert text", "Assert that an element or its text is visible"],
  ["assert_state", "Assert state", "Assert a field's value, or that a control is checked, selected or disabled"],
  ["write_assertion", "Assert\u2026", "Write an assertion, such as: 'Error' is not visible"],
  ["hover", "Hover", "Add a step that hovers over an element"],
  ["pick", "Pick", "Copy an element's locator"],
  ["undo", "Undo", "Remove the last step from the test"],
  ["finish", "Finish", "Save the test"],
];
const PAUSE_BUTTONS = [
  ["pick", "Pick", "Copy an element's locator"],
  ["finish", "Resume", "Continue the test"],
];
const MOVE_BUTTON = ["move", "\u21c5", "Move the toolbar to the top or the bottom"];

/** The approximate height of the tab strip and the address bar. */
const BROWSER_UI_HEIGHT = 90;

const TOOLBAR_STYLE = `
  :host { all: initial !important; display: contents !important; }
  * { box-sizing: border-box; }
  [popover] { position: fixed; margin: 0; border: 0; padding: 0; overflow: visible; }
  #highlight { inset: auto; background: #3b82f633; outline: 2px solid #3b82f6; box-shadow: 0 0 0 3px #fff; pointer-events: none; }
  #toolbar {
    display: flex; flex-direction: column-reverse; margin: 0 auto;
    inset: auto var(--clipped-width) calc(6px + var(--clipped-height)) 0; width: min-content; min-width: min(var(--width), 100% - 12px);
    border: 1px solid #6b7280; border-radius: 8px; background: #1f2430; color: #f3f4f6; box-shadow: 0 2px 10px #0006;
    font: 13px/18px system-ui, sans-serif; direction: ltr; user-select: none;
  }
  #toolbar:not(:popover-open) { display: none; }
  #toolbar.top { top: 6px; bottom: auto; flex-direction: column; }
  #buttons { display: flex; flex-wrap: wrap; align-items: center; justify-content: center; gap: 2px; padding: 4px; }
  #title { margin-right: auto; padding: 0 6px; white-space: nowrap; font-variant-numeric: tabular-nums; }
  #title::before { content: ""; display: inline-block; width: 9px; height: 9px; margin-right: 6px; border-radius: 50%; background: var(--indicator); }
  button { border: 0; border-radius: 5px; padding: 4px 8px; background: none; color: inherit; font: inherit; white-space: nowrap; cursor: pointer; }
  button:hover { background: #ffffff26; }
  button[aria-pressed=true] { background: #2563eb; }
  button[name=finish] { background: #15803d; }
  #status {
    max-height: 62px; overflow: hidden; padding: 4px 10px; border-radius: 7px; background: #12151d; color: #cbd5e1;
    font: 12px/18px ui-monospace, monospace; overflow-wrap: anywhere;
  }
  #status.warning { color: #fcd34d; }`;

const toolbarHost = document.createElement("tdscript-toolbar");
const toolbarRoot = toolbarHost.attachShadow({ mode: "open" });
const highlightBox = createElement("div", { id: "highlight", popover: "manual" });
const titleLabel = createElement("span", { id: "title" });
const buttonRow = createElement("div", { id: "buttons" });
const statusLine = createElement("div", { id: "status", role: "status" });
const toolbarPanel = createElement("div", { id: "toolbar", popover: "manual", role: "toolbar", ariaLabel: "tdscript" });
toolbarPanel.append(buttonRow, statusLine);
toolbarRoot.append(highlightBox, toolbarPanel);

// A Content Security Policy blocks a `<style>` element, but not a constructed sheet.
const toolbarSheet = new CSSStyleSheet();
toolbarSheet.replaceSync(TOOLBAR_STYLE);
toolbarRoot.adoptedStyleSheets.push(toolbarSheet);

/** @param {string} tag @param {object} properties */
function createElement(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

/** Removes the toolbar if `state` is `null`. @param {ToolbarState | null} state */
function renderToolbar(state) {
  if (!state?.tool) highlightElement(null);
  if (!state || state.is_hidden) return toolbarHost.remove();
  const createButton = (/** @type {string[]} */ [name, textContent, title]) =>
    createElement("button", {
      name,
      textContent,
      title,
      tabIndex: -1,
      ariaPressed: name === state.tool ? "true" : null,
    });
  const buttons = [...(state.is_recording ? RECORDING_BUTTONS : PAUSE_BUTTONS), MOVE_BUTTON].map(createButton);
  buttonRow.replaceChildren(titleLabel, ...buttons);
  titleLabel.textContent = state.is_recording
    ? `${state.step_count} step${state.step_count === 1 ? "" : "s"}`
    : "Paused";
  Object.assign(statusLine, { textContent: state.status, className: state.is_warning ? "warning" : "" });
  toolbarPanel.className = state.is_at_top ? "top" : "";
  toolbarPanel.style.setProperty("--width", state.is_recording ? "600px" : "420px");
  toolbarPanel.style.setProperty("--indicator", state.is_recording ? "#ef4444" : "#fbbf24");
  raiseToolbar();
}

/** Attaches the toolbar, and puts it above the page's modal dialogs and popovers. */
function raiseToolbar() {
  if (!(document.documentElement instanceof HTMLElement)) return;
  // Before the parser has created the body, the host would precede it.
  if (!toolbarHost.isConnected && document.body) document.documentElement.append(toolbarHost);
  if (!toolbarHost.isConnected || window !== top) return;
  // The viewport has a fixed size, so a smaller window clips it.
  const clippedHeight = outerHeight && Math.max(0, innerHeight + BROWSER_UI_HEIGHT - outerHeight);
  toolbarPanel.style.setProperty("--clipped-width", `${outerWidth && Math.max(0, innerWidth - outerWidth)}px`);
  toolbarPanel.style.setProperty("--clipped-height", `${clippedHeight}px`);
  toolbarPanel.hidePopover();
  toolbarPanel.showPopover();
}

/** @param {Element | null} element */
function highlightElement(element) {
  if (!toolbarHost.isConnected) return;
  highlightBox.hidePopover();
  if (!element) return;
  const { left, top, width, height } = element.getBoundingClientRect();
  Object.assign(highlightBox.style, { left: `${left}px`, top: `${top}px`, width: `${width}px`, height: `${height}px` });
  highlightBox.showPopover();
  raiseToolbar();
}

/**
 * Returns the command under the pointer, "" elsewhere on the toolbar, and `undefined` outside it. It compares
 * coordinates, because a modal dialog makes the toolbar inert.
 * @param {MouseEvent} event
 */
function findToolbarCommand({ clientX, clientY }) {
  const containsPointer = (/** @type {Element} */ element) => {
    const { left, top, right, bottom } = element.getBoundingClientRect();
    return left <= clientX && clientX < right && top <= clientY && clientY < bottom;
  };
  if (!containsPointer(toolbarPanel)) return undefined;
  return [...buttonRow.querySelectorAll("button")].find(containsPointer)?.name ?? "";
}
