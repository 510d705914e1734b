import hashlib
import subprocess

import pytest

from disputatio.core.errors import InputError
from disputatio.core.workspace.changes import changed_files, patch, resolve_range
from disputatio.core.workspace.git import Repository
from disputatio.core.workspace.pinned import PinnedWorkspace

MOVED = "".join(f"line {number}\n" for number in range(20))


def git(*arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)


def commit():
    git("add", "-A")
    git("commit", "-m", "change")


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


def test_changes_are_declared(repository):
    changes = {change.path: change for change in changed_files(repository, resolve_range(repository, "main...work"))}
    assert (changes["new [1].txt"].status, changes["new [1].txt"].old_path) == ("renamed", "old.txt")
    assert (changes["gone.txt"].status, changes["src/café.txt"].status) == ("removed", "added")
    assert (changes["src/app.py"].added, changes["src/app.py"].removed) == (1, 1)
    assert {path for path, change in changes.items() if change.withheld} == {"logo.png", "uv.lock", "src/.env"}


def test_a_patch_is_whole_or_absent_whatever_the_settings(repository, project):
    span = resolve_range(repository, "main..")

    def shown(limit=10_000):
        return patch(repository, span, [each for each in changed_files(repository, span) if not each.withheld], limit)

    plain = shown()
    assert all(part in plain for part in ("-b\n+c\n", "+é\n", "b/src/café.txt", "rename from old.txt"))
    assert "uv.lock b/" not in plain
    assert shown(100) is None
    settings = {"diff.external": "false", "color.ui": "always", "diff.noprefix": "true", "diff.context": "0"}
    settings |= {"diff.renames": "false", "diff.x.textconv": "rev", "diff.suppressBlankEmpty": "true"}
    for setting in settings.items():
        git("config", *setting)
    (project / ".git/info/attributes").write_text("*.py diff=x\n")
    assert shown() == plain


def test_paths_are_relative_to_the_current_folder(repository, project):
    below = Repository(project / "src")
    span = resolve_range(below, "main..work")
    changes = changed_files(below, span, ["app.py", "../gone.txt"])
    assert [change.path for change in changes] == ["../gone.txt", "app.py"]
    assert "+++ b/app.py" in patch(below, span, changes, 10_000)


def test_three_dots_start_where_the_branches_parted(repository, write):
    parted = repository.commit("main")
    git("switch", "main")
    write({"later.txt": "x"})
    commit()
    assert resolve_range(repository, "main...work").base == parted != resolve_range(repository, "main..work").base


def test_one_revision_is_compared_with_the_working_tree(repository, write):
    assert repository.dirty() == []
    write({"src/app.py": "edited\n", "notes/new.txt": "x"})
    assert [change.path for change in changed_files(repository, resolve_range(repository, "HEAD"))] == ["src/app.py"]
    assert (repository.dirty(), repository.dirty(["src"])) == (["notes/new.txt", "src/app.py"], ["src/app.py"])


@pytest.mark.parametrize(
    ("text", "cause"), [("nope..HEAD", "not a commit"), ("--output=x", "not a commit"), ("HEAD..HEAD", "no change")]
)
def test_a_bad_range_names_the_cause(repository, text, cause):
    with pytest.raises(InputError, match=cause):
        changed_files(repository, resolve_range(repository, text))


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
