"""The command that makes a template for a questionnaire's wording."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from trialrig.config.errors import InputError

app = Typer()


@app.command()
def wording(
    instrument: Annotated[str, Argument(metavar="INSTRUMENT", help="A shipped key's name, or a key file.")],
    out: Annotated[
        Path | None, Option("--out", metavar="FILE", help="Default: INSTRUMENT-wording.yaml.")
    ] = None,
) -> None:
    """Write a blank template, into which you type a questionnaire's licensed wording."""
    from trialrig.config.questionnaire import load_key, wording_template

    key = load_key(instrument)
    file = out or Path(f"{key.name}-wording.yaml")
    try:
        with file.open("x", encoding="utf-8") as stream:
            stream.write(wording_template(key))
    except OSError as failure:
        raise InputError(f"Cannot create {file}: {failure.strerror}.") from None
    print(file)
