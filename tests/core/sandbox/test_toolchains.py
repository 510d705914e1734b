"""What is let in for each toolchain, and what never comes with it. The programs here are scripts of our own."""

import base64
import hashlib
import os
import shutil
from pathlib import Path

import pytest

from disputatio.core.review.proofs.settings import settings_for
from disputatio.core.sandbox.backends import diagnose
from disputatio.core.sandbox.project import let_in
from disputatio.core.sandbox.settings import SandboxSettings
from tests.support.sandboxes import commit, need_overlays, programs, put

EVERY_KIND = dict.fromkeys(("pyproject.toml", "package.json", "Cargo.toml", "go.mod"), "")
CREDENTIALS = (
    *(".npmrc", ".yarnrc.yml", ".netrc", ".pypirc", ".condarc", ".ssh/id", "bin/deploy", ".local/bin/deploy"),
    *(".cargo/credentials", ".cargo/credentials.toml", ".cargo/bin/deploy", ".nvm/.npmrc", ".nvm/v1/etc/npmrc"),
    *(".nvm/v1/lib/node_modules/npm/npmrc", ".config/pypoetry/auth.toml", ".config/uv/uv.toml", ".config/go/env"),
    *(".local/share/uv/credentials/all.toml", ".local/share/uv/tools/poetry/pip.conf", ".local/share/pnpm/rc"),
    *("go/pkg/mod/cache/vcs/one/config", "go/src/private/file", ".cache/pypoetry/virtualenvs/other-x-py3/file"),
    *("conda/.condarc", "conda/conda-meta/state", "conda/pkgs/urls.txt", "conda/etc/conda/activate.d/env.sh"),
    *("conda/envs/other/conda-meta/state", "project/.venv/pip.conf"),
)
PACKAGES = (
    *(".cargo/registry/src/crate", ".cargo/git/checkouts/crate", ".rustup/toolchains/stable/lib", "go/pkg/mod/module"),
    *(".cache/node/corepack/v1/pnpm", ".local/share/pnpm/.tools/pnpm", ".yarn/berry/cache/package", "conda/lib/one"),
    *(".local/lib/python3.11/site-packages/module", ".local/share/uv/tools/poetry/lib/module", "sdk/src/runtime/go"),
    *(".nvm/v1/lib/node_modules/npm/lib/cli", "project/.venv/lib/module"),
)
CARGO_CONFIG = """
[registry]
token = "SECRET"
[registries.work]
index = "https://me:SECRET@example.invalid/index"
[source.crates-io]
replace-with = "mirror"
"""


def as_found(machine, monkeypatch, *folders, **variables):
    """The settings that a run would store, for a user with these folders of their home on the PATH."""
    path = [*(str(machine.home / folder) for folder in folders), "/usr/bin", "/bin"]
    with monkeypatch.context() as patch:
        for name in ("CARGO_HOME", "RUSTUP_HOME", "GOPATH", "GOCACHE", "PYENV_VERSION", "VIRTUAL_ENV", "CONDA_PREFIX"):
            patch.delenv(name, raising=False)
        put(
            machine.folder,
            {"bwrap/bwrap": Path(shutil.which("bwrap"))} if not (machine.folder / "bwrap").exists() else {},
        )
        for name, value in {"PATH": os.pathsep.join([*path, str(machine.folder / "bwrap")]), **variables}.items():
            patch.setenv(name, str(value))
        return settings_for(machine.root, ["."]).model_dump(include={"search_path", "environments", "locations"})


