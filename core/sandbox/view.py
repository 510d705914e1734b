"""The allow-list: what a command may see of this machine. No path in it comes from the repository."""

# ruff: noqa: PTH110, PTH112, PTH114 - Path's own tests raise in a folder that we may not enter
import os
import shutil
import time
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

from disputatio.core.errors import InputError
from disputatio.core.sandbox import toolchains
from disputatio.core.sandbox.copies import DEPENDENCY_FOLDERS, Copy, Versions
from disputatio.core.sandbox.installed import Rivals
from disputatio.core.sandbox.jobs import HOME, View
from disputatio.core.sandbox.settings import SandboxSettings
from disputatio.core.sandbox.toolchains import TOOLCHAINS, Toolchain, is_environment, matches
from disputatio.core.workspace.files import own_folders

_SYSTEM = ("usr", "bin", "sbin", "lib", "lib32", "lib64")
_SYSTEM_SETTINGS = (
    *("alternatives", "ca-certificates", "fonts", "java*", "ld.so.cache", "ld.so.conf*", "mime.types", "os-release"),
    *("protocols", "python3*", "services", "ssl/certs", "ssl/openssl.cnf"),
)
_NOT_PROGRAMS = (Path("/usr/src"), Path("/usr/local/src"), Path("/usr/local/etc"), Path("/usr/etc"))
_PRIVATE = (Path("/proc"), Path("/dev"))
_OWN = (Path("/"), Path("/tmp"), Path("/etc"), Path("/run"), *HOME.parents)
_SHARED_IN_HOME = (".local/share", ".local/state", ".config", ".cache", ".cargo")  # many tools' files, or a secret
_MOST_LINKS = 40


def system_view() -> View:
    return _view_of(_system(), _NOT_PROGRAMS)


def check_read(path: Path, root: Path) -> None:
    """An InputError unless this can be a `--sandbox-read`."""
    real, links = _follow(path)
    if not os.path.exists(real):
        raise InputError(f"--sandbox-read {path} does not exist.")
    if inside := [link for link in links if link.is_relative_to(root)]:
        raise InputError(f"--sandbox-read {path} crosses {inside[0]}, a link in the project. Name the real path.")
    if real in (root, *_OWN) or _within(real, _PRIVATE):
        raise InputError(f"--sandbox-read cannot show {path}: the sandbox has its own. Name the part that is needed.")
    if _within(real, own_folders()):
        raise InputError(f"--sandbox-read cannot show {path}, which holds Disputatio's own runs or settings.")


