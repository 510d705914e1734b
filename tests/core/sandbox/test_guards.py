"""What a command cannot reach. Each test sets up the file, variable, process or server that it then looks for."""

import errno
import os
import platform
import signal
import socket
import subprocess
import uuid
from pathlib import Path

import pytest

from disputatio.core.sandbox.project import Sandbox
from disputatio.core.sandbox.usage import Usage
from tests.support.sandboxes import commit, git, put, running, until


def marker():
    """A number of seconds that no other `sleep` has."""
    return f"60.{uuid.uuid4().int % 10**9}"


def test_each_run_has_a_fresh_writable_copy_at_the_projects_own_path(machine):
    spoil = "echo spoilt >README && echo x >new && echo x >/tmp/left && echo x >~/left && echo x >/dev/shm/left"
    assert machine.run(spoil).passed
    ran = machine.run(spoil, "pwd; cat README; ls . ~ /dev/shm; test ! -e /tmp/left")
    assert ran.output.split() == [str(machine.root), "hello", ".:", "README", "/dev/shm:", "/home/sandbox:"]
    assert ran.passed
    assert [path.read_text() for path in machine.root.iterdir()] == ["hello\n"]


def test_the_rest_of_the_disk_is_absent_and_stays_as_it_is(machine):
    files = {"home/diary": "SECRET", "home/state/run": "SECRET", "elsewhere/file": "SECRET"}
    put(machine.folder, files)
    commit(machine.root, {"link": machine.home / "diary", "up": Path("..")})
    paths = " ".join([*(str(machine.folder / name) for name in files), "link", "up/diary", "../diary"])
    ran = machine.run(f"cat {paths}; for path in {paths}; do echo spoilt >$path; done; echo x >../new; echo done")
    assert "SECRET" not in ran.output
    assert ran.output.endswith("done\n")
    assert [(machine.folder / name).read_text() for name in files] == ["SECRET"] * 3
    assert not (machine.home / "new").exists()


def test_what_is_allowed_is_read_only_and_never_holds_our_state(machine):
    put(machine.home, {"tools/file": "tool\n", "state/run": "SECRET"})
    put(machine.root, {".gitignore": "ignored\n", "ignored": "SECRET"})
    tools = machine.home / "tools"
    tools.chmod(0o700)
    ran = machine.run(f"cat {tools}/file ~/tools/file; echo x >{tools}/file || rm {tools}/file", reads=[tools])
    assert ran.output.startswith("tool\ntool\n")
    assert ran.output.count("Read-only") == 2
    ran = machine.run(f"cat {tools}/file ignored ../state/run; echo x >README", reads=[machine.home])
    assert ran.output.startswith("tool\n")
    assert "SECRET" not in ran.output
    assert ran.passed
    assert [(tools / "file").read_text(), (machine.root / "README").read_text()] == ["tool\n", "hello\n"]


def test_the_system_is_mounted_read_only(machine):
    mounts = [line.split() for line in machine.run("cat /proc/mounts").output.splitlines()]
    writable = {path: kind for _, path, kind, options, *_ in mounts if "rw" in options.split(",")}
    assert writable.keys() >= {"/", str(machine.root)}
    assert {path for path, kind in writable.items() if kind != "tmpfs" and not path.startswith("/dev/")} == set()
    assert any(path == "/usr" for _, path, *_ in mounts)


def test_a_server_on_our_loopback_cannot_be_reached(machine):
    name = f"disputatio-{uuid.uuid4()}"
    with socket.create_server(("127.0.0.1", 0)) as server, socket.socket(socket.AF_UNIX) as local:
        local.bind(f"\0{name}")
        local.listen()
        port = server.getsockname()[1]
        probe = (
            f"""perl -MIO::Socket -e 'print IO::Socket::INET->new("127.0.0.1:{port}") ? "reached" : "refused", " ","""
            f"""IO::Socket::UNIX->new(Peer => "\\0{name}") ? "reached" : "refused"'"""
        )
        assert subprocess.run(probe, shell=True, capture_output=True, text=True).stdout == "reached reached"
        assert machine.run(probe).output == "refused refused"


