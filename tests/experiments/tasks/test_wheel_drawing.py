import json
import math
import subprocess
import sys

import numpy as np
import pytest
from PIL import ImageColor

from support.engine import plan_from
from support.players import records, simulated
from trialrig.config.rig import Rig
from trialrig.experiments.tasks.wheel.drawing import WheelDrawing
from trialrig.experiments.tasks.wheel.settings import Colours

PRACTICE = "steps: {wheel: {task: wheel, shocks: false}}"

# Shows the outcomes that a simulated session logged, and reads the X server's pixels at the pointer's tip.
LOOK = """
import json, os, sys
import numpy as np
from support.display import Screen as XScreen
from support.engine import plan_from
from support.players import logs, records, simulated
from trialrig.config.rig import Display, Rig
from trialrig.experiments.engine.interfaces import Screen
from trialrig.experiments.tasks.wheel.drawing import WheelDrawing
from trialrig.stimulus.window import Window

text, seed, mirror, every = json.loads(sys.argv[1])
plan = plan_from(text, Rig(display=Display(mirror_horizontal=mirror), sound="none", pointer=False), seed)
session, step = simulated(plan), plan.steps["wheel"]
drawing = WheelDrawing(step.task.settings, step.rows)
window = Window(plan.rig, plan.protocol, [drawing], False)
outcomes = [onset["values"] for onset in records(session, "onset") if onset["screen"] == "outcome"]
seen = []
for index, (values, log) in enumerate(zip(outcomes, logs(session, "wheel").query("kind == 'spin'").itertuples())):
    if index % every and 2 < abs(log.angle) < 177:
        continue
    for _ in range(2):
        window.flip(Screen(drawing, "outcome", values), 0.0, True)
    pixels = np.asarray(XScreen(os.environ["DISPLAY"], None).grab()).astype(int)
    # Between the title and the hub, the pointer is all that is white on the wheel's card.
    left = 130 if (log.gamble_side == "left") != mirror else 630
    band = pixels[180:300, left : left + 264]
    ys, xs = np.nonzero(band.min(axis=2) > 150)
    tip = band[ys.max() + 8, round(xs.mean() - 0.01) : round(xs.mean() + 0.01) + 1]
    seen.append({"angle": log.angle, "red": log.red, "colour": values["colour"], "tip": tip.tolist()})
print(json.dumps({"mirrored": step.rows[0].mirrored, "seen": seen}))
window.close()
"""


def luminance(colour):
    rgb = np.array(ImageColor.getrgb(colour)) / 255
    return np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4) @ [0.2126, 0.7152, 0.0722]


def test_the_wheels_the_ground_and_the_background_are_equally_bright():
    colours = Colours()
    background = plan_from("extends: wheel").protocol.background
    levels = [*map(luminance, (colours.red, *colours.wheels, colours.panel, background))]
    levels.append(np.mean([luminance(grey) for grey in colours.ground]))
    assert np.ptp(levels) < 0.01 * np.mean(levels)


@pytest.mark.parametrize(("mirrored", "mirror", "every"), [(False, False, 1), (True, True, 8)])
def test_the_colour_under_the_pointer_is_the_outcome(display, monkeypatch, request, mirrored, mirror, every):
    seed = next(
        seed
        for seed in range(50)
        if plan_from(PRACTICE, seed=seed).steps["wheel"].rows[0].mirrored == mirrored
    )
    monkeypatch.setenv("PYTHONPATH", str(request.config.rootpath / "tests"))
    arguments = json.dumps([PRACTICE, seed, mirror, every])
    done = subprocess.run([sys.executable, "-c", LOOK, arguments], capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    seen, colours = json.loads(done.stdout.splitlines()[-1])["seen"], Colours()
    assert len(seen) >= 160 / every
    assert min(abs(one["angle"]) for one in seen) < 1.1 and max(one["angle"] for one in seen) == 178
    for one in seen:
        expected = ImageColor.getrgb(colours.red if one["red"] else colours.wheels[one["colour"]])
        assert all(math.dist(pixel, expected) < 12 for pixel in one["tip"]), one


def test_the_spin_runs_from_rest_to_its_outcome_without_a_jump():
    plan = plan_from(PRACTICE)
    step = plan.steps["wheel"]
    drawing = WheelDrawing(step.task.settings, step.rows)
    onsets = {onset["screen"]: onset["values"] for onset in records(simulated(plan), "onset")}

    def turn_deg(screen, **more):
        return max(place.turn_deg for place in getattr(drawing, screen)(**onsets[screen], **more))

    times_s = np.linspace(0, onsets["spin"]["spin_s"], 200)
    turns = [turn_deg("wheel"), *(turn_deg("spin", elapsed_s=t) for t in times_s), turn_deg("outcome")]
    steps = abs(np.diff(np.unwrap(turns, period=360)))
    assert steps[0] < 1e-6 and steps[-1] < 1e-6
    assert steps.sum() == pytest.approx(onsets["spin"]["travel_deg"])
    assert (np.diff(steps[1:]) < 1e-6).all()


@pytest.mark.parametrize("responses", [Rig().responses, {"left": ["1"], "right": ["2"]}])
def test_every_picture_of_a_session_is_built_beforehand(responses):
    plan = plan_from(PRACTICE, Rig(responses=responses))
    step = plan.steps["wheel"]
    drawing = WheelDrawing(step.task.settings, step.rows)
    declared = set(drawing.pictures())
    for onset in records(simulated(plan), "onset"):
        if onset["screen"] not in ("message", "prompt"):
            more = {"elapsed_s": 0.5} if onset["screen"] == "spin" else {}
            places = getattr(drawing, onset["screen"])(**onset["values"], **more)
            assert {place.picture for place in places} <= declared
