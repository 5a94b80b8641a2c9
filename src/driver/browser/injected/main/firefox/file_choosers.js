// Firefox dismisses a file chooser before the driver sets its files. The page must not see that as a cancellation.

/** @param {Event} event */
function suppressCancellation(event) {
  const [target] = event.composedPath();
  if (event.isTrusted && target instanceof HTMLInputElement) event.stopImmediatePropagation();
}

addWindowListener("cancel", suppressCancellation);

// The events of a detached input do not reach the window.
for (const [owner, name] of /** @type {const} */ ([
  [HTMLElement.prototype, "click"],
  [HTMLInputElement.prototype, "showPicker"],
])) {
  hookMethods(owner, [name], (_, element) => {
    if (element.type === "file") addNativeListener(element, "cancel", suppressCancellation, true);
  });
}
