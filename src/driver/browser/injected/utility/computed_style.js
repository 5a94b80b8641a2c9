// Computed colors and images, read only when a phrase, a model or the cache needs them.

/** @type {Map<string, number[] | undefined>} */
const parsedColors = new Map();

/** Converts a CSS color to RGB composited over white, or `undefined` if it is transparent. @param {string} color */
function toRgb(color) {
  if (!parsedColors.has(color)) {
    const [red, green, blue, alpha = 1] = parseColorChannels(color);
    const overWhite = [red, green, blue].map((channel) => Math.round(channel * alpha + 255 * (1 - alpha)));
    parsedColors.set(color, alpha === 0 ? undefined : overWhite);
  }
  return parsedColors.get(color);
}

/** @param {string} color */
function parseColorChannels(color) {
  if (color.startsWith("rgb")) return color.match(/[\d.]+/g)?.map(Number) ?? [0, 0, 0, 0];
  // Computed values keep other color spaces, so a canvas converts them.
  const context = /** @type {OffscreenCanvasRenderingContext2D} */ (new OffscreenCanvas(1, 1).getContext("2d"));
  context.fillStyle = color;
  context.fillRect(0, 0, 1, 1);
  const [red, green, blue, alpha] = context.getImageData(0, 0, 1, 1).data;
  return [red, green, blue, alpha / 255];
}

/** @param {Element} element */
function readComputedStyle(element) {
  const style = getStyle(element);
  const side = ["Top", "Left", "Bottom", "Right"].find(
    (side) => style[/** @type {"borderTopWidth"} */ (`border${side}Width`)] !== "0px",
  );
  const paint = [
    style.backgroundImage,
    style.maskImage,
    style.filter,
    style.opacity,
    style.transform,
    style.rotate,
    style.scale,
    style.clipPath,
    style.textDecorationLine,
    style.fontWeight,
    style.fontStyle,
    style.boxShadow,
    side && style.borderColor,
  ];
  for (const pseudo of ["::before", "::after"]) {
    const generated = getStyle(element, pseudo);
    if (generated.content === "none") continue;
    paint.push(generated.content, generated.color, generated.backgroundColor, generated.backgroundImage);
  }
  if (element instanceof SVGSVGElement) {
    for (const shape of element.querySelectorAll("*")) {
      const { fill, stroke } = getStyle(shape);
      paint.push(fill, stroke);
    }
    paint.push(element.innerHTML);
  }
  return {
    color: toRgb(style.color),
    background: toRgb(style.backgroundColor),
    border: side && toRgb(style[/** @type {"borderTopColor"} */ (`border${side}Color`)]),
    paint: shortenUrl(paint.join("|").replaceAll(location.origin, "")),
    pixel_digest: readPixelDigest(element, style),
  };
}
