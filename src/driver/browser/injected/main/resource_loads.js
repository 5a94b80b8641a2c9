// Tracks the images, scripts and style sheets that a script creates, and the `load` handlers of frames.

/** An image is `complete` slightly before its event. One that fires no event is finished after this time. */
const IMAGE_EVENT_TIMEOUT_MS = 100;

/** @param {HTMLImageElement} image @returns {Work} */
function describeImageLoad(image) {
  /** @type {number | undefined} */
  let completionTime;
  const isActive = () => {
    if (!image.complete) return image.loading !== "lazy" && image.ownerDocument === document;
    completionTime ??= getTime();
    return getTime() - completionTime < IMAGE_EVENT_TIMEOUT_MS;
  };
  return { subject: "the image", level: "idle", url: image.src, isActive };
}

// A script or a link that is already in the document may fire no further event.

/** @param {HTMLScriptElement} script @returns {Work | undefined} */
function describeScriptLoad(script) {
  if (script.isConnected) return undefined;
  const isActive = () => script.isConnected && !script.noModule && /^$|javascript|^module$/.test(script.type);
  const level = parseUrl(script.src)?.origin === location.origin ? "ready" : "idle";
  return { subject: "the script", level, url: script.src, isActive };
}

/** @param {HTMLLinkElement} link @returns {Work | undefined} */
function describeStyleSheetLoad(link) {
  if (link.isConnected) return undefined;
  const isActive = () => link.isConnected && link.rel === "stylesheet" && !link.disabled;
  return { subject: "the style sheet", level: "idle", url: link.href, isActive };
}

/** @param {any} prototype @param {string} attribute @param {(element: any) => Work | undefined} describeLoad */
function hookUrlAttribute(prototype, attribute, describeLoad) {
  const trackLoad = (/** @type {Element} */ element) => {
    const context = deriveTaskContext();
    const work = context && describeLoad(element);
    if (work?.url) trackUntilEvent(element, ["load", "error"], context, work);
  };
  const descriptor = /** @type {PropertyDescriptor} */ (Object.getOwnPropertyDescriptor(prototype, attribute));
  hookMethods(descriptor, ["set"], (_, element) => trackLoad(element));
  Object.defineProperty(prototype, attribute, descriptor);
  // Overridden for these elements only, because frameworks call it for every attribute that they render.
  const sharedPrototype = Element.prototype;
  prototype.setAttribute = createProxy(sharedPrototype.setAttribute, {
    apply(_, element, args) {
      invoke(sharedPrototype.setAttribute, element, args);
      if (args[0] === attribute) trackLoad(element);
    },
  });
}

hookUrlAttribute(HTMLImageElement.prototype, "src", describeImageLoad);
hookUrlAttribute(HTMLScriptElement.prototype, "src", describeScriptLoad);
hookUrlAttribute(HTMLLinkElement.prototype, "href", describeStyleSheetLoad);

/** A frame that loads within the horizon of the last action belongs to it. @param {Event} event */
function handleFrameLoad({ target }) {
  if (!(target instanceof Element) || target.localName !== "iframe" || action.type === "load") return;
  const context = getCurrentContext() ?? deriveContext({ ...createContext(), cause: causeCount }, { isPoll: true });
  if (context) enterEventContext(target, context);
}
