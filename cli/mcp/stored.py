"""The MCP tools that work on stored runs, and start none."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from disputatio.cli.mcp.tool import RUN, Granted, Result, Tell, Tool, require
from disputatio.core.launch import history, library
from disputatio.core.options import Option
from disputatio.core.run.journal.store import Store

_LISTED = ("run", "method", "title", "started_at", "status", "outcome", "headline")


def _tool(name: str, about: str, work: Callable[..., Result], *options: Option, needs: int = 0, **traits: bool) -> Tool:
    """The first `needs` options are required."""

    async def use(values: dict[str, Any], tell: Tell) -> Result:
        return await asyncio.to_thread(work, **values)

    return Tool(name, about, options, use, tuple(option.name for option in options[:needs]), **traits)


def _runs(limit: int, search: str | None) -> Result:
    found = history.listing(Store.of(), limit, search or "")
    rows = [{key: result[key] for key in _LISTED} for result in found.results]
    return {"runs": rows, "older": found.more, "warnings": found.problems}


def tools(granted: Granted) -> list[Tool]:
    def ask(run: str, question: str, seat: str | None) -> Result:
        if history.load(Store.of().find(run))[1].settings.send_secrets:
            require(["secrets"], granted, f"A question about run {run} would.")
        return library.ask(run, question, seat=seat)

    return [
        _tool(
            "runs",
            "List or search this project's runs, newest first.",
            _runs,
            Option("limit", "How many of the newest.", "int", default=20, minimum=1),
            Option("search", "Only runs with all these words in their title, ledger or report."),
            only_reads=True,
        ),
        _tool(
            "ask",
            "Put one question about a run to one of its parties. It never changes the outcome.",
            ask,
            RUN,
            Option("question", "Such as: why is O2 critical?"),
            Option("seat", "Whom to ask: a or b. Default: b."),
            needs=2,
            calls_models=True,
        ),
        _tool(
            "compare",
            "Set two runs side by side: seats, outcome, cost, and the findings that both or only one of them has.",
            lambda first, second: library.compare(first, second),
            replace(RUN, name="first"),
            replace(RUN, name="second"),
            needs=2,
            only_reads=True,
        ),
    ]
