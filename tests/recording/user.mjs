// Operates the browser that tdscript has opened, as a person does. Playwright only measures the elements, and the
// input is trusted: it comes from the DevTools protocol, or from the X server through xdotool.
import { execFileSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";

const WAIT_TIMEOUT_MS = 60_000;
/** The pause before each action. X input is asynchronous, so it needs a longer one. */
const REACTION_TIME_MS = process.env.INPUT === "x11" ? 250 : 60;
const X_KEY_NAMES = { Enter: "Return", Backspace: "BackSpace", Control: "ctrl", ArrowDown: "Down", ArrowLeft: "Left" };

/** Returns the first truthy result of `probe`. */
export async function waitUntil(description, probe) {
  for (const deadline = Date.now() + WAIT_TIMEOUT_MS; Date.now() < deadline; await sleep(30)) {
    const result = await probe();
    if (result) return result;
  }
  throw new Error(`Timed out waiting for ${description}.`);
}

export class User {
  /** @param {string | undefined} display The X display that gets the input. Without it, the input uses the protocol. */
  constructor(page, display) {
    Object.assign(this, { page, display });
  }

  runXdotool(...args) {
    execFileSync("xdotool", args.map(String), { env: { ...process.env, DISPLAY: this.display } });
  }

  /** Measures the position of the viewport on the screen. */
  async getViewportOrigin() {
    const listener = await this.page.evaluateHandle(() => {
      const state = {};
      const storeOrigin = ({ screenX, screenY, clientX, clientY }) =>
        Object.assign(state, { x: screenX - clientX, y: screenY - clientY });
      addEventListener("pointermove", storeOrigin, { once: true, capture: true });
      return state;
    });
    let step = 0;
    return waitUntil("a pointer event", async () => {
      this.runXdotool("mousemove", 60 + (step++ % 2), 800);
      const origin = await listener.jsonValue();
      return "x" in origin && origin;
    });
  }

  /** @param {string | import("playwright-core").Locator} target A selector or a locator. */
  async hover(target) {
    const locator = typeof target === "string" ? this.page.locator(target).filter({ visible: true }) : target;
    this.origin ??= this.display && (await this.getViewportOrigin());
    await locator.waitFor();
    await sleep(REACTION_TIME_MS);
    // The toolbar covers the bottom of the viewport.
    await locator.evaluate((element) => {
      const { top, bottom } = element.getBoundingClientRect();
      const isInToolbar = element.closest("#toolbar");
      if (!isInToolbar && (top < 0 || bottom > innerHeight - 120)) element.scrollIntoView({ block: "center" });
    });
    const { x, y, width, height } = await waitUntil("a bounding box", () => locator.boundingBox());
    const point = [Math.round(x + width / 2), Math.round(y + height / 2)];
    if (this.display) this.runXdotool("mousemove", this.origin.x + point[0], this.origin.y + point[1]);
    else await this.page.mouse.move(...point);
  }

  async click(target, { clickCount = 1, button = "left" } = {}) {
    await this.hover(target);
    if (this.display) return this.runXdotool("click", "--repeat", clickCount, "--delay", 40, button === "left" ? 1 : 3);
    for (let count = 1; count <= clickCount; count++) {
      await this.page.mouse.down({ button, clickCount: count });
      // The click may close the page.
      await this.page.mouse.up({ button, clickCount: count }).catch(() => {});
    }
  }

  async drag(source, destination) {
    await this.hover(source);
    await this.page.mouse.down();
    await this.hover(destination);
    await this.hover(destination);
    await this.page.mouse.up();
  }

  async type(text) {
    await sleep(REACTION_TIME_MS);
    if (this.display) this.runXdotool("type", "--delay", 25, text);
    else await this.page.keyboard.type(text);
  }

  /** @param {string} keys In Playwright's syntax, such as `Control+a`. */
  async press(keys) {
    await sleep(REACTION_TIME_MS);
    if (this.display)
      this.runXdotool(
        "key",
        keys.replace(/\w+/g, (name) => X_KEY_NAMES[name] ?? name),
      );
    else await this.page.keyboard.press(keys);
  }

  async fill(target, text) {
    await this.click(target);
    await this.type(text);
  }

  /** Runs `action`, and responds to its dialog. `response` is a boolean, or the text for a prompt. */
  async respondToDialog(action, response) {
    const [dialog, result] = [this.page.waitForEvent("dialog"), action()];
    await dialog;
    if (this.display) {
      // The browser ignores input to a dialog that has just opened.
      await sleep(1500);
      if (typeof response === "string") await this.type(response);
      await this.press(response ? "Enter" : "Escape");
    } else if (response) await (await dialog).accept(response === true ? undefined : response);
    else await (await dialog).dismiss();
    await result;
  }

  /** Runs `action`, and selects `path` in its file chooser. */
  async chooseFile(action, path) {
    if (this.display) {
      await action();
      this.runXdotool("search", "--sync", "--onlyvisible", "--name", "Open File");
      await sleep(1500);
      await this.type(path);
      await sleep(1000);
      // Enter activates Cancel.
      return this.press("alt+o");
    }
    const session = await this.page.context().newCDPSession(this.page);
    await session.send("Page.enable");
    await session.send("Page.setInterceptFileChooserDialog", { enabled: true });
    const chooser = new Promise((resolve) => session.once("Page.fileChooserOpened", resolve));
    await action();
    await session.send("DOM.setFileInputFiles", { files: [path], backendNodeId: (await chooser).backendNodeId });
    await session.detach();
  }

  /** Runs `action`, and returns a user of the tab that it opens. */
  async waitForTab(action) {
    const [page] = await Promise.all([this.page.context().waitForEvent("page"), action()]);
    page.on("dialog", () => {});
    const user = new User(page, this.display);
    await user.waitForStatus();
    return user;
  }

  /** Waits for the toolbar's status line to match `pattern`. */
  waitForStatus(pattern = /./) {
    return this.page.locator("tdscript-toolbar #status").filter({ hasText: pattern }).waitFor();
  }

  clickToolbar(label) {
    return this.click(this.page.locator("tdscript-toolbar").getByRole("button", { name: label, exact: true }));
  }

  async selectTool(label) {
    await this.clickToolbar(label);
    await this.page.locator("tdscript-toolbar [aria-pressed=true]").waitFor();
  }

  async useTool(label, target) {
    await this.selectTool(label);
    await this.click(target);
    await this.page.locator("tdscript-toolbar [aria-pressed=true]").waitFor({ state: "detached" });
  }

  async writeAssertion(claim) {
    await this.respondToDialog(() => this.clickToolbar("Assert…"), claim);
  }
}
