"""Where runs meet the project's register of claims."""

from disputatio.core.run import events as ev
from disputatio.core.run.recorder import Recorder
from disputatio.core.run.run import Run
from disputatio.core.views.run_view import RunView


async def before_run(run: Run, started: ev.RunStarted) -> None:
    pass


def after_run(recorder: Recorder, view: RunView) -> None:
    pass
