"""The wheel's owed shocks through the engine and the guard together, on the virtual clock."""

import pytest

from support.engine import Bench, _Link, plan_from
from trialrig.experiments.engine.autopilot import Autopilot
from trialrig.experiments.engine.session import Session
from trialrig.experiments.engine.stage import Stage
from trialrig.experiments.progress import Progress
from trialrig.experiments.shocks.simulated import GuardedLink

# Every trial earns half a shock, so an undisturbed block ends in two.
PROTOCOL = """
shocks: {warning_s: 0.2, between_shocks_s: 0.5, titration: {start_ma: 1, step_ma: 1}}
steps:
  titration: {task: titration}
  wheel: {task: wheel, shocks: true, blocks: 2, presentations: 1, max_correlation: 1, decline_risk: 1, choice_s: 0.1,
          gap_s: 0, at_rest_s: 0.1, spin_s: 0.1, outcome_s: 0.1, fixation_s: 0, shock_wait_s: 0.5, tally_s: 0.1,
          overall_ratings: false}
"""
IN_TITRATION = 4


def pulses_after(moment, *commands):
    """Pulses at the load, when the operator gives commands a second apart at the first record like `moment`."""
    left = list(commands)

    def react(bench, record):
        if moment.items() <= record.items():
            for number, command in enumerate(left):
                bench.at(bench.now_ns() + number * 1e9, "command", command=command)
            left.clear()

    plan, bench = plan_from(PROTOCOL), Bench(react=react)
    autopilot = Autopilot(plan.rig, plan.seed, {})
    link = GuardedLink(plan, _Link(bench), bench, autopilot)
    Session(plan, Progress(), Stage(bench, link, autopilot), {}).play()
    assert not left
    return len(link.load.pulses)


@pytest.mark.parametrize(
    ("moment", "commands", "owed_given"),
    [
        ({"type": "run_start"}, [], 4),
        # Two halves are cancelled, and the two that follow make one shock.
        ({"type": "trial_start", "step": "wheel", "row": 2}, ["stop_shocks"], 3),
        ({"type": "trial_start", "row": 4}, ["pause", "continue"], 2),
        ({"type": "trial_start", "row": 3}, ["redo"], 4),
        ({"event": "go_ahead"}, ["stop_shocks"], 2),
        ({"event": "delivered", "request": "1/wheel/4/1"}, ["redo"], 3),
        ({"event": "delivered", "request": "1/wheel/4/1"}, ["abort"], 1),
    ],
)
def test_what_is_cancelled_or_was_delivered_never_comes_again(moment, commands, owed_given):
    assert pulses_after(moment, *commands) == IN_TITRATION + owed_given


def test_a_titration_that_is_paused_starts_again_from_the_bottom():
    assert pulses_after({"event": "rated", "current_ma": 2}, "pause", "continue") == 2 + IN_TITRATION + 4
