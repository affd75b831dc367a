import itertools

import pytest

from support.engine import Bench, plan_from
from support.players import MISS, logs, records, simulated
from support.questionnaires import filled_template
from trialrig.analysis.measures.volatile import measures
from trialrig.analysis.models.players import make_players
from trialrig.experiments.payment import payments_due
from trialrig.experiments.progress import Progress
from trialrig.experiments.runs import RecordedSession
from trialrig.experiments.simulation import simulate_session
from trialrig.experiments.study.phenotype import questionnaires_of
from trialrig.experiments.tasks.volatile.drawing import VolatileDrawing

GROUPS = {"eeg": ["StA", "Cont"], "motivation": ["Cont", "StA-TD", "StA-TD-Cont"], "meg": ["LTA", "HTA"]}


def steps_played(session):
    return [step for step, _ in itertools.groupby(run.step for run in session.runs)]


def scripts(session):
    return [question["text"] for question in records(session, "question") if question["topic"] == "script"]


@pytest.fixture(scope="module")
def sessions():
    plans = {
        (name, group): plan_from(f"extends: volatile-{name}", group=group)
        for name in GROUPS
        for group in GROUPS[name]
    }
    return {key: simulated(plan) for key, plan in plans.items()}


def test_only_the_threatened_groups_are_threatened_and_released(sessions):
    for (protocol, group), session in sessions.items():
        assert session.status == "finished"
        steps, threatened = steps_played(session), group.startswith("StA")
        assert steps[-1] == "payment"
        assert ("revocation" in steps) == threatened
        assert ("wait_1" in steps) == (threatened and protocol == "motivation")
        if protocol == "meg":
            assert not scripts(session)
            continue
        assert steps[-2] == "debrief" and steps.index("practice") < steps.index("induction") < steps.index(
            "learning"
        )
        assert ("random draw" in scripts(session)[0]) == ("misled you" in scripts(session)[-1]) == threatened
        assert ("three seconds off" in scripts(session)[0]) == (group == "StA-TD")


def test_payment(sessions):
    wins = {key: logs(session, "learning")["outcome"].sum() for key, session in sessions.items()}
    due = {key: logs(session, "payment")["due"].item() for key, session in sessions.items()}
    assert due["eeg", "StA"] == f"{0.05 * wins['eeg', 'StA']:.2f} GBP"
    assert due["meg", "HTA"] == f"{400 + 5 * wins['meg', 'HTA'] / 6:.2f} RUB"
    assert due["motivation", "StA-TD"] == "10.00 GBP"
    points = logs(sessions["motivation", "StA-TD"], "learning")["points"]
    assert points.iloc[-1] == 1200 - 3 * wins["motivation", "StA-TD"]


def test_the_model_learns(sessions):
    assert 0.58 < logs(sessions["eeg", "Cont"], "learning")["outcome"].mean() < 0.74


def test_the_markers_tell_the_whole_session(sessions):
    session = sessions["eeg", "StA"]
    codes = [marker["code"] for marker in records(session, "marker") if marker["name"] != "test"]
    assert [code for code in codes if not 20 <= code <= 50] == [1, 11, 5, 15, 70, 2, 12, 3, 13, 71, 4, 14]
    expected = []
    for trial in (*session.progress.trials("practice"), *session.progress.trials("learning")):
        log = trial["log"]
        answer = [30 + (log["side"] == "right"), 41 - log["outcome"]] if "side" in log else [42]
        expected += [20 + (log["blue_side"] == "right"), *answer, 50]
    assert [code for code in codes if 20 <= code <= 50] == expected
    start, end = (marker["t_ns"] for marker in records(session, "marker") if marker["code"] in (1, 11))
    assert (end - start) / 1e9 == pytest.approx(300, abs=0.01)


def test_choices_are_coded_by_colour_and_a_miss_reveals_nothing():
    plan = plan_from("steps: {learning: {task: volatile, blocks: 1}}")
    turns = itertools.cycle([1, 0, MISS])
    session = simulated(plan, learning=lambda action, log: next(turns))
    table = logs(session, "learning")
    blue, orange, missed = (table.iloc[first::3] for first in range(3))
    assert (blue["side"] == blue["blue_side"]).all() and (orange["side"] != orange["blue_side"]).all()
    assert (blue["outcome"] == blue["blue_pays"]).all() and (orange["outcome"] != orange["blue_pays"]).all()
    assert missed[["choice", "input", "outcome"]].isna().all(axis=None)
    screens = [onset["screen"] for onset in records(session, "onset")]
    assert screens[8:12] == ["fixation", "images", "miss", "fixation"]
    assert payments_due(plan, session.progress) == [(round(0.05 * table["outcome"].sum(), 2), "GBP")]


