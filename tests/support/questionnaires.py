"""Made-up wording for a key, and a participant and operator who follow a script."""

import itertools
import re

from support.engine import Bench
from trialrig.config.questionnaire import load_key, wording_template
from trialrig.config.rig import Rig
from trialrig.experiments.plan import SessionId, make_plan
from trialrig.experiments.protocols import load_protocol


def filled_template(instrument):
    numbers = itertools.count(1)
    return re.sub('""', lambda _: f'"Secret text {next(numbers)}"', wording_template(load_key(instrument)))


def down_to(position):
    return ["down"] * (position + 1) + ["right"]


def play(protocol, presses=None, typed=(), rig=None, session="1", progress=None):
    """`presses(values)` answers an item's screen, or gives None to abort. `typed` are the operator's answers."""
    plan = make_plan(load_protocol(protocol), rig or Rig(), SessionId("01", session), "live", 1)
    typed = iter(typed)

    def react(bench, record):
        soon_ns = record["t_ns"] + 20e6
        if record["type"] == "question":
            bench.at(soon_ns, "answer", to=record["t_ns"], answer=next(typed))
        elif record["type"] == "onset" and record["screen"] in ("instructions", "prompt"):
            bench.press(soon_ns, "right")
        elif record["type"] == "onset" and record["screen"] == "item":
            responses = presses(record["values"])
            if responses is None:
                bench.at(soon_ns, "command", command="abort")
            for count, response in enumerate(responses or ()):
                bench.press(soon_ns + count * 5e6, response)

    bench = Bench(react=react)
    return bench, bench.play(plan, autopilot=False, progress=progress)
