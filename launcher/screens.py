"""The rule that the operator must be able to see their console. The terminal and the window both keep it."""

import os
import sys

from trialrig.config.desktop import check_task_can_open
from trialrig.config.errors import InputError
from trialrig.experiments.plan import Plan
from trialrig.experiments.shocks.prerequisites import shocking_steps

_TASKS_THAT_ASK = ("script", "payment", "questionnaire")


def check_console_stays_in_view(plan: Plan, screens: int | None) -> None:
    """Behind the participant's screen, a question would look like a hang, and STOP could not be seen.

    `screens` is None where the console is not on this computer's screens.
    """
    protocol, rig = plan.protocol, plan.rig
    covered = screens == 1 and rig.display.monitor == 1 and rig.display.window_px is None
    asks = any(step.task.settings.task in _TASKS_THAT_ASK for step in plan.steps.values())
    if (
        plan.way == "live"
        and covered
        and (asks or protocol.scanner or rig.markers or shocking_steps(protocol))
    ):
        raise InputError(
            "This session needs you at the console, which the task would cover on the only screen. Extend the "
            "desktop onto a second screen and choose it in the rig, or set display.window_px in the rig's file."
        )


def screens_at_terminal() -> int | None:
    """None if a program gives the answers, or somebody at another computer, or if there is no display."""
    if not sys.stdin.isatty() or "SSH_TTY" in os.environ:
        return None
    try:
        check_task_can_open()
    except InputError:
        # The session says so itself, after any slip in its files.
        return None
    import pyglet.canvas

    return len(pyglet.canvas.get_display().get_screens())
