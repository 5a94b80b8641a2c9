// Digests of the pixels of canvases, images and videos. The cache compares them for elements outside
// the viewport, which no screenshot covers.

const UNREADABLE_PIXELS = "unreadable";
/** Larger sources are scaled down to this width and height. */
const MAX_DIGEST_SIDE = { image: 256, canvas: 2048 };

/** @type {WeakMap<Element, { url: string, digest: string }>} */
const imageDigests = new WeakMap();

/** Returns "" for an element that shows no bitmap. @param {Element} element @param {CSSStyleDeclaration} style */
function readPixelDigest(element, style) {
  if (element instanceof HTMLVideoElement) return UNREADABLE_PIXELS;
  if (element instanceof HTMLCanvasElement) {
    return hashPixels(element, element.width, element.height, MAX_DIGEST_SIDE.canvas);
  }
  const isImage = element instanceof HTMLImageElement;
  const url = isImage ? element.currentSrc : /url\("(.*?)"\)/.exec(style.backgroundImage)?.[1];
  // A `data:` URL is its own digest.
  if (!url || url.startsWith("data:")) return "";
  const known = imageDigests.get(element);
  if (known?.url === url) return known.digest;
  // An image that the document has already loaded is available synchronously, with no request.
  const image = isImage ? element : Object.assign(new Image(), { src: url });
  if (!image.complete) return isImage ? "" : UNREADABLE_PIXELS;
  const digest = hashPixels(image, image.naturalWidth, image.naturalHeight, MAX_DIGEST_SIDE.image);
  imageDigests.set(element, { url, digest });
  return digest;
}

/** @param {CanvasImageSource} source @param {number} width @param {number} height @param {number} maxSide */
function hashPixels(source, width, height, maxSide) {
  if (!width || !height) return "empty";
  const canvas = new OffscreenCanvas(Math.min(width, maxSide), Math.min(height, maxSide));
  const context = /** @type {OffscreenCanvasRenderingContext2D} */ (
    canvas.getContext("2d", { willReadFrequently: true })
  );
  context.imageSmoothingQuality = "high";
  try {
    context.drawImage(source, 0, 0, canvas.width, canvas.height);
    const pixels = new Uint32Array(context.getImageData(0, 0, canvas.width, canvas.height).data.buffer);
    // A WebGL canvas reads as transparent once its frame has been presented.
    if (source instanceof HTMLCanvasElement && pixels.every((pixel) => pixel === 0)) return UNREADABLE_PIXELS;
    let hash = 0;
    for (const pixel of pixels) hash = Math.imul(hash ^ (hash >>> 15) ^ pixel, 0x9e3779b1) + 1;
    return `${width}x${height}:${hash >>> 0}`;
  } catch {
    // The source is cross-origin.
    return UNREADABLE_PIXELS;
  }
}
