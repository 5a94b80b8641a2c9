// The default role, name and states that a custom element declares through `ElementInternals`.

let hasInternals = false;
addListener(window, "tdscript:internals-attached", () => {
  changes.isEverythingStale ||= !hasInternals;
  hasInternals = true;
});

/** Applies each default of the element of `entry` that no attribute overrides. @param {Entry} entry */
function applyInternals(entry) {
  if (!hasInternals) return;
  addPageDependency();
  const element = getElement(entry);
  /** @type {Record<string, string>} */
  const attributes = requestData(element, "internals") ?? {};
  const defaults = Object.entries(attributes).filter(([name]) => !element.hasAttribute(name));
  if (!defaults.length) return;
  const facts = { ...entry.facts };
  for (const [name, value] of defaults) readAriaAttribute(name, value, facts);
  const { role, "aria-label": label } = Object.fromEntries(defaults);
  const explicitRole = parseRole(role);
  if (explicitRole) Object.assign(facts, { role: explicitRole, role_source: "explicit" });
  const hasAuthorName = element.hasAttribute("aria-labelledby") || element.hasAttribute("aria-label");
  facts.name = (!hasAuthorName && collapseWhitespace(label ?? "").trim()) || computeName(element, facts.role);
  if (element.matches(":disabled")) facts.state |= STATE.disabled;
  overrideFacts(entry, facts);
}
