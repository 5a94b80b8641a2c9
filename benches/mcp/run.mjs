// Compares `tdscript mcp` with Playwright MCP and agent-browser, and prints a Markdown table.
import assert from "node:assert/strict";
import { join } from "node:path";
import { getMedian, serveDirectory } from "../playwright/measure.mjs";
import { root } from "../playwright/tools.mjs";
import { AgentBrowser, PlaywrightMcp, Tdscript } from "./servers.mjs";

const ROUNDS = Number(process.env.ROUNDS ?? 15);
const signInUrl = await serveDirectory(join(root, "tests/mcp/site"));
const tableUrl = `${signInUrl}orders.html`;

const REMEMBER_STEP = { action: "click", target: { role: "checkbox", name: "Remember me" } };
const createShipStep = (row) => ({ action: "click", target: { role: "button", name: "Ship", row: String(row) } });
/** The eight steps between opening the page and the final assertion. */
const TASK_STEPS = [
  { action: "fill", target: { role: "textbox", name: "Email" }, value: "ada@example.com" },
  { action: "fill", target: { role: "textbox", name: "Password" }, value: "correct-horse" },
  REMEMBER_STEP,
  { action: "click", target: { role: "button", name: "Sign in" } },
  createShipStep(1077),
  { action: "click", target: { role: "button", name: "Edit", row: "1050" } },
  { action: "select", target: { role: "combobox", name: "Status" }, value: "Paid" },
  { action: "click", target: { role: "button", name: "Save" } },
];

const servers = [new Tdscript(), new PlaywrightMcp(), new AgentBrowser()];
const [, playwright, agentBrowser] = servers;
const formatNumber = (value) => value.toLocaleString("en-US", { maximumFractionDigits: value < 100 ? 1 : 0 });

/** @param {string} label @param {(number | undefined)[]} values */
function printRow(label, values) {
  console.log(`| ${label} | ${values.map((value) => (value === undefined ? "" : formatNumber(value))).join(" | ")} |`);
}

/** Calls `measure` for one server at a time. */
const measureEach = (measure) => Array.fromAsync(servers, measure);

async function openPage(server, url) {
  server.transcript = "";
  await server.openPage(url);
}

/** Returns the bytes of the task's calls. */
async function runTask(server) {
  server.byteCount = 0;
  await openPage(server, signInUrl);
  for (const step of TASK_STEPS) await server.performStep(step);
  await server.assertText("Order 1050 is now Paid.");
  return server.byteCount;
}

/** Alternates between the servers, and returns each one's median in milliseconds after a warm-up round. */
async function timeEach(operation) {
  const rounds = [];
  for (let round = 0; round <= ROUNDS; round++) {
    rounds.push(
      await measureEach(async (server) => {
        const start = performance.now();
        await operation(server, round);
        return performance.now() - start;
      }),
    );
  }
  return servers.map((_, index) => getMedian(rounds.slice(1).map((times) => times[index])));
}

/** `expectedText` must be in the changes that each server reports. */
async function measurePage(name, url, createStep, expectedText) {
  await measureEach((server) => openPage(server, url));
  printRow(
    `${name}: snapshot, bytes`,
    await measureEach(async (server) => Buffer.byteLength(await server.getSnapshot())),
  );
  printRow(`${name}: snapshot, ms`, await timeEach((server) => server.getSnapshot()));
  await agentBrowser.getSnapshot({ delta: true });
  const clickTimes = [];
  const totalTimes = await timeEach(async (server, round) => {
    const start = performance.now();
    let reply = await server.performStep(createStep(round));
    if (server === agentBrowser) {
      clickTimes.push(performance.now() - start);
      reply = await server.getSnapshot({ delta: true });
    }
    assert.ok(reply.includes(expectedText), reply);
  });
  printRow(`${name}: click with its changes, ms`, totalTimes);
  printRow(`${name}: click alone, ms`, [undefined, undefined, getMedian(clickTimes.slice(1))]);
}

try {
  await measureEach((server) => server.start());
  console.log(`| | ${servers.map((server) => server.label).join(" | ")} |\n|---|---|---|---|`);
  const toolLists = await measureEach(async (server) => (await server.client.listTools()).tools);
  printRow(
    "Tools",
    toolLists.map((tools) => tools.length),
  );
  printRow(
    "Tool schemas, bytes",
    toolLists.map((tools) => Buffer.byteLength(JSON.stringify(tools))),
  );
  printRow("10-step task, bytes", await measureEach(runTask));
  playwright.usesSearch = true;
  printRow("10-step task with `browser_find`, bytes", [undefined, await runTask(playwright), undefined]);
  await measurePage("Sign-in form", signInUrl, () => REMEMBER_STEP, "Remember me");
  await measurePage("100-row table", tableUrl, (round) => createShipStep(1001 + round), "Shipped");
} finally {
  await Promise.allSettled(servers.map((server) => server.close()));
}
