"""OpenAI's own API, or a gateway that speaks its Responses API."""

from disputatio.core.parties.apis.responses import ResponsesParty
from disputatio.core.parties.protocol import Party, PartySpec
from disputatio.core.parties.provider import Provider


class OpenAI(Provider):
    kind = "openai"
    form = "openai[:MODEL]"
    title = "OpenAI"
    about = "GPT, on your own key."
    default_model = example = "gpt-6.2-sol"
    key_variables = ("OPENAI_API_KEY",)
    variables = ("OPENAI_BASE_URL", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_CUSTOM_HEADERS")
    output_cap = 32_000
    smallest_window = 8_000
    listed_as = "openai"
    is_vendor = True

    def connect(self, spec: PartySpec) -> Party:
        return ResponsesParty(spec, self)
