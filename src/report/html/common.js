// The types of the serialized Rust `RunResult`, and the formatting of its values.
// The scripts in this directory are concatenated and share one scope. `report.js` or `live.js` is the last.

/**
 * @typedef {{ file: string, line: number, column: number }} SourceLocation
 * @typedef {{ at: SourceLocation, before: string, marked: string, after: string }} Excerpt
 * @typedef {{ level: string, name: string, message: string, help: string | null, frames: Excerpt[] }} Failure
 * @typedef {{ at_ms: number, path: string, is_before?: boolean }} Frame `path` is empty if the file is missing.
 * @typedef {{ action: string, description: string, at: SourceLocation, depth: number, start_ms: number,
 *   duration_ms: number, by: string, error: string | null, context?: string, element?: string, local_phrase?: string,
 *   is_not_found?: boolean, failure_index?: number, screenshot?: Frame }} Step
 * @typedef {{ kind: string, text: string, level: string, url: string, reason: string, label: string, path: string,
 *   model: string, schema: string, input_tokens: number, output_tokens: number, duration_ms: number }} LogMessage
 *   Each kind has only some of these fields.
 * @typedef {{ at_ms: number, step: number | null, note: LogMessage }} LogEntry
 * @typedef {{ started: string, duration_ms: number, steps: Step[], log: LogEntry[], failures: Failure[],
 *   model_calls: number, expected_failure?: string, film: Frame[], no_video_reason?: string, final_screenshot?: Frame,
 *   source: Record<string, Record<number, string> | undefined>, open_steps?: number[], latest_frame?: Frame }} Attempt
 *   Only a running attempt has `open_steps`.
 * @typedef {keyof typeof STATUSES} Status
 * @typedef {{ test: { file: string, name: string, groups?: string[], project?: string, line: number,
 *   repeat: number, hook?: string },
 *   status: Status, skip_reason: string | null, attempts: Attempt[], id?: number, is_requested?: boolean }} TestResult
 *   Only the live page has `id` and `is_requested`.
 * @typedef {{ started: string, duration_ms: number, interrupted: boolean, tests: TestResult[],
 *   hooks?: TestResult[], shuffle_seed?: number, shard?: { number: number, count: number } }} Run
 * @typedef {Node | string | false | null | undefined} Child
 */

/** In display order. Only the live page has the last four. */
const STATUSES = {
  failed: { symbol: "✗", label: "failed" },
  flaky: { symbol: "↻", label: "flaky" },
  passed: { symbol: "✓", label: "passed" },
  skipped: { symbol: "○", label: "skipped" },
  running: { symbol: "●", label: "running" },
  queued: { symbol: "◌", label: "queued" },
  idle: { symbol: "–", label: "not run" },
  unknown: { symbol: "?", label: "unknown" },
};

/** @param {number} milliseconds */
function formatDuration(milliseconds) {
  if (milliseconds < 999.5) return `${Math.round(milliseconds)} ms`;
  const seconds = Math.round(milliseconds / 1000);
  return milliseconds < 59950
    ? `${(milliseconds / 1000).toFixed(1)} s`
    : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

/** @param {number} count @param {string} noun */
function formatCount(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** @template T @param {T[]} items @param {(item: T) => number} getValue */
function sumBy(items, getValue) {
  return items.reduce((total, item) => total + getValue(item), 0);
}

/** @param {TestResult} result */
function formatTestName({ test }) {
  return test.repeat > 1 ? `${test.name} (repeat ${test.repeat})` : test.name;
}

/** Returns the file of `result`, preceded by its project. @param {TestResult} result */
function formatFileName({ test }) {
  return test.project ? `[${test.project}] ${test.file}` : test.file;
}

/** @param {TestResult} result */
function formatGroupPath({ test }) {
  return (test.groups ?? []).join(" › ");
}

/** @param {Attempt[]} attempts */
function formatModelUsage(attempts) {
  const calls = sumBy(attempts, (attempt) => attempt.model_calls);
  const callEntries = attempts.flatMap(({ log }) => log.filter(({ note }) => note.kind === "model_call"));
  const tokens = sumBy(callEntries, ({ note }) => note.input_tokens + note.output_tokens);
  const heals = sumBy(attempts, ({ steps }) => steps.filter((step) => step.by === "heal").length);
  const usage = calls ? `${formatCount(calls, "model call")}, ${formatCount(tokens, "token")}` : "no model calls";
  return heals ? `${usage} · ${formatCount(heals, "heal")}` : usage;
}

/** Returns a name that identifies the test in any run. @param {TestResult} result */
function formatTitle(result) {
  return [formatFileName(result), formatGroupPath(result), formatTestName(result)].filter(Boolean).join(" › ");
}

/** @param {{ file: string, line: number }} location */
function formatLocation({ file, line }) {
  return `${file}:${line}`;
}
