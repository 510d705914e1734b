"""One `codex app-server` process, which speaks JSON-RPC in lines on its standard streams."""

import asyncio
import json
import re
import subprocess
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import Any

from disputatio.core.base.child_process import tethered
from disputatio.core.parties import faults
from disputatio.core.parties.apis.turn import Json
from disputatio.core.parties.codex import command
from disputatio.core.parties.protocol import Fault, ignore
from disputatio.core.parties.provider import variable

OLDEST_VERSION = (0, 169)
UPDATE = "update it (npm install -g @openai/codex)"

_LOG_IN = "run codex login"
_LOGGED_OUT = re.compile(r"not logged in|(log|sign) ?in again", re.IGNORECASE)
_NO_SUCH_MODEL = re.compile(r"model.* (does not exist|not found|not supported)|model_not_found", re.IGNORECASE)
_BUSY = re.compile(r"high demand|at capacity|overloaded|rate limit", re.IGNORECASE)
_KEPT_LOG = 4_000  # bytes
_NOT_OFFERED = {"code": -32601, "message": "This client does not offer that."}


class AppServer:
    def __init__(self) -> None:
        self.count_bytes: Callable[[int], None] = ignore  # is told of all that it writes, and may raise
        self._stack = AsyncExitStack()
        self._written: asyncio.Queue[tuple[bool, bytes]] = asyncio.Queue(64)  # whether it is a message, and its bytes
        self._open_streams = 2
        self._log = b""

    async def start(self, catalog: Path) -> None:
        """Raises Fault unless this Codex is new enough and has a login."""
        options: dict[str, Any] = {"stderr": subprocess.PIPE, "cwd": catalog.parent, "env": command.environment()}
        process = self._process = await self._stack.enter_async_context(
            tethered(command.server_command(catalog), **options)
        )
        assert process.stdout and process.stderr
        for stream in (process.stdout, process.stderr):
            reader = asyncio.create_task(self._read(stream, is_messages=stream is process.stdout))
            self._stack.push_async_callback(asyncio.wait, [reader])
            self._stack.callback(reader.cancel)
        client = {"name": "disputatio", "version": "1"}
        greeting = await self.ask("initialize", clientInfo=client, capabilities={"experimentalApi": True})
        version = re.search(r"/(\d+)\.(\d+)", greeting.get("userAgent", ""))
        if version and (0, 0) < (int(version[1]), int(version[2])) < OLDEST_VERSION:  # a build from source is 0.0
            raise Fault("unavailable", f"Codex {version[1]}.{version[2]} is too old: {UPDATE}")
        self.send(method="initialized")
        if key := variable(command.KEY_VARIABLE):
            await self.ask("account/login/start", type="apiKey", apiKey=key)
        login = await self.ask("account/read")
        if login.get("requiresOpenaiAuth") and not login.get("account"):
            raise Fault("unavailable", f"Codex is not logged in: {_LOG_IN}")

    async def _read(self, stream: asyncio.StreamReader, *, is_messages: bool) -> None:
        with suppress(ValueError):  # a line without end
            while data := await (stream.readline() if is_messages else stream.read(2**16)):
                await self._written.put((is_messages, data))
        await self._written.put((is_messages, b""))

    def send(self, **message: Any) -> None:
        assert self._process.stdin
        self._process.stdin.write(json.dumps(message, ensure_ascii=False).encode(errors="replace") + b"\n")

    def decline(self, request: Json) -> None:
        self.send(id=request["id"], error=_NOT_OFFERED)

    async def receive(self) -> Json:
        while self._open_streams:
            is_message, data = await self._written.get()
            self._open_streams -= not data
            self.count_bytes(len(data))
            if is_message and isinstance(message := faults.parsed(data.decode(errors="replace")), dict):
                return message
            self._log = (self._log + data)[-_KEPT_LOG:]
        raise ended(self._log, await self._process.wait())

    async def ask(self, method: str, **parameters: Any) -> Json:
        """Send a request and wait for its result. Notifications that come before it are dropped."""
        self.send(id=method, method=method, params=parameters)
        while (message := await self.receive()).get("id") != method or "method" in message:
            if "id" in message and "method" in message:
                self.decline(message)
        if "error" in message:
            raise Fault("failed", f"Codex refused {method}: {message['error'].get('message')}")
        return dict(message["result"])

    async def aclose(self) -> None:
        await self._stack.aclose()


def ended(log: bytes, code: int | None) -> Fault:
    """The fault of a Codex that exited when it should have answered."""
    lines = [line for line in re.sub(r"\x1b\[[\d;]*m", "", log.decode(errors="replace")).splitlines() if line.strip()]
    lines = [line for line in lines if "codex_api::sse" not in line]  # these hold what the model wrote
    first = next((number for number, line in enumerate(lines) if line.lower().startswith("error")), -1)
    said = " ".join(lines[first:])
    if _LOGGED_OUT.search(said):
        return Fault("unavailable", f"Codex is not logged in: {_LOG_IN}")
    if re.search(r"unexpected argument|unrecognized subcommand", said):
        return Fault("unavailable", f"this Codex is too old: {UPDATE}. It said: {said}")
    return Fault("failed", f"codex ended without a reply (exit {code}): {said}".removesuffix(": "))


def failed_turn(error: Json) -> Fault:
    """The fault behind a turn's error. Codex words its provider's errors as prose."""
    said = str(error.get("message") or "it gave no reason")
    if reason := re.search(r"incomplete response.*reason: (\w+)", said, re.IGNORECASE):
        return faults.stopped(reason[1])
    status = int(found[1]) if (found := re.search(r"status\W{1,3}([45]\d\d)\b", said)) else None
    if status == 401 or _LOGGED_OUT.search(said):
        return Fault("unavailable", f"Codex's login was refused; {_LOG_IN}: {said}")
    if error.get("codexErrorInfo") == "contextWindowExceeded":
        return faults.from_error(said, 413)
    if status is not None or faults.SPENT.search(said):
        return faults.from_error(said, status)
    if _BUSY.search(said):
        return Fault("passing", said, cause="load")
    if re.search(r"disconnected|connection|timed out", said, re.IGNORECASE):
        return Fault("passing", said)
    if _NO_SUCH_MODEL.search(said):  # it leaves out the status of a 400 or a 404
        return Fault("unavailable", f"the model was refused: {said}")
    return Fault("failed", f"Codex's turn failed: {said}")
