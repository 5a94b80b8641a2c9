// Records the text that is drawn on each canvas, and follows it through copies, so that the utility world
// (painted_text.js) can tell which canvases may show a secret. Clearing a canvas does not clear its record.

/** A canvas whose record exceeds either limit is unreadable. */
const MAX_CANVAS_CHARS = 1_000_000;
const MAX_CANVAS_SOURCES = 10_000;
/** The length of one glyph, in UTF-16 code units. */
const MAX_GLYPH_LENGTH = 2;
/** A source with this many separately drawn letters may be a glyph atlas, from which any text can be composed. */
const MIN_ATLAS_LETTERS = 8;

/**
 * @typedef {object} CanvasRecord
 * @property {Set<string>} texts
 * @property {string} glyphs The separately drawn glyphs, in order.
 * @property {number} charCount
 * @property {Set<CanvasRecord | string>} sources The canvases that were copied to it, and the URLs of the images.
 * @property {boolean} isUnreadable
 * @property {OffscreenCanvas} [offscreen] The canvas to which control was transferred.
 */

/** By canvas, `ImageBitmap`, `ImageData` or `Blob`. @type {WeakMap<object, CanvasRecord>} */
const canvasRecords = new WeakMap();
/** The records of the `data:` and `blob:` URLs that were exported from a canvas. @type {Map<string, CanvasRecord>} */
const exportedRecords = new Map();

/** @param {object} owner */
function getCanvasRecord(owner) {
  let record = canvasRecords.get(owner);
  if (!record) {
    record = { texts: new Set(), glyphs: "", charCount: 0, sources: new Set(), isUnreadable: false };
    canvasRecords.set(owner, record);
    if (owner instanceof HTMLCanvasElement)
      addNativeListener(owner, "tdscript:canvas-content", respondWithCanvasContent);
  }
  return record;
}

/** @param {Event} event */
function respondWithCanvasContent(event) {
  const canvas = /** @type {EventTarget} */ (event.target);
  if (canvas === event.currentTarget) respond(canvas, "canvas-content", summarizeRecord(getCanvasRecord(canvas)));
}

/** @param {Event} event */
function respondWithExportedImages(event) {
  const entries = [...exportedRecords].map(([key, record]) => [key, summarizeRecord(record)]);
  respond(/** @type {EventTarget} */ (event.target), "exported-images", {
    __proto__: null,
    ...Object.fromEntries(entries),
  });
}

/** Returns the content of `root` and of its direct and indirect sources. @param {CanvasRecord} root */
function summarizeRecord(root) {
  // Without a prototype or an array, `stringify` calls no `toJSON` of the page.
  const summary = { __proto__: null, text: "", urls: "", isUnreadable: false };
  /** @type {Set<CanvasRecord | string>} */
  const sources = new Set([root]);
  for (const source of sources) {
    if (typeof source === "string") {
      summary.urls += `${source}\n`;
      continue;
    }
    // One string may continue another, when the page wraps lines.
    summary.text += `${[...source.texts].join(" ")} ${[...source.texts].join("")} ${source.glyphs} `;
    const isAtlas = source !== root && new Set(source.glyphs.match(/\p{L}/gu)).size >= MIN_ATLAS_LETTERS;
    // An `OffscreenCanvas` that was transferred to a worker has no width.
    summary.isUnreadable ||= source.isUnreadable || isAtlas || source.offscreen?.width === 0;
    for (const indirectSource of source.sources) sources.add(indirectSource);
  }
  return summary;
}

/** @param {object} canvas @param {string} text */
function recordCanvasText(canvas, text) {
  const record = getCanvasRecord(canvas);
  if (record.isUnreadable || record.texts.has(text)) return;
  if (text.length <= MAX_GLYPH_LENGTH) record.glyphs += text;
  else record.texts.add(text);
  record.charCount += text.length;
  record.isUnreadable = record.charCount > MAX_CANVAS_CHARS;
}

