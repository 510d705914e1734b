"""What an exchange is about, as stored with the run."""

import hashlib

from disputatio.core.base.plain import one_line
from disputatio.core.base.stored import Stored
from disputatio.core.base.text import read_bytes
from disputatio.core.engine.flow import RunRequest
from disputatio.core.engine.material import Material, gather, is_folder, named_files, require_writable
from disputatio.core.engine.roles import INPUT_LIMIT
from disputatio.core.errors import InputError

STDIN, POSITION = "stdin", "position"


class Case(Stored):
    topic: str = ""  # with no document, the lead's opening becomes the subject
    subject: Material = Material()
    hashes: dict[str, str] = {}  # of the subject's files as they were on disk, for `--write`
    material: Material = Material()
    charge: str = ""
    reads: tuple[str, ...] = ()  # what tools may read
    commit: str | None = None  # they read it as it is at this commit
    is_project: bool = False  # a folder or a diff: objections must cite lines
    as_submitted: bool = False
    write: bool = False
    exclude: tuple[str, ...] = ()  # globs that are left out of a folder

    @property
    def title(self) -> str:
        return one_line(self.topic or ", ".join(self.subject.named or self.subject.files), 80)


class CaseOptions(Stored):
    """Those options of a method that say what its subject is."""

    paths: tuple[str, ...] = ()
    topic: str | None = None
    charge: str | None = None
    exclude: tuple[str, ...] = ()
    write: bool = False


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def case_of(request: RunRequest, *, show_all: bool = False) -> Case:
    """From PATH..., `-` or `--topic`. A large folder is left to the tools, unless `show_all`."""
    given = request.options(CaseOptions)
    paths = given.paths
    topic = (given.topic or "").strip()
    if bool(paths) == bool(topic):
        both = "Give either a subject or --topic, not both."
        raise InputError(both if topic else f"{request.method} needs a subject: a path, - for stdin, or --topic TEXT.")
    on_disk = [path for path in paths if path != "-"]
    if given.write and (topic or "-" in paths):
        raise InputError("--write needs a subject that is in files.")
    is_project = any(is_folder(path, request.cwd) for path in on_disk)
    exclude = given.exclude
    subject = gather(on_disk, request.cwd, whole=None if is_project and not show_all else INPUT_LIMIT, exclude=exclude)
    if given.write:
        require_writable(on_disk, request.cwd)
    hashes = {path: sha256(read_bytes(request.cwd / path)) for path in subject.files}
    if "-" in paths:
        if "-" not in request.texts:
            raise InputError("There is no standard input to read here. Name a file.")
        subject = subject.model_copy(update={"files": {STDIN: request.texts["-"]} | subject.files})
    material = named_files(request)
    return Case(
        topic=topic,
        subject=subject,
        hashes=hashes,
        material=material,
        charge=(given.charge or "").strip(),
        reads=(*(on_disk if is_project else ()), *material.named),
        is_project=is_project,
        write=given.write,
        exclude=exclude,
    )
