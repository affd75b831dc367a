"""What a protocol can say about its GLMs, what a task gets by default, and the design's arithmetic."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from nilearn.glm.first_level import make_first_level_design_matrix
from statsmodels.stats.outliers_influence import variance_inflation_factor

from support.engine import plan_from
from support.players import MISS, logs, simulated
from support.studies import read_tsv
from trialrig.analysis.batch import Batch
from trialrig.analysis.fmri.conditions import Condition, Scan
from trialrig.analysis.fmri.efficiency import Design, convolved
from trialrig.analysis.fmri.sections import sections
from trialrig.analysis.jobs import Jobs
from trialrig.analysis.models.catalogue import families, find_models
from trialrig.analysis.outputs import Outputs
from trialrig.analysis.progress import quiet
from trialrig.analysis.readers.studies import StudyData, as_roles
from trialrig.analysis.results import Options, fit_family
from trialrig.config.analysis import Analysis
from trialrig.config.errors import InputError
from trialrig.config.rig import Scanner
from trialrig.experiments.plan import SessionId
from trialrig.experiments.runs import RecordedSession
from trialrig.experiments.simulation import emulated_rig, simulate_session
from trialrig.hardware.scanner_emulator import ScannerFault

OWN_TASK = """
from trialrig.experiments.engine.actions import Show
from trialrig.experiments.task import Column, Row, Task
from trialrig.stimulus.drawing import Drawing


class Faces(Task):
    columns = {"valence": Column("How happy the face is.")}

    def schedule(self, rng):
        return [Row(valence=valence) for valence in (-1, 1, 0.5, -1, 1, 0.5)]

    def trial(self, state, row, log):
        log["valence"] = row.valence
        yield Show("face", duration_s=3, outcome=True)
        yield Show("fixation", duration_s=7)


class FacesDrawing(Drawing):
    def face(self):
        return []
