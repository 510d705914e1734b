"""The MCP tools of the register. None resolves or reopens a contradiction: those decisions are a person's."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

from disputatio.cli.mcp.tool import Result, Tool, plain_tool
from disputatio.core.base.options import Option
from disputatio.core.claims import Record, Register, calls
from disputatio.core.claims.model import to_json
from disputatio.core.engine.halts import CallFailure

_ID = Option("id", "A contradiction's id, such as X1.")
_LIMIT = Option("limit", "The most to give.", "int", default=20, minimum=1)
_MOST = 1_000


def _share(name: str, meaning: str) -> Option:
    return Option(name, f"{meaning}, from 0 to 1. Default: 0.5.", "number", minimum=0)


def _add(statement: str, **fields: Any) -> Result:
    register = Register(agent=True)
    party = None if (fields["value"] or "").strip() else calls.party_at_hand()
    added = register.add(statement, **fields)
    try:
        if register.needs_judge(added.claim) and (party := party or calls.party_at_hand()):
            added = register.check(added.claim, partial(calls.judge, party))
        return vars(added) | _decisions(*added.contradictions)
    except CallFailure as failure:
        return vars(added) | {"error": f"{failure}. {added.claim} is stored as unchecked; do not add it again."}


def _decisions(*records: Record) -> Result:
    if decided := [record.id for record in records if record.decided]:
        return {"notice": f"This is recorded, but a person resolved {', '.join(decided)}, and that decision stands."}
    return {}


def _changed(record: Record) -> Result:
    return vars(record) | _decisions(record)


def _list(active: bool, limit: int) -> Result:
    records = [record for record in Register().contradictions() if not active or record.status == "active"]
    return {"contradictions": records[:limit], "more": len(records[limit:])}


def _tool(name: str, about: str, work: Callable[..., object], *options: Option, needs: int = 0, **traits: bool) -> Tool:
    return plain_tool(
        f"claims_{name}", about, lambda **values: json.loads(to_json(work(**values))), *options, needs=needs, **traits
    )


TOOLS = (
    _tool(
        "add",
        "Store a claim in the project's register, and learn what it contradicts. Different values on one topic "
        "contradict; a claim without a value is judged by a model. A contradiction with scope and stakes near 1 and "
        "reversibility near 0 stops all runs until a person resolves it.",
        _add,
        Option("statement", "The claim, in a sentence."),
        Option("topic", "What it is about, such as api-port."),
        Option("value", "What it says on that topic, such as 443."),
        Option("source", "Who or what says so."),
        Option("context", "Where it holds."),
        Option("domain", "The area of the project."),
        _share("confidence", "How sure it is"),
        _share("scope", "How much depends on it"),
        _share("reversibility", "How easily a mistake is undone"),
        _share("stakes", "How bad a mistake would be"),
        needs=1,
        reaches_out=True,
    ),
    _tool(
        "ask",
        "What stands on a topic. `truth` is 1 when one claim stands (see `value`), 0 when there is none or the sides "
        "are undecided, and -1 while a contradiction is held. `contexts` lists those that would choose a side.",
        lambda topic, context: Register().ask(topic, context),
        Option("topic", "The topic, or a contradiction's id."),
        Option("context", "Where you ask from: a known context, or words of a condition."),
        needs=1,
        only_reads=True,
    ),
    _tool(
        "search",
        "Find claims, and so their topics, by their words.",
        lambda words, limit: {"claims": Register().search(words, min(limit, _MOST))},
        Option("words", "What to look for."),
        _LIMIT,
        needs=1,
        only_reads=True,
    ),
    _tool(
        "list",
        "The register's contradictions, most pressing first.",
        _list,
        Option("active", "Leave out the resolved ones.", "flag"),
        _LIMIT,
        only_reads=True,
    ),
    _tool(
        "show",
        "One contradiction, with its claims, evidence, bridge rules, history and `next_step`.",
        lambda id: Register().contradiction(id),
        _ID,
        needs=1,
        only_reads=True,
    ),
    _tool(
        "evidence",
        "Add evidence for one side of a contradiction. By default a lead of 1.0 settles one that is not high. "
        "It never overrules a person's decision.",
        lambda id, claim, weight, note: _changed(Register(agent=True).add_evidence(id, claim, weight, note)),
        _ID,
        Option("claim", "The id of the claim that it supports."),
        Option("weight", "How much it counts.", "number", minimum=0),
        Option("note", "What the evidence is."),
        needs=3,
    ),
    _tool(
        "bridge",
        "Say in which context one side of a contradiction holds. It never overrules a person's decision.",
        lambda id, when, prefer: _changed(Register(agent=True).bridge(id, when, prefer)),
        _ID,
        Option("when", "The context."),
        Option("prefer", "The id of the claim that holds there."),
        needs=3,
    ),
)
