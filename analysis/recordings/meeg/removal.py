"""Tables and warnings on what preprocessing removed, and on what it could not do."""

import json
from collections.abc import Mapping

import pandas as pd

from trialrig.analysis.cache import Arrays
from trialrig.analysis.recordings.meeg.record import Entry
from trialrig.analysis.report.numbers import some_of
from trialrig.analysis.report.sections import Table
from trialrig.config.analysis.meeg import Meeg

_LOST, _LOST_WITH_BOTH_RULES = 0.1, 0.2
_STEPS = {
    "recording": "The file, or n/a for a step on all of the participant's files together.",
    "step": "The step of preprocessing or analysis, or the kind of thing removed.",
    "action": "done, removed or not done.",
    "item": "The channel, the component's number, or the epoch's event and trial.",
    "detail": "How it was done, or why it was removed or not done.",
}
_SUMMARY = {
    "reference": "The EEG's reference.",
    "bad_channels": "Sensors that were replaced from their neighbours.",
    "components": "Independent components removed.",
    "epochs": "Epochs before rejection.",
    "rejected": "Epochs left out of the averages and the single-trial GLM.",
    "rejected_for_amplitude": "Epochs left out of the spectra and the convolution GLM.",
    "task_s": "Seconds of the task in the recordings.",
    "used_s": "Seconds of the task that the convolution GLM used.",
}


def steps_of(results: Mapping[str, Arrays]) -> pd.DataFrame:
    rows = [(who, *entry) for who, result in results.items() for entry in json.loads(result["record"].item())]
    return pd.DataFrame(rows, columns=["participant", *Entry._fields])


def summary_of(results: Mapping[str, Arrays], steps: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for who, result in results.items():
        own = steps[steps["participant"] == who]
        texts = [
            ", ".join(own[column][own["step"] == step].unique()) or None
            for column, step in (("detail", "reference"), ("item", "channel"))
        ]
        rows.append(
            (who, *texts, (own["step"] == "component").sum(), *result["epochs"], *result["seconds"].round())
        )
    return pd.DataFrame(rows, columns=["participant", *_SUMMARY])


def tables(steps: pd.DataFrame, summary: pd.DataFrame, settings: Meeg) -> list[Table]:
    shown = {"participant": "Participant", "bad_channels": "Bad channels", "components": "Components"}
    shown |= {"epochs": "Epochs", "rejected": "Rejected", "task_s": "Task (s)", "used_s": "Clean (s)"}
    caption = f"What was removed. {settings.kind}/preprocessing_steps.tsv lists each item, with the reason."
    return [
        Table(f"{settings.kind}/preprocessing", summary, _SUMMARY, caption, shown, folded=True),
        Table(
            f"{settings.kind}/preprocessing_steps",
            steps.replace("", None),
            _STEPS,
            "Each step of preprocessing.",
        ),
    ]


def warnings_of(steps: pd.DataFrame, summary: pd.DataFrame) -> list[str]:
    found = []
    for (step, detail), rows in steps[steps["action"] == "not done"].groupby(["step", "detail"], sort=False):
        if step == "recording":
            found.append(f"{some_of(rows['recording'])} is left out: {detail}.")
        else:
            who = (
                "any participant"
                if rows["participant"].nunique() == len(summary)
                else some_of(rows["participant"])
            )
            found.append(f"No {step} for {who}: {detail}.")
    for step, key in (("reference", "reference"), ("notch", "line_hz")):
        ways = steps[steps["step"] == step].groupby("detail")["participant"]
        if ways.ngroups > 1:
            told = "; ".join(f"{detail} for {some_of(people)}" for detail, people in ways)
            found.append(f"The {step} differs between recordings ({told}). Set `{key}` to make it one.")
    lost = summary[["rejected", "rejected_for_amplitude"]].div(summary["epochs"], axis=0)
    many = (lost["rejected"] > _LOST) | (lost["rejected_for_amplitude"] > _LOST_WITH_BOTH_RULES)
    if many.any():
        shares = lost["rejected_for_amplitude"][many]
        told = some_of(
            [f"{who} ({share:.0%})" for who, share in zip(summary["participant"][many], shares, strict=True)]
        )
        found.append(f"Many epochs were rejected for {told}. Look at these recordings.")
    return found
