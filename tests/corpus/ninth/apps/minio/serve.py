"""Starts and seeds MinIO. A request to PORT is signed in and redirected to the same path of the console."""

import json
import os
import socket
import subprocess
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.error import URLError
from urllib.request import ProxyHandler, Request, build_opener


def find_free_address():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return f"127.0.0.1:{server.getsockname()[1]}"


def post(path, body, cookie=""):
    headers = {"Content-Type": "application/json", "Cookie": cookie}
    request = Request(f"http://{console_address}/api/v1/{path}", json.dumps(body).encode(), headers)
    return build_opener(ProxyHandler({})).open(request)


def sign_in():
    credentials = {"accessKey": os.environ["MINIO_ROOT_USER"], "secretKey": os.environ["MINIO_ROOT_PASSWORD"]}
    while minio.poll() is None:
        try:
            return post("login", credentials).headers["Set-Cookie"].split(";")[0]
        except URLError:
            time.sleep(0.2)
    sys.exit(f"minio exited with status {minio.returncode}")


class RedirectHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(302)
        # A cookie applies to every port of its host.
        self.send_header("Set-Cookie", f"{session_cookie}; Path=/")
        self.send_header("Location", f"http://{console_address}{self.path}")
        self.end_headers()


data_directory, port = sys.argv[1:]
console_address = find_free_address()
minio = subprocess.Popen(
    ["minio", "server", data_directory, "--address", find_free_address(), "--console-address", console_address]
)
session_cookie = sign_in()
for bucket in ["backups", "invoices"]:
    post("buckets", {"name": bucket}, session_cookie)
for user in ["amara", "bruno", "chen"]:
    post("users", {"accessKey": user, "secretKey": f"{user}-password", "groups": [], "policies": []}, session_cookie)
ThreadingHTTPServer(("127.0.0.1", int(port)), RedirectHandler).serve_forever()
