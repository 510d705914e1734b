"""`mcp`."""

import os
from pathlib import Path
from typing import get_args

import click

from disputatio.core.base.options import Grant


@click.command()
@click.option(
    "--tools",
    type=click.Choice(["all", "review"]),
    default="all",
    help="`review` serves only the few tools for reviewing code.",
)
@click.option("--allow-write", is_flag=True, help="Let the agent write to your files: `write`, `out`, `apply`.")
@click.option("--allow-run", is_flag=True, help="Let reviews run commands in the sandbox: `prove`, `check`.")
@click.option("--allow-secrets", is_flag=True, help="Let runs send secrets unmasked: `send_secrets`.")
@click.option("--allow-dismiss", is_flag=True, help="Let the agent close findings for good: `dismiss`.")
@click.option("--allow-post", is_flag=True, help="Let the agent post reviews on GitHub as you: `post`.")
@click.option(
    "--project",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The folder to work in. Default: the current one.",
)
def mcp(tools: str, project: Path | None, **allowed: bool) -> int:
    """Serve the commands to a coding agent, as MCP tools over standard input and output."""
    from disputatio.cli.mcp.server import serve

    if project:
        os.chdir(project)
    granted = frozenset(grant for grant in get_args(Grant) if allowed.get(f"allow_{grant}"))
    return serve(granted, only_daily=tools == "review")
