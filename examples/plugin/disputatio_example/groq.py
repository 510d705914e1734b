"""The party `groq:MODEL`."""

from disputatio.core.parties.apis.chat import ChatProvider


class Groq(ChatProvider):
    kind = "groq"
    default_url = "https://api.groq.com/openai/v1"
    key_variables = ("GROQ_API_KEY",)
    listed_as = "groq"  # in the table of prices
