"""`--write`: the revised text goes over the originals only if none of them has changed meanwhile."""

from collections.abc import Mapping
from pathlib import Path

from disputatio.core.base.text import decode, encode_like, read_bytes
from disputatio.core.engine.blocks import Paragraph
from disputatio.core.engine.run import Run
from disputatio.core.errors import InputError
from disputatio.core.review.subject import Subject
from disputatio.core.workspace.documents import is_document
from disputatio.core.workspace.git import sha256_of
from disputatio.core.workspace.writing import write_files


def _write(cwd: Path, revised: Mapping[str, str], hashes: Mapping[str, str]) -> str:
    """Returns why it could not, or nothing."""
    try:
        due = {}
        for path, text in revised.items():
            now = read_bytes(cwd / path)
            if is_document(now, path):
                return f"{path} is a PDF or a Word document."
            if sha256_of([now]) == hashes[path]:
                due[path] = encode_like(text, now)
            elif decode(now, path, allow_empty=True).text != text:  # equal: written just before a crash
                return f"{path} has changed since the run began."
        write_files(cwd, due)
    except InputError as error:
        return str(error)
    return ""


def _keep_proposal(run: Run, subject: Subject) -> Path:
    """The revised file if there is just one, and otherwise the diff."""
    [(path, text), *others] = subject.draft.changed.items()
    diff = run.folder.write("proposal.diff", subject.draft.diff)
    name = Path(path).name + (".md" if path.lower().endswith((".pdf", ".docx")) else "")
    return diff if others else run.folder.write(f"proposal/{name}", text)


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
