"""The allow-list: what a command may read of this machine. Nothing that the repository holds can lengthen it."""

# ruff: noqa: PTH110, PTH112, PTH113, PTH114 - Path's own tests raise in a folder that we may not enter
import os
import re
import shutil
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from disputatio.core.errors import InputError
from disputatio.core.sandbox.copies import Copy
from disputatio.core.sandbox.jobs import HOME, View
from disputatio.core.sandbox.settings import SandboxSettings
from disputatio.core.workspace.files import own_folders

DEPENDENCY_FOLDERS = (".venv", "venv", "node_modules")

_SYSTEM = ("usr", "bin", "sbin", "lib", "lib32", "lib64")
_SYSTEM_SETTINGS = (
    "alternatives",
    "ca-certificates",
    "fonts",
    "java*",
    "ld.so.cache",
    "ld.so.conf*",
    "mime.types",
    "os-release",
    "protocols",
    "python3*",
    "services",
    "ssl/certs",
    "ssl/openssl.cnf",
)
_NOT_PROGRAMS = (Path("/usr/src"), Path("/usr/local/src"), Path("/usr/local/etc"), Path("/usr/etc"))
_PRIVATE = (Path("/proc"), Path("/dev"))
_MOST_LINKS = 40


def system_view() -> View:
    return _view_of(_system(), _NOT_PROGRAMS)


def active_environments() -> tuple[Path, ...]:
    """The one that was activated, that of the first Python on the PATH, and our own. Any may be a plain Python."""
    found = [os.environ.get("VIRTUAL_ENV"), os.environ.get("CONDA_PREFIX"), sys.prefix]
    found += [str(Path(program).parent.parent) for name in ("python", "python3") if (program := shutil.which(name))]
    folders = dict.fromkeys(Path(folder) for folder in found if folder and Path(folder).is_absolute())
    return tuple(f for f in folders if _is_virtual(f) or _is_python(f))


def _is_virtual(folder: Path) -> bool:
    return os.path.isfile(folder / "pyvenv.cfg") or os.path.isdir(folder / "conda-meta")


def _is_python(prefix: Path) -> bool:
    with suppress(OSError):
        return any(prefix.glob("lib*/py*3*/os.py"))
    return False


def check_read(path: Path, root: Path) -> None:
    """For each `--sandbox-read`."""
    real, links = _follow(path)
    if not os.path.exists(real):
        raise InputError(f"--sandbox-read {path} does not exist.")
    if inside := [link for link in links if link.is_relative_to(root)]:
        raise InputError(f"--sandbox-read {path} crosses {inside[0]}, a link in the project. Name the real path.")
    if real in (root, Path("/"), Path("/tmp"), Path("/etc"), *HOME.parents) or _within(real, _PRIVATE):
        raise InputError(f"--sandbox-read cannot show {path}: the sandbox has its own. Name the part that is needed.")
    if _within(real, own_folders()):
        raise InputError(f"--sandbox-read cannot show {path}, which holds Disputatio's own runs or settings.")


def project_view(settings: SandboxSettings, copy: Copy, is_tracked: Callable[[str], bool]) -> View:
    """`is_tracked` says whether git has anything at or in a path from the root."""
    root = settings.root

    def place(real: Path) -> str:
        return real.relative_to(root).as_posix()

    def may_show(path: Path) -> bool:
        real, links = _follow(path)
        if any(link.is_relative_to(root) for link in links) or root.is_relative_to(real):
            return False
        return not (real.is_relative_to(root) and (copy.holds(place(real)) or is_tracked(place(real))))

    for path in settings.reads:
        check_read(path, root)
        if (real := _follow(path)[0]).is_relative_to(root) and copy.holds(place(real)):
            raise InputError(f"--sandbox-read {path} holds files of the project. Name only what its copy lacks.")
    candidates = [f"{root}/{folder}/{name}" for folder in copy.folders for name in DEPENDENCY_FOLDERS]
    dependencies = [Path(path) for path in candidates if os.path.isdir(path)]
    trusted = [path for path in (*filter(_is_virtual, settings.environments), *dependencies) if may_show(path)]
    with_python = filter(may_show, (*settings.environments, *dependencies, *settings.reads))
    interpreters = [path for folder in with_python for path in _interpreter(folder, may_show)]
    home = Path.home()
    hidden = [*_NOT_PROGRAMS, _follow(home)[0], *own_folders()]
    view = _view_of([*_system(), *settings.reads, *trusted, *interpreters], hidden, root)
    # A tool looks for ~/.cargo and the like in the sandbox's own home.
    at_home = {HOME / path.relative_to(home): str(path) for path in settings.reads if home in path.parents}
    outermost = {link: target for link, target in at_home.items() if not _within(link.parent, at_home)}
    return View(view.shown, view.hidden, {**view.links, **outermost})


def _system() -> list[Path]:
    settings = [path for pattern in _SYSTEM_SETTINGS for path in Path("/etc").glob(pattern)]
    return [*(Path("/", name) for name in _SYSTEM), *settings]


def _interpreter(environment: Path, may_show: Callable[[Path], bool]) -> Iterator[Path]:
    """The Python that an environment runs on: its programs and libraries, not all that lies beside them."""
    programs = [environment / "bin" / "python3"]
    with suppress(OSError):  # where the environment holds a copy of the program, only this tells
        homes = re.findall(r"^home *= *(/[^\0\n]*)$", (environment / "pyvenv.cfg").read_text(errors="replace"), re.M)
        programs += [Path(home.strip(), "python3") for home in homes]
    for program in programs:
        real = _follow(program)[0]
        prefix = real.parent.parent
        if real.parent.name == "bin" and _is_python(prefix):
            yield from filter(may_show, (prefix / part for part in ("bin", "lib", "lib64", "include")))
            yield program  # for the links on the way to it


def _view_of(paths: Iterable[Path], hidden: Iterable[Path], root: Path | None = None) -> View:
    real: set[Path] = set()
    links: dict[Path, str] = {}
    for path in paths:
        end, crossed = _follow(path)
        if os.path.exists(end):
            real.add(end)
            links |= crossed
    covers = {folder for folder in hidden if folder not in real and os.path.isdir(folder)}
    covers |= {root} if root else set()

    def is_seen(path: Path) -> bool:
        """Whether the nearest mount above it shows the host."""
        return next((parent in real for parent in path.parents if parent in real or parent in covers), False)

    return View(
        shown=sorted(path for path in real if not is_seen(path)),
        hidden=sorted(folder for folder in covers if folder != root and is_seen(folder)),
        links={link: target for link, target in links.items() if not is_seen(link)},
    )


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
