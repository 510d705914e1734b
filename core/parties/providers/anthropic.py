"""Anthropic's own API, or a gateway that speaks it."""

from disputatio.core.parties.apis.messages import MessagesParty
from disputatio.core.parties.protocol import Party, PartySpec
from disputatio.core.parties.provider import Provider


class Anthropic(Provider):
    kind = "anthropic"
    form = "anthropic[:MODEL]"
    title = "Anthropic"
    about = "Claude, on your own key."
    default_model = example = "claude-opus-5-5"
    key_variables = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
    variables = ("ANTHROPIC_BASE_URL", "ANTHROPIC_CUSTOM_HEADERS")
    output_cap = 32_000
    smallest_window = 8_000
    efforts = {"none": "low", "minimal": "low"}
    listed_as = "anthropic"
    is_vendor = True

    def connect(self, spec: PartySpec) -> Party:
        return MessagesParty(spec, self)
