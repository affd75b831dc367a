"""What participants did, beside what their fitted model does on the same trials."""

from collections.abc import Sequence
from types import ModuleType

import numpy as np
import pandas as pd

from trialrig.analysis.fitting.dataset import KEYS
from trialrig.analysis.measures.layouts import Curve
from trialrig.analysis.measures.modelled import modelled_measures
from trialrig.analysis.measures.simulated import assumption, simulate_trials
from trialrig.analysis.models.model import Model
from trialrig.analysis.report import behaviour_figures
from trialrig.analysis.report.excerpts import of_model
from trialrig.analysis.report.numbers import counted, number
from trialrig.analysis.report.samples import sample_of
from trialrig.analysis.report.sections import Heading, Plot, Section, Table
from trialrig.analysis.report.summaries import side_by_side, summarise
from trialrig.analysis.results import FamilyResults, stack

_CURVES = {
    "panel": "Counts the curves' panels from 1.",
    "title": "The trials that the panel is about.",
    "measure": "What is averaged, first within each participant and then over them.",
    "x_name": "What x counts.",
    "line": "The line within the panel.",
    "sample": "The group, the condition or both.",
    "x": "The place on the horizontal axis. For a bin of trials, its middle.",
    "n": "Participants with a trial at this place.",
    "observed": "The participants' mean.",
    "observed_se": "Its standard error over participants.",
    "simulated": "The mean of the model's simulated counterparts.",
}
_FLAGS = ("excluded", "barely_moved")
_MEANINGS = {"measure": "Measure", "meaning": "Meaning"}


def add_behaviour(section: Section, results: FamilyResults, module: ModuleType, model: Model) -> None:
    """`model` is the one to simulate."""
    family, trials = results.family, results.trials
    assert results.measures is not None
    played = simulate_trials(model, trials, of_model(results.table("estimates"), model.name))
    section.parts.append(Heading("Behaviour"))
    observed = _average(module.curves(trials), trials["participant"], sample_of(results, trials))
    if len(played):
        real = played.assign(participant=played["source"])
        simulated = _average(module.curves(played), real["participant"], sample_of(results, real))
        simulated = simulated.drop(columns=["n", "observed_se"]).rename(columns={"observed": "simulated"})
        observed = observed.merge(simulated, how="left") if len(observed) and len(simulated) else observed
    if len(observed):
        caption = "Points are the participants' mean, with its standard error."
        caption += f" Lines are {model.name}, playing each participant's trials at their estimates." * bool(
            len(played)
        )
        section.parts += [
            Plot(f"{family}_curves", behaviour_figures.curves(observed), caption),
            Table(f"summaries/{family}_curves", observed, _CURVES, ""),
        ]
    _add_measures(section, results, module)
    if len(played):
        _add_reproduction(section, results, module, model, played)


def _average(curves: Sequence[Curve], participant: pd.Series, sample: pd.Series) -> pd.DataFrame:
    tables = []
    for panel, curve in enumerate(curves, 1):
        keys = {"line": "" if curve.line is None else curve.line, "sample": sample, "x": curve.x}
        rows = pd.DataFrame({**keys, "participant": participant, "value": curve.value.astype(float)}).dropna()
        people = rows.groupby([*keys, "participant"], observed=True)["value"].mean()
        table = people.groupby(list(keys), observed=True).agg(n="count", observed="mean", observed_se="sem")
        # The tail, which few people reach, is mostly noise.
        table = table[
            table["n"] >= table["n"].groupby(["line", "sample"], observed=True).transform("max") / 4
        ]
        labels = {"panel": panel, "title": curve.title, "measure": curve.label, "x_name": curve.x_label}
        table = table.reset_index().astype({"line": str, "x": object})
        tables.append(table.assign(**labels)[[*labels, *table]])
    return stack(tables)


