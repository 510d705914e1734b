import asyncio
import os
import subprocess
import sys
import uuid
from pathlib import Path

import pytest

from disputatio.core.errors import InputError
from disputatio.core.sandbox.backends import diagnose
from disputatio.core.sandbox.project import AT_ONCE, Sandbox
from disputatio.core.sandbox.toolchains import active_environments
from disputatio.core.sandbox.variants import Variant
from disputatio.core.sandbox.view import check_read
from tests.support.sandboxes import commit, git, put, running


def test_the_copy_is_the_head_the_index_the_files_or_the_base(ours):
    base = commit(ours.root, {"file": "base\n"})
    head = commit(ours.root, {"file": "head\n"})
    put(ours.root, {"file": "index\n"})
    git(ours.root, "add", "file")
    put(ours.root, {"file": "disk\n", "new": "new\n"})
    look = "cat file new 2>/dev/null"
    assert ours.run(look, head=head).output == "head\n"
    assert ours.run(look, staged=True).output == "index\n"
    assert ours.run(look).output == "disk\nnew\n"
    assert ours.run(look, head=head, base=base, variant=Variant(base=True)).output == "base\n"


@pytest.mark.parametrize("in_git", [True, False])
def test_the_copy_has_no_ignored_file_no_secrets_file_and_no_git(ours, in_git):
    put(ours.root, {".gitignore": "*.log\n", "a.log": "", ".env": "", "keys/server.pem": "", "ünï cödé": ""})
    if in_git:
        commit(ours.root)
    assert sorted(ours.run("find . -type f").output.splitlines()) == ["./.gitignore", "./README", "./ünï cödé"]


def test_modes_links_long_names_and_bytes_survive(ours):
    long = "/".join(["folder" * 10] * 5)
    put(
        ours.root,
        {
            "tool": "#!/bin/sh\necho ran\n",
            "link": Path("tool"),
            long: b"\0\xff\r\n",
            ".gitattributes": "* export-ignore\n",
        },
    )
    (ours.root / "tool").chmod(0o755)
    ran = ours.run(f"./link; readlink link; od -An -tx1 {long}", head=commit(ours.root))
    assert ran.output.split() == ["ran", "tool", "00", "ff", "0d", "0a"]


def test_paths_and_commands_start_in_the_current_folder(ours):
    commit(ours.root, {"src/code": "one\r\ntwo\r\n"})
    variant = Variant(added=[("../tests/new", "added\n")], edits=[("code", "one\ntwo", "one\nthree")])
    assert ours.run("cat code ../tests/new", variant=variant, cwd=ours.root / "src").output == "one\r\nthree\r\nadded\n"


def test_an_edit_reaches_the_cell_of_a_notebook(ours):
    commit(
        ours.root, {"n.ipynb": '{"cells": [{"cell_type": "code", "source": ["a = \\"x\\"\\n", "b"], "outputs": []}]}'}
    )
    variant = Variant(edits=[("n.ipynb", 'a = "x"\nb', "c\nd")])
    assert '"source": ["c\\n", "d"]' in ours.run("cat n.ipynb", variant=variant).output


async def test_every_run_sees_the_files_as_they_first_were(ours):
    with Sandbox(ours.settings()) as sandbox:
        await sandbox.prepare()
        put(ours.root, {"README": "changed\n"})
        assert (await sandbox.run("cat README")).output == "hello\n"


REFUSED = [
    (Variant(added=[("../outside", "")]), "outside the project"),
    (Variant(added=[("/tmp/outside", "")]), "outside the project"),
    (Variant(added=[("src/../../outside", "")]), "outside the project"),
    (Variant(added=[("~/outside", "")]), "outside the project"),
    (Variant(added=[("README", "")]), "may only add"),
    (Variant(added=[("./src/../README", "")]), "may only add"),
    (Variant(added=[("src", "")]), "may only add"),
    (Variant(added=[(".", "")]), "may only add"),
    (Variant(added=[("README/under", "")]), "is a file"),
    (Variant(added=[("link/new", "")]), "crosses the link"),
    (Variant(added=[("link/../new", "")]), "crosses the link"),
    (Variant(added=[("link", "")], may_replace=True), "crosses the link"),
    (Variant(added=[(".GIT/hooks/pre-commit", "")]), "git's own folder"),
    (Variant(added=[("node_modules/new", "")]), "dependencies"),
    (Variant(added=[("new", ""), ("new/under", "")]), "collides"),
    (Variant(added=[("new", ""), ("./new", "")]), "collides"),
    *((Variant(added=[(name, "")]), "cannot be the name") for name in ("", "a\0b", "a\nb", "new/", "x" * 300)),
    (Variant(edits=[("link/code", "old", "new")]), "crosses the link"),
    (Variant(edits=[("../README", "hello", "new")]), "outside the project"),
    (Variant(edits=[("missing", "old", "new")]), "not a file of the project"),
    (Variant(edits=[("src/code", "absent", "new")]), "not found"),
    (Variant(added=[("test", "old")], edits=[("./test", "old", "new")]), "proof's own files"),
    (Variant(base=True), "no base"),
]


async def test_a_variant_that_breaks_a_rule_is_not_run(ours):
    commit(ours.root, {"src/code": "old\n", "link": Path("src"), ".gitignore": "node_modules\n"})
    put(ours.root, {"node_modules/a": ""})
    with Sandbox(ours.settings()) as sandbox:
        for variant, said in REFUSED:
            ran = await sandbox.run("echo ran", variant)
            assert (said in ran.problem, ran.output) == (True, ""), (variant, ran)
        for command in ("", " ", "a\0b", "x" * 200_000):
            assert "shell line" in (await sandbox.run(command)).problem


