"""What `--help` shows beyond a command's own words: its options in groups, and an example."""

import click

from disputatio.core.base.options import GROUPS

EXAMPLES = {
    "init": 'init --check "pytest -q"',
    "review": "review --base develop",
    "show": "show last",
    "open": "open last",
    "apply": "apply last O1 O3 --with-proofs",
    "dismiss": 'dismiss last O3 --why "Negative counts are rejected upstream."',
    "reopen": "reopen last O3",
    "object": 'object last "An empty list divides by zero." --at src/stats.py:14',
    "post": "post last --pr 42 --dry-run",
    "debate": 'debate plan.md --charge "Attack the rollback."',
    "discuss": 'discuss "Should we split the billing service?"',
    "advocate": 'advocate --topic "Use a monorepo"',
    "lift": 'lift "Should we build our billing system, or buy one?"',
    "loop": 'loop "Longer bills are shallower" --corpus penguins.csv',
    "infer": 'infer "Checkout fails since Monday" --corpus checkout.log',
    "runs": "runs --search rollback",
    "resume": "resume last",
    "fork": 'fork last --at lead-r2 --note "Cost is out of scope."',
    "ask": 'ask last "Why is O2 critical?"',
    "compare": "compare k3f9 last",
    "export": "export last --out review.html",
    "verify": "verify last --base origin/main",
    "retest": "retest last --corpus june.csv",
    "rm": "rm last",
    "adopt": "adopt ../old-name",
    "profile": "profile penguins.csv",
    "claims": "claims list --active",
    "eval": "eval run plans --dry-run",
    "doctor": "doctor --offline",
    "install": "install claude",
    "pre-push": 'pre-push "$@"',
    "mcp": "mcp --tools review --allow-run",
    "completion": "completion zsh",
}


def example(context: click.Context) -> str:
    words = EXAMPLES.get(context.command_path.partition(" ")[2])
    return f"disputatio {words}" if words else ""


class GroupedOption(click.Option):
    group = ""


def grouped(context: click.Context) -> dict[str, list[tuple[str, str]]]:
    """A command's options with their help, under each heading. Those of no group come first."""
    groups: dict[str, list[tuple[str, str]]] = {title: [] for title in ("", *GROUPS)}
    for option in context.command.get_params(context):
        if isinstance(option, click.Option) and (record := option.get_help_record(context)):
            groups.setdefault(option.group if isinstance(option, GroupedOption) else "", []).append(record)
    return {title: records for title, records in groups.items() if records}


def show_help(context: click.Context, _: click.Parameter, is_asked: bool) -> None:
    """The callback of `--help`, for every command."""
    if not is_asked or context.resilient_parsing:
        return
    formatter, command, groups = context.make_formatter(), context.command, grouped(context)
    command.format_usage(context, formatter)
    command.format_help_text(context, formatter)
    if shown := example(context):
        with formatter.section("Example"):
            formatter.write(f"  {shown}\n")
    for title, records in groups.items():
        with formatter.section(title or ("Common options" if len(groups) > 1 else "Options")):
            formatter.write_dl(records, col_max=24)
    if isinstance(command, click.Group):
        command.format_commands(context, formatter)
    click.echo(formatter.getvalue().rstrip("\n"))
    context.exit()


def with_help(command: click.Command) -> click.Command:
    if not any(parameter.callback is show_help for parameter in command.params):
        click.help_option("-h", "--help", callback=show_help)(command)
    for inner in command.commands.values() if isinstance(command, click.Group) else ():
        with_help(inner)
    return command
