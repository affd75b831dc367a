"""Trials from a study's journals."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import pandas as pd

from trialrig.analysis.models.model import Family
from trialrig.analysis.readers.logs import natural_key
from trialrig.analysis.readers.packing import pack
from trialrig.analysis.readers.protocol_changes import describe, protocol_changes
from trialrig.config.errors import InputError
from trialrig.experiments.runs import RecordedSession
from trialrig.experiments.study.folder import Study
from trialrig.experiments.study.spool import Spool

WAYS = ("live", "rehearsal", "simulation")


@dataclass
class StudyData:
    """The sessions of one way, all pilots or none. `warnings` says what was left out or is in doubt."""

    way: str
    sessions: list[RecordedSession]
    warnings: list[str] = field(default_factory=list)
    pilot: bool = False
    protocol_changes: pd.DataFrame = field(default_factory=pd.DataFrame)
    _trials: dict[str, pd.DataFrame] = field(default_factory=dict, init=False, repr=False)

    def tasks(self) -> list[str]:
        runs = (run for session in self.sessions for run in session.runs)
        return list(
            dict.fromkeys(
                run.task for run in runs if run.columns and run.trials and not run.settings["practice"]
            )
        )

    def trials(self, task: str) -> pd.DataFrame:
        """A task's logs without practice, each participant's sessions chained in the order recorded."""
        if task not in self._trials:
            self._trials[task] = self._gather(task)
        return self._trials[task].copy(deep=False)

    def _gather(self, task: str) -> pd.DataFrame:
        rows = []
        columns: dict[str, object] = {}
        for session in self.sessions:
            header = session.header
            for run in session.runs:
                if run.task == task and not run.settings["practice"]:
                    columns |= run.columns
                    keys = {**session.who._asdict(), "group": header["group"], "step": run.step}
                    keys |= {
                        "protocol": header["protocol"]["name"],
                        "block": run.start["block"],
                        "run": run.number,
                    }
                    rows += [{**keys, "trial": trial["row"] + 1, **trial["log"]} for trial in run.trials]
        trials = pd.DataFrame(rows)
        trials = trials.assign(**{name: float("nan") for name in columns if name not in trials})
        # Different steps or protocols are different conditions, and must not run on as one sequence.
        apart = [name for name in ("protocol", "step") if trials[name].nunique() > 1]
        if apart and "condition" not in trials:
            trials["condition"] = list(map(" ".join, trials[apart].to_numpy()))
        return trials


def read_study(study: Study) -> StudyData:
    """Live sessions if there are any, else pilots, else rehearsals, else simulations. They are never pooled."""
    sessions, warnings = [], []
    for who in study.sessions():
        try:
            if session := study.read(who):
                sessions.append(pack(session))
        except (InputError, OSError) as failure:
            warnings.append(f"{who} is left out. {str(failure).replace(str(study.root), '.')}")
        warnings += [f"{file.name} has changed since it was filed." for file in study.altered_journals(who)]
    warnings += [
        f"{who} has not been copied into the study yet: run `trialrig sync`."
        for who, _ in Spool(study).waiting()
    ]
    if not sessions:
        raise InputError(" ".join([f"{study.root} holds no Trialrig session that can be read.", *warnings]))
    kinds = [(session.header["way"], study.is_pilot(session.who)) for session in sessions]
    # A session that ended before its first trial must not hide those of another kind.
    with_trials = [
        kind for session, kind in zip(sessions, kinds, strict=True) if any(run.trials for run in session.runs)
    ]
    way, pilot = min(with_trials or kinds, key=lambda kind: (WAYS.index(kind[0]), kind[1]))
    kept = [session for session, kind in zip(sessions, kinds, strict=True) if kind == (way, pilot)]
    if other_ways := sum(kind[0] != way for kind in kinds):
        warnings.append(f"Sessions left out because they are not {way} sessions: {other_ways}.")
    if pilots := len(sessions) - len(kept) - other_ways:
        warnings.append(f"Sessions left out because they are pilots: {pilots}.")
    changes = protocol_changes(kept)
    warnings += describe(changes)
    warnings += [
        f"{session.who} was {session.status}; its saved trials are used."
        for session in kept
        if session.status != "finished"
    ]
    kept.sort(
        key=lambda session: (
            natural_key(session.who.participant),
            session.header["started"],
            natural_key(session.who.session),
        )
    )
    return StudyData(way, kept, warnings, pilot, changes)


def as_roles(trials: pd.DataFrame, family: Family) -> pd.DataFrame:
    """Trialrig's own logs with the family's options as 0 and 1."""
    coded = {}
    for role in family.roles:
        if role.kind == "option" and role.name in trials:
            coded[role.name] = trials[role.name].map(_codes(role.labels))
    return trials.assign(**coded)


def _codes(labels: Sequence[str]) -> dict[str | int, int]:
    return {int(label) if label.isdigit() else label: code for code, label in enumerate(labels)}
