// Flat tree traversal: the DOM as it is rendered, through shadow roots and slots.

/** @type {WeakMap<Element, ShadowRoot>} */
const closedRoots = new WeakMap();
/** @type {WeakMap<HTMLFormElement, HTMLFormElement>} */
const proxiesByForm = new WeakMap();
/** @type {WeakMap<Element, HTMLFormElement>} */
const formsByProxy = new WeakMap();

/**
 * Returns `node`, or for a form its unique proxy. A form's fields shadow its properties by name, so that with
 * `<input name="children">`, `form.children` is that input. The proxy reads the DOM's own properties. Every node
 * that may be a form must pass through here when it comes from a DOM API.
 * @template T @param {T} node @returns {T}
 */
function guardForm(node) {
  if (!(node instanceof HTMLFormElement) || formsByProxy.has(node)) return node;
  let proxy = proxiesByForm.get(node);
  if (!proxy) {
    // The target is not the form, whose read-only named properties a proxy would have to report unchanged.
    proxy = /** @type {HTMLFormElement} */ (
      new Proxy(Object.create(HTMLFormElement.prototype), {
        get(target, key) {
          const value = Reflect.get(target, key, node);
          return typeof value === "function" ? value.bind(node) : value;
        },
      })
    );
    proxiesByForm.set(node, proxy);
    formsByProxy.set(proxy, node);
  }
  return /** @type {T} */ (proxy);
}

/** Reverses `guardForm`, for passing `element` to a DOM API. @param {Element} element */
function unwrapForm(element) {
  return formsByProxy.get(element) ?? element;
}

/** By pseudo-element. @type {Record<string, WeakMap<Element, CSSStyleDeclaration>>} */
const liveStyles = {};

/** Returns the computed style. The object is live, and reusing it halves the cost of a read. @param {Element} element */
function getStyle(element, pseudo = "") {
  liveStyles[pseudo] ??= new WeakMap();
  let style = liveStyles[pseudo].get(element);
  if (!style) {
    style = getComputedStyle(unwrapForm(element), pseudo);
    liveStyles[pseudo].set(element, style);
  }
  return style;
}

/** @param {Element} element */
function getShadowRoot(element) {
  return element.shadowRoot ?? closedRoots.get(element);
}

/** @param {Element} element @returns {Node[]} */
function getFlatChildren(element) {
  if (element instanceof HTMLSlotElement) {
    const assigned = element.assignedNodes();
    if (assigned.length) return assigned.map(guardForm);
  }
  const children = [];
  const { firstChild } = getShadowRoot(element) ?? element;
  for (let child = guardForm(firstChild); child; child = guardForm(child.nextSibling)) children.push(child);
  return children;
}

/** @param {Node} node @returns {Element | null} */
function getFlatParent(node) {
  const parent = node instanceof ShadowRoot ? node : guardForm(node.parentNode);
  if (parent instanceof ShadowRoot) return parent.host;
  if (!(parent instanceof Element)) return null;
  // `assignedSlot` is null for slots in a closed root.
  const closedSlots = closedRoots.get(parent)?.querySelectorAll("slot").values();
  const slot =
    /** @type {Element} */ (node).assignedSlot ?? closedSlots?.find((slot) => getFlatChildren(slot).includes(node));
  return slot ?? parent;
}

/** Yields `node` and its ancestors, innermost first. @param {Node | null} node */
function* iterateFlatAncestors(node) {
  for (node = guardForm(node); node; node = getFlatParent(node)) yield node;
}

/** @param {Node} ancestor @param {Node | null} descendant */
function containsFlat(ancestor, descendant) {
  const guardedAncestor = guardForm(ancestor);
  return iterateFlatAncestors(descendant).some((node) => node === guardedAncestor);
}

/**
 * Applies `selectElement` to the document, then to each selected element's shadow root.
 * @param {(root: Document | ShadowRoot) => Element | null} selectElement
 */
function findDeepestElement(selectElement) {
  let element = guardForm(selectElement(document));
  while (element) {
    const root = getShadowRoot(element);
    const inner = root && guardForm(selectElement(root));
    if (!inner || inner === element || inner.getRootNode() !== root) break;
    element = inner;
  }
  return element;
}

function getFocusedElement() {
  return findDeepestElement((root) => root.activeElement);
}

/**
 * `Map.prototype.getOrInsertComputed`, which older remote browsers lack.
 * @template Key, Value @param {Map<Key, Value>} map @param {Key} key @param {() => Value} compute @returns {Value}
 */
function getOrCompute(map, key, compute) {
  let value = map.get(key);
  if (value === undefined) {
    value = compute();
    map.set(key, value);
  }
  return value;
}

/** @param {string} text */
function collapseWhitespace(text) {
  return text.replace(/\s+/g, " ");
}

/** @type {(() => void)[]} */
const listenerRegistrations = [];

/** @param {EventTarget} target @param {string} type @param {(event: Event) => unknown} listener @param {boolean | AddEventListenerOptions} [options] */
function addListener(target, type, listener, options) {
  const register = () => target.addEventListener(type, listener, options);
  listenerRegistrations.push(register);
  register();
}

// `document.open()` removes all event listeners. Adding a listener that is still registered is a no-op.
new MutationObserver(() => {
  for (const register of listenerRegistrations) register();
}).observe(document, { childList: true });
