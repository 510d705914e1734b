"""A small project for each toolchain, with the real tool: `init` finds its tests, and a test that breaks is named."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

import disputatio
from disputatio.core.review.proofs.settings import settings_for
from disputatio.core.sandbox.checks import compare
from tests.support.sandboxes import commit, need, need_overlays, programs, put

pytestmark = pytest.mark.slow

RUSTUP_HOME = os.environ.get("RUSTUP_HOME") or str(Path.home() / ".rustup")
IGNORED = {".gitignore": ".venv\nnode_modules\ntarget\n__pycache__\n"}


def tool(name):
    need(shutil.which(name), f"{name} is not installed")
    return Path(shutil.which(name))


def shell(machine, command, *needs):
    for name in needs:
        tool(name)
    return subprocess.run(command, shell=True, cwd=machine.root, capture_output=True, text=True, timeout=300)


def broken(machine, command, source, *, to="x * 3", found=None):
    """The base has one test that fails, and one that the change breaks. Gives the comparison and the subject's run."""
    if found:
        assert disputatio.init(cwd=machine.root)["review"]["check"] == [found]
    base = commit(machine.root)
    put(machine.root, {source: (machine.root / source).read_text().replace("x * 2", to)})
    before, after = machine.both(command, **dict(settings_for(machine.root)) | {"base": base})
    assert compare(before, before).verdict == "same", before
    return compare(before, after), after


def assert_only_double_newly_fails(found):
    assert (found.verdict, len(found.already_failing)) == ("fails", 1), found
    assert ["double" in name.lower() for name in found.newly_failing] == [True]


PYTHON = {
    "pyproject.toml": '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.11"\n',
    "src/app/__init__.py": "def double(x): return x * 2\n",
    "tests/test_app.py": "import app\ndef test_old(): assert False\ndef test_double(): assert app.double(2) == 4\n",
}
UV_BUILD = '[build-system]\nrequires = ["uv_build"]\nbuild-backend = "uv_build"\n'


def lend_pytest(environment, *folders):
    """No test reaches a package index, so the environment borrows ours."""
    lines = [*folders, sysconfig.get_path("purelib")]
    put(next(environment.glob("lib/*/site-packages")), {"lent.pth": "\n".join(map(str, lines))})
    programs(
        environment,
        "bin/pytest",
        script=f'PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 exec {environment}/bin/python -Im pytest "$@"',
    )


@pytest.mark.parametrize(("how", "command"), [("", "uv run pytest"), ("--no-editable", "pytest -q")])
def test_uv(ours, how, command):
    commit(ours.root, IGNORED | PYTHON | {"pyproject.toml": PYTHON["pyproject.toml"] + UV_BUILD})
    assert shell(ours, f"uv sync --offline -p {sys.executable} {how}", "uv").returncode == 0
    lend_pytest(ours.root / ".venv")
    assert_only_double_newly_fails(broken(ours, command, "src/app/__init__.py", found="pytest -q")[0])


def test_poetry(ours, monkeypatch):
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    commit(ours.root, IGNORED | PYTHON)
    made = shell(ours, "poetry env use -q python3 && poetry env info --path", "poetry")
    lend_pytest(Path(made.stdout.strip()), ours.root / "src")
    assert_only_double_newly_fails(broken(ours, "poetry run pytest", "src/app/__init__.py", found="pytest -q")[0])


def node_project(machine, script, *, imports="", runner=None):
    tests = """
        const { double } = require("./app.js");
        test("old", () => { throw new Error("known") });
        test("double", () => { if (double(2) !== 4) throw new Error("wrong") });
    """
    manifest = json.dumps({"name": "app", "version": "1.0.0", "scripts": {"test": script}})
    files = {"package.json": manifest, "app.js": "exports.double = (x) => x * 2\n", "app.test.js": imports + tests}
    commit(machine.root, IGNORED | files)
    if runner:  # it was installed with npm, in a folder of its own
        need_overlays()
        packages = next(path for path in tool(runner).resolve().parents if path.name == "node_modules")
        # Links are far quicker, but an ordinary user's project changes hands, and must not take the original along.
        can_link = runner == "jest" and packages.stat().st_dev == machine.root.stat().st_dev
        subprocess.run(["cp", "-al" if can_link else "-a", packages, machine.root], check=True)


def test_npm_and_vitest_with_a_config_file(machine):
    node_project(machine, "vitest", runner="vitest")
    put(machine.root, {"vitest.config.mjs": "export default { test: { globals: true } }\n"})
    assert_only_double_newly_fails(broken(machine, "npm test", "app.js", found="npm test")[0])


