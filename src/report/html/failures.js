// The card of a failure: its message, its source and, for `assert_screenshot`, its images.

/** The label of an attachment of `assert_screenshot`. */
const COMPARISON_LABEL = / \((expected|actual|diff)\)$/;

/** Returns the index of the step that caused a failure, or -1. @param {Attempt} attempt @param {number} failureIndex */
function findFailedStep({ steps, failures }, failureIndex) {
  const index = steps.findIndex((step) => step.failure_index === failureIndex);
  // The shards of earlier versions have no `failure_index`.
  return index >= 0 ? index : steps.findLastIndex((step) => step.error === failures[failureIndex]?.message);
}

/** @param {LogMessage} note */
function isImage({ kind, path }) {
  return kind === "attachment" && path.endsWith(".png");
}

/** @param {Attempt} attempt @param {number} stepIndex */
function listComparisonImages({ log }, stepIndex) {
  const notes = log.filter(({ step }) => step === stepIndex).map(({ note }) => note);
  return notes.filter((note) => isImage(note) && COMPARISON_LABEL.test(note.label));
}

/** @param {LogMessage[]} images */
function createGallery(images) {
  const createFigure = (/** @type {LogMessage} */ { label, path }) =>
    createElement(
      "figure",
      "",
      createElement("figcaption", "", COMPARISON_LABEL.exec(label)?.[1] ?? label),
      createElement(
        "a",
        { href: path, target: "_blank" },
        createElement("img", { src: path, alt: label, loading: "lazy" }),
      ),
    );
  return images.length > 0 && createElement("div", "gallery", ...images.map(createFigure));
}

/** @param {Failure} failure @param {LogMessage[]} images @param {Child} [action] Appended to the heading. */
function createFailureCard({ name, message, help, frames: [failureSite, ...callers] }, images, action) {
  const [headline, ...lines] = message.split("\n");
  // The gallery replaces the paths of its images.
  const body = lines.filter((line) => !images.length || !/^The \w+ image: /.test(line)).join("\n");
  const location = failureSite && createElement("span", "location", formatLocation(failureSite.at));
  return createElement(
    "section",
    { className: "failed", ariaLabel: name },
    createElement("h3", "row", name, location, action),
    createElement("p", "headline", headline),
    createGallery(images),
    failureSite && createExcerptView(failureSite),
    ...callers.map(({ at, marked }) =>
      createElement("pre", "dim", `called from ${formatLocation(at)}  ${marked.split("\n")[0]}`),
    ),
    body && createElement("pre", "", body.replace(/^\n+/, "")),
    help && createElement("p", "dim", help),
  );
}

/** Each line is a row of its own, so that it can wrap beside its number. @param {Excerpt} excerpt */
function createExcerptView({ at, before, marked, after }) {
  const lines = [createElement("pre", "")];
  for (const [partIndex, part] of [before, marked, after].entries())
    for (const [index, text] of part.split("\n").entries()) {
      if (index > 0) lines.push(createElement("pre", ""));
      if (text) lines[lines.length - 1].append(createElement(partIndex === 1 ? "mark" : "span", "", text));
    }
  const firstLine = at.line - before.split("\n").length + 1;
  const cells = lines.flatMap((line, index) => [createElement("pre", "dim", String(firstLine + index)), line]);
  return createElement("div", { className: "excerpt", title: `${formatLocation(at)}:${at.column}` }, ...cells);
}
