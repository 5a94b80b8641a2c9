// Shows the live page of a run in a panel.

import * as vscode from "vscode";

const PREVIEW_URL_PATTERN = /^http:\/\/127\.0\.0\.1:\d+\/[\w/]*$/;

export class LivePage {
  /** @type {vscode.WebviewPanel | undefined} */
  #panel;
  /** The URL that the panel has loaded. */
  #loadedUrl = "";
  /** The URL of the latest live page, or "" if no run has started one. */
  #url = "";
  // `tdscript run` and `tdscript watch` write this file when `preview` is "ide".
  #watcher = vscode.workspace.createFileSystemWatcher("**/.tdscript/preview-url");

  constructor() {
    this.#watcher.onDidCreate((uri) => this.#showFromFile(uri));
    this.#watcher.onDidChange((uri) => this.#showFromFile(uri));
  }

  /** Opens the panel beside the editor, which keeps the focus. */
  async showPage(url = this.#url) {
    if (url === "") {
      vscode.window.showInformationMessage('There is no live page yet. Run a test with "Run with live page".');
      return;
    }
    this.#url = url;
    // In a remote workspace, this forwards the port. code-server would drop the path, so it is appended.
    const { origin, pathname } = new URL(url);
    const externalUri = vscode.Uri.joinPath(await vscode.env.asExternalUri(vscode.Uri.parse(origin)), pathname);
    this.#panel ??= this.#createPanel();
    this.#panel.reveal(undefined, true);
    if (this.#loadedUrl === url) return;
    this.#loadedUrl = url;
    this.#panel.webview.html = buildFrameHtml(new URL(externalUri.toString(true)));
  }

  dispose() {
    this.#watcher.dispose();
    this.#panel?.dispose();
  }

  #createPanel() {
    const panel = vscode.window.createWebviewPanel(
      "tdscript.livePage",
      "Live page",
      { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true },
      { enableScripts: true, retainContextWhenHidden: true, localResourceRoots: [] },
    );
    panel.onDidDispose(() => {
      this.#panel = undefined;
      this.#loadedUrl = "";
    });
    return panel;
  }

  /** @param {vscode.Uri} uri */
  async #showFromFile(uri) {
    // The file is deleted when its run ends, and a checkout could put any text in it.
    const url = await vscode.workspace.fs.readFile(uri).then(
      (bytes) => new TextDecoder().decode(bytes),
      () => "",
    );
    if (PREVIEW_URL_PATTERN.test(url)) await this.showPage(url);
  }
}

/** @param {URL} url Its serialization has no double quote. */
function buildFrameHtml(url) {
  return `<!doctype html>
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; frame-src ${url.origin}">
<iframe title="Live page" src="${url.href}" style="position: fixed; inset: 0; width: 100%; height: 100%; border: 0"></iframe>`;
}
