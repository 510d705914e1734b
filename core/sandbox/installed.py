"""Other copies of the project's code, which could run in place of the one under review.

An installed copy is made to lead to the sandbox's. Where that cannot be done, there is a doubt.
"""

# ruff: noqa: PTH110, PTH112 - Path's own tests raise in a folder that we may not enter
import csv
import json
import os
import posixpath
import re
import shutil
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote

from disputatio.core.sandbox.copies import DEPENDENCY_FOLDERS, Copy, parents
from disputatio.core.sandbox.jobs import HOME, View
from disputatio.core.sandbox.settings import SandboxSettings
from disputatio.core.sandbox.toolchains import dig, matches, text_in, toml_of
from disputatio.core.workspace.names import relative

_SITES = ("lib*/py*3*/*-packages", "local/lib/python3*/*-packages")
_NOT_SOURCE = re.compile(r"(^|/)(tests?|testing|__tests__|fixtures|examples?|_?vendor(ed)?|docs?|third_party)(/|$)")
_TOP_MODULE = re.compile(r"(src/)?(\w+(/__init__)?\.py)")
_TEST = re.compile(r"(^|/)(tests?|__tests__|spec)[/.]|\.(test|spec)\.")
_BUILD_FOLDERS = {"dist", "build", "out", "lib", "bin", "target", "esm", "cjs", ".next"}
_BINARY = (".so", ".node", ".a", ".o", ".wasm", ".jar")
_COMPILED = (".c", ".cc", ".cpp", ".cxx", ".h", ".hpp", ".pyx", ".pxd", ".rs", ".go", ".java", ".zig", ".f90")
_GENERATED = ("_version.py", "version.py", "__version__.py")  # what only the installed package may have
_PROSE = (".md", ".rst", ".txt")

# It takes the place of an installed module, or of a package's `__init__.py`.
_REDIRECT = """\
import importlib.util, os, sys
for path in {paths!a}:
    if os.path.isfile(path):
        spec = importlib.util.spec_from_file_location(__name__, path)
        sys.modules[__name__] = module = importlib.util.module_from_spec(spec)
        getattr(module, "__path__", []).extend({also!a})
        spec.loader.exec_module(module)
        break
else:
    raise ModuleNotFoundError("No module named %r" % __name__, name=__name__)
"""


