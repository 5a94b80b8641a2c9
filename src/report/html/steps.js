// The rows of an attempt's steps and log entries.

/** @param {Step} step @param {boolean} isRunning */
function createStepIcon({ error, is_not_found }, isRunning) {
  if (isRunning) return createStatusIcon("running");
  if (error !== null) return createStatusIcon("failed");
  return is_not_found ? createStatusIcon("skipped", "not found") : createStatusIcon("passed");
}

/**
 * @param {Step} step
 * @param {{ index: number, testFile: string, source?: string, notes: LogMessage[], isRunning: boolean }} properties
 */
function createStepRow(step, { index, testFile, source, notes, isRunning }) {
  const { action, description, at, depth, duration_ms, by, error, context, element, local_phrase } = step;
  const match = step.is_not_found ? "not found" : element;
  const summary = createElement(
    "summary",
    "",
    createElement("span", "number", String(index + 1)),
    createStepIcon(step, isRunning),
    createElement(
      "span",
      "description",
      context && createElement("span", "badge context", context),
      createElement("b", "", action),
      " ",
      description,
      match && createElement("span", "dim", ` → ${match}`),
      local_phrase && createElement("div", "dim", `Without a model: ${local_phrase}`),
    ),
    createElement(
      "span",
      "line",
      at.file === testFile ? `L${at.line}` : `${at.file.replace(/.*\/|\.rhai$/g, "")}:${at.line}`,
    ),
    createElement("span", `badge ${by}`, by),
    createElement("span", "duration", !isRunning && formatDuration(duration_ms)),
  );
  const details = createElement(
    "details",
    { name: "step" },
    summary,
    createElement("pre", "", createElement("span", "dim", `${formatLocation(at)}  `), source),
    error && createElement("pre", "", error),
    createGallery(notes.filter(isImage)),
  );
  const row = createElement(
    "li",
    "",
    details,
    ...notes.filter((note) => !isImage(note)).map((note) => createLogRow(note)),
  );
  row.style.setProperty("--depth", String(depth));
  return row;
}

/** @param {LogMessage} note @param {number} [at_ms] */
function createLogRow(note, at_ms) {
  const [className, label, ...content] = describeMessage(note);
  const time = at_ms !== undefined && createElement("span", "duration", formatDuration(at_ms));
  return createElement(
    "div",
    "entry",
    createElement("span", `badge ${className}`, label),
    createElement("pre", "", ...content),
    time,
  );
}

/** Returns the CSS class, label and content for `note`. @param {LogMessage} note @returns {[string, string, ...Child[]]} */
function describeMessage(note) {
  switch (note.kind) {
    case "console":
      return [note.level, note.level === "info" ? "log" : note.level, note.text];
    case "request_failed":
      return ["error", "request", `${note.url}\n${note.reason}`];
    case "notice":
      return ["warning", "notice", note.text];
    case "model_call": {
      const tokens = `${formatCount(note.input_tokens, "token")} in, ${note.output_tokens} out`;
      return ["model", note.schema, `${note.model} · ${tokens} · ${formatDuration(note.duration_ms)}`];
    }
    case "attachment": {
      if (!note.path) return ["info", "file", `${note.label} (file missing)`];
      const link = createElement(
        "a",
        { href: note.path, target: "_blank" },
        `${note.label}.${note.path.split(".").at(-1)}`,
      );
      const hint = note.path.endsWith(".zip") && note.label === "trace" && "  opens with npx playwright show-trace";
      return ["info", "file", link, hint && createElement("span", "dim", hint)];
    }
    default:
      return ["info", note.kind === "command_output" ? "output" : note.kind, note.text];
  }
}
