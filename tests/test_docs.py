"""The manual is true of the product."""

import re
import shlex
from pathlib import Path

import click
import pytest

from disputatio.cli.main import disputatio as root_command
from disputatio.cli.reference import reference
from tests.support import debates
from tests.support.product import events_of

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def test_the_command_reference_is_current():
    assert (ROOT / "docs/commands.md").read_text() == reference(), "run `make docs`"


def shown_commands(page):
    for block in re.findall(r"```(?:sh|console|yaml)\n(.*?)```", page.read_text(), re.S):
        for line in re.findall(r"(?:^ *|\$ |\| |run: )disputatio +(.*)", block.replace("\\\n", " "), re.M):
            yield shlex.split(re.split(r" (?:\||>>?|&&) ", line)[0], comments=True)


@each_page
def test_every_command_that_a_page_shows_is_understood(page):
    for words in shown_commands(page):
        command = root_command
        while isinstance(command, click.Group) and words and not words[0].startswith("-"):
            command = command.get_command(click.Context(command), words.pop(0))
            assert command
        command.make_context("disputatio", words)


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_every_key_of_the_result_and_every_event_is_documented(server, cli, project):
    result = cli(*debates.arrange(server, project), "--json").json
    names = {*result, *result["ledger"][0], *result["details"], *(event["type"] for event in events_of(result))}
    text = (ROOT / "docs/automation.md").read_text() + (ROOT / "docs/debate.md").read_text()
    assert [name for name in names if f"`{name}`" not in text] == []
