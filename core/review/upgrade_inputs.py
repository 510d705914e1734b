"""The inputs of a debate that an earlier release began, under today's rules for what is shown and withheld."""

import re
from pathlib import Path
from typing import Any

from disputatio.core.engine.flow import Upgraded
from disputatio.core.engine.journal.events import RunStarted
from disputatio.core.review.inputs import Inputs, in_parts
from disputatio.core.review.subject.parts import Part
from disputatio.core.review.upgrades import objection_of
from disputatio.core.workspace.change_set import INDEX, ChangeSet
from disputatio.core.workspace.changes import read_change


def upgraded(stored: dict[str, Any], started: RunStarted) -> Upgraded | None:
    """A diff is read again, since older rules left out files that are now shown, and showed some that are not."""
    patch = stored["case"].get("patch", "")  # format 1 kept a diff as one text
    if not (patch or stored.get("change")):
        return None
    if stored["pins"]:
        return Upgraded(stored)
    if earlier := stored.get("earlier"):
        entries = [
            objection_of(e | {"place_changed": not e["line"]}).model_dump(mode="json") for e in earlier["entries"]
        ]
        stored = stored | {"earlier": earlier | {"entries": entries}}
    old = Inputs.model_validate(stored)
    if change := old.change:
        span, staged = f"{change.base}..{change.commit}" if change.commit else change.base, change.head == INDEX
        scope, shown = change.scope, [_changed_lines(change, part) for part in old.parts]
    else:
        span, staged, scope = _pinned(started.title.split()[0], old.head), False, ()
        shown = [set(re.findall(r"(?m)^[-+].*", patch))]
    mask = {"send_secrets": started.settings.send_secrets}
    anew = read_change(Path(started.cwd), span, staged=staged, scope=scope, exclude=old.case.exclude, **mask)
    anew = anew.model_copy(update={"range": change.range if change else span, "title": old.title})
    inputs = in_parts(old.model_copy(update={"change": anew}), started.values.get("part_size"))
    assert inputs.change
    stale = [
        f"*-p{number}" if len(inputs.parts) > 1 else "*"
        for number, part in enumerate(inputs.parts, 1)
        if not _changed_lines(inputs.change, part) <= (shown[number - 1 : number] or [set()])[0]
    ]
    return Upgraded(inputs.model_dump(mode="json"), tuple(stale))


def _pinned(span: str, head: str | None) -> str:
    """The range as it was meant, though HEAD has moved."""
    span = f"{span}HEAD" if span.endswith("..") else span
    return re.sub(r"\bHEAD\b", head, span) if head else span


def _changed_lines(change: ChangeSet, part: Part) -> set[str]:
    """With the headers that name their files."""
    texts = (file.text(hunks) for file, hunks in (piece.of(change) for piece in part))
    return {line for text in texts for line in re.findall(r"(?m)^[-+].*", text)}
