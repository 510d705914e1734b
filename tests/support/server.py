"""A scripted model server on loopback that speaks the Messages, Responses, Chat Completions and Ollama APIs.

    with ModelServer() as server:
        server.script({"debate/critic-r1": {...}, "debate/lead-*": [Status(429), {...}]})

A reply is a dict, a str, one of the classes in `server_replies`, a callable that takes the `Received` request and gives
a reply, or a list of replies that is used up in order, the last repeating.
"""

import contextlib
import copy
import json
import math
import re
import select
import socket
import socketserver
import threading
import time
from dataclasses import dataclass
from fnmatch import fnmatchcase
from http.server import BaseHTTPRequestHandler

from tests.support.server_replies import (
    Cut,
    Endless,
    ErrorEvent,
    Filtered,
    Hangup,
    Held,
    OutputCap,
    Page,
    Quota,
    Refusal,
    Reply,
    Silence,
    Slow,
    Status,
    Trickle,
    UseTools,
)
from tests.support.server_wire import WIRES

__all__ = [
    "APIS",
    "Cut",
    "Endless",
    "ErrorEvent",
    "Filtered",
    "Hangup",
    "Held",
    "ModelServer",
    "OutputCap",
    "Page",
    "Quota",
    "Received",
    "Refusal",
    "Reply",
    "Silence",
    "Slow",
    "Status",
    "Trickle",
    "UseTools",
]

APIS = ("anthropic", "openai", "chat")
_PATHS = {
    r"/v1/messages|/v1/projects/.*:(streamR|r)awPredict": "anthropic",
    r"(/openai)?/v1/responses": "openai",
    r"/v1/chat/completions": "chat",
    r"/api/chat": "ollama",
    r"/model/.*/invoke(-with-response-stream)?": "bedrock",
}
_SHORT_PROMPT = 5_000  # characters
_TEXT_FIELDS = ("system", "instructions", "messages", "input", "content", "text", "output")
_POLL = 0.01


@dataclass
class Received:
    api: str  # a key of WIRES
    headers: dict  # names in lower case
    body: dict
    started: float  # time.monotonic()
    ended: float | None = None  # just before the last bytes went out, or when the client hung up
    path: str = ""

    @property
    def role(self):
        return self.headers.get("x-disputatio-role", "")

    @property
    def model(self):
        return self.body.get("model")

    @property
    def text(self):
        """All the prompt's text, earlier replies and tool results included."""
        return "\n".join(_texts({field: self.body.get(field) for field in _TEXT_FIELDS if field != "text"}))

    @property
    def tools(self):
        """Their names. For its newer models Codex declares them in the input, in namespaces."""
        in_input = [tool for item in self.body.get("input", []) for tool in item.get("tools", [])]
        tools = [one for tool in self.body.get("tools", []) + in_input for one in tool.get("tools", [tool])]
        return [tool.get("function", tool).get("name", tool.get("type")) for tool in tools]

    @property
    def schema(self):
        if self.api == "ollama":
            return self.body.get("format")
        holder = self.body.get("output_config") or self.body.get("text") or self.body.get("response_format") or {}
        return (holder.get("format") or holder.get("json_schema") or {}).get("schema")


def _texts(node):
    if isinstance(node, str):
        yield node
    elif isinstance(node, list | dict):
        for child in node if isinstance(node, list) else map(node.get, _TEXT_FIELDS):
            yield from _texts(child)


