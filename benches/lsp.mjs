// Times `tdscript lsp` from an edit to its diagnostics, and from a request to its response.
// Usage: node lsp.mjs TDSCRIPT

import assert from "node:assert";
import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { pathToFileURL } from "node:url";

const ROUND_COUNT = 100;
const TEST_COUNT = 100;

/** Returns a test of 10 lines, whose phrases differ from those of other tests. */
function formatTest(index) {
  return `test "edits order ${index}" {
    open("/orders/${index}");
    forms::fill(#{ "Customer": "Customer ${index}", "Express": true });
    find("Quantity field in the row for Item ${index}").fill(${index});
    find("Save button in the Order ${index} section", #{ timeout: 500 }).click();
    assert("the heading says 'Order ${index}'");
    assert("the Total cell in the row for Item ${index} is '${index}.00'");
    let rows = find_all("rows in the Items ${index} table");
    assert_eq(rows.len(), ${index});
}
`;
}

using directory = fs.mkdtempDisposableSync(path.join(os.tmpdir(), "tdscript-lsp-"));
fs.writeFileSync(path.join(directory.path, "tdscript.toml"), 'base_url = "http://localhost:3000"');
const uri = pathToFileURL(path.join(directory.path, "orders.rhai")).href;
const tests = Array.from({ length: TEST_COUNT }, (_, index) => formatTest(index));
const script = `import "std/forms" as forms;\n${tests.join("")}`;

const server = spawn(process.argv[2], ["lsp"], { cwd: directory.path, stdio: ["pipe", "pipe", "inherit"] });
const messages = new EventEmitter();
let buffer = Buffer.alloc(0);
server.stdout.on("data", (chunk) => {
  buffer = Buffer.concat([buffer, chunk]);
  const bodyStart = buffer.indexOf("\r\n\r\n") + 4;
  const bodyEnd = bodyStart + Number(buffer.toString("latin1", 0, bodyStart).match(/\d+/)?.[0]);
  if (!(buffer.length >= bodyEnd)) return;
  messages.emit("message", JSON.parse(buffer.toString("utf8", bodyStart, bodyEnd)));
  buffer = buffer.subarray(bodyEnd);
});

function sendMessage(message) {
  const body = JSON.stringify({ jsonrpc: "2.0", ...message });
  server.stdin.write(`Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
}

/** Sends `message`, and returns the server's next message. */
async function exchangeMessage(message) {
  sendMessage(message);
  return (await once(messages, "message"))[0];
}

/** Prints the times of `roundCount` calls of `runRound`, which receives the round's number. */
async function measureRounds(label, roundCount, runRound) {
  const times = [];
  for (let round = 1; round <= roundCount; round++) {
    const start = performance.now();
    await runRound(round);
    times.push(performance.now() - start);
  }
  times.sort((left, right) => left - right);
  const cells = [0.5, 0.95].map((rank) => `${times[Math.floor(rank * roundCount)].toFixed(1)} ms`);
  console.log(`| ${label} | ${cells.join(" | ")} |`);
}

let version = 0;
async function checkText(text, expectedCount) {
  const params = { textDocument: { uri, version: ++version }, contentChanges: [{ text }] };
  const { diagnostics } = (await exchangeMessage({ method: "textDocument/didChange", params })).params;
  assert.equal(diagnostics.length, expectedCount, JSON.stringify(diagnostics[0]));
}

await exchangeMessage({ id: 0, method: "initialize", params: { capabilities: {} } });
sendMessage({ method: "initialized", params: {} });
console.log("| Work | Median | 95th percentile |\n|---|---|---|");
await measureRounds("The first diagnostics, once", 1, async () => {
  const textDocument = { uri, languageId: "rhai", version, text: script };
  const message = await exchangeMessage({ method: "textDocument/didOpen", params: { textDocument } });
  assert.deepEqual(message.params.diagnostics, []);
});
await measureRounds("An edit that leaves a syntax error", ROUND_COUNT, () => checkText(`${script}let = 1;`, 1));
await measureRounds("An edit that leaves an unknown function", ROUND_COUNT, () => checkText(`${script}fnid();`, 1));
await measureRounds("An edit that leaves no problem", ROUND_COUNT, (round) => checkText(`${script}// ${round}`, 0));
await measureRounds("Completion of every function", ROUND_COUNT, async (id) => {
  const params = { textDocument: { uri }, position: { line: 992, character: 4 } };
  assert((await exchangeMessage({ id, method: "textDocument/completion", params })).result.length > 100);
});
server.stdin.end();
await once(server, "exit");
