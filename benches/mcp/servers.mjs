// Performs the same steps through each MCP server, and counts the bytes of arguments and replies.
import assert from "node:assert/strict";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { connectClient, getText } from "../../tests/mcp/client.mjs";
import { browser, root, tdscript, temporaryDirectory } from "../playwright/tools.mjs";

const modules = join(root, "target/components/mcp-peers/node_modules");

/**
 * @typedef {object} Target
 * @property {string} role
 * @property {string} name
 * @property {string} [row] The order number of its table row.
 */
/** @typedef {{ action: "click" | "fill" | "select", target: Target, value?: string }} Step */

class Server {
  byteCount = 0;
  callCount = 0;
  /** The replies since the page was opened. */
  transcript = "";

  /** @param {string} command @param {string[]} args @param {Record<string, string>} env */
  async connect(command, args, env) {
    const cwd = join(temporaryDirectory, this.constructor.name);
    mkdirSync(cwd, { recursive: true });
    this.client = await connectClient(modules, { command, args, cwd, env: { HOME: cwd, DO_NOT_TRACK: "1", ...env } });
    return this;
  }

  /** Returns the reply's text. `structuredContent` is not counted. @param {string} name @param {object} args */
  async callTool(name, args) {
    const result = await this.client.callTool({ name, arguments: args });
    const text = getText(result);
    assert.ok(!result.isError, `${name}: ${text}`);
    this.byteCount += Buffer.byteLength(name + JSON.stringify(args) + text);
    this.callCount++;
    this.transcript += `${text}\n`;
    return text;
  }

  /** Returns the reference of `target` in the replies so far, or undefined. @param {Target} target */
  findReference({ role, name, row }) {
    const start = row ? this.transcript.lastIndexOf(`"Select order ${row}"`) : 0;
    const pattern = new RegExp(`${role} "${name}" [^\\n]*?ref=(\\w+)`, "g");
    const matches = start < 0 ? [] : [...this.transcript.slice(start).matchAll(pattern)];
    return matches.at(row ? 0 : -1)?.[1];
  }

  /** Reads the page only if no reply has had the reference. @param {Target} target */
  async resolveReference(target) {
    if (!this.findReference(target)) await this.lookUpTarget(target);
    return this.findReference(target) ?? assert.fail(`no reference for ${JSON.stringify(target)}`);
  }

  close() {
    return this.client.close();
  }
}

export class Tdscript extends Server {
  label = "tdscript";
  start = () => this.connect(tdscript.command[0], ["mcp"], { TD_BROWSER: browser });
  openPage = (url) => this.callTool("run_steps", { code: `open("${url}")` });
  getSnapshot = () => this.callTool("get_snapshot", {});
  assertText = (text) => this.callTool("run_steps", { code: `assert("'${text}' is visible")` });

  /** @param {Step} step */
  performStep({ action, target: { role, name, row }, value }) {
    const head = `${name} ${{ textbox: "field", combobox: "dropdown" }[role] ?? role}`;
    assert.ok(this.transcript.includes(row ? `[${head} @]` : `[${head}]`), `no reply had ${head}`);
    const locator = row ? `${head} in the row for '${row}'` : head;
    return this.callTool("run_steps", { code: `find("${locator}").${action}(${value ? `"${value}"` : ""})` });
  }
}

export class PlaywrightMcp extends Server {
  label = "Playwright MCP";
  /** Whether a row is found by a search, instead of in a snapshot of the page. */
  usesSearch = false;
  start = () =>
    this.connect(
      join(modules, ".bin/playwright-mcp"),
      ["--headless", "--isolated", "--no-sandbox", "--executable-path", browser],
      {},
    );
  openPage = (url) => this.callTool("browser_navigate", { url });
  getSnapshot = () => this.callTool("browser_snapshot", {});
  assertText = (text) => this.callTool("browser_wait_for", { text });

  /** @param {Target} target */
  async lookUpTarget({ name, row }) {
    if (!this.usesSearch || name === "Email") return this.getSnapshot();
    if (!row) return this.callTool("browser_find", { text: name });
    const matches = await this.callTool("browser_find", { text: `Select order ${row}` });
    const rows = [...matches.slice(0, matches.lastIndexOf(`"Select order ${row}"`)).matchAll(/- row .*?ref=(\w+)/g)];
    await this.callTool("browser_snapshot", { target: rows.at(-1)[1] });
  }

  /** @param {Step} step */
  async performStep({ action, target, value }) {
    const [name, args] = {
      click: ["browser_click", {}],
      fill: ["browser_type", { text: value }],
      select: ["browser_select_option", { values: [value] }],
    }[action];
    return this.callTool(name, { target: await this.resolveReference(target), ...args });
  }
}

export class AgentBrowser extends Server {
  label = "agent-browser";
  start = () =>
    this.connect(join(modules, ".bin/agent-browser"), ["mcp"], {
      AGENT_BROWSER_NO_VERSION_CHECK: "1",
      AGENT_BROWSER_EXECUTABLE_PATH: browser,
      AGENT_BROWSER_ARGS: "--no-sandbox",
      AGENT_BROWSER_SOCKET_DIR: join(temporaryDirectory, "sockets"),
      AGENT_BROWSER_IDLE_TIMEOUT_MS: "120000",
    });
  openPage = (url) => this.callTool("agent_browser_open", { url });
  getSnapshot = (args = {}) => this.callTool("agent_browser_snapshot", args);
  assertText = (text) => this.callTool("agent_browser_wait_for_text", { text });
  /** @param {Target} target */
  lookUpTarget = ({ role }) => this.getSnapshot(role === "combobox" ? { selector: "dialog" } : {});

  /** @param {Step} step */
  async performStep({ action, target, value }) {
    const args = { click: {}, fill: { text: value }, select: { values: [value] } }[action];
    return this.callTool(`agent_browser_${action}`, { selector: `@${await this.resolveReference(target)}`, ...args });
  }

  async close() {
    await this.callTool("agent_browser_close", {});
    await super.close();
  }
}
