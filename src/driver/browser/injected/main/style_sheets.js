// Reports edits of style sheets through the CSSOM, which cause no mutation.

const reportSheetEdit = () => void emitEvent("style-sheet-edited");

hookMethods(
  CSSStyleSheet.prototype,
  ["insertRule", "deleteRule", "addRule", "removeRule", "replaceSync"],
  reportSheetEdit,
);
hookMethods(CSSStyleSheet.prototype, ["replace"], (promise) => void promise.then(reportSheetEdit, () => {}));
for (const owner of [CSSGroupingRule, CSSStyleRule]) {
  hookMethods(owner.prototype, ["insertRule", "deleteRule"], reportSheetEdit);
}
hookMethods(CSS, ["registerProperty"], reportSheetEdit);

// A script that has obtained one of these objects can edit the rule at any later time, unobserved.
for (const [owner, name] of [
  [CSSStyleRule, "style"],
  [CSSStyleRule, "styleMap"],
  [CSSStyleRule, "selectorText"],
  [CSSMediaRule, "media"],
  [CSSImportRule, "media"],
  [globals.CSSNestedDeclarations, "style"],
]) {
  const descriptor = owner && Object.getOwnPropertyDescriptor(owner.prototype, name);
  if (!descriptor) continue;
  hookMethods(
    descriptor,
    name === "selectorText" ? ["set"] : ["get", "set"],
    () => void emitEvent("style-rule-exposed"),
  );
  Object.defineProperty(owner.prototype, name, descriptor);
}
