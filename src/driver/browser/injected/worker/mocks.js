// Makes a service worker leave mocked requests to the network, where they are intercepted, even if it has a
// cached response.

/**
 * Each mock's method, if it has one, and a regular expression for its URLs. The driver replaces them whenever the
 * mocks change.
 * @type {[string | null, string][]}
 */
scope.tdscriptMockedUrls = [];

wrapMethod(scope.FetchEvent?.prototype, "respondWith", (native, event, [response]) => {
  const isMocked = scope.tdscriptMockedUrls.some(
    (/** @type {[string | null, string]} */ [method, source]) =>
      (!method || method === event.request.method) && new RegExp(source).test(event.request.url),
  );
  if (isMocked) Promise.resolve(response).catch(() => {});
  else native.call(event, response);
});
