"""The MCP tools that start no run."""

from dataclasses import replace
from typing import Any

from disputatio.cli.mcp.tool import RUN, Granted, Result, Tool, plain_tool, require
from disputatio.core import api
from disputatio.core.base.options import SEVERITIES, Option
from disputatio.core.corpus.options import READING
from disputatio.core.engine.journal.store import Store
from disputatio.core.measuring.options import CORPUS
from disputatio.core.report import loading
from disputatio.core.runs import history
from disputatio.core.runs.export import FORMATS

_LISTED = ("run", "method", "title", "started_at", "status", "outcome", "headline")


def _runs(limit: int, search: str | None) -> Result:
    found = history.listing(Store.of(), limit, search or "")
    rows = [{key: result[key] for key in _LISTED} for result in found.results]
    return {"runs": rows, "older": found.more, "warnings": found.problems}


def tools(granted: Granted) -> list[Tool]:
    def ask(run: str, question: str, seat: str | None) -> Result:
        if loading.load(Store.of().find(run))[1].settings.send_secrets:
            require(["secrets"], granted, f"A question about run {run} would.")
        return api.ask(run, question, seat=seat)

    def apply(run: str, **options: Any) -> Result:
        require([] if options["check"] else ["write"], granted, "Give `check`, or `export` the run as a patch.")
        return api.apply(run, **options)

    return [
        plain_tool(
            "runs",
            "List or search this project's runs, newest first.",
            _runs,
            Option("limit", "How many of the newest.", "int", default=20, minimum=1),
            Option("search", "Only runs with all these words in their title, ledger or report."),
            only_reads=True,
        ),
        plain_tool(
            "ask",
            "Put one question about a run to one of its parties. It never changes the outcome.",
            ask,
            RUN,
            Option("question", "Such as: why is O2 critical?"),
            Option("seat", "Whom to ask: a or b. Default: b."),
            needs=2,
            calls_models=True,
        ),
        plain_tool(
            "compare",
            "Set two runs side by side: seats, outcome, cost, and the findings that both or only one of them has.",
            lambda first, second: api.compare(first, second),
            replace(RUN, name="first"),
            replace(RUN, name="second"),
            needs=2,
            only_reads=True,
        ),
        plain_tool(
            "export",
            "A run as one document. `comment` is the verdict and the unsettled findings, in short.",
            lambda run, format: {"text": api.export(run, format)},
            RUN,
            Option("format", "Default: md, the report.", default="md", choices=tuple(FORMATS)),
            needs=1,
            only_reads=True,
        ),
        plain_tool(
            "verify",
            "Check a binding debate's record against the files as they are now.",
            lambda record, **policy: api.verify(record, **policy),
            Option("record", "A run, or the file of its record."),
            Option("tolerate", "Pass a record that left findings up to this severity.", choices=SEVERITIES),
            Option("require_proof", "Pass a record that left unproved findings.", "flag"),
            needs=1,
            only_reads=True,
        ),
        plain_tool(
            "apply",
            "Put a run's edits into the working tree, all or none. `ok` is false if one no longer fits.",
            apply,
            RUN,
            Option("ids", "The objections whose edits to take. Default: all.", repeat=True),
            Option("check", "Only try.", "flag"),
            Option("with_proofs", "Add the files of their proofs too, as regression tests.", "flag"),
            needs=1,
        ),
        plain_tool(
            "profile",
            "Each table and column of some data, and the choices made in reading it. It calls no model.",
            lambda paths, **reading: api.profile(paths, **reading),
            Option("paths", "Files, folders or globs.", "path", repeat=True),
            *READING,
            needs=1,
            only_reads=True,
        ),
        plain_tool(
            "retest",
            "Take a run's last measures again on new data, and give old beside new. It calls no model.",
            lambda run, **options: api.retest(run, **options),
            RUN,
            *(replace(option, default=None) for option in CORPUS),
            needs=2,
            only_reads=True,
        ),
    ]
