"""The command that judges a protocol before any data exist."""

import os
from typing import Annotated

from typer import Option, Typer

from trialrig.launcher.commands.analysing import Seed
from trialrig.launcher.commands.shared import OutOption, ProtocolArgument, say

app = Typer()


@app.command()
def design(
    protocol: ProtocolArgument,
    out: OutOption,
    effect: Annotated[
        list[str] | None,
        Option(
            metavar="PARAMETER=D",
            help="A difference between two groups, as Cohen's d. May be repeated. Default: 0.5 in each parameter.",
        ),
    ] = None,
    model: Annotated[
        str | None, Option(metavar="M", help="The model that plays and is refitted. Default: the task's.")
    ] = None,
    participants: Annotated[
        int,
        Option(metavar="N", help="People simulated for power, 50 or more. 0 leaves power out."),
    ] = 200,
    candidates: Annotated[
        int, Option(metavar="N", help="Seeds to try, 14 or more. 0 leaves the search out.")
    ] = 40,
    keep_jitter: Annotated[bool, Option("--keep-jitter", help="Search for seeds only.")] = False,
    seed: Seed = 0,
) -> None:
    """Simulate a protocol: efficiency and collinearity of its fMRI design, a better schedule, and power."""
    from trialrig.launcher import designing

    report = designing.design(
        *(protocol, out, effect or ()),
        model=model,
        participants=participants,
        candidates=candidates,
        keep_jitter=keep_jitter,
        seed=seed,
        progress=say,
        processes=os.process_cpu_count() or 1,
    )
    print(report)
