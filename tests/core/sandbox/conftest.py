import asyncio
import tempfile
from functools import cache
from pathlib import Path

import pytest
import tomlkit  # noqa: F401 - the sandbox imports it late, when an ordinary user could not read it

from disputatio.core.sandbox.project import Sandbox
from tests.support.sandboxes import USERS, Machine, need_sandbox, put


@cache
def _load_what_is_imported_late():
    async def once(machine):
        with Sandbox(machine.settings()) as sandbox:
            await sandbox.run("true")

    with tempfile.TemporaryDirectory() as folder:
        machine = Machine(Path(folder).resolve(), "root")
        put(machine.root, {".gitignore": "*.log\n"})
        asyncio.run(once(machine))


def _machine(user, monkeypatch):
    need_sandbox()
    _load_what_is_imported_late()
    with tempfile.TemporaryDirectory() as folder:  # pytest's own is closed to other users
        machine = Machine(Path(folder).resolve(), user)
        monkeypatch.setenv("HOME", str(machine.home))
        monkeypatch.setenv("DISPUTATIO_HOME", str(machine.home / "state"))
        yield machine


@pytest.fixture(params=USERS)
def machine(request, monkeypatch):
    """For a guard, which must hold whoever we are."""
    yield from _machine(request.param, monkeypatch)


@pytest.fixture
def ours(monkeypatch):
    """For what does not depend on who we are."""
    yield from _machine(USERS[0], monkeypatch)
