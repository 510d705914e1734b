"""Makes docs/commands.md from the commands themselves."""

from collections.abc import Iterator

import click

from disputatio.cli.main import disputatio
from disputatio.core.engine.blocks import Table
from disputatio.core.methods.table import METHODS
from disputatio.core.report.markdown import block_markdown

Options = list[tuple[str, str]]


def _commands(context: click.Context) -> Iterator[click.Context]:
    group = context.command
    for name in group.list_commands(context) if isinstance(group, click.Group) else ():
        assert isinstance(group, click.Group)
        command = group.get_command(context, name)
        assert command
        yield (inner := click.Context(command, context, name))
        yield from _commands(inner)


def _options(context: click.Context) -> Options:
    options = (parameter for parameter in context.command.params if isinstance(parameter, click.Option))
    return [record for option in options if (record := option.get_help_record(context))]


def _table(options: Options) -> list[str]:
    rows = tuple((f"`{flag}`", meaning) for flag, meaning in options)
    return [block_markdown(Table(columns=("Option", "Meaning"), rows=rows))] if rows else []


def reference() -> str:
    contexts = list(_commands(click.Context(disputatio, info_name="disputatio")))
    of_methods = [_options(context) for context in contexts[: len(METHODS)]]
    common = [option for option in of_methods[0] if all(option in others for others in of_methods)]
    parts = ["# Commands", "`make docs` writes this page from the commands' own help."]
    parts += ["## Common options", "Every method takes these.", *_table(common)]
    for context in contexts:
        options, command = _options(context), context.command
        shared = [option for option in common if option in options]
        usage = " ".join([context.command_path, *command.collect_usage_pieces(context)])
        parts += [f"## {context.command_path.partition(' ')[2]}", f"`{usage}`"]
        parts += [" ".join(paragraph.split()) for paragraph in (command.help or "").split("\n\n") if paragraph.strip()]
        if len(shared) > len(common) / 2:
            missing = ", ".join(f"`{flag.split()[0]}`" for flag, _ in common if flag not in dict(options))
            parts.append(f"It takes the [common options](#common-options){' but for ' + missing if missing else ''}.")
            options = [option for option in options if option not in shared]
        parts += _table(options)
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    print(reference(), end="")
