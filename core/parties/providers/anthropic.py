"""Anthropic's own API, or a gateway that speaks it."""

from disputatio.core.parties.apis.messages import MessagesProvider


class Anthropic(MessagesProvider):
    kind = "anthropic"
    form = "anthropic[:MODEL]"
    title = "Anthropic"
    about = "Claude, on your own key."
    default_model = example = "claude-opus-5-5"
    key_variables = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
    url_variable = "ANTHROPIC_BASE_URL"
    usual_url = "https://api.anthropic.com"
    smallest_window = 8_000
    listed_as = "anthropic"
    is_vendor = True
