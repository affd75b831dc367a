"""One look for every figure."""

import io
import math
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.patches import Patch
from matplotlib.text import Text
from matplotlib.transforms import Bbox

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
INK = "#22272e"
_LONGEST_LABEL, _MANY_DOTS = 40, 200


class _Panel(Axes):
    """Measuring labels is most of a figure's cost, so these axes measure theirs once."""

    _overhang: Any = None

    def set_title(self, *args: Any, y: float | None = 1, **kwargs: Any) -> Text:
        # To find a title's height by itself, Matplotlib would measure every tick label again.
        return super().set_title(*args, y=y, **kwargs)

    def get_tightbbox(self, *args: Any, **kwargs: Any) -> Bbox:
        self.apply_aspect()
        if self._overhang is None:
            with_labels = super().get_tightbbox(*args, **kwargs) or self.bbox
            self._overhang = with_labels.get_points() - self.bbox.get_points()
        return Bbox(self.bbox.get_points() + self._overhang)


def panels(count: int, columns: int, height_in: float = 2.7) -> tuple[Figure, list[Axes]]:
    """A figure as wide as the page, with `count` axes in rows of `columns`, each row `height_in` high."""
    rows = math.ceil(count / columns)
    figure = Figure(figsize=(9, height_in * rows), layout=ConstrainedLayoutEngine(wspace=0.06, hspace=0.06))
    axes = [figure.add_subplot(rows, columns, index + 1, axes_class=_Panel) for index in range(count)]
    for axis in axes:
        axis.spines[["top", "right"]].set_visible(False)
        axis.spines[:].set_in_layout(False)
        axis.tick_params(labelsize=9, colors=INK)
        # Ticks that do not follow the panel's size are the same after the layout as when they were measured.
        axis.locator_params("x", nbins=max(8 // columns, 4))
        axis.locator_params("y", nbins=5)
    return figure, axes


def dots(count: int) -> dict[str, Any]:
    """For `scatter`. A crowd is drawn finer, and as one image, so that the file does not grow with it."""
    many = count > _MANY_DOTS
    return {"s": 5 if many else 14, "alpha": 0.35 if many else 0.7, "lw": 0, "rasterized": many}


def colour_keys(colours: Mapping[str, str]) -> list[Artist]:
    """A legend's entries for these names. One colour alone needs none."""
    return [Patch(color=colour, label=plain(name)) for name, colour in colours.items() if len(colours) > 1]


def legend(figure: Figure, keys: Sequence[Artist]) -> None:
    """Above the panels, where it can hide nothing."""
    if labels := [str(key.get_label()) for key in keys]:
        columns = len(keys) if sum(map(len, labels)) < 70 else 2
        figure.legend(keys, labels, loc="outside upper center", ncols=columns, frameon=False, fontsize=9)
        figure.set_figheight(figure.get_figheight() + 0.2 * math.ceil(len(keys) / columns))


def plain(text: object) -> str:
    """Users' text, which Matplotlib must not read as mathematics."""
    printable = "".join(letter if letter.isprintable() else " " for letter in str(text))
    return printable[:_LONGEST_LABEL].replace("$", r"\$")


def as_svg(figure: Figure) -> bytes:
    """The same bytes for the same figure. Labels stay text, so that they can be edited for a paper."""
    image = io.BytesIO()
    with (
        matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "trialrig"}),
        warnings.catch_warnings(),
    ):
        # The viewer draws the letters, with fonts that Matplotlib need not have.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        if layout := figure.get_layout_engine():
            # To lay a figure out, `savefig` would draw all of it one more time.
            layout.execute(figure)
            figure.set_layout_engine(None)
        figure.savefig(image, format="svg", dpi=200, metadata={"Date": None, "Creator": None})
    return image.getvalue()
