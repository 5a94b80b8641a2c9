// Maps points through CSS transforms.

/** Returns the transform of `element` without its translation. @param {Element} element */
function getOwnTransform(element) {
  const { rotate, scale, transform } = getStyle(element);
  const rotateParts = rotate.split(" ");
  const angle = rotateParts.pop();
  const axis =
    rotateParts.length === 3 ? rotateParts : ["x", "y", "z"].map((name) => +(name === (rotateParts[0] ?? "z")));
  const functions = [
    rotate === "none" ? "" : `rotate3d(${axis}, ${angle})`,
    scale === "none" ? "" : `scale(${scale.split(" ").slice(0, 2)})`,
    transform === "none" ? "" : transform,
  ];
  const { a, b, c, d } = new DOMMatrix(functions.join(" ").trim());
  return new DOMMatrix([a, b, c, d, 0, 0]);
}

/** Maps `point` from the border box of `element` to the viewport. @param {HTMLElement} element @param {Point} point */
function mapToViewport(element, point) {
  const matrix = new DOMMatrix();
  for (const ancestor of /** @type {Iterable<Element>} */ (iterateFlatAncestors(element))) {
    matrix.preMultiplySelf(getOwnTransform(ancestor));
    if (ancestor.matches(":modal, :popover-open")) break;
  }
  const { offsetWidth, offsetHeight } = element;
  const { left, top, width, height } = element.getBoundingClientRect();
  // `zoom` and an SVG's view box scale the element too.
  const zoom = width / (Math.abs(matrix.a) * offsetWidth + Math.abs(matrix.c) * offsetHeight);
  // An affine transform maps the center of the border box to the center of the bounding box.
  const offset = matrix.transformPoint({ x: point.x - offsetWidth / 2, y: point.y - offsetHeight / 2 });
  return { x: left + width / 2 + offset.x * zoom, y: top + height / 2 + offset.y * zoom };
}