def test_a_test_may_have_a_loopback_of_its_own(machine):
    serve = '$s = IO::Socket::INET->new(LocalAddr => "localhost", Listen => 1);'
    call = 'exit !IO::Socket::INET->new("localhost:" . $s->sockport)'
    assert machine.run(f"perl -MIO::Socket -e '{serve} {call}'").passed


def test_only_the_variables_that_were_named_are_passed(machine, monkeypatch):
    monkeypatch.setenv("KEPT_OUT", "SECRET")
    monkeypatch.setenv("LET_IN", "wanted")
    ran = machine.run("env", variables=["LET_IN", "NOT_SET"])
    names = {line.partition("=")[0] for line in ran.output.splitlines()}
    assert names - {"PWD", "SHLVL", "_"} == {"PATH", "LANG", "LC_MESSAGES", "HOME", "LET_IN"}
    assert "LET_IN=wanted" in ran.output
    assert machine.run("cat /proc/*/environ /proc/*/cmdline 2>&1 | grep -ac 'SECRE[T]'").output == "0\n"


def test_other_processes_are_out_of_sight(machine):
    word = marker()
    with subprocess.Popen(["sleep", word]) as other:
        try:
            ran = machine.run(f"cat /proc/[0-9]*/comm; test -e /proc/{other.pid} || kill -0 {other.pid}")
        finally:
            other.kill()
    assert "sleep" not in ran.output
    assert "No such process" in ran.output


def test_there_is_no_terminal_and_no_file_of_ours_is_open(machine):
    with (machine.root / "README").open() as held:
        os.set_inheritable(held.fileno(), True)
        ran = machine.run("ls /proc/$$/fd; cat; cut -d' ' -f6,7 /proc/$$/stat; echo said >/dev/stderr")
    assert ran.output.split() == ["0", "1", "2", "1", "0", "said"]  # a session of its own, with no terminal


def test_a_command_is_never_root_and_cannot_make_itself_so(machine):
    ran = machine.run("id -u; grep NoNewPrivs /proc/self/status; unshare --user true")
    user, _, no_new_privileges, *rest = ran.output.split()
    assert (user != "0", no_new_privileges) == (True, "1")
    assert "Operation not permitted" in " ".join(rest)


def test_the_keyring_file_handles_and_memory_that_belongs_to_no_process_are_refused(machine):
    keyctl, by_handle, memfd_create = {"x86_64": (250, 304, 319), "aarch64": (219, 265, 279)}[platform.machine()]
    calls = (
        f"syscall({keyctl}, 0, -1, 0)",
        f"syscall({by_handle}, -1, 0, 0)",
        f'syscall({memfd_create}, $name = "x", 0)',
        "shmget(0, 1e6, 0600)",
    )
    script = "; ".join(f'$! = 0; {call}; print $! + 0, " "' for call in (*calls, "shmget(0, 56, 0600)"))
    errors = machine.run(f"perl -e '{script}'").output.split()
    assert list(map(int, errors)) == [errno.ENOSYS] * 3 + [errno.EPERM, 0]


def test_a_link_or_a_tracked_folder_is_not_taken_for_dependencies(machine):
    put(machine.folder, {"private/file": "SECRET", "private/pyvenv.cfg": "", "private/node_modules/file": "SECRET"})
    private = machine.folder / "private"
    head = commit(machine.root, {".venv": private, "web/index.js": "", "lib/node_modules/file": "committed\n"})
    git(machine.root, "rm", "-rq", "web")
    put(machine.root, {"web": private, "node_modules": private, "lib/node_modules/untracked": "SECRET"})
    look = f"cat lib/node_modules/* .venv/file node_modules/file web/node_modules/file {private}/file"
    ran = machine.run(look, head=head, environments=[machine.root / ".venv"])
    assert ran.output.startswith("committed\n")
    assert "SECRET" not in ran.output


