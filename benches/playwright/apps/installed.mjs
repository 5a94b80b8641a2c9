// Real apps, which their start scripts install on first use.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { assertHidden, assertVisible, click, fill } from "../flows.mjs";
import { serve } from "../measure.mjs";
import { root, temporaryDirectory } from "../tools.mjs";

export const PASSWORD = "Correct-Horse-42";

/** Runs `script` with a data directory, a port and `PASSWORD`. Resolves when the app responds. @param {string} script */
export async function startApp(script) {
  const placeholder = await serve(() => "");
  const [origin, port] = [placeholder.url, placeholder.address().port];
  await once(placeholder.close(), "close");
  const parameters = [mkdtempSync(join(temporaryDirectory, "app")), port, PASSWORD];
  const server = spawn(join(root, script), parameters, { stdio: "ignore" });
  const stop = () => void server.kill("SIGKILL");
  process.prependListener("exit", stop);
  while (!(await fetch(origin).catch(() => false))) {
    if (server.exitCode !== null) throw new Error(`${script} exited with status ${server.exitCode}.`);
    await sleep(200);
  }
  return { origin, [Symbol.dispose]: stop };
}

/** Creates a Gitea repository with issues, and returns its name. @param {string} origin @param {string[]} issueTitles */
export async function createRepository(origin, issueTitles) {
  const headers = { authorization: `Basic ${btoa(`ada:${PASSWORD}`)}`, "content-type": "application/json" };
  const post = (path, body) =>
    fetch(`${origin}api/v1/${path}`, { method: "POST", headers, body: JSON.stringify(body) });
  const name = `repository-${crypto.randomUUID().slice(0, 8)}`;
  await post("user/repos", { name });
  for (const title of issueTitles) await post(`repos/ada/${name}/issues`, { title });
  return name;
}

/** @param {string} placeholder @param {string} text */
const fillByPlaceholder = (placeholder, text) => [
  fill(placeholder, text)[0],
  `await page.getByPlaceholder("${placeholder}").filter({ visible: true }).last().fill("${text}");`,
];

/** Leaves the issue list as it found it, so that it can be repeated. */
export const giteaSteps = [
  fill("Username or Email Address", "ada"),
  fill("Password", PASSWORD),
  click("button", "Sign In"),
  assertVisible("2 Open"),
  click("link", "New Issue"),
  fillByPlaceholder("Title", "Typo in docs"),
  fillByPlaceholder("Leave a comment", "On the first page"),
  click("button", "Create Issue"),
  assertVisible("opened"),
  click("button", "Close Issue"),
  assertVisible("closed this issue"),
  [`find("'Issues 2' link").click();`, `await page.getByRole("link", { name: "Issues 2" }).click();`],
  assertVisible("Slow search"),
  assertHidden("Typo in docs"),
];

export const jupyterLabSteps = [
  [`find("File menu").click();`, `await page.getByRole("menuitem", { name: "File", exact: true }).click();`],
  assertVisible("Close All Tabs"),
  [`press("Escape");`, `await page.keyboard.press("Escape");`],
  click("button", "Toggle File Filter"),
  fillByPlaceholder("Filter files by name", "untitled"),
  [`find("Settings menu").click();`, `await page.getByRole("menuitem", { name: "Settings", exact: true }).click();`],
  [`find("Settings Editor").click();`, `await page.getByRole("menuitem", { name: "Settings Editor" }).click();`],
  fillByPlaceholder("Search settings", "cell toolbar"),
  assertVisible("Show cell toolbar"),
];

export const djangoSteps = [
  fill("Username", "admin"),
  fill("Password", PASSWORD),
  click("button", "Log in"),
  assertVisible("Recent actions"),
  [
    `find("Add link in the row for Users").click();`,
    `await page.getByRole("row", { name: "Users" }).getByRole("link", { name: "Add" }).click();`,
  ],
  fill("Username", "tester"),
  fill("Password", "a long forward phrase"),
  fill("Password confirmation", "a long forward phrase"),
  click("button", "Save"),
  assertVisible("was added successfully"),
  click("link", "Delete"),
  click("button", "Yes, I’m sure"),
  assertVisible("was deleted successfully"),
];
