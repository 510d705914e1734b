"""`--write`: the revised text goes over the originals only if none of them has changed meanwhile."""

import os
import shutil
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from disputatio.core.errors import InputError
from disputatio.core.methods.objections.case import sha256
from disputatio.core.methods.objections.subject import Subject
from disputatio.core.run.blocks import Paragraph
from disputatio.core.run.run import Run
from disputatio.core.text import decode, encode_like, read_bytes


def _replace(path: Path, data: bytes) -> None:
    """In one step, through any link, keeping permissions and, where allowed, the owner."""
    target = path.resolve()
    handle, draft = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.")
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        with suppress(OSError, AttributeError):
            os.chown(draft, target.stat().st_uid, target.stat().st_gid)
        shutil.copymode(target, draft)
        Path(draft).replace(target)
    finally:
        Path(draft).unlink(missing_ok=True)


def _write(cwd: Path, revised: Mapping[str, str], hashes: Mapping[str, str]) -> str:
    """Returns why it could not, or nothing."""
    try:
        due = {}
        for path, text in revised.items():
            now = read_bytes(cwd / path)
            if sha256(now) == hashes[path]:
                due[path] = encode_like(text, now)
            elif decode(now, path, allow_empty=True).text != text:  # equal: written just before a crash
                return f"{path} has changed since the run began."
        for path, data in due.items():
            _replace(cwd / path, data)
    except InputError as error:
        return str(error)
    except OSError as error:
        return f"{error.filename} cannot be written: {error.strerror}."
    return ""


def _keep_proposal(run: Run, subject: Subject) -> Path:
    """The revised file if there is just one, and otherwise the diff."""
    [(path, text), *others] = subject.draft.changed.items()
    diff = run.folder.write("proposal.diff", subject.draft.diff)
    return diff if others else run.folder.write(f"proposal/{Path(path).name}", text)


async def hand_over(run: Run, subject: Subject, *, write: bool) -> bool:
    """Keep the revision with the run, and with `write` put it in place. Returns whether the files now hold it."""
    if not subject.draft.changed:
        run.detail(written=[], proposal=None)
        return True
    proposal = _keep_proposal(run, subject)
    problem = (
        await run.step("write", str, lambda: _write(run.cwd, subject.draft.changed, subject.hashes)) if write else ""
    )
    written = list(subject.draft.changed) if write and not problem else []
    run.detail(written=written, proposal=str(proposal))
    if problem:
        run.warn(f"The revision was not written: {problem} The proposal is at {proposal}")
    elif written:
        run.publish("written", "Written", Paragraph(text=f"The revision is now in {', '.join(written)}."), order=61)
    return bool(written)
