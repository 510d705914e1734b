"""A role's prompt, for a person to read: the task first, and a heading in place of each pair of tags."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from disputatio.tui.text.passages import Passage, gap, heading, paragraphs

_SECTION = re.compile(r"^<((\w+)-[0-9a-f]{12})>\n(.*?)\n</\1>$", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class Brief:
    rules: str
    sections: tuple[tuple[str, str], ...]
    task: str

    @classmethod
    def of(cls, prompt: str) -> "Brief":
        rules, *parts = _SECTION.split(prompt)
        names, texts, between = parts[1::4], parts[2::4], parts[3::4]
        sections = tuple((name, _SECTION.sub(r"\3", text)) for name, text in zip(names, texts, strict=True))
        return cls(rules.strip(), sections, "\n".join(filter(None, map(str.strip, between))))

    @property
    def summary(self) -> str:
        return " ".join(filter(None, (self.rules.partition("\n")[0], self.task.partition("\n\n")[0])))

    def about(self, id: str) -> str:
        """The lines that begin with this id. The form quotes these, and so shows nothing that the role may not see."""
        entry = re.compile(rf"^{re.escape(id)}\b.*(?:\n[ \t]+\S.*)*", re.MULTILINE)
        found = [match for _, text in self.sections for match in entry.findall(text)]
        return str(found[-1]) if found else id

    def passages(self) -> Iterator[Passage]:
        named = [(name.replace("_", " ").capitalize(), text) for name, text in self.sections]
        parts = [(title, text) for title, text in (("Your task", self.task), *named, ("Your role", self.rules)) if text]
        for number, (title, text) in enumerate(parts):
            yield from (*([gap()] if number else []), heading(title), *paragraphs(text))
