"""The user's own Codex CLI: a fresh, read-only `codex exec` for every call."""

import asyncio
import json
import re
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from disputatio.core.base.child_process import tethered
from disputatio.core.parties import faults
from disputatio.core.parties.codex.command import CodexSetup
from disputatio.core.parties.protocol import Completion, Fault, OnDelta, OnProgress, PartySpec, Request, Usage
from disputatio.core.parties.provider import Provider
from disputatio.core.parties.schemas import Dialect, in_dialect

_LOG_IN = "run codex login"
_LOGGED_OUT = re.compile(r"not logged in|(log|sign) ?in again", re.IGNORECASE)
_NO_SUCH_MODEL = re.compile(r"model.* (does not exist|not found|not supported)|model_not_found", re.IGNORECASE)
_LOGIN_SECONDS = 20
_OWN_MEANS = (
    "Any tools named above are not available to you. Read the files in your working folder by your own means instead."
)


class CodexParty:
    def __init__(self, spec: PartySpec, provider: Provider) -> None:
        self.spec = spec
        self._provider = provider
        self._prepared = False

    async def prepare(self, on_progress: OnProgress) -> None:
        if self._prepared:
            return
        if cause := self._provider.missing(self.spec):
            raise Fault("unavailable", cause)
        setup = CodexSetup(Path("/"))
        if setup.needs_login:
            try:
                async with (
                    asyncio.timeout(_LOGIN_SECONDS),
                    tethered(("codex", "login", "status"), stderr=subprocess.STDOUT, env=setup.environment) as process,
                ):
                    said, _ = await process.communicate(b"")
            except TimeoutError:
                raise Fault("failed", "codex login status did not answer: run it yourself to see why") from None
            except OSError as error:
                raise _unrunnable(error) from None
            if _LOGGED_OUT.search(said.decode(errors="replace")):
                raise Fault("unavailable", f"Codex is not logged in: {_LOG_IN}")
        self._prepared = True

    async def call(self, request: Request, on_delta: OnDelta) -> Completion:
        await self.prepare(lambda *_: None)
        with tempfile.TemporaryDirectory(prefix="disputatio-codex-") as scratch:
            try:
                text, usage = await self._run(request, Path(scratch))
            except OSError as error:
                raise _unrunnable(error) from None
        if not text.strip():
            raise replace(faults.empty(), usage=usage)
        on_delta(text)  # Codex reports whole messages only
        return Completion(text=text, usage=usage)

    async def _run(self, request: Request, scratch: Path) -> tuple[str, Usage]:
        empty, schema, output, log = (scratch / name for name in ("empty", "schema.json", "reply.json", "log"))
        empty.mkdir()
        schema.write_text(json.dumps(in_dialect(request.schema, Dialect.STRICT)))
        setup = CodexSetup((request.read_root or empty).resolve())
        command = setup.command(request.role, self.spec.model, request.effort or self.spec.effort, schema, output)
        with log.open("wb") as errors:
            async with tethered(command, stderr=errors, cwd=setup.folder, env=setup.environment) as process:
                printed, _ = await process.communicate(_prompt(request).encode(errors="replace"))
        events = _last_of_each_type(printed)
        ended = events.get("turn.completed")
        if ended is None or process.returncode != 0:
            failure = events.get("turn.failed", {}).get("error") or events.get("error") or {}
            said = failure.get("message") or _complaint(log.read_text(errors="replace"))
            fault = _fault(str(said), process.returncode)
            raise replace(fault, message=faults.scrubbed(fault.message), usage=_usage(ended or {}))
        return output.read_text(encoding="utf-8", errors="replace") if output.exists() else "", _usage(ended)

    async def aclose(self) -> None:
        """Nothing outlives a call."""


def _prompt(request: Request) -> str:
    parts = [request.system]
    for message in request.messages:
        parts.append(f"You replied:\n\n{message.whole}" if isinstance(message, Completion) else message.whole)
    if request.read_root is not None:
        parts.append(_OWN_MEANS)
    return "\n\n".join(parts)


def _last_of_each_type(printed: bytes) -> dict[str, dict[str, Any]]:
    events = {}
    for line in printed.splitlines():
        try:
            event = json.loads(line)
            events[event["type"]] = event
        except (ValueError, LookupError, TypeError):  # a wrapper script's chatter
            continue
    return events


def _usage(ended: dict[str, Any]) -> Usage:
    counts = ended.get("usage") or {}
    return Usage(
        input_tokens=counts.get("input_tokens") or 0,
        output_tokens=counts.get("output_tokens") or 0,
        cache_read_tokens=counts.get("cached_input_tokens") or 0,
        cache_write_tokens=counts.get("cache_write_input_tokens") or 0,
    )


def _complaint(log: str) -> str:
    """What it wrote to stderr, from its first error on."""
    error = re.search(r"^error.*", log, re.IGNORECASE | re.MULTILINE | re.DOTALL)
    return error[0] if error else log.strip().rpartition("\n")[2]


def _fault(said: str, code: int | None) -> Fault:
    """Codex reports its provider's errors as prose."""
    if reason := re.search(r"incomplete response.*reason: (\w+)", said, re.IGNORECASE):
        return faults.stopped(reason[1])
    status = int(found[1]) if (found := re.search(r"status\W{1,3}([45]\d\d)\b", said)) else None
    if status == 401 or _LOGGED_OUT.search(said):
        return Fault("unavailable", f"Codex's login was refused; {_LOG_IN}: {said}")
    if status is None and re.search(r"disconnected|high demand|at capacity|connection|timed out", said, re.IGNORECASE):
        return Fault("passing", said)
    if status is not None or faults.SPENT.search(said):
        return faults.from_error(said, status)
    if _NO_SUCH_MODEL.search(said):  # it leaves out the status of a 400 or a 404
        return Fault("unavailable", f"the model was refused: {said}")
    if "unexpected argument" in said:
        return Fault("unavailable", f"this Codex is too old; update it: {said}")
    return Fault("failed", f"codex ended without a reply (exit {code}): {said}".removesuffix(": "))


def _unrunnable(error: OSError) -> Fault:
    return Fault("unavailable" if error.filename == "codex" else "failed", f"codex could not be run: {error}")
