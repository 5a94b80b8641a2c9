// Explores an app, saves a test, runs it, breaks the app, pauses and repairs the test.
// Usage, in a project whose .env has PASSWORD: node repair.mjs FLOW APP_URL
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { parseEnv, promisify } from "node:util";
import { connectClient, getText } from "./client.mjs";
import { flows } from "./flows.mjs";

const { TDSCRIPT, NODE_MODULES } = process.env;
const { PASSWORD } = parseEnv(readFileSync(".env", "utf8"));
const [flow, appUrl] = [flows[process.argv[2]], process.argv[3]];
const TEST_PATH = "tests/saved.rhai";
let isBroken = false;

// Forwards to the app, and renames the button while `isBroken` is set.
const proxy = createServer((incoming, outgoing) => {
  const { "accept-encoding": _, "if-modified-since": __, "if-none-match": ___, ...headers } = incoming.headers;
  const upstream = request(appUrl + incoming.url, { method: incoming.method, headers }, async (response) => {
    if (!isBroken || !response.headers["content-type"]?.startsWith("text/html")) {
      return response.pipe(outgoing.writeHead(response.statusCode, response.headers));
    }
    const html = await text(response);
    delete response.headers["content-length"];
    outgoing.writeHead(response.statusCode, response.headers);
    outgoing.end(html.replace(new RegExp(`${flow.oldLabel}\\s*</button>`), `${flow.newLabel}</button>`));
  });
  // An event stream would otherwise keep this process running.
  outgoing.on("close", () => upstream.destroy());
  incoming.pipe(upstream.on("error", () => outgoing.destroy()));
});
await once(proxy.listen(0, "127.0.0.1"), "listening");
const config = [
  `base_url = "http://127.0.0.1:${proxy.address().port}"`,
  `browser_args = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]`,
  "find_timeout = 2000",
];
writeFileSync("tdscript.toml", config.join("\n"));

const client = await connectClient(NODE_MODULES, { command: TDSCRIPT, args: ["mcp"] });

/** Returns the reply's text. @param {string} name @param {object} args */
async function callTool(name, args, expectsError = false) {
  const result = await client.callTool({ name, arguments: args });
  assert.equal(result.isError, expectsError, getText(result));
  assert.ok(!JSON.stringify(result).includes(PASSWORD));
  return getText(result);
}

/** Runs one request in a new server, and returns its result. @param {string[]} args */
async function runInspector(...args) {
  const inspector = join(NODE_MODULES, ".bin/mcp-inspector");
  const env = { ...process.env, MCP_CATALOG_PATH: join(process.cwd(), "catalog.json"), DO_NOT_TRACK: "1" };
  const { stdout } = await promisify(execFile)(inspector, ["--cli", TDSCRIPT, "mcp", ...args], { env });
  return JSON.parse(stdout);
}

let replies = await callTool("run_steps", { code: `open("${flow.path}")` });
assert.match(await callTool("get_snapshot", { filter: "password" }), /\[Password field\]/);
assert.equal((await client.callTool({ name: "take_screenshot", arguments: {} })).content[0].mimeType, "image/png");
assert.match(await callTool("run_steps", { code: `find("Passwort field").click()` }, true), /"Password field"/);
for (const step of flow.steps) {
  for (const [, locator] of step.matchAll(/find\("(.*?)"\)/g)) assert.ok(replies.includes(`[${locator}]`), locator);
  replies += await callTool("run_steps", { code: step.replace("PASSWORD", JSON.stringify(PASSWORD)) });
}
assert.match(await callTool("save_test", { path: TEST_PATH, name: "saved flow" }), /\n1 passed in /);
assert.doesNotMatch(readFileSync(TEST_PATH, "utf8"), /Passwort/);
assert.match(await callTool("run_tests", {}), /^1 passed in /);

isBroken = true;
const [oldLocator, newLocator] = [`${flow.oldLabel} button`, `${flow.newLabel} button`];
const failure = await callTool("run_tests", { pause_on_failure: true }, true);
assert.ok(failure.includes(`Element "${oldLocator}" not found`) && failure.includes(`[${newLocator}]`), failure);
assert.match(await callTool("run_steps", { code: `find("${newLocator}").click()` }), flow.repairedReply);
writeFileSync(TEST_PATH, readFileSync(TEST_PATH, "utf8").replace(oldLocator, newLocator));
assert.equal(await callTool("check_script", { paths: [TEST_PATH] }), "No problems in 1 file.");
await client.close();

assert.equal((await runInspector("--method", "tools/list")).tools.length, 7);
const result = await runInspector("--method", "tools/call", "--tool-name", "run_tests", "--tool-arg", "grep=saved");
assert.match(getText(result), /^1 passed in /);
proxy.close().closeAllConnections();
