// The messages that `tdscript lsp` adds to the protocol. src/lsp/extensions.rs is their source.

import { NotificationType, RequestType } from "vscode-languageclient/node";

/**
 * @typedef {object} TestInfo
 * @property {string} uri
 * @property {string} qualifiedName Unique in the file.
 * @property {string} name
 * @property {string[]} groups
 * @property {string | null} project
 * @property {number} line
 * @property {string | null} loadError Set if the entry stands for a file that failed to load.
 */

/** @typedef {{ uri: string, qualifiedName?: string }} TestReference */
/** @typedef {{ message: string, locations: import("vscode-languageclient").Location[] }} TestFailure */
/** @typedef {"passed" | "failed" | "flaky" | "skipped"} TestStatus */
/** @typedef {{ kind: "finished", test: TestInfo, status: TestStatus, durationMs: number, failures: TestFailure[] }} TestResult */

/**
 * @typedef {TestResult
 *   | { kind: "started", test: TestInfo }
 *   | { kind: "output", text: string }
 *   | { kind: "preview", url: string, isExternal: boolean }} TestEvent
 */

export const RUN_COMMAND = "tdscript.run";

/** @type {RequestType<{ uris: string[] }, TestInfo[], void>} */
export const LIST_TESTS = new RequestType("tdscript/listTests");

/** @type {RequestType<{ tests: TestReference[], options: Record<string, unknown> }, null, void>} */
export const RUN_TESTS = new RequestType("tdscript/runTests");

/** @type {NotificationType<TestEvent>} */
export const TEST_EVENT = new NotificationType("tdscript/testEvent");
