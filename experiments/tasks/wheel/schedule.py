"""Where each wheel stops, in what order the wheels come, and every jitter."""

from statistics import NormalDist
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from trialrig.experiments.jitter import draw_durations_s
from trialrig.experiments.task import Row
from trialrig.experiments.tasks.wheel.settings import BINS, OVERALL_STEP_PERCENT, PRESETS, Settings, Wheel

Angles = NDArray[np.float64]

# No wheel stops so near either edge of the red half that its colour is in doubt.
_NEAREST_DEG, _FURTHEST_DEG = 1.0, 178.0
_SPEED_DEG_PER_S = 240.0
_BATCH, _BATCHES = 128, 200


class WheelRow(Row):
    """A spin, the shocks at a block's end, or the last rating of one wheel."""

    kind: Literal["spin", "shocks", "overall"]
    wheel: str = ""
    colour: int = 0
    # Whether positive angles lie anticlockwise of the boundary. It is the same for all of a person's wheels.
    mirrored: bool = False
    true_risk: float = 0.0
    # Where the rating's bar or pointer starts; None on a trial with no rating.
    rating_start: int | None = None
    presentation: int = 0
    catch: bool = False
    gamble_side: Literal["left", "right"] = "left"
    angle_deg: float = 0.0
    travel_deg: float = 0.0
    # Declining costs half a shock if this lies below the risk on offer.
    decline_draw: float = 0.0
    gap_s: float = 0.0
    second_gap_s: float = 0.0
    spin_s: float = 0.0


def stopping_angles(wheel: Wheel, count: int) -> Angles:
    """Evenly spaced quantiles, so that everyone sees the same angles and the same number of reds."""
    normal = NormalDist(wheel.mean_deg, wheel.sd_deg)
    angles = np.array([normal.inv_cdf((index + 0.5) / count) for index in range(count)])
    return np.asarray(np.copysign(np.clip(abs(angles), _NEAREST_DEG, _FURTHEST_DEG), angles).round(3))


def _order_angles(angles: Angles, settings: Settings, rng: np.random.Generator) -> Angles:
    """A random one of the orders that spread the reds evenly and keep running mean and SD apart."""
    red, safe, blocks = angles[angles < 0], angles[angles > 0], settings.blocks

    def shuffled(values: NDArray[np.generic], *shape: int) -> NDArray[np.generic]:
        return rng.permuted(np.broadcast_to(values, (_BATCH, *shape, len(values))), axis=-1)

    for _ in range(_BATCHES):
        reds_in_block = shuffled(np.bincount(np.arange(len(red)) % blocks, minlength=blocks))
        is_red = np.less(shuffled(np.arange(settings.presentations), blocks), reds_in_block[..., None])
        is_red = is_red.reshape(_BATCH, -1)
        orders = np.empty(is_red.shape)
        orders[is_red], orders[~is_red] = shuffled(red).ravel(), shuffled(safe).ravel()
        if settings.max_correlation == 1 or len(angles) < 4:
            return np.asarray(orders[0])
        for passing in orders[abs(_running_correlation(orders)) < settings.max_correlation]:
            return np.asarray(passing)
    raise ValueError(
        f"no order of a wheel's {len(angles)} spins was found whose running mean and SD correlate below "
        f"max_correlation ({settings.max_correlation:g}). Raise it; 1 accepts any order."
    )


def _running_correlation(orders: Angles) -> Angles:
    """Of each row's running mean with its running SD, from the second spin on."""
    count = np.arange(2, orders.shape[1] + 1)
    mean = orders.cumsum(axis=1)[:, 1:] / count
    squares = (orders**2).cumsum(axis=1)[:, 1:] - count * mean**2
    sd = np.sqrt(np.maximum(squares, 0) / (count - 1))
    mean, sd = (values - values.mean(axis=1, keepdims=True) for values in (mean, sd))
    return np.asarray((mean * sd).sum(axis=1) / np.sqrt((mean**2).sum(axis=1) * (sd**2).sum(axis=1)))


def _order_wheels(settings: Settings, rng: np.random.Generator) -> list[int]:
    """Each wheel equally often in each block, and never more than `max_repeats` times running."""
    order: list[int] = []
    limit = settings.max_repeats
    while len(order) < 4 * settings.presentations * settings.blocks:
        block, left = list(order), np.full(4, settings.presentations)
        for draw in rng.random(left.sum()):
            weights = left.copy()
            if block and block[-limit:] == [block[-1]] * limit:
                weights[block[-1]] = 0
            if not weights.any():
                break
            block.append(int(weights.cumsum().searchsorted(draw * weights.sum(), "right")))
            left[block[-1]] -= 1
        else:
            order = block
    return order


def make_schedule(settings: Settings, rng: np.random.Generator) -> list[WheelRow]:
    wheels, each = PRESETS[settings.wheels], settings.blocks * settings.presentations
    angles = [_order_angles(stopping_angles(wheel, each), settings, rng) for wheel in wheels.values()]
    mirrored = bool(rng.integers(2))
    looks = [
        {"wheel": name, "colour": int(colour), "mirrored": mirrored, "true_risk": float(np.mean(stops < 0))}
        for name, colour, stops in zip(wheels, rng.permutation(4), angles, strict=True)
    ]
    # Dealt within each wheel, so that neither side nor luck goes with any one of them.
    decline_draws = [(rng.permutation(each) + 0.5) / each for _ in wheels]
    on_left = [(rng.permutation(each) + index) % 2 for index in range(4)]
    order = _order_wheels(settings, rng)
    gaps_s, second_gaps_s, spins_s = (
        draw_durations_s(duration, len(order), rng)
        for duration in (settings.gap_s, settings.gap_s, settings.spin_s)
    )
    rows, shown = [], [0] * 4
    for trial, index in enumerate(order):
        before, number = shown[index], shown[index] + 1
        shown[index] = number
        block, position = divmod(trial, 4 * settings.presentations)
        side = "left" if on_left[index][before] else "right"
        spin = {
            "presentation": number,
            "rating_start": int(rng.integers(BINS)) if _falls_on(number, settings.rate_every) else None,
            "catch": _falls_on(number, settings.catch_every),
            "gamble_side": side if settings.gamble_side == "random" else settings.gamble_side,
            "angle_deg": float(angles[index][before]),
            # The spin is laid out backwards from its end. With a random part of a turn in it, neither
            # the resting position nor the speed nor the number of turns says where the wheel will stop.
            "travel_deg": round(_SPEED_DEG_PER_S * spins_s[trial] + 360 * rng.random(), 3),
            "decline_draw": float(decline_draws[index][before]),
            "gap_s": gaps_s[trial],
            "second_gap_s": second_gaps_s[trial],
            "spin_s": spins_s[trial],
        }
        rows.append(WheelRow.model_validate({"kind": "spin", "block": block + 1, **looks[index], **spin}))
        if position == 4 * settings.presentations - 1:
            rows.append(WheelRow(kind="shocks", block=block + 1, off_scanner=True))
    for index in rng.permutation(4).tolist() if settings.overall_ratings else ():
        start = OVERALL_STEP_PERCENT * int(rng.integers(100 // OVERALL_STEP_PERCENT + 1))
        last = {"kind": "overall", "block": settings.blocks, "off_scanner": True, "rating_start": start}
        rows.append(WheelRow.model_validate(looks[index] | last))
    return rows


def _falls_on(presentation: int, every: int | None) -> bool:
    return every is not None and presentation % every == 0
