// Exposes closed shadow roots to the utility world. An event cannot carry a closed root across worlds, so a
// marker node that both worlds reference is inserted into the root, and the utility world reads its parent.
const markerNode = document.createComment("");
wrapMethod(Element.prototype, "attachShadow", (native, self, args) => {
  const root = invoke(native, self, args);
  dispatchNativeEvent(window, new natives.FocusEvent("tdscript:marker-node", { relatedTarget: markerNode }));
  root.append(markerNode);
  emitEvent("shadow-root");
  markerNode.remove();
  return root;
});
