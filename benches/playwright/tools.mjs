// Writes a flow as a project for each tool, and runs it.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";

export const root = resolve(import.meta.dirname, "../..");
export const modules = join(root, "target/components/node_modules");
const binary = process.env.TDSCRIPT ?? join(root, "target/release/tdscript");
const isFirefox = process.env.TD_BROWSER_NAME === "firefox";
export const browser =
  process.env.TD_BROWSER ??
  execFileSync("which", [isFirefox ? "firefox-esr" : "chromium-headless-shell"], { encoding: "utf8" }).trim();
/** scripts/bench-firefox installs the Playwright version that drives a stock Firefox. */
const playwrightModules = isFirefox ? join(root, "target/components/firefox-peer/node_modules") : modules;

export const temporaryDirectory = mkdtempSync(join(tmpdir(), "tdscript-bench-"));
process.on("exit", () => rmSync(temporaryDirectory, { recursive: true, force: true }));

/** Joins each step's line for one tool. @param {string[][]} steps @param {number} toolIndex */
const joinLines = (steps, toolIndex) => steps.map((lines) => `${lines[toolIndex]}\n`).join("");
const range = (count) => Array.from({ length: count }, (_, n) => n);

export const tdscript = {
  name: "tdscript",
  command: [binary, "run"],
  watch: { command: [binary, "watch"], env: {}, waitsForSave: false },
  extension: "rhai",
  prepare(directory, isSecure, hasTouch) {
    // For `assert_accessible`.
    symlinkSync(modules, join(directory, "node_modules"));
    writeFileSync(join(directory, "tdscript.toml"), `touch = ${hasTouch}\nignore_https_errors = ${isSecure}`);
  },
  source: (url, steps, tests, setup) =>
    range(tests)
      .map((n) => `test "flow ${n}" {\n${joinLines(setup, 0)}open("${url}");\n${joinLines(steps, 0)}}\n`)
      .join(""),
  async timings(project) {
    await project.run("--json", "steps.json");
    return readTimings(project);
  },
};

/** benches/library.rs, which runs a project through the library. */
export const library = { ...tdscript, name: "The library", command: [join(dirname(binary), "examples/library")] };

/** Returns the time from the opened page to the last step, and that of each line after `open`. @param {Project} project */
export function readTimings(project) {
  const [test] = JSON.parse(readFileSync(join(project.directory, "steps.json"))).tests;
  const [opened, last] = [test.steps[0], test.steps.at(-1)];
  const end = (step) => step.start_ms + step.duration_ms;
  const lines = [...Map.groupBy(test.steps.slice(1), (step) => step.line).values()].map(
    (steps) => Math.max(...steps.map(end)) - steps[0].start_ms,
  );
  return { steps: end(last) - end(opened), lines };
}

export const playwright = {
  name: "Playwright",
  command: [process.execPath, join(playwrightModules, "@playwright/test/cli.js"), "test"],
  get watch() {
    return { command: this.command, env: { PWTEST_WATCH: "1" }, waitsForSave: true };
  },
  extension: "spec.js",
  prepare(directory, isSecure, hasTouch) {
    symlinkSync(playwrightModules, join(directory, "node_modules"));
    const use = { ignoreHTTPSErrors: isSecure, hasTouch, launchOptions: { executablePath: browser } };
    const config = { use: isFirefox ? { ...use, browserName: "firefox", channel: "moz-firefox" } : use };
    writeFileSync(join(directory, "playwright.config.js"), `module.exports = ${JSON.stringify(config)};`);
  },
  source: (url, steps, tests, setup) =>
    `const { test, expect } = require("@playwright/test");\n${range(tests)
      .map(
        (n) => `test("flow ${n}", async ({ page }) => {
          const lines = [];
          const timed = async (work) => { const from = performance.now(); await work(); lines.push(performance.now() - from); };
          ${joinLines(setup, 1)}await page.goto("${url}");
          const from = performance.now();
          ${joinLines(steps, 1)}
          console.log("TIMINGS", JSON.stringify({ steps: performance.now() - from, lines }));
        });\n`,
      )
      .join("")}`,
  timings: async (project) => JSON.parse(/TIMINGS (.*)/.exec((await project.run()).output)[1]),
};

export class Project {
  constructor(tool, url, steps, { files = 1, testsPerFile = 1, setup = [], isSecure = false, hasTouch = false } = {}) {
    this.tool = tool;
    this.directory = join(temporaryDirectory, `${readdirSync(temporaryDirectory).length}`);
    this.source = tool.source(url, steps, testsPerFile, setup);
    mkdirSync(this.directory);
    tool.prepare(this.directory, isSecure, hasTouch);
    for (const n of range(files)) this.save(n, "");
  }

  save(file, comment) {
    writeFileSync(join(this.directory, `flow${file}.${this.tool.extension}`), `${this.source}// ${comment}\n`);
  }

  start([program, ...args], env = {}) {
    const { CI, ...inherited } = process.env;
    const options = { cwd: this.directory, env: { ...inherited, NO_COLOR: "1", TD_BROWSER: browser, ...env } };
    const child = Object.assign(spawn(program, args, options), { output: "" });
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (text) => {
        child.output += text;
        child.emit("output");
      });
    }
    return child;
  }

  /** Runs the whole process. `onStart` gets it as it starts. */
  async run(...args) {
    const from = performance.now();
    const child = this.start([...this.tool.command, ...args]);
    this.onStart?.(child);
    const [status] = await once(child, "close");
    if (status !== 0) throw new Error(`${this.tool.name} failed:\n${child.output}`);
    return { milliseconds: performance.now() - from, output: child.output };
  }

  timings() {
    return this.tool.timings(this);
  }

  /** The peak resident memory of the tool's own processes, without the browser, in MB. */
  async memory(...args) {
    const peaks = new Map();
    let timer;
    this.onStart = (child) => {
      timer = setInterval(() => recordPeakMemory(child.pid, peaks), 10);
    };
    await this.run(...args).finally(() => clearInterval(timer));
    this.onStart = undefined;
    return [...peaks.values()].reduce((sum, kilobytes) => sum + kilobytes, 0) / 1024;
  }

  /** Starts watch mode in a terminal. The result saves the file, and resolves to the time until it has passed. */
  async watch(...args) {
    const { command, env, waitsForSave } = this.tool.watch;
    const child = this.start(["script", "-qec", [...command, ...args].join(" "), "/dev/null"], env);
    const waitForOutput = async (pattern) => {
      while (!pattern.test(child.output)) await once(child, "output", { signal: AbortSignal.timeout(60000) });
      child.output = "";
    };
    await waitForOutput(waitsForSave ? /Waiting for file changes/ : /1 passed/);
    const save = async () => {
      await new Promise((resolve) => setTimeout(resolve, 1000));
      const from = performance.now();
      this.save(0, from);
      await waitForOutput(/1 passed/);
      return performance.now() - from;
    };
    const quit = async () => {
      child.stdin.write("q");
      await once(child, "close");
    };
    return { save, quit };
  }
}

function recordPeakMemory(pid, peaks) {
  try {
    const status = readFileSync(`/proc/${pid}/status`, "utf8");
    if (!/^Name:\s+(tdscript|node|MainThread)/.test(status)) return;
    // A child that has not yet become its own program still looks like its parent.
    if (peaks.size && /^Name:\s+tdscript/.test(status) && !peaks.has(pid)) return;
    peaks.set(pid, Number(/VmHWM:\s+(\d+)/.exec(status)[1]));
    const children = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").split(" ").filter(Boolean);
    for (const child of children) recordPeakMemory(child, peaks);
  } catch {
    // It has exited.
  }
}
