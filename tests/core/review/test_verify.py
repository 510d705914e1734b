import json
import os
import random
import shlex
import shutil
from pathlib import Path

import pytest

from disputatio.core.errors import InputError
from disputatio.core.review.records.record import ManifestEntry, Record, state_of_files
from disputatio.core.review.records.verify import verify, verify_command
from disputatio.core.workspace import git as git_module
from disputatio.core.workspace.changes import read_change
from disputatio.core.workspace.git import sha256_of
from tests.support.repositories import commit, git, start

SAMPLES = Path(__file__).parents[2] / "samples"
LATIN = os.fsdecode(b"caf\xe9.py")
FILES = {"src/pay.py": "pay\n", "src/tax.py": "tax\n", "run.sh": "ls\n", LATIN: "x\n", 'a "b"\n': "x\n", "empty": ""}
SINCE_FORMAT_2 = {"policy", "exclude", "modes", "folder", "committed", "records"}


@pytest.fixture
def repository(write):
    start()
    commit()
    git("switch", "-c", "topic")
    write(FILES)
    Path("run.sh").chmod(0o755)
    Path("link").symlink_to("src/pay.py")
    commit()


def record_of(cwd, scope=(), documents=(), range="main...HEAD", format=2, **fields):
    """Saved beside the project."""
    head = None if documents else git("rev-parse", "HEAD")
    manifest = [ManifestEntry(path=p, sha256=sha256_of([(cwd / p).read_bytes()]), part="subject") for p in documents]
    commits = {"range": head and range, "base": head and git("rev-parse", range.partition("..")[0]), "head": head}
    plain = {"run": "r", "outcome": "agreement", "not_covered": {}, "parties": {}, "ledger": [], "format": format}
    record = Record(
        manifest=manifest,
        scope=scope,
        journal={"sha256": "0", "bytes": 0},
        **plain | {"commits": commits} | state_of_files(cwd, head, scope, manifest) | fields,
    )
    path = Path.cwd().parent / "record.json"
    path.write_text(json.dumps(record.model_dump(exclude=SINCE_FORMAT_2 if format == 1 else None), indent=2))
    return path


def replace_by_link(path):
    Path(path).rename("../elsewhere")
    Path(path).symlink_to(Path("../elsewhere").absolute())


def replace_link(path):
    target = os.readlink(path)  # noqa: PTH115
    Path(path).unlink()
    Path(path).write_text(target)


def changes(chance):
    file = Path(chance.choice(list(FILES)))
    new = Path(chance.choice(["new.py", "src/.env", os.fsdecode(b"\xff"), "caf\\xe9.py", "tab\t", "record.json"]))
    return [
        lambda: file.write_bytes(file.read_bytes() + b" "),
        lambda: Path("src/tax.py").write_bytes(b"tax\r\n"),
        lambda: file.chmod(file.stat().st_mode ^ 0o111),
        file.unlink,
        lambda: file.rename(new),
        lambda: new.write_text("{}"),
        lambda: new.symlink_to("nowhere"),
        lambda: replace_by_link(file),
        lambda: replace_by_link("src"),
        lambda: replace_link("link"),
        lambda: shutil.copy("../record.json", file),
    ]


