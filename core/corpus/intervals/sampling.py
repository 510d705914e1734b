"""What the rows of a corpus are, as `--sampling` says it."""

from dataclasses import dataclass

from disputatio.core.errors import InputError

AUTO = "auto"  # `rows` for tables, and `census` for text
CENSUS = "census"
OUT_OF_TIME = "running it again would pass the time limit (--measure-timeout)"


@dataclass(frozen=True)
class Sampling:
    kind: str
    column: str = ""

    def __str__(self) -> str:
        return f"{self.kind}:{self.column}" if self.column else self.kind

    @property
    def unit(self) -> str:
        """What is drawn."""
        return {"cluster": "cluster", "counts": "counted case"}.get(self.kind, "row")

    @property
    def meaning(self) -> str:
        return {
            "rows": "the rows are taken as an independent sample",
            "cluster": f"rows with the same {self.column} belong together, and are resampled as a whole",
            "counts": f"each row stands for as many cases as {self.column} says, and the counts are drawn anew",
            CENSUS: "the rows are all that there is, so a number needs no interval",
            AUTO: "the rows of a table are taken as an independent sample, and text as all that there is",
        }[self.kind]


def read_sampling(text: str) -> Sampling:
    kind, colon, column = (part.strip() for part in text.partition(":"))
    kind = kind.lower()
    if (kind in (AUTO, "rows", CENSUS) and not colon) or (kind in ("cluster", "counts") and column):
        return Sampling(kind, column)
    raise InputError(f"--sampling takes rows, cluster:COLUMN, counts:COLUMN or census, not {text!r}.")