class ModelServer:
    def __init__(self):
        self.requests = []
        self.closing = threading.Event()
        self._closed = threading.Event()
        self._scripts = []
        self._turns = {}
        self._lock = threading.Lock()
        self._http = _Http(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.url = f"http://127.0.0.1:{self._http.server_address[1]}"

    def __enter__(self):
        threading.Thread(target=self._serve, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        with contextlib.suppress(OSError):
            socket.create_connection(self._http.server_address).close()  # wakes `_serve`, which never polls
        self._closed.wait()

    def _serve(self):
        while not self.closing.is_set():
            self._http.handle_request()
        self._http.server_close()
        self._closed.set()

    def env(self):
        return {
            "ANTHROPIC_API_KEY": "dummy-anthropic-key",
            "ANTHROPIC_BASE_URL": self.url,
            "OPENAI_API_KEY": "dummy-openai-key",
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "OLLAMA_HOST": self.url,
        }

    def party(self, kind="chat", model="m"):
        """A PARTY for this server. All kinds but chat find it through `env()`."""
        return f"chat:{model}@{self.url}/v1" if kind == "chat" else f"{kind}:{model}"

    def script(self, replies):
        """Map role headers, or globs of them, to replies. Exact beats glob; then later scripts beat earlier ones."""
        with self._lock:
            self._scripts = [*replies.items(), *self._scripts]
            self._turns = {key: turn for key, turn in self._turns.items() if key[0] not in replies}

    def roles(self):
        return [request.role for request in self.requests]

    def wait_for(self, role, count=1, timeout=30):
        """Block until `count` requests have come whose role fits the glob, and give the last of those."""
        deadline = time.monotonic() + timeout
        while len(found := [one for one in self.requests if fnmatchcase(one.role, role)]) < count:
            assert time.monotonic() < deadline, f"no request for {role}, only {self.roles()}"
            time.sleep(_POLL)
        return found[count - 1]

    def receive(self, request):
        """Record the request; give its serial number and the entry of the script that is meant for it."""
        with self._lock:
            self.requests.append(request)
            fitting = [entry for entry in self._scripts if fnmatchcase(request.role, entry[0])]
            unscripted = ("", Status(400, f"NO REPLY IS SCRIPTED for the role {request.role!r}"))
            return len(self.requests), *min(fitting, key=lambda entry: entry[0] != request.role, default=unscripted)

    def resolve(self, pattern, reply, request):
        while isinstance(reply, list) or callable(reply):
            if isinstance(reply, list):
                with self._lock:
                    turn, _ = self._turns.get((pattern, id(reply)), (0, reply))
                    self._turns[pattern, id(reply)] = turn + 1, reply  # kept, so that its id stays its own
                reply = reply[min(turn, len(reply) - 1)]
            else:
                reply = reply() if isinstance(reply, type) else reply(request)
        return reply


class _Http(socketserver.ThreadingTCPServer):  # HTTPServer would look up the name of this machine
    daemon_threads = True
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1  # a reply that needs no wait goes out in one piece

    def log_message(self, *_):
        pass

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def finish(self):
        with contextlib.suppress(ConnectionError):
            super().finish()

    def do_POST(self):
        started, length = time.monotonic(), int(self.headers.get("content-length", 0))
        body = self.rfile.read(length)
        if self.path == "/token":  # Google's login service
            self.received = Received("", {}, {}, started)
            return self._send_whole(
                200, "application/json", '{"access_token": "dummy-google-token", "expires_in": 3600}'
            )
        api = next((api for path, api in _PATHS.items() if re.fullmatch(path, self.path.partition("?")[0])), None)
        if api is None or len(body) < length:
            return self.send_error(404)
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.received = Received(api, headers, json.loads(body), started, path=self.path)
        self.serial, self.pattern, reply = self.server.owner.receive(self.received)
        try:
            return self._answer(reply)
        finally:
            self._mark_end()

    def _answer(self, reply, seconds=0.0, chunks=3):
        match reply := self._resolve(reply):
            case Held():
                self._wait(float("inf"), reply.gate)
                self._answer(reply.reply, seconds, chunks)
            case Slow():
                self._answer(reply.reply, reply.seconds, reply.chunks)
            case Status():
                self._wait(seconds)
                message = reply.message or f"Scripted error {reply.code}."
                body = reply.body or WIRES[self.received.api].error_body(reply.code, message, reply.error)
                wait = {} if reply.retry_after is None else {"retry-after": str(reply.retry_after)}
                self._send_whole(reply.code, "application/json", json.dumps(body), wait | reply.headers)
            case Page():
                self._send_whole(200, reply.media, reply.body)
            case Hangup():
                self.close_connection = True
            case Cut():
                self._begin(self._resolve(reply.reply), seconds, chunks)
                if reply.drop:
                    self.close_connection = True
                else:
                    self._finish([])
            case ErrorEvent():
                self._begin('{"half": ', seconds, chunks)
                self._finish([self.wire.error_event(reply.code, reply.message, reply.error)])
            case Silence() | Trickle():
                self._begin('{"half": "', 0, 1)
                while True:
                    self._wait(getattr(reply, "every", float("inf")))
                    self._send([self.wire.piece("a")])
            case Endless():
                self._flood(reply.of)
            case _ if self.received.body.get("stream") is False:
                self._send_whole(200, "application/json", json.dumps(self._wire(reply).whole()))
            case _:
                self._begin(reply, seconds, chunks)
                self._finish(self.wire.closing())

    def _flood(self, of):
        self.wire = wire = self._wire("")
        self.send_response(500 if of == "error" else 200)
        self.send_header("content-type", wire.media)
        self.end_headers()
        self.close_connection = True
        text = "and so on " * 1_000
        *start, piece = [text.encode()] if of in ("line", "error") else map(wire.encode, wire.flood(of, text))
        self.wfile.write(b"".join(start))
        while not self.server.owner.closing.is_set():
            self.wfile.write(piece)

    def _resolve(self, reply):
        try:
            return self.server.owner.resolve(self.pattern, reply, self.received)
        except Exception as error:
            return Status(400, f"THE SCRIPT FAILED for {self.received.role}: {error!r}")

    def _wire(self, reply):
        received = self.received
        reply = copy.copy(reply) if isinstance(reply, Reply) else Reply(reply)
        if reply.input_tokens is None:
            length = len(received.text) if received.api in ("chat", "ollama") else 0
            reply.input_tokens = length // 4 if length > _SHORT_PROMPT else 100
            if abs(reply.input_tokens - 2 ** round(math.log2(reply.input_tokens))) < 8:
                reply.input_tokens += 16  # by chance the size of a window, which would cost a request to check
        return WIRES[received.api](reply, received.model, self.serial)

    def _begin(self, reply, seconds, chunks):
        self.wire = wire = self._wire(reply)
        self.send_response(200)
        self.send_header("content-type", wire.media)
        self.send_header("transfer-encoding", "chunked")
        self.end_headers()
        self._send(wire.opening())
        began, length = time.monotonic(), len(wire.text)
        for number in range(chunks):
            self._wait(began + seconds * (number + 1) / chunks - time.monotonic())
            if piece := wire.text[length * number // chunks : length * (number + 1) // chunks]:
                self._send([wire.piece(piece)])

    def _send(self, events, tail=b""):
        data = b"".join(map(self.wire.encode, events))
        self.wfile.write((b"%x\r\n%s\r\n" % (len(data), data) if data else b"") + tail)

    def _finish(self, events):
        self._mark_end()
        self._send(events, tail=b"0\r\n\r\n")

    def _send_whole(self, code, media, text, headers=None):
        self.send_response(code)
        self.send_header("content-type", media)
        self.send_header("content-length", str(len(text.encode())))
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self._mark_end()
        self.end_headers()
        self.wfile.write(text.encode())

    def _mark_end(self):
        self.received.ended = self.received.ended or time.monotonic()

    def _wait(self, seconds, gate=None):
        """Until the time is up or the gate opens. A client that hangs up, or the server's end, ends the request."""
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0 and not (gate and gate.is_set()):
            self.wfile.flush()
            readable = select.select([self.connection], [], [], min(left, _POLL))[0]
            if self.server.owner.closing.is_set() or (readable and not self.connection.recv(1, socket.MSG_PEEK)):
                raise ConnectionAbortedError
