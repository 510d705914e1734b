"""One command for each method, made from its declaration."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import click

from disputatio.cli import display, output
from disputatio.cli.parameters import argument_of, flag_of, front_options
from disputatio.core.engine.method_spec import MethodSpec
from disputatio.core.errors import Exit

if TYPE_CHECKING:
    from disputatio.core.engine.flow import RunRequest


def method_command(spec: MethodSpec) -> click.Command:
    def invoke(*, dry_run: bool, headless: bool, as_json: bool, events: bool, **values: Any) -> int:
        piped = spec.argument.kind == "path" and "-" in (values[spec.argument.name] or ())
        text = {"text": display.read_stdin(values["encoding"])} if piped else {}

        def order(extra: Mapping[str, Any]) -> "RunRequest":
            from disputatio.core.runs.requests import request_of

            return request_of(spec.name, {**values, **extra, **text})

        if dry_run:
            return show_dry_run(order({}), as_json=as_json)
        return display.play(display.starter(order), spec, headless=headless, as_json=as_json, events=events)

    flags = [flag_of(option) for option in spec.options[1:]]
    dry = click.Option(["--dry-run"], is_flag=True, help="Call no model. Show the likely cost, and what would be sent.")
    return click.Command(
        spec.name,
        callback=invoke,
        params=[argument_of(spec.argument), *flags, dry, *front_options()],
        help=f"{spec.summary} {spec.fits} Unless you set --max-rounds, it takes at most {spec.rounds} rounds."
        f"\n\n{spec.argument.metavar}: {spec.argument.help}",
    )


def show_dry_run(order: "RunRequest", *, as_json: bool) -> int:
    from disputatio.core.report.markdown import sections_markdown
    from disputatio.core.runs.dry_run import dry_run, dry_run_sections
    from disputatio.core.runs.prepare import prepare

    facts = dry_run(prepare(order))
    if as_json:
        output.result_json(facts)
    else:
        output.result(sections_markdown(dry_run_sections(facts)))
    return Exit.SETTLED
