"""The back end on bubblewrap. The copy is unpacked inside, on disks in memory, so a job leaves nothing behind."""

import asyncio
import json
import os
import platform
import random
import resource
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from disputatio.core.base.child_process import tethered
from disputatio.core.sandbox.jobs import HOME, MB, REPORT, Ended, Job, Limits
from disputatio.core.sandbox.syscalls import seccomp_filter
from disputatio.core.sandbox.usage import Usage

NOBODY = 65534
_SYSTEM_PATH = "/usr/bin:/bin:/usr/sbin:/sbin"
_SHARED_MEMORY = Path("/dev/shm")
_SECONDS_TO_START = 120
_SECONDS_BETWEEN_LOOKS = 0.05
_BYTES_KEPT = 2**16
_LONGEST_REPORT = 64 * MB
_MB_FOR_A_CORE = 512
_DISK_MARGIN = 16 * MB

# Standard input is a socket to us. A dot on it says that the disks are mounted, and another that the copy is whole.
# If we have died, writing the dot ends the script.
_SET_UP = f"""
set -e
umask 022
echo "sandbox:x:$1:$2::{HOME}:/bin/sh" >/etc/passwd
echo "sandbox:x:$2:" >/etc/group
printf '127.0.0.1 localhost sandbox\\n::1 localhost\\n' >/etc/hosts
[ -z "$6" ] || PATH={_SYSTEM_PATH} mkfifo "$6"
printf . >&0
PATH={_SYSTEM_PATH} TAR_OPTIONS= tar -x -o $7 -f - -C "$3"
[ -d "$4" ] || PATH={_SYSTEM_PATH} mkdir -p "$4"
cd "$4"
unset OLDPWD
printf . >&0
exec </dev/null
[ -n "$6" ] || exec /bin/sh -c "$5"
/bin/sh -c "$5" && code=0 || code=$?
PATH={_SYSTEM_PATH} cat "$6".* >"$6" 2>/dev/null || true
exit $code
"""


class _NotStarted(Exception):
    """Its cause is in the output, if the message gives none."""


class Bubblewrap:
    def __init__(self, program: str) -> None:
        self._program = program

    def describe(self) -> str:
        with suppress(OSError, subprocess.SubprocessError):
            asked = subprocess.run([self._program, "--version"], capture_output=True, timeout=10, check=True)
            return asked.stdout.decode(errors="replace").strip() or self._program
        return self._program

    def cure(self, failure: str) -> str:
        if "Unknown option" in failure or "setuid" in failure:
            return "Install bubblewrap 0.8 or later, not setuid; conda-forge has one."
        return (
            "bubblewrap needs user namespaces. On Ubuntu 24.04 and later, give bwrap an AppArmor profile that allows "
            "`userns`; in a container, start it with namespaces allowed. The manual's page on the sandbox has both."
        )

    async def run(self, job: Job) -> Ended:
        with ExitStack() as cleanup:
            execution = _Execution(job, cleanup)
            try:
                return await execution.run(self._program)
            except (_NotStarted, OSError) as error:
                cause = str(error) or execution.output.end.decode(errors="replace").strip()[-500:]
                return Ended(None, execution.output.end, problem=f"the sandbox could not start ({cause or 'no cause'})")


class _Pipe:
    """Takes in all that is written to it, and keeps the end."""

    def __init__(self, cleanup: ExitStack, kept: int = _BYTES_KEPT, ends: tuple[int, int] | None = None) -> None:
        self._source, writer = ends or os.pipe()
        if not ends:
            os.fchmod(writer, 0o622)  # or a user other than ours could not open /dev/stdout
        os.set_blocking(self._source, False)
        self.writer = cleanup.enter_context(os.fdopen(writer, "wb"))
        self._data, self._kept, self.size = bytearray(), kept, 0
        self.closed = asyncio.Event()
        self._loop = asyncio.get_running_loop()
        self._loop.add_reader(self._source, self._take)
        cleanup.callback(os.close, self._source)
        cleanup.callback(self._loop.remove_reader, self._source)

    @property
    def end(self) -> bytes:
        return bytes(self._data)

    def _take(self) -> None:
        with suppress(BlockingIOError):
            data = os.read(self._source, _BYTES_KEPT)
            self._data += data
            del self._data[: -self._kept]
            self.size += len(data)
            if not data:
                self._loop.remove_reader(self._source)
                self.closed.set()