@pytest.mark.parametrize("seed", range(33))
def test_any_change_after_a_record_fails_it(repository, project, seed):
    chance = random.Random(seed)
    record = record_of(project, ["."], format=chance.choice([1, 2, 2]))
    recorded = git("rev-parse", "HEAD")
    assert seed > 3 or verify(record, project).verified
    if seed % 3 == 0:
        git("update-index", chance.choice(["--assume-unchanged", "--skip-worktree"]), "src/tax.py", "run.sh")
    changes(chance)[seed // 3]()
    if seed % 3:  # the change is only in the index, or only in the commit
        git("add", "-A")
        if seed % 3 == 2:
            commit()
        git("restore", f"--source={recorded}", "--worktree", *(["--staged"] if seed % 3 == 2 else []), ".")
    assert not verify(record, project).verified


def test_each_difference_is_named_once_and_the_scope_is_kept(repository, project, write):
    record = record_of(project / "src", ["*.py", "../run.sh"])
    write({"src/pay.py": "other\n", "outside.txt": "x"})
    commit()
    write({"src/pay.py": "pay\n", "src/new.py": "", "src/new.txt": ""})
    Path("run.sh").chmod(0o644)
    Path("src/tax.py").unlink()
    assert verify(record, project, paths=["src/*.py", "run.sh"]).differences == [
        "changed mode: ../run.sh",
        "added: new.py",
        "missing: tax.py",
        "changed in the last commit: pay.py",
    ]


@pytest.mark.parametrize("range", ["main...HEAD", "HEAD~1..HEAD"])
def test_committing_the_record_is_no_change_even_over_an_earlier_one(repository, project, range):
    for _ in "12":
        record = record_of(project, range=range)
        shutil.copy(record, "review.json")
        assert verify("review.json", project).differences == []
        commit()
        assert verify("review.json", project).differences == verify(record, project).differences == []


def test_line_ends_and_filters_of_a_checkout_are_no_change_and_cost_no_process_each(
    repository, project, write, monkeypatch
):
    git("config", "filter.case.clean", "tr A-Z a-z")
    write({".gitattributes": "*.txt text eol=crlf\n*.up filter=case\n", "a.up": "UP\n"})
    write({f"{number}.txt": "a\r\nb\r\n" for number in range(50)})
    commit()
    record, started, output = record_of(project), [], git_module.git_output
    monkeypatch.setattr(
        git_module, "git_output", lambda *given, **options: started.append(1) or output(*given, **options)
    )
    assert verify(record, project).differences == []
    assert len(started) < 25


def test_a_document_keeps_its_mode_and_its_committed_content(repository, project, write):
    record = record_of(project, documents=["src/pay.py", "link"])
    assert verify(record, project).verified
    write({"src/pay.py": "other\n"})
    commit()
    write({"src/pay.py": "pay\n"})
    assert verify(record, project).differences == ["changed in the last commit: src/pay.py"]
    Path("src/pay.py").chmod(0o755)
    assert verify(record, project).differences == ["changed mode: src/pay.py"]


def test_a_folder_verifies_with_no_repository(repository, project):
    record = record_of(project, ["src"], commits={"range": None, "base": None, "head": git("rev-parse", "HEAD")})
    shutil.rmtree(".git")
    assert verify(record, project).verified
    Path("src/alias").symlink_to("pay.py")
    assert verify(record, project).differences == ["added: src/alias"]


@pytest.mark.parametrize(
    ("outcome", "policy", "flags", "passes"),
    [
        ("accepted", {"tolerate": "medium"}, {}, False),
        ("accepted", {"tolerate": "medium"}, {"tolerate": "low"}, False),
        ("accepted", {"tolerate": "medium"}, {"tolerate": "medium"}, True),
        ("accepted", {"tolerate": "medium"}, {"tolerate": "high"}, True),
        ("accepted", {"require_proof": True}, {"tolerate": "critical"}, False),
        ("accepted", {"require_proof": True, "tolerate": "low"}, {"require_proof": True}, False),
        ("accepted", {"require_proof": True}, {"require_proof": True}, True),
        ("accepted", {}, {"tolerate": "critical"}, False),
        ("agreement_if_revised", {"tolerate": "low"}, {}, False),
        ("incomplete", {"tolerate": "low"}, {"tolerate": "critical"}, False),
        ("nothing_to_review", {}, {}, True),
    ],
)
def test_a_policy_must_be_allowed_by_whoever_verifies(project, write, outcome, policy, flags, passes):
    write({"plan.md": "plan"})
    record = record_of(project, documents=["plan.md"], outcome=outcome, policy=policy)
    assert verify(record, project, **flags).verified is passes


@pytest.mark.parametrize(
    ("scope", "exclude", "given", "passes"),
    [
        ([".."], ["*"], {}, False),
        ([".."], ["*"], {"exclude": ["*.md"]}, False),
        ([".."], ["*"], {"exclude": ["*.md", "*"]}, True),
        ([".."], ["lib/*"], {"exclude": ["lib/*"]}, False),
        ([".."], ["lib/*"], {"exclude": ["src/lib/*"]}, True),
        ([".."], [], {"paths": ["src"], "exclude": ["*"]}, True),
        (["."], [], {}, False),
        (["."], [], {"paths": ["."]}, False),
        (["."], [], {"paths": ["src/"]}, True),
        (["."], [], {"paths": ["src/pay.py"]}, True),
        (["pay.py"], [], {"paths": ["src"]}, False),
        (["p*.py"], ["a/b"], {"as_recorded": True}, True),
    ],
)
def test_what_a_diff_left_out_must_be_allowed_by_whoever_verifies(repository, project, scope, exclude, given, passes):
    assert verify(record_of(project / "src", scope, exclude=exclude), project, **given).verified is passes


def test_the_printed_command_passes_and_names_the_range_and_the_scope(repository, project, cli):
    record = record_of(project, ["src"], exclude=["my *"], outcome="accepted", policy={"tolerate": "low"})
    record = record.rename(record.with_name("the record.json"))
    done = cli(*shlex.split(verify_command(str(record), ["src"], ["my *"], "low", False))[1:])
    ends = "..".join(git("rev-parse", "--short=12", name) for name in ("main", "HEAD"))
    assert (done.code, f"main...HEAD ({ends}), in src, excluding my *." in done.out) == (0, True)
    assert "in the whole repository." in cli("verify", record_of(project, ["."])).out


def test_a_given_base_holds_the_record_to_it(repository, project, write, cli):
    write({"later.py": "x\n"})
    commit()
    assert cli("verify", record := record_of(project, range="HEAD~1..HEAD")).code == 0
    assert [cli("verify", record, "--base", base).code for base in ("main", "HEAD~1", "nowhere")] == [1, 0, 2]
    record = record_of(project)
    git("branch", "-m", "main", "trunk")
    git("update-ref", "refs/heads/trunk", git("commit-tree", "-p", "trunk", "-m", "later", "trunk^{tree}"))
    assert (verify(record, project).verified, verify(record, project, base="trunk").verified) == (False, True)
    assert not verify(record_of(project, documents=["run.sh"]), project, base="trunk").verified


def test_the_stored_record_of_format_2_verifies(repository, project):
    record = SAMPLES / "record-2.json"
    assert verify(record, project, tolerate="low").differences == []
    assert len(verify(record, project).differences) == 1
    Path("run.sh").chmod(0o644)
    assert verify(record, project, tolerate="low").differences == ["changed mode: run.sh"]


def test_a_name_that_is_neither_a_file_nor_a_run(project):
    for name, cause in {"gone.json": "does not exist", "2031": "no run"}.items():
        with pytest.raises(InputError, match=cause):
            verify(name, project)


def test_a_submodule_is_its_commit(repository, project, write, monkeypatch):
    write({"vendor/lib.py": "one\n"})
    with monkeypatch.context() as inside:
        inside.chdir("vendor")
        start()
        commit()
    commit()
    record = record_of(project)
    assert verify(record, project).differences == []
    write({"vendor/lib.py": "two\n"})
    assert verify(record, project).differences == ["changed: vendor"]
    assert "not committed" in read_change(project, "HEAD").file("vendor").unseen
    git("-C", "vendor", "commit", "-am", "two")
    assert verify(record, project).differences == ["changed: vendor"]
    assert (
        f"+Subproject commit {git('-C', 'vendor', 'rev-parse', 'HEAD')}\n"
        in read_change(project, "HEAD").files[0].text()
    )
