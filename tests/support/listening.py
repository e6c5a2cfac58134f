"""A server on loopback that stands for a proxy or a webhook."""

from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread


@contextmanager
def listening(status):
    """It answers everything with `status`, and keeps what was `asked` and the `bodies` sent."""

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            server.asked.append(self.path)
            server.bodies.append(self.rfile.read(int(self.headers.get("Content-Length", 0))))
            self.send_response(status)
            self.end_headers()

        do_GET = do_POST = do_CONNECT = answer

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.bodies, server.url = [], [], f"http://127.0.0.1:{server.server_port}"
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
