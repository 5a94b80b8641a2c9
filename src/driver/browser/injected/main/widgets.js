// Widget state that only the main world can read, which the utility world requests through events (cross_world.js).

/** @param {EventTarget} element @param {string} name @param {unknown} data */
function respond(element, name, data) {
  dispatchNativeEvent(element, new natives.CustomEvent(`tdscript:${name}-response`, { detail: stringify(data) }));
}

/** Returns the role and the ARIA properties of `internals`, by attribute name. @param {any} internals */
function readInternals(internals) {
  /** @type {Record<string, string>} */
  const attributes = {};
  for (const property in internals) {
    const value = /^(role$|aria)/.test(property) ? internals[property] : null;
    if (typeof value === "string") attributes[property.replace("aria", "aria-").toLowerCase()] = value;
  }
  const labelTexts = internals.ariaLabelledByElements?.map((/** @type {Element} */ label) => label.textContent);
  if (labelTexts?.length) attributes["aria-label"] = labelTexts.join(" ");
  return attributes;
}

hookMethods(HTMLElement.prototype, ["attachInternals"], (internals, element) => {
  const handlers = {
    internals: () => readInternals(internals),
    "validation-message": () => (element.constructor.formAssociated ? internals.validationMessage : ""),
  };
  for (const [name, read] of Object.entries(handlers)) {
    addNativeListener(element, `tdscript:${name}`, () => respond(element, name, read()));
  }
  emitEvent("internals-attached");
});

/** Responds with an editor's whole text, of which the DOM has only the lines in view. @param {Event} event */
function handleEditorTextRequest(event) {
  const element = /** @type {any} */ (event.composedPath()[0]);
  const codeMirrorView = element.cmTile?.root?.view ?? element.cmView?.view;
  const monacoModel = globals.monaco?.editor
    ?.getModels?.()
    .find((/** @type {any} */ model) => String(model.uri) === element.dataset.uri);
  const editor = element.CodeMirror ?? element.env?.editor ?? monacoModel;
  respond(element, "editor-text", codeMirrorView?.state.doc.toString() ?? editor?.getValue() ?? null);
}

// `checkValidity` fires `invalid` like a form submission does, but displays no validation message.
for (const owner of [HTMLFormElement, HTMLInputElement, HTMLSelectElement, HTMLTextAreaElement, ElementInternals]) {
  wrapMethod(owner.prototype, "checkValidity", (native, self, args) => {
    emitEvent("check-validity-start");
    try {
      return invoke(native, self, args);
    } finally {
      emitEvent("check-validity-end");
    }
  });
}
