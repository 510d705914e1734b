"""The options of a method that measures. They are cheap to import, for `--help`."""

from disputatio.core.base.options import Option
from disputatio.core.corpus.options import READING

CORPUS = (
    Option("corpus", "Data that measures may run on: a file, a folder or a glob.", "path", "PATH", repeat=True),
    *READING,
    Option(
        "sampling",
        "What the rows are: rows (an independent sample), cluster:COLUMN, series:COLUMN, counts:COLUMN or census. "
        "Default: auto, which finds it from the data.",
        metavar="KIND",
    ),
    Option("measure_timeout", "The limit for one measure.", "number", "SECONDS", default=60.0, minimum=0.001),
)
