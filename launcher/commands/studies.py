"""Commands that show and tend a study's participants."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from trialrig.config.errors import InputError
from trialrig.launcher.commands.shared import ProtocolArgument, SessionOption, StudyOption, say
from trialrig.launcher.wording import aligned

app = Typer()


@app.command()
def status(study: Annotated[Path, Argument(metavar="DIR", help="The study folder.")]) -> None:
    """Show every participant and how far each has come."""
    from trialrig.experiments.study.folder import Study
    from trialrig.experiments.study.overview import HEADINGS, overview

    _print_table([HEADINGS, *(standing.cells() for standing in overview(Study(study)))])


@app.command()
def outline(protocol: ProtocolArgument) -> None:
    """Show a protocol's runs, with the duration and the number of volumes of each."""
    from trialrig.launcher.outline import outline_protocol
    from trialrig.launcher.wording import OUTLINE_HEADINGS

    found = outline_protocol(protocol)
    _print_table([OUTLINE_HEADINGS, *(run.cells() for run in found.runs)])
    say(found.summary)


@app.command()
def enrol(
    study: StudyOption,
    participant: Annotated[
        str | None, Option(metavar="ID", help="A code, never a name. Default: the next free id.")
    ] = None,
    setting: Annotated[
        list[str] | None,
        Option("--set", metavar="COLUMN=VALUE", help="age, sex, handedness or your own. May be repeated."),
    ] = None,
) -> None:
    """Enter a participant into participants.tsv, and print their id."""
    from trialrig.experiments.study import participants
    from trialrig.experiments.study.booking import computer_token
    from trialrig.experiments.study.folder import Study
    from trialrig.experiments.study.spool import Spool

    values = {}
    for text in setting or ():
        column, equals, values[column] = text.partition("=")
        if not equals:
            raise InputError(f"--set takes a column and its value with = between them, not '{text}'.")
    folder = Study(study)
    Spool(folder).prepare()
    print(participants.enrol(folder, participant, values, computer_token()))


@app.command("correct-id")
def correct(
    wrong: Annotated[str, Argument(metavar="WRONG", help="The id under which the session was recorded.")],
    right: Annotated[str, Argument(metavar="RIGHT", help="The id that it should have.")],
    study: Annotated[Path, Option(metavar="DIR", help="The study folder.")],
    session: SessionOption = "1",
    to_session: Annotated[
        str | None, Option(metavar="S", help="The session's right label, if that was wrong too.")
    ] = None,
) -> None:
    """Move a session to another id. The step is logged, and the journal's bytes stay as they are."""
    from trialrig.experiments.plan import SessionId
    from trialrig.experiments.study.corrections import correct_id
    from trialrig.experiments.study.folder import Study

    was, now = SessionId.checked(wrong, session), SessionId.checked(right, to_session or session)
    correct_id(Study(study), was, now)
    say(f"{was} is now {now}. Analyse the study again to bring its results up to date.")


def _print_table(rows: Sequence[Sequence[str]]) -> None:
    """With tabs when piped."""
    print(aligned(rows) if sys.stdout.isatty() else "\n".join("\t".join(row) for row in rows))
