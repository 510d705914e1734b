"""All that a lift has gathered so far. Every call goes through it, so that no reply travels on with a name in it."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, TypeVar

from disputatio.core.base.stored import Stored
from disputatio.core.engine.blocks import Pairs
from disputatio.core.engine.calls.replies import Reply
from disputatio.core.engine.roles import Role
from disputatio.core.engine.run import Run
from disputatio.core.methods.lift.anonymity import Veil, names_of
from disputatio.core.methods.lift.problem import Problem

R = TypeVar("R", bound=Reply)

_veil = lru_cache(maxsize=2)(Veil)  # making one reads through all the files


class _Cast(Stored):
    """Who was seated when a reply came. It is a step, since seats may change."""

    speaker: str
    names: tuple[tuple[str, ...], ...]


class Dossier:
    def __init__(self, run: Run, problem: Problem) -> None:
        self.run = run
        self.problem = problem
        self.sections = problem.sections
        self.users_words = problem.question
        self.played_by: dict[str, str] = {}

    async def ask(
        self, role: Role[R], suffix: str = "", own: Mapping[str, str] | None = None, *, seat: str = "", **options: Any
    ) -> R:
        """The role gets the part of the dossier that it declares, and `own`, which is for this call alone."""
        seat = seat or (suffix if role.seat == "ab" else role.seat)
        name = f"{role.name}-{suffix}" if suffix else role.name
        sections = {title: text for title, text in self.sections.items() if title in role.sees} | dict(own or {})
        files = list(self.problem.material.files) if "files" in role.sees else []
        reply = await self.run.ask(role, sections, suffix=suffix, seat=seat, files=files, **options)
        cast = await self.run.step(f"{name}-cast", _Cast, lambda: self._cast(name, seat))
        self.played_by[name] = cast.speaker
        return _veil(cast.names, self.users_words, self.sections["files"]).reply(reply)

    def _cast(self, role: str, seat: str) -> _Cast:
        settings = self.run.settings
        parties = (*settings.seats.values(), *settings.roles.values())
        return _Cast(speaker=settings.party(role, seat).label, names=tuple(map(names_of, parties)))


def label_of(field: str) -> str:
    words = (word.upper() if word in ("x", "y") else word for word in field.split("_"))
    label = " ".join(words)
    return label[0].upper() + label[1:]


def as_section(reply: Reply) -> str:
    """A reply of texts and lists of text, for a prompt."""
    return "\n".join(
        f"{label_of(field)}:" + ("".join(f"\n- {item}" for item in value) if isinstance(value, list) else f" {value}")
        for field, value in reply
        if value
    )


def as_pairs(reply: Reply) -> Pairs:
    """The same, for people."""
    return pairs({label_of(field): _joined(value) if isinstance(value, list) else value for field, value in reply})


def _joined(items: list[str]) -> str:
    return " · ".join(items)


def pairs(items: Mapping[str, str]) -> Pairs:
    return Pairs(items=tuple((label, text) for label, text in items.items() if text))
