// Synchronous requests to another world or another frame, through events on a shared element.

/**
 * Returns the response to the request `name` about `element`, or `undefined` if nothing responds.
 * @param {Element} element @param {string} name @returns {any}
 */
function requestData(element, name) {
  let response;
  const storeResponse = (/** @type {Event} */ event) => {
    response = JSON.parse(/** @type {CustomEvent<string>} */ (event).detail);
  };
  element.addEventListener(`tdscript:${name}-response`, storeResponse);
  element.dispatchEvent(new Event(`tdscript:${name}`, { composed: true }));
  element.removeEventListener(`tdscript:${name}-response`, storeResponse);
  return response;
}

/** Responds to each request `name` in this document. @param {string} name @param {(element: Element) => unknown} read */
function addRequestHandler(name, read) {
  const respond = (/** @type {Event} */ event) => {
    const element = /** @type {Element} */ (event.composedPath()[0]);
    element.dispatchEvent(new CustomEvent(`tdscript:${name}-response`, { detail: JSON.stringify(read(element)) }));
  };
  addListener(window, `tdscript:${name}`, respond, true);
}
