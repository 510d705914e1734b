"""A subject that is judged as submitted. The lead's edits are suggestions, each made against that text."""

from collections.abc import Sequence
from contextlib import suppress

from disputatio.core.base.plain import one_line
from disputatio.core.review.replies import ProposedEdit
from disputatio.core.review.subject.revised import Made, Subject, readable_among
from disputatio.core.workspace.edits import Edit, Misfit, apply_edits


class Submitted(Subject):
    diff_title = "Suggested edits, which were not judged"

    @property
    def _version(self) -> dict[str, str]:
        return self.draft.original

    def _originals(self, paths: Sequence[str]) -> dict[str, tuple[str, str]]:
        return {path: (text, "") for path, text in readable_among(paths, self._source).items()}

    def _has_news(self, diff: str, made: Made) -> bool:
        return bool(made)

    def _make(self, edits: Sequence[ProposedEdit]) -> Made:
        """An objection's edits fit together or not at all: half a fix would be offered as a whole one."""
        offered: Made = {}
        for edit in edits:
            offered.setdefault(edit.objection or "", []).append(edit.for_path(self.draft.path_of(edit)))
        made: Made = {}
        for id, suggestion in offered.items():
            try:
                self._with(suggestion)
            except Misfit as misfit:
                self.failed_edits.append((id, f"The suggestion for {id} did not apply: {misfit}."))
            else:
                made[id] = suggestion
        self.edits |= made
        self.draft.current = self.draft.original | self._all_that_fit_together()
        return made

    def keep_only(self, fixes: Made) -> None:
        """From here on, its diff holds just these suggestions: the ones that are fit to be offered."""
        self.edits = {id: edits for id, edits in fixes.items() if all(e.path in self.draft.original for e in edits)}
        self.draft.current = self.draft.original | self._all_that_fit_together()
        self.publish()

    def _with(self, edits: Sequence[Edit]) -> dict[str, str]:
        """The files that these edits change, as they would be."""
        by_path: dict[str, list[tuple[str, str]]] = {}
        for edit in edits:
            by_path.setdefault(edit.path, []).append((edit.old, edit.new))
        texts = {}
        for path, pairs in by_path.items():
            if path not in self.draft.original:
                raise Misfit(f"{path} is not part of the subject")
            try:
                texts[path] = apply_edits(self.draft.original[path], pairs)
            except Misfit as misfit:
                olds = ", ".join(f'"{one_line(old, 80)}"' for old, _ in pairs)
                raise Misfit(f"in {path}, {misfit} ({olds})") from None
        return texts

    def _all_that_fit_together(self) -> dict[str, str]:
        kept: list[Edit] = []
        texts: dict[str, str] = {}
        for suggestion in self.edits.values():
            paths = {edit.path for edit in suggestion}
            with suppress(Misfit):  # it overlaps an earlier one, and stays with its own objection alone
                texts |= self._with([*(edit for edit in kept if edit.path in paths), *suggestion])
                kept += suggestion
        return texts
