"""`completion`."""

import click
from click.shell_completion import get_completion_class


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(ctx: click.Context, shell: str) -> None:
    """Print a shell's completion script. For bash, put `eval "$(disputatio completion bash)"` in ~/.bashrc."""
    script = get_completion_class(shell)
    assert script
    click.echo(script(ctx.find_root().command, {}, "disputatio", "_DISPUTATIO_COMPLETE").source())
