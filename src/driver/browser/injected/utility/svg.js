// The geometry of SVG shapes, which need not fill their bounding boxes.

const SVG_PART_SELECTOR = "text, a, foreignObject, [role], [onclick], [aria-label], [tabindex]";
const SHAPE_SAMPLE_COUNT = 12;

/** The parts of a chart or a diagram are separate targets; those of an icon are not. @param {SVGSVGElement} svg */
function hasSeparateParts(svg) {
  return svg.querySelector(SVG_PART_SELECTOR) !== null;
}

/**
 * Widens `box` to the stroke of `shape`. A bounding box excludes the stroke, so a horizontal line has no height.
 * @param {SVGGeometryElement} shape @param {Box} box @returns {Box}
 */
function includeStroke(shape, box) {
  const [width, height] = [box.right - box.left, box.bottom - box.top];
  if (Math.min(width, height) >= 1 || Math.max(width, height) === 0) return box;
  const { stroke, strokeWidth } = getStyle(shape);
  const matrix = shape.getScreenCTM();
  if (stroke === "none" || isTransparent(stroke) || !matrix) return box;
  const margin = (parseFloat(strokeWidth) * Math.hypot(matrix.a, matrix.b)) / 2;
  const [x, y] = [width < 1 ? margin : 0, height < 1 ? margin : 0];
  return { left: box.left - x, top: box.top - y, right: box.right + x, bottom: box.bottom + y };
}

/**
 * Yields viewport points in the fill of the shapes of `element`, then along their outlines.
 * @param {SVGElement} element @returns {Generator<Point>}
 */
function* iterateShapePoints(element) {
  const fractions = Array.from({ length: SHAPE_SAMPLE_COUNT }, (_, index) => (index + 0.5) / SHAPE_SAMPLE_COUNT);
  const shapes = [element, ...element.children].filter((shape) => shape instanceof SVGGeometryElement);
  for (const shape of shapes.slice(0, SHAPE_SAMPLE_COUNT)) {
    const matrix = shape.getScreenCTM();
    if (!matrix || !shape.checkVisibility()) continue;
    const { x, y, width, height } = shape.getBBox();
    const gridPoints = fractions.flatMap((xFraction) =>
      fractions.map((yFraction) => new DOMPoint(x + width * xFraction, y + height * yFraction)),
    );
    const fillPoints = getStyle(shape).fill === "none" ? [] : gridPoints.filter((point) => shape.isPointInFill(point));
    const length = shape.getTotalLength();
    const outlinePoints = length ? fractions.map((fraction) => shape.getPointAtLength(length * fraction)) : [];
    for (const localPoint of [...fillPoints, ...outlinePoints]) {
      const point = DOMPoint.fromPoint(localPoint).matrixTransform(matrix);
      yield { x: point.x, y: point.y };
    }
  }
}

/**
 * Whether `target` is a label that passes pointer events to `hit`, a shape of its own group.
 * @param {Element} target @param {Element} hit
 */
function isLabelOfShape(target, hit) {
  if (!(target instanceof SVGTextContentElement && hit instanceof SVGGeometryElement)) return false;
  const group = hit.parentElement;
  return getStyle(target).pointerEvents === "none" && group instanceof SVGGElement && group.contains(target);
}
