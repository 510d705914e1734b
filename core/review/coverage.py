"""The stage that tells which files of a diff or a folder the critics have seen, from their prompts and their tools."""

from collections import Counter, defaultdict
from typing import Any

from disputatio.core.base.plain import counted
from disputatio.core.base.stored import Stored
from disputatio.core.base.text import lines_of
from disputatio.core.engine.blocks import Block, Paragraph, Table
from disputatio.core.engine.roles import READING
from disputatio.core.engine.settings import family
from disputatio.core.review.critiques import Heard
from disputatio.core.review.details import Covered, Details
from disputatio.core.review.exchange import Exchange
from disputatio.core.review.inputs import Inputs
from disputatio.core.review.stage import Stage
from disputatio.core.workspace.files import Workspace

_STATES = ("unseen", "excluded", "read", "shown")
_NOT_YET = "no critic has answered on it yet"
_MOST_SHOWN_ROWS = 40  # with more files than this, the board lists only those that were not shown


class Returned(Stored):
    """What tools have returned of a folder."""

    files: int = 0  # that it has
    whole: dict[str, bool] = {}  # for each file of which anything was returned


class Coverage(Stage):
    def __init__(self, inputs: Inputs, exchange: Exchange) -> None:
        self._run, self._case, self._subject = exchange.run, inputs.case, exchange.subject
        self._is_diff = inputs.change is not None
        self._is_outline = not (self._is_diff or inputs.case.subject.files)
        self._parts: defaultdict[str, set[int]] = defaultdict(set)  # those that hold something of each file
        for part in range(self._subject.parts):
            for path in self._subject.files_in(part):
                self._parts[path].add(part)
        self._known = {file.path: file for file in _known_beforehand(inputs)}
        self._heard: set[int] = set()
        self._returned = Returned()

    async def start(self) -> None:
        self._publish()

    async def after_critics(self, heard: Heard[Any]) -> None:
        before = self.files, self.line
        self._heard |= {turn.part for turn in heard.turns}
        if self._is_outline and heard.turns:
            self._returned = await self._run.step("coverage", Returned, self._measure_reading)
        if (self.files, self.line) != before:
            self._publish()

    def _measure_reading(self) -> Returned:
        """Each call starts fresh, so a file counts as whole only if one round returned all of it."""
        own = set(Workspace(self._case.subject.named, self._run.cwd, self._case.exclude).files())
        uses = [use for use in self._run.tools_used() if family(use.role) == "critic" and use.tool in READING]
        lines: dict[str, set[int]] = {path: set() for use in uses for path in use.paths if path in own}
        for path, _, first, last in (span for use in uses for span in use.spans):
            lines.get(path, set()).update(range(first, last + 1))
        whole = dict(self._returned.whole)
        for path, numbers in lines.items():
            whole[path] = whole.get(path) or len(numbers) >= len(lines_of(self._subject.read(path) or ""))
        return Returned(files=len(own), whole=whole)

    @property
    def files(self) -> list[Covered]:
        """Of a folder that was too large to show, those that were read whole or excluded."""
        files = {
            path: Covered(path=path, state="shown")
            if parts <= self._heard
            else Covered(path=path, state="unseen", reason=_NOT_YET)
            for path, parts in self._parts.items()
        }
        files |= {path: Covered(path=path, state="read") for path, whole in self._returned.whole.items() if whole}
        return [file for _, file in sorted((files | self._known).items())]

    @property
    def gap(self) -> str:
        if self._is_outline:
            return "" if self._returned.whole else "The folder was too large to show, and the critic read none of it."
        unseen = [f"{file.path} ({file.reason})" for file in self.files if file.state == "unseen"]
        more = f" and {len(unseen) - 3:,} more" if len(unseen) > 3 else ""
        return f"No critic saw {', '.join(unseen[:3])}{more}." if unseen else ""

    @property
    def line(self) -> str:
        files = self.files
        counts = Counter(file.state for file in files)
        rest = {"of them in an earlier review": sum(bool(file.run) for file in files)}
        rest |= {state: counts[state] for state in ("unseen", "excluded")}
        if self._is_outline and not self._heard:
            return "Coverage: the folder is too large to show, so the critic must read it."
        if self._is_outline:
            seen, total = len(self._returned.whole), self._returned.files + counts["excluded"]
            rest = {"of them only in part": seen - counts["read"]} | rest
        else:
            seen, total = counts["shown"], counts.total()
        noun = counted(total, "changed file" if self._is_diff else "file")
        parts = f", in {self._subject.parts} parts" if self._subject.parts > 1 else ""
        others = "".join(f"; {count:,} {state}" for state, count in rest.items() if count)
        return f"Coverage: {seen:,} of {noun} seen{parts}{others}."

    def _publish(self) -> None:
        files = self.files
        listed = [file for file in files if file.state != "shown" or len(files) <= _MOST_SHOWN_ROWS]
        rows = tuple((f.path, f.state, f.reason) for f in sorted(listed, key=lambda file: _STATES.index(file.state)))
        blocks: list[Block] = [Paragraph(text=self.line)]
        if rows:
            blocks.append(Table(columns=("Path", "State", "Why"), rows=rows))
        self._run.publish("coverage", "Coverage", *blocks, order=58)
        Details(coverage=tuple(files), coverage_line=self.line).publish(self._run)


def _known_beforehand(inputs: Inputs) -> list[Covered]:
    """The files whose state no reply can change."""
    left_out = inputs.listed_only | inputs.case.subject.skipped
    known = [Covered(path=path, state="excluded", reason=reason) for path, reason in left_out.items()]
    known += [Covered(path=p, state="unseen", reason="it may be code, but cannot be shown") for p in inputs.unseen]
    for path, run in inputs.seen_earlier.items():
        known.append(Covered(path=path, state="shown", reason=f"unchanged since run {run} showed it", run=run))
    for file in inputs.change.files if inputs.change else ():
        if file.excluded or file.unseen:
            state = "excluded" if file.excluded else "unseen"
            known.append(
                Covered.model_validate({"path": file.path, "state": state, "reason": file.excluded or file.unseen})
            )
    return known
