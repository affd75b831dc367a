"""Figures of estimates, model comparison and recovery."""

import math

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from trialrig.analysis.report.style import COLOURS, INK, colour_keys, dots, legend, panels, plain

_MAX_BARS, _LETTERS_ACROSS = 12, 18


def estimates(table: pd.DataFrame) -> Figure:
    parameters = list(table.groupby("parameter", sort=False))
    rows = math.ceil(len(parameters) / (7 if table["sample"].nunique() == 1 else 4))
    figure, axes = panels(len(parameters), max(math.ceil(len(parameters) / rows), 4), 2.4)
    rng, names = np.random.default_rng(0), sorted(table["sample"].unique())
    fit_below = len(names) > 1 and sum(map(len, names)) <= _LETTERS_ACROSS
    for axis, (parameter, values) in zip(axes, parameters, strict=True):
        for x, (name, colour) in enumerate(zip(names, COLOURS, strict=False)):
            points = values["estimate"][values["sample"] == name].dropna()
            axis.scatter(x + rng.uniform(-0.22, 0.22, len(points)), points, color=colour, **dots(len(values)))
            axis.hlines(points.median(), x - 0.32, x + 0.32, color=INK, lw=2)
        labels = list(map(plain, names)) if fit_below else []
        axis.set_xticks(range(len(labels)), labels)
        poor = "recovery" in values and values["recovery"].iloc[0] == "poor"
        axis.set_title(plain(parameter) + ("\n(poorly recovered)" if poor else ""), fontsize=9)
        axis.set_xlim(-0.7, len(names) - 0.3)
    if not fit_below:
        legend(figure, colour_keys(dict(zip(names, COLOURS, strict=False))))
    return figure


def comparison(table: pd.DataFrame) -> Figure:
    table = table.head(_MAX_BARS)
    figure, (axis,) = panels(1, 1, 0.8 + 0.24 * len(table))
    names = [plain(model.partition(".")[2]) for model in table["model"]]
    axis.barh(
        names,
        -table["evidence_gap"],
        xerr=table["evidence_gap_se"].fillna(0),
        color=COLOURS[0],
        height=0.6,
        ecolor=INK,
    )
    axis.annotate("best", (0, 0), (5, 0), textcoords="offset points", va="center", fontsize=9, color=INK)
    axis.invert_yaxis()
    axis.set_xlim(left=0)
    axis.set_xlabel("Log evidence behind the best model (shorter is better)")
    return figure


def contrasts(table: pd.DataFrame) -> Figure:
    """Nested highest-density intervals, the narrowest thickest."""
    parameters = list(table.groupby("parameter", sort=False))
    columns, count = min(max(len(parameters), 2), 4), table["contrast"].nunique()
    figure, axes = panels(len(parameters), columns, 1.0 + 0.42 * count)
    places = {name: place for place, name in enumerate(table["contrast"].unique())}
    labels = ["\nminus ".join(map(plain, name.split(" minus ", 1))) for name in places]
    percents = [name.removeprefix("hdi_low_") for name in table if name.startswith("hdi_low_")]
    for index, (axis, (parameter, rows)) in enumerate(zip(axes, parameters, strict=True)):
        y = rows["contrast"].map(places)
        for rank, percent in enumerate(percents):
            ends = rows[f"hdi_low_{percent}"], rows[f"hdi_high_{percent}"]
            axis.hlines(y, *ends, color=COLOURS[0], alpha=0.45, lw=2.2 * (len(percents) - rank))
        axis.plot(rows["estimate"], y, "o", color="white", ms=4)
        axis.axvline(0, color=INK, ls=":", lw=1)
        axis.set_yticks(range(count), labels if index % columns == 0 else [""] * count)
        axis.set_ylim(count - 0.4, -0.6)
        axis.set_title(plain(parameter), fontsize=10)
    return figure


def recovery(table: pd.DataFrame) -> Figure:
    parameters = list(table.groupby("parameter", sort=False))
    figure, axes = panels(len(parameters), min(max(len(parameters), 3), 4), 2.4)
    for axis, (parameter, rows) in zip(axes, parameters, strict=True):
        axis.scatter(rows["true"], rows["estimate"], s=10, color=COLOURS[0], alpha=0.6, lw=0)
        ends = [rows["true"].min(), rows["true"].max()]
        axis.plot(ends, ends, color=INK, ls=":", lw=1)
        axis.set(title=plain(parameter), xlabel="True")
    axes[0].set_ylabel("Recovered")
    return figure


def confusion(shares: pd.DataFrame) -> Figure:
    figure, (axis,) = panels(1, 1, min(2.4 + 0.3 * len(shares), 9))
    axis.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    names, small = [plain(name.partition(".")[2]) for name in shares.index], len(shares) <= 12
    axis.set_xticks(range(len(names)), names, rotation=45, ha="right", fontsize=9 if small else 5)
    axis.set_yticks(range(len(names)), names, fontsize=9 if small else 5)
    for (row, column), share in np.ndenumerate(shares.to_numpy()) if small else ():
        colour = "white" if share > 0.6 else INK
        axis.text(column, row, f"{share:.2f}", ha="center", va="center", fontsize=8, color=colour)
    axis.set(xlabel="Chosen", ylabel="Simulated")
    return figure


def onset_errors(bins: pd.DataFrame, frame_ms: float) -> Figure:
    figure, (axis,) = panels(1, 1, 2.4)
    axis.stairs(bins["screens"], [*bins["from_ms"], bins["to_ms"].iloc[-1]], fill=True, color=COLOURS[0])
    for edge in (-frame_ms / 2, frame_ms / 2):
        axis.axvline(edge, color=INK, ls=":", lw=1)
    axis.set(xlabel="Actual minus planned onset (ms)", ylabel="Screens")
    return figure