class Surroundings:
    """What commands on one copy get of this machine: the `view`, and the `variables` that go with it."""

    def __init__(self, settings: SandboxSettings, copy: Copy, versions: Versions, *, overlays: bool) -> None:
        self._settings, self._copy, self._versions, self._overlays = settings, copy, versions, overlays
        self._shared = [_follow(Path.home() / name)[0] for name in _SHARED_IN_HOME]
        self._let_in: dict[Path, str] = {}  # and what each is
        self._writable: set[Path] = set()
        self._secrets = matches(Path("/usr"), toolchains.SYSTEM_SECRETS)
        self.variables: dict[str, str] = {}
        self.toolchains = [toolchain for toolchain in TOOLCHAINS if copy.named(*toolchain.markers)]

        self._add_reads()
        self._pythons = self._add_dependencies()
        for toolchain in self.toolchains:
            self._add_toolchain(toolchain)
        hidden = [*_NOT_PROGRAMS, _follow(Path.home())[0], *own_folders()]
        view = _view_of([*_system(), *self._let_in], hidden, settings.root, self._writable)

        rivals = Rivals(settings, copy, versions.changed, view)
        if user_base := self.variables.get("PYTHONUSERBASE"):
            self._pythons.append(Path(user_base))
        rivals.find(self._pythons, self.variables["PATH"])
        self.doubts = rivals.doubts
        self.view = self._without_secrets(
            replace(
                view,
                hidden=[*view.hidden, *rivals.hidden],
                links={**view.links, **rivals.links, **self._links_at_home()},
                files=rivals.files,
            )
        )

    def listing(self) -> list[str]:
        """A line for each thing that is let in beyond the system's programs, and one for the variables."""
        said = {_follow(path)[0]: what for path, what in reversed(self._let_in.items())}
        lines = [
            f"{path}: {said[path]}" + ("; writes are thrown away" if path in self.view.writable else "")
            for path in self.view.shown
            if path in said
        ]
        names = dict.fromkeys(["LANG", *self.variables, *self._settings.variables])
        return ["/usr and parts of /etc: the system's programs", *lines, f"Variables: {', '.join(names)}"]

    def _may_show(self, path: Path) -> bool:
        """Whether a path that was found, and not named by the user, can be trusted to be what it seems."""
        root = self._settings.root
        real, links = _follow(path)
        if any(link.is_relative_to(root) for link in links) or real in _OWN or _within(real, _PRIVATE):
            return False
        if any(folder.is_relative_to(real) for folder in (root, *self._shared)) or _within(real, own_folders()):
            return False
        place = real.relative_to(root).as_posix() if real.is_relative_to(root) else None
        return not (place and (self._copy.holds(place) or place in self._versions.tracked))

    def _add(self, paths: Iterable[Path], what: str, *, writable: bool = False) -> list[Path]:
        added = [path for path in paths if os.path.exists(path) and self._may_show(path)]
        for path in added:
            self._let_in.setdefault(path, what)
            if writable and self._overlays and os.path.isdir(path):
                self._writable.add(_follow(path)[0])
        return added

    def _add_reads(self) -> None:
        root = self._settings.root
        for path in self._settings.reads:
            check_read(path, root)
            if (real := _follow(path)[0]).is_relative_to(root) and self._copy.holds(real.relative_to(root).as_posix()):
                raise InputError(f"--sandbox-read {path} holds files of the project. Name only what its copy lacks.")
            self._let_in[path] = "you named it"

    def _add_dependencies(self) -> list[Path]:
        """Let in the project's packages and its Python, and set the PATH. Gives every prefix that Python may use."""
        settings, copy = self._settings, self._copy
        candidates = [f"{settings.root}/{folder}/{name}" for folder in copy.folders for name in DEPENDENCY_FOLDERS]
        local = sorted(Path(path) for path in candidates if os.path.isdir(path))
        # Nearest first. What the user activated comes before what the project has.
        own = [Path(name) for name in [settings.locations.get("VIRTUAL_ENV")] if name]
        for folder in (path for path in (settings.cwd, *settings.cwd.parents) if path.is_relative_to(settings.root)):
            own += [path for path in local if path.parent == folder]
            own += filter(None, [toolchains.poetry_environment(folder, settings.locations)])
        own = [path for path in own if is_environment(path) or path.name == "node_modules"]
        own = self._add(own, "the project's dependencies", writable=True)
        for lock in copy.named("poetry.lock"):
            if found := toolchains.poetry_environment((settings.root / lock).parent, settings.locations):
                local.append(found)
                self.variables[toolchains.POETRY_ENVIRONMENTS.variable] = str(found.parent)
        local = self._add(local, "the project's dependencies", writable=True)
        self._add(filter(is_environment, settings.environments), "a Python environment")
        programs = [str(path / (".bin" if path.name == "node_modules" else "bin")) for path in own]
        self.variables["PATH"] = os.pathsep.join([*programs, settings.search_path])
        if active := next(filter(is_environment, own), None):
            self.variables["VIRTUAL_ENV"] = str(active)
        prefixes = list(dict.fromkeys(filter(self._may_show, (*own, *local, *settings.environments, *settings.reads))))
        return [*prefixes, *(base for prefix in prefixes for base in self._add_interpreter(prefix))]

    def _add_interpreter(self, environment: Path) -> list[Path]:
        """Let in its programs and libraries, and not all that lies beside them. Gives its prefix."""
        self._secrets += matches(environment, toolchains.ENVIRONMENT_SECRETS) if is_environment(environment) else ()
        found = dict(toolchains.interpreters(environment))
        for program, prefix in found.items():
            parts = ("lib", "lib64", "include", *(["bin"] if self._may_show(prefix) else []))  # never ~/bin
            if self._add((prefix / part for part in parts), "Python"):
                self._let_in.setdefault(program, "Python")  # for the links on the way to it
        return list(found.values())

    def _add_toolchain(self, toolchain: Toolchain) -> None:
        settings, name = self._settings, toolchain.name
        search_path = os.pathsep.join(filter(os.path.isabs, settings.search_path.split(os.pathsep)))
        found = filter(None, (shutil.which(program, path=search_path) for program in toolchain.programs))
        for program in self._add(map(Path, found), f"a program for {name}"):
            for folder in self._add(toolchains.installation(program, self._may_show), f"programs for {name}"):
                self._add_interpreter(folder)
                self._pythons += [folder] if program.name in ("pytest", "coverage") else []  # the others import no test
                self._secrets += matches(folder, ("npmrc",))
        builds: list[Path] = []
        for store in toolchain.stores:
            if not (home := store.folder(settings.locations)):
                continue
            parts = self._add(matches(home, store.packages), f"packages for {name}")
            parts += self._add(matches(home, store.unpacked), f"packages for {name}", writable=True)
            builds += matches(home, store.builds)
            if parts or store.builds or store is toolchains.CARGO_HOME:
                self.variables[store.variable] = str(home)
        for manifest in self._copy.named(toolchain.manifest):
            beside = (settings.root / manifest).parent
            self._add(matches(beside, toolchain.dependencies), "the project's dependencies", writable=True)
            builds += matches(beside, toolchain.builds)
        if self._overlays and self._will_rebuild(builds):
            self._add(builds, f"earlier builds for {name}", writable=True)
        self.variables |= toolchain.switches
        self.variables |= {key: value for key, value in settings.locations.items() if key in toolchains.CHOICES}

    def _will_rebuild(self, builds: list[Path]) -> bool:
        """Cargo goes by the files' times, and never looks at those of a vendored crate."""
        stamps = [path for folder in builds if folder.name == ".fingerprint" for path in matches(folder, ("*/*",))]
        if any(path.stat().st_mtime > time.time() for path in stamps):
            return False
        vendored = tuple(path.removesuffix(".cargo-checksum.json") for path in self._copy.named(".cargo-checksum.json"))
        return not (stamps and any(path.startswith(vendored) for path in self._versions.changed or ()))

    def _links_at_home(self) -> dict[Path, str]:
        """A tool looks for its own folder in the sandbox's home."""
        home = Path.home()
        at_home = {HOME / path.relative_to(home): str(path) for path in self._settings.reads if home in path.parents}
        return {link: target for link, target in at_home.items() if not _within(link.parent, at_home)}

    def _without_secrets(self, view: View) -> View:
        """Empty each tool's credentials where a folder that is shown holds them, unless the user named that file."""
        root, locations = self._settings.root, self._settings.locations
        for store in (store for toolchain in TOOLCHAINS for store in toolchain.stores):
            self._secrets += matches(folder, store.secrets) if (folder := store.folder(locations)) else ()
        named = {_follow(path)[0] for path in self._settings.reads}
        secrets = {real for path in self._secrets if view.shows(real := _follow(path)[0], root)} - named
        secrets = {path for path in secrets if not any(shown.is_relative_to(path) for shown in view.shown)}
        files = {path: "" for path in secrets if not os.path.isdir(path)}
        for config in matches(toolchains.CARGO_HOME.folder(locations) or HOME, ("config", "config.toml")):
            real, place = _follow(config)[0], _follow(config.parent)[0] / config.name
            is_seen = view.shows(place, root)
            if (is_seen or "CARGO_HOME" in self.variables) and real not in named and self._may_show(config):
                files[real if is_seen else place] = toolchains.cargo_sources(config)
        return replace(view, hidden=[*view.hidden, *sorted(secrets - files.keys())], files={**view.files, **files})


