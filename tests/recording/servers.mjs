// Loopback servers for the recorded apps. Setting `isBroken` on the result injects a fault.
import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer, request as sendRequest } from "node:http";
import { extname, join } from "node:path";

const MEDIA_TYPES = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css" };

async function startServer(handleRequest) {
  const app = { isBroken: false };
  const server = createServer((request, response) => handleRequest(request, response, app.isBroken));
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return Object.assign(app, { url: `http://127.0.0.1:${server.address().port}` });
}

/** @param {[file: string, original: string, replacement: string]} fault */
export function serveDirectory(directory, [faultyFile, original, replacement]) {
  assert.ok(readFileSync(join(directory, faultyFile), "utf8").includes(original), `${faultyFile} has changed`);
  return startServer((request, response, isBroken) => {
    const file = new URL(request.url, "http://app").pathname.replace(/\/$/, "/index.html").slice(1);
    if (!existsSync(join(directory, file))) return response.writeHead(404).end();
    const content = readFileSync(join(directory, file));
    response.writeHead(200, { "content-type": MEDIA_TYPES[extname(file)] ?? "application/octet-stream" });
    response.end(isBroken && file === faultyFile ? String(content).replace(original, replacement) : content);
  });
}

/** While it is broken, it responds to each POST request that matches `pattern` with `body`, and does not forward it. */
export function serveProxy(upstreamUrl, pattern, body) {
  return startServer((request, response, isBroken) => {
    const { method, url, headers } = request;
    if (isBroken && method === "POST" && pattern.test(url))
      return response.writeHead(200, { "content-type": "application/json" }).end(body);
    const options = { method, headers: { ...headers, "x-forwarded-proto": "http" } };
    const upstream = sendRequest(upstreamUrl + url, options, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
    );
    request.pipe(upstream.on("error", () => response.destroy()));
    response.on("close", () => upstream.destroy());
  });
}
