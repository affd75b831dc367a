"""Commands that fit models and write reports."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

from trialrig.config.errors import InputError
from trialrig.launcher.commands.shared import OutOption, say

app = Typer()

_DEMO_PARTICIPANTS = 30


@app.command()
def demo(folder: Annotated[Path, Argument(metavar="DIR", help="A new folder for the study.")]) -> None:
    """Simulate a small study, fit it and write the report. Needs no display."""
    from trialrig.analysis import pipeline
    from trialrig.experiments.study.folder import Study
    from trialrig.launcher.simulating import simulate

    ways = {header["way"] for header in Study(folder).headers()}
    if ways - {"simulation"}:
        raise InputError(f"{folder} holds a study with recorded sessions. Give the demo a new folder.")
    if not ways:
        simulate("reversal", folder, _DEMO_PARTICIPANTS, seed=1, progress=say)
    print(pipeline.analyse(folder, say))


@app.command()
def analyse(study: Annotated[Path, Argument(metavar="DIR", help="The study folder.")]) -> None:
    """Do all that the study's protocol calls for, and write derivatives/trialrig/report.html."""
    from trialrig.analysis import pipeline
    from trialrig.experiments.study.spool import deliver_all

    for undelivered in deliver_all():
        say(str(undelivered))
    print(pipeline.analyse(study, say))


@app.command()
def fit(
    path: Annotated[Path, Argument(metavar="PATH", help="A study, a folder of logs or one table.")],
    model: Annotated[list[str], Option(metavar="M", help="A model or a whole family. May be repeated.")],
    out: OutOption,
    column: Annotated[
        list[str] | None, Option(metavar="ROLE=NAME", help="The heading of a role's column.")
    ] = None,
    method: Annotated[
        Literal["map", "ml"], Option(help="Maximum a posteriori or maximum likelihood.")
    ] = "map",
    setting: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="A family's option, or a value to fix a parameter at."),
    ] = None,
) -> None:
    """Fit models to logs, and write fits.tsv and report.html."""
    from trialrig.analysis import pipeline

    settings = {name.partition(".")[0]: _pairs("--set", setting) for name in model}
    print(pipeline.fit(path, model, out, _pairs("--column", column), method, settings, say))


def _pairs(flag: str, given: list[str] | None) -> dict[str, str]:
    pairs = {}
    for text in given or ():
        key, _, value = text.partition("=")
        if not key or not value:
            raise InputError(f"{flag} takes two names with = between them, not '{text}'.")
        pairs[key.strip()] = value.strip()
    return pairs