def json_of(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    return None


def _normal(name: object) -> str:
    return re.sub(r"[-_.]+", "_", str(name)).lower()


class Rivals:
    """`find` fills in `hidden`, `files` and `links`, which are added to the view, and `doubts`."""

    def __init__(self, settings: SandboxSettings, copy: Copy, changed: Collection[str] | None, view: View) -> None:
        self._settings, self._root, self._copy, self._view = settings, settings.root, copy, view
        self._changed = [path for path in (copy.files if changed is None else changed) if not path.endswith(_PROSE)]
        self._known = {*copy.files, *self._changed}  # a file that only the other side has must not come from a rival
        self._modules = {found[2] for found in map(_TOP_MODULE.fullmatch, self._known) if found}
        self.hidden: list[Path] = []
        self.files: dict[Path, str] = {}
        self.links: dict[Path, str] = {}
        self.doubts: list[str] = []

    def find(self, pythons: Sequence[Path], search_path: str) -> None:
        first = Path(shutil.which("python3", path=search_path) or "/").parent.parent
        sites: dict[Path, bool] = {}  # and whether the tests are likely to use it
        for prefix in (*pythons, Path("/usr")) if any(path.endswith(".py") for path in self._known) else ():
            for site in (Path(os.path.realpath(path)) for path in matches(prefix, _SITES)):
                sites[site] = sites.get(site) or prefix == first or prefix.is_relative_to(self._root)
        for site in filter(self._sees, sites):
            doubts = self._in_site(site)
            self.doubts += doubts if sites[site] else ()
        if node_modules := [path for path in self._view.shown if path.name == "node_modules"]:
            self._in_node_modules(node_modules)
        self.doubts += filter(None, map(self._stale_output, self._settings.reads))

    @cached_property
    def _projects(self) -> dict[str, str]:
        """The folder of each Python project in the copy, by its name."""
        found = {_normal(path.split("/")[0]): "" for path in self._modules if f"src/{path}" in self._known}
        for path in sorted(self._copy.named("pyproject.toml", "setup.py", "setup.cfg"), key=len, reverse=True):
            text = self._copy.text(path)
            if path.endswith(".toml"):
                names = [dig(toml_of(text), *table, "name") for table in (("project",), ("tool", "poetry"))]
            else:
                names = re.findall(r"""(?i)\bname *= *["']?([\w.-]+)""", text)
            if not _NOT_SOURCE.search(path):
                found |= {_normal(name): posixpath.dirname(path) for name in names if name}
        return found

    def _in_site(self, site: Path) -> list[str]:
        doubts, records = [], matches(site, ("*.dist-info",))
        for record in records:
            name, origin = record.name.partition("-")[0], json_of(text_in(record / "direct_url.json"))
            source = Path(unquote(str(dig(origin, "url"))).removeprefix("file://"))
            is_ours = source.is_relative_to(self._root) and relative(source, self._root) in self._copy.folders
            folder = relative(source, self._root) if is_ours else self._projects.get(_normal(name))
            if folder is None:
                continue
            folder = "" if folder in ("", ".") else f"{folder}/"
            if dig(origin, "dir_info", "editable"):
                cause = "" if is_ours else self._lead_here(source, folder)
            else:
                cause = self._redirect(site, _recorded(record), folder)
            if cause and any(path.startswith(folder) for path in self._changed):
                doubts.append(
                    f"The tests may import the {name} that is installed in {site}, and not the code under review: "
                    f"{cause}. Install the project from this folder with `pip install -e .`."
                )
        # A package that was copied there, or installed under a name that the project does not declare.
        for path in sorted(
            path for path in self._modules if os.path.exists(site / path) and site / path not in self.files
        ):
            module = re.sub(r"(/__init__)?\.py$", "", path)
            theirs = [relative(file, site) for file in matches(site, (f"{module}/*.py", f"{module}/*.so"))] or [path]
            shared = [file for file in theirs if file in self._known or f"src/{file}" in self._known]
            if 2 * len(shared) >= len(theirs):  # or it is another project's, such as alembic beside a folder `alembic`
                self._redirect(site, theirs, "")
        return doubts

    def _lead_here(self, source: Path, folder: str) -> str:
        """An editable install of another checkout, as when worktrees share an environment. Says why it cannot."""
        if not source.is_absolute() or source.is_relative_to(self._root) or self._sees(source):
            return f"it was installed from {source}"
        taken = (self._root, HOME, *self._view.shown, *self._view.links)
        if os.path.realpath(source) == str(source):
            free = (part for part in self._parts(folder) if not any(t.is_relative_to(source / part) for t in taken))
            self.links |= {source / part: str(self._root / folder / part) for part in free}
        return ""

    def _sees(self, path: Path) -> bool:
        return self._view.shows(path, self._root)

    def _parts(self, folder: str) -> set[str]:
        """The names in a folder of the copy, which is empty or ends in a slash."""
        return {path[len(folder) :].partition("/")[0] for path in self._copy.files if path.startswith(folder)}

    def _redirect(self, site: Path, installed: Collection[str], folder: str) -> str:
        """Make each installed package and module load the copy's. Says why not, if that cannot be done."""
        if built := next((path for path in installed if path.endswith(_BINARY)), None):
            return f"it has compiled parts, such as {built}"
        causes = []
        packages = {posixpath.dirname(path) for path in installed if path.endswith("/__init__.py")}
        for path in sorted(installed):
            module = re.sub(r"(/__init__)?\.py$", "", path)
            if module == path or path.startswith("..") or not packages.isdisjoint(parents(module)):
                continue
            if os.path.realpath(site / path) != str(site / path) or not os.path.exists(site / path):
                continue  # a link leads to the copy, or to nothing
            if not (source := self._source_of(module, folder)):
                causes.append(f"the project has no file that is plainly the source of {path}")
                continue
            self.hidden += [site / module] if module in packages else []
            paths = [f"{self._root / source}{ending}" for ending in ("/__init__.py", ".py")]
            made = [file for file in matches(site / module, _GENERATED) if f"{source}/{file.name}" not in self._known]
            self.files |= {file: text_in(file) for file in made if not file.is_symlink()}
            self.files[site / path] = _REDIRECT.format(paths=paths, also=[str(site / module)] if made else [])
        outside = {posixpath.basename(path) for path in installed if path.startswith("..")}
        causes += [f"it has its own {path}" for path in self._changed if posixpath.basename(path) in outside]
        return next(iter(causes), "")

    def _source_of(self, module: str, folder: str) -> str:
        """The shallowest place that has this module, without its ending. This version's comes before the other's."""
        endings = (f"/{module}.py", f"/{module}/__init__.py")
        found = [path for path in self._known if f"/{path}".endswith(endings) and path.startswith(folder)]
        places = {re.sub(r"(/__init__)?\.py$", "", path): path not in self._copy.files for path in found}
        real = [place for place in places if not _NOT_SOURCE.search(place[len(folder) : -len(module)])]
        return min(real, key=lambda place: (places[place], place.count("/"), place), default="")

    def _in_node_modules(self, folders: Iterable[Path]) -> None:
        """Workspaces are links already. A `file:` dependency, or the project's own package, may be a copy."""
        manifests = {path: json_of(self._copy.text(path)) for path in self._copy.named("package.json")}
        tables = [dig(data, key) for data in manifests.values() for key in ("dependencies", "devDependencies")]
        wanted = (pair for table in tables if isinstance(table, dict) for pair in table.items())
        local = {name for name, spec in wanted if str(spec).startswith(("file:", "link:", "workspace:", "."))}
        for path, data in manifests.items():
            name, source = dig(data, "name"), (self._root / path).parent
            if not isinstance(name, str) or not re.fullmatch(r"(@\w[\w.-]*/)?\w[\w.-]*", name):
                continue
            for rival in {Path(os.path.realpath(folder / name)) for folder in folders}:
                if not (os.path.isdir(rival) and "node_modules" in rival.parts and self._sees(rival)):
                    continue
                if name in local or (path == "package.json" and not dig(data, "exports") and self._is_tested(name)):
                    parts = self._parts(path.removesuffix("package.json"))
                    self.hidden.append(rival)
                    self.links |= {rival / part: str(source / part) for part in (*parts, *_BUILD_FOLDERS)}

    def _is_tested(self, package: str) -> bool:
        """Whether a test imports the package by its name. Otherwise the installed one only serves other packages."""
        imports = re.compile(rf"""(require\(|import\(?|from) *["']{re.escape(package)}["'/]""")
        tests = filter(_TEST.search, self._copy.named("*.js", "*.[cm][jt]s", "*.ts", "*.[jt]sx"))
        return any(imports.search(self._copy.text(path)) for path in tests)

    def _stale_output(self, read: Path) -> str:
        """A doubt, if a `--sandbox-read` inside the project looks built from what changed."""
        if not read.is_relative_to(self._root) or not {*DEPENDENCY_FOLDERS}.isdisjoint(read.parts):
            return ""
        place = read.relative_to(self._root)
        outputs = [read, *matches(read, ("*", "*/*"))]
        stems = {path.name.partition(".")[0] for path in outputs if not os.path.isdir(path)} - {"", "__init__"}
        is_binary = any(path.name.endswith(_BINARY) for path in outputs)
        is_build = not _BUILD_FOLDERS.isdisjoint(place.parts[:1] + place.parts[-1:])
        for path in sorted(path for path in self._changed if not _TEST.search(path)):
            if is_build or PurePosixPath(path).stem in stems or (is_binary and path.endswith(_COMPILED)):
                return (
                    f"The tests may run {place} as it was last built, and not the code under review in {path}. Build "
                    f"it in the check, as in `npm run build && npm test`, and leave out --sandbox-read {place}."
                )
        return ""


def _recorded(record: Path) -> list[str]:
    with suppress(csv.Error):
        return [row[0] for row in csv.reader(text_in(record / "RECORD").splitlines()) if row]
    return []
