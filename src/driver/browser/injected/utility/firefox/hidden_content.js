// Reads content for which the protocol has no command: declarative closed shadow roots, and loaded images.

/** The built-in elements that can have a shadow root. */
const SHADOW_HOST_NAMES = /-|^(article|aside|blockquote|body|div|footer|h[1-6]|header|main|nav|p|section|span)$/;

/** Lists the elements under `root` that may have a shadow root which no script has seen. @param {ParentNode} root @returns {Element[]} */
function tdscriptListShadowHosts(root) {
  return [...root.querySelectorAll("*")].flatMap((element) => {
    const shadowRoot = getShadowRoot(guardForm(element));
    if (shadowRoot) return tdscriptListShadowHosts(shadowRoot);
    return SHADOW_HOST_NAMES.test(guardForm(element).localName) ? [element] : [];
  });
}

/** Returns the text of a same-origin image, without a request to its server. @param {string} url */
async function readCachedImage(url) {
  return (await fetch(url, { cache: "only-if-cached", mode: "same-origin" })).text();
}

canReadEveryLoadedImage = false;
Object.assign(api, { readCachedImage });
Object.assign(globalThis, { tdscriptListShadowHosts });