async def test_a_command_that_cannot_start_says_nothing_about_the_code(ours):
    with Sandbox(ours.settings(environments=active_environments())) as sandbox:
        assert "not found" in (await sandbox.run("no-such-program")).problem
        assert "could not be executed" in (await sandbox.run("./README")).problem
        assert "No module named absent" in (await sandbox.run(f"{sys.executable} -Sm absent")).problem
        assert (await sandbox.run("kill -SEGV $$")).model_dump(include={"exit_code", "problem"}) == {
            "exit_code": 139,
            "problem": "",
        }


def test_the_end_of_the_output_is_kept_with_secrets_masked(ours):
    key = (
        "printf -- '-----BEGIN PRIVATE KEY-----\\n'; yes "
        + "Ab1x" * 16
        + " | head -200; echo '-----END PRIVATE KEY-----'"
    )
    ran = ours.run(f"seq 50000; {key}; printf '\\033[31mghp_%036d\\033[0m \\377 end' 7")
    assert ran.output.endswith("[masked: GitHub token] \ufffd end")
    assert "Ab1x" not in ran.output
    assert len(ran.output) <= 8000


async def test_a_measure_is_the_last_line_of_standard_output(ours):
    with Sandbox(ours.settings()) as sandbox:
        assert (await sandbox.measure("echo 1; echo ' 2.5 '; echo; echo warning >&2; exit 1"))[0] == 2.5
        for command, said in {"echo 3; echo done": '"done"', "echo nan": '"nan"', "echo 3 >&2": "no number"}.items():
            number, ran = await sandbox.measure(command)
            assert (number, said in ran.problem) == (None, True)


async def test_commands_run_side_by_side_and_end_when_cancelled(ours):
    word, before = f"60.{uuid.uuid4().int % 10**9}", len(list(Path("/proc/self/fd").iterdir()))
    with Sandbox(ours.settings()) as sandbox:
        tasks = [asyncio.create_task(sandbox.run(f"sleep {word}; true")) for _ in range(AT_ONCE + 1)]
        async with asyncio.timeout(30):
            while len(running(word)) < AT_ONCE:
                await asyncio.sleep(0.02)
        assert len(running(word)) == AT_ONCE
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    assert running(word) == []
    assert len(list(Path("/proc/self/fd").iterdir())) <= before


def test_an_editable_install_imports_the_copy(ours, monkeypatch):
    environment = ours.home / "env"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    put(next(environment.glob("lib/*/site-packages")), {"project.pth": f"{ours.root}/src\n"})
    head = commit(ours.root, {"src/module.py": "print('committed')"})
    put(ours.root, {"src/module.py": "print('on disk')"})
    monkeypatch.setenv("PATH", f"{environment}/bin:{os.environ['PATH']}")
    given = {"environments": active_environments(), "search_path": os.environ["PATH"]}
    assert ours.run("python -c 'import module, ssl'", head=head, **given).output == "committed\n"
    assert ours.run(f"{environment}/bin/python -m module", head=head, reads=[environment]).output == "committed\n"


def test_a_python_with_no_environment_is_there_without_what_lies_beside_it(ours, monkeypatch):
    prefix = ours.home / "local"
    put(prefix, {"bin/python3": "#!/bin/sh\necho ran\n", "lib/python3.11/os.py": "", "share/notes": ""})
    (prefix / "bin/python3").chmod(0o755)
    monkeypatch.setenv("PATH", f"{prefix}/bin:{os.environ['PATH']}")
    ran = ours.run(f"python3; ls {prefix}", environments=active_environments(), search_path=os.environ["PATH"])
    assert ran.output.split() == ["ran", "bin", "lib"]


def test_what_may_not_be_allowed(ours):
    put(ours.home, {"state/config.toml": "", "project/link": ours.home})
    refused = {
        ours.home / "missing": "does not exist",
        ours.root / "link": "a link in the project",
        ours.home / "state" / "config.toml": "own runs or settings",
        **dict.fromkeys([ours.root, Path("/"), Path("/proc/self")], "has its own"),
    }
    for path, said in refused.items():
        with pytest.raises(InputError, match=said):
            check_read(path, ours.root)


def test_only_what_the_copy_lacks_can_be_allowed_inside_the_project(ours):
    commit(ours.root, {".gitignore": "version\n", "src/code": "", "src/test.pem": "key\n"})
    put(ours.root, {"src/version": "1.0\n"})
    assert ours.run("cat src/*", reads=[ours.root / "src/version", ours.root / "src/test.pem"]).output == "key\n1.0\n"
    with pytest.raises(InputError, match="holds files of the project"):
        asyncio.run(Sandbox(ours.settings(reads=[ours.root / "src"])).prepare())


@pytest.mark.parametrize(
    ("script", "said"),
    [
        (None, "apt-get install bubblewrap"),
        ("echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1", "AppArmor"),
        ("echo 'bwrap: Unknown option --size' >&2; exit 1", "0.8 or later"),
        ("exit 0", "does not work here"),
    ],
)
def test_without_a_working_sandbox_the_cure_is_named(tmp_path, monkeypatch, script, said):
    if script:
        put(tmp_path, {"bwrap": f"#!/bin/sh\n{script}\n"})
        (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    works, text = diagnose()
    assert not works
    assert said in text or sys.platform != "linux"