def test_programs_and_packages_are_let_in_and_never_their_credentials(machine, monkeypatch):
    home = machine.home
    commit(machine.root, {**EVERY_KIND, ".gitignore": ".venv\n"})
    put(home, {**dict.fromkeys(CREDENTIALS, "SECRET\n"), **dict.fromkeys(PACKAGES, "package\n")})
    put(home, {".cargo/config.toml": CARGO_CONFIG, "project/.venv/pyvenv.cfg": ""})
    put(home, {".local/share/uv/tools/poetry/pyvenv.cfg": ""})
    programs(home, ".cargo/bin/rustup", ".local/bin/uv", ".local/share/uv/tools/poetry/bin/poetry", "sdk/bin/go")
    programs(home, ".nvm/v1/bin/node", ".nvm/v1/lib/node_modules/npm/bin/npm", "project/.venv/bin/pytest")
    put(home, {".cargo/bin/cargo": Path("rustup"), ".nvm/v1/bin/npm": Path("../lib/node_modules/npm/bin/npm")})
    put(home, {".local/bin/poetry": home / ".local/share/uv/tools/poetry/bin/poetry"})
    folders = ("", "bin", ".local/bin", ".cargo/bin", ".nvm/v1/bin", "sdk/bin")
    found = as_found(machine, monkeypatch, *folders, CONDA_PREFIX=home / "conda")
    everything = (
        f"grep -r 'SECRE[T]' {home} ~ $CARGO_HOME 2>/dev/null; env | grep 'SECRE[T]'; cat $CARGO_HOME/config.toml"
    )
    packages = " ".join(str(home / path) for path in PACKAGES)
    ran = machine.run(f"uv; poetry; pytest; node; npm; cargo; go; cat {packages}; {everything}", **found)
    assert ran.output.split()[: 7 + len(PACKAGES)] == [
        *("uv", "poetry", "pytest", "node", "npm", "cargo", "go"),
        *["package"] * len(PACKAGES),
    ]
    assert "SECRET" not in ran.output
    assert 'replace-with = "mirror"' in ran.output

    # As the last release's manual advised.
    ran = machine.run(f"cat {home}/.cargo/c* ~/.cargo/c*", reads=[home / ".cargo"], **found)
    assert ("SECRET" in ran.output, ran.passed) == (False, True)


@pytest.mark.parametrize("prefix", ["", ".local", ".cargo"])
def test_no_entry_of_the_path_and_no_variable_lets_in_the_home_folder(ours, monkeypatch, prefix):
    folder = ours.home / prefix
    root = ours.root = ours.folder / "elsewhere"
    commit(root, EVERY_KIND)
    put(folder, {"pyvenv.cfg": "", "conda-meta/history": "", "src/runtime/go": "", "share/diary": "SECRET"})
    put(folder, {"lib/python3.11/os.py": "", "bin/deploy": "SECRET"})
    programs(folder, "bin/python3", "bin/node", "bin/go")
    variables = dict.fromkeys(("VIRTUAL_ENV", "CONDA_PREFIX", "GOCACHE", "GOMODCACHE"), folder)
    found = as_found(ours, monkeypatch, prefix, f"{prefix or '.'}/bin", **variables)
    ran = ours.run(f"node; cat {folder}/share/diary {folder}/bin/deploy", **found)
    assert (ran.output.startswith("node\n"), "SECRET" in ran.output) == (True, False)


def test_no_file_of_the_repository_names_a_path_outside_it(machine, monkeypatch):
    private = machine.folder / "private"
    put(private, dict.fromkeys(("file", "debug/deps/file", "cache/file", "bin/file", "pyvenv.cfg"), "SECRET"))
    programs(private, "bin/node", "bin/python")
    programs(machine.home, ".pyenv/versions/3.1/bin/python")
    tricks = {
        **dict.fromkeys(("target", ".yarn", ".pnp.cjs", "tools"), private),
        "yarn.lock": "",
        ".python-version": f"{private}\n../../../private\n",
        ".nvmrc": str(private),
        "rust-toolchain.toml": f'[toolchain]\npath = "{private}"\n',
        ".cargo/config.toml": f'[build]\ntarget-dir = "{private}"\n',
        "poetry.toml": f'[virtualenvs]\npath = "{private}"\n',
    }
    commit(machine.root, EVERY_KIND | tricks)
    found = as_found(machine, monkeypatch, "project/tools/bin", ".pyenv/shims", CARGO_HOME=machine.root / "tools")
    ran = machine.run(f"ls {private} || echo absent", **found)
    assert ran.output.endswith("absent\n")


def test_finding_a_toolchain_runs_nothing(ours, monkeypatch):
    commit(ours.root, EVERY_KIND)
    names = ("python", "python3", "uv", "poetry", "pyenv", "conda", "node", "npm", "pnpm", "cargo", "rustup", "go")
    programs(ours.home, *(f"tools/{name}" for name in names), script=f"touch {ours.folder}/ran")
    listed = let_in(ours.settings(**as_found(ours, monkeypatch, "tools")))
    assert f"{ours.home}/tools/cargo: a program for Rust" in listed
    assert not (ours.folder / "ran").exists()


def test_pyenv_chooses_among_what_is_installed(ours, monkeypatch):
    for version in ("3.9.1", "3.12.2", "3.12.10"):
        put(ours.home, {f".pyenv/versions/{version}/lib/python3/os.py": ""})
        programs(ours.home / f".pyenv/versions/{version}/bin", "python", "python3", script=f"echo {version}")
    put(ours.home, {".pyenv/version": "3.9.1\n"})
    assert ours.run("python", **as_found(ours, monkeypatch, ".pyenv/shims")).output == "3.9.1\n"
    put(ours.root, {".python-version": "3.12\n"})
    assert ours.run("python", **as_found(ours, monkeypatch, ".pyenv/shims")).output == "3.12.10\n"


