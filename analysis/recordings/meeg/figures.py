"""A figure for each measure, with a column for each comparison or cluster, and a table of what it shows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import mne
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from trialrig.analysis.recordings.meeg.comparisons import EVERYONE, Cluster, Comparison, inside
from trialrig.analysis.recordings.meeg.convolution import Array
from trialrig.analysis.recordings.meeg.measures import Measure
from trialrig.analysis.recordings.meeg.sensors import flattened
from trialrig.analysis.report.style import COLOURS, INK, plain

_COLUMNS, _CLUSTERS_SHOWN, _SCALE, _SMALL = 3, 2, "RdBu_r", 9
_MARK = {"marker": "o", "markerfacecolor": "white", "markeredgecolor": INK, "linewidth": 0, "markersize": 3.5}


@dataclass
class View:
    comparison: Comparison
    cluster: Cluster | None
    title: str
    # The group's mean, or the difference of the means: channels by frequencies by times.
    effect: Array

    @property
    def channels(self) -> Array:
        return self.cluster.core if self.cluster else np.arange(len(self.effect))

    def scalp(self) -> tuple[Array, str]:
        """The mean over the cluster's outline, or else over what was tested, and what that is."""
        measure, cluster = self.comparison.measure, self.cluster
        times_s = cluster.times_s if cluster else self.comparison.window_s
        hertz = cluster.frequencies_hz if cluster else next(iter(measure.bands.values()))
        if measure.kind == "spectrum" and not cluster:
            hertz = measure.bands["alpha"]
        box = np.outer(inside(measure.frequencies_hz, hertz), inside(measure.times_s, times_s))
        return self.effect[:, cluster.outline if cluster else box].mean(axis=1), extent(
            measure, times_s, hertz
        )


def extent(measure: Measure, times_s: tuple[float, float], hertz: tuple[float, float]) -> str:
    time = f"{times_s[0] * 1000:.0f} to {times_s[1] * 1000:.0f} ms".replace("-", "\N{MINUS SIGN}")
    band = f"{hertz[0]:g}\N{EN DASH}{hertz[1]:g} Hz" if hertz[0] < hertz[1] else f"{hertz[0]:g} Hz"
    return {"spectrum": band, "evoked": time, "induced": f"{band}, {time}"}[measure.kind]


def _views(comparisons: Sequence[Comparison]) -> list[View]:
    views = []
    for comparison in comparisons:
        first, *second = (comparison.values(name).mean(axis=0) for name in comparison.groups)
        effect = first - second[0] if second else first
        clusters = [cluster for test in comparison.tests for cluster in test.clusters if cluster.significant]
        strongest = sorted(clusters, key=lambda cluster: -abs(cluster.mass))[:_CLUSTERS_SHOWN]
        sizes = " and ".join(str(len(members)) for members in comparison.groups.values())
        name = f"{plain(comparison.label)} (n = {sizes})"
        for cluster in sorted(strongest, key=lambda cluster: cluster.times_s):
            views.append(View(comparison, cluster, f"{name}\ncluster, p = {cluster.p_corrected:.2g}", effect))
        if not strongest:
            verdict = "no significant cluster" if comparison.tests else "not tested"
            views.append(View(comparison, None, f"{name}\n{verdict}", effect))
    return views


