// Selects the image for a step, and a caption that says when it was taken.

/**
 * @typedef {{ path?: string, title: string, detail?: string, isSubstitute?: boolean }} CaptionedScreen
 *   A substitute stands in for a step that has no image of its own.
 */

const MAX_CAPTION_STEP_CHARS = 80;
/** A frame's time is that of its arrival, which is up to this long after it was drawn. */
const FRAME_LATENCY_MS = 100;

/** @param {Attempt} attempt @param {number} index */
function formatStep({ steps }, index) {
  const characters = [...`${steps[index].action} ${steps[index].description}`.trim()];
  const ellipsis = characters.length > MAX_CAPTION_STEP_CHARS ? "…" : "";
  return `step ${index + 1}: ${characters.slice(0, MAX_CAPTION_STEP_CHARS).join("")}${ellipsis}`;
}

/** @param {Attempt} attempt @param {number} index */
function getStepEnd({ steps, open_steps }, index) {
  return open_steps?.includes(index) ? Infinity : steps[index].start_ms + steps[index].duration_ms;
}

/** Returns the index of the last step that had started at `timeMs`, or -1. @param {Attempt} attempt @param {number} timeMs */
function findStepAt({ steps }, timeMs) {
  return steps.findLastIndex((step) => step.start_ms <= timeMs);
}

/** Returns text such as "at 1.2 s, during step 3: wait 500 ms". @param {Attempt} attempt @param {number} timeMs */
function formatMoment(attempt, timeMs) {
  const index = findStepAt(attempt, timeMs);
  if (index < 0) return `at ${formatDuration(timeMs)}, before the first step`;
  const relation = timeMs <= getStepEnd(attempt, index) ? "during" : "after";
  return `at ${formatDuration(timeMs)}, ${relation} ${formatStep(attempt, index)}`;
}

/** @param {Attempt} attempt @param {Frame} frame @param {string} title @returns {CaptionedScreen} */
function createFrameScreen(attempt, { path, at_ms }, title) {
  return { path, title, detail: `Captured ${formatMoment(attempt, at_ms)}` };
}

/** @param {Attempt} attempt @returns {CaptionedScreen | undefined} */
function findFailureScreenshot({ log }) {
  const entry = log.find(({ step, note }) => step === null && note.label === "screenshot" && note.path);
  const detail = "It was taken when the failure was reported, which may be after later steps.";
  return entry && { path: entry.note.path, title: "Failure screenshot", detail };
}

/** @param {Attempt} attempt @param {number} index @returns {CaptionedScreen | undefined} */
function findStepScreen(attempt, index) {
  const { screenshot, start_ms, failure_index } = attempt.steps[index];
  if (screenshot?.path) {
    const endTitle = failure_index === undefined ? "Screen at this step" : "Screen at the failure";
    const [title, relation] = screenshot.is_before ? ["Screen before this step", "start"] : [endTitle, "end"];
    return { path: screenshot.path, title, detail: `The ${relation} of ${formatStep(attempt, index)}` };
  }
  const { film, steps, latest_frame, final_screenshot } = attempt;
  const frames = [...film, ...steps.map((step) => step.screenshot), latest_frame, final_screenshot]
    .flatMap((frame) => (frame?.path ? [frame] : []))
    .sort((left, right) => left.at_ms - right.at_ms);
  const frame = frames.findLast(({ at_ms }) => at_ms <= getStepEnd(attempt, index)) ?? frames.at(0);
  if (frame && frame.at_ms >= start_ms && frame.at_ms <= getStepEnd(attempt, index))
    return frame.at_ms >= start_ms + FRAME_LATENCY_MS
      ? createFrameScreen(attempt, frame, "Screen during this step")
      : { ...createFrameScreen(attempt, frame, "Screen that may precede this step"), isSubstitute: true };
  const title = `No screen was captured for step ${index + 1}`;
  if (frame) {
    const order = frame.at_ms < start_ms ? "an earlier" : "a later";
    const detail = `This is ${order} one, ${formatMoment(attempt, frame.at_ms)}`;
    return { path: frame.path, title, detail, isSubstitute: true };
  }
  const path = findFailureScreenshot(attempt)?.path;
  return { path, title, detail: path && "This is the failure screenshot.", isSubstitute: true };
}

/** Returns the screen for an attempt in which no step is selected. @param {Attempt} attempt @returns {CaptionedScreen | undefined} */
function findDefaultScreen(attempt) {
  const { latest_frame, final_screenshot, film } = attempt;
  if (latest_frame) return createFrameScreen(attempt, latest_frame, "Latest screen");
  if (final_screenshot?.path) return { path: final_screenshot.path, title: "Screen at the end of the test" };
  const lastFrame = film.findLast((frame) => frame.path);
  return findFailureScreenshot(attempt) ?? (lastFrame && createFrameScreen(attempt, lastFrame, "Last video frame"));
}

/** @type {CaptionedScreen | undefined} */
let requestedScreen;
/** Settles when the last requested screen is shown. @type {Promise<void>} */
let screenQueue = Promise.resolve();

/**
 * Shows `screen` when its image has loaded, so that a caption is never above another image. Images load one at a time,
 * and a screen that is superseded while it waits is skipped.
 * @param {CaptionedScreen | undefined} screen
 */
function showScreen(screen) {
  requestedScreen = screen;
  screenQueue = screenQueue.then(() => (screen === requestedScreen ? loadScreen(screen) : undefined));
  return screenQueue;
}

/** @param {CaptionedScreen | undefined} screen */
async function loadScreen(screen) {
  const { path, title, detail, isSubstitute } = screen ?? { title: "" };
  const [image, link] = [/** @type {HTMLImageElement} */ (getElement("screen-image")), getElement("screen-link")];
  if (path && image.getAttribute("src") !== path) {
    const event = await new Promise((resolve) =>
      Object.assign(image, { onload: resolve, onerror: resolve, src: path }),
    );
    // The live page serves no image in which a secret cannot be masked.
    link.classList.toggle("unavailable", event.type === "error");
    link.setAttribute("href", path);
  }
  link.hidden = !path;
  getElement("screen").hidden = !screen;
  getElement("screen").classList.toggle("substitute", Boolean(isSubstitute));
  renderChildren(getElement("caption"), [
    [[title], () => createElement("b", "", title)],
    detail && [detail, () => createElement("span", "dim", detail)],
  ]);
}