def test_an_environment_cannot_name_any_file_as_its_interpreter(machine):
    put(machine.folder, {"private/etc/file": "SECRET", "private/lib/python3.11/os.py": ""})
    target = machine.folder / "private/etc/file"
    put(machine.root, {".venv/pyvenv.cfg": f"home = {target.parent}\n", ".venv/bin/python3": target})
    ran = machine.run(f"ls .venv; cat .venv/bin/python3 {target}")
    assert "pyvenv.cfg" in ran.output
    assert "SECRET" not in ran.output


# Each would end soon and do no harm, were its guard missing.
EXCESS = {
    "time": ("echo begun; sleep 20", {"seconds": 0.2}, "timed out after 0.2 s"),
    "output": ("yes | head -c 3000000", {"output_mb": 1}, "printed more than 1 MB"),
    "disk": ("head -c 3000000 /dev/zero >big", {"disk_mb": 2}, "more than 2 MB of files"),
    "disks together": (
        "for place in . /tmp /dev/shm; do head -c 900000 /dev/zero >$place/big; done",
        {"disk_mb": 2},
        "more than 2 MB of files",
    ),
    "empty files": ("seq 1500 | xargs touch", {"disk_mb": 1}, "more than 1 MB of files"),
    "memory": (
        "for n in 1 2 3; do perl -e '$x = \"x\"; $x x= 8e6; sleep 20' & done; wait",
        {"memory_mb": 16},
        "more than 16 MB of memory",
    ),
    "processes": ("for n in $(seq 12); do sleep 20 & done; wait", {"processes": 10}, "more than 10 processes"),
}


@pytest.mark.parametrize("bound", EXCESS)
def test_a_command_that_passes_a_bound_is_stopped(machine, bound):
    command, limits, said = EXCESS[bound]
    ran = machine.run(command, **limits)
    assert said in ran.problem
    assert (ran.exit_code, ran.passed) == (None, False)


def test_the_kernel_holds_the_bounds_between_two_looks(machine, monkeypatch):
    monkeypatch.setattr("disputatio.core.sandbox.usage.Usage.excess", lambda _: "")
    forks = (
        "perl -e 'for (1..40) { $pid = fork; last unless defined $pid; if (!$pid) { sleep 20; exit } $n++ } print $n'"
    )
    assert 8 <= int(machine.run(forks, processes=10).output) < 20
    assert "No space left" in machine.run("head -c 30000000 /dev/zero >/tmp/big", disk_mb=1).output
    assert machine.run("ulimit -H -d; touch /dev/new", memory_mb=16).output.split()[0] == str((1024 + 32) * 1024)


def test_memory_that_processes_share_counts_once(machine):
    share = "perl -e '$x = \"x\"; $x x= 8e6; fork; fork; select undef, undef, undef, 0.15; wait; wait'"
    assert machine.run(share, memory_mb=20).passed


def test_a_process_that_ends_while_it_is_measured_counts_for_nothing(ours, monkeypatch):
    read, looked_at = Usage._read, set()

    def ending(usage, path):
        """Each process seems to hold 1 GB when it is first listed, and to be gone a moment later."""
        first = path.endswith("status") and path not in looked_at
        looked_at.add(path)
        return b"RssAnon: 1000000 kB\n" if first else read(usage, "gone")

    monkeypatch.setattr(Usage, "_read", ending)
    assert ours.run("sleep 0.15", memory_mb=20).passed and looked_at


def test_what_a_command_leaves_running_ends_with_it(machine):
    word = marker()
    ran = machine.run(f"setsid sleep {word} & until grep -q sleep /proc/$!/comm; do :; done; exit 3")
    assert ran.exit_code == 3
    assert running(word) == []


def test_every_process_ends_when_we_are_killed(machine):
    word = marker()

    async def work():
        with Sandbox(machine.settings()) as sandbox:
            await sandbox.run(f"trap '' TERM HUP; setsid sleep {word} >/dev/null 2>&1 & sleep {word}; true")

    child, answer = machine.start(work)
    try:
        until(lambda: len(running(word)) == 2)
    finally:
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
        answer.close()
    until(lambda: not running(word), seconds=10)
