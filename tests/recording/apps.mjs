// Flows on whole apps. Each recording must replay unedited, and fail when the app has a fault.
import assert from "node:assert/strict";
import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { assertInOrder, checkReplays, finishRecording } from "./checks.mjs";
import { serveDirectory, serveProxy } from "./servers.mjs";
import { MODULES } from "./session.mjs";

const TODOMVC_FAULTS = {
  react: ["js/app.jsx", "todo.completed ? accum : accum + 1", "accum + 1"],
  vue: ["js/app.js", "this.todos.filter(filters.active).length", "this.todos.length"],
  backbone: ["js/views/app-view.js", "app.todos.remaining().length", "app.todos.length"],
};

export async function recordShop(session) {
  const fault = ["shop.js", "sum + price * shop.cart[name]", "sum + price"];
  const app = await serveDirectory(join(import.meta.dirname, "../../scenarios/shop"), fault);
  session.writeFile("tdscript.toml", `base_url = "${app.url}"`);
  const recording = await session.startRecording(["--output", "tests/order.rhai", "--name", "places an order"]);
  const { user } = recording;
  await user.fill("[name=email]", "ada@example.com");
  await user.press("Tab");
  await user.type("open sesame");
  await user.press("Enter");
  await user.click("li:has-text('Coffee mug') button", { clickCount: 2 });
  await user.click("li:has-text('Red T-shirt') button");
  await user.click("a[href='#cart']");
  await user.click("tr:has-text('Red T-shirt') button");
  await user.useTool("Assert text", "#total");
  await user.fill("[name=address]", "12 Station Street");
  await user.press("Tab");
  await user.press("ArrowDown");
  await user.click("label:has-text('Gift wrap')");
  await user.useTool("Assert state", "[name=delivery]");
  await user.click("text=Place order");
  await user.useTool("Assert text", "main [role=status]");
  const output = await finishRecording(recording);

  const script = session.readFile("tests/order.rhai");
  console.log(script);
  assertInOrder(script, [
    'test "places an order" {\n    open("/");\n    find("Email field").fill("ada@example.com");\n',
    '    find("Password field").fill(secret("TEST_PASSWORD"));\n    press("Enter");\n',
    /Add to cart.*Coffee mug.*\.double_click\(\)/,
    /Remove.*Red T-shirt.*\.click\(\)/,
    /assert\(.*\$25\.00/,
    '.select("Express");',
    '("Gift wrap checkbox").check();',
    /assert\(.*Delivery.*'Express'/,
    `assert("'Thank you for your order' is visible");\n}\n`,
  ]);
  assert.doesNotMatch(script + output, /open sesame/);
  assert.equal(session.readFile(".env"), "TEST_PASSWORD='open sesame'\n");
  assert.equal(statSync(join(session.root, ".env")).mode & 0o077, 0);
  await checkReplays(session, app, /\$25\.00/);
}

export async function recordTodoMvc(session, framework) {
  const app = await serveDirectory(join(MODULES, "todomvc/examples", framework), TODOMVC_FAULTS[framework]);
  const recording = await session.startRecording([app.url]);
  const { user } = recording;
  await user.click("#new-todo");
  for (const title of ["Buy milk", "Walk the dog", "Pay rent"]) {
    await user.type(title);
    // Under load, Vue does not clear the field if Enter precedes its next update.
    await user.page.waitForFunction((text) => document.querySelector("#new-todo").value === text, title);
    await user.page.evaluate(
      () => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))),
    );
    await user.press("Enter");
  }
  await user.click("li:has-text('Walk the dog') .toggle");
  await user.useTool("Assert text", "#todo-count strong");
  await user.click("label:has-text('Pay rent')", { clickCount: 2 });
  await user.press("Control+a");
  await user.type("Pay the rent");
  await user.press("Enter");
  await user.hover("label:has-text('Buy milk')");
  await user.click("li:has-text('Buy milk') .destroy");
  await user.writeAssertion("'Buy milk' is not visible");
  await user.click("#filters >> text=Active");
  await user.useTool("Assert text", "label:has-text('Pay the rent')");
  await finishRecording(recording);

  const script = session.readFile("recording.rhai");
  console.log(script);
  assertInOrder(script, [
    /Walk the dog.*\.check\(\)/,
    '.fill("Pay the rent")',
    /Buy milk.*\.hover\(\)/,
    "is not visible",
  ]);
  assert.doesNotMatch(script, /press\("."\)/);
  await checkReplays(session, app, /2 items left/);
}

/** The flow deletes its repository, so that it can be repeated. `PASSWORD` is that of the user `ada`. */
export async function recordGitea(session, url) {
  const app = await serveProxy(url, /\/issues\/\d+\/comments$/, '{"redirect": "/ada/recorded/issues/1"}');
  session.writeFile("tdscript.toml", `base_url = "${app.url}"\ntest_timeout = 120000`);
  const attachment = join(session.directory, "notes.txt");
  writeFileSync(attachment, "Steps to reproduce\n");
  const recording = await session.startRecording();
  const { user } = recording;
  await user.click("#navbar a:has-text('Sign In')");
  await user.fill("#user_name", "ada");
  await user.fill("#password", process.env.PASSWORD);
  await user.click("button:has-text('Sign In')");
  await user.click("#navbar .dropdown:has(.octicon-plus)");
  await user.click("#navbar a:has-text('New Repository')");
  await user.fill("#repo_name", "recorded");
  await user.click("label:has-text('Make repository private')");
  await user.click(".dropdown:has([name=issue_labels])");
  await user.click(".dropdown:has([name=issue_labels]) .item[data-value=Default]");
  await user.click("button:has-text('Create Repository')");
  await user.click("a[href='/ada/recorded/issues']");
  await user.click("a:has-text('New Issue')");
  await user.fill("#issue_title", "Crash on start");
  await user.fill("textarea[name=content]", "It always crashes");
  await user.chooseFile(() => user.click(".dropzone"), attachment);
  await user.page.locator("text=Remove file").waitFor();
  await user.click("button:has-text('Create Issue')");
  await user.useTool("Assert text", ".dropzone-attachments a:has-text('notes.txt')");
  await user.fill("#comment-form textarea", "Fixed in main");
  await user.click("#status-button");
  await user.useTool("Assert text", ".comment p:has-text('Fixed in main')");
  await user.useTool("Assert text", ".issue-state-label");
  await user.click("a[href='/ada/recorded/settings']");
  await user.click("button[data-modal='#delete-repo-modal']");
  await user.fill("#delete-repo-modal [name=repo_name]", "recorded");
  await user.click("#delete-repo-modal button:has-text('Delete Repository')");
  await user.useTool("Assert text", ".flash-message p");
  await finishRecording(recording);

  const script = session.readFile("recording.rhai");
  console.log(script);
  assertInOrder(script, ['secret("PASSWORD")', '.upload("uploads/notes.txt")', "has been deleted"]);
  await checkReplays(session, app, /Fixed in main/);
}
