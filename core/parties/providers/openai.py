"""OpenAI's own API, or a gateway that speaks its Responses API."""

from disputatio.core.parties.apis.responses import ResponsesProvider


class OpenAI(ResponsesProvider):
    kind = "openai"
    form = "openai[:MODEL]"
    title = "OpenAI"
    about = "GPT, on your own key."
    default_model = example = "gpt-6.2-sol"
    key_variables = ("OPENAI_API_KEY",)
    url_variable = "OPENAI_BASE_URL"
    usual_url = "https://api.openai.com/v1"
    trusts_its_sdk = True
    smallest_window = 8_000
    listed_as = "openai"
    is_vendor = True
    plain_models = ("gpt-3", "gpt-4")