/** Records that the pixels of `source` were copied to `target`. @param {object} target @param {any} source */
function recordCopy(target, source) {
  const origin = canvasRecords.get(source) ?? (source instanceof HTMLImageElement ? source.currentSrc : undefined);
  if (origin) {
    const record = getCanvasRecord(target);
    if (record.sources.size < MAX_CANVAS_SOURCES) record.sources.add(origin);
    else record.isUnreadable = true;
  } else if (isFromAnotherRealm(source)) getCanvasRecord(target).isUnreadable = true;
}

/** Whether a worker or another frame drew `source`, which has no record. @param {any} source */
function isFromAnotherRealm(source) {
  return source instanceof ImageBitmap || (source?.nodeName === "CANVAS" && !(source instanceof HTMLCanvasElement));
}

/** @param {string} url @param {object} source */
function recordExport(url, source) {
  const record = canvasRecords.get(source);
  if (!record) return;
  // The key is also computed in painted_text.js. It is short, because a `data:` URL can have megabytes.
  exportedRecords.set(`${url.length}${url.slice(-64)}`, record);
  addNativeListener(document, "tdscript:exported-images", respondWithExportedImages, true);
}

/** @param {object} copy @param {unknown} source */
function recordBitmap(copy, source) {
  getCanvasRecord(copy);
  recordCopy(copy, source);
}

/** The prototypes of the WebGL contexts that are hooked. They are large, so they are not loaded in advance. */
const hookedWebGlPrototypes = new WeakSet();

/** @param {any} context @param {object} canvas @param {any[]} args */
function hookContext(context, canvas, [type]) {
  if (type === "webgpu" && context) getCanvasRecord(canvas).isUnreadable = true;
  if (!context?.texImage2D) return;
  const prototype = Object.getPrototypeOf(context);
  if (hookedWebGlPrototypes.has(prototype)) return;
  hookedWebGlPrototypes.add(prototype);
  hookMethods(prototype, ["texImage2D", "texSubImage2D", "texImage3D", "texSubImage3D"], (_, self, args) =>
    recordCopy(self.canvas, args.at(-1)),
  );
}

for (const { prototype } of [CanvasRenderingContext2D, OffscreenCanvasRenderingContext2D]) {
  hookMethods(prototype, ["fillText", "strokeText"], (_, self, args) => recordCanvasText(self.canvas, `${args[0]}`));
  hookMethods(prototype, ["drawImage", "createPattern", "putImageData"], (_, self, args) =>
    recordCopy(self.canvas, args[0]),
  );
  hookMethods(prototype, ["getImageData"], (imageData, self) => recordCopy(imageData, self.canvas));
}
for (const { prototype } of [HTMLCanvasElement, OffscreenCanvas]) hookMethods(prototype, ["getContext"], hookContext);
hookMethods(ImageBitmapRenderingContext.prototype, ["transferFromImageBitmap"], (_, self, [bitmap]) =>
  recordCopy(self.canvas, bitmap),
);
hookMethods(OffscreenCanvas.prototype, ["transferToImageBitmap"], (bitmap, self) => recordBitmap(bitmap, self));
hookMethods(HTMLCanvasElement.prototype, ["transferControlToOffscreen"], (offscreen, self) => {
  canvasRecords.set(offscreen, Object.assign(getCanvasRecord(self), { offscreen }));
});
hookMethods(HTMLCanvasElement.prototype, ["toDataURL"], (url, self) => recordExport(url, self));
hookMethods(URL, ["createObjectURL"], (url, _, [blob]) => recordExport(url, blob));
wrapMethod(HTMLCanvasElement.prototype, "toBlob", (native, self, [callback, ...options]) => {
  const recordBlob = (/** @type {Blob | null} */ blob) => {
    if (blob) recordCopy(blob, self);
    callback(blob);
  };
  return invoke(native, self, [typeof callback === "function" ? recordBlob : callback, ...options]);
});
for (const [owner, name] of /** @type {const} */ ([
  [window, "createImageBitmap"],
  [OffscreenCanvas.prototype, "convertToBlob"],
])) {
  wrapMethod(owner, name, (native, self, args) =>
    chainPromise(invoke(native, self, args), (/** @type {object} */ copy) => {
      recordBitmap(copy, name === "convertToBlob" ? self : args[0]);
      return copy;
    }),
  );
}
