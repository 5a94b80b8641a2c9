// Date and time fields with one editable segment for each part, as in MUI X and React Aria.

const SEGMENT_SELECTOR = "[role=spinbutton][contenteditable]";

/** Returns the segments of `entry` if it is a segmented field, or else none. @param {Entry} entry */
function findSegments({ node }) {
  if (!(node instanceof Element) || node.role !== "group") return [];
  const segments = [...node.querySelectorAll(SEGMENT_SELECTOR)].filter(
    (segment) => segment.closest("[role=group]") === node,
  );
  return segments.length > 1 ? /** @type {HTMLElement[]} */ (segments) : [];
}

/** Reports a segmented field as one text field. @param {Entry} entry */
function describeSegmentedField(entry) {
  const segments = entry.facts.role === "group" ? findSegments(entry) : [];
  if (!segments.length) return;
  const range = new Range();
  range.setStartBefore(segments[0]);
  range.setEndAfter(segments[segments.length - 1]);
  const isEmpty = segments.every((segment) => segment.ariaValueNow === null);
  const hasState = (/** @type {string} */ name) => segments.every((segment) => segment.matches(`[aria-${name}=true]`));
  overrideFacts(entry, {
    role: "textbox",
    role_source: "inferred",
    value: isEmpty ? "" : range.toString().replace(/\p{Cf}/gu, ""),
    state:
      entry.facts.state |
      STATE.editable |
      (hasState("readonly") ? STATE.readOnly : 0) |
      (hasState("disabled") ? STATE.disabled : 0),
  });
  for (const input of findDescendants(entry, ({ tag }) => tag === "input")) removeEntry(input);
}

/** Splits `text` into one part for each of `segments`. @param {HTMLElement[]} segments @param {string} text @returns {FieldResult} */
function prepareSegments(segments, text) {
  const parts = text ? (text.match(/\p{N}+|\p{L}+/gu) ?? []) : segments.map(() => "");
  effectCheck = () => {
    const segment = segments.find((segment, index) => segment.isConnected && !displaysPart(segment, parts[index]));
    return segment && `the page discarded the text of the segment "${segment.ariaLabel}"`;
  };
  if (parts.length === segments.length) return { needs_segments: parts };
  const names = segments.map((segment) => segment.ariaLabel ?? segment.textContent).join(", ");
  return { rejected: `it takes ${segments.length} parts (${names}), but the text has ${parts.length}` };
}

/** Whether `segment` displays `part`. @param {HTMLElement} segment @param {string} part */
function displaysPart(segment, part) {
  if (!part) return segment.ariaValueNow === null;
  const text = normalizeText(segment.textContent);
  if (/^\d+$/.test(part)) return Number(/^\d+$/.test(text) ? text : segment.ariaValueNow) === Number(part);
  return text !== "" && (text.startsWith(normalizeText(part)) || normalizeText(part).startsWith(text));
}

/** @param {number} id @param {number} index @returns {Promise<FieldResult>} */
async function focusSegment(id, index) {
  const entry = findRenderedEntry(id);
  const segment = entry && findSegments(entry)[index];
  if (!segment) return "missed";
  await waitForDeferredWork();
  segment.focus({ preventScroll: true });
  await waitForDeferredWork();
  selectContent(segment);
  return hasFocus(segment) ? "done" : "missed";
}