class _Execution:
    def __init__(self, job: Job, cleanup: ExitStack) -> None:
        self._job = job
        self._cleanup = cleanup
        self._leaves_root = _is_real_root()
        self.output = _Pipe(cleanup, job.limits.output_mb * MB if job.reports else _BYTES_KEPT)
        self._stdout, self._info = _Pipe(cleanup), _Pipe(cleanup)
        self._report: _Pipe | None = None
        self._control, self._their_control = map(cleanup.enter_context, socket.socketpair())
        self._release, self._their_release = map(cleanup.enter_context, socket.socketpair())
        self._control.setblocking(False)

    async def run(self, program: str) -> Ended:
        job = self._job
        calls, writer = os.pipe()
        self._cleanup.callback(os.close, calls)
        with os.fdopen(writer, "wb") as file:
            file.write(seccomp_filter(platform.machine()))
        descriptors = {
            "--seccomp": calls,
            "--info-fd": self._info.writer.fileno(),
            "--block-fd": self._their_release.fileno(),  # until the kernel's limits are set
        }
        if self._leaves_root:
            descriptors["--userns-block-fd"] = self._their_release.fileno()
        options = [str(part) for pair in descriptors.items() for part in pair]
        files = {path: self._holding(text) for path, text in job.view.files.items()}
        try:
            async with tethered(
                [program, *options, *_isolation(self._capabilities()), *_mounts(job, files), "--", *self._command()],
                stdin=self._their_control,
                stdout=(self._stdout if job.stdout_apart else self.output).writer,
                stderr=self.output.writer,
                pass_fds=(*descriptors.values(), *files.values()),
                env=job.environment,  # not bwrap's own options: the first process shows both its command line and this
                cwd="/",
            ) as process:
                self._close_their_ends()
                usage = await self._start()
                problem = await self._watch(process, usage, time.monotonic() + job.limits.seconds)
        finally:
            self._close_their_ends()
            self._control.close()
            with suppress(TimeoutError):  # the pipes close when the last process has gone
                async with asyncio.timeout(10):
                    for pipe in filter(None, (self.output, self._stdout, self._report)):
                        await pipe.closed.wait()
        problem = problem or self._excess_output()
        report = self._report.end if self._report else b""
        return Ended(None if problem else process.returncode, self.output.end, self._stdout.end, problem, report)

    def _holding(self, text: str) -> int:
        file = self._cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        os.pwrite(file.fileno(), text.encode(), 0)
        return file.fileno()

    def _capabilities(self) -> list[str]:
        """Those of root's job. It must read what only root may read, and write below the top of root's folders.

        All else of the host is mounted read-only. CAP_FOWNER is left out, as it could change the host's devices."""
        if not self._leaves_root:
            return []
        return ["dac_read_search", "dac_override"] if self._job.view.writable else ["dac_read_search"]

    def _close_their_ends(self) -> None:
        for pipe in filter(None, (self.output, self._stdout, self._info, self._report)):
            pipe.writer.close()
        self._their_control.close()
        self._their_release.close()

    def _command(self) -> list[str]:
        job = self._job
        ids = (NOBODY, NOBODY) if self._leaves_root else (os.getuid(), os.getgid())
        # A build tool must find every file newer than what it built before, however late that was.
        report, renew = REPORT if job.reports else "", "-m" if job.view.writable else ""
        script = ["/bin/sh", "-c", _SET_UP, "sandbox", *map(str, (*ids, job.root, job.cwd, job.command, report, renew))]
        if not self._leaves_root:
            return script
        if not (setpriv := shutil.which("setpriv", path=_SYSTEM_PATH)):
            raise _NotStarted("as root it needs setpriv, from util-linux")
        kept = ",+".join(["-all", *self._capabilities()])
        user = [f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
        return [setpriv, *user, f"--inh-caps={kept}", f"--ambient-caps={kept}", *script]

    async def _start(self) -> Usage:
        job, loop = self._job, asyncio.get_running_loop()
        try:
            async with asyncio.timeout(_SECONDS_TO_START):
                await self._info.closed.wait()
                first = json.loads(self._info.end)["child-pid"]
                _bound(first, job.limits)
                if self._leaves_root:
                    _map_owners(first, job)
                self._release.sendall(b"..")  # one for each place where it may wait
                await self._dot()
                # The writes to all overlays go to one disk, which any of them reports.
                usage = Usage(first, (Path("/"), job.root, _SHARED_MEMORY, *job.view.writable[:1]), job, self._cleanup)
                if job.reports:
                    pipe = f"/proc/{first}/root{REPORT}"
                    ends = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), os.open(pipe, os.O_WRONLY)
                    self._report = _Pipe(self._cleanup, _LONGEST_REPORT, ends)
                for archive in job.archives:
                    await loop.sock_sendfile(self._control, archive, 0, fallback=False)
                self._control.shutdown(socket.SHUT_WR)
                await self._dot()
        except TimeoutError:
            raise _NotStarted(f"it was not ready after {_SECONDS_TO_START} s") from None
        except (ValueError, KeyError, ConnectionError, ProcessLookupError, FileNotFoundError):
            raise _NotStarted from None
        return usage

    async def _dot(self) -> None:
        if await asyncio.get_running_loop().sock_recv(self._control, 1) != b".":
            raise _NotStarted

    async def _watch(self, process: asyncio.subprocess.Process, usage: Usage, deadline: float) -> str:
        """Until the command ends or passes a bound, which it then names."""
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(process.wait(), _SECONDS_BETWEEN_LOOKS)
            if (problem := self._excess_output() or usage.excess()) or process.returncode is not None:
                return problem
            if time.monotonic() > deadline:
                return f"it timed out after {self._job.limits.seconds:g} s"

    def _excess_output(self) -> str:
        most = self._job.limits.output_mb
        return f"it printed more than {most} MB" if self.output.size + self._stdout.size > most * MB else ""


