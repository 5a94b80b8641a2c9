// Reports that the page is opening a tab. Firefox reports the tab only once it is ready, after the action has ended.

/** The tabs that this document has opened with a name. `null` if it has no reference to one. @type {Map<string, Window | null>} */
const namedTabs = pinMethods(new Map());

/** Whether `root` or one of its descendant frames has `name`. @param {Window} root @param {string} name @returns {boolean} */
function hasNamedFrame(root, name) {
  try {
    if (root.name === name || /** @type {any} */ (root)[name]?.window) return true;
  } catch {
    // A cross-origin window exposes only its frames.
  }
  for (let index = 0; index < root.length; index++) if (hasNamedFrame(root[index], name)) return true;
  return false;
}

/** Reports a navigation to `url` if `target` names no existing tab or frame. @param {string} target @param {string} url */
function reportPopup(target, url) {
  const isBlank = target.toLowerCase() === "_blank";
  if (/^(|_self|_parent|_top)$/i.test(target) || !/^(https?:|file:|about:|blob:|$)/.test(url)) return;
  if (!isBlank && ((namedTabs.has(target) && !namedTabs.get(target)?.closed) || hasNamedFrame(top ?? window, target)))
    return;
  if (!isBlank) namedTabs.set(target, null);
  reportToDriver("popup", { url });
}

/** @param {string | null} target */
const resolveTarget = (target) => target ?? document.querySelector("base[target]")?.getAttribute("target") ?? "";

/** @param {Element} link @param {boolean} hasModifier Whether a key is down that opens the link in a new tab. */
function reportLinkPopup(link, hasModifier) {
  if (link.hasAttribute("download")) return;
  const target = hasModifier ? "_blank" : resolveTarget(link.getAttribute("target"));
  reportPopup(target, parseUrl(link.getAttribute("href"))?.href ?? "invalid:");
}

/** A form's fields shadow its properties. */
const readAttribute = unbindMethod(Element.prototype.getAttribute);

/** @param {HTMLFormElement} form @param {HTMLElement | null} [submitter] */
function reportFormPopup(form, submitter) {
  const read = (/** @type {string} */ name) => submitter?.getAttribute(`form${name}`) ?? readAttribute(form, name);
  if (read("method") !== "dialog")
    reportPopup(resolveTarget(read("target")), parseUrl(read("action") ?? "")?.href ?? "");
}

/** @param {unknown} node @returns {node is Element} */
const isLink = (node) => node instanceof Element && /^(a|area)$/.test(node.localName) && node.hasAttribute("href");

addWindowListener("click", (/** @type {MouseEvent} */ event) => {
  const link = event.composedPath().find(isLink);
  const hasCommandKey = navigator.platform.startsWith("Mac") ? event.metaKey : event.ctrlKey;
  const hasModifier = event.isTrusted && (hasCommandKey || event.shiftKey);
  if (link) runAfterListeners(event, () => event.defaultPrevented || reportLinkPopup(link, hasModifier));
});
addWindowListener("submit", (/** @type {SubmitEvent} */ event) => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (event.isTrusted) runAfterListeners(event, () => event.defaultPrevented || reportFormPopup(form, event.submitter));
});
hookMethods(HTMLFormElement.prototype, ["submit"], (_, form) => reportFormPopup(form));
hookMethods(HTMLElement.prototype, ["click"], (_, element) => {
  if (!element.isConnected && isLink(element)) reportLinkPopup(element, false);
});
wrapMethod(window, "open", (native, self, args) => {
  const target = String(args[1] || "_blank");
  reportPopup(target, args[0] ? (parseUrl(args[0])?.href ?? "invalid:") : "");
  const tab = invoke(native, self, args);
  if (namedTabs.has(target)) namedTabs.set(target, tab);
  return tab;
});
