"""Google's Gemini API, at its Chat Completions address."""

from disputatio.core.parties.apis.chat import ChatProvider


class Gemini(ChatProvider):
    kind = "gemini"
    title = "Gemini"
    about = "Google's models, on a key from AI Studio."
    example = "gemini-3.6-flash"
    default_url = "https://generativelanguage.googleapis.com/v1beta/openai"
    key_variables = ("GEMINI_API_KEY",)
    output_cap = 32_000
    efforts = {"xhigh": "high", "max": "high"}
    listed_as = "google"