def _is_real_root() -> bool:
    """Root is exempt from the limit on processes and owns the devices, so a job runs as another user.

    The root of a user namespace that has no other user is an ordinary user to the kernel."""
    if os.geteuid() != 0:
        return False
    ranges = [[int(number) for number in line.split()] for line in Path("/proc/self/uid_map").read_text().splitlines()]
    return any(first <= NOBODY < first + count for first, _, count in ranges)


def _map_owners(process: int, job: Job) -> None:
    """A folder takes writes only if its owner has a name inside."""
    folders = [path.stat() for path in job.view.writable]
    for name, owners in (("uid_map", {f.st_uid for f in folders}), ("gid_map", {f.st_gid for f in folders})):
        Path(f"/proc/{process}/{name}").write_text("".join(f"{id} {id} 1\n" for id in {0, NOBODY, *owners}))


def _bound(process: int, limits: Limits) -> None:
    """The kernel's limits stop what is too quick to be seen. They are the wider, so that most excess gets a name."""
    for kind, most in (
        (resource.RLIMIT_NPROC, limits.processes + 8),
        (resource.RLIMIT_DATA, 2 * limits.memory_mb * MB + 1024 * MB),  # it counts unused stacks and heaps too
        (resource.RLIMIT_CORE, 0),
    ):
        ours = resource.getrlimit(kind)[1]
        allowed = most if ours == resource.RLIM_INFINITY else min(most, ours)
        resource.prlimit(process, kind, (allowed, allowed))
    # Runners start a worker for each core that they see, and on a large machine those would pass the bounds.
    cores = sorted(os.sched_getaffinity(0))
    count = min(len(cores), max(2, limits.memory_mb // _MB_FOR_A_CORE))
    with suppress(OSError):
        os.sched_setaffinity(process, random.sample(cores, count))
    with suppress(OSError):  # should the machine run out of memory after all, the job goes first
        Path(f"/proc/{process}/oom_score_adj").write_text("1000")


def _isolation(capabilities: list[str]) -> Iterator[str]:
    yield from ("--unshare-all", "--unshare-user", "--hostname", "sandbox", "--new-session", "--die-with-parent")
    yield from ("--cap-drop", "ALL")
    for name in ("setuid", "setgid", *capabilities) if capabilities else ():
        yield from ("--cap-add", f"CAP_{name.upper()}")


def _mounts(job: Job, files: dict[Path, int]) -> list[str]:
    room = job.limits.disk_mb * MB + _DISK_MARGIN

    def disk(path: Path, size: int) -> list[str]:
        return ["--perms", "0777", "--size", str(size), "--tmpfs", str(path)]

    def folder(path: Path) -> list[str]:
        return ["--perms", "0777", "--dir", str(path)]

    def host(path: Path) -> list[str]:
        if path in view.writable:
            return ["--overlay-src", str(path), "--tmp-overlay", str(path)]
        return ["--ro-bind", str(path), str(path)]

    view = job.view
    # bwrap would make these itself, but for root alone.
    places = (*view.shown, *view.links, *files, job.root, HOME, *([REPORT] if job.reports else []))
    above = {parent for path in places for parent in path.parents[:-1]}
    taken = {job.root, *view.hidden, *view.shown}
    steps = [
        (Path("/"), disk(Path("/"), room)),
        *((path, folder(path)) for path in sorted({Path("/tmp"), Path("/etc"), HOME, *above} - taken)),
        *((path, host(path)) for path in view.shown),
        *((path, ["--perms", "0555", "--ro-bind-data", str(fd), str(path)]) for path, fd in files.items()),
        *((path, disk(path, MB)) for path in view.hidden),
        *((path, ["--symlink", target, str(path)]) for path, target in view.links.items()),
        (job.root, disk(job.root, room + job.size)),
        (Path("/proc"), ["--proc", "/proc"]),
        (Path("/dev"), ["--dev", "/dev", *disk(_SHARED_MEMORY, room)]),
    ]
    steps.sort(key=lambda step: len(step[0].parts))  # what lies inside another is mounted after it
    sealed = [part for path in (*view.hidden, "/dev", "/proc") for part in ("--remount-ro", str(path))]
    return [*(part for _, parts in steps for part in parts), *sealed]
