"""The embedded models that have a short name."""

from dataclasses import dataclass

from disputatio.core.parties.protocol import PartySpec

TRIAL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@dataclass(frozen=True)
class Preset:
    a: str
    b: str
    note: str


PRESETS = {
    "local": Preset(
        "local:unsloth/Qwen3.5-4B-GGUF:Q4_K_M",
        "local:unsloth/gemma-4-E4B-it-GGUF:Q4_K_M",
        "Qwen3.5 4B and Gemma 4 E4B run on this machine. They are downloaded once (about 8 GB).",
    ),
    "trial": Preset(
        f"local:{TRIAL_MODEL}",
        f"local:{TRIAL_MODEL}",
        "The trial model (270 MB, downloaded once) shows the mechanics and nothing more: "
        "it approved a flawed plan and a sound one 5 times in 10 each.",
    ),
}


def is_trial(spec: PartySpec) -> bool:
    return spec.label.lower() == PRESETS["trial"].a.lower()
