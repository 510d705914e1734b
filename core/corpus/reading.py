"""The user's word on what a table leaves open. It is stored with a run, so that a resume reads the same rows."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from disputatio.core.errors import InputError

DecimalMark = Literal["point", "comma"]
DateOrder = Literal["dmy", "mdy", "ymd"]

_LATEST_CENTURY = 9900


class Reading(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
    century: int | None = None  # the first of the hundred years that two-digit years mean
    na: Literal["missing", "text"] | None = None
    totals: Literal["keep", "drop"] | None = None
    missing: tuple[str, ...] = ()  # markers of a missing value; with `none` among them, no other is looked for
    header_row: int | None = None  # 0 for none
    sheet: str | None = None
    encoding: str | None = None

    @staticmethod
    def chosen(options: Mapping[str, Any]) -> "Reading":
        """From those of the options that concern reading."""
        if (options.get("century") or 0) > _LATEST_CENTURY:
            raise InputError(f"--century takes a year of four digits, such as 1900, not {options['century']}.")
        given = {name: options[name] for name in Reading.model_fields if options.get(name) is not None}
        return Reading(**given)

    @property
    def markers(self) -> list[str]:
        return [marker.strip() for marker in self.missing if marker != "none"]

    @property
    def finds_markers(self) -> bool:
        return "none" not in self.missing
