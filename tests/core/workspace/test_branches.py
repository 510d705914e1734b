from pathlib import Path

import pytest

from disputatio.core.errors import InputError
from disputatio.core.workspace.branches import default_subject, follows_on, is_own_work
from disputatio.core.workspace.changes import read_change
from tests.support.repositories import commit, git, start


def add(name, lines=10):
    with Path(name).open("a") as file:
        file.write("".join(f"{name} {file.tell()} {number}\n" for number in range(lines)))
    commit(name)


def review(base=None, **options):
    return read_change(Path.cwd(), default_subject(Path.cwd(), base, **options))


def paths(change):
    return [file.path for file in change.files]


@pytest.fixture
def at_origin(project, tmp_path, monkeypatch):
    """The project is a clone, on a branch `topic` with one commit. This runs a function in its origin."""

    def at_origin(work):
        with monkeypatch.context() as there:
            there.chdir(tmp_path / "origin")
            work()
        if Path(".git").exists():
            git("fetch")

    (tmp_path / "origin").mkdir()
    at_origin(lambda: (start(), add("first"), git("config", "receive.denyCurrentBranch", "updateinstead")))
    git("clone", "--template=", tmp_path / "origin", ".")
    git("switch", "-c", "topic")
    add("work")
    return at_origin


@pytest.mark.parametrize("has_head", [True, False])
def test_the_subject_runs_from_the_remotes_default_branch_to_the_working_files(at_origin, project, write, has_head):
    at_origin(lambda: add("theirs"))
    git("rebase", "origin/main")
    if not has_head:
        git("remote", "set-head", "origin", "--delete")
    write({"new": "x\n"})
    change = review()
    assert (paths(change), change.title, change.warnings) == (["new", "work"], "topic against origin/main", ())
    assert default_subject(project).sentence == (
        f"Reviewing topic since it left origin/main at {change.base[:12]}: 1 commit and any uncommitted work."
    )
    committed, stale = review(committed=True), review("main")
    assert (paths(committed), committed.range, paths(stale)) == (
        ["work"],
        "origin/main...HEAD",
        ["new", "theirs", "work"],
    )
    assert "uncommitted work in new. Commit it" in committed.warnings[0]
    assert "1 commit behind origin/main" in stale.warnings[0]
    assert "Use --base origin/main," in stale.warnings[0]
    assert "Use origin/main...HEAD," in read_change(project, "main...HEAD").warnings[0]


def test_on_the_default_branch_it_is_what_is_not_pushed(at_origin, project):
    at_origin(lambda: git("branch", "release"))
    git("remote", "set-head", "origin", "release")
    git("switch", "release")
    assert paths(review()) == []
    add("unpushed")
    assert paths(review()) == ["unpushed"]
    assert "what release has not yet pushed to origin/release: 1 commit" in default_subject(project).sentence
    assert [read_change(project, text).branch for text in ("main...topic", "main..topic~0", "HEAD")] == [
        "topic",
        *["release"] * 2,
    ]
    git("switch", "--detach", "topic")
    assert (paths(review()), review().branch, follows_on(project, review(), review())) == (["work"], "", False)
    assert "the detached head" in default_subject(project).sentence


def test_with_no_remote_no_commit_or_no_default_branch(project, write):
    git("init", "-b", "dev", "--template=")
    write({"a": "a\n"})
    assert (paths(review()), is_own_work(project, review())) == (["a"], True)
    with pytest.raises(InputError, match="no commit yet"):
        review(committed=True)
    commit()
    write({"b": "b\n"})
    assert (paths(review()), "only the uncommitted work" in default_subject(project).sentence) == (["b"], True)
    git("switch", "-c", "topic")
    commit()
    for base, cause in {None: "--base REF", "nowhere": "not a commit", "dev..topic": "not a commit"}.items():
        with pytest.raises(InputError, match=cause):
            review(base)
    git("branch", "-m", "dev", "master")
    assert (paths(review()), review().title, is_own_work(project, review())) == (["b"], "topic against master", True)


def merge(*how):
    git("switch", "main")
    git("pull", "--ff-only")
    git(*how)
    git("commit", "--allow-empty", "-m", "merged")
    git("push")
    git("switch", "topic")


