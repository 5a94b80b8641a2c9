// Flows on site/, which has one element for each feature of the recorder.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { assertInOrder, checkReplays, finishRecording } from "./checks.mjs";
import { serveDirectory } from "./servers.mjs";

async function serveSite(session) {
  const app = await serveDirectory(join(import.meta.dirname, "site"), ["index.html", "`Read $", "`Lost $"]);
  session.writeFile("tdscript.toml", `base_url = "${app.url}"`);
  return app;
}

function writeAttachment(session) {
  writeFileSync(join(session.directory, "notes.txt"), "my notes");
  return join(session.directory, "notes.txt");
}

/** Frames, dialogs, uploads, tabs and history. */
export async function recordPageFeatures(session) {
  const app = await serveSite(session);
  const recording = await session.startRecording();
  const { user } = recording;
  await user.click("#rename");
  const frame = user.page.frameLocator("iframe");
  await user.fill(frame.locator("input"), "4242");
  await user.click(frame.locator("body > button"));
  await user.page.locator("text=Paid with").waitFor();
  await user.useTool("Assert text", "#result");
  await user.respondToDialog(() => user.click("#prompt"), "Ada");
  await user.useTool("Assert text", "#result");
  await user.chooseFile(() => user.click("#attach"), writeAttachment(session));
  await user.page.locator("text=Read my notes").waitFor();
  await user.useTool("Assert text", "#result");
  const popupUser = await user.waitForTab(() => user.click("text=Help"));
  await popupUser.useTool("Assert text", "h1");
  await user.page.bringToFront();
  await user.click("text=Next page");
  await user.page.locator("text=Other page").waitFor();
  await user.waitForStatus(/Next page/);
  await user.page.goBack();
  await user.waitForStatus(/back/);
  await finishRecording(recording);

  const script = session.readFile("recording.rhai");
  console.log(script);
  assertInOrder(script, [
    'find("Follow button").click();\n    find("Card number field").fill("4242");',
    /Save button in .*Payment.*\.click\(\)/,
    "'Paid with 4242' is visible",
    'on_dialog("accept", "Ada");\n    find("Greet button").click();',
    'find("Attach button").upload("uploads/notes.txt");',
    'find("Help link").click();\n    assert(',
    'switch_tab(0);\n    find("Next page link").click();\n    back();\n}',
  ]);
  assert.equal(session.readFile("uploads/notes.txt"), "my notes");
  await checkReplays(session, app, /Read my notes/);
}

