"""The `disputatio` command. Nothing slow is imported until a command needs it."""

import errno
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from itertools import takewhile
from typing import NoReturn

import click

from disputatio.cli import output
from disputatio.cli.collector import spare_the_modules
from disputatio.cli.help import example, with_help
from disputatio.core.errors import Exit, InputError
from disputatio.core.methods.table import METHODS, UNUSABLE

# Each command's module, and its line in `--help`, which is here so that `--help` loads none of them.
_COMMANDS = {
    "show": ("runs", "Print a run's report."),
    "open": ("open", "Go through a run's findings in the console."),
    "apply": ("apply", "Put a run's fixes into your files."),
    "dismiss": ("decisions", "Close findings, and have later reviews remember that."),
    "reopen": ("decisions", "Take back a dismissal."),
    "object": ("decisions", "Add a finding of your own, for the models to test."),
    "post": ("post", "Post a review on its GitHub pull request."),
    "runs": ("runs", "List or search this project's runs."),
    "resume": ("resume", "Go on from where a run stopped."),
    "fork": ("resume", "Start a new run from a step of an earlier one."),
    "ask": ("followup", "Ask one of a run's models a question about it."),
    "compare": ("runs", "Set two runs side by side."),
    "export": ("runs", "Write a run as a report, a comment, SARIF, a patch or SQL."),
    "verify": ("verify", "Check that the files are still those that a gate passed."),
    "retest": ("retest", "Take the measures of a run again on new data."),
    "rm": ("runs", "Delete runs."),
    "init": ("init", "Find the project's tests, and try them in the sandbox."),
    "doctor": ("doctor", "Check which models answer, and show where things live."),
    "install": ("install", "Add a skill for Claude Code or Codex, or a pre-push hook."),
    "mcp": ("mcp", "Serve the commands to a coding agent, as MCP tools."),
    "completion": ("completion", "Print a shell's completion script."),
    "adopt": ("runs", "Bring along the runs of a project that was moved."),
    "profile": ("profile", "Show how the tables in some files are read."),
    "claims": ("claims.commands", "Keep a register of claims, and of where they conflict."),
    "eval": ("eval", "Measure how often the models find a known flaw."),
    "pre-push": ("install", "Review the commits of a push. The hook runs this."),
}
# Each heading of the list, by the command that comes first under it.
_HEADINGS = {
    "review": "Review code, every day",
    "debate": "Argue over a document, a question or data",
    "runs": "Work with runs",
    "init": "Set up",
    "profile": "Other commands",
}
_ONLY_HELP = "disputatio.only_help"  # it then needs no recovery of files, whose imports are slow


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        daily = takewhile(lambda name: name != "runs", _COMMANDS)
        return list(dict.fromkeys(["review", *daily, *METHODS, *_COMMANDS]))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in _COMMANDS:
            module = import_module(f"disputatio.cli.commands.{_COMMANDS[cmd_name][0]}")
            return with_help(getattr(module, cmd_name.replace("-", "_")))
        if cmd_name in METHODS:
            from disputatio.cli.commands.methods import method_command

            return with_help(method_command(METHODS[cmd_name]))
        if cmd_name in UNUSABLE:
            raise InputError(f"The method {cmd_name} is installed, but {UNUSABLE[cmd_name]}.")
        return None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        ctx.meta[_ONLY_HELP] = args[-1] in ("-h", "--help")
        try:
            return super().resolve_command(ctx, args)
        except click.NoSuchCommand:
            if os.path.isfile(args[0]):  # noqa: PTH113 - pathlib is slow to import
                ctx.fail(f"Name a command before the file, as in: disputatio debate {args[0]}.")
            raise click.NoSuchCommand(args[0], possibilities=self.list_commands(ctx), ctx=ctx) from None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: list[tuple[str, list[tuple[str, str]]]] = []
        for name in self.list_commands(ctx):
            sections += [(_HEADINGS[name], [])] if name in _HEADINGS else []
            sections[-1][1].append((name.ljust(10), _COMMANDS[name][1] if name in _COMMANDS else METHODS[name].summary))
        for heading, rows in sections:
            with formatter.section(heading):
                formatter.write_dl(rows)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:  # click would exit 1, which means a finished run
            return Exit.INTERRUPTED


@click.group(cls=Commands, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="disputatio")
@click.pass_context
def disputatio(ctx: click.Context) -> int | None:
    """Chair a structured disagreement between language models. With no command, open the console.

    To start, type `disputatio review` on a branch, or `disputatio debate FILE`.
    """
    if ctx.meta.get(_ONLY_HELP):
        return None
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
        hint = ""
        if isinstance(error, click.UsageError) and error.ctx:
            hint = f" See `{error.ctx.command_path} --help`." + (
                f"\nExample: {shown}" if (shown := example(error.ctx)) else ""
            )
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
