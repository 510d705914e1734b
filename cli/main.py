"""The `disputatio` command. Nothing slow is imported until a command needs it."""

import errno
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

import click

from disputatio.cli import output
from disputatio.cli.collector import spare_the_modules
from disputatio.cli.commands.methods import method_command
from disputatio.core.errors import Exit, InputError
from disputatio.core.methods.table import METHODS, UNUSABLE

# Each command's module, and its line in `--help`, which is here so that `--help` loads none of them.
_COMMANDS = {
    "runs": ("runs", "List or search this project's runs."),
    "show": ("runs", "Print a run's report."),
    "open": ("open", "Open a run in the console, to go through its findings."),
    "resume": ("resume", "Go on from where a run stopped."),
    "fork": ("resume", "Start a new run from a step of an earlier one."),
    "ask": ("followup", "Put a question about a run to one of its parties."),
    "compare": ("runs", "Set two runs side by side."),
    "export": ("runs", "Write a run as a report, a review comment, SARIF, a patch or SQL."),
    "rm": ("runs", "Delete runs."),
    "adopt": ("runs", "Bring along the runs and the register of a project that was moved."),
    "dismiss": ("decisions", "Close findings, and have later reviews remember that."),
    "reopen": ("decisions", "Take back a dismissal."),
    "object": ("decisions", "Add a finding of your own, for the parties to test."),
    "apply": ("apply", "Put the edits of a run into the working tree."),
    "verify": ("verify", "Check a binding record against the files as they are now."),
    "retest": ("retest", "Take the measures of a run again on new data."),
    "profile": ("profile", "Show each table and column of a corpus."),
    "claims": ("claims.commands", "The register of claims and contradictions."),
    "eval": ("eval", "Measure what a verdict is worth, on pairs with a known flaw."),
    "doctor": ("doctor", "Check which parties answer, and show where things live."),
    "mcp": ("mcp", "Serve the methods to coding agents over stdio."),
    "completion": ("completion", "Print a shell's completion script."),
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*METHODS, *_COMMANDS]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in UNUSABLE and cmd_name not in (*METHODS, *_COMMANDS):
            raise InputError(f"The method {cmd_name} is installed, but {UNUSABLE[cmd_name]}.")
        if cmd_name in METHODS and cmd_name not in _COMMANDS:
            return method_command(METHODS[cmd_name])
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"disputatio.cli.commands.{_COMMANDS[cmd_name][0]}"), cmd_name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Methods"):
            formatter.write_dl([(name, spec.summary) for name, spec in METHODS.items()])
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in _COMMANDS.items()])

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:  # click would exit 1, which means a finished run
            return Exit.INTERRUPTED


@click.group(cls=Commands, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="disputatio")
@click.pass_context
def disputatio(ctx: click.Context) -> int | None:
    """Chair a structured disagreement between language models. With no command, open the console."""
    from disputatio.core.base.atomic import recover

    for note in recover():
        output.tell(f"warning: {note}")
    if ctx.invoked_subcommand:
        return None
    from disputatio.cli import display

    if not display.has_terminal():
        raise click.UsageError("The console needs a terminal. Name a command to run headless.")
    display.in_console(None)
    return Exit.SETTLED


def run(arguments: Sequence[str] | None = None) -> int:
    try:
        code = disputatio.main(arguments, "disputatio", standalone_mode=False)
    except click.ClickException as error:
        hint = f" See `{error.ctx.command_path} --help`." if isinstance(error, click.UsageError) and error.ctx else ""
        output.tell(f"error: {error.format_message()}{hint}")
        return Exit.USAGE
    except InputError as error:
        output.tell(f"error: {error}")
        return Exit.USAGE
    except (click.Abort, KeyboardInterrupt):
        return Exit.INTERRUPTED
    except Exception as error:
        if isinstance(error, OSError) and error.errno == errno.ENOSPC:  # such as click's own help, into a full disk
            output.tell(f"error: Cannot write {error.filename or 'to the standard output'}: {error.strerror}.")
            return Exit.USAGE
        from disputatio.core.runs.crash import log_crash

        output.tell(f"error: {log_crash(error)}")
        return Exit.BUG
    return code if isinstance(code, int) else Exit.SETTLED


def main() -> NoReturn:
    if sys.getfilesystemencoding() == "ascii":  # it would garble every argument and path with an accent
        os.execv(sys.executable, [sys.executable, "-X", "utf8", "-P", "-m", "disputatio.cli", *sys.argv[1:]])
    spare_the_modules()
    output.prepare_streams()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    code = run()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError, AttributeError):
            stream.flush()
    # Everything is on disk by now. A normal exit would tear down the SDKs and wait for a download's thread.
    os._exit(code)
