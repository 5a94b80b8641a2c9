// Serves pages, alternates between two tools, and prints the medians.
import { execSync } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { extname, join } from "node:path";

const ROUNDS = Number(process.env.ROUNDS ?? 5);
const CERTIFICATE_COMMAND = "openssl req -x509 -newkey rsa:2048 -noenc -subj /CN=127.0.0.1 -keyout -";
const TYPES = { ".html": "text/html", ".css": "text/css", ".js": "text/javascript" };

/** Returns a handler that responds with `read(path)`. @returns {import("node:http").RequestListener} */
const createHandler = (read) => async (request, response) => {
  const path = new URL(request.url, "http://localhost").pathname.replace(/\/$/, "/index.html");
  const body = await Promise.resolve(read(path)).catch(() => undefined);
  response.writeHead(body ? 200 : 404, { "content-type": TYPES[extname(path)] ?? "text/plain" }).end(body);
};

/** @param {string} directory */
export const createFileHandler = (directory) => createHandler((path) => readFile(join(directory, path)));

/** Listens on loopback. With `isSecure`, it has a self-signed certificate. @param {import("node:http").RequestListener} handler */
export async function startServer(handler, isSecure = false) {
  const pem = isSecure && execSync(CERTIFICATE_COMMAND, { stdio: "pipe" });
  const server = pem ? createSecureServer({ key: pem, cert: pem }, handler) : createServer(handler);
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return Object.assign(server, { url: `${pem ? "https" : "http"}://127.0.0.1:${server.address().port}/` });
}

export const serve = (read) => startServer(createHandler(read));
export const serveDirectory = async (directory) => (await startServer(createFileHandler(directory))).url;
export const getMedian = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** After one warm-up round each, alternates between the subjects. Returns each one's results. */
export async function alternate(subjects, measure) {
  const results = subjects.map(() => []);
  for (let round = 0; round <= ROUNDS; round++) {
    for (const [index, subject] of subjects.entries()) results[index].push(await measure(subject));
  }
  return results.map((side) => side.slice(1));
}

export function printRow(work, results, pick = (value) => value, unit = "ms") {
  const [tdscriptSide, playwrightSide] = results.map((side) => getMedian(side.map(pick)));
  const formatValue = (value) => `${value.toFixed(value < 100 ? 1 : 0)} ${unit}`;
  console.log(
    `| ${work} | ${formatValue(tdscriptSide)} | ${formatValue(playwrightSide)} | ${(playwrightSide / tdscriptSide).toFixed(1)}x |`,
  );
}
