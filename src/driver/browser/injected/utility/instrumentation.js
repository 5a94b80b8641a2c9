// DOM snapshots for traces.

/** @typedef {string | [string, Record<string, string>, ...unknown[]]} SnapshotNode */

/**
 * Serializes the document in the snapshot format of Playwright's trace viewer.
 * @param {Record<number, string>} frameIds The child frame ids, by the entry id of the frame element.
 */
function serializeDocument(frameIds) {
  const findExportedCanvas = readExportedCanvases();
  /** @param {Node} node @returns {SnapshotNode[]} */
  function serializeNode(node) {
    if (node instanceof Text) return [node.data];
    if (!(node instanceof Element) || ["script", "noscript", "base"].includes(node.localName)) return [];
    const attributes = serializeAttributes(node);
    // The pixels of a canvas cannot be redacted.
    for (const [name, value] of Object.entries(attributes)) if (findExportedCanvas(value)) attributes[name] = "";
    // Rules that a script inserts are not in the element's text content.
    if (node instanceof HTMLStyleElement) return [["STYLE", attributes, serializeRules(node.sheet)]];
    if (node instanceof HTMLIFrameElement) {
      const frame = frameIds[getOrCreateEntry(node).id];
      attributes.src = frame ? `/snapshot/${frame}` : "";
    }
    const children = [...node.childNodes].map(guardForm).flatMap(serializeNode);
    const shadow = getShadowRoot(node);
    if (shadow) children.unshift(["TEMPLATE", { __playwright_shadow_root_: "open" }, ...serializeShadowRoot(shadow)]);
    if (node === document.head) {
      children.unshift(["BASE", { href: document.baseURI }]);
      children.push(...serializeAdoptedStyles(document));
    }
    return [[node.nodeName, attributes, ...children]];
  }
  const serializeShadowRoot = (/** @type {ShadowRoot} */ root) => [
    ...[...root.childNodes].map(guardForm).flatMap(serializeNode),
    ...serializeAdoptedStyles(root),
  ];
  return {
    url: location.href,
    doctype: document.doctype?.name,
    viewport: { width: innerWidth, height: innerHeight },
    html: [...document.children].flatMap(serializeNode)[0] ?? "",
  };
}

/** @param {Document | ShadowRoot} root @returns {SnapshotNode[]} */
function serializeAdoptedStyles(root) {
  return root.adoptedStyleSheets.map((sheet) => ["STYLE", {}, serializeRules(sheet)]);
}

/** @param {CSSStyleSheet | null} sheet */
function serializeRules(sheet) {
  return [...(sheet?.cssRules ?? [])].map((rule) => rule.cssText).join("\n");
}

/** Returns the attributes of `element`, plus state that is not reflected in attributes. @param {Element} element */
function serializeAttributes(element) {
  const attributes = Object.fromEntries([...element.attributes].map(({ name, value }) => [name, value]));
  delete attributes.integrity;
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) {
    attributes.__playwright_value_ = getFieldValue(element) ?? element.value;
    if (element.type === "password") delete attributes.value;
  }
  if (element instanceof HTMLInputElement) attributes.__playwright_checked_ = String(element.checked);
  if (element instanceof HTMLOptionElement) attributes.__playwright_selected_ = String(element.selected);
  if (element instanceof HTMLImageElement) attributes.__playwright_current_src__ = element.currentSrc;
  if (element.matches("dialog:modal")) {
    attributes.__playwright_dialog_open_ = "modal";
    delete attributes.open;
  }
  if (element.hasAttribute("popover") && element.matches(":popover-open"))
    attributes.__playwright_popover_open_ = "true";
  if (element.scrollTop) attributes.__playwright_scroll_top_ = String(element.scrollTop);
  if (element.scrollLeft) attributes.__playwright_scroll_left_ = String(element.scrollLeft);
  return attributes;
}
