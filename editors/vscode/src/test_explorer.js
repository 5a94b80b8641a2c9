// Lists and runs tests through the language server.

import * as vscode from "vscode";
import { LIST_TESTS, RUN_TESTS, TEST_EVENT } from "./protocol.js";
import { TestTree } from "./test_tree.js";

const REFRESH_DELAY_MS = 200;
/** The label of each run profile, and the options that it sets. The first is the default. */
const PROFILES = {
  Run: {},
  "Run with live page": { preview: "ide" },
  "Run with browser window": { headless: false },
};

export class TestExplorer {
  #client;
  #livePage;
  #controller = vscode.tests.createTestController("tdscript", "tdscript");
  #tree = new TestTree(this.#controller);
  #watcher = vscode.workspace.createFileSystemWatcher("**/{*.rhai,*.csv,*.json,tdscript.toml}");
  // A listing reads unsaved text, and reverting that text changes no file.
  #revertListener = vscode.workspace.onDidChangeTextDocument(({ document }) => {
    if (document.languageId === "rhai" && !document.isDirty) this.#scheduleRefresh();
  });
  /** @type {NodeJS.Timeout | undefined} */
  #refreshTimer;
  /** Settles when the queued listings have. An earlier one must not overwrite a later one. */
  #lastRefresh = Promise.resolve();
  /** Settles when the queued runs have. Events do not name their run, so only one is active. */
  #lastRun = Promise.resolve();
  /** The server announces its live page once, and keeps it for later runs. */
  #previewUrl = "";
  #profiles;

  /**
   * @param {import("vscode-languageclient/node").LanguageClient} client
   * @param {import("./live_page.js").LivePage} livePage
   */
  constructor(client, livePage) {
    this.#client = client;
    this.#livePage = livePage;
    this.#controller.refreshHandler = () => this.refreshTests();
    this.#profiles = Object.entries(PROFILES).map(([label, options], index) => {
      /** @type {vscode.TestRunProfile["runHandler"]} */
      const runHandler = (request) => this.#queueRun(request, options);
      return this.#controller.createRunProfile(label, vscode.TestRunProfileKind.Run, runHandler, index === 0);
    });
    for (const subscribe of [this.#watcher.onDidCreate, this.#watcher.onDidChange, this.#watcher.onDidDelete]) {
      subscribe((uri) => uri.path.includes("/.tdscript/") || this.#scheduleRefresh());
    }
  }

  refreshTests() {
    this.#lastRefresh = this.#lastRefresh.then(async () => {
      const uris = (vscode.workspace.workspaceFolders ?? []).map(({ uri }) => uri.toString());
      try {
        this.#tree.replaceTests(await this.#client.sendRequest(LIST_TESTS, { uris }));
      } catch (error) {
        this.#tree.replaceTests([]);
        const item = this.#controller.createTestItem("error", "The tests cannot be listed");
        item.error = new vscode.MarkdownString().appendText(getErrorMessage(error));
        this.#controller.items.add(item);
      }
    });
    return this.#lastRefresh;
  }

  /**
   * Runs the tests of a lens with the default profile. Returns false if the tree has none of them.
   * @param {string} uri
   * @param {number} [firstLine]
   * @param {number} [lastLine]
   */
  async runLines(uri, firstLine, lastLine) {
    // The lens has the line numbers of the unsaved text.
    await this.refreshTests();
    const items = this.#tree.findItemsOnLines(vscode.Uri.parse(uri), firstLine, lastLine);
    const profile = this.#profiles.find(({ isDefault }) => isDefault) ?? this.#profiles[0];
    const options = Object.values(PROFILES)[this.#profiles.indexOf(profile)];
    if (items.length > 0) await this.#queueRun(new vscode.TestRunRequest(items, undefined, profile), options);
    return items.length > 0;
  }

  dispose() {
    clearTimeout(this.#refreshTimer);
    this.#watcher.dispose();
    this.#revertListener.dispose();
    this.#controller.dispose();
  }

  #scheduleRefresh() {
    clearTimeout(this.#refreshTimer);
    this.#refreshTimer = setTimeout(() => this.refreshTests(), REFRESH_DELAY_MS);
  }

  /**
   * @param {vscode.TestRunRequest} request
   * @param {Record<string, unknown>} options
   */
  #queueRun(request, options) {
    const run = this.#controller.createTestRun(request);
    this.#lastRun = this.#lastRun.then(async () => {
      const subscription = this.#client.onNotification(TEST_EVENT, (event) => this.#handleEvent(run, event));
      await this.refreshTests();
      const leaves = this.#tree.listLeaves(request);
      for (const { item } of leaves) run.enqueued(item);
      try {
        if (options.preview === "ide" && this.#previewUrl !== "") await this.#livePage.showPage(this.#previewUrl);
        const tests = leaves.map(({ reference }) => reference);
        if (!run.token.isCancellationRequested)
          await this.#client.sendRequest(RUN_TESTS, { tests, options }, run.token);
      } catch (error) {
        const message = getErrorMessage(error);
        run.appendOutput(`${message}\r\n`);
        for (const { item } of leaves) run.errored(item, new vscode.TestMessage(message));
      } finally {
        subscription.dispose();
        run.end();
      }
    });
    return this.#lastRun;
  }

  /**
   * @param {vscode.TestRun} run
   * @param {import("./protocol.js").TestEvent} event
   */
  #handleEvent(run, event) {
    if (event.kind === "output") {
      run.appendOutput(`${event.text}\n`.replaceAll("\n", "\r\n"));
    } else if (event.kind === "preview") {
      this.#previewUrl = event.url;
      if (event.isExternal) vscode.env.openExternal(vscode.Uri.parse(event.url));
      else this.#livePage.showPage(event.url);
    } else {
      const item = this.#tree.findItem(event.test);
      if (item === undefined) return;
      const isTest = item.children.size === 0;
      if (event.kind === "started") {
        if (isTest) run.started(item);
      } else if (event.status === "failed") {
        const messages = event.failures.map((failure) => this.#createMessage(failure));
        run.failed(item, messages, event.durationMs);
      } else if (isTest && event.status === "skipped") {
        run.skipped(item);
      } else if (isTest) {
        run.passed(item, event.durationMs);
      }
    }
  }

  /** @param {import("./protocol.js").TestFailure} failure */
  #createMessage({ message, locations }) {
    const testMessage = new vscode.TestMessage(message);
    const frames = locations.map((location) => this.#client.protocol2CodeConverter.asLocation(location));
    testMessage.location = frames[0];
    if (frames.length > 1) {
      testMessage.stackTrace = frames.map(({ uri, range }) => {
        return new vscode.TestMessageStackFrame(vscode.workspace.asRelativePath(uri), uri, range.start);
      });
    }
    return testMessage;
  }
}

/** @param {unknown} error */
export function getErrorMessage(error) {
  return error instanceof Error ? error.message : String(error);
}
