// Connects the official SDK client to an MCP server on stdio.
import { join } from "node:path";

/**
 * @param {string} modules The node_modules directory that has the SDK.
 * @param {{ command: string, args: string[], cwd?: string, env?: Record<string, string> }} server
 */
export async function connectClient(modules, server) {
  const directory = join(modules, "@modelcontextprotocol/sdk/dist/esm/client");
  const { Client } = await import(join(directory, "index.js"));
  const { StdioClientTransport } = await import(join(directory, "stdio.js"));
  const client = new Client({ name: "tdscript-tests", version: "1" });
  await client.connect(new StdioClientTransport({ ...server, env: { ...process.env, ...server.env } }));
  return client;
}

/** @param {{ content: { text?: string }[] }} result */
export const getText = (result) => result.content.map((block) => block.text ?? "").join("\n");
