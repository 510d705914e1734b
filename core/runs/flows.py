"""Playing a method's flow: for real, or as a rehearsal that only checks it against its journal."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from disputatio.core.base.event_loop import in_own_loop
from disputatio.core.base.options import checked_values
from disputatio.core.base.text import Notes, reading_as
from disputatio.core.engine.blocks import Outcome
from disputatio.core.engine.calls.caller import Caller
from disputatio.core.engine.calls.seating import Seating
from disputatio.core.engine.flow import RunRequest, flow_of
from disputatio.core.engine.journal import events as ev
from disputatio.core.engine.journal import scope
from disputatio.core.engine.journal.drift import Drift
from disputatio.core.engine.journal.recorder import EndOfJournal, Rehearsal
from disputatio.core.engine.journal.store import RunFolder
from disputatio.core.engine.method_spec import MethodSpec
from disputatio.core.engine.moderation import Moderation
from disputatio.core.engine.moderator import Answer
from disputatio.core.engine.run import Run
from disputatio.core.errors import InputError
from disputatio.core.methods.table import METHODS
from disputatio.core.runs import register


class Flows:
    """The methods as a run reaches them. Inputs travel as the JSON in which they are stored."""

    def __init__(self, started: ev.RunStarted) -> None:
        self._watch = register.Watch(started)
        self._notes = Notes()  # on the files that are read, in any thread

    async def before_call(self, run: Run) -> None:
        self._tell_notes(run)
        await self._watch.stop_for_critical(run)

    async def play_whole(self, run: Run, started: ev.RunStarted, *, answered: bool) -> Outcome:
        """With `answered`, the moderator's answer is taken first, and a stop comes before the next call."""
        with scope.entered(method=started.card.name), reading_as(run.settings.encoding, self._notes.add):
            inputs = run.folder.get(started.inputs)
            if not answered:
                await self.before_call(run)
            await register.recall(run, started)
            outcome = await self.play(run, started.card.name, inputs)
            self._tell_notes(run)
            return outcome

    def _tell_notes(self, run: Run) -> None:
        for text in [*self._notes]:
            run.warn(text)

    def spec(self, method: str) -> MethodSpec:
        return METHODS[method]

    def plan(self, method: str, values: Mapping[str, Any], texts: Mapping[str, str], cwd: Path) -> str:
        spec = METHODS[method]
        complete = checked_values(spec.options, {"max_rounds": spec.rounds, **values})
        inputs: str = flow_of(spec).plan(RunRequest(method, complete, cwd, texts)).inputs.model_dump_json()
        return inputs

    async def play(self, run: Run, method: str, inputs: str) -> Outcome:
        flow = flow_of(METHODS[method])
        return await flow.run(run, flow.inputs.model_validate_json(inputs))


def rehearse(folder: RunFolder, events: Sequence[ev.Event], given: Mapping[str, Answer]) -> None:
    """Replay the flow to the journal's end, calling and writing nothing. Raises Drift, or refuses a `given` reply."""
    try:
        in_own_loop(_rehearse(Rehearsal(folder, events), given))
    except Drift as drift:
        raise Drift(
            f"Run {folder.id} cannot go on, because its flow has drifted: {drift}. Nothing was called or changed. "
            "`show` and `export` still work, and so does `fork --at` a call before that line."
        ) from None


async def _rehearse(recorder: Rehearsal, given: Mapping[str, Answer]) -> None:
    moderation = Moderation(recorder, None, {key: answer for key, answer in given.items() if answer.reply is not None})
    flows = Flows(recorder.state.started)
    run = Run(recorder, moderation, Caller(recorder, moderation, Seating(recorder, [])), flows)
    try:
        async with run.cleanup:
            with suppress(EndOfJournal):
                await flows.play_whole(run, recorder.state.started, answered=True)
    except InputError:
        raise
    except Exception as error:
        # At the journal's end this is the run's own trouble, which it will meet again and report.
        try:
            recorder.trail.check_all_met()
        except Drift as drift:
            raise Drift(f"{drift} ({type(error).__name__}: {error})") from None
    recorder.trail.check_all_met()
