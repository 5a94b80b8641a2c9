// Runs tdscript in a temporary project, on a private X display.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { globSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { User, waitUntil } from "./user.mjs";

export const MODULES = join(import.meta.dirname, "../../target/components/node_modules");
const { chromium } = createRequire(import.meta.url)(join(MODULES, "playwright-core"));

export class Session {
  directory = mkdtempSync(join(tmpdir(), "recording-"));
  root = join(this.directory, "project");
  children = [];

  /** @param {boolean} usesXInput */
  async startDisplay(usesXInput) {
    const stdio = ["ignore", "pipe", "ignore"];
    const server = this.spawnChild("Xvfb", ["-displayfd", "1", "-screen", "0", "1440x1000x24", "-nolisten", "tcp"], {
      stdio,
    });
    const display = `:${String((await once(server.stdout, "data"))[0]).trim()}`;
    this.environment = { ...process.env, DISPLAY: display, TMPDIR: this.directory, CI: "", NO_COLOR: "1" };
    this.inputDisplay = usesXInput ? display : undefined;
    if (usesXInput) this.spawnChild("openbox", [], { stdio: "ignore", env: this.environment });
    mkdirSync(this.root);
  }

  spawnChild(program, args, options) {
    const child = spawn(program, args, options);
    this.children.push(child);
    return child;
  }

  writeFile(name, content) {
    mkdirSync(dirname(join(this.root, name)), { recursive: true });
    writeFileSync(join(this.root, name), content);
  }

  readFile(name) {
    return readFileSync(join(this.root, name), "utf8");
  }

  /** `exit` resolves to the exit code. `output` has both standard streams so far. */
  startCommand(args) {
    const child = this.spawnChild(process.env.TDSCRIPT, args, { cwd: this.root, env: this.environment });
    const command = { child, output: "", exit: once(child, "close").then(([code]) => code) };
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (data) => (command.output += data));
    command.waitForOutput = (text) =>
      waitUntil(`the output ${JSON.stringify(text)}`, () => {
        if (command.output.includes(text)) return true;
        if (child.exitCode !== null) throw new Error(`tdscript exited:\n${command.output}`);
      });
    return command;
  }

  async runCommand(args) {
    const command = this.startCommand(args);
    return { code: await command.exit, output: command.output };
  }

  /** Starts a headed command, and connects to its page once it has printed `readyText`. */
  async startHeaded(args, readyText) {
    const browserArguments = [
      "--remote-debugging-port=0",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
    ];
    const command = this.startCommand([...args, "--set", `browser_args=${JSON.stringify(browserArguments)}`]);
    this.lastCommand = command;
    await command.waitForOutput(readyText);
    const [portFile] = globSync(join(this.directory, "*/DevToolsActivePort"));
    const port = readFileSync(portFile, "utf8").split("\n")[0];
    const browser = await chromium.connectOverCDP(`http://127.0.0.1:${port}`, { noDefaults: true });
    const [page] = browser.contexts().flatMap((context) => context.pages());
    page.context().setDefaultTimeout(60_000);
    // Without a listener, Playwright dismisses each dialog.
    page.on("dialog", () => {});
    const user = new User(page, this.inputDisplay);
    await user.waitForStatus();
    return { command, user };
  }

  startRecording(args = []) {
    return this.startHeaded(["record", ...args], "Recording.");
  }

  /** Saves the whole screen, with the browser's own windows. */
  saveScreenshot(path) {
    const input = ["-f", "x11grab", "-i", this.environment.DISPLAY];
    spawnSync("ffmpeg", ["-y", "-loglevel", "error", ...input, "-frames:v", "1", path]);
  }

  async close() {
    for (const child of this.children.toReversed()) {
      if (child.kill()) await once(child, "exit");
    }
    rmSync(this.directory, { recursive: true, force: true, maxRetries: 10 });
  }
}
