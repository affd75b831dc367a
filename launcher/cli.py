"""The `trialrig` command. Exits with 0 on success, 2 on bad input and 1 on any other failure."""

import importlib
import pkgutil
import sys

from typer import Typer

from trialrig.config.errors import InputError, SessionError
from trialrig.launcher import commands
from trialrig.launcher.commands.shared import say

app = Typer(
    help="Run fMRI, MEG, EEG and shock experiments, and fit learning models to their logs.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for found in pkgutil.iter_modules(commands.__path__):
    if hasattr(module := importlib.import_module(f"{commands.__name__}.{found.name}"), "app"):
        app.add_typer(module.app)


def main() -> None:
    try:
        app(prog_name="trialrig")
    except InputError as failure:
        say(f"Error: {failure}")
        sys.exit(2)
    except (SessionError, OSError) as failure:
        say(str(failure))
        sys.exit(1)
