"""A page is sent to other people, so it should not say where things lie on this machine."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from disputatio.core.base import places
from disputatio.core.parties.table import provider_of
from disputatio.core.report.run_view import RunView

_SHALLOWEST = 3  # parts; /tmp or /app could as well be words of the subject


def path_hider(view: RunView) -> Callable[[str], str]:
    """Paths in the project become relative, and those in other known folders lose their start."""
    cwd = Path(view.started.cwd)
    parties = (*view.settings.seats.values(), *view.settings.roles.values())
    named = [*view.title.split(", "), *(party.model for party in parties if provider_of(party).is_embedded)]
    given = [Path(name).parent for name in named if Path(name).is_absolute()]
    others = [folder for folder in given if not folder.is_relative_to(cwd) and os.path.isdir(folder)]  # noqa: PTH112
    short = dict.fromkeys([*cwd.parents, *others], "…") | {cwd: "."}
    short = {folder: name for folder, name in short.items() if len(folder.parts) >= _SHALLOWEST}
    own = {places.state_dir(): "…", places.project_dir(cwd): "…", Path(os.path.expanduser("~")): "~"}  # noqa: PTH111
    names = {str(folder): name for folder, name in (short | own).items() if len(folder.parts) > 1}
    names |= {str(cwd): "."} if cwd in short else {}
    longest_first = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    pattern = re.compile(rf"(?<![\w.])({longest_first})(?![\w-]|\.\w)")
    return lambda text: pattern.sub(lambda found: names[found[1]], text)
