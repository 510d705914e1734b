import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from disputatio.core.base.atomic import recover
from disputatio.core.errors import InputError
from disputatio.core.workspace.writing import writing

NAMES = [f"{number}.txt" for number in range(40)]
# Each line of its input makes a process that appends that line to every file. One that is told a step stops there.
WRITERS = """
import os, signal, sys
from pathlib import Path
import filelock
from disputatio.core.workspace.writing import writing

def stop_at(step, how):
    left = [int(step)]
    def count(event, arguments):
        if event in ("open", "os.rename", "os.remove", "os.mkdir"):
            left[0] -= 1
            if left[0] == 0:
                os.kill(os.getpid(), int(how))
    sys.addaudithook(count)

signal.signal(signal.SIGINT, signal.default_int_handler)
for line in sys.stdin:
    alive, held = os.pipe()
    if os.fork():
        os.close(held)
        os.read(alive, 1)  # the child is never reaped, so no other process gets its id
        print("ended", flush=True)
        continue
    try:
        word, *stop = line.split()
        print(os.getpid(), flush=True)
        with writing(Path.cwd()) as files:
            for name in sys.argv[1:]:
                files.write(name, files.read(name) + f"{word}\\n".encode())
            files.write(f"made/{word}/new", b"new")
            files.write(f"gone-{word}", None)
            if stop:
                stop_at(*stop)
    finally:
        os._exit(0)
"""


class Writer:
    def __init__(self):
        command = [sys.executable, "-c", WRITERS, *NAMES]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def start(self, word, *stop):
        Path(f"gone-{word}").write_text("old")
        print(word, *stop, file=self.process.stdin, flush=True)
        return int(self.process.stdout.readline())

    def wait(self):
        assert self.process.stdout.readline() == "ended\n"


@pytest.fixture
def writers(write):
    write(dict.fromkeys(NAMES, "start\n"))
    for name in NAMES[::7]:
        os.link(name, f"{name}.link")
    made = Writer(), Writer()
    yield made
    for writer in made:
        writer.process.communicate()


def words_written(tried):
    """Checks that each writer left all of its edits or none, and no draft."""
    [text] = {path.read_text() for path in Path().glob("*.txt*")}
    words = text.split()[1:]
    assert [word for word in tried if Path(f"made/{word}").exists()] == [word for word in tried if word in words]
    assert [word for word in tried if not Path(f"gone-{word}").exists()] == [word for word in tried if word in words]
    assert list(Path().rglob(".*")) == []
    return words


def test_a_writer_that_is_stopped_at_any_step_leaves_all_or_none(writers):
    chance, tried, undone = random.Random(0), [], 0
    for step in [1, 2, *chance.sample(range(3, 230), 22), 999]:
        how = chance.choice([signal.SIGKILL, signal.SIGINT])
        tried.append(f"w{step}")
        writers[0].start(tried[-1], step, int(how))
        writers[0].wait()
        if how == signal.SIGKILL:
            undone += len(recover())
        words = words_written(tried)
    assert ("w1" in words, "w999" in words, undone > 3) == (False, True, True)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_two_at_once_and_killed_at_any_moment_lose_nobodys_edits(writers, seed):
    chance, tried, kept = random.Random(seed), [], []
    for round in range(10):
        tried += [f"a{round}", f"b{round}"]
        victim, _ = (writer.start(word) for writer, word in zip(writers, tried[-2:], strict=True))
        if round % 3:
            time.sleep(chance.random() ** 2 * 0.05)
            os.kill(victim, signal.SIGKILL)
        kept += tried[-1:] if round % 3 else tried[-2:]
        for writer in writers:
            writer.wait()
        recover()
        assert set(kept) <= set(words_written(tried))


def test_what_the_user_changed_after_a_kill_is_kept(writers):
    writers[0].start("w", 150, int(signal.SIGKILL))
    writers[0].wait()
    assert {Path(name).read_text() for name in NAMES} == {"start\n", "start\nw\n"}
    Path("1.txt").write_text("mine")
    Path("39.txt").unlink()
    Path("0.txt").write_text("mine too")
    notes = recover()
    assert [Path(name).read_text() for name in NAMES[:-1]] == ["mine too", "mine", *["start\n"] * 37]
    assert (len(notes), "1.txt has changed since" in notes[2], Path("39.txt").exists()) == (4, True, False)
    assert (recover(), list(Path().rglob(".*"))) == ([], [])


def test_links_and_modes_are_kept_and_all_can_be_undone(project, write):
    write({"a": "a", "b": "b", "run.sh": "ls", "same": "s"})
    os.link("a", "hard")
    Path("soft").symlink_to("b")
    Path("run.sh").chmod(0o750)
    with writing(project) as files:
        for path, data in {"a": b"", "soft": b"B", "run.sh": None, "new/c": b"c", "same": b"s"}.items():
            files.write(path, data)
    assert [Path(name).read_text() for name in ("hard", "b", "new/c")] == ["", "B", "c"]
    assert (files.before, Path("run.sh").exists()) == ({"a": b"a", "soft": b"b", "run.sh": b"ls", "new/c": None}, False)
    write({"new/c": "mine"})
    with pytest.raises(InputError, match="new/c has changed since"):
        files.undo()
    write({"new/c": "c"})
    files.undo()
    assert [Path(name).read_text() for name in ("hard", "b", "run.sh")] == ["a", "b", "ls"]
    assert (Path("run.sh").stat().st_mode & 0o777, Path("soft").is_symlink(), Path("new").exists()) == (
        0o750,
        True,
        False,
    )


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        (lambda files: files.write("hard", b"other"), "a and hard are one file"),
        (lambda files: (files.write("b", b"new"), Path("b").write_text("mine")), "b changed while"),
        (lambda files: files.write("b/c", b"new"), "b/c cannot be written"),
        (lambda files: files.write(".", b"new"), "not a regular file"),
    ],
)
def test_what_would_lose_an_edit_writes_nothing(project, write, more, cause):
    write({"a": "a", "b": "b"})
    os.link("a", "hard")
    with pytest.raises(InputError, match=cause), writing(project) as files:
        files.write("a", b"new")
        more(files)
    assert (Path("a").read_text(), sorted(path.name for path in project.iterdir())) == ("a", ["a", "b", "hard"])
