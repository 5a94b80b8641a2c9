// A staging server with a self-signed certificate and Basic authentication: tls_server.mjs DIRECTORY PORT
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";

const [directory, port] = process.argv.slice(2);
process.chdir(directory);
const keyOptions = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem";
execFileSync("openssl", `req -x509 ${keyOptions} -out cert.pem -subj /CN=staging`.split(" "));

createServer({ key: readFileSync("key.pem"), cert: readFileSync("cert.pem") }, (request, response) => {
  if (request.url.startsWith("/public")) {
    const policy = request.url.endsWith("?hsts") && { "strict-transport-security": "max-age=60" };
    const headers = { "content-type": "text/html", "set-cookie": "visited=1; Secure; Max-Age=60", ...policy };
    return response.writeHead(200, headers).end(`Cookie: ${request.headers.cookie ?? "none"}`);
  }
  if (request.headers.authorization !== `Basic ${btoa("stage:open sesame")}`) {
    return response.writeHead(401, { "www-authenticate": 'Basic realm="staging"' }).end("Unauthorized");
  }
  if (request.url === "/worker.js") return response.writeHead(200, { "content-type": "text/javascript" }).end();
  const page = `<p id=out></p><script>navigator.serviceWorker.register("/worker.js")
    .then(() => fetch("/api")).then(async (api) => out.append(await api.text()))</script>`;
  response.writeHead(200, { "content-type": "text/html" }).end(request.url === "/api" ? "Staging data" : page);
}).listen(port, "127.0.0.1");
