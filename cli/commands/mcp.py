"""`mcp`."""

import os
from pathlib import Path

import click


@click.command()
@click.option("--allow-write", is_flag=True, help="Let runs write among your files: `write`, `out`, and conclusions.")
@click.option(
    "--project",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The folder to work in. Default: the current one.",
)
def mcp(allow_write: bool, project: Path | None) -> int:
    """Serve the methods and the register to coding agents, as MCP tools over stdio."""
    from disputatio.cli.mcp.server import serve

    if project:
        os.chdir(project)
    return serve(allow_write=allow_write)
