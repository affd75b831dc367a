"""The wheels, the decline card and the rating scales, on a patterned ground of the same luminance."""

from collections.abc import Sequence
from functools import partial

from trialrig.experiments.shocks.drawing import ShockDrawing
from trialrig.experiments.tasks.wheel.schedule import WheelRow
from trialrig.experiments.tasks.wheel.settings import BINS, CERTAINTIES, OVERALL_STEP_PERCENT, Settings
from trialrig.stimulus.drawing import CROSS
from trialrig.stimulus.pictures import WHITE, Box, Circle, Picture, Place, Polygon, Text, Wedge

_X = {"left": -0.325, "right": 0.325}
_OTHER = {"left": "right", "right": "left"}
_RADIUS = 0.235
_RIM = "#1c1c1c"
_TILE = 0.05
# The share of a spin over which the wheel slows to a stop.
_BRAKING = 0.3
_SCALE_WIDTH, _SCALE_Y, _BAR_STEP = 1.16, -0.27, 0.05
_BIN_WIDTH = _SCALE_WIDTH / BINS


def _ground(dark: str, light: str) -> Picture:
    columns, rows = range(-18, 18), range(-10, 10)
    tiles = (
        Box(_TILE, _TILE, (column + 0.5) * _TILE, (row + 0.5) * _TILE, fill=light)
        for column in columns
        for row in rows
        if (column + row) % 2
    )
    return Picture(Box(len(columns) * _TILE, len(rows) * _TILE, fill=dark), *tiles)


def _wheel(colour: str, red: str, mirrored: bool) -> Picture:
    """Unturned, the boundary from which angles count is at twelve o'clock."""
    return Picture(
        Circle(_RADIUS, fill=colour),
        Wedge(_RADIUS, 0 if mirrored else 180, 180, fill=red),
        Circle(_RADIUS + 0.003, line=_RIM, line_width=0.008),
        Circle(0.018, fill=_RIM),
    )


def _share_travelled(progress: float) -> float:
    """At an even speed, and then braking evenly."""
    progress = min(progress, 1.0)
    braked = max(progress - (1 - _BRAKING), 0.0)
    return (progress - braked**2 / (2 * _BRAKING)) / (1 - _BRAKING / 2)


def _label(text: str, size: float = 0.036, width: float = 0.52, bold: bool = False) -> Picture:
    return Picture(Text(text, size=size, width=width, max_height=2.4 * size, bold=bold))


