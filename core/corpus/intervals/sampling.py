"""What the rows of a corpus are, as `--sampling` says it and as a result names it."""

import re
from dataclasses import dataclass

from disputatio.core.errors import InputError

AUTO, ROWS, CENSUS = "auto", "rows", "census"
FEWEST = 8  # rows in a group, units in a column, or times in a series
OUT_OF_TIME = "running it again would pass the time limit (--measure-timeout)"

_PART = re.compile(r"\s*(counts|cluster|series)\s*:\s*(\S.*?)\s*", re.IGNORECASE | re.DOTALL)
_BETWEEN_PARTS = re.compile(r"\+(?=\s*(?:counts|cluster|series)\s*:)", re.IGNORECASE)


@dataclass(frozen=True)
class Sampling:
    kind: str = ROWS  # with none of the columns below: AUTO, ROWS or CENSUS
    counts: str = ""
    cluster: str = ""
    series: tuple[str, ...] = ()  # the coarsest part of the time first

    def __str__(self) -> str:
        parts = {"counts": self.counts, "cluster": self.cluster, "series": ",".join(self.series)}
        return "+".join(f"{kind}:{columns}" for kind, columns in parts.items() if columns) or self.kind

    @property
    def columns(self) -> list[str]:
        return [column for column in (self.counts, self.cluster, *self.series) if column]

    @property
    def meaning(self) -> str:
        parts = [
            self.counts and f"each row stands for as many cases as {self.counts} says",
            self.cluster and f"rows with the same {self.cluster} belong together",
            self.series and "rows that are near in time may be alike",
        ]
        plain = "the rows are all that there is" if self.kind == CENSUS else "the rows are an independent sample"
        return ", and ".join(str(part) for part in parts if part) or plain


def read_sampling(text: str) -> Sampling:
    if (word := text.strip().lower()) in (AUTO, ROWS, CENSUS):
        return Sampling(word)
    pieces = _BETWEEN_PARTS.split(text)
    parts = {part[1].lower(): part[2] for piece in pieces if (part := _PART.fullmatch(piece))}
    series = tuple(column.strip() for column in parts["series"].split(",")) if "series" in parts else ()
    if len(parts) < len(pieces) or not all(series):
        raise InputError(
            f"--sampling takes rows, cluster:COLUMN, series:COLUMN, counts:COLUMN, census or auto, not {text!r}."
        )
    return Sampling(ROWS, parts.get("counts", ""), parts.get("cluster", ""), series)
