"""Short ways to put a request to a party."""

import json
from dataclasses import replace

from disputatio.core.base.config import Config
from disputatio.core.parties.naming import parse_party
from disputatio.core.parties.protocol import Fault, Request, ToolSpec, UserMessage
from tests.support.server_replies import Page

TEXT = {"type": "string"}


def record(**fields):
    return {"type": "object", "properties": fields}


SCHEMA = record(
    summary=TEXT | {"maxLength": 300, "default": "", "description": "In brief."},
    rulings={"type": "array", "items": record(id=TEXT, upheld={"type": "boolean"}), "x-ids": ["O1", "O2"]},
)
REQUEST = Request("debate/critic-r1", "The rules.", (UserMessage("The task.", stable="The subject."),), SCHEMA)
READ_FILE = ToolSpec("read_file", "Read a file.", record(path=TEXT))


def stream_of(*events):
    return Page("".join(f"data: {json.dumps(event)}\n\n" for event in events), "text/event-stream")


def chunk(reason=None, **delta):
    return {"choices": [{"delta": delta, "finish_reason": reason}]}


def spec_of(name, **changes):
    return parse_party(name, Config()).model_copy(update=changes)


async def ask(party, on_delta=lambda _: None, **changes):
    return await party.call(replace(REQUEST, **changes), on_delta)


async def fault_of(party, **changes):
    try:
        completion = await ask(party, **changes)
    except Fault as fault:
        return fault
    raise AssertionError(f"no fault, but {completion}")
