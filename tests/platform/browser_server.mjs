// Serves Chromium to a program under Wine. Prints two loopback ports: a browser's DevTools port,
// and a port on which each connection becomes the pipes of a new browser.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

const SWITCHES = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];
const profilesDirectory = mkdtempSync(join(tmpdir(), "tdscript-wine-"));
/** @type {number[]} */
const processGroups = [];

/** @param {string} transportSwitch @param {import("node:child_process").StdioOptions} stdio */
function launchBrowser(transportSwitch, stdio) {
  const profileSwitch = `--user-data-dir=${join(profilesDirectory, String(processGroups.length))}`;
  const sandboxSwitches = process.getuid?.() === 0 ? ["--no-sandbox"] : [];
  const switches = [...SWITCHES, ...sandboxSwitches, profileSwitch, transportSwitch];
  const browser = spawn("chromium-headless-shell", switches, { stdio, detached: true });
  processGroups.push(Number(browser.pid));
  return browser;
}

process.on("SIGINT", () => process.exit()).on("SIGTERM", () => process.exit());
process.on("exit", () => {
  for (const group of processGroups) {
    try {
      process.kill(-group, "SIGKILL");
    } catch {
      // A browser exits when its pipes close.
    }
  }
  rmSync(profilesDirectory, { recursive: true, maxRetries: 5 });
});

const relayServer = createServer((socket) => {
  const { stdio } = launchBrowser("--remote-debugging-pipe", ["ignore", "ignore", "ignore", "pipe", "pipe"]);
  socket.on("error", () => stdio[3].end()).pipe(stdio[3]);
  stdio[4].on("error", () => socket.end()).pipe(socket);
});
await once(relayServer.listen(0, "127.0.0.1"), "listening");

const { stderr } = launchBrowser("--remote-debugging-port=0", ["ignore", "ignore", "pipe"]);
createInterface(stderr).on("line", (line) => {
  const cdpPort = line.match(/^DevTools listening on ws:\/\/127\.0\.0\.1:(\d+)/)?.[1];
  if (cdpPort) console.log(cdpPort, relayServer.address().port);
});
