// Measures where the document paints each text, in every frame that is rendered during a screenshot. The driver
// searches the result for secrets, so that no secret is sent to the page.

/** Text this near to the viewport is reported, because it may be the rest of a secret that is partly in view. */
const VIEWPORT_MARGIN = 200;
/** The maximum distance of a validation message's bubble from its field. */
const MAX_BUBBLE_DISTANCE = 160;
/** Keyframe keys whose animation does not move text. */
const STATIONARY_KEYFRAME_KEYS = /^(offset|computedOffset|easing|composite|opacity)$|^background|[cC]olor$|Shadow$/;
const RASTER_IMAGE_URL = /^data:image\/(?!svg)|^(?!data:)[^?#]*\.(a?png|jpe?g|gif|webp|avif|ico|bmp)($|[?#])/i;

/**
 * The fields match `PaintedItem` in Rust.
 * @typedef {object} PaintedItem
 * @property {{ x: number, y: number, width: number, height: number }[]} boxes
 * @property {string} [text]
 * @property {string} [image_url] An image that may be an SVG document. Reading it clears `is_unreadable`.
 * @property {boolean} [is_unreadable]
 * @property {boolean} [is_moving] Whether the compositor may paint it elsewhere than in `boxes`.
 * @property {{ id: number, origin: { x: number, y: number } | null }} [frame] `origin` is null if it is transformed.
 */
/** @typedef {{ text: string, urls: string, isUnreadable: boolean }} CanvasContent `urls` has one URL per line. */
/** @typedef {{ clip: Box, isMoving: boolean }} PaintContext */
/** @typedef {Omit<PaintedItem, "boxes">} PaintedContent */

/** Whether the driver can read the content of any image that the document has loaded. */
let canReadEveryLoadedImage = true;

/** @type {(() => PaintedItem[][]) | undefined} */
let stopPaintSampling;

/** Samples the painted text now and in each frame in which it may have changed, until `stopPaintSampling`. */
function startPaintSampling() {
  stopPaintSampling?.();
  /** @type {Map<string, PaintedItem[]>} */
  const samples = new Map();
  /** @type {Set<EventTarget | null>} */
  const scrolledNodes = new Set();
  const recordScroll = (/** @type {Event} */ { target }) =>
    scrolledNodes.add(target === document ? document.documentElement : target);
  // A field's value changes without a mutation.
  const getRevision = () => [changes.count, ...queryAllRoots("input, textarea, select").map(getFieldValue)].join();
  let sampledRevision = "";
  const takeSample = () => {
    sampledRevision = getRevision();
    const items = readPaintedItems(scrolledNodes);
    samples.set(JSON.stringify(items), items);
  };
  // A resize observer runs after the page's animation frame callbacks, immediately before the paint.
  const paintObserver = new ResizeObserver(() => {
    if (getRevision() !== sampledRevision || listRunningEffects().length) takeSample();
  });
  let frameRequestId = 0;
  const observeNextPaint = () => {
    paintObserver.disconnect();
    if (document.documentElement) paintObserver.observe(document.documentElement);
    frameRequestId = requestAnimationFrame(observeNextPaint);
  };
  const listeners = new AbortController();
  for (const root of roots) root.addEventListener("scroll", recordScroll, { capture: true, signal: listeners.signal });
  takeSample();
  observeNextPaint();
  stopPaintSampling = () => {
    stopPaintSampling = undefined;
    cancelAnimationFrame(frameRequestId);
    paintObserver.disconnect();
    listeners.abort();
    takeSample();
    return [...samples.values()];
  };
}

/** Returns the effects of the animations that advance with time, which excludes the frozen ones. */
function listRunningEffects() {
  const isRunning = (/** @type {Animation} */ { playState, playbackRate, timeline }) =>
    playState === "running" && playbackRate !== 0 && timeline === document.timeline;
  const animations = [...roots].flatMap((root) => root.getAnimations()).filter(isRunning);
  return animations.map(({ effect }) => effect).filter((effect) => effect instanceof KeyframeEffect);
}

/** Returns the items near the viewport, in document order. @param {Set<unknown>} scrolledNodes */
function readPaintedItems(scrolledNodes) {
  /** @type {PaintedItem[]} */
  const items = [];
  const root = document.documentElement;
  if (!root) return items;
  const viewport = { left: 0, top: 0, right: innerWidth, bottom: innerHeight };
  const nearViewport = inflateBox(viewport, VIEWPORT_MARGIN, VIEWPORT_MARGIN);
  const effects = listRunningEffects();
  const movesText = (/** @type {KeyframeEffect} */ effect) =>
    effect.getKeyframes().some((keyframe) => Object.keys(keyframe).some((key) => !STATIONARY_KEYFRAME_KEYS.test(key)));
  const movingNodes = scrolledNodes.union(new Set(effects.filter(movesText).map(({ target }) => target)));
  // An animation may be fading a transparent element in.
  const visibilityOptions = { visibilityProperty: true, opacityProperty: !effects.length };
  const findExportedCanvas = readExportedCanvases();
  const range = document.createRange();

  /** @param {PaintedContent} content @param {Box[]} boxes @param {PaintContext} context */
  function addItem(content, boxes, { clip, isMoving }) {
    if (!boxes.some((box) => isMoving || overlaps(box, nearViewport))) return;
    const visibleBoxes = boxes
      .map((box) => intersectBoxes(intersectBoxes(box, clip), viewport))
      .map(({ left, top, right, bottom }) => ({ x: left, y: top, width: right - left, height: bottom - top }))
      .filter(({ width, height }) => width > 0 && height > 0);
    items.push({ ...content, boxes: visibleBoxes, is_moving: isMoving || undefined });
  }

  /** @param {Element} element @param {PaintContext} outer */
  function visitPaintedElement(element, outer) {
    const style = getStyle(element);
    const hasBox = style.display !== "contents";
    if (hasBox && !element.checkVisibility()) return;
    const isOutOfFlow = style.position === "absolute" || style.position === "fixed";
    const isMoving = outer.isMoving || movingNodes.has(unwrapForm(element));
    const context = { clip: isOutOfFlow ? viewport : outer.clip, isMoving };
    const isVisible = hasBox ? element.checkVisibility(visibilityOptions) : style.visibility === "visible";
    const box = hasBox ? element.getBoundingClientRect() : getTextBox(element);
    const inner = clipsContent(element, style) ? { isMoving, clip: intersectBoxes(context.clip, box) } : context;
    const isNear = isMoving || overlaps(inflateBox(box, 1, 1), nearViewport);
    if (isVisible && (isNear || element === root || element === document.body)) {
      const contents = [
        ...readOwnContents(element, box),
        ...readImageContents(listImageUrls(element)),
        ...readCssImages(style),
      ];
      // The background of the root or the body covers the viewport.
      const isPage = element === root || element === document.body;
      for (const content of contents) addItem(content, [isPage ? viewport : box], context);
    }
    if (isNear) visitPseudoElement(element, "::before", box, inner);
    for (const child of ATOMIC_TAGS.has(element.localName) ? [] : getFlatChildren(element)) {
      if (child instanceof Element) visitPaintedElement(child, inner);
      else if (isVisible && child instanceof Text) {
        range.selectNodeContents(child);
        addItem({ text: child.data }, [...range.getClientRects()], inner);
      }
    }
    if (isNear) visitPseudoElement(element, "::after", box, inner);
  }

  /** @param {Element} element @param {string} pseudo @param {Box} box @param {PaintContext} context */
  function visitPseudoElement(element, pseudo, box, context) {
    const style = getStyle(element, pseudo);
    if (style.content === "none" || style.display === "none" || style.visibility !== "visible") return;
    if (style.opacity === "0" && visibilityOptions.opacityProperty) return;
    // A script cannot measure a pseudo-element, so this is an upper bound.
    const isPositioned = style.position !== "static";
    const fontSize = Number.parseFloat(style.fontSize);
    const overflowX = Math.max(element.scrollWidth - element.clientWidth, 0);
    const overflowY = Math.max(element.scrollHeight - element.clientHeight, 0);
    const bounds = isPositioned
      ? inflateBox(box, style.content.length * fontSize, (Number.parseFloat(style.height) || 0) + 2 * fontSize)
      : inflateBox(box, overflowX, overflowY);
    const strings = style.content.replace(/url\("(?:[^"\\]|\\.)*"\)/g, "").match(/"(?:[^"\\]|\\.)*"/g) ?? [];
    const text = strings.map((string) => string.slice(1, -1)).join("");
    for (const content of [...(text ? [{ text }] : []), ...readCssImages(style)]) {
      addItem(content, [bounds], isPositioned ? { ...context, clip: viewport } : context);
    }
  }

  /** Returns what `element` paints in its box, apart from child nodes and images. @param {Element} element @param {DOMRect} box @returns {PaintedContent[]} */
  function readOwnContents(element, box) {
    if (element instanceof HTMLCanvasElement) return readCanvasContents(requestData(element, "canvas-content"));
    if (element.matches("iframe, frame, object, embed")) return [{ frame: describePaintedFrame(element, box) }];
    if (element instanceof HTMLVideoElement) return [{ is_unreadable: element.srcObject !== null }];
    return listOwnTexts(element).flatMap((text) => (text ? { text } : []));
  }

  /** @param {CanvasContent | undefined} canvas @param {Set<string>} [visitedUrls] @returns {PaintedContent[]} */
  function readCanvasContents(canvas, visitedUrls) {
    if (!canvas) return [];
    return [
      { text: canvas.text, is_unreadable: canvas.isUnreadable },
      ...readImageContents(canvas.urls.split("\n"), visitedUrls),
    ];
  }

  /** A canvas may draw its own export, so `visitedUrls` ends the recursion. @param {string[]} urls @returns {PaintedContent[]} */
  function readImageContents(urls, visitedUrls = new Set()) {
    return urls.flatMap((url) => {
      if (!url || visitedUrls.has(url)) return [];
      visitedUrls.add(url);
      const canvas = findExportedCanvas(url);
      if (canvas) return readCanvasContents(canvas, visitedUrls);
      return RASTER_IMAGE_URL.test(url) ? [] : [{ image_url: url, is_unreadable: true }];
    });
  }

  /** The browser retains a CSS image while it is displayed, so one that cannot be read has not loaded. @param {CSSStyleDeclaration} style */
  function readCssImages(style) {
    const contents = readImageContents(listCssUrls(style));
    if (!canReadEveryLoadedImage) return contents;
    return contents.map((content) => (content.image_url ? { ...content, is_unreadable: false } : content));
  }

  const pageContext = { clip: viewport, isMoving: false };
  visitPaintedElement(root, pageContext);
  for (const { text, box } of listNativePopups(viewport)) addItem({ text }, [box], pageContext);
  return items;
}

/** Returns a function that finds the canvas from which the page exported a `data:` or `blob:` URL. */
function readExportedCanvases() {
  /** @type {Record<string, CanvasContent | undefined>} */
  const canvases = (document.documentElement && requestData(document.documentElement, "exported-images")) ?? {};
  return (/** @type {string} */ url) => canvases[`${url.length}${url.slice(-64)}`];
}

/** Returns the texts that `element` paints without a text node. @param {Element} element */
function listOwnTexts(element) {
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) {
    const isButton = ["button", "reset", "submit"].includes(element.type);
    return [isButton ? element.value : getFieldValue(element), element.value ? "" : element.placeholder];
  }
  if (element instanceof HTMLSelectElement) return isListBox(element) ? [] : [getFieldValue(element)];
  if (element instanceof HTMLOptionElement || element instanceof HTMLOptGroupElement) return [element.label];
  if (element instanceof HTMLImageElement) return element.naturalWidth ? [] : [element.alt];
  if (element instanceof SVGUseElement) {
    const scope = /** @type {Document | ShadowRoot} */ (element.getRootNode());
    return [scope.getElementById(element.href.baseVal.slice(1))?.textContent];
  }
  return [];
}

/** @param {Element} element */
function listImageUrls(element) {
  const urls = [];
  if (element instanceof HTMLImageElement && element.naturalWidth) urls.push(element.currentSrc);
  if (element instanceof HTMLInputElement && element.type === "image") urls.push(element.src);
  if (element instanceof SVGImageElement) urls.push(URL.parse(element.href.baseVal, element.baseURI)?.href ?? "");
  return urls;
}

/** @param {CSSStyleDeclaration} style */
function listCssUrls({ backgroundImage, content, maskImage }) {
  const matches = `${backgroundImage}${content}${maskImage}`.matchAll(/url\("((?:[^"\\]|\\.)*)"\)/g);
  return [...matches].map(([, url]) => url.replace(/\\(["\\])/g, "$1"));
}

/** Returns the text that the browser displays outside the DOM, with an upper bound of its box. @param {Box} viewport */
function listNativePopups(viewport) {
  const popups = queryAllRoots("select:open").map((select) => ({ text: select.textContent ?? "", box: viewport }));
  if (validationMessageEntry) {
    const field = getElement(validationMessageEntry);
    const box = inflateBox(field.getBoundingClientRect(), viewport.right, MAX_BUBBLE_DISTANCE);
    popups.push({ text: getValidationMessage(field), box });
  }
  return popups;
}

/** @param {Element} frame @param {DOMRect} box */
function describePaintedFrame(frame, box) {
  const { offsetWidth, offsetHeight } = /** @type {HTMLElement} */ (frame);
  const isTransformed = Math.abs(box.width - offsetWidth) > 1 || Math.abs(box.height - offsetHeight) > 1;
  const { x, y } = getFrameInset(frame);
  return { id: getOrCreateEntry(frame).id, origin: isTransformed ? null : { x: box.x + x, y: box.y + y } };
}

/** Whether `element` certainly clips its in-flow content to its box. @param {Element} element @param {CSSStyleDeclaration} style */
function clipsContent(element, { overflowX, display }) {
  const isPage = element === document.documentElement || element === document.body;
  const isContainer = /^((inline-)?(block|flex|grid)|flow-root|list-item|table-cell)$/;
  return (
    /^(hidden|auto|scroll)$/.test(overflowX) && element instanceof HTMLElement && !isPage && isContainer.test(display)
  );
}

/** @param {Box} box @param {number} marginX @param {number} marginY @returns {Box} */
function inflateBox({ left, top, right, bottom }, marginX, marginY) {
  return { left: left - marginX, top: top - marginY, right: right + marginX, bottom: bottom + marginY };
}