class Drawing:
    """`figure` and `plotted` are ready once it is made."""

    def __init__(self, measure: Measure, comparisons: Sequence[Comparison], info: Any, unit: str) -> None:
        self._measure, self._info, self._unit = measure, info, unit
        self._rows: list[pd.DataFrame] = []
        everyone = Comparison(measure, {EVERYONE: list(range(len(measure.people)))}, (0.0, 0.0), None)
        views = _views(comparisons or [everyone])
        heights = [*([1.7] if measure.curves else []), 2.1 if measure.kind == "induced" else 1.8, 1.7]
        columns = min(len(views), _COLUMNS)
        lines = -(-len(views) // columns)
        self.figure = Figure(
            figsize=(max(4.5, 3 * columns), (sum(heights) + 0.5) * lines), layout="constrained"
        )
        grid = self.figure.add_gridspec(lines * len(heights), columns, height_ratios=heights * lines)
        self._image_limit = max(np.abs(view.effect[view.channels].mean(axis=0)).max() for view in views)
        self._scalp_limit = max(np.abs(view.scalp()[0]).max() for view in views)
        for self._number, view in enumerate(views, 1):
            line, column = divmod(self._number - 1, columns)
            axes = [
                self.figure.add_subplot(grid[line * len(heights) + row, column])
                for row in range(len(heights))
            ]
            self._column(view, axes, column == columns - 1 or self._number == len(views))
        self.plotted = pd.concat(self._rows, ignore_index=True)

    def _column(self, view: View, axes: list[Axes], last: bool) -> None:
        measure, (*upper, scalp) = self._measure, axes
        upper[0].set_title(view.title, fontsize=10)
        if measure.kind == "spectrum":
            self._spectra(view, upper[0])
        elif measure.kind == "evoked":
            self._averages(view, upper[0])
            self._butterfly(view, upper[1])
        else:
            self._image(view, upper[0], last)
        for axis in upper:
            axis.spines[["top", "right"]].set_visible(False)
            axis.tick_params(labelsize=8, colors=INK)
            axis.xaxis.label.set_fontsize(_SMALL)
            axis.yaxis.label.set_fontsize(_SMALL)
        self._scalp(view, scalp, last)

    def _keep(self, view: View, panel: str, series: object, values: Array, **places: Any) -> None:
        about = {
            "column": self._number,
            "comparison": view.comparison.label,
            "panel": panel,
            "series": series,
        }
        self._rows.append(pd.DataFrame({**about, **places, "value": values.ravel()}))

    def _line(self, view: View, axis: Axes, panel: str, name: str, people: Array, colour: str) -> None:
        """The mean and standard error of `people`, which is people by times or frequencies."""
        spectrum = self._measure.kind == "spectrum"
        along = self._measure.frequencies_hz if spectrum else self._measure.times_s
        mean, error = people.mean(axis=0), pd.DataFrame(people).sem().to_numpy()
        x = along if spectrum else along * 1000
        axis.fill_between(x, mean - error, mean + error, color=colour, alpha=0.2, lw=0)
        axis.plot(x, mean, color=colour, lw=1.3, label=plain(name))
        axis.margins(x=0)
        self._keep(view, panel, name, mean, se=error, **{"frequency_hz" if spectrum else "time_s": along})

    def _spectra(self, view: View, axis: Axes) -> None:
        for name, colour in zip(view.comparison.groups, COLOURS, strict=False):
            self._line(
                view,
                axis,
                "spectrum",
                name,
                view.comparison.values(name)[:, view.channels, :, 0].mean(1),
                colour,
            )
        if view.cluster:
            axis.axvspan(*view.cluster.frequencies_hz, color=INK, alpha=0.1, lw=0)
        axis.set(xlabel="Frequency (Hz)", ylabel=f"Power (dB re 1 {self._unit}\N{SUPERSCRIPT TWO}/Hz)")
        axis.legend(frameon=False, fontsize=8)

    def _averages(self, view: View, axis: Axes) -> None:
        """One group's averages, or two groups' slopes."""
        comparison, measure = view.comparison, self._measure
        members, between = next(iter(comparison.groups.values())), len(comparison.groups) == 2
        # Without a cluster, the choice of channel must not depend on the difference that is shown.
        largest = sum(measure.curves.values(), np.zeros(1)).mean(axis=0).std(axis=1).argmax()
        channels = view.cluster.core if view.cluster else [largest]
        curves = {name: curve[members] for name, curve in measure.curves.items()}
        if between:
            curves = {name: comparison.values(name)[:, :, 0] for name in comparison.groups}
        for (name, curve), colour in zip(
            curves.items(), COLOURS[2:] if between else COLOURS[1::-1], strict=False
        ):
            self._line(view, axis, "averages", name, curve[:, channels].mean(axis=1), colour)
        where = (
            f"{len(channels)} sensors" if len(channels) > 1 else plain(self._info["ch_names"][channels[0]])
        )

        axis.margins(y=0.3)
        axis.legend(
            frameon=False,
            fontsize=8,
            ncols=2,
            loc="upper center",
            borderpad=0,
            handlelength=1,
            columnspacing=1,
        )
        axis.set(ylabel=f"{where} ({measure.unit if between else self._unit})")
        self._mark_time(view, axis)

    def _butterfly(self, view: View, axis: Axes) -> None:
        times_s, effect, names = self._measure.times_s, view.effect[:, 0], self._info["ch_names"]
        axis.plot(times_s * 1000, effect.T, color="#b6bcc4", lw=0.5, rasterized=True)
        if view.cluster:
            axis.plot(times_s * 1000, effect[view.channels].mean(axis=0), color=INK, lw=1.4)
        axis.margins(x=0)
        axis.set(
            xlabel="Time (ms)",
            ylabel=self._measure.unit if not self._measure.pooled else f"Difference ({self._unit})",
        )
        self._mark_time(view, axis)
        self._keep(
            view, "sensors", np.repeat(names, len(times_s)), effect, time_s=np.tile(times_s, len(names))
        )

    def _mark_time(self, view: View, axis: Axes) -> None:
        axis.axvline(0, color=INK, lw=0.6)
        if view.cluster:
            axis.axvspan(*np.multiply(view.cluster.times_s, 1000), color=INK, alpha=0.1, lw=0)

    def _image(self, view: View, axis: Axes, last: bool) -> None:
        times_s, hertz, limit = self._measure.times_s, self._measure.frequencies_hz, self._image_limit
        image = view.effect[view.channels].mean(axis=0)
        mesh = axis.pcolormesh(
            times_s * 1000, hertz, image, cmap=_SCALE, vmin=-limit, vmax=limit, rasterized=True
        )
        if view.cluster:
            # Each cell is drawn as many, so that the outline follows the cells' edges.
            edges = np.asarray(mesh.get_coordinates())
            fine = np.pad(np.kron(view.cluster.outline, np.ones((6, 6))), 1)
            x, y = (
                np.interp((np.arange(size) - 0.5) / 6, np.arange(len(cells)), cells)
                for size, cells in zip(fine.shape[::-1], (edges[0, :, 0], edges[:, 0, 1]), strict=True)
            )
            axis.contour(x, y, fine, [0.5], colors=INK, linewidths=0.9)
        axis.axvline(0, color=INK, lw=0.6)
        for edge_s in view.comparison.window_s:
            axis.axvline(edge_s * 1000, color=INK, lw=0.6, ls=":")
        axis.set(xlabel="Time (ms)", ylabel="Frequency (Hz)")
        if last:
            self._colour_bar(mesh, axis)
        places = {"frequency_hz": np.repeat(hertz, len(times_s)), "time_s": np.tile(times_s, len(hertz))}
        self._keep(view, "image", "mean of sensors", image, **places)

    def _scalp(self, view: View, axis: Axes, last: bool) -> None:
        (values, label), limit = view.scalp(), self._scalp_limit
        marked = np.isin(np.arange(len(values)), view.cluster.core if view.cluster else [])
        signed = self._measure.kind != "spectrum" or len(view.comparison.groups) == 2
        image, _ = mne.viz.plot_topomap(
            values,
            flattened(self._info),
            sphere=1.0,
            # Far from any sensor, the interpolation invents peaks of its own.
            extrapolate="local",
            axes=axis,
            show=False,
            cmap=_SCALE if signed else "viridis",
            vlim=(-limit, limit) if signed else (values.min(), values.max()),
            contours=0,
            mask=marked,
            mask_params=dict(_MARK),
        )
        axis.set_xlabel(label, fontsize=_SMALL)
        if last:
            self._colour_bar(image, axis)
        self._keep(view, "topography", self._info["ch_names"], values, marked=marked)

    def _colour_bar(self, colours: Any, axis: Axes) -> None:
        bar = self.figure.colorbar(
            colours, cax=axis.inset_axes((1.05, 0.1, 0.05, 0.8)), ticks=MaxNLocator(4, symmetric=False)
        )
        bar.set_label(self._measure.unit, fontsize=8)
        bar.ax.tick_params(labelsize=8)
