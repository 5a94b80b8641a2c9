// Ligature icons: an icon font draws a name such as "star_border" as one glyph.

const LIGATURE_PATTERN = /^ *(\w{2,48}) *$/;
const ICON_FONT_PATTERN = /^[^,]*(icon|symbol|awesome|glyph)/i;
/** A wider run shows its letters: the font has no such ligature, or has not loaded. */
const MAX_GLYPH_WIDTH_EM = 1.4;

/**
 * Moves the text of the leaf `entry` to `identifiers.ligature` if it is drawn as an icon.
 * @param {Entry} entry @param {Content} content That of the element, or of a text run's parent.
 */
function detectLigature(entry, content) {
  const { facts, node, box } = entry;
  const ligature = content.hasIconFont !== false && facts.text && LIGATURE_PATTERN.exec(facts.text)?.[1];
  if (!ligature) return;
  const element = getElement(entry);
  const isGenerated = node === element && !element.firstChild;
  const style = getStyle(element, isGenerated ? "::before" : undefined);
  content.hasIconFont ??= ICON_FONT_PATTERN.test(style.fontFamily);
  if (!content.hasIconFont) return;
  const { left, right } = isGenerated || node !== element ? box : getTextBox(element);
  if (right - left > MAX_GLYPH_WIDTH_EM * parseFloat(style.fontSize)) return;
  overrideFacts(entry, {
    role: facts.role === "text" ? "generic" : facts.role,
    text: facts.text === ligature ? "" : " ",
    state: facts.state | STATE.hasIcon,
    identifiers: { ...facts.identifiers, ligature },
  });
}
