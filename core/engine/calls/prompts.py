"""Builds a prompt from a role's template and the sections that the role declares, and from nothing else."""

import hashlib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any

from disputatio.core.base import places
from disputatio.core.base.stored import Stored
from disputatio.core.engine.calls.replies import Reply
from disputatio.core.engine.roles import Role
from disputatio.core.errors import InputError
from disputatio.core.parties import prices
from disputatio.core.parties.prices import estimate_tokens
from disputatio.core.parties.protocol import PartySpec
from disputatio.core.parties.table import provider_of

if TYPE_CHECKING:
    from jinja2 import Environment

DIVIDER = "<!-- sections -->"  # in a template: the standing rules above, this call's task below
NOTES = "notes_from_the_moderator"


class UndeclaredSection(Exception):
    """A bug of ours: a role was about to see what it may not."""


class Prompt(Stored):
    system: str
    stable: str
    text: str
    sections: dict[str, int]  # estimated tokens of each

    @property
    def tokens(self) -> int:
        return sum(estimate_tokens(part) for part in (self.system, self.stable, self.text))


def prompts_dir() -> Path:
    return places.config_dir() / "prompts"


@cache
def _environment(own: Path | None) -> "Environment":
    import jinja2

    ours = jinja2.FileSystemLoader([*filter(None, [own]), str(files("disputatio.prompts"))], encoding="utf-8-sig")
    loader = jinja2.ChoiceLoader([ours, jinja2.FunctionLoader(_of_a_package)])
    return jinja2.Environment(
        loader=loader, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True, autoescape=False
    )


def _templates(own: Path) -> "Environment":
    return _environment(own if own.is_dir() else None)


def _of_a_package(name: str) -> str | None:
    """`some.package:name.md` is among that package's resources."""
    package, colon, resource = name.partition(":")
    try:
        return files(package).joinpath(resource).read_text("utf-8-sig") if colon else None
    except (ImportError, OSError):
        return None


def _render(name: str, values: Mapping[str, Any]) -> str:
    from jinja2 import TemplateError

    own = prompts_dir()
    try:
        return _templates(own).get_template(name).render(values)
    except (TemplateError, UnicodeError) as error:
        if own.is_dir() and any(own.rglob("*.md")):
            raise InputError(f"The prompt {name} cannot be used: {error}. Mend or remove it in {own}.") from None
        raise


def load_template(method: str, role: Role[Reply]) -> None:
    """Compile it ahead of its use. A fault in it is left for that use to report."""
    from jinja2 import TemplateError

    try:
        _templates(prompts_dir()).get_template(_template_name(method, role))
    except (TemplateError, UnicodeError):
        return


def _template_name(method: str, role: Role[Reply]) -> str:
    return f"{role.template or f'{method}/{role.name}'}.md"


def fenced(name: str, text: str) -> str:
    """The tag holds a hash of the text: the text cannot know it, and it is the same in every call."""
    tag = f"{name}-{hashlib.sha256(text.encode('utf-8', 'replace')).hexdigest()[:12]}"
    return f"<{tag}>\n{text.removesuffix(chr(10))}\n</{tag}>\n\n"


def build_prompt(
    method: str,
    role: Role[Reply],
    sections: Mapping[str, str],
    facts: Mapping[str, Any],
    *,
    notes: str = "",
    language: str | None = None,
) -> Prompt:
    """`facts` are the template's own values: numbers, switches and ids, never outside text."""
    if undeclared := sections.keys() - set(role.sees):
        raise UndeclaredSection(f"{method}/{role.name} may not see {', '.join(sorted(undeclared))}")
    shown = {name: text for name in role.sees if (text := sections.get(name))} | ({NOTES: notes} if notes else {})
    values = {**facts, "sections": tuple(shown), "language": language}
    rules, _, task = _render(_template_name(method, role), values).partition(DIVIDER)
    stable = role.sees[: role.stable]
    return Prompt(
        system=f"{rules.strip()}\n\n{_render('ground_rules.md', values).strip()}",
        stable="".join(fenced(name, text) for name, text in shown.items() if name in stable),
        text="".join(fenced(name, text) for name, text in shown.items() if name not in stable)
        + (task.strip() or "Give your reply."),
        sections={name: estimate_tokens(text) for name, text in shown.items()},
    )


def correction(problem: str) -> str:
    return _render("correction.md", {"problem": problem})


def too_large(parts: Mapping[str, int], limit: int, party: PartySpec) -> str | None:
    """Why a prompt of these parts cannot be sent, if it cannot."""
    total = sum(parts.values())
    surely_fits = total <= provider_of(party).smallest_window and party.window is None
    window = None if surely_fits else prices.window(party)  # the table of models is slow to load
    if total <= min(limit, window or limit):
        return None
    largest = max(parts, key=parts.__getitem__)
    bound = f"the model's window of {window:,}" if window and window < limit else f"the role's limit of {limit:,}"
    return (
        f"the prompt is about {total:,} tokens, over {bound}. "
        f"Its largest part is `{largest}` (about {parts[largest]:,}). Nothing was cut; give it less."
    )
