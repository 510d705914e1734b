"""A model in the embedded llama.cpp."""

import os
import re
from importlib.util import find_spec
from pathlib import Path

from disputatio.core.errors import InputError
from disputatio.core.parties.apis.chat import ChatProvider
from disputatio.core.parties.local.party import LocalParty
from disputatio.core.parties.local.presets import is_trial
from disputatio.core.parties.protocol import Party, PartySpec
from disputatio.core.parties.provider import bare_name
from disputatio.core.parties.schemas import Dialect

TRIAL_WINDOW = 8_192  # all that the model was trained for
LOCAL_WINDOW = 32_768  # two models with their caches must fit a 16 GB laptop

_EXTRA = ("xllamacpp", "gguf", "huggingface_hub")
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*(:[\w./-]+)?")


class Local(ChatProvider):
    kind = "local"
    form = "local:REPO_OR_FILE"
    title = "Embedded model"
    about = "A GGUF from Hugging Face or from disk, run on this machine."
    example = "unsloth/Qwen3.5-4B-GGUF:Q4_K_M"
    takes_url = False
    is_free = True
    is_embedded = True
    grammar = Dialect.PINNED
    cure_for_a_cut = None
    keeps_all_reasoning = False

    def connect(self, spec: PartySpec) -> Party:
        return LocalParty(spec, self)

    def model(self, written: str) -> str:
        """A file as an absolute path, so that a run resumes from any folder; a name on the model hub as it is."""
        path = Path(os.path.expanduser(written))  # noqa: PTH111 - Path.expanduser raises on an unknown ~name
        if path.is_file():
            return str(path.absolute())
        if _HUB_NAME.fullmatch(written) and not written.partition(":")[0].lower().endswith(".gguf"):
            return written
        raise InputError(f"{written!r} is neither a GGUF file nor a model on the hub (OWNER/NAME or OWNER/NAME:QUANT).")

    def identity(self, spec: PartySpec) -> str:
        return bare_name(spec.model.partition(":")[0])

    def missing(self, spec: PartySpec) -> str | None:
        if os.name != "posix":
            return "a local party needs Linux or macOS: on Windows, use WSL"
        if not all(map(find_spec, _EXTRA)):
            return "the embedded runtime is not installed: install Disputatio with its extra (pip install '.[local]')"
        return super().missing(spec)

    def is_at_hand(self, spec: PartySpec) -> bool:
        from disputatio.core.parties.local.files import is_fetched

        return is_fetched(spec)

    def window(self, spec: PartySpec) -> int:
        return spec.window or (TRIAL_WINDOW if is_trial(spec) else LOCAL_WINDOW)

    def output_tokens(self, spec: PartySpec, effort: str | None = None) -> int:
        return max(1, min(super().output_tokens(spec, effort), self.window(spec) // 4))
