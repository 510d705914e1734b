"""Makes docs/commands.md from the commands themselves. An option that several of them share is explained once."""

from collections import Counter
from collections.abc import Iterator, Sequence

import click

from disputatio.cli.help import example, grouped
from disputatio.cli.main import disputatio
from disputatio.core.report.markdown import inert

Record = tuple[str, str]  # an option's flag with its value, and its help
_HELP = "-h, --help"


def _commands(context: click.Context) -> Iterator[click.Context]:
    group = context.command
    for name in group.list_commands(context) if isinstance(group, click.Group) else ():
        assert isinstance(group, click.Group)
        command = group.get_command(context, name)
        assert command
        yield (inner := click.Context(command, context, name))
        yield from _commands(inner)


def _flags(records: Sequence[Record]) -> str:
    return ", ".join(f"`{flag.split()[0]}`" for flag, _ in records)


def _listed(records: Sequence[Record]) -> list[str]:
    return ["\n".join(f"- `{flag}`: {inert(meaning)}" for flag, meaning in records)] if records else []


def reference() -> str:
    contexts = list(_commands(click.Context(disputatio, info_name="disputatio")))
    options = {
        context.command_path.partition(" ")[2]: [r for rs in grouped(context).values() for r in rs if r[0] != _HELP]
        for context in contexts
    }
    uses = Counter(record for own in options.values() for record in own)
    of_a_run = [record for record in options["lift"] if record in options["discuss"]]
    for_data = [record for record in options["loop"] if record in options["infer"] and record not in of_a_run]
    sets = {"Options of a run": of_a_run, "Options for data": for_data}
    parts = ["# Commands", "`make docs` writes this page from `--help`. Shared options are explained at the end."]
    for context, (name, own) in zip(contexts, options.items(), strict=True):
        usage = " ".join([context.command_path, *context.command.collect_usage_pieces(context)])
        shown = f" Example: `{example(context)}`" if example(context) else ""
        parts += [
            f"## {name}",
            f"`{usage.replace(' [OPTIONS]', '')}`",
            " ".join((context.command.help or "").split()) + shown,
        ]
        takes = []
        for title, records in sets.items():
            if 2 * len(lacks := [record for record in records if record not in own]) < len(records):
                link = f"the [{title.lower()}](#{title.lower().replace(' ', '-')})"
                takes.append(f"{link} but for {_flags(lacks)}" if lacks else link)
                own = [record for record in own if record not in records]
        takes += filter(None, [_flags([record for record in own if uses[record] > 1])])
        parts += [f"It takes {'. It also takes '.join(takes)}."] if takes else []
        parts += _listed([record for record in own if uses[record] == 1])
    sets["Other shared options"] = [record for record in uses if uses[record] > 1 and record not in of_a_run + for_data]
    parts += [part for title, records in sets.items() for part in (f"## {title}", *_listed(records))]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    print(reference(), end="")
