// Uses the packaged extension in code-server, through a browser. Run by scripts/test-editors.
// Usage: node vscode.mjs TDSCRIPT VSIX SCREENSHOT_DIRECTORY

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { createRequire } from "node:module";
import os from "node:os";
import path from "node:path";
import readline from "node:readline";

const requireComponent = createRequire(new URL("../../target/components/", import.meta.url));
const { chromium, expect: defaultExpect } = requireComponent("@playwright/test");
const expect = defaultExpect.configure({ timeout: 45_000 });
const [tdscriptPath, vsixPath, screenshotDirectory] = process.argv.slice(2);

using directory = fs.mkdtempDisposableSync(path.join(os.tmpdir(), "tdscript-vscode-"));
const projectDirectory = path.join(directory.path, "project");
fs.cpSync(new URL("project", import.meta.url), projectDirectory, { recursive: true });

/** Starts code-server with the extension, and returns its process and its URL. */
async function startCodeServer() {
  const settings = {
    "tdscript.path": tdscriptPath,
    "files.autoSave": "off",
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "chat.disableAIFeatures": true,
    "extensions.autoCheckUpdates": false,
    "telemetry.telemetryLevel": "off",
  };
  for (const scope of ["User", "Machine"]) {
    fs.mkdirSync(path.join(directory.path, scope));
    fs.writeFileSync(path.join(directory.path, scope, "settings.json"), JSON.stringify(settings));
  }
  const flags = ["--user-data-dir", directory.path, "--config", path.join(directory.path, "config.yaml")];
  flags.push("--extensions-dir", path.join(directory.path, "extensions"));
  // An empty gallery keeps code-server from contacting a marketplace.
  const env = { ...process.env, EXTENSIONS_GALLERY: "{}" };
  execFileSync("code-server", [...flags, "--install-extension", vsixPath], { env, stdio: "inherit" });
  flags.push("--auth=none", "--bind-addr=127.0.0.1:0", "--disable-workspace-trust");
  flags.push("--disable-telemetry", "--disable-update-check");
  const server = spawn("code-server", flags, { env, detached: true, stdio: ["ignore", "pipe", "inherit"] });
  for await (const line of readline.createInterface({ input: server.stdout })) {
    const url = line.match(/HTTP server listening on (\S+)/)?.[1];
    if (url) return { server, url };
  }
  throw new Error("code-server exited before it listened.");
}

const { server, url } = await startCodeServer();
server.stdout.resume();
const browser = await chromium.launch({
  executablePath: process.env.TD_BROWSER ?? "/usr/bin/chromium-headless-shell",
  args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
});
const page = await browser.newPage({ viewport: { width: 1400, height: 850 } });
page.setDefaultTimeout(45_000);

/** Runs `body`, and saves a screenshot whether or not it throws. */
async function runStep(name, body) {
  try {
    await body();
    console.log(`ok  ${name}`);
  } finally {
    await page.screenshot({ path: path.join(screenshotDirectory, `${name.replaceAll(" ", "-")}.png`) });
  }
}

/** Enters `query` in the quick input, and picks the entry that contains `label`. */
async function pickEntry(query, label) {
  await page.keyboard.press("F1");
  await page.locator(".quick-input-box input").fill(query);
  await page.locator(".quick-input-list .monaco-list-row", { hasText: label }).first().click();
}

const runCommand = (title) => pickEntry(`>${title}`, title);
const moveCursorTo = (line, column) => pickEntry(`:${line}:${column}`, `line ${line}`);
const getTestRow = (label) => page.locator(".test-explorer").getByRole("treeitem", { name: label });
const livePage = page.frameLocator("iframe.webview").frameLocator("#active-frame").frameLocator("iframe");

try {
  await runStep("lenses and highlighting", async () => {
    await page.goto(`${url}?folder=${projectDirectory}`);
    await page.getByRole("treeitem", { name: "profile.rhai" }).dblclick();
    await expect(page.locator(".codelens-decoration a")).toHaveText(["Run group", "Run test", "Run test"]);
    const getTokenClass = (text) =>
      page.locator(".view-line span span", { hasText: text }).first().getAttribute("class");
    await expect.poll(() => getTokenClass(/^\s*describe\s*$/)).toBe(await getTokenClass(/^import$/));
    expect(await getTokenClass("chnges")).not.toBe(await getTokenClass(/^import$/));
  });

  await runStep("diagnostics and completion", async () => {
    await moveCursorTo(8, 1);
    await page.keyboard.type('find("Name field").cl');
    await expect(page.locator(".suggest-widget .monaco-list-row").first()).toContainText(/clear|click/);
    await page.keyboard.type("ik();");
    await expect(page.locator(".squiggly-error")).toHaveCount(1);
    await page.keyboard.press("F8");
    await expect(page.locator(".marker-widget")).toContainText("There is no function `clik`");
  });
  await page.keyboard.press("Escape");
  await runCommand("File: Revert File");
  await expect(page.locator(".squiggly-error")).toHaveCount(0);

  await runStep("failed test", async () => {
    await page.getByRole("tab", { name: "Testing" }).click();
    await page.locator(".codelens-decoration a", { hasText: "Run group" }).click();
    await expect(getTestRow(/profile\.rhai.*Failed/)).toBeVisible();
    await getTestRow(/profile\.rhai/).click({ modifiers: ["Alt"], position: { x: 16, y: 10 } });
    await expect(getTestRow(/saves a name.*Passed/)).toBeVisible();
    await expect(getTestRow(/has a typo.*Failed/)).toBeVisible();
    await expect(page.locator(".squiggly-info")).toHaveCount(1);
  });

  await runStep("quick fix", async () => {
    await page.locator(".view-line", { hasText: "chnges" }).click();
    await runCommand("Quick Fix...");
    await expect(page.locator(".action-widget").first()).toContainText('Replace with "Save changes button"');
  });
  await page.keyboard.press("Enter");
  await expect(page.locator(".view-line", { hasText: "chnges" })).toHaveCount(0);

  await runStep("live page", async () => {
    await getTestRow(/has a typo/).click({ button: "right" });
    await page.getByRole("menuitem", { name: "Execute Using Profile" }).click({ delay: 300 });
    await page.locator(".quick-input-list .monaco-list-row", { hasText: "Run with live page" }).click();
    await expect(getTestRow(/has a typo.*Passed/)).toBeVisible();
    await expect(livePage.locator("body")).toContainText("has a typo");
  });

  await runStep("live page of a terminal", async () => {
    fs.writeFileSync(path.join(projectDirectory, "watched.rhai"), 'test "is watched" { open("/"); }');
    const watch = spawn(tdscriptPath, ["watch", "watched.rhai", "--set", "preview=ide"], { cwd: projectDirectory });
    try {
      await expect(livePage.locator("body")).toContainText("is watched");
      await expect(getTestRow(/watched\.rhai/)).toBeVisible();
    } finally {
      watch.kill();
    }
  });
} finally {
  await browser.close();
  process.kill(-server.pid);
  await once(server, "exit");
}
