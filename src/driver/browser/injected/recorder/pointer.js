// Reports clicks and drags. A click is reported when the button goes down, because the page may navigate or open a
// dialog before it goes up. A later message converts or cancels it.

const MIN_DRAG_DISTANCE = 8;
const BUTTON_NAMES = ["left", "middle", "right"];

/** @typedef {{ point: Point, element: Element, box: Box }} Press */

/** The press that was reported as a click, until it is released. @type {Press | undefined} */
let lastPress;

/** @param {MouseEvent} event */
function getEventElement({ clientX: x, clientY: y }) {
  return getElementAt({ x, y });
}

/** Returns the entry that a click on `element` operates. @param {Element | null} element */
function findClickedEntry(element) {
  const owner = iterateFlatAncestors(element).find(
    (node) => node instanceof Element && node.matches("label, a[href], button"),
  );
  const control = owner instanceof HTMLLabelElement ? getRenderedEntry(owner.control) : undefined;
  return control ?? findNearestEntry(element);
}

/** @param {PointerEvent} event */
function handlePointerDown(event) {
  flushPendingKey();
  deactivateField();
  lastPress = undefined;
  const element = getEventElement(event);
  const button = BUTTON_NAMES[event.button];
  if (!element || !button || isOnScrollbar(event)) return;
  const target = captureTarget(() => findClickedEntry(element), event);
  const entry = findClickedEntry(element);
  if (!target || !entry) return;
  const field = findFieldEntry(entry.node);
  if (field) activeField = { entry: field, target: captureTarget(() => field), value: readFieldText(field) };
  if (field?.tag === "select") return;
  lastPress = { point: { x: event.clientX, y: event.clientY }, element, box: element.getBoundingClientRect() };
  sendAction({ type: "click", button, modifiers: listModifiers(event) }, target);
}

/** @param {PointerEvent} event */
function isOnScrollbar(event) {
  const [element] = event.composedPath();
  if (!(element instanceof HTMLElement) || !element.clientWidth) return false;
  const [x, y] = element === document.documentElement ? [event.clientX, event.clientY] : [event.offsetX, event.offsetY];
  const { clientWidth, clientHeight, scrollWidth, scrollHeight } = element;
  return (x > clientWidth && scrollHeight > clientHeight) || (y > clientHeight && scrollWidth > clientWidth);
}

/** @param {PointerEvent} event */
function handlePointerUp(event) {
  const press = lastPress;
  lastPress = undefined;
  if (!press || Math.hypot(event.clientX - press.point.x, event.clientY - press.point.y) < MIN_DRAG_DISTANCE) return;
  // Dragging in a field selects its text or moves its slider.
  if (findFieldEntry(press.element)) return;
  const control = press.element.closest("a[href], button, label, summary, [role=button]");
  if (control && containsFlat(control, getEventElement(event)) && !hasMoved(press.element, press.box)) return;
  if (getSelection()?.toString()) sendAction({ type: "cancel_click" });
  else reportDrag(event, press);
}

/** @param {Element} element @param {Box} previousBox */
function hasMoved(element, previousBox) {
  const { left, top } = element.getBoundingClientRect();
  return Math.hypot(left - previousBox.left, top - previousBox.top) >= MIN_DRAG_DISTANCE;
}

/** @param {DragEvent} event */
function handleDrop(event) {
  if (lastPress) reportDrag(event, lastPress);
  else reportUpload(event.dataTransfer?.files ?? null, getEventElement(event), true);
  lastPress = undefined;
}

/** A native drag that ends without a drop is not a click. */
function handleDragEnd() {
  if (lastPress) sendAction({ type: "cancel_click" });
  lastPress = undefined;
}

/** @param {MouseEvent} event @param {Press} press */
function reportDrag(event, press) {
  // The dragged element may follow the pointer, and cover the destination.
  const isMoved = (/** @type {Element} */ element) =>
    containsFlat(press.element, element) && element.localName !== "canvas";
  const destination = document.elementsFromPoint(event.clientX, event.clientY).find((element) => !isMoved(element));
  sendAction(
    { type: "drop" },
    captureTarget(() => findNearestEntry(destination ?? null), event),
  );
}
