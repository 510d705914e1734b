"""The one way in which anything beyond the two parties takes part in an exchange."""

from collections.abc import Mapping
from typing import Any

from disputatio.core.base.tools import Tool
from disputatio.core.review.critiques import Heard
from disputatio.core.review.objection import Objection
from disputatio.core.review.subject.revised import Made


class Stage:
    """Coverage, proofs, the manifest and an earlier review are stages. They are called in order, and may do nothing."""

    async def start(self) -> None:
        """Before any party speaks."""

    def sections(self, part: int) -> Mapping[str, str]:
        """What it adds to the prompts on this part."""
        return {}

    @property
    def tools(self) -> tuple[Tool, ...]:
        return ()

    def remembered(self, part: int) -> Mapping[str, Objection]:
        """Points that were dismissed in other runs, by the ids under which a critic may repeat them."""
        return {}

    def awaits(self, part: int) -> bool:
        """Whether the critics of this part must speak again."""
        return False

    async def after_critics(self, heard: Heard[Any]) -> None:
        pass

    @property
    def bars_edits(self) -> bool:
        return False

    async def after_edits(self, made: Made) -> None:
        pass

    async def finish(self) -> None:
        """After the last round."""

    @property
    def gap(self) -> str:
        """Why the review cannot pass whatever the parties say, or nothing."""
        return ""
