"""The one door through which text goes to a provider. Secrets are masked here, with a warning that says where."""

import re
from bisect import bisect_right
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from disputatio.core.base.tools import ToolResult
from disputatio.core.workspace.secrets import MASK, masked

# The lines that open a file, a patch or a corpus's table in a section; and those of a search's result.
_FILE = re.compile(
    r"^(?:File: (.+)\n<file-|diff --git a/.* b/(.+)$|\+\+\+ b/(.+)$|Table \w+: [\d,]+ rows?, from (.+)$)", re.M
)
_HIT = re.compile(r"^(.+?):\d+: ", re.M)


@dataclass(frozen=True)
class SecretFilter:
    """Diffs and the reading tools mask a file before they cut lines from it. Their masks are reported here too."""

    warn: Callable[[str], None]
    send_secrets: bool = False

    def text(self, text: str, source: str) -> str:
        """`source` says where it is from, for any part that names no file."""
        return self._pass(text, source, _FILE)

    def sections(self, sections: Mapping[str, str]) -> dict[str, str]:
        return {name: self.text(text, f"the {name.replace('_', ' ')}") for name, text in sections.items()}

    def result(self, result: ToolResult) -> ToolResult:
        if len(result.paths) == 1:
            text = self._pass(result.text, result.paths[0], None)
        else:
            text = self._pass(result.text, "a tool's result", _HIT if result.paths else None)
        return replace(result, text=text)

    def _pass(self, text: str, source: str, names: re.Pattern[str] | None) -> str:
        if self.send_secrets:
            return text
        text = masked(text)
        if masks := list(MASK.finditer(text)):
            files = [(0, source), *((m.start(), m[m.lastindex or 0]) for m in (names.finditer(text) if names else ()))]
            starts = [start for start, _ in files]
            for place, kind in dict.fromkeys((files[bisect_right(starts, m.start()) - 1][1], m[1]) for m in masks):
                self.warn(f"A secret in {place} ({kind}) was masked before sending. --send-secrets sends it as it is.")
        return text