"""


def run_part(folder, sessions, results=None, excluded=(), **glms):
    study = StudyData("simulation", sessions)
    (task,) = study.tasks()
    wishes = Analysis.model_validate({"fmri": glms}) if glms else sessions[0].header["protocol"]["analysis"]
    wishes = {task: Analysis.model_validate(wishes)}
    fitted = {task: results} if results else {}
    batch = Batch(
        folder, study, wishes, fitted, {task: set(excluded)}, pd.DataFrame(), Outputs(folder), Jobs(), quiet
    )
    (section,) = sections(batch)
    return section


def events_in(folder, glm, who="01"):
    (file,) = folder.glob(f"fmri/{glm}/sub-{who}/*_events.tsv")
    return dict(list(read_tsv(file).groupby("trial_type")))


def fitted(sessions, model):
    family = model.partition(".")[0]
    trials = as_roles(StudyData("simulation", sessions).trials(family), families()[family])
    return fit_family(trials, find_models([model]), Options(recovery=False))


@pytest.fixture(scope="module")
def reversal():
    """Three people, of whom the first misses every eighth trial."""
    plans = [
        replace(plan_from("extends: reversal-scanner", seed=seed), who=SessionId(f"0{seed}", "1"))
        for seed in (1, 2, 3)
    ]
    choices = iter([1, 1, MISS, 2, 2, 1, 1, 1] * 10)
    sessions = [simulated(plans[0], learning=lambda action, log: next(choices)), *map(simulated, plans[1:])]
    return sessions, fitted(sessions, "reversal.two-rates")


@pytest.mark.parametrize("parameters", ["own", "median"])
def test_prediction_errors_follow_the_delta_rule_at_those_parameters(tmp_path, reversal, parameters):
    sessions, results = reversal
    shipped = sessions[0].header["protocol"]["analysis"]["fmri"]["learning"]
    section = run_part(tmp_path, sessions, results, learning=shipped | {"parameters": parameters})
    estimates = results.tables["estimates"].pivot(index="participant", columns="parameter", values="estimate")
    p = estimates.loc["01"] if parameters == "own" else estimates.median()
    values, errors = {1: 0.0, 2: 0.0}, []
    for trial in logs(sessions[0], "learning").dropna(subset="choice").itertuples():
        errors.append(trial.outcome - values[trial.choice])
        values[trial.choice] += p["alpha_rew" if trial.outcome else "alpha_pun"] * errors[-1]
    events = events_in(tmp_path, "learning")
    assert events["feedback_x_prediction_error"]["modulation"].tolist() == pytest.approx(
        errors - np.mean(errors)
    )
    assert {name: len(rows) for name, rows in events.items()} == {
        **dict.fromkeys(["options", "options_x_chosen_value", "feedback", "feedback_x_prediction_error"], 70),
        **dict.fromkeys(["options_other", "omission"], 10),
    }
    assert not section.warnings


def test_logged_columns_need_no_model_and_the_excluded_get_no_files(tmp_path, reversal):
    events = {
        "options": {"duration_s": "until_response", "where": {"left_option": "1"}},
        "reward": {"duration_s": "0.5", "modulators": ["abs(trial)", "outcome"]},
    }
    section = run_part(tmp_path, reversal[0], excluded=["02"], plain={"events": events})
    found, trials = events_in(tmp_path, "plain"), logs(reversal[0][0], "learning")
    expected_s = trials[trials["left_option"] == 1]["rt"].fillna(2.0)
    assert found["options"]["duration"].tolist() == pytest.approx(expected_s.tolist(), abs=0.02)
    assert set(found) == {"options", "reward", "reward_x_abs_trial"}
    assert "a modulator is left out of 2 complete runs" in section.warnings[0]
    assert sorted(path.name for path in tmp_path.glob("fmri/plain/sub-*")) == ["sub-01", "sub-03"]


@pytest.mark.parametrize(
    ("glm", "message"),
    [
        ({"events": {"reward": {"modulators": "prediction_eror"}}}, "prediction_error"),
        ({"events": {"reward": {"modulators": "side"}}}, "'side' is not a number"),
        ({"events": {"reward": {"modulators": "value"}}}, "marker's code"),
        ({"events": {"reward": {"where": {"side": "lft"}}}}, "value of side"),
        (
            {"events": {"reward": {"modulators": "chosen_value"}}, "model": "reversal.ewa"},
            "model that is fitted",
        ),
        ({"events": {"reward": {"by": "side"}, "Reward_left": {"screen": "options"}}}, "would have the name"),
        ({"events": {"options": {"by": "onset"}, "fixation": {"by": "onset"}}}, "limit is 400"),
        ({"events": {"rewrd": {}}}, "unknown screen 'rewrd'"),
    ],
)
def test_a_slip_is_named_and_the_other_glms_are_written(tmp_path, reversal, glm, message):
    section = run_part(tmp_path, *reversal, bad=glm, good={"events": {"options": {}}})
    assert message in section.warnings[0]
    assert [path.name for path in tmp_path.glob("fmri/*")] == ["good"]


def test_a_glm_s_name_cannot_lead_out_of_its_folder():
    with pytest.raises(InputError, match="BIDS label"):
        plan_from("extends: reversal-scanner\nanalysis: {fmri: {../up: {events: {options: {}}}}}")


def test_a_lab_s_own_task_gets_its_screens_or_what_it_states(tmp_path, write):
    task = write("faces.py", OWN_TASK).as_posix()
    sessions = [
        simulated(plan_from(f"scanner: {{tr_s: 2}}\nsteps: {{faces: {{task: '{task}', scanner: true}}}}"))
    ]
    run_part(tmp_path, sessions)
    ((name, face),) = events_in(tmp_path, "screens").items()
    assert name == "face"
    assert face[["onset", "duration"]].to_numpy() == pytest.approx(
        np.c_[np.arange(0, 60, 10), [3] * 6], abs=0.04
    )
    run_part(tmp_path, sessions, split={"events": {"face": {"by": "valence"}}})
    assert set(events_in(tmp_path, "split")) == {"face_valence_minus1", "face_valence_0p5", "face_valence_1"}


@pytest.mark.parametrize(
    ("dummies_pulse", "slices", "fault", "first_s", "warning"),
    [
        (False, 1, None, 0, None),
        (True, 1, None, 0, None),
        (True, 4, None, 0, None),
        (True, 1, ("lose", 9), 0, None),
        # The task starts at the fifth pulse that it hears, which is then a volume late or early.
        (True, 1, ("lose", 2), 2, "moved to the first volume kept.*run-1 .[+]2.00 s"),
        (True, 1, ("double", 2), -2, "moved to the first volume kept.*run-1 .-2.00 s"),
        (True, 4, ("lose", 2), 0, "may be off by a volume"),
        (False, 1, ("lose", 1), 0, "may be off by a volume"),
    ],
)
def test_onsets_count_from_the_first_volume_kept(
    tmp_path, write, dummies_pulse, slices, fault, first_s, warning
):
    scanner = Scanner(pulse="5", dummies_send_pulses=dummies_pulse, pulses_per_volume=slices)
    plan = plan_from(
        "scanner: {tr_s: 2, dummy_volumes: 4, volumes: 40}\n"
        f"steps: {{faces: {{task: '{write('faces.py', OWN_TASK).as_posix()}', scanner: true}}}}",
        emulated_rig().model_copy(update={"scanner": scanner}),
    )
    records = simulate_session(plan, {}, scanner_faults=[ScannerFault(*fault)] if fault else [])
    section = run_part(tmp_path, [RecordedSession([[plan.header(1), *records]])])
    onsets_s = events_in(tmp_path, "screens")["face"]["onset"].to_numpy()
    assert onsets_s[:5] == pytest.approx(first_s + np.arange(0, 50, 10), abs=0.04)
    assert [bool(re.search(warning, said)) for said in section.warnings] == [True] * bool(warning)
    (run,) = section.parts[-1].rows.itertuples()
    assert run.zero_in_doubt or run.volumes == 40


def test_volumes_are_counted_rightly_from_polled_pulses_of_a_slightly_longer_tr(tmp_path, write):
    plan = plan_from(
        "scanner: {tr_s: 0.2, volumes: 400}\n"
        f"steps: {{faces: {{task: '{write('faces.py', OWN_TASK).as_posix()}', scanner: true}}}}"
    )
    records = simulate_session(plan, {})
    pulses = [record for record in records if record["type"] == "pulse"]
    # The TR is 202 ms, and the box is polled every 8 ms.
    for number, pulse in enumerate(pulses):
        pulse["t_ns"] = pulses[0]["t_ns"] + number * 202 // 8 * 8_000_000
    (run,) = run_part(tmp_path, [RecordedSession([[plan.header(1), *records]])]).parts[-1].rows.itertuples()
    assert (run.volumes, run.zero_in_doubt) == (400, 0)


def test_another_shipped_task_gets_its_model_s_prediction_error(tmp_path):
    sessions = [simulated(plan_from("scanner: {tr_s: 2}\nsteps: {social: {task: social, scanner: true}}"))]
    run_part(tmp_path, sessions, fitted(sessions, "social.rw-valence"))
    for file in (files := list(tmp_path.glob("fmri/screens/sub-01/*_events.tsv"))):
        assert {"words", "feedback", "feedback_x_prediction_error"} <= set(read_tsv(file)["trial_type"])
    assert len(files) == 6


def made_up_scan(seed, duration_s):
    rng = np.random.default_rng(seed)
    onsets_s, heights = np.cumsum(rng.uniform(5, 12, 30)), rng.normal(size=30)
    conditions = [
        Condition("cue", "cue", onsets_s, np.full(30, duration_s), {"value": heights - heights.mean()}),
        Condition("outcome", "outcome", onsets_s + rng.uniform(1, 3, 30), np.full(30, duration_s), {}),
    ]
    return Scan(None, 2.0, 150, conditions)


def nilearn_matrix(scan):
    events = pd.concat(
        pd.DataFrame(
            {"onset": each.onsets_s, "duration": each.durations_s, "trial_type": name, "modulation": heights}
        )
        for each in scan.conditions
        for name, heights in each.regressors().items()
    )
    return make_first_level_design_matrix(
        2.0 * np.arange(150), events, "spm", high_pass=1 / 128, oversampling=200
    )


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("duration_s", [0.0, 2.5])
def test_efficiency_and_vif_agree_with_nilearn_and_statsmodels(duration_s):
    scan = made_up_scan(1, duration_s)
    theirs, design = nilearn_matrix(scan), Design([scan], 128)
    # nilearn's response has an area of 1, and ours a peak of 1.
    scale = convolved(scan)["cue"].sum() / theirs["cue"].sum()
    assert (scale * theirs[design.names]).to_numpy() == pytest.approx(convolved(scan).to_numpy(), abs=0.03)
    weights = (theirs.columns == "cue") - 1.0 * (theirs.columns == "outcome")
    variance = weights @ np.linalg.inv(theirs.T @ theirs) @ weights / scale**2
    assert design.efficiency({"cue": 1, "outcome": -1}) == pytest.approx(1 / variance, rel=0.02)
    drifts = theirs.drop(columns=design.names).to_numpy()
    filtered = theirs[design.names] - drifts @ np.linalg.lstsq(drifts, theirs[design.names])[0]
    expected = [variance_inflation_factor(filtered.to_numpy(), column) for column in range(3)]
    assert list(design.vifs().values()) == pytest.approx(expected, rel=0.02)
    assert Design([scan, scan], 128).efficiency({"cue": 1}) == pytest.approx(
        2 * design.efficiency({"cue": 1})
    )


def test_events_that_always_coincide_cannot_be_told_apart():
    scan = made_up_scan(1, 0.0)
    design = Design(
        [replace(scan, conditions=[scan.conditions[1], scan.conditions[1]._replace(name="twin")])], 128
    )
    assert design.vifs() == {"outcome": np.inf, "twin": np.inf}
    assert design.efficiency({"outcome": 1, "twin": -1}) < 1e-6
    assert np.isnan(design.efficiency({"absent": 1}))
