// Starts `tdscript lsp`, and connects the Test Explorer and the live page to it.

import * as path from "node:path";
import * as vscode from "vscode";
import { LanguageClient } from "vscode-languageclient/node";
import { LivePage } from "./live_page.js";
import { RUN_COMMAND } from "./protocol.js";
import { getErrorMessage, TestExplorer } from "./test_explorer.js";

/** @type {{ client: LanguageClient, explorer: TestExplorer } | undefined} */
let connection;

/** @param {vscode.ExtensionContext} context */
export async function activate(context) {
  const livePage = new LivePage();
  const outputChannel = vscode.window.createOutputChannel("tdscript", { log: true });
  let lastRestart = Promise.resolve();
  const restartServer = () => {
    lastRestart = lastRestart.then(deactivate).then(() => startServer(livePage, outputChannel));
    return lastRestart;
  };
  context.subscriptions.push(
    livePage,
    outputChannel,
    vscode.commands.registerCommand("tdscript.showLivePage", () => livePage.showPage()),
    vscode.commands.registerCommand("tdscript.restartServer", restartServer),
    vscode.workspace.onDidChangeWorkspaceFolders(() => connection?.explorer.refreshTests()),
    vscode.workspace.onDidChangeConfiguration((event) => event.affectsConfiguration("tdscript") && restartServer()),
  );
  await restartServer();
}

export async function deactivate() {
  const previous = connection;
  connection = undefined;
  previous?.explorer.dispose();
  // It rejects if the server has already exited.
  await previous?.client.dispose().catch(() => {});
}

/**
 * @param {LivePage} livePage
 * @param {vscode.LogOutputChannel} outputChannel
 */
async function startServer(livePage, outputChannel) {
  const command = resolveExecutable();
  const client = new LanguageClient(
    "tdscript",
    { command, args: ["lsp"] },
    {
      documentSelector: [{ scheme: "file", language: "rhai" }],
      outputChannel,
      middleware: {
        // A lens runs through the Test Explorer, which shows the result. The server runs a file that it omits.
        async executeCommand(name, args, next) {
          const hasRun = name === RUN_COMMAND && (await connection?.explorer.runLines(args[0], args[1], args[2]));
          return hasRun ? null : next(name, args);
        },
      },
    },
  );
  try {
    await client.start();
  } catch (error) {
    const message = `Cannot start "${command} lsp". Install tdscript, or set tdscript.path. ${getErrorMessage(error)}`;
    vscode.window.showErrorMessage(message, "Open Settings").then((choice) => {
      if (choice) vscode.commands.executeCommand("workbench.action.openSettings", "tdscript.path");
    });
    return;
  }
  connection = { client, explorer: new TestExplorer(client, livePage) };
  connection.explorer.refreshTests();
}

/** Returns the setting `tdscript.path`, resolved against the workspace unless it is a bare name. */
function resolveExecutable() {
  const setting = vscode.workspace.getConfiguration("tdscript").get("path", "") || "tdscript";
  const directory = vscode.workspace.workspaceFolders?.[0].uri.fsPath ?? "";
  return path.basename(setting) === setting ? setting : path.resolve(directory, setting);
}
