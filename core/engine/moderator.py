"""The moderator: what they can be asked, and how they answer."""

from typing import Any, Literal, Protocol

from disputatio.core.base.stored import Stored
from disputatio.core.engine.blocks import Block
from disputatio.core.errors import InputError
from disputatio.core.workspace.edits import Edit


class Choice(Stored):
    key: str
    label: str
    needs: Literal["text", "number"] | None = None  # it takes `Answer.text`
    prompt: str = ""  # what to enter; without `needs`, it may be left out


class FormField(Stored):
    name: str
    label: str
    value: str = ""
    kind: Literal["line", "text", "lines", "choice"] = "text"  # "lines" is a list, an item to a line
    choices: tuple[str, ...] = ()
    about: str = ""  # what to show beside it
    entry: str = ""  # the id in the ledger that it belongs to
    edit: Edit | None = None  # the edit that it keeps, drops or rewords


class Answer(Stored):
    key: str
    text: str = ""
    values: dict[str, str] = {}  # the form's fields that were changed
    by: Literal["moderator", "default"] = "moderator"
    reply: dict[str, Any] | None = None  # from the seat `you`
    lasting: bool = True  # if not, as from an agent that may not decide for the user, it holds for this run alone


REPLY = "reply"
STOP = Choice(key="stop", label="Stop here, with an interim report")


class Question(Stored):
    """The answer `stop` belongs to the engine: it ends the run, and a resume asks again."""

    text: str
    options: tuple[Choice, ...]
    form: tuple[FormField, ...] = ()  # editable, whichever option is chosen
    blocks: tuple[Block, ...] = ()
    entry: str = ""  # the id in the ledger that it is about
    # When it is the turn of the seat `you`:
    role: str = ""
    prompt: str = ""
    reply_schema: dict[str, Any] = {}
    files: dict[str, str] = {}  # the texts that the reply may edit
    problem: str = ""  # why `last_reply` was refused
    last_reply: dict[str, Any] | None = None

    def option(self, key: str) -> Choice:
        for option in self.options:
            if option.key == key:
                return option
        raise InputError(f"{key!r} is not an answer here. Choose one of: {', '.join(o.key for o in self.options)}.")

    def check(self, answer: Answer) -> None:
        option = self.option(answer.key)
        if self.role and option.key == REPLY and answer.reply is None:
            raise InputError("The reply is missing (headless: --reply FILE).")
        if option.needs and not answer.text.strip():
            raise InputError(f"The answer {option.key} needs {option.prompt or 'a text'} (headless: --note).")
        if option.needs == "number":
            number_in(answer.text)
        fields = {field.name: field for field in self.form}
        for name, value in answer.values.items():
            if name not in fields:
                raise InputError(f"This question has no field {name!r}. It has: {', '.join(fields) or 'none'}.")
            if fields[name].kind == "choice" and value not in fields[name].choices:
                raise InputError(f"{name} takes one of {', '.join(fields[name].choices)}, not {value!r}.")

    def accepts(self, answer: Answer) -> bool:
        try:
            self.check(answer)
        except InputError:
            return False
        return True

    def filled(self, answer: Answer) -> dict[str, str]:
        return {field.name: field.value for field in self.form} | answer.values


def number_in(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = float("nan")
    if abs(number) < float("inf"):
        return number
    raise InputError(f"{text!r} is not a number. Write it with a decimal point and no unit, as in 12.5.")


class Moderator(Protocol):
    async def ask(self, question: Question) -> Answer:
        """Wait for an answer that passes `question.check`. It is cancelled if the question lapses."""
