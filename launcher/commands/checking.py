"""The command that tries a room before a participant arrives."""

import contextlib
import sys
import threading
from collections.abc import Sequence
from typing import Annotated

from typer import Argument, Option, Typer

from trialrig.config.errors import InputError, SessionError
from trialrig.launcher.commands.shared import say

app = Typer()


@app.command("check-rig")
def check_rig(
    file: Annotated[
        str | None, Argument(metavar="FILE", help="A rig file or a shipped rig. With none, ports are listed.")
    ] = None,
    watch: Annotated[
        bool, Option("--watch", help="Only show what the serial boxes send, until Ctrl-C.")
    ] = False,
    rehearse: Annotated[
        bool, Option("--rehearse", help="Use emulated devices, and say so in the result.")
    ] = False,
) -> None:
    """Check a room's ports, markers, display and buttons."""
    from trialrig.config.rig import load_rig
    from trialrig.experiments.checking import check
    from trialrig.hardware import monitor, ports

    if file is None:
        if watch or rehearse:
            raise InputError("--watch and --rehearse need a rig FILE.")
        print("\n".join(map(str, ports.list_ports())) or "This computer has no serial ports.")
        return
    rig = load_rig(file)
    if watch:
        if not rig.inputs:
            raise InputError(
                f"The rig '{rig.name}' has no `inputs` to watch. Its keys show in the full check."
            )

        def show(record: dict[str, object]) -> None:
            if line := monitor.describe(record):
                print(line, flush=True)

        say(f"Watching {', '.join(rig.inputs)}. Ctrl-C ends.")
        with contextlib.suppress(KeyboardInterrupt):
            monitor.watch_inputs(rig, show, threading.Event(), rehearse)
        return
    result = check.check_rig(
        rig,
        rehearse=rehearse,
        on_item=lambda item: print(f"{item.status.upper():4}  {item.name}: {item.detail}", flush=True),
        on_note=lambda note: say(f"      {note}"),
        ask=_ask,
    )
    print(f"Saved in {result.file}")
    if not result.passed:
        failed = ", ".join(item.name for item in result.items if item.status == "fail")
        raise SessionError(f"The rig '{rig.name}' is not ready. Failed: {failed}.")


def _ask(text: str, answers: Sequence[str]) -> str | None:
    """An answer may be cut to its first letters. At the end of the input, nobody is there."""
    while True:
        say(text + (f" [{' / '.join(answers)}]" if answers else ""))
        if not (line := sys.stdin.readline()):
            return None
        if not answers:
            return line.strip()
        meant = [answer for answer in answers if answer.startswith(line.strip().lower())]
        if len(meant) == 1:
            return meant[0]