def test_ratings_follow_every_fortieth_trial_once_they_have_wording(write, sessions):
    assert "rating_anxiety" not in logs(sessions["motivation", "Cont"], "learning")
    assert "had-s" in records(sessions["motivation", "Cont"], "question")[0]["text"]
    wording = write("had-s.yaml", filled_template("had-s"))
    ratings = f"{{instrument: had-s, wording: '{wording}'}}"
    text = f"extends: volatile-motivation\nsteps: {{learning: {{ratings: {ratings}}}}}"
    session = simulated(plan_from(text, group="Cont"))
    rated = logs(session, "learning").dropna(subset="rating_anxiety")
    played = logs(session, "learning")["p_blue"].notna().cumsum()
    assert played[rated.index].tolist() == list(range(40, 401, 40))
    assert (rated["rating_anxiety"] == (rated["rating_item_1"] + rated["rating_item_2"]) / 2).all()
    assert set(rated) <= set(session.header["columns"]["learning"])
    assert [marker["code"] for marker in records(session, "marker") if marker["code"] in (60, 61)] == [
        60,
        61,
    ] * 10


def rated_plan(write, moods):
    wording = f"wording: '{write('had-s.yaml', filled_template('had-s'))}'"
    steps = "".join(f"mood_{mood}: {{{wording}}}, " for mood in moods)
    steps += f"learning: {{ratings: {{{wording}}}}}"
    return plan_from(f"extends: volatile-motivation\nsteps: {{{steps}}}", group="Cont", seed=3)


def test_ratings_that_a_crash_cuts_short_are_asked_again_and_are_no_misses(write):
    plan = rated_plan(write, [])
    whole = simulated(plan)
    header, *journal = whole.parts[0]
    # The last ratings have no trial after them.
    cut = max(index for index, record in enumerate(journal) if record.get("screen") == "item")
    resumed = simulate_session(plan, make_players(plan), Progress(journal[:cut]))
    table = logs(RecordedSession([[header, *journal[:cut]], [plan.header(2), *resumed]]), "learning")
    assert (table["rating_anxiety"].count(), table["p_blue"].count()) == (10, 400)
    (row,) = measures(table.assign(participant="01")).itertuples()
    assert row.misses == 400 - table["choice"].count()
    assert row.error_rate == pytest.approx(1 - table["outcome"].sum() / 400)
    assert row.rated_anxiety == pytest.approx(table["rating_anxiety"].mean())


def test_the_had_s_score_is_the_change_from_the_first_two_occasions(write):
    given = [
        each.values
        for each in questionnaires_of(simulated(rated_plan(write, ["rested", "practised", "after"])))
    ]
    assert [each["step"] for each in given] == [
        "mood_rested",
        "mood_practised",
        *["learning"] * 10,
        "mood_after",
    ]
    anxiety = [(each["item_1"] + each["item_2"]) / 2 for each in given]
    assert len(set(anxiety)) > 1
    assert [each["anxiety_change"] for each in given] == [now - sum(anxiety[:2]) / 2 for now in anxiety]
    no_baseline = questionnaires_of(simulated(rated_plan(write, ["rested", "after"])))
    assert [each.values["anxiety_change"] for each in no_baseline] == [None] * 12


@pytest.mark.parametrize(("group", "win"), [("StA-TD", "-3 s"), ("StA-TD-Cont", "-3 p")])
def test_each_group_sees_its_own_outcome(group, win):
    step = plan_from("extends: volatile-motivation", group=group).steps["learning"]
    (place,) = VolatileDrawing(step.task.settings, step.rows).win()
    assert place.picture.shapes[0].text == win


@pytest.mark.parametrize(
    ("protocol", "stop_in", "after"),
    [
        ("eeg", "learning", ["revocation", "debrief", "payment"]),
        ("eeg", "practice", []),
        ("motivation", "wait_1", ["revocation", "debrief", "payment"]),
    ],
)
def test_an_abort_after_the_induction_still_leads_to_revocation_debrief_and_payment(protocol, stop_in, after):
    def react(bench, record):
        if record["type"] == "run_start" and record["step"] == stop_in:
            bench.at(record["t_ns"] + 15e9, "command", command="abort")

    text = f"extends: volatile-{protocol}\nsteps: {{rest_1: {{duration_s: 1}}}}"
    session = Bench(react=react).play(plan_from(text, group="StA" if protocol == "eeg" else "StA-TD"))
    steps = steps_played(session)
    assert steps[steps.index(stop_in) + 1 :] == after
    assert session.status == "aborted"
