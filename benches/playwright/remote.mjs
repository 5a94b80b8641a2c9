// Times tdscript beside Playwright's connectOverCDP, on one browser behind a latency proxy.
// Usage: remote.mjs [speed | trips], with ROUNDS in the environment.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { shop } from "./flows.mjs";
import { alternate, printRow, serveDirectory } from "./measure.mjs";
import { browser, Project, playwright, root, temporaryDirectory, tdscript } from "./tools.mjs";

const shopUrl = await serveDirectory(join(root, "scenarios/shop"));

const flags = ["--disable-gpu", "--disable-background-networking", "--remote-debugging-port=0"];
if (process.getuid() === 0) flags.push("--no-sandbox");
const remote = spawn(browser, [...flags, `--user-data-dir=${join(temporaryDirectory, "profile")}`], { detached: true });
process.prependListener("exit", () => process.kill(-remote.pid, "SIGKILL"));
let port;
while (!port) port = /listening on ws:\/\/[\d.]+:(\d+)/.exec(await once(remote.stderr, "data"))?.[1];

/** The address of a proxy that delays all data by half of `roundTrip` milliseconds, each way. */
async function startLatencyProxy(roundTrip) {
  const forward = (from, to) => {
    from.on("data", (bytes) => setTimeout(() => to.write(bytes), roundTrip / 2));
    from.on("close", () => setTimeout(() => to.destroy(), roundTrip / 2)).on("error", () => {});
  };
  const proxy = createServer({ noDelay: true }, (client) => {
    const server = connect({ port, host: "127.0.0.1", noDelay: true });
    forward(client, server);
    forward(server, client);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${proxy.address().port}`;
}

const tdscriptSide = (endpoint) =>
  new Project({ ...tdscript, command: [...tdscript.command, "--set", `connect=${endpoint}`] }, shopUrl, shop);

/** A plain script, which spares Playwright the start of its test runner. */
const playwrightSide = (endpoint) => {
  const source = (url, steps) => `const { chromium, expect } = require("@playwright/test");
    (async () => {
      const browser = await chromium.connectOverCDP("${endpoint}");
      const page = await browser.newPage({ viewport: { width: 1366, height: 768 } });
      await page.goto("${url}");
      const from = performance.now();
      ${steps.map(([, line]) => line).join("\n")}
      console.log("TIMINGS", JSON.stringify({ steps: performance.now() - from }));
      await browser.close();
    })();`;
  return new Project({ ...playwright, command: [process.execPath, "flow0.spec.js"], source }, shopUrl, shop);
};

const cases = {
  async speed() {
    const endpoint = await startLatencyProxy(50);
    const results = await alternate([tdscriptSide(endpoint), playwrightSide(endpoint)], async (project) => {
      const from = performance.now();
      return { ...(await project.timings()), whole: performance.now() - from };
    });
    console.log("| Work | tdscript | Playwright | Ratio |\n|---|---|---|---|");
    printRow("One test, whole process", results, ({ whole }) => whole);
    printRow("The steps alone", results, ({ steps }) => steps);
  },

  // At this latency, the whole round trips that fit into a step's time are those that it made.
  async trips() {
    const roundTrip = 200;
    const project = tdscriptSide(await startLatencyProxy(roundTrip));
    await project.run("--json", "steps.json");
    const [{ steps }] = JSON.parse(readFileSync(join(project.directory, "steps.json"))).tests;
    const trips = (step) => Math.floor(step.duration_ms / roundTrip);
    const row = (name, counts) => {
      const mean = counts.reduce((sum, count) => sum + count) / counts.length;
      console.log(`| ${name} | ${counts.length} | ${mean.toFixed(1)} | ${Math.max(...counts)} |`);
    };
    console.log("| Step | Times | Round trips, mean | Most |\n|---|---|---|---|");
    for (const action of new Set(steps.map((step) => step.action))) {
      row(action, steps.filter((step) => step.action === action).map(trips));
    }
    const lines = new Map();
    for (const step of steps.slice(1)) lines.set(step.line, (lines.get(step.line) ?? 0) + trips(step));
    row("A whole line after `open`", [...lines.values()]);
  },
};

for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(cases)) await cases[name]();
process.exit();
