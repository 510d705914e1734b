"""Makes docs/commands.md from the commands themselves. An option that several of them share is explained once."""

from collections import Counter
from collections.abc import Iterator, Sequence

import click

from disputatio.cli.help import example, grouped
from disputatio.cli.main import disputatio
from disputatio.core.engine.blocks import Table
from disputatio.core.report.markdown import block_markdown

Record = tuple[str, str]  # an option's flag with its value, and its help


def _commands(context: click.Context) -> Iterator[click.Context]:
    group = context.command
    for name in group.list_commands(context) if isinstance(group, click.Group) else ():
        assert isinstance(group, click.Group)
        command = group.get_command(context, name)
        assert command
        yield (inner := click.Context(command, context, name))
        yield from _commands(inner)


def _table(records: Sequence[Record]) -> list[str]:
    rows = tuple((f"`{flag}`", meaning) for flag, meaning in records)
    return [block_markdown(Table(columns=("Option", "Meaning"), rows=rows))] if rows else []


def reference() -> str:
    contexts = list(_commands(click.Context(disputatio, info_name="disputatio")))
    options = [{r: group for group, rs in grouped(one).items() for r in rs if r[0] != "-h, --help"} for one in contexts]
    uses = Counter(record for own in options for record in own)
    shared = {record: group for own in options for record, group in own.items() if uses[record] > 1}
    of_a_run = [record for record in shared if all(record in own for own in options if len(own) > 20)]
    parts = [
        "# Commands",
        "`make docs` writes this page from `--help`. RUN is a run's id, either end of one, or `last`.",
    ]
    for context, own in zip(contexts, options, strict=True):
        command, has_all = context.command, set(of_a_run) <= own.keys()
        usage = " ".join([context.command_path, *command.collect_usage_pieces(context)]).replace(" [OPTIONS]", "")
        parts += [f"## {context.command_path.partition(' ')[2]}", f"`{usage}`"]
        parts += [" ".join(paragraph.split()) for paragraph in (command.help or "").split("\n\n") if paragraph.strip()]
        parts += [f"Example: `{example(context)}`"] if example(context) else []
        flags = [
            f"`{record[0].split()[0]}`" for record in own if record in shared and not (has_all and record in of_a_run)
        ]
        if named := ["[those of a run](#options-of-a-run)"] * has_all + flags:
            parts.append(f"Options: {', '.join(named)}.")
        parts += _table([record for record in own if record not in shared])
    parts += ["## Options of a run", *_table(of_a_run)]
    parts += ["## Other shared options", *_table([record for record in shared if record not in of_a_run])]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    print(reference(), end="")
