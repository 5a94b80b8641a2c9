// Times tdscript beside Playwright Test, alternating, on one browser binary and with default settings.
// Usage: run.mjs [CASE...], with ROUNDS and APPS (names, separated by commas) in the environment.
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as expenses from "./apps/expenses.mjs";
import { createRepository, djangoSteps, giteaSteps, jupyterLabSteps, PASSWORD, startApp } from "./apps/installed.mjs";
import * as inventory from "./apps/inventory.mjs";
import * as tickets from "./apps/tickets.mjs";
import * as flows from "./flows.mjs";
import { buildFunctionsPage, functionSteps, functions } from "./functions.mjs";
import { alternate, createFileHandler, getMedian, printRow, serve, startServer } from "./measure.mjs";
import { library, modules, Project, playwright, readTimings, root, tdscript } from "./tools.mjs";

const apps = Object.entries({
  tickets,
  expenses,
  TodoMVC: { handleRequest: createFileHandler(join(modules, "todomvc/examples/react")), steps: flows.todomvc },
  shop: { handleRequest: createFileHandler(join(root, "scenarios/shop")), steps: flows.shop },
}).filter(([name]) => process.env.APPS?.split(",").includes(name) ?? true);

const SUITE = { files: 4, testsPerFile: 5 };
const MOCK_STEP = [
  `mock("*/tickets.config", #{ json: #{} });`,
  `await page.route("**/tickets.config", (route) => route.fulfill({ json: {} }));`,
];

const createProjects = (url, steps, options) =>
  [tdscript, playwright].map((tool) => new Project(tool, url, steps, options));

/** Prints the time of the whole process. @param {string} work @param {Project[]} projects */
async function measureProcess(work, projects) {
  printRow(work, await alternate(projects, (project) => project.run("--workers", "2")), (run) => run.milliseconds);
}

/** Calls `measure` with the row's label and the projects of each small app. @param {string} work */
async function measureEachApp(work, options, measure = measureProcess) {
  for (const [name, { handleRequest, steps }] of apps) {
    const { url } = await startServer(handleRequest, options.isSecure);
    await measure(`${work}, ${name}`, createProjects(url, steps, options));
  }
}

const cases = {
  cold: () => measureEachApp("One cold test", {}),
  steps: () =>
    measureEachApp("Steps", {}, async (work, projects) => {
      printRow(work, await alternate(projects, (project) => project.timings()), ({ steps }) => steps);
    }),
  suite: () => measureEachApp("20 tests", SUITE),
  https: () => measureEachApp("20 tests over https", { ...SUITE, isSecure: true }),
  mocks: () => measureEachApp("20 tests with a mock", { ...SUITE, setup: [MOCK_STEP] }),

  watch: () =>
    measureEachApp("Save to result", {}, async (work, projects) => {
      const watchers = [];
      for (const project of projects) watchers.push(await project.watch());
      printRow(work, await alternate(watchers, (watcher) => watcher.save()));
      await Promise.all(watchers.map((watcher) => watcher.quit()));
    }),

  async mixed() {
    for (const elementCount of [900, 10000]) {
      const { url } = await serve(() => inventory.buildPage(elementCount));
      const open = [`open("${url}");`, `await page.goto("${url}");`];
      const results = await alternate(createProjects("about:blank", [open, ...inventory.steps]), (project) =>
        project.timings(),
      );
      printRow(`Load and 28 steps, ${elementCount.toLocaleString("en")} elements`, results, ({ steps }) => steps);
    }
  },

  async gitea() {
    using app = await startApp("tests/apps/gitea/start");
    const repository = await createRepository(app.origin, ["Crash on start", "Slow search"]);
    await measureProcess(
      "Gitea",
      createProjects(`${app.origin}user/login?redirect_to=/ada/${repository}/issues`, giteaSteps),
    );
  },

  async jupyterlab() {
    using app = await startApp("tests/apps/jupyterlab/start");
    await measureProcess("JupyterLab", createProjects(`${app.origin}lab?reset&token=${PASSWORD}`, jupyterLabSteps));
  },

  async django() {
    using app = await startApp("scripts/django-admin");
    await measureProcess("Django admin", createProjects(`${app.origin}admin/`, djangoSteps));
  },

  async memory() {
    const { url } = await startServer(tickets.handleRequest);
    const results = [];
    for (const project of createProjects(url, tickets.steps, SUITE))
      results.push([await project.memory("--workers", "2")]);
    printRow("The runner's own memory, 20 tests", results, undefined, "MB");
  },

  async functions() {
    for (const elements of [200, 10000]) {
      const { url } = await serve(() => buildFunctionsPage(elements));
      const results = await alternate(createProjects(url, functionSteps, { hasTouch: true }), (project) =>
        project.timings(),
      );
      for (const [index, name] of Object.keys(functions).entries()) {
        printRow(`${elements.toLocaleString("en")} elements, ${name}`, results, ({ lines }) => lines[index]);
      }
    }
  },

  async interfaces() {
    console.log("\n| Work | `run` | `watch` | The library |\n|---|---|---|---|");
    for (const elementCount of [200, 10000]) {
      const { url } = await serve(() => buildFunctionsPage(elementCount));
      const [project, watchedProject, libraryProject] = [tdscript, tdscript, library].map(
        (tool) => new Project(tool, url, functionSteps, { hasTouch: true }),
      );
      const watcher = await watchedProject.watch("--json", "steps.json");
      async function measureWatch() {
        await watcher.save();
        // The report is written after the summary.
        await sleep(500);
        return readTimings(watchedProject);
      }
      const measurements = [() => project.timings(), measureWatch, () => libraryProject.timings()];
      const results = await alternate(measurements, (measure) => measure());
      await watcher.quit();
      const printMedians = (work, pick) => {
        const cells = results.map((runs) => `${getMedian(runs.map(pick)).toFixed(1)} ms`);
        console.log(`| ${elementCount.toLocaleString("en")} elements, ${work} | ${cells.join(" | ")} |`);
      };
      for (const [index, name] of Object.keys(functions).entries()) printMedians(name, ({ lines }) => lines[index]);
      printMedians("all functions", ({ steps }) => steps);
    }
  },

  async scaling() {
    const projects = [200, 2000].map((testCount) => {
      const source = () => `for index in 0..${testCount} { test \`row \${index}\` { assert(index >= 0); } }\n`;
      return new Project({ ...tdscript, source });
    });
    const results = await alternate(projects, (project) => project.run());
    const [small, large] = results.map((runs) => getMedian(runs.map((run) => run.milliseconds)));
    console.log(`\n200 data-driven tests take ${small.toFixed(0)} ms, and 2,000 take ${large.toFixed(0)} ms.`);
  },
};

console.log("| Work | tdscript | Playwright | Ratio |\n|---|---|---|---|");
for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(cases)) await cases[name]();
