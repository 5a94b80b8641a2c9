// Reads the bodies of responses that the page ignores, when a test asks for one. The browser neither finishes such a
// request nor reports its body until something reads it.

const MAX_RECENT_RESPONSES = 64;
const responseNatives = {
  WeakRef,
  clone: unbindMethod(Response.prototype.clone),
  readBytes: unbindMethod(Response.prototype.arrayBuffer),
};

/** A ring buffer. @type {(WeakRef<Response> | undefined)[]} */
const recentResponses = [];
let responseCount = 0;

/** @param {Response} response */
function rememberResponse(response) {
  recentResponses[responseCount++ % MAX_RECENT_RESPONSES] = new responseNatives.WeakRef(response);
  return response;
}

addNativeListener(window, "tdscript:read-responses", (/** @type {CustomEvent<string>} */ { detail: url }) => {
  for (let index = 0; index < recentResponses.length; index++) {
    const response = recentResponses[index]?.deref();
    if (response?.url !== url || response.bodyUsed || response.body?.locked) continue;
    recentResponses[index] = undefined;
    chainPromise(responseNatives.readBytes(responseNatives.clone(response)), undefined, () => {});
  }
});
