"""Commands that record sessions."""

import os
from typing import Annotated

from typer import Option, Typer

from trialrig.config.errors import SessionError
from trialrig.launcher.commands.shared import (
    ParticipantOption,
    ProtocolArgument,
    SeedOption,
    SessionOption,
    StudyOption,
    say,
)

app = Typer()


@app.command()
def run(
    protocol: ProtocolArgument,
    study: StudyOption,
    participant: ParticipantOption,
    session: SessionOption = "1",
    rig: Annotated[
        str | None, Option(metavar="FILE", help="The room's rig file. Default: keyboard and mouse.")
    ] = None,
    seed: SeedOption = None,
    group: Annotated[
        str | None, Option(help="The participant's group. Default: the smallest so far.")
    ] = None,
    rehearse: Annotated[
        bool, Option("--rehearse", help="Use emulated devices, and stamp the data so.")
    ] = False,
    autopilot: Annotated[bool, Option("--autopilot", help="Let a model play the rehearsal.")] = False,
    resume: Annotated[bool, Option("--resume", help="Go on with an unfinished session.")] = False,
    pilot: Annotated[
        bool, Option("--pilot", help="Keep it out of the counterbalancing, the analysis and exports.")
    ] = False,
) -> None:
    """Run one participant's session."""
    from trialrig.launcher.screens import screens_at_terminal
    from trialrig.launcher.sessions import start_session
    from trialrig.launcher.terminal import Terminal

    running = start_session(
        protocol,
        study,
        participant,
        session,
        rig=rig,
        seed=seed,
        group=group,
        rehearse=rehearse,
        autopilot=autopilot,
        resume=resume,
        pilot=pilot,
        screens=screens_at_terminal(),
        notify=say,
    )
    outcome = Terminal(running).attend()
    problems = [str(undelivered) for undelivered in outcome.undelivered]
    if outcome.status != "finished":
        problems.insert(
            0,
            f"The session was {outcome.status}: {outcome.reason}. "
            "Its finished trials are saved; add --resume to go on.",
        )
    if problems:
        raise SessionError("\n".join(problems))
    say("The session is finished and filed.")
    print(outcome.journal)


@app.command()
def simulate(
    protocol: ProtocolArgument,
    study: StudyOption,
    participants: Annotated[int, Option(metavar="N", help="How many to add.")],
    model: Annotated[
        str | None, Option(metavar="M", help="The model that plays. Default: the task's own.")
    ] = None,
    seed: SeedOption = None,
    effect: Annotated[
        list[str] | None,
        Option(
            metavar="PARAMETER:GROUP=SIZE",
            help="Shift a model parameter by SIZE standard deviations in a group, or with `symptom` for GROUP, "
            "for each standard deviation of the questionnaires' distress. Repeatable.",
        ),
    ] = None,
) -> None:
    """Add simulated participants to a study. Needs no display."""
    from trialrig.launcher import simulating

    simulating.simulate(
        protocol,
        study,
        participants,
        model,
        seed,
        say,
        processes=os.process_cpu_count() or 1,
        effects=effect or (),
    )
    print(study.resolve())


@app.command()
def keyboards() -> None:
    """List this computer's keyboards by the names that a rig's box_keyboards takes."""
    from trialrig.config.desktop import check_task_can_open
    from trialrig.stimulus.keyboards import find_keyboards

    check_task_can_open()
    if names := dict.fromkeys(find_keyboards().values()):
        print("\n".join(names))
    else:
        say("This system merges all keyboards into one, so none can be named.")


@app.command()
def sync() -> None:
    """Copy sessions that are still on this computer into their studies."""
    from trialrig.experiments.study.spool import deliver_all

    if undelivered := deliver_all():
        raise SessionError("\n".join(map(str, undelivered)))
    say("Every session that has ended is in its study.")
