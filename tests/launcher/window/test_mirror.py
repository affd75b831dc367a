"""The console's copy of the participant's screen, for every shipped task."""

import pytest

from trialrig.analysis.models.players import make_players
from trialrig.experiments.plan import SessionId, make_plan
from trialrig.experiments.processes.presenting import make_drawings
from trialrig.experiments.protocols import load_protocol
from trialrig.experiments.simulation import emulated_rig, simulate_session
from trialrig.launcher.watching import Watch
from trialrig.launcher.window.mirror import Mirror


@pytest.mark.parametrize("name", ["anxiety-battery", "reversal-scanner", "volatile-eeg", "wheel"])
def test_every_screen_is_painted_again_from_its_onset(operator, name):
    loaded = load_protocol(name)
    group = next(iter(loaded.protocol.groups), None)
    plan = make_plan(loaded, emulated_rig(), SessionId("01", "1"), "simulation", 1, group)
    mirror, watch, painted = Mirror(), Watch(plan), {}
    mirror.resize(200, 150)
    drawings = make_drawings(plan)
    mirror.begin(drawings, plan.protocol.background)
    for record in simulate_session(plan, make_players(plan)):
        watch.add(record)
        if record["type"] == "onset" and (screen := (watch.step, record["screen"])) not in painted:
            mirror.follow(watch.step, watch.onset)
            image = mirror.grab().toImage()
            painted[screen] = len({image.pixel(x, y) for x in range(10, 190) for y in range(10, 140)}) > 1
    assert len(painted) > 5
    assert {screen for (_, screen), shows in painted.items() if not shows} <= {"blank"}
