"""The report of `recover`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from trialrig.analysis.outputs import Outputs
from trialrig.analysis.report import figures
from trialrig.analysis.report.excerpts import by_data, excerpt, of_model
from trialrig.analysis.report.layout import write_page
from trialrig.analysis.report.sections import Heading, Plot, Section

Tables = Mapping[str, pd.DataFrame]

# A family with more models than this has tables alone, which keeps the page quick to make and to open.
_MOST_WITH_FIGURES = 12
# A simulated mean this many standard errors from the observed one is a misfit.
_MISFIT_SES = 3


def write_recovery(
    outputs: Outputs,
    protocol: str,
    results: Mapping[str, Tables],
    models: Mapping[str, Sequence[str]],
    participants: int,
    method: str,
    from_data: bool,
) -> Path:
    """Both mappings are by family."""
    source = (
        "from the posteriors of the real participants" if from_data else "about each model's typical values"
    )
    lead = (
        f"{participants:,} simulated participants for each model played the protocol, and were fitted by maximum "
        f"{'likelihood' if method == 'ml' else 'a posteriori'}. Their true values were drawn {source}."
    )
    sections = [_family(family, models[family], tables) for family, tables in results.items()]
    return write_page(outputs, f"Recovery on {protocol}", sections, lead)


def _findings(models: Sequence[str], tables: Tables) -> list[str]:
    found = []
    if len(confusion := tables["confusion"]):
        winners = confusion[confusion["wins_summed"]]
        right = (winners["generating"] == winners["chosen"]).sum()
        found.append(
            f"{right} of {len(winners)} models win on their own simulated people, by summed log evidence."
        )
        found += [
            f"People simulated by {row.generating} are taken for {row.chosen}."
            for row in winners[winners["generating"] != winners["chosen"]].itertuples()
        ]
    for model in models:
        recovery, checks = (of_model(tables[name], model).itertuples() for name in ("recovery", "predictive"))
        poor = ", ".join(row.parameter for row in recovery if row.recovery == "poor")
        misfits = ", ".join(
            row.measure
            for row in checks
            if abs(row.observed - row.simulated) > _MISFIT_SES * row.difference_se
        )
        found += [f"{model} recovers poorly: {poor}."] if poor else []
        found += [f"{model} does not reproduce: {misfits}."] if misfits else []
    return found or ["No parameter is poorly recovered."]


def _family(name: str, models: Sequence[str], tables: Tables) -> Section:
    section = Section(name.capitalize(), _findings(models, tables))
    for place, table in enumerate(by_data(tables["confusion"]), 1):
        order = table["chosen"].unique()
        shares = table.pivot(index="generating", columns="chosen", values="share")
        caption = (
            "For each simulated model, the share of its participants for whom each model had the highest log "
            "evidence."
        )
        figure = figures.confusion(shares.reindex(index=order, columns=order))
        section.parts += [Heading("Model confusion"), Plot(f"{name}_confusion_{place}", figure, caption)]
    for model in models:
        section.parts.append(Heading(model))
        if len(recovered := of_model(tables["recovered"], model)) and len(models) <= _MOST_WITH_FIGURES:
            figure = figures.recovery(recovered)
            section.parts.append(Plot(f"{model}_recovery", figure, "The dotted line is perfect recovery."))
        section.parts += [
            excerpt("recovery", of_model(tables["recovery"], model), "Recovery of each parameter."),
            excerpt("predictive", of_model(tables["predictive"], model), "Posterior predictive check."),
        ]
    return section