def _add_measures(section: Section, results: FamilyResults, module: ModuleType) -> None:
    assert results.measures is not None
    family, tables, meanings = results.family, [results.measures], dict(module.DESCRIPTIONS)
    if derived := modelled_measures(results):
        tables.append(derived.table)
        meanings |= derived.descriptions
        section.parts.append(Table(f"measures/{family}_modelled", derived.table, meanings, ""))
    long = stack(
        table.assign(sample=sample_of(results, table)).melt(
            ["participant", "sample"], [name for name in meanings if name in table], "measure"
        )
        for table in tables
    )
    summary = summarise(f"summaries/{family}_measures", long, ["measure"])
    rows = summary.rows.assign(meaning=summary.rows["measure"].map(meanings))
    rows = rows[(rows["n"] > 0) & ~rows["measure"].isin(_FLAGS)]
    in_cells = {name for cells in module.CELLS for name in cells.columns.values()} - set(module.REPRODUCED)
    modelled = rows["measure"].isin(derived.descriptions if derived else [])
    split = rows["measure"].isin(in_cells)
    section.parts += [
        summary,
        side_by_side(summary, rows[~split & ~modelled], _MEANINGS, "Behavioural measures."),
        side_by_side(summary, rows[split], _MEANINGS, "Measures in each cell of the design.", folded=True),
        side_by_side(summary, rows[modelled], _MEANINGS, "Measures from the fitted model.", folded=True),
    ]


def _add_reproduction(
    section: Section, results: FamilyResults, module: ModuleType, model: Model, played: pd.DataFrame
) -> None:
    assert results.measures is not None
    real, made = results.measures, module.measures(played)
    made["participant"] = made["participant"].map(played.groupby("participant")["source"].first())
    keys = [key for key in KEYS if key in made]
    names = [name for name in module.REPRODUCED if name in made and name in real]
    sides = (
        table.groupby(keys, sort=False)[names]
        .mean()
        .astype(float)
        .rename_axis(columns="measure")
        .stack()
        .rename(side)
        for side, table in (("observed", real), ("simulated", made))
    )
    pairs = pd.concat(sides, axis=1, join="inner").dropna().reset_index()
    if pairs.empty:
        return
    pairs["sample"] = sample_of(results, pairs)
    summary = pd.DataFrame(
        {"measure": name, **_agreement(rows.groupby("participant")[["observed", "simulated"]].mean())}
        for name, rows in pairs.groupby("measure", sort=False)
    )
    meanings = {
        "observed": "The participant's value.",
        "simulated": "Its mean over their simulated counterparts.",
    }
    shown = {"measure": "Measure", "n": "n", "observed": "Observed", "simulated": "Simulated"}
    shown |= {"difference_se": "SE of the difference", "gap_sd": "Gap (SD)", "spearman": "Spearman's r"}
    section.parts += [
        Plot(
            f"{results.family}_simulated",
            behaviour_figures.agreement(pairs, summary.set_index("measure")["spearman"]),
            f"Each participant against their counterpart simulated by {model.name}. On the dotted line they agree.",
        ),
        Table(f"measures/{results.family}_simulated", pairs, meanings | {"sample": _CURVES["sample"]}, ""),
        Table(
            f"summaries/{results.family}_simulated",
            summary,
            {},
            "Observed and simulated means.",
            shown,
            folded=True,
        ),
    ]
    if len(ranked := summary.dropna()):
        r, worst = ranked["spearman"], ranked.loc[ranked["gap_sd"].abs().idxmax()]
        section.findings.append(
            f"Simulated by {model.name}, participants agree with their own behaviour at a Spearman's r of "
            f"{number(r.min(), 2)} to {number(r.max(), 2)} over {counted(len(r), 'measure')}. The mean that is "
            f"furthest off, by {number(abs(worst['gap_sd']), 2)} SD, is {worst['measure']}."
        )
    section.methods.append(
        f"To check the fit, {model.name} played each participant's own trials at their estimates, learning from "
        f"its own choices. {assumption(results.family, results.trials)}".strip()
    )


def _agreement(people: pd.DataFrame) -> dict[str, float]:
    varied = len(people) > 2 and (people.nunique() > 1).all()
    return {
        "n": len(people),
        **people.mean(),
        "difference_se": (people["observed"] - people["simulated"]).sem(),
        "gap_sd": people.diff(axis=1)["simulated"].mean() / people["observed"].std() if varied else np.nan,
        "spearman": people.corr("spearman").iloc[0, 1] if varied else np.nan,
    }
