"""The toolchains, each a row of data, and where the user's own are installed. Finding one runs nothing."""

# ruff: noqa: PTH110, PTH112, PTH113 - Path's own tests raise in a folder that we may not enter
import base64
import hashlib
import os
import re
import shutil
import sys
import tomllib
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from string import Template
from typing import Any


@dataclass(frozen=True)
class Store:
    """A folder in which a tool keeps its files. Only the parts that these globs name are let in."""

    variable: str  # it names the folder, and is set inside
    default: str = ""
    packages: tuple[str, ...] = ()
    unpacked: tuple[str, ...] = ()  # these take writes
    builds: tuple[str, ...] = ()  # these take writes, or else stay out
    secrets: tuple[str, ...] = ()  # emptied, wherever the sandbox would show them

    def folder(self, locations: Mapping[str, str]) -> Path | None:
        home = Path.home()
        known = {"HOME": home, "XDG_CACHE_HOME": home / ".cache", "XDG_DATA_HOME": home / ".local/share", **locations}
        name = locations.get(self.variable) or Template(self.default).substitute(known)
        return Path(name) if name.startswith("/") else None


@dataclass(frozen=True)
class Toolchain:
    name: str
    markers: tuple[str, ...]  # a project uses it if it has a file of such a name
    programs: tuple[str, ...]  # looked for on the PATH
    stores: tuple[Store, ...] = ()
    switches: Mapping[str, str] = field(default_factory=dict)  # they keep it offline, and its results fresh
    manifest: str = ""  # the next two lie beside a file of this name
    dependencies: tuple[str, ...] = ()
    builds: tuple[str, ...] = ()


# The finished programs beside these stay out, so that none of an earlier build can be run in place of the copy's.
_CARGO_BUILDS = tuple(
    f"{profile}/{part}" for profile in ("*", "*-*/*") for part in (".fingerprint", "build", "deps", "incremental")
)
CARGO_HOME = Store(
    "CARGO_HOME", "$HOME/.cargo", unpacked=("registry", "git"), secrets=("credentials", "credentials.toml")
)

TOOLCHAINS = (
    Toolchain(
        "Python",
        ("*.py", "pyproject.toml"),
        ("uv", "poetry", "pdm", "pytest", "coverage", "ruff", "mypy"),
        (Store("PYTHONUSERBASE", "$HOME/.local", packages=("lib/python3*/site-packages",)),),
        {
            "UV_OFFLINE": "1",
            "UV_NO_SYNC": "1",
            "UV_PYTHON_DOWNLOADS": "never",
            "PIP_NO_INDEX": "1",
        },
    ),
    Toolchain(
        "Node",
        ("package.json", "*.js", "*.[cm]js", "*.ts"),
        ("node", "npm", "npx", "pnpm", "yarn", "corepack"),
        (
            Store("COREPACK_HOME", "$XDG_CACHE_HOME/node/corepack", packages=("v1", "lastKnownGood.json")),
            Store("PNPM_HOME", "$XDG_DATA_HOME/pnpm", packages=(".tools", "global/*/.pnpm", "global/*/node_modules")),
            Store("YARN_GLOBAL_FOLDER", "$HOME/.yarn/berry", unpacked=("cache",)),
        ),
        {
            "npm_config_offline": "true",
            "npm_config_update_notifier": "false",
            "pnpm_config_verify_deps_before_run": "false",
            "COREPACK_ENABLE_NETWORK": "0",
            "YARN_ENABLE_NETWORK": "0",
        },
        "yarn.lock",
        dependencies=(".pnp.*", ".yarn/cache", ".yarn/unplugged", ".yarn/install-state.gz"),
    ),
    Toolchain(
        "Rust",
        ("Cargo.toml",),
        ("cargo", "rustc", "rustdoc", "rustup", "rustfmt", "cargo-fmt", "cargo-clippy", "cargo-nextest"),
        (
            CARGO_HOME,
            Store("RUSTUP_HOME", "$HOME/.rustup", packages=("toolchains", "settings.toml")),
            Store("CARGO_TARGET_DIR", builds=_CARGO_BUILDS),
        ),
        {"CARGO_NET_OFFLINE": "true", "RUSTUP_AUTO_INSTALL": "0"},
        "Cargo.toml",
        builds=tuple(f"target/{part}" for part in _CARGO_BUILDS),
    ),
    Toolchain(
        "Go",
        ("go.mod",),
        ("go", "gofmt"),
        (
            Store("GOPATH", "$HOME/go", ("pkg/mod",), unpacked=("pkg/sumdb",), secrets=("pkg/mod/cache/vcs",)),
            Store("GOMODCACHE", packages=(".",), secrets=("cache/vcs",)),
            Store("GOCACHE", "$XDG_CACHE_HOME/go-build", builds=(".",)),
        ),
        {"GOPROXY": "off", "GOFLAGS": "-count=1"},
    ),
    Toolchain("just", ("[jJ]ustfile",), ("just",)),
)