class WheelDrawing(ShockDrawing):
    def __init__(self, settings: Settings, rows: Sequence[WheelRow]) -> None:
        super().__init__(settings, rows)
        colours, texts = settings.colours, settings.texts
        self._mirrored = rows[0].mirrored
        self._ground = _ground(*colours.ground)
        self._wheels = [_wheel(colour, colours.red, self._mirrored) for colour in colours.wheels]
        tip = _RADIUS - 0.03
        self._pointer = Picture(Polygon(((0, tip), (-0.018, tip + 0.07), (0.018, tip + 0.07)), fill=WHITE))
        # Large shapes are painted into the ground, since a slow graphics card pays for every layer.
        ground = self._ground.shapes
        panel = partial(Box, fill=colours.panel, line=_RIM, line_width=0.003, rounding=0.03)
        cards = [panel(0.58, 0.76, x) for x in _X.values()]
        self._boards: dict[str | None, Picture] = {None: Picture(*ground, *cards)}
        for side, x in _X.items():
            self._boards[side] = Picture(*ground, *cards, panel(0.58, 0.76, x, line=WHITE, line_width=0.01))
        self._sheet = Picture(*ground, panel(1.28, 0.92))
        self._disc = Picture(Circle(_RADIUS + 0.003, line=_RIM, line_width=0.008))
        self._titles = {name: _label(getattr(texts, name)) for name in ("gamble", "decline")}
        self._risk = Picture(Text(texts.risk, size=0.028, width=0.36, max_height=0.09))
        self._outcomes = [_label(text, 0.046, bold=True) for text in (texts.no_shock, texts.shock)]
        offered = {*range(0, 101, OVERALL_STEP_PERCENT), round(100 * settings.decline_risk, 1)}
        self._percents = {percent: _label(f"{percent:g}%", 0.1, bold=True) for percent in offered}
        self._missed = Picture(
            Box(1.23, 0.07, fill=colours.panel), Text(texts.missed, size=0.032, max_height=0.06)
        )
        self._lines = {
            name: _label(
                text.replace("{wait_s}", f"{settings.shock_wait_s:g}"),
                0.027 if "hint" in name else 0.038,
                1.2,
            )
            for name, text in texts
            if name.startswith(("belief", "chance", "certainty", "overall", "shocks", "no_shocks"))
        }
        most_shocks = 2 * settings.presentations
        self._counts = [_label(str(count), 0.16, bold=True) for count in range(most_shocks + 1)]
        self._bins = Picture(
            *(
                shape
                for index in range(BINS)
                for shape in (
                    Box(
                        _BIN_WIDTH - 0.012,
                        CERTAINTIES * _BAR_STEP,
                        _bin_x(index),
                        CERTAINTIES * _BAR_STEP / 2,
                        line=_RIM,
                        line_width=0.002,
                    ),
                    Text(f"{10 * index}–{10 * index + 10}%", _bin_x(index), -0.032, size=0.021, width=0.13),
                )
            )
        )
        self._bars = [
            Picture(Box(_BIN_WIDTH - 0.012, height * _BAR_STEP, y=height * _BAR_STEP / 2, fill=WHITE))
            for height in range(1, CERTAINTIES + 1)
        ]
        self._slider = Picture(
            Box(_SCALE_WIDTH - 0.1, 0.006, fill=WHITE),
            *(Box(0.004, 0.03, _slider_x(percent), fill=WHITE) for percent in range(0, 101, 10)),
            *(Text(f"{percent}%", _slider_x(percent), -0.055, size=0.026) for percent in (0, 50, 100)),
        )
        self._knob = Picture(Circle(0.022, fill=WHITE, line=_RIM, line_width=0.004))

    def fixation(self) -> list[Place]:
        return [Place(self._ground), Place(CROSS)]

    gap = fixation

    def _options(
        self, colour: int, side: str, percent: float, chosen: str | None, angle_deg: float | None = None
    ) -> list[Place]:
        """With no angle, the wheel is only named by its colours, and has no pointer."""
        x, other_x = _X[side], _X[_OTHER[side]]
        turn_deg = 0.0 if angle_deg is None else angle_deg if self._mirrored else -angle_deg
        return [
            Place(self._boards[chosen]),
            Place(self._titles["gamble"], x, 0.325),
            Place(self._wheels[colour], x, turn_deg=turn_deg % 360, response=side),
            *([] if angle_deg is None else [Place(self._pointer, x)]),
            Place(self._titles["decline"], other_x, 0.325),
            Place(self._disc, other_x, response=_OTHER[side]),
            Place(self._percents[percent], other_x, 0.03),
            Place(self._risk, other_x, -0.08),
        ]

    def choice(self, colour: int, side: str, percent: float, response: str | None = None) -> list[Place]:
        return self._options(colour, side, percent, response)

    chosen = choice

    def wheel(
        self, colour: int, side: str, percent: float, response: str | None, angle_deg: float
    ) -> list[Place]:
        places = self._options(colour, side, percent, response or _OTHER[side], angle_deg)
        return places if response else [*places, Place(self._missed, y=-0.44)]

    def spin(
        self,
        colour: int,
        side: str,
        percent: float,
        response: str | None,
        angle_deg: float,
        travel_deg: float,
        spin_s: float,
        elapsed_s: float,
    ) -> list[Place]:
        to_go_deg = travel_deg * (1 - _share_travelled(elapsed_s / spin_s))
        return self.wheel(colour, side, percent, response, angle_deg + to_go_deg)

    def outcome(
        self,
        colour: int,
        side: str,
        percent: float,
        response: str | None,
        angle_deg: float,
        decline_shock: bool,
    ) -> list[Place]:
        return [
            *self.wheel(colour, side, percent, response, angle_deg),
            Place(self._outcomes[angle_deg < 0], _X[side], -0.31),
            Place(self._outcomes[decline_shock], _X[_OTHER[side]], -0.31),
        ]

    def _question(self, colour: int, question: str, hint: str) -> list[Place]:
        return [
            Place(self._sheet),
            Place(self._lines[question], y=0.385),
            Place(self._wheels[colour], y=0.17, scale_x=0.55, scale_y=0.55),
            Place(self._lines[hint], y=-0.405),
        ]

    def belief(self, colour: int, question: str, hint: str, value: tuple[int, int]) -> list[Place]:
        index, height = value
        bar = Place(self._bars[height - 1], _bin_x(index), _SCALE_Y)
        return [*self._question(colour, question, hint), Place(self._bins, y=_SCALE_Y), bar]

    certainty = belief

    def overall(self, colour: int, hint: str, value: int) -> list[Place]:
        return [
            *self._question(colour, "overall", hint),
            Place(self._percents[value], y=-0.09),
            Place(self._slider, y=-0.23),
            Place(self._knob, _slider_x(value), -0.23),
        ]

    def tally(self, count: int, note: str) -> list[Place]:
        return [
            Place(self._sheet),
            Place(self._lines["shocks_due"], y=0.2),
            Place(self._counts[count]),
            Place(self._lines[note], y=-0.2),
        ]


def _bin_x(index: int) -> float:
    return (index + 0.5) * _BIN_WIDTH - _SCALE_WIDTH / 2


def _slider_x(percent: float) -> float:
    return (percent / 100 - 0.5) * (_SCALE_WIDTH - 0.1)
