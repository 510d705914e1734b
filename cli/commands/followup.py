"""`ask`."""

import click

from disputatio.cli import output
from disputatio.cli.parameters import JSON
from disputatio.core.base.plain import one_line


@click.command()
@click.argument("run")
@click.argument("question")
@click.option("--seat", metavar="a|b", help="Whom to ask. Default: b.")
@JSON
def ask(run: str, question: str, seat: str | None, as_json: bool) -> int:
    """Put one question to a party of a run, which sees the subject, the report and the earlier questions.

    The answer is kept with the run. It changes neither the outcome nor a record.
    """
    from disputatio.core import api

    asked = api.ask(run, question, seat=seat)
    if error := asked["error"]:
        output.tell(f"error: {one_line(error['party'])}: {one_line(error['message'])}")
    if as_json:
        output.result_json(asked)
    elif not error:
        output.result(asked["answer"])
    return int(asked["exit_code"])
