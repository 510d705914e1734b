"""The code that runs is the code under review, and what the copy lacks is brought or named."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from disputatio.core.sandbox.variants import Variant
from tests.support.sandboxes import commit, git, need_overlays, put

PROJECT = {
    ".gitignore": ".venv\nnode_modules\ndist\n*.so\n_version.py\n",
    "pyproject.toml": '[project]\nname = "My.App"',
}


def installed(machine, files, *, name="my_app", origin=None, environment=None):
    """An environment with these files, recorded as pip records them."""
    environment = environment or machine.root / ".venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    site = next(environment.glob("lib/*/site-packages"))
    put(site, files)
    if name:
        record = {"RECORD": "".join(f"{path},,\n" for path in files), "direct_url.json": json.dumps(origin or {})}
        put(site / f"{name}-1.0.dist-info", record)


def change(machine, before, after):
    return {"base": commit(machine.root, PROJECT | before), "head": commit(machine.root, after)}


@pytest.mark.parametrize(
    ("source", "place", "module", "name"),
    [
        ("src/app/__init__.py", "app/__init__.py", "app", "my_app"),
        ("app/__init__.py", "app/__init__.py", "app", None),
        ("app/__init__.py", "app/__init__.py", "app", "former_name"),
        ("lib/app.py", "app.py", "app", "my_app"),
        ("src/space/app/__init__.py", "space/app/__init__.py", "space.app", "my_app"),
    ],
)
def test_the_copy_wins_over_an_installed_package(ours, source, place, module, name):
    sides = change(ours, {source: "print('base')"}, {source: "print('head')"})
    installed(ours, {place: "print('installed')"}, name=name)
    look = f"cd / && python -Ic 'import {module}'"
    assert ours.run(look, **sides).output == "head\n"
    assert ours.run(look, variant=Variant(base=True), **sides).output == "base\n"
    assert ours.run(look, variant=Variant(edits=[(source, "head", "fixed")]), **sides).output == "fixed\n"
    assert ours.ask("doubts", **sides) == []


def test_what_the_change_deletes_does_not_come_from_the_installed_package(ours):
    files = {"app/__init__.py": "", "app/part.py": "", "single.py": ""}
    base = commit(ours.root, PROJECT | {f"src/{path}": "" for path in files})
    git(ours.root, "rm", "-q", "src/app/part.py", "src/single.py")
    installed(ours, files)
    ran = ours.run("python -c 'import app.part'; python -c 'import single'", base=base)
    assert ran.output.count("ModuleNotFoundError: ") == 2


def test_the_version_file_that_only_the_installed_package_has_is_kept(ours):
    sides = change(ours, {}, {"src/app/__init__.py": "from ._version import number; print('head', number)"})
    installed(ours, {"app/__init__.py": "", "app/_version.py": "number = 7"})
    assert ours.run("python -c 'import app'", **sides).output == "head 7\n"


def test_another_projects_package_of_the_same_name_as_a_folder_is_left_alone(ours):
    sides = change(ours, {"alembic/__init__.py": "print('ours')"}, {"app.py": ""})
    installed(
        ours, {"alembic/__init__.py": "print('theirs')", "alembic/op.py": "", "alembic/util.py": ""}, name="alembic"
    )
    assert ours.run("python -Ic 'import alembic'", **sides).output == "theirs\n"


def test_an_editable_install_of_another_checkout_leads_to_the_copy(ours):
    other = ours.home / "main"
    put(other, {"src/app.py": "print('other')"})
    origin = {"url": other.as_uri(), "dir_info": {"editable": True}}
    installed(ours, {"app.pth": f"{other}/src\n"}, origin=origin, environment=other / ".venv")
    given = change(ours, {}, {"src/app.py": "print('head')"}) | {"locations": {"VIRTUAL_ENV": f"{other}/.venv"}}
    assert (ours.run("python -c 'import app'", **given).output, ours.ask("doubts", **given)) == ("head\n", [])
    assert "was installed from" in ours.ask("doubts", reads=[other], **given)[0]


@pytest.mark.parametrize(
    ("files", "changed", "said"),
    [
        ({"app/__init__.py": "", "app/fast.so": ""}, "src/app/more.py", "compiled parts"),
        ({"renamed/__init__.py": ""}, "src/app/more.py", "source of renamed/__init__.py"),
        ({"app/__init__.py": "", "../../../bin/tool": ""}, "scripts/tool", "its own scripts/tool"),
        ({"app/__init__.py": "", "app/fast.so": ""}, "NOTES.md", None),
    ],
)
def test_where_the_copy_cannot_win_there_is_a_doubt(ours, files, changed, said):
    sides = change(ours, {"src/app/__init__.py": ""}, {changed: "new"})
    installed(ours, files)
    doubts = ours.ask("doubts", **sides)
    assert [said in doubt and "pip install -e ." in doubt for doubt in doubts] == [True] * bool(said)


@pytest.mark.parametrize(
    ("read", "changed", "is_doubted"),
    [
        ("dist", "src/other.ts", True),
        ("dist", "test/app.test.ts", False),
        ("src/fast.so", "src/speed.c", True),
        ("src/fast.so", "src/app.py", False),
        ("src/_version.py", "src/app.py", False),
    ],
)
def test_build_output_that_is_let_in_may_be_stale(ours, read, changed, is_doubted):
    sides = change(ours, {"src/app.py": ""}, {changed: "new"})
    put(ours.root, dict.fromkeys(("dist/index.js", "src/fast.so", "src/_version.py"), ""))
    assert bool(ours.ask("doubts", reads=[ours.root / read], **sides)) == is_doubted


def test_a_finished_program_of_an_earlier_build_stays_out_and_every_source_is_newer_than_the_rest(ours):
    need_overlays()
    commit(ours.root, {"Cargo.toml": "", ".gitignore": "target\n"})
    put(ours.root, {"target/debug/app": "", "target/debug/.fingerprint/app/dep": ""})
    look = "find Cargo.toml -newer target/debug/.fingerprint/app/dep; ls -A target/debug"
    assert ours.run(look).output.split() == ["Cargo.toml", ".fingerprint"]
    subprocess.run(["touch", "-d", "tomorrow", ours.root / "target/debug/.fingerprint/app/dep"], check=True)
    assert not ours.run("test -e target").passed


def test_the_copy_wins_over_a_package_that_was_copied_into_node_modules(ours):
    manifests = {
        "package.json": '{"name": "app", "dependencies": {"@own/part": "file:part"}}',
        "part/package.json": '{"name": "@own/part"}',
    }
    commit(ours.root, PROJECT | manifests | {"index.js": "head\n", "part/index.js": "head\n"})
    put(ours.root / "node_modules", {"app/index.js": "published\n", "@own/part/index.js": "stale\n"})
    look = "cat node_modules/app/index.js node_modules/@own/part/index.js"
    assert ours.run(look).output == "published\nhead\n"  # some other package needs the published one
    put(ours.root, {"test/app.js": "require('app')"})
    assert ours.run(look).output == "head\nhead\n"


def with_submodule(machine):
    inner = machine.folder / "inner"
    commit(inner, {"data": "old\n", ".env": "SECRET"})
    commit(machine.root)
    git(machine.root, "-c", "protocol.file.allow=always", "submodule", "add", "-q", inner, "lib/inner")
    base = commit(machine.root)
    commit(machine.root / "lib/inner", {"data": "new\n"})
    return {"base": base, "head": commit(machine.root)}


def test_a_submodule_is_brought_at_each_sides_commit_without_its_secrets(machine):
    sides = with_submodule(machine)
    put(machine.root, {"lib/inner/data": "on disk\n"})
    look = "cd lib/inner; ls -A; cat data"
    assert machine.run(look, **sides).output == "data\nnew\n"
    assert machine.run(look, variant=Variant(base=True), **sides).output == "data\nold\n"
    assert machine.run(look).output == "data\non disk\n"


@pytest.mark.parametrize("in_its_place", ["nothing", "another clone", "a link"])
def test_a_submodule_that_is_not_checked_out_is_named(ours, in_its_place):
    sides, folder = with_submodule(ours), ours.root / "lib/inner"
    shutil.rmtree(folder)
    commit(ours.folder / "private", {"data": "SECRET"})
    if in_its_place == "another clone":
        shutil.copytree(ours.folder / "private", folder)
        assert "SECRET" not in ours.run("cat lib/inner/data").output
    elif in_its_place == "a link":
        put(ours.root, {"lib/inner": Path(ours.folder / "private")})
    [file] = ours.run("cat lib/inner/data", **sides).withheld
    assert (file.path, "git submodule update" in file.cure) == ("lib/inner", True)


@pytest.mark.parametrize(
    ("said", "path"),
    [
        ("ModuleNotFoundError: No module named 'app._version'", "src/app/_version.py"),
        ("ImportError: cannot import name '_version' from 'app'", "src/app/_version.py"),
        ("Error: Cannot find module '../dist/index'", "dist"),
        ("context.load_cert_chain('tests/server.key')", "tests/server.key"),
        ("AssertionError: dist not found in _version of server.keys", None),
        ("Error: Cannot find module '../dist/never-built'", None),
        ("No such file: node_modules/absent", None),
    ],
)
def test_a_failure_names_the_withheld_file_that_it_may_come_from(ours, said, path):
    commit(ours.root, PROJECT | {"src/app/__init__.py": "", "tests/server.key": "", "said": said})
    put(ours.root, {"src/app/_version.py": "", "dist/index.js": "", "node_modules/a": ""})
    found = ours.run("cat said; false").withheld
    assert [(file.path, f"--sandbox-read {path}" in file.text) for file in found] == [(path, True)] * bool(path)
    assert ours.run("cat said").withheld == ()
    if path:
        assert ours.run("cat said; false", reads=[ours.root / path]).withheld == ()


def test_a_check_that_fails_in_silence_is_told_of_the_key_that_the_change_brought(ours):
    sides = change(ours, {}, {"tests/ca.key": "", "tests/run.sh": "test -f tests/ca.key"})
    assert [file.path for file in ours.run("sh tests/run.sh", each_test=True, **sides).withheld] == ["tests/ca.key"]