def begin_anew(*how):
    git("switch", "main")
    for command in how:
        git(*command.split())
    add("work", 0)
    add("other")


HISTORIES = {
    "more commits": (True, lambda: add("more")),
    "amend": (True, lambda: (Path("work").write_text("all new\n"), git("commit", "-a", "--amend", "-m", "a"))),
    "rebase": (True, lambda: git("rebase", "origin/main")),
    "main merged in": (True, lambda: git("merge", "origin/main")),
    "squashed here": (True, lambda: (git("reset", "--soft", "main"), commit())),
    "made again with the same work": (
        True,
        lambda: (
            git("switch", "--detach"),
            git("branch", "-D", "topic"),
            git("commit", "--amend", "-m", "a"),
            git("switch", "-c", "topic"),
        ),
    ),
    "merge": (False, lambda: merge("merge", "--no-ff", "topic")),
    "squash": (False, lambda: merge("merge", "--squash", "topic")),
    "squash with later work": (False, lambda: (add("work"), merge("merge", "--squash", "topic"))),
    "rebase and merge": (False, lambda: merge("cherry-pick", "topic")),
    "name used again": (False, lambda: begin_anew("branch -D topic", "switch -c topic")),
    "name reset": (False, lambda: begin_anew("switch -C topic")),
    "set back": (False, lambda: begin_anew("switch topic", "reset --hard origin/main")),
}


@pytest.mark.parametrize("history", HISTORIES)
@pytest.mark.slow
def test_a_review_follows_on_until_its_branch_is_merged_or_begun_anew(at_origin, project, history):
    follows, happen = HISTORIES[history]
    earlier = review()
    at_origin(lambda: add("theirs"))
    happen()
    now = review()
    assert follows_on(project, earlier, now) is follows
    at_origin(lambda: add("later"))
    assert follows_on(project, now, review())


def test_uncommitted_work_is_not_merged_with_the_commit_under_it(at_origin, project, write):
    git("switch", "-c", "fresh", "main")
    write({"draft": "a draft\n"})
    earlier = review()
    at_origin(lambda: add("theirs"))
    git("pull", "origin", "main")
    assert follows_on(project, earlier, review())
    commit()
    assert follows_on(project, earlier, review())
    git("push", "origin", "HEAD:main")
    assert not follows_on(project, earlier, review())


@pytest.mark.slow
def test_own_commits_and_those_on_a_branch_of_origin_are_no_strangers(at_origin, project, tmp_path, monkeypatch):
    at_origin(lambda: (git("switch", "-c", "colleague"), add("theirs"), git("switch", "main"), add("later")))
    steps = ["commit --amend -m again", "cherry-pick origin/colleague", "rebase origin/main", "merge origin/colleague"]
    for step in [*steps, "revert --no-edit HEAD~", "switch colleague", "rebase origin/main"]:
        git(*step.split())
        assert is_own_work(project, review()), step
    git("worktree", "add", tmp_path / "other", "topic")
    monkeypatch.chdir(tmp_path / "other")
    add("there")
    git("rebase", "--force-rebase", "origin/main")
    assert is_own_work(project, read_change(project, "origin/main...topic"))


@pytest.mark.parametrize(
    "name", ["refs/heads/pr", "refs/remotes/origin/pr/1", "refs/remotes/origin/x", "refs/remotes/fork/x"]
)
def test_a_fetched_pull_request_is_a_strangers(at_origin, project, name):
    def propose():
        git("switch", "--detach")
        Path("theirs").write_text("run()\n")
        git("add", "-A")
        git("commit", "-m", "theirs", "--author", "stranger <stranger@example.invalid>")
        git("update-ref", "refs/pull/1/head", "HEAD")
        git("switch", "main")

    at_origin(propose)
    git("fetch", "origin", f"pull/1/head:{name}")
    assert is_own_work(project, review())
    for step in (f"switch -c look {name}", "commit --amend -m mine", "rebase topic", "commit --allow-empty -m more"):
        git(*step.split())
        assert not is_own_work(project, review()), step
        assert not is_own_work(project, read_change(project, "HEAD")), step
