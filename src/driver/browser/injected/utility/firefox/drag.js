// HTML drag and drop within one document. Firefox starts a drag for the protocol's mouse events, but never drops.

/** @type {{ source: Element, dataTransfer: DataTransfer, target?: Element | null, acceptsDrop?: boolean } | undefined} */
let activeDrag;
/** Whether the last release of the mouse ended a drag. */
let hasDropped = false;

/** Returns whether the page allows the default action. @param {Element} target @param {string} type @param {MouseEvent} cause */
function sendDragEvent(target, type, { clientX, clientY, screenX, screenY, altKey, ctrlKey, metaKey, shiftKey }) {
  const pointer = { clientX, clientY, screenX, screenY, altKey, ctrlKey, metaKey, shiftKey };
  const options = { bubbles: true, cancelable: true, composed: true, dataTransfer: activeDrag?.dataTransfer };
  return unwrapForm(target).dispatchEvent(new DragEvent(type, { ...pointer, ...options }));
}

/** Replaces the native drag. @param {DragEvent} event */
function startDrag(event) {
  if (!event.isTrusted) return;
  event.preventDefault();
  event.stopImmediatePropagation();
  const [source, dataTransfer] = [/** @type {Element} */ (event.composedPath()[0]), new DataTransfer()];
  // A link or a selection has default data.
  for (const type of event.dataTransfer?.types ?? []) {
    if (type.startsWith("text/")) dataTransfer.setData(type, event.dataTransfer?.getData(type) ?? "");
  }
  activeDrag = { source, dataTransfer };
  if (!sendDragEvent(source, "dragstart", event)) activeDrag = undefined;
}

/** @param {NonNullable<typeof activeDrag>} drag @param {MouseEvent} event */
function moveDrag(drag, event) {
  sendDragEvent(drag.source, "drag", event);
  const target = getElementAt({ x: event.clientX, y: event.clientY });
  if (target !== drag.target) {
    if (target) sendDragEvent(target, "dragenter", event);
    if (drag.target) sendDragEvent(drag.target, "dragleave", event);
  }
  drag.target = target;
  drag.acceptsDrop = target !== null && !sendDragEvent(target, "dragover", event);
}

/** A page receives drag events in place of pointer events. @param {MouseEvent} event */
function handleDragPointerEvent(event) {
  const drag = activeDrag;
  if (!event.isTrusted) return;
  hasDropped = false;
  if (!drag) return;
  event.stopImmediatePropagation();
  if (event.type === "mousemove" || event.type === "mouseup") moveDrag(drag, event);
  if (event.type !== "mouseup") return;
  if (!drag.acceptsDrop) drag.dataTransfer.dropEffect = "none";
  else if (drag.dataTransfer.dropEffect === "none") drag.dataTransfer.dropEffect = "move";
  if (drag.target) sendDragEvent(drag.target, drag.acceptsDrop ? "drop" : "dragleave", event);
  sendDragEvent(drag.source, "dragend", event);
  activeDrag = undefined;
  hasDropped = true;
}

/** The release that ends a drag would also click the common ancestor of its source and target. @param {Event} event */
function suppressDropClick(event) {
  if (!event.isTrusted || !hasDropped) return;
  hasDropped = false;
  event.preventDefault();
  event.stopImmediatePropagation();
}

addListener(window, "click", suppressDropClick, true);
addListener(window, "dragstart", (event) => startDrag(/** @type {DragEvent} */ (event)), true);
for (const type of ["pointermove", "mousemove", "pointerup", "mouseup"]) {
  addListener(window, type, (event) => handleDragPointerEvent(/** @type {MouseEvent} */ (event)), true);
}
