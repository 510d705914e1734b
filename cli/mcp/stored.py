"""The MCP tools that start no run."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from disputatio.cli.mcp.tool import RUN, Granted, Result, Tool, plain_tool, require
from disputatio.core import api
from disputatio.core.base.options import ENCODING, SEVERITIES, Option
from disputatio.core.corpus.options import READING
from disputatio.core.engine.journal.store import Store
from disputatio.core.measuring.options import CORPUS
from disputatio.core.report import loading
from disputatio.core.runs import deciding, history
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
        return deciding.apply(Store.of().find(run), Path.cwd(), is_last=run == "last", front="mcp", **options).to_json()

    def dismiss(run: str, ids: list[str], why: str, share: bool) -> Result:
        require(["dismiss"], granted, "Dismissing is the user's decision: ask them to run `disputatio dismiss`.")
        return deciding.dismiss(Store.of().find(run), Path.cwd(), ids, why, share=share, front="mcp")

    def reopen(run: str, ids: list[str]) -> Result:
        return deciding.reopen(Store.of().find(run), Path.cwd(), ids, front="mcp", unshare="write" in granted)

    def object(run: str, text: str, at: str | None, severity: str) -> Result:
        return deciding.object(Store.of().find(run), Path.cwd(), text, at or "", severity, front="mcp")

    def init(check: list[str]) -> Result:
        require(["run", "write"], granted, "Ask the user to run `disputatio init`.")
        return api.init(check=check)

    def post(run: str, pr: str | None, dry_run: bool) -> Result:
        require([] if dry_run else ["post"], granted, "Give `dry_run`, or ask the user to run `disputatio post`.")
        return api.post(run, pr=pr, dry_run=dry_run)

    return [
        plain_tool(
            "init",
            "Find the project's tests, try them in the sandbox, and write .disputatio.toml. It calls no model.",
            init,
            Option("check", "The test command, if it is not found.", repeat=True),
        ),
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
            reaches_out=True,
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
            Option("paths", "Pass the record of a diff that was narrowed to these paths.", repeat=True),
            Option("exclude", "Pass the record of a diff that left out these patterns.", repeat=True),
            Option("base", "Pass only a record of the change against this branch or commit."),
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
            ENCODING,
            needs=1,
        ),
        plain_tool(
            "dismiss",
            "Close findings for good, with the user's reason. Call it only when the user has decided so.",
            dismiss,
            RUN,
            Option("why", "The user's reason. Later critics are given it."),
            Option("ids", "The findings, such as O3.", repeat=True),
            Option("share", "Also write it to .disputatio.toml.", "flag", grant="write"),
            needs=3,
        ),
        plain_tool(
            "reopen", "Take back a dismissal.", reopen, RUN, Option("ids", "The findings.", repeat=True), needs=2
        ),
        plain_tool(
            "object",
            "Add a finding to a run. In the next round or review, the critic tries to prove it.",
            object,
            RUN,
            Option("text", "What is wrong."),
            Option("at", "PATH:LINE."),
            Option("severity", "How grave it is.", default="medium", choices=SEVERITIES),
            needs=2,
        ),
        plain_tool(
            "post",
            "Post a review on its GitHub pull request, as the user. Posting again adds no duplicate.",
            post,
            RUN,
            Option("pr", "Its number or URL. Default: the one that the run reviewed.", metavar="NUMBER|URL"),
            Option("dry_run", "Only show what would be posted.", "flag"),
            needs=1,
            reaches_out=True,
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
