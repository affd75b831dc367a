"""The settings of a step that can give shocks."""

from typing import Self

from pydantic import model_validator

from trialrig.config.protocol import Step
from trialrig.config.schema import Schema, fault_at

SHOCK_MARKERS = {"shock": 200}


class ShockTexts(Schema):
    wait: str = "Please wait for the experimenter."
    warning: str = "A shock is coming."
    any_button_stops: str = "Press any button to stop the shocks."
    stop_button_stops: str = "Press the stop button to stop the shocks."
    stopped: str = "The shocks have been stopped."
    question: str = "How strong did that feel?"
    lowest: str = "Nothing felt"
    highest: str = "The most I can tolerate"
    say_rating: str = "Tell the experimenter a number."
    press_rating: str = "Move with the left and right buttons. Press another button to confirm."


class ShockStep(Step):
    """`shocks` has no default: a protocol says whether a step gives shocks."""

    shocks: bool
    shock_texts: ShockTexts = ShockTexts()

    @model_validator(mode="after")
    def _not_after_an_abort(self) -> Self:
        if self.shocks and self.owed_after:
            raise fault_at("owed_after", "a step that gives shocks cannot be played after an abort.")
        return self


class TimedShockStep(ShockStep):
    """A step whose shocks come during trials. The buttons are then in use, so the rig needs a stop button."""
