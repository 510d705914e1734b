"""`--write`: the revised text goes over the originals only if none of them has changed meanwhile."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from disputatio.core.base.text import read_bytes
from disputatio.core.engine.blocks import Paragraph
from disputatio.core.engine.run import Run
from disputatio.core.errors import InputError
from disputatio.core.review.details import Details
from disputatio.core.review.subject.revised import Subject
from disputatio.core.workspace.documents import bytes_of, is_document, text_of
from disputatio.core.workspace.git import sha256_of
from disputatio.core.workspace.writing import writing

_ORIGINALS = "originals"


class Handed(NamedTuple):
    in_place: bool  # the files hold the revision, if there is one
    refused: str = ""  # why `--write` did not put it there


def _write(run: Run, revised: Mapping[str, str], hashes: Mapping[str, str]) -> str:
    """Returns why it could not, or nothing."""
    try:
        with writing(run.cwd) as writes:
            for path, text in revised.items():
                now = writes.read(path) or b""
                if is_document(now, path):
                    raise InputError(f"{path} is a PDF or a Word document.")
                if sha256_of([now]) == hashes[path]:
                    inside = [part.replace("..", "__") for part in Path(path).parts if part != "/"]
                    run.folder.write(Path(_ORIGINALS, *inside), now, durable=True)
                    writes.write(path, bytes_of(text, now, path))
                elif text_of(now, path) != text:  # equal: written just before a crash
                    raise InputError(f"{path} has changed since the run began.")
    except InputError as error:
        return str(error)
    return ""


def _keep_proposal(run: Run, subject: Subject) -> Path:
    """The revised file if there is just one, and otherwise the diff."""
    [(path, text), *others] = subject.draft.changed.items()
    diff = run.folder.write("proposal.diff", subject.draft.diff)
    name, content = Path(path).name, text.encode(errors="replace")
    try:  # with the pictures that its text only names
        content = bytes_of(text, read_bytes(run.cwd / path), path)
    except InputError:
        name += ".md" if path.lower().endswith((".pdf", ".docx", ".ipynb")) else ""
    return diff if others else run.folder.write(f"proposal/{name}", content)


async def hand_over(run: Run, subject: Subject, *, write: bool, barred: str = "") -> Handed:
    """Keep the revision with the run, and with `write` put it in place, unless a reason bars that."""
    changed = subject.draft.changed
    if not changed:
        Details(written=(), proposal=None).publish(run)
        return Handed(True)
    proposal = _keep_proposal(run, subject)
    problem = write and (barred or await run.step("write", str, lambda: _write(run, changed, subject.hashes)))
    if not write or problem:
        Details(written=(), proposal=str(proposal)).publish(run)
        if problem:
            run.warn(f"The revision was not written: {problem} The proposal is at {proposal}")
        return Handed(False, f"The revision was not written: {problem}" if problem else "")
    originals = run.folder.path / _ORIGINALS
    Details(written=tuple(changed), proposal=str(proposal), originals=str(originals)).publish(run)
    said = f"The revision is now in {', '.join(changed)}. The text as it was is kept in {originals}"
    run.publish("written", "Written", Paragraph(text=said), order=61)
    return Handed(True)
