"""`mcp`."""

import os
from pathlib import Path

import click

from disputatio.core.base.options import Grant


@click.command()
@click.option("--allow-write", is_flag=True, help="Let runs write among your files: `write`, `out`, `apply`.")
@click.option("--allow-run", is_flag=True, help="Let runs execute commands in the sandbox: `prove` and `check`.")
@click.option("--allow-secrets", is_flag=True, help="Let runs send secrets unmasked: `send_secrets`.")
@click.option("--allow-dismiss", is_flag=True, help="Let the agent close findings for good: `dismiss`.")
@click.option(
    "--project",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The folder to work in. Default: the current one.",
)
def mcp(allow_write: bool, allow_run: bool, allow_secrets: bool, allow_dismiss: bool, project: Path | None) -> int:
    """Serve the methods and the register to coding agents, as MCP tools over stdio."""
    from disputatio.cli.mcp.server import serve

    if project:
        os.chdir(project)
    allowed: dict[Grant, bool] = {
        "write": allow_write,
        "run": allow_run,
        "secrets": allow_secrets,
        "dismiss": allow_dismiss,
    }
    return serve(frozenset(grant for grant, given in allowed.items() if given))