def test_vitest_that_bails_out_is_no_evidence(ours):
    node_project(ours, "vitest run --globals --bail 1", runner="vitest")
    put(ours.root, {"app.test.js": 'test("good", () => {})\n' + (ours.root / "app.test.js").read_text()})
    ran = ours.run("npm test", each_test=True, **dict(settings_for(ours.root)))
    assert (compare(ran, ran).verdict, len(ran.tests.failed)) == ("no_evidence", 1)


@pytest.mark.parametrize(("manager", "script"), [("npm", "NODE_OPTIONS=--no-warnings jest"), ("yarn", "jest")])
def test_jest(ours, manager, script):
    tool(manager)
    node_project(ours, script, runner="jest")
    put(ours.root, {"yarn.lock": ""} if manager == "yarn" else {})
    assert_only_double_newly_fails(broken(ours, f"{manager} test", "app.js", found=f"{manager} test")[0])


def test_jest_that_bails_out_or_cannot_load_a_file(ours):
    node_project(ours, "jest", runner="jest")
    put(ours.root, {"other.test.js": 'test("good", () => {})'})
    found, _ = broken(ours, "npm test", "app.js", to="(")
    assert (found.verdict, found.newly_failing) == ("fails", ("app.test.js",))
    put(ours.root, {"other.test.js": 'test("good", () => {}); test("bad", () => { throw 1 })'})
    ran = ours.run("npx jest --bail -i", each_test=True, **dict(settings_for(ours.root)))
    assert compare(ran, ran).verdict == "no_evidence"


def test_pnpm_and_nodes_own_runner(ours):
    node_project(ours, "node --test", imports='const { test } = require("node:test");')
    assert shell(ours, "pnpm install --offline", "pnpm").returncode == 0
    assert_only_double_newly_fails(broken(ours, "pnpm test", "app.js", found="pnpm test")[0])


def test_cargo_builds_on_what_was_built_and_goes_on_after_a_failure(ours, monkeypatch):
    need_overlays()
    monkeypatch.setenv("RUSTUP_HOME", RUSTUP_HOME)
    package = '[package]\nname = "{}"\nversion = "0.1.0"\nedition = "2021"\n'
    put(ours.home, {".cargo/registry/part/Cargo.toml": package.format("part"), ".cargo/registry/part/src/lib.rs": ""})
    put(ours.home, {".cargo/registry/part/.cargo-checksum.json": '{"files": {}}'})
    mirror = f'[source.crates-io]\nreplace-with = "own"\n[source.own]\ndirectory = "{ours.home}/.cargo/registry"\n'
    put(ours.home, {".cargo/config.toml": mirror})
    monkeypatch.delenv("CARGO_HOME", raising=False)
    files = {
        "Cargo.toml": package.format("app") + '[dependencies]\npart = "0.1"\n',
        "src/lib.rs": "pub fn twice(x: i32) -> i32 { x * 2 }\n#[test] fn old() { panic!() }\n",
        "tests/more.rs": "#[test] fn double() { assert_eq!(app::twice(2), 4) }\n",
    }
    commit(ours.root, IGNORED | files)
    assert shell(ours, "cargo test --offline --no-run", "cargo").returncode == 0
    found, ran = broken(ours, "cargo test -q", "src/lib.rs", found="cargo test")
    assert_only_double_newly_fails(found)
    assert ("Compiling app" in ran.output, "Compiling part" in ran.output) == (True, False)
    put(ours.root, {"src/lib.rs": files["src/lib.rs"] + "#[test] fn stop() { std::process::exit(101) }\n"})
    assert (
        "before its last test"
        in ours.run("cargo test", each_test=True, **dict(settings_for(ours.root))).tests.broke_off
    )


def test_go(ours):
    need_overlays()
    tests = 'package app\nimport "testing"\nfunc TestOld(t *testing.T) { t.Fail() }\n'
    tests += "func TestDouble(t *testing.T) { if Twice(2) != 4 { t.Fail() } }\n"
    source = "package app\nfunc Twice(x int) int { return x * 2 }\n"
    commit(ours.root, {"go.mod": "module example.invalid/app\ngo 1.19\n", "app.go": source, "app_test.go": tests})
    assert "TestOld" in shell(ours, "go test ./...", "go").stdout
    assert_only_double_newly_fails(broken(ours, "go test -failfast ./...", "app.go", found="go test ./...")[0])
    put(ours.root, {"app.go": source, "app_test.go": tests + "func TestPanic(t *testing.T) { panic(1) }\n"})
    ran = ours.run("go test ./...", each_test=True, **dict(settings_for(ours.root)))
    assert (compare(ran, ran).verdict, "=== RUN" in ran.output) == ("no_evidence", False)
