import shlex

import click
import pytest

from disputatio.cli.main import disputatio
from tests.support import debates
from tests.support.repositories import commit, start

NAMES = disputatio.list_commands(click.Context(disputatio))


@pytest.mark.parametrize("name", NAMES)
def test_each_command_has_an_example_that_it_understands(cli, name):
    done = cli(name, "--help")
    _, own, *words = shlex.split(done.out.partition("Example:\n")[2].partition("\n")[0])
    command = disputatio.get_command(click.Context(disputatio), own)
    if isinstance(command, click.Group):
        command = command.commands[words.pop(0)]
    command.make_context(name, words)
    assert (done.code, own, done.out.count("--help")) == (0, name, 1)


def test_the_daily_commands_and_the_common_options_come_first(cli):
    listed = cli("--help").out
    assert listed.index("  review ") < listed.index("  dismiss ") < listed.index("  debate ") < listed.index("  runs ")
    for name in ("review", "debate", "resume"):
        common = cli(name, "-h").out.partition("Common options:\n")[2].partition("\n\n")[0]
        assert ("--a PARTY" in common, "--timeout" in common, common.count("\n  -") < 12) == (True, False, True)


@pytest.mark.parametrize(
    ("typed", "cure"),
    [
        ('advocate "Use a monorepo"', "disputatio advocate --topic 'Use a monorepo'"),
        ("debate Use a monorepo", "disputatio debate --topic 'Use a monorepo'"),
        ("debate main...HEAD", "disputatio debate --diff main...HEAD"),
        ("review 42", "disputatio review --pr 42"),
        ("review main", "disputatio review --base main"),
        ("review main..HEAD", "disputatio review --diff main..HEAD"),
        ("reveiw", "'review'"),
        ("plan.md", "disputatio debate plan.md"),
        ("show", "disputatio show last"),
        ("discuss Should we", 'disputatio discuss "Should'),
        ('debate "my plan.md"', "current folder.\n"),
    ],
)
def test_an_error_names_the_likely_cure(cli, server, write, typed, cure):
    start()
    write({"plan.md": "A plan.\n"})
    commit()
    done = cli(*shlex.split(typed))
    assert (done.code, cure in done.err) == (2, True), done.err


def test_a_dry_run_leads_with_the_likely_cost(cli, server, project):
    assert "Likely cost: " in cli(*debates.arrange(server, project), "--dry-run").out.partition("\n")[0]
