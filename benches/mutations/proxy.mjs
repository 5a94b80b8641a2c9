// A loopback reverse proxy that applies one mutation to an app.
import { once } from "node:events";
import { createServer, request as createRequest } from "node:http";
import { buffer, text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

/**
 * @typedef {object} Mutation
 * @property {string} [script] JavaScript that runs first in every document.
 * @property {[string | RegExp, string]} [replace] A replacement in HTML and JavaScript responses.
 * @property {RegExp} [request] Selects requests, by `METHOD /path`, for the properties below.
 * @property {number} [status] Responds with this status instead of forwarding the request.
 * @property {boolean} [disconnect] Closes the connection instead of forwarding the request.
 * @property {boolean} [duplicate] Forwards the request twice.
 * @property {number} [delay] Milliseconds to wait before forwarding the request.
 */

/** @param {string} origin @param {import("node:http").IncomingMessage} request @param {Buffer} body */
async function forwardRequest(origin, request, body) {
  const headers = { ...request.headers, "accept-encoding": "identity" };
  const [response] = await once(
    createRequest(new URL(request.url, origin), { method: request.method, headers }).end(body),
    "response",
  );
  return response;
}

/**
 * Starts the proxy. Its `isApplied` becomes true once the mutation has changed a response.
 * `/probe?status=N&delay=MS` is an extra endpoint for the scripts of mutations.
 * @param {string} origin @param {Mutation} mutation
 */
export async function startProxy(origin, mutation) {
  const proxy = { url: "", isApplied: false };

  /** @type {import("node:http").RequestListener} */
  async function handleRequest(request, response) {
    const { pathname, searchParams } = new URL(request.url, origin);
    const body = await buffer(request);
    if (pathname === "/probe") {
      await sleep(Number(searchParams.get("delay")), undefined, { ref: false });
      return response
        .writeHead(Number(searchParams.get("status") ?? 200), { "access-control-allow-origin": "*" })
        .end();
    }
    if (mutation.request?.test(`${request.method} ${pathname}`)) {
      proxy.isApplied = true;
      if (mutation.status) return response.writeHead(mutation.status).end();
      if (mutation.disconnect) return response.destroy();
      if (mutation.duplicate) await buffer(await forwardRequest(origin, request, body));
      await sleep(mutation.delay ?? 0);
    }
    const upstream = await forwardRequest(origin, request, body);
    const { "content-length": _, ...headers } = upstream.headers;
    response.writeHead(upstream.statusCode, headers).on("close", () => upstream.destroy());
    const contentType = headers["content-type"] ?? "";
    if (!/html|javascript/.test(contentType)) return upstream.pipe(response);
    const original = await text(upstream);
    let mutated = mutation.replace ? original.replace(...mutation.replace) : original;
    if (mutation.script && contentType.includes("html")) {
      mutated = mutated.replace(/<title/, (tag) => `<script>${mutation.script}</script>${tag}`);
    }
    proxy.isApplied ||= mutated !== original;
    response.end(mutated);
  }

  const server = createServer((request, response) => handleRequest(request, response).catch(() => response.destroy()));
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  proxy.url = `http://127.0.0.1:${server.address().port}`;
  return proxy;
}
