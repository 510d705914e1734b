"""A model hub on loopback with one repository, `owner/model-GGUF`."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

REPO = "owner/model-GGUF"


class Hub(ThreadingHTTPServer):
    def __init__(self, files):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.files, self.paths = files, []
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.stalls = False  # a download then sends nothing until its client hangs up
        self.stalled, self.hung_up = threading.Event(), threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_HEAD(self):
        hub, path = self.server, self.path.partition("?")[0]
        hub.paths.append(path)
        if path.startswith(f"/api/models/{REPO}/tree/"):
            listing = [
                {"type": "file", "path": name, "size": len(data), "oid": "0"} for name, data in hub.files.items()
            ]
            body = json.dumps(listing).encode()
        elif (body := hub.files.get(path.rpartition("/")[2])) is None or REPO not in path:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("content-length", str(len(body)))
        self.send_header("etag", hashlib.sha256(body).hexdigest())
        self.send_header("x-repo-commit", "c" * 40)
        self.end_headers()
        return body

    def do_GET(self):
        body = self.do_HEAD()
        if self.server.stalls and self.path.endswith(".gguf"):
            self.server.stalled.set()
            self.rfile.read()
            self.server.hung_up.set()
        elif body:
            self.wfile.write(body)
