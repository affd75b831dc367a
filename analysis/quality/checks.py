"""How whole and how plausible each participant's data are. No model is needed."""

from collections import Counter

import pandas as pd

from trialrig.analysis.models.words.coding import FASTEST_S
from trialrig.analysis.readers.studies import StudyData
from trialrig.experiments.runs import RecordedSession

DESCRIPTIONS = {
    "task": "The task.",
    "completed_share": "Share of the scheduled trials that were played. A step that met its time limit is whole.",
    "cut_runs": "Runs that were cut short. Their saved trials are used, in the order played.",
    "n_responses": "Trials with a response.",
    "missed_share": "Share of the trials that asked for a response and got none.",
    "same_choice_share": "Share of the responses that were the participant's commonest one.",
    "fast_share": f"Share of the responses that were faster than {FASTEST_S:g} s.",
    "position_sd": "Standard deviation of the spaceship's position, from 0 at the bottom to 1 at the top.",
    "undelivered_share": "Share of the announced shocks that were not given.",
    "failed_checks": "Attention checks failed, over all of the participant's questionnaires.",
}
# These tasks also log rows that ask for no choice. Only the others have this column.
_ASKED_WHERE = {"social": "persona_trial", "volatile": "p_blue", "wheel": "angle"}


def check_task(study: StudyData, task: str) -> pd.DataFrame:
    """By participant, the columns of DESCRIPTIONS that apply to this task."""
    trials = study.trials(task)
    people = trials["participant"]
    table = _completion(study, task).reindex(people.unique())
    if (response := "position" if task == "spaceship" else "choice") in trials:
        asked = trials.dropna(subset=_ASKED_WHERE[task]) if task in _ASKED_WHERE else trials
        given = asked[response].notna().groupby(asked["participant"])
        table["n_responses"] = given.sum().reindex(table.index, fill_value=0)
        table["missed_share"] = 1 - given.mean()
    if "choice" in trials:
        counts = trials["choice"].dropna().astype(str).groupby(people).value_counts()
        table["same_choice_share"] = counts.groupby(level=0).max() / counts.groupby(level=0).sum()
    if "rt" in trials:
        rt = pd.to_numeric(trials["rt"], errors="coerce").dropna()
        table["fast_share"] = (rt < FASTEST_S).groupby(people).mean()
    if task == "spaceship":
        table["position_sd"] = trials["position"].astype(float).groupby(people).std()
    if task == "wheel":
        # A step with its shocks switched off counts them all the same, and promises none.
        promised = pd.MultiIndex.from_frame(trials[["participant", "session", "step"]]).isin(
            [(*one.who, run.step) for one in study.sessions for run in one.runs if run.settings.get("shocks")]
        )
        shocks = trials.loc[promised, ["shocks_due", "shocks_delivered"]].astype(float).groupby(people).sum()
        table["undelivered_share"] = 1 - shocks["shocks_delivered"] / shocks["shocks_due"]
    return table.rename_axis("participant")


def failed_checks(study: StudyData) -> pd.Series:
    """By participant, of those who had any attention check."""
    failed: Counter[str] = Counter()
    for session in study.sessions:
        for run in (run for run in session.runs if run.task == "questionnaire"):
            for log in (trial["log"] for trial in run.trials if "passed" in trial["log"]):
                failed[session.who.participant] += log["passed"] == 0
    return pd.Series(failed, dtype=float)


def _completion(study: StudyData, task: str) -> pd.DataFrame:
    rows = []
    for session in study.sessions:
        runs = [run for run in session.runs if run.task == task and not run.settings["practice"]]
        # A session that ended before the task began gave nothing, and may have been given again.
        if any(run.trials for run in runs):
            cut = sum(not run.complete for run in runs)
            rows.append((session.who.participant, *_played_and_scheduled(session, task), cut))
    sums = (
        pd.DataFrame(rows, columns=["participant", "played", "scheduled", "cut"]).groupby("participant").sum()
    )
    return pd.DataFrame({"completed_share": sums["played"] / sums["scheduled"], "cut_runs": sums["cut"]})


def _played_and_scheduled(session: RecordedSession, task: str) -> tuple[int, int]:
    played = scheduled = 0
    for step, schedule in session.header["schedules"].items():
        settings = session.header["protocol"]["steps"][step]
        if settings["task"].partition(".py#")[0] == task and not settings["practice"]:
            count = len({trial["row"] for trial in session.progress.trials(step)})
            limit_s = settings["max_duration_s"]
            timed_out = limit_s is not None and session.progress.elapsed_s(step) >= limit_s
            played, scheduled = played + count, scheduled + (count if timed_out else len(schedule))
    return played, scheduled
