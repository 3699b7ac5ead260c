"""A web server on loopback, for libcurl and for the manual's examples."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class Handler(BaseHTTPRequestHandler):
    def reply(self, status, body, **headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, str(value))
        self.send_header("Content-Type", "text/plain")
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        match self.path.split("/")[1:]:
            case ["digits", count]:
                self.reply(200, b"0123456789" * int(count))
            case ["moved", count]:
                self.reply(302, b"", Location=f"/digits/{count}")
            case ["header", name]:
                self.reply(200, self.headers.get(name, "").encode())
            case _:
                self.reply(404, b"")

    def do_POST(self):
        self.reply(200, self.rfile.read(int(self.headers["Content-Length"])))

    do_PUT = do_POST

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    def handle_error(self, *_):
        """Several tests hang up early."""


@pytest.fixture(scope="module")
def url():
    with Server(("127.0.0.1", 0), Handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=[0.02])
        thread.start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
        thread.join()
