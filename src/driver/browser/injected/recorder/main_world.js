// Runs in the page's world, and reports the two calls that the utility world cannot observe through events.

const nativeClose = window.close;
window.close = () => {
  dispatchEvent(new Event("tdscript:window-close"));
  nativeClose.call(window);
};

// The events of a file input that is not in the document do not reach the window.
for (const name of ["click", "showPicker"]) {
  const nativeMethod = Reflect.get(HTMLInputElement.prototype, name);
  /** @this {HTMLInputElement} */
  function reportDetachedInput() {
    if (this.type === "file" && !this.isConnected)
      dispatchEvent(new FocusEvent("tdscript:detached-file-input", { relatedTarget: this }));
    return nativeMethod.call(this);
  }
  Reflect.set(HTMLInputElement.prototype, name, reportDetachedInput);
}
