"""OpenRouter, which passes a request on to the maker or to another host."""

from disputatio.core.parties.apis.chat import ChatProvider


class OpenRouter(ChatProvider):
    kind = "openrouter"
    title = "OpenRouter"
    about = "Many makers' models on one key, named as MAKER/MODEL."
    example = "anthropic/claude-opus-5.5"
    default_url = "https://openrouter.ai/api/v1"
    key_variables = ("OPENROUTER_API_KEY",)
    listed_as = "openrouter"
    needs_cache_marks = r"anthropic/"
