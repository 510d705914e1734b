"""What a sandbox holds and allows, as stored with a run."""

from pathlib import Path

from pydantic import BaseModel, ConfigDict

from disputatio.core.sandbox.jobs import Limits


class SandboxSettings(BaseModel):
    """Old journals must keep opening: a field may be added with a default, and never renamed or removed."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    root: Path  # the project: the top of its repository, or else a folder that holds the subject
    cwd: Path  # commands start here, and paths are relative to it
    named: tuple[str, ...] | None = None  # outside git, only these are copied
    head: str | None = None  # a commit; without one, the index or the files on disk
    staged: bool = False
    base: str | None = None
    reads: tuple[Path, ...] = ()
    environments: tuple[Path, ...] = ()  # Python's, as they were active when the run began
    search_path: str = "/usr/local/bin:/usr/bin:/bin"
    locations: dict[str, str] = {}  # where the user's tools keep their files, such as CARGO_HOME; never a secret
    variables: tuple[str, ...] = ()  # names only: no value is stored
    limits: Limits = Limits()
    check_seconds: float | None = None  # where a whole suite of tests may take longer than `limits` allows