def _system() -> list[Path]:
    settings = [path for pattern in _SYSTEM_SETTINGS for path in Path("/etc").glob(pattern)]
    return [*(Path("/", name) for name in _SYSTEM), *settings]


def _view_of(
    paths: Iterable[Path], hidden: Iterable[Path], root: Path | None = None, writable: Collection[Path] = ()
) -> View:
    real: set[Path] = set()
    links: dict[Path, str] = {}
    for path in paths:
        end, crossed = _follow(path)
        if os.path.exists(end):
            real.add(end)
            links |= crossed
    covers = {folder for folder in hidden if folder not in real and os.path.isdir(folder)}
    covers |= {root} if root else set()
    return View(
        shown=sorted(path for path in real if path in writable or not _is_seen(path, real, covers)),
        hidden=sorted(folder for folder in covers if folder != root and _is_seen(folder, real, covers)),
        links={link: target for link, target in links.items() if not _is_seen(link, real, covers)},
        writable=sorted(writable),
    )


def _is_seen(path: Path, shown: Collection[Path], covers: Collection[Path]) -> bool:
    """Whether the nearest mount above it shows the host."""
    return next((parent in shown for parent in path.parents if parent in shown or parent in covers), False)


def _within(path: Path, folders: Collection[Path]) -> bool:
    return any(path.is_relative_to(folder) for folder in folders)


def _follow(path: Path) -> tuple[Path, dict[Path, str]]:
    """Where an absolute path really leads, and each link on the way with its target."""
    real, left, links, crossed = Path("/"), list(path.parts[1:]), {}, 0
    while left:
        part = left.pop(0)
        step = real.parent if part == ".." else real / part  # a part that is "/" starts again from the top
        if os.path.islink(step) and crossed < _MOST_LINKS:
            links[step], crossed = str(step.readlink()), crossed + 1
            left[:0] = Path(links[step]).parts
        else:
            real = step
    return real, links
