"""The person at the console, or the agent that called. The engine puts the question, so there is no adapter."""

from disputatio.core.errors import InputError
from disputatio.core.parties.protocol import PartySpec
from disputatio.core.parties.provider import Provider


class You(Provider):
    kind = form = "you"
    title = "You"
    about = "You write this seat's replies, under the same rules."
    default_model = ""
    takes_url = False
    is_free = True
    is_person = True

    def model(self, written: str) -> str:
        if written:
            raise InputError(f"The party you takes no model. Write you, not you:{written}.")
        return written

    def identity(self, spec: PartySpec) -> None:
        return None
