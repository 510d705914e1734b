"""The back end on bubblewrap. The copy is unpacked inside, on disks in memory, so a job leaves nothing behind."""

import asyncio
import json
import os
import platform
import resource
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from disputatio.core.base.child_process import tethered
from disputatio.core.sandbox.jobs import HOME, MB, Ended, Job, Limits
from disputatio.core.sandbox.syscalls import seccomp_filter
from disputatio.core.sandbox.usage import Usage

NOBODY = 65534
_SYSTEM_PATH = "/usr/bin:/bin:/usr/sbin:/sbin"
_SHARED_MEMORY = Path("/dev/shm")
_SECONDS_TO_START = 120
_SECONDS_BETWEEN_LOOKS = 0.05
_BYTES_KEPT = 2**16
_DISK_MARGIN = 16 * MB

# Standard input is a socket to us. A dot on it says that the disks are mounted, and another that the copy is whole.
# If we have died, writing the dot ends the script.
_SET_UP = f"""
set -e
umask 022
echo "sandbox:x:$1:$2::{HOME}:/bin/sh" >/etc/passwd
echo "sandbox:x:$2:" >/etc/group
printf '127.0.0.1 localhost sandbox\\n::1 localhost\\n' >/etc/hosts
printf . >&0
PATH={_SYSTEM_PATH} TAR_OPTIONS= tar -x -o -f - -C "$3"
[ -d "$4" ] || PATH={_SYSTEM_PATH} mkdir -p "$4"
cd "$4"
unset OLDPWD
printf . >&0
exec /bin/sh -c "$5" </dev/null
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
            "`userns`; in a container, start it with namespaces allowed. The manual's page on proofs has both."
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

    def __init__(self, cleanup: ExitStack) -> None:
        self._source, writer = os.pipe()
        os.fchmod(writer, 0o622)  # or a user other than ours could not open /dev/stdout
        os.set_blocking(self._source, False)
        self.writer = cleanup.enter_context(os.fdopen(writer, "wb"))
        self.end, self.size = b"", 0
        self.closed = asyncio.Event()
        self._loop = asyncio.get_running_loop()
        self._loop.add_reader(self._source, self._take)
        cleanup.callback(os.close, self._source)
        cleanup.callback(self._loop.remove_reader, self._source)

    def _take(self) -> None:
        with suppress(BlockingIOError):
            data = os.read(self._source, _BYTES_KEPT)
            self.end, self.size = (self.end + data)[-_BYTES_KEPT:], self.size + len(data)
            if not data:
                self._loop.remove_reader(self._source)
                self.closed.set()


class _Execution:
    def __init__(self, job: Job, cleanup: ExitStack) -> None:
        self._job = job
        self._cleanup = cleanup
        self._leaves_root = _is_real_root()
        self.output, self._stdout, self._info = _Pipe(cleanup), _Pipe(cleanup), _Pipe(cleanup)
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
        try:
            async with tethered(
                [program, *options, *_isolation(self._leaves_root), *_mounts(job), "--", *self._command()],
                stdin=self._their_control,
                stdout=(self._stdout if job.stdout_apart else self.output).writer,
                stderr=self.output.writer,
                pass_fds=tuple(descriptors.values()),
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
                    await self.output.closed.wait()
                    await self._stdout.closed.wait()
        problem = problem or self._excess_output()
        return Ended(None if problem else process.returncode, self.output.end, self._stdout.end, problem)

    def _close_their_ends(self) -> None:
        for pipe in (self.output, self._stdout, self._info):
            pipe.writer.close()
        self._their_control.close()
        self._their_release.close()

    def _command(self) -> list[str]:
        job = self._job
        ids = (NOBODY, NOBODY) if self._leaves_root else (os.getuid(), os.getgid())
        script = ["/bin/sh", "-c", _SET_UP, "sandbox", *map(str, (*ids, job.root, job.cwd)), job.command]
        if not self._leaves_root:
            return script
        if not (setpriv := shutil.which("setpriv", path=_SYSTEM_PATH)):
            raise _NotStarted("as root it needs setpriv, from util-linux")
        reads = "-all,+dac_read_search"  # what is shown must stay readable where only root may read it
        user = [f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
        return [setpriv, *user, f"--inh-caps={reads}", f"--ambient-caps={reads}", *script]

    async def _start(self) -> Usage:
        job, loop = self._job, asyncio.get_running_loop()
        try:
            async with asyncio.timeout(_SECONDS_TO_START):
                await self._info.closed.wait()
                first = json.loads(self._info.end)["child-pid"]
                _bound(first, job.limits)
                if self._leaves_root:
                    for name in ("uid_map", "gid_map"):
                        Path(f"/proc/{first}/{name}").write_text(f"0 0 1\n{NOBODY} {NOBODY} 1\n")
                self._release.sendall(b"..")  # one for each place where it may wait
                await self._dot()
                usage = Usage(first, (Path("/"), job.root, _SHARED_MEMORY), job, self._cleanup)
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
    with suppress(OSError):  # should the machine run out of memory after all, the job goes first
        Path(f"/proc/{process}/oom_score_adj").write_text("1000")


def _isolation(leaves_root: bool) -> Iterator[str]:
    yield from ("--unshare-all", "--unshare-user", "--hostname", "sandbox", "--new-session", "--die-with-parent")
    yield from ("--cap-drop", "ALL")
    if leaves_root:
        yield from ("--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID", "--cap-add", "CAP_DAC_READ_SEARCH")


def _mounts(job: Job) -> list[str]:
    room = job.limits.disk_mb * MB + _DISK_MARGIN

    def disk(path: Path, size: int) -> list[str]:
        return ["--perms", "0777", "--size", str(size), "--tmpfs", str(path)]

    def folder(path: Path) -> list[str]:
        return ["--perms", "0777", "--dir", str(path)]

    view = job.view
    # bwrap would make these itself, but for root alone.
    above = {parent for path in (*view.shown, *view.links, job.root, HOME) for parent in path.parents[:-1]}
    taken = {job.root, *view.hidden}
    steps = [
        (Path("/"), disk(Path("/"), room)),
        *((path, folder(path)) for path in sorted({Path("/tmp"), Path("/etc"), HOME, *above} - taken)),
        *((path, ["--ro-bind", str(path), str(path)]) for path in view.shown),
        *((path, disk(path, MB)) for path in view.hidden),
        *((path, ["--symlink", target, str(path)]) for path, target in view.links.items()),
        (job.root, disk(job.root, room + job.size)),
        (Path("/proc"), ["--proc", "/proc"]),
        (Path("/dev"), ["--dev", "/dev", *disk(_SHARED_MEMORY, room)]),
    ]
    steps.sort(key=lambda step: len(step[0].parts))  # what lies inside another is mounted after it
    sealed = [part for path in (*view.hidden, "/dev", "/proc") for part in ("--remount-ro", str(path))]
    return [*(part for _, parts in steps for part in parts), *sealed]
