"""The `trialrig` command. Exits with 0 on success, 2 on bad input and 1 on any other failure."""

import importlib
import io
import pkgutil
import sys
from typing import Annotated

from typer import Context, Exit, Option, Typer

from trialrig.config.errors import InputError, SessionError
from trialrig.launcher import commands
from trialrig.launcher.commands.overview import Overview
from trialrig.launcher.commands.shared import say

app = Typer(
    help="Run fMRI, MEG, EEG and shock experiments, and fit learning models to their logs. "
    "With no command, open the experimenter's window.",
    cls=Overview,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for found in pkgutil.iter_modules(commands.__path__):
    if hasattr(module := importlib.import_module(f"{commands.__name__}.{found.name}"), "app"):
        app.add_typer(module.app)


@app.callback(invoke_without_command=True)
def window(
    context: Context, version: Annotated[bool, Option("--version", help="Show the version and exit.")] = False
) -> None:
    if version:
        from importlib import metadata

        print(metadata.version("trialrig"))
        raise Exit
    if context.invoked_subcommand is not None:
        return
    from trialrig.config.desktop import check_console_can_open

    check_console_can_open()
    from trialrig.launcher.window.application import open_window

    open_window()


def main() -> None:
    # On Windows a pipe would otherwise take only the local code page.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=stream.errors)
    try:
        app(prog_name="trialrig")
    except InputError as failure:
        say(f"Error: {failure}")
        sys.exit(2)
    except (SessionError, OSError) as failure:
        say(str(failure))
        sys.exit(1)
