// Tracks `fetch` and `XMLHttpRequest`.

/** A chain of GET requests to one path is a poll after this many. */
const MAX_REPEATED_REQUESTS = 2;

/** @param {unknown} url */
function parseUrl(url) {
  try {
    return new URL(String(url), document.baseURI);
  } catch {
    return undefined;
  }
}

/** Returns the context of a request's callbacks. @param {unknown} method @param {URL | undefined} url @returns {MaybeContext} */
function deriveRequestContext(method, url) {
  const parent = getCurrentContext();
  if (!parent) return null;
  const endpoint = `${method} ${url?.host}${url?.pathname}`;
  let repeatCount = 0;
  for (let link = parent.request; link; link = link.parent) if (link.endpoint === endpoint) repeatCount++;
  // Different operations share a POST endpoint, as in GraphQL, so those are a poll only after a timeout.
  const isPoll = parent.action.isOverdue
    ? repeatCount > 0
    : repeatCount >= MAX_REPEATED_REQUESTS && (method === "GET" || method === "get");
  const context = deriveContext(parent, { taskDepth: 1, isPoll });
  return context && { ...context, request: { url: url?.href ?? "", endpoint, parent: parent.request } };
}

/** @param {string} url @returns {Work} */
const describeRequest = (url) => ({ subject: "the request to", level: "ready", url });

hookMethods(window, ["fetch"], (promise, _, args) => {
  const url = parseUrl(args[0]?.url ?? args[0]);
  const context = deriveRequestContext(args[1]?.method ?? args[0]?.method ?? "GET", url);
  return trackPromise(promise, context, describeRequest(url?.href ?? ""));
});
hookMethods(Response.prototype, ["json", "text", "blob", "arrayBuffer", "bytes", "formData"], (promise, response) => {
  const context = deriveContext(contextsBySource.get(response) ?? getCurrentContext(), {});
  return trackPromise(promise, context, describeRequest(response.url || (context?.request?.url ?? "")));
});

/** @type {WeakMap<XMLHttpRequest, { method: unknown, url: URL | undefined }>} */
const openedRequests = pinMethods(new WeakMap());
wrapMethod(XMLHttpRequest.prototype, "open", (native, self, args) => {
  // Calling `open` again aborts the pending request without an event.
  untrackWork(self);
  openedRequests.set(self, { method: args[0], url: parseUrl(args[1]) });
  return invoke(native, self, args);
});
wrapMethod(XMLHttpRequest.prototype, "send", (native, self, args) => {
  const { method, url } = openedRequests.get(self) ?? {};
  const context = deriveRequestContext(method, url);
  contextsBySource.set(self, context);
  invoke(native, self, args);
  if (self.readyState === self.DONE) return;
  trackWork(self, context, describeRequest(url?.href ?? ""));
  addNativeListener(self, "loadend", () => self.readyState === self.OPENED || untrackWork(self), { once: true });
});
