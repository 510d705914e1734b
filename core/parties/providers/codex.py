"""The user's own Codex CLI."""

import os
import shutil

from disputatio.core.parties.codex.party import CodexParty
from disputatio.core.parties.protocol import Party, PartySpec
from disputatio.core.parties.provider import Provider


class Codex(Provider):
    kind = "codex"
    form = "codex[:MODEL]"
    title = "Codex"
    about = "Your own Codex CLI and login. It reads only what its role may."
    default_model = ""
    takes_url = False
    output_cap = 32_000

    def connect(self, spec: PartySpec) -> Party:
        return CodexParty(spec, self)

    def missing(self, spec: PartySpec) -> str | None:
        if os.name != "posix":
            return "a codex party needs Linux or macOS: on Windows, use WSL"
        if shutil.which("codex") is None:
            return "the codex program is not on PATH: install it (npm install -g @openai/codex), then run codex login"
        return super().missing(spec)