CHOICES = ("RUSTUP_TOOLCHAIN", "UV_PROJECT_ENVIRONMENT")  # of the user's variables, these go in as they are
# In a virtual environment or a conda prefix, these can hold an index's password or the user's own variables.
ENVIRONMENT_SECRETS = tuple(
    prefix + name
    for prefix in ("", "envs/*/")
    for name in (
        *("pip.conf", ".condarc", "condarc", "condarc.d", ".mambarc", "conda-meta", "pkgs", "etc/conda"),
        *("etc/npmrc", "bin/postactivate", "bin/preactivate"),
    )
)
SYSTEM_SECRETS = ("lib/node_modules/npm/npmrc", "local/lib/node_modules/npm/npmrc", "local/pip.conf", "pip.conf")

POETRY_ENVIRONMENTS = Store("POETRY_VIRTUALENVS_PATH", "$XDG_CACHE_HOME/pypoetry/virtualenvs")


def matches(folder: Path, patterns: tuple[str, ...]) -> list[Path]:
    with suppress(OSError):
        found = (path for pattern in patterns for path in (folder.glob(pattern) if pattern != "." else [folder]))
        return [path for path in found if os.path.exists(path)]
    return []


def text_in(path: Path) -> str:
    with suppress(OSError):
        if os.path.isfile(path):
            with path.open(encoding="utf-8-sig", errors="replace") as file:
                return file.read(2**24)
    return ""


def toml_of(text: str) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        return tomllib.loads(text)
    return {}


def dig(data: object, *keys: str) -> Any:
    """The value under these keys in a file that may have any shape, or None."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def user_locations() -> dict[str, str]:
    """Where the user's variables, and the settings of Go and Poetry, say that the tools keep their files."""
    settings = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    poetry = toml_of(text_in(settings / "pypoetry/config.toml"))
    known = dict(re.findall(r"^(GO\w+)=(.*)$", text_in(settings / "go/env"), re.M)) | dict(os.environ)
    known["GOPATH"] = known.get("GOPATH", "").partition(os.pathsep)[0]
    cache = known.get("POETRY_CACHE_DIR") or dig(poetry, "cache-dir")
    known.setdefault(POETRY_ENVIRONMENTS.variable, str(dig(poetry, "virtualenvs", "path") or f"{cache}/virtualenvs"))
    if known.get("VIRTUAL_ENV") == sys.prefix:  # it was activated to run Disputatio
        del known["VIRTUAL_ENV"]
    stores = (POETRY_ENVIRONMENTS, *(store for toolchain in TOOLCHAINS for store in toolchain.stores))
    folders = ("XDG_CACHE_HOME", "XDG_DATA_HOME", "VIRTUAL_ENV", *(store.variable for store in stores))
    return {
        name: value for name, value in known.items() if name in CHOICES or (name in folders and value.startswith("/"))
    }


def user_search_path(cwd: Path) -> str:
    """The user's PATH, with the versions that pyenv would choose in place of its shims."""
    folders: list[str] = []
    for name in os.environ.get("PATH", os.defpath).split(os.pathsep):
        versions = Path(name).parent / "versions"
        is_pyenv = name.endswith("/shims") and matches(versions, ("*/bin/python",))
        folders += [str(version / "bin") for version in _pyenv_choice(versions, cwd)] if is_pyenv else [name]
    return os.pathsep.join(folders)


