// The files of this directory follow the utility world's other scripts in Firefox. They supply what its protocol lacks.

/** @param {string} documentInfo */
// biome-ignore lint/security/noGlobalEval: the driver evaluates its expressions with it
const announceRealm = (documentInfo) => announceUtilityWorld([documentInfo, eval]);

/** A same-origin document that replaces a frame's initial one keeps the window, and with it these scripts. */
function adoptDocument() {
  for (const root of roots) if (root.getRootNode({ composed: true }) !== document) roots.delete(root);
  observeRoot(document);
  changes.isEverythingStale = true;
  for (const type of WAKING_EVENTS) addListener(document, type, notifyWaiters, true);
  announceRealm("");
  dispatchEvent(new Event("tdscript:adopt-document"));
}

Object.assign(api, { adoptDocument });
announceRealm(
  JSON.stringify({
    url: location.href,
    origin: location.protocol === "file:" ? "file://" : window.origin,
    is_error_page: /^about:(neterror|certerror|httpsonlyerror|blocked)/.test(document.documentURI),
  }),
);
