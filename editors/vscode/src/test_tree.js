// The Test Explorer's tree: files, then projects and groups, then tests.

import * as vscode from "vscode";

/** @typedef {import("./protocol.js").TestInfo} TestInfo */

export class TestTree {
  #controller;
  /** @type {Map<string, vscode.TestItem>} Every item, by id. */
  #items = new Map();
  /** @type {WeakMap<vscode.TestItem, import("./protocol.js").TestReference>} What each leaf runs. */
  #references = new WeakMap();

  /** @param {vscode.TestController} controller */
  constructor(controller) {
    this.#controller = controller;
  }

  /**
   * Replaces the tree with `tests`. An item that is still present keeps its identity and its result.
   * @param {TestInfo[]} tests
   */
  replaceTests(tests) {
    const previousItems = this.#items;
    this.#items = new Map();
    /** @type {Map<vscode.TestItemCollection, vscode.TestItem[]>} */
    const childLists = new Map([[this.#controller.items, []]]);
    for (const test of tests) {
      let parent = this.#controller.items;
      for (const { id, label, isLeaf } of listPath(test)) {
        const item =
          this.#items.get(id) ??
          previousItems.get(id) ??
          this.#controller.createTestItem(id, label, vscode.Uri.parse(test.uri));
        if (!this.#items.has(id)) {
          this.#items.set(id, item);
          childLists.get(parent)?.push(item);
          childLists.set(item.children, []);
          // The server lists tests in source order.
          if (item.id !== getFileId(test)) item.sortText = String(this.#items.size).padStart(8, "0");
          item.error = test.loadError === null ? undefined : new vscode.MarkdownString().appendText(test.loadError);
          this.#references.delete(item);
        }
        if (isLeaf && test.loadError === null) {
          item.range = new vscode.Range(test.line, 0, test.line, 0);
          this.#references.set(item, { uri: test.uri, qualifiedName: test.qualifiedName });
        } else if (isLeaf) {
          this.#references.set(item, { uri: test.uri });
        }
        parent = item.children;
      }
    }
    for (const [collection, children] of childLists) collection.replace(children);
  }

  /**
   * Returns the item of `test`. A hook has none, so its result goes to the innermost group or the file.
   * @param {TestInfo} test
   */
  findItem(test) {
    return listPath(test)
      .map(({ id }) => this.#items.get(id))
      .findLast((item) => item !== undefined);
  }

  /**
   * Returns the items of the file `uri` that are declared in a range of lines.
   * @param {vscode.Uri} uri
   */
  findItemsOnLines(uri, firstLine = 0, lastLine = Number.POSITIVE_INFINITY) {
    return [...this.#items.values()].filter((item) => {
      const line = item.range?.start.line;
      const isInRange = line === undefined || (firstLine <= line && line <= lastLine);
      return item.uri?.toString() === uri.toString() && this.#references.has(item) && isInRange;
    });
  }

  /**
   * Returns the leaves that `request` selects, each with what it runs.
   * @param {vscode.TestRunRequest} request
   */
  listLeaves({ include, exclude }) {
    return [...this.#items.values()].flatMap((item) => {
      const reference = this.#references.get(item);
      // A file that no longer loads stands for the tests that it had.
      const replacesIncluded = item.error !== undefined && include?.some(({ uri }) => uri?.toString() === item.id);
      const isIncluded = include === undefined || isUnder(item, include) || replacesIncluded;
      return reference && isIncluded && !isUnder(item, exclude ?? []) ? [{ item, reference }] : [];
    });
  }
}

/**
 * Whether `item` or one of its ancestors is in `roots`.
 * @param {vscode.TestItem | undefined} item
 * @param {readonly vscode.TestItem[]} roots
 * @returns {boolean}
 */
function isUnder(item, roots) {
  return item !== undefined && (roots.includes(item) || isUnder(item.parent, roots));
}

/** @param {TestInfo} test */
function getFileId(test) {
  return vscode.Uri.parse(test.uri).toString();
}

/**
 * Returns the items from the file down to `test`. A file that failed to load is itself the leaf.
 * @param {TestInfo} test
 */
function listPath(test) {
  const id = getFileId(test);
  const file = { id, label: vscode.workspace.asRelativePath(vscode.Uri.parse(test.uri)), isLeaf: false };
  if (test.loadError !== null) return [{ ...file, isLeaf: true }];
  const groupNames = [...(test.project === null ? [] : [`[${test.project}]`]), ...test.groups];
  const groups = groupNames.map((label, index) => {
    return { id: JSON.stringify([id, groupNames.slice(0, index + 1)]), label, isLeaf: false };
  });
  return [file, ...groups, { id: JSON.stringify([id, test.qualifiedName]), label: test.name, isLeaf: true }];
}
