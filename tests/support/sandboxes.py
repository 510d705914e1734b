"""A project in a sandbox, run as whoever runs the tests and, where that is root, as an ordinary user too."""

import asyncio
import ctypes
import os
import pickle
import shutil
import subprocess
import time
import traceback
from contextlib import suppress
from functools import cache
from pathlib import Path

import pytest

from disputatio.core.sandbox.backends import diagnose
from disputatio.core.sandbox.jobs import Limits
from disputatio.core.sandbox.project import Sandbox
from disputatio.core.sandbox.settings import SandboxSettings
from disputatio.core.sandbox.variants import Variant

ORDINARY = 61234  # an id that no account has
USERS = ("root", "user") if os.geteuid() == 0 else ("user",)
_SET_DUMPABLE = 4

_diagnosis = cache(diagnose)


def need(present, why):
    if not present and os.environ.get("REQUIRE_PROGRAMS") == "1":
        pytest.fail(why)
    if not present:
        pytest.skip(why)


def need_sandbox():
    need(*_diagnosis())


def need_overlays():
    works, said = _diagnosis()
    need(works and "read-only" not in said, said)


def git(folder, *arguments):
    who = ("-c", "user.name=T", "-c", "user.email=t@example.invalid", "-c", "safe.directory=*")
    return subprocess.run(
        ["git", *who, *arguments], cwd=folder, check=True, capture_output=True, text=True
    ).stdout.strip()


def put(folder, files):
    """A Path as the content makes a link."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Path):
            path.symlink_to(content)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)


def programs(folder, *names, script='echo "${0##*/}"'):
    """By default each says the name by which it was called."""
    for name in names:
        put(folder, {name: f"#!/bin/sh\n{script}\n"})
        (folder / name).chmod(0o755)


def commit(folder, files=()):
    put(folder, dict(files))
    if not (folder / ".git").exists():
        git(folder, "init", "-q", "-b", "main", "--template=")
    git(folder, "add", "-A")
    git(folder, "commit", "-q", "--allow-empty", "-m", "Change")
    return git(folder, "rev-parse", "HEAD")


def running(marker):
    """The processes whose command line ends with this word."""
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            found += [int(path.parent.name)] if path.read_bytes().endswith(f"\0{marker}\0".encode()) else []
    return found


def until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it did not come about in time"
        time.sleep(0.01)


class Machine:
    """A folder that stands for the machine, with a home and a project in it."""

    def __init__(self, folder, user):
        self.folder, self.home, self.root = folder, folder / "home", folder / "home" / "project"
        self._drops = user == "user" and os.geteuid() == 0
        put(self.root, {"README": "hello\n"})

    def settings(self, **changes):
        limits = Limits(**{name: changes.pop(name) for name in Limits.model_fields if name in changes})
        named = None if (self.root / ".git").exists() else (".",)
        return SandboxSettings(**{"root": self.root, "cwd": self.root, "named": named, "limits": limits, **changes})

    def run(self, *commands, variant=None, each_test=False, **settings):
        """Each on a fresh copy. Gives the last one's execution."""

        async def use(sandbox):
            return [await sandbox.run(command, variant or Variant(), each_test=each_test) for command in commands][-1]

        return self._with_sandbox(use, settings)

    def both(self, command, **settings):
        """A check's executions on the base and on the subject."""

        async def use(sandbox):
            return [await sandbox.run(command, Variant(base=base), each_test=True) for base in (True, False)]

        return self._with_sandbox(use, settings)

    def ask(self, method, **settings):
        return self._with_sandbox(lambda sandbox: getattr(sandbox, method)(), settings)

    def _with_sandbox(self, use, settings):
        async def work():
            with Sandbox(self.settings(**settings)) as sandbox:
                return await use(sandbox)

        if not self._drops:
            return asyncio.run(work())
        child, answer = self.start(work)
        with answer:
            result = pickle.load(answer)
        os.waitpid(child, 0)
        if isinstance(result, str):
            raise AssertionError(result)
        return result

    def start(self, work):
        """In a forked process: an ordinary user may be unable to read the Python that root runs the tests with."""
        if self._drops:
            subprocess.run([shutil.which("chown"), "-hR", f"{ORDINARY}:{ORDINARY}", self.folder], check=True)
        source, sink = os.pipe()
        if child := os.fork():
            os.close(sink)
            return child, os.fdopen(source, "rb")
        try:
            if self._drops:
                os.chdir("/")
                os.setgroups([])
                os.setgid(ORDINARY)
                os.setuid(ORDINARY)
                ctypes.CDLL(None).prctl(_SET_DUMPABLE, 1)
            try:
                result = asyncio.run(work())
            except Exception:
                result = traceback.format_exc()
            os.write(sink, pickle.dumps(result))
        finally:
            os._exit(0)
