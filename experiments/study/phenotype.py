"""Questionnaire scores as BIDS: each occasion in its session's beh/, and a person's first in phenotype/."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from trialrig.config.questionnaire import MAX_MISSING, RATING_PREFIX, Key
from trialrig.experiments.plan import SessionId
from trialrig.experiments.runs import RecordedSession, Run
from trialrig.experiments.study.files import MISSING, write_json, write_tsv
from trialrig.experiments.study.tables import read_table, room_lock, update_table
from trialrig.experiments.task import NO_YES

ATTENTION = "attention"
# Hopkins (2021) excluded people who failed more checks than this.
MAX_FAILED_CHECKS = 1
_ATTENTION_SIDECAR = {
    "MeasurementToolMetadata": {"Description": "Attention checks among one session's questionnaires."},
    "checks": {"Description": "Attention checks answered."},
    "failed": {"Description": "Attention checks that got another answer than the one asked for."},
    "inattentive": {"Description": f"Whether more than {MAX_FAILED_CHECKS} failed.", "Levels": NO_YES},
}


class Occasion(NamedTuple):
    """One questionnaire, given once."""

    who: SessionId
    instrument: str
    values: dict[str, Any]
    sidecar: dict[str, Any]
    complete: bool


def questionnaires_of(session: RecordedSession) -> list[Occasion]:
    """In the order given. The session's attention checks, if it has any, come last as one more."""
    given, passes = [], []
    for step, run in {run.step: run for run in session.runs if run.task == "questionnaire"}.items():
        logs = [trial["log"] for trial in session.progress.trials(step)]
        passes += [log["passed"] for log in logs if "passed" in log]
        if any(log.get("answer") is not None for log in logs):
            complete = len(logs) == len(run.header["schedules"][step])
            given.append(
                (session.runs.index(run), _occasion(session.who, step, run.settings, logs, complete))
            )
    given += [(index, each) for index, run in enumerate(session.runs) for each in _ratings(session.who, run)]
    occasions = [occasion for _, occasion in sorted(given, key=lambda pair: pair[0])]
    _add_changes(session, occasions)
    if passes:
        failed = passes.count(0)
        values = {"checks": len(passes), "failed": failed, "inattentive": int(failed > MAX_FAILED_CHECKS)}
        occasions.append(Occasion(session.who, ATTENTION, values, _ATTENTION_SIDECAR, True))
    return occasions


def _ratings(who: SessionId, run: Run) -> Iterator[Occasion]:
    """Each time that a questionnaire was given inside a run of another task."""
    form = run.settings.get("ratings")
    if not (isinstance(form, dict) and form.get("key")):
        return
    for trial in run.trials:
        if logs := [
            {"item": name.removeprefix(RATING_PREFIX), "answer": answer}
            for name, answer in trial["log"].items()
            if name.startswith(RATING_PREFIX)
        ]:
            yield _occasion(who, run.step, form, logs, complete=True)


def _add_changes(session: RecordedSession, occasions: Sequence[Occasion]) -> None:
    """The baseline is the protocol's first occasions. If one was not taken, no later one stands in."""
    steps = session.header["protocol"]["steps"]
    order = [
        part for slot in session.header["protocol"]["order"] for entry in slot for part in entry.split("+")
    ]
    by_step = {occasion.values["step"]: occasion.values for occasion in occasions}
    for occasion in occasions:
        form = steps[occasion.values["step"]]
        key = Key.model_validate(form.get("ratings", form)["key"])
        first = [
            by_step.get(step, {})
            for step in order
            if step in session.header["schedules"] and steps[step].get("instrument") == key.name
        ][: key.baseline_occasions]
        for scale in key.scales if key.baseline_occasions else ():
            score, *baseline = (values.get(scale) for values in (occasion.values, *first))
            taken = [value for value in baseline if value is not None]
            if score is not None and len(taken) == key.baseline_occasions:
                occasion.values[f"{scale}_change"] = round(score - fmean(taken), 4)


