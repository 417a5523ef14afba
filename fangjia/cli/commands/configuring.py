"""The command that shows the settings."""

from typing import Annotated

import typer
from typer import Option

from fangjia.cli.terminal import say
from flows.settings import settings_path
from ingest.errors import InputError

commands = typer.Typer()


@commands.command()
def settings(
    write: Annotated[bool, Option("--write", help="Save it as fangjia.toml in the home.")] = False,
) -> None:
    """Print a commented settings file."""
    from fangjia.cli.settings_file import commented_settings

    path = settings_path()
    if not write:
        say(commented_settings())
    elif path.exists():
        raise InputError(f"{path} exists already, and was left as it is.")
    else:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(commented_settings(), "utf-8")
        say(f"Wrote {path}")
