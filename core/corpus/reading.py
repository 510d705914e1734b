"""The user's word on what a table leaves open. It is stored with a run, so that a resume reads the same rows."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from disputatio.core.errors import InputError

DecimalMark = Literal["point", "comma"]
DateOrder = Literal["dmy", "mdy", "ymd"]

_RULES = 2
_LATEST_CENTURY = 9900


class Reading(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
    century: int | None = None  # the first of the hundred years that two-digit years mean
    na: Literal["missing", "text"] | None = None
    totals: Literal["keep", "drop"] | None = None
    rules: int = 1  # runs that were stored without it go on reading as they began

    @staticmethod
    def chosen(options: Mapping[str, Any]) -> "Reading":
        """Today's rules, with those of the options that concern reading."""
        if (options.get("century") or 0) > _LATEST_CENTURY:
            raise InputError(f"--century takes a year of four digits, such as 1900, not {options['century']}.")
        return Reading(**{name: options.get(name) for name in Reading.model_fields} | {"rules": _RULES})

    @property
    def first_rules(self) -> bool:
        return self.rules == 1