def _occasion(
    who: SessionId, step: str, form: dict[str, Any], logs: list[dict[str, Any]], complete: bool
) -> Occasion:
    key, paper = Key.model_validate(form["key"]), form.get("paper")
    answers = {log["item"]: log["answer"] for log in logs if "answer" in log}
    items = {column: answers.get(column) for column in map(key.column, key.numbers)}
    scores = {scale: answers.get(scale) for scale in key.scales} if paper else key.scores(answers)
    values: dict[str, Any] = {"step": step, "source": "paper" if paper else "screen", **scores}
    values |= {f"{scale}_change": None for scale in key.scales if key.baseline_occasions}
    if key.cut_off is not None:
        values["above_cut_off"] = None if (total := scores["total"]) is None else int(total > key.cut_off)
    if key.flags:
        asked = any(items[key.column(item)] is not None for item in key.flags)
        values["flagged"] = (
            int(any(key.raises_flag(item, items[key.column(item)]) for item in key.flags)) if asked else None
        )
    values["answered"] = None if paper else sum(value is not None for value in items.values())
    return Occasion(who, key.name, values | items, _sidecar(key), complete)


def _sidecar(key: Key) -> dict[str, Any]:
    """Describes the columns without the wording, which may not be shared."""
    about = {
        "step": "The protocol's step.",
        "source": "screen, or paper for scores that the operator entered.",
        "answered": "The number of items answered on the screen.",
    }
    for scale, items in key.scales.items():
        about[scale] = (
            f"The {key.score} of items {', '.join(map(str, items))}, after reversal. Prorated if up to "
            f"{MAX_MISSING:.0%} of them have no answer; n/a if more."
        )
        if key.baseline_occasions:
            about[f"{scale}_change"] = (
                f"{scale}, minus its mean over the session's first {key.baseline_occasions} occasions; n/a if "
                "one of those was not taken."
            )
    if key.cut_off is not None:
        about["above_cut_off"] = f"1 if the total is above {key.cut_off:g}, else 0."
    if key.flags:
        about["flagged"] = "1 if an answer raised a flag for the operator, else 0."
    for item in key.numbers:
        reversal = " It is reversed in the scores, but not here." * (item in key.reversed)
        about[key.column(item)] = f"The answer to item {item}.{reversal}"
    tool = {"Description": ". ".join(filter(None, (key.description, key.source)))}
    return {"MeasurementToolMetadata": tool} | {name: {"Description": text} for name, text in about.items()}


def file_questionnaires(root: Path, occasions: Sequence[Occasion]) -> None:
    """Write the tables of these sessions, and add their people to those of the study."""
    by_session: dict[tuple[SessionId, str], list[Occasion]] = defaultdict(list)
    by_instrument: dict[str, list[Occasion]] = defaultdict(list)
    for occasion in occasions:
        by_session[occasion.who, occasion.instrument].append(occasion)
        if occasion.complete:
            by_instrument[occasion.instrument].append(occasion)
    for (who, instrument), repeats in by_session.items():
        label = "".join(filter(str.isalnum, instrument))
        folder = who.folder_in(root) / "beh"
        table, columns = folder / f"{who}_task-{label}_acq-scores_beh.tsv", list(repeats[0].values)
        write_tsv(table, columns, ([each.values.get(name) for name in columns] for each in repeats))
        write_json(table.with_suffix(".json"), {"TaskName": label, **repeats[0].sidecar})
    for instrument, given in by_instrument.items():
        with room_lock(root, "phenotype"):
            _add_people(root / "phenotype" / f"{instrument.replace('-', '_')}.tsv", given)


def _add_people(table: Path, occasions: Sequence[Occasion]) -> None:
    """BIDS allows a person one row. One from another session, or typed in by the lab, is left as it is."""
    present = read_table(table, "participant_id")
    rows: dict[str, dict[str, Any]] = {}
    for who, _, values, _, _ in occasions:
        subject, session = f"sub-{who.participant}", f"ses-{who.session}"
        if subject not in present or present[subject].get("session") == session:
            cells = {name: MISSING if value is None else value for name, value in values.items()}
            rows.setdefault(subject, {"session": session, **cells})
    update_table(table, "participant_id", rows)
    if not table.with_suffix(".json").exists():
        first = {"session": {"Description": "The session in which the person first completed this."}}
        write_json(table.with_suffix(".json"), first | occasions[0].sidecar)
