"""A loopback HTTP server that records each request, and answers as its path says."""

import http.server
import ssl
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlsplit

import harness


@dataclass
class Received:
    method: str
    path: str
    headers: list
    body: bytes
    port: int

    def values(self, name):
        return [value for each, value in self.headers if each.lower() == name.lower()]


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def __getattr__(self, name):
        if not name.startswith("do_"):
            raise AttributeError(name)
        return self.answer

    def log_message(self, *arguments):
        pass

    def handle(self):
        # Some tests make the client hang up.
        with suppress(ConnectionError, ssl.SSLError):
            super().handle()

    def answer(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        port = self.client_address[1]
        self.server.received.append(
            Received(self.command, self.path, self.headers.items(), self.body, port)
        )
        url = urlsplit(self.path)
        getattr(self, "on_" + url.path.split("/")[1])(**dict(parse_qsl(url.query)))

    def reply(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    def on_echo(self, status=200, **ignored):
        self.reply(int(status), self.body)

    def on_redirect(self, to, status=302):
        self.reply(int(status), b"moved", Location=to, **{"Set-Cookie": "from=redirect"})

    def on_once(self, to="", **ignored):
        """Redirects only the server's first request."""
        self.on_redirect(to) if len(self.server.received) == 1 else self.on_echo()

    def on_loop(self):
        self.on_redirect("/loop")

    def on_raw(self):
        """The request's body is the whole response."""
        self.wfile.write(self.body)
        self.close_connection = True

    def on_silent(self):
        self.rfile.read(1)
        self.close_connection = True

    def on_meet(self):
        self.server.meeting.wait(120)
        self.on_echo()


class Server(http.server.ThreadingHTTPServer):
    request_queue_size = 64


@contextmanager
def serving(address="127.0.0.1", certificate=None):
    with Server((address, 0), Handler) as server:
        if certificate is not None:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, certificate.with_suffix(".key"))
            server.socket = context.wrap_socket(
                server.socket, server_side=True, do_handshake_on_connect=False
            )
        server.received = []
        server.url = f"http{'s' if certificate else ''}://{address}:{server.server_port}"
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()


def make_certificate(path, address="127.0.0.1"):
    """It is its own authority."""
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    names = ["-subj", f"/CN={path.stem}", "-addext", f"subjectAltName=IP:{address}"]
    files = ["-out", path, "-keyout", path.with_suffix(".key")]
    harness.output_of(harness.run(["openssl", "req", "-x509", *key, *names, *files], preload=False))
    return path