def _pyenv_choice(versions: Path, cwd: Path) -> list[Path]:
    """A project's `.python-version` only chooses among what is installed."""

    def newest(name: str) -> Path | None:
        fitting = [path for path in matches(versions, ("*",)) if re.fullmatch(rf"{re.escape(name)}(\.\d+)*", path.name)]
        return max(fitting, key=lambda path: list(map(int, re.findall(r"\d+", path.name))), default=None)

    files = [*(folder / ".python-version" for folder in (cwd, *cwd.parents)), versions.parent / "version"]
    for said in (os.environ.get("PYENV_VERSION", ""), *map(text_in, files)):
        names = said.replace(":", " ").split()[:20]
        if (chosen := list(filter(None, map(newest, names)))) or "system" in names:
            return chosen
    return []


def active_environments(search_path: str | None = None) -> tuple[Path, ...]:
    """The one that was activated, that of the first Python on the PATH, and our own. Any may be a plain Python."""
    found = [os.environ.get(name) for name in ("VIRTUAL_ENV", "CONDA_PREFIX", "UV_PROJECT_ENVIRONMENT")]
    programs = filter(None, (shutil.which(name, path=search_path) for name in ("python", "python3")))
    found += [sys.prefix, *(str(Path(program).parent.parent) for program in programs)]
    folders = dict.fromkeys(Path(folder) for folder in found if folder and Path(folder).is_absolute())
    return tuple(folder for folder in folders if is_environment(folder) or _is_python(folder))


def poetry_environment(project: Path, locations: Mapping[str, str]) -> Path | None:
    """Poetry names it by a hash of the project's path, so nothing in the project chooses it."""
    store = POETRY_ENVIRONMENTS.folder(locations)
    if store is None:
        return None
    mark = base64.urlsafe_b64encode(hashlib.sha256(os.fsencode(project)).digest()).decode()[:8]
    chosen = {f"{name}-py{dig(entry, 'minor')}" for name, entry in toml_of(text_in(store / "envs.toml")).items()}
    return max(matches(store, (f"*-{mark}-py*",)), key=lambda f: (f.name in chosen, f.stat().st_mtime), default=None)


def is_environment(folder: Path) -> bool:
    return os.path.isfile(folder / "pyvenv.cfg") or os.path.isdir(folder / "conda-meta")


def _is_python(prefix: Path) -> bool:
    return bool(matches(prefix, ("lib*/py*3*/os.py",)))


def interpreters(environment: Path) -> Iterator[tuple[Path, Path]]:
    """The Python that an environment runs on: the program as the environment names it, and its prefix."""
    # Where the environment holds a copy of the program, only `home` tells.
    homes = re.findall(r"^home *= *(/[^\0\n]*)$", text_in(environment / "pyvenv.cfg"), re.M)
    for program in (environment / "bin/python3", *(Path(home.strip(), "python3") for home in homes)):
        real = Path(os.path.realpath(program))
        if real.parent.name == "bin" and _is_python(real.parent.parent):
            yield program, real.parent.parent


def installation(program: Path, may_show: Callable[[Path], bool]) -> list[Path]:
    """What a program needs beside its own file. The other programs of its folder are not among that."""
    real = Path(os.path.realpath(program))
    prefix = real.parent.parent
    if package := re.match(r".*/node_modules/(@[^/]+/)?[^/]+(?=/)", str(real)):
        return [Path(package[0])]
    if is_environment(prefix) or os.path.isdir(prefix / "src/runtime") or os.path.isfile(prefix / "lib/cli.js"):
        return [prefix] if may_show(prefix) else matches(prefix, ("lib", "pyvenv.cfg"))  # Go and Yarn as unpacked
    if os.path.isdir(prefix / "lib/rustlib") and real.name != "rustup":
        return matches(prefix, ("lib/rustlib", "lib/librustc*", "lib/libLLVM*", "lib/libstd*"))
    return []


def cargo_sources(config: Path) -> str:
    """Of cargo's settings, only where packages came from, which it needs to find them again. The rest can be secret."""
    import tomlkit

    kept: dict[str, dict[str, dict[str, str]]] = {}
    settings = toml_of(text_in(config))
    for table in ("source", "registries"):
        for name in settings[table] if isinstance(settings.get(table), dict) else ():
            for key in ("replace-with", "registry", "directory", "local-registry", "index"):
                if isinstance(value := dig(settings, table, name, key), str) and not re.search(
                    r":[^/]*@|//[^/]*@|\?", value
                ):
                    kept.setdefault(table, {}).setdefault(name, {})[key] = value
    return tomlkit.dumps(kept)
