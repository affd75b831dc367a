"""The cake, the virus, the home and a footprint. Their shapes tell them apart as well as their colours."""

import math

from trialrig.stimulus.pictures import Box, Circle, Polygon, Shape, Wedge


def cake(y: float) -> list[Shape]:
    cup = ((-0.058, y - 0.012), (0.058, y - 0.012), (0.043, y - 0.082), (-0.043, y - 0.082))
    pleats = [((x, y - 0.02), (x * 0.75, y - 0.078)) for x in (-0.036, -0.012, 0.012, 0.036)]
    return [
        Polygon(cup, "#e0a458"),
        *(Polygon(pleat, line="#b97c33", line_width=0.004, closed=False) for pleat in pleats),
        Box(0.138, 0.036, 0, y - 0.002, "#f58fb4", rounding=0.018),
        Box(0.108, 0.034, 0, y + 0.022, "#f9aecb", rounding=0.017),
        Box(0.068, 0.03, 0, y + 0.044, "#fdd0e1", rounding=0.015),
        Circle(0.015, 0, y + 0.069, "#d62f3f"),
    ]


def virus(y: float) -> list[Shape]:
    tips = [
        (0.076 * math.cos(spike * math.tau / 10), y + 0.076 * math.sin(spike * math.tau / 10))
        for spike in range(10)
    ]
    spots = ((0.012, -0.018, 0.017), (0.008, 0.023, 0.012), (0.011, 0.006, -0.024), (0.005, -0.027, -0.016))
    return [
        *(Polygon(((0, y), tip), line="#5a9e35", line_width=0.009, closed=False) for tip in tips),
        *(Circle(0.011, *tip, "#8fd14f") for tip in tips),
        Circle(0.054, 0, y, "#79bf43"),
        *(Circle(radius, x, y + lift, "#4c8a2b") for radius, x, lift in spots),
    ]


def home(x: float, y: float, size: float) -> list[Shape]:
    roof = ((x - 0.62 * size, y + 0.04 * size), (x, y + 0.55 * size), (x + 0.62 * size, y + 0.04 * size))
    return [
        Box(0.84 * size, 0.58 * size, x, y - 0.22 * size, "#dfe5ee"),
        Polygon(roof, "#56b4e9"),
        Box(0.22 * size, 0.36 * size, x, y - 0.33 * size, "#39414f"),
    ]


def footprint(x: float, y: float, colour: str) -> list[Shape]:
    """A shoe's print that points to the right."""
    return [
        Wedge(0.0095, 180, 180, x - 0.011, y, colour),
        Box(0.029, 0.021, x + 0.008, y, colour, rounding=0.01),
    ]
