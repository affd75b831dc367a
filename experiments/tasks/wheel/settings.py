"""The settings of a Wheel of Misfortune step. The defaults are the scanner study's."""

from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from trialrig.config.durations import Duration, Uniform
from trialrig.config.schema import Colour, PositiveSeconds, Probability, Schema, Seconds, fault_at
from trialrig.experiments.shocks.settings import ShockStep

BINS = 10
CERTAINTIES = 5
OVERALL_STEP_PERCENT = 5
DECLINE_RISK = 0.25


class Wheel(NamedTuple):
    """Where it stops is normal, in degrees from the edge of the red half. Below 0 is red."""

    risk: Literal["low", "high"]
    width: Literal["wide", "narrow"]
    mean_deg: float
    sd_deg: float


def _wheels(*means_deg: float) -> dict[str, Wheel]:
    return {
        "low_wide": Wheel("low", "wide", means_deg[0], 70),
        "low_narrow": Wheel("low", "narrow", means_deg[1], 30),
        "high_wide": Wheel("high", "wide", means_deg[2], 70),
        "high_narrow": Wheel("high", "narrow", means_deg[3], 30),
    }


# The printed means do not give the printed risks of 15 % and 35 %. The matched ones do.
PRESETS = {"matched": _wheels(72.55, 31.09, 26.97, 11.56), "as_printed": _wheels(90, 25, 70, 15)}


class Colours(Schema):
    """In sRGB each has a relative luminance of 0.11, and so has the mean of the ground's two greys."""

    red: Colour = "#bb0f0f"
    wheels: tuple[Colour, Colour, Colour, Colour] = ("#1454ce", "#096c29", "#8b28c3", "#016771")
    ground: tuple[Colour, Colour] = ("#535353", "#666666")
    panel: Colour = "#5d5d5d"

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        if len({colour.lower() for colour in (self.red, *self.wheels)}) < 5:
            raise fault_at("wheels", "should be four different colours, none of them the red.")
        return self


class Texts(Schema):
    gamble: str = "Gamble"
    decline: str = "Decline"
    risk: str = "chance of half a shock"
    shock: str = "Shock"
    no_shock: str = "No shock"
    missed: str = "Too slow: you have declined"
    belief: str = "How likely is this wheel to stop on red?"
    belief_hint: str = "Left and right: how likely.   Up and down: how sure you are."
    chance_hint: str = "Left and right: move the bar"
    certainty: str = "How sure are you?"
    certainty_hint: str = "Left: less sure.   Right: more sure."
    shocks_due: str = "Shocks collected in this round:"
    shocks_coming: str = "You will receive them in {wait_s} seconds."
    no_shocks_due: str = "You will receive none."
    shocks_off: str = "No shocks are given in this part."
    overall: str = "Overall, how often did this wheel stop on red?"
    overall_hint: str = "Left and right: move.   Up or down: confirm."
    overall_hint_two_buttons: str = "Left: move.   Right: confirm."


_TWO_TO_FOUR_S = Uniform(min_s=2, max_s=4)
Every = Annotated[int, Field(ge=1, le=1000)]


class Settings(ShockStep):
    blocks: Annotated[int, Field(ge=1, le=20)] = 4
    # Of each wheel in each block.
    presentations: Annotated[int, Field(ge=1, le=50)] = 10
    wheels: Literal["matched", "as_printed"] = "matched"
    max_correlation: Annotated[float, Field(gt=0, le=1)] = 0.01
    max_repeats: Every = 3
    gamble_side: Literal["random", "left", "right"] = "random"
    decline_risk: Probability = DECLINE_RISK
    rate_every: Every | None = 3
    catch_every: Every | None = 5
    overall_ratings: bool = True
    max_bonus: Annotated[float, Field(ge=0, le=1e6)] = 5.0
    currency: str = "GBP"
    choice_s: PositiveSeconds = 4.0
    gap_s: Duration = _TWO_TO_FOUR_S
    rating_s: PositiveSeconds = 4.0
    # With no up and down buttons, certainty gets a screen of its own.
    certainty_s: PositiveSeconds = 2.0
    at_rest_s: PositiveSeconds = 2.0
    spin_s: Duration = _TWO_TO_FOUR_S
    outcome_s: PositiveSeconds = 3.0
    fixation_s: Seconds = 1.0
    shock_wait_s: PositiveSeconds = 120.0
    tally_s: PositiveSeconds = 5.0
    colours: Colours = Colours()
    texts: Texts = Texts()