/** Hover menus, drags, editors, downloads and modal dialogs. */
export async function recordWidgets(session) {
  const app = await serveSite(session);
  session.writeFile("fixtures/notes.txt", "my notes");
  const recording = await session.startRecording(["--output", "tests/widgets.rhai"]);
  const { user } = recording;
  await user.hover("#menu span");
  await user.click("#menu a");
  await user.useTool("Assert text", "#result");
  await sleep(500);
  await user.hover("#share");
  await user.click("#popup");
  await user.drag("#card", "#column");
  await user.useTool("Assert text", "#result");
  await user.fill("#notes", "Some text");
  await user.useTool("Assert state", "#notes");
  await user.click("text=Export");
  await user.respondToDialog(() => user.click("#confirm"), false);
  await user.useTool("Assert text", "#result");
  await user.click("#open-dialog");
  await user.click("#dialog input");
  await user.useTool("Assert state", "#dialog input");
  await user.press("Escape");
  await user.click("#save", { button: "right" });
  await user.clickToolbar("Undo");
  await user.writeAssertion("'Features' is not visible");
  await user.waitForStatus(/Not added, because it is false/);
  await user.chooseFile(() => user.click("#attach"), writeAttachment(session));
  await user.page.locator("text=Read my notes").waitFor();
  await user.useTool("Assert text", "#result");
  await finishRecording(recording);

  const script = session.readFile("tests/widgets.rhai");
  console.log(script);
  assertInOrder(script, [
    /Account.*\.hover\(\);\n.*Sign out/,
    /Share.*\.hover\(\);\n.*Copy link/,
    /Card.*\.drag_to\(.*Done/,
    '.fill("Some text")',
    /download\(.*Export/,
    'on_dialog("dismiss")',
    "checkbox is checked",
    'press("Escape");\n    find("Attach button").upload("../fixtures/notes.txt");',
  ]);
  await checkReplays(session, app, /Read my notes/);
}

/** The address bar, the tab strip, and the browser's own dialogs and popups. It needs X input. */
export async function recordBrowserControls(session) {
  const app = await serveSite(session);
  const recording = await session.startRecording();
  const { user } = recording;
  const enterUrl = async (path) => {
    await user.press("Control+l");
    await user.type(app.url + path);
    await user.press("Enter");
  };
  await user.click("select");
  await sleep(1000);
  await user.type("L");
  await user.press("Enter");
  await user.useTool("Assert text", "#result");
  await user.respondToDialog(() => user.click("#confirm"), true);
  await user.useTool("Assert text", "#result");
  await user.respondToDialog(() => user.click("#prompt"), "Ada");
  await user.useTool("Assert text", "#result");
  await enterUrl("/other.html");
  await user.waitForStatus(/other.html/);
  await user.click("text=Details");
  await user.press("alt+ArrowLeft");
  await user.waitForStatus(/back/);
  await user.press("F5");
  await user.waitForStatus(/reload/);
  const tabUser = await user.waitForTab(async () => {
    await user.press("Control+t");
    await sleep(1500);
    await enterUrl("/");
  });
  await tabUser.chooseFile(() => tabUser.click("#attach"), writeAttachment(session));
  await tabUser.page.locator("text=Read my notes").waitFor();
  await tabUser.useTool("Assert text", "#result");
  await tabUser.press("Control+w");
  await user.waitForStatus(/close_tab/);
  await user.useTool("Assert text", "h1");
  await user.press("Control+shift+w");
  assert.equal(await recording.command.exit, 0);

  const script = session.readFile("recording.rhai");
  console.log(script);
  assertInOrder(script, [
    'open("/");\n    find("Size dropdown").select("Large");',
    'on_dialog("accept");',
    'on_dialog("accept", "Ada");',
    'open("/other.html");\n    find("Details link").click();\n    back();\n    reload();\n    new_tab("/");',
    "close_tab();",
    `assert("'Other page' is visible");\n}`,
  ]);
  await checkReplays(session, app, /Read my notes/);
}

/** Appends after the hooks and the steps of a test, reports an element that has no locator, and saves on Ctrl-C. */
export async function appendToTest(session) {
  await serveSite(session);
  const prefix = `before_each { open("/"); }\ndescribe "group" {\n  test "first" {\n      find("Follow button").click()`;
  const suffix = `\n  }\n}\ntest "second" { throw "must not run"; }\n`;
  session.writeFile("test.rhai", `${prefix} // }${suffix}`);
  const { command, user } = await session.startRecording([
    "--output",
    "test.rhai",
    "--append",
    "--name",
    "group › first",
  ]);
  await user.clickToolbar("⇅");
  await user.page.locator("#toolbar.top").waitFor();
  await user.useTool("Assert text", "#rename");
  await user.click(".anonymous");
  await user.waitForStatus(/There is no locator for <div anonymous>/);
  await user.click("#open-dialog");
  await user.waitForStatus(/Preferences/);
  command.child.kill("SIGINT");
  assert.equal(await command.exit, 0, command.output);
  const problem = "A step was not recorded. There is no locator for <div anonymous>.";
  const addition = `\n      assert("'Following' is visible");\n      throw "${problem}";\n      find("Preferences button").click();`;
  assert.equal(session.readFile("test.rhai"), `${prefix}; // }${addition}${suffix}`);
  assertInOrder(command.output, [`Warning: ${problem}`]);
}

export async function pauseTest(session) {
  await serveSite(session);
  session.writeFile(
    "test.rhai",
    `mock("/api", |request| #{ body: "mocked" });
    open("/");
    assert("'Soft failure' is visible", #{ soft: true, timeout: 0 });
    pause();
    assert("'Saved outside' is visible");
    assert_eq(js("document.querySelectorAll('tdscript-toolbar').length"), 0);
    print("resumed");`,
  );
  const { command, user } = await session.startHeaded(["run", "--headed"], "Paused at test.rhai:4");
  await user.useTool("Pick", "#rename");
  await command.waitForOutput('find("Follow button")');
  assert.equal(await user.page.locator("#rename").textContent(), "Follow");
  assert.equal(await user.page.evaluate("fetch('/api').then((response) => response.text())"), "mocked");
  command.child.stdin.end(`assert(false)\ncss("#save").click()\n"entries " + "finished"\n`);
  await command.waitForOutput("entries finished");
  await user.clickToolbar("Resume");
  assert.equal(await command.exit, 1, command.output);
  const report = command.output.slice(command.output.indexOf("resumed"));
  assertInOrder(report, ["resumed", "Soft failure"]);
  assert.doesNotMatch(report, /assert\(false\)/);
}
