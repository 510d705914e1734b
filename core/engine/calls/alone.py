"""One call outside any flow, with the same retries, correction and checks."""

import tempfile
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path
from typing import TypeVar

from disputatio.core.base.config import load_config
from disputatio.core.engine.blocks import MethodInfo
from disputatio.core.engine.calls.call import Call
from disputatio.core.engine.calls.caller import Caller
from disputatio.core.engine.calls.replies import Reply
from disputatio.core.engine.calls.schema import Hints
from disputatio.core.engine.calls.seating import Seating
from disputatio.core.engine.journal import events as ev
from disputatio.core.engine.journal.file import Journal, encode
from disputatio.core.engine.journal.recorder import Recorder, Watcher
from disputatio.core.engine.journal.store import RunFolder
from disputatio.core.engine.moderation import Moderation
from disputatio.core.engine.roles import Role
from disputatio.core.engine.settings import Settings
from disputatio.core.errors import InputError
from disputatio.core.parties import naming
from disputatio.core.parties.protocol import PartySpec

R = TypeVar("R", bound=Reply)


async def ask_once(
    method: str,
    role: Role[R],
    sections: Mapping[str, str],
    party: PartySpec,
    check: Callable[[R], None] | None = None,
    *,
    hints: Hints | None = None,
    watcher: Watcher | None = None,
) -> R:
    """Raises CallFailure. A reply that `check` refuses gets one correction, like any other."""
    config = load_config()
    settings = Settings(seats={"a": party}, timeout=config.timeout, language=config.language)
    card = MethodInfo(name=method, seats=("", ""), ledger="", phases=(), acts=())
    started = ev.RunStarted(seq=1, run="", card=card, title="", cwd="", inputs="", settings=settings)
    with tempfile.TemporaryDirectory() as scratch:
        folder = RunFolder(Path(scratch))
        size = folder.write(folder.journal, encode(started)).stat().st_size
        with closing(Journal(folder.journal, size)) as journal:
            recorder = Recorder(folder, journal, [started], watcher or Watcher())
            call = Call(role.name, method, role, role.name, "a", sections, {}, hints, check)
            return await call_alone(recorder, call, party)


async def call_alone(recorder: Recorder, call: Call[R], party: PartySpec) -> R:
    """A call that is no part of a flow: nobody stands in, no limit is asked about, and a failure is raised."""
    if naming.is_person(party):
        raise InputError("This needs a model. `you` can only take a seat in a run.")
    alone = {"seats": {"a": party, call.seat: party}, "roles": {}, "budget": None, "max_calls": None}
    recorder.state.settings = recorder.state.settings.model_copy(update=alone)
    seating = Seating(recorder, [call.role])
    try:
        return await Caller(recorder, Moderation(recorder, None), seating).reply(call, None)
    finally:
        await seating.aclose()
