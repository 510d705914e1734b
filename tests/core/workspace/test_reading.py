import os

import pytest

from disputatio.core.errors import InputError
from disputatio.core.workspace import reading
from disputatio.core.workspace.files import Workspace
from tests.support.repositories import commit, git, start

DUMMY_KEY = "-----BEGIN PRIVATE KEY-----\n" + "A" * 64


@pytest.fixture
def tree(project, write):
    write(
        {
            ".git/config": "hidden",
            ".gitignore": "*.log\nbuild/\n!\n",
            "outside.txt": "hidden",
            "build/out.txt": "built",
            "src/.gitignore": "!keep.log\n",
            "src/app.py": "import os\nprint('café')\n".encode("cp1252"),
            "src/debug.log": "hidden",
            "src/keep.log": "kept",
            "src/.env": "hidden",
            "src/deploy/id_rsa": "hidden",
            "src/deploy/token.txt": DUMMY_KEY,
            "src/vendor/.git/HEAD": "hidden",
        }
    )
    (project / "src/out").symlink_to(project / "outside.txt")
    (project / "src/up").symlink_to(project)
    (project / "src/loop").symlink_to("loop")
    (project / "src/alias.py").symlink_to("app.py")
    (project / "src/settings").symlink_to(".env")
    os.mkfifo(project / "src/pipe")
    return Workspace(["src"], project)


async def use(workspace, name, **arguments):
    return await next(tool for tool in reading.reading_tools(workspace) if tool.name == name).use(arguments)


def test_a_folder_lists_what_may_be_read(tree):
    assert tree.files() == ["src/.gitignore", "src/app.py", "src/deploy/token.txt", "src/keep.log"]
    assert tree.skipped["src/debug.log"] == "ignored by git"
    assert tree.read("./src/../src/alias.py") == "import os\nprint('café')\n"


async def test_nothing_else_can_be_read(tree, project):
    paths = ["outside.txt", "src/../outside.txt", str(project / "outside.txt"), "src/out", "src/up/outside.txt"]
    paths += ["src/.env", "src/settings", "src/debug.log", "src/deploy/id_rsa", "src/pipe"]
    for path in [*paths, ".git/config", "src/vendor/.git/HEAD", "src/loop", "a\0b", "x" * 5000, "\ud800"]:
        assert (await use(tree, "read_file", path=path)).failed, path
    assert (await use(tree, "search", pattern="hidden|AAAA", path=".")).paths == ()
    assert (await use(tree, "list_files", path="..")).failed


def test_what_git_ignores_by_any_means_is_read_only_when_named(project, write, tmp_path, monkeypatch):
    start()
    write({"a.txt": "a", ".git/info/exclude": "shared.txt\n", tmp_path / "ignore": "own.txt\nprivate/\n"})
    git("config", "core.excludesFile", tmp_path / "ignore")
    commit()
    git("worktree", "add", tmp_path / "other")
    monkeypatch.chdir(tmp_path / "other")
    write({"shared.txt": "x", "sub/own.txt": "x", "sub/new.txt": "x", "private/deep/b.txt": "x"})

    def files(*named, **options):
        return Workspace(named, tmp_path / "other", **options).files()

    assert files(".") == files("**/*.txt") == ["a.txt", "sub/new.txt"]
    assert files("sub") == files(".", exclude=["a.*"]) == ["sub/new.txt"]
    assert files("shared.txt", "private") == files("shared.txt", "private/deep") == ["private/deep/b.txt", "shared.txt"]
    assert files("..") == ["../ignore", "../project/a.txt", "a.txt", "sub/new.txt"]


def test_stored_runs_are_never_part_of_a_folder(project, write, monkeypatch):
    write({"a.txt": "a", "home/projects/p/runs/r/events.jsonl": "{}", "home/cache/snapshots/s.lock": ""})
    monkeypatch.setenv("DISPUTATIO_HOME", "home")
    assert Workspace([".", "**/*", "home"], project).files() == ["a.txt"]


def test_what_is_named_by_itself_is_read(tree, project):
    named = Workspace(["src/.env", "src/debug.log", "build", "src/deploy/token.txt"], project)
    assert len(named.files()) == 4
    assert all(named.read(path) for path in named.files())


def test_globs_follow_the_same_rules(tree, project):
    assert Workspace(["**/*.log", "src/*.py"], project).files() == ["src/app.py", "src/keep.log"]


@pytest.mark.parametrize(("name", "cause"), [("absent", "does not exist"), ("*.csv", "matches no file")])
def test_a_name_that_finds_nothing_is_refused(project, name, cause):
    with pytest.raises(InputError, match=cause):
        Workspace([name], project)


async def test_results_carry_line_numbers(tree):
    read = await use(tree, "read_file", path="./src/app.py", start_line="2")
    assert (read.text, read.summary, read.paths) == ("2: print('café')", "read src/app.py:2-2", ("src/app.py",))
    assert (await use(tree, "search", pattern="PRINT(", path="src")).text.startswith("src/app.py:2: print")


async def test_a_cut_result_says_so(project, write):
    write({"long.txt": "word\n" * 20_000, **{f"many/{'n' * 100}{number}": "" for number in range(300)}})
    workspace = Workspace(["."], project)
    for name in ("read_file", "search", "list_files"):
        result = await use(workspace, name, path="long.txt" if name == "read_file" else ".", pattern="word")
        assert "[Cut" in result.text
        assert len(result.text) < reading.MAX_RESULT_CHARS + 500


async def test_a_pattern_cannot_hang_the_search(project, write, monkeypatch):
    monkeypatch.setattr(reading, "SEARCH_SECONDS", 0.1)
    write({"a.txt": "a" * 100 + "!"})
    workspace = Workspace(["."], project)
    assert "was stopped" in (await use(workspace, "search", pattern="(a|aa)+$")).text
    assert (await use(workspace, "search", pattern="(a{9999}){9999}")).failed


@pytest.mark.parametrize("arguments", [{}, {"path": 3}, {"path": "src/app.py", "start_line": "x"}, {"path": "src"}])
async def test_bad_arguments_fail_softly(tree, arguments):
    assert (await use(tree, "read_file", **arguments)).failed
