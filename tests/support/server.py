"""A loopback web server. Each request takes the next fault from `server.faults`, if any."""

import gzip
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_GET(self):
        server = self.server
        server.requests.append((unquote(self.path), dict(self.headers)))
        fault = server.faults.pop(0) if server.faults else None
        if callable(fault):
            fault()
        if isinstance(fault, tuple):  # a status and its Retry-After
            self.send_response(fault[0])
            self.send_header("Retry-After", fault[1])
            return self.end_headers()
        body, content_type = server.files.get(unquote(self.path)), "application/octet-stream"
        if body is None or isinstance(fault, int):
            return self.send_error(fault if isinstance(fault, int) else 404)
        if fault in ("page", "disguised page"):
            body = b"<!DOCTYPE html><title>Virus scan warning</title>"
            content_type = "text/html" if fault == "page" else content_type
        body = {"empty": b"", "garbled": body[::-1], "longer": body * 2}.get(fault, body)
        if server.compresses:
            body = gzip.compress(body, mtime=0)
        start = 0
        if (
            "Range" in self.headers
            and self.headers.get("If-Range", server.version) == server.version
        ):
            start = (
                0 if fault in ("no ranges", "cut, no ranges") else int(self.headers["Range"][6:-1])
            )
        if start and start >= len(body):
            return self.send_error(416)
        total_length = len(body)
        body = body[: start + 10] if fault == "short range" else body
        self.send_response(206 if start else 200)
        self.send_header("Content-Type", content_type)
        self.send_header(server.version_header, server.version)
        if encoding := "gzip" if server.compresses else server.encoding:
            self.send_header("Content-Encoding", encoding)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(body) - 1}/{total_length}")
        if fault != "silent cut":
            self.send_header(
                "Content-Length", str(2 * 10**9 if fault == "huge" else len(body) - start)
            )
        self.end_headers()
        rest = body[start:]
        if fault in ("cut", "silent cut", "cut, no ranges"):
            rest = rest[: len(rest) // 2]
        return self.wfile.write(b"" if fault == "cut at once" else rest)


@contextmanager
def serving(tls=None):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.files, server.faults, server.requests, server.version = {}, [], [], '"one"'
    server.compresses, server.encoding = False, None  # `encoding` is only claimed
    server.version_header = "ETag"
    server.handle_error = lambda *arguments: None
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    server.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()
