"""Which files of a diff or a folder the critics have seen. Code works it out from their prompts and their tools."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from disputatio.core.base.plain import counted
from disputatio.core.base.stored import Stored
from disputatio.core.base.text import lines_of
from disputatio.core.engine.blocks import Block, Paragraph, Table
from disputatio.core.engine.roles import READING
from disputatio.core.engine.run import Run
from disputatio.core.engine.settings import family
from disputatio.core.review.critiques import Turn
from disputatio.core.review.inputs import Inputs
from disputatio.core.review.replies import Critique
from disputatio.core.review.subject import Subject
from disputatio.core.workspace.files import Workspace

_STATES = ("unseen", "excluded", "read", "shown")
_NOT_YET = "no critic has answered on it yet"
_MOST_SHOWN_ROWS = 40  # with more files than this, the board lists only those that were not shown


class Reading(Stored):
    """What tools have returned of a folder."""

    files: int = 0  # that it has
    whole: dict[str, bool] = {}  # for each file of which anything was returned


class Coverage:
    def __init__(self, run: Run, inputs: Inputs, subject: Subject) -> None:
        self._run, self._case, self._subject = run, inputs.case, subject
        self._is_diff = inputs.change is not None
        self._is_outline = not (self._is_diff or inputs.case.subject.files)
        self._parts: defaultdict[str, set[int]] = defaultdict(set)  # those that hold something of each file
        for part in range(subject.parts):
            for path in subject.files_in(part):
                self._parts[path].add(part)
        left_out = inputs.listed_only | inputs.case.subject.skipped
        self._left_out = {path: ("excluded", reason) for path, reason in left_out.items()}
        self._left_out |= dict.fromkeys(inputs.unseen, ("unseen", "it may be code, but cannot be read as text"))
        for file in inputs.change.files if inputs.change else ():
            if file.excluded or file.unseen:
                self._left_out[file.path] = ("excluded", file.excluded) if file.excluded else ("unseen", file.unseen)
        self._heard: set[int] = set()
        self._reading = Reading()

    async def take(self, turns: Sequence[Turn[Critique]]) -> None:
        """Call it with the critics' turns of each round."""
        before = self.files, self.line
        self._heard |= {turn.part for turn in turns}
        if self._is_outline:
            self._reading = await self._run.step("coverage", Reading, self._measure_reading)
        if (self.files, self.line) != before:
            self.publish()

    def _measure_reading(self) -> Reading:
        """Each call starts fresh, so a file counts as whole only if one round returned all of it."""
        own = set(Workspace(self._case.subject.named, self._run.cwd, self._case.exclude).files())
        uses = [use for use in self._run.tools_used() if family(use.role) == "critic" and use.tool in READING]
        lines: dict[str, set[int]] = {path: set() for use in uses for path in use.paths if path in own}
        for path, _, first, last in (span for use in uses for span in use.spans):
            lines.get(path, set()).update(range(first, last + 1))
        whole = dict(self._reading.whole)
        for path, numbers in lines.items():
            whole[path] = whole.get(path) or len(numbers) >= len(lines_of(self._subject.read(path) or ""))
        return Reading(files=len(own), whole=whole)

    @property
    def files(self) -> list[dict[str, str]]:
        """Of a folder that was too large to show, those that were read whole or excluded."""
        states = {p: ("shown", "") if ps <= self._heard else ("unseen", _NOT_YET) for p, ps in self._parts.items()}
        states |= {path: ("read", "") for path, whole in self._reading.whole.items() if whole}
        states |= self._left_out
        return [{"path": path, "state": state, "reason": reason} for path, (state, reason) in sorted(states.items())]

    @property
    def gap(self) -> str:
        """Why no verdict can rest on what was seen, or nothing."""
        if self._is_outline:
            return "" if self._reading.whole else "The folder was too large to show, and the critic read none of it."
        unseen = [f"{file['path']} ({file['reason']})" for file in self.files if file["state"] == "unseen"]
        more = f" and {len(unseen) - 3:,} more" if len(unseen) > 3 else ""
        return f"No critic saw {', '.join(unseen[:3])}{more}." if unseen else ""

    @property
    def line(self) -> str:
        counts = Counter(file["state"] for file in self.files)
        rest = {state: counts[state] for state in ("unseen", "excluded")}
        if self._is_outline and not self._heard:
            return "Coverage: the folder is too large to show, so the critic must read it."
        if self._is_outline:
            seen, total = len(self._reading.whole), self._reading.files + counts["excluded"]
            rest = {"of them only in part": seen - counts["read"]} | rest
        else:
            seen, total = counts["shown"], counts.total()
        files = counted(total, "changed file" if self._is_diff else "file")
        parts = f", in {self._subject.parts} parts" if self._subject.parts > 1 else ""
        others = "".join(f"; {count:,} {state}" for state, count in rest.items() if count)
        return f"Coverage: {seen:,} of {files} seen{parts}{others}."

    def publish(self) -> None:
        files = self.files
        listed = [file for file in files if file["state"] != "shown" or len(files) <= _MOST_SHOWN_ROWS]
        rows = tuple(tuple(file.values()) for file in sorted(listed, key=lambda file: _STATES.index(file["state"])))
        blocks: list[Block] = [Paragraph(text=self.line)]
        if rows:
            blocks.append(Table(columns=("Path", "State", "Why"), rows=rows))
        self._run.publish("coverage", "Coverage", *blocks, order=58)
        self._run.detail(coverage=files, coverage_line=self.line)
