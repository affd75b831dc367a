"""The report's figures, as images inside the page."""

import base64
import io
import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from trialrig.analysis.fitting.dataset import KEYS

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
INK = "#22272e"
_MAX_CURVE_POINTS, _MAX_BARS = 200, 20


def panels(count: int, columns: int, height_in: float = 2.7) -> tuple[Figure, list[Axes]]:
    rows = math.ceil(count / columns)
    figure = Figure(figsize=(9, height_in * rows), layout="constrained")
    axes = [figure.add_subplot(rows, columns, index + 1) for index in range(count)]
    for axis in axes:
        axis.spines[["top", "right"]].set_visible(False)
        axis.tick_params(labelsize=9, colors=INK)
    return figure, axes


def embed(figure: Figure) -> str:
    image = io.BytesIO()
    figure.savefig(image, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()


def plain(text: object) -> str:
    """Users' text, which Matplotlib must not read as mathematics."""
    return str(text)[:40].replace("$", r"\$")


def _splits(table: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    """By condition or else by group, unless there are too many to tell apart."""
    for key in ("condition", "group"):
        if key in table and 1 < table[key].nunique() <= len(COLOURS):
            return [(plain(name), part) for name, part in table.groupby(key)]
    return [("", table)]


def learning_curves(
    trials: pd.DataFrame, label: str, observed: pd.Series, predicted: pd.Series, within: Sequence[str]
) -> str:
    """Trials are counted afresh wherever one of the columns `within` changes."""
    keys = [key for key in KEYS if key in trials]
    within = [name for name in within if name in trials]
    spans = trials.groupby([*keys, *within], sort=False, dropna=False).ngroup()
    position = trials.groupby(spans.diff().ne(0).cumsum()).cumcount()
    width = math.ceil((position.max() + 1) / _MAX_CURVE_POINTS)
    table = trials[keys].assign(x=position // width * width + 1, observed=observed, predicted=predicted)
    splits = _splits(table)
    figure, axes = panels(len(splits), min(len(splits), 3), 3.0)
    for axis, (name, part), colour in zip(axes, splits, COLOURS, strict=False):
        people = part.groupby(["x", *keys])[["observed", "predicted"]].mean().groupby("x")
        # The tail, which few people reach, is mostly noise.
        enough = people.size() >= people.size().max() / 4
        mean, error = people.mean()[enough], people["observed"].sem()[enough]
        axis.fill_between(
            mean.index, mean["observed"] - error, mean["observed"] + error, color=colour, alpha=0.2, lw=0
        )
        axis.plot(mean.index, mean["observed"], color=colour, lw=1.4, label="observed")
        axis.plot(mean.index, mean["predicted"], color=INK, lw=1.1, ls="--", label="model")
        axis.set(
            xlabel=f"Trial within a {within[0]}" if within else "Trial",
            title=name,
            ylim=(0, 1.02) if observed.between(0, 1).sum() == observed.count() else None,
        )
    axes[0].set_ylabel(label)
    axes[0].legend(frameon=False, fontsize=9, loc="lower right", ncols=2)
    return embed(figure)


def estimates(table: pd.DataFrame) -> str:
    parameters = list(table.groupby("parameter", sort=False))
    figure, axes = panels(len(parameters), min(max(len(parameters), 2), 4))
    rng = np.random.default_rng(0)
    for axis, (parameter, values) in zip(axes, parameters, strict=True):
        splits = _splits(values)
        for x, ((_, part), colour) in enumerate(zip(splits, COLOURS, strict=False)):
            points = part["estimate"].dropna()
            xs = x + rng.uniform(-0.22, 0.22, len(points))
            axis.scatter(xs, points, s=12, color=colour, alpha=0.55, lw=0, rasterized=len(points) > 500)
            axis.hlines(points.median(), x - 0.32, x + 0.32, color=INK, lw=2)
        named = len(splits) > 1
        axis.set_xticks(range(len(splits)) if named else [], [name for name, _ in splits] if named else [])
        poor = "recovery" in values and values["recovery"].iloc[0] == "poor"
        axis.set_title(plain(parameter) + ("\n(poorly recovered)" if poor else ""), fontsize=11)
        axis.set_xlim(-0.7, len(splits) - 0.3)
    return embed(figure)


def comparison(table: pd.DataFrame) -> str:
    table = table.head(_MAX_BARS)
    figure, (axis,) = panels(1, 1, 0.8 + 0.3 * len(table))
    names = [plain(model.partition(".")[2]) for model in table["model"]]
    axis.barh(
        names,
        -table["evidence_gap"],
        xerr=table["evidence_gap_se"].fillna(0),
        color=COLOURS[0],
        height=0.6,
        ecolor=INK,
    )
    axis.invert_yaxis()
    axis.set_xlim(left=0)
    axis.set_xlabel("Log evidence behind the best model (shorter is better)")
    return embed(figure)


def contrasts(table: pd.DataFrame) -> str:
    """Nested highest-density intervals, the narrowest thickest."""
    parameters = list(table.groupby("parameter", sort=False))
    columns, count = min(max(len(parameters), 2), 4), table["contrast"].nunique()
    figure, axes = panels(len(parameters), columns, 1.0 + 0.35 * count)
    places = {name: place for place, name in enumerate(table["contrast"].unique())}
    percents = [name.removeprefix("hdi_low_") for name in table if name.startswith("hdi_low_")]
    for index, (axis, (parameter, rows)) in enumerate(zip(axes, parameters, strict=True)):
        y = rows["contrast"].map(places)
        for rank, percent in enumerate(percents):
            ends = rows[f"hdi_low_{percent}"], rows[f"hdi_high_{percent}"]
            axis.hlines(y, *ends, color=COLOURS[0], alpha=0.45, lw=2.2 * (len(percents) - rank))
        axis.plot(rows["estimate"], y, "o", color="white", ms=4)
        axis.axvline(0, color=INK, ls=":", lw=1)
        axis.set_yticks(range(count), [plain(name) if index % columns == 0 else "" for name in places])
        axis.set(title=plain(parameter), ylim=(count - 0.4, -0.6))
    return embed(figure)


def recovery(table: pd.DataFrame) -> str:
    parameters = list(table.groupby("parameter", sort=False))
    figure, axes = panels(len(parameters), min(max(len(parameters), 3), 4), 2.4)
    for axis, (parameter, rows) in zip(axes, parameters, strict=True):
        axis.scatter(rows["true"], rows["estimate"], s=10, color=COLOURS[0], alpha=0.6, lw=0)
        ends = [rows["true"].min(), rows["true"].max()]
        axis.plot(ends, ends, color=INK, ls=":", lw=1)
        axis.set(title=plain(parameter), xlabel="True")
    axes[0].set_ylabel("Recovered")
    return embed(figure)


def confusion(shares: pd.DataFrame) -> str:
    figure, (axis,) = panels(1, 1, min(2.4 + 0.3 * len(shares), 9))
    axis.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    names, small = [plain(name.partition(".")[2]) for name in shares.index], len(shares) <= 12
    axis.set_xticks(range(len(names)), names, rotation=45, ha="right", fontsize=9 if small else 5)
    axis.set_yticks(range(len(names)), names, fontsize=9 if small else 5)
    for (row, column), share in np.ndenumerate(shares.to_numpy()) if small else ():
        colour = "white" if share > 0.6 else INK
        axis.text(column, row, f"{share:.2f}", ha="center", va="center", fontsize=8, color=colour)
    axis.set(xlabel="Chosen", ylabel="Simulated")
    return embed(figure)


def onset_errors(errors_ms: Sequence[float], frame_ms: float) -> str:
    figure, (axis,) = panels(1, 1, 2.4)
    axis.hist(
        np.clip(errors_ms, -3 * frame_ms, 3 * frame_ms),
        72,
        range=(-3 * frame_ms, 3 * frame_ms),
        color=COLOURS[0],
    )
    for edge in (-frame_ms / 2, frame_ms / 2):
        axis.axvline(edge, color=INK, ls=":", lw=1)
    axis.set(xlabel="Actual minus planned onset (ms)", ylabel="Screens")
    return embed(figure)
