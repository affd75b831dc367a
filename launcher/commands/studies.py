"""Commands that show and tend a study's participants."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from trialrig.config.errors import InputError
from trialrig.launcher.commands.shared import (
    ProtocolArgument,
    SessionOption,
    StudyOption,
    file_waiting_sessions,
    say,
)
from trialrig.launcher.wording import aligned

app = Typer()

_Participant = Annotated[str, Argument(metavar="ID", help="The participant's id.")]
_ExistingStudy = Annotated[Path, Option("--study", metavar="DIR", help="The study folder.")]


@app.command()
def status(study: Annotated[Path, Argument(metavar="DIR", help="The study folder.")]) -> None:
    """Show every participant and how far each has come."""
    from trialrig.experiments.study.folder import Study
    from trialrig.experiments.study.overview import HEADINGS, overview

    file_waiting_sessions()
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
    study: _ExistingStudy,
    session: SessionOption = "1",
    to_session: Annotated[
        str | None, Option(metavar="S", help="The session's right label, if that was wrong too.")
    ] = None,
) -> None:
    """Move a session or a titration to another id. The step is logged, and the journal's bytes stay as they are."""
    from trialrig.experiments.plan import SessionId
    from trialrig.experiments.study.corrections import correct_id
    from trialrig.experiments.study.folder import Study

    was, now = SessionId.checked(wrong, session), SessionId.checked(right, to_session or session)
    correct_id(Study(study), was, now)
    say(f"{was} is now {now}. Analyse the study again to bring its results up to date.")


@app.command()
def pilot(
    participant: _Participant,
    study: _ExistingStudy,
    session: Annotated[str | None, Option(metavar="S", help="Default: all that they have had.")] = None,
    undo: Annotated[bool, Option("--undo", help="Make it a real session again.")] = False,
) -> None:
    """Mark recorded sessions as pilots. The step is logged."""
    from trialrig.experiments.study.folder import Study
    from trialrig.experiments.study.pilots import mark_pilot

    marked = ", ".join(map(str, mark_pilot(Study(study), participant, session, not undo)))
    say(f"Marked as {'real' if undo else 'pilot'}: {marked}. Analyse the study again.")


@app.command()
def erase(
    participant: _Participant,
    study: _ExistingStudy,
    yes: Annotated[bool, Option("--yes", help="Do not ask.")] = False,
) -> None:
    """Erase a participant who has withdrawn, from the data, the caches and the results. It asks first."""
    from trialrig.experiments.study.folder import Study
    from trialrig.launcher.erasing import plan_erasure

    plan = plan_erasure(folder := Study(study), participant)
    if not yes:
        say("\n".join([plan.question, *(f"  {path.relative_to(folder.root)}" for path in plan.paths)]))
        say("Type the id again to erase it:")
        if sys.stdin.readline().strip().removeprefix("sub-") != plan.participant:
            raise InputError("That was not the id, so nothing was erased.")
    say("\n".join([f"Participant {plan.participant} is erased.", *plan.carry_out()]))


@app.command()
def export(
    study: Annotated[Path, Argument(metavar="STUDY", help="The study folder.")],
    out: Annotated[Path, Option(metavar="DIR", help="A new or empty folder for the copy.")],
    keep: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="A column of your own in participants.tsv to share. May be repeated."),
    ] = None,
) -> None:
    """Write a BIDS copy for sharing, without dates, notes, free text, journals or pilots."""
    from trialrig.experiments.study.export import export_study

    file_waiting_sessions()
    print(*export_study(study, out, keep or (), say), out.resolve(), sep="\n")


def _print_table(rows: Sequence[Sequence[str]]) -> None:
    """With tabs when piped."""
    print(aligned(rows) if sys.stdout.isatty() else "\n".join("\t".join(row) for row in rows))
