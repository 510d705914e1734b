import hashlib

import pytest

from disputatio.core.errors import InputError
from disputatio.core.workspace.branches import resolve_range
from disputatio.core.workspace.changes import read_change
from disputatio.core.workspace.git import Repository
from disputatio.core.workspace.pinned import PinnedWorkspace
from tests.support.repositories import commit, git

MOVED = "".join(f"line {number}\n" for number in range(20))


@pytest.fixture
def repository(project, write):
    git("init", "-b", "main")
    write({"src/app.py": "a\n\nb\n", "old.txt": MOVED, "gone.txt": "x\n"})
    commit()
    git("switch", "-c", "work")
    git("mv", "old.txt", "new [1].txt")
    git("rm", "gone.txt")
    write({"src/app.py": "a\n\nc\n", "src/café.txt": "é\r\n".encode("cp1252"), "logo.png": b"\0\1", "uv.lock": "l\n"})
    write({"src/.env": "dummy\n"})
    (project / "src/link").symlink_to("../uv.lock")
    commit()
    return Repository(project)


def test_three_dots_start_where_the_branches_parted(repository, write):
    parted = repository.commit("main")
    git("switch", "main")
    write({"later.txt": "x"})
    commit()
    assert resolve_range(repository, "main...work").base == parted != resolve_range(repository, "main..work").base


def test_what_is_not_committed_is_dirty(repository, write):
    assert repository.dirty() == []
    write({"src/app.py": "edited\n", "notes/new.txt": "x"})
    assert (repository.dirty(), repository.dirty(["src"])) == (["notes/new.txt", "src/app.py"], ["src/app.py"])


@pytest.mark.parametrize(
    ("text", "cause"), [("nope..HEAD", "not a commit"), ("--output=x", "not a commit"), ("HEAD..HEAD", "no change")]
)
def test_a_bad_range_names_the_cause(repository, text, cause):
    with pytest.raises(InputError, match=cause):
        read_change(repository.cwd, text).require_something()


def test_a_shallow_clone_is_told_how_to_deepen(repository, project, tmp_path):
    git("clone", "--depth=1", "--no-single-branch", project.as_uri(), str(tmp_path / "clone"))
    for text in ("HEAD~1..HEAD", "origin/main...HEAD"):
        with pytest.raises(InputError, match="--unshallow"):
            resolve_range(Repository(tmp_path / "clone"), text)


def test_no_repository(project):
    with pytest.raises(InputError, match="not in a git repository"):
        Repository(project)


def test_a_pinned_commit_ignores_the_working_tree(repository, project, write):
    write({"src/app.py": "edited\n", "src/new.py": "x"})
    head = repository.head()
    pinned = PinnedWorkspace(["src"], project, head)
    assert pinned.files() == ["src/app.py", "src/café.txt"]
    assert pinned.read("./src/app.py") == "a\n\nc\n"
    assert [pinned.read(path) for path in ("uv.lock", "src/link", "src/.env", "src/new.py")] == [None] * 4
    assert PinnedWorkspace(["**/*.py"], project, head).files() == ["src/app.py"]
    assert repository.hashes(head, ["src/app.py", "gone.txt"]) == {
        "src/app.py": hashlib.sha256(b"a\n\nc\n").hexdigest()
    }
