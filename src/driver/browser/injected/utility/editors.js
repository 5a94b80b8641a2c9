// Code editors and rich text editors, each reported as one text field with its label and its whole text.

/**
 * By the class of an editor's element, the selector of the hidden element in it that takes keyboard input.
 * CodeMirror 6 edits in place.
 * @type {Record<string, string | undefined>}
 */
const CODE_EDITOR_INPUTS = {
  "monaco-editor": ".native-edit-context, textarea.inputarea",
  ace_editor: "textarea.ace_text-input",
  CodeMirror: ":scope > div > textarea, .CodeMirror-code[contenteditable]",
  "cm-content": undefined,
};
const CODE_EDITOR_PATTERN = new RegExp(`(?:^|\\s)(${Object.keys(CODE_EDITOR_INPUTS).join("|")})(?:\\s|$)`);

addRequestHandler("frame-label", (frame) => findFieldLabel(frame) || computeName(frame, "frame"));

/** Returns the element that takes the keyboard input of `entry`, if it is a code editor. @param {Entry} entry */
function findCodeEditorInput(entry) {
  const classes = entry.tag === "div" || entry.tag === "pre" ? entry.facts.identifiers?.classes : undefined;
  const className = classes && CODE_EDITOR_PATTERN.exec(classes)?.[1];
  if (!className) return null;
  const [element, selector] = [getElement(entry), CODE_EDITOR_INPUTS[className]];
  return selector ? element.querySelector(selector) : element;
}

/** @param {Entry} entry */
function describeEditor(entry) {
  const input = findCodeEditorInput(entry);
  if (input) describeCodeEditor(entry, input);
  else if (entry.facts.editor === "rich_text") {
    markModified(entry);
    // The label of an editable frame is in the parent document.
    const frame = entry.tag === "body" ? window.frameElement : null;
    const frameLabel = frame && requestData(frame, "frame-label");
    const name = frameLabel || entry.facts.name || findFieldLabel(getElement(entry));
    if (name && name !== entry.facts.name) overrideFacts(entry, { name });
  }
}

/** @param {Entry} entry @param {Element} input */
function describeCodeEditor(entry, input) {
  const { facts } = entry;
  const element = getElement(entry);
  const isInPlace = input === element;
  const isReadOnly = input.matches("[readonly], [aria-readonly=true], [contenteditable=false]");
  const label = facts.name || findFieldLabel(isInPlace ? (element.closest(".cm-editor") ?? element) : element);
  overrideFacts(entry, {
    role: "textbox",
    role_source: facts.role === "textbox" ? facts.role_source : "inferred",
    editor: "code",
    name: label || computeName(input, "textbox"),
    value: requestData(element, "editor-text") ?? (isInPlace ? facts.value : readMonacoLines(element)),
    state:
      facts.state | STATE.editable | (isReadOnly ? STATE.readOnly : 0) | (input === focusedElement ? STATE.focused : 0),
  });
  const hiddenInputs = isInPlace ? [] : [input, ...element.querySelectorAll("textarea[aria-hidden=true]")];
  for (const hiddenEntry of hiddenInputs.map(getRenderedEntry)) {
    if (hiddenEntry && !hiddenEntry.children.length) removeEntry(hiddenEntry);
  }
  // Monaco reuses line elements in any order.
  const lines = getRenderedEntry(element.querySelector(".view-lines"));
  if (!lines) return;
  markModified(lines);
  lines.children = lines.children.toSorted((first, second) => first.box.top - second.box.top);
}

/**
 * Returns the text of a Monaco editor whose API is not a global, or `undefined` unless all its lines are rendered.
 * @param {Element} editor
 */
function readMonacoLines(editor) {
  const queryByTop = (/** @type {string} */ selector) =>
    /** @type {HTMLElement[]} */ ([...editor.querySelectorAll(selector)]).sort(
      (first, second) => first.offsetTop - second.offsetTop,
    );
  const lines = queryByTop(".view-lines > .view-line");
  const [firstLine, lastLine] = [lines[0], lines.at(-1)];
  if (!lastLine) return undefined;
  const top = editor.getBoundingClientRect().top;
  const isScrolled = firstLine.offsetTop >= firstLine.offsetHeight || firstLine.getBoundingClientRect().bottom < top;
  const contentHeight = lastLine.parentElement?.offsetHeight ?? 0;
  const isLastLineRendered =
    lastLine.getBoundingClientRect().bottom + lastLine.offsetHeight / 2 < editor.getBoundingClientRect().bottom ||
    lastLine.offsetTop + 2 * lastLine.offsetHeight > contentHeight;
  if (isScrolled || !isLastLineRendered) return undefined;
  // The continuation of a wrapped line has no line number, and is indented for display.
  const gutterRows = queryByTop(".margin-view-overlays > div");
  const hasLineNumbers = gutterRows.some((row) => row.textContent);
  const texts = lines.map((line, index) => {
    const text = line.textContent.replaceAll("\u00a0", " ");
    if (index === 0) return text;
    return hasLineNumbers && !gutterRows[index]?.textContent ? text.trimStart() : `\n${text}`;
  });
  return texts.join("");
}

/**
 * Replaces the text of the code editor whose focused input is `input`. The text is pasted, because an editor indents
 * typed lines and closes typed brackets.
 * @param {Element} input @param {string} text
 */
function replaceEditorText(input, text) {
  const eventOptions = { bubbles: true, cancelable: true, composed: true };
  const pressKey = (/** @type {KeyboardEventInit} */ key) => {
    for (const type of ["keydown", "keyup"]) input.dispatchEvent(new KeyboardEvent(type, { ...eventOptions, ...key }));
  };
  const isMac = navigator.platform.startsWith("Mac");
  pressKey({ key: "a", code: "KeyA", keyCode: 65, ctrlKey: !isMac, metaKey: isMac });
  if (!text) return pressKey({ key: "Backspace", code: "Backspace", keyCode: 8 });
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", text);
  input.dispatchEvent(new ClipboardEvent("paste", { ...eventOptions, clipboardData }));
}
