// Runs each flow on each mutation of its app in tdscript and in Playwright Test, and prints the misses.
// Usage: run.mjs [TEXT], with TOOLS (`tdscript`, `Playwright` or both) in the environment.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createRepository, startApp } from "../playwright/apps/installed.mjs";
import { serveDirectory } from "../playwright/measure.mjs";
import { modules, Project, playwright, root, tdscript } from "../playwright/tools.mjs";
import { breaks, harmlessChanges } from "./cases.mjs";
import { flows, ISSUE_TITLES } from "./flows.mjs";
import { startProxy } from "./proxy.mjs";

/** Both tools wait this long for an element or an assertion. It is Playwright's default for assertions. */
const TIMEOUT_MS = 5000;

/** How to write one test for each tool, run the tests, and read which of them passed. */
const adapters = [
  {
    tool: tdscript,
    header: `options(#{ find_timeout: ${TIMEOUT_MS}, assert_timeout: ${TIMEOUT_MS} });`,
    formatTest: (name, steps) => `test "${name}" {\n${steps.map(([line]) => `${line};\n`).join("")}}`,
    flags: ["--json", "results.json"],
    parseResults: (report) => report.tests.map((test) => [test.name, test.status === "passed"]),
  },
  {
    tool: playwright,
    header: `const { test, expect } = require("@playwright/test"); test.use({ actionTimeout: ${TIMEOUT_MS} });`,
    formatTest: (name, steps) =>
      `test("${name}", async ({ page }) => {\n${steps.map(([, line]) => `await ${line};\n`).join("")}});`,
    flags: ["--fully-parallel", "--reporter", "line,json"],
    parseResults: (report) => report.suites[0].specs.map((spec) => [spec.title, spec.ok]),
  },
].filter(({ tool }) => process.env.TOOLS?.includes(tool.name) ?? true);

const cases = Object.keys(breaks)
  .flatMap((app) =>
    [{ kind: "Unchanged", name: "unchanged" }, ...breaks[app], ...harmlessChanges[app]].map((mutation) => ({
      ...mutation,
      app,
      name: `${app}: ${mutation.name}`,
      isBreak: breaks[app].includes(mutation),
    })),
  )
  .filter(({ name }) => name.includes(process.argv[2] ?? ""));
const origins = {
  shop: await serveDirectory(join(root, "scenarios/shop")),
  todomvc: await serveDirectory(join(modules, "todomvc/examples/vanillajs")),
  gitea: cases.some(({ app }) => app === "gitea") ? (await startApp("tests/apps/gitea/start")).origin : "",
};

/** Runs every case in one tool, and returns the cases with the wrong result. */
async function findWrongResults({ tool, header, formatTest, flags, parseResults }) {
  const [tests, proxies] = [[header], new Map()];
  for (const mutation of cases) {
    const proxy = await startProxy(origins[mutation.app], mutation);
    const repository = mutation.app === "gitea" ? await createRepository(origins.gitea, ISSUE_TITLES) : "";
    tests.push(
      formatTest(mutation.name, flows[mutation.app]).replace("{url}", proxy.url).replace("{repository}", repository),
    );
    proxies.set(mutation, proxy);
  }
  const project = new Project({ ...tool, source: () => tests.join("\n") });
  const child = project.start([...tool.command, "--workers", "2", ...flags], {
    PLAYWRIGHT_JSON_OUTPUT_NAME: "results.json",
  });
  await once(child, "close");
  if (process.env.VERBOSE) console.error(child.output);
  const hasPassed = new Map(parseResults(JSON.parse(readFileSync(join(project.directory, "results.json")))));
  for (const [{ kind, name }, { isApplied }] of proxies) {
    if (kind === "Unchanged" && !hasPassed.get(name))
      throw new Error(`${tool.name} fails on "${name}":\n${child.output}`);
    if (kind !== "Unchanged" && !isApplied)
      throw new Error(`The mutation "${name}" was never applied in ${tool.name}.`);
  }
  return cases.filter(({ name, isBreak }) => hasPassed.get(name) === isBreak);
}

const wrongResults = [];
for (const adapter of adapters) wrongResults.push(await findWrongResults(adapter));

const printRow = (...cells) => console.log(`| ${cells.join(" | ")} |`);
const printCounts = (label, group) =>
  printRow(label, group.length, ...wrongResults.map((wrong) => group.filter((item) => wrong.includes(item)).length));
printRow("Mutation", "Cases", ...adapters.map(({ tool }) => `Wrong in ${tool.name}`));
printRow("---", "---", ...adapters.map(() => "---"));
const breakCases = cases.filter(({ isBreak }) => isBreak);
for (const [kind, group] of Map.groupBy(breakCases, ({ kind }) => kind)) printCounts(kind, group);
printCounts("**All breaks**", breakCases);
printCounts(
  "**Harmless changes**",
  cases.filter(({ kind }) => kind === "Harmless"),
);
for (const [index, { tool }] of adapters.entries()) {
  console.log(`\nWrong in ${tool.name}:`);
  for (const { name, isCovered = true } of wrongResults[index])
    console.log(`- ${name}${isCovered ? "" : " (not covered)"}`);
}
const tdscriptErrors = adapters[0].tool === tdscript ? wrongResults[0] : [];
process.exit(tdscriptErrors.some(({ isCovered = true }) => isCovered) ? 1 : 0);