def test_the_projects_own_programs_come_first_unless_another_environment_was_activated(ours, monkeypatch):
    mark = base64.urlsafe_b64encode(hashlib.sha256(bytes(ours.root)).digest()).decode()[:8]
    order = {"active": "active", "project/.venv": "local", f".cache/pypoetry/virtualenvs/a-{mark}-py3.11": "poetry"}
    commit(ours.root, {".gitignore": ".venv\nnode_modules\n", "pyproject.toml": ""})
    programs(ours.root, "node_modules/.bin/vitest")
    for folder, name in order.items():
        put(ours.home / folder, {"pyvenv.cfg": ""})
        programs(ours.home / folder, "bin/pytest", script=f"echo {name}")
    for folder, name in order.items():
        found = as_found(ours, monkeypatch, VIRTUAL_ENV=ours.home / "active")
        assert ours.run("pytest; vitest", **found).output.split() == [name, "vitest"]
        shutil.rmtree(ours.home / folder)


FOLDERS = ("node_modules/a/b", "web/node_modules/a", ".venv/lib/a", "target/debug/deps/a", "../.cache/go-build/a")


def with_folders(machine):
    commit(machine.root, {**EVERY_KIND, "web/index.js": "", ".gitignore": "node_modules\n.venv\ntarget\n"})
    put(machine.root, {f"{folder}/file": "old\n" for folder in FOLDERS})


def test_dependency_and_build_folders_take_writes_at_any_depth_and_keep_none(machine):
    need_overlays()
    with_folders(machine)
    each = f"set -e; for folder in {' '.join(FOLDERS)}; do (cd $folder; {{}}); done"
    write = each.format("echo more >>file; mkdir -p new/er; cp file new/er; rm file; cat new/er/file")
    assert machine.run(write).output == "old\nmore\n" * len(FOLDERS)
    assert machine.run(write, each.format("cat *")).output == "old\n" * len(FOLDERS)
    assert {path.read_text() for folder in FOLDERS for path in (machine.root / folder).iterdir()} == {"old\n"}


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can make another user's folder")
def test_root_can_write_in_the_dependencies_of_another_user(ours):
    need_overlays()
    with_folders(ours)
    for path in (ours.root / "node_modules", *(ours.root / "node_modules").rglob("*")):
        os.chown(path, 4321, 4321)
    assert ours.run("echo more >>node_modules/a/b/file && mkdir node_modules/a/b/new").passed


def test_writes_to_them_are_bounded_and_leave_the_rest_read_only(machine):
    need_overlays()
    with_folders(machine)
    assert "more than 2 MB of files" in machine.run("head -c 3000000 /dev/zero >.venv/big", disk_mb=2).problem
    put(machine.home, {"tools/file": "tool\n"})
    ran = machine.run("echo x >>~/tools/file; grep CapEff /proc/self/status", reads=[machine.home / "tools"])
    assert "Read-only" in ran.output
    assert int(ran.output.split()[-1], 16) & ~0b110 == 0  # at most, to pass the permissions of files


def test_an_older_bubblewrap_shows_them_read_only_and_says_so(ours, monkeypatch):
    refuses = 'case "$*" in *--overlay-src*) echo "bwrap: Unknown option --overlay-src" >&2; exit 1; esac'
    programs(ours.folder, "old/bwrap", script=f'{refuses}; exec {shutil.which("bwrap")} "$@"')
    monkeypatch.setenv("PATH", f"{ours.folder}/old:{os.environ['PATH']}")
    with_folders(ours)
    ran = ours.run("cat node_modules/a/b/file; ls target; touch node_modules/new")
    assert ran.output.startswith("old\n") and "No such file" in ran.output and "Read-only" in ran.error
    assert "0.11 or later" in ours.ask("lack")
    works, said = diagnose()
    assert works and "0.11 or later" in said


def test_a_command_sees_no_more_cores_than_its_memory_allows_for(ours):
    assert int(ours.run("nproc", memory_mb=1024).output) == min(2, len(os.sched_getaffinity(0)))


def test_the_settings_of_an_earlier_release_still_load_and_run(ours):
    stored = {"root": str(ours.root), "cwd": str(ours.root), "named": ["."], "environments": [], "search_path": "/bin"}
    settings = SandboxSettings.model_validate(stored)
    assert ours.run("cat README", **dict(settings)).output == "hello\n"
